"""What a project decides for itself: definitions, accepted pairs and rating scales."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from council.cases import Box, Model, Name

DEFAULT_SCALES = {"plausibility": (1, 5), "naturalness": (1, 5)}


Agreement = Literal["objects", "images"]


class ObjectRules(Model):
    """The `[objects]` table of council.toml."""

    overlap: Annotated[float, Field(gt=0, le=1)] = 0.5
    """The IoU at which raters drew an object alike."""
    quorum: Literal["majority", "all"] | Annotated[int, Field(ge=1, strict=True)] = "majority"
    """How many of an image's raters settle an object. An image with fewer needs them all."""
    drop_below: Annotated[int, Field(ge=0)] = 0
    """An object that fewer raters drew is dropped unasked, as in a plain merge."""

    def needed(self, raters: int) -> int:
        if self.quorum == "majority":
            return majority(raters)
        return raters if self.quorum == "all" else min(self.quorum, raters)


def majority(voters: int) -> int:
    """More than half: the quorum of a council's seats, and by default of an image's raters."""
    return voters // 2 + 1


class Policy(Model):
    labels: dict[str, str] = Field(default_factory=dict)
    """Definitions, by label."""
    pairs: tuple[tuple[Name, Name], ...] = ()
    """Labels accepted as names for one thing. Symmetric, never transitive."""
    ratings: dict[str, tuple[int, int]] = Field(default_factory=DEFAULT_SCALES.copy)
    """The lowest and highest value of each scale."""
    same_objects: bool = True
    """Whether agreement also needs the raters' boxes to pair up one to one."""
    agreement: Agreement = "images"
    """Whether raters agree object by object, or on whole images as the published routes ask."""
    objects: ObjectRules = Field(default_factory=ObjectRules)
    renames: dict[Name, Name] = Field(default_factory=dict)
    """Each former label, with its present name. Evidence keeps the names that it was made under."""

    @model_validator(mode="after")
    def _scales_rise(self) -> Self:
        for name, (low, high) in self.ratings.items():
            if low >= high:
                raise ValueError(f"the scale {name!r} must be [lowest, highest]")
        return self

    def present(self, label: str) -> str:
        """What a label is called now."""
        return self.renames.get(label, label)

    def renamed(self, boxes: Iterable[Box]) -> list[Box]:
        """Under their labels' present names."""
        names = self.renames
        return [replace(b, label=names[b.label]) if b.label in names else b for b in boxes]

    def definition(self, label: str) -> str | None:
        """It may have been written under any of the label's names. An empty one means none."""
        names = [name for name in (label, *self._spellings(label)) if name in self.labels]
        return (self.labels[names[0]] or None) if names else None

    def _spellings(self, label: str) -> list[str]:
        now = self.present(label)
        return [now, *sorted(old for old, new in self.renames.items() if new == now)]

    @cached_property
    def aliases(self) -> dict[str, set[str]]:
        """For each label in a pair, the labels that it is paired with, under all their names."""
        aliases: dict[str, set[str]] = {}
        for pair in self.pairs:
            for a, b in product(*map(self._spellings, pair)):
                if a != b and pair[0] != pair[1]:
                    aliases.setdefault(a, set()).add(b)
                    aliases.setdefault(b, set()).add(a)
        return aliases

    def same_label(self, a: str, b: str) -> bool:
        """Whether two labels are equal, or an accepted pair."""
        return a == b or b in self.aliases.get(a, ())

    def alike(self, a: Box, b: Box) -> bool:
        """Say whether two boxes have one label under its present name, or an accepted pair."""
        return self.same_label(self.present(a.label), self.present(b.label))

    def accepts(self, a: str, b: str) -> bool:
        """Whether two different labels are an accepted pair."""
        return b in self.aliases.get(a, ())
