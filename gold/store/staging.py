"""An import's result is gathered in temporary tables, and then stored in one short transaction.

Gathering takes no lock on the project, so reviewers go on saving while files are read.
"""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from council.cases import Case
from council.errors import ConflictError
from gold.formats.names import stem
from gold.store import Store, cases, pictures, rater_names, sources
from gold.store.sources import Origin

BATCH = 1000
"""This many images are held in memory before they go to the temporary tables."""

_TABLES = {
    "staged": "(key TEXT PRIMARY KEY, before BLOB, body BLOB, as_imported BLOB,"
    " states_split INTEGER, path TEXT, measured TEXT, width INTEGER, height INTEGER)",
    "staged_names": "(stem TEXT, key TEXT, name TEXT, PRIMARY KEY (stem, key)) WITHOUT ROWID",
    "staged_origins": "(key TEXT, annotator TEXT, path TEXT, token TEXT, turn INTEGER,"
    " PRIMARY KEY (key, annotator)) WITHOUT ROWID",
    "withdrawn": "(key TEXT, annotator TEXT)",
}
_CHANGED = "staged WHERE before IS NOT body"
_COMMIT = (
    f"INSERT INTO cases SELECT key, body FROM {_CHANGED}"
    " ON CONFLICT DO UPDATE SET body = excluded.body",
    f"INSERT OR IGNORE INTO stale SELECT key FROM {_CHANGED}",
    "INSERT OR IGNORE INTO stale SELECT key FROM staged LEFT JOIN pictures AS old USING (key)"
    " WHERE before IS body AND (staged.path NOTNULL AND staged.path IS NOT old.path"
    " OR staged.measured NOTNULL AND (staged.width, staged.height) != (old.width, old.height))",
    "INSERT INTO pictures (key, path, measured, width, height)"
    " SELECT key, path, measured, width, height FROM staged WHERE path NOTNULL"
    " ON CONFLICT DO UPDATE SET (path, measured, width, height)"
    " = (excluded.path, excluded.measured, excluded.width, excluded.height)"
    " WHERE path != excluded.path OR excluded.measured NOTNULL AND width NOTNULL",
    "INSERT OR IGNORE INTO stated_splits SELECT key FROM staged WHERE states_split",
    "REPLACE INTO image_names SELECT * FROM staged_names",
    "DELETE FROM origins WHERE (key, annotator) IN (SELECT * FROM withdrawn)",
    "INSERT INTO origins SELECT key, annotator, path, token, iif(turn, :number, 0), turn"
    " FROM staged_origins WHERE true ON CONFLICT DO UPDATE SET path = excluded.path,"
    " token = excluded.token, turn = iif(excluded.turn, excluded.turn, turn),"
    " import_number = iif(excluded.turn, excluded.import_number, import_number)",
    "DELETE FROM cases_as_imported WHERE key IN (SELECT key FROM staged WHERE before NOTNULL)",
    "INSERT INTO cases_as_imported SELECT key, as_imported FROM staged WHERE as_imported NOTNULL",
)


@dataclass(slots=True)
class StagedImage:
    """This is an image as it stands at this point of an import."""

    key: str
    before: bytes | None = None
    """This is the case's JSON as it was stored before the import."""
    case: Case | None = None
    """The case has all its raters, under their names in the files. A new image starts with None."""
    read: dict[str, Origin] = field(default_factory=dict)
    """This maps the owner of each annotation that this import has brought to its origin."""
    turns: dict[str, int] = field(default_factory=dict)
    """This maps the owner of each new or changed annotation to its place in this import."""
    states_split: bool = False
    picture: str | None = None
    """This import found the picture at this path, or expects it there."""
    measured: tuple[str | None, int | None, int | None] = (None, None, None)
    """These are the stamp, width and height of that file."""
    names: list[str] = field(default_factory=list)
    """The image is to be known by these spellings from now on."""


