"""This module decides which picture is meant, in formats that keep one file for each image."""

from collections import Counter
from collections.abc import Sequence
from posixpath import basename
from typing import NamedTuple

from gold.formats import names
from gold.formats.readers.base import ImageEntry, ReadContext
from gold.formats.sources import File
from gold.formats.splits import without_split_folders


class Stated(NamedTuple):
    """This is an entry under its file's name, with what the file itself says of its picture."""

    entry: ImageEntry
    name: str
    folder: str = ""


def reconcile(context: ReadContext, files: Sequence[Stated]) -> list[ImageEntry]:
    """Name each entry after its file, or after the picture that the file names.

    Files are often renamed while the name inside is not. The pictures on disk then decide.
    """
    stated = Counter((own, folder) for _, own, folder in files)
    by_name = Counter(own for _, own, _ in files)
    for entry, own, folder in files:
        by_file = entry.name
        if not own:
            continue
        if names.stem(own) == names.stem(by_file):
            by_file = names.split(by_file)[0] + own[len(names.split(own)[0]) :]
            entry.name = own if "/" in own and not names.is_local(own) else by_file
            continue
        name = f"{folder}/{own}" if by_name[own] > 1 and folder else own
        inner, outer = context.find(name, entry.at), context.find(by_file, entry.at)
        if inner and outer and inner != outer:
            cause = f"it says that it is of {own}, but its own name is that of {outer}. Correct one"
            raise entry.at.error(cause)
        if not outer and stated[own, folder] == 1:
            entry.name = name
        else:
            cause = "files matched by their own name, not by the picture that they name"
            context.ledger.note(cause, str(entry.at))
    return [entry for entry, _, _ in files]


def text_file_names(context: ReadContext, files: Sequence[File], holder: str) -> list[str]:
    """Return the image of each label file.

    Its split's folder is part of the name only where it must be.
    """
    full = context.source.image_names(files, holder)
    short = [without_split_folders(name) for name in full]
    times = Counter(short)
    return [brief if times[brief] == 1 else name for name, brief in zip(full, short, strict=True)]


def trainers_picture(context: ReadContext, file: File, holder: str) -> str | None:
    """Return the picture where YOLO trainers look: beside the file, or with `images` for `holder`."""
    root, base = context.source.root, file.base
    before, swapped, after = f"/{base}".rpartition(f"/{holder}/")
    wanted = [f"{before}/images/{after}"[1:], after] if swapped else [base]
    stem, suffix = names.split(base.rpartition("/")[2])
    for finder in context.finders:
        listed = finder.by_stem.get(stem, {}) if finder.search and not suffix else None
        for name in wanted:
            if listed is None:
                paths = [path] if (path := finder.as_named(name)) else []
            else:
                paths = [path for own, path in listed.items() if own.rpartition(".")[0] == name]
            if len(paths) == 1:
                return paths[0]
    if not context.source.is_archive and holder in root.parts[-2:]:
        up = "../images" if root.name == holder else f"../../images/{root.name}"
        return context.finders[-1].as_named(f"{up}/{base}")
    return None


def voc_picture(context: ReadContext, file: File, name: str) -> str | None:
    """Return the picture in `JPEGImages`. Some tools keep previews of the same name elsewhere."""
    above, inside, below = f"/{file.name}".rpartition("/Annotations/")
    if not inside or context.has_images_folder:
        return None
    folder = below.removesuffix(basename(below))
    return context.finders[0].as_named(f"{above}/JPEGImages/{folder}{basename(name)}"[1:])
