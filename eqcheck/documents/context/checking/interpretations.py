"""One way in which a step may use the hypotheses of the text."""

from __future__ import annotations

from dataclasses import dataclass

from eqcheck.documents.context.formulas.rewriting import RewriteRule
from eqcheck.documents.context.formulas.terms import TextTerm
from eqcheck.documents.context.task import Hypothesis

NEAR = 2
"""One edit can put one name in the place of another, and so leave two names on one side only."""


@dataclass(frozen=True)
class Interpretation:
    """A step with some hypotheses put to use. `sides` are its sides after the substitutions."""

    sides: tuple[TextTerm, TextTerm]
    applied: tuple[tuple[Hypothesis, RewriteRule], ...] = ()
    """The substitutions in their order, each with the equation that it comes from."""
    declared: tuple[Hypothesis, ...] = ()
    """Definitions that go to the reader, because a derivative or a declaration needs them by name."""
    behind: tuple[TextTerm, ...] = ()
    """The values in the user's declarations, in the laws and in `declared`."""
    assumed: tuple[tuple[Hypothesis, TextTerm, TextTerm], ...] = ()
    """Constraints, with the same substitutions made in them."""
    laws: tuple[Hypothesis, ...] = ()
    over: tuple[str, ...] = ()
    """For a proportionality: the variables, if it is right in no others."""
    objective: Hypothesis | None = None
    """If the sides are its derivative at the step's value, and 0."""
    is_only_sufficient: bool = False
    """If it fails, the step may still hold."""
    is_model: bool = False
    """What is declared determines the left side, which may so have any of its names."""

    @property
    def hypotheses(self) -> tuple[Hypothesis, ...]:
        used = (*(each for each, _ in self.applied), *self.declared, *(each[0] for each in self.assumed), *self.laws)
        return tuple(dict.fromkeys(filter(None, (self.objective, *used))))

    @property
    def signature(self) -> tuple[object, ...]:
        """It is equal for two interpretations that would put the same claim to the engines."""
        assumed = tuple(each[0] for each in self.assumed)
        return *(side.key for side in self.sides), self.declared, assumed, self.laws
