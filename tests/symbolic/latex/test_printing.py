"""Printing and then reading gives the same tree."""

from random import Random

import pytest
from support.trees import DECLARATIONS, GIVENS, random_expression

from eqcheck.numeric.falsifier import Refutation, falsify
from eqcheck.symbolic.deadline import NEVER
from eqcheck.symbolic.declarations import declare
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.meaning.unfold import unfold_calls
from eqcheck.symbolic.problem import Claim
from eqcheck.symbolic.reading import readings

MORE = (
    "d: pattern(n)",
    r"\mathcal{D}: patterns(n)",
    r"b_d: vector(|d|) for d in \mathcal{D}",
    r"\sigma^2: positive",
    r"\mathbf{q}: vector(n)",
    r"Z \sim \mathcal{N}(x, a)",
    "g(t) = t^3",
)


def first_step(text, let):
    return next(readings(f"{text} = 0", declare(let))).steps[0]


@pytest.mark.parametrize("seed", range(150))
def test_a_random_tree_keeps_its_value_and_then_its_form(seed):
    tree = random_expression(Random(seed))
    read = first_step(latex(tree), DECLARATIONS)
    assert not isinstance(falsify(Claim("=", unfold_calls(tree), read.claim.left, GIVENS), NEVER, True), Refutation)
    assert first_step(latex(read.left), DECLARATIONS).left == read.left


@pytest.mark.parametrize(
    "text",
    [
        r"d / d \rightarrow S",
        r"d \backslash d \leftarrow (d / d \rightarrow S)",
        r"\sum_{d \in \mathcal{D}} d \backslash b_d",
        r"\sigma^4 + \sigma^{-1} - 0.25 \sigma^2",
        r"(\mathbf{q})_1 + (A u)_2 + (A^{-1})_{1,2}",
        r"\begin{pmatrix} A & 0 \\ X^\top & I \end{pmatrix}",
        r"(A \otimes S) \operatorname{vec}(A \odot S)",
        r"\|X\|_F + \|u\| + \|A\|_2 + \|u\|_\infty",
        r"\begin{cases} x & x > 0 \text{ and } y \le 1 \\ -x & \text{else} \end{cases}",
        r"\int_0^a t^2 \, dt + \prod_{j=1}^n (1 + z_j)",
        r"\lim_{t \to 0^+} t \log t - x",
        r"\mathbb{E}[Z^2] + g'(x) + f(x, y)",
        r"\binom{n}{2} + n! + \Gamma_n(a) + K_a(a) + {}_2F_1(1, 2; 3; x) + \psi^{(2)}(a)",
        r"\left. t^2 \right|_{t = x} + O(x^2)",
        r"\arg\max_t -(t - x)^2",
        r"1_n^\top u - \left| x - |y| \right| + \lfloor a \rfloor",
    ],
)
def test_written_notation_comes_back_the_same(text):
    tree = first_step(text, DECLARATIONS + MORE).left
    assert tree is not None
    assert first_step(latex(tree), DECLARATIONS + MORE).left == tree
