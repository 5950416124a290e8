"""An explanation says why an image got its result: as data, in words and as a picture."""

from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import cast

from PIL.Image import Image
from PIL.PngImagePlugin import PngInfo

from council_app import outputs
from council_app.explaining.drawing import draw
from council_app.explaining.facts import Explanation, gather
from council_app.explaining.words import narrate
from council_app.workspace import Workspace
from gold import files
from gold.store import pictures

__all__ = ["Explanation", "explain", "narrate", "picture", "write_picture"]


class _Displayed(dict[str, object]):
    """A notebook shows this explanation as its picture, and a prompt as a plain dict."""

    photo: Path | None = None

    def _repr_png_(self) -> bytes:
        return _png(draw(cast(Explanation, self), self.photo))


def explain(project: Workspace, key: str) -> Explanation:
    """Explain why an image got its result, object by object and vote by vote."""
    explanation = _Displayed(gather(project, key))
    explanation.photo = pictures.path_of(project.store, key)
    return cast(Explanation, explanation)


def picture(project: Workspace, explanation: Explanation) -> Image:
    return draw(explanation, pictures.path_of(project.store, explanation["key"]))


def write_picture(
    project: Workspace, explanation: Explanation, path: str | PathLike[str] | None = None
) -> Path:
    """Write the picture as a PNG, by default in the project's `explanations` folder."""
    if path is None:
        usual, spare = outputs.explanation_paths(project, explanation["key"])
        path = (
            spare if usual.exists() and not outputs.is_ours(usual, outputs.EXPLANATION) else usual
        )
    target = outputs.check_file(project, path, outputs.EXPLANATION)
    with files.atomic_write(target) as partial:
        partial.write_bytes(_png(picture(project, explanation)))
    return target


def _png(drawn: Image) -> bytes:
    data, info = BytesIO(), PngInfo()
    keyword, _, text = outputs.EXPLANATION.partition(b"\0")
    info.add_text(keyword, text)
    drawn.save(data, "PNG", compress_level=1, pnginfo=info)
    return data.getvalue()
