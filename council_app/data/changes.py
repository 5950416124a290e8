"""A change of evidence sets work aside. This module counts that work, and lists past changes."""

import logging
from collections.abc import Iterable, Mapping
from pathlib import Path

from council.cases import Case
from council.policy import Policy
from council_app.settling import refresh
from council_app.settling.derive import Deriver
from council_app.settling.set_aside import in_words
from council_app.workspace import Workspace
from gold.formats.ledger import SetAside
from gold.store import cases, history, pictures, reviews, verdicts

log = logging.getLogger("council")


def work_in_use(project: Workspace) -> dict[str, verdicts.WorkOnImage]:
    """Return by key the images that reviewers or judges have worked on."""
    if not verdicts.has_reviewers_work(project.store) and not project.cassettes.exists():
        return {}
    refresh(project)
    return verdicts.work_by_image(project.store)


def count_set_aside(
    project: Workspace,
    work: Mapping[str, verdicts.WorkOnImage],
    changed: Iterable[Case],
    *,
    policy: Policy | None = None,
    excluded: list[str] | None = None,
    new_pictures: Mapping[str, Path] | None = None,
) -> SetAside:
    """Count the reviews, answers and ballots that a change would set aside.

    `changed` are the new cases, with all their raters. Each keyword is a further change.
    """
    store, derive = project.store, Deriver(project, policy)
    excluded = cases.excluded(store) if excluded is None else excluded
    lost = SetAside(reviews=0, answers=0, ballots=0)
    for case in changed:
        if (before := work.get(case.key)) is None:
            continue
        pixels = last = pictures.last_pixels(store, case.key)
        if last and new_pictures and (path := new_pictures.get(case.key)):
            _, pixels = pictures.identify(store, case.key, path)
        review = reviews.standing(store, case, pixels, excluded, derive.policy.renames)
        if before.is_reviewed and not (review and review.state == "completed"):
            lost["reviews"] += 1
        if review and review.state == "completed":
            continue
        ballots = answers = 0
        if pixels == last and (before.ballots or before.answers):
            after = derive.after_change(case, excluded, review)
            ballots, answers = after.ballots_counted, after.answers_counted
        lost["ballots"] += max(before.ballots - ballots, 0)
        lost["answers"] += max(before.answers - answers, 0)
    return lost


def warn_set_aside(lost: SetAside, undo: str | None, *, dry_run: bool) -> None:
    """Log what a change sets aside. `undo` says when the work counts again, if it can."""
    if words := in_words(lost):
        kept = f" That work is kept, and counts again {undo}." if undo else ""
        log.warning("This %s aside %s.%s", "would set" if dry_run else "sets", words, kept)


def list_changes(project: Workspace) -> list[history.Change]:
    """Return the project's history, oldest first."""
    return history.entries(project.store)
