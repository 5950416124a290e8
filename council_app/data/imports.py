"""An import reads annotations into a project, and stores either all of them or none."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from council.cases import Case
from council.errors import CouncilError, InputError
from council_app.data import changes
from council_app.settling.change_lock import one_at_a_time
from council_app.wording import some
from council_app.workspace import Workspace
from gold.files import scratch
from gold.formats.detect import recognise
from gold.formats.entries import read_entries
from gold.formats.finder import Finder
from gold.formats.ledger import Imported, SetAside
from gold.formats.readers import native
from gold.formats.readers.base import Place, ReadContext
from gold.formats.sources import Source, is_archive, open_source
from gold.importer import archives, result
from gold.importer.annotators import Author, name_paths
from gold.importer.from_cases import add_cases
from gold.importer.from_entries import add_entries
from gold.importer.intake import ImportOptions, Intake
from gold.importer.withdrawal import withdraw
from gold.store import cases as stored_cases
from gold.store import history, own_files, pictures, splits
from gold.store.staging import staging

AnyPath = str | PathLike[str]

log = logging.getLogger("council")


class Reference(NamedTuple):
    cases: dict[str, bytes]
    """Each image that the project has too is given as a case in JSON, by its key."""
    unknown: list[str]
    """The project has no image with any of these keys."""


def import_paths(
    project: Workspace,
    paths: AnyPath | Sequence[AnyPath],
    *,
    images: AnyPath | None = None,
    format: str | None = None,
    as_gold: bool = False,
    annotators: Sequence[str] = (),
    replace: bool = False,
    yes: bool = False,
    human: bool = False,
    restore: bool = False,
    dry_run: bool = False,
) -> Imported:
    """Read files, folders or archives. Where a format names no annotator, each path is one.

    `annotators` names them: one for all paths, or one for each. With `replace`, the files are all
    the work of the people in them, and `yes` confirms it where that withdraws half or more.
    `human` accepts boxes with scores as a person's work. `restore` lets removed images back in.
    """
    options = ImportOptions(as_gold=as_gold, replace=replace, human=human, restore=restore)
    with _intake(project, options) as intake, _opened(project, paths, keep=not dry_run) as sources:
        with project.store.reading():
            authors = _read(project, intake, sources, images, format, annotators)
            for author in authors:
                if not human:
                    author.scores.refuse_detector(author.path)
                author.refuse_copy()
            withdraw(intake, authors, confirmed=yes or dry_run)
        return _finish(project, intake, authors, dry_run)


def import_cases(
    project: Workspace,
    cases: Iterable[Case],
    *,
    pictures: Mapping[str, AnyPath] | None = None,
    replace: bool = False,
    restore: bool = False,
    dry_run: bool = False,
) -> Imported:
    """Add cases that a program made. `pictures` is by key; no `image` is looked for on disk.

    With `replace`, a case with several unsigned annotations takes the place of the stored ones.
    """
    numbered = ((case, Place("cases", f"item {n}")) for n, case in enumerate(cases, 1))
    paths = {key: str(Path(path).resolve()) for key, path in (pictures or {}).items()}
    with _intake(project, ImportOptions(replace=replace, restore=restore)) as intake:
        with project.store.reading():
            add_cases(intake, numbered, [], pictures=paths)
            withdraw(intake, [], confirmed=True)
        return _finish(project, intake, [], dry_run)


def read_reference(
    project: Workspace,
    paths: AnyPath | Sequence[AnyPath],
    *,
    format: str | None = None,
    images: AnyPath | None = None,
) -> Reference:
    """Read labels as an import would, join them to the project's images, and store nothing."""
    with (
        _intake(project, ImportOptions(ignore_stored=True)) as intake,
        _opened(project, paths, keep=False) as sources,
        project.store.reading(),
    ):
        _read(project, intake, sources, images, format, ())
        intake.staging.flush()
        read = intake.staging.bodies()
    return Reference(
        {key: body for key, body, is_known in read if is_known},
        [key for key, _, is_known in read if not is_known],
    )


@contextmanager
def _intake(project: Workspace, options: ImportOptions) -> Iterator[Intake]:
    with one_at_a_time(project), staging(project.store) as staged:
        yield Intake(staged, project.settings.ratings, options)


@contextmanager
def _opened(
    project: Workspace, paths: AnyPath | Sequence[AnyPath], *, keep: bool
) -> Iterator[list[Source]]:
    """Open each PATH. With `keep`, the project keeps those pictures of an archive that it uses."""
    store = project.store
    given = [Path(p) for p in ([paths] if isinstance(paths, str | PathLike) else paths)]
    packed = {path for path in given if is_archive(path) and path.is_file()}
    with ExitStack() as cleanup:
        temporary = project.folder
        if packed and keep:
            cleanup.callback(own_files.delete_unused, store, [own_files.ARCHIVES])
        elif packed:
            temporary = cleanup.enter_context(scratch(archives.place_to_unpack(store)))
        yield [
            archives.unpack_into_project(store, path)
            if keep and path in packed
            else open_source(path, temporary)
            for path in given
        ]


