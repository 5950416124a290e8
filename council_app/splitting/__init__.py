"""Splitting gives the images their splits, and gives later images theirs by the same plan."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from typing_extensions import TypedDict

from council.errors import CouncilError
from council_app.settling import refresh
from council_app.settling.change_lock import one_at_a_time
from council_app.settling.snapshot import settled_snapshot
from council_app.splitting import groups, shares
from council_app.splitting.placing import TOGETHER, Placement, place
from council_app.wording import listed, some
from council_app.workspace import Workspace
from gold.formats.splits import split_named
from gold.store import history, splits
from gold.store.splits import Plan, SplitRow

log = logging.getLogger("council")


class Splits(TypedDict):
    splits: dict[str, int]
    """This counts the images that each split has afterwards."""
    gold: dict[str, int]
    assigned: int
    kept: int
    moved: int
    """This many images had a split, and changed it to join the rest of their group."""
    grouped: int
    held: dict[str, list[str]]
    """These later images link two splits, which are given with each. They are not exported."""
    divided: list[list[str]]
    """Each list holds the keys of a group that was put in several splits before it was known."""
    dry_run: bool


def split(
    project: Workspace,
    *,
    train: float | None = None,
    val: float | None = None,
    test: float | None = None,
    seed: int | None = None,
    group_by: str | None = None,
    linked: str | None = None,
    reset: bool = False,
    dry_run: bool = False,
) -> Splits:
    """Put each image that has no split in one, so that every label gets near these shares.

    An image keeps the split that it was imported with or given before, unless `reset` is set. A
    video's frames stay together, and so do copies of one picture. `group_by` adds groups by name:
    it is "video", "folder", "none" or a regular expression. The shares, the seed and `group_by`
    hold for later images. `linked` decides on those that link two splits: it is a split to put them
    in, or "together" to move all that they link into one.
    """
    store, given = project.store, (train, val, test)
    with one_at_a_time(project):
        earlier = splits.plan(store) or Plan(shares.DEFAULT_SHARES)
        usual = Plan(shares.DEFAULT_SHARES) if reset else earlier
        plan = Plan(
            usual.shares if given == (None,) * 3 else shares.completed(*given),
            usual.seed if seed is None else seed,
            group_by or earlier.group_by,
        )
        splits.write_chosen(store)
        rows = _rows(project, reset=reset)
        if not rows:
            raise CouncilError("there are no images to split; `council import` reads some")
        if group_by and group_by != "none":
            _check_grouping(rows, group_by)
        return _split(project, rows, plan, _decision(linked, rows, plan), dry_run=dry_run)


def split_later_images(project: Workspace) -> None:
    """In a project that has been split, give each image that was imported since then its split."""
    store = project.store
    if not (splits.are_due(store) or splits.held(store)):
        return
    with one_at_a_time(project):
        splits.write_chosen(store)
        if (plan := splits.plan(store)) and (splits.are_due(store) or splits.held(store)):
            done = _split(project, _rows(project, reset=False), plan, None, dry_run=False)
            if done["assigned"]:
                log.info("Gave %s their splits.", some(done["assigned"], "later image"))


@contextmanager
def snapshot_with_splits(project: Workspace, *, hashed: bool = False) -> Iterator[None]:
    """Open a `settled_snapshot` in which no image waits for its split."""
    while True:
        split_later_images(project)
        with settled_snapshot(project, hashed=hashed):
            if not splits.are_due(project.store):
                yield
                return


def _rows(project: Workspace, *, reset: bool) -> list[SplitRow]:
    refresh(project)
    rows = splits.rows(project.store, project.policy.renames)
    # Our own exports say "validation" for an image with no split. If all do, nobody chose it.
    is_default = all(r.is_stated and r.split == "validation" and not r.is_placed for r in rows)
    if reset or is_default:
        return [row._replace(is_stated=False, is_placed=False) for row in rows]
    return rows


def _check_grouping(rows: Sequence[SplitRow], group_by: str) -> None:
    named_groups = set(map(groups.grouping(group_by), rows))
    if named_groups == {None} and not (group_by == "video" and any(row.sequence for row in rows)):
        raise CouncilError(f"--group-by {group_by} fits no image's name, such as {rows[0].name!r}")
    if None not in named_groups and len(named_groups) == 1:
        raise CouncilError(
            f"--group-by {group_by} puts all the images in one group, and so in one split. Their "
            f"names are like {rows[0].name!r}"
        )


def _decision(linked: str | None, rows: Sequence[SplitRow], plan: Plan) -> str | None:
    """Check the user's decision on linked images, and spell a split's name as the project does."""
    choices = [TOGETHER, *sorted({*plan.shares, *(row.split for row in rows if row.is_placed)})]
    if linked is not None and (linked := split_named(linked)) not in choices:
        raise CouncilError(f"--linked takes one of {', '.join(choices)}")
    return linked


def _split(
    project: Workspace, rows: Sequence[SplitRow], plan: Plan, linked: str | None, *, dry_run: bool
) -> Splits:
    store, waiting = project.store, {row.key for row in rows if not row.is_placed}
    groups.refuse_loose_frames(rows, {r.key for r in rows if not r.has_split}, plan.group_by)
    result = place(rows, groups.ties_among(store, rows, plan.group_by), plan, linked)
    chosen, earlier = result.splits, {row.key: row.split for row in rows if row.has_split}
    changes = {key: name for key, name in chosen.items() if earlier.get(key) != name}
    if not dry_run:
        with store.writing():
            splits.choose(store, plan, changes, waiting - changes.keys(), result.held)
            if changes:
                history.add(store, "split", plan.in_words(), images=len(changes))
        splits.write_chosen(store)
    _warn(result)
    counts, moved = Counter(chosen.values()), len(changes.keys() & earlier.keys())
    return Splits(
        splits={name: counts[name] for name in (*plan.shares, *sorted(counts))},
        gold=dict(Counter(chosen[row.key] for row in rows if row.is_gold and row.key in chosen)),
        assigned=len(changes) - moved,
        kept=len(chosen) - len(changes),
        moved=moved,
        grouped=result.grouped,
        held=result.held,
        divided=result.divided,
        dry_run=dry_run,
    )


def _warn(result: Placement) -> None:
    if result.held:
        key, sides = next(iter(result.held.items()))
        log.warning(
            "Held out of exports and releases: %s that would link two splits. For one, %r goes "
            "with images in %s. `council split --linked together` moves all that is linked into "
            "one split, and `--linked %s` puts only the held images there.",
            some(len(result.held), "later image"),
            key,
            listed(sides),
            sides[0],
        )
    if result.divided:
        sides_of = {result.splits[key]: key for key in result.divided[0] if key in result.splits}
        log.warning(
            "In several splits: %s of frames or copies. For one, %s belong together. "
            "`council split --linked together` moves each group into one split.",
            some(len(result.divided), "group"),
            listed([f"{key!r} in {name}" for name, key in sorted(sides_of.items())]),
        )
