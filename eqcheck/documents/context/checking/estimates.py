r"""An estimate put for its parameter: what the text says of `\mu` is used for a step that has only `\hat{\mu}`."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace

from eqcheck.documents.context.formulas.names import Name
from eqcheck.documents.context.formulas.parser import term_of
from eqcheck.documents.context.formulas.terms import Form, TextTerm, rewritten


def estimates_among(names: Collection[Name]) -> dict[Name, Name]:
    r"""Each name such as `\hat{\mu}` or `\mu^*` by its parameter, unless the parameter is among the names too."""
    return {name.undecorated: name for name in sorted(names) if name.undecorated not in names}


def with_estimates(term: TextTerm, estimates: Mapping[Name, Name]) -> TextTerm:
    """The term with each estimate for its parameter. A derivative by the parameter is taken first."""

    def change(part: TextTerm) -> TextTerm | None:
        if not estimates.keys().isdisjoint(part.variables):
            return _at_estimates(part, estimates)
        if part.form is Form.NAME and part.name and part.name in estimates:
            return term_of(str(estimates[part.name])).in_place_of(part)
        return None

    return rewritten(term, change) if estimates else term


def _at_estimates(operator: TextTerm, estimates: Mapping[Name, Name]) -> TextTerm:
    r"""`\left. \nabla_x f \right|_{x = \hat{x}}`, as an unknown term whose parts serve only to list its free names."""
    text = operator.text
    for name in (name for name in estimates if name in operator.free):
        text = rf"\left. {text} \right|_{{{name} = {estimates[name]}}}"
    free = (term_of(str(estimates.get(name, name))) for name in sorted(operator.free))
    return replace(TextTerm(Form.UNKNOWN, text, tuple(free)), origin=term_of(text).origin, is_verbatim=True)