def _read(
    project: Workspace,
    intake: Intake,
    given: Sequence[Source],
    images: AnyPath | None,
    format: str | None,
    annotators: Sequence[str],
) -> list[Author]:
    people = [n.strip() for n in ([annotators] if isinstance(annotators, str) else annotators)]
    if len(people) not in (0, 1, len(given)) or not all(people):
        raise CouncilError("give --annotator once for all the paths, or once for each")
    if images is not None and not Path(images).is_dir():
        raise InputError(images, None, "there is no such folder of images")
    settings, ledger = project.settings, intake.ledger
    named = [] if images is None else [Finder(Path(images).resolve())]
    contexts, project_labels = [], {*intake.stored_label, *intake.renames.values()}
    for source in given:
        format_name, files = recognise(source, format, settings.imports.csv, ledger)
        ledger.sources.append({"path": str(source.path), "format": format_name})
        finders = [*named, *_beside(source, source.root, search=not source.is_one_file)]
        context = ReadContext(
            source, format_name, files, finders, settings.imports, settings.ratings, ledger
        )
        context.project_labels = () if intake.options.ignore_stored else project_labels
        contexts.append(context)
        if format_name != "jsonl":
            read_entries(context)
    names = (people * len(given))[: len(given)] or name_paths(project.store, contexts)
    authors = [
        Author(project.store, context.source, intake.spellings[name], is_given=bool(people))
        for context, name in zip(contexts, names, strict=True)
    ]
    # JSON Lines streams straight in, before other formats, so that those join on its keys.
    for context, author in zip(contexts, authors, strict=True):
        count = len(context.entries)
        if context.format == "jsonl":
            for file in context.files:
                finders = [*named, *_beside(context.source, Path(file.path).parent, search=False)]
                count += add_cases(intake, native.read(file), finders, author)
        if not count:
            raise InputError(author.path, None, "it holds no images")
    add_entries(intake, contexts, authors)
    return authors


def _beside(source: Source, folder: Path, *, search: bool) -> list[Finder]:
    """Return where to look for pictures: beside the annotations, or in an `images` folder there."""
    finders = [Finder(folder, search=search, confined=source.is_archive)]
    if not search and (folder / "images").is_dir():
        finders.append(Finder(folder / "images", confined=source.is_archive))
    return finders


def _finish(project: Workspace, intake: Intake, authors: list[Author], dry_run: bool) -> Imported:
    store, lost = project.store, _set_aside(project, intake)
    imported = result.summarise(intake, lost, dry_run=dry_run)
    if withdrawn := imported["withdrawn"]:
        verb, what = "would withdraw" if dry_run else "withdraws", some(withdrawn, "annotation")
        log.warning("This %s %s that the files no longer hold.", verb, what)
    undo = "if you restore what this changed, and exclude any rater that it added"
    changes.warn_set_aside(lost, undo, dry_run=dry_run)
    if dry_run:
        return imported
    stated = splits.stated_plan(store) if intake.staging.adds_unsplit_images() else None
    with store.writing():
        splits.before_import(store, stated)
        number = 0
        if images := imported["new"] + imported["changed"]:
            line, paths = _history_line(imported), [author.stored for author in authors]
            number = history.add(store, "import", line, images=images, paths=paths)
        result.commit(intake, authors, number)
    pictures.rescan(store, intake.staging.known_keys())
    return imported


def _history_line(imported: Imported) -> str:
    if imported["changed"]:
        line = f"Imported {imported['new']:,} new and {some(imported['changed'], 'changed image')}"
    else:
        line = f"Imported {some(imported['new'], 'new image')}"
    if imported["withdrawn"]:
        line += f", withdrawing {some(imported['withdrawn'], 'annotation')}"
    return line


def _set_aside(project: Workspace, intake: Intake) -> SetAside:
    store, staged = project.store, intake.staging
    known = set(staged.known_keys())
    work = changes.work_in_use(project) if known else {}
    keys = sorted(known & work.keys())
    changed, new_pictures = staged.changed_among(keys), {}
    for key, _, hashed, _ in pictures.located(store, keys):
        path = staged.picture_of(key)
        if path and pictures.stamp_of(path) not in (hashed, pictures.GONE):
            new_pictures[key] = Path(path)
            changed.setdefault(key, stored_cases.get(store, key, with_excluded=True))
    return changes.count_set_aside(project, work, changed.values(), new_pictures=new_pictures)
