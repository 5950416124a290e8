"""COCO comes as one file for each annotator, or as one file in which each box names its rater."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from gold.formats.coco_file import CocoAnnotation, CocoFile, CocoImage, read_data_set
from gold.formats.file_head import FileHead
from gold.formats.json import id_text
from gold.formats.readers.base import AssumedLayout, ImageEntry, Place, ReadContext, Work, size_of
from gold.formats.readers.coco_shapes import shape_of
from gold.formats.sources import File
from gold.formats.splits import split_named

RATER_FIELDS = (
    *("rater_id", "rater", "annotator_id", "annotator", "labeler_id", "labeler", "labeller"),
    *("worker_id", "worker", "user_id"),
)
_LAYOUT = AssumedLayout('[import] coco_bbox = "xyxy"', '"xywh"')


def recognises(head: FileHead) -> bool:
    return not head.is_list and head.has("images") and not head.has("data")


def read(context: ReadContext) -> Iterator[ImageEntry]:
    for file in context.files:
        entries = _file(context, file)
        if not context.settings.coco_bbox:
            context.layouts[file.shown] = _LAYOUT
        _drop_rectangular_outlines(entries)
        _refuse_repeats(entries)
        yield from entries


def _file(context: ReadContext, file: File) -> list[ImageEntry]:
    data, named = file.read(), context.settings.coco_rater
    wanted = [named] if named else RATER_FIELDS
    fields = [name for name in wanted if name.encode() in data]
    coco = read_data_set(file, fields, data)
    if not context.settings.crowd_flags:
        _clear_cvats_crowds(context, file, coco.annotations)
    labels, names = _labels(context, file, coco), coco.image_names(file)
    images = {id_text(image.id): _image(file, image, names, fields) for image in coco.images}
    attribute = _rater_attribute(coco.annotations, fields, is_named=bool(named))
    first_unsigned = None
    text_of = cache(id_text)
    for n, annotation in enumerate(coco.annotations):
        id_, category = text_of(annotation.image_id), annotation.category_id
        label = "" if category is None else labels.get(text_of(category))
        try:
            if (image := images.get(id_)) is None:
                raise ValueError(f"no image has the id {id_}")
            if label is None:
                raise ValueError(f"no category has the id {category}")
            rater = _rater(annotation, fields, attribute) if fields else None
            work = image.add(context, annotation, label, rater)
        except (ValueError, OverflowError) as error:
            raise Place(file.shown, f"annotations[{n}]").error(str(error)) from error
        if work.annotator is None and first_unsigned is None:
            first_unsigned = n
    return _entries(context, file, list(images.values()), first_unsigned)


def _entries(
    context: ReadContext, file: File, images: list["_ImageWorks"], first_unsigned: int | None
) -> list[ImageEntry]:
    """Give each image its raters' work. `first_unsigned` is the first box that names no rater."""
    people = {rater for image in images for rater in image.works} - {None}
    if people and first_unsigned is not None:
        at = Place(file.shown, f"annotations[{first_unsigned}]")
        raise at.error("this box names no rater, though the file has raters")
    for image in images:
        image.entry.works = list(image.works.values()) or ([] if people else [Work()])
        if not image.raters and len(image.entry.works) < len(people):
            cause = "images with no rater_list: a rater with no box on one did not look"
            context.ledger.note(cause, str(image.entry.at))
    return [image.entry for image in images]


def _clear_cvats_crowds(
    context: ReadContext, file: File, annotations: Sequence[CocoAnnotation]
) -> None:
    """Clear `iscrowd` on the masks in a file from CVAT, which sets it on every mask.

    CVAT shows by the `occluded` that it gives to each annotation, even where that is false.
    """
    masks = [a for a in annotations if a.iscrowd and bytes(a.segmentation).startswith(b"{")]
    if not masks:
        return
    occluded = [a.attributes.get("occluded") for a in annotations if isinstance(a.attributes, dict)]
    if len(occluded) == len(annotations) and None not in occluded and not all(occluded):
        for mask in masks:
            mask.iscrowd = False
        cause = "masks read as objects, though CVAT flags all as crowds (see [import] crowd_flags)"
        context.ledger.note(cause, file.shown, len(masks))


