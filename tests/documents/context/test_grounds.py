"""What may confirm a step, what may only excuse it, and when a failure is not the author's."""

from pathlib import Path

import pytest
from support.manuscripts import document, outcomes, verdicts

from eqcheck.documents.context import plan
from eqcheck.documents.context.text.statements import MOST_SIGNS

REALS = "a, b, c, x, y: real"
MATRICES = "A, B: matrix(n, n)\nu, v: vector(n)"
SAMPLE = "x_i, e_i: real for i in 1..n"

# fmt: off
NOT_CONFIRMED = {
    "no remark mends an inequality that points the wrong way": (
        r"$$a^2 + b^2 \le 2 a b \quad \text{(for small $a$)}$$", REALS, "suspect"),
    "the prose restates it with a term moved": (
        r"$$(a+b)^2 = a^2 + b^2$$ where we used $(a+b)^2 - a^2 = b^2$.", REALS, "suspect"),
    "a let that is for something else": (
        r"Let $a$ be real and note that $(a+b)^2 = a^2+b^2$. $$c (a+b)^2 = c a^2 + c b^2$$", REALS, "suspect suspect"),
    "a false inequality in the prose": (
        r"Since $a^2 + b^2 \ge (a+b)^2$, $$2 (a+b)^2 \le 2 a^2 + 2 b^2$$", REALS, "undecided"),
    "the prose restates it": (
        r"Since $(a+b)^2 = a^2 + b^2$, we have $$b^2 + a^2 = (b+a)^2$$", REALS, "suspect refuted"),
    "it is a multiple of a false identity": (
        r"Since $(A B)^T = A^T B^T$, $$s = u^T (A B)^T v = u^T A^T B^T v$$", MATRICES, "suspect definition suspect"),
    "it uses what is to be shown": (
        r"We will show that $A u = v$. Now $$s = u^T A u = u^T v$$", MATRICES, "definition undecided"),
    "it uses what is concluded from it": (
        r"$$s = u^T A u = u^T v$$ Hence $A u = v$.", MATRICES, "definition undecided"),
    "a theorem whose proof ends in a slip": (
        "**Theorem:** $$s = a a + b b$$\n\n**Proof:** $$s = (a + b)^2 = a^2 + b^2$$", REALS,
        "undecided definition refuted"),
    "it ends as its theorem does": (
        "**Theorem:** $$s = 2 a$$\n\n**Proof:** $$s = a + m = 2 a$$", REALS, "definition definition undecided"),
    "it holds for a value given in passing": (
        r"With unit scale $c = 1$, $$g(x) = x$$ Going back, $$s = c^2 x = c^3 x$$", REALS,
        "definition definition suspect"),
    "it is proportional in a variable that it lacks": (
        r"$$p(D|t) \propto t^2$$ Hence $$p(D|t) \propto t^3$$", "t: positive", "definition suspect"),
    "a posterior with the wrong prior": (
        r"$$p(t|y) \propto t^y e^{-t}$$ Hence $$p(t|y) \propto t^y e^{-2t}$$", "t, y: positive", "definition refuted"),
    "only its constant is wrong": (
        r"$$p(t) = e^{-t} \propto 3 e^{-t} = 3 / e^t$$ $$p(x) \propto e^{-x}$$ So $$p(x) = e^{-x}$$"
        r" That is, $$p(x) = 2 e^{-x}$$", "t, x: positive", "definition holds holds definition definition refuted"),
    "such that leads to a derivation": (
        r"$$s = a + b$$ such that $$s^2 - b^2 = a^2 - 2 a b = a (a - 2 b)$$", REALS, "definition refuted holds"),
    "a remark in the display restates it": (
        r"$$s = (a+b)^2 = a^2 + b^2 \quad \text{since } (b+a)^2 = a^2 + b^2$$", REALS,
        "definition suspect refuted"),
    "a theorem differs from the end of its proof": (
        "**Theorem:** $$s = a + b$$\n\n**Proof:** $$s = \\unknown{a} = a - b$$", REALS,
        "refuted definition unreadable"),
    "a constant is no new name": (
        r"$$\Gamma(1/2) = \pi$$", "", "refuted"),
}
CONFIRMED = {
    "a relation between different names that the prose gives": (
        r"Since $(a+b)^2 = a^2 + c$, we have $$s = (b+a)^2 = c + a^2$$", REALS, "definition holds"),
    "a property of a matrix": (
        r"Since $A^{-1} = A^T$, $$u^T A^T A u = u^T u$$", MATRICES, "holds"),
    "a parameter with the density's own letter": (
        r"$$p(y|p) = (y + 1) p^y$$ Hence $$p(y|p) \propto p^y$$", "p, y: positive", "definition holds"),
    "arguments that label cases": (
        r"$$L(m_1) = a + b$$ Next, $$L(m_0) = a$$ So $$s = L(m_1) - L(m_0) = b$$", REALS,
        "definition definition definition holds"),
    "a sum is taken to have terms": (
        r"$$\sum_{i=0}^{n-m} {n-m \choose i} a^i = (1 + a)^{n-m}$$", "n, m: natural\na: positive", "holds"),
    "an identity matrix is no new name": (
        r"Choose $A$ such that $$A B A^T = I_n$$ Also, $$(I_n - B) u = u - B u$$", MATRICES, "definition holds"),
    "a reason in the next display": (
        r"$$s = u^T A u = u^T v$$ because it holds that $$A u = v$$", MATRICES, "definition holds definition"),
    "an assumption of any form": (
        r"Suppose that $A B = B A$. Then $$(A + B)^2 = A^2 + 2 A B + B^2$$", MATRICES, "holds"),
    "a reason that follows": (
        r"$$s = u^T A u = u^T v$$ because $A u = v$.", MATRICES, "definition holds"),
    "a value that is assumed": (
        r"Let $c = 1$. $$g(x) = x$$ Also, $$s = c^2 x = c^3 x$$", REALS, "definition definition holds"),
    "a definition outlasts a special case": (
        "$$f(x) = x^a$$\n\n1) For the flat curve, $$f(x) = 1$$\n\n2) In general, $$f'(x) = a x^{a-1}$$",
        "x, a: positive", "definition undecided holds"),
    "an identity matrix is no unknown covariance": (
        r"Let $Z \sim \mathcal{N}(0, I_n)$. $$A I_n u = A u$$", MATRICES, "holds"),
    "the law of a declared vector's entries": (
        r"$$u_i \sim \mathcal{N}(0, 1), \quad i = 1, \dots, n$$ $$u^T u = \sum_{i=1}^n u_i^2$$", MATRICES,
        "definition holds"),
    "a density defined in mid-chain": (
        r"$$L = p(y|t) = t^y$$ So $$p(y|t) \, t = t^{y+1}$$", "t, y: positive", "definition definition holds"),
    "a sum that the text sets to zero": (
        r"$$\sum_{i=1}^n e_i = \sum_{j=1}^n e_j = 0$$ So $$s = \sum_{i=1}^n (x_i + e_i) = \sum_{i=1}^n x_i$$", SAMPLE,
        "holds undecided definition holds"),
}
NO_ALARM = {
    "a special case that only words name": (
        r"$$g(x) = e^{-(x - a)^2 / b^2} / b$$ and, with unit variance, this reads $$g(x) = e^{-(x - 2 b)^2}$$",
        REALS, "definition undecided"),
    "blocks that may be each other's transpose": (
        r"Let $$B = c S_{12}$$ Then $$u = S_{12} c S_{21} = B S_{12} = S_{21} c S_{12}$$", REALS,
        "definition definition undecided undecided"),
    "superscripts that number two agents": (
        r"One gets $$y^1 = s$$ and the other $$y^2 = 1 - s$$", REALS, "definition undecided"),
    "a function that is never defined, in the middle of a chain": (
        r"$$s = 4 x = 2 g(x) = 3 x + x$$", REALS, "definition undecided undecided"),
    "a function that is defined later, for something else": (
        r"$$s = 4 x = 2 g(x) = 3 x + x$$ Now another example. Let $$g(x) = x^2$$", REALS,
        "definition undecided undecided definition"),
    "an inequality that a remark restricts": (r"$$a^2 \le a \quad \text{(for small $a$)}$$", REALS, "undecided"),
    "a condition that joins two named quantities": (
        r"This leads to the condition $$s = a / x = t = a x$$", REALS, "definition definition definition"),
    "a composed map that is applied": (
        r"Let $h = a b$. Then $$h(x y) = h(x) h(y)$$", REALS, "undecided"),
    "a total that every split shares": (
        r"$$t = x_i + e_i$$ So $$s = \sum_{i=1}^n (x_i + e_i) = n t$$", SAMPLE, "definition definition undecided"),
    "a case that has no value yet": (
        r"$$L(m_1) = a + b$$ So $$s = L(m_1) - L(m_0) = b$$", REALS, "definition definition undecided"),
    "a constant function at another label": (
        r"$$L(m) = a + b$$ So $$s = L(m_1) + b = 2 a + 2 b$$", REALS, "definition definition undecided"),
    "a stale value behind one that cannot be read": (
        r"$$s = a + b$$ So $$s = \unknown{a} - b$$ Hence $$s = a - b$$", REALS, "definition unreadable undecided"),
    "a matrix and its eigenvalues": (
        r"$$s = \operatorname{tr}(\Lambda) = \sum_i \lambda_i$$",
        "\\Lambda: diagonal(n)\n\\lambda_i: real for i in 1..n", "definition undecided"),
    "names traded for others": (
        r"$$s = \det(A) = \prod_i \lambda_i$$", MATRICES + "\n\\lambda_i: real for i in 1..n", "definition undecided"),
    "a step that ends in a name": (
        r"$$s = A u = v$$", MATRICES, "definition undecided"),
    "a general rule beside a particular law": (
        r"$$X \sim \mathcal{N}(\mu_1, 1)$$ Recall $$E[(X - \mu)^2] = \mathrm{Var}(X)$$", r"\mu, \mu_1: real",
        "definition undecided"),
    "a name that its subscripted forms have introduced": (
        r"Take $\lambda_1 = \lambda_2$. $$s = c A u = c \lambda u$$", MATRICES + "\nc: real", "definition undecided"),
    "but one name for another is still a slip": (
        r"$$s = (a + b)^2 - b^2 = a^2 + 2 a c$$", REALS, "definition refuted"),
}
# fmt: on
CASES = NOT_CONFIRMED | CONFIRMED | NO_ALARM


