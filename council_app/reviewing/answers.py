"""These functions store answers to questions, and take them back.

for question in open_questions(project):
    answer(project, question, 1, "Ada")
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache

from pydantic import Field
from typing_extensions import TypedDict

from council.cases import Box, boxes_digest
from council.errors import ConflictError, CouncilError
from council.identity import identity
from council.methods import GOLD_METHODS
from council.objects.attributes import is_difficult
from council.objects.model import ImageObject
from council_app.reviewing import answer_streak
from council_app.reviewing.edits import check_labels
from council_app.reviewing.question_queue import QuestionName
from council_app.reviewing.question_view import ImageQuestions, Question
from council_app.reviewing.tasks import refuse_if_withheld
from council_app.settling import Deriver, spot_checks
from council_app.settling.run_lock import refresh_unless_running
from council_app.workspace import Workspace
from gold.store import answers, reviews, verdicts


class Reply(QuestionName):
    version: str = Field(description="Copy it from the question. A stale one is refused.")
    option: int = Field(ge=0, description="This is the option to keep, from 1. 0 keeps none.")
    label: str | None = Field(
        default=None, description="Give it to keep the box under another label."
    )
    by_default: bool = Field(
        default=False,
        description="The option was preselected, as on a sheet. A spot check then stays open.",
    )


class Answered(TypedDict):
    answered: int
    """This leaves out the replies that stored nothing new."""
    gold: list[str]
    """These images are now gold, with nothing more to ask."""


class UndoneAnswer(TypedDict):
    key: str
    id: str
    kept: bool
    """It is true if the answer kept any box."""


class TakenBack(TypedDict):
    answers: list[UndoneAnswer]
    questions: list[Question]
    """These are asked again. An added box, or a moved one that was settled, leaves no question."""


def answer(
    project: Workspace, question: Question, option: int, reviewer: str, *, label: str | None = None
) -> Answered:
    """Keep one of the question's options, counted from 1, or drop it with 0."""
    if not isinstance(option, int) or option < 0:
        raise CouncilError(f"an option is a number from 1, or 0 to drop it, and not {option!r}")
    key, version = question["key"], question["version"]
    reply = Reply(key=key, id=question["id"], version=version, option=option, label=label)
    return answer_all(project, [reply], reviewer)


def answer_all(
    project: Workspace, replies: Sequence[Reply], reviewer: str, *, seconds: float | None = None
) -> Answered:
    """Store all the replies or none, and have them on disk before returning.

    A reply that is sent again changes nothing.
    """
    if not reviewer.strip():
        raise CouncilError("give the name of the reviewer who answers")
    store = project.store
    new: dict[tuple[str, str], answers.NewAnswer] = {}
    with store.writing():
        image = _images(project, answer_streak.resume(project))
        for reply in replies:
            given = _checked(project, image(reply.key), reply, reviewer)
            if given and new.setdefault((reply.key, reply.id), given) != given:
                raise CouncilError(f"a question of {reply.key} is answered in two ways")
        answers.add(store, list(new.values()), reviewer, seconds)
        keys = list(dict.fromkeys(key for key, _ in new))
        added = [given.answer for given in new.values()]
        if len(keys) == 1 and answer_streak.extend(project, image(keys[0]), added):
            return Answered(answered=len(new), gold=[])
    refresh_unless_running(project)
    gold = [
        key
        for key in keys
        if (row := verdicts.find(store, key))
        and row.method_id in GOLD_METHODS
        and not any(
            image(key).is_asked(obj) and not obj.second_look and (key, obj.id) not in new
            for obj in image(key).verdict.objects
        )
    ]
    return Answered(answered=len(new), gold=gold)


def undo_answers(
    project: Workspace, reviewer: str, questions: Sequence[QuestionName] | None = None
) -> list[Question]:
    """Take back the reviewer's own answers to `questions`, or else their last answer or sheet.

    Return the questions that are now asked again.
    """
    return take_back(project, reviewer, questions)["questions"]


