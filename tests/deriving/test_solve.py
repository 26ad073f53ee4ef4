import pytest

from eqcheck import InputError, NoClosedForm, solve, verify

KALMAN = "H: matrix(k, n)", "P: spd(n)", "R: spd(k)", "G: matrix(n, k)"

TASKS = {
    "linear": ("v = r v + q", "v", ("v, q: positive", "r: interval(0, 1)"), r"\frac{q}{1 - r}"),
    "quadratic in its range": ("P^2 = q P + q", "P", ("P, q: positive",), r"\frac{q + \sqrt{q^2 + 4 q}}{2}"),
    "logit": (r"\log \frac{p}{1 - p} = z", "p", ("p: interval(0, 1)", "z: real"), r"\frac{1}{1 + e^{-z}}"),
    "Lambert": ("x e^x = a", "x", ("x, a: positive",), r"\operatorname{LambertW}(a)"),
    "a score": (
        r"\frac{\partial}{\partial b} \sum_{i=1}^n (\log b - b t_i) = 0",
        "b",
        ("b: positive", "t_i: positive for i in 1..n"),
        r"\frac{n}{\sum_{i=1}^n t_i}",
    ),
    "gain": (r"G R = (I - G H) P H^\top", "G", KALMAN, r"P H^\top (H P H^\top + R)^{-1}"),
    "under inverses": ("X^{-1} S X^{-1} = n X^{-1}", "X", ("S, X: spd(p)", "n: positive"), "S / n"),
    "two unknowns": (
        r"\frac{a}{b} = m, \frac{a}{b^2} = v",
        ("a", "b"),
        ("a, b, m, v: positive",),
        r"\begin{pmatrix} m^2 / v \\ m / v \end{pmatrix}",
    ),
}


@pytest.mark.parametrize("task", TASKS)
def test_the_one_solution(task):
    equation, over, let, answer = TASKS[task]
    (solution,) = solve(equation, over, let, timeout=60)
    assert not solution.conditions
    assert verify(f"{solution.latex} = {answer}", let, timeout=60).status in ("proved", "tested")


def test_a_number_that_all_terms_share_is_divided_out():
    (ridge,) = solve(r"2 X^T X b + 2 c b = 2 X^T y", "b: vector(p)", ("X: matrix(n, p)", "y: vector(n)", "c: positive"))
    assert "2" not in ridge.latex


def test_every_solution_comes_with_its_conditions():
    solutions = solve("x^2 = a", "x: real", "a: real")
    assert sorted(each.evaluate({"a": 9}) for each in solutions) == [-3, 3]
    with pytest.raises(InputError, match="holds only if"):
        solutions[0].evaluate({"a": -1})


def test_a_root_that_squaring_adds_is_dropped():
    assert [each.latex for each in solve(r"\sqrt{x + 2} = x", "x: real")] == ["2"]


def test_no_solution_in_the_range():
    assert solve("x + a = 0", "x: positive", "a: positive") == ()


@pytest.mark.parametrize(
    ("equation", "over", "error"),
    [
        (r"\sin x = 0", "x: real", NoClosedForm),
        ("x = x", "x: real", NoClosedForm),
        ("x + 1", "x: real", InputError),
        ("y = 1", "x: real", InputError),
    ],
)
def test_anything_less_than_all_solutions_is_an_error(equation, over, error):
    with pytest.raises(error):
        solve(equation, over)


def test_the_quadratic_formula_is_printed_as_in_a_textbook():
    (root,) = solve("a x^2 + b x = c", "x", "a, b, c, x: positive")
    assert root.latex == r"\frac{\sqrt{b^{2} + 4 a c} - b}{2 a}"


@pytest.mark.parametrize(
    ("equation", "over", "let"),
    [
        ("A X = X A", "X", "A, X: matrix(2, 2)"),  # X = I
        (r"x - \mathbf{1} \mathbf{1}^\top x / n = 0", "x", "x: vector(n)"),  # x = 1
        ("A x = 0", "x", ["A: antisymmetric(3)", "x: vector(3)"]),  # x = 0
    ],
)
def test_a_system_that_is_always_singular_is_not_said_to_have_no_solution(equation, over, let):
    with pytest.raises(NoClosedForm):
        solve(equation, over, let)
