"""A claim about infinite sequences, as one about periodic ones, which a finite family describes."""

from __future__ import annotations

from dataclasses import replace

from eqcheck.numeric.evaluation.evaluator import infinite_sign, is_endless
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.problem import Assumption, Claim, Variable
from eqcheck.symbolic.tree.nodes import ZERO, Expr, Kind, Range, Symbol, call
from eqcheck.symbolic.tree.walk import free_names, rewrite

PERIOD = Symbol(r"\mathrm{period}", Kind.DIMENSION)


def _is_endless(index: Variable) -> bool:
    return index.within is not None and is_endless(index.within)


def with_periodic_sequences(claim: Claim) -> Claim:
    """The claim in which each infinite family repeats with one period, which becomes a new dimension.

    A periodic sequence is a sequence, so a counterexample among them counts. Raises `Unsupported` where a declaration
    ties a member to another, or to its index, as a recursion does.
    """
    givens = claim.givens
    sequences = {given.symbol.name: given for given in givens.variables if any(map(_is_endless, given.family))}
    if not sequences:
        return claim

    def rule(expr: Expr) -> Expr:
        if not isinstance(expr, Symbol) or expr.name not in sequences:
            return expr
        return replace(expr, indices=tuple(map(_wrapped, expr.indices, sequences[expr.name].family)))

    def without_indices(expr: Expr) -> Expr:
        """0 for a member as it is declared, such as `a_n`, so that only other uses of `n` remain, as in `a_{n+1}`."""
        is_member = isinstance(expr, Symbol) and expr.name in sequences
        return ZERO if is_member and expr == sequences[expr.name].symbol else expr  # type: ignore[union-attr]

    def restricted(family: tuple[Variable, ...], *parts: Expr | Range | None) -> tuple[Variable, ...]:
        """The family over its first period. `parts` must use an endless index only to name the declared member."""
        indices = {index.symbol.name for index in family if _is_endless(index)}
        if any(part is not None and free_names(rewrite(part, without_indices)) & indices for part in parts):
            raise Unsupported("the members of an infinite sequence are drawn only if they are all declared alike")
        return tuple(replace(index, within=_first_period(index)) if _is_endless(index) else index for index in family)

    variables = [replace(given, family=restricted(given.family, given.within)) for given in givens.variables]
    assumptions = [
        Assumption(given.relation, restricted(given.family, given.relation.left, given.relation.right))
        if any(map(_is_endless, given.family))
        else replace(given, relation=rewrite(given.relation, rule))
        for given in givens.assumptions
    ]
    givens = replace(givens, variables=(Variable(PERIOD), *variables), assumptions=tuple(assumptions))
    return replace(claim, left=rewrite(claim.left, rule), right=rewrite(claim.right, rule), givens=givens)


def _first_period(index: Variable) -> Range:
    assert isinstance(index.within, Range)
    if not infinite_sign(index.within.upper):
        raise Unsupported(f"the index {index.symbol.name} has no lower end")
    start = ZERO if infinite_sign(index.within.lower) else index.within.lower
    return Range(start, start + PERIOD - 1)


def _wrapped(position: Expr, index: Variable) -> Expr:
    """The position in the first period. One before the start of the sequence stays outside."""
    if not isinstance(index.within, Range) or not _is_endless(index):
        return position
    turns = call("floor", (position - _first_period(index).lower) / PERIOD)
    return position - PERIOD * (turns if infinite_sign(index.within.lower) else call("max", turns, 0))
