r"""What authors leave out of a density's conditions, as the `X` in `p(w | y, X) \propto p(y | w, X) p(w)`."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence

from eqcheck.documents.context.formulas.names import DENSITY_LETTERS
from eqcheck.documents.context.formulas.rewriting import arguments_of
from eqcheck.documents.context.formulas.terms import Form, TextTerm
from eqcheck.documents.context.task import Footing, Hypothesis

Signature = tuple[str, frozenset[str], frozenset[str]]
"""A density's letter, its variables and its conditions, in no order."""


def densities_in(terms: Iterable[TextTerm]) -> Iterator[TextTerm]:
    parts = (part for term in terms if Form.DENSITY in term.forms for part in term.walk())
    return (part for part in parts if part.form is Form.DENSITY and part.name and part.name.base in DENSITY_LETTERS)


def signature_of(density: TextTerm) -> Signature:
    variables, conditions = _at_the_bar(density)
    return density.head, frozenset(each.key for each in variables), frozenset(each.key for each in conditions)


def _at_the_bar(density: TextTerm) -> tuple[Sequence[TextTerm], Sequence[TextTerm]]:
    """The arguments of a density before its bar, and those after it."""
    arguments, separators = arguments_of(density), density.parts[0].signs
    bar = separators.index(r"\mid") if r"\mid" in separators else len(arguments)
    return arguments[:bar], arguments[bar:]


def with_background(sides: Sequence[TextTerm], written: Collection[Signature]) -> list[Hypothesis]:
    """Each density that lacks some of the background, as equal to the one that has it all.

    The background is what both sides condition on, and no density has as its variable. `written` has the document's
    densities. If a longer one is among them, the author tells the two apart, and the result is empty.
    """
    densities = {each.key: each for each in densities_in(sides)}.values()
    if any(not set(each.parts[0].signs) <= {"", ",", r"\mid"} for each in densities):
        return []  # An event or a parameter, as in `p(x > 0)` or `p(x; a)`.
    left, right = (
        {condition.key: condition for each in densities_in([side]) for condition in _at_the_bar(each)[1]}
        for side in sides
    )
    varied = {name.base for each in densities for variable in _at_the_bar(each)[0] for name in variable.names}
    background = [term for key, term in left.items() if key in right and term.bases.isdisjoint(varied)]
    equations = []
    for density in densities:
        head, variables, conditions = signature_of(density)
        if missing := [term for term in background if term.key not in conditions]:
            if (head, variables, conditions | {term.key for term in missing}) in written:
                return []
            added = ("," if conditions else r" \mid") + ",".join(f" {term.text}" for term in missing)
            longer = f"{density.head}({density.parts[0].text}{added})"
            equations.append(Hypothesis(density.text, "=", longer, Footing.USUAL))
    return equations
