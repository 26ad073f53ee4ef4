"""The kinds of step that a derivation is made of. Each is data, and eqcheck's public functions settle it.

No repairs are searched for, because an erratum's correction is a step of its own.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import mpmath

import eqcheck
from eqcheck import Check, Status, Verdict

TIMEOUT = 60
"""For one step. None comes near it."""

Lines = tuple[str, ...]
_NUMBERS = mpmath.MPContext()
_NUMBERS.dps = 50


@dataclass(frozen=True)
class WorkedStep:
    label: str
    """The paper's."""
    title: str
    corrects: Lines = field(default=(), kw_only=True)
    """The labels of the errata before it that it mends."""

    def checks(self) -> Iterator[Check]:
        raise NotImplementedError

    def _check(self, verdict: Verdict, claim: str = "", let: Lines = ()) -> Check:
        check = Check.of(claim, verdict)
        return replace(check, label=self.label, title=self.title, declarations=let, corrects=self.corrects)


class Part(NamedTuple):
    heading: str
    steps: tuple[WorkedStep, ...]


@dataclass(frozen=True)
class DefinitionStep(WorkedStep):
    """It claims nothing, but must be readable and well formed."""

    formula: str
    let: Lines

    def checks(self) -> Iterator[Check]:
        name = self.formula.partition(" = ")[0]
        verdict = eqcheck.verify(f"{name} = {name}", (*self.let, self.formula), timeout=TIMEOUT, repair=False)
        is_sound = verdict.status not in (Status.ILL_FORMED, Status.UNREADABLE)
        yield self._check(Verdict(Status.DEFINITION, self.formula) if is_sound else verdict, self.formula, self.let)


@dataclass(frozen=True)
class ClaimStep(WorkedStep):
    """A claim for `verify`.

    Each link of a chain is a check of its own, unless the step is an erratum with an `expected` status.
    """

    formula: str
    let: Lines
    over: Lines = ()
    expected: Status | None = None

    def checks(self) -> Iterator[Check]:
        verdict = eqcheck.verify(self.formula, self.let, self.over, TIMEOUT, repair=False)
        links = verdict.steps if len(verdict.steps) > 1 and not self.expected else (verdict,)
        notes = (f"as functions of {_quoted(self.over)}",) if self.over else ()
        for number, link in enumerate(links, 1):
            check = replace(self._check(link, self.formula, self.let), expected=self.expected, notes=notes)
            yield replace(check, title=f"{self.title} (step {number} of {len(links)})") if len(links) > 1 else check


@dataclass(frozen=True)
class MaximumStep(ClaimStep):
    """Its proof is shown too, because that holds the second-order and boundary conditions."""

    def checks(self) -> Iterator[Check]:
        return (replace(check, notes=check.verdict.explanation) for check in super().checks())


@dataclass(frozen=True)
class DensityStep(WorkedStep):
    """A density for `verify_density`."""

    formula: str
    let: Lines
    over: Lines
    expected: Status | None = None

    def checks(self) -> Iterator[Check]:
        verdict = eqcheck.verify_density(self.formula, self.over, self.let, TIMEOUT, repair=False)
        check = self._check(verdict, self.formula, self.let)
        yield replace(check, expected=self.expected, notes=(f"as a density of {_quoted(self.over)}",))


@dataclass(frozen=True)
class QuadraturePoint:
    """Values at which quadrature checks a constant."""

    at: Mapping[str, Any]
    digits: int = 30
    mpmath_digits: int | None = None
    """For the second opinion of `lambdify` and `mpmath.quad`, which is within reach in few dimensions only."""


@dataclass(frozen=True)
class ConstantStep(WorkedStep):
    """The kernel's integral is derived in closed form and compared with `formula`, and then checked by quadrature."""

    kernel: str
    formula: str
    let: Lines
    over: Lines
    points: tuple[QuadraturePoint, ...] = ()

    def checks(self) -> Iterator[Check]:
        form = eqcheck.closed_form(self.kernel, self.over, self.let, TIMEOUT)
        claim = f"{form.latex} = {self.formula}"
        verdict = eqcheck.verify(claim, self.let, timeout=TIMEOUT, repair=False)
        note = f"eqcheck derived the left side, as the integral of `{self.kernel}` over {_quoted(self.over)}"
        yield replace(self._check(verdict, claim, self.let), notes=(note,))
        for point in self.points:
            exact = form.evaluate(point.at, point.digits + 5)
            value = eqcheck.quadrature(self.kernel, self.over, self.let, point.at, point.digits, TIMEOUT).value
            yield self._numerical(agreement(exact, value, point.digits, "quadrature"), point)
            if digits := point.mpmath_digits:
                value = eqcheck.quadrature(self.kernel, self.over, self.let, point.at, digits, TIMEOUT, "mpmath").value
                yield self._numerical(agreement(exact, value, digits, "lambdify and mpmath.quad"), point)

    def _numerical(self, verdict: Verdict, point: QuadraturePoint) -> Check:
        title = f"The same by {verdict.method}"
        return replace(self._check(verdict), title=title, values=shown_values(point.at), corrects=())


@dataclass(frozen=True)
class ComputedStep(WorkedStep):
    """A check by other means: SymPy, or two numbers compared."""

    run: Callable[[], Verdict] = field(repr=False)
    at: Mapping[str, Any] = field(default_factory=dict)
    """The parameters' values, for the reader."""

    def checks(self) -> Iterator[Check]:
        yield replace(self._check(self.run()), values=shown_values(self.at))


def _quoted(over: Lines) -> str:
    """The names in backticks, which the reports typeset, each with its kind if it is given."""
    parts = (line.partition(": ") for line in over)
    return "; ".join(f"`{names}`{colon}{kind}" for names, colon, kind in parts)


def shown_values(at: Mapping[str, Any]) -> tuple[tuple[str, str], ...]:
    return tuple((name, str(value)) for name, value in at.items())


def exponential(logarithm: Any) -> Any:
    return _NUMBERS.exp(logarithm)


def agreement(first: Any, second: Any, digits: int, method: str) -> Verdict:
    """Whether two mpmath numbers share so many digits."""
    first, second = _NUMBERS.mpf(first), _NUMBERS.mpf(second)
    shown = [_NUMBERS.nstr(value, digits) for value in (first, second)]
    if abs(first - second) <= 2 * abs(first) / 10**digits:
        return Verdict(Status.TESTED, method=method, reason=f"{shown[0]}, to {digits} digits")
    return Verdict(Status.REFUTED, method=method, reason=f"{shown[0]} is not {shown[1]}")
