"""An `Intake` holds one import's state, and checks, clips and merges every imported case."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count
from unicodedata import normalize

from council.cases import Case
from council.errors import InputError
from gold.formats.ledger import Ledger
from gold.formats.readers.base import Place
from gold.importer import limits
from gold.importer.annotation_match import owner, owners
from gold.importer.annotators import Author, Spellings
from gold.importer.merge import CaseOrigin, Merge
from gold.store import cases, labels, sources
from gold.store.removal import RemovedImages
from gold.store.sources import Origin
from gold.store.staging import StagedImage, Staging

NO_PICTURE = "pictures not found, which only disputed images need (--images DIR)"


@dataclass(frozen=True)
class ImportOptions:
    as_gold: bool = False
    replace: bool = False
    """This says that the files hold all the work of the people in them."""
    human: bool = False
    """This accepts boxes with scores as a person's work."""
    restore: bool = False
    """This lets images that were removed come back."""
    ignore_stored: bool = False
    """This skips the merge with stored annotations, as is needed for reading reference labels."""


class _StoredLabels(dict[str, str]):
    """This maps a file's label to its stored name. A renamed label keeps its first name."""

    def __init__(self, known: Mapping[str, object], renames: Mapping[str, str]) -> None:
        super().__init__({name: name for name in known})
        self._renames = renames
        self._first = {renames.get(name, name): name for name in reversed(list(known))}

    def __missing__(self, label: str) -> str:
        name = normalize("NFC", label)  # Accents are composed, as keyboards type them.
        stored = self.get(name) or self._first.get(self._renames.get(name, name), name)
        return self.setdefault(label, stored)


