"""The search for the shortest form.

Each part of a formula is multiplied out, with its brackets shut and with them open, and bracketed anew. Then identities
that act on the whole formula are tried in turn, for as long as one of them shortens it, with the user's definitions
folded in. Every candidate equals the formula, so when the work runs out the best so far is the answer.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import OutOfTime, Unsupported
from eqcheck.symbolic.problem import Givens
from eqcheck.symbolic.simplify import inverses
from eqcheck.symbolic.simplify.abbreviations import Abbreviation, abbreviated
from eqcheck.symbolic.simplify.expansion import Expander, always, never
from eqcheck.symbolic.simplify.facts import Facts
from eqcheck.symbolic.simplify.functions import finished, refolded, with_cases_joined, with_normal_laws, with_one_wave
from eqcheck.symbolic.simplify.grouping import Grouper
from eqcheck.symbolic.simplify.length import length, shortest
from eqcheck.symbolic.simplify.preparation import with_diagonals_opened
from eqcheck.symbolic.simplify.signs import Orienter
from eqcheck.symbolic.simplify.terms import tree_of
from eqcheck.symbolic.tree.build import add, mul
from eqcheck.symbolic.tree.nodes import Add, Call, Constant, Entry, Expr, Fold, Identity, Mul, Node, Number, Symbol
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import bound_by, has_complex_parts, map_children, rewrite, subtrees

_MOST_ROUNDS = 4
_SECONDS = 0.6
"""Of work on one formula, beyond which a shorter form is seldom found."""
_SECONDS_FOR_A_CANDIDATE = 0.3
_LONGEST_UNCANCELLED = 100
_LEAST_GAIN = 2
"""An identity must shorten a formula by more than this. Otherwise the form that came first is the more familiar."""
_LONGEST_START = 1.5
"""A form that is so many times as long as the canonical one is not worth bracketing."""
_LONGEST_PLAIN_ENTRY = 3
"""The length of x_i, which has nothing to bracket."""
_ALGEBRAIC = ("exp", "det", "trace")
"""The functions whose identities the canonical form applies in any case."""


class Rewriting(NamedTuple):
    reason: str
    value: Expr


class Simplifier:
    """The search, with caches that last from one formula to the next, so that a law's parameters share brackets.

    `models` are expressions of the user's, whose brackets are kept the same way round.
    """

    def __init__(self, facts: Facts, abbreviations: Sequence[Abbreviation] = (), models: Sequence[Node] = ()) -> None:
        self.facts, self.abbreviations = facts, abbreviations
        self.expander = Expander(facts, self.bracketed, models)
        self._flat = Expander(facts, models=models)
        self._orienter = Orienter(self._flat, models, abbreviations)
        self._grouper = Grouper(self.expander)
        self._bracketed: dict[Expr, Expr] = {}

    def simplify(self, expr: Expr, *equals: Expr) -> Expr:
        """The shortest form found. `equals` are other forms of it to start from."""
        return self.derivation(expr, *equals)[-1].value

    def derivation(self, expr: Expr, *equals: Expr) -> list[Rewriting]:
        """The steps to the shortest form. There is at least one."""
        steps = [Rewriting("collect terms", shortest((expr, *equals)))]
        if has_complex_parts(expr):
            # Powers and logarithms of complex numbers cannot be taken apart as the expander does it.
            return [Rewriting("collect terms", shortest((self.facts.canonical(expr), expr, *equals)))]
        with suppress(OutOfTime):
            for better in self._improvements((expr, *equals)):
                steps = better
        reason, value = steps[-1]
        with suppress(OutOfTime):
            value = finished(self._orienter.oriented(rewrite(value, self._with_usual_index)), self.facts)
        return [*steps[:-1], Rewriting(reason, value)]

    def _with_usual_index(self, node: Expr) -> Expr:
        return self.expander.with_usual_index(node) if isinstance(node, Fold) else node

    def _improvements(self, forms: Sequence[Expr]) -> Iterator[list[Rewriting]]:
        """Ever shorter derivations, by a greedy search.

        The first round's candidates are the starting forms, and each later round's are the rewritings of the last
        winner. A candidate is measured after it is bracketed and the definitions are folded in.
        """
        limit = self.facts.deadline.spent + _SECONDS
        candidates: Iterator[tuple[str, Expr]] = (("collect terms", start) for start in self._starts(forms))
        path: list[Rewriting] = []
        best_length = None
        seen = set()
        for _ in range(_MOST_ROUNDS):
            winner = None
            with suppress(Unsupported):
                for reason, candidate in candidates:
                    if best_length is not None and self.facts.deadline.spent > limit:
                        return
                    self._grouper.limit = self.facts.deadline.spent + _SECONDS_FOR_A_CANDIDATE
                    if (short := self.bracketed(candidate)) in seen:
                        continue
                    seen.add(short)
                    steps = [*path, Rewriting(reason, short), *self._with_names(short)]
                    least_gain = _LEAST_GAIN if path and not winner else 0
                    if best_length is None or length(steps[-1].value) < best_length - least_gain:
                        best_length, winner = length(steps[-1].value), Rewriting(reason, short)
                        yield steps
            if winner is None:
                return
            path.append(winner)
            candidates = self._rewritings(winner.value)

    def _starts(self, forms: Sequence[Expr]) -> Iterator[Expr]:
        """The forms to start from: those given, the canonical one, and that with diagonals or functions worked out."""
        canonical = self.facts.canonical(forms[0])
        with suppress(Unsupported):
            if length(canonical) > _LONGEST_UNCANCELLED:
                canonical = inverses.with_inverses_cancelled(canonical, self._flat)
            canonical = inverses.without_inner_fractions(canonical, self._flat)
        starts = (form for form in (*forms, canonical) if length(form) <= _LONGEST_START * length(canonical))
        yield from (refolded(start, self.facts) for start in starts)
        if (opened := with_diagonals_opened(forms[0])) != forms[0]:
            yield refolded(self.facts.canonical(opened), self.facts)
        if sum(isinstance(node, Call) and node.name not in _ALGEBRAIC for node in subtrees(canonical)) > 1:
            yield refolded(self.facts.with_functions_cancelled(canonical), self.facts)

    def _rewritings(self, expr: Expr) -> Iterator[tuple[str, Expr]]:
        flat = self._flat.multiplied_out(expr)
        yield from (("join the cases", form) for form in with_cases_joined(expr, self.facts))
        yield from (("write it with the normal distribution", form) for form in with_normal_laws(flat, self.facts))
        yield from (("the Pythagorean identity", form) for form in with_one_wave(flat))
        yield from inverses.rewritings(flat, self._flat)

    def _with_names(self, expr: Expr) -> Iterator[Rewriting]:
        """The step that folds in the definitions, if that is shorter."""
        with suppress(Unsupported):
            if self.abbreviations:
                variants = abbreviated(self._flat.multiplied_out(expr), self.abbreviations, self._flat)
                if (named := shortest((expr, *map(self.bracketed, variants)))) is not expr:
                    yield Rewriting("use the definitions", named)

    def bracketed(self, expr: Expr) -> Expr:
        """The shortest bracketing found, without any identity beyond the laws of sums, products and powers."""
        if isinstance(expr, Number | Symbol | Constant | Identity) or (
            isinstance(expr, Entry) and length(expr) <= _LONGEST_PLAIN_ENTRY
        ):
            return expr
        if expr not in self._bracketed:
            self._bracketed[expr] = expr  # The search may come back here.
            best = self._bracketed[expr] = shortest(self._bracketings(expr))
            self._bracketed.setdefault(best, best)
        return self._bracketed[expr]

    def _bracketings(self, expr: Expr) -> Iterator[Expr]:
        """The expression regrouped with its brackets shut, with them open, and in lowest terms; last, part by part."""
        by_parts = expr if bound_by(expr) and not isinstance(expr, Fold) else _tidied(map_children(expr, self._part))
        candidates = []
        with suppress(Unsupported):
            shut = self.expander.expand(by_parts, never)
            candidates.append(self._grouper.regroup(shut) if shut else tree_of(shut, shape(expr)))
            if self._grouper.is_hurried:
                raise Unsupported("there is no time to open the brackets")
            opened = self.expander.expand(tree_of(shut, shape(expr)), always)
            for terms in (opened, self._grouper.with_reduced_coefficients(opened)):
                candidates.append(self._grouper.regroup(terms) if terms else tree_of(terms, shape(expr)))
            if opened and is_scalar(expr) and any(isinstance(base, Add) for term in shut for base, _ in term.powers):
                candidates.append(self._grouper.factored(shut).tree)
        yield from candidates
        yield by_parts

    def _part(self, part: Expr) -> Expr:
        """Bracket a child. A product is bracketed with the sum that it stands in, so here only its factors are."""
        return _tidied(map_children(part, self._part)) if isinstance(part, Mul) else self.bracketed(part)


def shortest_form(expr: Expr, givens: Givens, deadline: Deadline) -> Expr:
    return Simplifier(Facts(givens, deadline)).simplify(expr)


def _tidied(expr: Expr) -> Expr:
    return add(*expr.terms) if isinstance(expr, Add) else mul(*expr.factors) if isinstance(expr, Mul) else expr
