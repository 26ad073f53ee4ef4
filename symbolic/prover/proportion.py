"""Proportionality, and expansions up to an order term."""

from __future__ import annotations

from dataclasses import replace

from eqcheck.symbolic.algebra import folds, knowledge, powers, rational, reading, signs, trees
from eqcheck.symbolic.algebra.scalars import Atom, Scalar, as_exponent, power_names, term, total
from eqcheck.symbolic.prover import equality
from eqcheck.symbolic.prover.explanation import shown
from eqcheck.symbolic.prover.search import Search
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.nodes import (
    ZERO,
    Add,
    At,
    BigO,
    Call,
    Cases,
    Derivative,
    Expectation,
    Expr,
    Fold,
    Integral,
    Kind,
    Limit,
    Mul,
    Operator,
    Optimum,
    Pow,
    Relation,
    Symbol,
)
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import depends_on, free_names, fresh, substitute, subtrees

_HIGHEST_ORDER = 12
_STRICT: dict[Operator, Operator] = {">=": ">", "<=": "<"}
_KINKED = frozenset({"abs", "sign", "floor", "max", "min", "rank", "spectral_norm"})


def is_proportional(search: Search, left: Expr, right: Expr, over: tuple[Symbol, ...]) -> bool:
    names = frozenset(symbol.name for symbol in over)
    if not names or not search.settles(lambda: _ratio_is_free(search, left, right, names)):
        return False
    search.adopt("proportionality", f"The ratio of the sides does not depend on ${', '.join(map(shown, over))}$.")
    return True


def _ratio_is_free(search: Search, left: Expr, right: Expr, names: frozenset[str]) -> bool:
    ring, (top, bottom) = search.ring, (search.form(left), search.form(right))
    if not top or set(top.terms) != set(bottom.terms):
        return False
    word = next(iter(top.terms))
    if not is_scalar(left):
        crossed = top * bottom.terms[word] - bottom * top.terms[word]
        if not all(rational.is_zero(ring, coefficient) for coefficient in crossed.terms.values()):
            return False
    (scale, factors), (other, divisors) = (rational.factor(ring, side.terms[word]) for side in (top, bottom))
    for atom, exponent in divisors.items():
        factors[atom] = as_exponent(factors.get(atom, 0) - exponent)
    varying = {atom: e for atom, e in factors.items() if e and not names.isdisjoint(power_names(atom, e))}
    # A factor that changes sign has a logarithm that hides it.
    if not scale or not other or any(_may_change_sign(search, atom) for atom in varying):
        return False
    logarithm = total(powers.log_of_size(ring, term(1, {atom: 1})) * exponent for atom, exponent in varying.items())
    return _is_free(search, logarithm, names)


def _may_change_sign(search: Search, atom: Atom) -> bool:
    return signs.of_atom(search.ring, atom) & signs.NONZERO == signs.NONZERO


def _is_free(search: Search, value: Scalar, names: frozenset[str]) -> bool:
    varying = Scalar({m: c for m, c in value.terms.items() if folds.separated(m, names)[1]})
    return names.isdisjoint(rational.normal(search.ring, varying).names) or rational.is_zero(search.ring, varying)


def order_terms(*sides: Expr) -> list[BigO]:
    return [node for node in subtrees(*sides) if isinstance(node, BigO)]


def without_order_term(tree: Expr) -> Expr:
    """The side without an order term that is added to it."""
    if isinstance(tree, Add):
        return Add(tuple(map(without_order_term, tree.terms)))
    negated = (
        isinstance(tree, Mul)
        and len(tree.factors) == 2
        and not free_names(tree.factors[0])
        and isinstance(tree.factors[1], BigO)
    )
    return build.zeros(shape(tree)) if isinstance(tree, BigO) or negated else tree


def is_of_order(search: Search, tree: Expr, order: BigO) -> bool:
    """A function that is smooth at 0, where its first derivatives vanish, is of that order by Taylor's theorem."""
    variable, ring = order.variable, search.ring
    kinks = (n for n in subtrees(tree) if isinstance(n, Cases) or (isinstance(n, Call) and n.name in _KINKED))
    if not 0 <= order.power <= _HIGHEST_ORDER or any(depends_on(node, variable) for node in kinks):
        return False
    if any(depends_on(a.relation, variable) and a.relation.operator == "=" for a in ring.givens.assumptions):
        return False
    free = fresh(Symbol(variable.name, Kind.REAL), free_names(tree))
    current, branches = substitute(tree, {variable.name: free}), []
    if not _is_smooth_at_zero(search, current, free):
        return False
    for _ in range(order.power):
        branches.append(search.branch())
        if not equality.vanishes(branches[-1], At(current, free, ZERO)):
            return False
        near = search.branch().ring
        knowledge.assume_defined(near, current)
        current = trees.of_matrix(reading.matrix(near, Derivative(current, free)))
    step = (
        f"The difference is smooth at ${shown(variable)} = 0$, where its derivatives below order {order.power} are 0."
    )
    search.adopt("Taylor's theorem", step, *branches)
    return True


def _is_smooth_at_zero(search: Search, tree: Expr, variable: Symbol) -> bool:
    """Whether at 0 each function's argument is strictly inside its domain."""
    ring = search.ring
    for node in subtrees(tree):
        if not depends_on(node, variable):
            continue
        if isinstance(node, Integral | Limit | Optimum | Expectation) or (
            isinstance(node, Fold) and folds.is_infinite(node.within)
        ):
            return False
        needs = list(knowledge.requirements(ring, node))
        if isinstance(node, Pow) and not signs.is_whole(reading.scalar(ring, node.exponent)):
            needs.append(Relation(">", node.base, ZERO))
        for needed in needs:
            strict = replace(needed, operator=_STRICT.get(needed.operator, needed.operator))
            if not knowledge.is_met(ring, substitute(strict, {variable.name: ZERO})):
                return False
    return knowledge.is_defined(ring, substitute(tree, {variable.name: ZERO}))
