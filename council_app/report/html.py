"""This module renders templates, escaping every value, and embeds pictures in a page."""

from base64 import b64encode
from collections.abc import Callable
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from PIL.Image import Image

from council.methods import METHODS, REASONS
from council_app.wording import dollars, some


def _or_dash(write: Callable[[Any], str]) -> Callable[[Any], str]:
    return lambda value: "–" if value is None else write(value)


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:,.1f} h"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    figures: dict[str, Callable[[Any], str]] = {
        "n": "{:,.0f}".format,
        "pct": "{:.1%}".format,
        "f2": "{:z.2f}".format,
        "f3": "{:z.3f}".format,
        "usd": dollars,
        "duration": _duration,
    }
    environment.filters |= {name: _or_dash(write) for name, write in figures.items()}
    environment.filters["of"] = some
    environment.filters["review_link"] = lambda key: f"/?image={quote(key, safe='')}"
    environment.globals |= {"METHODS": METHODS, "REASONS": REASONS}
    return environment


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


def data_url(picture: Image) -> str:
    data = BytesIO()
    picture.save(data, "JPEG", quality=70)
    return f"data:image/jpeg;base64,{b64encode(data.getvalue()).decode()}"
