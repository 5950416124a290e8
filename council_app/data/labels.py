"""Labels are listed, renamed and merged. Evidence keeps its names, and a mapping gives the new."""

import logging
from collections import Counter
from unicodedata import normalize

from typing_extensions import TypedDict

from council.errors import CouncilError, NotFoundError
from council.policy import Policy
from council_app.data import changes
from council_app.settling import refresh
from council_app.settling.change_lock import one_at_a_time
from council_app.wording import some
from council_app.workspace import Workspace
from gold.formats.ledger import SetAside, similar
from gold.store import cases, history, labels, verdicts

log = logging.getLogger("council")


class LabelSummary(TypedDict):
    name: str
    images: int
    """A rater or the gold uses the label on this many images."""
    gold_boxes: int
    definition: str | None
    former_names: list[str]


class LabelList(TypedDict):
    labels: list[LabelSummary]
    similar: list[list[str]]
    """The labels of each group differ only in case or spacing."""


class Renamed(TypedDict):
    old: str
    new: str
    merged: bool
    images: int
    """This many images have the old label."""
    unsettled: int
    """This many images are settled again, since the merge may change their result."""
    set_aside: SetAside
    dry_run: bool


def list_labels(project: Workspace) -> LabelList:
    """Return every label under its present name, sorted."""
    refresh(project)
    store, policy, images = project.store, project.policy, Counter[str]()
    with store.reading():
        for _, names in labels.labels_by_image(store):
            images.update({policy.present(name) for name in names})
        boxes = Counter(labels.gold_labels(store))
    listed = [
        LabelSummary(
            name=name,
            images=images[name],
            gold_boxes=boxes[name],
            definition=policy.definition(name),
            former_names=sorted(old for old, new in policy.renames.items() if new == name),
        )
        for name in sorted(_present(project) | images.keys())
    ]
    return LabelList(labels=listed, similar=similar(label["name"] for label in listed))


def rename_label(project: Workspace, old: str, new: str, *, dry_run: bool = False) -> Renamed:
    """Give a label another name. If a label has that name already, the two are merged."""
    old, new, store = normalize("NFC", old), normalize("NFC", new).strip(), project.store
    with one_at_a_time(project):
        refresh(project)
        before, present = project.policy, _present(project)
        _check(old, new, before, present)
        after, kept = _policy_after(project, old, new, is_merge=new in present)
        keys, unsettled = _touched(project, before, after, old, new)
        changed = (cases.get(store, key, with_excluded=True) for key in unsettled)
        work = changes.work_in_use(project) if unsettled else {}
        lost = changes.count_set_aside(project, work, changed, policy=after)
        result = Renamed(
            old=old,
            new=new,
            merged=new in present,
            images=len(keys),
            unsettled=len(unsettled),
            set_aside=lost,
            dry_run=dry_run,
        )
        log.info("%r is on %s.", old, some(len(keys), "image"))
        if new in present:
            log.info("Merging it into %r unsettles %s.", new, some(len(unsettled), "image"))
            log.info("In later YOLO exports, the classes after these two move up by one.")
        changes.warn_set_aside(lost, None, dry_run=dry_run)
        if not dry_run:
            with store.writing():
                labels.set_renames(store, after.renames, kept)
                labels.begin_rename(store, old, new)
                cases.unsettle(store, unsettled)
                verb = f"Merged {old!r} into" if new in present else f"Renamed {old!r} to"
                history.add(store, "rename", f"{verb} {new!r}", images=len(keys), labels=(old, new))
            labels.finish_rename(store)
    return result


def _policy_after(
    project: Workspace, old: str, new: str, *, is_merge: bool
) -> tuple[Policy, labels.Kept]:
    """Return the policy after a rename, and the definitions to keep so that ballots still count."""
    store, before = project.store, project.policy
    renames = {x: new if now == old else now for x, now in before.renames.items()} | {old: new}
    renames = {former: now for former, now in renames.items() if former != now}
    own, kept = project.settings.labels, labels.kept_definitions(store)
    if is_merge:
        for name in labels.voted_on(store):
            if before.present(name) in (old, new):
                kept[name] = before.definition(name) or "", labels.written_for(name, own, renames)
    defined = labels.definitions(store, own, renames, kept)
    return Policy.model_validate(
        before.model_dump() | {"renames": renames, "labels": defined}
    ), kept


def _present(project: Workspace) -> set[str]:
    policy = project.policy
    return {*labels.present(project.store), *map(policy.present, policy.labels)}


def _spellings(policy: Policy, label: str) -> set[str]:
    return {label, *(former for former, now in policy.renames.items() if now == label)}


def _check(old: str, new: str, policy: Policy, present: set[str]) -> None:
    if old in policy.renames:
        raise CouncilError(f"{old!r} has been renamed already, and is now {policy.present(old)!r}")
    if old not in present:
        raise NotFoundError(f"there is no label {old!r}; `council labels list` names them")
    if not new or new == old or not new.isprintable():
        raise CouncilError(f"give {old!r} another name, of printable characters")
    if policy.present(new) not in (new, old):
        raise CouncilError(
            f"{new!r} is a former name of {policy.present(new)!r}, which ballots and imports still "
            f"mean by it. Choose another name, or merge {old!r} into {policy.present(new)!r}"
        )


def _touched(
    project: Workspace, before: Policy, after: Policy, old: str, new: str
) -> tuple[list[str], list[str]]:
    """Return the images that have the old label, and those whose result a merge may change."""
    olds = _spellings(before, old)
    news = _spellings(before, new) - olds
    reopened, keys, unsettled = verdicts.reopened(project.store), [], []
    redefined = {name for name in olds | news if before.definition(name) != after.definition(name)}
    for key, names in labels.labels_by_image(project.store):
        own = (olds | news).intersection(names)
        if own & olds:
            keys.append(key)
        if own and (
            (own & olds and own & news)
            or own & redefined
            or key in reopened
            or any(before.accepts(a, b) != after.accepts(a, b) for a in own for b in names)
        ):
            unsettled.append(key)
    return keys, unsettled
