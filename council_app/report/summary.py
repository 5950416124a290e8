"""The few sentences with which the report opens."""

from council import spot_checks
from council_app.report.fields import Figures, latest_gold_audit
from council_app.report.stages import STAGES
from council_app.report.weakest import weak_points
from council_app.wording import listed, some
from metrics.census import Census, not_gold


def summarise(found: Figures) -> list[str]:
    """How much is gold, how wrong it is known to be, what is left, and where the raters fail."""
    if not found["census"]["images"]:
        return ["This project has no images yet. `council import` reads your annotations."]
    parts = _gold(found), _errors(found), _left(found["census"]), weak_points(found["raters"])
    return [part for part in parts if part]


def _gold(found: Figures) -> str:
    census = found["census"]
    gold, images = census["gold"]["images"], census["images"]
    stages = {STAGES[stage]: sum(n.values()) for stage, n in found["gold_by_stage"].items()}
    by = [f"{'all' if n == gold > 1 else f'{n:,}'} {words}" for words, n in stages.items()]
    text = f"{gold:,} of {some(images, 'image')} {'is' if gold == 1 else 'are'} gold"
    text += f": {listed(by)}." if by else "."
    if rest := [f"{n:,} {kind}" for kind, n in not_gold(census).items()]:
        text += f" That leaves {listed(rest)}."
    return text


def _errors(found: Figures) -> str:
    census, said = found["census"], []
    if audit := latest_gold_audit(found["audits"]):
        overall = audit["gold"]["overall"]
        said.append(
            f"A blind auditor disagreed with {overall['disagree']:,} of "
            f"{some(overall['labelled'], 'gold image')}, so at most {overall['upper_bound']:.0%} "
            "of the audited gold is wrong (95% bound)."
        )
    rates = [r for r in census["spot_checks"]["rates"] if r["of"] != "seat"]
    said += spot_checks.sentences(census["spot_checks"] | {"rates": rates})
    if not said and census["gold"]["images"]:
        said.append(
            "Nobody knows yet how much of it is wrong: it has had no audit and no spot check."
        )
    if machine := found["machine_boxes"]:
        said.append(f"A detector drew {machine:,} of its boxes, which judges or a person accepted.")
    if unchecked := found["unchecked_boxes"]:
        said.append(
            f"Nothing has confirmed {unchecked:,} of its boxes, which are marked unchecked."
        )
    return " ".join(said)


def _left(census: Census) -> str:
    waiting = {"the judges": census["awaiting_ballots"], "a person": census["to_review"]}
    work = listed([f"{some(n, 'image')} for {whom}" for whom, n in waiting.items() if n])
    if questions := census["questions"]:
        work += f"{', with ' if work else ''}{some(questions, 'open question')}"
    if unanswered := census["spot_checks"]["unanswered"]:
        work += f"{'; and ' if work else ''}{some(unanswered, 'spot check')}"
    return f"Left to do: {work}." if work else "Nothing is left to settle."
