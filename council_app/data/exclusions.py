"""Taking a rater's work out of every image, and putting it back. It stays stored meanwhile."""

import logging

from typing_extensions import TypedDict

from council.errors import NotFoundError
from council_app.data import changes
from council_app.settling.change_lock import one_at_a_time
from council_app.wording import some
from council_app.workspace import Workspace
from gold.formats.ledger import SetAside
from gold.formats.names import person
from gold.store import Store, cases, history

log = logging.getLogger("council")


class RaterChange(TypedDict):
    name: str
    pseudonym: str
    excluded: bool
    changed: bool
    """False if the rater was already excluded, or already included."""
    images: int
    """How many are settled again."""
    too_few: int
    """Of those, how many are left with fewer than two annotations and no imported gold."""
    set_aside: SetAside
    dry_run: bool


def exclude_rater(project: Workspace, name: str, *, dry_run: bool = False) -> RaterChange:
    """Settle every image without this rater. A person's review of an image stands."""
    return _change(project, name, exclude=True, dry_run=dry_run)


def include_rater(project: Workspace, name: str, *, dry_run: bool = False) -> RaterChange:
    """Undo `exclude_rater`. Ballots and answers from before it count again."""
    return _change(project, name, exclude=False, dry_run=dry_run)


def _change(project: Workspace, name: str, *, exclude: bool, dry_run: bool) -> RaterChange:
    store = project.store
    with one_at_a_time(project):
        name, before = rater_named(store, name), set(cases.excluded(store))
        after = before | {name} if exclude else before - {name}
        is_change = after != before
        keys, worked_on, too_few = [], [], 0
        work = changes.work_in_use(project) if is_change else {}
        for case in cases.rated_by(store, [name]) if is_change else ():
            keys.append(case.key)
            too_few += not case.gold and sum(a.annotator not in after for a in case.annotations) < 2
            if case.key in work:
                worked_on.append(case)
        lost = changes.count_set_aside(project, work, worked_on, excluded=sorted(after))
        pseudonym = cases.Pseudonyms(store)[name]
        if keys:
            log.info("This unsettles the %s that %s labelled.", some(len(keys), "image"), name)
        if too_few and exclude:
            log.info("It leaves %s with fewer than two annotations.", some(too_few, "image"))
        undo = f"if you {'include' if exclude else 'exclude'} {name} again"
        changes.warn_set_aside(lost, undo, dry_run=dry_run)
        if is_change and not dry_run:
            with store.writing():
                cases.set_excluded(store, after)
                cases.unsettle(store, keys)
                action: history.Action = "exclude" if exclude else "include"
                summary = f"{action.capitalize()}d {pseudonym}"
                history.add(store, action, summary, images=len(keys), rater=pseudonym)
    return RaterChange(
        name=name,
        pseudonym=pseudonym,
        excluded=exclude,
        changed=is_change,
        images=len(keys),
        too_few=too_few,
        set_aside=lost,
        dry_run=dry_run,
    )


def rater_named(store: Store, given: str) -> str:
    """Find a rater by name, in any letter case, or else by the pseudonym that a report shows."""
    known, pseudonyms = cases.raters(store), cases.Pseudonyms(store)
    found = (
        [name for name in known if name == given]
        or [name for name in known if person(name) == person(given)]
        or [name for name in known if pseudonyms[name] == given]
    )
    if not found:
        raise NotFoundError(f"there is no rater {given!r}; `council raters list` names them")
    return found[0]
