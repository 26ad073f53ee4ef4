"""Multiples of known inequalities from which a goal may follow by linear arithmetic over its monomials.

This is a search for a Handelman certificate (Handelman 1988), led by the goal. A term that may be negative must be
cancelled, so each inequality with a term that divides it is multiplied by the quotient. The other terms of that
product must be cancelled in turn. To bound |A B x| by |A| |B| |x|, it takes |A B x| <= |A| |B x|, and then |A| times
|B x| <= |B| |x|. A term under a finite sum is bounded member by member, and the product is summed.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations
from typing import TypeAlias

from eqcheck.symbolic.algebra.forms import masks
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import Atom, Exponent, Monomial, Scalar, as_exponent, term
from eqcheck.symbolic.algebra.forms.terms import by_degree, indices_in_scope, names_of
from eqcheck.symbolic.algebra.inequalities.instances import Instance, SignFact
from eqcheck.symbolic.algebra.scalars import powers, signs, term_signs
from eqcheck.symbolic.algebra.sums import folds, members
from eqcheck.symbolic.tree.nodes import Symbol

_MOST_MULTIPLES = 400
_SHALLOW, _DEEPEST = 3, 7
_HIGHEST_POWER = 6
_MOST_SQUARED_TERMS = 10
_COST_OF_A_MULTIPLE = 150

_Need: TypeAlias = tuple[Monomial, bool, tuple[Symbol, ...]]
"""A term that must be cancelled: its monomial, whether its coefficient is positive, and the indices it is summed over.
"""


_TermIndex: TypeAlias = dict[Atom, list[tuple[Instance, Monomial, bool]]]
"""For an atom: inequalities, each with the monomial of one of its terms and whether its coefficient is positive."""


def towards(ring: Ring, goal: SignFact, known: Sequence[Instance]) -> Iterator[list[Instance]]:
    """Ever longer lists of multiples, found breadth first: one after a shallow search, and one at its end.

    Each has the name and the premises of the inequality that it is a multiple of, and no index but the goal's.
    """
    scope = indices_in_scope(ring, goal.value.names)
    by_atom = _terms_by_atom(ring, [*known, *_squares(ring, goal.value)])
    waiting: list[_Need] = [(monomial, c > 0, ()) for monomial, c in goal.value.terms.items()]
    if goal.mask in (masks.ZERO, masks.NONZERO):  # These may need a bound from either side.
        waiting += [(monomial, c < 0, ()) for monomial, c in goal.value.terms.items()]
    seen = set(waiting)
    multiples = {(fact.conclusion, fact.premises): fact for fact in _by_coefficients(ring, goal, known, scope)}
    for depth in range(1, _DEEPEST + 1):
        current, waiting = [inner for need in waiting for inner in _opened(ring, need, scope)], []
        for monomial, is_positive, indices in current:
            for instance, product in _cancelling(ring, (monomial, is_positive, indices), by_atom, scope):
                ring.deadline.check(_COST_OF_A_MULTIPLE)
                summed = product
                if indices:  # An empty sum is 0, so a strict inequality becomes a weak one.
                    summed = SignFact(folds.sum_scalar(ring, indices, product.value), product.mask | masks.ZERO)
                if (summed, instance.premises) in multiples:
                    continue
                multiples[summed, instance.premises] = instance._replace(conclusion=summed)
                if len(multiples) >= _MOST_MULTIPLES:
                    yield list(multiples.values())
                    return
                for need in _left_over(ring, product.value, monomial, indices):
                    if need not in seen:
                        seen.add(need)
                        waiting.append(need)
        if depth in (_SHALLOW, _DEEPEST) or not waiting:
            yield list(multiples.values())
        if not waiting:
            return


def _terms_by_atom(ring: Ring, known: Sequence[Instance]) -> _TermIndex:
    """The terms of the known inequalities and of their variants, each under its first atom."""
    by_atom: _TermIndex = defaultdict(list)
    for instance in (variant for fact in known for variant in _variants(ring, fact)):
        for monomial, coefficient in instance.conclusion.value.terms.items():
            if monomial:
                by_atom[monomial[0][0]].append((instance, monomial, coefficient > 0))
    return by_atom


def _cancelling(ring: Ring, need: _Need, by_atom: _TermIndex, scope: set[str]) -> Iterator[tuple[Instance, SignFact]]:
    """Each inequality that has a multiple with the needed term, and that multiple.

    It may use the indices that the term is summed over, but its premises may not: they are shown outside the sum.
    """
    monomial, is_positive, indices = need
    summed_over = names_of(indices)
    allowed = scope | summed_over
    for instance, divisor, has_positive in (entry for atom, _ in monomial for entry in by_atom[atom]):
        product = _multiple(ring, instance.conclusion, _quotient(monomial, divisor), is_positive == has_positive)
        if product is None or not is_within(ring, instance, allowed):
            continue
        if all(premise.value.names.isdisjoint(summed_over) for premise in instance.premises):
            yield instance, product


def is_within(ring: Ring, instance: Instance, allowed: set[str]) -> bool:
    """Whether the instance uses no bound index but those allowed. It says nothing outside their ranges."""
    names = instance.conclusion.value.names.union(*(premise.value.names for premise in instance.premises))
    return indices_in_scope(ring, names) <= allowed


def _left_over(ring: Ring, product: Scalar, cancelled: Monomial, indices: tuple[Symbol, ...]) -> Iterator[_Need]:
    """The terms that may be negative once the product is taken away."""
    for monomial, coefficient in product.terms.items():
        sign = masks.times(masks.of_number(-coefficient), term_signs.of_monomial(ring, monomial))
        is_low = all(isinstance(e, Scalar) or -_HIGHEST_POWER <= e <= _HIGHEST_POWER for _, e in monomial)
        if monomial != cancelled and sign & masks.NEGATIVE and is_low:
            names = indices_in_scope(ring, Scalar({monomial: 1}).names)
            yield monomial, coefficient < 0, indices if not names.isdisjoint(names_of(indices)) else ()


def _opened(ring: Ring, need: _Need, scope: set[str]) -> Iterator[_Need]:
    """The need itself and, if it is a multiple of a sum, those of the sum's terms."""
    yield need
    monomial, is_positive, indices = need
    if not indices and (opened := members.of_monomial(ring, monomial, frozenset(scope))):
        for inner, coefficient in opened[1].terms.items():
            yield inner, is_positive == (coefficient > 0), tuple(opened[0])


