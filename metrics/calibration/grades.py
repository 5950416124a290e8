"""This module grades the judges' answers to planted faults."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple, TypedDict

from council.ballots import Ballot, GroupVote
from council.cases import Box
from council.docket import Docket
from council.verdict import Verdict
from judges.panels.lineup import line_up
from metrics.calibration.planted_faults import FAULTS, KEEP, Trial, plain
from metrics.intervals import clopper_pearson

GRADES = ("right", "wrong", "uncertain", "malformed")


class Share(TypedDict):
    count: int
    of: int
    share: float | None
    interval: list[float]
    """This is the exact 95% interval of the share."""


class FirstShown(Share):
    leans: bool


class WrongTogether(Share):
    seats: list[int]
    if_independent: float | None


Grades = dict[str, Share]
"""The keys are the names in `GRADES`."""


class JudgeMarks(TypedDict):
    overall: Grades
    by_label: dict[str, Grades]
    by_fault: dict[str, Grades]
    kept_first: FirstShown


class SeatMarks(JudgeMarks):
    seat: str


class Marks(TypedDict):
    trials: int
    images: int
    unanswered: int
    seats: list[SeatMarks]
    council: JudgeMarks
    wrong_together: list[WrongTogether]
    wrong_gold: list[str]
    """These are the keys of the trials on which the council made wrong gold."""


class Marked(NamedTuple):
    """This is one graded trial. Each list has an entry for each seat, and then one for
    the council."""

    trial: Trial
    grades: list[str | None]
    """A grade is None where no answer has come."""
    kept_first: list[bool | None]
    """If exactly one of two rival boxes was kept, this says whether it was the one shown first."""


def mark(trial: Trial, verdict: Verdict, seats: int) -> Marked:
    docket = verdict.docket
    if docket is None or not verdict.ballots:
        return Marked(trial, [None] * (seats + 1), [None] * (seats + 1))
    shown = [plain(p.box) for p in line_up(docket).contested]
    entries = [None if ballot is None else _valid(ballot) for ballot in verdict.ballots[:seats]]
    grades = [None if own is None else _grade_seat(trial, docket, own) for own in entries]
    kept = [
        {box for box, vote in _votes(docket, own or {}).items() if vote == "keep"}
        for own in entries
    ]
    kept.append(set(map(plain, verdict.boxes)).intersection(shown))
    grades.append(_grade_council(trial, verdict, kept[-1], grades))
    # Of two boxes that fit equally well, judges are told to keep the first.
    has_choice = len(shown) == 2 and trial.fault != "duplicate"
    first = [shown[0] in own if has_choice and len(own) == 1 else None for own in kept]
    return Marked(trial, grades, first)


def _valid(ballot: Ballot) -> dict[str, GroupVote]:
    """Return a ballot's entry for every group, or none at all if the judge abstained for any."""
    entries = {name: entry for name, entry in ballot.items() if isinstance(entry, GroupVote)}
    return entries if len(entries) == len(ballot) else {}


def _votes(docket: Docket, entries: dict[str, GroupVote]) -> dict[Box, str]:
    return {plain(docket.proposals[p].box): v for e in entries.values() for p, v in e.votes.items()}


def _grade_seat(trial: Trial, docket: Docket, entries: dict[str, GroupVote]) -> str:
    """Grade one seat's answer. One false statement makes it wrong, however unsure the rest is."""
    if not entries:
        return "malformed"
    votes = _votes(docket, entries)
    sure = {box: vote for box, vote in votes.items() if vote != "uncertain"}
    presence = next(entries[g.name].presence for g in docket.groups if trial.label in g.labels)
    fits = any(all(vote in right[box] for box, vote in sure.items()) for right in trial.answers)
    if not fits or presence == "absent":
        return "wrong"
    return "right" if sure == votes and presence == "present" else "uncertain"


def _grade_council(
    trial: Trial, verdict: Verdict, kept: set[Box], seats: Sequence[str | None]
) -> str | None:
    """Grade the council, which is wrong only if it makes wrong gold.

    An image that goes to a person is `malformed` if at least half of the ballots were, and
    otherwise `uncertain`.
    """
    if verdict.is_gold:
        right = [
            {box for box, votes in answer.items() if votes == KEEP} for answer in trial.answers
        ]
        return "right" if kept in right else "wrong"
    if verdict.awaits_ballots:
        return None
    return "malformed" if 2 * seats.count("malformed") >= len(seats) else "uncertain"


def summarise(marked: Sequence[Marked], seats: Sequence[str]) -> Marks:
    *judges, council = [_judge(marked, n) for n in range(len(seats) + 1)]
    return {
        "trials": len(marked),
        "images": len({graded.trial.source for graded in marked}),
        "unanswered": sum(None in graded.grades for graded in marked),
        "seats": [{"seat": seat, **judge} for seat, judge in zip(seats, judges, strict=True)],
        "council": council,
        "wrong_together": [_pair(marked, *pair) for pair in combinations(range(len(seats)), 2)],
        "wrong_gold": [graded.trial.case.key for graded in marked if graded.grades[-1] == "wrong"],
    }


def _share(count: int, of: int) -> Share:
    low, high = clopper_pearson(count, of)
    return {"count": count, "of": of, "share": count / of if of else None, "interval": [low, high]}


def _tally(grades: Iterable[str | None]) -> Grades:
    counts = Counter(grade for grade in grades if grade)
    return {grade: _share(counts[grade], counts.total()) for grade in GRADES}


def _judge(marked: Sequence[Marked], n: int) -> JudgeMarks:
    by_label: dict[str, list[str | None]] = {}
    by_fault: dict[str, list[str | None]] = {fault: [] for fault in FAULTS}
    for graded in marked:
        by_label.setdefault(graded.trial.label, []).append(graded.grades[n])
        by_fault[graded.trial.fault].append(graded.grades[n])
    choices = Counter(graded.kept_first[n] for graded in marked)
    first = _share(choices[True], choices[True] + choices[False])
    return {
        "overall": _tally(graded.grades[n] for graded in marked),
        "by_label": {label: _tally(by_label[label]) for label in sorted(by_label)},
        "by_fault": {fault: _tally(grades) for fault, grades in by_fault.items()},
        "kept_first": {**first, "leans": not first["interval"][0] <= 0.5 <= first["interval"][1]},
    }


def _pair(marked: Sequence[Marked], a: int, b: int) -> WrongTogether:
    """Measure how often two seats are both wrong, and how often independent seats would be."""
    both = [pair for graded in marked if None not in (pair := (graded.grades[a], graded.grades[b]))]
    wrong = [sum(pair[side] == "wrong" for pair in both) for side in (0, 1)]
    return {
        "seats": [a, b],
        **_share(both.count(("wrong", "wrong")), len(both)),
        "if_independent": wrong[0] * wrong[1] / len(both) ** 2 if both else None,
    }
