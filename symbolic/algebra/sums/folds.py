"""Finite sums and products with symbolic limits, or over a set of patterns.

A sum is split into its terms, and what is free of the index moves out. What remains is one atom, a flat multiple sum
of a monomial, whose indices have canonical names and a canonical order. So renaming and exchange cost nothing later.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Literal, TypeAlias

from eqcheck.symbolic.algebra.assumptions import domains
from eqcheck.symbolic.algebra.forms import masks, trees
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import (
    UNIT,
    Atom,
    Exponent,
    Monomial,
    Scalar,
    as_scalar,
    of_atom,
    power_names,
    product,
    total,
)
from eqcheck.symbolic.algebra.forms.terms import indices_in_scope, is_whole, names_of, separated
from eqcheck.symbolic.algebra.matrices import structure
from eqcheck.symbolic.algebra.scalars import binders, powers, rational, signs, term_signs
from eqcheck.symbolic.algebra.sums import summation
from eqcheck.symbolic.tree.nodes import (
    Expr,
    Fold,
    Pow,
    Range,
    Symbol,
)
from eqcheck.symbolic.tree.walk import free_names, substitute, subtrees

LONGEST_WRITTEN_FOLD = 600
"""A fold with a known number of terms, up to this many, is written out."""
_MOST_NESTINGS = 48


Nesting: TypeAlias = tuple[list[Symbol], dict[str, Expr]]
"""The canonical indices, outermost first, and the renaming that turns the given ones into them."""


def opened_fully(ring: Ring, fold: Fold, taken: frozenset[str]) -> tuple[list[Symbol], Expr]:
    """The indices of a flat multiple sum, outermost first, and its body."""
    indices: list[Symbol] = []
    body: Expr = fold
    while isinstance(body, Fold) and body.operator == "sum" and (not indices or _is_symbolic(ring, body)):
        index, body = binders.opened(ring, body, taken | {index.name for index in indices})
        indices.append(index)
    return indices, body


def can_open(ring: Ring, fold: Fold) -> bool:
    """Whether the rules for finite folds apply: its limits are whole, and its constant factors may move out.

    An empty fold has a value even if its body has none. So unless the range is known to have a member, what moves out
    must have a value by itself.
    """
    if isinstance(fold.within, Range) and not all(map(is_whole, binders.limits(ring, fold.within))):
        return (
            binders.is_nonempty(ring, fold.within)
            and is_whole(binders.limits(ring, fold.within)[0])
            and _has_whole_sum_as_limit(ring, fold)
        )
    if binders.is_nonempty(ring, fold.within):
        return True
    return domains.is_defined(ring, fold.body, ignoring=fold.variable.name) and not _may_free_a_pole(ring, fold)


def _may_free_a_pole(ring: Ring, fold: Fold) -> bool:
    """Whether a denominator that may be zero comes loose from the index, as 1/m does in 1/(m i)."""
    index, body = binders.opened(ring, fold)
    return any(
        not signs.is_nonnegative(ring, ring.scalar(node.exponent))
        and not structure.is_invertible(ring, ring.matrix(node.base))
        for node in subtrees(trees.of_matrix(ring.matrix(body)))
        if isinstance(node, Pow) and index.name not in free_names(node)
    )


def _has_whole_sum_as_limit(ring: Ring, fold: Fold) -> bool:
    """Whether the upper limit is itself a sum of whole numbers, such as a total of group sizes."""
    assert isinstance(fold.within, Range)
    upper = fold.within.upper
    return isinstance(upper, Fold) and is_whole(ring.scalar(binders.opened(ring, upper)[1]))


def written_terms(ring: Ring, fold: Fold) -> list[Expr] | None:
    """The body at each value of the index, or None unless the number of terms is known and small enough."""
    if isinstance(fold.within, Symbol):
        return None
    lower, upper = binders.limits(ring, fold.within)
    steps = (upper - lower).rational
    if not isinstance(steps, int) or steps >= LONGEST_WRITTEN_FOLD:
        return None
    return [substitute(fold.body, {fold.variable.name: trees.of_scalar(lower + k)}) for k in range(steps + 1)]


def _is_symbolic(ring: Ring, fold: Fold) -> bool:
    """Whether the fold is finite, is not written out, and can be opened."""
    return not binders.is_infinite(fold.within) and written_terms(ring, fold) is None and can_open(ring, fold)


def pulled_apart(ring: Ring, summand: Scalar, names: frozenset[str]) -> tuple[Scalar, Monomial]:
    """One term as a factor that is free of the names, and a monomial that holds them.

    The exponent of a positive base is split too: e^(x + c) is e^c e^x.
    """
    ((monomial, coefficient),) = summand.terms.items()
    outside, inside = separated(monomial, names)
    factor, kept = Scalar({outside: coefficient}), []
    for atom, exponent in inside:
        if (
            isinstance(exponent, Scalar)
            and names.isdisjoint(atom.names)
            and term_signs.of_atom(ring, atom) == masks.POSITIVE
        ):
            fixed = Scalar({m: c for m, c in exponent.terms.items() if not separated(m, names)[1]})
            factor, exponent = factor * of_atom(atom, fixed), exponent - fixed
        kept.append((atom, exponent))
    return factor, tuple(kept)


def sum_scalar(ring: Ring, indices: Sequence[Symbol], body: Scalar) -> Scalar:
    """The sum over the indices, each of whose ranges may use those before it."""
    if not indices:
        return body
    gathered: dict[Monomial, list[Scalar]] = {}
    for summand in summation.reduced(ring, indices, body).summands():
        factor, inside = pulled_apart(ring, summand, names_of(indices))
        gathered.setdefault(inside, []).append(factor)
    return total(total(factors) * _sum_monomial(ring, indices, inside) for inside, factors in gathered.items())


def inner_sum(ring: Ring, monomial: Monomial, taken: frozenset[str]) -> tuple[list[Symbol], Scalar] | None:
    """The monomial with one of its sums opened: that sum's indices, and the body times the other factors."""
    for atom, exponent in monomial:
        if atom.kind == "sum" and isinstance(atom.tree, Fold) and isinstance(exponent, int) and exponent > 0:
            whole = Scalar({monomial: 1})
            indices, body = opened_fully(ring, atom.tree, taken | whole.names)
            return indices, whole * of_atom(atom, -1) * ring.scalar(body)
    return None


