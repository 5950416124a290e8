"""This module derives one image's verdict from its evidence as it is stored now."""

from collections.abc import Callable, Collection
from dataclasses import replace

from council.cases import Case
from council.evidence import Evidence
from council.outcome import Outcome, settle
from council.pictures import JudgePicture
from council.policy import Policy
from council.review import Review
from council_app.settling import loading
from council_app.workspace import Workspace
from gold.store import answers, cases
from gold.store.evidence import StoredImage


class Deriver:
    """A deriver settles single images on demand, and stores no verdict.

    It keeps the settings as they were when it was made, or tries out another `policy`.
    """

    def __init__(self, project: Workspace, policy: Policy | None = None) -> None:
        self.project, self.store = project, project.store
        self.policy, self.seats = policy or project.policy, project.seats

    def __call__(self, key: str, *, with_review: bool = True) -> Outcome:
        """Settle a stored image. Without `with_review`, a review of the whole image is left out."""
        case = cases.get(self.store, key)
        if with_review:
            return self._settle(key, lambda image: image.parse(self.seats, case=case))
        return self.of(case, None)

    def of(self, case: Case, review: Review | None) -> Outcome:
        """Settle a case that need not be stored, with the other evidence that its key has."""
        return self._settle(
            case.key, lambda image: replace(image.parse(self.seats, case=case), review=review)
        )

    def after_change(self, case: Case, excluded: Collection[str], review: Review | None) -> Outcome:
        """Settle an image as a change would leave it. `case` has all its raters, excluded or not."""
        standing = answers.standing_on(self.store, case, excluded)
        present = cases.without(case, excluded)
        return self._settle(
            case.key,
            lambda image: replace(
                image.parse(self.seats, case=present), review=review, answers=standing
            ),
        )

    def _settle(self, key: str, parse: Callable[[StoredImage], Evidence]) -> Outcome:
        (image,) = loading.load(self.project, [key], self.seats)
        while (outcome := settle(parse(image), self.policy)).verdict.docket:
            docket = loading.DocketHashes.of(outcome)
            if corrected := loading.correct(self.project, image, self.seats, docket):
                image = corrected
                continue
            if docket and isinstance(image.picture, JudgePicture):
                outcome.evidence.picture, outcome.shown = image.picture, docket.on(image.picture)
            break
        return outcome
