"""`eqcheck.verify_logpdf`: does this code compute the logarithm of that density?"""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from typing import Any, NamedTuple

import numpy

from eqcheck.claims.inputs import as_latex, deadline_after
from eqcheck.claims.kernels import judge_kernel
from eqcheck.judgement.faults import noting_interruptions
from eqcheck.judgement.judge import verdict_on_error
from eqcheck.numeric.admissible import meets_assumption, meets_declaration
from eqcheck.numeric.codegen.arguments import argument_from, names_of, parameters
from eqcheck.numeric.evaluation import NUMBERS, Evaluator, Undefined, value_at
from eqcheck.numeric.falsifier import draw_points
from eqcheck.numeric.point import Datum, Family, Point, base_name
from eqcheck.numeric.precision import ball_precision, mpmath_precision
from eqcheck.numeric.witness import Witness, describe
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.declarations import declare
from eqcheck.symbolic.errors import InputError, NotConverged, OutOfTime, Unsupported
from eqcheck.symbolic.problem import Claim, Givens, Kernel, Variable
from eqcheck.symbolic.reading import Lines
from eqcheck.symbolic.tree.nodes import DISCRETE, Kind, Number, call
from eqcheck.verdict import Status, Verdict

METHOD = "the code's values against ball arithmetic"
_POINTS, _FEWEST_POINTS, _LARGEST_SIZE = 48, 4, 4
_FAR_TAIL = 25
"""Beyond this |log density|, code that goes through the density itself may overflow, or lose every digit."""
_EXTREME = 100
"""So may code at an argument beyond this size, or below its reciprocal."""
_NUDGES = (Fraction(1, 997), Fraction(-1, 1009), Fraction(1, 601), Fraction(-1, 709))
"""Relative moves of about a thousandth, by which a mismatch is told from an accident."""
_DIGITS, _BITS = 20, 128
_USUAL_MISTAKES: dict[str, Callable[[float], float]] = {
    "the density itself, not its logarithm": math.exp,
    "minus the log density": lambda log: -log,
}


class _Comparison(NamedTuple):
    """The code and the formula at one point."""

    point: Point
    code: float
    formula: float
    tolerance: float

    @property
    def gap(self) -> float:
        return 0.0 if self.code == self.formula else self.code - self.formula

    def has_gap_of(self, gap: float, slack: float = 0.0) -> bool:
        """Whether the code is this far from the formula, within the tolerance.

        An infinite or NaN gap must match exactly.
        """
        if math.isfinite(gap):
            return abs(self.gap - gap) <= self.tolerance + slack
        return str(self.gap) == str(gap)


@noting_interruptions
def verify_logpdf(
    function: Callable[..., Any], density: object, over: Lines, let: Lines = (), timeout: float | None = 10
) -> Verdict:
    """`function` takes the variables of `over` and then those of `let`, as declared, and returns the log density.

    The verdict is `tested` or `refuted`, and a refutation says whether the mismatch is a constant, depends on the
    parameters only, or is in the kernel.
    """
    if not callable(function):
        raise InputError(f"the first argument must be the function to test, not {type(function).__name__}")
    deadline = deadline_after(timeout)
    text, let, over = as_latex(density, let, over)
    return judge_kernel(
        text, declare(let), over, lambda kernel: _judge(_CodeUnderTest.of(function, kernel, deadline)), deadline
    )


