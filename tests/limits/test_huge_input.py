"""Huge numbers, sums, sizes and digits, in a process whose memory and CPU time are capped."""

import json
import os
import subprocess
import sys

import pytest

pytest.importorskip("resource")

PROGRAM = """
import json, resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
import eqcheck

def told(verdict):
    if verdict.witness is not None:
        compile(verdict.script(), "script", "exec")
    return f"{verdict.status}: {verdict.reason}"

CALLS = {
    "verify": lambda *args, **options: told(eqcheck.verify(*args, **options)),
    "density": lambda *args, **options: told(eqcheck.verify_density(*args, **options)),
    "logpdf": lambda *args, **options: told(eqcheck.verify_logpdf(lambda x: 0.0, *args, **options)),
    "closed": lambda *args, **options: eqcheck.closed_form(*args).evaluate(**options),
    "quadrature": lambda *args, **options: eqcheck.quadrature(*args, **options).value,
}
for name, args, options in json.load(sys.stdin):
    try:
        print(json.dumps(str(CALLS[name](*args, **options))))
    except eqcheck.Error as error:
        print(json.dumps(f"{type(error).__name__}: {error}"))
"""
TOWER, FACTORIAL, SUM = "9^{9^{9^9}}", "(10^9)!", r"(\sum_{k=1}^{10^{12}} \frac{1}{k^2 + 1})"
VECTOR = ("e^{-x^T x}", "x: vector(10^6)")
TOO_LONG, LATE = "more than 200,000 terms", "the time limit was reached"


def scaled(factor):
    return f"{factor} e^{{-x}}", "x: positive"


CASES = [
    ("verify", (f"{TOWER} = 1",), {}, "out of reach"),
    ("verify", (f"{FACTORIAL} = 1",), {}, "refuted: the left side is 9.90463e+8565705522"),
    ("verify", (f"{SUM} = 1",), {}, TOO_LONG),
    ("verify", ("x^T x = 1", VECTOR[1]), {}, "entries"),
    ("verify", (r"\operatorname{polygamma}(1, 1/2 - 10^{15}) = 1",), {}, "out of reach"),
    ("verify", (r"\sum_{j=1}^{2000} \sum_{k=1}^{2000} \sin(j k x) = 1", "x: positive"), {"timeout": 0.3}, LATE),
    ("verify", (r"A^{10^9} A = (A^T)^{10^9}", "A: matrix(100, 100)"), {"timeout": 0.3}, LATE),
    ("quadrature", (r"\Gamma(x + 1) e^{-x^2}", "x: positive"), {"digits": 1000, "timeout": 0.3}, LATE),
    ("density", scaled(TOWER), {}, "undecided"),
    ("density", scaled(FACTORIAL), {}, "refuted"),
    ("density", scaled(SUM), {}, "undecided"),
    ("logpdf", scaled(TOWER), {}, "undecided"),
    ("logpdf", scaled(FACTORIAL), {}, "refuted"),
    ("logpdf", scaled(SUM), {}, TOO_LONG),
    ("logpdf", VECTOR, {}, "entries"),
    ("closed", scaled(TOWER), {}, "out of reach"),
    ("closed", scaled(FACTORIAL), {}, "e+8565705522"),
    ("closed", scaled(SUM), {}, TOO_LONG),
    ("closed", VECTOR, {}, "e+248574"),
    ("closed", scaled(2), {"digits": 10**6}, "InputError: digits"),
    ("quadrature", scaled(TOWER), {}, "out of reach"),
    ("quadrature", scaled(FACTORIAL), {}, "e+8565705522"),
    ("quadrature", scaled(SUM), {}, TOO_LONG),
    ("quadrature", VECTOR, {}, "entries"),
    ("quadrature", scaled(2), {"digits": 10**6}, "InputError: digits"),
]


@pytest.fixture(scope="module")
def answers():
    done = subprocess.run(
        [sys.executable, "-W", "error::RuntimeWarning", "-c", PROGRAM],
        input=json.dumps([case[:3] for case in CASES]),
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return list(map(json.loads, done.stdout.splitlines()))


@pytest.mark.parametrize("place", range(len(CASES)), ids=[f"{name} {args[0]}" for name, args, *_ in CASES])
def test_the_answer_or_the_refusal_is_clear(answers, place):
    assert CASES[place][-1] in answers[place]
