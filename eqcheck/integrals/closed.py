"""`eqcheck.closed_form`: an integral as a formula in its parameters."""

from __future__ import annotations

from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from eqcheck.claims.inputs import deadline_after
from eqcheck.deriving.evidence import in_named_densities
from eqcheck.deriving.formula import Formula
from eqcheck.deriving.questions import Question, read_kernel_question
from eqcheck.deriving.writing import Line, Writer, summary
from eqcheck.integrals.special_cases import formula_at, further_conditions, is_special, with_special_cases
from eqcheck.judgement.agreement import has_value
from eqcheck.judgement.confirmation import agrees_at, confirms, integral_at, meets
from eqcheck.judgement.special_values import as_claim
from eqcheck.numeric.evaluation import Undefined, value_at
from eqcheck.numeric.point import Point
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import Divergent, InputError, NoClosedForm, NotConverged, OutOfTime, Unsupported
from eqcheck.symbolic.integration import Condition, Solution, integrate, nonempty
from eqcheck.symbolic.integration.setting import Setting
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.latex.statements import split
from eqcheck.symbolic.meaning.unfold import unfold_calls
from eqcheck.symbolic.problem import Assumption, Kernel
from eqcheck.symbolic.reading import Lines
from eqcheck.symbolic.tree.kinds import TRAITS
from eqcheck.symbolic.tree.nodes import DISCRETE, INFINITY, ONE, ZERO, Add, Expr, Fold, Integral, Kind, Range, Symbol
from eqcheck.symbolic.tree.shapes import is_scalar

_SECONDS_OFF_THE_FORMULA = 10
"""The time limit for integrating again, where `evaluate` or generated code cannot use the general formula."""


@dataclass(frozen=True)
class ClosedForm(Formula):
    """The formula for an integral or a sum. Where it does not apply, `evaluate` and the code integrate afresh."""

    _kernel: Kernel = field(repr=False)
    _solution: Solution = field(repr=False)

    def _value_at(self, point: Point, digits: int) -> Any:
        """Raises `Divergent` where the integral has no value."""
        return _value_or_quadrature(_formula_for(self._kernel, self._solution, point), self._kernel, point, digits)

    @cached_property
    def _for_code(self) -> tuple[str, Expr, tuple[Assumption, ...]]:
        formula, conditions = with_special_cases(self._kernel, self._solution, Deadline.after(_SECONDS_OFF_THE_FORMULA))
        return "integral", formula, (*self._kernel.givens.assumptions, *conditions)


def closed_form(kernel: object, over: Lines, let: Lines = (), timeout: float | None = 10) -> ClosedForm:
    """The integral of a kernel over the variables in `over`, or its sum over those that are whole numbers.

    Raises `NoClosedForm`, `Divergent` if it converges for no value of the parameters that leaves it nonzero,
    or `InputError`.
    """
    deadline = deadline_after(timeout)
    try:
        question, problem = read_kernel_question(kernel, over, let)
        known = Setting(problem.givens, deadline)
        if any(known.holds(each.relation) is False for each in nonempty(problem)):
            raise InputError("an interval is empty: its lower end is not below its upper end")
        solution = _confirmed_solution(problem, deadline)
        ordered = [Condition(each, of_formula=True) for each in nonempty(problem) if not known.holds(each.relation)]
        return _written(question, problem, replace(solution, conditions=(*ordered, *solution.conditions)), deadline)
    except (OutOfTime, Unsupported) as error:
        raise NoClosedForm(str(error)) from None


def _written(question: Question, problem: Kernel, solution: Solution, deadline: Deadline) -> ClosedForm:
    """The solution as a tidy formula, with all its conditions. Raises OutOfTime rather than leave one out."""
    writer = Writer(question, deadline, solution.conditions)
    named = in_named_densities(writer, problem.body, problem.over, solution.value)
    tidy = writer.tidy(solution.value) if named is None else named.value
    solution = replace(solution, value=question.without_definitions(tidy))
    solution = replace(solution, conditions=(*solution.conditions, *further_conditions(problem, solution, deadline)))
    text = writer.typeset(tidy) if named is None else named.latex
    lines = [*_as_integral(question, problem), Line(text, summary(solution.steps))]
    formula = Writer(question, deadline, solution.conditions).as_written(tidy, text, solution.steps, lines)
    parts: dict[str, Any] = vars(formula) | {
        "meaning": replace(formula.meaning, givens=problem.givens, arguments=problem.declared)
    }
    return ClosedForm(**parts, _kernel=problem, _solution=solution)


