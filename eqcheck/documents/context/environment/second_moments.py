"""A normal law as a stand-in for a variable of which the text gives only the mean and the variance.

The mean of a quadratic and the variance of a linear function depend on no other moment, so any such law will do.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from eqcheck.documents.context.formulas.degrees import degree_in
from eqcheck.documents.context.formulas.names import Name
from eqcheck.documents.context.formulas.rewriting import arguments_of
from eqcheck.documents.context.formulas.terms import Form, TextTerm
from eqcheck.documents.context.task import Footing, Hypothesis
from eqcheck.documents.context.text.statements import DISTRIBUTED

_PARAMETERS = ("alpha", "beta", "gamma", "theta", "mu")
_HIGHEST_DEGREE = {"E": 2, "Var": 1}


def stand_in_law(sides: Sequence[TextTerm], rules: Sequence[Hypothesis]) -> Hypothesis | None:
    r"""`r \sim N(m, C)` from the rules `E[r] = m` and `Var[r] = C`, if the step's moments depend on nothing more.

    A mean that is not stated is taken as 0, if the step has only variances. There must be just one such variable, since
    laws of their own would make several independent.
    """
    firm = [each for each in rules if each.footing is not Footing.UNSURE]
    stated = [(each, name) for each in firm if (name := _variable_of(each.sides[0]))]
    if len({name for _, name in stated}) != 1 or (variable := stated[0][1]).parts:
        return None
    # Reversed, here and below, so that the first rule for each key wins.
    values = {each.sides[0].head: each for each, _ in reversed(stated)}
    moments = [term for side in sides for term in side.walk() if term.form is Form.MOMENT]
    if "Var" not in values or not moments or ("E" not in values and any(each.head == "E" for each in moments)):
        return None
    definitions = {each.sides[0].name: each.sides[1] for each in reversed(firm) if each.sides[0].form is Form.NAME}
    # Only the mean of a quadratic and the variance of a linear function are the same under every such law.
    degrees = [(degree_in(_averaged(each), variable, definitions), each.head) for each in moments]
    if not all(0 < degree <= _HIGHEST_DEGREE.get(head, 0) for degree, head in degrees):
        return None
    if not _others_are_constant(sides, variable, definitions):
        return None
    mean = values["E"].right if "E" in values else "0"
    return Hypothesis(str(variable), DISTRIBUTED, rf"\mathcal{{N}}({mean}, {values['Var'].right})", Footing.USUAL)


def _others_are_constant(
    sides: Sequence[TextTerm], variable: Name, definitions: Mapping[Name | None, TextTerm]
) -> bool:
    """Whether each other name in the moments is a usual letter for a parameter, or stands outside them too."""
    outside = {name for side in sides if Form.MOMENT not in side.forms for name in side.free}
    inside = [name for side in sides for name in sorted(side.free)]
    for name in inside:  # It grows by the names in the definitions.
        inside += sorted(definitions[name].free.difference(inside)) if name in definitions else ()
    others = set(inside) - outside - definitions.keys() - {variable}
    return all(name.letter in _PARAMETERS for name in others)


def _averaged(moment: TextTerm) -> TextTerm:
    """The `x` of `E[x | y]`."""
    return arguments_of(moment)[0]


def _variable_of(moment: TextTerm) -> Name | None:
    """The name of which the term is the mean or the variance, if it is just that."""
    is_plain = moment.form is Form.MOMENT and moment.head in _HIGHEST_DEGREE and _averaged(moment).form is Form.NAME
    return _averaged(moment).name if is_plain else None
