"""Corrections of one false step of a claim."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from eqcheck.judgement.laws import as_ordinary
from eqcheck.numeric.witness import Witness
from eqcheck.repairs.budget import Budget
from eqcheck.repairs.likely_terms import likely_names
from eqcheck.repairs.patches import Patch, SourceText, patched
from eqcheck.repairs.prefilter import Prefilter
from eqcheck.repairs.search import Edited, FixSearch
from eqcheck.repairs.sites import WrittenSide
from eqcheck.repairs.slips.probability import corrected_texts
from eqcheck.repairs.terms import Context, RepairTerm
from eqcheck.repairs.trivial import restates
from eqcheck.symbolic.declarations import Scope
from eqcheck.symbolic.errors import InputError, Span, Unsupported
from eqcheck.symbolic.latex.printer import SIGNS
from eqcheck.symbolic.meaning.chains import differentiated
from eqcheck.symbolic.meaning.givens import givens_for
from eqcheck.symbolic.meaning.integrals import is_antiderivative
from eqcheck.symbolic.meaning.reader import Reader
from eqcheck.symbolic.probability.roles import is_abstract
from eqcheck.symbolic.problem import Claim
from eqcheck.symbolic.reading import Lines, Reading, Step, readings
from eqcheck.symbolic.tree import nodes as n
from eqcheck.symbolic.tree.laws import ADDED_CONSTANT
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import substitute, subtrees

_OTHER_SIGNS: dict[n.Operator, tuple[n.Operator, ...]] = {
    "<": ("<=", ">", ">=", "="),
    ">": (">=", "<", "<=", "="),
    "<=": (">=",),
    ">=": ("<=",),
    "!=": ("=",),
}


@dataclass(frozen=True)
class Draft:
    """A claim's text and its reading."""

    text: str
    reading: Reading
    scope: Scope
    over: Lines
    cost: float = 0.0
    """Of the edits that have led to it."""
    tolerates_doubts: bool = False
    """A step counts as false although the reader doubts its counterexample."""
    accepts: Callable[[str, bool], bool] | None = None
    """Whether a text may be offered, given whether it has one formula on both sides. Without it, no such text may."""
    is_editable: Callable[[Span], bool] = lambda _: True
    """Whether the author wrote this part of the text."""

    def admits(self, text: str, left: n.Expr | None, right: n.Expr | None) -> bool:
        """Whether a text with these sides may be offered as a fix."""
        return self.accepts(text, restates(left, right)) if self.accepts else not restates(left, right)

    def rewritten(self, text: str, budget: Budget, cost: float = 0.0, like: Reader | None = None) -> Draft | None:
        """The draft of another text, read under the same conventions where they still apply, with `cost` added.

        None if it cannot be read, or has another number of steps.
        """
        draft = None
        try:
            for reading in readings(text, self.scope, self.over, budget.deadline, like):
                budget.spend_on_reading(text, self.scope)
                if len(reading.steps) != len(self.reading.steps):
                    return None
                if draft is None or reading.conventions == self.reading.conventions:
                    draft = replace(self, text=text, reading=reading, cost=self.cost + cost)
                if reading.conventions == self.reading.conventions:
                    break
        except InputError:
            return None
        return draft


