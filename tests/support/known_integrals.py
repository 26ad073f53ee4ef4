"""Families of integrals with known values and badly scaled random parameters. The values come from mpmath."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from random import Random
from types import SimpleNamespace
from typing import Any

import mpmath

mp = mpmath.MPContext()
mp.dps = 90
Draw = Callable[[Random], Fraction]


def _rounded(value: float) -> Fraction:
    return Fraction(f"{value:.4g}")


def scale(random: Random) -> Fraction:
    return _rounded(10 ** random.uniform(-6, 6))


def location(random: Random) -> Fraction:
    return _rounded(random.choice((-1, 1)) * 10 ** random.uniform(-2, 6))


def shape(random: Random) -> Fraction:
    """From the edge of convergence to a narrow peak."""
    return _rounded(10 ** random.uniform(-3, 4))


def modest(random: Random) -> Fraction:
    return _rounded(10 ** random.uniform(-0.5, 1))


def weight(random: Random) -> Fraction:
    return _rounded(10 ** random.uniform(-20, 3))


@dataclass(frozen=True)
class Family:
    name: str
    kernel: str
    over: tuple[str, ...]
    draws: dict[str, Draw]
    value: Callable[[Any], Any]


@dataclass(frozen=True)
class Case:
    family: Family
    at: dict[str, Fraction]
    digits: int

    @property
    def let(self) -> list[str]:
        return [f"{name}: {'real' if draw is location else 'positive'}" for name, draw in self.family.draws.items()]

    @property
    def value(self) -> Any:
        exact = {name: mp.mpf(value.numerator) / value.denominator for name, value in self.at.items()}
        return self.family.value(SimpleNamespace(**exact))


LINE, HALF, PLANE = ("x: real",), ("x: positive",), ("x, y: real",)
ROOT_PI = mp.sqrt(mp.pi)
FAMILIES = (
    Family(
        "normal on a half-line",
        r"\exp(-(x-m)^2/s^2)",
        HALF,
        {"m": location, "s": scale},
        lambda p: p.s * ROOT_PI / 2 * mp.erfc(-p.m / p.s),
    ),
    Family("gamma", r"x^{a-1} e^{-b x}", HALF, {"a": shape, "b": scale}, lambda p: mp.gamma(p.a) / p.b**p.a),
    Family(
        "beta",
        r"(x-m)^{a-1} (m+s-x)^{b-1}",
        ("x: interval(m, m+s)",),
        {"a": shape, "b": shape, "m": location, "s": scale},
        lambda p: mp.beta(p.a, p.b) * p.s ** (p.a + p.b - 1),
    ),
    Family(
        "beta prime",
        r"x^{a-1} (s+x)^{-a-b}",
        HALF,
        {"a": shape, "b": shape, "s": scale},
        lambda p: mp.beta(p.a, p.b) / p.s**p.b,
    ),
    Family(
        "Student",
        r"(s^2+(x-m)^2)^{-1/2-a}",
        LINE,
        {"a": shape, "m": location, "s": scale},
        lambda p: mp.beta(p.a, 0.5) / p.s ** (2 * p.a),
    ),
    Family(
        "two Cauchy factors",
        r"\frac{1}{(s^2+(x-m)^2)(t^2+(x-n)^2)}",
        LINE,
        {"m": location, "n": location, "s": scale, "t": scale},
        lambda p: mp.pi * (p.s + p.t) / (p.s * p.t * ((p.s + p.t) ** 2 + (p.m - p.n) ** 2)),
    ),
    Family(
        "distant second mode",
        r"\frac{1}{s} \exp(-(x-m)^2/s^2) + \frac{w}{t} \exp(-(x-n)^2/t^2)",
        LINE,
        {"m": location, "n": location, "s": scale, "t": scale, "w": weight},
        lambda p: ROOT_PI * (1 + p.w),
    ),
    Family(
        "generalised logistic",
        r"\frac{e^{a (x-m)/s}}{(1+e^{(x-m)/s})^{a+b}}",
        LINE,
        {"a": shape, "b": shape, "m": location, "s": scale},
        lambda p: p.s * mp.beta(p.a, p.b),
    ),
    Family(
        "cusp",
        r"|x-m|^{a-1} \exp(-|x-m|^b/s)",
        LINE,
        {"a": shape, "b": modest, "m": location, "s": scale},
        lambda p: 2 * mp.gamma(p.a / p.b) * p.s ** (p.a / p.b) / p.b,
    ),
    Family(
        "inverse Gaussian",
        r"x^{a-1} e^{-s x-t/x}",
        HALF,
        {"a": modest, "s": scale, "t": scale},
        lambda p: 2 * (p.t / p.s) ** (p.a / 2) * mp.besselk(p.a, 2 * mp.sqrt(p.s * p.t)),
    ),
    Family(
        "damped wave",
        r"x^{a-1} e^{-s x} \cos(t x)",
        HALF,
        {"a": modest, "s": scale, "t": scale},
        lambda p: mp.gamma(p.a) * (mp.mpc(p.s, p.t) ** -p.a).real,
    ),
    Family("zeta", r"(k+s)^{-1-a}", ("k: natural",), {"a": modest, "s": scale}, lambda p: mp.zeta(1 + p.a, p.s)),
    Family(
        "negative binomial",
        r"\frac{\Gamma(k+a)}{k!} (1+s)^{-k}",
        ("k: natural",),
        {"a": shape, "s": scale},
        lambda p: mp.gamma(p.a) * (1 + 1 / p.s) ** p.a,
    ),
    Family(
        "sheared logistic",
        r"\frac{e^{a (x+y-m)/s}}{(1+e^{(x+y-m)/s})^{a+b}} \exp(-(y-n)^4/t^4)",
        PLANE,
        {"a": modest, "b": modest, "m": location, "n": location, "s": scale, "t": scale},
        lambda p: p.s * mp.beta(p.a, p.b) * 2 * p.t * mp.gamma(1.25),
    ),
    Family(
        "gamma hierarchy",
        r"x^{a-1} y^{a+b-1} e^{-x y - s y}",
        ("x, y: positive",),
        {"a": shape, "b": shape, "s": scale},
        lambda p: mp.gamma(p.a) * mp.gamma(p.b) / p.s**p.b,
    ),
    Family(
        "two modes in the plane",
        r"\exp(-(x^2+y^2)^2) + \frac{w}{s^2} \exp(-((x-m)^2+(y-n)^2)^2/s^4)",
        PLANE,
        {"m": location, "n": location, "s": scale, "w": weight},
        lambda p: mp.pi * ROOT_PI / 2 * (1 + p.w),
    ),
)


def draw_case(seed: int) -> Case:
    random, family = Random(seed), FAMILIES[seed % len(FAMILIES)]
    return Case(family, {name: draw(random) for name, draw in family.draws.items()}, random.choice((8, 15, 30, 30)))
