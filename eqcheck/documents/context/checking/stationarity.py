"""The first-order condition: a value that is said to be optimal makes the objective's derivative vanish."""

from __future__ import annotations

from dataclasses import replace

from eqcheck.documents.context.checking.estimates import estimates_among, with_estimates
from eqcheck.documents.context.formulas.names import Name
from eqcheck.documents.context.formulas.rewriting import subject_of
from eqcheck.documents.context.formulas.terms import Form, TextTerm


def slope_at_value(objective: TextTerm, variable: Name, sides: tuple[TextTerm, TextTerm]) -> TextTerm | None:
    r"""The objective's derivative by the variable, at the value that `\hat{w} = ...` or `\hat{\sigma}^2 = ...` gives.

    If that value is in terms of another estimate, `\hat{\mu}`, the objective gets it for `\mu` too. The parts of the
    result are the objective and the value. It is None if the value has the variable in it.
    """
    subject, value = subject_of(sides[0]), sides[1]
    if subject is None or variable in value.free:
        return None
    estimates = estimates_among(value.free)
    estimates.pop(variable, None)
    opening, closing = subject.template.split("@")
    gaps = (
        rf"\left. \frac{{\partial}}{{\partial {variable}}} \left( ",
        rf" \right) \right|_{{{variable} = {opening}",
        f"{closing}}}",
    )
    return TextTerm(Form.UNKNOWN, "slope", (with_estimates(objective, estimates), value), gaps, variables=(variable,))


def curvature(slope: TextTerm) -> TextTerm:
    """The second derivative at the same place."""
    opening = str(slope.gaps[0]).replace(r"\partial}", r"\partial^2}", 1).replace(r"} \left(", r"^2} \left(")
    return replace(slope, gaps=(opening, *slope.gaps[1:]))
