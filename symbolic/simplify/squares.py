"""Completing a square, wherever that leaves fewer terms.

A term P x Q that holds x twice, and terms P w Q beside it, suggest the bracket (x + w). That covers x^2, x'Ax,
tr(A X B X') and x x' alike. Where the two places of x are mirror images, their cross terms coincide, and w is halved.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

from eqcheck.symbolic.simplify.expansion import Expander
from eqcheck.symbolic.simplify.terms import Summand, Terms, Word, atom, collected, is_form, tree_of, word_of
from eqcheck.symbolic.tree.build import add, mul, sub, trace, transpose
from eqcheck.symbolic.tree.nodes import ONE, TWO, Add, Call, Expr, Identity, Mul, Number, Pow, Transpose
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import subtrees


class ScaledWord(NamedTuple):
    """A term as a scalar times a word, or times the word's trace."""

    coefficient: Summand
    word: Word
    is_traced: bool = False


class _Square(NamedTuple):
    """A term that holds x twice, and the terms w that the rest of the sum suggests for the bracket (x + w)."""

    view: ScaledWord
    x: Expr
    offsets: list[Summand]


def views(term: Summand, expander: Expander) -> Iterator[ScaledWord]:
    """Every way to write the term as a `ScaledWord`, with each orientation of a scalar product or of a trace."""
    if term.chain:
        yield ScaledWord(term.coefficient, term.chain)
        return
    for base, exponent in term.powers:
        if exponent == ONE and is_form(base):
            yield from (ScaledWord(term.without(base), word) for word in expander.orientations(word_of(base)))
        elif exponent == ONE and isinstance(base, Call) and base.name == "trace":
            words = expander.orientations(word_of(base.args[0]), cyclic=True)
            yield from (ScaledWord(term.without(base), word, True) for word in words)


def completions(terms: Terms, expander: Expander, regroup: Callable[[Terms], Expr]) -> Iterator[Terms]:
    """The same sum with one square completed, in each way that shortens it."""
    if len(terms) < 3:
        return
    tried = set()
    for term in terms:
        others = [summand for summand in terms if summand is not term]
        for view, x, offsets in (*_of_scalars(term, others, expander), *_of_words(term, others, expander)):
            for chosen in _choices(offsets):
                if (term, x, chosen) in tried:
                    continue
                tried.add((term, x, chosen))
                square = _with_bracket(view, x, tree_of((atom(x), *chosen)))
                removed = expander.expand(square, _Only(x))
                rest = collected((*terms, *(summand.scaled(-1) for summand in removed)))
                if len(rest) + 1 < len(terms):
                    yield collected((*rest, expander.term(_with_bracket(view, x, regroup((atom(x), *chosen))))))


def differences(terms: Terms, expander: Expander) -> Iterator[Terms]:
    """The same sum with u'Mu - v'Mv as (u - v)'M(u + v), for a symmetric M."""
    squares = [(term, view) for term in terms for view in views(term, expander) if _is_square(view, expander)]
    for (first, plus), (second, minus) in itertools.permutations(squares, 2):
        is_opposite = plus.coefficient.number > 0 and plus.coefficient == minus.coefficient.scaled(-1)
        if is_opposite and plus.word[1:-1] == minus.word[1:-1]:
            u, v = plus.word[-1], minus.word[-1]
            product = mul(plus.coefficient.tree, Mul((transpose(sub(u, v)), *plus.word[1:-1], add(u, v))))
            yield collected((expander.term(product), *(term for term in terms if term not in (first, second))))


def _is_square(view: ScaledWord, expander: Expander) -> bool:
    is_product = not view.is_traced and len(view.word) > 1 and shape(view.word[0])[0] == ONE
    return is_product and expander.transposed_word(view.word) == view.word


@dataclass(frozen=True)
class _Only:
    """An `Opens` for just the new bracket, which starts with x. It is a class so that it can be a key in a cache."""

    x: Expr

    def __call__(self, expr: Expr) -> bool:
        if isinstance(expr, Mul):
            return any(map(self, expr.factors))
        inside = expr.arg if isinstance(expr, Transpose) else expr
        return isinstance(inside, Add) and inside.terms[0] == self.x and inside != self.x


def _choices(offsets: Sequence[Summand]) -> list[Terms]:
    """The sets of offsets to try: all, those without denominators, those of one factor at most, and single ones."""
    whole = [summand for summand in offsets if all(isinstance(e, Number) and e.value > 0 for _, e in summand.powers)]
    plain = [offset for offset in whole if len(offset.powers) + bool(offset.chain) <= 1]
    groups = (offsets, whole, plain, *([offset] for offset in whole))
    return [choice for choice in dict.fromkeys(map(collected, groups)) if choice]


def _with_bracket(view: ScaledWord, x: Expr, bracket: Expr) -> Expr:
    """The view with the bracket in both places of x."""
    swapped = {x: bracket, transpose(x): transpose(bracket)}
    product = Mul(tuple(swapped.get(letter, letter) for letter in view.word))
    return mul(view.coefficient.tree, trace(product) if view.is_traced else product)


def _of_scalars(term: Summand, others: Sequence[Summand], expander: Expander) -> Iterator[_Square]:
    """For a term a x^2, each other term b x gives the offset b / 2a."""
    for x, exponent in term.powers if not term.chain else ():
        if exponent == TWO:
            coefficient = term.without(x)
            linear = [other.without(x) for other in others if (x, ONE) in other.powers]
            offsets = [expander.over(other, coefficient).scaled(Fraction(1, 2)) for other in linear]
            yield _Square(ScaledWord(coefficient, (x, x)), x, offsets)


def _of_words(term: Summand, others: Sequence[Summand], expander: Expander) -> Iterator[_Square]:
    """For a term P x Q that holds the letter x once more, each other term P w Q gives the offset w.

    P and Q are the letters before and after x, and the square to be completed is in x + w.
    """
    for view in views(term, expander):
        word = view.word
        for place, x in enumerate(word):
            if isinstance(x, Transpose | Pow | Identity) or sum(letter in (x, transpose(x)) for letter in word) != 2:
                continue
            # Every rotation of a trace is a view of its own, so only the one that ends in x is needed.
            if view.is_traced and place != len(word) - 1:
                continue
            before, after = word[:place], word[place + 1 :]
            # The word is its own mirror image if transposing it gives no orientation that rotating does not.
            rotations = len(word) if view.is_traced else 1
            is_mirrored = is_scalar(term.tree) and len(expander.orientations(word, view.is_traced)) <= rotations
            offsets = [
                replace(expander.over(other.coefficient, view.coefficient), chain=middle)
                for other_term in others
                for other in views(other_term, expander)
                if other.is_traced == view.is_traced and (middle := _between(other.word, before, after, x))
            ]
            yield _Square(view, x, [summand.scaled(Fraction(1, 2)) if is_mirrored else summand for summand in offsets])


def _between(word: Word, before: Word, after: Word, x: Expr) -> Word:
    """What stands in the place of x, if the word fits and that is free of x."""
    end = len(word) - len(after)
    middle = word[len(before) : end]
    if end <= len(before) or word[: len(before)] != before or word[end:] != after or x in subtrees(*middle):
        return ()
    return middle if (shape(middle[0])[0], shape(middle[-1])[1]) == shape(x) else ()
