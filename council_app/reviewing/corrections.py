"""A correction adds, moves or drops a few boxes, and leaves the image's other questions open.

What an edit changes is stored as answers, one for each object. So the gold credits the reviewer
with those objects alone, and one undo takes the edit back.
"""

from collections.abc import Iterator, Sequence

from council import pairing
from council.cases import Box, boxes_digest
from council.errors import ConflictError, CouncilError
from council.identity import identity
from council.objects.answers import answer_about
from council.objects.model import ImageObject, QuestionAnswer
from council_app.reviewing.edits import Edit, checked_boxes
from council_app.reviewing.revisions import desk_of
from council_app.reviewing.tasks import refuse_if_withheld, takes_answers
from council_app.reviewing.versions import Version
from council_app.settling import Deriver, spot_checks
from council_app.settling.run_lock import refresh_unless_running
from council_app.workspace import Workspace
from gold.store import answers, cases, reviews

MOVED_IOU = 0.2
"""A new box that overlaps a dropped one by this much is that box, moved."""


def correct(
    project: Workspace,
    key: str,
    edit: Edit,
    reviewer: str,
    *,
    tab: str = "",
    age: float | None = None,
) -> int:
    """Save what an edit changes, and return the number of answers that this took.

    If it is refused, it stays as a draft. Sending it again is safe if it has an `age`.
    """
    store, desk = project.store, desk_of(project, reviewer, tab)
    if age is not None and _already_saved(project, key, edit, reviewer):
        desk.discard_draft(key)
        return 0

    def save() -> int:
        changes = list(_answers_in(project, key, edit, reviewer))
        answers.add(store, changes, reviewer, edit.seconds)
        return len(changes)

    count = desk.complete(key, edit, age, save)
    refresh_unless_running(project)
    return count


def _already_saved(project: Workspace, key: str, edit: Edit, reviewer: str) -> bool:
    """Say whether the image was answered since the edit was made, and is now as the edit says."""
    store = project.store
    if Version.parse(edit.version).answers == Version.of(store, cases.get(store, key)).answers:
        return False
    try:
        refuse_if_withheld(store, key)
        return not any(_answers_in(project, key, edit, reviewer))
    except CouncilError:
        return False


def _answers_in(
    project: Workspace, key: str, edit: Edit, reviewer: str
) -> Iterator[answers.NewAnswer]:
    """Yield an answer for each object that the edit decides or changes, and for each added box."""
    outcome = Deriver(project)(key)
    case, objects = outcome.evidence.case, outcome.verdict.objects
    if not takes_answers(outcome):
        raise ConflictError(f"{key} is not settled object by object, so it needs a whole review")
    if edit.boxes is None or edit.unusable:
        raise CouncilError("a correction gives all of the image's `boxes`, and is not `unusable`")
    undecided, decided = _objects_named(edit.undecided), _objects_named(edit.decided or ())
    kept, added = _by_object(checked_boxes(project, case, edit.boxes), objects, undecided)
    checks = spot_checks.unanswered(project, key)
    asked_for_votes = reviews.has_seen_votes(project.store, key, reviewer)

    def answer_to(obj: ImageObject | None, boxes: Sequence[Box]) -> QuestionAnswer:
        # The editor says what the judges settled, unless that is a spot check.
        overrules_judges = obj is not None and obj.settled_by == "judges" and obj.id not in checks
        seen = {"votes_seen": asked_for_votes or overrules_judges}
        return answer_about(objects, obj, boxes, case).model_copy(update=seen)

    for obj, boxes in zip(objects, kept, strict=True):
        if obj.id in undecided:
            if boxes:
                where = list(boxes[0].xyxy)
                raise CouncilError(f"the box {where} is kept, but a rival of it is undecided")
            continue
        # Only the edit can tell a spot check that was confirmed from one that nobody looked at.
        confirms = obj.id in decided and not obj.answer
        if confirms or not obj.settled_by or boxes_digest(boxes) != boxes_digest(obj.kept):
            drawn = boxes_digest(box for _, box in obj.members)
            found_error = None if obj.likelihood is None else boxes_digest(boxes) != drawn
            yield answers.NewAnswer(key, answer_to(obj, boxes), obj.id in checks, found_error)
    for box in added:
        yield answers.NewAnswer(key, answer_to(None, [box]))


def _objects_named(proposals: Sequence[str]) -> set[str]:
    """Return the IDs of the objects that these proposals belong to."""
    return {name.rpartition(".")[0] for name in proposals}


def _by_object(
    boxes: Sequence[Box], objects: Sequence[ImageObject], undecided: set[str]
) -> tuple[list[list[Box]], list[Box]]:
    """Return the boxes that each object keeps, and those that belong to no object."""
    kept: list[list[Box]] = [[] for _ in objects]
    homes: dict[str, list[tuple[int, Box]]] = {}
    standing = [(n, box) for n, obj in enumerate(objects) for box in obj.kept]
    for n, box in standing + [(n, box) for n, obj in enumerate(objects) for box in obj.candidates]:
        homes.setdefault(identity(box), []).append((n, box))
    new = []
    for box in boxes:
        free = [
            (n, known)
            for n, known in homes.get(identity(box), [])
            if identity(box) not in map(identity, kept[n])
        ]
        if not free:
            new.append(box)
            continue
        n, known = min(
            free,
            key=lambda home: (
                objects[home[0]].id in undecided,
                home[1].attributes != box.attributes,
            ),
        )
        kept[n].append(known)
    return kept, _without_moved(new, objects, kept, undecided)


def _without_moved(
    new: list[Box], objects: Sequence[ImageObject], kept: list[list[Box]], undecided: set[str]
) -> list[Box]:
    """Add each moved box to what its object keeps, and return the other new boxes."""
    emptied = [
        (n, box)
        for n, obj in enumerate(objects)
        if not kept[n] and obj.id not in undecided
        for box in obj.kept or obj.candidates
    ]
    moves = pairing.pair_up(new, [box for _, box in emptied], least=MOVED_IOU)
    for position, origin in moves.items():
        kept[emptied[origin][0]].append(new[position])
    return [box for position, box in enumerate(new) if position not in moves]
