"""A complex number that comes out negative has its principal root and logarithm, whatever the sign of its zero."""

import cmath

import pytest

import eqcheck


@pytest.mark.parametrize("module", ["numpy", "mpmath"])
@pytest.mark.parametrize(("formula", "z", "expected"), [(r"\sqrt{-z}", 4, 2j), (r"\log(1/z)", -1, cmath.pi * 1j)])
def test_on_the_cut(formula, z, expected, module):
    assert complex(eqcheck.simplify(formula, "z: complex").lambdify(module)(z)) == pytest.approx(expected)
