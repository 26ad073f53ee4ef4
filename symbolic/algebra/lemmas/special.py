"""Identities and bounds of special functions. The numbers are those of the DLMF's sections."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from eqcheck.symbolic.algebra.lemmas.row import Lemma, at_most, below, equal, lemma, names, unequal
from eqcheck.symbolic.functions import FUNCTIONS, Function
from eqcheck.symbolic.tree.nodes import HALF, IMAGINARY, MINUS_ONE, ONE, PI, TWO, ZERO, Call, Expr, Kind, Relation, call

z, a, b, c, s = names("z a b c s", Kind.COMPLEX)
(x,) = names("x")
(t,) = names("t", Kind.POSITIVE)
(m,) = names("m", Kind.INTEGER)
n, k = names("n k", Kind.NATURAL)
exp, log, sin, cos, modulus, gamma, real = (
    partial(call, f) for f in ("exp", "log", "sin", "cos", "abs", "gamma", "re")
)
zeta, psi, bernoulli, beta = (partial(call, f) for f in ("hurwitz", "polygamma", "bernpoly", "incomplete_beta"))
T, U, P, H = (partial(call, f) for f in ("chebyt", "chebyu", "legendre", "hermite"))
J, Y, I, K = (partial(call, f"bessel{letter}") for letter in "jyik")  # noqa: E741


def _identity(name: str, number: str, left: Expr, right: Expr, *provided: Relation) -> Lemma:
    return lemma(name, f"DLMF {number}", left, equal(left, right), provided=provided)


def _recurrence(row: Function) -> Iterator[Lemma]:
    """The function table's recurrence as two lemmas: with the problem's term as its highest, and as its lowest."""
    assert row.recurrence is not None
    order, others = m if row.degree_one else s, (a, b, z)[4 - row.arity :]
    for middle in (order - 1, order + 1):
        factors = row.recurrence(middle, *others)
        above, at_middle, under = (
            f * Call(row.name, (middle + step, *others)) for f, step in zip(factors, (1, 0, -1), strict=True)
        )
        trigger = Call(row.name, (order, *others))
        yield lemma("the three-term recurrence", "DLMF 10.6, 10.29, 18.9", trigger, equal(above + at_middle + under, 0))


def _transformations(suffix: str, *provided: Relation) -> Iterator[Lemma]:
    """Euler's, Pfaff's and Kummer's transformations, of the plain or the regularized hypergeometric functions.

    They leave the lower parameter as it is, so they hold for both.
    """
    gauss, kummer = partial(call, "hyp2f1" + suffix), partial(call, "hyp1f1" + suffix)
    moved = (1 - z) ** (c - a - b) * gauss(c - a, c - b, c, z)
    yield _identity("Euler's transformation", "15.8", gauss(a, b, c, z), moved, unequal(z, 1), *provided)
    for upper, other in ((a, b), (b, a)):
        moved = (1 - z) ** -upper * gauss(upper, c - other, c, z / (z - 1))
        yield _identity("Pfaff's transformation", "15.8", gauss(a, b, c, z), moved, below(real(z), 1), *provided)
    yield _identity("Kummer's transformation", "13.2", kummer(a, c, z), exp(z) * kummer(c - a, c, -z), *provided)


def _bounded(name: str, number: str, value: Expr, bound: Expr) -> Lemma:
    return lemma(
        name, f"DLMF {number}", value, at_most(modulus(value), bound), provided=(at_most(-1, x), at_most(x, 1))
    )


def _as_hypergeometric() -> Iterator[Lemma]:
    """The other functions as hypergeometric series, by which their transformations apply."""
    row = partial(_identity, "a hypergeometric representation")
    gauss, kummer = partial(call, "hyp2f1"), partial(call, "hyp1f1")
    for bessel, number, sign, unit in ((J, "10.16", -1, IMAGINARY), (I, "10.39", 1, ONE)):
        yield row(number, bessel(s, z), (z / 2) ** s * call("hyp0f1_regularized", s + 1, sign * z**2 / 4))
        confluent = exp(-unit * z) * kummer(s + HALF, 2 * s + 1, 2 * unit * z) / gamma(s + 1)
        yield row(number, bessel(s, z), (z / 2) ** s * confluent, below(0, real(2 * s + 1)))
    yield row("7.11", call("erf", z), 2 * z / PI**HALF * kummer(HALF, 3 * HALF, -(z**2)))
    yield row("7.11", call("erf", z), 2 * z / PI**HALF * exp(-(z**2)) * kummer(1, 3 * HALF, z**2))
    yield row("18.5", T(m, z), gauss(-m, m, HALF, (1 - z) / 2))
    yield row("18.5", U(m, z), (m + 1) * gauss(-m, m + 2, 3 * HALF, (1 - z) / 2))
    yield row("18.5", P(m, z), gauss(-m, m + 1, 1, (1 - z) / 2))
    yield row("8.5", call("uppergamma", s, z), exp(-z) * call("hyperu", 1 - s, 1 - s, z), unequal(z, 0))
    yield row("8.17", beta(x, a, b), x**a / a * gauss(a, 1 - b, a + 1, x), below(0, x), below(x, 1))


def _of_gegenbauer() -> Iterator[Lemma]:
    """Lemmas that lower the parameter of Gegenbauer's polynomials, down to Legendre's and Chebyshev's.

    They are needed because the derivatives of those two are Gegenbauer's of a higher parameter.
    """
    gegenbauer = partial(call, "gegenbauer")
    yield _identity(
        "a special case of Gegenbauer's polynomials", "18.7", gegenbauer(m, HALF, z), P(m, z), at_most(0, m)
    )
    yield _identity("a special case of Gegenbauer's polynomials", "18.7", gegenbauer(m, 1, z), U(m, z), at_most(-1, m))
    lowered = (m + 2 * a - 2) * gegenbauer(m, a - 1, z) - (m + 1) * z * gegenbauer(m + 1, a - 1, z)
    yield lemma(
        "a contiguous relation",
        "DLMF 18.9",
        gegenbauer(m, a, z),
        equal(2 * (a - 1) * (1 - z**2) * gegenbauer(m, a, z), lowered),
    )


_ROOT = (z**2 - 1) ** HALF

ROWS = (
    *_as_hypergeometric(),
    *_of_gegenbauer(),
    _identity("the closed form", "18.5", T(n, z), ((z + _ROOT) ** n + (z - _ROOT) ** n) / 2),
    lemma(
        "the closed form",
        "DLMF 18.5",
        U(n, z),
        equal(2 * _ROOT * U(n, z), (z + _ROOT) ** (n + 1) - (z - _ROOT) ** (n + 1)),
    ),
    _identity("an imaginary argument", "10.27", I(m, z), IMAGINARY**-m * J(m, IMAGINARY * z)),
    _identity("an imaginary argument", "7.5", call("erfi", z), -IMAGINARY * call("erf", IMAGINARY * z)),
    _identity("negating the upper index", "1.2", call("binomial", z, k), MINUS_ONE**k * call("binomial", k - z - 1, k)),
    _identity("the first Stieltjes constant", "25.11", call("stieltjes", 0, a), -psi(0, a)),
    _identity(
        "Euler's values of the zeta function",
        "25.6",
        zeta(2 * n, 1),
        MINUS_ONE ** (n + 1) * (2 * PI) ** (2 * n) * bernoulli(2 * n, 0) / (2 * gamma(2 * n + 1)),
    ),
    *(
        lemma("the reflection formula", "DLMF 5.15", zeta(order, a), equal(mirrored * sin(PI * a) ** order, value))
        for order, mirrored, value in (
            (2, zeta(2, a) + zeta(2, 1 - a), PI**2),
            (3, zeta(3, a) - zeta(3, 1 - a), PI**3 * cos(PI * a)),
        )
    ),
    *(identity for row in FUNCTIONS.values() if row.recurrence for identity in _recurrence(row)),
    # At c = 0, -1, ... a series may end before its pole, and they fail.
    *_transformations("", below(0, real(c))),
    *_transformations("_regularized"),
    *(
        _identity(
            "the definition of the regularized function",
            "16.2",
            call(name, *args),
            gamma(args[-2]) * call(f"{name}_regularized", *args),
        )
        for name, args in (("hyp0f1", (c, z)), ("hyp1f1", (a, c, z)), ("hyp2f1", (a, b, c, z)))
    ),
    _identity(
        "Gauss's sum",
        "15.4",
        call("hyp2f1", a, b, c, 1),
        gamma(c) * gamma(c - a - b) / (gamma(c - a) * gamma(c - b)),
        below(0, real(c - a - b)),
    ),
    _identity(
        "Kummer's transformation",
        "13.2",
        call("hyperu", a, b, z),
        z ** (1 - b) * call("hyperu", a - b + 1, 2 - b, z),
    ),
    *(
        _identity("the first term of the series", "16.2", call(name, *parameters, 0), ONE)
        for name, parameters in (("hyp0f1", (c,)), ("hyp1f1", (a, c)), ("hyp2f1", (a, b, c)))
    ),
    _identity(
        "a binomial coefficient as a product",
        "1.2",
        call("binomial", z, k),
        call("rising", z - k + 1, k) / gamma(k + 1),
    ),
    _identity("a closed form of U", "13.6", call("hyperu", a, a + 1, z), z**-a),
    _identity("a closed form of 1F1", "13.6", call("hyp1f1", a, a, z), exp(z), below(0, real(a))),
    *(_identity("parity", "18.6", f(m, z), MINUS_ONE**m * f(m, -z)) for f in (T, U, H)),
    _identity("parity", "18.6", P(n, z), MINUS_ONE**n * P(n, -z)),
    *(_identity("the value at 1", "18.6", f(m, 1), value) for f, value in ((T, ONE), (U, m + 1), (P, ONE))),
    *(
        _identity("the value at -1", "18.6", f(n, -1), MINUS_ONE**n * value)
        for f, value in ((T, ONE), (U, n + 1), (P, ONE))
    ),
    _identity("negative degrees", "18.5", T(m, z), T(-m, z)),
    _identity("negative degrees", "18.5", U(m, z), -U(-m - 2, z)),
    _identity("negative degrees", "14.9", P(m, z), P(-m - 1, z)),
    _identity("Chebyshev's polynomials of a cosine", "18.5", T(m, cos(z)), cos(m * z)),
    lemma(
        "Chebyshev's polynomials of a cosine",
        "DLMF 18.5",
        U(m, cos(z)),
        equal(U(m, cos(z)) * sin(z), sin((m + 1) * z)),
    ),
    _identity("the first kind by the second", "18.9", T(m, z), U(m, z) - z * U(m - 1, z)),
    lemma("Pell's equation", "DLMF 18.5", T(m, z), equal(T(m, z) ** 2 - (z**2 - 1) * U(m - 1, z) ** 2, 1)),
    *(
        row
        for (j,) in [names("j", Kind.INTEGER)]
        for row in (
            _identity("the composition of Chebyshev's polynomials", "18.5", T(m, T(j, z)), T(m * j, z)),
            lemma(
                "the product of Chebyshev's polynomials",
                "DLMF 18.18",
                (T(m, z), T(j, z)),
                equal(2 * T(m, z) * T(j, z), T(m + j, z) + T(m - j, z)),
            ),
        )
    ),
    lemma("the composition of Chebyshev's polynomials", "DLMF 18.7", T(m, z), equal(T(2 * m, z), T(m, 2 * z**2 - 1))),
    lemma(
        "the composition of Chebyshev's polynomials",
        "DLMF 18.7",
        (T(2 * m, z),),
        equal(T(2 * m, z), T(m, 2 * z**2 - 1)),
    ),
    _bounded("the bound on [-1, 1]", "18.14", T(m, x), ONE),
    _bounded("the bound on [-1, 1]", "18.14", U(m, x), modulus(m + 1)),
    _bounded("the bound on [-1, 1]", "18.14", P(m, x), ONE),
    lemma("the bound on J", "DLMF 10.14", J(m, x), at_most(modulus(J(m, x)), 1)),
    *(_identity("negative orders", "10.4", f(m, z), MINUS_ONE**m * f(-m, z)) for f in (J, Y)),
    _identity("negative orders", "10.27", I(m, z), I(-m, z)),
    *(_identity("parity", "10.11", f(m, z), MINUS_ONE**m * f(m, -z)) for f in (J, I)),
    lemma(
        "the connection formula", "DLMF 10.2", Y(s, z), equal(Y(s, z) * sin(PI * s), J(s, z) * cos(PI * s) - J(-s, z))
    ),
    lemma("the connection formula", "DLMF 10.27", K(s, z), equal(2 * K(s, z) * sin(PI * s), PI * (I(-s, z) - I(s, z)))),
    lemma("the Wronskian", "DLMF 10.5", Y(s, z), equal(PI * z * (J(s + 1, z) * Y(s, z) - J(s, z) * Y(s + 1, z)), 2)),
    lemma("the Wronskian", "DLMF 10.28", K(s, z), equal(z * (I(s, z) * K(s + 1, z) + I(s + 1, z) * K(s, z)), 1)),
    *(
        _identity(
            "Bessel functions of half an odd order",
            "10.16",
            f(order, z),
            sign * (2 / PI) ** HALF * z**-HALF.value * call(wave, z),
        )
        for f, order, sign, wave in (
            (J, HALF, 1, "sin"),
            (J, -HALF.value, 1, "cos"),
            (Y, HALF, -1, "cos"),
            (Y, -HALF.value, 1, "sin"),
            (I, HALF, 1, "sinh"),
            (I, -HALF.value, 1, "cosh"),
        )
    ),
    _identity(
        "Bessel functions of half an odd order", "10.39", K(HALF, z), (PI / 2) ** HALF * z**-HALF.value * exp(-z)
    ),
    _identity("the recurrence of the zeta function", "25.11", zeta(s, a), zeta(s, a + 1) + a**-s, below(0, real(a))),
    _identity(
        "the duplication of the zeta function",
        "25.11",
        zeta(s, a),
        TWO**-s * (zeta(s, a / 2) + zeta(s, (a + 1) / 2)),
        below(0, real(a)),
    ),
    _identity("the zeta function at 1/2", "25.11", zeta(s, HALF), (TWO**s - 1) * zeta(s, 1)),
    _identity("the zeta function at negative integers", "25.11", zeta(-n, a), -bernoulli(n + 1, a) / (n + 1)),
    _identity(
        "the functional equation of the zeta function",
        "25.4",
        zeta(1 - s, 1),
        2 * (2 * PI) ** -s * cos(PI * s / 2) * gamma(s) * zeta(s, 1),
    ),
    _identity(
        "polygamma functions are zeta functions",
        "25.11",
        psi(n, z),
        MINUS_ONE ** (n + 1) * gamma(n + 1) * zeta(n + 1, z),
        at_most(1, n),
    ),
    lemma(
        "the recurrence of the polygamma functions",
        "DLMF 5.15",
        psi(n, z),
        equal(psi(n, z + 1), psi(n, z) + MINUS_ONE**n * gamma(n + 1) * z ** (-n - 1)),
    ),
    lemma(
        "the reflection formula",
        "DLMF 5.5",
        psi(0, z),
        equal((psi(0, 1 - z) - psi(0, z)) * sin(PI * z), PI * cos(PI * z)),
    ),
    _identity("the duplication formula", "5.5", psi(0, z), (psi(0, z / 2) + psi(0, (z + 1) / 2)) / 2 + log(2)),
    lemma(
        "the duplication formula",
        "DLMF 5.5",
        gamma(z),
        equal(gamma(z) * gamma(z + HALF), TWO ** (1 - 2 * z) * PI**HALF * gamma(2 * z)),
    ),
    _identity("Pochhammer's symbol by the gamma function", "5.2", call("rising", z, a), gamma(z + a) / gamma(z)),
    lemma(
        "the difference of Bernoulli polynomials",
        "DLMF 24.4",
        bernoulli(n, z),
        equal(bernoulli(n, z + 1) - bernoulli(n, z), n * z ** (n - 1)),
        provided=(at_most(1, n),),
    ),
    _identity("the symmetry of Bernoulli polynomials", "24.4", bernoulli(n, z), MINUS_ONE**n * bernoulli(n, 1 - z)),
    _identity(
        "the symmetry of the incomplete beta function",
        "8.17",
        beta(x, a, b),
        gamma(a) * gamma(b) / gamma(a + b) - beta(1 - x, b, a),
        at_most(0, x),
        at_most(x, 1),
        below(0, real(a)),
        below(0, real(b)),
    ),
    _identity(
        "the complete beta function",
        "8.17",
        beta(1, a, b),
        gamma(a) * gamma(b) / gamma(a + b),
        below(0, real(a)),
        below(0, real(b)),
    ),
    _identity("the incomplete beta function at 0", "8.17", beta(0, a, b), ZERO, below(0, real(a))),
    lemma(
        "Lambert's equation",
        "DLMF 4.13",
        call("lambertw", z),
        equal(call("lambertw", z) * exp(call("lambertw", z)), z),
    ),
    lemma("the definition of sinc", "by definition", call("sinc", z), equal(z * call("sinc", z), sin(z))),
    lemma(
        "the bounds on the digamma function",
        "DLMF 5.11",
        psi(0, t),
        below(log(t) - 1 / t, psi(0, t)),
        below(psi(0, t), log(t) - 1 / (2 * t)),
    ),
    lemma(
        "Stirling's bounds",
        "DLMF 5.6",
        gamma(t + 1),
        below((2 * PI * t) ** HALF * t**t * exp(-t), gamma(t + 1)),
        below(gamma(t + 1), (2 * PI * t) ** HALF * t**t * exp(1 / (12 * t) - t)),
        below(t**t * exp(-t), gamma(t + 1)),
    ),
)
