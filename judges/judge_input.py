"""A `JudgeInput` holds everything that is sent to the judges about one image."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from PIL import Image

from council.cast import Shown
from council.docket import Docket
from judges.panels import Panel, draw, plan
from judges.pictures import Picture
from judges.prompt import Prompt, for_docket


@dataclass(frozen=True, slots=True)
class JudgeInput:
    key: str
    docket: Docket
    shown: Shown
    prompt: Prompt
    panels: Sequence[Panel]
    hashes: tuple[str, ...]
    picture: Picture
    """A plugin that takes the picture itself is given this, and nothing else."""

    @classmethod
    def without_panels(cls, key: str, docket: Docket, shown: Shown, picture: Picture) -> Self:
        return cls(key, docket, shown, Prompt("", "", {}, 0, 0), (), (), picture)

    @classmethod
    def of(
        cls,
        key: str,
        docket: Docket,
        shown: Shown,
        size: tuple[int, int],
        load: Callable[[float], Image.Image],
        *,
        one_sheet: bool = False,
    ) -> Self:
        """Draw the panels. `load` gives the picture at no less than the scale that it is passed."""
        planned = plan(docket, size)
        panels = draw(planned, load(planned.scale), one_sheet=one_sheet)
        hashes, picture = (
            tuple(p.sha256 for p in panels),
            Picture(shown.image, size, lambda: load(1)),
        )
        return cls(key, docket, shown, for_docket(docket), panels, hashes, picture)

    def blanked(self) -> Self:
        """Return the same question with empty pictures."""
        panels = [panel.blanked() for panel in self.panels]
        return replace(self, panels=panels, hashes=tuple(panel.sha256 for panel in panels))

    @property
    def sizes(self) -> list[tuple[int, int]]:
        return [panel.size for panel in self.panels]
