"""The degree of a term in one of its names, by its spelling."""

from __future__ import annotations

import math
from collections.abc import Mapping

from eqcheck.documents.context.formulas.names import Name
from eqcheck.documents.context.formulas.terms import Form, TextTerm


def degree_in(term: TextTerm, variable: Name, definitions: Mapping[Name | None, TextTerm]) -> float:
    """With the definitions put in. It is infinite if the term is no polynomial in the variable."""
    if term.form is Form.NAME and term.name != variable and term.name in definitions:
        others = {name: value for name, value in definitions.items() if name != term.name}
        return degree_in(definitions[term.name], variable, others)
    if term.form is Form.NAME:
        return float(term.name == variable)
    degrees = [degree_in(part, variable, definitions) for part in term.parts]
    if term.form in (Form.SUM, Form.GROUP, Form.TABLE) or not any(degrees):
        return max(degrees, default=0)
    if term.is_plain_product or term.head in ("T", "'") or (term.form is Form.FRACTION and not degrees[1]):
        return sum(degrees)
    return 2 * degrees[0] if term.head == "^" and term.parts[1].key == "2" else math.inf
