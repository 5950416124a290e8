"""Under rule 6, a person answers what is still open, and an answer is about a place in the pixels.

`marks` works out what an answer says of each box, and what a later answer replaces. `claims` works
out which of the present boxes each answer is about.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from council import geometry, pairing
from council.cases import Box, Case, boxes_digest, place_of
from council.identity import Seen, identity
from council.methods import ANSWER_UNCLEAR, ANSWER_WITHDRAWN
from council.objects.attributes import is_difficult, marked
from council.objects.claims import Claim, Claims
from council.objects.marks import Mark, marks_in_force, marks_of, name_of
from council.objects.model import ImageObject, QuestionAnswer, outline_only
from council.objects.twins import ask_as_repeat
from council.policy import Policy
from council.review import Review

BESIDE_IOU = 0.1
"""An answer notes the other boxes that overlap one of its own by this much."""


def answer_about(
    objects: Sequence[ImageObject],
    about: ImageObject | None,
    kept: Iterable[Box],
    case: Case,
    review: Review | None = None,
) -> QuestionAnswer:
    """Make the answer that keeps these boxes in place of one of an image's `objects`.

    The boxes need not be its candidates. With no object, they are added where nobody drew one.
    `review` is the review of the whole image that stands, if the answer adds to one.
    """
    shown, earlier = (about.shown, about.answer) if about else ([], None)
    known = set(map(place_of, shown))
    # A box that the person drew rests on no rater's, so no import can withdraw it.
    boxes = [box if place_of(box) in known else replace(box, support=0) for box in kept]
    return QuestionAnswer(
        question=about.id if about else boxes_digest(boxes)[:20],
        boxes=tuple(boxes),
        shown=tuple(map(outline_only, shown or boxes)),
        beside=_beside(shown + boxes, [obj for obj in objects if obj is not about]),
        replaces=tuple(name_of(earlier, mark) for mark in marks_of(earlier)) if earlier else (),
        on_difficult=bool(about and about.asks_difficult),
        size=(case.width, case.height),
        revision=review.revision if review else None,
    )


def _beside(ours: Sequence[Box], others: Sequence[ImageObject]) -> tuple[Box, ...]:
    """Return the other objects' boxes that overlap any of ours, each once."""
    boxes = [box for obj in others for box in obj.candidates]
    boxes += [box for obj in others if obj.answer for box in obj.kept]
    around = geometry.hull([box.xyxy for box in ours])
    beside = {
        identity(box): outline_only(box)
        for box in boxes
        if geometry.intersection(around, box.xyxy)
        and any(pairing.fit(box, own, BESIDE_IOU) for own in ours)
    }
    return tuple(beside.values())


def backed_by(answers: Sequence[QuestionAnswer], excluded: Sequence[Box]) -> list[QuestionAnswer]:
    """Return the answers so that a kept box stands without the `excluded` boxes behind it.

    The rules never see an excluded rater, and would take such a box for one that was withdrawn.
    """
    behind = iter(pairing.fits([box for answer in answers for box in answer.boxes], excluded))
    backed = []
    for answer in answers:
        boxes = tuple(replace(box, support=0) if next(behind) else box for box in answer.boxes)
        backed.append(answer.model_copy(update={"boxes": boxes}))
    return backed


def give_ids(objects: Sequence[ImageObject]) -> None:
    """Number the objects that would share an ID, as when a rater drew the very same box twice."""
    if len({obj.candidates[0].xyxy for obj in objects}) == len(objects):
        return
    seen: Counter[str] = Counter()
    for obj in objects:
        seen[obj.id] += 1
        if seen[obj.id] > 1:
            obj.id = f"{obj.id}-{seen[obj.id]}"


