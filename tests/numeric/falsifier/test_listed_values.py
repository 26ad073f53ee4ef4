"""Entries that are declared to lie in a finite set take all its values."""

import pytest

import eqcheck


@pytest.mark.parametrize("values", [r"\{-1, 1\}", r"\{7, 100\}"])
@pytest.mark.parametrize("size", [2, 3, 5, 8])
def test_two_entries_need_not_be_equal(values, size):
    assert eqcheck.verify("x_1 = x_2", rf"x \in {values}^{size}", repair=False).status == "refuted"


def test_signs_have_the_length_of_their_number():
    assert eqcheck.verify(r"x^\top x = 5", r"x \in \{-1, 1\}^5")
