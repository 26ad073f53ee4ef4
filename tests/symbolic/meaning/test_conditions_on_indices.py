"""A relation with a condition on its indices holds only where that condition does."""

import pytest

import eqcheck


@pytest.mark.parametrize(
    ("claim", "let"),
    [
        ("A_{11} = 0", ["A: matrix(n,n)", r"A_{ij} = 0, i \ne j"]),
        ("A_{11} = 0", ["A: matrix(n,n)", r"A_{ij} = 0 \quad \forall i \ne j"]),
        ("A = 0", ["A: matrix(n,n)", r"A_{ij} = 0 \text{ for all } i \ne j"]),
        ("A = 0", ["A: matrix(n,n)", r"A_{ij} = 0 \text{ where } i > j"]),
        ("x_1 = 0", ["x: vector(n)", r"x_i = 0 \text{ for } i > k", "k: dimension"]),
        ("x_1 > 0", ["x_i: real for i in 1..n", "x_i > 0, i > 1"]),
        ("A_{11} = 0", ["A: matrix(n,n)", r"\forall i \ne j: A_{ij} = 0"]),
        ("A = 0", ["A: matrix(n,n)", r"A_{ij} = 0 \text{ for } i > j \text{ or } j > i + 1"]),
        ("x_1 = 1", ["x: vector(n)", r"x_i = i, 2 \le i \le n"]),
        ("x_n > 0", ["x: vector(n)", r"x_i > 0 \text{ for } 1 \le i \le k", "k: dimension", r"k \le n"]),
        ("x = 0", ["x, y: vector(4)", r"x_i = 0 \text{ if } y_i > 0"]),
        (r"x_i \ge x_j \implies x_j \ge x_i", ["x: vector(n)"]),
        (r"x_i = x_j \text{ if } x_i \le x_j", ["x_i: real for i in 1..n"]),
    ],
)
def test_the_other_entries_stay_free(claim, let):
    assert eqcheck.verify(claim, let, repair=False).status in ("refuted", "undecided")


@pytest.mark.parametrize(
    ("claim", "let"),
    [
        ("A = A^T", ["A: matrix(n,n)", r"A_{ij} = 0, i \ne j"]),
        (r"\sum_{i=1}^n p_i = 1", [r"p_i = 1/n, 1 \le i \le n"]),
        (r"x_i > 0, i \ne j \implies \delta_{ij} x_i = 0", ["x: vector(n)"]),
        (r"A_{ij} > 0, i \ne j \implies A_{ij}^3 > 0", ["A: matrix(n,n)"]),
        ("x_2 > 0", ["x: vector(3)", "x_i > 0, i > 1"]),
        (r"x_i \ge x_j \implies x_i^3 \ge x_j^3", ["x: vector(n)"]),
    ],
)
def test_the_chosen_entries_are_restricted(claim, let):
    assert eqcheck.verify(claim, let, repair=False).status in ("proved", "tested")
