"""Native cases have their keys already, so importing them only needs to find their pictures."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from council.cases import Case, ExistingGold
from council.errors import InputError
from gold.formats import names
from gold.formats.finder import Finder, is_file
from gold.formats.readers.base import Place
from gold.images import upright_size
from gold.importer.annotation_match import owner
from gold.importer.annotators import Author, same_places
from gold.importer.intake import NO_PICTURE, Intake
from gold.importer.limits import box_lists
from gold.importer.merge import CaseOrigin
from gold.store.pictures import stamp_of
from gold.store.staging import StagedImage


def add_cases(
    intake: Intake,
    read: Iterable[tuple[Case, Place]],
    finders: Sequence[Finder],
    author: Author | None = None,
    pictures: Mapping[str, str] | None = None,
) -> int:
    """Add the cases and return their number. `pictures` gives paths by key, to skip the search."""
    seen: dict[str, str | None] = {}
    for case, at in read:
        if case.key in seen:
            raise at.error(
                f"two images have the key {case.key!r}; the first is at {seen[case.key]}"
            )
        seen[case.key] = at.place
        case = _with_its_author(intake, case, at, author)
        image, path = intake.staging.image(case.key), pictures and pictures.get(case.key)
        if case.image or path or names.is_picture(case.key):
            case = _with_picture(intake, image, case, at, finders, path or None)
        if author and case.width and case.height:
            for boxes in box_lists(case):
                author.fit.add(boxes, (case.width, case.height), at, at.file)
        _admit(intake, image, case, at, author)
    return len(seen)


def _with_its_author(intake: Intake, case: Case, at: Place, author: Author | None) -> Case:
    """Apply --as-gold and --annotator to a case, and note what is checked once all are read."""
    if names.without_home(names.tidy(case.key)) != names.tidy(case.key):
        intake.ledger.note("keys that show a home folder, as exports then will", str(at))
    if author:
        for annotation in case.annotations:
            author.scores.add(annotation.annotator or "", annotation.boxes)
    if intake.options.as_gold and case.annotations:
        case = _as_gold(case, at)
    if author and author.is_given and case.annotations:
        case = _signed(case, intake.name_by_path(author), at)
    return case


def _admit(
    intake: Intake, image: StagedImage, case: Case, at: Place, author: Author | None
) -> None:
    """Merge a case into its image, unless that image was removed from the project."""
    if not image.case and not intake.admits([case.key, case.image or case.key], image.picture, at):
        intake.leave_out_removed([len(boxes) for boxes in box_lists(case)], at)
        return
    options = intake.options
    if image.case and author and not (author.before or options.replace or options.ignore_stored):
        case = _keep_unsigned_files_apart(case, image.case, at)
    is_lone = len(case.annotations) == 1 and not case.annotations[0].annotator
    unproven = {owner(case.annotations[0]): None} if is_lone else {}
    intake.add(image, case, CaseOrigin(at, author, unproven))


def _with_picture(
    intake: Intake,
    image: StagedImage,
    case: Case,
    at: Place,
    finders: Sequence[Finder],
    path: str | None,
) -> Case:
    written = case.image or case.key
    name = names.tidy(written)
    for finder in finders:
        path = path or finder.find(name, *at)
    changes: dict[str, object] = {}
    if path:
        image.picture = path
        changes = _measure(intake, image, case, path, at)
    elif not (image.case and is_file(image.picture or intake.staging.picture_of(case.key) or "")):
        intake.ledger.note(NO_PICTURE, f"{at} ({name})")
        image.picture = finders[0].expected(name) if finders else None
    if names.is_local(name) or "://" in name:
        inside = path and next(filter(None, (f.name_of(path) for f in finders)), None)
        name = inside or names.without_host(name).rpartition("/")[2]
    if case.image and name != written:
        changes["image"] = name
    return case.model_copy(update=changes) if changes else case


def _measure(
    intake: Intake, image: StagedImage, case: Case, path: str, at: Place
) -> dict[str, object]:
    """Read a picture's size, and return it as fields for the case if the case should take it."""
    try:
        stamp, (width, height) = stamp_of(path), upright_size(path)
    except InputError as error:
        intake.ledger.note("pictures that cannot be read", str(error))
        return {}
    image.measured = stamp, width, height
    if not (case.width and case.height):
        if intake.options.replace or not (image.case and image.case.width):
            return {"width": width, "height": height}
    elif (case.width, case.height) != (width, height):
        name = names.tidy(case.image or case.key)
        example = f"{at} says {case.width}×{case.height}; {name} is {width}×{height}"
        intake.ledger.note("images that are no gold: not their picture's size", example)
    return {}


def _keep_unsigned_files_apart(case: Case, old: Case, at: Place) -> Case:
    """Stop an annotation from replacing an unsigned one from another file that has the same ID."""
    if len(case.annotations) != 1 or len(old.annotations) != 1:
        return case
    (new,), (known,) = case.annotations, old.annotations
    if known.annotator or new.id != known.id:
        return case
    same_labels = sorted(b.label for b in new.boxes) == sorted(b.label for b in known.boxes)
    if same_labels and same_places(new.boxes, known.boxes):
        return case
    if not new.annotator:
        raise at.error(
            f"{case.key!r} already has a different annotation with the id {new.id!r}, from another "
            "file. If this is someone else's, name them with --annotator; if it is a newer version, "
            "say --replace"
        )
    return case.model_copy(update={"annotations": (replace(new, id=f"{new.id}:{new.annotator}"),)})


def _as_gold(case: Case, at: Place) -> Case:
    only, *others = case.annotations
    if others or case.gold or only.report != "usable":
        raise at.error("--as-gold needs one usable set of labels for each image")
    gold = ExistingGold(kind="accepted", boxes=only.boxes, ratings=only.ratings)
    return case.model_copy(update={"annotations": (), "gold": gold})


def _signed(case: Case, annotator: str, at: Place) -> Case:
    only, *others = case.annotations
    if others:
        raise at.error("--annotator names one person, but this image has several annotations")
    return case.model_copy(update={"annotations": (replace(only, annotator=annotator),)})