@dataclass(slots=True)
class Placed:
    """This holds an image's objects, with each answer on the objects that it is about."""

    objects: list[ImageObject]
    answers: list[QuestionAnswer]
    """These answers count on the image as it is now."""
    undrawn: list[ImageObject] = field(default_factory=list)
    """These hold the boxes that a person kept and no rater's object has. Judges never see them."""
    unclear: list[ImageObject] = field(default_factory=list)
    """An answer may or may not be about these objects, so a person is asked."""

    def after_the_judges(self) -> list[ImageObject]:
        """Return every object, and open those for a person that an answer may or may not be about.

        This waits for the judges, because their docket must owe nothing to any answer.
        """
        for obj in self.unclear:
            obj.decided_by, obj.decided, obj.reason = None, (), ANSWER_UNCLEAR
            for kept in self.undrawn:
                if any(pairing.fits(kept.kept, obj.candidates)):
                    ask_as_repeat(obj, kept)
        return self.objects + self.undrawn


def by_id(objects: list[ImageObject], answers: Sequence[QuestionAnswer]) -> Placed:
    """Place answers as version 2 did: the last one to an ID counts, and one to no ID is unused."""
    latest = {answer.question: answer for answer in answers}
    for obj in objects:
        obj.answer = latest.get(obj.id)
    return Placed(objects, [obj.answer for obj in objects if obj.answer])


def by_place(
    objects: list[ImageObject], answers: Sequence[QuestionAnswer], case: Case, policy: Policy
) -> Placed:
    """Put each answer, given oldest first, on the objects that are now where it was given."""
    now, latest = Seen(None, (case.width, case.height)), dict[str, QuestionAnswer]()
    for answer in answers:
        if Seen(None, answer.size).still_counts_on(now):
            latest.pop(answer.question, None)
            latest[answer.question] = answer
    answers, position = list(latest.values()), {obj.id: n for n, obj in enumerate(objects)}
    if position.keys() >= latest.keys():  # No box that was asked about has changed.
        for answer in answers:
            _note(objects[position[answer.question]], answer, answer.boxes, policy)
        placed = Placed(objects, answers)
    else:
        placed = _match(objects, answers, position, policy)
    for obj in placed.objects:
        if obj.repeats and not obj.repeated_boxes:
            obj.repeats, obj.options = (), obj.options[1:]
            obj.kind = "object" if len(obj.candidates) == 1 else obj.kind
    return placed


def _match(
    objects: list[ImageObject],
    answers: Sequence[QuestionAnswer],
    position: dict[str, int],
    policy: Policy,
) -> Placed:
    """Place the answers when some of the objects that were asked about have changed or gone."""
    unchanged = {n for n, answer in enumerate(answers) if answer.question in position}
    marks = marks_in_force(answers, unchanged, policy)
    claims = [Claim(*pair) for pair in zip(answers, marks, strict=True)]
    matcher, moved = Claims(objects, claims, policy), []
    for n, claim in enumerate(claims):
        if n in unchanged and len(claim.marks) == len(marks_of(claim.answer)):
            matcher.take_object(claim, position[claim.answer.question])
        else:
            moved.append(claim)
    for step in (matcher.add, matcher.spread):
        for claim in reversed(moved):
            step(claim)
    counted = [
        claim.answer for claim in claims if (claim.marks or claim.on_object) and not claim.withdrawn
    ]
    placed = Placed([], counted)
    for n, obj in enumerate(objects):
        shares = matcher.shares(n)
        for owner, candidates in shares.items():
            part = obj if len(shares) == 1 else _part(obj, candidates)
            placed.objects.append(part)
            if owner:
                _note_marks(part, owner.answer, owner.on_object[n], policy)
            elif n in matcher.unclear:
                placed.unclear.append(part)
    for claim in claims:
        placed.undrawn += [_undrawn(claim, mark, policy) for mark in claim.alone + claim.withdrawn]
    _keep_ids_apart(placed.objects + placed.undrawn)
    return placed


def _keep_ids_apart(objects: Sequence[ImageObject]) -> None:
    """Give each object an ID of its own, which no answer on another object has as its question."""
    in_use, taken = {obj.answer.question for obj in objects if obj.answer}, set()
    for obj in objects:
        own = obj.answer.question if obj.answer else None
        while obj.id in taken or (obj.id in in_use and obj.id != own):
            obj.id += "x"
        taken.add(obj.id)


