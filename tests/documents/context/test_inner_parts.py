"""An inequality between inner parts carries over to the whole only where the whole increases with them."""

import pytest
from support.manuscripts import outcomes


@pytest.mark.parametrize(
    "claim",
    [
        r"\int_1^0 x \, dx \le \int_1^0 (x + 1) \, dx",  # -1/2 and -3/2
        r"\int_\infty^0 e^{-x} \, dx \le \int_\infty^0 2 e^{-x} \, dx",  # -1 and -2
        r"\int_0^{-1} f(x) \, dx \le \int_0^{-1} (f(x) + 1) \, dx",  # The right side is less by 1.
        r"\int_t^0 f(x) \, dx \le \int_t^0 (f(x) + 1) \, dx",  # It is less by t.
        r"e^{i \pi} a \le e^{i \pi} (a + 1)",  # -a and -a - 1
        r"\exp(i \pi) a \le \exp(i \pi) (a + 1)",
    ],
)
def test_what_turns_an_inequality_round_is_not_dropped(tmp_path, claim):
    assert outcomes(tmp_path, f"$${claim}$$") != "holds"


@pytest.mark.parametrize("limits", ["", "_0^1", r"_0^{2 \pi}", r"_{-\pi}^{\pi}", "_a^b", r"_t^\infty"])
def test_an_integral_that_runs_upwards_keeps_an_inequality(tmp_path, limits):
    claim = rf"\int{limits} \mystery{{x}} \, dx \le \int{limits} (\mystery{{x}} + e^{{-x^2}}) \, dx"
    assert outcomes(tmp_path, f"$${claim}$$") == "holds"
