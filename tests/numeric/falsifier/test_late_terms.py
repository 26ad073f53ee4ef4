"""A complex series whose first terms are all 0 has not converged to 0."""

import eqcheck

LET = ["z: complex", "|z| < 1/10"]


def test_the_negative_binomial_series_is_not_refuted():
    claim = r"\sum_{k=0}^\infty \binom{k}{200} z^{k - 200} = (1 - z)^{-201}"
    assert eqcheck.verify(claim, LET, timeout=3, repair=False).status != "refuted"


def test_a_late_geometric_series_is_not_zero():
    assert not eqcheck.verify(r"\sum_{k=0}^\infty \mathbb{1}[k \ge 300] z^{k - 300} = 0", LET, timeout=3, repair=False)
