r"""Sums and products written with dots: `x_1 + \dots + x_n`.

The rule is found by generalising one written term, that is, by putting an index in place of some occurrences of its
limit. A rule counts only if it gives back the terms before the dots.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from eqcheck.symbolic.declarations.scope import family_of
from eqcheck.symbolic.declarations.sets import items_of
from eqcheck.symbolic.doubts import Code
from eqcheck.symbolic.errors import Span, Unsupported
from eqcheck.symbolic.latex.names import SLOT, Spelling, spelling
from eqcheck.symbolic.meaning.reader import Reader
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.evident import is_whole
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    INFINITY,
    Add,
    Argument,
    Call,
    Density,
    Entry,
    Expr,
    Fold,
    Kind,
    Mul,
    Number,
    Pow,
    Range,
    Run,
    Symbol,
    as_expr,
)
from eqcheck.symbolic.tree.sizes import canonical_size
from eqcheck.symbolic.tree.walk import free_names, free_symbols, fresh, map_children, rewrite, substitute, subtrees

_MOST_OCCURRENCES = 5
"""A term with k occurrences of the limit has 2^k - 1 generalisations, so with more than these none is tried."""
_MOST_TERMS = 12
"""Of those before the dots, only so many are tried against a rule."""
_FIRST_INDICES = (1, 0, 2, 3)
"""Where a rule may start, likeliest first. One that counts down ends at one of the first three."""
_LONGEST_RUN = 20
"""A run such as `x_{1:3}` is listed only if it has at most so many members."""


def filled_in(
    reader: Reader, operator: Literal["sum", "product"], parts: Sequence[Expr | None], span: Span
) -> list[Expr]:
    """The parts, with each None (the dots) and the run around it made one fold. Every term written must fit."""
    written = [part for part in parts if part is not None]
    trails_off = operator == "product" and len(written) == len(parts) - 1 > 2 and None in (parts[0], parts[-1])
    if trails_off and not any(map(reader.is_scalar, written)) and not _indices_in(Add(tuple(written))):
        reader.notes.append("the dots stand for no further factor")  # as in `(A B C \dots)^{-1}`
        return written
    done: list[Expr] = []
    pending = iter(parts)
    for part in pending:
        if part is not None:
            done.append(part)
            continue
        last = next(pending, None)
        progression = next(_endless(reader, done) if last is None else progressions(reader, done, last), None)
        if progression is None:
            raise unclear(reader, span)
        count, body, index, within = progression
        done[len(done) - count :] = [Fold(operator, body, index, within, span=span)]
    return done


def unclear(reader: Reader, span: Span) -> Unsupported:
    return Unsupported(f"the rule behind the dots in {reader.quoted(span)} is not clear: write it with an index")


class Progression(NamedTuple):
    """A rule behind dots: the terms are `body` for each value of `variable` in `within`."""

    explained: int
    """How many of the terms before the dots it takes in."""
    body: Expr
    variable: Symbol
    within: Range


def progressions(reader: Reader, leading: Sequence[Expr], last: Expr) -> Iterator[Progression]:
    """The rules that lead from the last terms of `leading` to `last`, likeliest first.

    First come those that count up from a number to a name or a number in `last`. Such a rule is trusted if it moves a
    subscript, explains three terms, or explains all that are written. A name that ends such a rule is suggested to be a
    dimension.
    """
    note_families(reader, leading, last)
    index = fresh(Symbol("j", Kind.INTEGER), free_names(Add((*leading, last))) | reader.scope.named.keys())
    written = [folded(part) for part in leading[-_MOST_TERMS:]]
    names = [each for each in free_symbols(last) if each.kind in DISCRETE or reader.is_guessed(each)]
    limits: list[Symbol | Number] = [*(each for each in names if not each.indices), *_counts_in(last)]
    for limit in limits:
        for body in generalised(last, limit, index):
            has_subscript = any(isinstance(node, Entry) or getattr(node, "indices", ()) for node in subtrees(body))
            values = [_at(body, index, as_expr(place)) for place in range(max(_FIRST_INDICES) + len(written))]
            # Try the last `count` written terms as those at the indices from `first` on.
            for count, first in itertools.product(range(len(written), 0, -1), _FIRST_INDICES):
                # A single term is a whole run only if it is the one at 1, and the limit is a name.
                is_whole_run = count == len(leading) and (count > 1 or (first == 1 and isinstance(limit, Symbol)))
                has_gap = count < len(written) and written[-count - 1] in values  # as in x_1 + x_3 + ...
                is_sure = (has_subscript or count > 2 or is_whole_run) and not has_gap
                is_in_order = not isinstance(limit, Number) or first + count <= limit.value
                if is_sure and is_in_order and values[first : first + count] == written[-count:]:
                    if isinstance(limit, Symbol):
                        reader.suggest(limit.name, kind=Kind.DIMENSION)
                    yield Progression(count, body, index, Range(as_expr(first), limit))
    yield from _between_indices(written, last, index)
    yield from _downwards(written, folded(last), index)


def _downwards(written: Sequence[Expr], last: Expr, index: Symbol) -> Iterator[Progression]:
    r"""Rules that count down to a number, as in `n (n - 1) \cdots 1` and `A_n \cdots A_1`."""
    for count in range(len(written), 0, -1):
        first = written[-count]
        for limit in (each for each in free_symbols(first) if not each.indices and each.kind in DISCRETE):
            for body, end in itertools.product(generalised(first, limit, index), _FIRST_INDICES[:3]):
                values = [_at(body, index, build.sub(limit, step)) for step in range(count)]
                is_sure = count > 1 or (len(written) == 1 and bool(_indices_in(first)))
                if is_sure and values == written[-count:] and _at(body, index, as_expr(end)) == last:
                    mirrored = substitute(body, {index.name: build.sub(build.add(limit, end), index)})
                    yield Progression(count, mirrored, index, Range(as_expr(end), limit))


def _between_indices(written: Sequence[Expr], last: Expr, index: Symbol) -> Iterator[Progression]:
    r"""Rules whose ends are both formulas, as in `x_{k+1} + \dots + x_{n-1}`."""
    for end in _indices_in(last):
        for body, count in itertools.product(generalised(last, end, index), range(len(written), 0, -1)):
            for start in _indices_in(written[-count]):
                values = [_at(body, index, build.add(start, step)) for step in range(count)]
                are_formulas = not isinstance(end, Number) and free_names(start)
                goes_up = are_formulas and _is_before(build.add(start, count - 1), end)
                has_gap = count < len(written) and _is_term_of(body, index, written[-count - 1])
                if goes_up and values == written[-count:] and not has_gap:
                    yield Progression(count, body, index, Range(start, end))


def _is_term_of(body: Expr, index: Symbol, term: Expr) -> bool:
    """Whether the rule gives the term at one of the term's own subscripts."""
    return any(_at(body, index, place) == term for place in _indices_in(term))


