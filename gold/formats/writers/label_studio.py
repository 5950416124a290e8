"""This module writes the gold, or images to be labelled, as Label Studio tasks."""

from collections.abc import Iterator
from typing import IO
from urllib.parse import quote

from council.cases import Box
from council.shapes import corners
from gold.formats.marks import marks_as_text
from gold.formats.writers import markup
from gold.formats.writers.base import AS_MASK, JOINED, ExportImage, GoldSet, to_json

Region = tuple[str, str, dict[str, object]]
"""A region is the control's name, its type, and the value."""

_LONGEST_RUN = 2**16


def write(gold: GoldSet, stream: IO[str]) -> None:
    stream.write("[")
    for n, image in enumerate(gold.images()):
        name = image.name if gold.image_url == "{name}" else quote(image.name)
        data = {"image": gold.image_url.replace("{name}", name), "key": image.key}
        task: dict[str, object] = {"data": data, "meta": {"council": "rework"}}
        if image.method_id:
            task = {
                "data": data | {"method_id": image.method_id},
                "annotations": [{"ground_truth": True, "result": list(_results(gold, image))}],
            }
        stream.write(f"{',' if n else ''}\n{to_json(task)}")
    stream.write("\n]\n")


def interface(gold: GoldSet) -> str:
    """Return the labelling interface for a Label Studio project that takes these tasks."""
    labels = "".join(
        f'    <Label value="{markup.text(label)}" '
        f'hint="{markup.text(gold.definitions.get(label, label))}"/>\n'
        for label in gold.labels
    )
    controls = {"RectangleLabels": "label"}
    controls |= {"PolygonLabels": "polygon"} if "polygon" in gold.shapes else {}
    controls |= {"BrushLabels": "mask"} if gold.shapes & {"polygon", "mask"} else {}
    drawing = "".join(
        f'  <{tag} name="{name}" toName="image">\n{labels}  </{tag}>\n'
        for tag, name in controls.items()
    )
    rating = "".join(
        f'  <Header value="{markup.text(scale)}"/>\n'
        f'  <Rating name="{markup.text(control)}" toName="image"/>\n'
        for scale, control in gold.scales.items()
    )
    return (
        '<View>\n  <!-- Written by council -->\n  <Image name="image" value="$image" zoom="true"/>\n'
        f"{drawing}{rating}</View>\n"
    )


def _results(gold: GoldSet, image: ExportImage) -> Iterator[dict[str, object]]:
    width, height = image.width or 1, image.height or 1
    for n, box in enumerate(image.boxes, 1):
        if box.polygon or box.mask:
            control, kind, value = _outline(gold, box, width, height)
        else:
            control, kind, value = _rectangle(box, width, height)
        notes = [f"{name}: {mark}" for name, mark in marks_as_text(box).items()]
        yield {
            "id": f"box{n}",
            "type": kind,
            "from_name": control,
            "to_name": "image",
            "original_width": width,
            "original_height": height,
            "image_rotation": 0,
            "value": value | {kind: (box.label,)},
            **({"meta": {"text": notes}} if notes else {}),
        }
    for scale, rating in image.ratings.items():
        if rating is not None:
            about = {"type": "rating", "from_name": gold.scales.get(scale, scale)}
            yield {**about, "to_name": "image", "value": {"rating": rating}}


def _rectangle(box: Box, width: int, height: int) -> Region:
    """Return a rectangle's value. A rotated one is placed by the corner about which it turns."""
    x, y, right, bottom = box.xyxy
    across, down, degrees = right - x, bottom - y, 0.0
    if box.rotated:
        (x, y), (across, down, degrees) = corners(box.rotated)[0], box.rotated[2:]
    value: dict[str, object] = {
        "x": 100 * x / width,
        "y": 100 * y / height,
        "width": 100 * across / width,
        "height": 100 * down / height,
        "rotation": degrees % 360,
    }
    return "label", "rectanglelabels", value


def _outline(gold: GoldSet, box: Box, width: int, height: int) -> Region:
    from gold.formats.writers import outlines

    if outlines.needs_mask(box):
        gold.losses.changed[AS_MASK] += box.mask is None
        runs = outlines.runs_of(outlines.pixels(box, width, height))
        return "mask", "brushlabels", {"format": "rle", "rle": _brush(runs)}
    gold.losses.changed[JOINED] += len(outlines.parts(box)) > 1
    points = [(100 * x / width, 100 * y / height) for x, y in outlines.one_ring(box)]
    return "polygon", "polygonlabels", {"points": points, "closed": True}


def _brush(runs: list[int]) -> list[int]:
    """Encode a mask as a brush: a bit stream of the picture's RGBA values, 255 inside and 0 outside."""
    # The header gives the number of values, the bits in a value less one, and four sizes of a run's
    # length less one.
    fields = [f"{4 * sum(runs):032b}{7:05b}{2:04b}{3:04b}{7:04b}{15:04b}"]
    for n, run in enumerate(runs):
        for start in range(0, 4 * run, _LONGEST_RUN):
            length = min(4 * run - start, _LONGEST_RUN)
            # One value is repeated, and its length has the fourth size.
            fields.append(f"111{length - 1:016b}{255 * (n % 2):08b}")
    bits = "".join(fields)
    return [int(bits[at : at + 8].ljust(8, "0"), 2) for at in range(0, len(bits), 8)]
