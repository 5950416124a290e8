"""A case is one image and what each person drew on it."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from operator import attrgetter
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator, with_config

from council.geometry import FAR, XYXY, check_xyxy
from council.methods import GOLD_METHODS, Method
from council.shapes import MOST_POINTS, Mask, Polygon, Rotated, bounds, corners

Report = Literal["usable", "unusable", "incomplete"]
"""An annotation is incomplete if the import could not read one of its marks as a labelled box."""
Population = Literal["ordinary", "trap", "control"]
Ratings = dict[str, int | None]
SettledBy = Literal["raters", "judges", "reviewer", "suggestion"]
Name = Annotated[str, Field(min_length=1)]

STRICT = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)
"""A misspelt field is an error, never a silent default."""


_FROM_SHAPE = (0.0, 0.0, -1.0, -1.0)
"""This stands for an `xyxy` that was left out."""


class Model(BaseModel):
    """Data that is read from outside derives from this class, which is strict and frozen.

    Validators are built on first use, to keep start-up quick.
    """

    model_config = STRICT | ConfigDict(frozen=True, defer_build=True)


# Box and Annotation are dataclasses because there are millions of them. Case validates them.
# Never change a Box. It is not frozen only because that would add a fifth to the engine's time.
@with_config(STRICT)
@dataclass(unsafe_hash=True, slots=True)
class Box:
    """A box has a label and bounds, in pixels of the upright picture. It may carry one shape."""

    label: Name
    xyxy: XYXY = field(default_factory=lambda: _FROM_SHAPE)
    """If the box has a shape, these are its bounds within the picture, and may be left out."""
    source: Literal["drawn", "machine"] | None = None
    """This says whether the box began as a machine's proposal, where the format records that."""
    score: float | None = None
    crowd: bool = False
    """This is COCO's `iscrowd`."""
    area: float | None = None
    """This is COCO's `area`, where that differs from the area of the bounds."""
    track_id: str | None = None
    attributes: dict[str, Any] | None = None
    polygon: Polygon | None = None
    rotated: Rotated | None = None
    mask: Mask | None = None
    settled_by: SettledBy | None = None
    """This and the next two are set on gold that was settled object by object."""
    support: int | None = None
    """This many raters drew the box."""
    unchecked: bool = False
    """One person drew it, and neither a detector nor anyone else has confirmed it."""
    chance: float | None = None
    """If a suggestion settled the box, the model gave the suggestion this chance of being right."""

    def __post_init__(self) -> None:
        if self.polygon or self.rotated or self.mask:
            self._check_shape()
        elif self.xyxy is _FROM_SHAPE:
            raise ValueError("xyxy is missing: a box needs it, or a shape")
        self.xyxy = tuple(self.xyxy)  # type: ignore[assignment]  # A caller may give a list.
        check_xyxy(self.xyxy)

    def _check_shape(self) -> None:
        if bool(self.polygon) + bool(self.rotated) + bool(self.mask) > 1:
            raise ValueError("a box has one of polygon, rotated and mask, not several")
        if self.polygon and sum(map(len, self.polygon)) > MOST_POINTS:
            raise ValueError(f"the polygon is past the limit of {MOST_POINTS:,} points")
        if isinstance(self.polygon, list):
            self.polygon = tuple(tuple(map(tuple, ring)) for ring in self.polygon)
        if self.xyxy is _FROM_SHAPE:
            self.xyxy = self.shape_bounds() or (0.0, 0.0, 0.0, 0.0)
        elif self.mask:
            self.mask.runs()

    @property
    def has_shape(self) -> bool:
        return bool(self.polygon or self.rotated or self.mask)

    def shape_bounds(self) -> XYXY | None:
        """Return the shape's bounds, unclipped, or None if there is no shape or it is empty."""
        return bounds((corners(self.rotated),) if self.rotated else self.polygon or self.mask or ())


def digest(value: object) -> str:
    """Return a short hash of anything that JSON can hold."""
    return sha256(_to_json(value).encode()).hexdigest()[:32]


_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def boxes_digest(boxes: Iterable[Box]) -> str:
    """Return a digest of what was drawn: labels, places, crowd flags and shapes, in any order."""
    return digest(sorted([f"{place_of(box)} {box.label}" for box in boxes]))


