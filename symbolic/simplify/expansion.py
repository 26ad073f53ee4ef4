"""Multiplying out, with a choice of which brackets to open.

The algebra's canonical form opens them all, and so loses the (x - m) that a reader wants to see. Here a bracket that
stays shut is one letter, and all multiples of a sum share that letter, in the spelling that was met first.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, reduce
from typing import TypeAlias

from flint import fmpz

from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.simplify.facts import Facts
from eqcheck.symbolic.simplify.terms import (
    HIGHEST_SPELLED_POWER,
    E,
    Summand,
    Terms,
    Word,
    atom,
    base_and_exponent,
    collected,
    form,
    is_form,
    letters,
    rank,
    scalar,
    text,
    tree_of,
    word_of,
)
from eqcheck.symbolic.tree.build import add, is_zero, mul, neg, sub, transpose, whole_number
from eqcheck.symbolic.tree.nodes import (
    HALF,
    INFINITY,
    MINUS_ONE,
    ONE,
    ZERO,
    Add,
    Call,
    Entry,
    Expr,
    Filled,
    Fold,
    Identity,
    Kind,
    Mul,
    Node,
    Number,
    Pow,
    Range,
    Symbol,
    Transpose,
    call,
)
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import bound_by, depends_on, free_names, fresh, map_children, substitute, subtrees

MOST_TERMS = 200
_LARGEST_FACTORED = 10**9
_LARGEST_FOLDED_EXPONENT = 64
"""A number is not raised to a power from here on, as the digits would be longer than the power."""
_PRODUCT_COST = 40
_EXPANSION_COST = 60
"""In microseconds."""
_INDEX_LETTERS = "ijklrs"

Opens: TypeAlias = Callable[[Expr], bool]
"""Whether to multiply out a sum that stands as a factor."""


def always(_: Expr) -> bool:
    return True


def never(_: Expr) -> bool:
    return False


class Expander:
    """Turns expressions into `Terms`. Its methods raise `Unsupported` beyond `MOST_TERMS` terms.

    `inner` rewrites what cannot be multiplied out: arguments, exponents, and sums in brackets. Sums keep the indices
    that they have in `models`.
    """

    def __init__(self, facts: Facts, inner: Callable[[Expr], Expr] | None = None, models: Sequence[Node] = ()) -> None:
        self.facts, self.inner = facts, inner or self.multiplied_out
        self._expanded: dict[tuple[Expr, Opens], Terms] = {}
        self._products: dict[tuple[Summand, Summand], Summand] = {}
        self._brackets: dict[frozenset[Summand], tuple[Fraction, Expr]] = {}
        """For each sum that was met as a bracket, by `_normalised`: the scale and the spelling of its letter."""
        self._indices: dict[Range | Symbol | None, Symbol] = {
            index.within: index.symbol for variable in reversed(facts.givens.variables) for index in variable.family
        }
        for node in subtrees(*models):
            if isinstance(node, Fold):
                self._indices.setdefault(node.within, node.variable)

    @cached_property
    def _reserved(self) -> frozenset[str]:
        """The names that no sum may take for its index. A family's own index may be taken, if nothing restricts it."""
        givens = self.facts.givens
        restricted = {
            name
            for assumption in givens.assumptions
            if not assumption.family
            for name in free_names(assumption.relation)
        }
        indices = {index.symbol.name for variable in givens.variables for index in variable.family}
        plain = {
            name for name in indices - restricted if name in givens.by_name and givens.by_name[name].within is None
        }
        return frozenset(givens.by_name.keys() - plain)

    def multiplied_out(self, expr: Expr) -> Expr:
        return tree_of(self.expand(expr), shape(expr))

    def expand(self, expr: Expr, opens: Opens = always) -> Terms:
        if (expr, opens) not in self._expanded:
            self.facts.deadline.check(_EXPANSION_COST)
            self._expanded[expr, opens] = collected(self._terms(expr, opens))
        return self._expanded[expr, opens]

    def term(self, expr: Expr) -> Summand:
        """The expression as one term, in which a sum is a bracket."""
        terms = self.expand(expr, never)
        if len(terms) == 1:
            return terms[0]
        return self.bracket(tree_of(terms)) if terms else Summand(Fraction(0))

    def _terms(self, expr: Expr, opens: Opens) -> Iterable[Summand]:
        """`expand`, before like terms are collected. What no law takes apart is one atom."""
        match expr:
            case _ if is_zero(expr):
                return ()
            case Number(value):
                return (Summand(value),)
            case Add(parts):
                return (term for part in parts for term in self.expand(part, opens))
            case Mul((Number(value), Add() as only)) if abs(value) == 1:
                return (term.scaled(value) for term in self.expand(only, opens))
            case Mul(factors):
                return self.product(*(self._factor(factor, opens) for factor in factors))
            case Transpose(arg):
                return map(self.transposed, self._factor(arg, opens))
            case Pow(base, exponent):
                return self._power(base, exponent, opens)
            case Call("exp", (arg,)):
                return (self.times(Summand(), scalar(E, self.inner(arg))),)
            case Call("log", (arg,)):
                return self._logarithm(self.term(self.inner(arg)), opens)
            case Call("trace", (arg,)):
                return (self.times(term.coefficient, self.trace(term.chain)) for term in self._factor(arg, opens))
            case Call("det", (arg,)):
                return (self._determinant(self.term(self.inner(arg)), shape(arg)[0]),)
            case Fold("sum", body, index, within) if INFINITY not in subtrees(within):
                return (self._summed(term, index, within) for term in self._factor(body, opens))
            case Call("norm", (arg,)) if shape(arg)[1] == ONE:
                return self.expand(Pow(Mul((transpose(arg), arg)), HALF), opens)
            case Symbol() | Identity() | Entry(Symbol()):
                return (atom(expr),)
            case Fold():
                return (atom(self.with_usual_index(replace(expr, body=self.inner(expr.body)))),)
            case _:
                return (atom(expr if bound_by(expr) else map_children(expr, self.inner)),)

    def _factor(self, expr: Expr, opens: Opens) -> Terms:
        """The terms of an expression that stands as a factor: one bracket, unless `opens` lets it be multiplied out."""
        terms = self.expand(expr, opens)
        if len(terms) < 2 or opens(expr):
            return terms
        return (self.term(self.inner(expr)),)

    def product(self, *factors: Terms) -> Terms:
        terms = factors[0]
        for factor in factors[1:]:
            if len(terms) * len(factor) > MOST_TERMS:
                raise Unsupported(f"it has more than {MOST_TERMS} terms when multiplied out")
            terms = collected(self.times(left, right) for left in terms for right in factor)
        return terms

    def times(self, left: Summand, right: Summand) -> Summand:
        if (left, right) not in self._products:
            self.facts.deadline.check(_PRODUCT_COST)
            self._products[left, right] = self._times(left, right)
        return self._products[left, right]

    def _times(self, left: Summand, right: Summand) -> Summand:
        """`times`, without the cache. Exponents of equal bases add, and a number keeps only a fractional power.

        So 2^(3/2) is 2 · 2^(1/2). Where the two chains meet in a scalar product, such as v'w, that becomes a base.
        """
        chain, forms = self._joined((*left.chain, *right.chain)) if left.chain and right.chain else (None, [])
        exponents = dict(left.powers)
        for base, exponent in (*right.powers, *((base, ONE) for base in forms)):
            exponents[base] = self._plain(add(exponents[base], exponent)) if base in exponents else exponent
        number, powers = left.number * right.number, []
        for base, exponent in exponents.items():
            is_small = isinstance(exponent, Number) and abs(exponent.value) < _LARGEST_FOLDED_EXPONENT
            if isinstance(base, Number) and isinstance(exponent, Number) and is_small:
                whole = math.floor(exponent.value)
                number, exponent = number * base.value**whole, Number(exponent.value - whole)
            if exponent != ZERO:
                powers.append((base, exponent))
        powers.sort(key=lambda pair: rank(pair[0]))
        return Summand(number, tuple(powers), left.chain + right.chain if chain is None else chain)

    def over(self, above: Summand, below: Summand) -> Summand:
        """The quotient of two terms, of which `below` is a scalar."""
        return self.times(above, self.raised(below, MINUS_ONE))

    def _plain(self, exponent: Expr) -> Expr:
        return exponent if isinstance(exponent, Number) else self.inner(exponent)

    def _joined(self, word: Word) -> tuple[Word, list[Expr]]:
        """The chain without what cancels, and the scalar products that are cut out of it: u v' w is u, with v'w."""
        chain: list[Expr] = []
        forms: list[Expr] = []
        for letter in word:
            if chain and (merged := _merged(chain[-1], letter)) is not None:
                chain[-1:] = merged
            elif not isinstance(letter, Identity):
                chain.append(letter)
            rows = [place for place, letter in enumerate(chain) if shape(letter)[0] == ONE]
            if rows and shape(chain[-1])[1] == ONE:
                forms.append(self._form(tuple(chain[rows[-1] :])))
                del chain[rows[-1] :]
        size = shape(word[0])[0]
        return tuple(chain) or (() if size == ONE else (Identity(size),)), forms

    def _form(self, word: Word) -> Expr:
        """A scalar product in its usual orientation. 1'v is written as the sum of the entries."""
        orientations = self.orientations(word)
        for oriented in orientations:
            match oriented:
                case (Filled(1), Filled(1, (size, _))):
                    return size
                case (Filled(1), Symbol() as vector):
                    index = fresh(Symbol("j", Kind.DIMENSION), free_names(vector))
                    return self.with_usual_index(Fold("sum", Entry(vector, index), index, Range(ONE, shape(vector)[0])))
        return form(min(orientations, key=_spelling))

    def orientations(self, word: Word, cyclic: bool = False) -> list[Word]:
        """The words with the same trace: it and its transpose, and with `cyclic` their rotations."""
        both = (word, self.transposed_word(word))
        return list(
            dict.fromkeys(turned[k:] + turned[:k] for turned in both for k in range(len(word) if cyclic else 1))
        )

    def transposed_word(self, word: Word) -> Word:
        return tuple(map(self._transposed_letter, reversed(word)))

    def transposed(self, term: Summand) -> Summand:
        return replace(term, chain=self.transposed_word(term.chain))

    def _transposed_letter(self, letter: Expr) -> Expr:
        if isinstance(letter, Pow):
            return Pow(self._transposed_letter(letter.base), letter.exponent)
        return letter if self.facts.is_symmetric(letter) else transpose(letter)

    def bracket(self, total: Expr) -> Summand:
        """A sum as a multiple of its letter: once x - m has been met, 2 m - 2 x is -2 times that letter.

        A row or a square matrix also shares its letter with its transpose. A new sum is recorded in `_brackets`.
        """
        rows, columns = shape(total)
        if rows == ONE and columns != ONE:
            return self.transposed(
                self.bracket(tree_of([self.transposed(summand) for summand in self.expand(total, never)]))
            )
        try:
            terms = self.expand(total)
        except Unsupported:
            return atom(total)
        if len(terms) < 2:
            return terms[0] if terms else Summand(Fraction(0), chain=() if is_scalar(total) else (total,))
        for is_transposed in (False, True) if rows == columns != ONE else (False,):
            oriented = [self.transposed(summand) for summand in terms] if is_transposed else terms
            key, scale = _normalised(oriented)
            if key in self._brackets:
                first_scale, first = self._brackets[key]
                return (self.transposed(atom(first)) if is_transposed else atom(first)).scaled(scale / first_scale)
        key, scale = _normalised(terms)
        if is_scalar(total) and isinstance(total, Add) and self.facts.sign(total) == -1:
            # Roots and logarithms can be split over a positive letter.
            self._brackets[key] = -scale, add(*map(neg, total.terms))
            return atom(self._brackets[key][1]).scaled(-1)
        self._brackets[key] = scale, total
        return atom(total)

    def _power(self, base: Expr, exponent: Expr, opens: Opens) -> Terms:
        """The terms of a power: a small whole one as a product, and any other by `raised`."""
        exponent = self._plain(exponent)
        times = whole_number(exponent)
        if times is not None and 0 < times <= HIGHEST_SPELLED_POWER:
            return self.product(*[self._factor(base, opens)] * times)
        inside = self.term(self.inner(base))
        if not inside.number:
            return (atom(Pow(base, exponent)),)
        return self.opened(self.raised(inside, exponent), opens)

    def opened(self, term: Summand, opens: Opens) -> Terms:
        """The term, multiplied out again if it has a bracket above the line that `opens` allows, as 1 / (1 / s) may."""
        above = [base for base, power in term.powers if isinstance(base, Add) and power == ONE]
        above += [letter for letter in term.chain if isinstance(letter, Add)]
        return self.expand(term.tree, opens) if any(map(opens, above)) else (term,)

    def raised(self, term: Summand, exponent: Expr) -> Summand:
        """The term to a power, factor by factor where that is sound: if the power is whole, or the factor positive."""
        times = whole_number(exponent)
        if term.chain:
            return self._matrix_power(term, exponent)
        if times is not None and abs(times) < _LARGEST_FOLDED_EXPONENT:
            powers = tuple((base, self._plain(mul(times, old_exponent))) for base, old_exponent in term.powers)
            return self.times(Summand(term.number**times), Summand(powers=powers))
        positive, kept_whole = self._split_by_sign(term)
        powers = tuple((base, self._plain(mul(old_exponent, exponent))) for base, old_exponent in positive)
        return self.times(
            Summand(powers=powers), Summand() if kept_whole == Summand() else scalar(kept_whole.tree, exponent)
        )

    def _split_by_sign(self, term: Summand) -> tuple[list[tuple[Expr, Expr]], Summand]:
        """The powers of positive bases, with the number as powers of primes, and the product of the others."""
        positive = dict(_prime_powers(abs(term.number)))
        sign, others = 1 if term.number > 0 else -1, []
        for base, exponent in term.powers:
            is_root = isinstance(exponent, Number) and exponent.value.denominator % 2 == 0
            if base == E or is_root or self.facts.is_positive(base):
                positive[base] = add(positive.get(base, ZERO), exponent)
            else:
                others.append((base, exponent))
        return list(positive.items()), Summand(Fraction(sign), tuple(others))

    def _matrix_power(self, term: Summand, exponent: Expr) -> Summand:
        """A power of a term with matrices. (A B)^-1 is B^-1 A^-1 only for square letters; most powers are one atom."""
        times = whole_number(exponent)
        is_square = all(len(set(shape(letter))) == 1 for letter in term.chain)
        if times is not None and times < 0 and -times <= HIGHEST_SPELLED_POWER:
            inverse = (
                [_inverse(letter) for letter in reversed(term.chain)]
                if is_square
                else [Pow(mul(*term.chain), MINUS_ONE)]
            )
            factors = [Summand(chain=word_of(letter)) for letter in inverse] * -times
            return reduce(self.times, factors, self.raised(term.coefficient, exponent))
        if isinstance(term.chain[0], Identity) and self.facts.is_positive(term.coefficient.tree):
            return replace(self.raised(term.coefficient, exponent), chain=term.chain)
        return atom(Pow(term.tree, exponent))

    def _logarithm(self, term: Summand, opens: Opens) -> Iterator[Summand]:
        """The terms of a logarithm. Only the factors that are known to be positive are split off."""
        if not term.number:
            yield scalar(call("log", 0))
            return
        positive, kept_whole = self._split_by_sign(term)
        for base, exponent in positive:
            if isinstance(base, Fold) and base.operator == "product" and self.facts.is_positive(base.body):
                logarithm = self.expand(replace(base, operator="sum", body=call("log", base.body)), opens)
            else:
                logarithm = (Summand() if base == E else scalar(call("log", base)),)
            yield from self.product(
                self.expand(exponent, opens) if base == E else self._factor(exponent, opens), logarithm
            )
        if kept_whole != Summand():
            yield scalar(call("log", kept_whole.tree))

    def trace(self, word: Word) -> Summand:
        """The word's trace, after what cancels in any rotation of it, in its usual orientation: tr(x y') is y'x."""
        if not word:
            return Summand()
        for start in range(len(word)):
            turned = word[start:] + word[:start]
            chain, forms = self._joined(turned)
            if forms or len(chain) < len(word):
                return reduce(self.times, map(scalar, forms), self.trace(chain))
        if isinstance(word[0], Identity):
            return self.term(word[0].size)
        return scalar(call("trace", Summand(chain=min(self.orientations(word, cyclic=True), key=_spelling)).tree))

    def _determinant(self, term: Summand, size: Expr) -> Summand:
        """|c A B| = c^n |A| |B|, where n is `size`. A chain with a letter that is not square stays whole."""
        if not term.number or not term.chain:
            return term.coefficient
        coefficient = term.coefficient
        product = Summand() if coefficient == Summand() else self.raised(coefficient, size)
        if any(len(set(shape(letter))) > 1 for letter in term.chain):
            return self.times(product, scalar(call("det", Summand(chain=term.chain).tree)))
        for base, exponent in map(base_and_exponent, term.chain):
            if not isinstance(base, Identity):
                product = self.times(
                    product, scalar(call("det", base.arg if isinstance(base, Transpose) else base), exponent)
                )
        return product

    def _summed(self, term: Summand, index: Symbol, within: Range | Symbol) -> Summand:
        """The sum of a term over an index, with every factor outside that can be: Σ_i c a'x_i is c a' Σ_i x_i.

        A sum of rows, or of matrices that would be spelled with more transposes, is written as a transposed sum.
        """
        varying = tuple(pair for pair in term.powers if depends_on(Pow(*pair), index))
        fixed = Summand(term.number, tuple(pair for pair in term.powers if pair not in varying))
        word = term.chain
        linear = [base for base, exponent in varying if is_form(base) and exponent == ONE]
        # A scalar product with a fixed end, such as a'x_i, is opened into a chain, so that this end can go outside.
        if not word and len(linear) == 1 and not all(depends_on(word_of(linear[0])[end], index) for end in (0, -1)):
            word, varying = word_of(linear[0]), tuple(pair for pair in varying if pair[0] != linear[0])
        places = [place for place, letter in enumerate(word) if depends_on(letter, index)]
        # Nothing varies, so it is the term times the number of terms.
        if not places and not varying and isinstance(within, Range):
            return self.times(term, self.term(self.inner(add(sub(within.upper, within.lower), 1))))
        first, last = (places[0], places[-1] + 1) if places else (0, 0)
        body = Summand(powers=varying, chain=word[first:last])
        turned = self.transposed(body)
        is_turned = bool(places) and (shape(body.tree)[0] == ONE or _spelling(turned.chain) < _spelling(body.chain))
        is_turned = is_turned and shape(body.tree)[1] != ONE
        total = atom(self.with_usual_index(Fold("sum", (turned if is_turned else body).tree, index, within)))
        parts = Summand(chain=word[:first]), self.transposed(total) if is_turned else total, Summand(chain=word[last:])
        return reduce(self.times, parts, fixed)

    def with_usual_index(self, fold: Fold) -> Fold:
        """The fold with the index that is usual for its range, or another if that name is taken.

        So equal sums are equal trees.
        """
        inside = {symbol.name for node in subtrees(fold.body) for symbol in bound_by(node)}
        taken = free_names(fold) | inside | self._reserved
        usual = self._indices.setdefault(fold.within, fold.variable)
        name = next((letter for letter in (usual.name, *_INDEX_LETTERS) if letter not in taken), None)
        index = replace(usual, name=name) if name else fresh(usual, taken)
        if index == fold.variable:
            return fold
        return replace(fold, body=substitute(fold.body, {fold.variable.name: index}), variable=index)


