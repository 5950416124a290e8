"""A forecast turns the model's chances into suggestions, and into the order of asking."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from council.arrays import Flags, Floats, Ints
from council.outlook import ENOUGH
from metrics.suggestions import logit, model
from metrics.suggestions.facts import OPEN, Facts
from metrics.suggestions.features import owners

AT_RANDOM = 5
"""One question in so many is drawn at random, so that the model meets its own mistakes."""
MIXED = 5_000
"""Random questions are placed among the first so many. A refit comes long before those run out."""


class Forecast:
    """This holds the model's view of a project's questions. Each array has a row for each."""

    def __init__(self, facts: Facts, renames: Mapping[str, str] | None = None) -> None:
        self.facts, questions = facts, facts.questions
        self._sizes = questions["options"].astype(int)
        self._first, self._question = logit.starts(self._sizes), owners(self._sizes)
        self._kept = model.kept_candidates(facts)
        self.is_open: Flags = questions["answer"] == OPEN
        self.is_doubt: Flags = questions["likelihood"] > 0
        self.is_for_a_person: Flags = questions["person_only"] > 0
        self.is_answered: Flags = questions["answer"] >= 0
        answered = self.is_answered
        self.answers = int(answered.sum())
        self._lacking = [
            int(ENOUGH - (answered & (self.is_doubt == x)).sum()) for x in (False, True)
        ]

        candidate_of = owners(questions["candidates"])
        shared = np.bincount(candidate_of, facts.candidates["support"] > 1, len(questions)) > 0
        self.is_tie: Flags = (questions["raters"] == 2) & ~shared & (not self.is_fitted)
        """Two raters differ, and too few answers show which of them to follow."""
        self._worth = model.Worth(np.zeros(0), np.zeros(0))
        if len(questions):
            self._worth = model.worth(facts, renames or {})
        self._worth.boxes[(self.is_tie & (self._sizes == 2))[self._question]] = 0
        self._chances = self._softmax(self._worth.boxes + self._worth.advice)

    @property
    def answers_needed(self) -> int:
        """Return how many more answers it takes to estimate the open questions."""
        kinds = np.unique(self.is_doubt[self.is_open]).tolist()
        return sum(max(self._lacking[is_doubt], 0) for is_doubt in kinds)

    @property
    def is_fitted(self) -> bool:
        """Say whether enough questions between raters have been answered."""
        return self._lacking[False] <= 0

    @property
    def lacking(self) -> int:
        """Return how many more questions between raters must be answered before it `is_fitted`."""
        return max(self._lacking[False], 0)

    @property
    def open_doubts(self) -> Flags:
        """Mark the open doubts, leaving out faint detections that were not asked at first."""
        return np.asarray(self.is_open & self.is_doubt & (self.facts.questions["faint"] == 0))

    @cached_property
    def suggestions(self) -> tuple[Ints, Floats]:
        """Return each question's likeliest option that step K allows, and its chance.

        The option is counted as in `Facts`. Where two suggestions would keep one object twice, the
        surer one keeps it. Until answers have shown what advice is worth, it plays no part here.
        """
        chances = self._chances if self.is_fitted else self._softmax(self._worth.boxes)
        facts, (option, candidate) = self.facts, self._kept
        barred = np.bincount(option, facts.candidates["barred"][candidate], len(chances))
        allowed = np.where((barred == 0) & (facts.options["rivals"] == 0), chances, -1)
        best = self._likeliest(allowed)
        self._part_clashes(best, allowed)
        return best - self._first, chances[best]

    def kept(self, question: int, option: int) -> list[int]:
        """Return the positions of the candidates that an option keeps."""
        start, stop = self._kept_rows[self._first[question] + option]
        return self.facts.kept["candidate"][start:stop].astype(int).tolist()  # type: ignore[no-any-return]

    @cached_property
    def wrong(self) -> Floats:
        """Return the chance that each question is left wrong if nobody answers it.

        A question between raters would take its suggestion. A doubt would leave the label as drawn.
        """
        as_drawn = self._first + (self.facts.questions["drew"] > 0)
        right = np.where(self.is_doubt, self._chances[as_drawn], self.suggestions[1])
        return np.asarray(1 - right)

    @property
    def expected_wrong(self) -> float | None:
        """Estimate the wrong decisions among the open questions, once there are enough answers."""
        left = self.is_open & ~self.is_for_a_person
        return None if self.answers_needed else round(float(self.wrong[left].sum()), 1)

    def leans(self) -> Ints:
        """Return 1 where the suggestion keeps something, -1 where it drops, and 0 for a tie."""
        best = self._likeliest(self._chances)
        keeps = best > self._first
        if self.is_fitted:
            keeps = np.where(self.is_doubt, keeps, self.suggestions[0] > 0)
        tied = (self._sizes == 2) & (self._chances[best] == 0.5)
        return np.where(tied, 0, np.where(keeps, 1, -1))

    def asked(self) -> Flags:
        """Mark the open questions that are asked.

        As many doubts are asked, the settled ones included, as `challenge` asked at first. Those
        still to come are the likeliest errors as the model now sees them.
        """
        asked, doubts = self.is_open & ~self.is_doubt, np.flatnonzero(self.is_open & self.is_doubt)
        at_first = self.facts.questions["asked"]
        left = int(at_first[self.is_doubt].sum() - (self.is_doubt & ~self.is_open).sum())
        learnt = (self.is_doubt & ~self.is_open).any() or self._worth.advice.any()
        order = np.lexsort((-at_first[doubts], -self.wrong[doubts] * learnt))
        asked[doubts[order[: max(left, 0)]]] = True
        return asked

    def ranks(self) -> Floats:
        """Return numbers by which to sort the questions: the least sure first, and some at random.

        Sureness is rounded, so that most ranks outlast a refit, and the draw breaks its ties.
        """
        draw = self.facts.questions["draw"]
        sure = 1 - self.wrong
        if not self.is_fitted:
            sure = np.where(self.is_doubt, sure, self._chances[self._likeliest(self._chances)])
        rank = np.where(self.is_doubt, sure, sure.round(2) + draw / 100)
        among = np.flatnonzero(self.is_open & ~self.is_doubt)
        by_rank = among[np.argsort(rank[among], kind="stable")]
        # Counting from the answers keeps the share, however often the model is fitted.
        place = np.arange(min(len(among), MIXED))
        is_random = (place + self.answers) % AT_RANDOM == AT_RANDOM - 1
        # The highest draws are taken, since the lowest already come first among equals.
        drawn = among[np.argsort(-draw[among], kind="stable")][: is_random.sum()]
        others = by_rank[~np.isin(by_rank, drawn)]
        ahead = np.cumsum(~is_random)[is_random]
        bounds = np.r_[-1e-3, rank[others], 2]
        rank[drawn] = np.minimum(bounds[ahead] + 1e-3, (bounds[ahead] + bounds[ahead + 1]) / 2)
        return rank

    def _softmax(self, utility: Floats) -> Floats:
        """Return the options' chances, rounded so that the order of a sum never decides
        anything."""
        return logit.softmax(utility, self._sizes).round(6) if len(utility) else utility

    def _likeliest(self, chances: Floats) -> Ints:
        """Return the row of each question's likeliest option, and the first of several."""
        return np.asarray(np.lexsort((-chances, self._question))[self._first])

    @cached_property
    def _kept_rows(self) -> list[tuple[int, int]]:
        sizes = self.facts.options["kept"].astype(int)
        return list(zip(logit.starts(sizes).tolist(), np.cumsum(sizes).tolist(), strict=True))

    def _part_clashes(self, best: Ints, allowed: Floats) -> None:
        """Change `best` in place, so that no two open questions keep boxes that clash."""
        facts, candidate = self.facts, self._kept[1]
        ours = owners(facts.candidates["clashes"])
        clashes: dict[int, list[int]] = {}
        for a, offset in zip(ours.tolist(), facts.clashes["offset"].tolist(), strict=True):
            clashes.setdefault(a, []).append(a + int(offset))
        involved = np.unique(owners(facts.questions["candidates"])[ours])
        involved = involved[self.is_open[involved]]
        refused: set[int] = set()
        for question in involved[np.argsort(-allowed[best[involved]], kind="stable")].tolist():
            first = self._first[question]
            own = allowed[first : first + self._sizes[question]]
            for option in first + np.argsort(-own, kind="stable"):
                boxes = candidate[slice(*self._kept_rows[option])].tolist()
                if refused.isdisjoint(boxes):  # Dropping comes before every barred option.
                    break
            best[question] = option
            refused.update(other for box in boxes for other in clashes.get(box, ()))
