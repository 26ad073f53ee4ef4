"""Generated code with complex arguments, with every kind of matrix, and outside the domain of a function."""

import numpy
import pytest

import eqcheck
from eqcheck.symbolic.errors import Unsupported

pytestmark = [pytest.mark.parametrize("module", ["numpy", "mpmath"]), pytest.mark.filterwarnings("error")]


def value(module, formula, declaration, argument):
    return complex(eqcheck.simplify(formula, [declaration]).lambdify(module)(argument))


@pytest.mark.parametrize(
    ("formula", "declaration", "argument", "expected"),
    [
        (r"\det(A)", "A: hermitian(n)", [[2, 1j], [-1j, 2]], 3),
        (r"\det(A)", "A: unitary(n)", [[1j, 0], [0, 1]], 1j),
        (r"\operatorname{tr}(A A)", "A: complex matrix(n, n)", [[1 + 1j, 2], [3j, 1]], 1 + 14j),
        ("z^T z", "z: complex vector(n)", [1j, 2], 3),
        ("z^H z", "z: complex vector(n)", [1j, 2], 5),
    ],
)
def test_an_array_keeps_its_imaginary_part(module, formula, declaration, argument, expected):
    assert value(module, formula, declaration, numpy.array(argument)) == pytest.approx(expected)


def test_a_complex_cholesky_factor_is_refused(module):
    with pytest.raises(Unsupported, match="Cholesky"):
        eqcheck.simplify(r"\operatorname{chol}(A)", ["A: hermitian(n)"]).lambdify(module)
