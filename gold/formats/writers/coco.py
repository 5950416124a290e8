"""This module writes the gold as COCO JSON."""

from typing import IO

from council.cases import Box
from council.overlap import area
from gold.formats.marks import marks_of
from gold.formats.writers.base import (
    AS_MASK,
    ExportImage,
    GoldSet,
    is_flagged,
    to_json,
    xywh,
)


def write(gold: GoldSet, stream: IO[str]) -> None:
    categories = [
        {"id": id_, "name": label, "supercategory": ""}
        | ({"def": gold.definitions[label]} if label in gold.definitions else {})
        for label, id_ in gold.labels.items()
    ]
    stream.write('{"info":{"description":"Gold annotations, exported by council"},"licenses":[],')
    stream.write(f'"categories":{to_json(categories)},"images":[')
    has_shapes = False
    for n, image in enumerate(gold.images()):
        has_shapes = has_shapes or any(box.has_shape for box in image.boxes)
        stream.write(f"{',' if n else ''}\n{to_json(_image(gold, image))}")
    stream.write('\n],"annotations":[')
    boxes = ((image, box) for image in gold.images() for box in image.boxes)
    for n, (image, box) in enumerate(boxes):
        annotation = _annotation(gold, n + 1, image, box)
        if has_shapes and not box.has_shape:
            # Whoever trains or scores on masks needs one for each annotation.
            x1, y1, x2, y2 = box.xyxy
            annotation |= {"segmentation": [[x1, y1, x2, y1, x2, y2, x1, y2]], "is_box": True}
        stream.write(f"{',' if n else ''}\n{to_json(annotation)}")
    stream.write("\n]}\n")


def _image(gold: GoldSet, image: ExportImage) -> dict[str, object]:
    return {
        "id": gold.image_ids[image.key],
        "file_name": image.name,
        "width": image.width or 0,
        "height": image.height or 0,
        "key": image.key,
        "method_id": image.method_id,
        "population": image.population,
        "split": image.split,
        "ratings": image.ratings,
    }


def _annotation(gold: GoldSet, id_: int, image: ExportImage, box: Box) -> dict[str, object]:
    bbox = xywh(box)
    annotation: dict[str, object] = {
        "id": id_,
        "image_id": gold.image_ids[image.key],
        "category_id": gold.labels[box.label],
        "bbox": bbox,
        "area": bbox[2] * bbox[3] if box.area is None else box.area,
        # COCO's scorers ignore a crowd, as VOC's do a difficult box.
        "iscrowd": int(box.crowd or is_flagged(box, "difficult")),
        "segmentation": (),
    }
    if box.has_shape:
        from gold.formats.writers import outlines

        annotation["segmentation"] = outlines.coco_segmentation(box, image.width, image.height)
        annotation["area"] = area(box) if box.area is None else box.area
        gold.losses.changed[AS_MASK] += outlines.has_holes(box)
        if box.rotated:
            annotation["rotated"] = box.rotated
    if box.attributes or box.track_id:
        track = {"track_id": box.track_id} if box.track_id else {}
        annotation["attributes"] = (box.attributes or {}) | track
    return annotation | marks_of(box) if box.chance is not None or box.unchecked else annotation
