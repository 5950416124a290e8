"""A dry run writes a page with the exact prompt and panels that a few images would be sent with."""

import json
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from council_app import outputs
from council_app.running.estimates import spread
from council_app.running.panel_cache import draw
from council_app.running.seats import adjustments_of
from council_app.settling import Deriver
from council_app.workspace import Workspace
from gold import clock
from gold.store import audits
from gold.store.ballots import MissingBallots
from judges import prompt
from judges.seating import Seated

IMAGES = 5
TEMPLATE = Path(__file__).with_name("preview.html.j2")


def write_preview(
    project: Workspace, seats: Sequence[Seated], missing: MissingBallots, path: str | PathLike[str]
) -> Path | None:
    """Write the page. If no panels would be sent, an earlier one is deleted, since it is untrue."""
    flags = zip(seats, missing.wanted, strict=True)
    wanted = [images for judge, images in flags if not judge.abilities.takes_picture]
    keys = [key for n, key in enumerate(missing.keys) if any(images[n] for images in wanted)]
    if not keys:
        if outputs.is_ours(Path(path), outputs.DRY_RUN):
            Path(path).unlink()
        return None
    derive, withheld = Deriver(project), audits.withheld(project.store)
    layouts = sorted({"one sheet" in adjustments_of(project, judge) for judge in seats})
    shown = [
        [drawn.given for sheet in layouts if (drawn := draw(derive, key, one_sheet=sheet))]
        for key in spread([key for key in keys if key not in withheld], IMAGES)
    ]
    environment = Environment(autoescape=True, undefined=StrictUndefined)
    page = environment.from_string(TEMPLATE.read_text(encoding="utf-8")).render(
        images=[inputs for inputs in shown if inputs],
        total=len(keys),
        written=clock.now()[:16].replace("T", " at "),
        seats=seats,
        prompt=prompt,
        as_json=lambda value, **options: json.dumps(value, ensure_ascii=False, **options),
    )
    with outputs.writing(project, path, outputs.DRY_RUN) as partial:
        partial.write_text(page, encoding="utf-8")
    return Path(path)
