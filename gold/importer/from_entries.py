"""The readers' entries become cases, with one key, one size and one picture for each image."""

from collections.abc import Sequence
from itertools import product
from typing import Any

from pydantic import ValidationError

from council.cases import Annotation, Box, Case, ExistingGold, Report
from council.errors import describe
from gold.formats import names
from gold.formats.marks import without_marks
from gold.formats.readers.base import ImageEntry, Place, ReadContext, Work
from gold.formats.shapes import Size, to_box
from gold.importer import earlier_namesakes
from gold.importer.annotation_match import GOLD, owner
from gold.importer.annotators import Author, same_places
from gold.importer.coordinates import check_units
from gold.importer.image_size import ImageSize
from gold.importer.intake import Intake
from gold.importer.join_by_name import (
    JoinedImage,
    join,
    keep_splits_apart,
    name_and_find,
    without_a_file,
)
from gold.importer.join_copies import join_copies
from gold.importer.merge import CaseOrigin
from gold.importer.rework_returns import leave_out_untouched
from gold.store import outgoing, sources
from gold.store.staging import StagedImage


def add_entries(intake: Intake, contexts: Sequence[ReadContext], authors: Sequence[Author]) -> None:
    earlier_namesakes.keep_apart(intake.store, contexts)
    for context, author in zip(contexts, authors, strict=True):
        name_and_find(context)
        check_units(context)
        people = {work.annotator for entry in context.entries for work in entry.works}
        if author.is_given and len(people) > 1:
            cause = f"--annotator names one person, but this holds the work of {len(people)}"
            raise Place(str(author.path)).error(cause)
        for label, definition in context.labels.items():
            name = intake.stored_label[label]
            intake.labels[name] = definition or intake.labels.get(name)
        intake.category_ids += [
            (n, intake.stored_label[label_in_file]) for n, label_in_file in context.category_ids
        ]
    for context in contexts:
        if context.file_per_image and not context.source.is_one_file:
            _account_for_missing_files(context, contexts)
    keep_splits_apart(contexts, as_gold=intake.options.as_gold)
    intake.staging.flush()
    builder = _CaseBuilder(intake, contexts, authors)
    joined = list(join(intake.staging, contexts, builder.would_overwrite))
    joined = join_copies(intake, joined, builder.owners)
    leave_out_untouched(intake, joined, contexts, authors, builder.name_of)
    for image in joined:
        builder.add(image)
    for context, author in zip(contexts, authors, strict=True):
        author.fit.refuse(context)
        if not context.settings.one_name_one_image:
            in_path = author.name.partition("/")[0]
            if author.is_given or not author.is_annotator:
                in_path = _telling_part(author)
            author.other_images.refuse(author.path, in_path)


def _telling_part(author: Author) -> str:
    """Return the last part of a path that is not a name which tools give every export."""
    parts = reversed(author.path.resolve().parts)
    return next((p for p in parts if not p.startswith(("annotations", "instances_"))), "")


def _account_for_missing_files(context: ReadContext, contexts: Sequence[ReadContext]) -> None:
    at = context.at
    for name, path in without_a_file(context, contexts).items():
        if context.settings.missing_file == "saw-nothing":
            context.entries.append(ImageEntry(name, at, [Work()], picture=path))
            context.ledger.note("images with no file, read as: saw nothing", f"{at} ({name})")
        else:
            cause = "images with no file, read as: did not look (see [import] missing_file)"
            context.ledger.note(cause, f"{at} ({name})")


def _needs_review(work: Work, context: ReadContext) -> bool:
    return work.is_incomplete and context.settings.unread_marks == "review"


def _count_for_checks(
    author: Author,
    context: ReadContext,
    entry: ImageEntry,
    work: Work,
    boxes: tuple[Box, ...],
    size: Size | None,
) -> None:
    """Add an annotation to the checks that judge a PATH once all of it is read."""
    group = "" if context.file_per_image else entry.at.file
    author.fit.add(boxes, size, entry.at, group, context.layouts.get(group))
    # Label Studio keeps predictions apart, and their scores on boxes that a person accepted.
    if context.format != "label-studio":
        author.scores.add(work.annotator or "", boxes)


def _boxes_by_owner(case: Case) -> dict[str, tuple[Box, ...]]:
    drawn = {owner(annotation): annotation.boxes for annotation in case.annotations}
    return drawn | {GOLD: case.gold.boxes} if case.gold else drawn


