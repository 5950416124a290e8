"""The vectors that judges have computed from crops, kept so that none is computed twice."""

from collections.abc import Mapping
from dataclasses import dataclass
from struct import Struct

from council.geometry import XYXY
from gold.store import Store

_BOX = Struct("<4d")


@dataclass(frozen=True, slots=True)
class StoredEmbeddings:
    """These are the cached vectors of one image's crops. Images with the same pixels share them."""

    store: Store
    key: str
    pixels: str

    def read(self, name: str) -> dict[XYXY, bytes]:
        query = "SELECT box, vector FROM embeddings WHERE pixels = ? AND name = ?"
        rows = self.store.db.execute(query, (self.pixels, name))
        return {_BOX.unpack(box): vector for box, vector in rows}

    def write(self, name: str, vectors: Mapping[XYXY, bytes]) -> None:
        """Store vectors on disk at once, so that a run that is killed loses one image's at most."""
        rows = [(self.key, self.pixels, name, _BOX.pack(*box), v) for box, v in vectors.items()]
        with self.store.writing() as db:
            db.executemany("INSERT OR IGNORE INTO embeddings VALUES (?, ?, ?, ?, ?)", rows)
