"""Sealing takes the counts in a manifest, and verifying takes them again."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Self

from council.methods import Method
from council.record import EditSummary, GoldRecord, method_of
from council.rules import FIRST
from council.seat_checks import SeatChecks
from gold.releases.evidence import Derived, Terms
from gold.releases.manifest import Counts, LeftOutCounts, LeftOutImage, ObjectCounts


def _tally() -> dict[str, int]:
    """Return empty counts. Adding to a `Counter` takes twice as long."""
    return defaultdict(int)


def _add_to(tally: dict[str, int], more: dict[str, int]) -> None:
    for name, count in more.items():
        tally[name] += count


class Counting:
    def __init__(self, terms: Terms) -> None:
        self._rules = terms.rules
        self._images: Counter[tuple[str, str, bool]] = Counter()
        self._groups: dict[str, dict[str, int]] = defaultdict(_tally)
        self._totals = _tally()
        self._raters: set[str | None] = set()
        self._seats = SeatChecks(terms.seats, by_spelling=terms.rules.version < 3)

    def add(self, derived: Derived) -> None:
        (evidence, record, sha256, is_imported), groups = derived, self._groups
        case, method = evidence.case, method_of(record)
        self._images[method, case.population, bool(record["boxes"])] += 1
        self._totals["pictures"] += sha256 is not None
        self._raters.update([annotation.annotator for annotation in case.annotations])
        groups["splits"][case.split] += 1
        for scale, value in record["ratings"].items():
            if value is not None:
                groups["ratings"][scale] += 1
        self._add_boxes(record)
        if review := evidence.review:
            groups["reviews"][f"{record['kind']}/{review.basis}"] += 1
            self._totals["votes_seen"] += review.votes_seen
        elif is_imported:
            groups["imported"][method] += 1
        else:
            self._add_own(record["edit_summary"])
            for cast in filter(None, evidence.ballots):
                groups["cast_by"][cast.cast_by] += 1
                self._seats.add(cast)
        # Imported gold may name a detector too, and may hold anything else under that name.
        detector: object = record["edit_summary"].get("detector")
        if isinstance(detector, dict) and "model" in detector:
            groups["detectors"][str(detector["model"])] += 1

    def merge(self, other: Self) -> None:
        """Add the counts of further images, which another process may have taken."""
        self._images.update(other._images)
        _add_to(self._totals, other._totals)
        self._raters |= other._raters
        self._seats.merge(other._seats)
        for name, group in other._groups.items():
            _add_to(self._groups[name], group)

    def _add_boxes(self, record: GoldRecord) -> None:
        groups = self._groups
        for box in record["boxes"]:
            groups["labels"][box["label"]] += 1
            if "settled_by" in box:
                groups["settled_by"][box["settled_by"]] += 1
            if box.get("source") == "machine" and box.get("support") == 0:
                self._totals["machine"] += 1
            if "unchecked" in box:
                self._totals["unchecked"] += 1
            for shape in ("polygon", "rotated", "mask"):
                if shape in box:
                    groups["shapes"][shape] += 1

    def _add_own(self, summary: EditSummary) -> None:
        self._totals["outvoted"] += len({entry["box"] for entry in summary.get("outvoted", ())})
        self._totals["dropped"] += len(summary.get("dropped_unasked", ()))
        self._totals["answers"] += len(summary.get("answers", ()))
        for group in summary.get("label_decisions", {}).values():
            for decision in group["decisions"]:
                self._groups["council_rules"][decision["rule"]] += len(decision["proposals"])

    def _sorted(self, group: str) -> dict[str, int]:
        return dict(sorted(self._groups[group].items()))

    def result(self) -> Counts:
        methods, totals = self._rules.gold_methods, self._totals
        columns = (*methods, "images", "positives", "negatives")
        populations: dict[str, dict[str, int]] = {}
        for (method, population, positive), images in sorted(self._images.items()):
            own = populations.setdefault(population, dict.fromkeys(columns, 0))
            for column in (method, "images", "positives" if positive else "negatives"):
                own[column] += images
        total = {column: sum(p[column] for p in populations.values()) for column in columns}
        counts = Counts(
            images=total["images"],
            positives=total["positives"],
            negatives=total["negatives"],
            boxes=sum(self._groups["labels"].values()),
            methods={method: total[method] for method in methods},
            populations=dict(sorted(populations.items())),
            raters=len(self._raters - {None}),
            pictures_hashed=totals["pictures"],
            reviews_with_votes_seen=totals["votes_seen"],
            labels=self._sorted("labels"),
            splits=self._sorted("splits"),
            imported=self._sorted("imported"),
            reviews=self._sorted("reviews"),
            council_rules=self._sorted("council_rules"),
            cast_by=self._sorted("cast_by"),
        )
        if self._rules.version >= 3:
            counts["ratings"] = self._sorted("ratings")
        if self._rules.version > FIRST.version:
            counts["seat_checks"] = self._seats.result() if counts["cast_by"] else []
            counts["objects"] = ObjectCounts(
                settled_by=self._sorted("settled_by"),
                shapes=self._sorted("shapes"),
                outvoted=totals["outvoted"],
                dropped_unasked=totals["dropped"],
                answers=totals["answers"],
                machine_boxes=totals["machine"],
                unchecked_boxes=totals["unchecked"],
                detectors=self._sorted("detectors"),
            )
        return counts


def count_left_out(lines: Iterable[LeftOutImage], controls: int) -> LeftOutCounts:
    methods: Counter[str] = Counter()
    reasons: Counter[str] = Counter()
    for line in lines:
        methods[line["method_id"]] += 1
        reasons.update(line["reasons"])
    return LeftOutCounts(
        unresolved=methods[Method.UNRESOLVED],
        unusable=methods[Method.UNUSABLE],
        controls=controls,
        reasons=dict(sorted(reasons.items())),
    )
