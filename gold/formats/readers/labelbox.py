"""Labelbox's export has a data row on each line, with each person's label under its project."""

from typing import Any

import msgspec

from gold.formats import json, names, namesakes
from gold.formats.file_head import FileHead
from gold.formats.readers.base import ImageEntry, Place, ReadContext, Work, size_of
from gold.formats.readers.crowd import SKIPPED, Answers, Extent, Point, flat, json_items
from gold.formats.shapes import polygon, with_attributes


class _Option(msgspec.Struct):
    name: str = ""
    content: str = ""


class _Answered(msgspec.Struct):
    name: str = ""
    radio_answer: _Option | None = None
    checklist_answers: list[_Option] = []
    text_answer: _Option | None = None

    @property
    def answer(self) -> str | list[str]:
        one = self.radio_answer or self.text_answer
        return one.name or one.content if one else [o.name for o in self.checklist_answers]


class _Object(msgspec.Struct):
    name: str = ""
    annotation_kind: str = "unknown"
    bounding_box: Extent | None = None
    polygon: list[Point] | None = None
    mask: Any = None
    point: Any = None
    line: Any = None
    classifications: list[_Answered] = []


class _Annotations(msgspec.Struct):
    objects: list[_Object] = []
    classifications: list[msgspec.Raw] = []
    frames: msgspec.Raw = msgspec.Raw()


class _Review(msgspec.Struct):
    review_action: str | None = None
    reviewed_at: str | None = None


class _Details(msgspec.Struct):
    created_by: str | None = None
    created_at: str | None = None
    skipped: bool | None = None
    reviews: list[_Review] | None = None
    content_last_updated_at: str | None = None

    @property
    def is_rejected(self) -> bool:
        """Say whether the latest review rejected the label, and nobody has corrected it since."""
        in_order = sorted(self.reviews or (), key=lambda review: review.reviewed_at or "")
        if not in_order or not (in_order[-1].review_action or "").lower().startswith("reject"):
            return False
        rejected_at = in_order[-1].reviewed_at
        return not (rejected_at and (self.content_last_updated_at or "") > rejected_at)


class _Label(msgspec.Struct):
    annotations: _Annotations = msgspec.field(default_factory=_Annotations)
    label_details: _Details = msgspec.field(default_factory=_Details)
    performance_details: _Details | None = None


class _Project(msgspec.Struct):
    labels: list[_Label] = []


class _DataRow(msgspec.Struct):
    id: str | None = None
    external_id: str | None = None
    global_key: str | None = None
    row_data: str | None = None

    @property
    def name(self) -> str | None:
        given = [name for name in (self.external_id, self.global_key, self.row_data) if name]
        pictures = [name for name in given if names.is_picture(names.without_host(name))]
        return next(iter(pictures or given), self.id)

    @property
    def origin(self) -> str:
        """An external ID need not be unique, so the picture's address tells two data rows apart."""
        if not self.row_data:
            return self.id or ""
        address = namesakes.origin_of(self.row_data) + names.from_reference(self.row_data)
        return namesakes.short_digest(address)


class _ExportedRow(msgspec.Struct):
    data_row: _DataRow
    projects: dict[str, _Project] = {}
    media_attributes: dict[str, Any] | None = None
    experiments: msgspec.Raw = msgspec.Raw()


class _OldObject(msgspec.Struct):
    title: str = ""
    bbox: Extent | None = None
    polygon: list[Point] | None = None
    point: Any = None
    line: Any = None
    instanceURI: Any = None


class _OldReview(msgspec.Struct):
    score: float | None = None
    createdAt: str | None = None


