"""An import ends with its summary and its commit."""

from collections.abc import Sequence

from gold.formats.ledger import Imported, SetAside
from gold.importer.annotators import Author
from gold.importer.intake import Intake
from gold.store import cases, coco_ids, labels, removal, sources


def summarise(intake: Intake, set_aside: SetAside, *, dry_run: bool) -> Imported:
    ledger, known = intake.ledger, labels.stored(intake.store)
    _keep_voted_definitions(intake, known)
    cause = "images with one annotation at most, for a person or `council challenge` to settle"
    ledger.note(cause, next(iter(intake.too_few), ""), len(intake.too_few))
    ledger.single = len(intake.too_few)
    for name in sorted(ledger.annotators & intake.staging.present_names.keys()):
        ledger.note("raters who follow a rename", f"{name} is now {intake.person(name)}")
    people = set(map(intake.person, ledger.annotators))
    for name in sorted(people.intersection(cases.excluded(intake.store))):
        ledger.note("excluded raters, whose work is stored and does not count", name)
    for label in intake.labels.keys() & intake.renames.keys():
        ledger.note("labels that follow a rename", f"{label} is now {intake.renames[label]}")
    present = {intake.renames.get(label, label) for label in (*known, *intake.labels)}
    return ledger.summary(intake.staging.outcomes(), present, set_aside, dry_run=dry_run)


def _keep_voted_definitions(intake: Intake, known: dict[str, str | None]) -> None:
    """Keep the definition of each label that judges have voted on, or their votes would be void."""
    redefined = [
        name for name, text in intake.labels.items() if text and text != known.get(name, text)
    ]
    if not redefined:
        return
    for label in sorted(labels.voted_on(intake.store).intersection(redefined)):
        cause = "definitions not taken over, since judges have voted (set them in council.toml)"
        intake.ledger.note(cause, f"{label}: {intake.labels[label]}")
        intake.labels[label] = None


def commit(intake: Intake, authors: Sequence[Author], number: int) -> None:
    """Store the import that has this number in the history. Call it inside `store.writing()`."""
    store = intake.store
    intake.staging.commit(number)
    cases.add_raters(store, set(map(intake.person, intake.ledger.annotators)))
    labels.add(store, intake.labels)
    keep = coco_ids.adopt if intake.options.as_gold else coco_ids.keep_raters_ids
    keep(store, "category", intake.category_ids)
    keep(store, "image", intake.image_ids)
    sources.keep_tool_ids(store, intake.tool_ids)
    removal.forget_removed(store, intake.restored)
    for author in authors:
        is_named = author.is_annotator and author.name in intake.ledger.annotators
        known = sources.KnownPath(author.name if is_named else "", author.is_confirmed)
        if not is_named and author.before:
            known = author.before
        sources.remember(store, author.path, known, author.suffixes)
