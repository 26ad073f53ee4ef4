"""What an interpretation takes for granted, as far as spelling shows it. The examination puts it to the test."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from eqcheck.documents.context.checking.interpretations import Interpretation
from eqcheck.documents.context.formulas.lookup import mentioned
from eqcheck.documents.context.formulas.names import Name, items_of
from eqcheck.documents.context.formulas.parser import term_of
from eqcheck.documents.context.formulas.rewriting import RewriteRule, hidden_in, subject_of, substituted
from eqcheck.documents.context.formulas.terms import HARD, Form, SignedTerm, TextTerm, sum_of
from eqcheck.documents.context.task import Footing, Hypothesis, Role, Task
from eqcheck.symbolic.latex.names import plain_text
from eqcheck.symbolic.latex.surface import subscript_of, superscripts_of

_OVER_A_RANGE = (Form.DERIVATIVE, Form.INTEGRAL)
_NUMBERS = re.compile(r"\[|\\mathbb\{R\}(?!\s*[_^])")
"""A range that is spelled out below an operator. One with a name may be the very set that the words describe."""
_SIGNED = ("positive", "nonnegative", "spd", "psd", "natural", "interval")


def is_varied(hypothesis: Hypothesis, task: Task) -> bool:
    """Whether it is an equation in one name, as `x^2 = 2 x` is, by which the step differentiates or integrates."""
    left, right = hypothesis.sides
    names = left.free | right.free
    if hypothesis.sign != "=" or len(names) != 1 or not HARD.isdisjoint(left.forms | right.forms):
        return False
    operators = (term for side in task.sides for term in side.walk() if term.form in _OVER_A_RANGE)
    return left.form is not Form.NAME and any(names <= set(each.variables) for each in operators)


def ties_between_laws(task: Task, interpretation: Interpretation) -> Iterator[Hypothesis]:
    r"""The unused equations, such as `Cov(X, Y) = c` or `Y = -X`, between two variables that each have a law."""
    in_step = interpretation.sides[0].names | interpretation.sides[1].names
    variables = in_step.intersection(law.sides[0].name for law in interpretation.laws)
    for each in (*task.rules, *task.constraints) if len(variables) > 1 else ():
        left, right = each.sides
        is_firm = each.footing < Footing.USUAL and each.sign == "=" and not each.is_distant
        if is_firm and each not in interpretation.hypotheses:
            is_tie = left.name in variables and left.form is Form.NAME and not variables.isdisjoint(right.free)
            if is_tie or (left.form is Form.MOMENT and len(variables & left.free) > 1):
                yield each


def _posited_here(task: Task) -> list[Hypothesis]:
    return [each for each in task.rules if each.footing is Footing.POSITED and each.is_local_value]


def rival_values(task: Task, interpretation: Interpretation) -> Iterator[tuple[Hypothesis, Hypothesis]]:
    """Each value that it takes from another section, with one in the same names that this section gives instead."""
    for distant, near in product((each for each, _ in interpretation.applied if each.is_distant), _posited_here(task)):
        (name, old), (other, new) = distant.sides, near.sides
        if name.key == other.key and old.free == new.free and near.right != task.before:
            yield distant, near


def ignores_dependence(task: Task, interpretation: Interpretation) -> bool:
    """Whether it takes variables for independent that the words call dependent, where their joint law matters.

    It does not matter for the mean of a sum, and a law that has another variable in it says how the two depend.
    """
    laws = [law.sides for law in interpretation.laws] if task.speaks_of_dependence else []
    random = {left.name.bare for left, _ in laws if left.form is Form.NAME and left.name}
    if not random or any(name.bare in random for _, right in laws for name in right.free):
        return False
    # The terms that need a joint law if they have two random variables, or a family of them. `E` is a mean.
    joint = [interpretation.sides[0]] if task.role is Role.LAW else []
    for term in (term for side in interpretation.sides for term in side.walk()):
        if term.form is Form.MOMENT and term.head.startswith("E"):
            joint += (each.term for each in term.parts[-1].summands())
        elif term.form in (Form.MOMENT, Form.DENSITY):
            joint.append(term)
    drawn = ([name for name in term.free if name.bare in random] for term in joint)
    return any(len(names) > 1 or any(name.is_family for name in names) for names in drawn)


def at_negative_roots(task: Task, start: Interpretation, interpretation: Interpretation) -> Interpretation | None:
    r"""The interpretation with `-\sqrt{v}` for each `x` that it took from `x^2 = v`, and that may be negative.

    None if there is no such name.
    """
    flips = [_may_be_negative(task, hypothesis, rule) for hypothesis, rule in interpretation.applied]
    if not any(flips) or interpretation.objective:
        return None
    sides = start.sides
    for (_, rule), is_flipped in zip(interpretation.applied, flips, strict=True):
        value = sum_of([SignedTerm("-", "-", rule.value)]) if is_flipped else rule.value
        left, right = (substituted(side, rule._replace(value=value)) for side in sides)
        sides = left, right
    return replace(interpretation, sides=sides)


def _may_be_negative(task: Task, hypothesis: Hypothesis, rule: RewriteRule) -> bool:
    r"""Whether the rule gives a root to a name that is declared without a sign, or whose square is a constant.

    Any other name that is defined by its square is a scale or a length, as `\sigma` always is.
    """
    subject = subject_of(hypothesis.sides[0])
    # The template has a root if the equation is `x^2 = v`, whose rule puts `\sqrt{v}` for `x`.
    if not subject or "sqrt" not in subject.template or rule.pattern.form is not Form.NAME:
        return False
    name = rule.pattern.name
    declared = [each.line for each in task.declarations if each.name and name and each.name.covers(name)]
    kinds = [*declared, *(each.kind for each in task.descriptions if each.name == name)]
    if name is None or name.letter == "sigma" or any(word in kind for kind in kinds for word in _SIGNED):
        return False
    return bool(declared) or not hypothesis.sides[1].free


def held_constant(task: Task, interpretation: Interpretation) -> list[Name]:
    """The names under an integral or a total derivative that the text defines in terms of its variable.

    A partial derivative may well hold such a name fixed.
    """
    values = [each.sides for each in _posited_here(task) if each.sides[0].form is Form.NAME]
    operators = (term for side in interpretation.sides for term in side.walk() if values and _is_total(term))
    return sorted(
        {name for each in operators for variable in each.variables for name in hidden_in(each, variable, values)}
    )


def changed_variables(task: Task, interpretation: Interpretation) -> Iterator[Hypothesis]:
    """Each `u = 2 x` for which it differentiates or integrates by `u` while an `x` inside stays constant."""
    operators = [term for side in interpretation.sides for term in side.walk() if term.form in _OVER_A_RANGE]
    for each in task.rules if operators else ():
        name, value = each.sides
        is_change = each.footing is not Footing.UNSURE and name.form is Form.NAME and len(value.free) == 1
        if is_change and any(name.name in term.variables and value.free <= term.free for term in operators):
            yield each


def with_bound_names_freed(task: Task, interpretation: Interpretation) -> tuple[Task, Interpretation] | None:
    r"""The task and the interpretation, with only its limits known of each bound variable. None if that drops nothing.

    A stated `x > 0` is about the free `x`. It does not hold for the integrand of `\int_{-1}^1 ... dx`.
    """
    ranges: dict[Name, list[str]] = {}
    for name, bounds in (pair for side in interpretation.sides for term in side.walk() for pair in _range_of(term)):
        ranges[name] = [bound for bound in bounds if bound in ranges.get(name, bounds)]  # Those common to all.

    def is_kept(text: str) -> bool:
        return ranges.keys().isdisjoint(mentioned(text))

    def is_signed(name: Name | None, kind: str) -> bool:
        return name in ranges and any(word in kind for word in _SIGNED)

    freed = replace(
        task,
        declarations=tuple(
            each
            for each in task.declarations
            if (not is_signed(each.name, each.line) if each.name else is_kept(each.line))
        ),
        descriptions=tuple(each for each in task.descriptions if not is_signed(each.name, each.kind)),
        premises=tuple(filter(is_kept, task.premises)),
    )
    assumed = tuple(each for each in interpretation.assumed if ranges.keys().isdisjoint(each[1].free | each[2].free))
    if freed == task and assumed == interpretation.assumed:
        return None
    limits = (bound for bounds in ranges.values() for bound in bounds)
    return replace(freed, premises=(*freed.premises, *limits)), replace(interpretation, assumed=assumed)


def _range_of(term: TextTerm) -> Iterator[tuple[Name, list[str]]]:
    """The variable of an operator with a range of its own, and the inequalities that its finite limits give."""
    if term.form not in (Form.FOLD, Form.INTEGRAL, Form.OPTIMUM) or not term.variables:
        return
    if not (items := items_of(term.text)):
        return
    if above := superscripts_of(items[0]):
        variable = term.variables[-1] if term.form is Form.INTEGRAL else term.variables[0]
        lower, upper = plain_text(subscript_of(items[0])).rpartition("=")[2], plain_text(above[0])
        signs = (">", "<") if term.form is Form.INTEGRAL else (r"\ge", r"\le")
        # An upper limit with names adds little, and one with a minus may lie below the lower.
        limits = () if upper.startswith("-") else (lower, "" if term_of(upper).free else upper)
        pairs = zip(signs, limits, strict=False)
        yield variable, [f"{variable} {sign} {limit}" for sign, limit in pairs if limit and "infty" not in limit]
    elif _NUMBERS.search(plain_text(subscript_of(items[0]), fonts=True)):
        yield term.variables[0], []


def confused_derivatives(task: Task) -> Iterator[Name]:
    r"""Each variable by which the step has both `d` and `\partial` of one formula, which the engines read alike.

    An author who writes both means them to differ, unless the formula has no other name.
    """
    derivatives = [term for side in task.sides for term in side.walk() if term.form is Form.DERIVATIVE and term.parts]
    totals = [each for each in derivatives if _is_total(each) and each.variables]
    hidden = held_constant(task, Interpretation(task.sides)) if totals else ()
    for total, partial in product(totals, (each for each in derivatives if not _is_total(each))):
        operand = total.parts[-1].core
        # In `L(q, t)`, the other names are the arguments, and not `L` itself.
        inside = operand.parts[0] if operand.form is Form.CALL else operand
        # Two spellings count as one formula if they have the same names, and a definition hides the variable.
        is_same = operand.key == partial.parts[-1].key or (total.free == partial.free and bool(hidden))
        if is_same and total.variables == partial.variables and inside.free.difference(total.variables):
            yield total.variables[0]


def _is_total(term: TextTerm) -> bool:
    opening = str(term.gaps[0])
    return term.form in _OVER_A_RANGE and r"\partial" not in opening and r"\nabla" not in opening
