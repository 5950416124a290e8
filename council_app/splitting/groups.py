"""Some images must share a split, such as a video's frames and the copies of one picture."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

from council.errors import CouncilError
from gold import workers
from gold.store import Store, splits
from gold.store.pictures import GONE, stamp_of
from gold.store.splits import SplitRow, Thumbnail

Tie = list[int]
"""A tie holds the positions of rows that directly belong together, such as a video's frames."""

_VARIANT = re.compile(r"([^/]+)\.rf\.[0-9a-zA-Z]{16,}\.\w+$")
"""Roboflow names each augmented copy in this way, after its original."""
_FRAME = re.compile(
    r"(.*(?:frames?|[_.-](?:frm|mp4|mov|avi|mkv|webm)))(?:#t=|[ _./#-])?\d", re.IGNORECASE
)
"""It matches `match0_frame_000012.jpg`, `clip_mp4-12.jpg` and `a.mp4#t=1.5`, and captures the video."""
_LAST_NUMBER = re.compile(r"\d+(?=\D*$)")
BATCH = 500
"""This many pictures are read before each short transaction."""


def ties_among(store: Store, rows: Sequence[SplitRow], group_by: str | None) -> list[Tie]:
    """Find every tie among these images. `group_by` is a keyword or a regular expression."""
    from gold.images import lookalikes  # It loads NumPy, which no export or release needs.

    group_of, pictures = grouping(group_by), _read_pictures(store, rows)
    sharing: dict[Hashable, Tie] = defaultdict(list)
    for n, row in enumerate(rows):
        if row.sequence:
            sharing["video", row.sequence].append(n)
        if (group := group_of(row)) is not None:
            sharing["name", group].append(n)
        if ".rf." in row.name and (variant := _VARIANT.search(row.name)):
            sharing["original", variant[1]].append(n)
        if picture := pictures.get(row.key):
            sharing[picture.sha256].append(n)
    ties = [tie for tie in sharing.values() if len(tie) > 1]
    greys = {picture.sha256: picture.grey for picture in pictures.values() if picture.grey}
    files = [sharing[digest] for digest in greys]
    for a, b in lookalikes.pairs(list(greys.values())):
        # Frames of two videos may look alike because the camera is the same.
        if not (rows[files[a][0]].sequence and rows[files[b][0]].sequence):
            ties.append(files[a] + files[b])
    return ties


def components(count: int, ties: Iterable[Tie]) -> list[int]:
    """Give each of `count` rows a number that it shares with all that it is tied to, by any chain."""
    # Imported at the top, SciPy would slow every `Project`.
    from scipy.sparse import coo_array, csgraph

    starts, ends = list[int](), list[int]()
    for tie in ties:
        starts += tie[:-1]
        ends += tie[1:]
    graph: Any = coo_array(([True] * len(starts), (starts, ends)), shape=(count, count))
    numbers: list[int] = csgraph.connected_components(graph, directed=False)[1].tolist()
    return numbers


def grouping(group_by: str | None) -> Callable[[SplitRow], Hashable | None]:
    """Return the function that gives an image's group by its name, or None if it is in none."""
    if group_by in (None, "none"):
        return lambda row: None
    if group_by == "folder":
        return lambda row: row.name.rpartition("/")[0] or None
    if group_by == "video":
        return _video_of
    try:
        pattern = re.compile(str(group_by))
    except re.error as error:
        raise CouncilError(
            f"--group-by takes video, folder, none or a regular expression, and {group_by!r} is "
            f"none of them ({error})"
        ) from error
    return lambda row: (match.groups() or match[0]) if (match := pattern.search(row.name)) else None


def _video_of(row: SplitRow) -> str | None:
    """Return the part of a frame's name that stands for its video, or None if it is no frame."""
    if row.sequence:
        return None
    if match := _FRAME.match(row.name):
        return match[1]
    return None if row.frame is None else _LAST_NUMBER.sub("", row.name)


def refuse_loose_frames(rows: Sequence[SplitRow], waiting: set[str], group_by: str | None) -> None:
    """Stop if an image that waits for a split seems to be a video's frame, and nothing groups it."""
    if group_by == "none":
        return
    group_of, videos = grouping(group_by), defaultdict(list)
    for row in rows:
        if (video := _video_of(row)) is not None and group_of(row) is None:
            videos[video].append(row)
    loose = [r for frames in videos.values() if frames[1:] for r in frames if r.key in waiting]
    if loose:
        raise CouncilError(
            f"{loose[0].name!r} and others, {len(loose):,} in all, look like frames of videos, and "
            "nothing keeps a video in one split. Say what does: `council split --group-by video` "
            "goes by the name up to the frame's number, `--group-by folder` by the folder, and "
            "`--group-by '^(cam\\d+)_'` by a pattern. If they are no frames, say `--group-by none`"
        )


def _read_pictures(store: Store, rows: Sequence[SplitRow]) -> dict[str, Thumbnail]:
    """Return each picture's hash and thumbnail by key. Only new and changed files are opened."""
    from gold.images import lookalikes

    known, home = splits.thumbnails(store), str(store.path.parent)
    unread: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for row in rows:
        path = os.path.join(home, row.path or "")  # noqa: PTH118 - a Path for each is slow
        stamp, last = stamp_of(path) if row.path else GONE, known.get(row.key)
        if stamp != GONE and not (last and last.stamp == stamp):
            unread[path].append((row.key, stamp))
    files = list(unread)
    batches = [files[start : start + BATCH] for start in range(0, len(files), BATCH)]
    with workers.in_order(lookalikes.thumbnails, batches, len(batches)) as results:
        for paths, pictures in results:
            made = {
                key: Thumbnail(*picture, stamp)
                for path, picture in zip(paths, pictures, strict=True)
                for key, stamp in unread[path]
                if picture
            }
            splits.keep_thumbnails(store, made)
            known |= made
    return known
