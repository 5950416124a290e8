"""A YOLO data set names its classes in `classes.txt`, `obj.names` or `data.yaml`."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from council.errors import InputError
from gold.formats.readers.base import ReadContext
from gold.formats.sources import File, Source
from gold.formats.splits import split_named

_CLASS_LIST = re.compile(r"_?classes\.txt|labels\.txt|.*\.(names|labels|ya?ml)", re.IGNORECASE)
_YAML = (".yaml", ".yml")


class Classes(NamedTuple):
    names: dict[int, str]
    keypoints: bool = False
    """This says whether each row goes on with keypoints, which look just like a polygon."""
    task: str = ""
    """This is the task as Ultralytics calls it, such as `segment` or `obb`."""
    splits: Mapping[str, str] = {}
    """This gives the split of each folder that `data.yaml` names."""

    def split_of(self, folder: str) -> str | None:
        own = f"/{_folders(folder)}"
        return next((split for end, split in self.splits.items() if own.endswith(f"/{end}")), None)


def _folders(path: str) -> str:
    """Return what a split's folder of pictures and its folder of labels have in common."""
    parts = re.split(r"[\\/]", path)
    return "/".join(part for part in parts if part not in ("", ".", "..", "images", "labels"))


def is_class_list(file: File) -> bool:
    return _CLASS_LIST.fullmatch(file.name.rpartition("/")[2]) is not None


def class_list(file: File) -> Classes | None:
    """Read a file that lists classes. Return None for a YAML file that is about something else."""
    if file.suffix not in _YAML:
        return Classes({n: line.strip() for n, line in enumerate(file.text().splitlines())})
    import yaml  # Loading it would add to every `score`, and few need it.

    try:
        # This loader leaves `no` and `007` as text.
        about = yaml.load(file.text(), yaml.BaseLoader)
        if not isinstance(about, dict) or "names" not in about:
            return None
        given = about["names"]
        pairs = given.items() if isinstance(given, dict) else enumerate(given)
        if isinstance(given, str):
            raise TypeError
        folders = {
            _folders(path): split_named(split)
            for split in ("train", "val", "test")
            for path in ([about[split]] if isinstance(about.get(split), str) else ())
            if list(about.values()).count(path) == 1 and _folders(path)
        }
        listed = {int(n): name.strip() for n, name in pairs}
        return Classes(listed, "kpt_shape" in about, str(about.get("task", "")), folders)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(file.shown, None, " ".join(str(error).split())) from error
    except (TypeError, ValueError, AttributeError) as error:
        raise InputError(file.shown, "names", "must list the classes' names") from error


def class_lists(context: ReadContext) -> dict[str, Classes]:
    """Return each class list by its folder. The one under "" serves files with no list above them."""
    source = context.source
    lists = next(filter(None, map(_lists_among, _places_to_look(source))), {})
    if not lists and context.settings.yolo_classes:
        lists[""] = Classes(dict(enumerate(context.settings.yolo_classes)))
    if not lists:
        raise InputError(
            source.path,
            None,
            "YOLO files need their classes' names. Put classes.txt, obj.names or data.yaml with "
            "them, or set yolo_classes under [import] in council.toml",
        )
    every = list(lists.values())
    for classes in every:
        context.labels |= dict.fromkeys(_listed(classes).values())
    agreed = all(_listed(classes) == _listed(every[0]) for classes in every)
    lists.setdefault("", every[0] if agreed else Classes({}))
    return lists


def _places_to_look(source: Source) -> Iterator[list[File]]:
    """Yield the source's own files, then those in its folder and in the folders above `labels`."""
    if not source.is_one_file:
        yield source.files
    if source.is_archive:
        return
    for folder in (source.root, *source.root.parents[:2]):
        if folder == source.root or "labels" in source.root.relative_to(folder).parts:
            yield [File(str(p), p.name, str(p)) for p in folder.iterdir() if p.is_file()]


def _lists_among(files: list[File]) -> dict[str, Classes]:
    """Return each class list by its folder.

    Lists in one folder must agree, and YAML is preferred, since it says more.
    """
    lists: dict[str, Classes] = {}
    for file in filter(is_class_list, files):
        if classes := class_list(file):
            if _listed(lists.setdefault(file.folder, classes)) != _listed(classes):
                raise InputError(file.shown, None, "another class list beside it differs")
            if file.suffix in _YAML:
                lists[file.folder] = classes
    return lists


def _listed(classes: Classes) -> dict[int, str]:
    return {n: name for n, name in sorted(classes.names.items()) if name}
