"""A density's constant or kernel is corrected to the textbook's."""

import pytest

import eqcheck

SLIPS = {
    "constant": (r"\frac{b^{@}}{\Gamma(a)} x^{a-1} e^{-b x}", "a-1", "a", "x: positive", "a, b: positive"),
    "kernel": (r"\frac{b^a}{\Gamma(a)} x^{a-1} e^{@ b x}", "", "-", "x: positive", "a, b: positive"),
    "counts": (r"\frac{\lambda^k e^{-@}}{k!}", "k", r"\lambda", "k: natural", r"\lambda: positive"),
    "seen only from size 2": (
        r"(2 \pi)^{-@/2} |S|^{-1/2} \exp(-\frac{1}{2} x' S^{-1} x)",
        "1",
        "p",
        "x: vector(p)",
        "S: spd(p)",
    ),
}


@pytest.mark.parametrize("kind", SLIPS)
def test_the_first_fix_undoes_the_slip(kind):
    template, wrong, right, over, let = SLIPS[kind]
    verdict = eqcheck.verify_density(template.replace("@", wrong), over, let, timeout=120)
    assert verdict.fixes[0].replace(" ", "") == template.replace("@", right).replace(" ", "")


def test_a_bare_kernel_gets_its_constant():
    over, let = "x: interval(0, 1)", "a, b: positive"
    (fix,) = eqcheck.verify_density("x^{a-1} (1-x)^{b-1}", over, let, timeout=120).fixes
    assert eqcheck.verify(fix + r" = \frac{x^{a-1} (1-x)^{b-1}}{B(a, b)}", [over, let])


def test_no_fix_hides_the_failure():
    assert not eqcheck.verify_density(r"\frac{1}{b - a} I(a < x < b)", "x: real", "a, b: real", timeout=120).fixes
    geometric = eqcheck.verify_density("p (1 - p)^{k - 1}", "k: natural", "p: interval(0, 1)", timeout=120)
    assert [fix.replace(" ", "") for fix in geometric.fixes] == ["p(1-p)^{k}"]