def take_back(
    project: Workspace, reviewer: str, questions: Sequence[QuestionName] | None = None
) -> TakenBack:
    """Do what `undo_answers` does, and also say what the answers were."""
    store, undone = project.store, []
    with store.writing():
        names = [(name.key, name.id) for name in questions or ()]
        if questions is None:
            if reviewed := reviews.saved_since_last_answer(store, reviewer):
                raise ConflictError(
                    f"your last save was a review of all of {reviewed}. Change it in the editor"
                )
            names = answers.latest_by(store, reviewer)
        for key, question in names:
            refuse_if_withheld(store, key)
            given = {old.question: old for old in answers.standing(store, key)}.get(question)
            if answers.undo(store, key, question, reviewer):
                undone.append(UndoneAnswer(key=key, id=question, kept=bool(given and given.boxes)))
    refresh_unless_running(project)
    image = _images(project)
    asked_again = [
        image(taken["key"]).question(obj)
        for taken in undone
        if (obj := image(taken["key"]).objects.get(taken["id"]))
        and image(taken["key"]).is_asked(obj)
    ]
    return TakenBack(answers=undone, questions=asked_again)


def _images(
    project: Workspace, known: Mapping[str, ImageQuestions] | None = None
) -> Callable[[str], ImageQuestions]:
    """Return a function that gives an image's questions, and derives each image only once."""
    derive = Deriver(project)
    sample = {(check.key, check.id) for check in spot_checks.waiting(project)}

    @cache
    def image(key: str) -> ImageQuestions:
        refuse_if_withheld(project.store, key)
        return (known and known.get(key)) or ImageQuestions(derive, key, sample)

    return image


def _checked(
    project: Workspace, image: ImageQuestions, reply: Reply, reviewer: str
) -> answers.NewAnswer | None:
    """Return the answer that a reply makes, or None if there is nothing new to store."""
    key, obj = reply.key, _object_of(image, reply)
    choices, is_closed = [[], *obj.choices], obj.answer is not None and not obj.second_look
    if is_closed and reply.version != image.version(obj) and obj.kept:  # A second look, sent again.
        choices.append(obj.kept)
    if reply.option >= len(choices):
        raise CouncilError(f"this question has options 1 to {len(choices) - 1}, and 0 to drop it")
    label = reply.label and project.policy.present(reply.label)
    if label is not None:
        check_labels(project, [label])
    kept = [replace(box, label=label or box.label) for box in choices[reply.option]]
    if is_closed:
        if _as_decided(obj, obj.kept) == _as_decided(obj, kept):
            return None
        who = image.answered_by(obj)
        raise ConflictError(f"{who} has answered otherwise on {key}, and the first answer counts")
    drawn = boxes_digest(box for _, box in obj.members)
    found_error = None if obj.likelihood is None else boxes_digest(kept) != drawn
    is_check = image.is_spot_check(obj) and not obj.second_look
    if is_check and reply.by_default:  # It became one after its sheet was handed out.
        return None
    votes_seen = reviews.has_seen_votes(project.store, key, reviewer)
    given = image.answer_keeping(obj, kept).model_copy(update={"votes_seen": votes_seen})
    return answers.NewAnswer(key, given, is_check, found_error)


def _object_of(image: ImageQuestions, reply: Reply) -> ImageObject:
    """Return the object that a reply is about, and refuse a reply to what is no longer asked."""
    if obj := image.objects.get(reply.id):
        # A second look that is sent twice cites what stood before it was first taken.
        is_closed = obj.answer and not obj.second_look
        if image.version(obj) == (reply.version.partition("-")[0] if is_closed else reply.version):
            return obj
    raise ConflictError(
        f"since this was asked, {reply.key} was reviewed whole, or its boxes or pixels changed"
    )


def _as_decided(obj: ImageObject, kept: Sequence[Box]) -> list[tuple[str, bool]]:
    """Return what two answers to an object must share to be the same answer."""
    return sorted((identity(box), obj.asks_difficult and is_difficult(box)) for box in kept)
