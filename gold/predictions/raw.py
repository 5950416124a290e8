"""This module maps predictions, as a file gives them, to the images and labels of the gold."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from council.columns import Boxes, positions, used
from council.errors import InputError
from gold.formats import names
from gold.predictions import segmentations
from gold.predictions.truth import TruthImage


class RawPredictions(NamedTuple):
    """These are predictions that are still in the file's own terms."""

    file: str
    boxes: Boxes
    place: Callable[[int], tuple[str, str | None]]
    """This function returns the file and the place where an image is named."""
    fractions: bool = False
    """This says whether the coordinates are shares of each image's size."""
    names_every_image: bool = False
    """This says whether an image on which the detector found nothing is named too."""
    in_id_order: bool = False
    """This is true if the images are in order of their COCO IDs, by which COCO breaks ties."""
    reading: tuple[str, ...] = ()
    """These lines say how the file was read, if not as usual, and which option asks for that."""
    presumed: bool = True
    """This is true of the usual reading, and false where none is more usual than another."""
    gives_sizes: bool = False
    """This is true if each box was taken for a corner and a size, which a file may have wrong."""

    def in_layouts(self, wanted: str | None) -> list["RawPredictions"]:
        """Return the predictions with their four numbers read as `wanted`, or in each possible way."""
        if not self.gives_sizes or wanted in ("xywh", "polygon") or not len(self.boxes):
            return [self]
        # One row in a thousand shows at once that most files cannot hold corners.
        sample = self.boxes.xyxy[::1000]
        if not wanted and (sample[:, 2:] < 2 * sample[:, :2]).any():
            return [self]
        first, second = self.boxes.xyxy[:, :2], self.boxes.xyxy[:, 2:] - self.boxes.xyxy[:, :2]
        if wanted == "cxcywh":
            first, second = first - second / 2, first + second / 2
        if (backwards := (second < first - 1e-6).any(axis=1)).any():
            if wanted:
                place = self.place(int(self.boxes.image[backwards.argmax()]))
                raise InputError(*place, "as two corners (--box xyxy), a box ends before it starts")
            return [self]
        xyxy = np.hstack([first, np.maximum(first, second)]).round(9)
        other = self._replace(boxes=replace(self.boxes, xyxy=xyxy, given_area=None))
        how = (*self.reading, "each box as two corners (--box xyxy)")
        return [other] if wanted else [self, other._replace(reading=how)]

    def on(
        self,
        images: Mapping[str, TruthImage],
        labels: Sequence[str],
        other_names: Mapping[str, str],
    ) -> Boxes:
        """Return the boxes in pixels, under the gold's keys and labels.

        An unknown image with boxes is an error.
        """
        keys = self._keys(images)
        boxes = replace(self._with_labels(labels, other_names), keys=keys)
        boxes = boxes.on([key for key in keys if key])
        if self.fractions:
            boxes = self._in_pixels(boxes, images)
        elif len(boxes) and boxes.xyxy.max() <= 1.5:
            cause = "every coordinate is about 1 or less, so they are fractions. Give pixels"
            raise InputError(self.file, None, cause)
        return boxes if boxes.shape is None else self._with_checked_shapes(boxes, images)

    def _keys(self, images: Mapping[str, TruthImage]) -> list[str]:
        """Return the key of each image that the file names, or "" for an unknown one with no boxes."""
        by_stem: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        if not all(name in images for name in self.boxes.keys):
            for key, image in images.items():
                for name in map(names.tidy, (key, image.image or key)):
                    by_stem[names.stem(name)][name].add(key)
        counts = np.bincount(self.boxes.image, minlength=len(self.boxes.keys))
        keys, first = [], dict[str, str]()
        for n, name in enumerate(self.boxes.keys):
            matches = [name]
            if name not in images:
                near = by_stem[names.stem(tidy := names.without_host(names.tidy(name)))]
                matches = sorted(
                    {key for match in names.closest(tidy, near) for key in near[match]}
                )
            if len(matches) > 1:
                raise InputError(
                    *self.place(n), f"{name!r} could be {' or '.join(map(repr, matches))}"
                )
            if not matches and counts[n]:
                raise InputError(*self.place(n), f"no image is named {name!r}")
            if matches and first.setdefault(matches[0], name) != name:
                raise InputError(
                    *self.place(n), f"{name!r} and {first[matches[0]]!r} are one image"
                )
            keys.append(matches[0] if matches else "")
        return keys

    def _with_labels(self, labels: Sequence[str], other_names: Mapping[str, str]) -> Boxes:
        """Return the boxes under the gold's labels.

        `Cat` is `cat`, unless the gold has both. A renamed label goes by any of its names.
        """
        boxes, folded = self.boxes, defaultdict(set)
        exact = {**other_names, **{label: label for label in labels}}
        for name, label in exact.items():
            folded[_fold(name)].add(label)
        spelt = [
            min(alike) if len(alike := folded[_fold(name)]) == 1 else exact.get(name, name)
            for name in boxes.labels
        ]
        predicted = set(used(spelt, boxes.label))
        if labels and predicted and predicted.isdisjoint(labels):
            cause = (
                f"none of its labels ({quoted(sorted(predicted))}) is the gold's ({quoted(labels)})"
            )
            if all(map(str.isdecimal, predicted)):
                cause += ". Give the list of classes with --classes FILE"
            raise InputError(self.file, None, cause)
        every = sorted({*labels, *predicted})
        return replace(boxes, labels=every, label=positions(spelt, every)[boxes.label])

    def _in_pixels(self, boxes: Boxes, images: Mapping[str, TruthImage]) -> Boxes:
        sizes = [(images[key].width or 0, images[key].height or 0) * 2 for key in boxes.keys]
        scale = np.array(sizes, float).reshape(-1, 4)[boxes.image]
        if not scale.all():
            key = boxes.keys[boxes.image[scale.min(axis=1).argmin()]]
            cause = f"its boxes are fractions, and the size of {key!r} is not known"
            raise InputError(self.file, None, cause)
        return replace(boxes, xyxy=boxes.xyxy * scale)

    def _with_checked_shapes(self, boxes: Boxes, images: Mapping[str, TruthImage]) -> Boxes:
        shapes = []
        for n, shape in zip(boxes.image.tolist(), np.asarray(boxes.shape), strict=True):
            image = images[boxes.keys[n]]
            try:
                size = image.width, image.height
                shapes.append(segmentations.normalised(shape, size, self.fractions))
            except ValueError as error:
                raise InputError(self.file, f"a shape on {image.key!r}", str(error)) from error
        return replace(boxes, shape=segmentations.column_of(shapes))


def _fold(label: str) -> str:
    """Normalise a label, since detectors prompted with text return `dog.` or `traffic_light`."""
    return normalize("NFKC", label).casefold().replace("_", " ").strip().rstrip(".")


def quoted(labels: Sequence[str], most: int = 5) -> str:
    rest = f" and {len(labels) - most:,} more" if len(labels) > most else ""
    return ", ".join(map(repr, labels[:most])) + rest
