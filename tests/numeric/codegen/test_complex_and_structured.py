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


@pytest.mark.parametrize(
    ("name", "argument", "expected"),
    [
        # W(w e^w) = w, Li_2(i) = -pi^2 / 48 + i G for Catalan's constant G, and Gamma(1) = 1.
        ("{LambertW}", (1 + 1j) * numpy.exp(1 + 1j), 1 + 1j),
        ("{Li}_2", 1j, -(numpy.pi**2) / 48 + 0.915965594177219j),
        ("{lgamma}", 1 + 0j, 0),
    ],
)
def test_a_special_function_keeps_its_imaginary_part(module, name, argument, expected):
    assert value(module, rf"\operatorname{name}(z)", "z: complex", argument) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "inside", "expected", "outside"),
    [("LambertW", -numpy.log(2) / 2, -numpy.log(2), -1), ("lgamma", 3, numpy.log(2), -0.5), ("Ci", 1, 0.33740392, -1)],
)
def test_a_function_has_no_value_outside_its_real_domain(module, name, inside, expected, outside):
    formula = rf"\operatorname{{{name}}}(x)"
    assert value(module, formula, "x: real", inside) == pytest.approx(expected)
    assert numpy.isnan(value(module, formula, "x: real", outside))


@pytest.mark.parametrize(
    ("kind", "member", "corner", "stranger"),
    [
        ("upper(n)", [[1, 2], [0, 3]], 1, [[1, 2], [3, 4]]),
        ("antisymmetric(n)", [[0, 2], [-2, 0]], 0, [[0, 2], [2, 0]]),
        ("hermitian(n)", [[2, 1j], [-1j, 2]], 2, [[2, 1j], [1j, 2]]),
        ("unitary(n)", [[1j, 0], [0, 1]], 1j, [[2j, 0], [0, 1]]),
        ("permutation(n)", [[0, 1], [1, 0]], 0, [[0, -1], [1, 0]]),
        ("stiefel(n, k)", [[0.6, 0], [0.8, 0], [0, 1]], 0.6, [[1, 1], [0, 1], [0, 0]]),
        ("sphere(n)", [0.6, 0.8], 0.6, [1, 1]),
    ],
)
def test_an_argument_must_be_of_its_kind(module, kind, member, corner, stranger):
    formula = "A_1" if kind.startswith("sphere") else "A_{1,1}"
    assert value(module, formula, f"A: {kind}", numpy.array(member)) == pytest.approx(corner)
    assert numpy.isnan(value(module, formula, f"A: {kind}", numpy.array(stranger)))
