"""A reason speaks of the author's names, and not of those that the engines make up."""

import pytest

import eqcheck


@pytest.mark.parametrize(
    ("display", "named", "made_up"),
    [
        (r"\sum_y p(x, y) y = \sum_y p(y) y", "and y are not declared", "y[1]"),
        (r"e^{i\pi} a \le e^{i\pi}(a+1)", r"e^{i\pi}", "mathfrak"),
    ],
)
def test_no_internal_name_is_shown(tmp_path, display, named, made_up):
    (page := tmp_path / "page.md").write_text(f"$${display}$$\n")
    (check,) = eqcheck.verify_document(page, cache=False).checks
    assert named in check.verdict.reason
    assert made_up not in check.verdict.reason


def test_the_constant_of_a_remainder_is_no_undeclared_name(tmp_path):
    (page := tmp_path / "page.md").write_text("$$(a + h)^2 + O(h^2) = a^2 + 3 a h + O(h^2)$$\n")
    (check,) = eqcheck.verify_document(page, ["a, h: real"], cache=False).checks
    assert check.verdict.status == "refuted"