@pytest.mark.parametrize("name", CASES)
def test_statuses(name: str, tmp_path: Path) -> None:
    text, side, expected = CASES[name]
    assert outcomes(tmp_path, text, side) == expected


def test_a_step_that_rests_on_a_mere_statement_names_it(tmp_path: Path) -> None:
    (verdict,) = verdicts(tmp_path, *NOT_CONFIRMED["the prose restates it with a term moved"][:2])
    assert "`(a+b)^2 - a^2 = b^2`" in verdict.doubts[0].message


@pytest.mark.parametrize("claim", [r"s = x + 1 = \frac{a + b}{c + d} + e^{a}", "s = A u = c u"])
def test_a_rewritten_side_is_no_small_edit(claim: str, tmp_path: Path) -> None:
    assert outcomes(tmp_path, f"$${claim}$$") == "definition undecided"


def test_a_display_past_the_limit_is_refused_whole(tmp_path: Path) -> None:
    text = "$$x" + " = x" * MOST_SIGNS
    assert len(plan(document(tmp_path, text + "$$")).jobs) == MOST_SIGNS
    (verdict,) = verdicts(tmp_path, text + " = x$$")
    assert verdict.status == "unreadable" and "limit" in verdict.reason


def test_an_assumption_in_a_comment_ends_with_its_name(tmp_path: Path) -> None:
    declared = "<!-- eqcheck: x: real -->\n"
    text = f"{declared}<!-- eqcheck: x > 1 -->\n$$|x| = x$$\n\n{declared}$$|x| = x$$"
    assert outcomes(tmp_path, text) == "holds refuted"


