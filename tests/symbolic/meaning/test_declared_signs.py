"""Names that are each declared as plus or minus a number take their signs independently."""

import pytest

import eqcheck


@pytest.mark.parametrize(
    ("claim", "let"),
    [
        ("x = y", [r"x, y \in \{\pm 1\}"]),
        ("x = y", [r"x = \pm 1", r"y = \pm 1"]),
        (r"x y = 1 \text{ for } x = \pm 1, y = \pm 1", []),
        ("x_1 = x_2", [r"x_i = \pm 1 for i in 1..3"]),
    ],
)
def test_the_signs_may_differ(claim, let):
    assert eqcheck.verify(claim, let, repair=False).status in ("refuted", "undecided")


@pytest.mark.parametrize(
    ("claim", "let"),
    [
        ("x^2 = y^2", [r"x, y \in \{\pm 1\}"]),
        ("x^2 = 1", [r"x = \pm 1"]),
        ("x^3 = x", [r"x \in \{0, \pm 1\}"]),
        ("x y = -1", [r"x = \pm 1, y = \mp 1"]),
    ],
)
def test_what_holds_for_all_signs_is_confirmed(claim, let):
    assert eqcheck.verify(claim, let, repair=False).status in ("proved", "tested")


def test_a_list_from_a_fraction_is_no_range_of_whole_numbers():
    with pytest.raises(eqcheck.InputError):
        eqcheck.verify(r"x = \lfloor x \rfloor", r"x \in \{0.5, \dots, 3.5\}")
