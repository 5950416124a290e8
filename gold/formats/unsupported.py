"""This module recognises files that we know and do not read, and says what to do instead."""

import re
from collections.abc import Callable

from gold.formats import names
from gold.formats.file_head import FileHead

_AS_COCO = "Export it as COCO"
_CONVERT = "Convert it to COCO, as Datumaro and FiftyOne can"
_AS_ROWS = (
    "Write a CSV file with a row for each box: image, annotator, label, xmin, ymin, xmax, ymax"
)
_DETECTOR = (
    "Give it to `council predictions add`, or to `council challenge` to check labels with it"
)
_NUMBER = r"-?[\d.]+(?:e-?\d+)?"


def _fields(*fields: str) -> Callable[[FileHead], bool]:
    return lambda head: head.has(*fields)


def _suffix(*suffixes: str) -> Callable[[FileHead], bool]:
    return lambda head: head.file.suffix in suffixes


def _starts(pattern: str) -> Callable[[FileHead], bool]:
    return lambda head: re.match(pattern, head.text) is not None


def _is_coco_of(field: str) -> Callable[[FileHead], bool]:
    def test(head: FileHead) -> bool:
        first = head.start_of("annotations")
        return (
            head.has("images")
            and re.match(rb'\[\s*\{[^{]*"%b"' % field.encode(), first) is not None
        )

    return test


_OTHER_COCO = (
    (_is_coco_of("segments_info"), "COCO's panoptic segments", "Import the instances file"),
    (
        lambda head: _is_coco_of("caption")(head) and not _is_coco_of("bbox")(head),
        "COCO's captions",
        "Import the instances file",
    ),
)
_KNOWN: tuple[tuple[Callable[[FileHead], bool], str, str], ...] = (
    *_OTHER_COCO,
    (_fields("image_id", "category_id"), "a list of a detector's COCO results", _DETECTOR),
    (_fields("image_id", "bbox"), "a list of a detector's COCO results", _DETECTOR),
    (
        _fields("key", "annotations"),
        "a JSON list of cases",
        "Write each case on a line of its own, with no brackets or commas between them",
    ),
    (_fields("task", "result"), "a file of Label Studio's storage", "Export the project as JSON"),
    (
        lambda head: head.has_columns("Labeled Data", "Label"),
        "Labelbox's old CSV export",
        "Export the project again, as JSON",
    ),
    (
        _fields("answers"),
        "a SageMaker worker response, which does not name its image",
        "Import the job's consolidation-request folder, or its output.manifest",
    ),
    (_fields("user_id", "tasks"), "assignments from Toloka's API", "Download the results as TSV"),
    (_fields("items", "pool_id"), "assignments from Toloka's API", "Download the results as TSV"),
    (
        lambda head: head.has_columns("subject_id", "workflow_id"),
        "Zooniverse's subjects, or its aggregated results",
        "Request a classification export",
    ),
    (_fields("project", "metadata", "file"), "a VIA 3 project", f"{_AS_ROWS}, or label in VIA 2"),
    (
        lambda head: head.has_columns("metadata_id", "spatial_coordinates"),
        "a VIA 3 export",
        f"{_AS_ROWS}, or label in VIA 2",
    ),
    (_fields("shapes", "tracks"), "part of a CVAT backup", 'Export it as "CVAT for images"'),
    (_fields("items", "categories"), "Datumaro's own format", _AS_COCO),
    (_fields("objects", "size"), "a Supervisely annotation", _AS_COCO),
    (_fields("item", "annotations"), "V7 Darwin JSON", _AS_COCO),
    (_fields("instances", "metadata"), "a SuperAnnotate annotation", _AS_COCO),
    (_fields("asset", "regions"), "a VoTT asset", "Export it as Pascal VOC or CSV"),
    (_fields("assets", "tags"), "a VoTT project", "Export it as Pascal VOC or CSV"),
    (_fields("heads"), "a FiftyOne data set", _AS_COCO),
    (_fields("name", "labels"), "BDD100K or Scalabel JSON", _CONVERT),
    (_fields("imgHeight", "objects"), "Cityscapes polygons", _CONVERT),
    (_fields("task_id", "response"), "a Scale export", _AS_ROWS),
    (_fields("_input_hash"), "a Prodigy export", _AS_ROWS),
    (_fields("imageGcsUri"), "a Vertex AI export", _AS_ROWS),
    (_fields("image_url", "label"), "an Azure Machine Learning export", _AS_COCO),
    (_fields("gtboxes"), "CrowdHuman's ODGT", _AS_ROWS),
    (_fields("file_name", "objects"), "a Hugging Face image folder", "Export it as jsonl or coco"),
    (_fields("type", "class_names"), "Ultralytics NDJSON", "Download it as YOLO text files"),
    (_fields("type", "features"), "GeoJSON", f"{_AS_ROWS}, in pixels"),
    (_starts(rf"[A-Za-z_]+( {_NUMBER}){{14,15}}\s*(\n|$)"), "KITTI labels", _CONVERT),
    (_starts(rf"\d+, ?-?\d+(, ?{_NUMBER}){{7,8}}\s*(\n|$)"), "MOT tracks", _CONVERT),
    (_starts(r"\d+(,\d+){7},?\s*(\n|$)"), "VisDrone labels", _AS_ROWS),
    (_starts(r"\S+\.\w{3,4} \d+(,\d+){4}\s"), "a box list for Keras YOLO", _AS_COCO),
    (_suffix(".xlsx", ".xls", ".ods", ".numbers"), "a spreadsheet", "Save it as CSV, in UTF-8"),
    (_suffix(".parquet", ".arrow", ".feather"), "an Arrow or Parquet table", _AS_ROWS),
    (_suffix(".tfrecord", ".tfrecords", ".record"), "a TFRecord", _AS_COCO),
    (_suffix(".mat", ".npy", ".npz", ".pkl", ".h5"), "a file of arrays", _AS_ROWS),
    (_suffix(".rar", ".7z"), "a RAR or 7z archive", "Unpack it, and import the folder"),
    (
        lambda head: names.is_picture(head.file.name),
        "a picture",
        "Import the annotations, and name the pictures' folder with --images",
    ),
)  # fmt: skip


def refusal(head: FileHead) -> str | None:
    """Return a message that names a known format which is not read, and says what to do."""
    for test, name, advice in _KNOWN:
        if test(head):
            return f"this is {name}, which import does not read. {advice}"
    return None


def is_other_coco(head: FileHead) -> bool:
    """Say whether it has COCO's layout, but holds captions or panoptic segments."""
    return any(test(head) for test, _, _ in _OTHER_COCO)
