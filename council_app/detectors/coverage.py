"""What a release lacks, which anyone who reads a score on it must know first."""

from typing_extensions import TypedDict

from council_app import wording
from council_app.workspace import Workspace
from gold import releases


class Coverage(TypedDict):
    images: int
    """The release's gold images. The next three count the labelled images that it leaves out."""
    unresolved: int
    unusable: int
    controls: int
    open_doubts: int
    """The doubts of a detector that nobody has settled."""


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
    """Put it into sentences. A release that lacks nothing has none."""
    counts = coverage["images"], coverage["unresolved"], coverage["unusable"], coverage["controls"]
    said = wording.leaves_out(*counts), wording.open_doubts(coverage["open_doubts"])
    return list(filter(None, said))
