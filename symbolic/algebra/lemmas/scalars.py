"""Inequalities between real numbers. HLP is Hardy, Littlewood and Pólya, Inequalities."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from functools import partial

from eqcheck.symbolic.algebra.lemmas.row import (
    FIRST,
    INDEX,
    LAST,
    Lemma,
    at_most,
    below,
    family,
    lemma,
    names,
    summed,
    unequal,
)
from eqcheck.symbolic.tree.nodes import HALF, MINUS_ONE, ONE, PI, TWO, Kind, call

x, y, p, q = names("x y p q")
a, b = names("a b", Kind.NONNEGATIVE)
s, t = names("s t", Kind.POSITIVE)
n, k = names("n k", Kind.NATURAL)
(count,) = names("count", Kind.DIMENSION)
u_j, v_j = family("u"), family("v")
exp, log, modulus, sin, cos = (partial(call, name) for name in ("exp", "log", "abs", "sin", "cos"))
_COUNT = LAST - FIRST + 1


def _rising(name: str, word: str, source: str) -> Iterator[Lemma]:
    """The lemmas that the function `name`, called `word` in a proof, keeps strict and weak inequalities."""
    first, second = call(name, x), call(name, y)
    yield lemma(f"{word} is increasing", source, (first, second), below(first, second), provided=(below(x, y),))
    yield lemma(f"{word} is increasing", source, (first, second), at_most(first, second), provided=(at_most(x, y),))


def _integral_test() -> Iterator[Lemma]:
    """The lemmas that a sum of a monotone power lies between two integrals of it."""
    row = partial(lemma, "comparison with an integral", "DLMF 2.10")
    harmonic, powers = summed(INDEX**MINUS_ONE, ONE, count), summed(INDEX**p, ONE, count)
    up_to_count, beyond = (((end) ** (p + 1) - 1) / (p + 1) for end in (count, count + 1))
    yield row(harmonic, at_most(log(count + 1), harmonic), at_most(harmonic, 1 + log(count)))
    yield row(powers, at_most(beyond, powers), at_most(powers, 1 + up_to_count), provided=(at_most(p, 0),))
    yield row(powers, at_most(up_to_count + 1 / (p + 1), powers), at_most(powers, beyond), provided=(at_most(0, p),))


ROWS = (
    lemma("the tangents of exp", "DLMF 4.5", exp(x), at_most(1 + x, exp(x)), at_most(exp(x) * (1 - x), 1)),
    lemma("the tangents of exp", "DLMF 4.5", exp(x), below(1 + x, exp(x)), provided=(unequal(x, 0),)),
    lemma("the convexity of exp", "HLP chapter 3", (exp(x), exp(y)), at_most(exp(y) * (1 + x - y), exp(x))),
    lemma("the series of exp", "DLMF 4.2", exp(x), at_most(1 + x + x**2 / 2, exp(x)), provided=(at_most(0, x),)),
    lemma("the series of exp", "DLMF 4.2", exp(x), at_most(exp(x), 1 + x + x**2 / 2), provided=(at_most(x, 0),)),
    lemma("the series of exp", "DLMF 4.2", exp(x), at_most(exp(x), 1 + x + x**2), provided=(at_most(x, 1),)),
    lemma(
        "the value of e",
        "DLMF 4.2",
        exp(x),
        below(Fraction(2718, 1000), exp(1)),
        below(exp(1), Fraction(2719, 1000)),
    ),
    lemma("the tangents of log", "DLMF 4.5", log(t), at_most(log(t), t - 1), at_most(t - 1, t * log(t))),
    lemma("the concavity of log", "HLP chapter 3", (log(s), log(t)), at_most(log(s) - log(t), s / t - 1)),
    lemma("the tangents of log", "DLMF 4.5", (log(s), log(t)), at_most(1 - 1 / (s * t), log(s) + log(t))),
    lemma(
        "the series of log",
        "DLMF 4.6",
        log(t),
        at_most(t - 1 - (t - 1) ** 2 / 2, log(t)),
        at_most(2 * (t - 1), (t + 1) * log(t)),
        provided=(at_most(1, t),),
    ),
    lemma(
        "the series of log",
        "DLMF 4.6",
        log(t),
        at_most(t - 1 - (t - 1) ** 2, log(t)),
        provided=(at_most(HALF, t),),
    ),
    *_rising("exp", "exp", "DLMF 4.2"),
    *_rising("log", "log", "DLMF 4.2"),
    *_rising("erf", "erf", "DLMF 7.2"),
    *_rising("atan", "arctan", "DLMF 4.23"),
    lemma("Bernoulli's inequality", "HLP chapter 2", a**p, at_most(1 + p * (a - 1), a**p), provided=(at_most(1, p),)),
    lemma(
        "Bernoulli's inequality",
        "HLP chapter 2",
        a**p,
        at_most(a**p, 1 + p * (a - 1)),
        provided=(below(0, p), at_most(p, 1)),
    ),
    lemma(
        "the tangents of exp", "DLMF 4.5", (a**p, exp(x)), at_most(a**p, exp(p * (a - 1))), provided=(at_most(0, p),)
    ),
    lemma("powers are monotone", "HLP chapter 2", a**p, at_most(a**p, 1), provided=(at_most(a, 1), at_most(0, p))),
    lemma("powers are monotone", "HLP chapter 2", a**p, at_most(1, a**p), provided=(at_most(1, a), at_most(0, p))),
    lemma(
        "powers are monotone",
        "HLP chapter 2",
        (a**p, b**p),
        at_most(a**p, b**p),
        provided=(at_most(a, b), at_most(0, p)),
    ),
    lemma(
        "powers are monotone",
        "HLP chapter 2",
        (a**p, a**q),
        at_most(a**p, a**q),
        provided=(at_most(1, a), at_most(p, q)),
    ),
    lemma(
        "powers are monotone",
        "HLP chapter 2",
        (a**p, a**q),
        at_most(a**q, a**p),
        provided=(at_most(a, 1), at_most(p, q)),
    ),
    lemma(
        "Young's inequality",
        "HLP chapter 2",
        (a**s, b**t),
        at_most(a * b, a**s / s + b**t / t),
        provided=(at_most(s + t, s * t), at_most(s * t, s + t)),
    ),
    lemma(
        "the inequality of the means",
        "HLP chapter 2",
        (a**s, b**t),
        at_most(a**s * b**t, s * a + t * b),
        provided=(at_most(s + t, 1), at_most(1, s + t)),
    ),
    lemma("the series of sin", "DLMF 4.18", sin(x), at_most(modulus(sin(x)), modulus(x))),
    lemma("the series of sin", "DLMF 4.19", sin(x), at_most(x - x**3 / 6, sin(x)), provided=(at_most(0, x),)),
    lemma(
        "Jordan's inequality",
        "DLMF 4.18",
        sin(x),
        at_most(2 * x, PI * sin(x)),
        provided=(at_most(0, x), at_most(2 * x, PI)),
    ),
    lemma("the series of cos", "DLMF 4.19", cos(x), at_most(1 - x**2 / 2, cos(x))),
    *(
        lemma(
            f"{f} has a slope of at most 1",
            "DLMF 4.20",
            (call(f, x), call(f, y)),
            at_most(modulus(call(f, x) - call(f, y)), modulus(x - y)),
        )
        for f in ("sin", "cos", "tanh", "atan")
    ),
    *(
        lemma(f"{f} has a slope of at most 1", "DLMF 4.32", call(f, x), at_most(modulus(call(f, x)), modulus(x)))
        for f in ("tanh", "atan")
    ),
    lemma("the series of cosh", "DLMF 4.33", call("cosh", x), at_most(call("cosh", x), exp(x**2 / 2))),
    lemma("Chernoff's bound", "DLMF 7.8", call("erfc", a), at_most(call("erfc", a), exp(-(a**2)))),
    lemma(
        "the triangle inequality",
        "HLP chapter 2",
        modulus(summed(u_j)),
        at_most(modulus(summed(u_j)), summed(modulus(u_j))),
    ),
    lemma(
        "the Cauchy-Schwarz inequality",
        "HLP chapter 2",
        (summed(u_j**2), summed(v_j**2)),
        at_most(summed(u_j * v_j) ** 2, summed(u_j**2) * summed(v_j**2)),
        at_most(summed(modulus(u_j * v_j)) ** 2, summed(u_j**2) * summed(v_j**2)),
    ),
    lemma(
        "the Cauchy-Schwarz inequality",
        "HLP chapter 2",
        summed(u_j),
        at_most(summed(u_j) ** 2, _COUNT * summed(u_j**2)),
        provided=(at_most(FIRST, LAST + ONE),),
    ),
    *_integral_test(),
    lemma(
        "the convexity of powers",
        "HLP chapter 2",
        (a**p, b**p),
        at_most((a + b) ** p, TWO ** (p - 1) * (a**p + b**p)),
        at_most(a**p + b**p, (a + b) ** p),
        provided=(at_most(1, p),),
    ),
    lemma(
        "the concavity of powers",
        "HLP chapter 2",
        (a**p, b**p),
        at_most((a + b) ** p, a**p + b**p),
        provided=(below(0, p), at_most(p, 1)),
    ),
    lemma(
        "a factorial as a product",
        "by definition",
        call("gamma", count + 1),
        at_most(call("gamma", count + 1), count**count),
        at_most(TWO ** (count - 1), call("gamma", count + 1)),
    ),
    lemma(
        "a binomial coefficient as a product",
        "DLMF 26.3",
        call("binomial", n, k),
        at_most(call("binomial", n, k), TWO**n),
        at_most(call("binomial", n, k), n**k / call("gamma", k + 1)),
        provided=(at_most(1, n), at_most(k, n)),
    ),
    lemma(
        "a binomial coefficient as a product",
        "DLMF 26.3",
        call("binomial", n, k),
        at_most(call("binomial", n, k), (exp(1) * n / k) ** k),
        at_most((n / k) ** k, call("binomial", n, k)),
        provided=(at_most(1, k), at_most(k, n)),
    ),
    lemma(
        "Mills' ratio",
        "DLMF 7.8",
        call("erfc", t),
        below(call("erfc", t), exp(-(t**2)) / (t * PI**HALF)),
        below(2 * t * exp(-(t**2)) / ((2 * t**2 + 1) * PI**HALF), call("erfc", t)),
    ),
    lemma("a sum of squares", "HLP chapter 2", summed(u_j**2), at_most(summed(u_j**2), summed(modulus(u_j)) ** 2)),
)
