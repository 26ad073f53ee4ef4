"""A law's parameters: their shortest forms, and what they must satisfy."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from eqcheck.symbolic import distributions
from eqcheck.symbolic.errors import Divergent, OutOfTime
from eqcheck.symbolic.integration import Condition
from eqcheck.symbolic.integration.phrasing import plainest
from eqcheck.symbolic.integration.ranges import sign_of_infinity
from eqcheck.symbolic.integration.setting import Setting
from eqcheck.symbolic.laws.named import as_named, written_out
from eqcheck.symbolic.problem import Assumption, NamedLaw
from eqcheck.symbolic.simplify import Simplifier
from eqcheck.symbolic.simplify.length import shortest
from eqcheck.symbolic.tree.arrays import as_stack, stacked
from eqcheck.symbolic.tree.build import is_zero
from eqcheck.symbolic.tree.nodes import MINUS_ONE, Call, Entry, Expr, Kind, Pow
from eqcheck.symbolic.tree.walk import rewrite, substitute, subtrees

_SHARE_FOR_A_CONDITION, _SECONDS_FOR_A_CONDITION = 0.1, 0.1
"""The budget for a closer look. It is small, as failing only states a condition that was not needed."""


def tidied(forms: Sequence[NamedLaw], simplifier: Simplifier) -> NamedLaw:
    """The law with each parameter in its shortest form, starting from each of the forms given."""
    return NamedLaw(
        forms[0].name, tuple(_tidy(same, simplifier) for same in zip(*(f.args for f in forms), strict=True))
    )


def _tidy(spellings: Sequence[Expr], simplifier: Simplifier) -> Expr:
    """The shortest form of one parameter, from several spellings of it. An infinite end or an extreme is kept."""
    first = spellings[0]
    if sign_of_infinity(first) or any(isinstance(n, Call) and n.name.endswith("_entry") for n in subtrees(first)):
        return first
    if (stack := as_stack(first)) is not None:
        entry, index, size = stack
        return stacked(_tidy([entry], simplifier), index, size)
    if not any(map(as_named, subtrees(first))):
        return simplifier.simplify(*spellings)
    whole = with_tidy_parameters(first, simplifier)
    return shortest((simplifier.bracketed(whole), simplifier.simplify(written_out(first))))


def with_tidy_parameters(expr: Expr, simplifier: Simplifier) -> Expr:
    """The expression with the parameters of each named density in their shortest forms."""

    def tidy(node: Expr) -> Expr:
        density = as_named(node)
        return node if density is None else density._replace(law=tidied([density.law], simplifier)).node

    return rewrite(expr, tidy)


def needs_of_law(forms: Sequence[NamedLaw], setting: Setting) -> list[Condition]:
    """What the parameters must satisfy, unless one of their forms shows it. Raises `Divergent` if they cannot."""
    conditions: list[Condition] = []
    for same in zip(*map(_needs_by_parameter, forms), strict=True):
        truths = [{need: _truth(need, setting) for need in needs} for needs in same]
        if any(all(truth_of.values()) for truth_of in truths):
            continue
        unmet = [_as_condition(need, setting) for need, truth in truths[0].items() if not truth]
        if any(False in truth_of.values() for truth_of in truths):
            raise Divergent(f"the kernel has the form of the {forms[0].name} law's, which needs {unmet[0]}")
        conditions += [condition for condition in unmet if not _holds_on_a_closer_look(condition.assumption, setting)]
    return conditions


def _needs_by_parameter(law: NamedLaw) -> Iterator[list[Assumption]]:
    """For each parameter, what its kind asks of it; last, what the law asks of them together."""
    for arg, kind in distributions.parameters(law):
        yield [_plain(need) for need in distributions.to_be_of_kind(arg, Kind.SPD if kind is Kind.PSD else kind)]
    yield [Assumption(need) for need in distributions.DISTRIBUTIONS[law.name].needs(*law.args)]


def _truth(need: Assumption, setting: Setting) -> bool | None:
    return setting.with_variables(*need.family).holds(need.relation)


def _holds_on_a_closer_look(need: Assumption, setting: Setting) -> bool:
    brief = Setting(setting.givens, setting.deadline.share(_SHARE_FOR_A_CONDITION, _SECONDS_FOR_A_CONDITION))
    with suppress(OutOfTime):
        return brief.with_variables(*need.family).holds_on_a_closer_look(need.relation)
    return False


def _as_condition(need: Assumption, setting: Setting) -> Condition:
    return Condition(replace(need, relation=plainest(need.relation, setting.with_variables(*need.family))))


def _plain(need: Assumption) -> Assumption:
    """The need in a form that the algebra can decide: about a stack's entry itself, and M > 0 for M⁻¹ > 0."""
    left, relation = need.relation.left, need.relation
    if isinstance(left, Entry) and (stack := as_stack(left.arg)) is not None:
        left = substitute(stack[0], {stack[1].name: left.row})
    if isinstance(left, Pow) and left.exponent == MINUS_ONE and relation.operator == ">" and is_zero(relation.right):
        left = left.base
    return replace(need, relation=replace(relation, left=left))
