"""These routes serve an image's pixels, whole or in part, with nothing drawn on them."""

from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from council.errors import NotFoundError
from council_app.service.pictures import crop, for_a_browser
from council_app.service.routes import LARGEST_ID, Key, Served
from gold.store import Store, cases, pictures

router = APIRouter(prefix="/api", tags=["Pictures"], default_response_class=Response)

LONGEST_CROP = 4096
FOR_A_DAY = {"Cache-Control": "private, max-age=86400, immutable"}
IMAGE: dict[int | str, dict[str, Any]] = {200: {"content": {"image/jpeg": {}, "image/png": {}}}}

Sha256 = Annotated[str, Query(description="Give the task's `picture` to allow caching.")]
Pixel = Annotated[int, Query(ge=0, le=LARGEST_ID)]


@router.get("/picture", responses=IMAGE)
def picture(project: Served, key: Key, sha256: Sha256 = "") -> Response:
    """Return the picture, upright and in 8 bits."""
    data, kind = for_a_browser(_file(project.store, key, sha256)[0])
    return Response(data, media_type=f"image/{kind}", headers=FOR_A_DAY if sha256 else None)


@router.get("/crop", responses=IMAGE)
def cropped_picture(
    project: Served,
    key: Key,
    x1: Pixel,
    y1: Pixel,
    x2: Pixel,
    y2: Pixel,
    longest: Annotated[int, Query(ge=1, le=LONGEST_CROP, description="No side is longer.")] = 1024,
    sha256: Sha256 = "",
) -> Response:
    """Return the part of the upright picture between two corners. It is never enlarged."""
    data = crop(*_file(project.store, key, sha256), (x1, y1, x2, y2), longest)
    return Response(data, media_type="image/jpeg", headers=FOR_A_DAY if sha256 else None)


def _file(store: Store, key: str, expected: str) -> tuple[Path, str]:
    """Return the picture's path and hash, or say why it cannot be shown."""
    cases.get(store, key)
    now = pictures.current(store, key)
    if now.problem or not now.path or not now.sha256 or expected not in ("", now.sha256):
        raise NotFoundError(f"{key} cannot be shown: {now.problem or 'its file has changed'}")
    return now.path, now.sha256
