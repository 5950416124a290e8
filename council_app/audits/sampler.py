"""An audit's sample is drawn at random from each stratum."""

from collections.abc import Iterator, Mapping
from random import Random
from typing import TypedDict

from council.errors import CouncilError
from gold.store import Store, audits, pictures


class SamplePlan(TypedDict):
    """Every audit's stored plan says this much about its sample."""

    seed: int
    strata: dict[str, int]
    """This gives the number of images in each stratum."""
    passed_over: int


class Sampler:
    """A sampler draws images that can be shown. By default each audit has a seed of its own."""

    def __init__(self, store: Store, seed: int | None) -> None:
        self.store = store
        self.seed = len(audits.every(store)) if seed is None else seed
        self.random = Random(self.seed)
        self.strata: dict[str, int] = {}
        self.passed_over = 0

    def draw(self, stratum: str, keys: list[str], most: int) -> Iterator[str]:
        """Yield up to `most` random keys of a stratum, skipping images without a usable picture."""
        self.strata[stratum] = len(keys)
        self.random.shuffle(keys)
        for key in keys:
            if not most:
                return
            if not pictures.current(self.store, key).problem:
                most -= 1
                yield key
            else:
                self.passed_over += 1

    def start(
        self, kind: audits.Kind, plan: Mapping[str, object], sample: list[audits.AuditImage]
    ) -> audits.Audit:
        if not sample:
            raise CouncilError(
                "an auditor needs pictures, and none of these images has one. "
                "Import again with --images DIR"
            )
        self.random.shuffle(sample)  # The order must not reveal an image's stratum.
        drawn = SamplePlan(seed=self.seed, strata=self.strata, passed_over=self.passed_over)
        return audits.start(self.store, kind, {**plan, **drawn}, sample)
