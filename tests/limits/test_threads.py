"""The public functions from several threads at once."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import flint
import mpmath
import pytest

import eqcheck
from eqcheck.numeric import quadrature

mp = mpmath.MPContext()
mp.dps = 130
GAUSS = ("e^{-x^2}", "x: real")


def is_root_of_pi(value, digits):
    return abs(mp.sqrt(mp.pi) - value) < 2 * mp.mpf(10) ** -digits


@pytest.fixture
def odd_precisions():
    """And threads that change places far more often than usual."""
    found, interval = flint.ctx.prec, sys.getswitchinterval()
    flint.ctx.prec = 37
    sys.setswitchinterval(1e-4)
    with mpmath.workprec(41):
        yield
    flint.ctx.prec = found
    sys.setswitchinterval(interval)


def test_every_answer_is_right_and_precision_is_left_as_found(odd_precisions, tmp_path):
    paper = tmp_path / "paper.md"
    paper.write_text("<!-- eqcheck: x: real -->\n$$(x + 1)^2 = x^2 + 1$$\n", encoding="utf-8")
    calls = [
        lambda: eqcheck.verify(r"\sin(x)^2 + \cos(x)^2 = 1", "x: real", timeout=None).status == "proved",
        lambda: eqcheck.verify(r"\tanh(100) = 1", timeout=None).status == "refuted",
        lambda: eqcheck.verify(r"\int_0^1 x^x dx = 0.783431", timeout=None).status == "tested",
        lambda: eqcheck.verify_density(*GAUSS, timeout=None).status == "refuted",
        lambda: bool(eqcheck.verify_logpdf(lambda x: -x, "e^{-x}", "x: positive", timeout=None)),
        lambda: is_root_of_pi(eqcheck.closed_form(*GAUSS, timeout=None).evaluate(digits=120), 120),
        lambda: is_root_of_pi(eqcheck.quadrature(*GAUSS, digits=10).value, 10),
        lambda: is_root_of_pi(eqcheck.quadrature(*GAUSS, digits=60).value, 60),
        lambda: is_root_of_pi(eqcheck.quadrature(*GAUSS, digits=20, engine="mpmath").value, 20),
        lambda: [check.status for check in eqcheck.verify_document(paper).checks] == ["refuted"],
    ] * 2
    with ThreadPoolExecutor(6) as threads:
        assert list(threads.map(lambda call: call(), calls)) == [True] * len(calls)
    assert (flint.ctx.prec, mpmath.mp.prec) == (37, 41)


def test_a_slow_integral_in_one_claim_does_not_hold_up_another_thread(odd_precisions, monkeypatch):
    integrate, answers = quadrature.integrate, []

    def slow(*args):
        other = threading.Thread(target=lambda: answers.append(eqcheck.verify(r"\pi > 3", timeout=None)), daemon=True)
        other.start()
        other.join(60)
        assert not other.is_alive()
        return integrate(*args)

    monkeypatch.setattr(quadrature, "integrate", slow)
    assert eqcheck.verify(r"\int_0^1 x^x dx < 1", timeout=None)
    assert answers and all(answers)
    assert flint.ctx.prec == 37
