"""The degree of a term in one of its names, by its spelling."""

from __future__ import annotations

import math
from collections.abc import Mapping

from eqcheck.documents.context.formulas.names import Name
from eqcheck.documents.context.formulas.terms import Form, TextTerm


def degree_in(term: TextTerm, variable: Name, definitions: Mapping[Name | None, TextTerm]) -> float:
    """A bound on the degree of the term as a polynomial in the variable, with the definitions put in.

    Terms that cancel still count. It is infinite for anything but sums, products, transposes and squares.
    """
    if term.form is Form.NAME and term.name != variable and term.name in definitions:
        # Each definition is used once on a path, so that a circular one ends.
        others = {name: value for name, value in definitions.items() if name != term.name}
        return degree_in(definitions[term.name], variable, others)
    if term.form is Form.NAME:
        return 1 if term.name == variable else 0
    degrees = [degree_in(part, variable, definitions) for part in term.parts]
    if term.form in (Form.SUM, Form.GROUP, Form.TABLE) or not any(degrees):
        return max(degrees, default=0)
    has_constant_denominator = term.form is Form.FRACTION and not degrees[1]
    if term.is_plain_product or term.head in ("T", "'") or has_constant_denominator:
        return sum(degrees)
    return 2 * degrees[0] if term.head == "^" and term.parts[1].key == "2" else math.inf
