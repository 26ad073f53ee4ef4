"""The simplifier alone, without the falsifier that guards it, against an independent evaluator."""

from random import Random

import pytest
from support.trees import GIVENS, random_expression
from support.values import agree

from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.simplify import shortest_form


@pytest.mark.parametrize("batch", range(3))
def test_the_shortest_form_has_the_same_value(batch):
    rewritten = 0
    for seed in range(40 * batch, 40 * batch + 40):
        expr = random_expression(Random(seed))
        shortest = shortest_form(expr, GIVENS, Deadline.after(0.3))
        is_right = agree(expr, shortest, seed)
        assert is_right is not False, seed
        rewritten += bool(is_right) and shortest != expr
    assert rewritten >= 15