@dataclass(frozen=True)
class _CodeUnderTest:
    """The user's function with the density that it should compute.

    `failures` collects the exceptions that it raises.
    """

    function: Callable[..., Any]
    kernel: Kernel
    givens: Givens
    arguments: Sequence[Variable]
    deadline: Deadline
    failures: list[Exception]

    @staticmethod
    def of(function: Callable[..., Any], kernel: Kernel, deadline: Deadline) -> _CodeUnderTest:
        known = [*kernel.givens.variables, *(v for v in kernel.declared if v not in kernel.givens.variables)]
        # Sizes come first, because a parameter that the formula does not use may need them.
        known.sort(key=lambda variable: variable.symbol.kind is not Kind.DIMENSION or bool(variable.family))
        givens = Givens((*known, *kernel.over), (*kernel.givens.assumptions, *kernel.region))
        function = _by_position(function)
        return _CodeUnderTest(function, kernel, givens, _arguments(function, kernel), deadline, [])

    def compare(self, point: Point) -> _Comparison | None:
        """The code and the formula at the point.

        None where either has no value, or floats cannot be expected to reach it.
        """
        try:
            exact = value_at(self.kernel.body, point, _DIGITS, self.deadline)
        except (Undefined, NotConverged):
            return None
        if exact.imag or exact < 0:
            return None
        with mpmath_precision(_BITS):
            formula = float(exact.context.log(exact))
        values = [argument_from(variable, point.values[variable.symbol.name]) for variable in self.arguments]
        try:
            with numpy.errstate(all="ignore"):
                result = self.function(*values)
        except Exception as error:
            self.failures.append(error)
            return None
        code = _number(result)
        is_extreme = abs(formula) > _FAR_TAIL or any(map(_is_extreme, values))
        if math.isfinite(formula) and is_extreme and not math.isfinite(code):
            return None
        # A formula that cancels, as 1 + erf(x) does, cannot be told from 0 far out in its tail.
        if not exact and -math.inf < code < -_FAR_TAIL:
            return None
        return _Comparison(point, code, formula, _tolerance(code, formula))

    def at(self, points: Iterator[Point]) -> Iterator[_Comparison]:
        return filter(None, map(self.compare, filter(self._admits, points)))

    def _admits(self, point: Point) -> bool:
        with ball_precision(_BITS):
            scope = Evaluator(NUMBERS, point)
            declared = all(meets_declaration(scope, variable) for variable in self.givens.variables)
            return declared and all(meets_assumption(scope, assumption) for assumption in self.givens.assumptions)


