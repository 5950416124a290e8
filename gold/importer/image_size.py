"""An image's picture and size are chosen from the disk, the imported files and the project."""

from functools import cached_property

from council.errors import InputError
from gold import images
from gold.formats.finder import is_file
from gold.formats.readers.base import ImageEntry
from gold.formats.shapes import Size
from gold.importer.intake import NO_PICTURE, Intake
from gold.importer.join_by_name import JoinedImage
from gold.store import pictures
from gold.store.staging import StagedImage


class ImageSize:
    """This holds the upright size that an image's boxes are converted to, and its picture."""

    def __init__(self, intake: Intake, joined: JoinedImage, image: StagedImage) -> None:
        entries, old = [entry for _, entry in joined.entries], image.case
        self.copies = joined.copies
        self.picture = _picture(intake, joined, image.key, entries)
        self.size: Size | None = None
        if self.picture:
            image.picture, stamp = self.picture, pictures.stamp_of(self.picture)
            try:
                known = image.before and pictures.measured_size(intake.store, image.key, stamp)
                self.size = known or images.upright_size(self.picture)
                image.measured = stamp, *self.size
            except InputError as error:
                intake.ledger.note("pictures that cannot be read", str(error))
        self.from_picture = self.size is not None
        # Boxes in pixels that state no image size are taken to be in the image's stored size.
        is_stated = intake.options.replace or any(entry.size or entry.full for entry in entries)
        old_size = (old.width, old.height) if old and old.width and old.height else None
        if old_size and not is_stated:
            self.size = old_size
        if self.size is None:
            # A size that goes with percentages may be that of a smaller copy, so it counts last.
            stated = [entry.size for entry in entries if not entry.full]
            self.size = next(filter(None, [*stated, old_size, *(e.size for e in entries)]), None)

    @cached_property
    def orientation(self) -> int:
        """Return the picture's EXIF orientation. Few entries need it, so it is read on demand."""
        return images.header(self.picture)[1] if self.picture and self.from_picture else 1

    def fits(self, entry: ImageEntry) -> bool:
        if entry.size is None or self.size is None or entry.size == self.size:
            return True
        (width, height), (own_width, own_height) = self.size, entry.size
        if entry.full and abs(own_width * height / (own_height * width) - 1) < 0.02:
            return True
        return entry.size == self.size_of_copy(entry)

    def size_of_copy(self, entry: ImageEntry) -> Size | None:
        """Return the size of the copy that the entry was drawn on, if it was drawn on a copy."""
        if entry.picture is None or entry.picture not in self.copies:
            return None
        return images.upright_size(entry.picture) if self.from_picture else None

    def is_sideways(self, entry: ImageEntry) -> bool:
        """Say whether the entry gives a turned picture's size as it is stored."""
        return self.size is not None and entry.size == self.size[::-1] and self.orientation > 4


def _picture(
    intake: Intake, joined: JoinedImage, key: str, entries: list[ImageEntry]
) -> str | None:
    """Return the image's picture file. The one that the project already has is kept while it exists."""
    stored = joined.picture if joined.key and joined.picture and is_file(joined.picture) else None
    path = stored
    for entry in entries:
        path = path or entry.picture
        if not (path and entry.picture) or entry.picture == path:
            continue
        if images.look_alike(path, entry.picture):
            if entry.name in joined.other_names:
                joined.copies.append(entry.picture)
            elif intake.options.replace and path == stored and entry.picture not in joined.copies:
                path, stored = entry.picture, None
            continue
        error = entry.at.error(
            f"{entry.picture} and {path} are different pictures, but both go by the name "
            f"{key!r}. Give names with their folders; or, if the picture has been "
            "exchanged, import all of its annotations with --replace"
        )
        if not (intake.options.replace and path == stored):
            raise error
        path, stored, intake.outdated[key] = entry.picture, None, error
    if path is None:
        intake.ledger.note(NO_PICTURE, f"{entries[0].at} ({joined.name})")
    return path
