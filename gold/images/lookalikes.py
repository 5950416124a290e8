"""Tiny grey thumbnails reveal copies of one picture that were resized or encoded again."""

from collections.abc import Iterator, Sequence
from hashlib import file_digest

import numpy as np
from PIL import Image

from council.errors import InputError
from gold import images

SIDE = 16
TOLERANCE = 6
"""Each cell of two copies' thumbnails may differ by this many grey levels."""
LEAST_CONTRAST = 5
"""A thumbnail with a lower standard deviation is too plain to tell pictures apart."""
MOST_COPIES = 8
"""More lookalikes than this are one scene, as from a fixed camera, and not one picture."""


def thumbnails(paths: Sequence[str]) -> list[tuple[str, bytes] | None]:
    """Return each file's SHA-256 and a tiny grey copy of it, or None if it cannot be opened.

    The copy is empty if the file is no picture, or is too plain to be told from others.
    """
    return [_thumbnail(path) for path in paths]


def _thumbnail(path: str) -> tuple[str, bytes] | None:
    try:
        with open(path, "rb") as file:  # noqa: PTH123 - a Path for each of a million files is slow
            digest = file_digest(file, "sha256").hexdigest()
            grey = images.load_grey(path, file, 4 * SIDE)
    except OSError:
        return None
    except InputError:
        return digest, b""
    small = grey.resize((SIDE, SIDE), Image.Resampling.BILINEAR)
    return digest, small.tobytes() if np.asarray(small).std() >= LEAST_CONTRAST else b""


def pairs(thumbs: Sequence[bytes]) -> Iterator[tuple[int, int]]:
    """Yield the positions of each two thumbnails that show the same picture."""
    from scipy.spatial import KDTree  # At the top, it would slow every `Project`.

    if len(thumbs) < 2:
        return
    cells = np.frombuffer(b"".join(thumbs), np.uint8).reshape(-1, SIDE, SIDE).astype(np.int16)
    # A tree over 16 means finds the candidates; one over all 256 cells would be no faster than a scan.
    coarse = cells.reshape(-1, 4, SIDE // 4, 4, SIDE // 4).mean(axis=(2, 4)).reshape(-1, 16)
    _, nearest = KDTree(coarse).query(
        coarse, k=MOST_COPIES + 1, p=np.inf, distance_upper_bound=TOLERANCE, workers=-1
    )
    near, own = np.asarray(nearest), np.arange(len(thumbs))[:, None]
    alike = (near != own) & (near < len(thumbs))
    for start in range(0, len(thumbs), 4096):  # All at once would take gigabytes.
        rows, ranks = np.nonzero(alike[start : start + 4096])
        rows += start
        differences = np.abs(cells[rows] - cells[near[rows, ranks]])
        alike[rows, ranks] = differences.max(axis=(1, 2), initial=0) <= TOLERANCE
    rows, ranks = np.nonzero(alike & (alike.sum(axis=1, keepdims=True) < MOST_COPIES))
    yield from zip(rows.tolist(), near[rows, ranks].tolist(), strict=True)
