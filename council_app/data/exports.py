"""An export writes the gold for other tools, either completely or not at all."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from os import PathLike
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import msgspec
from typing_extensions import TypedDict

from council import record as gold_record
from council.errors import CouncilError
from council.methods import Method
from council.policy import Policy
from council.record import GoldRecord
from council_app import releasing
from council_app.data import export_files
from council_app.privacy import privacy_filter
from council_app.settling import Deriver, refresh
from council_app.settling.snapshot import wait_for_rename
from council_app.splitting import snapshot_with_splits, split_later_images
from council_app.wording import some
from council_app.workspace import Workspace
from gold import releases
from gold.files import digest_of, scratch
from gold.formats.finder import is_file
from gold.formats.writers import EXPORTS, ExportFormat, format_named
from gold.formats.writers.base import ExportImage, GoldSet, Losses, split_folder
from gold.formats.writers.spool import Spool
from gold.privacy import PrivacyFilter
from gold.records import encode
from gold.releases import Release, decode_record
from gold.store import coco_ids, outgoing, pictures, removal, splits, verdicts
from gold.store import labels as stored_labels


class Exported(TypedDict):
    path: str
    files: list[str]
    """The list has `path`, and a file for each split in COCO or for each video in CVAT."""
    format: str
    release: str | None
    images: int
    boxes: int
    splits: dict[str, int]
    left_out: dict[str, int]
    """This counts the unresolved, unusable and control images, and those that lack a needed size.
    """
    held: list[str]
    """These later images link two splits, and so are left out of the current gold."""
    pictures_missing: int
    """This many of the pictures that a folder should hold were not copied."""
    changed: dict[str, int]
    """This counts what the format could not hold as it was."""
    withheld: dict[str, int]


@dataclass
class _Source:
    """An export reads from such a source, which is the current gold or a release."""

    records: Iterable[GoldRecord]
    policy: Policy
    labels: Iterable[str]
    left_out: dict[str, int]
    withheld: Mapping[str, int]
    release: Release | None = None
    hashes: Mapping[str, str | None] = field(default_factory=dict)


def export(
    project: Workspace,
    path: str | PathLike[str] | None = None,
    *,
    format: str = "jsonl",
    release: str | None = None,
    names: bool = False,
    with_pictures: bool = True,
    with_shapes: bool = True,
    one_file: bool = False,
    image_url: str = "{name}",
    with_removed: bool = False,
) -> Exported:
    """Write the current gold, or a release's. A path ending in .zip or .gz is packed so.

    With `names`, annotators appear under their own names, and nothing is withheld. A folder gets a
    copy of each picture unless `with_pictures` is off, or the project redacts its pictures. With
    `one_file`, no COCO split or CVAT video gets a file of its own. `image_url` is for Label Studio.
    A release that holds an image which was removed since is written only `with_removed`.
    """
    kind = EXPORTS[format_named(format)]
    target = Path(path or (f"gold-{kind.name}" if kind.is_folder else f"gold{kind.suffix}"))
    as_folder = kind.is_folder or bool(kind.file_for_each and target.is_dir())
    export_files.check_target(project, target, kind.marks, as_folder)
    if names and (release or kind.has_card):
        raise CouncilError("a release and its card hold no names. Export the current gold as jsonl")
    with TemporaryFile() as file, ExitStack() as cleanup:
        spool = Spool(file, kind, _part_of(kind, one_file=one_file))
        sealed = _release_to_write(project, kind, release, cleanup, with_removed=with_removed)
        with _opened(project, sealed, names) as source:
            records = _shaped(source.records, with_shapes)
            if kind.is_records:
                lines = partial(_write_records, records, spool)
                files, losses = export_files.write_files(project, target, kind, lines, {}), Losses()
            else:
                for record in records:
                    spool.add(_as_image(record))
        if not kind.is_records:
            gold = replace(_gold_set(project, source, spool, kind), image_url=image_url)
            if with_pictures and not project.settings.redact:
                gold.picture = picture_finder(project, source.hashes)
            files, losses = _write(project, gold, spool, kind, target), gold.losses
    return Exported(
        path=str(target),
        files=list(map(str, files)),
        format=kind.name,
        release=sealed.id if sealed and release else None,
        images=spool.splits.total(),
        boxes=spool.boxes,
        splits=dict(sorted(spool.splits.items())),
        left_out=source.left_out | {"no_size": spool.no_size},
        held=[] if release else splits.held(project.store),
        pictures_missing=losses.no_picture,
        changed=dict(spool.changed + losses.changed),
        withheld=dict(source.withheld) if "attributes" in kind.holds else {},
    )


def gold(project: Workspace) -> Iterator[GoldRecord]:
    """Yield the current gold records in key order, as `export` writes them."""
    split_later_images(project)
    wait_for_rename(project)
    refresh(project, pixels=True)
    return _public_records(project, privacy_filter(project))


def picture_finder(
    project: Workspace, hashes: Mapping[str, str | None]
) -> Callable[[str], Path | None]:
    """Return a function that finds an image's file, unless its bytes differ from `hashes`."""

    def picture(key: str) -> Path | None:
        path = pictures.path_of(project.store, key)
        if path is None or not is_file(path):
            return None
        if (sealed := hashes.get(key)) and digest_of(path) != sealed:
            return None
        return path

    return picture