class Intake:
    """This holds the state of one import, up to its commit."""

    def __init__(
        self, staging: Staging, scales: Mapping[str, tuple[int, int]], options: ImportOptions
    ) -> None:
        self.staging, self.store = staging, staging.store
        self.scales, self.options = scales, options
        self.ledger, self.spellings = (
            Ledger(),
            Spellings([*cases.raters(self.store), *staging.present_names]),
        )
        self.renames = labels.renames(self.store)
        self.stored_label = _StoredLabels(labels.stored(self.store), self.renames)
        self.labels: dict[str, str | None] = {}
        """This maps the stored name of each label that was met to its definition, if it has one."""
        self.category_ids: list[tuple[str, str]] = []
        self.image_ids: list[tuple[str, str]] = []
        """These two lists pair the files' COCO IDs with their labels and with their keys."""
        self.tool_ids: list[tuple[str, str, str, str]] = []
        """These rows go to `sources.keep_tool_ids`."""
        self.restored: set[str] = set()
        self.unread: set[str] = set()
        """A file lists annotations of these images, but they had to be left out."""
        self.outdated: dict[str, InputError] = {}
        """Each error is raised if an earlier import's annotation is still on its image at the end.
        """
        self.too_few: dict[str, None] = {}
        """These keys, in order, have no gold and fewer than two annotations."""
        self._removed = RemovedImages(self.store)
        self._assigned = cases.assigned_splits(self.store)
        self._turn = count(1)
        self._path_named: dict[tuple[str, str], Author] = {}

    def admits(self, names: list[str], picture: str | None, at: Place) -> bool:
        """Say whether a new image may be added: it was never removed, or --restore was given."""
        removed = self._removed.find(names, picture)
        if removed and self.options.restore:
            self.restored.add(removed)
            self.ledger.note("removed images brought back", str(at))
        return not removed or self.options.restore

    def leave_out_removed(self, boxes: list[int], at: Place) -> None:
        """Count a removed image as left out. `boxes` has the number of boxes of each annotation."""
        cause = "images that were removed from the project (--restore brings them back)"
        self.ledger.leave_out("other", cause, str(at))
        for drawn in boxes:
            self.ledger.leave_out_annotation("of removed images", str(at), drawn)

    def add(self, image: StagedImage, case: Case, source: CaseOrigin) -> None:
        """Check and clip a case, and merge it into an image."""
        at, author, unproven = source
        case, old = self._with_stored_names(case, at), image.case
        if "split" in case.model_fields_set:
            case = self._with_split(image, case, at)
        if old is None or (self.options.ignore_stored and not image.read):
            size = {"width": old.width, "height": old.height} if old and not case.width else {}
            case = case.model_copy(update=size) if size else case
            merged = brought = limits.clipped(case, self.ledger, at)
        else:
            merged, brought = self._merged(image, old, case, source)
        limits.check_size(merged, at)
        limits.check_ratings(brought, self.scales, self.ledger, at)
        limits.check_data(brought, at)
        self._count(brought)
        path = author.stored if author else ""
        for name in owners(brought):
            image.read[name] = Origin(path, unproven.get(name))
        self._number_new_work(image, brought)
        if author and len(merged.annotations) > 1:
            self._compare_with_others(image, merged, brought, author, unproven)
        if old is None or old.image != merged.image:
            image.names.append(merged.image or merged.key)
        if len(merged.annotations) < 2 and not merged.gold:
            self.too_few[image.key] = None
        else:
            self.too_few.pop(image.key, None)
        image.case = merged

    def _number_new_work(self, image: StagedImage, brought: Case) -> None:
        """Give each new or changed annotation its place in this import.

        Unchanged work keeps its own.
        """
        earlier = (
            {owner(a): a for a in image.case.annotations} if image.before and image.case else {}
        )
        for annotation in brought.annotations:
            old = earlier.get(name := owner(annotation))
            if not old or (old.boxes, old.report, old.ratings) != (
                annotation.boxes,
                annotation.report,
                annotation.ratings,
            ):
                image.turns[name] = next(self._turn)

    def person(self, name: str) -> str:
        """Return the present name of the rater who has this name in the files."""
        return self.staging.present_names.get(name, name)

    def _with_stored_names(self, case: Case, at: Place) -> Case:
        """Return the case with its annotators and labels spelt as the project has them."""
        spellings, stored = self.spellings, self.stored_label
        met = {box.label: None for boxes in limits.box_lists(case) for box in boxes}
        differs = False
        for label in met:
            self.labels.setdefault(stored[label])
            differs |= stored[label] != label
        for annotation in case.annotations:
            name = annotation.annotator
            differs |= name is not None and spellings[name] != name
        if not differs:
            return case
        fields = case.model_dump(exclude_unset=True)
        for drawn in (*fields["annotations"], fields.get("gold") or {}):
            if drawn.get("annotator"):
                drawn["annotator"] = spellings[drawn["annotator"]]
            for box in drawn.get("boxes", ()):
                box["label"] = stored[box["label"]]
        with at.locate_errors():
            return Case.model_validate(fields)

    def _with_split(self, image: StagedImage, case: Case, at: Place) -> Case:
        old, is_assigned = image.case, image.key in self._assigned
        if old and old.split != case.split:
            example = f"{at} ({image.key}: {old.split}, and here {case.split})"
            if is_assigned:
                self.ledger.note("images left in the split that `council split` gave them", example)
                case = case.model_copy(update={"split": old.split})
            elif image.states_split or "split" in old.model_fields_set:
                self.ledger.note("images moved to another split", example)
        image.states_split = not is_assigned
        return case

    def _merged(
        self, image: StagedImage, old: Case, new: Case, source: CaseOrigin
    ) -> tuple[Case, Case]:
        """Return the image with the new case merged in, and the part of it that counts as read."""
        at = source.at
        stated = {n: value for n in new.model_fields_set if (value := getattr(new, n)) is not None}
        new = limits.clipped(old.model_copy(update={"gold": None} | stated), self.ledger, at)
        origins = sources.origins(self.store, old.key) if image.before else {}
        merge = Merge(image, source, origins, self.renames, self.options.replace, self.ledger)
        merged, brought = merge.cases(old, new)
        for name in merge.dropped:
            self.note_withdrawn(old.key, name)
        if (old.width, old.height) == (new.width, new.height):
            return merged, brought
        if not (old.width and old.height):
            return limits.clipped(merged, self.ledger, at, earlier=True), brought
        self.outdated[old.key] = at.error(
            f"{old.key!r} is {new.width}×{new.height} here, but {old.width}×{old.height} in "
            "annotations read before. If these are two pictures, give them different names"
        )
        if image.read:
            raise self.outdated[old.key]
        return merged, brought

    def _compare_with_others(
        self,
        image: StagedImage,
        merged: Case,
        brought: Case,
        author: Author,
        unproven: Mapping[str, str | None],
    ) -> None:
        """Compare each annotation that is new to the image with other paths', to detect copies."""
        earlier_owners = owners(image.case) if image.case else []
        for own in brought.annotations:
            if (name := owner(own)) in earlier_owners:
                continue
            for other in merged.annotations[: -len(brought.annotations)]:
                if self.person(owner(other)) == self.person(name):
                    continue
                origin = image.read.get(owner(other))
                if not other.annotator and not origin:
                    origin = sources.origins(self.store, image.key).get(owner(other))
                if origin and origin.path == author.stored:
                    continue
                if (author.stored, name) in self._path_named or (
                    name in unproven and not own.annotator
                ):
                    author.compare(own, other, other.annotator or (origin.path if origin else "?"))
                elif origin and (theirs := self._path_named.get((origin.path, owner(other)))):
                    theirs.compare(other, own, name)

    def name_by_path(self, author: Author) -> str:
        """Return the name for an annotation whose file gives none."""
        author.is_annotator = True
        self._path_named[author.stored, author.name] = author
        return author.name

    def _count(self, case: Case) -> None:
        ledger = self.ledger
        for annotation in case.annotations:
            if annotation.annotator:
                ledger.annotators.add(annotation.annotator)
            ledger.saw_nothing += not annotation.boxes and annotation.report == "usable"
        ledger.gold += case.gold is not None
        for boxes in limits.box_lists(case):
            ledger.annotations += 1
            ledger.boxes += len(boxes)

    def note_withdrawn(self, key: str, name: str) -> None:
        self.staging.note_withdrawn(key, name)
        self.ledger.withdrawn += 1
        whose = f"by {name}" if name else "gold"
        self.ledger.note("earlier annotations withdrawn: no longer in the files", f"{key}, {whose}")