class Staging:
    def __init__(self, store: Store) -> None:
        self.store, self.db = store, store.db
        self.is_first_import = not sources.has_images(store)
        self.present_names = rater_names.present_names(rater_names.renames(store))
        """This maps the former name of each renamed rater to the present one."""
        self._held: dict[str, StagedImage] = {}
        self._written: set[str] = set()

    def image(self, key: str) -> StagedImage:
        """Return the image to edit in place. It is valid until another image is asked for."""
        if key not in self._held:
            if len(self._held) >= BATCH:
                self.flush()
            self._held[key] = self._load(key)
        return self._held[key]

    def _load(self, key: str) -> StagedImage:
        if key in self._written:
            return self._staged(key)
        if (body := None if self.is_first_import else cases.body_of(self.store, key)) is None:
            return StagedImage(key)
        case = Case.model_validate_json(body)
        return StagedImage(
            key, body, rater_names.as_imported(self.store, case) if self.present_names else case
        )

    def _staged(self, key: str) -> StagedImage:
        row = self.db.execute("SELECT * FROM staged WHERE key = ?", (key,)).fetchone()
        _, before, body, as_imported, states_split, path, *measured = row
        image = StagedImage(key, before, Case.model_validate_json(as_imported or body))
        image.states_split, image.measured = states_split, tuple(measured)
        image.picture = path and str(self.store.path.parent / path)
        query = "SELECT annotator, path, token, turn FROM staged_origins WHERE key = ?"
        for owner, source, token, turn in self.db.execute(query, (key,)):
            image.read[owner], image.turns[owner] = Origin(source, token), turn
        return image

    def _bodies(self, image: StagedImage, case: Case) -> tuple[bytes, bytes | None]:
        """Encode a case under its raters' present names, and also as imported if that differs."""
        if not rater_names.is_touched(case, self.present_names):
            return cases.encode(case), None
        turn_of = rater_names.turns(self.store, image.key)
        turn_of |= {name: (sys.maxsize, turn) for name, turn in image.turns.items() if turn}
        return cases.encode(rater_names.renamed(case, self.present_names, turn_of)), cases.encode(
            case
        )

    def flush(self) -> None:
        inside, rows, images = f"{self.store.path.parent}{os.sep}", [], []
        for image in self._held.values():
            if image.case:
                images.append(image)
                path = image.picture and image.picture.removeprefix(inside)
                bodies = self._bodies(image, image.case)
                rows.append(
                    (image.key, image.before, *bodies, image.states_split, path, *image.measured)
                )
        self.db.executemany("REPLACE INTO staged VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
        self.db.executemany(
            "REPLACE INTO staged_names VALUES (?, ?, ?)",
            [(stem(name), image.key, name) for image in images for name in image.names],
        )
        self.db.executemany(
            "REPLACE INTO staged_origins VALUES (?, ?, ?, ?, ?)",
            [
                (image.key, owner, *origin, image.turns.get(owner, 0))
                for image in images
                for owner, origin in image.read.items()
            ],
        )
        self._written.update([image.key for image in images])
        self._held.clear()

    def note_withdrawn(self, key: str, owner: str) -> None:
        self.db.execute("INSERT INTO withdrawn VALUES (?, ?)", (key, owner))

    def was_read(self, key: str, owner: str) -> bool:
        """Say whether this import brought that annotation. Like all below, it needs a `flush` first."""
        query = "SELECT 1 FROM staged_origins WHERE key = ? AND annotator = ?"
        return self.db.execute(query, (key, owner)).fetchone() is not None

    def is_empty(self) -> bool:
        """Say whether there is no image yet, stored or staged."""
        return self.is_first_import and not self._written

    def has(self, key: str) -> bool:
        return key in self._written or cases.body_of(self.store, key) is not None

    def named(self, name_stem: str) -> dict[str, str]:
        """Return by key the image names that have this stem."""
        query = "SELECT key, name FROM image_names WHERE stem = ?1"
        query += " UNION ALL SELECT key, name FROM staged_names WHERE stem = ?1"
        return dict(self.db.execute(query, (name_stem,)))

    def names(self) -> Iterator[tuple[str, str]]:
        """Yield every key, with each of its names."""
        yield from sources.image_names(self.store)
        yield from self.db.execute("SELECT key, name FROM staged_names")

    def picture_of(self, key: str) -> str | None:
        row = self.db.execute("SELECT path FROM staged WHERE key = ?", (key,)).fetchone()
        if row and row[0]:
            return str(self.store.path.parent / row[0])
        return next((path for _, path, _, _ in pictures.located(self.store, [key])), None)

    def pictures(self) -> Iterator[tuple[str, str]]:
        """Yield every key with its picture's path. If a key comes twice, the later path counts."""
        yield from ((key, path) for key, path, _, _ in pictures.located(self.store))
        for key, path in self.db.execute("SELECT key, path FROM staged WHERE path NOTNULL"):
            yield key, str(self.store.path.parent / path)

    def read_pairs(self) -> Iterator[tuple[str, str]]:
        """Yield the key and owner of each annotation that this import brings."""
        return self.db.execute("SELECT key, annotator FROM staged_origins")

    def adds_unsplit_images(self) -> bool:
        """Say whether an image that is new to the project comes without a split."""
        query = "SELECT 1 FROM staged WHERE before IS NULL AND NOT states_split"
        return self.db.execute(query).fetchone() is not None

    def outcomes(self) -> tuple[int, int, int]:
        """Count the images that are new, changed and unchanged."""
        query = "SELECT count(*), count(before), count(*) FILTER (WHERE before = body) FROM staged"
        images, known, unchanged = self.db.execute(query).fetchone()
        return images - known, known - unchanged, unchanged

    def bodies(self) -> list[tuple[str, bytes, bool]]:
        """Return each staged image's key, its case as JSON, and whether the project had it."""
        query = "SELECT key, body, before NOTNULL FROM staged ORDER BY key"
        return self.db.execute(query).fetchall()

    def known_keys(self) -> list[str]:
        """Return the keys of this import's images that were in the project before."""
        return [key for (key,) in self.db.execute("SELECT key FROM staged WHERE before NOTNULL")]

    def changed_among(self, keys: list[str]) -> dict[str, Case]:
        query = f"SELECT key, body FROM {_CHANGED} AND key IN (SELECT value FROM json_each(?))"
        rows = self.db.execute(query, (json.dumps(keys),))
        return {key: Case.model_validate_json(body) for key, body in rows}

    def commit(self, number: int) -> None:
        """Store the import that has this number in the history. Call inside `store.writing()`."""
        query = "SELECT key FROM staged LEFT JOIN cases USING (key) WHERE before IS NOT cases.body"
        if changed := self.db.execute(query).fetchone():
            raise ConflictError(
                f"another command changed {changed[0]!r} during this import, so nothing was "
                "imported. Run it again"
            )
        for statement in _COMMIT:
            self.db.execute(statement, {"number": number})


@contextmanager
def staging(store: Store) -> Iterator[Staging]:
    db = store.db
    for name, columns in _TABLES.items():
        db.execute(f"DROP TABLE IF EXISTS temp.{name}")
        db.execute(f"CREATE TEMP TABLE {name} {columns}")
    for setting in ("cache_size = -32768", "secure_delete = OFF", "journal_mode = MEMORY"):
        db.execute(f"PRAGMA temp.{setting}")
    try:
        yield Staging(store)
    finally:
        for name in _TABLES:
            db.execute(f"DELETE FROM temp.{name}")
