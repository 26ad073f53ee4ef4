"""Proportionality: the logarithm of the ratio is free of the named variables."""

from __future__ import annotations

from eqcheck.symbolic.algebra.forms import masks
from eqcheck.symbolic.algebra.forms.scalar import (
    Atom,
    Exponent,
    Scalar,
    as_exponent,
    as_scalar,
    power_names,
    term,
    total,
)
from eqcheck.symbolic.algebra.forms.terms import separated
from eqcheck.symbolic.algebra.scalars import powers, rational, term_signs
from eqcheck.symbolic.prover.explanation import shown
from eqcheck.symbolic.prover.search import ProofSearch
from eqcheck.symbolic.tree.nodes import (
    Expr,
    Symbol,
)
from eqcheck.symbolic.tree.shapes import is_scalar


def is_proportional(search: ProofSearch, left: Expr, right: Expr, over: tuple[Symbol, ...]) -> bool:
    names = frozenset(symbol.name for symbol in over)
    if not names or not search.settles(lambda: _ratio_is_free(search, left, right, names)) or _is_tied(search, names):
        return False
    search.adopt("proportionality", f"The ratio of the sides does not depend on ${', '.join(map(shown, over))}$.")
    return True


def _is_tied(search: ProofSearch, names: frozenset[str]) -> bool:
    """Whether an equation gives one of the names by others alone. With 1 - p put for q, all would seem free of q."""
    solved = (value for atom, value in search.ring.values.items() if atom.kind == "symbol" and atom.names & names)
    return any(value.names and names.isdisjoint(value.names) for value in solved)


def _ratio_is_free(search: ProofSearch, left: Expr, right: Expr, names: frozenset[str]) -> bool:
    """Whether left / right is shown not to depend on the names.

    Matrices must be multiples of each other. The factors of the ratio that hold the names must keep their signs, and
    the names must cancel from the logarithm of their product.
    """
    ring, (top, bottom) = search.ring, (search.form(left), search.form(right))
    if not top or set(top.terms) != set(bottom.terms):
        return False
    # If the sides are multiples of each other, the coefficients of any one word have their ratio.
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
    if not scale or not other or any(_may_change_sign(search, atom, e, names) for atom, e in varying.items()):
        return False
    logarithm = total(powers.log_of_size(ring, term(1, {atom: 1})) * exponent for atom, exponent in varying.items())
    return _is_free(search, logarithm, names)


def _may_change_sign(search: ProofSearch, atom: Atom, exponent: Exponent, names: frozenset[str]) -> bool:
    """Whether the power's sign may vary: its base can have either sign, or is negative under a varying exponent."""
    sign = term_signs.of_atom(search.ring, atom)
    if not sign & masks.NEGATIVE:
        return False
    return bool(sign & masks.POSITIVE) or not names.isdisjoint(as_scalar(exponent).names)


def _is_free(search: ProofSearch, value: Scalar, names: frozenset[str]) -> bool:
    varying = Scalar({m: c for m, c in value.terms.items() if separated(m, names)[1]})
    return names.isdisjoint(rational.normal(search.ring, varying).names) or rational.is_zero(search.ring, varying)
