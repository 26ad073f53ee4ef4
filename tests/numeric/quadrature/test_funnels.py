"""Location-scale posteriors with heavy tails, which have a funnel at each observation."""

import math

import pytest
from support.known_integrals import mp

import eqcheck

CAUCHY = r"s^{-1} \prod_{i=1}^n \frac{s}{s^2 + (y_i - m)^2}"
OVER, LET = ["m: real", "s: positive"], ["y_i: real for i in 1..n"]


def by_residues(sample):
    """The location is integrated out by the residues at y + i s, which leaves one variable for mpmath."""
    sample = [mp.mpf(y) for y in sample]

    def marginal(s):
        residues = (math.prod(s / (s**2 + (y + 1j * s - z) ** 2) for z in sample if z != y) for y in sample)
        return mp.pi * mp.fsum(residues).real / s

    with mp.workdps(40):
        return mp.quad(marginal, [0, 0.1, 1, 10, mp.inf])


@pytest.mark.parametrize("sample", [["-1", "0.5", "2"], ["-2.5", "-0.25", "0", "0.125", "1.5", "9"]])
def test_cauchy_evidence(sample):
    evidence, exact = eqcheck.quadrature(CAUCHY, OVER, LET, {"y": sample}, digits=20), by_residues(sample)
    assert abs(evidence.value - exact) <= evidence.error <= exact * 1e-20


def test_a_scale_outside_the_square_gives_the_same():
    kernel, sample = r"s^{-1} \prod_{i=1}^n s^{-1} (1 + (y_i - m)^2 / s^2)^{-1}", ["-1", "0.5", "2", "2.25"]
    evidence = eqcheck.quadrature(kernel, OVER, LET, {"y": sample}, digits=15)
    assert abs(evidence.value - by_residues(sample)) <= evidence.error


def test_an_improper_posterior_gets_no_value():
    # With k equal observations among n, the mass near them is that of s^(n - 2k), which is infinite here.
    with pytest.raises((eqcheck.Divergent, eqcheck.NotConverged)):
        eqcheck.quadrature(CAUCHY, OVER, LET, {"y": [1, 1, 1, 2, 4]}, digits=8, timeout=3)
