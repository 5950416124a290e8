"""A desk hands whole images to one person, keeps their drafts, and completes their edits.

Reviews and blind audits both go through a `Desk`. Each has its own drafts, and its own check.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from council.errors import ConflictError, CouncilError
from council_app.reviewing.edits import Edit
from gold.store import Store, cases, holds, pictures, reviews

Result = TypeVar("Result")


@dataclass(frozen=True)
class Desk:
    store: Store
    holder: holds.Holder
    check: Callable[[str, str], None]
    """It takes an image's key and an edit's version, and raises an error if the edit is stale."""
    blind: bool = False

    def hand_out(
        self, waiting: Iterable[str], after: str, count: int, keep: Sequence[str]
    ) -> list[str]:
        """Hold the first free images that wait, as well as `after` and `keep`, and no others."""
        wanted = (key for key in waiting if key != after)
        return holds.hand_out(self.store, self.holder, wanted, count, [after, *keep])

    def save_draft(self, key: str, edit: Edit, age: float | None) -> None:
        """Keep an unfinished edit that was made `age` seconds ago, and refuse it if it is stale.

        A stale review is kept all the same. A stale audit is not, since each starts from scratch.
        """
        with self.store.writing():
            if self.blind:
                self.check(key, edit.version)
            self._keep(key, edit, age)
            if not self.holder.tab:  # A tab renews its own holds, and may have closed since.
                holds.take(self.store, self.holder, [key])
        self.check(key, edit.version)

    def discard_draft(self, key: str, age: float | None = None) -> None:
        """Forget the draft. A request with an `age` may come late, and spares another tab's."""
        of_tab = None if age is None else self.holder.tab
        reviews.clear_draft(self.store, key, self.holder.reviewer, blind=self.blind, of_tab=of_tab)

    def complete(
        self, key: str, edit: Edit, age: float | None, save: Callable[[], Result]
    ) -> Result:
        """Have `save` store a finished edit. If anything refuses the edit, it stays as a draft."""
        try:
            with self.store.writing():
                self.check(key, edit.version)
                self._keep(key, edit, age)  # This refuses an edit that is older than the draft.
                self.discard_draft(key)
                holds.let_go(self.store, self.holder, key)
                return save()
        except CouncilError:
            self.save_draft(key, edit, age)
            raise

    def _keep(self, key: str, edit: Edit, age: float | None) -> None:
        store, blind = self.store, self.blind
        cases.get(store, key)
        if reviews.draft(store, key, self.holder.reviewer, blind=blind) is None:
            pictures.keep_pixels(store, key)
        body = edit.model_dump_json(exclude_defaults=True).encode()
        if not reviews.save_draft(store, key, self.holder, body, age=age or 0, blind=blind):
            raise ConflictError(
                f"an older edit of {key} was left aside, since you have a newer draft"
            )
