"""A bounded Gröbner completion for polynomials in letters that do not commute (Bergman 1978, Mora 1994).

Each equation becomes a rule that replaces its largest word. Where two rules' words overlap, the two ways to rewrite the
overlap give a new equation. Every equation remembers how it came about, which is the certificate.
"""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from eqcheck.symbolic.algebra import NeverDefined
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.prover.certificate import Axiom, Certificate, Citation, Inference
from eqcheck.symbolic.prover.certificate.checker import axioms_of
from eqcheck.symbolic.prover.certificate.coefficients import Coefficient
from eqcheck.symbolic.prover.certificate.expansion import Polynomial, Word, WordExpansion, combined
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.nodes import Expr, Mul, Shape
from eqcheck.symbolic.tree.shapes import shape

_MOST_TERMS = 60
"""Longer consequences are dropped: they rarely help, and their overlaps are slow."""
_MOST_REWRITES = 200_000
_COST_OF_A_LETTER = 1
"""In microseconds, for each rule or length of rule that a word is compared with."""
_UNIT = Fraction(1)


class Multiple(NamedTuple):
    """`coefficient · before · equation · after`, where the equation is given by its number."""

    coefficient: Coefficient
    before: Word
    equation: int
    after: Word


class Equation(NamedTuple):
    """`value` is zero, by an axiom or as the sum of the multiples."""

    value: Polynomial
    source: Axiom | tuple[Multiple, ...]


