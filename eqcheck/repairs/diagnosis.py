"""What is wrong with a false step, in words: by how much it fails, and for which sizes it holds."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

from eqcheck.judgement.judge import try_out
from eqcheck.numeric.falsifier import Refutation, Survival, falsify
from eqcheck.numeric.falsifier.points import dimensions
from eqcheck.repairs.budget import Budget
from eqcheck.repairs.fitting import HOLE, solve_for_hole
from eqcheck.repairs.leftovers import leftovers
from eqcheck.repairs.steps import FalseStep
from eqcheck.repairs.terms import likeness
from eqcheck.symbolic.errors import BadDeclaration
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.meaning.givens import givens_for
from eqcheck.symbolic.meaning.reader import Reader
from eqcheck.symbolic.problem import Assumption, Claim
from eqcheck.symbolic.simplify import typeset
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree import nodes as n
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import substitute

_MOST_DIMENSIONS = 4
_SIMPLE = 1.1
"""The highest cost of a fitted ratio or difference that is worth telling."""
_ALIKE = 0.5
"""The least `likeness` at which one name may be a misspelling of another."""
_SIZES = (1, 2, 3)


def discrepancy(false: FalseStep, by_algebra: bool) -> str | None:
    """A sentence with the ratio or the difference of the sides, if that is simple.

    It is first fitted to their values at the probes. With `by_algebra`, the slower simplifier is tried next.
    """
    search, right = false.search, false.step.right
    assert search.prefilter is not None and right is not None
    if false.step.operator == "=":
        for is_factor in (True, False) if is_scalar(false.claim.left) else (True,):
            # The factor or the term that the right side (side 1) lacks, as a number at each probe.
            values = solve_for_hole(search.prefilter, 1, HOLE * right if is_factor else right + HOLE)
            if not values:
                continue
            for fit in search.formula_table.formulas(values):
                mended = fit.term.node * right if is_factor else right + fit.term.node
                if fit.cost <= _SIMPLE and search.prefilter.passes([None, mended]) and _holds(false, mended):
                    return _sentence(is_factor, fit.term.text)
    if by_algebra and (simplified := leftovers(false)):
        if false.step.operator == "propto":
            return f"the ratio of the sides varies as {typeset(simplified[0].value)}"
        return _sentence(simplified[0].is_factor, typeset(simplified[0].value))
    return None


def _holds(false: FalseStep, right: n.Expr) -> bool:
    """Whether the step survives the falsifier with this right side."""
    prefilter = false.search.prefilter
    assert prefilter is not None
    evaluable = prefilter.evaluable(right)
    return evaluable is not None and isinstance(
        falsify(replace(prefilter.claim, right=evaluable), false.budget.deadline), Survival
    )


def _sentence(is_factor: bool, value: str) -> str:
    if is_factor:
        return "the sides differ in sign" if value == "-1" else f"the sides differ by the factor {value}"
    return f"the left side minus the right is {value}"


def near_names(claim: Claim, reader: Reader, budget: Budget) -> Iterator[str]:
    """For each name that nobody declared, a similar declared one with which the claim holds."""
    declared = [each.symbol for name, each in reader.variables.items() if name in reader.scope.named]
    if not declared:
        return
    for unknown in (each.symbol for each in claim.givens.variables if each.guessed and not each.family):
        nearest = max(declared, key=lambda symbol: likeness(symbol.name, unknown.name))
        if likeness(nearest.name, unknown.name) < _ALIKE or nearest.indices or shape(nearest) != shape(unknown):
            continue
        left, right = (substitute(side, {unknown.name: reader.unfold(nearest)}) for side in (claim.left, claim.right))
        givens = givens_for(reader, [left, right], claim.givens.assumptions)
        renamed = replace(claim, left=left, right=right, givens=givens)
        if isinstance(try_out(renamed, budget.deadline).outcome, Survival):
            yield f"{latex(unknown)} is not declared, but {latex(nearest)} is"


def special_sizes(claim: Claim, budget: Budget) -> Iterator[str]:
    """Sentences such as "holds only for n = 1" and "holds if m = n", about sizes that the author may have meant.

    "Only" means that the claim is refuted at the largest of `_SIZES`.
    """
    sizes = [claim.givens.by_name[name] for name in dimensions(claim.givens)]
    symbols = [variable.symbol for variable in sizes if not variable.family][:_MOST_DIMENSIONS]

    def outcome_if_equal(left: n.Expr, right: n.Expr) -> object:
        narrow = replace(claim, givens=claim.givens.assuming(Assumption(n.Relation("=", left, right))))
        try:
            result = falsify(narrow, budget.deadline, quick=True)
            return falsify(narrow, budget.deadline) if isinstance(result, Survival) else result
        except BadDeclaration:
            return None

    for symbol in symbols:
        outcomes = {size: outcome_if_equal(symbol, build.add(size)) for size in _SIZES}
        holding = [str(size) for size, result in outcomes.items() if isinstance(result, Survival)]
        if holding:
            only = "only " if isinstance(outcomes[_SIZES[-1]], Refutation) else ""
            yield f"holds {only}for {latex(symbol)} = {' or '.join(holding)}"
    for first, second in combinations(symbols, 2):
        if isinstance(outcome_if_equal(first, second), Survival):
            yield f"holds if {latex(first)} = {latex(second)}"
