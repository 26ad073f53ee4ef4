"""How many points make a test."""

from fractions import Fraction

import pytest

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