@dataclass
class Completion:
    """The equations so far, and the rules among them: `rules` has the number of the equation for each leading word.

    With X A = I and A Y = I as rules, the overlap X A Y rewrites both to Y and to X, which gives the new rule Y = X.
    The queue holds overlaps by their length, and at length 0 the axioms and displaced rules, which cost no effort.
    """

    expansion: WordExpansion
    deadline: Deadline
    may_divide: Callable[[Coefficient], bool]
    descending: bool = False
    """Whether letters that were met earlier count as larger. The two orders finish on different problems."""
    equations: list[Equation] = field(default_factory=list)
    rules: dict[Word, int] = field(default_factory=dict)
    _waiting: list[tuple[int, int, tuple[Multiple, ...]]] = field(default_factory=list)
    _axioms: set[Axiom] = field(default_factory=set)
    _lengths: set[int] = field(default_factory=set)
    _letters_seen: int = 0
    _queued: int = 0

    @property
    def finished(self) -> bool:
        """Whether nothing is left to resolve, so that more effort would change nothing."""
        return not self._waiting and self._letters_seen == len(self.expansion.letters)

    def order(self, word: Word) -> tuple[int, Word]:
        """The key by which words are compared: first by length, then letter by letter."""
        return len(word), tuple(-letter for letter in word) if self.descending else word

    def add(self, axiom: Axiom) -> None:
        if axiom not in self._axioms:
            self._axioms.add(axiom)
            self.equations.append(Equation(self.expansion.difference(axiom.left, axiom.right), axiom))
            self._queue(0, Multiple(_UNIT, (), len(self.equations) - 1, ()))

    def complete(self, effort: int) -> None:
        """Take in the axioms of new letters, and resolve up to `effort` overlaps, shortest first."""
        while self._letters_seen < len(self.expansion.letters):
            self._letters_seen += 1
            for axiom in axioms_of(self.expansion.letters[self._letters_seen - 1]):
                self.add(axiom)
        # An entry of length 0 is an axiom or a displaced rule. It costs no effort, and is kept however long it is.
        while self._waiting and (effort > 0 or not self._waiting[0][0]):
            self.deadline.check()
            length, _, multiples = heapq.heappop(self._waiting)
            if length and not all(self._is_rule(multiple.equation) for multiple in multiples):
                continue  # One of the overlap's rules has been displaced since.
            if length:
                effort -= 1
            value, used = self.reduce(combined(item for multiple in multiples for item in self._terms(multiple)))
            if value and (not length or len(value) <= _MOST_TERMS):
                self._adopt(value, (*multiples, *(m._replace(coefficient=-m.coefficient) for m in used)))

    def _is_rule(self, number: int) -> bool:
        return self.rules.get(next(iter(self.equations[number].value))) == number

    def _queue(self, length: int, *multiples: Multiple) -> None:
        self._queued += 1
        heapq.heappush(self._waiting, (length, self._queued, multiples))

    def _terms(self, multiple: Multiple) -> Iterable[tuple[Word, Coefficient]]:
        coefficient, before, number, after = multiple
        return ((before + word + after, coefficient * value) for word, value in self.equations[number].value.items())

    def _adopt(self, value: Polynomial, multiples: tuple[Multiple, ...]) -> None:
        """Make a reduced equation the rule for its largest word, unless that word's coefficient may not be divided by.

        Older rules whose words contain the new one go back into the queue, and its overlaps with all the rules are
        queued.
        """
        words = sorted(value, key=self.order, reverse=True)
        self.deadline.charge(_COST_OF_A_LETTER * len(words[0]) * len(self.rules))
        lead = words[0]
        if not self.may_divide(value[lead]):
            return
        if not lead:
            raise NeverDefined("the inverses and the declared equations contradict each other")
        scale = value[lead] ** -1
        source = tuple(multiple._replace(coefficient=multiple.coefficient * scale) for multiple in multiples)
        self.equations.append(Equation({word: value[word] * scale for word in words}, source))
        for old in [old for old in self.rules if _contains(old, lead)]:
            self._queue(0, Multiple(_UNIT, (), self.rules.pop(old), ()))
        self.rules[lead] = len(self.equations) - 1
        self._lengths.add(len(lead))
        for other in self.rules:
            self._queue_overlaps(lead, other)
            if other != lead:
                self._queue_overlaps(other, lead)

    def _queue_overlaps(self, first: Word, second: Word) -> None:
        """Queue the difference of the two rewritings, wherever an end of the first word begins the second."""
        for shared in range(1, min(len(first), len(second))):
            if first[-shared:] == second[:shared]:
                self._queue(
                    len(first) + len(second) - shared,
                    Multiple(_UNIT, (), self.rules[first], second[shared:]),
                    Multiple(-_UNIT, first[:-shared], self.rules[second], ()),
                )

    def _match(self, word: Word, coefficient: Coefficient) -> Multiple | None:
        """The multiple of a rule whose leading term is this one, or None if no rule's word stands in it."""
        for length in sorted(self._lengths):
            for start in range(len(word) - length + 1):
                if (number := self.rules.get(word[start : start + length])) is not None:
                    return Multiple(coefficient, word[:start], number, word[start + length :])
        return None

    def _place(self, word: Word) -> tuple[int, Word, Word]:
        """A heap key under which the largest word comes first."""
        length, letters = self.order(word)
        return -length, tuple(-letter for letter in letters), word

    def reduce(self, value: Polynomial) -> tuple[Polynomial, list[Multiple]]:
        """A remainder to which no rule applies, and the multiples of rules that were taken away."""
        pending, remainder, used = dict(value), {}, []
        largest_first = [self._place(word) for word in pending]
        heapq.heapify(largest_first)
        while largest_first:
            word = heapq.heappop(largest_first)[2]
            if not (coefficient := pending.pop(word)):
                continue
            self.deadline.charge(_COST_OF_A_LETTER * len(word) * len(self._lengths))
            if (multiple := self._match(word, coefficient)) is None:
                remainder[word] = coefficient
                continue
            self.deadline.check()
            used.append(multiple)
            if len(used) > _MOST_REWRITES:
                raise Unsupported("the rewriting takes too many steps")
            for smaller, change in list(self._terms(multiple))[1:]:
                if smaller not in pending:
                    heapq.heappush(largest_first, self._place(smaller))
                pending[smaller] = pending.get(smaller, Fraction(0)) + -change
        return remainder, used

    def _behind(self, multiples: Iterable[Multiple]) -> set[int]:
        """The numbers of all the equations that these multiples rest on, directly or through others."""
        needed = {multiple.equation for multiple in multiples}
        for number in reversed(range(len(self.equations))):
            if number in needed and isinstance(source := self.equations[number].source, tuple):
                needed.update(multiple.equation for multiple in source)
        return needed

    def axioms_behind(self, multiples: Iterable[Multiple]) -> list[Axiom]:
        sources = (self.equations[number].source for number in self._behind(multiples))
        return [source for source in sources if isinstance(source, Axiom)]

    def certificate(self, goals: list[tuple[Expr, Expr, list[Multiple]]], *, whole: bool) -> Certificate:
        """The goals, each with the multiples that add up to it, after the equations that they rest on."""
        needed = self._behind(multiple for _, _, multiples in goals for multiple in multiples)
        ordered = sorted(needed, key=lambda number: (isinstance(self.equations[number].source, tuple), number))
        places = {number: place for place, number in enumerate(ordered)}
        axioms, steps = [], []
        for value, source in (self.equations[number] for number in ordered):
            if isinstance(source, Axiom):
                axioms.append(source)
            else:
                lead, *rest = value
                left = self.tree_of_word(lead)
                steps.append(self._step(left, self.tree({w: -value[w] for w in rest}, shape(left)), source, places))
        steps.extend(self._step(left, right, multiples, places) for left, right, multiples in goals)
        return Certificate(tuple(axioms), tuple(steps), whole)

    def _step(self, left: Expr, right: Expr, multiples: Iterable[Multiple], places: dict[int, int]) -> Inference:
        """A step of the certificate. `places` gives each equation's number there."""
        uses = (
            Citation(self.expansion.coefficients.tree(c), self._letters(before), places[number], self._letters(after))
            for c, before, number, after in multiples
        )
        return Inference(left, right, tuple(uses))

    def _letters(self, word: Word) -> tuple[Expr, ...]:
        return tuple(self.expansion.letters[letter] for letter in word)

    def tree_of_word(self, word: Word) -> Expr:
        return Mul(self._letters(word)) if len(word) > 1 else self.expansion.letters[word[0]]

    def tree(self, value: Polynomial, of_shape: Shape) -> Expr:
        terms = (
            build.mul(self.expansion.coefficients.tree(c), self.tree_of_word(w) if w else build.identity(of_shape[0]))
            for w, c in value.items()
        )
        return build.add(build.zeros(of_shape), *terms)


def _contains(word: Word, part: Word) -> bool:
    return any(word[start : start + len(part)] == part for start in range(len(word) - len(part) + 1))