def _spelling(word: Word) -> tuple[int, list[str]]:
    """A key by which to choose among equal words: the one with the fewest transposes is written."""
    return sum(isinstance(base_and_exponent(letter)[0], Transpose) for letter in word), [
        text(letter) for letter in word
    ]


def _normalised(terms: Iterable[Summand]) -> tuple[frozenset[Summand], Fraction]:
    """What all multiples of a sum have in common, and which multiple this is."""
    summands = list(terms)
    scale = min(summands, key=lambda term: text(replace(term, number=Fraction(1)).tree)).number
    return frozenset(term.scaled(1 / scale) for term in summands), scale


def _inverse(letter: Expr) -> Expr:
    base, exponent = base_and_exponent(letter)
    return base if exponent == MINUS_ONE or isinstance(base, Identity) else Pow(base, mul(-1, exponent))


def _merged(left: Expr, right: Expr) -> Word | None:
    """Two neighbouring powers of one matrix as one, or None. A A stays as it is, as words spell small powers out."""
    (base, first), (other, second) = base_and_exponent(left), base_and_exponent(right)
    if base != other or not isinstance(first, Number) or not isinstance(second, Number):
        return None
    if first == second and first in (ONE, MINUS_ONE):
        return None
    total = first.value + second.value
    return letters((Pow(base, Number(total)),)) if total else ()


def _prime_powers(number: Fraction) -> Iterator[tuple[Expr, Expr]]:
    for part, sign in ((number.numerator, 1), (number.denominator, -1)):
        pairs = fmpz(part).factor() if part < _LARGEST_FACTORED else [(part, 1)]
        for prime, count in pairs:
            yield Number(Fraction(int(prime))), Number(Fraction(sign * int(count)))
