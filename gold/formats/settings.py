"""Holds the `[import]` table of council.toml. Every command reads this, so it imports nothing heavy."""

from typing import Literal

from pydantic import Field, field_validator

from council.cases import Model, Name

BoxLayout = Literal["xywh", "xyxy", "cxcywh"]
"""What four numbers are: a corner and a size, two corners, or a centre and a size."""


class LabelStudioSettings(Model):
    ratings: dict[Name, Name] = Field(default_factory=dict)
    """For each rating scale, the control that holds it, where their names differ."""
    unusable: tuple[Name, ...] = ()
    """Whole-image choices that mark an image unusable."""
    keep_rejected: bool = False
    """Whether an annotation that a reviewer rejected still counts as a rater's."""
    image: Name | None = None
    """The field of a task's data that names its picture, where that is not plain."""


class CsvSettings(Model):
    columns: dict[Name, Name] = Field(default_factory=dict)
    """The file's own header for each of our column names."""
    header: tuple[str, ...] = ()
    """The columns of files that have no header row, in their order."""
    units: Literal["pixels", "fractions"] | None = None
    encoding: str = "utf-8"

    @field_validator("encoding")
    @classmethod
    def _known(cls, encoding: str) -> str:
        try:
            "a".encode(encoding)
        except LookupError as error:
            raise ValueError(f"{encoding!r} is not a text encoding") from error
        return encoding


class ImportSettings(Model):
    voc_one_based: bool = False
    """Whether VOC counts pixels from 1. It holds for export too."""
    missing_file: Literal["did-not-look", "saw-nothing"] = "did-not-look"
    """What it means when a picture has no file of its own, or a video's frame no track."""
    saw_nothing: tuple[Name, ...] = (
        "No finding",
        "No findings",
        "No object",
        "No objects",
        "Nothing",
    )
    """Labels that mean "I looked and saw nothing", whatever box comes with them."""
    image_labels: tuple[Name, ...] = ()
    """Labels that describe a whole image and never have a box. They are left out."""
    real_labels: tuple[Name, ...] = ()
    """Labels that are real classes, though their box is always the whole image or a speck."""
    unread_marks: Literal["review", "ignore"] = "review"
    """Whether an image goes to a person when a mark on it could not become a labelled box."""
    crowd_flags: Literal["keep", "clear"] | None = None
    """Whether boxes that a file flags as crowds or as difficult really are."""
    mostly_outside: bool = False
    """Whether it is right that most of a file's boxes leave their image."""
    one_name_one_image: bool = False
    """Whether a file name always means one image, whatever speaks against it."""
    folders: dict[Name, Name] = Field(default_factory=dict)
    """By the name of a PATH, the folder to put before the names of its images."""
    image_field: Name | None = None
    """The column or field that names the picture in a crowd's results, where several could."""
    label_field: Name | None = None
    """The VIA attribute or Label Studio control that holds a region's label."""
    exif_frame: Literal["upright", "stored"] | None = None
    """Which way up the boxes are, where a file gives a turned picture's size as it is stored."""
    yolo_classes: tuple[Name, ...] = ()
    """The classes' names, for YOLO files that come with no list of them."""
    yolo_rows: Literal["polygons", "keypoints"] | None = None
    """What YOLO rows with more numbers than a box are, where the files do not show it."""
    yolo_box: BoxLayout | None = None
    cvat_videos: dict[Name, Name] = Field(default_factory=dict)
    """The real name of each video that a CVAT export leaves unnamed."""
    coco_rater: Name | None = None
    """The field that names a box's rater, where it is none of the usual ones."""
    coco_bbox: BoxLayout | None = None
    labelbox_empty: Literal["did-not-look", "saw-nothing"] | None = None
    """What an empty label means in an export that does not say which labels were skipped."""
    zooniverse_tools: dict[Name, Literal["circle", "triangle"]] = Field(default_factory=dict)
    """Whether each tool, by its label, draws circles or triangles. Zooniverse writes both alike."""
    csv: CsvSettings = Field(default_factory=CsvSettings)
    label_studio: LabelStudioSettings = Field(default_factory=LabelStudioSettings)
