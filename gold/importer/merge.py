"""An imported case is merged into the stored or staged case of the same image."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from council.cases import Annotation, Case, ExistingGold
from gold.formats.ledger import Ledger
from gold.formats.readers.base import Place
from gold.importer.annotation_match import GOLD, in_stored_order, owner, pair, with_distinct_ids
from gold.importer.annotators import Author
from gold.store.sources import Origin
from gold.store.staging import StagedImage


class CaseOrigin(NamedTuple):
    """This says where an imported case came from."""

    at: Place
    author: Author | None
    unproven: Mapping[str, str | None]
    """These owners' names may not identify a person, as with a file's name or a user number.

    Each has its annotation's token, if the file gives one.
    """


@dataclass(slots=True)
class Merge:
    """This merges one imported case into one image."""

    image: StagedImage
    source: CaseOrigin
    origins: Mapping[str, Origin]
    """This gives, for each owner, the origin of the annotation that an earlier import brought."""
    renames: Mapping[str, str]
    replaces: bool
    ledger: Ledger
    dropped: list[str] = field(default_factory=list)
    """The merge lists here the owners of the unsigned annotations that `replaces` took out."""

    def cases(self, old: Case, new: Case) -> tuple[Case, Case]:
        """Return the merged case, and the part of `new` that counts as read."""
        kept, fresh = self._annotations(old.annotations, new.annotations)
        annotations = with_distinct_ids(kept + fresh)
        if len({annotation.id for annotation in annotations}) < len(annotations):
            raise self.source.at.error(
                f"the unsigned annotations of {old.key!r} have other IDs than before. Give each "
                "its `annotator`, or keep their IDs"
            )
        gold = self._gold(old.gold, new.gold)
        return (
            new.model_copy(update={"annotations": annotations, "gold": gold or old.gold}),
            new.model_copy(update={"annotations": annotations[len(kept) :], "gold": gold}),
        )

    def _annotations(
        self, old: tuple[Annotation, ...], new: tuple[Annotation, ...]
    ) -> tuple[list[Annotation], list[Annotation]]:
        """Return the old annotations that stay, and the new ones that count."""
        is_team = sum(not annotation.annotator for annotation in new) > 1
        unsigned = self._may_be_renumbered(old, is_team=is_team)
        earlier = pair(old, new, self.renames, renumbered=unsigned)
        kept, fresh, stored_ids = list(old), [], []
        for annotation, before in zip(new, earlier, strict=True):
            is_alike = False
            if before:
                annotation, is_alike = self._in_place_of(before, annotation)
                same = replace(annotation, id=before.id, annotator=before.annotator) == before
                if not self._takes_over(owner(before), same, len(annotation.boxes)):
                    continue
                ratings_and_report = annotation.ratings, annotation.report
                if not is_alike or ratings_and_report != (before.ratings, before.report):
                    self._refuse_overwrite(before)
                kept.remove(before)
            fresh.append(annotation)
            stored_ids.append(before.id if before and is_alike else None)
        if all(stored_ids):
            fresh = [replace(a, id=id_ or a.id) for a, id_ in zip(fresh, stored_ids, strict=True)]
        if is_team and self.replaces:
            self.dropped = [owner(a) for a in kept if a in unsigned]
            kept = [a for a in kept if a not in unsigned]
        return kept, fresh

    def _may_be_renumbered(self, old: tuple[Annotation, ...], *, is_team: bool) -> list[Annotation]:
        """Return the unsigned annotations that may come with new IDs.

        They may if a whole team's annotations are given, or if their own file is read again.
        """
        unsigned = [a for a in old if not a.annotator and owner(a) not in self.image.read]
        return [a for a in unsigned if is_team or self._is_from_same_files(owner(a))]

    def _is_from_same_files(self, name: str) -> bool:
        origin, author = self.origins.get(name), self.source.author
        return bool(origin and author and author.has_same_files(origin.path))

    def _in_place_of(self, before: Annotation, new: Annotation) -> tuple[Annotation, bool]:
        """Return `new` with the earlier one's box order and identity, and whether their boxes match."""
        boxes = in_stored_order(new.boxes, before.boxes, self.renames)
        successor = replace(
            new,
            id=new.id if new.annotator else before.id,
            boxes=new.boxes if boxes is None else boxes,
            annotator=new.annotator or before.annotator,
        )
        return successor, boxes is not None

    def _gold(self, old: ExistingGold | None, new: ExistingGold | None) -> ExistingGold | None:
        if not (old and new):
            return new
        if boxes := in_stored_order(new.boxes, old.boxes, self.renames):
            new = new.model_copy(update={"boxes": boxes})
        return new if self._takes_over(GOLD, new == old, len(new.boxes)) else None

    def _takes_over(self, name: str, same: bool, boxes: int) -> bool:
        """Say whether an annotation takes the place of the one that its owner has on this image."""
        key, (at, author, _) = self.image.key, self.source
        if name not in self.image.read:
            if not same:
                what = "annotations" if name else "gold"
                self.ledger.note(f"{what} replaced by a changed version", f"{at} ({key})")
            if author and (origin := self.origins.get(name)) and not self._is_from_same_files(name):
                author.overlaps[origin.path].add(name)
            return True
        if not same:
            whose = f"annotations by {name!r}" if name else "sets of gold"
            raise at.error(
                f"this import has two different {whose} for {key!r}. If one is a newer version, "
                "import only that; if they are two people's, give each a PATH of its own, and a "
                "name with --annotator; if they are two images, see `folders` under [import]"
            )
        self.ledger.leave_out_annotation("listed twice", str(at), boxes)
        return False

    def _refuse_overwrite(self, before: Annotation) -> None:
        """Refuse a changed annotation from another path under an unproven name: it may be another's."""
        who, (at, author, unproven) = before.annotator, self.source
        if not who or who not in unproven or self.replaces or self._is_from_same_files(who):
            return
        origin, token = self.origins.get(who, Origin("another file", None)), unproven[who]
        if author and not author.is_given and (token is None or token != origin.token):
            raise at.error(
                f"{self.image.key!r} already has a different annotation by {who!r}, from "
                f"{origin.path}. If this is a newer version of it, say `--annotator {who}`; if it "
                "is someone else's, give their name with --annotator"
            )
