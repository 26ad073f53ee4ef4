"""Finds the values of a lemma's names for which a trigger is a term of the problem.

A match only proposes values. They make the lemma true as long as their shapes fit, which is checked here, and their
kinds, which `instances` checks. So matching may be loose: it regroups sums and products, and solves for scalars.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import combinations, pairwise
from typing import TypeAlias

from eqcheck.symbolic.algebra.forms import trees
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.lemmas.row import INDEX
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree import nodes as n
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import N, depends_on, free_names, free_symbols, rewrite, substitute

Values: TypeAlias = dict[str, n.Expr]

_MOST_REGROUPED_TERMS = 4
_LONGEST_CHAIN = 7


def instantiated(pattern: N, values: Values) -> N:
    """The pattern with the values put in. That of a family is a formula in `INDEX`, which the lemma's sums capture."""
    families = {symbol.name for symbol in free_symbols(pattern) if symbol.indices} & values.keys()
    if not families:
        return substitute(pattern, values)
    return rewrite(pattern, lambda node: values.get(node.name, node) if isinstance(node, n.Symbol) else node)


def matches(ring: Ring, pattern: n.Node, term: n.Node, values: Values) -> Iterator[Values]:
    """Each extension of `values` under which the pattern, an expression or a relation, matches the term."""
    match pattern, term:
        case n.Relation(), n.Relation():
            yield from _of_all(ring, (pattern.left, pattern.right), (term.left, term.right), values)
        case _ if isinstance(pattern, n.Expr) and isinstance(term, n.Expr):
            yield from _of_expression(ring, pattern, term, values)


def _of_expression(ring: Ring, pattern: n.Expr, term: n.Expr, values: Values) -> Iterator[Values]:
    """Each extension of `values` under which the pattern matches the term.

    A pattern without open names is compared by its canonical form. An open name takes the term, and its sizes are then
    matched with the term's. Any other pattern is matched part by part.
    """
    if is_scalar(pattern) != is_scalar(term):
        return
    if free_names(pattern) <= values.keys() | {INDEX.name}:
        if _are_equal(ring, instantiated(pattern, values), term):
            yield values
        return
    match pattern, term:
        case n.Symbol(), _:
            if pattern.indices or not depends_on(term, INDEX):
                yield from _of_all(ring, pattern.shape, shape(term), {**values, pattern.name: term})
        case n.Transpose(arg), _:
            yield from _of_expression(ring, arg, _transposed(term), values)
        case n.Call(name, args), n.Call() if name == term.name:
            yield from _of_all(ring, args, term.args, values)
        case n.Entry(), n.Entry():
            yield from _of_all(
                ring, (pattern.arg, pattern.row, pattern.column), (term.arg, term.row, term.column), values
            )
        case n.Pow(), n.Pow():
            yield from _of_all(ring, (pattern.base, pattern.exponent), (term.base, term.exponent), values)
        case n.Fold(within=n.Range() as wanted), n.Fold(within=n.Range() as given) if pattern.operator == term.operator:
            if n.INFINITY not in (given.upper, -given.lower) and not depends_on(term, INDEX):
                body = substitute(term.body, {term.variable.name: INDEX})
                yield from _of_all(
                    ring, (wanted.lower, wanted.upper, pattern.body), (given.lower, given.upper, body), values
                )
        case n.Add(parts), _ if not is_scalar(pattern):
            for halves in _halves(term):
                yield from _of_all(ring, parts, halves, values)
                if isinstance(parts[0], n.Identity):
                    yield from _of_all(ring, parts, halves[::-1], values)
        case n.Identity(size), n.Identity():
            yield from _of_expression(ring, size, term.size, values)
        case n.Mul(), n.Mul() if chain := build.scalars_and_chain(pattern)[1]:
            for pieces in _pieces(term, len(chain)):
                yield from _of_all(ring, chain, pieces, values)
        case n.Add() | n.Mul(), _ if is_scalar(pattern):
            yield from _solved(ring, pattern, term, values)


def _of_all(ring: Ring, patterns: Sequence[n.Expr], terms: Sequence[n.Expr], values: Values) -> Iterator[Values]:
    """Each extension of `values` under which every pattern matches the term in its place."""
    if not patterns:
        yield values
        return
    for extended in _of_expression(ring, patterns[0], terms[0], values):
        yield from _of_all(ring, patterns[1:], terms[1:], extended)


def _are_equal(ring: Ring, first: n.Expr, second: n.Expr) -> bool:
    """Whether they are the same tree or, unless they use `INDEX`, have the same canonical form."""
    if first == second:
        return True
    if shape(first) != shape(second) or depends_on(first, INDEX) or depends_on(second, INDEX):
        return False
    return ring.matrix(first) == ring.matrix(second)


def _transposed(term: n.Expr) -> n.Expr:
    """The transpose, moved inside sums and products so that their parts can still be matched."""
    if is_scalar(term) or not isinstance(term, n.Mul | n.Add):
        return build.transpose(term)
    if isinstance(term, n.Add):
        return replace(term, terms=tuple(map(_transposed, term.terms)))
    return replace(term, factors=tuple(map(_transposed, reversed(term.factors))))


def _joined(operator: type[n.Add | n.Mul], parts: Sequence[n.Expr]) -> n.Expr:
    return parts[0] if len(parts) == 1 else operator(tuple(parts))


def _halves(term: n.Expr) -> Iterator[tuple[n.Expr, n.Expr]]:
    """The ways to write a sum as one of two. Of a long sum only the first and the last term come off."""
    terms = build.summands(term)
    places = range(len(terms))
    if len(terms) > _MOST_REGROUPED_TERMS:
        choices: list[tuple[int, ...]] = [(0,), (len(terms) - 1,)]
    else:
        choices = [(0, *more) for count in range(len(terms) - 1) for more in combinations(places[1:], count)]
    for chosen in choices:
        yield _joined(n.Add, [terms[k] for k in chosen]), _joined(n.Add, [terms[k] for k in places if k not in chosen])


def _pieces(term: n.Expr, count: int) -> Iterator[list[n.Expr]]:
    """The ways to cut a product of matrices into so many. Its scalar factors are left out."""
    chain = build.scalars_and_chain(term)[1]
    for cuts in combinations(range(1, len(chain)), count - 1) if len(chain) <= _LONGEST_CHAIN else ():
        yield [_joined(n.Mul, chain[start:end]) for start, end in pairwise((0, *cuts, len(chain)))]


def _solved(ring: Ring, pattern: n.Expr, term: n.Expr, values: Values) -> Iterator[Values]:
    """The value that makes a linear pattern in one open name equal to the term: m = (t - 1) / 2 for 2 m + 1."""
    unknown, *others = (symbol for symbol in free_symbols(pattern) if symbol.name not in values)
    if others or free_names(pattern) != {unknown.name} or depends_on(term, INDEX):
        return
    at_zero, at_one = (ring.scalar(substitute(pattern, {unknown.name: place})) for place in (n.ZERO, n.ONE))
    if slope := (at_one - at_zero).rational:
        value = (ring.scalar(term) - at_zero) * (1 / Fraction(slope))
        yield {**values, unknown.name: trees.of_scalar(value)}
