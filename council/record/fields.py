"""These are the fields of a gold record, which is a plain dict and one line of `council export`."""

from collections.abc import Sequence
from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from council.cases import Box, Population, Ratings, SettledBy
from council.geometry import XYXY
from council.objects.model import Kind
from council.shapes import Mask, Polygon, Rotated


class MaskFields(TypedDict):
    size: tuple[int, int]
    counts: str


class BoxFields(TypedDict):
    """A record holds a `Box` without the fields that it does not use."""

    label: str
    xyxy: XYXY
    crowd: NotRequired[bool]
    source: NotRequired[Literal["drawn", "machine"]]
    score: NotRequired[float]
    area: NotRequired[float]
    track_id: NotRequired[str]
    attributes: NotRequired[dict[str, Any]]
    polygon: NotRequired[Polygon]
    rotated: NotRequired[Rotated]
    mask: NotRequired[MaskFields]
    settled_by: NotRequired[SettledBy]
    support: NotRequired[int]
    chance: NotRequired[float]
    unchecked: NotRequired[bool]


def as_box(fields: BoxFields) -> Box:
    """Make a `Box` of the fields of a record that was read as JSON, which has lists for tuples."""
    given: dict[str, Any] = dict(fields)
    if "rotated" in fields:
        given["rotated"] = tuple(fields["rotated"])
    if mask := fields.get("mask"):
        given["mask"] = Mask((mask["size"][0], mask["size"][1]), mask["counts"])
    return Box(**given)


class Resolution(TypedDict):
    method_id: str
    method_name: str
    method_version: str
    origin: str | None


class RaterFields(TypedDict):
    """A record names a rater by a public annotation ID and, as a rule, a pseudonym."""

    annotation_id: str
    annotator: str | None


class JudgeFields(TypedDict):
    model: str
    provider: str
    status: Literal["answered", "refused", "not_asked"]
    cast_by: NotRequired[str]
    run_id: NotRequired[str]
    prompt_version: NotRequired[str | None]
    advises: NotRequired[bool]


class SourceProposal(TypedDict):
    id: str
    label: str
    xyxy: XYXY
    group: str
    status: str
    annotation_id: NotRequired[str]
    annotator: NotRequired[str | None]
    """Under the published routes a proposal is one rater's box, and these two say whose."""
    drawn_by: NotRequired[list[str]]
    """Under the object rules it stands for all who drew it so, by annotation ID."""
    source: NotRequired[Literal["machine"]]


class Lock(TypedDict):
    id: str
    partners: list[str]


class HumanAgreements(TypedDict):
    label_mapping: dict[str, str]
    locked_instances: list[Lock]


class BoxVote(TypedDict):
    vote: str
    replaced_by: list[str]
    score: NotRequired[float]


class SeatVote(TypedDict):
    judge: int
    status: Literal["voted", "abstained", "not_asked"]
    why: NotRequired[str]
    presence: NotRequired[str]
    proposals: NotRequired[dict[str, BoxVote]]


class DecisionFields(TypedDict):
    step: str
    outcome: str
    rule: str
    proposals: list[str]
    judges: list[int]


class LabelDecisions(TypedDict):
    all_human: bool
    ballots: list[SeatVote]
    decisions: list[DecisionFields]


class Proceedings(TypedDict, total=False):
    """This says what the judges were asked, how each voted and what followed.

    The labels are those that the judges saw.
    """

    judges: list[JudgeFields]
    source_proposals: list[SourceProposal]
    human_agreements: HumanAgreements
    label_decisions: dict[str, LabelDecisions]
    replay_source: dict[Literal["run_id"], str]


class Outvoted(TypedDict):
    box: int
    """This is a position in the record's `boxes`."""
    on: Kind | Literal["attribute"]
    annotations: list[str]
    attribute: NotRequired[str]


class AnswerFields(TypedDict):
    question: str
    asked: Kind
    candidates: list[BoxFields]
    kept: list[BoxFields]
    instead_of: Literal["raters", "judges", "suggestion"] | None
    """This says who had already settled the object, as in a spot check."""
    votes_seen: NotRequired[bool]
    """It is there, and true, if the person had been shown how the judges voted."""


class SuggestionFields(TypedDict):
    question: str
    asked: Kind
    candidates: list[BoxFields]
    kept: list[BoxFields]
    """It is empty if the object was dropped."""
    chance: float


class DetectorCheck(TypedDict):
    model: str
    checked: Literal["annotation", "imported_gold"]
    doubts: int
    machine_boxes: int
    unchecked_boxes: int
    """This and `machine_boxes` are counted among the gold boxes."""
    open_doubts: NotRequired[int]
    """This counts the doubts that nobody has settled, asked or not. It is left out if it is 0."""


class EditSummary(Proceedings, total=False):
    """This says how the gold was reached. Imported gold keeps its own, which may hold anything."""

    resolution: Resolution
    source_annotations: list[RaterFields]
    rating_policy: str
    protocol: str
    scope: str
    same_objects: bool
    semantic_mapping: Sequence[tuple[str, ...]]
    # A review of the whole image.
    status: str
    platform_status: str
    review_revision: int
    source_run_id: str | None
    basis: str
    basis_annotation: str | None
    votes_seen: bool
    # Object by object.
    agreement: Literal["objects"]
    outvoted: list[Outvoted]
    disputed: list[Outvoted]
    """The raters tied on these attributes, so the most central box decided."""
    drop_below: int
    dropped_unasked: list[BoxFields]
    answers: list[AnswerFields]
    suggestions: list[SuggestionFields]
    detector: DetectorCheck


class GoldRecord(TypedDict):
    key: str
    image: str | None
    width: int | None
    height: int | None
    population: Population
    split: str
    kind: str | None
    labels: list[str]
    boxes: list[BoxFields]
    ratings: Ratings
    agreement_at_gold: Any
    """This is the first two raters' `agreement.Snapshot`, or whatever imported gold came with."""
    edit_summary: EditSummary
    sequence: NotRequired[str]
    frame: NotRequired[int]
    camera: NotRequired[dict[str, Any]]
