"""Several equations in as many unknowns, by solving one and substituting in the rest."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.simplify.facts import Facts
from eqcheck.symbolic.solve.matrices import matrix_roots
from eqcheck.symbolic.solve.roots import Root
from eqcheck.symbolic.solve.scalars import scalar_roots
from eqcheck.symbolic.tree.nodes import Expr, Relation, Symbol
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import depends_on, substitute


class Assignment(NamedTuple):
    values: dict[str, Expr]
    """By the names of the unknowns."""
    needs: tuple[Relation, ...] = ()
    rules: tuple[str, ...] = ()


def solutions(equations: Sequence[Relation], unknowns: Sequence[Symbol], facts: Facts) -> list[Assignment]:
    """All the solutions, and perhaps some outside the declared ranges. Raises `Unsupported`.

    Each equation is tried for each of its unknowns, until one choice leads through to the end.
    """
    if not unknowns:
        return [Assignment({})]
    failure = Unsupported(f"no equation is left for {latex(unknowns[0])}")
    for equation in equations:
        for x in (unknown for unknown in unknowns if depends_on(equation, unknown)):
            others = [relation for relation in equations if relation is not equation]
            try:
                return _with_first(equation, x, others, [unknown for unknown in unknowns if unknown is not x], facts)
            except Unsupported as error:
                failure = error
    raise failure


def _with_first(
    equation: Relation, x: Symbol, others: Sequence[Relation], remaining: Sequence[Symbol], facts: Facts
) -> list[Assignment]:
    """Solve this equation for x, put each root into the others, solve those, and substitute back."""
    assignments = []
    for root in _roots(equation, x, facts):
        divisors = (need for need in root.needs if need.operator == "!=" and depends_on(need, *remaining))
        if not all(map(facts.holds, divisors)):
            raise Unsupported("dividing by an unknown could lose solutions")
        for of_others in solutions([substitute(other, {x.name: root.value}) for other in others], remaining, facts):
            values = of_others.values | {x.name: substitute(root.value, of_others.values)}
            needs = (substitute(need, values) for need in (*root.needs, *of_others.needs))
            assignments.append(Assignment(values, tuple(needs), (*root.rules, *of_others.rules)))
    return assignments


def _roots(equation: Relation, x: Symbol, facts: Facts) -> list[Root]:
    if not is_scalar(x):
        return matrix_roots(equation.left, equation.right, x, facts)
    if not is_scalar(equation.left):
        raise Unsupported(f"an equation between matrices has in general no solution in the number {latex(x)}")
    return scalar_roots(equation.left, equation.right, x, facts)
