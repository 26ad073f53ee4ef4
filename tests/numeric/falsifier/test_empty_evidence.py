"""A claim is not tested by points, or by a tolerance, at which it could not have failed."""

import pytest

import eqcheck


@pytest.mark.parametrize("shift", [60, 420, 4620])
def test_a_sequence_need_not_repeat(shift):
    let = [r"a_i: real for i in 1..\infty", "n: dimension"]
    assert eqcheck.verify(f"a_n = a_{{n + {shift}}}", let, repair=False).status == "refuted"


def test_the_identity_is_not_the_only_root_of_the_identity():
    # A turn by 72 degrees is another.
    assert not eqcheck.verify("A = I", ["A: matrix(n, n)", "A^5 = I"], repair=False)


def test_a_power_does_not_magnify_the_rounding_of_its_base():
    # The power is 20,959.16.
    assert not eqcheck.verify(r"10^6 \approx 1.01^{1000}", repair=False)
    assert eqcheck.verify(r"21000 \approx 1.01^{1000}", repair=False)
