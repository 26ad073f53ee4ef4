"""Equations between sizes. Shapes are compared by their spelling, so such an equation must become a definition."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Set
from dataclasses import replace

from eqcheck.symbolic.declarations.sets import items_of
from eqcheck.symbolic.declarations.syntax import Related
from eqcheck.symbolic.latex.names import plain_text

_TERM = re.compile(r"([+-]?)(\d*)([^+-]*)")


def solved_for_a_size(equation: Related, sizes: Set[str]) -> Related | None:
    """`n - m = 1` as `n = m + 1`, if it is linear in the sizes and makes one of them a sum of whole multiples.

    The multiples must be positive, so it is not solved as `m = n - 1`. Any other equation gives None.
    """
    if equation.sign != "=" or equation.indices or equation.guard:
        return None
    weights = Counter[str]()  # Of left minus right. The constant term has the name "".
    for side, items in ((1, equation.left), (-1, equation.right)):
        for sign, digits, name in _TERM.findall(plain_text(items)):
            if name and name not in sizes:
                return None
            if digits or name:
                weights[name] += side * int(sign + (digits or "1"))
    for size, weight in weights.items():
        others = {name: -other for name, other in weights.items() if other and name != size}
        is_a_sum = weight != 0 and all(other % weight == 0 and other // weight > 0 for other in others.values())
        if size and others and is_a_sum:
            terms = (
                name if name and other == weight else f"{other // weight} {name}" for name, other in others.items()
            )
            return replace(equation, left=items_of(size), right=items_of(" + ".join(terms)), may_define=True)
    return None
