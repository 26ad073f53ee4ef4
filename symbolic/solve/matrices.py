"""The solution of an equation in a vector or a matrix X.

| the equation | X |
| --- | --- |
| L X R = C | L^-1 C R^-1 |
| Σ L_k X R_k = C, as Sylvester's and Lyapunov's | vec X = (Σ R_k' ⊗ L_k)^-1 vec C |
| X A X = B, for positive definite X and A | A^-1/2 (A^1/2 B A^1/2)^1/2 A^-1/2 |

Where an inverse holds X, the equation is also tried in that inverse, and multiplied by the matrix under it.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.problem import Variable
from eqcheck.symbolic.simplify.expansion import Expander, never
from eqcheck.symbolic.simplify.facts import Facts
from eqcheck.symbolic.simplify.terms import Summand, content, tree_of
from eqcheck.symbolic.solve.inversion import inverted
from eqcheck.symbolic.solve.linear import LinearMap, linear_map
from eqcheck.symbolic.solve.roots import Root, under
from eqcheck.symbolic.tree.build import add, determinant, identity, mul, power, sub, transpose, zeros
from eqcheck.symbolic.tree.nodes import HALF, MINUS_ONE, ZERO, Expr, Identity, Kind, Mul, Pow, Relation, Symbol, call
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import depends_on, free_names, fresh, replaced, subtrees


def matrix_roots(left: Expr, right: Expr, x: Symbol, facts: Facts) -> list[Root]:
    """The one solution. Raises `Unsupported` if there may be many, or none is found."""
    if depends_on(right, x):
        left, right = sub(left, right), zeros(shape(left))
    if left == x:
        return [Root(right)]
    if shape(left) not in (shape(x), shape(x)[::-1]):
        raise Unsupported(
            f"the equation has another shape than {latex(x)}, so it has many solutions or in general none"
        )
    gap = sub(left, right) if shape(left) == shape(x) else transpose(sub(left, right))
    if root := _of_polynomial(gap, x, facts):
        return [root]
    if step := inverted(left, right, lambda part: depends_on(part, x)):
        (preimage,) = step.preimages
        return under(matrix_roots(step.inner, preimage.value, x, facts), *preimage.needs)
    gap = facts.canonical(gap)
    for inverse in _inverses(gap, x):
        if roots := _through_inverse(gap, inverse, x, facts):
            return roots
    raise Unsupported(f"no rule solves this equation for {latex(x)}")


def _of_polynomial(gap: Expr, x: Symbol, facts: Facts) -> Root | None:
    """The root of `gap = 0` by one of the three rows of the table above, or None."""
    for side in (gap, transpose(gap)) if shape(x)[0] == shape(x)[1] else (gap,):
        if (linear := linear_map(side, x, facts)) is not None:
            return _of_product(linear, facts) if len(linear.pairs) == 1 else _by_vectorising(linear, x)
    return _geometric_mean(gap, x, facts)


def _of_product(linear: LinearMap, facts: Facts) -> Root:
    """Solve L X R = C. The number that the terms of L share, such as a gradient's 2, is taken out of the inverse."""
    ((left, right),) = linear.pairs
    terms = Expander(facts).expand(left, never)
    share = 1 / content(terms)
    left = tree_of([term.scaled(share) for term in terms])
    needs = tuple(Relation("!=", determinant(matrix), ZERO) for matrix in (left, right))
    return Root(mul(share, power(left, -1), linear.constant, power(right, -1)), needs, ("a linear system",))


def _by_vectorising(linear: LinearMap, x: Symbol) -> Root:
    """Solve Σ L_k X R_k = C for vec X. The n x m matrix itself is then ((vec I_m)' ⊗ I_n) (I_m ⊗ vec X)."""
    system = add(*(call("kron", transpose(right), left) for left, right in linear.pairs))
    stacked = mul(power(system, -1), call("vec", linear.constant))
    rows, columns = map(Identity, shape(x))
    value = Mul((call("kron", transpose(call("vec", columns)), rows), call("kron", columns, stacked)))
    return Root(value, (Relation("!=", determinant(system), ZERO),), ("a linear system in the stacked columns",))


def _geometric_mean(gap: Expr, x: Symbol, facts: Facts) -> Root | None:
    """Match X A X = B, for positive definite X and A. Its root is the geometric mean of A^-1 and B."""
    if x.kind is not Kind.SPD:
        return None
    middles, fixed = [], []
    for term in Expander(facts).expand(gap):
        if not depends_on(term.tree, x):
            fixed.append(term.scaled(-1))
        elif len(term.chain) > 1 and term.chain[0] == term.chain[-1] == x:
            middles.append(Summand(term.number, term.powers, term.chain[1:-1] or (identity(shape(x)[0]),)))
        else:
            return None
    for sign in (1, -1) if middles else ():
        a, b = mul(sign, tree_of(middles)), mul(sign, tree_of(fixed, shape(x)))
        if not depends_on(a, x) and facts.is_positive(a):
            inner = power(mul(power(a, HALF), b, power(a, HALF)), HALF)
            value = mul(power(a, mul(-1, HALF)), inner, power(a, mul(-1, HALF)))
            return Root(value, (Relation(">", b, zeros(shape(x))),), ("the geometric mean of two matrices",))
    return None


def _inverses(gap: Expr, x: Symbol) -> Iterator[Pow]:
    powers = (node for node in subtrees(gap) if isinstance(node, Pow) and not is_scalar(node))
    return (node for node in powers if node.exponent == MINUS_ONE and depends_on(node, x))


def _through_inverse(gap: Expr, inverse: Pow, x: Symbol, facts: Facts) -> list[Root] | None:
    """Solve an equation that holds an inverse M^-1 of something in x, for x directly or first for M^-1.

    M is regular wherever the equation has a value, so the equation may be multiplied by it, on either side or both.
    """
    stand_in = fresh(Symbol("U", shape=shape(inverse)), free_names(gap) | facts.givens.by_name.keys())
    one, base = identity(shape(inverse)[0]), inverse.base
    for before, after in itertools.product((one, base), repeat=2):
        if (before is base and shape(gap)[0] != shape(base)[0]) or (after is base and shape(gap)[1] != shape(base)[0]):
            continue
        cleared = facts.canonical(mul(*(factor for factor in (before, gap, after) if factor is not one)))
        if root := _of_polynomial(cleared, x, facts):
            return under([root], rule="multiply by the matrix that is inverted")
        in_inverse = replaced(cleared, inverse, stand_in)
        if depends_on(in_inverse, x) or shape(gap) != shape(stand_in):
            continue
        if root := _of_polynomial(in_inverse, stand_in, facts.with_variable(Variable(stand_in))):
            return under(matrix_roots(inverse, root.value, x, facts), *root.needs, rule="solve for the inverse")
    return None