def _by_position(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function, with the keyword-only parameters that it needs as positional ones."""
    try:
        declared = list(inspect.signature(function).parameters.values())
    except ValueError:
        return function
    needed = [each for each in declared if each.default is each.empty and each.kind is each.KEYWORD_ONLY]
    if not needed:
        return function
    leading = [each for each in declared if each.default is each.empty and each.kind <= each.POSITIONAL_OR_KEYWORD]

    def called(*values: Any) -> Any:
        keywords = {each.name: value for each, value in zip(needed, values[len(leading) :], strict=True)}
        return function(*values[: len(leading)], **keywords)

    plain = [each.replace(kind=each.POSITIONAL_ONLY) for each in (*leading, *needed)]
    called.__signature__ = inspect.Signature(plain)  # type: ignore[attr-defined]
    return called


def _arguments(function: Callable[..., Any], kernel: Kernel) -> list[Variable]:
    """The variables to pass, in the function's order. Raises `InputError` if no order fits its signature.

    They are matched by the function's own names where those are all ours. Otherwise they go in the order declared,
    without or with the sizes.
    """
    variables = (*kernel.over, *kernel.declared)
    names = names_of(variables)
    try:
        signature = inspect.signature(function)
    except ValueError:  # A compiled function may have no signature.
        return parameters(variables)
    by_name = {names[variable.symbol.name]: variable for variable in variables}
    # The variables of `over` may go by other names, in their own places.
    leading = zip(signature.parameters, kernel.over, strict=False)
    by_name |= {
        name: x for name, x in leading if name not in by_name and names[x.symbol.name] not in signature.parameters
    }
    named = [by_name[name] for name in signature.parameters if name in by_name]
    # They are passed by position, so the names that are ours must come before any others.
    is_named = all(name in by_name for name in list(signature.parameters)[: len(named)])
    orders = [parameters(variables), list(variables)]
    if is_named and all(variable in named for variable in parameters(variables)):
        orders.insert(0, named)
    if is_named and len(by_name) == len(variables):
        orders.append(named)  # As a last resort, the function may leave out some parameters.
    for arguments in orders:
        try:
            signature.bind(*arguments)
        except TypeError:
            continue
        return arguments
    expected = ", ".join(names[variable.symbol.name] for variable in parameters(variables))
    raise InputError(f"the function must take the arguments ({expected}), and takes {signature}")


def _is_extreme(argument: Any) -> bool:
    if isinstance(argument, list):
        return any(map(_is_extreme, argument))
    sizes = numpy.abs(argument)
    return bool(((sizes > _EXTREME) | ((sizes > 0) & (sizes < 1 / _EXTREME))).any())


def _number(result: Any) -> float:
    try:
        return float(numpy.asarray(result).item())
    except (TypeError, ValueError, RuntimeError):
        raise InputError(f"the function must return one real number, and returned {str(result)[:60]}") from None


def _tolerance(code: float, formula: float) -> float:
    """Half the digits of the result's type. A float64 that float32 holds exactly was most likely computed in it."""
    with numpy.errstate(over="ignore"):
        is_single = float(numpy.float32(code)) == code
    epsilon = numpy.finfo(numpy.float32 if is_single else numpy.float64).eps
    return math.sqrt(epsilon) * (1 + abs(formula)) if math.isfinite(formula) else 0.0


def _judge(tested: _CodeUnderTest) -> Verdict:
    """Compare at random points.

    One mismatch that is no accident refutes, and a clear majority of agreements gives `tested`.
    """
    comparisons: list[_Comparison] = []
    try:
        points = islice(draw_points(tested.givens, deadline=tested.deadline, largest=_LARGEST_SIZE), _POINTS)
        comparisons.extend(filter(None, map(tested.compare, points)))
        suspects = [each for each in comparisons if not each.has_gap_of(0.0)]
        # The simplest first: a finite gap, where the density is neither tiny nor huge.
        suspects.sort(key=lambda each: (not math.isfinite(each.gap), abs(each.formula) > _FAR_TAIL))
        if witness := next((suspect for suspect in suspects if _is_no_accident(tested, suspect)), None):
            return _refutation(tested, witness, comparisons)
    except (OutOfTime, Unsupported) as error:
        return verdict_on_error(error)
    agreeing = sum(math.isfinite(each.formula) and each.has_gap_of(0.0) for each in comparisons)
    failure = f"; it raised {tested.failures[0]!r} at {len(tested.failures)} more" if tested.failures else ""
    if agreeing < max(_FEWEST_POINTS, len(tested.failures), 2 * len(suspects)):
        return Verdict(
            Status.UNDECIDED, reason=f"the code agrees at only {agreeing} of {len(comparisons)} points{failure}"
        )
    excused = f"; at {len(suspects)} more it differs by rounding, or only on a boundary" if suspects else ""
    reason = f"the code agrees at {agreeing} points, to half the digits of its floats{excused}{failure}"
    return Verdict(Status.TESTED, method=METHOD, reason=reason)


def _is_no_accident(tested: _CodeUnderTest, suspect: _Comparison) -> bool:
    """Whether the gap stays within a fifth of its size when each continuous variable is nudged.

    A wrong formula is wrong by about as much close by. Rounding is not, and neither is a choice on a boundary.
    """
    movable = [variable for variable in tested.givens.variables if variable.symbol.kind not in DISCRETE]
    for variable in movable:
        nearby = tested.at(_nudged(suspect.point, [variable], nudge) for nudge in _NUDGES)
        if not all(comparison.has_gap_of(suspect.gap, abs(suspect.gap) / 5) for comparison in nearby):
            return False
    return True


def _nudged(point: Point, variables: Sequence[Variable], by: Fraction) -> Point:
    """The point with these variables changed by the fraction `by` of their size.

    A scalar that is 0 moves by `by` itself.
    """

    def move(datum: Any) -> Datum:
        if isinstance(datum, Family):
            return Family({key: move(member) for key, member in datum.members.items()})  # type: ignore[misc]
        if isinstance(datum, tuple):
            return tuple(tuple(entry * (1 + by) for entry in row) for row in datum)
        moved: Datum = datum + by * (abs(datum) or 1) if isinstance(datum, Fraction) else datum
        return moved

    return point.updated({variable.symbol.name: move(point.values[variable.symbol.name]) for variable in variables})


def _comparisons_varying(
    tested: _CodeUnderTest, base: _Comparison, variables: Sequence[Variable], others: Sequence[_Comparison]
) -> list[_Comparison]:
    """Comparisons that differ from `base` in these variables only."""
    names = [variable.symbol.name for variable in variables]
    borrowed = (base.point.updated({name: other.point.values[name] for name in names}) for other in others)
    steps = (Fraction(1, 3), Fraction(-1, 3), Fraction(1), Fraction(-1))
    points = (*(_nudged(base.point, variables, step) for step in steps), *borrowed)
    return list(islice(filter(_is_ordinary, tested.at(point for point in points if point != base.point)), 6))


def _is_ordinary(comparison: _Comparison) -> bool:
    return abs(comparison.formula) <= _FAR_TAIL or comparison.formula == -math.inf


def _gap_changes(tested: _CodeUnderTest, base: _Comparison, others: Sequence[_Comparison]) -> bool:
    """Whether one of the others has another gap than `base`, and not by accident."""
    # Where both give a density of 0, any constant could have been added to the logarithm.
    telling = (other for other in others if other.gap or other.formula > -math.inf)
    changed = (other for other in telling if not other.has_gap_of(base.gap, base.tolerance))
    return any(other.has_gap_of(0.0) or _is_no_accident(tested, other) for other in changed)


def _usual_mistake(comparisons: Sequence[_Comparison]) -> str | None:
    """The one of `_USUAL_MISTAKES` that explains every comparison, if the formula has at least two values in them."""
    if len({each.formula for each in comparisons}) < 2:
        return None
    for mistake, made in _USUAL_MISTAKES.items():
        pairs = ((each.code, made(each.formula)) for each in comparisons)
        if all(abs(code - expected) <= _tolerance(code, expected) for code, expected in pairs):
            return mistake
    return None


def _diagnosis(tested: _CodeUnderTest, witness: _Comparison, comparisons: Sequence[_Comparison]) -> str:
    """What kind of mismatch it is: a usual mistake, one in the kernel, a constant, or one in the parameters only.

    The last three are told apart by moving some variables and watching whether the gap between code and formula
    changes.
    """
    ordinary = [each for each in comparisons if _is_ordinary(each)]
    finite = [each for each in ordinary if math.isfinite(each.formula)]
    if (mistake := _usual_mistake(finite)) is not None:
        return f"the code returns {mistake}"
    # The points from which variables are moved.
    bases = [witness, *(each for each in ordinary[:8] if math.isfinite(each.gap + each.formula))]
    over = _listed_names(tested.kernel.over)
    varied = [(base, _comparisons_varying(tested, base, tested.kernel.over, ordinary)) for base in bases]
    if any(_gap_changes(tested, base, others) for base, others in varied):
        return f"the mismatch is in the kernel: it changes with {over}"
    if not math.isfinite(witness.gap) or not any(others for _, others in varied):
        return "the code and the formula differ"  # The gap is not finite, or no point could be moved.
    if not _gap_changes(tested, witness, ordinary):
        return f"the mismatch is a constant: the code is {witness.gap:+.10g} from the formula everywhere"
    culprits = [
        variable
        for variable in tested.kernel.declared
        if any(
            _gap_changes(tested, base, _comparisons_varying(tested, base, [variable], ordinary)) for base in bases[:3]
        )
    ]
    changes_with = _listed_names(culprits) or "the sizes"
    return f"the mismatch depends on the parameters only: it changes with {changes_with}, not {over}"


def _listed_names(variables: Sequence[Variable]) -> str:
    return ", ".join(base_name(variable.symbol.name) for variable in variables)


def _refutation(tested: _CodeUnderTest, mismatch: _Comparison, comparisons: Sequence[_Comparison]) -> Verdict:
    body, givens, code = tested.kernel.body, tested.givens, mismatch.code
    # The script compares densities, because a logarithm may be infinite. NaN stands as -1, which no density is.
    value = call("exp", Fraction(code)) if math.isfinite(code) else Number(Fraction(0 if code < 0 else -1))
    left, right = f"{code!r}", f"{mismatch.formula!r}"
    witness = Witness(describe(mismatch.point, givens), left, right, Claim("=", value, body, givens), mismatch.point)
    diagnosis = _diagnosis(tested, mismatch, comparisons)
    reason = f"{diagnosis}; the left side is the code, and the right the log density"
    return Verdict(Status.REFUTED, method=METHOD, reason=reason, witness=witness)
