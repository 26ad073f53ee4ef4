"""Unicode means what its LaTeX does."""

import unicodedata

import pytest

import eqcheck
from eqcheck.symbolic.reading import read_claims

SAME = [
    ("𝐱ᵀ𝐲 ≦ ‖𝛍‖²", r"\mathbf{x}^T \mathbf{y} \le \|\bm\mu\|^2"),
    (
        "𝜇 + µ + 𝜖 + ε = 𝜙 + φ + ϱ + ς + 𝜆",
        r"\mu + \mu + \epsilon + \varepsilon = \phi + \varphi + \varrho + \varsigma + \lambda",
    ),
    ("Α + ο + ∆ + ℏ = 𝔤 + 𝖠", r"A + o + \Delta + \hbar = \mathfrak{g} + \mathsf{A}"),
    ("ȳ + x̄ + β̂₁ ≠ ẋ + ñ", r"\bar{y} + \bar{x} + \hat\beta_1 \ne \dot{x} + \tilde{n}"),
    ("A’ + A‘ + Aʹ + A´ = A⁻ᵀ", "A' + A' + A' + A' = A^{-T}"),
    ("f″(x) = f”(x)", "f''(x) = f''(x)"),
    ("½ x¹⁰ = √12 + √(x + 1) + ∛x", r"\frac{1}{2} x^{10} = \sqrt{12} + \sqrt{x + 1} + \sqrt[3]{x}"),
    ("⌊a⌋ — ∣a∣ ∙ b ≥ ⅇ^a", r"\lfloor a \rfloor - |a| \cdot b \ge e^a"),
    ("a\u200c +\u2060 b\u00ad\u00a0=\ufeff \\alpha\u200bx", r"a + b = \alpha x"),
    ("（a＋b）＝c", "(a + b) = c"),
]


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize(("typed", "latex"), SAME)
def test_a_formula_is_read_like_its_latex(typed, latex, form):
    assert read_claims(unicodedata.normalize(form, typed)) == read_claims(latex)


@pytest.mark.parametrize("typed", ["\ufeffxᵢ:\u200b positive\u00a0for i ∈ 1…n", "x_i： positive for i in 1..n\t# note"])
def test_a_declaration_is_read_like_its_latex(typed):
    assert read_claims("x_1 > 0", typed) == read_claims("x_1 > 0", "x_i: positive for i in 1..n")


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_an_accent_in_a_word_stays_a_letter(form):
    name = unicodedata.normalize(form, r"\text{Größe}")
    assert eqcheck.verify(f"{name} > 0", r"\text{Größe}: positive")


@pytest.mark.parametrize(("claim", "status"), [("х + x = 2x", "undecided"), ("٣ = 3", "unreadable")])
def test_a_strange_character_is_named(claim, status):
    verdict = eqcheck.verify(claim)
    assert verdict.status == status
    assert unicodedata.name(claim[0]) in verdict.reason