def _indices_in(term: Expr) -> list[Expr]:
    """The subscripts of its entries and members, each once."""
    places = (
        (node.row, node.column) if isinstance(node, Entry) else getattr(node, "indices", ()) for node in subtrees(term)
    )
    return list(dict.fromkeys(place for of_node in places for place in of_node))


def _is_before(start: Expr, end: Expr) -> bool:
    """Whether `end - start` is a positive number or has a name as a term. From `t` to `t - k` it is not."""
    gap = canonical_size(build.sub(end, start))
    terms = gap.terms if isinstance(gap, Add) else (gap,)
    return gap.value > 0 if isinstance(gap, Number) else any(isinstance(term, Symbol) for term in terms)


def _endless(reader: Reader, written: Sequence[Expr]) -> Iterator[Progression]:
    """The rules for dots with nothing after them, as infinite folds. Three terms in a row must fit."""
    for count, body, index, within in progressions(reader, written[:-1], written[-1]) if written else ():
        if count > 1 and isinstance(within.lower, Number) and within.upper == build.add(within.lower, count):
            reader.doubt(Code.WEAKER_SIGN, "the dots may only stand for smaller terms", remedy="write the sum out")
            yield Progression(count + 1, body, index, Range(within.lower, INFINITY))


def _counts_in(term: Expr) -> list[Number]:
    """The whole numbers above 1 in a term, any of which may be the limit."""
    return [each for each in subtrees(term) if isinstance(each, Number) and each.value > 1 and is_whole(each)]


