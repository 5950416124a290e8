"""A release's manifest.json says what it was made under, and gives its counts."""

from pathlib import Path
from typing import Any, NotRequired, cast

from typing_extensions import TypedDict

from council.errors import InputError
from council.quality import Quality
from council.rules import CURRENT
from council.seat_checks import SeatCheck
from council.spot_checks import SpotChecks
from gold.records import decode

FORMAT = 3
"""Format 1 names no rules, and has none of the fields that are marked `NotRequired` here."""


class LeftOutImage(TypedDict):
    """This is a line of left_out.jsonl."""

    key: str
    population: str
    method_id: str
    reasons: list[str]


class LeftOutCounts(TypedDict):
    unresolved: int
    unusable: int
    controls: int
    reasons: dict[str, int]


class ObjectCounts(TypedDict):
    settled_by: dict[str, int]
    shapes: dict[str, int]
    outvoted: int
    """A rater was outvoted over this many gold boxes."""
    dropped_unasked: int
    answers: int
    machine_boxes: int
    unchecked_boxes: int
    detectors: dict[str, int]
    """This counts the images that each detector checked."""


class Counts(TypedDict):
    images: int
    positives: int
    negatives: int
    boxes: int
    methods: dict[str, int]
    populations: dict[str, dict[str, int]]
    raters: int
    pictures_hashed: int
    reviews_with_votes_seen: int
    labels: dict[str, int]
    splits: dict[str, int]
    imported: dict[str, int]
    reviews: dict[str, int]
    council_rules: dict[str, int]
    cast_by: dict[str, int]
    ratings: NotRequired[dict[str, int]]
    """From format 3 on, this counts the gold images that are rated on each scale."""
    objects: NotRequired[ObjectCounts]
    seat_checks: NotRequired[list[SeatCheck]]


class Manifest(TypedDict):
    format: int
    rules: NotRequired[dict[str, Any]]
    policy: dict[str, Any]
    seats: list[dict[str, str | bool]]
    """These three are a `Rules`, a `Policy` and each `Seat`, as JSON."""
    redacted: bool
    labels: list[str]
    suggested_pairs: list[dict[str, Any]]
    counts: Counts
    left_out: LeftOutCounts
    excluded_raters: NotRequired[list[str]]
    spot_checks: NotRequired[SpotChecks]
    quality: NotRequired[Quality]
    """From format 3 on, this holds the findings on quality, with no date or name."""
    withheld: NotRequired[dict[str, int]]


def read_manifest(path: Path) -> Manifest:
    try:
        manifest = decode(path.read_bytes())
    except ValueError as error:
        raise InputError(path, None, str(error)) from error
    if (stated := manifest.get("format")) not in range(1, FORMAT + 1):
        cause = f"its format is {stated!r}, and this council reads up to {FORMAT}"
        raise InputError(path, None, f"{cause}. Upgrade vlm-council")
    version = rules.get("version") if isinstance(rules := manifest.get("rules"), dict) else None
    if isinstance(version, int) and version > CURRENT.version:
        cause = f"its rules are of version {version}, and this council has up to {CURRENT.version}"
        raise InputError(path, None, f"{cause}. Upgrade vlm-council")
    return cast(Manifest, manifest)
