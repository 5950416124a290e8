"""People write "saw nothing" with a label such as "No finding", or with a dummy box.

No label is judged by its wording. One that the settings do not name is either a class, or is asked
about if it never marks a part of an image.
"""

import re
from collections import defaultdict
from contextlib import suppress

from council.errors import InputError
from gold import images
from gold.formats import names
from gold.formats.readers.base import ImageEntry, ReadContext, Work
from gold.formats.shapes import Shape
from gold.formats.tables import is_blank

NOTHING_HERE = "nothing here"
"""Our rework tasks offer this tag, by which a rater says that they looked and saw nothing."""

_Works = list[tuple[ImageEntry, Work]]


def remove(context: ReadContext) -> None:
    """Take placeholders out of each work, so that one with nothing else saw nothing."""
    works = [(entry, work) for entry in context.entries for work in entry.works]
    boxed = {shape.label for _, work in works for shape in work.shapes} - {""}
    bare = {label for _, work in works for label in work.bare_labels} - boxed
    nothing = _among(context.settings.saw_nothing, boxed | bare) | set(filter(_is_no_value, bare))
    nothing.add(NOTHING_HERE)
    context.is_rework |= NOTHING_HERE in context.labels
    for entry, work in works:
        corner = _corner(entry)
        for shape in work.shapes:
            if shape.xyxy[2] <= corner or shape.label in nothing:
                _remove_shapes(context, entry, work, nothing)
                break
        for label in work.bare_labels:
            if label in nothing:
                _note(context, label, entry, work)
            else:
                _bare_label(context, entry, work, label, never_boxed=label in bare)
    _ask_about_dummies(context, works)
    context.labels = {name: about for name, about in context.labels.items() if name not in nothing}
    context.category_ids = [pair for pair in context.category_ids if pair[1] not in nothing]


def _among(configured: tuple[str, ...], labels: set[str]) -> set[str]:
    """Return the labels that a setting names, in any case and spacing."""
    wanted = set(map(_folded, configured))
    return {label for label in labels if _folded(label) in wanted}


def _folded(label: str) -> str:
    return re.sub(r"(?<=\w)[\s_.-]+", "", label.casefold())


def _is_no_value(label: str) -> bool:
    return is_blank(label) or label.lower() in ("0", "-1", "false")


def _remove_shapes(context: ReadContext, entry: ImageEntry, work: Work, nothing: set[str]) -> None:
    kept = []
    for shape in work.shapes:
        if shape.label in nothing or _is_in_the_corner(shape, entry):
            context.ledger.leave_out("boxes", 'placeholders for "saw nothing"', str(entry.at))
            _note(context, shape.label, entry, work)
        else:
            kept.append(shape)
    work.shapes = kept


def _note(context: ReadContext, label: str, entry: ImageEntry, work: Work) -> None:
    work.says_nothing = True
    cause = f"placeholders labelled {label!r}, read as: saw nothing (see [import] saw_nothing)"
    context.ledger.note(cause, str(entry.at))


def _bare_label(
    context: ReadContext, entry: ImageEntry, work: Work, label: str, *, never_boxed: bool
) -> None:
    """Leave out a label that has no box, or refuse it if it may mean "saw nothing".

    Dropping a person who saw nothing would turn a dispute into agreement.
    """
    is_about_the_image = bool(_among(context.settings.image_labels, {label}))
    if never_boxed and not (is_about_the_image or work.shapes or work.unusable):
        raise entry.at.error(
            f"the label {label!r} never has a box, as on {entry.name!r}. If it means that the "
            "person saw nothing, say "
            f'saw_nothing = ["{label}"] under [import] in council.toml; if it says something '
            f'else of the image, say image_labels = ["{label}"], and it is left out'
        )
    context.no_box(
        work, "a label with no coordinates", entry.at, "" if is_about_the_image else label
    )


def _ask_about_dummies(context: ReadContext, works: _Works) -> None:
    """Stop at a label that always stands alone, and never marks a part of an image as others do."""
    real, suspects = set(), defaultdict(list)
    for entry, work in works:
        for shape in work.shapes:
            if shape.label in real:
                continue
            if len(work.shapes) == 1 and _marks_no_part(shape, entry, context):
                suspects[shape.label].append(entry)
            else:
                real.add(shape.label)
    if not real - {""}:
        # If every class covers its whole image, only one that is new to the project stands out.
        real.update(context.project_labels or suspects)
    real |= {"", *_among(context.settings.real_labels, set(suspects))}
    for label, entries in suspects.items():
        if label not in real:
            raise entries[0].at.error(
                f"the label {label!r} never marks a part of an image: its box is the whole image "
                f"or a speck, as on {entries[0].name!r}. If it means that the person saw nothing, "
                f'say saw_nothing = ["{label}"] under [import] in council.toml; if it is a class, '
                f'say real_labels = ["{label}"]'
            )


def _is_in_the_corner(shape: Shape, entry: ImageEntry) -> bool:
    """Say whether a box is like 0, 0, 1, 1 or -1, -1, -1, -1.

    Only whole numbers count, since others may be fractions that the user has yet to declare.
    """
    if shape.rings or shape.mask:
        return False
    is_whole = entry.full or all(side % 1 == 0 for side in shape.xyxy)
    return max(shape.xyxy) <= _corner(entry) and bool(is_whole)


def _corner(entry: ImageEntry) -> float:
    """Return the size of a placeholder in the corner: about one pixel, in the file's units."""
    return entry.full / 500 if entry.full else 1


def _marks_no_part(shape: Shape, entry: ImageEntry, context: ReadContext) -> bool:
    """Say whether a box is a speck, or may be the whole image."""
    x1, y1, x2, y2 = shape.xyxy
    width, height = (entry.full, entry.full) if entry.full else entry.size or (0, 0)
    if not entry.full and 0 < x2 - x1 <= 1 and 0 < y2 - y1 <= 1:
        return x2 > 1.5  # Otherwise the numbers may be undeclared fractions.
    if entry.full and max(x2, y2) <= entry.full / 100:
        return True  # On a small image, this is one pixel in the corner.
    if not width and x1 <= 1 and y1 <= 1:
        width, height = _least_size(entry, context)
    if not width:
        return False
    slack = entry.full / 50 if entry.full else 2
    return x2 - x1 >= width - slack and y2 - y1 >= height - slack


def _least_size(entry: ImageEntry, context: ReadContext) -> tuple[float, float]:
    """Return the size of an entry's picture, or without one, how far the boxes on it reach."""
    if picture := entry.picture or context.find(names.from_reference(entry.name), entry.at):
        with suppress(InputError):
            return images.upright_size(picture)
    corners = [shape.xyxy[2:] for work in entry.works for shape in work.shapes]
    return max(x for x, _ in corners), max(y for _, y in corners)
