"""The kinds of step that a derivation is made of. Each is data, and eqcheck's public functions settle it.

No repairs are searched for, because an erratum's correction is a step of its own.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import mpmath

import eqcheck
from eqcheck.documents.report import Check
from eqcheck.documents.text import Text
from eqcheck.numeric.quadrature.task import Engine
from eqcheck.symbolic.reading import read_expression
from eqcheck.verdict import Status, Verdict

TIMEOUT = 60
"""For one step. None comes near it, so a busy machine changes no verdict."""

Lines = tuple[str, ...]
_NUMBERS = mpmath.MPContext()
_NUMBERS.dps = 50


@dataclass(frozen=True)
class Step:
    label: str
    """The paper's."""
    title: str

    def checks(self) -> Iterator[Check]:
        raise NotImplementedError

    def _check(self, verdict: Verdict, claim: str = "", expected: Status | None = None, *notes: str) -> Check:
        return Check(verdict, Text(claim), label=self.label, expected=expected, title=self.title, notes=notes)


class Part(NamedTuple):
    heading: str
    steps: tuple[Step, ...]


@dataclass(frozen=True)
class Definition(Step):
    """It claims nothing, but must be readable and well formed."""

    formula: str
    let: Lines

    def checks(self) -> Iterator[Check]:
        read_expression(self.formula.partition(" = ")[0], (*self.let, self.formula))
        yield self._check(Verdict(Status.DEFINITION, self.formula), self.formula)


@dataclass(frozen=True)
class Claim(Step):
    formula: str
    let: Lines
    over: Lines = ()
    expected: Status | None = None

    def checks(self) -> Iterator[Check]:
        verdict = eqcheck.verify(self.formula, self.let, self.over, TIMEOUT, repair=False)
        steps = verdict.steps if len(verdict.steps) > 1 and not self.expected else (verdict,)
        for number, step in enumerate(steps, 1):
            check = self._check(step, self.formula, self.expected)
            yield replace(check, title=f"{self.title} (step {number} of {len(steps)})") if len(steps) > 1 else check


@dataclass(frozen=True)
class Maximum(Claim):
    """Its proof is shown too, because that holds the second-order and boundary conditions."""

    def checks(self) -> Iterator[Check]:
        return (replace(check, notes=check.verdict.explanation) for check in super().checks())


@dataclass(frozen=True)
class Density(Step):
    formula: str
    let: Lines
    over: Lines
    expected: Status | None = None

    def checks(self) -> Iterator[Check]:
        verdict = eqcheck.verify_density(self.formula, self.over, self.let, TIMEOUT, repair=False)
        yield self._check(verdict, self.formula, self.expected)


@dataclass(frozen=True)
class Trial:
    """Values at which quadrature checks a constant."""

    at: Mapping[str, Any]
    digits: int = 30
    mpmath_digits: int | None = None
    """For the second opinion of `lambdify` and `mpmath.quad`, which is within reach in few dimensions only."""


@dataclass(frozen=True)
class Constant(Step):
    """The kernel's integral is derived in closed form and compared with `formula`, and then checked by quadrature."""

    kernel: str
    formula: str
    let: Lines
    over: Lines
    trials: tuple[Trial, ...] = ()

    def checks(self) -> Iterator[Check]:
        form = eqcheck.closed_form(self.kernel, self.over, self.let, TIMEOUT)
        claim = f"{form.latex} = {self.formula}"
        notes = [f"the left side is the integral of {self.kernel} over {'; '.join(self.over)}"]
        yield self._check(eqcheck.verify(claim, self.let, timeout=TIMEOUT, repair=False), claim, None, *notes)
        for trial in self.trials:
            exact = form.evaluate(trial.at, trial.digits + 5)
            engines: dict[Engine, int | None] = {"eqcheck": trial.digits, "mpmath": trial.mpmath_digits}
            for engine, digits in engines.items():
                if digits:
                    found = eqcheck.quadrature(self.kernel, self.over, self.let, trial.at, digits, TIMEOUT, engine)
                    how = "quadrature" if engine == "eqcheck" else "lambdify and mpmath.quad"
                    yield replace(self._check(agreement(exact, found.value, digits, how)), title=f"The same by {how}")


@dataclass(frozen=True)
class Computation(Step):
    """A check by other means: SymPy, a simulation, or two numbers compared."""

    run: Callable[[], Verdict] = field(repr=False)

    def checks(self) -> Iterator[Check]:
        yield self._check(self.run())


def exponential(logarithm: Any) -> Any:
    return _NUMBERS.exp(logarithm)


def agreement(first: Any, second: Any, digits: int, method: str) -> Verdict:
    """Whether two mpmath numbers share so many digits."""
    first, second = _NUMBERS.mpf(first), _NUMBERS.mpf(second)
    shown = [_NUMBERS.nstr(value, digits) for value in (first, second)]
    if abs(first - second) <= 2 * abs(first) / 10**digits:
        return Verdict(Status.TESTED, method=method, reason=f"{shown[0]}, to {digits} digits")
    return Verdict(Status.REFUTED, method=method, reason=f"{shown[0]} is not {shown[1]}")
