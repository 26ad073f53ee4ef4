"""The sizes and styles that are tried, in order, and the admissible points that they give."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from random import Random

from eqcheck.numeric.evaluation import Undefined
from eqcheck.numeric.falsifier.construct import construct, needs
from eqcheck.numeric.falsifier.contradictions import refuse_contradictions
from eqcheck.numeric.falsifier.styles import Style
from eqcheck.numeric.falsifier.values import Sampler
from eqcheck.numeric.point import Point
from eqcheck.numeric.precision import ball_precision
from eqcheck.symbolic.deadline import NEVER, Deadline
from eqcheck.symbolic.problem import Givens
from eqcheck.symbolic.tree.nodes import Kind

DRAWING_BITS = 192
MOST_FAILURES = 60
"""Attempts in a row that give no point, after which the search ends."""
_STYLES = (
    Style.SIGNED,
    Style.POSITIVE,
    Style.NEGATIVE,
    Style.WHOLE,
    Style.UNIT,
    Style.MIXED,
    Style.LARGE,
    Style.EDGE,
    Style.TINY,
    Style.WHOLE,
    Style.MIXED,
    Style.LEVEL,
    Style.POSITIVE,
)
_LARGE_TURN = 9
"""In each round of the styles this turn has large sizes, since its whole numbers keep them cheap."""


def dimensions(givens: Givens) -> list[str]:
    """The names of the sizes that a sampler chooses, which are those without a declared range."""
    return [
        variable.symbol.name
        for variable in givens.variables
        if variable.symbol.kind is Kind.DIMENSION and variable.within is None
    ]


def _sizes(turn: int, count: int, rng: Random) -> Sequence[int]:
    """The values of `count` dimensions at this turn of the search.

    In the first two turns they differ from each other, both ways round, which shows a misplaced transpose. Then all are
    1, all 5 or more, all 2 and all 3. After that they are random, and mostly one of them is 1 or 5.
    """
    rising = [2 + k % 4 for k in range(count)]
    large = [5 + k % 3 for k in range(count)]
    fixed = {
        0: rising,
        1: rising[::-1] if count > 1 else [3] * count,
        2: [1] * count,
        3: large,
        4: [2] * count,
        5: [3] * count,
    }
    if turn in fixed:
        return fixed[turn]
    if turn % len(_STYLES) == _LARGE_TURN:
        return large[::-1] if turn == _LARGE_TURN and count > 1 else [rng.randint(5, 7) for _ in range(count)]
    sizes = [rng.randint(2, 4) for _ in range(count)]
    if count and turn % 3:
        sizes[turn // 3 % count] = 1 if turn % 3 == 1 else 5
    return sizes


def samplers(
    givens: Givens, seed: int = 0, largest: int | None = None, room: Mapping[str, int] | None = None
) -> Iterator[Sampler]:
    """An endless stream of samplers, which share one generator. Sizes above `largest` wrap round to 1."""
    names = dimensions(givens)
    rng = Random(seed)
    for turn in count():
        sizes = [1 + (size - 1) % largest if largest else size for size in _sizes(turn, len(names), rng)]
        yield Sampler(rng, _STYLES[turn % len(_STYLES)], dict(zip(names, sizes, strict=True)), room or {})


def attempt(givens: Givens, sampler: Sampler, deadline: Deadline, persist: bool = True) -> Point | None:
    """An admissible point from this sampler, or None. With `persist`, two styles that suit most assumptions follow."""
    constrained = persist and (givens.assumptions or any(map(needs, givens.variables)))
    with ball_precision(DRAWING_BITS):
        for style in (sampler.style, Style.UNIT, Style.MIXED) if constrained else (sampler.style,):
            deadline.check()
            try:
                return construct(givens, replace(sampler, style=style), deadline, Point({}))
            except Undefined:
                continue
    return None


def draw_points(
    givens: Givens, seed: int = 0, deadline: Deadline = NEVER, largest: int | None = None
) -> Iterator[Point]:
    """Points that meet every declaration, without end unless they are too hard to find.

    Dimensions stay at most `largest` unless an assumption needs more. Raises `BadDeclaration` for a contradiction.
    """
    failures = 0
    for sampler in samplers(givens, seed, largest):
        point = attempt(givens, sampler, deadline)
        failures = 0 if point is not None else failures + 1
        if point is not None:
            yield point
        elif failures == 1:
            refuse_contradictions(givens)
        elif failures == MOST_FAILURES:
            return
