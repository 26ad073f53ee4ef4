"""`eqcheck.identify`: the distribution that a kernel is proportional to."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from eqcheck.claims.inputs import deadline_after
from eqcheck.deriving.law import Law
from eqcheck.deriving.naming import LawDraft, named_law, unnamed_law
from eqcheck.deriving.questions import Question, read_kernel_question
from eqcheck.deriving.working import Worked, worked_out
from eqcheck.deriving.writing import Writer
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import InputError, NoClosedForm, OutOfTime, Unsupported
from eqcheck.symbolic.integration import Condition
from eqcheck.symbolic.integration.setting import Setting
from eqcheck.symbolic.laws.named import with_names, written_out
from eqcheck.symbolic.laws.normal import without_normal_integrals
from eqcheck.symbolic.laws.printing import formula_latex
from eqcheck.symbolic.laws.recognition import recognised
from eqcheck.symbolic.laws.sufficiency import summarised
from eqcheck.symbolic.laws.support import varying_factors
from eqcheck.symbolic.problem import Givens, Kernel, Variable
from eqcheck.symbolic.reading import Lines
from eqcheck.symbolic.tree.analytic import binders_in
from eqcheck.symbolic.tree.build import mul, where
from eqcheck.symbolic.tree.nodes import DISCRETE, At, Derivative, Expr, Mul
from eqcheck.symbolic.tree.walk import depends_on, free_symbols, map_children, subtrees

_SECONDS_FOR_A_REFERENCE = 1


def identify(kernel: object, over: Lines, let: Lines = (), timeout: float | None = 10) -> Law:
    """The distribution of `over` whose density the kernel is proportional to, as a posterior is to a joint density.

    Raises `Divergent` if the kernel has no finite mass, `NoClosedForm` if neither a name nor a normalising constant
    is found, or `InputError`.
    """
    deadline = deadline_after(timeout)
    with as_no_closed_form():
        question, problem = read_kernel_question(kernel, over, let)
        if len(problem.over) != 1:
            raise InputError("`over` names one variable: integrate the others out, or declare them in `let`")
        return law_of_kernel(question, problem, deadline)


@contextmanager
def as_no_closed_form() -> Iterator[None]:
    """Raise `NoClosedForm` for what is beyond an engine or the time limit: to the caller, a result was not found."""
    try:
        yield
    except (OutOfTime, Unsupported) as error:
        raise NoClosedForm(str(error)) from None


def law_of_kernel(question: Question, kernel: Kernel, deadline: Deadline, rules: Sequence[str] = ()) -> Law:
    """The law of the kernel's one variable: a named one if it is recognised, or else the kernel over its integral.

    `rules` tell how the kernel was found, if the user did not write it.
    """
    (variable,) = kernel.over
    region = [each.relation for each in kernel.region if not each.family]
    if len(region) < len(kernel.region):
        raise Unsupported(f"a condition for each member of a family restricts {variable.symbol.name}")
    body = mul(*varying_factors(with_names(kernel.body), variable.symbol))
    worked, reference = _without_binders(body, variable, Writer(question, deadline, (), kernel.givens))
    givens = kernel.givens.assuming(*(each.assumption for each in worked.conditions))
    indicator = where(mul(), *region)
    recognition = recognised(Mul((worked.value, indicator)), variable, Setting(givens, deadline.share(0.5)))
    supported = replace(recognition.kernel, formula=question.reader.unfold(recognition.kernel.formula))
    draft = LawDraft(question, replace(kernel, body=reference), supported, worked.conditions, (*rules, *worked.rules))
    if rules:
        draft = replace(draft, heading=formula_latex(supported.formula, draft.taken))
    return named_law(draft, recognition.forms, deadline) if recognition.forms else unnamed_law(draft, deadline)


def _needs_working_out(expr: Expr) -> bool:
    return bool(binders_in(expr)) or any(isinstance(node, Derivative | At) for node in subtrees(expr))


def _without_binders(body: Expr, variable: Variable, writer: Writer) -> tuple[Worked, Expr]:
    """The body with its integrals and means worked out, and a formula to check the result against.

    The rules for whole normal densities give the tidier value. The integrator's is then an independent check.
    """
    givens, deadline, unfold = writer.givens, writer.deadline, writer.question.reader.unfold
    if not _needs_working_out(body):
        return Worked(body, givens), written_out(body)
    summary = summarised(body, [variable.symbol], writer.simplifier.abbreviations, Setting(givens, deadline))
    reduced = mul(*varying_factors(without_normal_integrals(summary), variable.symbol))
    # The user's names for the statistics of a sample stand in it as variables of their own.
    statistics = [Variable(each) for each in free_symbols(reduced) if each.name in writer.question.reader.definitions]
    wider = replace(givens, variables=(*givens.variables, *statistics))
    worked = _factors_worked_out(reduced, variable, wider, deadline.share(0.5))
    if reduced == body:
        return worked, written_out(worked.value)
    reference = unfold(worked.value)
    with suppress(NoClosedForm, OutOfTime, Unsupported):
        reference = _factors_worked_out(body, variable, givens, deadline.share(0.3, _SECONDS_FOR_A_REFERENCE)).value
    assumptions = (replace(each.assumption, relation=map_children(each.relation, unfold)) for each in worked.conditions)
    conditions = tuple(
        replace(each, assumption=assumption) for each, assumption in zip(worked.conditions, assumptions, strict=True)
    )
    rules = ("the marginal of a normal law", *worked.rules)
    return replace(worked, conditions=conditions, rules=rules), written_out(reference)


def _factors_worked_out(body: Expr, variable: Variable, givens: Givens, deadline: Deadline) -> Worked:
    """The factors that vary, each worked out alone, so that named densities outside the binders stay whole.

    Raises `NoClosedForm` if a closed form needs a condition on the variable itself.
    """
    inner = Setting(givens, deadline).with_variables(variable)
    factors, conditions, rules = [], list[Condition](), list[str]()
    for factor in varying_factors(body, variable.symbol):
        if _needs_working_out(factor):
            worked = worked_out(written_out(factor), inner.givens, deadline)
            factor = inner.simplify(worked.value) if not worked.rules else worked.value
            conditions += [each for each in worked.conditions if not _holds_almost_everywhere(each, variable, inner)]
            rules += worked.rules
        factors.append(factor)
    for condition in conditions:
        if depends_on(condition.relation, variable.symbol):
            raise NoClosedForm(f"the kernel is known to have a value only where {condition}")
    return Worked(mul(*factors), givens, tuple(conditions), tuple(rules))


def _holds_almost_everywhere(condition: Condition, variable: Variable, setting: Setting) -> bool:
    """Whether a condition on the variable fails only where its sides are equal, as ‖y - X β‖² > 0 does in β.

    For a count even one value has a mass.
    """
    relation = condition.relation
    if variable.symbol.kind in DISCRETE:
        return False
    if not depends_on(relation, variable.symbol) or relation.operator not in ("<", ">", "!="):
        return False
    weak = replace(relation, operator=">=" if relation.operator == ">" else "<=")
    return relation.operator == "!=" or bool(setting.holds(weak)) or setting.holds_on_a_closer_look(weak)
