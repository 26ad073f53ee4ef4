"""Every column of every row of the table of functions, against mpmath."""

import pkgutil
from fractions import Fraction
from itertools import product

import mpmath
import pytest
import sympy
from support.oracle import scalar_function

from eqcheck.numeric.evaluation import Undefined, value_at
from eqcheck.numeric.point import Point
from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.tree.nodes import IMAGINARY, At, Derivative, Symbol, call

NOWHERE = Point({})
SCALAR_ROWS = [row for row in FUNCTIONS.values() if row.takes == "scalars"]
PRIMITIVE_ROWS = [row for row in SCALAR_ROWS if row.definition is None]
NUMBERS = [Fraction(text) for text in ("-7/3", "-2/5", "3/7", "13/10", "3")]
WHOLE_FIRST = {"polygamma": (0, 1, 2), "multigamma": (1, 2, 3), "multidigamma": (1, 2, 3)}
DEFINED = {
    "logb": lambda base, x: mpmath.log(x) / mpmath.log(base),
    "logit": lambda x: mpmath.log(x / (1 - x)),
    "logistic": mpmath.sigmoid,
    "softplus": lambda x: mpmath.log1p(mpmath.exp(x)),
    "conjugate": mpmath.conj,
    "multigamma": lambda p, a: mpmath.fprod(mpmath.pi ** (j / 2) * mpmath.gamma(a - j / 2) for j in mpmath.arange(p)),
    "multidigamma": lambda p, a: mpmath.fsum(mpmath.digamma(a - j / 2) for j in mpmath.arange(p)),
    "lowergamma": lambda s, x: mpmath.gammainc(s, 0, x) if s > 0 else mpmath.gamma(s) - mpmath.gammainc(s, x),
    "normal_pdf": mpmath.npdf,
    "normal_cdf": mpmath.ncdf,
    "probit": lambda p: mpmath.findroot(lambda x: mpmath.ncdf(x) - p, 0),
}


def name_of(row):
    return row.name


def reference(name, args):
    return (DEFINED.get(name) or scalar_function(name))(*map(mpmath.mpmathify, args))


def values_of(row):
    """Each tuple of arguments at which eqcheck gives a value, with that value."""
    pool = NUMBERS if row.arity < 3 else NUMBERS[1:4]
    found = []
    for args in product(map(Fraction, WHOLE_FIRST.get(row.name, pool)), *[pool] * (row.arity - 1)):
        try:
            found.append((args, value_at(call(row.name, *args), NOWHERE, 30)))
        except Undefined:
            continue
    assert found
    return found


@pytest.fixture(autouse=True)
def _digits():
    with mpmath.workdps(40):
        yield


@pytest.mark.parametrize("row", SCALAR_ROWS, ids=name_of)
def test_value(row):
    for args, value in values_of(row):
        assert mpmath.almosteq(value, reference(row.name, args), 1e-28), args


@pytest.mark.parametrize("row", [row for row in PRIMITIVE_ROWS if row.arity == 1], ids=name_of)
def test_every_real_value_is_found(row):
    defined = {args for args, _ in values_of(row)}
    for x in NUMBERS:
        if not (row.name == "erfinv" and abs(x) > 1):
            assert ((x,) in defined) == (mpmath.im(reference(row.name, [x])) == 0), x


@pytest.mark.parametrize("row", [row for row in PRIMITIVE_ROWS if row.complex], ids=name_of)
def test_complex_value_is_on_the_principal_branch(row):
    fixed = [Fraction(2)] if row.name in ("polygamma", "hurwitz") else NUMBERS[2 : row.arity + 1]
    for real, imaginary in ((-2, 1), (2, -1), (-1, -3)):
        found = value_at(call(row.name, *fixed, real + imaginary * IMAGINARY), NOWHERE, 30)
        assert mpmath.almosteq(found, reference(row.name, [*fixed, mpmath.mpc(real, imaginary)]), 1e-28)


@pytest.mark.parametrize("row", [row for row in PRIMITIVE_ROWS if row.partials], ids=name_of)
def test_partials(row):
    t, compared = Symbol("t"), 0
    places = [k for k, slope in enumerate(row.partials(*[t] * row.arity)) if slope is not None]
    for (args, _), k in product(values_of(row)[:9], places):
        try:
            found = value_at(
                At(Derivative(call(row.name, *args[:k], t, *args[k + 1 :]), t), t, t), Point({"t": args[k]})
            )
        except Undefined:
            continue
        expected = mpmath.diff(
            lambda x, args=args, k=k: reference(row.name, [*args[:k], x, *args[k + 1 :]]), mpmath.mpmathify(args[k])
        )
        assert mpmath.almosteq(found, expected, 1e-20), (args, k)
        compared += 1
    assert compared


@pytest.mark.parametrize("row", [row for row in PRIMITIVE_ROWS if row.array], ids=name_of)
def test_array(row):
    function = pkgutil.resolve_name(row.array)
    for args, value in values_of(row):
        if row.name == "hurwitz" and (args[0] <= 1 or args[1] <= 0):
            continue  # SciPy has it only where the series converges.
        assert float(function(*map(float, args))) == pytest.approx(float(value), rel=1e-7, abs=1e-12), args


@pytest.mark.parametrize("row", [row for row in PRIMITIVE_ROWS if row.sympy], ids=name_of)
def test_sympy(row):
    for args, value in values_of(row):
        found = getattr(sympy, row.sympy)(*map(sympy.Rational, args)).evalf(20)
        assert complex(found) == pytest.approx(complex(value), rel=1e-12), args


@pytest.mark.parametrize("row", [row for row in SCALAR_ROWS if row.inverse], ids=name_of)
def test_inverse(row):
    x = Fraction(13, 10) if row.name == "acosh" else Fraction(3, 7)
    assert mpmath.almosteq(value_at(call(row.inverse, call(row.name, x)), NOWHERE), mpmath.mpmathify(x), 1e-28)


@pytest.mark.parametrize(
    ("n", "k", "expected"),
    [(5, 2, 10), (5, 7, 0), (5, -1, 0), (0, 0, 1), (-1, 3, -1), (-3, 2, 6), (10**9, 10**9 - 1, 10**9)],
)
def test_binomial_of_whole_numbers(n, k, expected):
    assert value_at(call("binomial", n, k), NOWHERE) == expected


@pytest.mark.parametrize(
    ("name", "args"),
    [
        ("binomial", (-1, -1)),
        ("gamma", (0,)),
        ("gamma", (-2,)),
        ("log", (0,)),
        ("zeta", (1,)),
        ("atanh", (1,)),
        ("digamma", (-1,)),
    ],
)
def test_no_value_at_a_pole_or_where_authors_disagree(name, args):
    with pytest.raises(Undefined):
        value_at(call(name, *args), NOWHERE)
