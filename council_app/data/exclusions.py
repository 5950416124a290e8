"""A rater's work can be taken out of every image, and put back. It stays stored meanwhile."""

import logging
from collections import Counter
from collections.abc import Sequence

from typing_extensions import TypedDict

from council.errors import CouncilError, NotFoundError
from council_app.data import changes
from council_app.settling.change_lock import one_at_a_time
from council_app.wording import listed, some
from council_app.workspace import Workspace
from gold.formats.ledger import SetAside
from gold.formats.names import person
from gold.store import Store, cases, history, rater_names

log = logging.getLogger("council")


class RaterChange(TypedDict):
    names: list[str]
    pseudonyms: list[str]
    name: str
    pseudonym: str
    """These two fields describe the first rater who was named."""
    excluded: bool
    changed: bool
    """This is false if every one of them was already excluded, or already included."""
    images: int
    """This many images are settled again."""
    too_few: int
    """This many of them are left with fewer than two annotations and no imported gold."""
    set_aside: SetAside
    dry_run: bool


def exclude_rater(
    project: Workspace, name: str | Sequence[str], *, dry_run: bool = False
) -> RaterChange:
    """Settle every image without this rater, or these raters. A person's review of an image stands."""
    return _change(project, name, exclude=True, dry_run=dry_run)


def include_rater(
    project: Workspace, name: str | Sequence[str], *, dry_run: bool = False
) -> RaterChange:
    """Undo `exclude_rater`. Ballots and answers from before it count again."""
    return _change(project, name, exclude=False, dry_run=dry_run)


def _change(
    project: Workspace, given: str | Sequence[str], *, exclude: bool, dry_run: bool
) -> RaterChange:
    if not (given := [given] if isinstance(given, str) else given):
        raise CouncilError("name a rater")
    store = project.store
    with one_at_a_time(project):
        names = list(dict.fromkeys(rater_named(store, name) for name in given))
        before = set(cases.excluded(store))
        after = before.union(names) if exclude else before.difference(names)
        changed = [name for name in names if name in before ^ after]
        keys, worked_on, too_few, images_of = [], [], 0, Counter[str | None]()
        work = changes.work_in_use(project) if changed else {}
        for case in cases.rated_by(store, changed) if changed else ():
            keys.append(case.key)
            images_of.update(annotation.annotator for annotation in case.annotations)
            too_few += not case.gold and sum(a.annotator not in after for a in case.annotations) < 2
            if case.key in work:
                worked_on.append(case)
        lost = changes.count_set_aside(project, work, worked_on, excluded=sorted(after))
        pseudonyms = cases.Pseudonyms(store)
        change = RaterChange(
            names=names,
            pseudonyms=[pseudonyms[name] for name in names],
            name=names[0],
            pseudonym=pseudonyms[names[0]],
            excluded=exclude,
            changed=bool(changed),
            images=len(keys),
            too_few=too_few,
            set_aside=lost,
            dry_run=dry_run,
        )
        _log_effects(change, listed(changed))
        if changed and not dry_run:
            with store.writing():
                cases.set_excluded(store, after)
                cases.unsettle(store, keys)
                action: history.Action = "exclude" if exclude else "include"
                for name in changed:
                    summary = f"{action.capitalize()}d {pseudonyms[name]}"
                    history.add(
                        store, action, summary, images=images_of[name], rater=pseudonyms[name]
                    )
    return change


def _log_effects(change: RaterChange, who: str) -> None:
    if change["images"]:
        log.info("This unsettles the %s that %s labelled.", some(change["images"], "image"), who)
    if change["too_few"] and change["excluded"]:
        log.info("It leaves %s with fewer than two annotations.", some(change["too_few"], "image"))
    undo = f"if you {'include' if change['excluded'] else 'exclude'} {who} again"
    changes.warn_set_aside(change["set_aside"], undo, dry_run=change["dry_run"])


def rater_named(store: Store, given: str) -> str:
    """Return a rater's present name, given any name of theirs in any letter case, or a pseudonym."""
    present = rater_names.present_names(rater_names.renames(store))
    numbered, pseudonyms = cases.raters(store), cases.Pseudonyms(store)
    known = [*numbered, *present]
    matches = (
        [name for name in known if name == given]
        or [name for name in known if person(name) == person(given)]
        or [name for name in numbered if pseudonyms[name] == given]
    )
    if not matches:
        raise NotFoundError(f"there is no rater {given!r}; `council raters list` names them")
    return present.get(matches[0], matches[0])
