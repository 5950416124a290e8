"""A release is written from the store, a batch of images at a time."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from copy import copy
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from council.quality import Quality
from council.spot_checks import SpotChecks
from gold import releases, workers
from gold.files import digest_of
from gold.privacy import Json, PrivacyFilter
from gold.records import encode
from gold.releases import SealedImage, card, line_digest
from gold.releases.counts import Counting, count_left_out
from gold.releases.evidence import Terms, derive
from gold.releases.manifest import FORMAT, Counts, LeftOutCounts, LeftOutImage, Manifest
from gold.releases.publishing import Publisher
from gold.store import Store, cases, outgoing, verdicts
from gold.store import evidence as stored_evidence
from gold.store import labels as stored_labels
from gold.store.evidence import StoredImage


def write(
    store: Store,
    folder: Path,
    terms: Terms,
    privacy: PrivacyFilter,
    suggested: Sequence[Json],
    spot_checks: SpotChecks,
    quality: Quality,
) -> None:
    """Fill a new folder, inside `store.reading()` and with no verdict stale."""
    public = _public_terms(terms, privacy)
    privacy.spot_checks(spot_checks)
    folder.mkdir()
    publisher = Publisher(terms, privacy, frozenset(cases.excluded(store)))
    counts = _write_images(store, folder, publisher, public)
    labels = (
        stored_labels.present(store).keys() | terms.policy.labels.keys() | counts["labels"].keys()
    )
    settings = public.model_dump(mode="json")
    manifest = Manifest(
        format=FORMAT,
        rules=settings["rules"],
        labels=sorted(set(map(terms.policy.present, labels))),
        policy=settings["policy"],
        seats=settings["seats"],
        redacted=terms.redacted,
        suggested_pairs=privacy.history(suggested),
        counts=counts,
        left_out=_write_left_out(store, folder / releases.LEFT_OUT),
        excluded_raters=sorted(privacy.pseudonyms[name] for name in cases.excluded(store)),
        spot_checks=spot_checks,
        quality=quality,
        withheld=dict(sorted(privacy.withheld.items())),
    )
    text = json.dumps(manifest, indent=2, ensure_ascii=False, default=str) + "\n"
    (folder / releases.MANIFEST).write_bytes(text.encode())
    (folder / releases.CARD).write_bytes(card.render(manifest).encode())
    digests = {name: digest_of(folder / name) for name in releases.SEALED}
    (folder / releases.SUMS).write_bytes(releases.sums_file(digests))


def _public_terms(terms: Terms, privacy: PrivacyFilter) -> Terms:
    """Return the terms as they are published, in an order that council.toml's does not affect."""
    policy = terms.policy
    ordered = {
        "labels": dict(sorted(policy.labels.items())),
        "pairs": tuple(sorted({(min(pair), max(pair)) for pair in policy.pairs})),
        "renames": dict(sorted(policy.renames.items())),
    }
    seats = tuple(map(privacy.seat, terms.seats))
    return terms.model_copy(update={"policy": policy.model_copy(update=ordered), "seats": seats})


class _Part(NamedTuple):
    """A part holds a batch of images, as their lines in each of the three files."""

    gold: bytes
    evidence: bytes
    images: bytes
    counting: Counting
    withheld: Counter[str]


def _write_images(store: Store, folder: Path, publisher: Publisher, public: Terms) -> Counts:
    counting, withheld = Counting(public), Counter[str]()
    size = workers.batch_size(stored_evidence.mean_bytes(store, "records"))
    seal, batches = partial(_seal, publisher, public), _gold_images(store, publisher.terms, size)
    with (
        workers.in_order(seal, batches, outgoing.count_gold(store) // size) as parts,
        (folder / releases.GOLD).open("wb") as gold,
        (folder / releases.EVIDENCE).open("wb") as evidence,
        (folder / releases.IMAGES).open("wb") as images,
    ):
        for _, part in parts:
            gold.write(part.gold)
            evidence.write(part.evidence)
            images.write(part.images)
            counting.merge(part.counting)
            withheld += part.withheld
    publisher.privacy.withheld += withheld
    return counting.result()


def _gold_images(store: Store, terms: Terms, size: int) -> Iterator[list[StoredImage]]:
    """Load the gold images in batches, with only the ballots and answers that count for them."""
    rows = outgoing.gold_rows(store)
    while batch := list(islice(rows, size)):
        fingerprints = {row.key: row.fingerprint for row in batch if row.fingerprint}
        images = stored_evidence.load(store, [row.key for row in batch], terms.seats, fingerprints)
        for row, image in zip(batch, images, strict=True):
            if not row.has_answers:
                image.pieces.pop("answers", None)
        yield images


def _seal(publisher: Publisher, public: Terms, images: Sequence[StoredImage]) -> _Part:
    """Publish a batch of images and derive their records. It changes none of its arguments."""
    privacy = copy(publisher.privacy)
    privacy.withheld, counting = Counter(), Counting(public)
    lines = list(map(publisher._replace(privacy=privacy).line, images))
    records, listed = [], []
    for handful in workers.in_handfuls(lines):
        # The record is derived from the published line, so what is sealed always verifies.
        for line, derived in zip(handful, derive(handful, public), strict=True):
            counting.add(derived)
            records.append(record := encode(derived.record) + b"\n")
            digests = line_digest(record), line_digest(line)
            listed.append(
                encode(SealedImage(derived.record["key"], derived.sha256, *digests)) + b"\n"
            )
    return _Part(b"".join(records), b"".join(lines), b"".join(listed), counting, privacy.withheld)


def _write_left_out(store: Store, path: Path) -> LeftOutCounts:
    """Write and count the images left out. Controls are only counted, to keep their keys secret."""

    def written() -> Iterator[LeftOutImage]:
        with path.open("wb") as file:
            for key, population, method, joined in outgoing.not_gold(store):
                why = joined.split(",") if joined else []
                line = LeftOutImage(key=key, population=population, method_id=method, reasons=why)
                file.write(encode(line) + b"\n")
                yield line

    controls = sum(t.images for t in verdicts.tallies(store) if t.population == "control")
    return count_left_out(written(), controls)
