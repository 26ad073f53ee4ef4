"""How many points make a test."""

from fractions import Fraction

import pytest

import eqcheck
from eqcheck.numeric.falsifier import Inconclusive, Survival
from eqcheck.numeric.falsifier.comparison import PointResult
from eqcheck.numeric.falsifier.evidence import Evidence
from eqcheck.numeric.falsifier.features import ClaimFeatures
from eqcheck.numeric.point import Point
from eqcheck.symbolic.declarations import declare
from eqcheck.symbolic.reading import readings


@pytest.mark.parametrize(("sign", "count", "kind"), [("=", 3, Survival), ("<", 3, Inconclusive), ("<", 7, Survival)])
def test_a_search_that_is_cut_short_needs_more_points_for_an_inequality(sign, count, kind):
    claim = next(iter(readings(f"x {sign} x^2", declare("x: real")))).steps[0].claim
    points = [Point({"x": Fraction(value + 2)}) for value in range(count)]
    evidence = Evidence([((point,), PointResult(True, (), None)) for point in points], points, cut_short=True)
    assert isinstance(evidence.outcome(ClaimFeatures(claim), quick=False), kind)


@pytest.mark.parametrize("identity", [r"\sin^2 x + \cos^2 x = 1", r"\arcsin(\sin x) = x"])
def test_an_assumed_identity_does_not_confine_the_trials_to_exact_points(identity):
    assert eqcheck.verify(r"\sin x = x", ["x: real", identity]).status == "undecided"
    assert eqcheck.verify(r"\sin(2 x) = 2 \sin x \cos x", ["x: real", identity])


def test_an_equation_with_one_root_is_still_tried_there():
    assert eqcheck.verify("x = 1", ["x: positive", r"\log x = 0"])
