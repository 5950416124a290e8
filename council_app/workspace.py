"""A workspace is a project folder, with its settings, its store and its other files."""

import codecs
import os
import shutil
from contextlib import ExitStack, suppress
from os import PathLike
from pathlib import Path
from typing import Self

from council.cast import Seat
from council.errors import NotFoundError
from council.policy import Agreement, Policy
from council_app import settings
from gold.files import atomic_write
from gold.store import Store, ballots, labels, sources, spot_checks
from gold.store.pictures import stamp_of
from gold.store.unchanged import in_its_format
from judges.settings import seats_of


class Workspace:
    """Every feature works on a workspace. `Project` adds the features as methods."""

    def __init__(self, folder: str | PathLike[str] = ".", *, upgrade: bool = True) -> None:
        """Open a project. Without `upgrade`, as for a dry run, an older one is tried on a copy."""
        self.folder = Path(folder).resolve()
        self.settings_path = self.folder / "council.toml"
        self.cassettes = self.folder / "cassettes"
        self.releases = self.folder / "releases"
        self.predictions = self.folder / "predictions"
        if not self.settings_path.exists():
            raise NotFoundError(
                f"{self.folder} has no council.toml, so it is not a project. Start one with "
                "`council import PATH` or `council init`, or name one with -C DIR"
            )
        self._settings = stamp_of(self.settings_path), settings.load(self.settings_path)
        self._policy: tuple[object, Policy] | None = None
        self._opened, database = ExitStack(), self.folder / "council.db"
        self.store = (
            Store(database) if upgrade else self._opened.enter_context(in_its_format(database))
        )
        self.locks = self.store.file.parent
        """The folder of the lock files. They guard the database, so a copy has its own."""
        sources.follow_move(self.store)
        if upgrade and self.settings.agreement is None:
            self._write_agreement()

    def _write_agreement(self) -> None:
        """Write `agreement` at the top of council.toml, outside any table, unless it is read-only."""
        with suppress(OSError), self.store.writing():
            path = self.settings_path.resolve()
            if self.settings.agreement is None and os.access(path, os.W_OK):
                rest = path.read_bytes().removeprefix(codecs.BOM_UTF8)
                with atomic_write(path) as partial:
                    partial.write_bytes(f'agreement = "{self.agreement}"\n'.encode() + rest)
                    shutil.copymode(path, partial)

    @property
    def agreement(self) -> Agreement:
        """Return the rule set in use.

        If none is set, a project of 0.1.0 keeps the published routes.
        """
        if (current := self.settings).agreement:
            return current.agreement
        return "images" if self.store.get("agreement") or not current.same_objects else "objects"

    @classmethod
    def init(cls, folder: str | PathLike[str] = ".") -> Self:
        """Open a project, first writing a commented council.toml if there is none."""
        path = Path(folder, "council.toml")
        if not path.exists():
            with atomic_write(path) as partial:
                shutil.copyfile(settings.TEMPLATE, partial)
        return cls(folder)

    @property
    def settings(self) -> settings.Settings:
        """Return the settings as the file has them now, so that a running service follows an edit."""
        if (stamp := stamp_of(self.settings_path)) != self._settings[0]:
            self._settings = stamp, settings.load(self.settings_path)
        return self._settings[1]

    @property
    def policy(self) -> Policy:
        """Return the settings' policy, with the definitions that imports brought, and the renames."""
        current, store = self.settings, self.store
        made_of = current, store.get("definitions") or "{}", labels.renames(store)
        if self._policy is None or self._policy[0] != made_of:
            own, renames = current.policy(self.agreement), made_of[2]
            update = {"labels": labels.definitions(store, own.labels, renames), "renames": renames}
            self._policy = made_of, own.model_copy(update=update)
        return self._policy[1]

    @property
    def appointed_seats(self) -> list[Seat]:
        """Return the seats as council.toml gives them."""
        return seats_of(self.settings.judges, ballots.known_seats(self.store))

    @property
    def seats(self) -> list[Seat]:
        """Return the seats as they count. Judges who have failed their spot checks only advise."""
        seats = self.appointed_seats
        if self.settings.trust_judges or not spot_checks.failure(self.store, seats):
            return seats
        return [seat.model_copy(update={"advises": True}) for seat in seats]

    def close(self) -> None:
        self.store.close()
        self._opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