def _at(body: Expr, index: Symbol, place: Expr) -> Expr:
    return folded(substitute(body, {index.name: place}))


def note_families(reader: Reader, leading: Sequence[Expr], last: Expr) -> None:
    """Take undeclared `x_1` before the dots and `x_n` after them for members of one family.

    The pass is then stale, since it has read them as separate names.
    """
    first, final = (
        [spelled for symbol in reader.guessed_in(*parts) if not symbol.indices and (spelled := _subscripted(symbol))]
        for parts in (leading, [last])
    )
    for member in final:
        count = len(member.parts)
        others = [
            each for each in first if (each.base, len(each.parts)) == (member.base, count) and each.name != member.name
        ]
        family = family_of(member, [True] * count)
        if others and count <= 2 and family not in reader.guesses.families:
            reader.guesses.families.append(family)
            reader.stale = True


def _subscripted(symbol: Symbol) -> Spelling | None:
    """The spelling of a plain name with a subscript, such as `x_1`. None for any other."""
    items = items_of(symbol.name) if "_" in symbol.name and SLOT not in symbol.name else ()
    spelled = spelling(items[0]) if len(items) == 1 else None
    return spelled if spelled is not None and spelled.label is None else None


def generalised(term: Expr, limit: Expr, index: Symbol) -> Iterator[Expr]:
    """The term with the index in place of some occurrences of the limit, the most first."""

    def put(expr: Expr, picks: Iterator[bool]) -> Expr:
        if expr == limit:
            return index if next(picks) else expr
        if isinstance(expr, Symbol):
            return Symbol(expr.name, expr.kind, expr.shape, tuple(put(part, picks) for part in expr.indices))
        return map_children(expr, lambda part: put(part, picks))

    counter = itertools.count()
    put(term, (bool(number) for number in counter))
    occurrences = next(counter)
    if occurrences <= _MOST_OCCURRENCES:
        for picks in list(itertools.product((True, False), repeat=occurrences))[:-1]:
            yield put(term, iter(picks))


def folded(expr: Expr) -> Expr:
    """The tree with its arithmetic on numbers done, so that a rule's value compares equal to a written term."""

    def fold(node: Expr) -> Expr:
        match node:
            case Add(terms):
                return build.add(*terms)
            case Mul(factors):
                return build.mul(*factors)
            case Pow(base, Number() as exponent):
                return build.power(base, exponent)
            case Density():
                return _listed_out(node)
            case Call("factorial", (Number(count),)) if count in range(_MOST_TERMS):
                return as_expr(math.factorial(int(count)))
            case _:
                return node

    return rewrite(expr, fold)


def _listed_out(density: Density) -> Density:
    """The density with each run between two numbers as its members, and its variables in a fixed order."""

    def members(written: Sequence[Argument]) -> tuple[Argument, ...]:
        return tuple(sorted((each for argument in written for each in _members(argument)), key=repr))

    return replace(density, of=members(density.of), given=members(density.given))


def _members(argument: Argument) -> list[Argument]:
    if isinstance(argument, Run):
        lower, upper = build.whole_number(argument.within.lower), build.whole_number(argument.within.upper)
        if lower is not None and upper is not None and upper - lower < _LONGEST_RUN:
            return [replace(argument.body, indices=(build.add(k),)) for k in range(lower, upper + 1)]
    return [argument]
