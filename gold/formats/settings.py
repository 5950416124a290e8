"""This is the `[import]` table of council.toml. Every command loads it, so it stays light."""

from typing import Literal

from pydantic import Field, field_validator

from council.cases import Model, Name

BoxLayout = Literal["xywh", "xyxy", "cxcywh"]
"""Four numbers are a corner and a size, two corners, or a centre and a size."""


class LabelStudioSettings(Model):
    ratings: dict[Name, Name] = Field(default_factory=dict)
    """This maps each rating scale to the control that holds it, where their names differ."""
    unusable: tuple[Name, ...] = ()
    """These whole-image choices mark an image as unusable."""
    keep_rejected: bool = False
    """This says whether an annotation that a reviewer rejected still counts as a rater's."""
    image: Name | None = None
    """This field of a task's data names its picture. It is needed only where several could."""


class CsvSettings(Model):
    columns: dict[Name, Name] = Field(default_factory=dict)
    """This gives the file's own header for each of our column names."""
    header: tuple[str, ...] = ()
    """Files that have no header row have these columns, in this order."""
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
    """This says whether VOC counts pixels from 1. It holds for export too."""
    missing_file: Literal["did-not-look", "saw-nothing"] = "did-not-look"
    """This says what it means when a picture has no file of its own, or a video's frame no track.
    """
    saw_nothing: tuple[Name, ...] = (
        "No finding",
        "No findings",
        "No object",
        "No objects",
        "Nothing",
    )
    """These labels mean "I looked and saw nothing", whatever box comes with them."""
    image_labels: tuple[Name, ...] = ()
    """These labels describe a whole image and never have a box. They are left out."""
    real_labels: tuple[Name, ...] = ()
    """These labels are real classes, though their box is always the whole image or a speck."""
    unread_marks: Literal["review", "ignore"] = "review"
    """This says whether an image goes to a person when a mark on it could not become a labelled
    box.
    """
    crowd_flags: Literal["keep", "clear"] | None = None
    """This says whether boxes that a file flags as crowds or as difficult really are."""
    mostly_outside: bool = False
    """This says whether it is right that most of a file's boxes leave their image."""
    one_name_one_image: bool = False
    """This says whether a file name always means one image, whatever speaks against it."""
    folders: dict[Name, Name] = Field(default_factory=dict)
    """This maps the name of a PATH to the folder that is put before the names of its images."""
    image_field: Name | None = None
    """This column or field names the picture in a crowd's results, where several could."""
    label_field: Name | None = None
    """This VIA attribute or Label Studio control holds a region's label."""
    exif_frame: Literal["upright", "stored"] | None = None
    """This says which way up the boxes are, if a file gives a turned picture's size as stored."""
    yolo_classes: tuple[Name, ...] = ()
    """YOLO files that come with no list of classes have these."""
    yolo_rows: Literal["polygons", "keypoints"] | None = None
    """This says what YOLO rows with more numbers than a box are, if the files do not show it."""
    yolo_box: BoxLayout | None = None
    cvat_videos: dict[Name, Name] = Field(default_factory=dict)
    """This gives the real name of each video that a CVAT export leaves unnamed."""
    coco_rater: Name | None = None
    """This field names a box's rater, where none of the usual ones does."""
    coco_bbox: BoxLayout | None = None
    labelbox_empty: Literal["did-not-look", "saw-nothing"] | None = None
    """This says what an empty label means, if the export does not say which were skipped."""
    zooniverse_tools: dict[Name, Literal["circle", "triangle"]] = Field(default_factory=dict)
    """This says by label whether a tool draws circles or triangles, which Zooniverse writes alike.
    """
    csv: CsvSettings = Field(default_factory=CsvSettings)
    label_studio: LabelStudioSettings = Field(default_factory=LabelStudioSettings)
