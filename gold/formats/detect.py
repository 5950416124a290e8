"""This module tells which format a PATH is in, and which of its files hold the annotations."""

import re
from collections import defaultdict

from council.errors import InputError
from gold.formats.file_head import FileHead
from gold.formats.ledger import Ledger
from gold.formats.readers.yolo import is_note
from gold.formats.readers.yolo_classes import is_class_list
from gold.formats.registry import Format, format_named, formats
from gold.formats.settings import CsvSettings
from gold.formats.sources import ARCHIVE_SUFFIXES, File, Source
from gold.formats.unsupported import is_other_coco, refusal

_ByFormat = dict[str, list[File]]


def recognise(
    source: Source, named: str | None, settings: CsvSettings, ledger: Ledger
) -> tuple[str, list[File]]:
    """Return the name of a PATH's format, and its files.

    `named` is what the user said with --format.
    """
    wanted = format_named(named) if named else None
    if source.is_one_file:
        return _of_one_file(FileHead(source.files[0], settings), wanted), source.files
    by_format = _by_format(source, settings, wanted)
    if wanted:
        # Where nothing is recognised, the reader that the user asked for says what is wrong.
        fitting = [] if by_format else [f for f in source.files if f.suffix in wanted.suffixes]
        files = by_format.get(wanted.name, fitting)
        by_format = {wanted.name: files} if files else {}
    if not by_format:
        raise _nothing_read(source, settings, wanted)
    if len(by_format) > 1:
        advice = "Give each its own PATH, or choose with --format"
        raise InputError(
            source.path, None, f"it holds several formats: {_listed(by_format)}. {advice}"
        )
    name, files = by_format.popitem()
    chosen, like = set(files), (*formats()[name].suffixes, *ARCHIVE_SUFFIXES)
    for file in source.files:
        if file.suffix in like and file not in chosen and not is_class_list(file):
            ledger.leave_out("files", f"not read as {name}", file.shown)
    return name, files


def _listed(by_format: dict[str, list[File]]) -> str:
    return ", ".join(f"{name} ({files[0].name})" for name, files in by_format.items())


def _format_of(head: FileHead) -> str | None:
    name = next((name for name, own in formats().items() if own.recognises(head)), None)
    return None if name == "coco" and is_other_coco(head) else name


def _of_one_file(head: FileHead, wanted: Format | None) -> str:
    file = head.file
    if wanted and wanted.recognises(head):
        return wanted.name
    if name := _format_of(head):
        if wanted:
            raise InputError(
                file.shown, None, f"this is {name}, not {wanted.name}. Leave out --format"
            )
        return name
    if cause := refusal(head):
        raise InputError(file.shown, None, cause)
    if wanted:
        return wanted.name
    if name := _by_suffix(head):
        return name
    raise InputError(file.shown, None, _unknown(head))


def _by_suffix(head: FileHead) -> str | None:
    """Guess that a file is a table or YOLO text by its suffix.

    These have no mark of their own, so their readers must say what is wrong with such a file.
    """
    if head.is_json or head.root:
        return None
    if head.file.suffix == ".txt":
        return "yolo" if re.match(r"$|-?\d", head.text) else None
    return "csv" if head.file.suffix in formats()["csv"].suffixes else None


def _unknown(head: FileHead) -> str:
    if head.text.strip() in ("", "[]", "{}"):
        return "it holds no images"
    seen = f"XML that starts with <{head.root}>" if head.root else "its format"
    if head.fields:
        seen = f"JSON with the fields {', '.join(list(head.fields)[:6])[:200]}"
    return f"{seen} is not recognised. These are read: {', '.join(formats())}"


def _by_format(source: Source, settings: CsvSettings, wanted: Format | None) -> _ByFormat:
    """Sort a folder's files by format. A file that shows none joins the others of its suffix."""
    by_format, unclaimed = _recognised(source, settings, wanted)
    if len(by_format) > 1 and not _has_class_list(source):
        by_format.pop("yolo", None)  # Any data set may have a few text files.
    # An empty label file, or one with a bad first row, belongs with the others.
    text, rows = "dota" if "dota" in by_format else "yolo", unclaimed[".txt", "yolo"]
    if text in by_format or (not by_format and not all(map(is_note, rows))):
        files = by_format[text] + rows + unclaimed[".txt", None]
        by_format[text] = sorted(files, key=lambda file: (is_note(file), file.name))
    tables = [file for (_, name), files in unclaimed.items() if name == "csv" for file in files]
    return dict(by_format) or ({"csv": tables} if tables else {})


def _recognised(
    source: Source, settings: CsvSettings, wanted: Format | None
) -> tuple[_ByFormat, dict[tuple[str, str | None], list[File]]]:
    """Return the files whose content shows their format, and the rest by suffix and likely format."""
    suffixes = {s for own in ([wanted] if wanted else formats().values()) for s in own.suffixes}
    alike: dict[tuple[str, str], list[File]] = defaultdict(list)
    for file in source.files:
        if (suffix := file.suffix) in suffixes:
            alike[file.folder, suffix].append(file)
    by_format: _ByFormat = defaultdict(list)
    unclaimed: dict[tuple[str, str | None], list[File]] = defaultdict(list)
    for (_, suffix), files in alike.items():
        for n, file in enumerate(files):
            head = FileHead(file, settings)
            name = _format_of(head)
            if name and suffix in (".txt", ".xml") and formats()[name].file_per_image:
                # Its reader passes over strays, which saves opening thousands of files twice.
                by_format[name] += files[n:]
                break
            if name:
                by_format[name].append(file)
            elif suffix in (".json", ".xml") and not head.text:
                raise InputError(file.shown, None, "it is empty")
            elif not refusal(head):
                unclaimed[suffix, _by_suffix(head)].append(file)
    return by_format, unclaimed


def _has_class_list(source: Source) -> bool:
    is_voc = any("ImageSets/" in file.name for file in source.files)
    return not is_voc and any(map(is_class_list, source.files))


def _nothing_read(source: Source, settings: CsvSettings, wanted: Format | None) -> InputError:
    """Return the error for a folder with no readable annotations. It says what the folder holds."""
    if wanted and (by_format := _by_format(source, settings, None)):
        return InputError(source.path, None, f"it holds {_listed(by_format)}, not {wanted.name}")
    heads = [FileHead(file, settings) for file in source.files[:200] if not is_note(file)]
    for head in heads:
        if cause := refusal(head):
            return InputError(head.file.shown, None, cause)
    for head in heads:
        if head.is_json or head.root or head.file.suffix == ".txt":
            return InputError(head.file.shown, None, _unknown(head))
    return InputError(
        source.path, None, f"it holds no {wanted.name if wanted else 'annotation'} files"
    )
