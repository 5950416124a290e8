"""This package does a person's part, which is to answer questions or to review whole images:

    for task in hand_out(project, "Ada"):
        edit = Edit(version=task["version"], basis="annotator", rater=1)
        complete(project, task["key"], edit, "Ada")

image_queue, tasks, proposals        prepare what the editor is handed
edits, versions, revisions           check and store what it hands back
desk, resuming                       keep holds and drafts, for audits too
corrections                          saves a few changed boxes as answers
question_queue, question_view        prepare questions, each about one object
answers, answer_streak               store their answers
question_table                       lists the questions as flat rows
invites, access                      make personal links, and limit what they open
"""

from council_app.reviewing.answers import Reply, answer, answer_all, undo_answers
from council_app.reviewing.corrections import correct
from council_app.reviewing.edits import Edit, labels
from council_app.reviewing.image_queue import (
    Page,
    ReviewProgress,
    hand_out,
    images,
    progress,
    search,
)
from council_app.reviewing.question_queue import next_questions, open_questions, question_progress
from council_app.reviewing.question_view import Question
from council_app.reviewing.revisions import (
    Saved,
    complete,
    discard_draft,
    reopen,
    save_draft,
    votes,
)
from council_app.reviewing.tasks import Task, task
from gold.store.verdicts import Filter

__all__ = [
    "Edit",
    "Filter",
    "Page",
    "Question",
    "Reply",
    "ReviewProgress",
    "Saved",
    "Task",
    "answer",
    "answer_all",
    "complete",
    "correct",
    "discard_draft",
    "hand_out",
    "images",
    "labels",
    "next_questions",
    "open_questions",
    "progress",
    "question_progress",
    "reopen",
    "save_draft",
    "search",
    "task",
    "undo_answers",
    "votes",
]