class _ImageWorks:
    """This collects an image's annotations by rater."""

    __slots__ = ("entry", "raters", "works")

    def __init__(self, entry: ImageEntry, raters: list[str]) -> None:
        """Start with `raters`, whom the image's own record lists as having looked at it."""
        self.entry, self.raters = entry, raters
        self.works: dict[str | None, Work] = {rater: Work(annotator=rater) for rater in raters}

    def add(
        self, context: ReadContext, annotation: CocoAnnotation, label: str, rater: str | None
    ) -> Work:
        """Add an annotation to its rater's work, and return that work. Raises ValueError."""
        if rater is None and len(self.raters) == 1:
            rater = self.raters[0]
        if (work := self.works.get(rater)) is None:
            work = self.works[rater] = Work(annotator=rater)
        if shape := shape_of(context, annotation, label, self.entry):
            work.shapes.append(shape)
        elif label and not annotation.keypoints:
            work.bare_labels.append(label)
        else:
            context.no_box(work, "no bbox or segmentation", self.entry.at, label)
        return work


def _image(file: File, image: CocoImage, names: dict[str, str], fields: list[str]) -> _ImageWorks:
    id_ = id_text(image.id)
    at = Place(file.shown, f"image id {id_}")
    if not names[id_]:
        raise at.error("an image needs an id and a file_name")
    with at.locate_errors():
        entry = ImageEntry(names[id_], at, [], size_of(image.width, image.height), coco_id=id_)
    if image.split and isinstance(image.split, str):
        entry.fields["split"] = split_named(image.split)
    raters = image.rater_list or [_rater(image, fields)]
    return _ImageWorks(entry, [id_text(rater) for rater in raters if rater not in (None, "")])


def _labels(context: ReadContext, file: File, coco: CocoFile) -> dict[str, str]:
    labels = coco.labels(file)
    for category in coco.categories:
        definition = category.lvis_definition or category.definition or category.description
        if name := labels[id_ := id_text(category.id)]:
            context.labels[name] = definition if isinstance(definition, str) else None
            context.category_ids.append((id_, name))
    return labels


def _is_someone(value: object) -> bool:
    return value not in (None, "") and not isinstance(value, bool)


def _rater_attribute(
    annotations: Sequence[CocoAnnotation], fields: Sequence[str], *, is_named: bool
) -> str | None:
    """Return the key of `attributes` that names each box's rater, if one does.

    A key that only some boxes have, or that is true or false, describes the object instead.
    """
    if not fields or any(_rater(annotation, fields) for annotation in annotations):
        return fields[0] if fields and is_named else None
    given = [a.attributes if isinstance(a.attributes, dict) else {} for a in annotations]
    fitting = (f for f in fields if is_named or all(_is_someone(own.get(f)) for own in given))
    return next(fitting, None)


def _rater(item: Any, fields: Sequence[str], attribute: str | None = None) -> str | None:
    """Return the rater of an image or an annotation.

    `attribute` is removed from the box's attributes.
    """
    stated = [getattr(item, f"extra{n}") for n in range(len(fields))]
    if attribute and isinstance(item.attributes, dict):
        stated.append(item.attributes.pop(attribute, None))
    return next((id_text(rater) for rater in stated if _is_someone(rater)), None)


def _drop_rectangular_outlines(entries: list[ImageEntry]) -> None:
    """Drop the outlines if all are rectangles: many tools copy each box into `segmentation`."""
    outlined = [s for entry in entries for work in entry.works for s in work.shapes if s.rings]
    if all(len(shape.rings) == 1 and _is_rectangle(shape.rings[0]) for shape in outlined):
        for shape in outlined:
            shape.rings = ()


def _is_rectangle(ring: Sequence[float]) -> bool:
    xs, ys = ring[::2], ring[1::2]
    corners = set(zip(xs, ys, strict=True))
    return len(xs) <= 5 and len(corners) == 4 and len(set(xs)) == len(set(ys)) == 2


def _refuse_repeats(entries: list[ImageEntry]) -> None:
    seen: dict[str, ImageEntry] = {}
    for entry in entries:
        first = seen.setdefault(entry.name, entry)
        if first.works != entry.works and not any(work.annotator for work in entry.works):
            raise entry.at.error(
                f"{entry.name!r} is also {first.at.place}, with other boxes, and the file does not "
                "say whose they are. Label Studio's COCO export lists an image once for each "
                "annotation: export JSON from it instead. Otherwise give each box a rater_id, or "
                "each picture a name of its own"
            )
