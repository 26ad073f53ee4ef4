"""Products of factors whose growth is known: closed forms, quadrature and mpmath, on both sides of convergence."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from random import Random
from typing import Any, NamedTuple

import mpmath

import eqcheck
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import OutOfTime, Unsupported
from eqcheck.symbolic.integration import integrate
from eqcheck.symbolic.reading import read_kernel
from support.differential.finding import SECONDS, Finding

mp = mpmath.MPContext()
_DIGITS = 15
_VALUES = [Fraction(n, 2) for n in (-4, -3, -2, -1, 0, 1, 1, 2, 2, 3, 4, 5, 7)] + [Fraction(1, 3), Fraction(-9, 10)]
Growth = tuple[Any, ...]


def growth(square: Any = 0, factorial: Any = 0, rate: Any = 0, power: Any = 0, log: Any = 0) -> Growth:
    """That of exp(square t^2 + rate t) t!^factorial t^power log(t)^log. Near a finite end, t is 1 / distance."""
    return square, factorial, rate, power, log


class Factor(NamedTuple):
    """`P` in its text stands for its one parameter, `p`."""

    text: str
    value: Callable[[Any, Any], Any]
    lower: Callable[[Fraction], Growth] = lambda p: growth()
    upper: Callable[[Fraction], Growth] = lambda p: growth()


def _power(times: int = 1, plus: int = 0) -> Callable[[Fraction], Growth]:
    return lambda p: growth(power=times * p + plus)


_POWER = Factor("x^{P - 1}", lambda x, p: x ** (p - 1), _power(-1, 1), _power(1, -1))
_DECAY = Factor("e^{-P x}", lambda x, p: mp.exp(-p * x), upper=lambda p: growth(rate=-p))
_GAUSS = Factor("e^{-P x^2}", lambda x, p: mp.exp(-p * x * x), upper=lambda p: growth(square=-p))
_STUDENT = Factor("(1 + x^2)^{-P}", lambda x, p: (1 + x * x) ** -p, upper=_power(-2))
_LOG = Factor(r"\log(x)", lambda x, p: mp.log(x), lambda p: growth(log=1), lambda p: growth(log=1))
_HALF_LINE = (
    _POWER,
    _DECAY,
    _GAUSS,
    _STUDENT,
    _LOG,
    Factor("(1 + x)^{-P}", lambda x, p: (1 + x) ** -p, upper=_power(-1)),
    Factor("e^{-P / x}", lambda x, p: mp.exp(-p / x), lambda p: growth(rate=-p)),
    Factor(r"\frac{1}{e^x - 1}", lambda x, p: 1 / mp.expm1(x), _power(0, 1), lambda p: growth(rate=-1)),
    Factor(r"\min(x, 1)", lambda x, p: min(x, 1), _power(0, -1)),
)
_UNIT = (
    _POWER._replace(upper=_power(0)),
    _DECAY._replace(upper=_power(0)),
    _LOG._replace(upper=_power(0, -1)),
    Factor("(1 - x)^{P - 1}", lambda x, p: (1 - x) ** (p - 1), upper=_power(-1, 1)),
    Factor("(1 - x^2)^{P}", lambda x, p: (1 - x * x) ** p, upper=_power(-1)),
    Factor(r"(-\log x)^{P}", lambda x, p: (-mp.log(x)) ** p, lambda p: growth(log=p), _power(-1)),
    Factor("(1 + x)^{P}", lambda x, p: (1 + x) ** p),
)
_LINE = (
    _GAUSS._replace(lower=_GAUSS.upper),
    _STUDENT._replace(lower=_STUDENT.upper),
    _DECAY._replace(lower=lambda p: growth(rate=p)),
    Factor("e^{-P |x|}", lambda x, p: mp.exp(-p * abs(x)), _DECAY.upper, _DECAY.upper),
    Factor("(x - P)", lambda x, p: x - p, _power(0, 1), _power(0, 1)),
    Factor("(1 + e^x)^{-P}", lambda x, p: (1 + mp.exp(x)) ** -p, upper=_DECAY.upper),
    Factor(r"\cosh(x)^{-P}", lambda x, p: mp.cosh(x) ** -p, _DECAY.upper, _DECAY.upper),
)
_COUNTS = (
    _DECAY,
    Factor("(x + 1)^{-P}", lambda x, p: (x + 1) ** -p, upper=_power(-1)),
    Factor(r"\frac{1}{x!}", lambda x, p: 1 / mp.factorial(x), upper=lambda p: growth(factorial=-1)),
    Factor("(x + P)", lambda x, p: x + p, upper=_power(0, 1)),
    Factor("2^{-x}", lambda x, p: 2**-x, upper=lambda p: growth(rate=-math.log(2))),
    Factor(r"\frac{1}{(x + 1)(x + 2)}", lambda x, p: 1 / ((x + 1) * (x + 2)), upper=_power(0, -2)),
)
_DOMAINS = {
    "positive": (_HALF_LINE, (0, 1, 4, mp.inf)),
    "interval(0, 1)": (_UNIT, (0, 0.5, 1)),
    "real": (_LINE, (-mp.inf, -3, 0, 3, mp.inf)),
    "natural": (_COUNTS, (0, mp.inf)),
}


def _converges(growths: list[Growth], end: Any) -> bool:
    return tuple(map(sum, zip(*growths, strict=True))) < growth(power=-1 if mp.isinf(end) else 1, log=-1)


@cache
def _closed_form(text: str, over: str, let: tuple[str, ...]) -> Any:
    """Only what the rules give, since the last resort takes seconds. `Divergent` if it always is, or None."""
    try:
        integrate(read_kernel(text, over, let), Deadline.after(SECONDS))
        return eqcheck.closed_form(text, over, let, SECONDS)
    except eqcheck.Divergent:
        return eqcheck.Divergent
    except (eqcheck.NoClosedForm, OutOfTime, Unsupported):
        return None


def _answer(compute: Callable[[], Any]) -> Any:
    try:
        return compute()
    except eqcheck.Divergent:
        return eqcheck.Divergent
    except (eqcheck.NotConverged, eqcheck.NoClosedForm):
        return None


def _by_mpmath(body: Callable[[Any], Any], domain: str) -> Any:
    """None unless the kernel is benign, which two different subdivisions show by agreeing."""
    if domain == "natural":
        terms = [body(mp.mpf(k)) for k in range(150)]
        return mp.fsum(terms) if abs(terms[-1]) < 1e-16 else None
    ends = _DOMAINS[domain][1]
    try:
        rough, fine = (mp.quad(body, ends, maxdegree=degree) for degree in (3, 4))
    except ZeroDivisionError:
        return None
    return fine if abs(rough - fine) < 1e-12 * abs(fine) else None


def _examined(domain: str, rng: Random) -> Finding:
    table, ends = _DOMAINS[domain]
    factors = sorted(rng.sample(table, rng.choice((1, 2, 2, 2, 3))), key=table.index)
    drawn = {name: (factor, rng.choice(_VALUES)) for name, factor in zip("abc", factors, strict=False)}
    text, over = " ".join(factor.text.replace("P", name) for name, (factor, _) in drawn.items()), f"x: {domain}"
    at = {name: str(p) for name, (factor, p) in drawn.items() if "P" in factor.text}
    let = tuple(f"{name}: real" for name in at)
    converges = _converges([f.upper(p) for f, p in drawn.values()], ends[-1]) and (
        domain == "natural" or _converges([f.lower(p) for f, p in drawn.values()], ends[0])
    )
    form = _closed_form(text, over, let)
    answers = {
        "quadrature": _answer(lambda: eqcheck.quadrature(text, over, let, at, _DIGITS, SECONDS).value),
        "closed form": _answer(lambda: form.evaluate(at, _DIGITS)) if isinstance(form, eqcheck.ClosedForm) else form,
    }
    if converges:
        parts = [(factor.value, mp.mpf(p.numerator) / p.denominator) for factor, p in drawn.values()]
        answers["mpmath"] = _by_mpmath(lambda x: mp.fprod(value(x, p) for value, p in parts), domain)
    given = {name: answer for name, answer in answers.items() if answer is not None}
    outcome = f"{'converges' if converges else 'diverges'}: {', '.join(given) or 'no answer'}"
    return Finding(f"{text} over {over} at {at}", outcome, "" if _agree(given, converges) else str(given))


def _agree(answers: dict[str, Any], converges: bool) -> bool:
    if any((answer is eqcheck.Divergent) == converges for answer in answers.values()):
        return False
    first = next(iter(answers.values()), None)
    return not converges or all(
        abs(value - first) <= (1e-9 if name == "mpmath" else 1e-14) * abs(first) + 1e-14 * (0 in (first, value))
        for name, value in answers.items()
    )


def integral(rng: Random) -> Finding:
    return _examined(rng.choice(("positive", "positive", "interval(0, 1)", "real")), rng)


def series(rng: Random) -> Finding:
    return _examined("natural", rng)
