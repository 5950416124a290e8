"""A streak is a run of answers on one image that has hundreds of questions.

Applying the rules to such an image before and after every answer would take quadratic time. While
it is far from gold, settling waits for the next reader, and its questions are kept between two
answers.
"""

from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from council.objects.model import QuestionAnswer
from council_app.reviewing.question_view import ImageQuestions
from council_app.workspace import Workspace
from gold.store import pictures, questions

MANY_OPEN = 100
"""An image with more open questions than this is not settled after each answer."""


class _Streak(NamedTuple):
    image: ImageQuestions
    state: tuple[object, ...]


_streaks: WeakKeyDictionary[Workspace, _Streak] = WeakKeyDictionary()


def resume(project: Workspace) -> dict[str, ImageQuestions]:
    """Return the image of the last answer by its key, if nothing at all has changed since.

    Call this and `extend` inside one `store.writing()`.
    """
    last = _streaks.pop(project, None)
    if last and last.state == _state(project, last.image.key):
        return {last.image.key: last.image}
    return {}


def extend(project: Workspace, image: ImageQuestions, given: Sequence[QuestionAnswer]) -> bool:
    """Say whether the image is far from gold. If so, keep it with these answers for the next."""
    if image.verdict.is_gold or image.open_questions - len(given) <= MANY_OPEN:
        return False
    if any(image.is_spot_check(image.objects[one.question]) for one in given):
        return False  # Its result may change the sample, and whether the judges decide.
    image.take(given)
    questions.close(project.store, image.key, [one.question for one in given])
    _streaks[project] = _Streak(image, _state(project, image.key))
    return True


def is_going(project: Workspace) -> bool:
    """Say whether the project's last write was an answer of such a run."""
    last = _streaks.get(project)
    return last is not None and last.state == _state(project, last.image.key)


def _state(project: Workspace, key: str) -> tuple[object, ...]:
    """Return a value that changes with any write to the project, its settings or this picture."""
    store = project.store
    picture = pictures.current(store, key)
    return picture, project.settings, store.db, store.db.total_changes, store.foreign_commits
