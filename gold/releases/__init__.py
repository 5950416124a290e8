"""This module reads sealed releases, whose folder docs/releases.md describes.

release = releases.find(project.store)          # the latest; or give an ID, its start, or a folder
for record in release.records(): ...
"""

import re
from collections.abc import Iterator
from functools import cached_property
from hashlib import sha256
from os import PathLike
from pathlib import Path
from typing import cast

import msgspec

from council.errors import ConflictError, CouncilError, InputError, NotFoundError
from council.evidence import Evidence
from council.policy import Policy
from council.record import GoldRecord
from gold.clock import now
from gold.files import digest_of
from gold.records import decode, encode
from gold.releases.evidence import SealedEvidence, Terms
from gold.releases.manifest import LeftOutImage, Manifest, read_manifest
from gold.store import Store, history

GOLD, EVIDENCE, IMAGES, LEFT_OUT = "gold.jsonl", "evidence.jsonl", "images.jsonl", "left_out.jsonl"
MANIFEST, CARD, SUMS = "manifest.json", "README.md", "SHA256SUMS"
SEALED = (CARD, EVIDENCE, GOLD, IMAGES, LEFT_OUT, MANIFEST)
"""SHA256SUMS lists these files. The release's ID is the start of that file's own hash."""
ID = re.compile(r"[0-9a-f]{20}")
NAME = re.compile(r"\w[\w.+-]{0,63}")
LIKE_AN_ID = re.compile(r"(?=.*[a-f])[0-9a-f]{6,20}")
"""A name is looked up before an ID, so none may hide one. Years and dates are fine as names."""

decode_left_out = msgspec.json.Decoder(LeftOutImage).decode


def decode_record(line: bytes) -> GoldRecord:
    """Decode a record without validating it, since imported gold's edit summary may hold anything."""
    return cast(GoldRecord, decode(line))


class SealedImage(msgspec.Struct, gc=False):
    """This is a line of images.jsonl, which has the same order as the gold and the evidence."""

    key: str
    sha256: str | None
    """This is the hash of the picture's file, or None if the project had no picture."""
    record: str
    evidence: str
    """These two are the `line_digest` of the image's lines in gold.jsonl and evidence.jsonl."""


def line_digest(line: bytes) -> str:
    return sha256(line).hexdigest()[:32]


def sums_file(digests: dict[str, str]) -> bytes:
    """List hashes as `sha256sum` does, so that anyone can check them without this package."""
    return "".join(f"{digest}  {name}\n" for name, digest in digests.items()).encode()


class Release:
    """This reads a release's folder, wherever it is. No file is read before its hash is checked."""

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder)
        if not (self.folder / SUMS).is_file():
            raise NotFoundError(f"{folder} is not a release: it has no {SUMS}")
        sums = (self.folder / SUMS).read_bytes()
        self.id = sha256(sums).hexdigest()[:20]
        self.sums = {line[66:]: line[:64] for line in sums.decode(errors="replace").splitlines()}
        self._checked: set[str] = set()

    @property
    def misnamed(self) -> bool:
        """Say whether the folder is named for an ID that is not its content's."""
        name = self.folder.resolve().name
        return name != self.id and ID.fullmatch(name) is not None

    def is_intact(self, name: str) -> bool:
        path = self.folder / name
        if name not in self._checked and path.is_file() and digest_of(path) == self.sums.get(name):
            self._checked.add(name)
        return name in self._checked

    def path(self, name: str = GOLD) -> Path:
        if self.misnamed or not self.is_intact(name):
            raise InputError(
                self.folder / (SUMS if self.misnamed else name),
                None,
                "it has changed since it was sealed; `council verify` says where",
            )
        return self.folder / name

    @cached_property
    def manifest(self) -> Manifest:
        return read_manifest(self.path(MANIFEST))

    @cached_property
    def policy(self) -> Policy:
        return Policy.model_validate(self.manifest["policy"])

    def lines(self, name: str = GOLD) -> Iterator[bytes]:
        """Yield a file's lines in key order, each with its newline."""
        with self.path(name).open("rb") as file:
            yield from file

    def records(self) -> Iterator[GoldRecord]:
        return map(decode_record, self.lines())

    def evidence(self) -> Iterator[Evidence]:
        """Yield the evidence of each record, in the order of the records."""
        terms = Terms.of(self.manifest)
        for line in self.lines(EVIDENCE):
            yield SealedEvidence.model_validate_json(line).as_evidence(terms)

    def left_out(self) -> Iterator[LeftOutImage]:
        return map(decode_left_out, self.lines(LEFT_OUT))

    def images(self) -> Iterator[SealedImage]:
        return map(msgspec.json.Decoder(SealedImage).decode, self.lines(IMAGES))


