"""This module says where a project stands, and what to do next."""

from council.outlook import Suggestions
from council_app.quality import quality
from council_app.settling import refresh, spot_checks, suggesting
from council_app.wording import listed, some
from council_app.workspace import Workspace
from gold.store import ballots, questions, splits, verdicts
from gold.store.ballots import Spending
from gold.store.questions import second_looks
from metrics.census import Census, take_census


def status(project: Workspace) -> Census:
    """Settle what has changed, and count the images by method, what is open and why, and the cost."""
    refresh(project, pixels=True)  # As an export does, so that the two give one count.
    suggesting.update_outlook(project)
    return census(project)


def census(project: Workspace) -> Census:
    """Take the counts of `status` from the project as it was last settled."""
    store = project.store
    with store.reading():
        accepted, promoted = questions.suggestion_counts(store)
        taken = take_census(
            verdicts.tallies(store),
            ballots.spending(store),
            _spent_on_calibration(project),
            spot_checks.figures(project),
            quality(project),
            Suggestions(**suggesting.outlook(project), accepted=accepted),
        )
    # An answer to a doubt beyond the limit took the place of one that was asked at first.
    taken["questions"] = max(taken["questions"] - accepted - promoted, 0)
    taken["second_looks"] = second_looks(store)
    taken["held_out"] = len(splits.held(store))
    return taken


def _spent_on_calibration(project: Workspace) -> list[Spending]:
    if not (project.folder / "calibration").exists():  # The import would slow every `status`.
        return []
    from council_app import trial_folder

    return trial_folder.spending(project)


def one_more_rater(census: Census) -> str | None:
    """Word a hint about the images that one more rater could settle, if there are any."""
    if not (by_raters := census["one_more_rater"]):
        return None
    groups = [f"{some(n, 'image')} with {some(int(k), 'rater')}" for k, n in by_raters.items()]
    return (
        f"One more rater could settle up to {listed(groups[:3])}. "
        "`council export --rework --format label-studio` writes the unresolved as tasks."
    )


_WHOLE_IMAGE = {"too_few_annotations", "report_conflict", "reopened", "incomplete_annotation"}
"""No suggestion can settle an image that is unresolved for one of these reasons."""


def next_step(census: Census, *, keyless: bool = False) -> str:
    """Name the command to run next, and `finish` as the way to stop while questions are open.

    With `keyless`, no judge can be called for want of a key, so the built-in ones are offered.
    """
    checks = census["spot_checks"]["unanswered"]
    if checks and census["suggestions"]["accepted"] and not census["questions"]:
        return f"`council serve` opens on {some(checks, 'spot check')}. Then `council release`."
    step = _step_towards_gold(census, keyless)
    if census["questions"] and census["reasons"].keys() - _WHOLE_IMAGE:
        return f"{step} To stop, `council finish` lets the open questions take their suggestions."
    return step


def _step_towards_gold(census: Census, keyless: bool) -> str:
    reasons, questions = census["reasons"], some(census["questions"], "question")
    if not census["images"]:
        return "`council import PATH --images DIR` reads your annotations."
    missing = reasons.get("image_missing", 0)
    is_finished = census["suggestions"]["accepted"] and not census["questions"]
    if (waiting := census["awaiting_ballots"]) and waiting >= missing and not is_finished:
        yourself = f" Or answer the {questions} yourself: `council serve`."
        if keyless:
            return (
                "the judges have no key (see `council judges list`). `council judges add builtin` "
                "seats two advisers that need none and send no picture anywhere; then `council run`."
                f"{yourself * bool(census['questions'])}"
            )
        return (
            f"`council run` asks the judges about {some(waiting, 'image')}, and with --dry-run "
            f"gives the price.{yourself * bool(census['questions'])}"
        )
    if missing:
        return (
            f"import again with --images DIR: no picture for {some(missing, 'disputed image')}, "
            "and `council explain KEY` says why."
        )
    if resized := reasons.get("picture_size_changed"):
        return f"restore {some(resized, 'resized picture')}, or import labels made at the new size."
    if rated := reasons.get("rating_outside_scale"):
        return f"widen [ratings] in council.toml for {some(rated, 'image')}, or `council serve`."
    if hidden := reasons.get("not_redacted"):
        return f"`council redact` lets the judges see {some(hidden, 'image')}."
    if census["questions"]:
        return f"`council serve` to answer {questions}, or `council export` for the gold so far."
    if (left := census["to_review"]) and left == reasons.get("too_few_annotations"):
        return (
            f"import a second rater's work on {some(left, 'image')}, or check the first against a "
            "detector with `council challenge FILE --model NAME`, or review with `council serve`."
        )
    if left:
        return (
            f"`council serve` to review {some(left, 'image')}, "
            "or `council export` for the gold so far."
        )
    seal = "`council release` seals the gold, and `council export` writes it out."
    if unanswered := census["spot_checks"]["unanswered"]:
        return f"`council serve` has {some(unanswered, 'spot check')} of the gold. Then {seal}"
    return seal
