"""Where a format leaves the label's field open, the field that a reader chose is checked here."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping

from gold.formats import names
from gold.formats.delimited import plain
from gold.formats.readers.base import ImageEntry, Place

_NOT_A_CLASS = re.compile(r"|true|false|yes|no|y|n|.*\d[-:/.,]?\d.*|[-+.\d]+", re.IGNORECASE)
"""Flags, numbers, dates and IDs vary too, but they are no labels."""


def refuse_constant(
    at: Place,
    chosen: str,
    labels: Collection[str],
    others: Mapping[str, Counter[str]],
    usual_names: Collection[str],
    fix: str,
) -> None:
    """Stop if the `chosen` field has one value, while another field looks like the real label.

    `others` counts the values of each other field. `usual_names` are the names that labels go by
    in this format, and `fix` is the setting, with `{}` for a field's name.
    """
    if len(labels) != 1:
        return
    for name, counts in others.items():
        words = [v for v in counts if not (_NOT_A_CLASS.fullmatch(v) or names.is_picture(v))]
        if len(words) < 2 or 2 * len(words) <= len(counts):
            continue
        # A field that is called "label" is doubted only for another of the usual names.
        is_class_like = plain(chosen) != "label" and len(words) <= max(2, counts.total() / 2)
        if is_class_like or plain(name) in usual_names:
            raise at.error(
                f"{chosen!r} was taken for the label, but it is always {min(labels)!r}, while "
                f"{name!r} varies ({', '.join(map(repr, words[:3]))}). Say which is the label in "
                f"council.toml: {fix.format(name)}, or {fix.format(chosen)}"
            )


def refuse_constant_attribute(
    at: Place, chosen: str, entries: Iterable[ImageEntry], usual_names: Collection[str]
) -> None:
    """Check shapes whose label came from one of their attributes, and which keep the others."""
    labels, others = set(), defaultdict[str, Counter[str]](Counter)
    for shape in (shape for entry in entries for work in entry.works for shape in work.shapes):
        labels.add(shape.label)
        for name, value in (shape.extras or {}).get("attributes", {}).items():
            others[name].update(map(str, value if isinstance(value, list) else [value]))
    fix = '[import] label_field = "{}"'
    refuse_constant(at, chosen, labels - {""}, others, usual_names, fix)
