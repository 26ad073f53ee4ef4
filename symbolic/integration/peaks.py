"""A Gaussian integral as the kernel at its peak times a volume.

That is longer than the usual formula, but a sum of squares stays one, so the next variable's conditions can be proved.
"""

from __future__ import annotations

from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.integration.arrays.elliptical import completed, exponent_of, volume
from eqcheck.symbolic.integration.arrays.words import Words
from eqcheck.symbolic.integration.scalars.continuous import integrate_real
from eqcheck.symbolic.integration.setting import Setting
from eqcheck.symbolic.integration.solution import Solution
from eqcheck.symbolic.integration.terms import Collector, argument_of
from eqcheck.symbolic.problem import Variable
from eqcheck.symbolic.tree.build import div, mul, neg, power
from eqcheck.symbolic.tree.nodes import Expr, Kind, call
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import substitute


def integrate_at_peak(body: Expr, variable: Variable, setting: Setting) -> Solution | None:
    """Match exp(quadratic) over all real x. The integral is the body at the peak, times that of the square alone."""
    x, collector = variable.symbol, Collector(variable, setting)
    if x.kind is not Kind.REAL or variable.within is not None or variable.family:
        return None
    try:
        term = collector.term(body)
        if not all(argument_of("exp", base) for base, _ in term.factors):
            return None
        if not is_scalar(x):
            square = completed(neg(exponent_of(term)), Words(x, setting))
            peak, width = square.centre, volume(square, Words(x, setting))
        elif (quadratic := collector.polynomial(exponent_of(term), 2)) is not None:
            width = integrate_real(call("exp", mul(quadratic[2], power(x, 2))), variable, setting)
            peak = setting.simplify(div(quadratic[1], mul(-2, quadratic[2])))
        else:
            return None
    except Unsupported:
        return None
    return width and width.times(substitute(body, {x.name: peak}))
