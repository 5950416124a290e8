"""Two releases are compared image by image, and each difference is given its cause."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from heapq import merge
from itertools import groupby
from typing import NamedTuple

from typing_extensions import TypedDict

from council.methods import METHODS
from council.record import method_of
from gold.privacy import Json
from gold.records import decode
from gold.releases import EVIDENCE, LEFT_OUT, Release, decode_left_out, decode_record
from gold.releases.evidence import Terms
from gold.releases.manifest import LeftOutImage
from gold.releases.record_changes import DETAILS, effects
from gold.store.history import Change, key_hash


class Moved(TypedDict):
    """An image that only one of the two holds."""

    key: str
    method_id: str
    why: str


class Changed(TypedDict):
    key: str
    before: str
    after: str
    """These two are method IDs."""
    what: list[str]
    """Empty when the gold is as it was, and only its evidence differs."""
    why: list[str]


class Cited(TypedDict):
    number: int
    at: str
    action: str
    summary: str


class Diff(TypedDict):
    before: str
    after: str
    settings: list[str]
    """The parts of the rules, the policy and the council that differ."""
    history: list[Cited]
    """What was done to the project between the two. Only that project knows."""
    added: list[Moved]
    removed: list[Moved]
    changed: list[Changed]
    """An object, a label, a rating, a detail or the picture itself is different."""
    nudged: list[Changed]
    """The objects are the same, and some outlines moved a little."""
    unchanged: int
    """The gold is identical. This counts the images in `new_evidence` too."""
    new_evidence: list[Changed]
    """The gold is identical, but was reached otherwise, as when another rater has confirmed it."""


class _Row(NamedTuple):
    key: str
    side: int
    record: bytes
    evidence: bytes | None
    """None for an image that was left out. `record` is then its line in that list."""


def lost(before: Release, after: Release) -> Counter[str]:
    """The images that only `before` has as gold, by what became of them."""
    gone = {image.key for image in before.images()}
    gone.difference_update(image.key for image in after.images())
    counts = Counter(_state(line) for line in after.left_out() if line["key"] in gone)
    return counts + Counter({"no longer in the project, or a control": len(gone) - counts.total()})


def diff(before: Release, after: Release, history: Sequence[Change] = ()) -> Diff:
    """Compare two releases. The project's `history` between them lets the causes cite it."""
    causes = _Causes(before, after, history)
    result = Diff(
        before=before.id,
        after=after.id,
        settings=causes.settings,
        history=[
            Cited(number=c.number, at=c.at, action=c.action, summary=c.summary) for c in history
        ],
        added=[],
        removed=[],
        changed=[],
        nudged=[],
        unchanged=0,
        new_evidence=[],
    )
    for key, rows in groupby(merge(_rows(before, 0), _rows(after, 1)), key=lambda row: row.key):
        sides = {row.side: row for row in rows}
        a, b = sides.get(0), sides.get(1)
        if a and a.evidence and b and b.evidence:
            _add_change(result, a, b, causes)
        elif b and b.evidence:
            why = (
                f"it was {_state(decode_left_out(a.record))}"
                if a
                else "it is new, or was a control"
            )
            result["added"].append(
                Moved(key=key, method_id=method_of(decode_record(b.record)), why=why)
            )
        elif a and a.evidence:
            why = causes.of_removal(key, decode(a.evidence), b and decode_left_out(b.record))
            result["removed"].append(
                Moved(key=key, method_id=method_of(decode_record(a.record)), why=why)
            )
    return result


class _Causes:
    """Says why an image differs, and cites the project's history where that has the cause."""

    def __init__(self, before: Release, after: Release, history: Sequence[Change]) -> None:
        old, new = _settings(before), _settings(after)
        self.settings = [name for name in old if old[name] != new[name]]
        self._history = history
        self._removals = {digest: change for change in history for digest in change.key_hashes}
        self._renames = before.policy.renames, after.policy.renames
        self._excluded = [set(one.manifest.get("excluded_raters", ())) for one in (before, after)]

    def of_removal(self, key: str, had: Json, left_out: LeftOutImage | None) -> str:
        if left_out:
            return "; ".join([f"it is now {_state(left_out)}", *self._of_raters(had, None)])
        if change := self._removals.get(key_hash(key)):
            return f"it was removed (change {change.number})"
        return "it has left the project, or is a control"

    def of_change(self, had: Json, has: Json) -> Iterator[str]:
        if had["sha256"] != has["sha256"]:
            yield "its picture changed" if had["sha256"] else "its picture was found"
        old, new = _unnamed(had["case"]), _unnamed(has["case"])
        if old["annotations"] != new["annotations"]:
            yield from list(self._of_raters(had, has)) or ["its annotations changed"]
        if old.get("gold") != new.get("gold"):
            yield "its imported gold changed"
        if differing := {name for name in DETAILS if old.get(name) != new.get(name)}:
            cited = self._cite("split") if differing == {"split"} else ""
            yield f"it was given a split{cited}" if cited else "it was imported with other details"
        yield from self._of_renames(has)
        yield from _of_decisions(had, has)

    def _of_raters(self, had: Json, has: Json | None) -> Iterator[str]:
        was_out, is_out = self._excluded
        for rater in sorted((is_out - was_out) & _raters(had)):
            yield f"{rater} was excluded{self._cite('exclude', rater)}"
        for rater in sorted((was_out - is_out) & _raters(has)) if has else ():
            yield f"{rater} was included again{self._cite('include', rater)}"

    def _of_renames(self, has: Json) -> Iterator[str]:
        old, new = self._renames
        if old == new:
            return
        case = has["case"]
        drawn = (*case["annotations"], case.get("gold"), has.get("review"), *has.get("answers", ()))
        labels = {box["label"] for one in drawn if one for box in one.get("boxes", ())}
        for was, now in sorted(
            {(old.get(label, label), new.get(label, label)) for label in labels}
        ):
            if was != now:
                yield f"{was} was renamed {now}{self._cite('rename', now)}"

    def _cite(self, action: str, subject: str | None = None) -> str:
        """The last such change."""
        for change in reversed(self._history):
            if change.action == action and subject in (None, change.rater, *change.labels):
                return f" (change {change.number})"
        return ""


