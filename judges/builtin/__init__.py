"""Two advisers run in this process. They are ordinary plugins, and only they use PyTorch."""

from importlib.util import find_spec
from typing import NamedTuple


class Builtin(NamedTuple):
    model: str
    """The adviser uses this checkpoint by default."""
    download_mb: int
    does: str


BUILTIN = {
    "builtin-examples": Builtin(
        "facebook/dinov2-small", 88, "learns each label from the boxes that are settled here"
    ),
    "builtin-names": Builtin(
        "google/siglip2-base-patch16-224",
        1540,
        "compares each crop with the labels' names and definitions",
    ),
}
"""The keys are the plugins' names."""


def missing_extra() -> str | None:
    """Say how to install the libraries of the built-in judges, if any of them is missing."""
    if all(find_spec(name) for name in ("torch", "transformers", "huggingface_hub")):
        return None
    return "the built-in judges need the local extra: pip install '.[local]' in the clone"
