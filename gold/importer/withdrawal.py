"""An import withdraws the earlier annotations that their files no longer hold."""

from collections import Counter
from collections.abc import Iterable, Sequence

from council.errors import CouncilError
from gold.importer.annotation_match import GOLD, owner, owners
from gold.importer.annotators import Author
from gold.importer.intake import Intake
from gold.store import cases, rater_names, sources

FEW = 10
"""`--replace` withdraws this many of a person's annotations without asking, whatever it brings."""


def withdraw(intake: Intake, authors: Sequence[Author], *, confirmed: bool) -> None:
    gone: set[tuple[str, str]] = set()
    intake.staging.flush()
    for author in authors:
        if author.before:
            gone |= _gone_from_file(intake, author)
        if not intake.options.replace:
            _note_what_stays(intake, author)
    if intake.options.replace and authors:
        people = rater_names.with_former(store := intake.store, intake.ledger.annotators)
        work = (rater_names.as_imported(store, case) for case in cases.rated_by(store, people))
        pairs = ((case.key, name) for case in work for name in owners(case) if name in people)
        gone |= _missing(intake, pairs)[0]
    if intake.options.replace and not confirmed:
        _refuse_large(intake, gone)
    for key, name in sorted(gone):
        _withdraw_one(intake, key, name)
    for key, error in intake.outdated.items():
        image = intake.staging.image(key)
        if image.case and set(owners(image.case)) - image.read.keys():
            raise error
    intake.staging.flush()


def _withdraw_one(intake: Intake, key: str, name: str) -> None:
    image = intake.staging.image(key)
    if not (case := image.case) or name not in owners(case):
        return
    left = tuple(a for a in case.annotations if owner(a) != name)
    gold = None if name == GOLD else case.gold
    image.case = case.model_copy(update={"annotations": left, "gold": gold})
    intake.note_withdrawn(key, name)
    if len(left) < 2 and not gold:
        intake.too_few[key] = None


def _missing(
    intake: Intake, pairs: Iterable[tuple[str, str]]
) -> tuple[set[tuple[str, str]], Counter[str]]:
    """Return the keys and owners that the import lacks, and how many of the rest each owner has."""
    missing, still_there = set(), Counter[str]()
    for key, name in pairs:
        if key in intake.unread or intake.staging.was_read(key, name):
            still_there[name] += 1
        else:
            missing.add((key, name))
    return missing, still_there


def _gone_from_file(intake: Intake, author: Author) -> set[tuple[str, str]]:
    """Return the keys and owners to withdraw, for a path that was imported before.

    If it still has most of its annotations, it was corrected. Otherwise it is a further batch.
    """
    missing, still_there = _missing(intake, sources.brought_by(intake.store, author.stored))
    if still_there.total() > len(missing):
        return missing
    lost, replaces = Counter(name for _, name in missing), intake.options.replace
    # Someone whom the file no longer names at all keeps their work, even with `--replace`.
    absent = intake.spellings.keys() - intake.ledger.annotators
    gone = {
        (key, name)
        for key, name in missing
        if still_there[name] >= lost[name] or (replaces and name not in absent)
    }
    cause = "earlier annotations from the same path kept, as another batch"
    cause += "" if replaces else " (--replace withdraws those of the people in this one)"
    intake.ledger.note(cause, str(author.path), len(missing - gone))
    return gone


def _note_what_stays(intake: Intake, author: Author) -> None:
    """Note the annotations that stay, when a file under a new name replaces only some."""
    cause = (
        "earlier annotations by the same people that these files lack (--replace withdraws them)"
    )
    for path, names in author.overlaps.items():
        theirs = (
            pair for pair in sources.brought_by(intake.store, path) if pair[1] in names - {GOLD}
        )
        if missing := _missing(intake, theirs)[0]:
            intake.ledger.note(cause, f"{min(missing)[0]}, from {path}", len(missing))


def _refuse_large(intake: Intake, gone: set[tuple[str, str]]) -> None:
    """Refuse a --replace that withdraws at least as much of someone's work as it brings."""
    if len(gone) <= FEW:
        return
    # Work that the same person has done again under another name is replaced, not withdrawn.
    again = {(key, intake.person(name)) for key, name in intake.staging.read_pairs()}
    brought = Counter(name for _, name in again)
    lost = {(key, intake.person(name)) for key, name in gone} - again
    for name, count in Counter(name for _, name in lost).most_common():
        if count > FEW and count >= brought.get(name, 0):
            whose = f"annotations by {name!r}" if name else "images' imported gold"
            raise CouncilError(
                f"--replace would withdraw {count:,} {whose}, and these files hold only "
                f"{brought.get(name, 0):,}. If they are corrections or a further batch, leave out "
                "--replace; if they are all that should stay, add --yes"
            )
