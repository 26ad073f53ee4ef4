"""A short way to bracket a sum of terms.

It is the greedy form of Horner's rule for several variables: take out what some terms share, bracket the rest in the
same way, and go on with one term in their place. Terms may share a scalar, a matrix on the left or on the right, a sum
sign, a trace or a logarithm. Completed squares and the factors of a rational function compete with these.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial, reduce
from typing import NamedTuple

from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.simplify.expansion import Expander
from eqcheck.symbolic.simplify.length import length, shortest
from eqcheck.symbolic.simplify.rational import RationalFunctions
from eqcheck.symbolic.simplify.squares import completions, differences, views
from eqcheck.symbolic.simplify.terms import (
    E,
    Powers,
    Summand,
    Terms,
    Word,
    atom,
    collected,
    content,
    factors_of,
    scalar,
    tree_of,
)
from eqcheck.symbolic.tree.build import identity, mul, power, sub, transpose, whole_number
from eqcheck.symbolic.tree.nodes import (
    MINUS_ONE,
    ONE,
    Add,
    Call,
    Entry,
    Expr,
    Fold,
    Identity,
    Mul,
    Number,
    Range,
    Symbol,
    Transpose,
    call,
)
from eqcheck.symbolic.tree.shapes import shape
from eqcheck.symbolic.tree.walk import depends_on, substitute

_MOST_TERMS_FOR_WIDE_SEARCH = 6
_MOST_TERMS_TO_FACTOR = 24
_WIDEST = 3
_GROUPS_TRIED = 4
_COST_OF_A_TERM = 150
"""In microseconds."""


class _Group(NamedTuple):
    """Terms that share something, and a function that gives their sum as one term."""

    members: Terms
    saving: int
    """An estimate, by which the groups worth trying are picked."""
    joined: Callable[[], Summand]


class Grouper:
    def __init__(self, expander: Expander) -> None:
        self.expander = expander
        self._rational = RationalFunctions(expander.facts.deadline)
        self._done: dict[Terms, Expr] = {}
        self.limit = math.inf
        """Once so much work is spent, sums stay as they are."""

    @property
    def is_hurried(self) -> bool:
        return self.expander.facts.deadline.spent > self.limit

    def regroup(self, terms: Terms, width: int = _WIDEST) -> Expr:
        """The shortest bracketing found for one or more terms. `width` is how many groupings are followed up."""
        if terms not in self._done and self.is_hurried:
            return tree_of(terms)
        if terms not in self._done:
            self._done[terms] = tree_of(terms)  # The search may come back here.
            self._done[terms] = shortest(self._candidates(terms, width))
        return self._done[terms]

    def _candidates(self, terms: Terms, width: int) -> Iterator[Expr]:
        """Bracketings of the sum. Of two that are equally short the earlier wins, so the plain sum comes last.

        `width` is how many groupings are followed up. It shrinks at each level of the search.
        """
        if len(terms) > 1:
            self.expander.facts.deadline.check(_COST_OF_A_TERM * len(terms))
            if all(not term.chain and all(_is_plain(base) for base, _ in term.powers) for term in terms):
                yield self.factored(terms).tree
            if (shared := content(terms)) != 1:
                yield mul(shared, self.regroup(tuple(term.scaled(1 / shared) for term in terms), width))
            for common in _main_denominators(terms) if width == _WIDEST else ():
                cleared = collected(self.expander.over(term, common) for term in terms)
                yield mul(common.tree, self.regroup(cleared, width - 1))
            for option in self._options(terms)[: width if len(terms) <= _MOST_TERMS_FOR_WIDE_SEARCH else 1]:
                yield self.regroup(option, max(1, width - 1))
        yield tree_of(terms)

    def _options(self, terms: Terms) -> list[Terms]:
        """The same sum in fewer terms, shortest first."""
        groups = sorted(self._groups(terms), key=lambda group: -group.saving)[:_GROUPS_TRIED]
        options = [
            *completions(terms, self.expander, self.regroup),
            *differences(terms, self.expander),
            *(_replaced(terms, group) for group in groups),
        ]
        return sorted(dict.fromkeys(filter(None, options)), key=lambda option: length(tree_of(option)))

    def factored(self, terms: Terms) -> Summand:
        """A scalar as one fraction in lowest terms, with each factor bracketed."""
        with suppress(Unsupported):
            factors = []
            for base, exponent in self._rational.factors(tree_of(terms)) if len(terms) <= _MOST_TERMS_TO_FACTOR else ():
                inside = self.expander.expand(base)
                if not inside:
                    return Summand(Fraction(0))
                factors.append(self.expander.raised(self._as_term(inside), exponent))
            if factors:
                return reduce(self.expander.times, factors)
        return self.expander.term(tree_of(terms))

    def with_reduced_coefficients(self, terms: Terms) -> Terms:
        """One term for each product of matrices and functions, with its coefficient in lowest terms."""
        groups: dict[tuple[Powers, Word], list[Summand]] = {}
        for term in terms:
            plain = tuple(pair for pair in term.powers if _is_plain(pair[0]) and whole_number(pair[1]) is not None)
            others = tuple(pair for pair in term.powers if pair not in plain)
            groups.setdefault((others, term.chain), []).append(Summand(term.number, plain))
        reduced = ((self.factored(tuple(group)), Summand(Fraction(1), *key)) for key, group in groups.items())
        return collected(self.expander.times(*pair) for pair in reduced)

    def _as_term(self, terms: Iterable[Summand]) -> Summand:
        summands = collected(terms)
        return self.expander.term(self.regroup(summands, 1)) if summands else Summand(Fraction(0))

    def _groups(self, terms: Terms) -> Iterator[_Group]:
        yield from self._by_scalars(terms)
        yield from self._by_ends(terms)
        yield from self._by_sum_signs(terms)
        yield from self._by_traces(terms)
        yield from self._by_logarithms(terms)

    def _by_scalars(self, terms: Terms) -> Iterator[_Group]:
        """One group for each set of terms that shares a power, with all that those terms share."""
        pairs = dict.fromkeys(pair for term in terms for pair in term.powers)
        sets = (tuple(term for term in terms if self._shared(pair, (term,)) is not None) for pair in pairs)
        for members in dict.fromkeys(sharing for sharing in sets if len(sharing) > 1):
            shared = ((pair[0], self._shared(pair, members)) for pair in members[0].powers)
            common = Summand(powers=tuple((base, exponent) for base, exponent in shared if exponent is not None))
            if common.powers:
                saving = (len(members) - 1) * length(common.tree)
                yield _Group(members, saving, partial(self._times_rest, common, members))

    def _shared(self, pair: tuple[Expr, Expr], members: Terms) -> Expr | None:
        """The exponent with which the pair's base can be taken out of all the terms, or None if it cannot.

        The terms' exponents must differ from the pair's by whole numbers, and lie on the same side of 0. The one
        nearest to 0 is taken: x^2 and x^3 share x^2. Exponentials are shared only if they are equal.
        """
        base, wanted = pair
        exponents = [dict(term.powers).get(base) for term in members]
        gaps = []
        for exponent in exponents:
            if exponent is None:
                return None
            if isinstance(wanted, Number) and isinstance(exponent, Number) and wanted.value * exponent.value < 0:
                return None
            gap = self.expander.multiplied_out(sub(exponent, wanted)) if exponent != wanted else Number(Fraction(0))
            if not isinstance(gap, Number) or gap.value.denominator != 1 or (base == E and gap.value):
                return None
            gaps.append((gap.value, exponent))
        is_denominator = isinstance(wanted, Number) and wanted.value < 0
        return (max if is_denominator else min)(gaps, key=lambda each: each[0])[1]

    def _times_rest(self, common: Summand, members: Terms) -> Summand:
        return self.expander.times(common, self._as_term(self.expander.over(term, common) for term in members))

    def _by_ends(self, terms: Terms) -> Iterator[_Group]:
        """Terms that start with the same matrix, or end with it."""
        ends: dict[tuple[Expr, bool], dict[Summand, Summand]] = {}
        for term in terms:
            for coefficient, word, is_traced in views(term, self.expander):
                if is_traced or isinstance(word[0], Identity):
                    continue
                rows, columns = shape(word[-1])[0], shape(word[0])[1]
                ends.setdefault((word[-1], False), {}).setdefault(term, _with_word(coefficient, word[:-1], rows))
                if term.chain:
                    ends.setdefault((word[0], True), {}).setdefault(term, _with_word(coefficient, word[1:], columns))
        for (letter, is_first), rests in ends.items():
            if len(rests) > 1:
                joined = partial(self._beside, letter, is_first, tuple(rests.values()))
                yield _Group(tuple(rests), (len(rests) - 1) * length(letter), joined)

    def _beside(self, letter: Expr, is_first: bool, rests: Terms) -> Summand:
        factors = atom(letter), self._as_term(rests)
        return self.expander.times(*(factors if is_first else factors[::-1]))

    def _by_sum_signs(self, terms: Terms) -> Iterator[_Group]:
        """Sums over one range become one. A term that has the number of summands as a factor may join them.

        With i from 1 to n, Σ_i a_i + n c is Σ_i (a_i + c). The group is offered both without and with such terms.
        """
        folds = {(fold.variable, fold.within): fold for term in terms for fold in _sums_in(term)}
        for index, within in folds:
            bodies = {term: body for term in terms if (body := self._summand(term, index, within)) is not None}
            count = within.upper if isinstance(within, Range) and within.lower == ONE else None
            counted = {term: term.without(count) for term in terms if count is not None and (count, ONE) in term.powers}
            for members in (bodies, counted | bodies):
                if len(members) > 1 and not any(depends_on(term.tree, index) for term in members):
                    joined = partial(self._summed, tuple(members.values()), index, within)
                    yield _Group(tuple(members), (len(members) - 1) * length(folds[index, within]), joined)

    def _summand(self, term: Summand, index: Symbol, within: Range | Symbol) -> Summand | None:
        """The term without its sum sign, in this index. None unless it has just one sum over the range."""
        sums = [fold for fold in _sums_in(term) if fold.within == within]
        if len(sums) != 1:
            return None
        body = substitute(sums[0].body, {sums[0].variable.name: index})
        swapped = {sums[0]: body, Transpose(sums[0]): transpose(body)}

        def opened(factor: Expr) -> Expr:
            return Mul(tuple(map(opened, factor.factors))) if isinstance(factor, Mul) else swapped.get(factor, factor)

        return self.expander.term(opened(Mul((term.tree,))))

    def _summed(self, bodies: Terms, index: Symbol, within: Range | Symbol) -> Summand:
        """One sum over the index of all the bodies, bracketed, as a term."""
        inside = collected(bodies)
        if not inside:
            return Summand(Fraction(0))
        body = self.regroup(inside)
        if not inside[0].chain:
            body = shortest((body, self.factored(inside).tree))
        return self.expander.term(Fold("sum", body, index, within))

    def _by_traces(self, terms: Terms) -> Iterator[_Group]:
        """Traces with a matrix in common, which forms may join: tr(A S) + x'Ax = tr(A (S + x x'))."""
        shared: dict[Expr, dict[Summand, Summand]] = {}
        for term in terms:
            for coefficient, word, is_traced in views(term, self.expander):
                if is_traced:
                    rest = _with_word(coefficient, word[1:], shape(word[0])[1])
                    shared.setdefault(word[0], {}).setdefault(term, rest)
        for letter, rests in shared.items():
            if len(rests) > 1:
                joined = partial(self._traced, letter, tuple(rests.values()))
                yield _Group(tuple(rests), (len(rests) - 1) * length(call("trace", letter)), joined)

    def _traced(self, letter: Expr, rests: Terms) -> Summand:
        product = self._beside(letter, True, rests)
        return self.expander.times(product.coefficient, self.expander.trace(product.chain))

    def _by_logarithms(self, terms: Terms) -> Iterator[_Group]:
        """c log a - c log b = c log(a / b)."""
        shared: dict[Summand, dict[Summand, Expr]] = {}
        for term in terms:
            for base, exponent in term.powers:
                if isinstance(base, Call) and base.name == "log" and exponent == ONE:
                    coefficient = replace(term.without(base), number=abs(term.number))
                    shared.setdefault(coefficient, {})[term] = power(base.args[0], 1 if term.number > 0 else -1)
        for coefficient, args in shared.items():
            if len(args) > 1:
                sign = 1 if any(term.number > 0 for term in args) else -1
                product = reduce(self.expander.times, map(self.expander.term, args.values()))
                logarithm = scalar(call("log", self.expander.raised(product, Number(Fraction(sign))).tree))
                joined = partial(self.expander.times, coefficient.scaled(sign), logarithm)
                yield _Group(tuple(args), (len(args) - 1) * length(mul(coefficient.tree, call("log", 1))), joined)


def _is_plain(base: Expr) -> bool:
    return isinstance(base, Symbol | Entry | Add | Number)


def _with_word(coefficient: Summand, word: Word, size: Expr) -> Summand:
    """The coefficient times the word. An empty word is the identity of that size."""
    return replace(coefficient, chain=word or (() if size == ONE else (identity(size),)))


def _sums_in(term: Summand) -> list[Fold]:
    """The sums in which the term is linear."""
    linear = [base for base, exponent in term.powers if exponent == ONE]
    factors = [part for factor in (*linear, *term.chain) for part in factors_of(factor)]
    plain = (factor.arg if isinstance(factor, Transpose) else factor for factor in factors)
    return [factor for factor in plain if isinstance(factor, Fold) and factor.operator == "sum"]


def _main_denominators(terms: Terms) -> Iterator[Summand]:
    """1 / d, for a count or a total of weights that divides most terms. Over d, the others can join their sums."""
    for base in dict.fromkeys(base for term in terms if _sums_in(term) for base, _ in term.powers):
        divided = sum((base, MINUS_ONE) in term.powers for term in terms)
        if len(terms) / 2 < divided < len(terms):
            yield scalar(base, MINUS_ONE)


def _replaced(terms: Terms, group: _Group) -> Terms:
    """The group's members as one term, in the place of the first."""
    joined = group.joined()
    return collected(joined if term == group.members[0] else term for term in terms if term not in group.members[1:])
