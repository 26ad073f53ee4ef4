"""What algebra makes of the two sides' ratio and difference, for when no small edit explains them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from eqcheck.judgement.tidying import tidied
from eqcheck.repairs.patches import patched
from eqcheck.repairs.steps import FalseStep
from eqcheck.symbolic.algebra import Algebra
from eqcheck.symbolic.errors import OutOfTime, Unsupported
from eqcheck.symbolic.meaning.unfold import unfold_calls
from eqcheck.symbolic.problem import Givens
from eqcheck.symbolic.simplify import typeset
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree import nodes as n
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import depends_on, free_names, subtrees

_SECONDS = 2.0
_LARGEST_SHARE = 0.75
"""Of the longer side. A leftover as long as that only restates the claim."""


class Leftover(NamedTuple):
    """The left side is the right side times, or plus, `value`."""

    is_factor: bool
    value: n.Expr


def _size(expr: n.Expr) -> int:
    """The length of the formula in print, without spaces and braces."""
    return sum(character not in " {}" for character in typeset(expr))


def _is_alike(first: n.Expr, second: n.Expr) -> bool:
    """Whether they are written with nearly the same characters, in any order."""
    mine, theirs = (Counter(typeset(each).replace(" ", "")) for each in (first, second))
    return (mine & theirs).total() >= _LARGEST_SHARE * max(mine.total(), theirs.total()) and type(first) is type(second)


def _is_result(value: n.Expr, side: n.Expr, other: n.Expr) -> bool:
    """Whether the value may replace a whole side: it is short, and not the other side again."""
    is_new = _size(value) <= _size(other) * _LARGEST_SHARE or (
        free_names(side) == free_names(other) and not _is_alike(value, other)
    )
    return is_new and _size(value) <= _size(side) * 2 + 10


def leftovers(false: FalseStep) -> list[Leftover]:
    """The simplified ratio and difference of the sides, where these are short, shortest first.

    They are sought with the author's names, and then with those unfolded. A proportionality gets only the part of
    the ratio that varies, and an inequality nothing. One that contains a whole side is dropped.
    """
    step, reader, prefilter = false.step, false.draft.reading.reader, false.search.prefilter
    assert reader is not None and prefilter is not None and step.left is not None and step.right is not None
    if step.operator not in ("=", "propto"):
        return []
    named = Givens(tuple(reader.variables.values()))
    forms = [
        (unfold_calls(step.left), unfold_calls(step.right), named),
        (prefilter.claim.left, prefilter.claim.right, prefilter.claim.givens),
    ]
    deadline, simplified = false.budget.deadline.share(0.5, _SECONDS), []
    for left, right, givens in forms:
        has_ratio = is_scalar(left) and not build.is_zero(right)
        for is_factor in (True, False) if has_ratio else (False,):
            with suppress(Unsupported, OutOfTime):
                algebra = Algebra(givens, deadline)
                algebra.assume_defined(left, right)
                if step.operator == "propto" and is_factor:
                    simplified.append(Leftover(True, _varying_part(left / right, false.claim.over, algebra)))
                elif step.operator == "=":
                    difference = left if build.is_zero(right) else left - right
                    simplified.append(Leftover(is_factor, algebra.simplify(left / right if is_factor else difference)))
    longest = _LARGEST_SHARE * max(_size(step.left), _size(step.right))
    short = [
        leftover
        for leftover in simplified
        if _size(leftover.value) <= longest and {step.left, step.right}.isdisjoint(subtrees(leftover.value))
    ]
    return sorted(dict.fromkeys(short), key=lambda leftover: _size(leftover.value))


def _varying_part(ratio: n.Expr, variables: Sequence[n.Symbol], algebra: Algebra) -> n.Expr:
    """The product of those factors of the ratio that depend on the variables."""
    varying = [power for power in algebra.factors(ratio) if any(depends_on(part, *variables) for part in power)]
    return algebra.simplify(build.mul(*(build.power(*power) for power in varying)))


def with_leftovers(false: FalseStep) -> Iterator[str]:
    """The claim with a leftover put into the side that is to blame, or with the other side's value in its place."""
    search, side = false.search, min(false.penalties, key=false.penalties.__getitem__)
    text, formula = search.context.text, search.formulas[side]
    assert search.prefilter is not None
    wordings = []
    for is_factor, value in leftovers(false):
        if is_factor:
            factor = value if side else Algebra(false.claim.givens).simplify(value**-1)
            written = f"({typeset(factor)})" if isinstance(factor, n.Add) else typeset(factor)
            wordings += text.multiply(formula.span, written, is_sum=isinstance(formula.tree, n.Add))[:1]
        else:
            terms = value.terms if isinstance(value, n.Add) else (value,)
            wordings += text.add_term(formula.span, typeset(value if side else build.add(*map(build.neg, terms))))[:1]
    claim = search.prefilter.claim
    with suppress(Unsupported, OutOfTime):
        deadline = false.budget.deadline.share(0.5, _SECONDS)
        canonical = Algebra(claim.givens, deadline).simplify((claim.right, claim.left)[side])
        forms = tidied(canonical, claim.givens, deadline), canonical
        results = (each for each in forms if _is_result(each, formula.tree, search.formulas[1 - side].tree))
        if (result := next(results, None)) is not None:
            wordings += text.replace(text.member(formula.span), typeset(result))[:1]
    yield from sorted((patched(text.source, wording) for wording in wordings), key=len)
