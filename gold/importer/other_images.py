"""An import stops if two PATHs share the names of their images, but not the images.

CVAT calls the frames of every video `frame_000000` onwards. Read as two raters of one video, two
videos would agree wherever both are empty.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from council import sweep
from council.cases import Box
from council.errors import InputError
from council.geometry import iou
from gold.formats.namesakes import SAY_ONE_IMAGE

_FRAME = re.compile(r"frame_?\d+(\.\w+)?", re.IGNORECASE)
MATCH = 0.3
"""Two people's boxes on one object seldom have a lower IoU."""
LEAST_BOXES = 30
"""Unless the names are those of frames, each side needs this many boxes on the shared images."""
MOST_MATCHED = 0.05
"""Boxes on unrelated images match by chance, up to about this share."""
SAMPLE = 500
"""The first images with this many boxes settle the question."""


@dataclass(slots=True)
class _Shared:
    example: str = ""
    only_frames: bool = True
    names_no_video: bool = True
    ours: int = 0
    theirs: int = 0
    matched: int = 0


class OtherImagesCheck:
    """Compares the boxes of one PATH with those of each other rater on images of the same name."""

    def __init__(self) -> None:
        self._by_rater: dict[str | None, _Shared] = defaultdict(_Shared)
        self.would_replace = False
        """Whether any of the compared annotations would take the place of the earlier one."""

    def add(self, name: str, ours: Sequence[Box], rater: str | None, theirs: Sequence[Box]) -> None:
        """Compare two annotations of one name. With no `rater`, all the others count as one."""
        shared = self._by_rater[rater]
        if min(shared.ours, shared.theirs) >= SAMPLE or len(ours) + len(theirs) > 4 * SAMPLE:
            return
        shared.example = shared.example or name
        shared.names_no_video &= _FRAME.fullmatch(name) is not None
        shared.only_frames &= _FRAME.fullmatch(name.rpartition("/")[2]) is not None
        shared.ours, shared.theirs = shared.ours + len(ours), shared.theirs + len(theirs)
        near = sweep.overlaps_among([box.xyxy for box in ours], [box.xyxy for box in theirs])
        for box, others in zip(ours, near, strict=True):
            shared.matched += any(iou(box.xyxy, theirs[n].xyxy) >= MATCH for n in others)

    def refuse(self, path: Path, own_name: str) -> None:
        """Stop if hardly any boxes coincide with another rater's.

        `own_name` is a part of the path by which the settings can name it.
        """
        for rater, shared in self._by_rater.items():
            fewer = min(shared.ours, shared.theirs)
            # Such names are no evidence of one video, so only boxes that coincide show it.
            least = 0 if shared.names_no_video else 1 if shared.only_frames else LEAST_BOXES
            if shared.example and fewer >= least and shared.matched <= MOST_MATCHED * fewer:
                whose = f"of {rater!r}" if rater else "in another file"
                loss = ". The earlier boxes are then replaced" if self.would_replace else ""
                raise InputError(
                    path,
                    None,
                    f"its images have the same names as those {whose}, such as "
                    f"{shared.example!r}, but {'hardly any' if shared.matched else 'none'} of "
                    "their boxes coincide. If they are other images, such as another video's "
                    "frames, give them a folder under [import] in council.toml: "
                    f'folders = {{ "{own_name}" = "{own_name}" }}. If they are the same, '
                    f"{SAY_ONE_IMAGE}{loss}",
                )