@pytest.mark.parametrize("remark", [r"\text{(by expanding)}", r"\text{since } c = 2 b", r"\text{for } a > 0"])
def test_a_chain_goes_on_past_a_remark(remark: str, tmp_path: Path) -> None:
    text = rf"$$(a+b)^2 &= a^2 + 2ab + b^2 \quad {remark} \\ &= a (a + b) + b^2$$"
    assert outcomes(tmp_path, text, REALS).startswith("holds refuted")


@pytest.mark.parametrize("gradient", [r"\nabla J", r"\nabla J(u)"])
def test_a_gradient_is_that_of_the_function_and_not_of_its_value_elsewhere(tmp_path, gradient):
    text = rf"$$J(u) = u^T A u$$ $$J(u + v) = (u + v)^T A (u + v)$$ $${gradient} = (A @ A^T) u$$"
    assert outcomes(tmp_path, text.replace("@", "+"), MATRICES) == "definition holds holds"
    assert outcomes(tmp_path, text.replace("@", "-"), MATRICES) == "definition holds refuted"


def test_a_transposed_scalar_does_not_make_matrices_of_bold_vectors(tmp_path):
    text = r"$$\mathbf{w}^T \mathbf{H} \mathbf{v} = (\mathbf{w}^T \mathbf{H} \mathbf{v})^T$$"
    assert "\\mathbf{w}: vector(n)" in verdicts(tmp_path, text)[0].defaults


def test_a_density_may_be_over_a_member_that_a_formula_defines(tmp_path):
    side = "m: vector(p)\nD: patterns(p)\nm_d = d / m for d in D\n[1]\ndensity over m_d"
    text = r"$$f(m_d) = (@ \pi)^{-|d|/2} \exp(-m_d^T m_d / 2) \tag{1}$$"
    assert outcomes(tmp_path, text.replace("@", "2"), side).endswith("holds")
    assert outcomes(tmp_path, text.replace("@", "4"), side).endswith("refuted")


def test_the_variable_of_a_derivative_is_not_taken_for_a_size(tmp_path):
    text = r"$$\mathbf{E}^{-1}$$ $$\left. \frac{\partial \mathbf{E}}{\partial m} \right|_{m = c} = 0$$"
    assert "holds" not in outcomes(tmp_path, text)


def test_a_garbled_display_does_not_make_scalars_of_matrices(tmp_path):
    text = r"$$\mathrm{tr}(A^{-1} B^{-1}) = 1 + A + B$$ $$S = A B^T = B^T A$$"
    assert not outcomes(tmp_path, text).endswith("holds")


def test_a_capital_among_matrices_commutes_only_if_it_is_a_count(tmp_path):
    assert outcomes(tmp_path, "$$S = A B^T = B^T A$$") == "definition undecided"
    assert outcomes(tmp_path, "$$S = N B^T B = B^T B N$$") == "definition holds"