def _as_integral(question: Question, kernel: Kernel) -> list[Line]:
    """The first line of the derivation: the question under its integral signs.

    Empty if only declarations can state the range.
    """
    text = question.text.strip()
    if any(statement.signs for statement in split(text)):
        text = latex(question.written)  # A density may be pasted with its name and its support.
    # A symbol prints as its name, so the kernel keeps the user's spelling.
    written: Expr = Symbol(rf"\left({text}\right)" if isinstance(question.written, Add) else text)
    for over in kernel.over:
        symbol, within = over.symbol, over.within
        is_discrete_array = symbol.kind in DISCRETE and not is_scalar(symbol)
        if kernel.region or over.family or isinstance(within, Symbol) or is_discrete_array:
            return []
        if is_scalar(symbol):
            within = within or Range(_lower_end(symbol.kind), INFINITY)
        written = (
            Fold("sum", written, symbol, within)
            if within and symbol.kind in DISCRETE
            else Integral(written, symbol, within)
        )
    return [Line(latex(written))]


def _lower_end(kind: Kind) -> Expr:
    if TRAITS[kind].entries is None:
        return -INFINITY
    return ONE if kind is Kind.DIMENSION else ZERO


def _confirmed_solution(kernel: Kernel, deadline: Deadline) -> Solution:
    solution = integrate(kernel, deadline.share(0.8), last_resort=True)
    if solution.unchecked and not confirms(kernel, solution, deadline):
        raise NoClosedForm("a formula was found, but quadrature does not confirm it")
    return solution


def _value_or_quadrature(formula: Expr, kernel: Kernel, point: Point, digits: int) -> Any:
    """The formula's value at the point, or quadrature's if the formula gives none, or gives 0 without being 0.

    A formula may be 0 / 0, or far in a tail cancel beyond any precision, where the kernel itself is harmless.
    """
    failure = None
    try:
        if (value := value_at(unfold_calls(formula), point, digits)) or formula == ZERO:
            return value
    except (NotConverged, Undefined) as error:
        failure = error
    integral = integral_at(kernel, point, Deadline.after(_SECONDS_OFF_THE_FORMULA), digits)
    if failure is not None and integral is None:
        raise failure
    # Where the kernel cancels, quadrature gives noise below its own error.
    return value if integral is None or (failure is None and abs(integral.value) <= integral.error) else integral.value


def _formula_for(kernel: Kernel, solution: Solution, point: Point) -> Expr:
    """The general formula where it is safe, and else the integral found anew for these values.

    Raises `InputError` if the kernel has no value at the point, `Divergent` if the integral has none, and
    `NoClosedForm` if no formula can be trusted there.
    """
    deadline = Deadline.after(_SECONDS_OFF_THE_FORMULA)
    if not has_value(as_claim(kernel), point, deadline):
        raise InputError("the kernel has no value there")
    broken = [condition for condition in solution.conditions if not meets(condition, point)]
    necessary = [condition for condition in broken if condition.necessary]
    # Divergence is concluded only where the conditions of the formula itself are all met.
    diverges = bool(necessary) and not any(condition.of_formula for condition in broken)
    is_on_edge = is_special(kernel, point)
    if is_on_edge or (broken and not diverges):
        # If a necessary condition is broken, the error below is the better one: it names that condition.
        with suppress(Divergent) if diverges else nullcontext():
            if (special_formula := formula_at(kernel, point, deadline.share(0.5))) is not None:
                return special_formula
    if diverges:
        raise Divergent(f"the integral converges only if {necessary[0]}")
    if broken:
        integral_at(kernel, point, deadline)  # for its Divergent
        raise NoClosedForm(f"the formula holds only if {broken[0]}")
    if solution.unchecked and agrees_at(kernel, unfold_calls(solution.value), point, deadline) is False:
        raise NoClosedForm("quadrature does not confirm the formula there")
    return solution.value
