"""Random claims, judged by the prover, the falsifier and the mpmath oracle, each without the others."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from random import Random
from typing import Any

import mpmath
import sympy

from eqcheck.claims.inputs import as_latex
from eqcheck.numeric.evaluation import Undefined, value_at
from eqcheck.numeric.falsifier import Refutation, Survival, draw_points, falsify
from eqcheck.numeric.falsifier.features import ClaimFeatures
from eqcheck.numeric.witness import Witness
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import BadDeclaration, Error, OutOfTime, Unreadable, Unsupported
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.problem import Claim
from eqcheck.symbolic.prover import prove
from eqcheck.symbolic.reading import read_claims
from eqcheck.symbolic.tree import nodes
from eqcheck.symbolic.tree.kinds import COMPLEX
from eqcheck.symbolic.tree.walk import subtrees
from support import oracle
from support.differential import laws
from support.differential.finding import SECONDS, Finding
from support.identities import claims_of, identities, mutant
from support.witnesses import assert_separates

_KINDS = ("real", "real", "positive", "positive", "nonnegative", "interval(-1, 1)", "interval(0, 1)", "integer")
_ASSUMPTIONS = ("x > y", "x < 0", "x + y = 1", "x y > 1", r"x \ge 1", r"y \ne 0", "x^2 < y")
_SCALARS = ("x", "x", "y", "y", "k", "2", "-x", "x y", "x - y", "x + 1", "1 - y", "x / y", "x^2", "x^2 + 1", "2 k")
_SHELLS = (*["P"] * 8, "-P", "|P|", r"\exp(P)", r"\sqrt{P}", r"\log(P)", r"\cos(P)", "P^3", "P + y")
_TERMS = ("z_j", "z_j", "j", "x", "z_j - x", "j z_j", "z_j^2", "j - 2", "x^j", "(-1)^j")
_STRUCTURES = ("matrix(n, n)", "symmetric(n)", "spd(n)", "psd(n)", "diagonal(n)", "orthogonal(n)", "lower(n)")
_WORDS = ("A", "A", "B", "B", "A^T", "A^{-1}", "-A", "A B", "A + B", "A - B", "I + A", "B^T A B", "A A^T", "x B")
_MORE_STRUCTURES = (
    *["complex matrix(n, n)", "hermitian(n)"] * 2,
    *(f"{kind}(n)" for kind in ("unitary", "permutation", "antisymmetric", "upper")),
)
_COMPLEX_WORDS = (*"AAAABBB", "A^H", "A^T", "A^+", "-A", "A B", "A + B", "A^H A", "x B", "u u^H")
_ARGUMENTS = ("x", "x", "x", "y", "-x", "x + 1", "x + y", "2 y", "x / 2", "1 - y", "k", "1 / 2")
_NO_VALUE = (ArithmeticError, ValueError, TypeError, NotImplementedError, StopIteration, mpmath.libmp.NoConvergence)
_ORACLE_POINTS = 3


def _filled(text: str, part: Callable[[], str]) -> str:
    blanks = {letter: f"({part()})" for letter in "PQR"}
    return re.sub("[PQR](?!e)", lambda blank: blanks[blank[0]], text)


def _from_laws(table: str, part: Callable[[], str], let: list[str], rng: Random) -> Finding:
    law = rng.choice(table.strip().splitlines())
    text, over = _filled(law.removeprefix("? "), part), ["x"] * ("propto" in law)
    try:
        (claim,) = read_claims(text, let, over)
    except BadDeclaration:
        return Finding(text, "unsettled")
    return _maybe_mutated(claim, not law.startswith("?"), rng)


def _maybe_mutated(claim: Claim, is_true: bool, rng: Random) -> Finding:
    return judged(mutant(claim, rng), False) if rng.random() < (0.5 if is_true else 0.15) else judged(claim, is_true)


def _scalar(rng: Random) -> str:
    return _filled(rng.choice(_SHELLS), lambda: rng.choice(_SCALARS))


def _scalar_declarations(rng: Random) -> list[str]:
    let = [f"x: {rng.choice(_KINDS[:-1])}", f"y: {rng.choice(_KINDS)}", f"k: {rng.choice(('integer', 'natural'))}"]
    return let + [rng.choice(_ASSUMPTIONS)] * (rng.random() < 0.2)


def scalar_law(rng: Random) -> Finding:
    if rng.random() < 0.15:
        smooth = "\n".join(line for line in laws.SCALAR.splitlines() if not re.search("max|floor|sign|{dx}", line))
        return _from_laws(smooth, lambda: _scalar(rng), ["x: complex", *_scalar_declarations(rng)[1:3]], rng)
    return _from_laws(laws.SCALAR, lambda: _scalar(rng), _scalar_declarations(rng), rng)


def inequality(rng: Random) -> Finding:
    return _from_laws(laws.INEQUALITIES, lambda: _scalar(rng), _scalar_declarations(rng), rng)


def finite_sum(rng: Random) -> Finding:
    let = [f"n: {rng.choice(('natural', 'dimension'))}", f"z_j: {rng.choice(_KINDS)} for j in 1..n"]
    return _from_laws(laws.SUMS, lambda: rng.choice(_TERMS), let + _scalar_declarations(rng)[:3], rng)


def matrix_law(rng: Random) -> Finding:
    let = [*(f"{name}: {rng.choice(_STRUCTURES)}" for name in "AB"), "u: vector(n)", f"x: {rng.choice(_KINDS[:4])}"]
    return _from_laws(laws.MATRICES, lambda: rng.choice(_WORDS), let, rng)


def spectral_law(rng: Random) -> Finding:
    return _maybe_mutated(*spectral_claim(rng), rng)


def spectral_claim(rng: Random) -> tuple[Claim, bool]:
    """A law of complex matrices, spectra or norms, and whether it holds for all of them."""
    while True:
        law = rng.choice(laws.SPECTRA.strip().splitlines())
        let = [f"{name}: {rng.choice((*_STRUCTURES, *_MORE_STRUCTURES))}" for name in "AB"]
        let += [f"u: {rng.choice(('vector(n)', 'complex vector(n)', 'sphere(n)'))}", f"x: {rng.choice(_KINDS[:5])}"]
        # A bar over real names is an accent, and is not read over a whole formula.
        with suppress(Unreadable):
            (claim,) = read_claims(_filled(law.removeprefix("? "), lambda: rng.choice(_COMPLEX_WORDS)), let)
            return claim, not law.startswith("?")


def special_law(rng: Random) -> Finding:
    return _maybe_mutated(*special_claim(rng), rng)


def special_claim(rng: Random) -> tuple[Claim, bool]:
    """A law of a special function, and whether it holds wherever both sides have a value."""
    law = rng.choice(laws.SPECIAL.strip().splitlines())
    let = [f"{name}: {rng.choice((*_KINDS[:5], 'complex', 'complex'))}" for name in "xy"]
    let += [f"k: {rng.choice(('natural', 'dimension'))}"]
    (claim,) = read_claims(_filled(law.removeprefix("? "), lambda: rng.choice(_ARGUMENTS)), let)
    return claim, not law.startswith("?")


_identities = cache(lambda: list(identities()))


def mutated_identity(rng: Random) -> Finding:
    return judged(mutant(rng.choice(claims_of(rng.choice(_identities()))), rng), False)


def _sympy_expression(rng: Random, names: list[Any], depth: int) -> Any:
    if not depth:
        return rng.choice([*names, *names, sympy.Rational(rng.randint(1, 5), rng.randint(1, 2))])
    a, b = (_sympy_expression(rng, names, less) for less in (depth - 1, rng.randrange(depth)))
    function = rng.choice((sympy.exp, sympy.log, sympy.sqrt, sympy.sin, sympy.cos, sympy.atan, sympy.tanh, sympy.erf))
    return rng.choice((lambda: a + b, lambda: a - 2 * b, lambda: a * b, lambda: a / b, lambda: (a + b) ** 2,
                       lambda: function(a), lambda: function(a) * b))()  # fmt: skip


def sympy_rewrite(rng: Random) -> Finding:
    """SymPy says that the two sides are equal."""
    x, y = (sympy.Symbol(name, **{rng.choice(("real", "positive")): True}) for name in "xy")
    while True:
        left = _sympy_expression(rng, [x, y], rng.choice((2, 2, 3)))
        if not left.has(x) or left.has(sympy.zoo, sympy.nan, sympy.I):
            continue
        rewrite = rng.choice((sympy.expand, sympy.together, sympy.expand_trig, sympy.factor_terms, None, None))
        left, right = (left, rewrite(left)) if rewrite else (sympy.Derivative(left, x), left.diff(x))
        if left != right and not right.has(sympy.zoo, sympy.nan, sympy.I, sympy.re, sympy.im):
            break
    (claim,) = read_claims(*as_latex(sympy.Eq(left, right, evaluate=False), (), ()))
    return _maybe_mutated(claim, True, rng)


def judged(claim: Claim, is_true: bool) -> Finding:
    names = ", ".join(f"{each.symbol.name}: {each.symbol.kind.name.lower()}" for each in claim.givens.variables)
    assumed = "".join(f", {latex(each.relation)}" for each in claim.givens.assumptions)
    case = f"{latex(claim.left)} {claim.operator} {latex(claim.right)}  [{names}{assumed}]"
    try:
        proved = prove(claim, Deadline.after(SECONDS)) is not None
    except OutOfTime:
        proved = False
    try:
        tried = falsify(claim, Deadline.after(SECONDS))
    except BadDeclaration:
        return Finding(case, "unsettled")
    with mpmath.workdps(oracle.DIGITS):
        if isinstance(tried, Refutation):
            fault = "proved too" if proved else "known to be true" if is_true else _fault_of(tried.witness)
            return Finding(case, "refuted", fault and f"refuted {tried.witness}, but {fault}")
        if not isinstance(tried, Survival):
            return Finding(case, "unsettled")
        return Finding(case, "proved" if proved else "tested", _counterexample(claim))


def _fault_of(witness: Witness) -> str:
    try:
        names = oracle.names_at(witness.point)
        sides = (oracle.evaluate(side, names) for side in (witness.claim.left, witness.claim.right))
        size = max(abs(entry) for side in sides for entry in side.flat)
        # A tie refutes a strict relation, and the oracle's derivatives have only some 50 digits.
        is_strict = witness.claim.operator in ("<", ">", "!=")
        assert_separates(witness, 1e-45 * max(size, 1) if is_strict else 1e-95 * min(size, 1))
    except AssertionError:
        return "mpmath does not confirm it"
    except NotImplementedError:
        return ""
    except _NO_VALUE as error:
        return f"mpmath has no value there: {error!r}"
    return ""


def _counterexample(claim: Claim) -> str:
    """A failure that mpmath finds, at points that the falsifier has not seen."""
    parts = list(subtrees(claim.left, claim.right))
    if claim.operator in ("propto", "approx", "!=") or any(isinstance(part, nodes.BigO) for part in parts):
        return ""
    is_complex = any(getattr(part, "kind", None) in COMPLEX for part in parts)
    # Differences are blind to corners, and rounding turns a pole into a huge value.
    least = 1e-30 if any(isinstance(part, nodes.Derivative) for part in parts) else 0

    def allowed(value: Any) -> bool:
        is_plain = 1e-30 < abs(value) < 1e12 or abs(value) == least == 0
        return is_plain and (is_complex or isinstance(value, mpmath.mpf))

    relation = nodes.Relation(claim.operator, claim.left, claim.right)
    if claim.operator in ("<", ">"):
        relation = replace(relation, operator=claim.operator + "=")
    try:
        points = list(itertools.islice(draw_points(claim.givens, seed=977, largest=3), 1, 1 + _ORACLE_POINTS))
    except Unsupported:
        return ""
    for point in points:
        try:
            if is_complex:
                value_at(claim.left - claim.right, point, 3)  # The root of a negative real has no value even here.
            names = oracle.names_at(point)
            forwards = all(oracle.holds(span.relation, names) for span in ClaimFeatures(claim).spans)
            if forwards and not oracle.holds(relation, {**names, oracle.ALLOWED: allowed}, 1e-20):
                return f"mpmath finds it false at {dict(point.values)}"
        except (*_NO_VALUE, KeyError, Undefined, Error):
            continue
    return ""
