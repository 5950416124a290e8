"""The rules have versions. A release names the version that made it, and is verified by that one.

Evidence must give the same record under a released version for good. To change what the engine
or the record makes of it, raise `CURRENT.version`, and keep the earlier behaviour for the earlier
numbers. The saved releases in the tests fail if that is forgotten.

1. The published routes alone.
2. Settling object by object, with each answer tied to the very boxes that were asked about.
3. An answer is about a place. A majority needs no go-between, a repeated box is a question, and
   shapes and attributes are voted on.
"""

from council.cases import Model
from council.methods import GOLD_METHODS, Method


class Rules(Model):
    version: int
    method_versions: dict[Method, str]
    object_method_versions: dict[Method, str] = {}  # noqa: RUF012 - pydantic copies it
    """These take the place of `method_versions` under `agreement = "objects"`."""

    @property
    def gold_methods(self) -> tuple[Method, ...]:
        return tuple(method for method in GOLD_METHODS if method in self.method_versions)


FIRST = Rules(
    version=1,
    method_versions={
        Method.AGREED: "1.0.0",
        Method.RATINGS_RESOLVED: "1.0.0",
        Method.LABELS_RESOLVED: "1.0.0",
        Method.COUNCIL: "5.1.0",
        Method.REVIEWED: "manager-review-1.0.0",
        Method.IMPORTED: "1.0.0",
    },
)
"""These are the published routes alone.

They made every release of format 1, which names no rules.
"""

SECOND = Rules(
    version=2,
    method_versions=FIRST.method_versions
    | {Method.MAJORITY: "1.0.0", Method.ANSWERED: "1.0.0", Method.DETECTOR_CHECKED: "1.0.0"},
    object_method_versions={
        Method.AGREED: "2.0.0",
        Method.RATINGS_RESOLVED: "2.0.0",
        Method.LABELS_RESOLVED: "2.0.0",
    },
)

CURRENT = Rules(
    version=3,
    method_versions=SECOND.method_versions | {Method.SUGGESTED: "1.0.0"},
    object_method_versions=SECOND.object_method_versions,
)
