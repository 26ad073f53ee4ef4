"""Whether one reading of a density has mass 1 and is nowhere negative."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

import mpmath

from eqcheck.claims.excuses import for_want_of
from eqcheck.judgement.agreement import has_value, inner_points
from eqcheck.judgement.confirmation import (
    DIGITS,
    NO_VALUE,
    agrees_at,
    confirms,
    integral_at,
    is_near,
    jointly,
    meets,
    small_points,
    with_conditions,
)
from eqcheck.judgement.judge import verdict_on_error
from eqcheck.judgement.special_values import MOST_PLACES, as_claim, special_places
from eqcheck.judgement.substitution import NoValue, PlaceSubstitution
from eqcheck.judgement.tidying import tidied
from eqcheck.numeric.evaluation import value_at
from eqcheck.numeric.falsifier import Refutation, Survival, falsify
from eqcheck.numeric.point import Point
from eqcheck.numeric.witness import Witness, describe
from eqcheck.symbolic.algebra import NeverDefined
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import BadDeclaration, Divergent, NoClosedForm, OutOfTime, Unsupported
from eqcheck.symbolic.integration import Condition, Solution, integrate, nonempty
from eqcheck.symbolic.integration.positivity import one_signed
from eqcheck.symbolic.integration.setting import Setting, negation
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.meaning.unfold import unfold_calls
from eqcheck.symbolic.problem import Assumption, Claim, Givens, Kernel
from eqcheck.symbolic.prover import prove
from eqcheck.symbolic.simplify import typeset
from eqcheck.symbolic.tree.nodes import ONE, ZERO, Expr, Kind, Operator, call
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import depends_on, has_complex_parts
from eqcheck.verdict import Cause, Status, Verdict

POINTS_TO_TEST = 6
FEWEST_POINTS = 3
_MOST_POINTS = 24
_CROSS_CHECK_SECONDS = 1.0
_BEYOND: dict[Operator, Operator] = {">": "<", ">=": "<", "<": ">", "<=": ">", "=": "!="}
_CONFLICT = "the closed form and quadrature disagree, which is a bug in eqcheck"


class MassCheck(NamedTuple):
    """The verdict on one reading of a density, with what the search for a fix needs to know."""

    verdict: Verdict
    mass: Expr | None = None
    """The true mass, where it is known as a formula."""
    lacks_condition: bool = False
    """The formula is right, and the declarations allow too much."""


def check_mass(kernel: Kernel, deadline: Deadline) -> MassCheck:
    """Whether the kernel is a density. A confirmation must also survive the special values of its parameters."""
    givens = kernel.givens.assuming(*nonempty(kernel))
    kernel = replace(kernel, givens=givens)
    try:
        general = _MassChecker(kernel, deadline).check_mass()
        return _at_special_places(kernel, general, deadline) if general.verdict else general
    except OutOfTime as error:
        return MassCheck(verdict_on_error(error))


def _at_special_places(kernel: Kernel, confirmation: MassCheck, deadline: Deadline) -> MassCheck:
    """The confirmation, unless the mass is not 1 with a boundary value, or a zero of a coefficient, put in first.

    A place that cannot be settled lowers `proved` to `tested`.
    """
    setting, claim = Setting(kernel.givens, deadline), as_claim(kernel)
    for place in itertools.islice(dict.fromkeys(special_places([claim.left], kernel.givens)), MOST_PLACES):
        try:
            if setting.holds(place.assumption.relation) is False:
                continue
            narrow = replace(claim, givens=kernel.givens.assuming(place.assumption))
            substitution = PlaceSubstitution(place, kernel.givens, deadline)
            if not any(inner_points(narrow, deadline, persist=bool(substitution.values))):
                continue
            there = _MassChecker(substitution.kernel(kernel), deadline.share(0.4)).check_mass().verdict
        except (BadDeclaration, NoValue, NeverDefined):
            continue
        except (OutOfTime, Unsupported):
            there = Verdict(Status.UNDECIDED)
        if there.witness is not None and has_value(narrow, there.witness.point, deadline):
            needed = latex(negation(place.assumption.relation))
            guessed = [variable.symbol for variable in kernel.givens.variables if variable.guessed]
            if depends_on(place.assumption.relation, *guessed):
                return MassCheck(for_want_of(there, needed), lacks_condition=True)
            return MassCheck(replace(there, reason=f"where {place}, {there.reason}"), lacks_condition=True)
        if not there:
            reason = "; ".join(filter(None, (confirmation.verdict.reason, f"it could not be settled where {place}")))
            confirmation = MassCheck(replace(confirmation.verdict, status=Status.TESTED, reason=reason))
    return confirmation


@dataclass(frozen=True)
class _MassChecker:
    """Finds a kernel's mass by a closed form, or failing that by quadrature at several values of the parameters."""

    kernel: Kernel
    deadline: Deadline

    def check_mass(self) -> MassCheck:
        try:
            solution = integrate(self.kernel, self.deadline.share(0.4))
        except Divergent as error:
            return self._nowhere_finite(str(error))
        except (NoClosedForm, OutOfTime):
            return self._numerically()
        if solution.unchecked and not confirms(self.kernel, solution, self.deadline.share(0.4)):
            return self._numerically()
        return self._by_formula(solution)

    def _by_formula(self, solution: Solution) -> MassCheck:
        """The verdict from a closed form of the mass.

        The formula must survive the falsifier as equal to 1, no declared values outside its conditions may fail,
        quadrature must agree with it, and the density must not be negative. It is `proved` only if the formula needs no
        conditions and the prover shows both that it is 1 and the sign. If no values are found that meet the conditions,
        quadrature decides instead.
        """
        givens = with_conditions(self.kernel.givens, solution)
        claim = Claim("=", unfold_calls(solution.value), ONE, givens)
        try:
            outcome = falsify(claim, self.deadline.share(0.4))
        except BadDeclaration:
            return self._numerically()
        if isinstance(outcome, Refutation):
            return self._wrong_mass(solution, outcome.witness)
        if not isinstance(outcome, Survival) and not outcome.admissible:
            return self._numerically(try_sympy=False)
        if (failed := self._outside_conditions(solution)) is not None:
            return MassCheck(failed, lacks_condition=True)
        if not all(self._cross_check(solution, point) for point in small_points(givens, self.deadline, 1)):
            return MassCheck(Verdict(Status.UNDECIDED, reason=_CONFLICT))
        sign = self._nonnegativity(solution.one_signed)
        if not sign:
            return MassCheck(sign)
        conditions = tuple(map(str, solution.conditions))
        method = "closed form: " + "; ".join(solution.steps)
        proof = None if conditions else prove(claim, self.deadline.share(0.8))
        if proof is not None and sign.status is Status.PROVED:
            explanation = (*solution.steps, *proof.explanation)
            return MassCheck(
                Verdict(Status.PROVED, method=method, conditions=proof.conditions, explanation=explanation)
            )
        if proof is None and not isinstance(outcome, Survival):
            cause = Cause.TIME if outcome.late else None
            return MassCheck(Verdict(Status.UNDECIDED, method=method, reason=outcome.reason, cause=cause))
        reason = f"the mass is 1, and {sign.reason}" if proof else f"the formula for the mass gives 1: {outcome.reason}"
        return MassCheck(Verdict(Status.TESTED, method=method, reason=reason, conditions=conditions))

    def _cross_check(self, solution: Solution, point: Point) -> bool:
        """False if quadrature contradicts the formula at the point.

        It is tried only in one variable, where it is cheap.
        """
        (variable, *others) = self.kernel.over
        if others or variable.family or not is_scalar(variable.symbol):
            return True
        deadline = self.deadline.share(0.2, _CROSS_CHECK_SECONDS)
        return agrees_at(self.kernel, unfold_calls(solution.value), point, deadline) is not False

    def _wrong_mass(self, solution: Solution, witness: Witness) -> MassCheck:
        """The refutation that states the true mass, once quadrature has had its say at the witness."""
        if not self._cross_check(solution, witness.point):
            return MassCheck(Verdict(Status.UNDECIDED, reason=_CONFLICT))
        mass = tidied(solution.value, with_conditions(self.kernel.givens, solution), self.deadline)
        verdict = Verdict(
            Status.REFUTED,
            method="closed form: " + "; ".join(solution.steps),
            reason=f"the mass is {typeset(mass)}, not 1",
            conditions=tuple(map(str, solution.conditions)),
            witness=self._witness(witness.point, witness.left),
        )
        return MassCheck(verdict, mass)

    def _outside_conditions(self, solution: Solution) -> Verdict | None:
        """A refutation at declared values that the formula does not cover."""
        for condition in solution.conditions:
            if (failed := next(self._refutations_outside(condition), None)) is not None:
                needed = " and ".join(map(str, solution.conditions))
                guessed = [variable.symbol for variable in self.kernel.givens.variables if variable.guessed]
                if depends_on(condition.relation, *guessed):
                    return for_want_of(failed, needed)
                return replace(failed, reason=f"{failed.reason}; it holds if {needed}")
        return None

    def _refutations_outside(self, condition: Condition) -> Iterator[Verdict]:
        for point, vanishes in self._points_against(condition):
            is_infinite = condition.necessary and not vanishes
            failed = (
                self._infinite_mass_at(point, "")
                if is_infinite
                else self._by_quadrature_at(point, self.deadline.share(0.2))
            )
            if isinstance(failed, Verdict):
                yield failed

    def _points_against(self, condition: Condition) -> Iterator[tuple[Point, bool]]:
        """Points that break the condition, each with whether the density is 0 there: beyond it, and then on its edge.

        A density that is 0 is kept only on the edge, as that of an exponential law with rate 0.
        """
        givens, relation = self.kernel.givens, condition.relation

        def draw(*more: Assumption) -> Iterator[tuple[Point, bool]]:
            with suppress(BadDeclaration, OutOfTime):
                points = self._where_defined(givens.assuming(*more))
                yield from ((point, vanishes) for point, vanishes in points if not meets(condition, point))

        def draw_nonzero(*more: Assumption) -> Iterator[tuple[Point, bool]]:
            return ((point, vanishes) for point, vanishes in draw(*more) if not vanishes)

        if not is_scalar(relation.left) or condition.assumption.family:
            yield from itertools.islice(draw_nonzero(), FEWEST_POINTS)
            return
        if relation.operator != "!=":
            beyond = Assumption(replace(relation, operator=_BEYOND[relation.operator]))
            yield from itertools.islice(draw_nonzero(beyond), FEWEST_POINTS)
        if (edge := condition.edge(Setting(givens, self.deadline))) is not None:
            yield from itertools.islice(draw(edge), FEWEST_POINTS)

    def _nowhere_finite(self, why: str) -> MassCheck:
        """The verdict when the rules say that the integral diverges for all parameters.

        A refutation still needs a witness.
        """
        reason = f"{why}, and no values were found at which it is defined"
        # At size 1, a simplex is a point and has a finite mass.
        points = (point for point, vanishes in self._where_defined(self.kernel.givens) if not vanishes)
        for point in itertools.islice(points, FEWEST_POINTS):
            if (verdict := self._infinite_mass_at(point, why)) is not None:
                return MassCheck(verdict)
            reason = _CONFLICT
        return MassCheck(Verdict(Status.UNDECIDED, reason=reason))

    def _infinite_mass_at(self, point: Point, why: str) -> Verdict | None:
        """The refutation at a point where the rules say that the integral diverges, unless quadrature denies it."""
        try:
            if integral_at(self.kernel, point, self.deadline.share(0.2, _CROSS_CHECK_SECONDS)) is not None:
                return None
        except Divergent:
            pass
        reason = "the mass is not finite" + (f": {why}" if why else "")
        return Verdict(Status.REFUTED, method="closed form", reason=reason, witness=self._witness(point, "infinite"))

    def _where_defined(self, givens: Givens) -> Iterator[tuple[Point, bool]]:
        """Values of the parameters at which the density is somewhere defined, each with whether it is 0 there."""
        over = [variable.symbol.name for variable in self.kernel.over]
        for point in small_points(jointly(self.kernel, givens), self.deadline.share(0.3), _MOST_POINTS):
            with suppress(*NO_VALUE):
                vanishes = value_at(self.kernel.body, point, 3, self.deadline) == 0
                yield Point({name: value for name, value in point.values.items() if name not in over}), vanishes

    def _by_quadrature_at(self, point: Point, deadline: Deadline) -> Verdict | bool:
        """A refutation by quadrature; or else whether the mass was found to be 1."""
        try:
            integral = integral_at(self.kernel, point, deadline)
        except Divergent as error:
            reason, mass = str(error), "infinite"
        else:
            if integral is None or is_near(integral, 1):
                return integral is not None
            shown = max(6, 3 - int(mpmath.log10(abs(integral.value - 1))))
            mass = mpmath.nstr(integral.value, min(shown, DIGITS))
            reason = f"the mass is {mass} at the witness, not 1"
        return Verdict(Status.REFUTED, method="quadrature", reason=reason, witness=self._witness(point, mass))

    def _numerically(self, try_sympy: bool = True) -> MassCheck:
        """The verdict from quadrature at up to `POINTS_TO_TEST` values of the parameters.

        If they all give 1, the density must also not be negative, and too few points leave it undecided. Then, with
        `try_sympy`, SymPy may still find a closed form that proves or refutes the claim.
        """
        deadline, tried, passed = self.deadline.share(0.7), [], []
        cause = None
        for point in small_points(self.kernel.givens, self.deadline, _MOST_POINTS, largest=3):
            share = deadline.share(0.3)
            outcome = self._by_quadrature_at(point, share)
            if not share.remaining:
                cause = Cause.TIME
            # A verdict is a refutation. True is a mass of 1, and False says that quadrature gave no value.
            if isinstance(outcome, Verdict):
                return MassCheck(outcome)
            tried.append(point)
            if outcome:
                passed.append(point)
            if len(passed) == POINTS_TO_TEST or not deadline.remaining:
                break
        sign = self._nonnegativity(False)
        if not sign:
            return MassCheck(sign)
        sizes_passed, sizes_tried = self._sizes_at(passed), self._sizes_at(tried)
        listed = "".join(f", with {name} = {', '.join(map(str, sizes))}" for name, sizes in sizes_passed.items())
        # False densities often hold in one dimension.
        only_at_size_one = any(sizes == [1] and sizes_tried[name] != [1] for name, sizes in sizes_passed.items())
        if only_at_size_one or len(passed) < min(FEWEST_POINTS, max(len(tried), 1)):
            reason = (
                f"no closed form was found, and quadrature reached only {len(passed)} of {len(tried)} points{listed}"
            )
            return MassCheck(Verdict(Status.UNDECIDED, reason=reason, cause=cause))
        if try_sympy and (by_sympy := self._by_sympy()) is not None:
            return by_sympy
        places = f" at {len(passed)} values of the parameters{listed}" if len(passed) > 1 else ""
        reason = f"the mass is 1 to {DIGITS - 3} digits{places}"
        return MassCheck(Verdict(Status.TESTED, method="quadrature", reason=reason))

    def _by_sympy(self) -> MassCheck | None:
        """A proof or a refutation from a closed form by SymPy that quadrature confirms, or None."""
        try:
            solution = integrate(self.kernel, self.deadline.share(0.6), last_resort=True)
            checked = self._by_formula(solution) if confirms(self.kernel, solution, self.deadline.share(0.5)) else None
        except (Divergent, NoClosedForm, OutOfTime):
            return None
        return checked if checked is not None and checked.verdict.status in (Status.PROVED, Status.REFUTED) else None

    def _sizes_at(self, points: list[Point]) -> dict[str, list[int]]:
        """For each dimension, the distinct values that it has at these points."""
        names = [v.symbol.name for v in self.kernel.givens.variables if v.symbol.kind is Kind.DIMENSION]
        data = {name: [point.values[name] for point in points] for name in names}
        by_name = {name: sorted({int(size) for size in data[name] if isinstance(size, Fraction)}) for name in names}
        return {name: sizes for name, sizes in by_name.items() if sizes}

    def _nonnegativity(self, known: bool) -> Verdict:
        """The verdict on being nowhere negative, for a density whose mass is 1: it is enough to keep one sign."""
        is_real = not has_complex_parts(self.kernel.body)
        if (known and is_real) or one_signed(self.kernel, Setting(self.kernel.givens, self.deadline)):
            return Verdict(Status.PROVED)
        body, givens = self.kernel.body, jointly(self.kernel, self.kernel.givens)
        # An inequality says nothing where a side is complex, so it would pass those points by.
        claim = Claim(">=", body, ZERO, givens) if is_real else Claim("=", body, call("abs", body), givens)
        outcome = falsify(claim, self.deadline.share(0.4))
        if isinstance(outcome, Refutation):
            fault = "negative" if is_real else "negative or not real"
            reason = f"the density is {fault}: it is {outcome.witness.left} at the witness"
            return Verdict(Status.REFUTED, method="a value of the density", reason=reason, witness=outcome.witness)
        if prove(claim, self.deadline.share(0.3)) is not None:
            return Verdict(Status.PROVED)
        if isinstance(outcome, Survival):
            return Verdict(Status.TESTED, reason=f"no negative value was found: {outcome.reason}")
        reason = f"it is not known whether the density is negative: {outcome.reason}"
        return Verdict(Status.UNDECIDED, reason=reason, cause=Cause.TIME if outcome.late else None)

    def _witness(self, point: Point, mass: str) -> Witness:
        """A witness whose claim holds the integral itself, so that its script need not trust a closed form."""
        return Witness(describe(point, self.kernel.givens), mass, "1", as_claim(self.kernel), point)