def home(store: Store) -> Path:
    return store.path.parent / "releases"


def sealed_at(store: Store) -> dict[str, str]:
    """Return the time at which each release was first sealed. The latest release comes last.

    A release itself holds no date and no name, so that the same evidence gives the same ID.
    """
    return decode(store.get("releases") or "{}")


def names(store: Store) -> dict[str, str]:
    """Return each name that was given to a release, with that release's ID."""
    return decode(store.get("release names") or "{}")


def give_name(store: Store, gold_id: str, name: str) -> None:
    """Name a release, inside `store.writing()`. A name is never taken from another release."""
    if (
        not NAME.fullmatch(name)
        or name.casefold() == "latest"
        or LIKE_AN_ID.fullmatch(name.lower())
    ):
        raise CouncilError(
            f"{name!r} cannot name a release. Use letters, digits, dots and dashes, as in v1.2, "
            "and neither 'latest' nor what could be the start of an ID"
        )
    if (owner := _named(store, name)) is None:
        store.set("release names", encode(names(store) | {name: gold_id}).decode())
    elif owner != gold_id:
        raise ConflictError(f"{name!r} is the name of release {owner}. Choose another for this one")


def _named(store: Store, name: str) -> str | None:
    return {given.casefold(): gold_id for given, gold_id in names(store).items()}.get(
        name.casefold()
    )


def note_sealed(store: Store, gold_id: str) -> None:
    """Make a release the latest, and note how far the history has come, inside `store.writing()`."""
    times = sealed_at(store)
    times[gold_id] = times.pop(gold_id, now())
    store.set("releases", encode(times).decode())
    last = max((change.number for change in history.entries(store)), default=0)
    store.set(f"history at {gold_id}", str(last))


def changes_between(store: Store, one: str, other: str) -> list[history.Change]:
    """Return the project's changes between two of its releases. No release or ID includes them."""
    if not sealed_at(store).keys() >= {one, other}:
        return []
    first, last = sorted(int(store.get(f"history at {name}") or 0) for name in (one, other))
    return [change for change in history.entries(store) if first < change.number <= last]


def ids(store: Store) -> list[str]:
    """List the releases' IDs, oldest first.

    Those that were copied in come before the project's own.
    """
    there = {p.parent.name for p in home(store).glob(f"*/{SUMS}") if ID.fullmatch(p.parent.name)}
    own = sealed_at(store)
    return sorted(there - own.keys()) + [name for name in own if name in there]


def find(store: Store, name: str | PathLike[str] | None = None) -> Release:
    """Find a release by its name, its ID, the start of its ID or its folder. None is the latest."""
    known = ids(store)
    if name is None or name == "latest":
        if not known:
            raise NotFoundError("there is no release yet; `council release` seals the gold")
        return Release(home(store) / known[-1])
    start = _named(store, str(name)) or str(name).lower()
    matches = [gold_id for gold_id in known if gold_id.startswith(start)]
    if len(matches) > 1:
        raise CouncilError(f"{str(name)!r} is the start of several releases: {', '.join(matches)}")
    if matches:
        return Release(home(store) / matches[0])
    if Path(name).is_dir():
        return Release(name)
    there = f"there is {', '.join(known)}" if known else "`council release` seals the first"
    raise NotFoundError(f"no release or folder is named {str(name)!r}; {there}")
