"""`eqcheck.simplify`: an expression worked out, in the form that a textbook would print."""

from __future__ import annotations

from eqcheck.claims.inputs import deadline_after
from eqcheck.deriving.evidence import in_named_densities
from eqcheck.deriving.formula import Formula
from eqcheck.deriving.questions import read_question
from eqcheck.deriving.working import worked_out
from eqcheck.deriving.writing import Line, Writer, summary
from eqcheck.symbolic.errors import NoClosedForm, OutOfTime, Unsupported
from eqcheck.symbolic.integration import Condition
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.problem import Assumption
from eqcheck.symbolic.reading import Lines
from eqcheck.symbolic.simplify import Facts
from eqcheck.symbolic.tree.nodes import Apply, Derivative, Expr, Fold, Range, Relation
from eqcheck.symbolic.tree.walk import free_names, subtrees


def simplify(expression: object, let: Lines = (), timeout: float | None = 10) -> Formula:
    """Work out the derivatives, integrals, sums, limits, means and optima in an expression, and shorten it.

    Raises `NoClosedForm` if one of them cannot be worked out, `Divergent` if it has no value, or `InputError`.
    """
    deadline = deadline_after(timeout)
    try:
        question, expr = read_question(expression, let, deadline)
        worked = worked_out(expr, question.givens, deadline.share(0.6))
        conditions = (*worked.conditions, *_forward_ranges(worked.value, Facts(worked.givens, deadline.share(0.2))))
        writer = Writer(question, deadline, conditions, worked.givens)
        rules = (*worked.rules, "differentiate") if _derivatives(expr) else worked.rules
        lines = [Line(question.text.strip())]
        if worked.integrals is not None and (named := in_named_densities(writer, worked.integrals, (), worked.value)):
            return writer.as_written(named.value, named.latex, rules, [*lines, Line(named.latex, summary(rules))])
        formula = writer.formula(worked.value, rules=rules, lines=lines)
    except (OutOfTime, Unsupported) as error:
        raise NoClosedForm(str(error)) from None
    for left_over in _derivatives(formula.meaning.value):
        if not isinstance(left_over.body, Apply):
            raise NoClosedForm(f"no formula was found for the derivative by {latex(left_over.variable)}")
    return formula


def _forward_ranges(expr: Expr, facts: Facts) -> list[Condition]:
    """That no sum or product runs backwards, where that is not known. Σ_{i=3}^n x is (n - 2) x only for n ≥ 2."""
    ranges = (node.within for node in subtrees(expr) if isinstance(node, Fold) and isinstance(node.within, Range))
    outermost = (within for within in ranges if free_names(within) <= facts.givens.by_name.keys())
    needs = (Relation(">=", within.upper, facts.canonical(within.lower - 1)) for within in outermost)
    return [Condition(Assumption(need)) for need in dict.fromkeys(needs) if not facts.holds(need)]


def _derivatives(expr: Expr) -> list[Derivative]:
    return [node for node in subtrees(expr) if isinstance(node, Derivative)]
