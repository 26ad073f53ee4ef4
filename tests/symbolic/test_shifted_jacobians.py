"""A fixed matrix that is added to a symmetric or triangular one may take it out of its space."""

import numpy as np
import pytest

import eqcheck

LET = ["A: matrix(p, p)", "S: symmetric(p)", "G: lower(p)"]


def jacobian(image: str, kind: str) -> eqcheck.Formula:
    return eqcheck.simplify(rf"\det \frac{{\partial}}{{\partial X}} \left[{image}\right]", [f"X: {kind}", *LET])


@pytest.mark.parametrize(
    ("image", "kind"),
    [("(X + A)^{-1}", "spd(p)"), ("(X + S)^{-1}", "lower(p)"), (r"(X + S) (X + S)^\top", "lower(p)")],
)
def test_a_step_that_is_not_linear_is_refused_outside_the_space(image: str, kind: str) -> None:
    with pytest.raises(eqcheck.InputError, match="does not keep a matrix"):
        jacobian(image, kind)


@pytest.mark.parametrize(
    ("image", "kind", "expected"),
    [
        (r"(X + 2 I + A A^\top - S^{-1})^{-1}", "spd(p)", -(9.0**-3)),  # the inverse of 3 I
        ("(X + G)^{-1}", "lower(p)", -(4.0**-3)),  # the inverse of 2 I
        ("2 (X + A)", "spd(p)", 8),
    ],
)
def test_other_shifts_are_kept(image: str, kind: str, expected: float) -> None:
    found = jacobian(image, kind)
    value = found.evaluate({**dict.fromkeys("XASG", np.eye(2)), "p": 2})
    assert float(value) == pytest.approx(expected)
