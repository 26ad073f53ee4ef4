"""Several edits at once: one slip that was repeated, or two that were made together."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

from eqcheck.repairs.sites import Edit
from eqcheck.symbolic.tree import nodes as n

_MOST_MATCHED_PAIRS = 200
_MOST_NEAR_PAIRS = 1200
_MOST_CHEAP_EDITS = 150
_CHEAP = 1.45


def repeats(edits: Sequence[Edit]) -> Iterator[Edit]:
    """The same slip made wherever the same thing stands on one side."""
    groups: dict[tuple[int, n.Expr, n.Expr], list[Edit]] = defaultdict(list)
    for edit in edits:
        if len(edit.changes) == 1:
            site, new = edit.changes[0]
            groups[site.side, site.node, new].append(edit)
    for first, *others in groups.values():
        if others:
            changes = tuple(change for edit in (first, *others) for change in edit.changes)
            wordings = [
                tuple(patch for edit in (first, *others) for patch in edit.wordings[min(k, len(edit.wordings) - 1)])
                for k in range(3)
            ]
            yield Edit(first.cost + 0.6 + len(others) / 10, changes, wordings, first.drops)


def matched_pairs(measured: Sequence[tuple[Edit, tuple[float, float]]], written: Sequence[float]) -> list[Edit]:
    """Two edits whose effects add up, or multiply, to what is missing. The numbers are both sides at one point."""
    found: list[Edit | None] = []
    for gap in (lambda a, b: a - b, lambda a, b: math.log(abs(a / b)) if a and b and a / b else math.nan):
        missing = gap(*written)
        effects = sorted(
            (effect, place)
            for place, (_, sides) in enumerate(measured)
            if abs(effect := gap(*sides) - missing) > 1e-7 * abs(missing) and math.isfinite(effect)
        )
        for effect, first in effects:
            wanted, tolerance = -missing - effect, 1e-10 * (abs(missing) + abs(effect))
            start = bisect_left(effects, (wanted - tolerance, -1))
            matches = (second for other, second in effects[start : start + 8] if other <= wanted + tolerance)
            found += (_both(measured[first][0], measured[second][0]) for second in matches if first < second)
    return sorted(filter(None, found), key=lambda edit: edit.cost)[:_MOST_MATCHED_PAIRS]


def _both(first: Edit, second: Edit) -> Edit | None:
    """Dropping twice, or moving each side towards the other, makes any claim true in the end."""
    across = first.changes[0][0].side != second.changes[0][0].side
    if (first.drops and second.drops) or (across and max(first.cost, second.cost) > _CHEAP):
        return None
    return first.joined(second, first.cost + second.cost + across)


def near_pairs(singles: Sequence[Edit]) -> Iterator[Edit]:
    """Two of the commonest slips close together on one side, where their effects need not be separable."""
    cheap = [edit for edit in singles if edit.cost < _CHEAP and len(edit.changes) == 1][:_MOST_CHEAP_EDITS]

    def rank(pair: tuple[Edit, Edit]) -> float:
        first, second = (edit.changes[0][0].span.start for edit in pair)
        return pair[0].cost + pair[1].cost + abs(first - second) / 40

    pairs = [(a, b) for a, b in combinations(cheap, 2) if a.changes[0][0].side == b.changes[0][0].side]
    return filter(None, (_both(*pair) for pair in sorted(pairs, key=rank)[:_MOST_NEAR_PAIRS]))
