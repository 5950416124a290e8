"""The dataset card tells how the gold was made, from the release's manifest alone."""

import re
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from council import quality, seat_checks
from council.cast import voters
from council.methods import METHODS, PROTOCOL, REASONS, Method
from council.policy import majority
from gold.releases.evidence import Terms
from gold.releases.manifest import Manifest

_MARKUP = re.compile(r"[\\`*_\[\]<>|&!#~$]")


def _text(value: object) -> str:
    """Escape a user's words as one line of Markdown that shows them and does nothing else."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(str(value).split()))


def _count(number: int, noun: str = "", plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 or not noun else plural or noun + 's'}".strip()


def render(manifest: Manifest) -> str:
    """Render the card of a manifest in the present format."""
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"text": _text, "n": _count}
    terms = Terms.of(manifest)
    voting = len(voters(terms.seats))
    by_object = terms.policy.agreement == "objects"
    return environment.get_template("card.md.j2").render(
        manifest,
        by_object=by_object,
        versions=terms.rules.method_versions
        | (terms.rules.object_method_versions if by_object else {}),
        quorum=majority(voting),
        voters=voting,
        definition=terms.policy.definition,
        caveats=seat_checks.caveats(manifest["counts"]["seat_checks"][:voting]),
        statement=quality,
        Method=Method,
        METHODS=METHODS,
        REASONS=REASONS,
        PROTOCOL=PROTOCOL,
    )
