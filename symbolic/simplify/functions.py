"""The functions that the engines unfold, put back: Γ_p, ψ_p, B, Φ, φ, factorials and norms."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from eqcheck.symbolic.simplify.facts import Facts
from eqcheck.symbolic.simplify.length import under_norm
from eqcheck.symbolic.simplify.terms import base_and_exponent, factors_of
from eqcheck.symbolic.tree.build import add, determinant, div, mul, neg, power, sub, transpose
from eqcheck.symbolic.tree.nodes import (
    HALF,
    MINUS_ONE,
    ONE,
    PI,
    TWO,
    ZERO,
    Add,
    Branch,
    Call,
    Cases,
    Derivative,
    Entry,
    Expr,
    Fold,
    Identity,
    Kind,
    Mul,
    Node,
    Number,
    Pow,
    Range,
    Relation,
    Symbol,
    Transpose,
    call,
)
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import children, depends_on, free_symbols, replaced, rewrite, substitute, subtrees

_SQUARES = {"cos": ("sin", 1, -1), "sin": ("cos", 1, -1), "cosh": ("sinh", 1, 1), "sinh": ("cosh", -1, 1)}
"""f: (g, a, b) with f² = a + b g²."""


def refolded(expr: Expr, facts: Facts) -> Expr:
    """The expression with the functions put back that are always shorter than what they stand for."""
    divisors = {base for base, exponent in map(base_and_exponent, _powers_in(expr)) if facts.sign(exponent) == -1}
    return rewrite(expr, partial(_refolded, facts=facts, divisors=divisors))


def _powers_in(node: Node) -> Iterator[Expr]:
    """The powers of calls and folds, apart from those in cases: what one case divides by may be 0 in another."""
    if isinstance(node, Pow) and isinstance(node.base, Call | Fold):
        yield node
    for child in () if isinstance(node, Cases) else children(node):
        yield from _powers_in(child)


def _refolded(node: Expr, facts: Facts, divisors: set[Expr]) -> Expr:
    """One node with its function put back, or else unchanged.

    `divisors` are the bases that the whole expression divides by. They are not 0, so adj A may be written |A| A^-1.
    """
    again = partial(_refolded, facts=facts, divisors=divisors)
    match node:
        case Call("polygamma", (order, arg)) if order == ZERO:
            return call("digamma", arg)
        case Call("erfinv", (arg,)):
            return div(call("probit", div(add(arg, 1), 2)), power(2, HALF))
        case Fold("sum", Mul()) if not is_scalar(node) and any(isinstance(divisor, Fold) for divisor in divisors):
            return _as_softmax(node, facts) or node
        case Call("hurwitz", (s, first)) if first == ONE:
            return call("zeta", s)
        case Call("adjugate", (arg,)) if determinant(arg) in divisors:
            return mul(determinant(arg), power(arg, -1))
        case Call("sign", (arg,)) if arg in divisors or call("abs", arg) in divisors:
            return div(arg, call("abs", arg))
        case Call("exp", (Fold("sum", Call("log", (arg,)), index, within),)):
            return again(Fold("product", arg, index, within))
        case Call("exp", (Mul((Number() as times, Fold("sum", Call("log")) as logs)),)):
            return power(again(call("exp", logs)), times)
        case Fold("product", Call("gamma", (arg,)), index, Range(first, size)) if first == ONE:
            if (top := _top_of_half_steps(arg, index, facts)) is not None:
                return mul(power(PI, div(mul(size, sub(1, size)), 4)), call("multigamma", size, top))
        case Fold("sum", Call("log", (Call("gamma") as gamma,)), index, within):
            product = again(Fold("product", gamma, index, within))
            return node if isinstance(product, Fold) else call("log", product)
        case Fold("sum", Call("digamma", (arg,)), index, Range(first, size)) if first == ONE:
            if (top := _top_of_half_steps(arg, index, facts)) is not None:
                return call("multidigamma", size, top)
    return node


def _as_softmax(array: Fold, facts: Facts) -> Expr | None:
    """The vector with the entries exp(u_k) is softmax(u) Σ exp(u_k). So is the diagonal of such a matrix."""
    unit = call("column", Identity(shape(array)[0]), array.variable)
    fixed = [
        factor for factor in factors_of(array.body) if is_scalar(factor) and not depends_on(factor, array.variable)
    ]
    match [factor for factor in factors_of(array.body) if factor not in fixed]:
        case [Call("exp", (exponent,)) as entry, *units] if units in ([unit], [unit, Transpose(unit)]):
            softmax = call("softmax", facts.canonical(replace(array, body=mul(exponent, unit))))
            return mul(*fixed, replace(array, body=entry), call("diag", softmax) if units[1:] else softmax)
    return None


def _top_of_half_steps(arg: Expr, index: Symbol, facts: Facts) -> Expr | None:
    """The a for which the argument is a + (1 - index) / 2."""
    top = facts.canonical(add(arg, div(sub(index, 1), 2)))
    return None if depends_on(top, index) else top


def with_normal_laws(expr: Expr, facts: Facts) -> Iterator[Expr]:
    """With Φ for the error functions, and φ at the same arguments; once for each sign of the arguments.

    Φ and φ are the standard normal distribution function and density, so exp(-z²/2) is √(2π) φ(z). That is left alone
    if the letter φ is declared.
    """
    if not any(isinstance(node, Call) and node.name in ("erf", "erfc") for node in subtrees(expr)):
        return
    for sign in (1, -1):
        rewritten = rewrite(expr, partial(_with_normal_cdf, sign=sign))
        points = [node.args[0] for node in subtrees(rewritten) if isinstance(node, Call) and node.name == "normal_cdf"]
        is_phi_taken = r"\phi" in facts.givens.by_name
        for node in () if is_phi_taken else subtrees(rewritten):
            if isinstance(node, Call) and node.name == "exp":
                z = next((z for z in points if facts.is_zero(add(node.args[0], div(power(z, 2), 2)))), None)
                rewritten = (
                    rewritten if z is None else replaced(rewritten, node, power(2 * PI, HALF) * call("normal_pdf", z))
                )
        yield rewritten


def _with_normal_cdf(node: Expr, sign: int) -> Expr:
    """erf(z) = 2 Φ(√2 z) - 1 = 1 - 2 Φ(-√2 z)."""
    if not isinstance(node, Call) or node.name not in ("erf", "erfc"):
        return node
    erf = mul(sign, sub(mul(2, call("normal_cdf", mul(sign, power(2, HALF), node.args[0]))), 1))
    return erf if node.name == "erf" else sub(1, erf)


def with_one_wave(expr: Expr) -> Iterator[Expr]:
    """With the square of each circular or hyperbolic function in terms of its partner's."""
    for name in _SQUARES:

        def swapped(node: Expr, name: str = name) -> Expr:
            match node:
                case Pow(Call(function, args), Number(times)) if function == name and times % 2 == 0:
                    partner, constant, sign = _SQUARES[name]
                    return power(add(constant, mul(sign, power(Call(partner, args), 2))), times / 2)
            return node

        if (changed := rewrite(expr, swapped)) != expr:
            yield changed


