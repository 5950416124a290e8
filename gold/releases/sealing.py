"""Writing a release from the store, an image at a time."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from council.ballots import read_ballot
from council.cases import Annotation, Model
from council.cast import CastBallot
from council.challenge import Challenge
from council.evidence import Evidence
from council.record import public_ids
from council.spot_checks import SpotChecks
from gold import releases
from gold.files import digest_of
from gold.privacy import Json, PrivacyFilter, last_part, mask_prose
from gold.records import decode, encode
from gold.releases import SealedImage, card, line_digest
from gold.releases.counts import Counting, count_left_out
from gold.releases.evidence import SealedEvidence, Terms, derive
from gold.releases.manifest import FORMAT, Counts, LeftOutCounts, LeftOutImage, Manifest
from gold.store import Store, answers, ballots, cases, detectors, outgoing, reviews, verdicts
from gold.store import labels as stored_labels


def write(
    store: Store,
    folder: Path,
    terms: Terms,
    privacy: PrivacyFilter,
    suggested: Sequence[Json],
    spot_checks: SpotChecks,
) -> None:
    """Fill a new folder, inside `store.reading()` and with no verdict stale."""
    public = _public_terms(terms, privacy)
    privacy.spot_checks(spot_checks)
    folder.mkdir()
    counts = _write_images(folder, _Publisher(store, terms, privacy).lines(), public)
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
        withheld=dict(sorted(privacy.withheld.items())),
    )
    text = json.dumps(manifest, indent=2, ensure_ascii=False, default=str) + "\n"
    (folder / releases.MANIFEST).write_bytes(text.encode())
    (folder / releases.CARD).write_bytes(card.render(manifest).encode())
    digests = {name: digest_of(folder / name) for name in releases.SEALED}
    (folder / releases.SUMS).write_bytes(releases.sums_file(digests))


def _public_terms(terms: Terms, privacy: PrivacyFilter) -> Terms:
    """In one order, whatever that of council.toml."""
    policy = terms.policy
    ordered = {
        "labels": dict(sorted(policy.labels.items())),
        "pairs": tuple(sorted({(min(pair), max(pair)) for pair in policy.pairs})),
        "renames": dict(sorted(policy.renames.items())),
    }
    seats = tuple(map(privacy.seat, terms.seats))
    return terms.model_copy(update={"policy": policy.model_copy(update=ordered), "seats": seats})


def _write_images(folder: Path, lines: Iterator[bytes], public: Terms) -> Counts:
    counting = Counting(public)
    with (
        (folder / releases.GOLD).open("wb") as gold,
        (folder / releases.EVIDENCE).open("wb") as evidence,
        (folder / releases.IMAGES).open("wb") as images,
    ):
        for line in lines:
            # The record is derived from the published line, so what is sealed always verifies.
            entry = SealedEvidence.model_validate_json(line)
            derived = derive(entry, public)
            counting.add(derived, entry.sha256)
            record = encode(derived.record) + b"\n"
            listed = SealedImage(
                entry.case.key, entry.sha256, line_digest(record), line_digest(line)
            )
            gold.write(record)
            evidence.write(line)
            images.write(encode(listed) + b"\n")
    return counting.result()


class _Publisher:
    """Gathers each gold image's evidence, as JSON that is fit to publish."""

    def __init__(self, store: Store, terms: Terms, privacy: PrivacyFilter) -> None:
        self.store, self.terms, self.privacy = store, terms, privacy
        self.excluded = set(cases.excluded(store))

    def lines(self) -> Iterator[bytes]:
        return (encode(self._entry(row)) + b"\n" for row in outgoing.gold_rows(self.store))

    def _entry(self, row: outgoing.GoldRow) -> Json:
        case = decode(row.case)
        ids = self._publish_case(case)
        entry: Json = {"case": case, "sha256": row.sha256}
        if review := reviews.latest(self.store, row.key):
            entry["review"] = self._with_boxes(review)
            if review.basis_annotation:
                entry["review"]["basis_annotation"] = ids.get(review.basis_annotation)
        elif row.fingerprint:
            cast = ballots.standing(self.store, row.fingerprint, self.terms.seats)
            if row.pixels != row.sha256:
                entry["pixels"] = row.pixels
            entry["shown"] = vars(next(filter(None, cast)).shown)
            entry["ballots"] = [one and self._ballot(one, row.key) for one in cast]
        if row.has_answers:
            # Oldest first, since a later answer about a place replaces an earlier one.
            entry["answers"] = list(map(self._with_boxes, answers.standing(self.store, row.key)))
        if row.is_challenged and (challenge := self._challenge(row.key)):
            entry["challenge"] = fields = challenge.model_dump(mode="json", exclude_defaults=True)
            fields["model"] = self.privacy.location(challenge.model)
            self.privacy.boxes(fields.get("detections", ()))
        return entry

    def _challenge(self, key: str) -> Challenge | None:
        """Not one that was made of other boxes than the image has now."""
        found = detectors.challenge_of(self.store, key)
        return found if found and found.applies_to(cases.get(self.store, key)) else None

    def _publish_case(self, case: Json) -> dict[str, str]:
        """Change a stored case in place, and return what each annotation's ID became."""
        privacy = self.privacy
        kept = [a for a in case["annotations"] if a.get("annotator") not in self.excluded]
        stored = [Annotation(a["id"], (), a.get("annotator")) for a in kept]
        ids = dict(zip([a.id for a in stored], public_ids(stored), strict=True))
        case["annotations"] = kept
        for annotation in kept:
            annotation["id"] = ids[annotation["id"]]
            if name := annotation.get("annotator"):
                annotation["annotator"] = privacy.pseudonyms[name]
            if ratings := annotation.get("ratings"):
                annotation["ratings"] = dict(sorted(ratings.items()))
            privacy.boxes(annotation["boxes"])
        privacy.image(case)
        if gold := case.get("gold"):
            privacy.boxes(gold.get("boxes", ()))
            privacy.imported_gold(gold)
        return ids

    def _with_boxes(self, decision: Model) -> Json:
        fields = decision.model_dump(mode="json", exclude_defaults=True)
        self.privacy.boxes(fields.get("boxes", ()))
        return fields

    def _ballot(self, cast: CastBallot, key: str) -> Json:
        ballot = {
            "run_id": cast.replay_source or cast.run_id,
            "cast_by": last_part(cast.cast_by),
            "prompt_version": cast.prompt_version,
            "replayed": bool(cast.replay_source),
            "sight_check": cast.sight_check,
            "shared_server": cast.shared_server,
        }
        ballot = {name: value for name, value in ballot.items() if value}
        if cast.outcome == "refused":
            self.privacy.withheld["providers' reasons for refusing"] += 1
            return ballot | {"outcome": "refused"}  # They may quote the request.
        if (text := mask_prose(cast.text)) != cast.text:
            evidence = Evidence(cases.get(self.store, key), challenge=self._challenge(key))
            docket = evidence.resolve(self.terms.policy).docket
            if docket and read_ballot(text, docket) != read_ballot(cast.text, docket):
                return ballot | {"text": cast.text}  # It was a label, such as /m/01g317.
            self.privacy.withheld["paths, addresses and keys in judges' answers"] += 1
        return ballot | {"text": text}


def _write_left_out(store: Store, path: Path) -> LeftOutCounts:
    """Controls are only counted: their keys are not to be known outside the project."""

    def written() -> Iterator[LeftOutImage]:
        with path.open("wb") as file:
            for key, population, method, joined in outgoing.not_gold(store):
                why = joined.split(",") if joined else []
                line = LeftOutImage(key=key, population=population, method_id=method, reasons=why)
                file.write(encode(line) + b"\n")
                yield line

    controls = sum(t.images for t in verdicts.tallies(store) if t.population == "control")
    return count_left_out(written(), controls)
