"""Proof term by term: sums over one range are joined again, so that fractions and cases can cancel within a term."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from eqcheck.symbolic.algebra.assumptions import domains
from eqcheck.symbolic.algebra.forms import trees, written
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import UNIT, Scalar, total
from eqcheck.symbolic.algebra.forms.terms import names_of, separated
from eqcheck.symbolic.algebra.scalars import binders, powers, rational
from eqcheck.symbolic.algebra.sums import members
from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.prover.search import ProofSearch, Prover
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.nodes import (
    INFINITY,
    ONE,
    Add,
    Call,
    Entry,
    Expr,
    Fold,
    Kind,
    Mul,
    Node,
    Number,
    Pow,
    Range,
    Relation,
    Symbol,
    Transpose,
)
from eqcheck.symbolic.tree.shapes import shape
from eqcheck.symbolic.tree.walk import free_symbols, substitute, subtrees


def by_terms(search: ProofSearch, tree: Expr, prove: Prover) -> bool:
    """Proves a combination of sums over one range zero, or nonnegative, by proving that of its general term.

    What stands outside the sums is shared equally among the terms, so the range must then be known to have a member.
    """
    ring, value = search.ring, search.scalar_form(tree)
    folded = [] if value is None else [atom.tree for atom in value.atoms() if atom.kind == "sum"]
    if value is None or not folded or not isinstance(folded[0], Fold):
        return False
    within = folded[0].within
    like = folded[0].variable
    index = search.new_index("m", like)
    bodies, outside = [], []
    for summand in value.summands():
        (monomial,) = summand.terms
        sums = [a for a, e in monomial if a.kind == "sum" and e == 1 and getattr(a.tree, "within", None) == within]
        if sums and isinstance(fold := sums[0].tree, Fold):
            factor = trees.of_scalar(summand * powers.reciprocal(ring, ring.scalar(fold)))
            bodies.append(factor * substitute(fold.body, {fold.variable.name: index}))
        else:
            outside.append(summand)
    if outside:
        if not binders.is_nonempty(ring, within):
            return False
        bodies.append(trees.of_scalar(total(outside)) / Fold("sum", trees.of_scalar(UNIT), index, within))
    bounds = (
        ()
        if not isinstance(within, Range)
        else (Relation("<=", within.lower, index), Relation("<=", index, within.upper))
    )
    branch = search.branch(*bounds)
    body = build.add(*bodies)
    domains.assume_defined(branch.ring, body)
    if not prove(branch, body):
        return False
    search.adopt("term by term", "The sums are compared term by term.", branch)
    return True


def by_pairs(search: ProofSearch, tree: Expr, prove: Prover) -> bool:
    """Proves a quadratic in sums over one range nonnegative, as a double sum in which no f(i, j) + f(j, i) is negative.

    Here f is the double sum's term. For Cauchy-Schwarz the pairs are the squares of Lagrange's identity. A term of
    lower degree is multiplied by weights that add up to 1, which gives Jensen's inequality for squares. It is not tried
    on subgoals.
    """
    ring, value = search.ring, search.scalar_form(tree)
    if value is None or search.depth:
        return False
    value = rational.over_positive_denominators(ring, value)
    terms = [term for summand in value.summands() for term in _fully_opened(ring, [], summand)]
    ranges = {binders.range_of(ring, index) for indices, _ in terms for index in indices}
    if max((len(indices) for indices, _ in terms), default=0) != 2 or len(ranges) != 1:
        return False
    (within,) = ranges
    if not isinstance(within, Range) or not binders.is_nonempty(ring, within):
        return False
    pair = search.new_index("m"), search.new_index("n")
    bounds = [Relation("<=", *ends) for index in pair for ends in ((within.lower, index), (index, within.upper))]
    weight = _weight(ring, tree, within, pair[0])
    bodies = []
    for (indices, body), order in product(terms, (pair, pair[::-1])):
        renaming: dict[str, Expr] = {old.name: new for old, new in zip(indices, order, strict=False)}
        weights = (substitute(weight, {pair[0].name: index}) for index in order[len(indices) :])
        bodies.append(build.mul(substitute(trees.of_scalar(body), renaming), *weights))
    branch = search.branch(*bounds)
    domains.assume_defined(branch.ring, *bodies)
    if not prove(branch, build.add(*bodies)):
        return False
    search.adopt("symmetrisation", "The difference is a double sum, whose terms are taken in symmetric pairs.", branch)
    return True


def _fully_opened(ring: Ring, indices: list[Symbol], summand: Scalar) -> Iterator[tuple[list[Symbol], Scalar]]:
    """The term as multiple sums, each with its indices and its body. It stops at three, which `by_pairs` rejects."""
    ((monomial, coefficient),) = summand.terms.items()
    # An inner product of members, as x_i' x_j, stays whole.
    outside, inside = separated(monomial, names_of(indices))
    opened = members.of_monomial(ring, outside, names_of(indices)) if len(indices) <= 2 else None
    if opened is None:
        yield indices, summand
        return
    for part in (opened[1] * Scalar({inside: coefficient})).summands():
        yield from _fully_opened(ring, [*indices, *opened[0]], part)


def _weight(ring: Ring, tree: Expr, within: Range, index: Symbol) -> Expr:
    """The term at the index of a sum over the range that is 1: by a simplex, by a declaration, or else 1 / n."""
    for symbol in free_symbols(tree):
        if symbol.kind is Kind.SIMPLEX and not symbol.indices and within == Range(ONE, shape(symbol)[0]):
            return Entry(symbol, index)
    for atom, value in ring.values.items():
        if isinstance(fold := atom.tree, Fold) and atom.kind == "sum" and fold.within == within and value == UNIT:
            return substitute(fold.body, {fold.variable.name: index})
    return (within.upper - within.lower + 1) ** -1


def by_partial_sums(search: ProofSearch, tree: Expr, prove: Prover) -> bool:
    """Proves a weak inequality between series by proving it for their partial sums, in which it must be continuous.

    All the series are cut at one new index. It is not tried on subgoals.
    """
    parts = list(written.parts(tree))
    series = [
        node
        for node in parts
        if isinstance(node, Fold) and node.operator == "sum" and isinstance(node.within, Range)
        if node.within.upper == INFINITY and INFINITY not in subtrees(node.within.lower, node.body)
    ]
    # The nodes that have a series inside them.
    above = (node for node in parts if node not in series and any(part in series for part in subtrees(node)))
    if search.depth or not series or not all(map(_is_continuous, above)):
        return False
    last, bounds = search.new_index("N"), []
    for fold in series:
        assert isinstance(fold.within, Range)
        bounds.append(Relation("<=", fold.within.lower, last))
        tree = written.with_parts(tree, {fold: replace(fold, within=Range(fold.within.lower, last))})
    branch = search.branch(*bounds)
    if not prove(branch, tree):
        return False
    search.adopt("partial sums", "It holds for all partial sums, and so in the limit.", branch)
    return True


def _is_continuous(node: Node) -> bool:
    """Whether it is continuous in its operands, and has a value at all that are near."""
    match node:
        case Pow(_, Number(exponent)):
            return exponent > 0 and exponent.denominator == 1
        case Call(name):
            return FUNCTIONS[name].continuous and FUNCTIONS[name].total is not None and FUNCTIONS[name].domain is None
        case _:
            return isinstance(node, Add | Mul | Transpose)
