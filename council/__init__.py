"""This package holds the rules, which do no I/O and read no clock.

`resolve` applies them to a case.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from council.cases import Annotation, Box, Case, ExistingGold
    from council.cast import CastBallot, Seat, Shown, Usage
    from council.docket import Docket
    from council.errors import CouncilError
    from council.methods import Method
    from council.objects.model import QuestionAnswer
    from council.policy import Policy
    from council.review import Review
    from council.routes import resolve
    from council.verdict import Verdict

__all__ = [
    "Annotation",
    "Box",
    "Case",
    "CastBallot",
    "CouncilError",
    "Docket",
    "ExistingGold",
    "Method",
    "Policy",
    "QuestionAnswer",
    "Review",
    "Seat",
    "Shown",
    "Usage",
    "Verdict",
    "resolve",
]
_MODULES = {
    **dict.fromkeys(("Annotation", "Box", "Case", "ExistingGold"), "cases"),
    **dict.fromkeys(("CastBallot", "Seat", "Shown", "Usage"), "cast"),
    "CouncilError": "errors",
    "Docket": "docket",
    "Method": "methods",
    "Policy": "policy",
    "QuestionAnswer": "objects.model",
    "Review": "review",
    "Verdict": "verdict",
    "resolve": "routes",
}

if not TYPE_CHECKING:  # A type checker would accept any name from a module that has these.

    def __getattr__(name: str) -> object:
        """Load a name when it is first used, so that commands which settle nothing start sooner."""
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
