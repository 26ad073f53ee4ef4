"""`eqcheck.solve`: every solution of an equation that the declarations admit."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from eqcheck.claims.inputs import deadline_after
from eqcheck.deriving.formula import Formula, Steps
from eqcheck.deriving.questions import Question, read_equations
from eqcheck.deriving.working import worked_out
from eqcheck.deriving.writing import Writer
from eqcheck.judgement.faults import guarded
from eqcheck.numeric.falsifier import Inconclusive, Survival, falsify
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import BadDeclaration, InputError, NoClosedForm, OutOfTime, Unsupported
from eqcheck.symbolic.integration import Condition
from eqcheck.symbolic.integration.domain import needs_of
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.meaning.unfold import unfold_calls
from eqcheck.symbolic.problem import Assumption, Claim, Givens
from eqcheck.symbolic.prover import Proof, prove
from eqcheck.symbolic.reading import Lines
from eqcheck.symbolic.simplify import Facts, prepared
from eqcheck.symbolic.solve.admissibility import plain_condition, requirements_of
from eqcheck.symbolic.solve.systems import Assignment, solutions
from eqcheck.symbolic.tree.nodes import OPPOSITE, Blocks, Expr, Relation, Symbol
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import depends_on, substitute


def solve(equation: object, over: Lines, let: Lines = (), timeout: float | None = 10) -> tuple[Formula, ...]:
    """Every solution for `over` within its declared range, each with the conditions under which it is one.

    With several equations and unknowns, a solution is the column of their values. The tuple is empty if there is no
    solution. Raises `NoClosedForm` unless all the solutions are found, or `InputError`.
    """
    deadline = deadline_after(timeout)
    try:
        question, equations, asked = read_equations(equation, over, let, deadline)
        _refuse_unsolvable(equations, asked)
        system = _System.of(question, equations, asked, deadline.share(0.4))
        facts = Facts(system.givens.assuming(*system.conditions), deadline.share(0.6))
        formulas = [system.formula(each, deadline.share(0.6)) for each in solutions(system.equations, [*asked], facts)]
    except (OutOfTime, Unsupported) as error:
        raise NoClosedForm(str(error)) from None
    distinct = _without_repeats([formula for formula in formulas if formula is not None])
    return tuple(system.explained(formula, len(distinct) == 1) for formula in distinct)


def _without_repeats(formulas: Sequence[Formula]) -> list[Formula]:
    """A root that was found twice is kept twice only if neither set of conditions includes the other."""
    unique = {(formula.latex, frozenset(formula.conditions)): formula for formula in formulas}
    return [
        formula
        for (text, conditions), formula in unique.items()
        if not any(other_text == text and fewer < conditions for other_text, fewer in unique)
    ]


def _refuse_unsolvable(equations: Sequence[Relation], asked: Mapping[Symbol, Expr]) -> None:
    """Raise `InputError` unless there are as many equations as unknowns, and each unknown occurs and can be stacked."""
    for x, written in asked.items():
        if x.indices:
            raise InputError(f"{latex(x)} is a family: solve for one member, or declare a vector")
        if not any(depends_on(each, x) for each in equations):
            raise InputError(f"{latex(written)} does not occur in the equation")
    if len(equations) != len(asked):
        raise InputError(f"it takes as many equations as unknowns, not {len(equations)} and {len(asked)}")
    if len({shape(x)[1] for x in asked}) > 1:
        raise InputError("the unknowns must have equally many columns, so that they can be stacked")


@dataclass(frozen=True)
class _System:
    """The equations, ready for the solver.

    `asked` maps each unknown to what the user wrote for it, such as its square.
    """

    question: Question
    equations: Sequence[Relation]
    """Without integrals, means and derivatives."""
    asked: Mapping[Symbol, Expr]
    givens: Givens
    conditions: Sequence[Assumption]
    """What the closed forms in the equations need."""

    @staticmethod
    def of(
        question: Question, equations: Sequence[Relation], asked: Mapping[Symbol, Expr], deadline: Deadline
    ) -> _System:
        conditions: list[Assumption] = []

        def plain(side: Expr) -> Expr:
            worked = worked_out(side, question.givens, deadline)
            conditions.extend(each.assumption for each in worked.conditions)
            return prepared(worked.value, Facts(worked.givens, deadline))

        worked = [Relation("=", plain(each.left), plain(each.right)) for each in equations]
        variables = tuple(replace(each, law=None) for each in question.givens.variables)
        return _System(question, worked, asked, replace(question.givens, variables=variables), conditions)

    def formula(self, assignment: Assignment, deadline: Deadline) -> Formula | None:
        """One solution with its conditions, checked by putting it in. None if the declarations rule it out."""
        values = {name: unfold_calls(value) for name, value in assignment.values.items()}
        parameters = Facts(self.givens, deadline)
        for x in self.asked:
            parameters = parameters.without(x.name)
        needs = (*map(Assumption, assignment.needs), *self.conditions, *self._requirements())
        conditions = _open_conditions(
            [replace(each, relation=substitute(each.relation, values)) for each in needs], parameters
        )
        if conditions is None:
            divisors = [
                need for need in assignment.needs if need.operator == "!=" and not depends_on(need, *self.asked)
            ]
            if _open_conditions(list(map(Assumption, divisors)), parameters) is None:
                raise Unsupported("the equation is always singular, so it has many solutions or none")
            return None
        writer = Writer(self.question, deadline, [Condition(each) for each in conditions], parameters.givens)
        for equation in self.equations:
            _check_solution(substitute(equation, values), writer.givens, deadline)
        reader = self.question.reader
        wanted = [x if x.name in reader.members else reader.unfold(written) for x, written in self.asked.items()]
        return writer.formula(substitute(_stacked(wanted), values), rules=assignment.rules or ("rearrange",))

    def explained(self, formula: Formula, is_only: bool) -> Formula:
        """The solution with its steps: the equation implies its only solution, and each of several implies it."""
        unknown = latex(_stacked(list(self.asked.values())))
        solution, equation = f"{unknown} = {formula.latex}", self.question.text.strip()
        premises = r", \; ".join((*formula.conditions, equation if is_only else solution))
        rows = rf"& {premises} \\", rf"& \implies {solution if is_only else equation}"
        chain = "\n".join((r"\begin{aligned}", *rows, r"\end{aligned}"))
        return replace(formula, steps=Steps(formula.steps, chain, formula.let))

    def _requirements(self) -> Iterator[Assumption]:
        """What the unknowns must meet to be as declared, and for the equations to have a value."""
        for x in self.asked:
            yield from requirements_of(self.givens.by_name[x.name])
        yield from (each for each in self.givens.assumptions if depends_on(each.relation, *self.asked))
        for need in (need for each in self.equations for need in needs_of(each.left - each.right)):
            if not need.context and depends_on(need.relation, *self.asked):
                yield Assumption(need.relation, need.indices)


def _stacked(parts: Sequence[Expr]) -> Expr:
    return parts[0] if len(parts) == 1 else Blocks(tuple((each,) for each in parts))


def _open_conditions(needs: Sequence[Assumption], facts: Facts) -> list[Assumption] | None:
    """The needs that follow neither from the declarations nor from those before them.

    None if they are never all met.
    """
    kept: list[Assumption] = []
    for need in dict.fromkeys(needs):
        known = Facts(facts.givens.assuming(*kept), facts.deadline) if kept else facts
        for index in need.family:
            known = known.with_variable(index)
        relation = plain_condition(need.relation, known)
        if isinstance(relation, Relation) and not _is_never_met(relation, known):
            kept.append(replace(need, relation=relation))
        elif relation is not True:
            return None
    return list(dict.fromkeys(kept))


def _is_never_met(relation: Relation, facts: Facts) -> bool:
    """Whether it is proved that no values meet it. Trials alone would miss a small region, and lose its solutions."""
    if not is_scalar(relation.left) or relation.operator == "=":
        return False
    opposite = Claim(OPPOSITE[relation.operator], relation.left, relation.right, facts.givens)
    try:
        survives = isinstance(falsify(opposite, facts.deadline.share(0.3)), Survival)
    except BadDeclaration:
        return True
    return survives and isinstance(guarded(prove, opposite, facts.deadline.share(0.3)), Proof)


def _check_solution(equation: Relation, givens: Givens, deadline: Deadline) -> None:
    outcome = guarded(falsify, Claim("=", equation.left, equation.right, givens), deadline.share(0.5))
    if not isinstance(outcome, Survival):
        detail = f": {outcome.reason}" if isinstance(outcome, Inconclusive) else ""
        raise NoClosedForm(f"a solution was found, but putting it in does not confirm it{detail}")