def with_cases_joined(expr: Expr, facts: Facts) -> Iterator[Expr]:
    """f(u) for u ≥ 0 and f(-u) otherwise is f(|u|), where u is a name plus something."""

    def joined(node: Expr) -> Expr:
        match node:
            case Cases(
                (Branch(first, (Relation(">" | ">=", above, below) | Relation("<" | "<=", below, above),)), last)
            ):
                if not last.conditions and is_scalar(above):
                    return _of_modulus(first, last.value, facts.canonical(sub(above, below)), facts) or node
        return node

    if any(isinstance(node, Cases) for node in subtrees(expr)) and (changed := rewrite(expr, joined)) != expr:
        yield changed


def _of_modulus(positive: Expr, negative: Expr, u: Expr, facts: Facts) -> Expr | None:
    """The formula in |u| that is `positive` for u ≥ 0 and `negative` elsewhere, if they are mirror images.

    They are compared as functions of a real name x with u = ±(x - root).
    """
    for x in (
        symbol for symbol in free_symbols(u) if symbol.kind is Kind.REAL and is_scalar(symbol) and not symbol.indices
    ):
        slope = facts.canonical(Derivative(u, x))
        root = facts.canonical(sub(x, mul(slope, u)))
        if slope in (ONE, MINUS_ONE) and not depends_on(root, x):
            mirrored = substitute(positive, {x.name: sub(mul(2, root), x)})
            if facts.is_zero(sub(negative, mirrored)):
                return substitute(positive, {x.name: add(root, mul(slope, call("abs", u)))})
    return None


def finished(expr: Expr, facts: Facts) -> Expr:
    """With the notations that only a reader needs. Nothing is simplified after this."""
    return rewrite(expr, partial(_finished, facts=facts))


def _finished(node: Expr, facts: Facts) -> Expr:
    """One node in a reader's notation: a norm, a beta function, a lower incomplete gamma function or a factorial."""
    match node:
        case _ if (inside := under_norm(node)) is not None:
            return power(call("norm", inside), 2)
        case Transpose(Fold("sum", Mul(factors)) as total):
            scalars, matrices = filter(is_scalar, factors), [factor for factor in factors if not is_scalar(factor)]
            return replace(total, body=mul(*scalars, *map(transpose, reversed(matrices))))
        case Pow(Pow(Call("norm") as norm, two), exponent) if two == TWO:
            return power(norm, mul(2, exponent))
        case Pow(Mul((Transpose(left), right)), Number(value)) if left == right and value.denominator == 2:
            return power(call("norm", right), 2 * value)
        case Mul(factors) if all(map(is_scalar, factors)):
            return _with_betas(list(factors), facts)
        case Add((whole, Mul((sign, Call("uppergamma", (a, x)))))) | Add(
            (Mul((sign, Call("uppergamma", (a, x)))), whole)
        ):
            if sign == MINUS_ONE and whole == call("gamma", a):
                return call("lowergamma", a, x)
        case Call("gamma", (Add((Symbol() | Entry() as count, one)),)) if one == ONE:
            if facts.is_integer(count) and facts.holds(Relation(">=", count, ZERO)):
                return call("factorial", count)
    return node


class _GammaPower(NamedTuple):
    factor: Expr
    argument: Expr
    exponent: Expr


def _with_betas(factors: list[Expr], facts: Facts) -> Expr:
    """Γ(a) Γ(b) / Γ(a + b) = B(a, b)."""
    pairs = zip(factors, map(base_and_exponent, factors), strict=True)
    gammas = [
        _GammaPower(factor, base.args[0], exponent)
        for factor, (base, exponent) in pairs
        if isinstance(base, Call) and base.name == "gamma"
    ]
    for a, b, both in itertools.permutations(gammas, 3):
        alike = a.exponent == b.exponent == neg(both.exponent) and a.exponent in (ONE, MINUS_ONE)
        if alike and facts.is_zero(sub(add(a.argument, b.argument), both.argument)):
            others = [factor for factor in factors if factor not in (a.factor, b.factor, both.factor)]
            if len(others) == len(factors) - 3:
                return _with_betas([*others, power(call("beta", a.argument, b.argument), a.exponent)], facts)
    return Mul(tuple(factors)) if len(factors) > 1 else factors[0]