class _OldRow(msgspec.Struct):
    """Labelbox's first export had one of these for each label."""

    url: str = msgspec.field(name="Labeled Data")
    label: dict[str, Any] | str = msgspec.field(name="Label")
    external_id: str | None = msgspec.field(name="External ID", default=None)
    created_by: str | None = msgspec.field(name="Created By", default=None)
    created_at: str | None = msgspec.field(name="Created At", default=None)
    skipped: bool | None = msgspec.field(name="Skipped", default=None)
    reviews: list[_OldReview] | None = msgspec.field(name="Reviews", default=None)

    def in_current_form(self) -> _ExportedRow:
        """Convert this row to the current export's form. Raises ValueError."""
        by_label = self.label if isinstance(self.label, dict) else {}
        if by_label.keys() - {"objects", "classifications", "relationships"}:
            raise ValueError(
                "this is Labelbox's oldest layout, in which Label has a field for each class, and "
                "it is not read. Export the project again, or write a CSV file with a row for each box"
            )
        objects = [
            _Object(
                old.title, "unknown", old.bbox, old.polygon, old.instanceURI, old.point, old.line
            )
            for old in json.convert(by_label.get("objects", []), list[_OldObject])
        ]
        reviews = [
            _Review("Reject" if (review.score or 0) < 0 else "Approve", review.createdAt)
            for review in self.reviews or ()
        ]
        details = _Details(
            self.created_by, self.created_at, bool(self.skipped or not by_label), reviews
        )
        label = _Label(_Annotations(objects), details, details)
        return _ExportedRow(
            _DataRow(None, self.external_id, None, self.url), {"": _Project([label])}
        )


def recognises(head: FileHead) -> bool:
    return head.has("data_row") or head.has("Labeled Data", "Label")


def read(context: ReadContext) -> list[ImageEntry]:
    answers = Answers(context)
    for file in context.files:
        is_old = not context.head(file).has("data_row")
        for item, at in json_items(file, _OldRow if is_old else _ExportedRow):
            with at.locate_errors():
                _add_row(context, answers, item.in_current_form() if is_old else item, at)
    return answers.entries()


def _add_row(context: ReadContext, answers: Answers, row: _ExportedRow, at: Place) -> None:
    if row.experiments and not row.projects:
        raise at.error("this is a model run. Export the project that people labelled")
    name, media = row.data_row.name, row.media_attributes or {}
    origin = row.data_row.origin
    answers.add(name, at, None, size_of(media.get("width"), media.get("height")), origin=origin)
    for label in (label for project in row.projects.values() for label in project.labels):
        work, details = _work(context, label, at), label.label_details
        if details.is_rejected:
            answers.drop(work, at, "rejected by a reviewer")
        elif _was_skipped(context, label):
            answers.drop(work, at, SKIPPED)
        else:
            answers.add(name, at, work, when=details.created_at or "", origin=origin)


def _was_skipped(context: ReadContext, label: _Label) -> bool:
    """Raise ValueError for an empty label in an export that does not say which were skipped."""
    if label.performance_details and label.performance_details.skipped is not None:
        return label.performance_details.skipped
    if label.annotations.objects or label.annotations.classifications:
        return False
    if not context.settings.labelbox_empty:
        raise ValueError(
            "this label is empty, and the export does not say whether the person skipped the "
            "image or saw nothing in it. Export the project again with its performance details, "
            'or say labelbox_empty = "saw-nothing" or "did-not-look" under [import] in council.toml'
        )
    return context.settings.labelbox_empty == "did-not-look"


def _work(context: ReadContext, label: _Label, at: Place) -> Work:
    if label.annotations.frames:
        raise at.error("Labelbox's video is not read. Label its frames as images")
    work = Work(annotator=label.label_details.created_by or None)
    whole = len(label.annotations.classifications)
    context.ledger.leave_out("other", "answers about a whole image", str(at), whole)
    for marked in label.annotations.objects:
        if box := marked.bounding_box:
            shape = box.shape(marked.name)
        elif marked.polygon:
            shape = polygon(marked.name.strip(), flat(marked.polygon))
        elif marked.point or marked.line:
            context.no_box(work, "points and lines", at, marked.name.strip())
            continue
        else:
            linked = "masks, which the export only links to"
            context.unread(work, linked if marked.mask else marked.annotation_kind, at)
            continue
        shape.extras = with_attributes(
            {
                classification.name: classification.answer
                for classification in marked.classifications
            }
        )
        work.shapes.append(shape)
    return work
