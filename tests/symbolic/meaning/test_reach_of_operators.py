"""True claims that must raise no alarm, whichever way an operator is taken to reach."""

import eqcheck


def test_a_product_may_end_after_a_repeated_factor():
    claim = r"\prod_{i=1}^n a_i a_i c = c \prod_{i=1}^n a_i^2"
    assert eqcheck.verify(claim, ["a_i: real for i in 1..n", "c: real"])


def test_a_rectangular_matrix_has_a_condition_number():
    assert eqcheck.verify(r"\kappa(A) \ge 1", "A: matrix(3, 2)").status == "undecided"
