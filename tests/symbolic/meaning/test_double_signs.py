"""Two tied signs in a row multiply to a fixed one."""

import pytest

import eqcheck


@pytest.mark.parametrize(
    ("claim", "holds"),
    [(r"\pm \pm x = x", True), (r"\pm \mp x = -x", True), (r"\pm x = \pm \pm x", False)],
)
def test_two_signs_cancel(claim, holds):
    assert (eqcheck.verify(claim, ["x: real"]).status == "proved") == holds