def place_of(box: Box) -> str:
    """Spell out a box's bounds, crowd flag and shape. Stored digests depend on this spelling."""
    numbers = [*box.xyxy, *(box.rotated or ())]
    numbers += [value for ring in box.polygon or () for point in ring for value in point]
    # To a thousandth of a pixel, so that a box is the same in percent, and through another format.
    place = " ".join([str(round(value * 1000)) for value in numbers])
    return f"{place} {box.crowd:d} {box.mask.counts if box.mask else ''}"


@with_config(STRICT)
@dataclass(frozen=True, slots=True)
class Annotation:
    """An annotation is one person's first pass. If it has no boxes, they looked and saw nothing."""

    id: Name
    boxes: tuple[Box, ...]
    annotator: str | None = None
    report: Report = "usable"
    ratings: Ratings = field(default_factory=dict)

    @property
    def content_digest(self) -> str:
        given = sorted(rating for rating in self.ratings.items() if rating[1] is not None)
        return digest([boxes_digest(self.boxes), self.report, given])


class ExistingGold(Model):
    """This gold came with the input, and is kept unchanged."""

    kind: str
    boxes: tuple[Box, ...] = ()
    ratings: Ratings = Field(default_factory=dict)
    agreement_at_gold: Any = None
    edit_summary: dict[str, Any] | None = None

    @property
    def method_id(self) -> str | None:
        if not self.edit_summary or "resolution" not in self.edit_summary:
            return {"auto_agreed": Method.AGREED, "accepted": Method.IMPORTED}.get(self.kind)
        resolution = self.edit_summary["resolution"]
        return str(resolution.get("method_id")) if isinstance(resolution, dict) else None

    @model_validator(mode="after")
    def _names_a_method(self) -> Self:
        if self.method_id not in GOLD_METHODS:
            raise ValueError(
                f"gold of kind {self.kind!r} needs the kind 'auto_agreed' or 'accepted', or an "
                f"edit_summary whose resolution.method_id is one of {', '.join(GOLD_METHODS)}"
            )
        return self


class Case(Model):
    """A case holds one image's annotations.

    `Case.model_validate` reads a line of native JSON Lines.
    """

    key: Name
    image: str | None = None
    width: Annotated[int, Field(gt=0, lt=FAR)] | None = None
    height: Annotated[int, Field(gt=0, lt=FAR)] | None = None
    population: Population = "ordinary"
    split: str = "validation"
    annotations: tuple[Annotation, ...]
    gold: ExistingGold | None = None
    sequence: str | None = None
    frame: int | None = None
    camera: dict[str, Any] | None = None

    @model_validator(mode="after")
    def _one_annotation_each(self) -> Self:
        ids: set[str] = set()
        people: set[str] = set()
        for annotation in self.annotations:
            if annotation.id in ids:
                raise ValueError(f"two annotations have the id {annotation.id!r}")
            if annotation.annotator in people:
                raise ValueError(
                    f"{annotation.annotator!r} has two annotations, and would agree with themselves"
                )
            ids.add(annotation.id)
            if annotation.annotator:
                people.add(annotation.annotator)
        return self

    @property
    def raters(self) -> list[Annotation]:
        """Return the annotations in the order of their IDs.

        The first is the protocol's first human.
        """
        return in_source_order(self.annotations)

    @property
    def content_digest(self) -> str:
        """Hash what each rater drew and reported. Names, IDs, order and attributes play no part."""
        return digest(sorted(annotation.content_digest for annotation in self.annotations))


def is_number(text: str) -> bool:
    return text.isascii() and text.isdigit()


def in_source_order(annotations: Sequence[Annotation]) -> list[Annotation]:
    """Sort annotations by ID: as integers if every ID is one, and otherwise by code point."""
    ids = [annotation.id for annotation in annotations]
    if len(set(map(len, ids))) > 1 and is_number("".join(ids)):  # Of one length, they sort as text.
        return sorted(annotations, key=lambda a: (len(n := a.id.lstrip("0")), n, a.id))
    return sorted(annotations, key=attrgetter("id"))
