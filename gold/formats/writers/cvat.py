"""This module writes the gold as CVAT XML 1.1, "for images".

CVAT puts an `<image>` on the frame that has its name, or else on the one that has its `id`. It
refuses a label that the task lacks, so the method is an XML attribute, which it does not read. So is
the split: with a `subset`, tools would look for the picture in a folder of that name.
"""

import re
from collections.abc import Sequence
from typing import IO

from council.cases import Box
from gold.formats.marks import marks_as_text
from gold.formats.writers import markup
from gold.formats.writers.base import (
    AS_MASK,
    ExportImage,
    GoldSet,
    is_flagged,
    number,
)

NO_FRAME = 10**9
"""IDs from here on are no task's frames, so a wrong name is an error and not a wrong picture."""

_FRAME = re.compile(r"frame_\d{6,}")
_SOURCES = {"drawn": "manual", "machine": "auto"}


def video_of(image: ExportImage) -> str:
    """Return the video of which this image is a frame, as CVAT names it, if it is one."""
    is_frame = image.frame is not None and _FRAME.fullmatch(image.name.rpartition("/")[2])
    return (image.sequence or "") if is_frame else ""


def write(gold: GoldSet, stream: IO[str], task: str = "gold", tags: Sequence[str] = ()) -> None:
    declared: dict[str, set[str]] = {label: set() for label in gold.labels}
    sequences, videos, size = set(), set(), 0
    for image in gold.images():
        size += 1
        sequences.add(image.sequence)
        videos.add(video_of(image))
        for box in image.boxes:
            if box.attributes or box.crowd:
                declared[box.label].update(_attributes(box))
    video = videos.pop() if len(videos) == 1 else ""
    mode = (
        f"interpolation</mode><source>{markup.text(video)}</source>"
        if video
        else "annotation</mode>"
    )
    stream.write(
        '<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n  <version>1.1</version>\n'
        f"  <meta><task><name>{task}</name><size>{size}</size><mode>{mode}<labels>\n"
        + "".join(_label(name, sorted(own)) for name, own in declared.items())
        + "".join(_label(name, [], "tag") for name in tags)
        + "  </labels></task></meta>\n"
    )
    for n, image in enumerate(gold.images()):
        id_ = image.frame if image.frame is not None and len(sequences) == 1 else NO_FRAME + n
        name = image.name.rpartition("/")[2] if video else image.name
        more = f' split="{markup.text(image.split)}"' if len(gold.splits) > 1 else ""
        more += f' method_id="{image.method_id}"' if image.method_id else ""
        shapes = "".join([_shape(gold, box, m) for m, box in enumerate(image.boxes, 1)])
        stream.write(
            f'  <image id="{id_}" name="{markup.text(name)}" width="{image.width or 0}" '
            f'height="{image.height or 0}"{more}>\n{shapes}  </image>\n'
        )
    stream.write("</annotations>\n")


def _attributes(box: Box) -> dict[str, object]:
    own = dict(box.attributes or {})
    if isinstance(own.get("occluded"), bool):
        del own["occluded"]
    return own | {"iscrowd": True} if box.crowd else own


def _label(name: str, attributes: list[str], kind: str = "any") -> str:
    specs = "".join(
        f"<attribute><name>{markup.text(attribute)}</name><mutable>False</mutable>"
        "<input_type>text</input_type><default_value/><values/></attribute>"
        for attribute in attributes
    )
    return (
        f"    <label><name>{markup.text(name)}</name><type>{kind}</type>"
        f"<attributes>{specs}</attributes></label>\n"
    )


def _shape(gold: GoldSet, box: Box, group: int) -> str:
    inner = ""
    if box.attributes or box.crowd:
        inner = "".join(
            f'<attribute name="{markup.text(name)}">{markup.value_text(value)}</attribute>'
            for name, value in _attributes(box).items()
        )
    common = (
        f'label="{markup.text(box.label)}" source="{_SOURCES.get(box.source or "", "file")}" '
        f'occluded="{is_flagged(box, "occluded"):d}"'
    )
    if box.chance is not None or box.unchecked:
        common += "".join(f' {name}="{value}"' for name, value in marks_as_text(box).items())
    if box.polygon or box.mask:
        tag, places = _outline(gold, box, group)
        return "".join(f"    <{tag} {common} {place}>{inner}</{tag}>\n" for place in places)
    x1, y1, x2, y2 = box.xyxy
    turn = ""
    if box.rotated:
        x, y, width, height, degrees = box.rotated
        x1, y1, x2, y2 = x - width / 2, y - height / 2, x + width / 2, y + height / 2
        turn = f' rotation="{number(degrees % 360)}"'
    return (
        f'    <box {common} xtl="{number(x1)}" ytl="{number(y1)}" xbr="{number(x2)}" '
        f'ybr="{number(y2)}"{turn}>{inner}</box>\n'
    )


def _outline(gold: GoldSet, box: Box, group: int) -> tuple[str, list[str]]:
    """Return a shape's tag, and the coordinates of each element. A polygon's parts share a group."""
    from gold.formats.writers import outlines

    if outlines.needs_mask(box):
        gold.losses.changed[AS_MASK] += box.mask is None
        left, top, inside = outlines.cropped(box)
        rle = ", ".join(map(str, outlines.runs_of(inside)))
        height, width = inside.shape
        return "mask", [f'rle="{rle}" left="{left}" top="{top}" width="{width}" height="{height}"']
    parts = [";".join(f"{number(x)},{number(y)}" for x, y in ring) for ring in outlines.parts(box)]
    grouped = f' group_id="{group}"' if len(parts) > 1 else ""
    return "polygon", [f'points="{points}"{grouped}' for points in parts]
