"""Several equations in as many unknowns, by solving one and substituting in the rest."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

from eqcheck.symbolic.errors import BadDeclaration, Unsupported
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.problem import Assumption
from eqcheck.symbolic.simplify.facts import Facts
from eqcheck.symbolic.solve.admissibility import plain_condition, requirements_of
from eqcheck.symbolic.solve.matrices import matrix_roots
from eqcheck.symbolic.solve.roots import Root
from eqcheck.symbolic.solve.scalars import scalar_roots
from eqcheck.symbolic.tree.nodes import Expr, Relation, Symbol
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import depends_on, has_complex_parts, substitute


class Assignment(NamedTuple):
    values: dict[str, Expr]
    """By the names of the unknowns."""
    needs: tuple[Relation, ...] = ()
    rules: tuple[str, ...] = ()


def solutions(equations: Sequence[Relation], unknowns: Sequence[Symbol], facts: Facts) -> list[Assignment]:
    """All the real solutions, and perhaps some outside the declared ranges. Raises `Unsupported`.

    Where a divisor is 0, the equations degenerate and may have other solutions. So if the declarations rule out a
    solution, the others take over its divisors as needs. If there is no other, that case must have no solution either.
    """
    if any(map(has_complex_parts, equations)):
        raise Unsupported("only equations between real numbers are solved")
    found = _by_elimination(equations, unknowns, facts)
    kept = [each for each in found if not _is_ruled_out(each, facts)]
    divisors = dict.fromkeys(need for each in found if each not in kept for need in _open_divisors(each, facts))
    degenerate = [need for need in divisors if _may_be_solved_without(need, equations, unknowns, facts)]
    if degenerate and not kept:
        raise Unsupported(f"there may be solutions, but only where {latex(replace(degenerate[0], operator='='))}")
    return [each._replace(needs=(*each.needs, *degenerate)) for each in kept]


def _is_ruled_out(assignment: Assignment, facts: Facts) -> bool:
    """Whether the values are known to break one of their needs, or what is declared of the unknowns."""
    unknowns = [facts.givens.by_name[name] for name in assignment.values]
    symbols = [unknown.symbol for unknown in unknowns]
    needs = [*map(Assumption, assignment.needs), *(need for unknown in unknowns for need in requirements_of(unknown))]
    needs += [each for each in facts.givens.assumptions if depends_on(each.relation, *symbols)]
    parameters = reduce(Facts.without, assignment.values, facts)

    def fails(need: Assumption) -> bool:
        known = reduce(Facts.with_variable, need.family, parameters)
        return plain_condition(substitute(need.relation, assignment.values), known) is False

    return any(map(fails, needs))


def _open_divisors(assignment: Assignment, facts: Facts) -> list[Relation]:
    """The needs that something is not 0, where the declarations allow it to be."""
    parameters = reduce(Facts.without, assignment.values, facts)
    divisors = (need for need in assignment.needs if need.operator == "!=")
    return [need for need in divisors if plain_condition(need, parameters) is not True]


def _may_be_solved_without(
    need: Relation, equations: Sequence[Relation], unknowns: Sequence[Symbol], facts: Facts
) -> bool:
    """False only if the equations are shown to have no solution where this divisor is 0."""
    try:
        vanishing = facts.assuming(replace(need, operator="="))
        found = _by_elimination(equations, unknowns, vanishing)
        return any(_open_divisors(each, vanishing) or not _is_ruled_out(each, vanishing) for each in found)
    except (BadDeclaration, Unsupported):
        return True


def _by_elimination(equations: Sequence[Relation], unknowns: Sequence[Symbol], facts: Facts) -> list[Assignment]:
    """All the solutions at which no divisor is 0. Raises `Unsupported`.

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
        for of_others in _by_elimination(
            [substitute(other, {x.name: root.value}) for other in others], remaining, facts
        ):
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
