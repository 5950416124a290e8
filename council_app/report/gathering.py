"""The report's figures are gathered in one pass over the project."""

from collections import Counter, defaultdict
from dataclasses import replace
from statistics import median

from council import record
from council.methods import GOLD_METHODS, Method
from council_app import status
from council_app.audits.gold_audit import audit_results
from council_app.privacy import privacy_filter
from council_app.raters.ranking import Ranker
from council_app.report import scores
from council_app.report.examples import Picker
from council_app.report.fields import Figures, LatestRelease, ReviewTime
from council_app.report.stages import STAGES, stage_of
from council_app.report.summary import summarise
from council_app.settling import Deriver, refresh
from council_app.workspace import Workspace
from gold import clock, releases
from gold.store import Store, answers, cases, outgoing
from metrics.agreement.raters import AgreementTally
from metrics.agreement.seats import CouncilTally

RECENT_ANSWERS = 500
_ALWAYS = ("imported", "agreed", "unusable", "council", "awaiting_ballots", "reviewed", "to_review")


class _Counts:
    """This holds everything that is counted image by image."""

    def __init__(self, project: Workspace) -> None:
        self.derive, self.excluded = Deriver(project), cases.excluded(project.store)
        self.flow = Counter(dict.fromkeys(_ALWAYS, 0))
        self.gold: dict[str, Counter[str]] = defaultdict(Counter)
        self.reviewed_reasons: Counter[str] = Counter()
        self.withheld = self.machine_boxes = self.unchecked_boxes = 0
        self.ranking = Ranker(project)
        self.agreement = AgreementTally(self.derive.policy)
        self.council, self.picker = CouncilTally(self.derive.seats), Picker()

    def add(self, image: outgoing.SettledImage) -> None:
        case, method, stage = image.case, image.method_id, stage_of(image)
        self.flow[stage] += 1
        if method in GOLD_METHODS and case.population != "control":
            self.gold[stage][method] += 1
        if image.withheld:
            self.withheld += 1
            return
        gold = None if stage == "agreed" else image.gold()
        for box in gold or ():
            self.machine_boxes += box.source == "machine" and box.support == 0
            self.unchecked_boxes += box.unchecked
        self.agreement.add(self.ranking.add(image))
        if case.population != "control" and method != Method.UNUSABLE:
            self.picker.offer(image)
        if stage == "council" and image.record:
            # Settling these again, as is done for the rest, would double the report's time.
            self.council.add(image.proceedings())
        elif image.has_ballots or image.reviewed:
            outcome = self.derive.of(cases.without(case, self.excluded), None)
            vote = outcome.verdict
            if outcome.evidence.answers:  # They can undo a decision, which the judges still made.
                vote = replace(outcome.evidence, answers=()).resolve(self.derive.policy)
            self.council.add(record.proceedings(outcome.evidence, vote))
            self.council.add_answers(outcome.verdict)
            if image.reviewed and method != Method.UNRESOLVED:
                self.council.add_review(outcome.verdict, gold)
                self.reviewed_reasons.update(outcome.verdict.reasons)


def figures(project: Workspace, *, names: bool = False) -> Figures:
    """Return the project's present figures. Raters have pseudonyms, unless `names` is set."""
    refresh(project, pixels=True)
    store = project.store
    with scores.gathering(project) as detectors, store.reading():
        census, privacy, counts = status.census(project), privacy_filter(project), _Counts(project)
        for image in outgoing.settled_images(store):
            counts.add(image)
        review_time = _review_time(store)
        seconds = [outgoing.call_seconds(store, seat) for seat in counts.derive.seats]
        runs = detectors()
    pseudonyms = privacy.pseudonyms
    ranking = counts.ranking.rows()
    report = Figures(
        project=project.folder.name,
        written_at=clock.now(),
        summary=[],
        census=census,
        flow=dict(counts.flow),
        gold_by_stage={s: dict(sorted(counts.gold[s].items())) for s in STAGES if s in counts.gold},
        machine_boxes=counts.machine_boxes,
        unchecked_boxes=counts.unchecked_boxes,
        reviewed_reasons=dict(counts.reviewed_reasons.most_common()),
        review_time=review_time,
        raters=counts.agreement.figures(ranking, {} if names else pseudonyms),
        judges=counts.council.figures(census["cost_by_seat"], seconds),
        audits=audit_results(project),
        withheld=counts.withheld,
        kept_private={},
        release=_latest_release(store),
        examples=counts.picker.examples(),
        scores=runs,
    )
    privacy.judges(
        [*report["judges"]["seats"], *report["judges"]["replaced"], *census["cost_by_seat"]]
    )
    privacy.spot_checks(census["spot_checks"])
    report["summary"], report["kept_private"] = summarise(report), dict(privacy.withheld)
    return report


def _review_time(store: Store) -> ReviewTime:
    given = outgoing.review_seconds(store)
    timed = [seconds for seconds in given if seconds]
    answered = answers.recent_seconds(store, RECENT_ANSWERS)
    return ReviewTime(
        reviews=len(given),
        timed=len(timed),
        seconds=round(sum(timed), 1),
        median_seconds=median(timed) if timed else None,
        seconds_per_answer=median(answered) if answered else None,
    )


def _latest_release(store: Store) -> LatestRelease | None:
    if not (known := releases.ids(store)):
        return None
    return LatestRelease(
        gold_id=known[-1],
        sealed_at=releases.sealed_at(store).get(known[-1]),
        images=releases.find(store).manifest["counts"]["images"],
    )
