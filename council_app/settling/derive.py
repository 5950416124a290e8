"""One image's verdict, from its evidence as it is stored now."""

from dataclasses import dataclass

from council.cases import Case
from council.cast import CastBallot, Shown
from council.docket import Docket
from council.errors import InputError
from council.evidence import Evidence
from council.methods import Method
from council.policy import Policy
from council.review import Review
from council.verdict import Verdict
from council_app.settling.judge_picture import JudgePicture, picture_for_judges
from council_app.workspace import Workspace
from gold.images import upright_size
from gold.store import answers, ballots, cases, checks, detectors, reviews


@dataclass(slots=True)
class Outcome:
    evidence: Evidence
    verdict: Verdict
    picture: JudgePicture | None = None
    """This and `shown` are set for an image with a docket that judges may see."""
    shown: Shown | None = None

    @property
    def ballots_counted(self) -> int:
        return sum(cast is not None for cast in self.evidence.ballots)

    @property
    def answers_counted(self) -> int:
        return len(self.verdict.answers)


class Deriver:
    """It keeps the settings as they were when it was made, or tries out another `policy`."""

    def __init__(self, project: Workspace, policy: Policy | None = None) -> None:
        self.project, self.store = project, project.store
        self.policy, self.seats = policy or project.policy, project.seats

    def __call__(self, key: str, *, with_review: bool = True) -> Outcome:
        """Without the review, it is what stood before anyone reviewed the whole image."""
        review = reviews.latest(self.store, key) if with_review else None
        return self.of(cases.get(self.store, key), review)

    def of(self, case: Case, review: Review | None) -> Outcome:
        """Of a case that need not be stored, with what is stored under its key."""
        store, key = self.store, case.key
        evidence = Evidence(case, review, self.seats, answers=answers.standing(store, key))
        if case.gold or len(case.annotations) == 1:
            evidence.challenge = detectors.challenge_of(store, key)
        picture: JudgePicture | str | None = None
        shown: Shown | None = None

        def find_ballots(docket: Docket) -> list[CastBallot | None]:
            nonlocal picture, shown
            if isinstance(picture := picture_for_judges(self.project, key), str):
                return []
            shown = Shown.of(docket, picture.sha256)
            return ballots.standing(store, shown.fingerprint, self.seats)

        verdict = evidence.resolve(self.policy, find_ballots)
        if not self.seats and picture != "image_missing":
            verdict.keep_from_judges("no_judges")
        if isinstance(picture, str):
            verdict.keep_from_judges(picture)
            picture = None
        if verdict.is_gold and (reason := checks.why_not_gold(store, case, verdict, self.policy)):
            verdict.method_id, verdict.origin, verdict.reasons = Method.UNRESOLVED, None, [reason]
            verdict.boxes, verdict.ratings = [], {}
        return Outcome(evidence, verdict, picture, shown)


def picture_problem(case: Case, picture: JudgePicture) -> str | None:
    """What its header shows to be wrong. On a picture of another size, the boxes would be astray."""
    try:
        width, height = upright_size(picture.path)
    except InputError as error:
        return error.cause
    if (case.width or width, case.height or height) != (width, height):
        return f"it is {width}×{height}, but was labelled at {case.width}×{case.height}"
    return None