def _part(obj: ImageObject, positions: list[int]) -> ImageObject:
    """Cut some of a question's candidates out of it, since an answer covers only those or the rest."""
    renumbered = {k: n for n, k in enumerate(positions)}
    options = (tuple(renumbered[k] for k in option if k in renumbered) for option in obj.options)
    keeping = dict.fromkeys([*filter(None, options), (0,)])
    return replace(
        obj,
        members=[member for member in obj.members if obj.candidate_of(*member) in renumbered],
        candidates=[obj.candidates[k] for k in positions],
        supporters=[obj.supporters[k] for k in positions],
        kind=obj.kind if len(positions) > 1 or obj.repeats else "object",
        options=[(), *keeping] if obj.repeats else list(keeping),
        rivals=[(renumbered[a], renumbered[b]) for a, b in obj.rivals if {a, b} <= {*positions}],
        _id=None,
    )


def _undrawn(claim: Claim, mark: Mark, policy: Policy) -> ImageObject:
    """Make an object of a kept box that no rater's object holds. It is open if it was withdrawn."""
    obj = ImageObject([], [replace(mark.kept or mark.box, settled_by=None, support=0)], [[]])
    if not claim.on_object and len(claim.alone + claim.withdrawn) == 1:
        obj.id = claim.answer.question
    if mark in claim.withdrawn:
        obj.reason = ANSWER_WITHDRAWN
    else:
        _note_marks(obj, claim.answer, [mark], policy)
    return obj


def _note_marks(
    obj: ImageObject, answer: QuestionAnswer, marks: Sequence[Mark], policy: Policy
) -> None:
    share = answer.model_copy(update={"shown": tuple(mark.box for mark in marks)})
    _note(
        obj, share if answer.shown else answer, [mark.kept for mark in marks if mark.kept], policy
    )


def _note(obj: ImageObject, answer: QuestionAnswer, kept: Sequence[Box], policy: Policy) -> None:
    """Give an object its answer, and mark it for a second look if a new majority contradicts that."""
    boxes = tuple([_as_gold(obj, answer, box, policy) for box in kept])
    obj.answer = answer.model_copy(update={"boxes": boxes}) if boxes or answer.boxes else answer
    obj.second_look = False
    if obj.decided_by != "raters" or not obj.decided or len(obj.supporters[0]) < 2:
        return
    majority = obj.candidates[:1]
    overruled = [box for box in answer.shown if box.settled_by == "raters"]
    # An answer that stored no more than its ID was given on these very boxes.
    knew = not answer.shown and answer.question == obj.id
    knew = knew or any(not pairing.differ(majority, [box], policy) for box in overruled)
    obj.second_look = not knew and pairing.differ(majority, boxes, policy)


def _as_gold(obj: ImageObject, answer: QuestionAnswer, kept: Box, policy: Policy) -> Box:
    """Return a kept box with the attributes and the support that the raters now give it."""
    place = place_of(kept)
    same = [box for box in obj.candidates if place_of(box) == place]
    if same:
        box = max(
            same,
            key=lambda candidate: (
                policy.alike(candidate, kept),
                is_difficult(candidate) == is_difficult(kept),
            ),
        )
    else:
        labelled = [kept, *(box for box in answer.shown if place_of(box) == place)]
        raters = {
            rater
            for rater, drawn in obj.members
            if pairing.fit(kept, drawn, policy.objects.overlap)
            and any(policy.alike(drawn, version) for version in labelled)
        }
        # A detector's outline stays the detector's, however close to the one person's it lies.
        is_a_machines = kept.source == "machine" and not kept.support and len(obj.members) == 1
        box = replace(kept, support=0 if is_a_machines else len(raters))
    if answer.on_difficult:
        box = replace(box, attributes=marked(box.attributes, difficult=is_difficult(kept)))
    return replace(box, label=kept.label, settled_by="reviewer", unchecked=False, chance=None)
