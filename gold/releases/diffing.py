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
    """This describes an image that only one of the two releases has as gold."""

    key: str
    method_id: str
    why: str


class Changed(TypedDict):
    key: str
    before: str
    after: str
    """These two fields are method IDs."""
    what: list[str]
    """This is empty when the gold is as it was, and only its evidence differs."""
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
    """These parts of the rules, the policy and the council differ."""
    history: list[Cited]
    """These changes were made to the project between the two. Only that project knows them."""
    added: list[Moved]
    removed: list[Moved]
    changed: list[Changed]
    """On these images an object, a label, a rating, a detail or the picture itself is different."""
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
    """This is None for an image that was left out. `record` is then its line in left_out.jsonl."""


def lost(before: Release, after: Release) -> Counter[str]:
    """Count the images that only `before` has as gold, by what became of them."""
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
    """This says why an image differs, and cites the project's history where that has the cause."""

    def __init__(self, before: Release, after: Release, history: Sequence[Change]) -> None:
        old, new = _settings(before), _settings(after)
        self.settings = [name for name in old if old[name] != new[name]]
        self._history = history
        self._removals = {digest: change for change in history for digest in change.key_hashes}
        self._renames = before.policy.renames, after.policy.renames
        self._excluded = [
            set(release.manifest.get("excluded_raters", ())) for release in (before, after)
        ]

    def of_removal(self, key: str, old_evidence: Json, left_out: LeftOutImage | None) -> str:
        if left_out:
            return "; ".join(
                [f"it is now {_state(left_out)}", *self._of_raters(old_evidence, None)]
            )
        if change := self._removals.get(key_hash(key)):
            return f"it was removed (change {change.number})"
        return "it has left the project, or is a control"

    def of_change(self, old_evidence: Json, new_evidence: Json) -> Iterator[str]:
        if old_evidence["sha256"] != new_evidence["sha256"]:
            yield "its picture changed" if old_evidence["sha256"] else "its picture was found"
        old, new = _unnamed(old_evidence["case"]), _unnamed(new_evidence["case"])
        if old["annotations"] != new["annotations"]:
            yield from list(self._of_raters(old_evidence, new_evidence)) or [
                "its annotations changed"
            ]
        if old.get("gold") != new.get("gold"):
            yield "its imported gold changed"
        if differing := {name for name in DETAILS if old.get(name) != new.get(name)}:
            cited = self._cite("split") if differing == {"split"} else ""
            yield f"it was given a split{cited}" if cited else "it was imported with other details"
        yield from self._of_renames(new_evidence)
        yield from _of_decisions(old_evidence, new_evidence)

    def _of_raters(self, old_evidence: Json, new_evidence: Json | None) -> Iterator[str]:
        was_out, is_out = self._excluded
        for rater in sorted((is_out - was_out) & _raters(old_evidence)):
            yield f"{rater} was excluded{self._cite('exclude', rater)}"
        for rater in sorted((was_out - is_out) & _raters(new_evidence)) if new_evidence else ():
            yield f"{rater} was included again{self._cite('include', rater)}"

    def _of_renames(self, evidence: Json) -> Iterator[str]:
        old, new = self._renames
        if old == new:
            return
        case = evidence["case"]
        drawn = (
            *case["annotations"],
            case.get("gold"),
            evidence.get("review"),
            *evidence.get("answers", ()),
        )
        labels = {box["label"] for part in drawn if part for box in part.get("boxes", ())}
        for was, now in sorted(
            {(old.get(label, label), new.get(label, label)) for label in labels}
        ):
            if was != now:
                yield f"{was} was renamed {now}{self._cite('rename', now)}"

    def _cite(self, action: str, subject: str | None = None) -> str:
        """Return a citation of the last such change, or nothing if the history has none."""
        for change in reversed(self._history):
            if change.action == action and subject in (None, change.rater, *change.labels):
                return f" (change {change.number})"
        return ""


def _of_decisions(old: Json, new: Json) -> Iterator[str]:
    if old.get("review") != new.get("review"):
        if "review" not in new:
            yield "its review no longer stands"
        else:
            yield "it was reviewed again" if "review" in old else "a person reviewed it"
    if "review" in old or "review" in new:
        return
    if old.get("answers") != new.get("answers"):
        yield "its answers changed" if "answers" in old else "a person answered a question"
    if old.get("suggestions") != new.get("suggestions"):
        yield "its suggestions changed" if "suggestions" in old else "it took its suggestions"
    if old.get("challenge") != new.get("challenge"):
        yield "its detector's check changed" if "challenge" in old else "a detector checked it"
    if "ballots" in old and "ballots" in new and _votes(old) != _votes(new):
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
    old_evidence, new_evidence = decode(a.evidence or b""), decode(b.evidence or b"")
    why, (real, nudges) = list(causes.of_change(old_evidence, new_evidence)), effects(old, new)
    if (
        old_evidence["sha256"]
        and new_evidence["sha256"]
        and old_evidence["sha256"] != new_evidence["sha256"]
    ):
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
    """Strip the annotators' names, since releases of format 1 numbered the raters anew each time."""
    if isinstance(value, dict):
        return {name: _unnamed(item) for name, item in value.items() if name != "annotator"}
    return [_unnamed(item) for item in value] if isinstance(value, list) else value
