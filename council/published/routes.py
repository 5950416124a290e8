"""Rows 7 to 11 of the published routes settle an image whole or not at all."""

from council import agreement
from council.ballots import Ballots, read_ballots
from council.cases import Case
from council.methods import AWAITING_BALLOTS, Method
from council.policy import Policy
from council.published.agreement import boxes_agree, labels_agree
from council.published.docket import draw_up
from council.published.layout import Layout
from council.published.semantic import find_mapping
from council.verdict import Verdict
from council.votes import count_votes


def settle(case: Case, policy: Policy, cast: Ballots) -> Verdict:
    layout = Layout(raters := case.raters)
    boxes, given = list(raters[0].boxes), agreement.given_ratings(raters, policy)
    same_labels, lowest = labels_agree(layout), agreement.minima(given)

    # 7, 8. The labels and boxes agree; the ratings do, or do not.
    if same_labels and boxes_agree(layout, policy):
        if agreement.ratings_agree(given):
            ratings = agreement.midpoints(given)
            return Verdict(Method.AGREED, "recovered_from_iaa", boxes, ratings, compared=raters)
        return Verdict(Method.RATINGS_RESOLVED, "rules", boxes, lowest, compared=raters)

    # 9. They agree once accepted pairs count as one label.
    if not same_labels and (mapping := find_mapping(layout, policy)):
        return Verdict(Method.LABELS_RESOLVED, "rules", boxes, lowest, [], mapping, compared=raters)

    docket = draw_up(layout, policy)
    reason = "ambiguous_semantic_overlap" if docket.ambiguous else AWAITING_BALLOTS
    verdict = Verdict(Method.UNRESOLVED, reasons=[reason], docket=docket, compared=raters)
    if docket.ambiguous or not (ballots := read_ballots(cast, docket)):
        return verdict
    verdict.ballots, verdict.decisions = ballots, count_votes(docket, ballots)

    # 11. Something is left undecided.
    if reasons := {d.rule for d in verdict.decisions if d.outcome == "review"}:
        verdict.reasons = [AWAITING_BALLOTS] if None in ballots else sorted(reasons)
        return verdict

    # 10. The council resolves the whole image.
    kept = {d.boxes[0] for d in verdict.decisions if d.outcome == "retain"}.union(docket.locks)
    verdict.method_id, verdict.origin, verdict.reasons = Method.COUNCIL, "council", []
    verdict.boxes = [proposal.box for proposal in docket.proposals.values() if proposal.id in kept]
    verdict.ratings = lowest
    return verdict
