"""What `quadrature` promises besides the value: its errors, its refusals, and what it leaves alone."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import flint
import mpmath
import numpy as np
import pytest
from support.known_integrals import FAMILIES, draw_case, mp

import eqcheck
from eqcheck.numeric.point import Point
from eqcheck.numeric.quadrature import blackbox, integrate
from eqcheck.numeric.quadrature.program.balls import constants
from eqcheck.numeric.quadrature.program.integrand import Integrand
from eqcheck.numeric.quadrature.program.terms import apply, exp, variable
from eqcheck.numeric.quadrature.regions.roots import real_roots
from eqcheck.numeric.quadrature.rules.audit import true_peaks
from eqcheck.numeric.quadrature.rules.panels import gauss_nodes
from eqcheck.numeric.quadrature.rules.peaks import scattered_starts
from eqcheck.symbolic.deadline import NEVER, Deadline
from eqcheck.symbolic.errors import OutOfTime
from eqcheck.symbolic.reading import read_kernel


@pytest.mark.parametrize("seed", range(3 * len(FAMILIES)))
def test_the_true_error_never_exceeds_the_stated_one(seed: int) -> None:
    case = draw_case(seed)
    found = eqcheck.quadrature(case.family.kernel, case.family.over, case.let, case.at, case.digits)
    assert abs(case.value - found.value) <= found.error <= abs(case.value) * mp.mpf(10) ** -case.digits


def test_a_kernel_that_cancels_gives_zero_with_an_absolute_error() -> None:
    found = eqcheck.quadrature(r"x e^{-x^2}", "x: real")
    assert found.value == 0
    assert 0 < found.error <= 1e-30
    assert "absolute value" in found.method


def test_a_value_too_small_to_find_is_not_called_zero() -> None:
    with pytest.raises(eqcheck.NotConverged, match="cancels") as caught:
        eqcheck.quadrature(r"e^{-x^2} \cos(100 x)", "x: real", digits=3, timeout=1)
    assert caught.value.estimate.value == 0 < mp.exp(-2500) <= caught.value.estimate.error


def test_an_edge_found_for_one_integral_does_not_bring_its_deadline_to_the_next() -> None:
    x = variable(0)
    (root,) = real_roots(x - apply("cos", x), x, 0.5, 1, deadline := Deadline.after(30))
    deadline.charge(30e6)
    assert abs(float(constants([root], 100)[0]) - float(mp.findroot(lambda t: t - mp.cos(t), 1))) < 1e-15


def test_digits_out_of_reach_are_refused_with_advice() -> None:
    with pytest.raises(eqcheck.NotConverged, match="digits=None"):
        eqcheck.quadrature(r"e^{-(x^T x)^2}", "x: vector(7)")


def test_sampling_states_a_statistical_error() -> None:
    found = eqcheck.quadrature(r"e^{-(x^T x)^2}", "x: vector(6)", digits=None)
    assert "statistical" in found.method
    assert abs(mp.pi**3.5 / 8 - found.value) <= 2 * found.error < 0.05 * found.value


def test_a_hard_integral_is_declined_with_an_estimate() -> None:
    with pytest.raises(eqcheck.NotConverged) as raised:
        eqcheck.quadrature(r"\frac{1}{x (\log x)^{1.1}}", r"x: interval(e, \infty)")
    estimate = raised.value.estimate
    assert isinstance(estimate, eqcheck.Integral)
    assert abs(estimate.value - 10) < 0.01


def test_running_out_of_time_is_not_converging() -> None:
    with pytest.raises(eqcheck.NotConverged, match="time"):
        eqcheck.quadrature(r"\frac{1}{1-xyz}", "x, y, z: interval(0, 1)", digits=30, timeout=0.05)


def test_the_deadline_is_heeded_while_a_long_rule_is_built() -> None:
    box = np.zeros((1, 1)), np.ones((1, 1)), np.array([[20_000]])
    with pytest.raises(OutOfTime):
        gauss_nodes(*box, Deadline.after(0))


@pytest.mark.parametrize(
    ("kernel", "over", "options", "message"),
    [
        (r"\sqrt{x}", "x: interval(-1, 1)", {}, "no real value"),
        (r"\frac{1}{k^2}", "k: natural", {}, "k = 0"),
        (r"\frac{2^{-k}}{k-500}", "k: natural", {}, "k = 500"),
        (r"(-1)^{k/2} 2^{-k}", "k: natural", {}, "k = 1"),
        (r"1", ["x, y: interval(0, 1)", "x + y = 1"], {}, "no volume"),
        (r"1", "Q: orthogonal(2)", {}, "no measure"),
        (r"e^{-x^T x}", "x: vector(500)", {}, "200 variables"),
        (r"e^{-x^2}", "x: real", {"digits": 0}, "digits"),
        (r"e^{-x^2}", "x: real", {"engine": "scipy"}, "engine"),
    ],
)
def test_bad_input(kernel: str, over: Any, options: dict[str, Any], message: str) -> None:
    with pytest.raises(eqcheck.InputError, match=message):
        eqcheck.quadrature(kernel, over, **options)


def test_progress_rises() -> None:
    seen: list[float] = []
    eqcheck.quadrature(r"e^{-x^4-y^4-xy}", "x, y: real", digits=12, progress=lambda done, _: seen.append(done))
    assert seen == sorted(seen)
    assert 0 <= seen[0] < seen[-1] <= 1


def test_threads_agree_and_precision_is_left_as_found() -> None:
    before = flint.ctx.prec, mpmath.mp.prec

    def run(digits: int) -> Any:
        return eqcheck.quadrature(r"\Gamma(x)^{-1}", "x: positive", digits=digits).value

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(run, (10, 40, 25))) == [run(10), run(40), run(25)]
    assert (flint.ctx.prec, mpmath.mp.prec) == before


def test_inner_integrals_are_flattened_and_keep_their_orientation() -> None:
    kernel = read_kernel(r"x \int_1^x y \, dy", "x: interval(0, 1)")
    found = integrate(kernel, Point({}), 20, NEVER)
    assert abs(mp.mpf(-1) / 8 - found.value) <= found.error


def test_rounding_noise_is_not_taken_for_a_peak() -> None:
    x, y = variable(0), variable(1)
    nothing = apply("cosh", x + y) ** 2 - apply("sinh", x + y) ** 2 - 1
    integrand = Integrand(exp(nothing * 1000 - x**2 - y**2), [x, y], NEVER)
    assert abs(true_peaks(integrand, scattered_starts(2, 12), NEVER)[0].height) < 0.01


def test_black_box_with_two_peaks() -> None:
    def log_density(points: Any) -> Any:
        return np.logaddexp(-np.square(points).sum(axis=1), -np.square(points - 50).sum(axis=1) / 4)

    peaks = blackbox.find_peaks(log_density, np.array([[1.0, 1, 1], [45, 45, 45]]), NEVER)
    found = blackbox.log_integral(log_density, peaks, 9, NEVER)
    assert abs(mp.log(9 * mp.pi**1.5) - found.value) <= found.error <= 1e-9