def _release_to_write(
    project: Workspace,
    kind: ExportFormat,
    name: str | None,
    cleanup: ExitStack,
    *,
    with_removed: bool,
) -> Release | None:
    """Return the release that was named. For a format with a card, seal one that is not kept."""
    if not name:
        folder = cleanup.enter_context(scratch(project.releases)) if kind.has_card else None
        return releasing.seal(project, folder) if folder else None
    sealed = releases.find(project.store, name)
    keys = () if with_removed else (image.key for image in sealed.images())
    if gone := removal.removed_among(project.store, keys):
        raise CouncilError(
            f"this release holds {some(len(gone), 'image')} that you have removed since, such as "
            f"{gone[0]!r}. Seal a new one with `council release`, or say --with-removed to export "
            "it as it was sealed"
        )
    return sealed


@contextmanager
def _opened(project: Workspace, sealed: Release | None, names: bool) -> Iterator[_Source]:
    """Open a release, or else the current gold in one snapshot, which keeps nobody from writing."""
    if sealed:
        manifest = sealed.manifest
        counts = manifest["left_out"]
        yield _Source(
            sealed.records(),
            sealed.policy,
            manifest["labels"],
            _left_out(counts["unresolved"], counts["unusable"], counts["controls"]),
            manifest.get("withheld", {}),
            sealed,
            {image.key: image.sha256 for image in sealed.images()},
        )
        return
    with snapshot_with_splits(project):
        privacy, tallies = privacy_filter(project), verdicts.tallies(project.store)
        controls = sum(t.images for t in tallies if t.population == "control")
        unresolved, unusable = (
            sum(t.images for t in tallies if t.method_id == method and t.population != "control")
            for method in (Method.UNRESOLVED, Method.UNUSABLE)
        )
        yield _Source(
            _named_records(project) if names else _public_records(project, privacy),
            project.policy,
            stored_labels.present(project.store).keys() | project.policy.labels.keys(),
            _left_out(unresolved, unusable, controls),
            privacy.withheld,
        )


def _left_out(unresolved: int, unusable: int, controls: int) -> dict[str, int]:
    return {"unresolved": unresolved, "unusable": unusable, "controls": controls}


def _public_records(project: Workspace, privacy: PrivacyFilter) -> Iterator[GoldRecord]:
    for line, imported in outgoing.records(project.store):
        privacy.record(record := decode_record(line), imported=imported)
        yield record


def _named_records(project: Workspace) -> Iterator[GoldRecord]:
    derive = Deriver(project)
    for row in outgoing.gold_rows(project.store):
        outcome = derive(row.key)
        yield gold_record.build(outcome.evidence, outcome.verdict, derive.policy)


def _shaped(records: Iterable[GoldRecord], with_shapes: bool) -> Iterator[GoldRecord]:
    for record in records:
        for box in () if with_shapes else record["boxes"]:
            if box.pop("polygon", None) or box.pop("mask", None) or box.pop("rotated", None):
                box.pop("area", None)
        yield record


def _write_records(records: Iterable[GoldRecord], spool: Spool, stream: IO[str]) -> None:
    for record in records:
        stream.write(f"{encode(record).decode()}\n")
        spool.splits[record["split"]] += 1
        spool.boxes += len(record["boxes"])


def _as_image(record: GoldRecord) -> ExportImage:
    image = msgspec.convert(record, ExportImage)
    image.method_id = record["edit_summary"]["resolution"]["method_id"]
    return image


def _part_of(kind: ExportFormat, *, one_file: bool) -> Callable[[ExportImage], str]:
    """Return the function that says in which of the export's files an image belongs."""
    if one_file or not kind.file_for_each:
        return lambda image: ""
    if kind.file_for_each == "split":
        return lambda image: split_folder(image.split)
    video_of: Callable[[ExportImage], str] = kind.writer.video_of
    return video_of


def _gold_set(project: Workspace, source: _Source, spool: Spool, kind: ExportFormat) -> GoldSet:
    store, settings, policy = project.store, project.settings.imports, source.policy
    labels = sorted({*map(policy.present, source.labels), *spool.labels})
    if kind.numbers == "classes":
        labels = coco_ids.yolo_classes(store, labels, policy.renames)
    numbers, image_ids = {label: n for n, label in enumerate(labels)}, dict[str, int]()
    if kind.numbers == "ids":
        ids = coco_ids.coco_numbers(store, "category", labels)
        numbers = dict(sorted(ids.items(), key=lambda item: item[1]))
        image_ids = coco_ids.coco_numbers(store, "image", spool.keys)
    controls = settings.label_studio.ratings
    return GoldSet(
        images=spool.images,
        labels=numbers,
        splits=sorted(spool.splits),
        shapes=frozenset(spool.shapes),
        has_suggestions=spool.suggested > 0,
        has_unchecked=spool.unchecked > 0,
        definitions={name: text for name in labels if (text := policy.definition(name))},
        scales={scale: controls.get(scale, scale) for scale in policy.ratings},
        image_ids=image_ids,
        voc_offset=settings.voc_one_based,
        card=source.release.path(releases.CARD).read_text("utf-8") if source.release else "",
    )


def _write(
    project: Workspace, gold: GoldSet, spool: Spool, kind: ExportFormat, target: Path
) -> list[Path]:
    write = kind.writer.write
    if kind.is_folder:
        export_files.write_folder(target, partial(write, gold))
        return [target]
    # Losses are counted once: in the file of everything, where there is one.
    losses = gold.losses if export_files.holds_parts(target, bool(spool.parts)) else Losses()
    parts = {
        part: partial(write, replace(gold, images=partial(spool.images, part), losses=losses))
        for part in spool.parts
    }
    return export_files.write_files(project, target, kind, partial(write, gold), parts)
