"""An image's split may be given by a data set's folders, file names or lists of images."""

import re
from collections import defaultdict
from functools import lru_cache
from pathlib import Path
from posixpath import basename
from typing import NamedTuple

from gold.formats import names
from gold.formats.readers.base import ImageEntry, ReadContext
from gold.formats.sources import File

_WORDS = r"(?:(?P<train>train(?:ing)?)|(?P<validation>val(?:id(?:ation)?)?)|(?P<test>test(?:ing)?))"
_FOLDER = re.compile(rf"(?:obj_)?{_WORDS}(?:[_ -]?(?:\d{{4}}|set|data|images|labels))?", re.I)
_IN_A_NAME = re.compile(rf"(?<![^_. -]){_WORDS}(?:\d{{4}})?(?![^_. -])", re.I)
_LIST = re.compile(rf"(^|/)(trainval|{_WORDS}(\d{{4}})?)\.txt$", re.I)
_GENERIC_NAME = re.compile(r"_?(annotations|labels|labeltxt)(\.\w+)*", re.I)


class _Split(NamedTuple):
    split: str
    word: str
    """The data set spells the split's name in this way."""


def split_named(word: str) -> str:
    """Return our name for a split: `Train` gives `train` and `val2017` gives `validation`.

    Any other name stays as it is.
    """
    match = _FOLDER.fullmatch(word)
    return str(match.lastgroup) if match else word


def without_split_folders(name: str) -> str:
    *folders, last = name.split("/")
    return "/".join([*(folder for folder in folders if not _FOLDER.fullmatch(folder)), last])


def assign(context: ReadContext) -> None:
    """Give a split to the entries that state none, and keep one name in two splits apart."""
    if not (entries := [entry for entry in context.entries if "split" not in entry.fields]):
        return
    files = {file.shown: file for file in context.files}
    splits = _splits_of(context, entries, files)
    if any(splits) and not all(splits):
        example = entries[splits.index(None)].name
        context.ledger.note("images in none of the data set's splits", example, splits.count(None))
    by_name: dict[str, list[tuple[ImageEntry, _Split]]] = defaultdict(list)
    for entry, named in zip(entries, splits, strict=True):
        if named:
            entry.fields = {**entry.fields, "split": named.split}
            context.ledger.note(f"images in the split {named.split!r}", entry.at.file)
            by_name[entry.name].append((entry, named))
    for name, group in by_name.items():
        if len(group) > 1 and len({named.split for _, named in group}) > 1:
            for entry, named in group:
                entry.name = f"{named.word}/{name}"
                if not entry.picture and (file := files.get(entry.at.file)):
                    entry.picture = context.beside(file, name, f"images/{name}")


def _splits_of(
    context: ReadContext, entries: list[ImageEntry], files: dict[str, File]
) -> list[_Split | None]:
    """Return each entry's split, by its file's folder or name, a list of images, or its own folder."""
    listed, inside = _listed(context), not context.source.is_one_file
    splits = []
    for entry in entries:
        file = files.get(entry.at.file) if inside else None
        named = file and _of_folder(file.folder)
        if file and not named and not context.file_per_image:
            named = _of(_IN_A_NAME.search(basename(file.base)))
        if listed and not named:
            named = listed.get(names.stem(names.tidy(entry.name)))
        splits.append(named or _of_folder(entry.name.replace("\\", "/").rpartition("/")[0]))
    distinct = set(filter(None, splits))
    if len({named.split for named in distinct}) > 1:
        return splits
    # One word alone may be a class, as in `train/` beside `bus/`. And CVAT's YOLO export puts
    # everything in `obj_train_data` and `train.txt`.
    is_default = any(n.split == "train" and (listed or "obj_" in n.word) for n in distinct)
    if is_default or not (inside and all(splits)):
        return [_of_path(context.source.path)] * len(entries)
    return splits


def _of(match: re.Match[str] | None) -> _Split | None:
    return _Split(str(match.lastgroup), match[0]) if match else None


@lru_cache(maxsize=1024)
def _of_folder(path: str) -> _Split | None:
    """Return the split of the innermost folder that is named for one."""
    return _of(next(filter(None, map(_FOLDER.fullmatch, reversed(path.split("/")))), None))


def _listed(context: ReadContext) -> dict[str, _Split | None]:
    """Return the split of each image's stem, from lists such as VOC's `ImageSets/Main/val.txt`."""
    if not context.file_per_image or context.source.is_one_file:
        return {}
    lists = [file for file in context.source.files if _LIST.search(file.name)]
    lists = [file for file in lists if "ImageSets/Main/" in file.name] or lists
    if any(basename(file.name).lower().startswith("val") for file in lists):
        lists = [file for file in lists if not file.base.lower().endswith("trainval")]
    listed: dict[str, _Split | None] = {}
    for file in lists:
        named = _of_folder(basename(file.base).lower().replace("trainval", "train"))
        for line in file.text().splitlines():
            stem = names.stem(names.tidy(line))
            # An image in two lists is in neither split.
            listed[stem] = named if listed.get(stem, named) == named else None
    return listed


def _of_path(path: Path) -> _Split | None:
    """Return the split in the name of the PATH or its folder, if the layout confirms that it is one."""
    path = path.absolute()
    if path.name.lower().startswith("instances_") and (match := _IN_A_NAME.search(path.name)):
        return _of(match)
    if match := _IN_A_NAME.search(path.name):
        before, after = path.name[: match.start()], path.name[match.end() :]
        if _has_sibling(path, str(match.lastgroup), before, after):
            return _of(match)
    named = _of_folder(path.parent.name)
    if named and (_GENERIC_NAME.fullmatch(path.name) or _has_sibling(path.parent, named.split)):
        return named
    return None


def _has_sibling(path: Path, split: str, before: str = "", after: str = "") -> bool:
    """Say whether something beside it has the same name, with another split's word in it."""
    for other in path.parent.glob("*"):
        if other.name.startswith(before) and other.name.endswith(after):
            named = _of_folder(other.name.removeprefix(before).removesuffix(after))
            if named and named.split != split:
                return True
    return False
