"""The statement of quality draws on the record, spot checks, an audit and a reference."""

import json
from collections import Counter
from typing import TYPE_CHECKING

from council.errors import CouncilError
from council.quality import SCRIPTED, SETTLED, AuditCounts, Quality, ReferenceCounts
from council_app.settling import failed_judges, sampling
from council_app.settling.decision_index import SETTLED_BY
from council_app.workspace import Workspace
from gold.store import Store, audits, spot_checks
from gold.store.spot_checks import StratumName

if TYPE_CHECKING:
    from metrics.agreement.comparisons import Accuracy

_REFERENCE = "reference"


def quality(project: Workspace, *, blind: bool = True) -> Quality:
    """Say how good the gold is, as it was last settled.

    With `blind`, the images of open audits are left out, since a count of boxes could give one away.
    """
    store = project.store
    with store.reading():
        tallies = [tally for tally in spot_checks.tallies(store, blind=blind) if tally.gold]
        answered: dict[StratumName, sampling.Answered] = {}
        for check, stratum, gold in spot_checks.live(store, blind=blind):
            if gold and check.wrong is not None:
                checked, errors = answered.get(stratum, (0, 0))
                answered[stratum] = sampling.Answered(checked + 1, errors + check.wrong)
        boxes: Counter[str] = Counter()
        for tally in tallies:
            boxes[SETTLED_BY.get(tally.kind, tally.kind)] += tally.boxes
        return Quality(
            boxes={who: boxes[who] for who in SETTLED if boxes[who]},
            wrong=sampling.wrong_rate(tallies, answered),
            unsampled=sampling.unsampled(tallies, answered),
            open_doubts=sum(tally.drops for tally in tallies if tally.kind == "unchecked"),
            withheld=len(audits.withheld(store)) if blind else 0,
            scripted_answers=spot_checks.answers_by(store, SCRIPTED),
            audit=_audit(project),
            reference=_reference(store),
            failed_judges=failed_judges.standing(project),
        )


def _audit(project: Workspace) -> AuditCounts | None:
    if not audits.every(project.store):
        return None
    from council_app.audits import gold_audit  # It needs NumPy, which `status` otherwise spares.

    return gold_audit.latest_counts(project)


def gold_checksum(store: Store) -> int:
    """Return a number that changes when a gold box is added, removed, moved or relabelled."""
    return sum(tally.checksum for tally in spot_checks.tallies(store))


def record_reference(store: Store, gold: "Accuracy", checksum: int) -> None:
    """Keep the summary of a comparison, in place of any earlier one."""
    if not gold["images"]:
        raise CouncilError("none of the reference's images is gold, so there is nothing to record")
    wrong = gold["extra"] + gold["mislabelled"] + gold["loose"]
    summary = {
        "images": gold["images"],
        "boxes": gold["matched"] + wrong,
        "missing": gold["missed"],
        "wrong": wrong,
        "f1": gold["f1"],
        "checksum": checksum,
    }
    with store.writing():
        store.set(_REFERENCE, json.dumps(summary))


def _reference(store: Store) -> ReferenceCounts | None:
    if (text := store.get(_REFERENCE)) is None:
        return None
    summary = json.loads(text)
    return ReferenceCounts(
        images=summary["images"],
        boxes=summary["boxes"],
        missing=summary["missing"],
        wrong=summary["wrong"],
        f1=summary["f1"],
        changed_since=summary["checksum"] != gold_checksum(store),
    )
