"""Families of vectors with nothing declared, as textbooks of machine learning write them."""

import pytest

import eqcheck

CLAIMS = [
    r"\sum_{n=1}^N (\mathbf{x}_n - \frac{@}{N} \sum_{n=1}^N \mathbf{x}_n) = 0",
    r"\frac{\partial}{\partial \beta_j} \sum_i x_i^T \beta = @ \sum_i x_{ij}",
    r"\frac{\partial}{\partial \beta_j} \sum_{i=1}^n \mathbf{x}_i^T \boldsymbol\beta = @ \sum_{i=1}^n x_{ij}",
]


@pytest.mark.parametrize("claim", CLAIMS)
def test_an_index_is_no_size_and_a_second_one_picks_an_entry(claim):
    assert eqcheck.verify(claim.replace("@", "1")).status == "proved"
    assert not eqcheck.verify(claim.replace("@", "2"))
