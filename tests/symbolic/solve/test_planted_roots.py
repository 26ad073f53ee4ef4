"""Equations that are built around known roots. The solver must return those and no others."""

import math
from fractions import Fraction
from random import Random

import pytest

import eqcheck

# Each is one-to-one on the reals that it is defined for, and comes with its inverse, which is None outside its range.
LAYERS = [
    (r"\exp(@)", lambda y: math.log(y) if y > 0 else None),
    (r"\log(@)", math.exp),
    (r"\sqrt{@}", lambda y: y * y if y >= 0 else None),
    (r"(@)^3", lambda y: math.copysign(abs(y) ** (1 / 3), y)),
    (r"\frac{1}{@}", lambda y: 1 / y if y else None),
    (r"\tanh(@)", lambda y: math.atanh(y) if abs(y) < 1 else None),
    (r"2 - 3 (@)", lambda y: (2 - y) / 3),
    (r"\frac{@}{4} + 1", lambda y: 4 * (y - 1)),
]


def roots_of(equation, over):
    return sorted(float(root.evaluate({})) for root in eqcheck.solve(equation, over))


@pytest.mark.parametrize("seed", range(40))
def test_nested_functions_are_undone(seed):
    rng = Random(seed)
    level = Fraction(rng.choice([-3, -1, 1, 2, 3, 9]), 7)
    left, inner = "@", float(level)
    for template, inverse in rng.sample(LAYERS, 3):
        left, inner = left.replace("@", template), None if inner is None else inverse(inner)
    # The innermost part is x^2 - 1, which takes each value above -1 twice.
    expected = [] if inner is None or inner < -1 else [-math.sqrt(inner + 1), math.sqrt(inner + 1)]
    assert roots_of(f"{left.replace('@', 'x^2 - 1')} = {level}", "x: real") == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(15))
def test_a_pole_or_the_range_removes_a_root(seed):
    *roots, pole = Random(seed).sample(range(-6, 7), 4)
    top = " ".join(f"(x - ({root}))" for root in (*roots, pole))
    equation = rf"\frac{{{top} (x^2 + 2)}}{{x - ({pole})}} = 0"
    assert roots_of(equation, "x: real") == sorted(roots)
    assert roots_of(equation, "x: positive") == sorted(root for root in roots if root > 0)
