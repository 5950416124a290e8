"""A release is checked from its folder alone, by its hashes and by deriving every record again."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from pydantic import ValidationError
from typing_extensions import TypedDict

from council.errors import CouncilError, InputError, describe
from gold import releases, workers
from gold.files import digest_of
from gold.records import decode, encode
from gold.releases import (
    EVIDENCE,
    GOLD,
    IMAGES,
    LEFT_OUT,
    MANIFEST,
    SUMS,
    Release,
    SealedImage,
    line_digest,
)
from gold.releases.counts import Counting, count_left_out
from gold.releases.evidence import Derived, Terms, derive
from gold.releases.manifest import Manifest, read_manifest

_Line = tuple[str, str | None]
"""A line is known by its digest and its image's key."""
_KEY = re.compile(rb'"key": ?("(?:[^"\\]|\\.)*")')
_decode_image = msgspec.json.Decoder(SealedImage).decode


class Problem(TypedDict):
    key: str | None
    """This names the image, if the problem concerns just one."""
    file: str
    problem: str


def problems(release: Release, pictures: Path | None = None) -> Iterator[Problem]:
    """Yield everything that is wrong with a release, and with the files in `pictures` if given."""
    folder = release.folder
    missing = [name for name in releases.SEALED if not (folder / name).is_file()]
    for name in missing:
        yield Problem(key=None, file=name, problem="the file is missing")
    if not missing:
        yield from _contents(release, pictures)
    for name in releases.SEALED:
        if name not in missing and not release.is_intact(name):
            yield Problem(key=None, file=name, problem=f"its hash is not the one in {SUMS}")
    listed = {name: release.sums.get(name, "") for name in releases.SEALED}
    if (folder / SUMS).read_bytes() != releases.sums_file(listed):
        yield Problem(key=None, file=SUMS, problem="it does not list exactly a release's files")
    if release.misnamed:
        cause = f"the folder's name is another ID than that of its content, {release.id}"
        yield Problem(key=None, file=SUMS, problem=cause)


