"""This module draws the panels of a plan, and encodes them."""

from base64 import b64encode
from dataclasses import dataclass
from hashlib import sha256
from io import BytesIO
from itertools import cycle
from typing import ClassVar

from PIL import Image

from council.geometry import XYXY, area
from judges.panels.layout import GUTTER, HEADING, Crop, Plan, Size
from judges.panels.lineup import share
from judges.panels.marks import COLOURS, SETTLED, Mark, draw_marks, tag_picture

GROUND = "#202020"
QUALITY = 85
IN_CROP = 0.25
"""A crop also shows each settled box that shares this much with its own."""


@dataclass(frozen=True, slots=True)
class Panel:
    """A panel is one picture for a judge, as a JPEG with no metadata."""

    name: str
    """The name is `photo`, `overview`, `crops 1`, `crops 2`, or `sheet` if all are packed
    in one."""
    data: bytes
    size: Size
    media_type: ClassVar[str] = "image/jpeg"

    @property
    def sha256(self) -> str:
        return sha256(self.data).hexdigest()

    @property
    def data_url(self) -> str:
        return f"data:{self.media_type};base64,{b64encode(self.data).decode()}"

    def image(self) -> Image.Image:
        return Image.open(BytesIO(self.data))

    def blanked(self) -> "Panel":
        """Return an empty panel of the same name and size."""
        return _encode(self.name, Image.new("RGB", self.size, GROUND))


def draw(plan: Plan, picture: Image.Image, *, one_sheet: bool = False) -> list[Panel]:
    """Draw the panels of an upright RGB picture, which may be decoded at `plan.scale` or above."""
    everything = (0, 0, *plan.size)
    views = {
        size: _cut(picture, plan.size, everything, size) for size in {plan.photo, plan.overview}
    }
    photo = views[plan.photo]
    contested = plan.lineup.contested
    colours = {p.id: colour for p, colour in zip(contested, cycle(COLOURS))}
    marks = [Mark.of(p.box, "", SETTLED) for p in plan.unnumbered]
    marks += [Mark.of(p.box, p.id, SETTLED) for p in plan.lineup.settled.values()]
    # Large boxes go first, so that their outlines pass beneath those of small ones.
    largest_first = sorted(contested, key=lambda p: -area(p.xyxy))
    marks += [Mark.of(p.box, p.id, colours[p.id]) for p in largest_first]
    overview = draw_marks(views[plan.overview], marks, max(plan.overview) / max(plan.size))
    sheets = [Image.new("RGB", size, GROUND) for size in plan.sheets]
    for crop in plan.crops:
        _draw_crop(plan, crop, picture, sheets, colours)
    if one_sheet:
        return [_encode("sheet", _pack(plan, [[photo, overview], sheets]))]
    crops = [_encode(f"crops {n}", sheet) for n, sheet in enumerate(sheets, 1)]
    return [_encode("photo", photo), _encode("overview", overview), *crops]


def _cut(picture: Image.Image, full: Size, window: XYXY, size: Size) -> Image.Image:
    """Cut out a window, given in the pixels of the full picture, and resize it to `size`."""
    width, height = picture.size
    left, right = (min(x * width / full[0], width) for x in window[::2])
    top, bottom = (min(y * height / full[1], height) for y in window[1::2])
    enlarging = size[0] > 2 * (right - left)
    method = Image.Resampling.BICUBIC if enlarging else Image.Resampling.BILINEAR
    return picture.resize(size, method, (left, top, right, bottom), reducing_gap=1.5)


def _draw_crop(
    plan: Plan, crop: Crop, picture: Image.Image, sheets: list[Image.Image], colours: dict[str, str]
) -> None:
    left, top, right, bottom = crop.window
    size = max(round((right - left) * crop.zoom), 1), max(round((bottom - top) * crop.zoom), 1)
    region, width = _cut(picture, plan.size, crop.window, size), crop.cell[0] - 2 * GUTTER
    for box, (sheet, x, y) in zip(crop.rivals, crop.corners, strict=True):
        colour, x, y = colours[box.id], x + GUTTER, y + GUTTER
        sheets[sheet].paste(colour, (x, y, x + width, y + HEADING))
        label = plan.names.get(box.group, box.group)
        sheets[sheet].paste(_heading(box.id, label, colour, width), (x, y + 1))
        settled = [p for p in plan.lineup.near[box.id] if p.status == "locked"]
        marks = [Mark.of(p.box, "", SETTLED) for p in settled if share(p, box) >= IN_CROP]
        marks.append(Mark.of(box.box, "", colour))
        marked = draw_marks(region, [mark.within(crop.window) for mark in marks], crop.zoom)
        sheets[sheet].paste(marked, (x + (width - size[0]) // 2, y + HEADING))


def _heading(box: str, words: str, colour: str, width: int) -> Image.Image:
    """Draw a box's number, and its label if that fits whole. The prompt has every label in full."""
    number = tag_picture(box, colour)
    if not (words.isascii() and words.isprintable() and len(words) < 60):
        return number
    label = tag_picture(words, colour)
    if number.width + label.width > width:
        return number
    heading = Image.new("RGB", (number.width + label.width, number.height))
    heading.paste(number)
    heading.paste(label, (number.width, 0))
    return heading


def _pack(plan: Plan, rows: list[list[Image.Image]]) -> Image.Image:
    packed = Image.new("RGB", plan.sizes(one_sheet=True)[0], GROUND)
    for top, row in zip((0, plan.overview[1]), rows, strict=True):
        left = 0
        for picture in row:
            packed.paste(picture, (left, top))
            left += picture.width
    return packed


def _encode(name: str, picture: Image.Image) -> Panel:
    picture.info = {}  # Pillow would carry the file's comment over.
    picture.save(encoded := BytesIO(), "JPEG", quality=QUALITY)
    return Panel(name, encoded.getvalue(), picture.size)
