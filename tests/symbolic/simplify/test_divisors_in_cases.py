"""A simplified formula has a value wherever its input has one."""

import eqcheck


def test_a_divisor_of_one_case_may_vanish_in_another() -> None:
    cases = r"\begin{cases} 1/|x - 7/3| & x > 3 \\ \operatorname{sign}(x - 7/3) & \text{otherwise} \end{cases}"
    assert eqcheck.simplify(cases, "x: real").evaluate({"x": "7/3"}) == 0