def _lines(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from file


def _read_image(line: bytes) -> SealedImage | None:
    try:
        return _decode_image(line)
    except ValueError:
        return None


def _changed_lines(folder: Path) -> Iterator[Problem]:
    """Name the images whose lines are not those that images.jsonl lists, or not in its order."""
    entries = list(map(_read_image, _lines(folder / IMAGES)))
    if unread := entries.count(None):
        yield Problem(key=None, file=IMAGES, problem=f"{unread:,} of its lines cannot be read")
    for name, field in ((GOLD, "record"), (EVIDENCE, "evidence")):
        listed = [(getattr(image, field), image.key) for image in entries if image]
        present = [(line_digest(line), _key_in(line)) for line in _lines(folder / name)]
        for key, cause in _differences(listed, present):
            yield Problem(key=key, file=name, problem=cause)


def _differences(listed: Sequence[_Line], present: Sequence[_Line]) -> list[tuple[str | None, str]]:
    """Compare a file's lines with those listed, and return each differing key with its cause.

    One lost line shifts all that follow, so the order is checked only if every line is there.
    """
    is_listed, is_present = dict(listed), dict(present)
    gone = {
        key: "its line was changed or removed" for digest, key in listed if digest not in is_present
    }
    added = [
        (key, f"line {number} is not listed in {IMAGES}")
        for number, (digest, key) in enumerate(present, 1)
        if digest not in is_listed and key not in gone
    ]
    if gone or added:
        return [*gone.items(), *added]
    for ours, theirs in zip_longest(listed, present, fillvalue=("", None)):
        if ours[0] != theirs[0]:
            keys = dict.fromkeys((ours[1], theirs[1]))
            return [(key, "its line is out of place") for key in keys if key]
    return []


def _key_in(line: bytes) -> str | None:
    """Find the image's key in a line, even if the line as a whole is no longer JSON."""
    try:
        return msgspec.json.decode(match[1], type=str) if (match := _KEY.search(line)) else None
    except ValueError:
        return None


def _contents(release: Release, pictures: Path | None) -> Iterator[Problem]:
    """Derive every record again, and take the manifest's counts again."""
    folder = release.folder
    try:
        manifest = read_manifest(folder / MANIFEST)
        terms = Terms.of(manifest)
    except (InputError, ValidationError) as error:
        if isinstance(error, InputError) and release.is_intact(MANIFEST):
            raise
        cause = error.cause if isinstance(error, InputError) else describe(error)
        yield Problem(key=None, file=MANIFEST, problem=cause)
        yield from _changed_lines(folder)
        return
    counting, last, complete = Counting(terms), "", True
    rows = zip_longest(*(_lines(folder / name) for name in (IMAGES, GOLD, EVIDENCE)), fillvalue=b"")
    images = sum(1 for _ in _lines(folder / IMAGES))
    size = workers.batch_size((folder / EVIDENCE).stat().st_size / max(images, 1))
    batches = iter(lambda: list(islice(rows, size)), [])
    with workers.in_order(partial(_check, terms, pictures), batches, images // size) as results:
        for batch, checked in results:
            if checked is None:
                yield from _changed_lines(folder)
                return
            yield from checked.problems
            counting.merge(checked.counting)
            complete &= len(checked.keys) == len(batch)
            for key in checked.keys:
                if key <= last:
                    yield Problem(key=key, file=GOLD, problem="it is out of order, or there twice")
                last = key
    if complete and counting.result() != manifest.get("counts"):
        yield Problem(key=None, file=MANIFEST, problem="its counts are not those of the records")
    if not _left_out_agrees(folder, manifest):
        yield Problem(key=None, file=LEFT_OUT, problem="it does not give the manifest's counts")


class _Checked(NamedTuple):
    problems: list[Problem]
    counting: Counting
    keys: list[str]
    """The evidence of these images gave a record."""


def _check(
    terms: Terms, pictures: Path | None, rows: Sequence[tuple[bytes, bytes, bytes]]
) -> _Checked | None:
    """Check a batch of images, or return None if a line is not the one that images.jsonl lists."""
    images = []
    for listed, line, evidence in rows:
        image = _read_image(listed)
        digests = line_digest(line), line_digest(evidence)
        if not (image and line and evidence) or (image.record, image.evidence) != digests:
            return None
        images.append(image)
    checked = problems, counting, keys = _Checked([], Counting(terms), [])
    handfuls = workers.in_handfuls([evidence for _, _, evidence in rows])
    results = (result for lines in handfuls for result in _derived_or_why_not(lines, terms))
    for image, (_, line, _), derived in zip(images, rows, results, strict=True):
        if isinstance(derived, str):
            problems.append(Problem(key=image.key, file=EVIDENCE, problem=derived))
            continue
        case = derived.evidence.case
        keys.append(case.key)
        counting.add(derived)
        if (record := encode(derived.record) + b"\n") != line:
            cause = f"its evidence gives another record: {_first_difference(record, line)}"
            problems.append(Problem(key=image.key, file=GOLD, problem=cause))
        elif (image.key, image.sha256) != (case.key, derived.sha256):
            cause = "its key or picture is not the evidence's"
            problems.append(Problem(key=case.key, file=IMAGES, problem=cause))
        if pictures and image.sha256:
            problems += _picture(pictures / (case.image or case.key), image)
    return checked


def _derived_or_why_not(lines: Sequence[bytes], terms: Terms) -> Sequence[Derived | str]:
    try:
        return derive(lines, terms)
    except (ValidationError, CouncilError) as error:
        if len(lines) > 1:
            return [_derived_or_why_not([line], terms)[0] for line in lines]
        return [describe(error) if isinstance(error, ValidationError) else str(error)]


def _left_out_agrees(folder: Path, manifest: Manifest) -> bool:
    try:
        stated = manifest["left_out"]
        lines = map(releases.decode_left_out, _lines(folder / LEFT_OUT))
        return count_left_out(lines, stated["controls"]) == stated
    except (ValueError, KeyError, TypeError):
        return False


def _picture(path: Path, image: SealedImage) -> Iterator[Problem]:
    if not path.is_file():
        yield Problem(key=image.key, file=str(path), problem="its picture is missing")
    elif digest_of(path) != image.sha256:
        yield Problem(key=image.key, file=str(path), problem="its picture is not the sealed one")


def _first_difference(derived: bytes, sealed: bytes) -> str:
    try:
        return _walk(decode(derived), decode(sealed), "") or "it is written differently"
    except ValueError as error:
        return str(error)


def _walk(derived: Any, sealed: Any, path: str) -> str | None:
    if derived == sealed:
        return None
    if isinstance(derived, dict) and isinstance(sealed, dict):
        parts = [(derived.get(k), sealed.get(k), f"{path}.{k}") for k in derived | sealed]
    elif isinstance(derived, list) and isinstance(sealed, list) and len(derived) == len(sealed):
        parts = [(ours, sealed[n], f"{path}[{n}]") for n, ours in enumerate(derived)]
    else:
        return f"{path[1:]} should be {_brief(derived)}, and is {_brief(sealed)}"
    return next(filter(None, (_walk(*part) for part in parts)), None)


def _brief(value: Any) -> str:
    text = encode(value).decode()
    return f"a list of {len(value)}" if isinstance(value, list) and len(text) > 60 else text[:60]
