"""The report opens with the few sentences that this module writes."""

from council import quality
from council_app.report.fields import Figures
from council_app.report.weakest import weak_points
from council_app.wording import listed, some
from metrics.census import Census, not_gold


def summarise(figures: Figures) -> list[str]:
    """Say how much is gold, how good it is, what is left to do, and where the raters fail."""
    census = figures["census"]
    if not census["images"]:
        return ["This project has no images yet. `council import` reads your annotations."]
    gold = f"{_gold(census)} {_detectors_part(figures)}".strip()
    statement = " ".join(quality.sentences(census["quality"])) if census["gold"]["images"] else ""
    parts = gold, statement, _left(census), weak_points(figures["raters"])
    return [part for part in parts if part]


def _gold(census: Census) -> str:
    gold, images = census["gold"]["images"], census["images"]
    text = f"{gold:,} of {some(images, 'image')} {'is' if gold == 1 else 'are'} gold."
    if rest := [f"{n:,} {kind}" for kind, n in not_gold(census).items()]:
        text += f" That leaves {listed(rest)}."
    return text


def _detectors_part(figures: Figures) -> str:
    sentences = []
    if machine := figures["machine_boxes"]:
        sentences.append(
            f"A detector drew {machine:,} of the gold's boxes, which judges or a person accepted."
        )
    if unchecked := figures["unchecked_boxes"]:
        sentences.append(
            f"Nothing has confirmed {unchecked:,} of the gold's boxes, which are marked unchecked."
        )
    return " ".join(sentences)


def _left(census: Census) -> str:
    waiting = {"the judges": census["awaiting_ballots"], "a person": census["to_review"]}
    work = listed([f"{some(n, 'image')} for {whom}" for whom, n in waiting.items() if n])
    if questions := census["questions"]:
        work += f"{', with ' if work else ''}{some(questions, 'open question')}"
    if unanswered := census["spot_checks"]["unanswered"]:
        work += f"{'; and ' if work else ''}{some(unanswered, 'spot check')}"
    return f"Left to do: {work}." if work else "Nothing is left to settle."