def _of_decisions(had: Json, has: Json) -> Iterator[str]:
    if had.get("review") != has.get("review"):
        if "review" not in has:
            yield "its review no longer stands"
        else:
            yield "it was reviewed again" if "review" in had else "a person reviewed it"
    if "review" in had or "review" in has:
        return
    if had.get("answers") != has.get("answers"):
        yield "its answers changed" if "answers" in had else "a person answered a question"
    if had.get("suggestions") != has.get("suggestions"):
        yield "its suggestions changed" if "suggestions" in had else "it took its suggestions"
    if had.get("challenge") != has.get("challenge"):
        yield "its detector's check changed" if "challenge" in had else "a detector checked it"
    if "ballots" in had and "ballots" in has and _votes(had) != _votes(has):
        yield "its ballots changed"


def _votes(evidence: Json) -> list[object]:
    return [ballot and (ballot["run_id"], ballot.get("text")) for ballot in evidence["ballots"]]


def _raters(evidence: Json) -> set[str]:
    return {annotation.get("annotator") for annotation in evidence["case"]["annotations"]}


def _settings(release: Release) -> Mapping[str, object]:
    terms = Terms.of(release.manifest)
    policy = terms.policy
    return {
        "version of the rules": terms.rules.version,
        "agreement": policy.agreement,
        "[objects]": policy.objects,
        "definitions": policy.labels,
        "accepted pairs": policy.pairs,
        "rating scales": policy.ratings,
        "same_objects": policy.same_objects,
        "renamed labels": policy.renames,
        "excluded raters": release.manifest.get("excluded_raters", []),
        "judges": terms.seats,
        "redaction": terms.redacted,
    }


def _rows(release: Release, side: int) -> Iterator[_Row]:
    sealed = zip(release.images(), release.lines(), release.lines(EVIDENCE), strict=False)
    left_out = release.lines(LEFT_OUT)
    return iter(
        merge(
            (_Row(image.key, side, record, evidence) for image, record, evidence in sealed),
            (_Row(decode_left_out(line)["key"], side, line, None) for line in left_out),
            key=lambda row: row.key,
        )
    )


def _state(line: LeftOutImage) -> str:
    state = METHODS[line["method_id"]].title.lower()
    return f"{state} ({', '.join(line['reasons'])})" if line["reasons"] else state


def _add_change(result: Diff, a: _Row, b: _Row, causes: _Causes) -> None:
    """Enter an image that is gold in both releases under the heading that fits it."""
    if (a.record, a.evidence) == (b.record, b.evidence):
        result["unchanged"] += 1
        return
    old, new = _unnamed(decode(a.record)), _unnamed(decode(b.record))
    had, has = decode(a.evidence or b""), decode(b.evidence or b"")
    why, (real, nudges) = list(causes.of_change(had, has)), effects(old, new)
    if had["sha256"] and has["sha256"] and had["sha256"] != has["sha256"]:
        real.append("its picture")
    result["unchanged"] += not (real or nudges)
    if old == new and not why:
        return
    why = why or [f"the settings changed: {', '.join(causes.settings) or 'unknown'}"]
    before, after = method_of(old), method_of(new)
    what = [*real, *nudges] + [f"{before} became {after}"] * (before != after)
    change = Changed(key=a.key, before=before, after=after, what=what, why=why)
    result["changed" if real else "nudged" if nudges else "new_evidence"].append(change)


def _unnamed(value: Json) -> Json:
    """Releases of format 1 numbered the raters anew each time, which changes nothing."""
    if isinstance(value, dict):
        return {name: _unnamed(item) for name, item in value.items() if name != "annotator"}
    return [_unnamed(item) for item in value] if isinstance(value, list) else value
