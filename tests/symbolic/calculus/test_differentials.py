"""Derivatives of random expressions, against differences that an independent evaluator takes."""

from random import Random

import pytest
from support.trees import GIVENS, SYMBOLS, random_expression
from support.values import agree

from eqcheck.symbolic.algebra import simplify
from eqcheck.symbolic.calculus import corners, derivative
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.tree.nodes import SCALAR, Derivative, Kind
from eqcheck.symbolic.tree.walk import free_names, subtrees


@pytest.mark.parametrize("batch", range(3))
def test_the_gradient_of_a_random_scalar(batch):
    compared = 0
    for seed in range(60 * batch, 60 * batch + 60):
        rng = Random(seed)
        body = random_expression(rng, SCALAR)
        variables = [symbol for symbol in SYMBOLS if symbol.kind is Kind.REAL and symbol.name in free_names(body)]
        if not variables or any(isinstance(part, Derivative) for part in subtrees(body)):
            continue
        variable = rng.choice(variables)
        if any(True for _ in corners(body, variable)):
            continue
        try:
            # The algebra adds up the derivatives by single entries.
            gradient = simplify(derivative(body, variable, invertible=lambda _: False), GIVENS)
        except Unsupported:
            continue
        is_right = agree(Derivative(body, variable), gradient, seed)
        assert is_right is not False, seed
        compared += bool(is_right)
    assert compared >= 15
