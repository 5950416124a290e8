"""This module draws boxes on a picture, whole or cropped, for embedding in a page."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

from PIL import Image

from council.errors import InputError
from council.geometry import hull
from council_app.report.html import data_url
from council_app.workspace import Workspace
from gold import images
from gold.store import pictures
from judges.panels.marks import Mark, draw_marks

WHOLE = 640
"""The longer side of a whole picture has this many pixels."""
LARGEST = 1000
"""A larger photograph is cropped from a smaller copy, which is far quicker to decode."""
SMALLEST_WINDOW = 48


class Painter:
    """This draws marks on a project's pictures, and returns them as data URLs.

    It returns None if there is no picture, or if the project redacts, since a page is passed
    around.
    """

    def __init__(self, project: Workspace) -> None:
        self._project = project
        self._photo = lru_cache(maxsize=16)(self._load)

    def crop(self, key: str, marks: Sequence[Mark], pixels: int = 160) -> str | None:
        """Crop a square around the marks, and scale it to `pixels` a side."""
        if not (loaded := self._photo(key)):
            return None
        photo, zoom = loaded
        x1, y1, x2, y2 = (value * zoom for value in hull([mark.xyxy for mark in marks]))
        side = min(max(1.5 * (x2 - x1), 1.5 * (y2 - y1), SMALLEST_WINDOW), max(photo.size))
        width, height = min(side, photo.width), min(side, photo.height)
        left = min(max((x1 + x2 - width) / 2, 0), photo.width - width)
        top = min(max((y1 + y2 - height) / 2, 0), photo.height - height)
        right, bottom = min(left + width, photo.width), min(top + height, photo.height)
        size = max(round(width / side * pixels), 1), max(round(height / side * pixels), 1)
        cropped = photo.resize(size, Image.Resampling.BILINEAR, (left, top, right, bottom))
        window = left / zoom, top / zoom, right / zoom, bottom / zoom
        marks = [mark.within(window) for mark in marks]
        return data_url(draw_marks(cropped, marks, zoom * pixels / side))

    def whole(self, key: str, marks: Sequence[Mark]) -> str | None:
        if not (loaded := self._photo(key)):
            return None
        photo, zoom = loaded
        scale = WHOLE / max(photo.size)
        size = max(round(photo.width * scale), 1), max(round(photo.height * scale), 1)
        return data_url(draw_marks(photo.resize(size), marks, zoom * scale))

    def _load(self, key: str) -> tuple[Image.Image, float] | None:
        """Return the photograph, and the factor that scales coordinates to it."""
        path = pictures.path_of(self._project.store, key)
        if path and not self._project.settings.redact:
            with suppress(InputError):
                size = images.upright_size(path)
                photo = images.load(path, LARGEST / max(size))
                return photo, photo.width / size[0]
        return None
