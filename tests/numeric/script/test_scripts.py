"""A witness's script computes both sides itself, needs no eqcheck, and fails if the sides agree."""

import subprocess
import sys

import pytest
import sympy

import eqcheck
from eqcheck.claims.verify import judge_text
from eqcheck.integrals.density import judge_density
from eqcheck.numeric.evaluation.spectra import FUNCTIONS_OF_SPECTRA
from eqcheck.symbolic.deadline import NEVER
from eqcheck.symbolic.declarations import declare
from eqcheck.symbolic.functions import FUNCTIONS

SQUARE = ["A, B: matrix(n, n)", "x: vector(n)"]


def refuted(claim, let=(), over=()):
    verdict = judge_text(claim, declare(let), over, NEVER, repair=False)
    assert verdict.status == "refuted"
    return verdict


def run(script):
    names = {}
    exec(script, names)
    return names


@pytest.mark.parametrize(
    ("claim", "let"),
    [
        (r"\det(A + B) = \det A + \det B", SQUARE),
        (r"\sum_i \sum_j y_{ij} = k", "y_{ij}: real for i in 1..k, j in 1..n_i"),
        (r"\sum_{d \in D} (d / x)' (d / x) = x' x", ["D: patterns(n)", "x: vector(n)"]),
        (r"\operatorname{tr}\left(\frac{\partial}{\partial A} x' A A x\right) = 2 x' x", SQUARE),
        (r"\frac{\partial}{\partial z_j} \sum_i z_i^2 = z_j", "z_i: real for i in 1..n"),
        (r"\frac{d}{dt} f(t)^2 = 2 f'(t)", "t: real"),
        (r"\operatorname{tr}((S + T)^{1/2}) = \operatorname{tr}(S^{1/2} + T^{1/2})", "S, T: spd(2)"),
        (r"\|x\|_2 \le 2 \|x\|_\infty", SQUARE),
        (r"\begin{cases} t & t > 0 \\ 1/t & \text{otherwise} \end{cases} = t", "t: real"),
        (r"\int_0^1 \min(t, 1 - t) \, dt = 1", ()),
        (r"\int_0^1 t^{-0.99} \, dt = 99", ()),
        (r"\int_{-\infty}^\infty e^{-(t - 1000)^2} \, dt = 1", ()),
        (r"\sum_{k=1}^\infty k^{-3/2} = 2.7", ()),
        (r"\frac{d}{dt} t \lfloor t \rfloor = t", "t: real"),
        (r"\sum_{k=0}^\infty q^k = \frac{q}{1 - q}", "q: interval(0, 1)"),
        (r"\lim_{t \to 0} \frac{\sin(2 t)}{t} = 1", ()),
        (r"\mathrm{Var}(X + Y) = 1", [r"X \sim N(0, 1)", r"Y \sim N(0, 2)"]),
        (r"\arg\max_t -(t - a)^2 = 2 a", "t, a: real"),
        (r"\mathrm{left} = \mathrm{print} + \lambda", r"\mathrm{left}, \mathrm{print}, \lambda: real"),
    ],
)
def test_the_script_reaches_the_witness_by_its_own_arithmetic(claim, let):
    verdict = refuted(claim, let)
    found = run(verdict.script())
    for side in ("left", "right"):
        assert float(found[side]) == pytest.approx(float(sympy.Rational(getattr(verdict.witness, side))), rel=1e-5)


@pytest.mark.parametrize(
    ("claim", "let", "over"),
    [
        (r"\operatorname{vec}(A B) = (A \otimes I) \operatorname{vec}(B)", SQUARE, ()),
        (r"S^2 \ge S", "S: spd(n)", ()),
        (r"t^2 > 0", "t: real", ()),
        (r"e^{-(t - a)^2} \propto e^{-t^2}", "t, a: real", "t"),
        (r"\cos t = 1 - \frac{t^2}{2} + O(t^5)", "t: real", ()),
        (r"\tanh(100) = 1", (), ()),
        (r"(10^9)! = 10^9", (), ()),
        (r"2^k = k!", ["k: natural", "k > 10^9"], ()),
        (r"2^{2000} + 1 = 2^{2000}", (), ()),
        (r"\binom{10^9}{10^8} = 1", (), ()),
    ],
)
def test_the_script_runs_and_prints(claim, let, over, capsys):
    run(refuted(claim, let, over).script())
    assert "left" in capsys.readouterr().out


def test_a_density_is_integrated_afresh():
    verdict = judge_density(r"e^{-x' x}", declare(()), "x: vector(2)", NEVER, repair=False)
    assert float(run(verdict.script())["left"]) == pytest.approx(3.14159, rel=1e-3)


def test_the_assertion_fails_where_the_sides_agree():
    script = refuted(r"\sin(t)^2 + \cos(t)^2 = 2", "t: real").script()
    with pytest.raises(AssertionError, match="agree"):
        run(script.replace("right = Integer(2)", "right = Integer(1)"))


def test_the_script_needs_no_eqcheck():
    script = eqcheck.verify("A B = B A", SQUARE).script()
    start = "import sys; sys.modules['eqcheck'] = None; exec(sys.stdin.read())"
    done = subprocess.run([sys.executable, "-c", start], input=script, capture_output=True, text=True, check=True)
    assert "right =" in done.stdout


def test_every_function_of_the_table_has_a_spelling():
    unspelled = {row.name for row in FUNCTIONS.values() if not (row.definition or row.sympy or row.code.sympy)}
    assert {name for name in unspelled if not FUNCTIONS[name].lifts} <= FUNCTIONS_OF_SPECTRA.keys()


def test_a_power_that_would_never_end_is_refused():
    with pytest.raises(eqcheck.Error, match="exponent"):
        refuted("t^{9^{9^9}} = t", "t: positive").script()
