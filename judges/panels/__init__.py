"""A judge is shown panels: the photo, an overview, and crops with rival boxes side by side.

`plan(docket, (width, height))` lays them out without opening a picture, so that a call can be priced
from `Plan.sizes`. `draw` then needs the picture at `Plan.scale` or larger.
"""

from judges.panels.layout import Plan, plan
from judges.panels.marks import COLOURS, SETTLED, Mark, draw_marks
from judges.panels.render import Panel, draw

__all__ = ["COLOURS", "SETTLED", "Mark", "Panel", "Plan", "draw", "draw_marks", "plan"]
