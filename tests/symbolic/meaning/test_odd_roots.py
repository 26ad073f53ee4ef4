"""An odd root is real for a real number, and the principal root for any other."""

import pytest

import eqcheck


@pytest.mark.parametrize(
    ("claim", "let", "holds"),
    [
        (r"\sqrt[3]{z}^3 = z", ["z: complex"], True),
        (r"\sqrt[3]{i} = \frac{\sqrt{3} + i}{2}", [], True),
        (r"\sqrt[3]{i} = i", [], False),  # the cube of i is -i
        (r"\sqrt[3]{-8} = -2", [], True),
        (r"\sqrt[3]{-|z|^3} = -|z|", ["z: complex"], True),
    ],
)
def test_an_odd_root_is_a_root(claim, let, holds):
    assert eqcheck.verify(claim, let).status in (("proved", "tested") if holds else ("refuted",))
