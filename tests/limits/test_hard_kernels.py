"""Parameters at which a general formula misleads."""

import mpmath
import pytest

import eqcheck

mp = mpmath.MPContext()
mp.dps = 40


@pytest.mark.parametrize(
    ("kernel", "over", "at", "expected"),
    [
        ("a e^{-a x}", "x: positive", {"a": 0}, 0),
        ("(1 - a) a^k", "k: natural", {"a": 1}, 0),
        ("x^a", "x: interval(1, 2)", {"a": -1}, mp.log(2)),
        ("e^{-x^2}", "x: interval(a, b)", {"a": 100, "b": 101}, mp.sqrt(mp.pi) / 2 * (mp.erfc(100) - mp.erfc(101))),
        ("x^{a-1} e^{-x}", "x: interval(0, b)", {"a": 50, "b": "1e-100"}, mp.gammainc(50, 0, mp.mpf("1e-100"))),
    ],
)
def test_closed_form_and_quadrature_have_every_digit(kernel, over, at, expected):
    let = [f"{name}: real" for name in at]
    formula = eqcheck.closed_form(kernel, over, let, timeout=60).evaluate(at, 20)
    for value in (formula, eqcheck.quadrature(kernel, over, let, at, 20).value):
        assert abs(expected - value) <= 1e-20 * expected


def test_the_rounding_of_a_bessel_order_counts_in_the_error():
    """Beside a negative whole order, the value changes a million times as fast as the order."""
    found = eqcheck.quadrature("I_{-20.000001}(x)", "x: interval(1, 2)", digits=9)
    order = mp.mpf("-20.000001")

    def term(k):
        power = 2 * k + order + 1
        return 2 * (1 - 2**-power) / (power * mp.factorial(k) * mp.gamma(k + order + 1))

    assert abs(mp.fsum(map(term, range(60))) - found.value) <= found.error


@pytest.mark.filterwarnings("error")
def test_a_wave_without_a_real_value_leaks_no_warning():
    with pytest.raises(eqcheck.Error):
        eqcheck.quadrature(r"e^{-x^2} \sqrt{J_0(x) - 2}", "x: real", digits=6, timeout=1)
