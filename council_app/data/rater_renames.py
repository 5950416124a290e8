"""A rater can be renamed, which also merges two names of one person, and renamed back."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from unicodedata import normalize

from typing_extensions import TypedDict

from council.cases import Case
from council.errors import CouncilError, NotFoundError
from council_app.data import changes
from council_app.data.exclusions import rater_named
from council_app.settling.change_lock import one_at_a_time
from council_app.wording import some
from council_app.workspace import Workspace
from gold.formats.ledger import SetAside
from gold.formats.names import person
from gold.store import Store, cases, history, rater_names

log = logging.getLogger("council")


class RaterRenamed(TypedDict):
    old: str
    new: str
    merged: bool
    undone: bool
    """This is true if `new` was a former name of `old`, and has its own work back."""
    images: int
    """This many images have work that changes its name."""
    overlaps: int
    """This many of them have work under both names.

    While the names are merged, the later counts.
    """
    set_aside: SetAside
    dry_run: bool


@dataclass
class _Rewritten:
    """This collects the cases that a rename changes."""

    rows: list[tuple[str, bytes]] = field(default_factory=list)
    as_imported: list[tuple[str, bytes]] = field(default_factory=list)
    overlaps: list[Case] = field(default_factory=list)
    """These cases gain or lose an annotation."""
    old_has_work: bool = False
    """This is true if any work is left under the old name."""


def rename_rater(project: Workspace, old: str, new: str, *, dry_run: bool = False) -> RaterRenamed:
    """Give a rater another name, here and in later imports. Renaming back undoes it.

    If a rater has that name already, the two are merged. Where both labelled an image, the later
    work counts.
    """
    store = project.store
    with one_at_a_time(project):
        before, excluded = rater_names.renames(store), set(cases.excluded(store))
        old, new = _names(store, old, new)
        is_undo, is_merge = new in before, new in rater_names.current(store)
        if is_merge and (old in excluded) != (new in excluded):
            raise CouncilError(
                f"only one of {old} and {new} is excluded. Include or exclude the other first"
            )
        after = {k: v for k, v in before.items() if k != new} if is_undo else before | {old: new}
        rewritten = _rewrite(store, old, rater_names.present_names(after))
        # A name that is left with no work hands on its pseudonym, so that no gold record changes.
        hands_over = new not in cases.raters(store) and not rewritten.old_has_work
        if hands_over and is_undo:
            present = rater_names.present_names(after)
            after = {former: name for former, name in after.items() if present[former] != old}
        if old in excluded:
            excluded = (excluded - {old} if hands_over or is_merge else excluded) | {new}
        work = changes.work_in_use(project) if rewritten.overlaps else {}
        lost = changes.count_set_aside(project, work, rewritten.overlaps, excluded=sorted(excluded))
        lost["reviews"] = 0  # Reviews stand, since no work is gone.
        result = RaterRenamed(
            old=old,
            new=new,
            merged=is_merge,
            undone=is_undo,
            images=len(rewritten.rows),
            overlaps=len(rewritten.overlaps),
            set_aside=lost,
            dry_run=dry_run,
        )
        _log_effects(result)
        if not dry_run:
            rater_names.keep_as_imported(store, rewritten.as_imported)
            with store.writing():
                was = cases.Pseudonyms(store)[old]
                _record(store, result, was, hands_over=hands_over)
                rename = cases.RaterRename(old, new, was, hands_over, sorted(excluded))
                rater_names.begin_rename(store, rename, after)
            rater_names.finish_rename(store, rewritten.rows)
    return result


def _names(store: Store, old: str, new: str) -> tuple[str, str]:
    """Spell both names as the project does. The new one is a rater, a former name of `old`, or new."""
    present = rater_names.present_names(rater_names.renames(store))
    new = normalize("NFC", new).strip()
    if not new or not new.isprintable():
        raise CouncilError(f"give {old!r} another name, of printable characters")
    if old in present:
        raise CouncilError(
            f"{old!r} has been renamed already, and is now {present[old]!r}. To undo that, "
            f"rename {present[old]!r} to {old!r}"
        )
    old = rater_named(store, old)
    former = new if new in present else next((n for n in present if person(n) == person(new)), None)
    if former and present[former] != old:
        raise CouncilError(
            f"{former!r} is a former name of {present[former]!r}, which imports still mean by it. "
            f"Choose another name, or merge {old!r} into {present[former]!r}"
        )
    if new == old:
        raise CouncilError(f"{old!r} has that name already")
    try:
        other = former or rater_named(store, new)
    except NotFoundError:
        return old, new
    if other == old and person(new) != person(old):
        raise CouncilError(f"{new!r} is the pseudonym of {old!r}")
    return old, new if other == old else other


def _rewrite(store: Store, old: str, present: Mapping[str, str]) -> _Rewritten:
    """Work out the cases of one rater's images under the new names, with no lock on the database."""
    rewritten = _Rewritten()
    for one in rater_names.cases_under(store, old, present):
        case = one.case
        rewritten.old_has_work |= any(
            annotation.annotator == old for annotation in case.annotations
        )
        if one.is_changed:
            rewritten.rows.append((case.key, cases.encode(case)))
            rewritten.as_imported.append((case.key, cases.encode(one.imported)))
        if len(case.annotations) != len(one.stored.annotations):
            rewritten.overlaps.append(case)
    return rewritten


def _log_effects(result: RaterRenamed) -> None:
    old, new, images = result["old"], result["new"], some(result["images"], "image")
    if result["undone"]:
        log.info("The work that was imported as %s's, on %s, is theirs again.", new, images)
    else:
        log.info("%s labelled %s.", old, images)
    if result["merged"] and result["overlaps"]:
        both = some(result["overlaps"], "image")
        log.info("Both %s and %s labelled %s, where only the later work counts.", old, new, both)
    undo = f"if you rename {new} to {old}"
    changes.warn_set_aside(result["set_aside"], undo, dry_run=result["dry_run"])


def _record(store: Store, result: RaterRenamed, was: str, *, hands_over: bool) -> None:
    """Give the new name its pseudonym, and add to the history. `was` is the old name's pseudonym."""
    old, new = result["old"], result["new"]
    if hands_over:
        rater_names.hand_over_pseudonym(store, old, new)
        summary = f"Renamed {was}"
    else:
        cases.add_raters(store, [new])
        now = cases.Pseudonyms(store)[new]
        summary = f"Merged {was} into {now}" if result["merged"] else f"Parted {now} from {was}"
    history.add(store, "rename rater", summary, images=result["images"], rater=was)
