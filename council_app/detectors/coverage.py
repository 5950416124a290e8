"""Coverage says what a release leaves out, which a reader of its scores must know first."""

from typing_extensions import TypedDict

from council_app import wording
from council_app.workspace import Workspace
from gold import releases


class Coverage(TypedDict):
    images: int
    """This counts the gold images. The next three count labelled images that were left out."""
    unresolved: int
    unusable: int
    controls: int
    open_doubts: int
    """This counts a detector's doubts that nobody has settled."""


def of_release(project: Workspace, gold_id: str) -> Coverage:
    manifest = releases.find(project.store, gold_id).manifest
    left, quality = manifest["left_out"], manifest.get("quality")
    return Coverage(
        images=manifest["counts"]["images"],
        unresolved=left["unresolved"],
        unusable=left["unusable"],
        controls=left["controls"],
        open_doubts=quality["open_doubts"] if quality else 0,
    )


def lines(coverage: Coverage) -> list[str]:
    """Say in sentences what a release leaves out. The list is empty if it lacks nothing."""
    counts = coverage["images"], coverage["unresolved"], coverage["unusable"], coverage["controls"]
    sentences = wording.leaves_out(*counts), wording.open_doubts(coverage["open_doubts"])
    return list(filter(None, sentences))
