"""The policy is what a project decides for itself: definitions, accepted pairs and rating scales."""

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
    """These settings come from the `[objects]` table of council.toml."""

    overlap: Annotated[float, Field(gt=0, le=1)] = 0.5
    """Raters drew an object alike if their boxes reach this IoU."""
    quorum: Literal["majority", "all"] | Annotated[int, Field(ge=1, strict=True)] = "majority"
    """This many of an image's raters settle an object. An image with fewer needs them all."""
    drop_below: Annotated[int, Field(ge=0)] = 0
    """An object that fewer raters drew is dropped unasked, as in a plain merge."""

    def needed(self, raters: int) -> int:
        if self.quorum == "majority":
            return majority(raters)
        return raters if self.quorum == "all" else min(self.quorum, raters)


def majority(voters: int) -> int:
    """Return the least number that is more than half, which is the quorum of seats or of raters."""
    return voters // 2 + 1


class Policy(Model):
    labels: dict[str, str] = Field(default_factory=dict)
    """This holds the definition of each label."""
    pairs: tuple[tuple[Name, Name], ...] = ()
    """The two labels of a pair are accepted as names for one thing. Pairs are never transitive."""
    ratings: dict[str, tuple[int, int]] = Field(default_factory=DEFAULT_SCALES.copy)
    """This gives the lowest and the highest value of each scale."""
    same_objects: bool = True
    """If it is true, raters agree only when their boxes also pair up one to one."""
    agreement: Agreement = "images"
    """Raters agree either object by object, or on whole images as the published routes ask."""
    objects: ObjectRules = Field(default_factory=ObjectRules)
    renames: dict[Name, Name] = Field(default_factory=dict)
    """This maps each former label to its present name. Evidence keeps its original names."""

    @model_validator(mode="after")
    def _scales_rise(self) -> Self:
        for name, (low, high) in self.ratings.items():
            if low >= high:
                raise ValueError(f"the scale {name!r} must be [lowest, highest]")
        return self

    def present(self, label: str) -> str:
        """Return what a label is called now."""
        return self.renames.get(label, label)

    def renamed(self, boxes: Iterable[Box]) -> list[Box]:
        """Return the boxes under their labels' present names."""
        names = self.renames
        return [replace(b, label=names[b.label]) if b.label in names else b for b in boxes]

    def definition(self, label: str) -> str | None:
        """Return a label's definition, under whichever of its names. An empty one counts as none."""
        names = [name for name in (label, *self._spellings(label)) if name in self.labels]
        return (self.labels[names[0]] or None) if names else None

    def _spellings(self, label: str) -> list[str]:
        now = self.present(label)
        return [now, *sorted(old for old, new in self.renames.items() if new == now)]

    @cached_property
    def aliases(self) -> dict[str, set[str]]:
        """Map each label in a pair to the labels that it is paired with, under all their names."""
        aliases: dict[str, set[str]] = {}
        for pair in self.pairs:
            for a, b in product(*map(self._spellings, pair)):
                if a != b and pair[0] != pair[1]:
                    aliases.setdefault(a, set()).add(b)
                    aliases.setdefault(b, set()).add(a)
        return aliases

    def same_label(self, a: str, b: str) -> bool:
        """Say whether two labels are equal, or an accepted pair."""
        return a == b or b in self.aliases.get(a, ())

    def alike(self, a: Box, b: Box) -> bool:
        """Say whether two boxes have one label under its present name, or an accepted pair."""
        return self.same_label(self.present(a.label), self.present(b.label))

    def accepts(self, a: str, b: str) -> bool:
        """Say whether two different labels are an accepted pair."""
        return b in self.aliases.get(a, ())
