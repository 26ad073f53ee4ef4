"""Each kind of slip is undone in the author's own spelling, and what cannot be undone is diagnosed."""

import pytest

import eqcheck

SQUARE = ["A, B, C: matrix(n, n)", "x, y: vector(n)"]
REAL = "a, b, x, y: real"
SAMPLE = ["x_i: real for i in 1..n", r"\bar{x} = \frac{1}{n} \sum_{i=1}^n x_i"]


def verify(claim, let=(), over=()):
    return eqcheck.verify(claim, let, over, timeout=120)


def squeezed(text):
    return "".join(text.split())


# The claim, the slip in it, what the textbooks have in its place, and the declarations.
SLIPS = {
    "sign": (r"(a - b)^2 = a^2 @ 2 a b + b^2", "+", "-", REAL),
    "number": (r"\sum_{k=1}^n k^2 = \frac{n (n + 1) (2 n + 1)}{@}", "3", "6", "n: dimension"),
    "limit": (r"\sum_{i=@}^n (x_i - \bar{x}) = 0", "2", "1", SAMPLE),
    "index": (r"\sum_{j=1}^n 2 @ = n (n + 1)", "n", "j", "n: dimension"),
    "transpose": (r"(A + B C)^\mathrm{T} = A^\mathrm{T} + C^\mathrm{T} B@", "", r"^\mathrm{T}", SQUARE),
    "inverse": (r"(A B)^{-1} = B^{-1} A@", "", "^{-1}", SQUARE),
    "order": (r"(A B)^{-1} = @", "A^{-1} B^{-1}", "B^{-1} A^{-1}", SQUARE),
    "square": (r"\sum_{i=1}^n (x_i - \bar{x})^2 = \sum_{i=1}^n x_i^2 - n \bar{x}@", "", "^2", SAMPLE),
    "exponential": (r"e^a e^b + y = y + @", "(a + b)", r"\exp\left(a + b\right)", REAL),
    "power": (r"\det(c A) = c@ \det(A)", "", "^{n}", [*SQUARE, "c: real"]),
    "power of a number": (r"\det(2 A) = 2@ \det(A)", "", "^{n}", SQUARE),
    "function": (r"\frac{d}{dx} \sin(x^2) = 2 x @(x^2)", r"\sin", r"\cos", REAL),
    "name": (r"\log(u v) = \log u + \log @", "w", "v", "u, v, w: positive"),
    "extra denominator": (r"\int_0^\infty e^{-t^2/2} t \, dt = @", r"\frac{1}{2}", "1", ()),
    "extra reciprocal": (r"n \bar{x} = @ \sum_{i=1}^n x_i", r"\frac{1}{n}", "", SAMPLE),
    "named density": (r"\frac{b^a}{\Gamma(@)} x^{a-1} e^{-b x} = \mathrm{Gam}(x; a, b)", "b", "a", "a, b, x: positive"),
    "missing term": (r"(a + b)^2 = a^2 + b^2@", "", "+ 2 a b", REAL),
    "missing product": (r"(x + y)' (x + y) = x' x + y' y@", "", "+ 2 x' y", SQUARE),
    "brackets": (r"a x + a y + b = a @ + b", "x + y", "(x + y)", REAL),
    "everywhere": (r"\sin(2 x) + \cos(2 x) = 2 \sin @ \cos @ + 1 - 2 \sin^2 @", "y", "x", REAL),
    "direction": (r"a^2 + b^2 @ 2 a b", r"\le", r"\ge", REAL),
    "fraction": (r"\int_0^1 t^2 \, dt = @", "1/2", "1/3", ()),
    "optimum": (r"\arg\min_x (x - a)^2 + (x - b)^2 = \frac{a @ b}{2}", "-", "+", REAL),
    "missing one": (r"\frac{d}{dx} \log(1 + e^x) = \frac{e^x}{@ e^x}", "", "1 +", REAL),
    "late bracket": (r"e^{-a x} e^{-b x} = \exp(-(a + b @)", "x)", ") x", REAL),
    "needless brackets": (r"\frac{\partial}{\partial x} (x' A' y + x' y) = A' @", "(y + y)", "y + y", SQUARE),
    "between two limits": (r"\left[ a t \right]_{0}^{1} = @", "a^2 + 3", "a", REAL),
    "weight pulled out": (
        r"\sum_{i=1}^n w_i (x_i + 1) = @ x_i + \sum_{i=1}^n w_i",
        r"n \sum_{i=1}^n",
        r"\sum_{i=1}^n w_i",
        "w_i, x_i: real for i in 1..n",
    ),
    "decimal": (r"\sqrt{2} \approx @", "1.441", "1.414", ()),
    "series": (r"\sin x = x - \frac{x^3}{@} + O(x^5)", "3", "6", REAL),
    "whole result": (r"\frac{1}{a} + \frac{1}{b} = @", r"\frac{1}{a + b}", r"\frac{a + b}{b a}", REAL),
    "no double superscript": (r"\frac{\partial}{\partial A} \log \det A = @^{-1}", "A", r"(A^\top)", SQUARE),
    "another reading": (
        r"\prod_{i=1}^n e^{x_i} \cdot a b^2 = e^{n \bar{x}} a b@",
        "",
        "^2",
        [*SAMPLE, "a, b: positive"],
    ),
    "shape: transpose": (r"x@ A y = y' A' x", "", "'", SQUARE),
    "shape: identity": (r"A (@ + B) = A + A B", "1", "I", SQUARE),
    "chain: first member": (r"(a @ b)^2 = (a + b) (a + b) = a^2 + 2 a b + b^2", "-", "+", REAL),
    "chain: middle member": (r"(a + b)^2 = a^2 + @ a b + b^2 = (b + a) (a + b)", "3", "2", REAL),
    "chain: carried on": (r"a (a - b) = a a - a b = a^2 @ a b = a^2 @ b a", "+", "-", REAL),
}


