"""How long a formula is to a reader. The search keeps the shortest.

It is about the number of LaTeX tokens, with surcharges for what a textbook avoids: a matrix that is repeated, a
fraction inside a matrix's bracket, a quadratic form bracketed on one side, and what is not worked out.
"""

from __future__ import annotations

from collections.abc import Iterable

from eqcheck.symbolic.tree.nodes import (
    HALF,
    MINUS_ONE,
    Add,
    Apply,
    Blocks,
    Call,
    Constant,
    Derivative,
    Entry,
    Expr,
    Filled,
    Fold,
    Identity,
    Mul,
    Node,
    Number,
    Pow,
    Symbol,
    Transpose,
)
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import children, subtrees

# Lengths, in tokens.
_BRACKETS = 2
_SCRIPT = 2
_CALL = 3
_SUM_SIGN = 7
_MATRIX = 2
# Surcharges. The last is so large that any form without its cause wins.
_INNER_FRACTION = 2
_UNTIDY_PRODUCT = 3
_LOPSIDED = 5
_NOT_WORKED_OUT = 200


def length(node: Node) -> int:
    cached: int | None = node.__dict__.get("_printed_length")
    if cached is None:
        cached = node.__dict__["_printed_length"] = _length(node) + _surcharge(node)
    return cached


def shortest(candidates: Iterable[Expr]) -> Expr:
    """The first of the shortest."""
    return min(candidates, key=length)


def is_written_negative(term: Expr) -> bool:
    first = term.factors[0] if isinstance(term, Mul) else term
    return isinstance(first, Number) and first.value < 0


def under_norm(node: Node) -> Expr | None:
    """The sum u, if this is u'u or tr(u'u), and so is printed as the square of its norm."""
    match node:
        case Mul((Transpose(left), Add() | Fold() as right)) if left == right and is_scalar(node):
            return right
        case Call("trace", (Mul((Transpose(left), Add() as right)) | Mul((Add() as right, Transpose(left))),)):
            return right if left == right else None
    return None


def _length(node: Node) -> int:
    """About how many tokens the node takes, with the surcharges of its parts but without its own."""
    if (inside := under_norm(node)) is not None:
        return length(inside) + _BRACKETS + _SCRIPT
    match node:
        case Number(value):
            return len(str(abs(value)))
        case Symbol(name):
            scripts = sum(_SCRIPT for mark in "_^" if mark in name)
            return scripts + (1 if is_scalar(node) else _MATRIX)
        case Constant() | Identity() | Filled():
            return 1
        case Entry(arg):
            return _enclosed(arg) + _SCRIPT
        case Add(terms):
            signs = len(terms) if all(map(is_written_negative, terms)) else len(terms) - 1
            return signs + sum(map(length, terms))
        case Mul(factors):
            return sum(_enclosed(f) if isinstance(f, Add) else length(f) for f in factors if f != MINUS_ONE)
        case Pow(base, exponent) if exponent in (MINUS_ONE, HALF) and is_scalar(base):
            return 1 + length(base)
        case Pow(base, Number(value)) if value == -HALF.value and is_scalar(base):
            return 2 + length(base)
        case Pow(base, exponent):
            return _enclosed(base) + 1 + length(exponent)
        case Transpose(Fold() as total):
            return length(total)  # It is printed as the sum of the transposes.
        case Transpose(arg):
            return _enclosed(arg) + _SCRIPT
        case Fold(body=body):
            return _SUM_SIGN + (_enclosed(body) if isinstance(body, Add) else length(body))
        case Call(_, args):
            return _CALL + sum(map(length, args)) + len(args) - 1
        case _:
            return _CALL + sum(map(length, children(node)))


def _enclosed(expr: Expr) -> int:
    return length(expr) + (_BRACKETS if isinstance(expr, Add | Mul | Fold) else 0)


def _surcharge(node: Node) -> int:
    """What the node costs beyond its tokens, for being in a form that a textbook would avoid."""
    match node:
        case Derivative() | Call("det", (Blocks(),)) | Pow(Blocks()):
            return _NOT_WORKED_OUT
        case Fold(body=body) if not any(map(_is_data, subtrees(body))):
            return _NOT_WORKED_OUT
        case Pow(Add(terms) as base) | Call("det", (Add(terms) as base,)) if not is_scalar(base):
            if all(is_scalar(part) for part in subtrees(base) if isinstance(part, Symbol | Apply | Blocks)):
                return _NOT_WORKED_OUT  # a I + b 1 1' has a plain determinant and inverse.
            return _INNER_FRACTION * sum(map(_has_denominator, terms))
        case Pow(Mul() as base, exponent) if exponent == MINUS_ONE and is_scalar(base) and is_written_negative(base):
            return _UNTIDY_PRODUCT  # 1 / (-2 a)
        case Mul(factors) if all(map(is_scalar, factors)) and len(set(factors)) < len(factors):
            return _UNTIDY_PRODUCT  # 4 a a
        case Mul((Transpose(Symbol()), Filled()) | (Filled(), Symbol())) if is_scalar(node):
            return 2 * _SUM_SIGN
        case Mul((Transpose(first), *_, last)) if first != last and is_scalar(node):
            return _LOPSIDED if _holds(first, last) or _holds(last, first) else 0
    return 0


def _is_data(node: Node) -> bool:
    return isinstance(node, Entry | Apply) or (isinstance(node, Symbol) and bool(node.indices))


def _has_denominator(term: Expr) -> bool:
    factors = term.factors if isinstance(term, Mul) else ()
    return any(
        isinstance(factor, Pow) and is_written_negative(factor.exponent) and is_scalar(factor) for factor in factors
    )


def _holds(bracket: Expr, vector: Expr) -> bool:
    return isinstance(bracket, Add) and vector in subtrees(bracket)
