"""This module finds a named picture on disk."""

import os
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from council.errors import InputError
from gold.formats import names
from gold.formats.sources import walk

is_file = os.path.isfile
"""Unlike `Path.is_file`, this never raises, whatever the name."""


class Finder:
    """A finder looks under one folder, and lists it only once a name is not found as it stands."""

    def __init__(self, root: Path, *, search: bool = True, confined: bool = False) -> None:
        """Look under `root`. With `confined`, no name may lead out of it.

        It is for names that the user did not write.
        """
        self.root, self.search, self.confined = root, search, confined
        self._prefix = f"{root}{os.sep}"

    def expected(self, name: str) -> str | None:
        """Return where a picture of this name would be, whether or not it is there."""
        if not names.is_local(name):
            return self._prefix + name
        return None if self.confined else os.path.normpath(self.root / name)

    def as_named(self, name: str) -> str | None:
        """Return the picture at exactly this path. A name with no suffix must match just one file."""
        if (path := self.expected(name)) is None:
            return None
        if is_file(path):
            return path
        suffixes = () if names.is_picture(name) else names.PICTURE_SUFFIXES
        if self.search and suffixes and not names.is_local(name):
            group = self.by_stem.get(names.stem(name), {})
            paths = [path for own, path in group.items() if names.split(own)[0] == name]
        else:
            paths = [path + suffix for suffix in suffixes if is_file(path + suffix)]
            paths = paths or [path + s.upper() for s in suffixes if is_file(path + s.upper())]
        return paths[0] if len(paths) == 1 else None

    def find(self, name: str, file: object, place: str | None) -> str | None:
        if path := self.as_named(name):
            return path
        if not self.search:
            return None
        paths = self.by_stem.get(names.stem(name), {})
        matches = names.closest(name, paths)
        if len(matches) > 1:
            raise ambiguous(name, matches, file, place)
        return paths[matches[0]] if matches else None

    def find_ignoring_punctuation(self, name: str) -> str | None:
        """Return the one picture whose name differs from this only in spaces and punctuation."""
        paths = self._by_letters.get(names.letters_only(name), []) if self.search else []
        return paths[0] if len(paths) == 1 else None

    def name_of(self, path: str) -> str | None:
        """Return a picture's name within the folder, if it is inside."""
        return names.tidy(path[len(self._prefix) :]) if path.startswith(self._prefix) else None

    @cached_property
    def by_stem(self) -> dict[str, dict[str, str]]:
        paths: dict[str, dict[str, str]] = defaultdict(dict)
        for path, name in walk(self.root):
            if names.is_picture(name):
                paths[names.stem(name)][name] = path
        return paths

    @cached_property
    def _by_letters(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for group in self.by_stem.values():
            for name, path in group.items():
                paths[names.letters_only(name)].append(path)
        return paths


def ambiguous(name: str, matches: list[str], file: object, place: str | None) -> InputError:
    either = " or ".join(map(repr, matches[:4]))
    return InputError(file, place, f"{name!r} could be {either}. Give the image's whole name")
