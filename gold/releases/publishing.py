"""An image's stored evidence is turned into the line that a release publishes."""

from collections.abc import Collection
from typing import NamedTuple

from council.ballots import read_ballot
from council.cases import Annotation, Model
from council.cast import CastBallot
from council.record import public_ids
from gold.privacy import Json, PrivacyFilter, last_part, mask_prose
from gold.records import decode, encode
from gold.releases.evidence import Terms
from gold.store.evidence import StoredImage


class Publisher(NamedTuple):
    """A publisher reads only the image that it is given, so it may run in another process."""

    terms: Terms
    privacy: PrivacyFilter
    excluded: Collection[str]

    def line(self, image: StoredImage) -> bytes:
        """Return the image's line of evidence.jsonl, which `SealedEvidence` reads."""
        case, pieces = decode(image.case or b""), image.pieces
        ids = self._publish_case(case)
        entry: Json = {"case": case, "sha256": image.sha256}
        if review := pieces.get("review"):
            entry["review"] = self._with_boxes(review)
            if review.basis_annotation:
                entry["review"]["basis_annotation"] = ids.get(review.basis_annotation)
        elif any(image.ballots):
            cast = image.cast_ballots()
            if image.pixels != image.sha256:
                entry["pixels"] = image.pixels
            entry["shown"] = vars(next(filter(None, cast)).shown)
            entry["ballots"] = [ballot and self._ballot(ballot, image) for ballot in cast]
        answers = [
            a for a in pieces.get("answers", ()) if not review or a.revision == review.revision
        ]
        if answers:
            # They stay oldest first, since a later answer about a place replaces an earlier one.
            entry["answers"] = list(map(self._with_boxes, answers))
        if (accepted := pieces.get("suggestions")) and not review:
            entry["suggestions"] = list(map(vars, accepted))
        # A challenge of other boxes than the image has now is left out, unless a person kept its box.
        challenge = pieces.get("challenge")
        if challenge and (
            any(
                box.source == "machine" for work in (review, *answers) if work for box in work.boxes
            )
            or challenge.applies_to(image.parse((), self.excluded).case)
        ):
            entry["challenge"] = fields = challenge.model_dump(mode="json", exclude_defaults=True)
            fields["model"] = self.privacy.location(challenge.model)
            self.privacy.boxes(fields.get("detections", ()))
        return encode(entry) + b"\n"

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

    def _ballot(self, cast: CastBallot, image: StoredImage) -> Json:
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
            return ballot | {"outcome": "refused"}  # A provider's reasons may quote the request.
        if (text := mask_prose(cast.text)) != cast.text:
            evidence = image.parse(self.terms.seats, self.excluded)
            docket = evidence.resolve(self.terms.policy).docket
            if docket and read_ballot(text, docket) != read_ballot(cast.text, docket):
                # What looked like a path was a label, such as /m/01g317.
                return ballot | {"text": cast.text}
            self.privacy.withheld["paths, addresses and keys in judges' answers"] += 1
        return ballot | {"text": text}