@pytest.mark.parametrize("kind", SLIPS)
def test_the_first_fix_undoes_the_slip(kind):
    template, wrong, right, let = SLIPS[kind]
    verdict = verify(template.replace("@", wrong), let)
    assert verdict.status.fails
    assert squeezed(verdict.fixes[0]) == squeezed(template.replace("@", right))


def test_two_slips_are_undone_together():
    verdict = verify(r"(a - b)^3 = a^3 + 3 a^2 b + 3 a b^2 + b^3", REAL)
    assert verdict.fixes[0] == r"(a + b)^3 = a^3 + 3 a^2 b + 3 a b^2 + b^3"
    verdict = verify(r"(a + b)^3 = a^3 + 2 a^2 b + 3 a b^2 - b^3", REAL)
    assert verdict.fixes[0] == r"(a + b)^3 = a^3 + 3 a^2 b + 3 a b^2 + b^3"


def test_a_proportionality_is_repaired():
    verdict = verify(r"e^{-(x - a)^2 / 2} \propto e^{-x^2 / 2 - a x}", REAL, over="x")
    assert verdict.fixes[0] == r"e^{-(x - a)^2 / 2} \propto e^{-x^2 / 2 + a x}"


def test_no_fix_is_trivial():
    verdict = verify("A B = B A", SQUARE)
    assert verdict.fixes == ()
    assert "holds only for n = 1" in verdict.reason


def test_every_fix_holds_and_they_are_the_same_each_time():
    claim = r"\frac{d}{dx} (a - b x)^2 = 2 b (a - b x)"
    fixes = verify(claim, REAL).fixes
    assert len(fixes) > 1
    assert all(verify(fix, REAL) for fix in fixes)
    assert verify(claim, REAL).fixes == fixes


@pytest.mark.parametrize(
    ("claim", "let", "said"),
    [
        (r"x' (c A) x = x' A x", [*SQUARE, "c: positive"], "the sides differ by the factor c"),
        (r"\log(2 e^x) = x + \log(2) + 3", REAL, "the left side minus the right is -3"),
        (r"2 \sigma_x = \sigma_x + \sigma_y", r"\sigma_x: positive", r"\sigma_y is not declared, but \sigma_x is"),
    ],
)
def test_diagnosis(claim, let, said):
    assert said in verify(claim, let).reason


def test_a_similar_name_is_mentioned_only_if_it_helps():
    assert "not declared" not in verify(r"5 \sigma_x = \sigma_x + \sigma_y", r"\sigma_x: positive").reason


def test_no_fix_cancels_what_was_written():
    fixes = verify(r"\frac{a}{b} = \frac{b - x}{b}", REAL).fixes
    assert all(fix.count("b - x") < 2 for fix in fixes)
    assert verify("(x + 1)^2 = 4", REAL).fixes == ()


def test_patterns_are_never_tried_as_operands():
    let = [r"\mathcal{D}: patterns(p)", r"\mu: vector(p)", r"a_d: vector(|d|) for d in \mathcal{D}"]
    claim = r"\sum_{d \in \mathcal{D}} (d / \mu)' a_d = \sum_{d \in \mathcal{D}} @ \mu' (d \backslash a_d)"
    assert squeezed(verify(claim.replace("@", "2"), let).fixes[0]) == squeezed(claim.replace("@", ""))


def test_the_parameters_of_a_declared_law_are_not_places_in_the_claim():
    let = ["a, b: real", r"P \sim \mathcal{N}(a, 1)", r"Q \sim \mathcal{N}(b + 0 + 0 + 0 + 0 + 0 + 0 + 0 + 0 + b, 1)"]
    verdict = verify(r"\mathrm{KL}[P || Q] = (a - 2 b)^2", let)
    assert verdict.fixes[0] == r"\mathrm{KL}[P || Q] = \frac{1}{2} (a - 2 b)^2"


def test_a_side_is_not_cancelled_to_make_it_zero():
    assert verify(r"\int_{-\pi}^{\pi} \cos t \, dt = \pi").fixes[0].endswith("= 0")


def test_a_random_variable_is_edited_only_inside_its_mean():
    let = ["r: positive", r"X \sim \mathrm{Exp}(r)"]
    assert (
        verify(r"\mathrm{E}[X] = \mathrm{E}[X]^2 + \mathrm{Var}(X) = 2 / r^2", let)
        .fixes[0]
        .startswith(r"\mathrm{E}[X^2] =")
    )


def test_the_factor_between_the_sides_is_squared_once():
    reason = eqcheck.verify(r"\operatorname{tr}(A)^2 = 1", "A: spd(n)").reason
    assert reason.partition("differ by the factor")[2].count("^") == 1
