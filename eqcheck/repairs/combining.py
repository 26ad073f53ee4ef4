"""Several edits at once: one slip that was repeated, or two that were made together."""

from __future__ import annotations

import math
import operator
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

from eqcheck.repairs.patches import Wording
from eqcheck.repairs.sites import Edit
from eqcheck.symbolic.tree import nodes as n

_MOST_MATCHED_PAIRS = 200
_MOST_NEAR_PAIRS = 1200
_MOST_CHEAP_EDITS = 150
_CHEAP = 1.45
"""The commonest slips cost less than this."""


def repeats(edits: Sequence[Edit]) -> Iterator[Edit]:
    """Each edit made at once wherever the same node stands on its side, such as every `y` changed to `x`."""
    groups: dict[tuple[int, n.Expr, n.Expr], list[Edit]] = defaultdict(list)
    for edit in edits:
        if len(edit.changes) == 1:
            site, new = edit.changes[0]
            groups[site.side, site.node, new].append(edit)
    for group in groups.values():
        first, *others = group
        if others:
            changes = tuple(change for edit in group for change in edit.changes)
            wordings = [_joint_wording(group, rank) for rank in range(3)]
            yield Edit(first.cost + 0.6 + len(others) / 10, changes, wordings, first.drops)


def _joint_wording(edits: Sequence[Edit], rank: int) -> Wording:
    """The patches of every edit's wording of this rank, or of its last one if it has fewer."""
    return tuple(patch for edit in edits for patch in edit.wordings[min(rank, len(edit.wordings) - 1)])


def _log_ratio(left: float, right: float) -> float:
    return math.log(abs(left / right)) if left and right and left / right else math.nan


def matched_pairs(measured: Sequence[tuple[Edit, tuple[float, float]]], written: Sequence[float]) -> list[Edit]:
    """Pairs of edits that fail alone, but whose effects add up, or multiply, to what is missing.

    `written` has the two sides at one point, and `measured` has them there after each edit. Let g be their difference,
    or the logarithm of their ratio, and let an edit's effect be the change in g. Two independent edits close the gap if
    their effects sum to -g. This is the two-sum problem, solved by sorting and bisection.
    """
    pairs: list[Edit | None] = []
    for gap in (operator.sub, _log_ratio):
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
            pairs += (_both(measured[first][0], measured[second][0]) for second in matches if first < second)
    return sorted(filter(None, pairs), key=lambda edit: edit.cost)[:_MOST_MATCHED_PAIRS]


def _both(first: Edit, second: Edit) -> Edit | None:
    """The two edits as one, or None if they overlap or could make nearly any claim true.

    That is so of dropping two parts, and of unusual edits that move each side towards the other.
    """
    across = first.changes[0][0].side != second.changes[0][0].side
    if (first.drops and second.drops) or (across and max(first.cost, second.cost) > _CHEAP):
        return None
    return first.joined(second, first.cost + second.cost + (1 if across else 0))


def near_pairs(singles: Sequence[Edit]) -> Iterator[Edit]:
    """Two of the commonest slips close together on one side, where their effects need not be separable."""
    cheap = [edit for edit in singles if edit.cost < _CHEAP and len(edit.changes) == 1][:_MOST_CHEAP_EDITS]

    def rank(pair: tuple[Edit, Edit]) -> float:
        first, second = (edit.changes[0][0].span.start for edit in pair)
        return pair[0].cost + pair[1].cost + abs(first - second) / 40

    pairs = [(a, b) for a, b in combinations(cheap, 2) if a.changes[0][0].side == b.changes[0][0].side]
    return filter(None, (_both(*pair) for pair in sorted(pairs, key=rank)[:_MOST_NEAR_PAIRS]))