@dataclass(frozen=True)
class FalseStep:
    """The refuted step at `place` of a draft. `penalties` has the sides that may be edited, with the extra costs."""

    draft: Draft
    place: int
    penalties: Mapping[int, float]
    witness: Witness | None
    budget: Budget

    @property
    def step(self) -> Step:
        return self.draft.reading.steps[self.place]

    @property
    def claim(self) -> Claim:
        assert isinstance(self.step.claim, Claim)
        return self.step.claim

    @cached_property
    def search(self) -> FixSearch:
        """The search for this step's fixes. Raises `Unsupported` if the prefilter cannot see the step fail."""
        step, reader, text = self.step, self.draft.reading.reader, SourceText(self.draft.text)
        assert reader is not None and step.left is not None and step.right is not None
        formulas = [WrittenSide(step.left, 0), WrittenSide(step.right, 1)]
        names = likely_names(formulas, text, reader)
        unfold = self._unfolder(reader, step.left, step.right)
        claim = self._claim_with_variables_for(names, reader)
        if is_abstract(claim):
            ordinary, lower = as_ordinary(self.claim, self.budget.deadline)
            prefilter = Prefilter(ordinary, lambda written: lower(unfold(written)), None, self.budget)
        else:
            prefilter = Prefilter(claim, unfold, self.witness, self.budget)
        if not any(probe.fails for probe in prefilter.probes):
            raise Unsupported("the step fails at none of the probes")
        context, is_editable = Context(text, names), self.draft.is_editable
        return FixSearch(
            formulas, self.penalties, context, prefilter, self._sides_of, self.budget, is_editable=is_editable
        )

    def _unfolder(self, reader: Reader, left: n.Expr, right: n.Expr) -> Callable[[n.Expr], n.Expr]:
        """The function that does to an edited side what the reader did to the written ones to make the claim.

        It unfolds definitions. It also exponentiates an equation that holds up to a constant, and differentiates one
        that has an antiderivative.
        """
        antiderivatives = [node for node in subtrees(left, right) if is_antiderivative(node)]
        is_logarithmic = self.claim.operator == "propto" and _is_exponential_of(self.claim.left, reader.unfold(left))

        def unfold(written: n.Expr) -> n.Expr:
            plain = reader.unfold(written)
            if is_logarithmic:
                return n.call("exp", substitute(plain, {ADDED_CONSTANT.name: n.ZERO}))
            if antiderivatives:
                return differentiated([plain, reader.unfold(antiderivatives[0])])[0]  # type: ignore[arg-type]
            return plain

        return unfold

    def _claim_with_variables_for(self, names: Sequence[RepairTerm], reader: Reader) -> Claim:
        """The claim with givens that also cover the names which an edit may bring in, so that they get values."""
        symbols = [variable.symbol for variable in self.claim.givens.variables if not variable.family]
        extra = [reader.unfold(term.node) for term in names if not term.bound_names]
        extra += [_without_indices(reader.unfold(term.node), term.bound_names) for term in names if term.bound_names]
        trees = [self.claim.left, self.claim.right, *symbols, *extra]
        return replace(self.claim, givens=givens_for(reader, trees, self.claim.givens.assumptions))

    def _sides_of(self, text: str) -> Edited | None:
        """This step's sides in an edited text, or None if it cannot be a fix.

        The old reader's choices are reused for speed. That is enough to sift candidates: one that passes is read
        afresh.
        """
        old = self.draft.reading
        draft = self.draft.rewritten(text, self.budget, like=None if old.conventions else old.reader)
        step = draft and draft.reading.steps[self.place]
        if not step or not isinstance(step.claim, Claim) or (step.doubts and not self.draft.tolerates_doubts):
            return None
        if _functions_in(step.claim) != _functions_in(self.claim) & _names_in(step.claim):
            return None  # Brackets have made a function of a name, or the reverse, so no point fits it.
        return (step.left, step.right) if self.draft.admits(text, step.left, step.right) else None

    def slips_of_probability(self) -> list[tuple[float, str]]:
        """Texts with their costs, likeliest first. The left side of a proportionality says what it is about."""
        sides = {side: cost for side, cost in self.penalties.items() if side or self.claim.operator != "propto"}
        return corrected_texts(self.draft.text, self.draft.scope, self.step.sign, sides)

    def other_signs(self) -> Iterator[str]:
        for operator in _OTHER_SIGNS.get(self.step.operator, ()):
            yield patched(self.draft.text, [Patch(*self.step.sign, SIGNS[operator])])

    @property
    def can_be_edited(self) -> bool:
        """Whether the search applies.

        It compares one number a side, which cannot show `!=` or an order between matrices.
        """
        operator = self.step.operator
        return operator in ("=", "propto", "approx") or (operator != "!=" and is_scalar(self.claim.left))


def _is_exponential_of(claimed: n.Expr, written: n.Expr) -> bool:
    """Whether an equation up to a constant has been read as a proportionality between exponentials."""
    return isinstance(claimed, n.Call) and claimed.name == "exp" and claimed != written


def _without_indices(expr: n.Expr, bound: frozenset[str]) -> n.Expr:
    """A tree with the same free names, except that those in `bound` are given the value 1."""
    for name in sorted(bound):
        expr = n.At(expr, n.Symbol(name), n.ONE)
    return expr


def _functions_in(claim: Claim) -> set[str]:
    return {node.name for node in subtrees(claim.left, claim.right) if isinstance(node, n.Apply)}


def _names_in(claim: Claim) -> set[str]:
    return {node.name for node in subtrees(claim.left, claim.right) if isinstance(node, n.Apply | n.Symbol)}
