"""A formula for a density is meant on its support."""

import eqcheck

MODEL = ["t: positive", r"y \mid t \sim U(0, t)"]


def test_the_support_becomes_a_condition():
    verdict = eqcheck.verify(r"p(y \mid t = 2) = 1/2", MODEL, repair=False)
    assert (verdict.status, verdict.conditions) == ("proved", ("y < 2",))


def test_a_wrong_formula_fails_inside_the_support():
    verdict = eqcheck.verify(r"p(y \mid t = 2) = 1/3", MODEL, repair=False)
    assert (verdict.status, verdict.witness.left) == ("refuted", "1/2")


def test_a_point_that_is_declared_outside_stays_a_witness():
    assert eqcheck.verify(r"p(y \mid t = 2) = 1/2", [*MODEL, "y > 2"], repair=False).status != "proved"
