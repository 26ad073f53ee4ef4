r"""The value of an integral in named densities, such as `\mathcal{N}(y; X m, \sigma^2 I + X V X^\top)`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from eqcheck.deriving.naming import names_in_use
from eqcheck.deriving.writing import Writer
from eqcheck.judgement.faults import guarded
from eqcheck.numeric.falsifier import Survival, falsify
from eqcheck.symbolic.errors import Error
from eqcheck.symbolic.integration.setting import Setting
from eqcheck.symbolic.integration.terms import all_factors
from eqcheck.symbolic.laws.evidence import named_integral
from eqcheck.symbolic.laws.named import as_named, with_names, written_out
from eqcheck.symbolic.laws.parameters import with_tidy_parameters
from eqcheck.symbolic.laws.printing import formula_latex
from eqcheck.symbolic.laws.sufficiency import summarised
from eqcheck.symbolic.meaning.unfold import unfold_calls
from eqcheck.symbolic.problem import Claim, Variable
from eqcheck.symbolic.tree.build import mul
from eqcheck.symbolic.tree.nodes import Expr
from eqcheck.symbolic.tree.walk import free_names, subtrees


class NamedForm(NamedTuple):
    value: Expr
    """With the densities written out."""
    latex: str


def in_named_densities(writer: Writer, body: Expr, over: Sequence[Variable], value: Expr) -> NamedForm | None:
    """The integral of `body` written in named densities, or None if the body has none or no such form is found.

    The text is read back, and must survive trials against the integrator's `value`.
    """
    named = guarded(_named_form, writer, with_names(body), over, value)
    return None if isinstance(named, Error) else named


def _has_named_density(expr: Expr) -> bool:
    return any(map(as_named, subtrees(expr)))


def _named_form(writer: Writer, body: Expr, over: Sequence[Variable], value: Expr) -> NamedForm | None:
    """Integrate by the rules for whole densities, then simplify their parameters and the other factors."""
    if not _has_named_density(body):
        return None
    setting, simplifier = Setting(writer.givens, writer.deadline.share(0.3)), writer.simplifier
    summary = summarised(body, [each.symbol for each in over], simplifier.abbreviations, setting)
    factors = all_factors(named_integral(summary, over, setting, value if summary == body else None))
    densities = [with_tidy_parameters(factor, simplifier) for factor in factors if _has_named_density(factor)]
    if not densities and summary == body:
        return None
    other_factors = mul(*(factor for factor in factors if not _has_named_density(factor)))
    tidy = mul(simplifier.simplify(other_factors), *densities)
    text = formula_latex(tidy, names_in_use(writer.question))
    read = writer.read_back(text)
    if read is None or not free_names(read) <= writer.givens.by_name.keys():
        return None
    outcome = falsify(Claim("=", unfold_calls(value), read, writer.givens), writer.deadline.share(0.5))
    return NamedForm(written_out(tidy), text) if isinstance(outcome, Survival) else None
