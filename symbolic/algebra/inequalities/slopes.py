"""The sign of a transcendental expression from that of its derivative.

By the mean value theorem, f(x) = f(a) + f'(ξ) (x - a) for some ξ strictly between a and x. So f(x) >= 0 if f(a) >= 0,
f' >= 0 from a up to x, and f' <= 0 from x up to a. The derivative of a logarithm or an arctangent is algebraic, which
z3 decides, and a polynomial beside an exponential vanishes after a few more steps. The anchor a is only a guess: 0, 1,
another variable, or a zero of f'. Any part of the expression may serve as x, even a norm or a sum.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from eqcheck.symbolic.algebra.assumptions import domains, knowledge, smoothness
from eqcheck.symbolic.algebra.forms import masks, trees, written
from eqcheck.symbolic.algebra.forms.masks import NONNEGATIVE, POSITIVE
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import Atom, Scalar, term
from eqcheck.symbolic.algebra.forms.terms import by_degree
from eqcheck.symbolic.algebra.inequalities import bounds, deduction
from eqcheck.symbolic.algebra.scalars import powers, rational, signs, term_signs
from eqcheck.symbolic.calculus.entries import OWN_NAME_END
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.tree.nodes import ONE, ZERO, Call, Derivative, Expr, Number, Pow, Relation, Symbol
from eqcheck.symbolic.tree.walk import children, depends_on, free_names, substitute, subtrees

_HIGHEST_DERIVATIVE = 4
_MOST_VARIABLES = 3
_MOST_ANCHORS = 10
"""For how many anchors, at all orders together, one search looks at the derivative."""
_MOST_TERMS = 24


@dataclass(frozen=True)
class _Progress:
    """How far a search has come: the order of the derivative, and a supply of tries that all orders share."""

    order: int
    anchors_left: Iterator[int]
    anchor: Expr | None = None
    """That of the step before."""


def has_sign(ring: Ring, tree: Expr, wanted: int) -> bool:
    """Whether the mean value theorem shows the `wanted` sign, positive or nonnegative. The ring must be real."""
    value = ring.scalar(tree)
    return _by_slope(ring, value, wanted, _Progress(0, iter(range(1, _MOST_ANCHORS + 1))))


def _shows(ring: Ring, value: Scalar, wanted: int, progress: _Progress) -> bool:
    """Whether a derivative has the wanted sign: evidently, by algebra if it is algebraic, or by its own derivative."""
    value = _without_positive_factors(ring, value)
    if masks.within(signs.of_scalar(ring, value), wanted):
        return True
    if not signs.of_scalar(ring, value) & POSITIVE:
        return False
    if not _variables(trees.of_scalar(value)):
        return masks.within(bounds.lower_bound(ring, value), wanted) or deduction.is_polynomial_consequence(
            ring, value, wanted
        )
    return _by_slope(ring, value, wanted, progress)


def _without_positive_factors(ring: Ring, value: Scalar) -> Scalar:
    """The value divided by its positive factors, which would only lengthen its derivative."""
    coefficient, factors = rational.factor(ring, value)
    kept = {
        atom: exponent
        for atom, exponent in factors.items()
        if term_signs.of_monomial(ring, [(atom, exponent)]) != POSITIVE
    }
    return term(coefficient, kept)


def _by_slope(ring: Ring, value: Scalar, wanted: int, progress: _Progress) -> bool:
    """Whether the value rises from some anchor at which it is not negative, as a function of one of its variables."""
    if progress.order >= _HIGHEST_DERIVATIVE or len(value.terms) > _MOST_TERMS:
        return False
    tree, xi = trees.of_scalar(value), Symbol(f"\\xi_{{{progress.order}}}{OWN_NAME_END}")
    variables = _variables(tree)
    # The point of the step before comes first, since the derivatives of one order lead to those of the next.
    variables.sort(key=lambda part: not (isinstance(part, Symbol) and part.name.startswith("\\xi_")))
    for x in variables[:_MOST_VARIABLES]:
        function = trees.with_values(tree, {x: xi})
        with suppress(Unsupported):
            if _is_continuous_at(ring, function, xi, x):
                guesses = (progress.anchor or ZERO, *(other for other in variables if other != x), ZERO, ONE)
                for anchor in _anchors(ring, function, xi, list(dict.fromkeys(guesses))):
                    with suppress(Unsupported):
                        if _rises_from(ring, function, xi, anchor, x, wanted, progress):
                            return True
    return False


def _rises_from(
    ring: Ring, function: Expr, xi: Symbol, anchor: Expr, x: Expr, wanted: int, progress: _Progress
) -> bool:
    """Whether the function of `xi` is not negative at the anchor, and rises from there to x.

    Each side on which x may lie is a case, in which the function must be smooth between the two. For a strict sign it
    must be positive at the anchor, or rise strictly to an x that differs from the anchor. An anchor that gets as far as
    the cases uses up one of `progress.anchors_left`.
    """
    if not _is_continuous_at(ring, function, xi, anchor):
        return False
    start, gap = ring.scalar(substitute(function, {xi.name: anchor})), signs.of_scalar(ring, ring.scalar(x - anchor))
    start_sign = masks.ZERO if rational.is_zero(ring, start) else signs.of_scalar(ring, start)
    if not masks.within(start_sign, NONNEGATIVE):
        return False
    slope_sign = POSITIVE if wanted == POSITIVE and start_sign != POSITIVE else NONNEGATIVE
    if (slope_sign == POSITIVE and gap & masks.ZERO) or not next(progress.anchors_left, 0):
        return False
    for side, lower, upper, direction in ((POSITIVE, anchor, x, 1), (masks.NEGATIVE, x, anchor, -1)):
        if gap & side:
            between = ring.fork()
            for relation in (Relation("<", lower, upper), Relation("<", lower, xi), Relation("<", xi, upper)):
                knowledge.assume(between, relation)
            smooth = smoothness.conditions(between, function, xi)
            if smooth is None or not all(domains.is_met(between, relation) for relation in smooth):
                return False
            slope = between.scalar(Derivative(function, xi)) * direction
            if not _shows(between, slope, slope_sign, _Progress(progress.order + 1, progress.anchors_left, anchor)):
                return False
    return True


def _is_continuous_at(ring: Ring, function: Expr, xi: Symbol, point: Expr) -> bool:
    """Whether each part that varies has a value at the point, and is continuous where it has one."""
    fixed = {node for node in subtrees(function) if not depends_on(node, xi)}
    for node in subtrees(function):
        needed: list[Relation] | None = []
        if node in fixed:
            continue
        if isinstance(node, Pow) and depends_on(node.exponent, xi):
            needed = [Relation(">", node.base, ZERO)]
        elif isinstance(node, Call) and not FUNCTIONS[node.name].continuous:
            needed = smoothness.conditions(ring, node, xi)
        if needed is None or not all(
            domains.is_met(ring, substitute(relation, {xi.name: point})) for relation in needed
        ):
            return False
    return domains.is_defined(
        ring, substitute(function, {xi.name: point}), known={*fixed.intersection(written.parts(function)), point}
    )


def _anchors(ring: Ring, function: Expr, xi: Symbol, guesses: list[Expr]) -> Iterator[Expr]:
    """The guesses, and then the zeros of the derivative's linear factors."""
    yield from guesses
    aside = ring.fork()
    _, factors = rational.factor(aside, aside.scalar(Derivative(function, xi)))
    for atom, exponent in factors.items():
        zero = _zero_of(aside, atom.inner, xi) if atom.kind == "group" and exponent == 1 else None
        if zero is not None and zero not in guesses:
            yield zero


