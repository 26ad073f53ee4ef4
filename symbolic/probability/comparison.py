"""Questions about a claim's expressions, put to the ordinary prover in normal form."""

from __future__ import annotations

from dataclasses import replace

from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.probability.expansion import Expansion
from eqcheck.symbolic.probability.normal_form import Normaliser
from eqcheck.symbolic.problem import Assumption, Claim, Givens
from eqcheck.symbolic.prover import prove
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.nodes import Expr, Operator
from eqcheck.symbolic.tree.shapes import shape
from eqcheck.symbolic.tree.walk import map_children


class Comparer:
    """A claim with its expansion and its normal form. The givens are the claim's, as the ordinary prover needs them."""

    def __init__(self, claim: Claim, deadline: Deadline) -> None:
        self.claim, self.deadline = claim, deadline
        self.expansion = Expansion(claim)
        self.normaliser = Normaliser(self.expansion, deadline)
        assumptions = (
            Assumption(map_children(assumption.relation, self.normaliser.normal), assumption.family)
            for assumption in self.expansion.assumptions
        )
        self.givens = Givens(
            tuple(replace(variable, law=None) for variable in claim.givens.variables),
            (*assumptions, *self.expansion.empty_runs([self.expansion.left, self.expansion.right])),
        )
        self.conditions: list[str] = []
        """What the lemmas that were used assume, in LaTeX."""

    def has_sign(self, expanded: Expr, operator: Operator) -> bool:
        """Whether `expanded operator 0` is proved."""
        return self.is_proved(self.normaliser.normal(expanded), operator)

    def is_proved(self, normal: Expr, operator: Operator) -> bool:
        """`has_sign` for an expression that is in normal form already."""
        if build.is_zero(normal):
            return "=" in operator and operator != "!="
        return prove(Claim(operator, normal, build.zeros(shape(normal)), self.givens), self.deadline) is not None