def _by_coefficients(ring: Ring, goal: SignFact, known: Sequence[Instance], scope: set[str]) -> Iterator[Instance]:
    """The inequalities in a function, times its whole coefficient in the goal if that is a sum like 1 - t >= 0.

    The search by terms misses these, since the term -t alone is negative.
    """
    for atom in goal.value.atoms():
        weight = by_degree(goal.value, atom).get(1) if atom.kind != "symbol" else None
        if weight is None or len(weight.terms) < 2 or any(part.kind != "symbol" for part in weight.atoms()):
            continue
        for factor in (weight, -weight):
            if signs.is_nonnegative(ring, factor):
                for fact in known:
                    value, mask = fact.conclusion
                    if ((atom, 1),) in value.terms and is_within(ring, fact, scope):
                        ring.deadline.check(_COST_OF_A_MULTIPLE)
                        yield fact._replace(conclusion=SignFact(value * factor, mask | masks.ZERO))


def _quotient(monomial: Monomial, divisor: Monomial) -> dict[Atom, Exponent] | None:
    """The quotient of two monomials, or None unless the first has each of the divisor's powers at least as high.

    So the quotient has a value wherever the monomial has one.
    """
    left = dict(monomial)
    for atom, exponent in divisor:
        have = left.get(atom, 0)
        if isinstance(have, Scalar) or isinstance(exponent, Scalar):
            if have != exponent:
                return None
        elif Fraction(have) / exponent < 1:
            return None
        left[atom] = as_exponent(have - exponent)
    return left