def _zero_of(ring: Ring, value: Scalar, xi: Symbol) -> Expr | None:
    """Where a linear function of ξ, or of log ξ, is 0."""
    varying: list[Atom] = [atom for atom in value.atoms() if xi.name in atom.names]
    parts = by_degree(value, varying[0]) if len(varying) == 1 else {}
    if set(parts) != {0, 1} or xi.name in parts[0].names | parts[1].names:
        return None
    root = -parts[0] * powers.reciprocal(ring, parts[1])
    if varying[0].kind == "log" and varying[0].inner.tree == xi:
        root = powers.exponential(ring, root)
    elif varying[0].tree != xi:
        return None
    return trees.of_scalar(root) if domains.is_defined(ring, trees.of_scalar(root)) else None


def _variables(tree: Expr) -> list[Expr]:
    """The parts that can serve as x: the names, norms, sums and so on that stand inside a transcendental function.

    A power with a symbolic exponent counts as such a function. An algebraic expression has no such parts.
    """
    variables: dict[Expr, None] = {}

    def visit(node: Expr, is_inside: bool) -> None:
        """`is_inside` says whether a transcendental function stands above the node."""
        if not free_names(node):
            return
        if not trees.is_arithmetic(node):
            if is_inside:
                variables[node] = None
            return
        is_transcendental = (isinstance(node, Call) and node.name != "abs") or (
            isinstance(node, Pow) and not isinstance(node.exponent, Number)
        )
        for child in children(node):
            assert isinstance(child, Expr)
            visit(child, is_inside or is_transcendental)

    visit(tree, False)
    return list(variables)
