"""A name in a listed set is not taken for real if a member is complex. Each claim fails at z = i."""

import pytest

import eqcheck


@pytest.mark.parametrize(
    "let",
    [
        [r"z \in \{1, w\}", "w: complex"],
        [r"z \in \{1, e^{i t}\}", "t: real"],
        [r"z \in \{1, \sqrt{-1}\}"],
    ],
)
def test_its_modulus_is_not_its_square(let):
    assert not eqcheck.verify("|z|^2 = z^2", let)


def test_real_members_keep_it_real():
    assert eqcheck.verify("|z|^2 = z^2", [r"z \in \{1, w, \sqrt{2}\}", "w: real"])
