"""Adding and subtracting: writes the argument of one norm in those of the others, for the triangle inequality.

From |A x - B y| <= |A| |x - y| + |A - B| |y| it proposes the term |A (x - y) + (A - B) y|. That is only another way
to write a term, so nothing here bears on truth.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise, permutations, product

from eqcheck.symbolic.algebra.forms import trees
from eqcheck.symbolic.algebra.forms.matrix import Matrix, word_key
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import Scalar
from eqcheck.symbolic.algebra.matrices import spectra
from eqcheck.symbolic.algebra.scalars import powers, signs
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.nodes import Add, Call, Expr, Mul, call
from eqcheck.symbolic.tree.shapes import is_scalar, shape

_MOST_FACTORS = 3
_MOST_PARTS = 4
_MOST_WAYS = 2


def regrouped(ring: Ring, values: Sequence[Scalar]) -> Iterator[Expr]:
    """For each norm in the values, the same norm with its argument written as a sum of those of the others.

    The terms of that sum are multiples of the other arguments, or of products of them.
    """
    norms: dict[Call, None] = {}
    candidates: dict[Expr, Matrix] = {}
    for monomial in (monomial for value in values for monomial in value.terms):
        factors = [atom.tree for atom, _ in monomial if isinstance(atom.tree, Call) and atom.tree.name in spectra.NORMS]
        norms.update(dict.fromkeys(factors))
        candidates.update((tree, ring.matrix(tree)) for tree in _products([norm.args[0] for norm in factors]))
    for norm in norms:
        target = ring.matrix(norm.args[0])
        others = [
            (value, tree)
            for tree, value in candidates.items()
            if shape(tree) == shape(norm.args[0]) and tree != norm.args[0]
        ]
        ways = (
            way
            for count in range(1, _MOST_PARTS + 1)
            for way in _combinations(ring, target, others, count)
            if len(way) == count
        )
        for parts in islice(ways, _MOST_WAYS):
            yield call(norm.name, Add(tuple(parts)) if len(parts) > 1 else parts[0])


def _products(factors: list[Expr]) -> Iterator[Expr]:
    """Each factor, and the products of several in every order and orientation that fits."""
    yield from factors
    sides = [(factor, build.transpose(factor)) for factor in factors[:_MOST_FACTORS]]
    for count in range(2, len(sides) + 1):
        for order in permutations(sides, count):
            for chain in product(*order):
                if all(shape(a)[1] == shape(b)[0] for a, b in pairwise(chain)) and not is_scalar(Mul(chain)):
                    yield Mul(chain)


def _combinations(ring: Ring, target: Matrix, others: list[tuple[Matrix, Expr]], room: int) -> Iterator[list[Expr]]:
    """Multiples of at most `room` of the others that add up to the target. Each cancels the largest word left."""
    if not target:
        yield []
        return
    word = max(target.terms, key=word_key)
    for place, (value, tree) in enumerate(others if room else ()):
        ring.deadline.check()
        if word in value.terms and signs.is_nonzero(ring, value.terms[word]):
            share = target.terms[word] * powers.reciprocal(ring, value.terms[word])
            for rest in _combinations(ring, target - value * share, others[:place] + others[place + 1 :], room - 1):
                yield [build.mul(trees.of_scalar(share), tree), *rest]