def _sum_monomial(ring: Ring, indices: Sequence[Symbol], monomial: Monomial) -> Scalar:
    """The sum of one monomial over the indices, by the first of these steps that applies.

    A sum among its factors joins the others. An index that no other range uses is summed away. Independent groups of
    indices give a product of sums. A range is moved towards canonical limits. A sum of traces moves inside the trace,
    to meet its own inverse. Otherwise the sum is an atom.
    """
    ring.deadline.check()
    if nested := inner_sum(ring, monomial, names_of(indices)):
        return sum_scalar(ring, [*indices, *nested[0]], nested[1])
    for index in reversed(indices):
        others = [other for other in indices if other != index]
        if all(index.name not in free_names(binders.range_of(ring, other)) for other in others):
            outside, inside = separated(monomial, names_of([index]))
            value = summation.eliminated(ring, index, inside)
            if value is None and others:
                value = _known_sum(ring, index, inside, outside)
            if value is not None:
                return sum_scalar(ring, others, value * Scalar({outside: 1}))
    groups = _connected(ring, indices, monomial)
    if len(groups) > 1:
        return product(_sum_monomial(ring, group, separated(monomial, names_of(group))[1]) for group in groups)
    if len(indices) == 1:
        for rewrite in (summation.recentred, summation.under_inverse):
            if (value := rewrite(ring, indices[0], monomial)) is not None:
                return value
    elif (outer_sum := summation.recentred_inside(ring, indices, monomial)) is not None:
        return sum_scalar(ring, *outer_sum)
    return closed(ring, "sum", indices, Scalar({monomial: 1}))


def _known_sum(ring: Ring, index: Symbol, inside: Monomial, outside: Monomial) -> Scalar | None:
    """The sum of `inside` over one index, if it has a declared value or cancels a denominator in `outside`. Or None."""
    if not ring.values and all(atom.kind != "sum" for atom, _ in outside):
        return None
    value = closed(ring, "sum", [index], Scalar({inside: 1}))
    atoms = [atom for atom in value.atoms() if atom.kind == "sum"]
    cancels = any(atom in atoms and isinstance(exponent, int) and exponent < 0 for atom, exponent in outside)
    return value if cancels or not atoms else None


def _connected(ring: Ring, indices: Sequence[Symbol], monomial: Monomial) -> list[list[Symbol]]:
    """The indices in groups, such that no factor of the monomial and no range ties two groups together."""
    links = [power_names(*item) for item in monomial]
    links += [free_names(binders.range_of(ring, index)) | {index.name} for index in indices]
    groups = [[index] for index in indices]
    for link in links:
        joined = [index for group in groups if not link.isdisjoint(names_of(group)) for index in group]
        if joined:
            groups = [*(g for g in groups if g[0] not in joined), [index for index in indices if index in joined]]
    return groups


