"""These functions choose the split of each waiting image. They never read or write the project."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from council_app.splitting import shares
from council_app.splitting.groups import Tie, components
from gold.store.splits import Plan, SplitRow

TOGETHER = "together"
"""This choice moves whatever is linked into the one split that has most of it."""


class Placement(NamedTuple):
    splits: dict[str, str]
    """This maps the key of every image that is not held to its split."""
    held: dict[str, list[str]]
    """This maps each image that links two splits to the names of those splits."""
    grouped: int
    """This many images are tied to another."""
    divided: list[list[str]]
    """Each list holds the keys of a group that lies in several splits."""


def place(
    rows: Sequence[SplitRow], ties: Sequence[Tie], plan: Plan, linked: str | None = None
) -> Placement:
    """Give each waiting image a split. An image that `is_placed` moves only if `linked` says so.

    `linked` is the user's decision on the images that link two splits: a split, or `TOGETHER`.
    """
    splits = {row.key: row.split for row in rows if row.is_placed}
    held, free = _follow_groups(rows, ties, splits)
    groups = _whole_groups(rows, ties)
    if linked == TOGETHER:
        _bring_together(groups, splits, held)
    elif linked:
        splits |= dict.fromkeys(held, linked)
    by_split = defaultdict(list)
    for row in rows:
        if row.key in splits:
            by_split[splits[row.key]].append(row)
    splits |= shares.deal(free, by_split, plan.shares, plan.seed)
    held = {key: sides for key, sides in held.items() if key not in splits}
    going_out = _whole_groups(rows, _without(rows, ties, held)) if held else groups
    divided = [keys for keys in going_out if len({splits[key] for key in keys}) > 1]
    return Placement(splits, held, sum(map(len, groups)), divided)


def _follow_groups(
    rows: Sequence[SplitRow], ties: Sequence[Tie], splits: dict[str, str]
) -> tuple[dict[str, list[str]], list[list[SplitRow]]]:
    """Add to `splits` each waiting image whose group has a split already.

    It returns the images that link two splits, and the groups that are free to go anywhere. In the
    first split nothing is held: a group whose files state several splits takes the commonest.
    """
    is_first, free = not splits, []
    # With the links themselves held out, the other frames of their videos can go where they belong.
    held = _direct_links(rows, ties)
    for group, beside in _waiting_groups(rows, _without(rows, ties, held), set(held)):
        keys, stated = [row.key for row in group], [row.split for row in group if row.is_stated]
        sides = beside.union(stated)
        if not sides:
            free.append(group)
        elif len(sides) == 1 or is_first:
            splits |= dict.fromkeys(keys, _commonest([*beside, *stated]))
        else:
            held |= dict.fromkeys(keys, sorted(sides))
    return held, free


def _direct_links(rows: Sequence[SplitRow], ties: Sequence[Tie]) -> dict[str, list[str]]:
    """Find the waiting images that are themselves tied to two splits, with those splits."""
    sides: dict[str, set[str]] = defaultdict(set)
    for tie in ties:
        if placed := {rows[n].split for n in tie if rows[n].is_placed}:
            for row in (rows[n] for n in tie if not rows[n].is_placed):
                sides[row.key].update(placed, [row.split] if row.is_stated else ())
    return {key: sorted(names) for key, names in sides.items() if len(names) > 1}


def _without(rows: Sequence[SplitRow], ties: Sequence[Tie], keys: Collection[str]) -> Sequence[Tie]:
    return [[n for n in tie if rows[n].key not in keys] for tie in ties] if keys else ties


def _waiting_groups(
    rows: Sequence[SplitRow], ties: Sequence[Tie], held: Collection[str]
) -> list[tuple[list[SplitRow], set[str]]]:
    """Group the waiting images, and give each group the splits of the placed images that it touches.

    Only direct ties count. So a link that the user has accepted does not hold up later frames.
    """
    waiting_in = [[n for n in tie if not rows[n].is_placed] for tie in ties]
    numbers = components(len(rows), waiting_in)
    groups: dict[int, tuple[list[SplitRow], set[str]]] = defaultdict(lambda: ([], set()))
    for row, number in zip(rows, numbers, strict=True):
        if not row.is_placed and row.key not in held:
            groups[number][0].append(row)
    for tie, waiting in zip(ties, waiting_in, strict=True):
        if waiting:
            groups[numbers[waiting[0]]][1].update([rows[n].split for n in tie if rows[n].is_placed])
    return list(groups.values())


def _whole_groups(rows: Sequence[SplitRow], ties: Sequence[Tie]) -> list[list[str]]:
    """Return the keys of each group of two or more images, placed or not."""
    groups = defaultdict(list)
    for row, number in zip(rows, components(len(rows), ties), strict=True):
        groups[number].append(row.key)
    return [keys for keys in groups.values() if len(keys) > 1]


def _bring_together(
    groups: Iterable[list[str]], splits: dict[str, str], held: dict[str, list[str]]
) -> None:
    """Put each whole group in the split that has most of it."""
    for keys in groups:
        if sides := [splits[key] for key in keys if key in splits] or held.get(keys[0]):
            splits |= dict.fromkeys(keys, _commonest(sides))


def _commonest(names: Iterable[str]) -> str:
    counts = Counter(names)
    return max(sorted(counts), key=counts.__getitem__)
