"""These errors are shown to the user without a traceback.

CouncilError          the message names the cause and, where there is one, the fix
├── InputError        a file is wrong: names the file and the place in it
├── NotFoundError     no such image, run, release or audit
└── ConflictError     someone else got there first: a stale save, a second paid run
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class CouncilError(Exception):
    """The input or the usage is wrong. The command line exits with status 2."""


class InputError(CouncilError):
    """A file is wrong, as in `InputError("a.csv", "line 7", "xmin is not a number")`."""

    def __init__(self, file: object, place: str | None, cause: str) -> None:
        super().__init__(file, place, cause)
        self.file, self.place, self.cause = str(file), place, cause

    def __str__(self) -> str:
        where = f"{self.file}, {self.place}" if self.place else self.file
        return f"{where}: {self.cause}"


class NotFoundError(CouncilError):
    """The thing that was named does not exist."""


class ConflictError(CouncilError):
    """The request was sound, but the project has moved on or is busy."""


def describe(error: ValidationError, most: int = 3) -> str:
    """Put pydantic's findings on one line, such as `annotations[0].id: Field required`."""
    findings = []
    for finding in error.errors(include_url=False)[:most]:
        path = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in finding["loc"])
        unknown = finding["type"] in ("extra_forbidden", "unexpected_keyword_argument")
        cause = "unknown name" if unknown else finding["msg"].removeprefix("Value error, ")
        findings.append(f"{path.removeprefix('.')}: {cause}" if path else cause)
    if error.error_count() > most:
        findings.append(f"and {error.error_count() - most} more")
    return "; ".join(findings)