def nestings(ring: Ring, indices: Sequence[Symbol], names: frozenset[str]) -> list[Nesting]:
    """The ways to nest the sums with their ranges in a fixed order, each with its canonical indices."""
    ranges = frozenset[str]().union(*(free_names(binders.range_of(ring, index)) for index in indices))
    outside = frozenset(indices_in_scope(ring, names | ranges)) - names_of(indices)

    def extend(left: Sequence[Symbol], renamed: list[Symbol], way: dict[str, Expr]) -> Iterator[Nesting]:
        """The ways to go on with the indices that are `left`. Each step takes one whose range is the oldest."""
        ready = [index for index in left if free_names(binders.range_of(ring, index)).isdisjoint(names_of(left))]
        options = {
            i: binders.canonical_index(ring, substitute(binders.range_of(ring, i), way), outside | names_of(renamed))
            for i in ready
        }
        if not options:
            yield renamed, way
            return
        first = min(options.values(), key=lambda option: list(ring.bound).index(option.name))
        for index in (index for index in ready if options[index] == first):
            step = {} if index == first else {index.name: first}
            yield from extend([other for other in left if other != index], [*renamed, first], {**way, **step})

    return list(islice(extend(indices, [], {}), _MOST_NESTINGS))


def closed(ring: Ring, operator: Literal["sum", "product"], indices: Sequence[Symbol], body: Scalar) -> Scalar:
    """The atom for a fold that no rule takes apart. Of its nestings, the one that became an atom first is taken.

    The ring learns its sign from that of the body, allowing for an empty range.
    """
    candidates = []
    for renamed, way in nestings(ring, indices, body.names):
        value = ring.substituted(body, way)
        if operator == "sum" and list(value.terms.values()) != [1]:
            return sum_scalar(ring, renamed, value)
        candidates.append(
            (ring.atom(operator, binders.wrapped(ring, operator, renamed, trees.of_scalar(value))), renamed, value)
        )
    atom, renamed, value = min(candidates, key=lambda candidate: candidate[0].serial)
    sign = term_signs.termwise(ring, value)
    if operator == "product":
        sign = sign | masks.POSITIVE if masks.within(sign, masks.NONNEGATIVE) else sign | masks.NONZERO
    else:
        full = all(binders.is_nonempty(ring, binders.range_of(ring, index)) for index in renamed)
        sign = masks.plus(sign, sign) | (0 if full else masks.ZERO)
    ring.signs[atom] = ring.signs.get(atom, masks.ANY) & sign or sign
    return ring.atomic(operator, atom.tree)


def product_scalar(ring: Ring, index: Symbol, body: Scalar) -> Scalar:
    """The product of the body over the index, factor by factor. A constant factor c gives c^n for n terms."""
    if (changed := summation.without_delta(ring, index, body)) is not None:
        return product_scalar(ring, index, changed[0]) * changed[1]
    coefficient, factors = rational.factor(ring, body)
    fixed = {atom: e for atom, e in factors.items() if index.name not in power_names(atom, e)}
    constant = product(of_atom(atom, e) for atom, e in fixed.items()) * coefficient
    parts = [_product_of_power(ring, index, atom, e) for atom, e in factors.items() if atom not in fixed]
    if constant != UNIT:
        length = sum_scalar(ring, [index], UNIT)
        exact = is_whole(length) or signs.is_positive(ring, constant)
        parts.append(powers.power(ring, constant, length) if exact else closed(ring, "product", [index], constant))
    return product(parts)


def _product_of_power(ring: Ring, index: Symbol, atom: Atom, exponent: Exponent) -> Scalar:
    """The product of atom^exponent over the index.

    It becomes a sum in the exponent, ∏ a^(x_i) = a^(Σ x_i), if the base is positive, or is fixed and has whole
    exponents that cannot divide by zero. A fixed exponent moves out, ∏ a_i^p = (∏ a_i)^p, if it is whole or no base is
    negative.
    """
    sign, power = term_signs.of_atom(ring, atom), as_scalar(exponent)
    if atom.kind == "e":
        return powers.exponential(ring, sum_scalar(ring, [index], power))
    if sign == masks.POSITIVE and index.name not in atom.names:
        return of_atom(atom, sum_scalar(ring, [index], power))
    if sign == masks.POSITIVE and ring.expanding:  # ∏ a_i^(x_i) = exp(Σ x_i log a_i)
        return powers.exponential(ring, sum_scalar(ring, [index], power * powers.log_of_size(ring, of_atom(atom))))
    has_fixed_base = index.name not in atom.names
    if has_fixed_base and is_whole(power) and (sign == masks.NONZERO or signs.is_nonnegative(ring, power)):
        return of_atom(atom, sum_scalar(ring, [index], power))
    if atom.kind == "abs" and index.name not in power.names:  # ∏ |a_i|^p = |∏ a_i|^p
        return powers.power(ring, powers.absolute(ring, _product_of_power(ring, index, atom.inner, 1)), power)
    exponent_moves_out = index.name not in power.names and (is_whole(power) or masks.within(sign, masks.NONNEGATIVE))
    inside = of_atom(atom, 1 if exponent_moves_out else exponent)
    value = summation.recentred_product(ring, index, inside) or closed(ring, "product", [index], inside)
    return powers.power(ring, value, power) if exponent_moves_out else value
