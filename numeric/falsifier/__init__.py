"""The search for counterexamples, at values that are constructed to meet the declarations."""

from eqcheck.numeric.falsifier.outcome import Inconclusive, Outcome, Refutation, Survival
from eqcheck.numeric.falsifier.points import draw_points
from eqcheck.numeric.falsifier.refute import falsify

__all__ = ["Inconclusive", "Outcome", "Refutation", "Survival", "draw_points", "falsify"]
