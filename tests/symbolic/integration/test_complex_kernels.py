"""Complex numbers have no sign, and a complex shift takes a real range off the line."""

import pytest

import eqcheck


@pytest.mark.parametrize(("kernel", "let"), [(r"\frac{1}{|x + i|^2}", []), (r"\frac{1}{(x + z)^2}", ["z: complex"])])
def test_a_pole_off_the_line_is_no_divergence(kernel: str, let: list[str]) -> None:
    with pytest.raises(eqcheck.NoClosedForm):
        eqcheck.closed_form(kernel, "x: real", let, timeout=3)


@pytest.mark.parametrize(("right", "holds"), [(r"1/3 - \operatorname{Re} z + |z|^2", True), ("1/3 - z + z^2", False)])
def test_a_modulus_is_no_kink(right: str, holds: bool) -> None:
    verdict = eqcheck.verify(rf"\int_0^1 |x - z|^2 dx = {right}", "z: complex", repair=False)
    assert bool(verdict) if holds else verdict.status == "refuted"


def test_a_complex_linear_form_is_no_normal_scalar() -> None:
    with pytest.raises(eqcheck.NoClosedForm):
        eqcheck.closed_form("e^{-x^T x} |z^T x|^2", "x: vector(n)", "z: complex vector(n)")


def test_a_limit_has_no_cases_on_the_sign_of_a_complex_number() -> None:
    with pytest.raises(eqcheck.NoClosedForm):
        eqcheck.simplify(r"\lim_{x \to \infty} e^{-z x}", "z: complex")


def test_a_complex_kernel_of_mass_one_is_no_density() -> None:
    density = r"\frac{e^{-(x - z)^2}}{\sqrt{\pi}}"
    assert eqcheck.verify_density(density, "x: real", "z: complex", repair=False).status == "refuted"
