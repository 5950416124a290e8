"""These routes list questions, hand them out, and store or undo their answers."""

from typing import Annotated, Literal

from fastapi import APIRouter, Body, Query

from council_app.reviewing import answers as answering
from council_app.reviewing import question_queue as queue
from council_app.reviewing.question_view import Question
from council_app.service.routes import LARGEST_ID, Limit, Reviewer, Served, Tab

router = APIRouter(prefix="/api/questions", tags=["Questions"])

MOST_AT_ONCE = 1000


class AnsweredWithProgress(answering.Answered):
    progress: queue.QuestionProgress


class Undone(answering.TakenBack):
    progress: queue.QuestionProgress


@router.get("")
def questions(
    project: Served,
    label: str | None = None,
    after: Annotated[int, Query(ge=0, le=LARGEST_ID)] = 0,
    limit: Limit = 100,
) -> queue.QuestionPage:
    """List the waiting questions in the order of asking. Answering some moves the rest up."""
    return queue.question_page(project, label=label, after=after, limit=limit)


@router.get("/progress")
def question_progress(project: Served) -> queue.QuestionProgress:
    """Say how many questions are left, how long they will take, and what stopping would leave."""
    return queue.question_progress(project)


@router.post("/next")
def next_questions(
    project: Served,
    reviewer: Reviewer,
    skip: Annotated[list[queue.QuestionName], Body(default_factory=list)],
    keep: Annotated[list[str], Body(default_factory=list, max_length=MOST_AT_ONCE)],
    count: Annotated[int, Query(ge=0, le=100)] = 1,
    label: str | None = None,
    sheet: Annotated[bool, Query(description="Ask yes or no, of one label and lean.")] = False,
    lean: Literal["keep", "drop"] | None = None,
    with_picture: Annotated[bool, Query(description="Ask only what can be shown.")] = False,
    held_too: Annotated[bool, Query(description="Also ask what others hold.")] = False,
    hold: Annotated[bool, Query(description="If false, only look: no hold changes.")] = True,
    tab: Tab = "",
) -> list[Question]:
    """Hand out questions on images that nobody else holds, and let go of all but `keep`."""
    return queue.next_questions(
        project,
        reviewer,
        count=count,
        label=label,
        sheet=sheet,
        lean=lean,
        with_picture=with_picture,
        held_too=held_too,
        hold=hold,
        skip=skip,
        keep=keep,
        tab=tab,
    )


@router.post("/answer")
def answer_questions(
    project: Served,
    reviewer: Reviewer,
    answers: Annotated[list[answering.Reply], Body(max_length=MOST_AT_ONCE)],
    seconds: Annotated[float | None, Body(ge=0, le=86_400)] = None,
) -> AnsweredWithProgress:
    """Store all the answers or none, before responding. Sending one again changes nothing."""
    answered = answering.answer_all(project, answers, reviewer, seconds=seconds)
    return AnsweredWithProgress(**answered, progress=queue.progress_after_answer(project))


@router.post("/undo")
def undo_answers(
    project: Served,
    reviewer: Reviewer,
    questions: Annotated[
        list[queue.QuestionName] | None, Body(embed=True, max_length=MOST_AT_ONCE)
    ] = None,
) -> Undone:
    """Take back this reviewer's answers to `questions`, or else their last answer or sheet."""
    undone = answering.take_back(project, reviewer, questions)
    return Undone(**undone, progress=queue.question_progress(project))
