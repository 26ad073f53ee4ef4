"""The first-order condition: a value that is said to be optimal makes the objective's derivative vanish."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from eqcheck.documents.context.formulas.names import Name
from eqcheck.documents.context.formulas.parser import term_of
from eqcheck.documents.context.formulas.rewriting import subject_of
from eqcheck.documents.context.formulas.terms import Form, TextTerm, rewritten


def slope_at_value(objective: TextTerm, variable: Name, sides: tuple[TextTerm, TextTerm]) -> TextTerm | None:
    r"""The derivative by the variable, at the value that `\hat{w} = ...` or `\hat{\sigma}^2 = ...` gives it."""
    subject = subject_of(sides[0])
    if subject is None or variable in sides[1].free:
        return None
    opening, closing = subject[1].split("@")
    gaps = (
        rf"\left. \frac{{\partial}}{{\partial {variable}}} \left( ",
        rf" \right) \right|_{{{variable} = {opening}",
        f"{closing}}}",
    )
    return TextTerm(
        Form.UNKNOWN, "slope", (_with_estimates(objective, variable, sides[1]), sides[1]), gaps, variables=(variable,)
    )


def curvature(slope: TextTerm) -> TextTerm:
    """The second derivative at the same place."""
    opening = str(slope.gaps[0]).replace(r"\partial}", r"\partial^2}", 1).replace(r"} \left(", r"^2} \left(")
    return replace(slope, gaps=(opening, *slope.gaps[1:]))


def _with_estimates(objective: TextTerm, variable: Name, value: TextTerm) -> TextTerm:
    r"""With `\hat{\mu}` for `\mu`, if the value is in terms of that estimate."""
    estimates = {name.undecorated: name for name in value.free if name.undecorated not in (name, variable, *value.free)}

    def estimate(part: TextTerm) -> TextTerm | None:
        name = estimates.get(part.name) if part.form is Form.NAME and part.name else None
        return term_of(str(name)).in_place_of(part) if name else None

    return rewritten(objective, estimate)


def at_estimates(derivative: TextTerm, estimates: Mapping[Name, Name]) -> TextTerm:
    """A derivative by `x`, taken at its estimate."""
    text = derivative.text
    for name in (name for name in estimates if name in derivative.free):
        text = rf"\left. {text} \right|_{{{name} = {estimates[name]}}}"
    free = (term_of(str(estimates.get(name, name))) for name in sorted(derivative.free))
    return replace(TextTerm(Form.UNKNOWN, text, tuple(free)), origin=term_of(text).origin, is_verbatim=True)