def _multiple(ring: Ring, known: SignFact, factors: dict[Atom, Exponent] | None, same_sign: bool) -> SignFact | None:
    """The known sign times the factors, negated unless `same_sign`. None if that multiplier may be negative.

    An equation may have any multiplier.
    """
    if factors is None:
        return None
    sign = term_signs.of_monomial(ring, [item for item in factors.items() if item[1]])
    sign = sign if same_sign else masks.negated(sign)
    if known.mask != masks.ZERO and not masks.within(sign, masks.NONNEGATIVE):
        return None
    return SignFact(known.value * term(1 if same_sign else -1, factors), masks.times(sign, known.mask))


def _variants(ring: Ring, instance: Instance) -> Iterator[Instance]:
    """The inequality and its simple consequences. One that allows a negative value gives nothing.

    From a >= |u| follow a >= u and a >= -u. Between two monomials, roots keep the order and reciprocals reverse it.
    """
    value, mask = instance.conclusion
    if mask & masks.NEGATIVE:
        return
    yield instance
    for monomial, coefficient in value.terms.items():
        moduli = [atom for atom, exponent in monomial if atom.kind == "abs" and exponent == 1]
        others = {atom: exponent for atom, exponent in monomial if atom not in moduli}
        if coefficient < 0 and moduli and masks.within(term_signs.of_monomial(ring, others.items()), masks.NONNEGATIVE):
            # The term without its bars. With either sign it is no less than the term, so 0 may turn positive.
            inner = term(coefficient, others) * term(1, {atom.inner: 1 for atom in moduli})
            for signed in (inner, -inner):
                yield instance._replace(
                    conclusion=SignFact(value - Scalar({monomial: coefficient}) + signed, mask | masks.POSITIVE)
                )
    if len(value.terms) == 2:
        # `smaller` keeps its minus sign: the inequality is larger >= -smaller.
        larger, smaller = sorted(value.summands(), key=lambda part: -next(iter(part.terms.values())))
        both = masks.times(term_signs.termwise(ring, larger), term_signs.termwise(ring, -smaller))
        if all(_has_plain_factors(ring, part) for part in (larger, -smaller)):
            exponents = [Fraction(1, 2), *((Fraction(-1), Fraction(-1, 2)) if both == masks.POSITIVE else ())]
            for exponent in exponents:
                gap = powers.power(ring, larger, exponent) - powers.power(ring, -smaller, exponent)
                yield instance._replace(conclusion=SignFact(gap if exponent > 0 else -gap, mask))


def _has_plain_factors(ring: Ring, part: Scalar) -> bool:
    """Whether it is one product of numeric powers of atoms that are not negative."""
    ((monomial, coefficient),) = part.terms.items()
    return coefficient > 0 and all(
        not isinstance(exponent, Scalar) and masks.within(term_signs.of_atom(ring, atom), masks.NONNEGATIVE)
        for atom, exponent in monomial
    )


def _squares(ring: Ring, goal: Scalar) -> Iterator[Instance]:
    """The inequalities p + q >= 2 √(p q) for pairs of the goal's positive terms, with and without their coefficients.

    Only those whose root is a monomial with whole exponents are kept.
    """
    positive = [part for part in goal.summands() if _has_plain_factors(ring, part)]
    for pair in combinations(positive, 2) if len(positive) <= _MOST_SQUARED_TERMS else ():
        for first, second in (pair, [Scalar(dict.fromkeys(part.terms, 1)) for part in pair]):
            mean = powers.power(ring, first * second, Fraction(1, 2))
            if all(isinstance(exponent, int) for monomial in mean.terms for _, exponent in monomial):
                yield Instance("the inequality of the means", SignFact(first + second - mean * 2, masks.NONNEGATIVE))
