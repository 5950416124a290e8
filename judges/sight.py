"""The sight check is an ordinary docket whose answer is in its pictures and nowhere else.

Some endpoints silently drop pictures, or keep only the first. A judge passes only if it sees
which numbered boxes hold a disc, and that takes the crops or the overview. A second label, which is
not marked, brings in the rest of what a request can hold: rivals, a settled box and replacements.
"""

import asyncio
from dataclasses import dataclass
from hashlib import sha256
from random import Random, SystemRandom

from PIL import Image, ImageDraw

from council.ballots import read_ballot
from council.cases import Box
from council.cast import Shown
from council.docket import Docket, Group, Proposal
from council.geometry import XYXY
from council.policy import Policy
from judges.judge_input import JudgeInput

KEY = "(sight check)"
LABEL, OTHER = "disc", "square"
BLUE, GROUND = "#0030e0", "#c8c8c8"
SIDE, CELL, INSET = 4, 168, 44
ALLOWED_ERRORS = 1
"""A judge may get this many of 16 votes wrong. A guess passes less than once in 3,000 tries."""


@dataclass(frozen=True)
class SightTest:
    picture: Image.Image
    docket: Docket
    truth: dict[str, str]
    """This maps each box to the right vote on it."""

    async def prepare(self, one_sheet: bool) -> JudgeInput:
        return await asyncio.to_thread(self._draw, one_sheet)

    def _draw(self, one_sheet: bool) -> JudgeInput:
        picture = self.picture
        shown = Shown.of(self.docket, sha256(picture.tobytes()).hexdigest())
        return JudgeInput.of(
            KEY, self.docket, shown, picture.size, lambda _: picture, one_sheet=one_sheet
        )

    def fault(self, text: str) -> str | None:
        """Say why an answer fails the check, or return None if it passes."""
        entry = read_ballot(text, self.docket)[LABEL]
        if isinstance(entry, str):
            return f"it cast no usable ballot ({entry})"
        right = sum(entry.votes[box] == vote for box, vote in self.truth.items())
        if right >= len(self.truth) - ALLOWED_ERRORS:
            return None
        return f"it told a disc from an empty box {right} times in {len(self.truth)}"


def new_test(rng: Random | None = None) -> SightTest:
    rng = rng or SystemRandom()
    cells = rng.sample([(x * CELL, y * CELL) for x in range(SIDE) for y in range(SIDE)], SIDE**2)
    filled: list[bool] = []
    while not 4 <= sum(filled) <= len(cells) - 4:  # So that one vote for every box never passes.
        filled = [rng.random() < 0.5 for _ in cells]
    picture = Image.new("RGB", (SIDE * CELL, (SIDE + 1) * CELL), GROUND)
    pen, boxes, truth = ImageDraw.Draw(picture), [], {}
    for n, (corner, has_disc) in enumerate(zip(cells, filled, strict=True), 1):
        boxes.append(Box(LABEL, _inside(*corner)))
        truth[f"p{n}"] = "keep" if has_disc else "reject_absent"
        if has_disc:
            pen.ellipse(boxes[-1].xyxy, BLUE)
    for x in (0, CELL):
        square = left, top, right, bottom = _inside(x, SIDE * CELL)
        pen.rectangle(square, "black")
        boxes += [Box(OTHER, square), Box(OTHER, (left, top, right, (top + bottom) / 2))]
    proposals = {f"p{n}": Proposal(f"p{n}", box, box.label, n) for n, box in enumerate(boxes, 1)}
    *discs, settled, part, first, second = proposals
    proposals[settled].status = "locked"
    groups = [
        Group(LABEL, [LABEL], contested=discs, locked=[], all_human=False),
        Group(OTHER, [OTHER], contested=[part, first, second], locked=[settled], all_human=True),
    ]
    policy = Policy(labels={LABEL: "A solid blue circle.", OTHER: "A solid black square."})
    questions = [*([box] for box in discs), [part], [first, second]]
    docket = Docket.of(proposals, groups, {settled: []}, policy, questions=questions)
    return SightTest(picture, docket, truth)


def _inside(x: int, y: int) -> XYXY:
    return x + INSET, y + INSET, x + CELL - INSET, y + CELL - INSET
