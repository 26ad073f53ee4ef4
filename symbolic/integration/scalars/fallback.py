"""SymPy, as the last resort for one scalar."""

from __future__ import annotations

from dataclasses import replace

from eqcheck.symbolic.bridge import scalars
from eqcheck.symbolic.errors import OutOfTime
from eqcheck.symbolic.integration.domain import without_poles
from eqcheck.symbolic.integration.ranges import range_of
from eqcheck.symbolic.integration.setting import Setting
from eqcheck.symbolic.integration.solution import Condition, Solution
from eqcheck.symbolic.meaning.unfold import unfold_calls
from eqcheck.symbolic.problem import Assumption, Variable
from eqcheck.symbolic.tree.nodes import DISCRETE, ONE, Constant, Expr, Fold, Integral
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import depends_on, free_names, has_complex_parts, subtrees

SYMPY_SECONDS = 15.0
_SYMPY_SHARE = 0.4
"""Of the budget that is left, so that quadrature can still check the answer."""


def by_sympy(body: Expr, variable: Variable, setting: Setting) -> Solution | None:
    """SymPy's integral or sum over one scalar. It is `unchecked`, and its conditions only limit the formula."""
    x = variable.symbol
    if not is_scalar(x) or variable.family or any(isinstance(n, Fold) and depends_on(n, x) for n in subtrees(body)):
        return None
    # Quadrature confirms the answer at a few values, so it cannot see a pole that others bring into the range.
    has_parameters = bool((free_names(body) | free_names(range_of(variable))) - {x.name})
    no_poles = without_poles(body, variable, setting) if has_parameters and x.kind not in DISCRETE else Solution(ONE)
    if no_poles is None:
        return None
    task = scalars.summation if x.kind in DISCRETE else scalars.integrate
    try:
        answer = task(body, x, range_of(variable), setting.givens, setting.deadline.share(_SYMPY_SHARE, SYMPY_SECONDS))
    except OutOfTime:
        return None
    if answer is None or any(isinstance(node, Integral) or node in _NOT_REAL for node in subtrees(answer.value)):
        return None
    # Such a condition treats a complex parameter as real.
    if any(map(has_complex_parts, answer.conditions)):
        return None
    open_conditions = [relation for relation in answer.conditions if not setting.holds(relation)]
    conditions = tuple(Condition(Assumption(relation), of_formula=True) for relation in open_conditions)
    conditions += tuple(replace(condition, of_formula=True) for condition in no_poles.conditions)
    return Solution(unfold_calls(answer.value), conditions, ("SymPy, checked by quadrature",), unchecked=True)


_NOT_REAL = (Constant("i"), Constant("infinity"))