class _CaseBuilder:
    def __init__(
        self, intake: Intake, contexts: Sequence[ReadContext], authors: Sequence[Author]
    ) -> None:
        self.intake, self.ledger, self.as_gold = intake, intake.ledger, intake.options.as_gold
        self.contexts, self.authors = contexts, authors
        self.sent_for_rework = outgoing.sent_for_rework(intake.store)
        self.has_one_split = [
            len({e.fields.get("split") for e in r.entries}) == 1 for r in contexts
        ]

    def owners(self, joined: JoinedImage) -> set[str]:
        """Return the owners of the annotations and gold that the import brings for this image."""
        return {
            GOLD if self.as_gold or work.gold else self.name_of(work, self.authors[number])
            for number, entry in joined.entries
            for work in entry.works
        }

    def would_overwrite(self, key: str, number: int, entry: ImageEntry) -> bool:
        """Say whether the entry would take the place of work that other files brought for this key."""
        origins, author = sources.origins(self.intake.store, key), self.authors[number]
        # A PATH with several splits is a whole data set, whose new version may have moved the image.
        return self.has_one_split[number] and any(
            name in origins and not author.has_same_files(origins[name].path)
            for name in self.owners(JoinedImage(entry.name, entries=[(number, entry)]))
        )

    def add(self, joined: JoinedImage) -> None:
        intake, first = self.intake, joined.entries[0][1]
        image = intake.staging.image(joined.key or joined.name)
        if not image.case:
            drawn = [len(work.shapes) for _, entry in joined.entries for work in entry.works]
            if not drawn:
                cause = "images with no annotation: did not look"
                self.ledger.leave_out("other", cause, str(first.at))
                return
            if not intake.admits([joined.name, *joined.other_names], joined.picture, first.at):
                intake.leave_out_removed(drawn, first.at)
                return
        image_size, old = ImageSize(intake, joined, image), image.case
        case_fields: dict[str, Any] = {"key": image.key}
        if not (old and old.image and names.is_picture(old.image)):
            case_fields["image"] = joined.name
        if image_size.size:
            case_fields["width"], case_fields["height"] = image_size.size
        for number, entry in joined.entries:
            self._add_entry(image, case_fields, image_size, number, entry)
        # The fullest spelling is kept, so that `night/1.jpg` cannot join where `day/1.jpg` did.
        image.names = [*joined.other_names, joined.name]
        if not image_size.picture and not joined.picture:
            image.picture = self.contexts[number].finders[0].expected(joined.name)

    def _add_entry(
        self,
        image: StagedImage,
        case_fields: dict[str, Any],
        image_size: ImageSize,
        number: int,
        entry: ImageEntry,
    ) -> None:
        context, author, works = self.contexts[number], self.authors[number], entry.works
        if not self._fits(image_size, entry, context):
            works = []
            self.intake.unread.add(image.key)
            if image.case and not self.intake.options.ignore_stored:
                return
        is_sole_gold = self._is_sole_gold(works, entry.at)
        golds, annotations, unproven = [], [], {}
        for work in works:
            if (boxes := self._boxes(work, entry, image_size, context)) is None:
                continue
            _count_for_checks(author, context, entry, work, boxes, image_size.size)
            report = self._report(work, entry, context)
            if work.gold or (is_sole_gold and report != "incomplete"):
                golds.append(self._gold(work, boxes, report, entry.at))
                continue
            who = self._annotator(work, boxes, image, author)
            if work.token is not None or not work.annotator:
                unproven[who] = work.token or None
            boxes = without_marks(boxes)
            annotations.append(Annotation(work.id or who, boxes, who, report, work.ratings))
        for gold in golds or [None]:
            try:
                case = Case(
                    **case_fields, **entry.fields, annotations=tuple(annotations), gold=gold
                )
            except ValidationError as error:
                raise entry.at.error(describe(error)) from error
            self._compare_images(image, entry, author, case)
            self.intake.add(image, case, CaseOrigin(entry.at, author, unproven))
            annotations = []
        if entry.coco_id is not None:
            self.intake.image_ids.append((entry.coco_id, image.key))
        if entry.name_in_tool:
            row = context.format, entry.name_in_tool, entry.origin, image.key
            self.intake.tool_ids.append(row)

    def _compare_images(
        self, image: StagedImage, entry: ImageEntry, author: Author, new: Case
    ) -> None:
        """Compare an entry's boxes with some that other files gave an image of its name."""
        case, sequence = image.case, entry.fields.get("sequence")
        if not case or (sequence and sequence == case.sequence):
            return
        ours, theirs, origins = _boxes_by_owner(new), _boxes_by_owner(case), image.read
        is_rework = image.key in self.sent_for_rework
        if pairs := [(name, name) for name in ours if name in theirs]:
            if is_rework or self.intake.options.replace:
                return  # A correction need not resemble what it corrects.
            origins = sources.origins(self.intake.store, image.key) | origins
        # A file with many raters is judged as a whole, since any one of them may be careless.
        is_named = any(work.annotator for work in entry.works)
        for own, other in pairs[:3] or product(list(ours)[:3], list(theirs)[:3]):
            is_own_file = other in origins and author.has_same_files(origins[other].path)
            if not is_own_file and (not is_rework or (ours[own] and theirs[other])):
                author.other_images.would_replace |= own == other
                whose = None if is_named else other
                author.other_images.add(entry.name, ours[own], whose, theirs[other])

    def _is_sole_gold(self, works: list[Work], at: Place) -> bool:
        """Say whether --as-gold makes an image's one work its gold. Several works are an error."""
        if self.as_gold and len(works) > 1 and not any(work.gold for work in works):
            raise at.error("--as-gold needs one set of labels, but this image has several")
        return self.as_gold and len(works) == 1

    def _fits(self, image_size: ImageSize, entry: ImageEntry, context: ReadContext) -> bool:
        """Say whether the entry's stated size is the image's. If not, its works are left out."""
        if image_size.fits(entry) or (
            image_size.is_sideways(entry) and context.settings.exif_frame
        ):
            return True
        stated, real = ("{}×{}".format(*size or ()) for size in (entry.size, image_size.size))
        if not image_size.from_picture:
            raise entry.at.error(
                f"{entry.name!r} is {stated} here, but {real} elsewhere. If these are two pictures, "
                "give them different names; if one, --images lets the picture decide"
            )
        cause = "size mismatch with the picture"
        if image_size.is_sideways(entry):
            cause += ", which EXIF turns: say which way up the boxes are with [import] exif_frame"
        for work in entry.works:
            example = f"{entry.at} says {stated}; {entry.name} is {real}"
            self.ledger.leave_out_annotation(cause, example, len(work.shapes))
        return False

    def _boxes(
        self, work: Work, entry: ImageEntry, image_size: ImageSize, context: ReadContext
    ) -> tuple[Box, ...] | None:
        """Return a work's boxes in pixels, or None if all of its marks were left out.

        An empty tuple is different: it means that the rater saw nothing.
        """
        turn, scale = None, (1.0, 1.0)
        if context.settings.exif_frame == "stored" and entry.size and image_size.is_sideways(entry):
            turn = image_size.orientation, entry.size
        if entry.full and work.shapes:
            if (size := turn[1] if turn else image_size.size) is None:
                raise entry.at.error(
                    f"the size of {entry.name!r} is needed, since {context.format} gives boxes as "
                    "shares of it, and neither a file nor a picture gives it. Name the folder of "
                    "pictures with --images"
                )
            scale = size[0] / entry.full, size[1] / entry.full
        elif image_size.size and not turn and (copy := image_size.size_of_copy(entry)):
            scale = image_size.size[0] / copy[0], image_size.size[1] / copy[1]
        try:
            boxes = [to_box(s, scale, image_size.size, turn) for s in work.shapes if s.label]
        except (ValueError, OverflowError) as error:
            raise entry.at.error(str(error)) from error
        if unlabelled := len(work.shapes) - len(boxes):
            self.ledger.leave_out("boxes", "unlabelled", str(entry.at), unlabelled)
        is_marked = work.other_marks or work.is_incomplete
        if is_marked and not (boxes or work.unusable or _needs_review(work, context)):
            cause = "something is marked, but nothing that gives a labelled box"
            self.ledger.leave_out("annotations", cause, str(entry.at))
            return None
        return tuple(boxes)

    def _report(self, work: Work, entry: ImageEntry, context: ReadContext) -> Report:
        if work.unusable:
            return "unusable"
        if not _needs_review(work, context):
            return "usable"
        cause = (
            "incomplete annotations, with a mark that gave no labelled box: their images go to a "
            "person (see [import] unread_marks)"
        )
        self.ledger.note(cause, str(entry.at))
        return "incomplete"

    def _gold(
        self, work: Work, boxes: tuple[Box, ...], report: Report, at: Place
    ) -> ExistingGold | None:
        if report != "usable":
            self.ledger.leave_out_annotation(f"gold that is marked {report}", str(at), len(boxes))
            return None
        return ExistingGold(kind="accepted", boxes=boxes, ratings=work.ratings)

    def name_of(self, work: Work, author: Author) -> str:
        if author.is_given or not work.annotator:
            return self.intake.name_by_path(author)
        return self.intake.spellings[work.annotator]

    def _annotator(
        self, work: Work, boxes: tuple[Box, ...], image: StagedImage, author: Author
    ) -> str:
        """Return the work's rater.

        An annotation that was imported before keeps the name it got then.
        """
        if work.token and image.case:
            origins = sources.origins(self.intake.store, image.key) | image.read
            for earlier in image.case.annotations:
                if not (name := earlier.annotator) or not (origin := origins.get(name)):
                    continue
                # Format 1 named a job with an assignee after its path, and kept no token.
                is_old = origin == (author.stored, None) and name == author.name
                if (origin.token == work.token or is_old) and (
                    not author.is_given
                    or (origin.path == author.stored and same_places(boxes, earlier.boxes))
                ):
                    return name
        return self.name_of(work, author)
