"""A second sense of a notation prevents a false alarm, and excuses no plain slip."""

import pytest

import eqcheck

HOLDS = ("proved", "tested")
FALSE = ("refuted",)
NO_ALARM = ("proved", "tested", "undecided")
OPEN = ("undecided",)


@pytest.mark.parametrize(
    ("claim", "let", "statuses"),
    [
        (r"\langle x | y \rangle = x^T y", [r"x, y: vector(n)"], HOLDS),
        (r"\langle x | A | y \rangle = x^T A y", [r"x, y: vector(n)", r"A, B: matrix(n, n)"], HOLDS),
        (r"\langle x | A y \rangle = \langle A x | y \rangle", [r"x, y: vector(n)", r"A, B: matrix(n, n)"], FALSE),
        (r"\langle x | y \rangle = \langle y | x \rangle", [], NO_ALARM),
        (r"\langle x | y \rangle = x^H y", [r"x, y: complex vector(n)"], HOLDS),
        (r"A \cdot B = \operatorname{tr}(A^T B)", [r"A, B: matrix(n, n)"], HOLDS),
        (r"A \cdot B = \operatorname{tr}(A^T B)", [r"A, B: matrix(m, n)"], HOLDS),
        (r"A \cdot B = B \cdot A", [r"A, B: matrix(n, n)"], FALSE),
        (r"|A|^2 = \operatorname{tr}(A^T A)", [r"A, B: matrix(n, n)"], NO_ALARM),
        (r"|A + B| \le |A| + |B|", [r"A, B: matrix(n, n)"], NO_ALARM),
        (r"|A| \ge 0", [r"A: matrix(n, n)"], FALSE),
        (r"A \begin{bmatrix} 4 \\ 2 \end{bmatrix} = 0", [r"A: matrix(3, 3)"], ("ill-formed",)),
        (r"|2 A| = 2 |A|", [r"A, B: matrix(n, n)"], FALSE),
        (r"|A| = \operatorname{tr}(A)", [r"A, B: matrix(n, n)"], FALSE),
        (r"\log 100 = 2", [], OPEN),
        (r"\log 8 = 3", [], OPEN),
        (r"\log 0.01 = -2", [], OPEN),
        (r"\log 100 = 3", [], FALSE),
        (r"\ln 100 = 2", [], FALSE),
        (r"\log(e^x) = 2x", [r"x: real"], FALSE),
        (r"\log(2 x) = \log 2 \log x", [r"x: positive"], FALSE),
        (r"\begin{bmatrix} 4 \\ 2 \end{bmatrix} = 11", [], OPEN),
        (r"\begin{Bmatrix} n \\ 2 \end{Bmatrix} = 2^{n-1} - 1", [r"n: dimension"], OPEN),
        (r"\begin{bmatrix} n \\ n \end{bmatrix} = \begin{bmatrix} k \\ k \end{bmatrix}", [], OPEN),
        (r"2 \begin{bmatrix} 1 \\ 2 \end{bmatrix} = \begin{bmatrix} 2 \\ 2 \end{bmatrix}", [], FALSE),
    ],
)
def test_the_verdict(claim, let, statuses):
    assert eqcheck.verify(claim, let, repair=False).status in statuses
