"""Carry detections of still, flat things on the ground to nearby frames.

The ground is z = 0. A camera with intrinsics K, which sees a world point X at R·X + t, shows the
ground through H = K·[r₁ r₂ t]. A box's corners go down through one frame's H and up through another's.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Annotated, Self

import numpy as np
from pydantic import Field, ValidationError, model_validator

from council import arrays
from council.arrays import Flags, Floats, Ints
from council.cases import Model
from council.columns import Boxes, positions
from council.errors import describe
from gold.predictions.truth import TruthImage
from metrics.detection.matching import overlapping
from metrics.refine.nms import survivors
from metrics.refine.step import (
    MissingInputError,
    Refined,
    Share,
    Step,
    StepInput,
    concatenated,
    scores_or_ones,
    sequences,
)

Row3 = tuple[float, float, float]
Row4 = tuple[float, float, float, float]

NEEDS_CAMERA = "a `camera` with `intrinsics` and a `pose` on each frame"


class Camera(Model, extra="ignore"):
    """This is a case's `camera`, with x right, y down and z ahead. The world's z is up."""

    intrinsics: tuple[Row3, Row3, Row3]
    pose: Annotated[tuple[Row4, ...], Field(min_length=3, max_length=4)]
    """It maps the camera to the world. The last column is the position, after the rotation."""

    @model_validator(mode="after")
    def _is_a_camera(self) -> Self:
        (fx, _, _), (below, fy, _), last = self.intrinsics
        if fx <= 0 or fy <= 0 or below or last != (0, 0, 1):
            raise ValueError("intrinsics must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]")
        rotation = np.array(self.pose)[:3, :3]
        if np.abs(rotation @ rotation.T - np.eye(3)).max() > 0.01 or np.linalg.det(rotation) < 0:
            raise ValueError("the first three columns of the pose must be a rotation")
        if self.pose[2][3] <= 0:
            raise ValueError("the pose must go from camera to world, and stand above z = 0")
        return self

    @property
    def homography(self) -> Floats:
        """Return the matrix that maps the ground to the picture. Its third row gives the depth."""
        to_camera = np.linalg.inv([*self.pose[:3], (0, 0, 0, 1)])
        return np.asarray(self.intrinsics @ to_camera[:3, [0, 1, 3]])


class Propagate(Step):
    labels: tuple[str, ...] = ()
    """Only boxes with these labels are carried. They must name things that lie still on
    the ground."""
    window: Annotated[int, Field(ge=1)] = 2
    """A box is carried this many frames forwards, and as many backwards."""
    decay: Annotated[float, Field(gt=0, le=1)] = 0.8
    """A carried box's score is multiplied by this for each frame."""
    iou: Share = 0.3
    """At this IoU, a carried box counts as one that the frame already has."""

    def __call__(self, given: StepInput) -> Refined:
        (run,) = given.runs
        if not any(image.camera for image in given.images):
            raise MissingInputError(self, f"{NEEDS_CAMERA}, and no image of the release has one")
        ordered = sequences(self, given.images)
        views, sizes = self._views(ordered, given.images)
        if not self.labels or not set(self.labels) <= set(run.labels):
            known = ", ".join(run.labels)
            raise MissingInputError(
                self, f"--label for each thing that lies on the ground, of: {known}"
            )
        own = replace(
            run, score=scores_or_ones(run).copy(), given_area=None, mask_area=None, shape=None
        )
        still = own.take(np.isin(run.label, positions(self.labels, run.labels)))
        carried = self._carried(still, self._neighbours(ordered, given.images), views, sizes)

        # The frame's own box is the better placed, so it stays, and takes the higher score.
        score = scores_or_ones(own)
        copy, original, _ = overlapping(own, carried, self.iou)
        np.maximum.at(score, original, scores_or_ones(carried)[copy])
        new = carried.take(np.delete(np.arange(len(carried)), copy))
        new = new.take(survivors(scores_or_ones(new), *overlapping(new, new, self.iou)[:2]))
        boxes = concatenated([own, new])
        raised = 0 if run.score is None else int((score > run.score).sum())
        findings = {"added": len(new), "raised": raised}
        return Refined(replace(boxes, score=None) if run.score is None else boxes, findings)

    def _views(
        self, ordered: list[list[int]], images: Sequence[TruthImage]
    ) -> tuple[Floats, Floats]:
        """Return each image's homography and its bounds as xyxy. Both are zero outside a
        sequence."""
        views, sizes = np.zeros((len(images), 3, 3)), np.zeros((len(images), 4))
        for n in chain.from_iterable(ordered):
            views[n] = self._camera(images[n]).homography
            sizes[n, 2:] = images[n].width, images[n].height
        return views, sizes

    def _carried(
        self, still: Boxes, neighbours: Iterable[tuple[Ints, Ints]], views: Floats, sizes: Floats
    ) -> Boxes:
        """Copy each box to every nearby frame that can see it, and decay its score."""
        parts = [still.take(np.empty(0, int))]
        for target, gap in neighbours:
            part = still.take(target[still.image] >= 0)
            there = target[part.image]
            xyxy, in_view = carry(part.xyxy, views[part.image], views[there], sizes[there])
            score = scores_or_ones(part) * self.decay ** gap[part.image]
            parts.append(replace(part, image=there, xyxy=xyxy, score=score).take(in_view))
        return concatenated(parts)

    def _camera(self, image: TruthImage) -> Camera:
        if not (image.width and image.height):
            raise MissingInputError(
                self, f"each frame's width and height, and {image.key!r} has none"
            )
        try:
            return Camera.model_validate(image.camera or {})
        except ValidationError as error:
            raise MissingInputError(
                self, f"{NEEDS_CAMERA}. On {image.key!r}: {describe(error)}"
            ) from error

    def _neighbours(
        self, ordered: list[list[int]], images: Sequence[TruthImage]
    ) -> Iterator[tuple[Ints, Ints]]:
        """Yield two arrays for each offset along the sequences, forwards and backwards.

        The first has each image's neighbour at that offset, or -1. The second has the number of
        frames between the two.
        """
        frame = np.array([image.frame or 0 for image in images])
        for shift in range(1, min(self.window + 1, max(map(len, ordered)))):
            earlier = [n for own in ordered for n in own[:-shift]]
            later = [n for own in ordered for n in own[shift:]]
            for source, end in (earlier, later), (later, earlier):
                target = np.full(len(images), -1, np.int32)
                target[source] = end
                gap = np.abs(frame[target] - frame)
                yield np.where(gap <= self.window, target, -1), gap


def carry(xyxy: Floats, source: Floats, target: Floats, frame: Floats) -> tuple[Floats, Flags]:
    """Project each box into its target frame, and clip it to that frame.

    The second result says whether more than half of each box is in view.
    """
    corners = np.stack([xyxy[:, [0, 2, 2, 0]], xyxy[:, [1, 1, 3, 3]], np.ones_like(xyxy)], axis=1)
    ground = np.linalg.solve(source, corners)
    projected = target @ ground
    # The depth is negative for a corner above the horizon, or behind the target camera.
    ahead = np.minimum(ground[:, 2], projected[:, 2]).min(1) > 0
    points = projected[:, :2] / np.where(ahead[:, None], projected[:, 2], 1)[:, None]
    bounds = np.hstack([points.min(2), points.max(2)])
    in_view = ahead & (2 * arrays.intersection(bounds, frame) > arrays.area(bounds))
    return bounds.clip(0, np.tile(frame[:, 2:], 2)), in_view
