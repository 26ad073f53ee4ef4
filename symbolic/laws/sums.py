"""The law of a sum or a product, by its transform (Feller, An Introduction to Probability Theory, XI and XIII).

The transform of a sum of independent terms is a product, so the integrator finds it for any number of terms, where
the density would take a convolution for each. A transform determines its law, and a table names it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.integration import eliminate
from eqcheck.symbolic.integration.arrays.cones import cone_kernel
from eqcheck.symbolic.integration.arrays.elliptical import by_degree, exponent_of, kronecker
from eqcheck.symbolic.integration.arrays.words import Words, chain, matrix_sum
from eqcheck.symbolic.integration.setting import Setting
from eqcheck.symbolic.integration.terms import Collector, Term, argument_of
from eqcheck.symbolic.laws.families import (
    GENERATING_FUNCTIONS,
    LAPLACE_TRANSFORMS,
    MELLIN_TRANSFORMS,
    FamilySignature,
    laws_matching,
)
from eqcheck.symbolic.problem import Claim, NamedLaw, Variable
from eqcheck.symbolic.tree.analytic import binders_in
from eqcheck.symbolic.tree.build import add, div, mul, neg, power, scalars_and_chain, summands, trace, transpose, zeros
from eqcheck.symbolic.tree.evident import is_whole
from eqcheck.symbolic.tree.nodes import ONE, ZERO, Expectation, Expr, Kind, Range, Relation, Symbol, call
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import depends_on, fresh, rewrite


def law_by_transform(quantity: Expr, random: Sequence[Symbol], setting: Setting) -> NamedLaw | None:
    """The named law of the quantity, by the first transform that has a closed form and is in a table. Else None.

    `random` are the variables to average over, parents first. `setting` knows their laws.
    """
    for variable, body, table in _transforms(quantity, setting):
        s, givens = variable.symbol, setting.with_variables(variable).givens
        closed = eliminate(Claim("=", Expectation(body, tuple(random)), ZERO, givens), setting.deadline)
        if closed is None or closed.conditions or binders_in(closed.claim.left):
            continue
        transform, collector = closed.claim.left, Collector(variable, setting)
        with suppress(Unsupported):
            if is_scalar(s):
                transform = rewrite(transform, partial(_by_determinant_lemma, s=s))
                law = next(laws_matching(table, transform, collector), None)
            else:
                law = (_wishart if s.kind is Kind.SPD else _normal)(collector.term(transform), Words(s, setting))
            if law is not None:
                return law
    return None


def _transforms(quantity: Expr, setting: Setting) -> Iterator[tuple[Variable, Expr, Sequence[FamilySignature]]]:
    """The transforms that suit the quantity Q: the variable s of each, what is averaged, and a scalar's table.

    A count gets E s^Q. Anything else gets E exp(-tr(s' Q)), and a scalar that is not negative also E Q^s.
    """
    rows, columns = shape(quantity)
    is_nonnegative = rows == columns and setting.holds(Relation(">=", quantity, zeros(shape(quantity))))
    kind = (Kind.POSITIVE if is_scalar(quantity) else Kind.SPD) if is_nonnegative else Kind.REAL
    s = fresh(Symbol("s", kind, shape(quantity)), setting.names)
    if kind is Kind.POSITIVE and (is_whole(quantity) or setting.is_integer(quantity)):
        yield Variable(s, Range(ZERO, ONE)), power(s, quantity), GENERATING_FUNCTIONS
        return
    pairing = trace(mul(transpose(s), quantity))
    # Between matrices, the canonical form takes the trace under a sum, where independence can be seen.
    pairing = pairing if columns == ONE else setting.with_variables(Variable(s)).simplify(pairing)
    yield Variable(s), call("exp", neg(pairing)), LAPLACE_TRANSFORMS
    if kind is Kind.POSITIVE:
        yield Variable(s), power(quantity, s), MELLIN_TRANSFORMS


def _by_determinant_lemma(node: Expr, s: Symbol) -> Expr:
    """|C + c u v'| as |C| (1 + c v' C⁻¹ u), where only the last term holds s."""
    matrix = argument_of("det", node)
    varying = [term for term in summands(matrix) if depends_on(term, s)] if matrix else []
    if matrix is None or len(varying) != 1 or len(summands(matrix)) < 2:
        return node
    scalars, letters = scalars_and_chain(varying[0])
    constant = add(*(term for term in summands(matrix) if not depends_on(term, s)))
    for place in range(1, len(letters)):
        if shape(letters[place])[0] == ONE:
            form = mul(*letters[place:], power(constant, -1), *letters[:place])
            return mul(call("det", constant), add(1, mul(*scalars, form)))
    return node


def _normal(transform: Term, words: Words) -> NamedLaw | None:
    """exp(-tr(S' M) + tr(V S' U S) / 2), for the mean M and the covariances U of the rows and V of the columns."""
    if not all(argument_of("exp", base) for base, _ in transform.factors):
        return None
    _, linear, second = by_degree(exponent_of(transform), words)
    if not second:
        return None
    mean, (rows, columns) = neg(transpose(words.gradient(linear))), kronecker(second, words)
    if words.x.shape[1] == ONE:
        return NamedLaw("multivariate normal", (mean, mul(2, columns, rows)))
    return NamedLaw("matrix normal", (mean, mul(2, rows), columns))


def _wishart(transform: Term, words: Words) -> NamedLaw | None:
    """|C + L S R|^(-ν/2) is proportional to |I + 2 S V|^(-ν/2), with 2 V = R C⁻¹ L."""
    kernel, p = cone_kernel(transform, words), words.x.shape[0]
    if kernel.power != ZERO or kernel.logs or kernel.exponent or kernel.polynomial != ONE:
        return None
    if len(kernel.determinants) != 1:
        return None
    ((matrix, exponent),) = kernel.determinants
    parts = words.expand(matrix)
    varying = [part for part in parts if words.degree(part)]
    if len(varying) != 1 or varying[0].cycles or varying[0].indices or words.degree(varying[0]) != 1:
        return None
    word = varying[0].word
    (place,) = words.places(word)
    if word[place] != words.x:
        return None
    constant = matrix_sum((part.summed(mul(*part.word)) for part in parts if part is not varying[0]), shape(matrix))
    scale = mul(
        div(varying[0].coefficient, 2), chain(word[place + 1 :], p), power(constant, -1), chain(word[:place], p)
    )
    return NamedLaw("Wishart", (scale, mul(-2, exponent)))
