"""Rework tasks that nobody touched are told from those in which a rater saw nothing.

Some tools export every task, so that both come back as an image with no boxes. Read as "saw
nothing", an untouched task would vote against every object, and could make a gold negative.
"""

from collections.abc import Callable, Sequence

from gold.formats.placeholders import NOTHING_HERE
from gold.formats.readers.base import ReadContext, Work
from gold.importer.annotators import Author
from gold.importer.intake import Intake
from gold.importer.join_by_name import JoinedImage
from gold.store import outgoing, sources

LISTS_EVERY_TASK = {"cvat", "coco", "voc", "yolo", "dota", "createml", "via"}
"""In these formats, an image with no boxes does not prove that anyone looked at it."""
_CAUSE = (
    f"rework tasks with no box and no {NOTHING_HERE!r} tag, which may be untouched: did not look"
)


def leave_out_untouched(
    intake: Intake,
    images: Sequence[JoinedImage],
    contexts: Sequence[ReadContext],
    authors: Sequence[Author],
    name_of: Callable[[Work, Author], str],
) -> None:
    """Take the empty annotations out of each PATH that brings rework tasks back."""
    returns = _returned_paths(intake, images, contexts)
    for image in images if returns else ():
        for number, entry in image.entries:
            author = authors[number]
            for work in [w for w in entry.works if number in returns and _is_blank(w)]:
                origins = sources.origins(intake.store, image.key) if image.key else {}
                origin = origins.get(name_of(work, author))
                # If these very files brought their work on the image before, they have seen it.
                if not (origin and author.has_same_files(origin.path)):
                    entry.works.remove(work)
                    intake.unread.add(image.key or image.name)
                    intake.ledger.leave_out_annotation(_CAUSE, f"{entry.at} ({entry.name})", 0)


def _returned_paths(
    intake: Intake, images: Sequence[JoinedImage], contexts: Sequence[ReadContext]
) -> set[int]:
    """Return the positions of the PATHs that have our tag, or hold only images sent for rework."""
    if intake.options.as_gold or intake.options.ignore_stored:
        return set()
    suspects = {n for n, context in enumerate(contexts) if _lists_every_task(context)}
    tagged = {n for n in suspects if contexts[n].is_rework}
    if not suspects or not (sent := outgoing.sent_for_rework(intake.store)):
        return tagged
    with_others = {n for image in images if image.key not in sent for n, _ in image.entries}
    return tagged | (suspects - with_others)


def _lists_every_task(context: ReadContext) -> bool:
    if context.format == "csv":  # There, it is a rater's name on a row that shows that they looked.
        return not any(work.annotator for entry in context.entries for work in entry.works)
    return context.format in LISTS_EVERY_TASK


def _is_blank(work: Work) -> bool:
    has_marks = work.shapes or work.other_marks or work.is_incomplete or work.ratings
    return not (has_marks or work.says_nothing or work.unusable or work.gold)
