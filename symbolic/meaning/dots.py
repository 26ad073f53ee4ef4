r"""Sums and products written with dots: `x_1 + \dots + x_n`."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Literal

from eqcheck.symbolic.declarations.scope import Family
from eqcheck.symbolic.errors import Span, Unsupported
from eqcheck.symbolic.latex.names import SLOT
from eqcheck.symbolic.meaning.reader import Reader
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.nodes import DISCRETE, Add, Entry, Expr, Fold, Kind, Mul, Number, Pow, Range, Symbol, as_expr
from eqcheck.symbolic.tree.walk import free_names, free_symbols, fresh, map_children, rewrite, substitute, subtrees

_MOST_OCCURRENCES = 5
_FIRST_INDICES = (1, 0, 2, 3)


def filled_in(
    reader: Reader, operator: Literal["sum", "product"], parts: Sequence[Expr | None], span: Span
) -> list[Expr]:
    """The parts, with each None (the dots) and the run around it made one fold. Every term written must fit."""
    done: list[Expr] = []
    pending = iter(parts)
    for part in pending:
        if part is not None:
            done.append(part)
            continue
        last = next(pending, None)
        found = None if last is None else next(progressions(reader, done, last), None)
        if found is None:
            raise Unsupported(f"the rule behind the dots in {reader.quoted(span)} is not clear: write it with an index")
        count, body, index, within = found
        done[len(done) - count :] = [Fold(operator, body, index, within, span=span)]
    return done


def progressions(reader: Reader, leading: Sequence[Expr], last: Expr) -> Iterator[tuple[int, Expr, Symbol, Range]]:
    """Rules that end in `last`: how many leading terms each explains, its general term, its index and its range."""
    _note_families(reader, leading, last)
    index = fresh(Symbol("j", Kind.INTEGER), free_names(Add((*leading, last))) | reader.scope.named.keys())
    written = [_folded(part) for part in leading]
    for limit in free_symbols(last):
        if limit.indices or not (limit.kind in DISCRETE or reader.is_guessed(limit)):
            continue
        for body in _generalised(last, limit, index):
            indexes = any(isinstance(node, Entry) or getattr(node, "indices", ()) for node in subtrees(body))
            for count, first in itertools.product(range(len(leading), 0, -1), _FIRST_INDICES):
                values = [_folded(substitute(body, {index.name: as_expr(first + step)})) for step in range(count)]
                is_sure = indexes or count > 2 or (count == len(leading) and (count > 1 or first == 1))
                if is_sure and values == written[len(leading) - count :]:
                    reader.suggest(limit.name, kind=Kind.DIMENSION)
                    yield count, body, index, Range(as_expr(first), limit)


def _note_families(reader: Reader, leading: Sequence[Expr], last: Expr) -> None:
    """Undeclared `x_1` before the dots and `x_n` after them are members of one family."""
    stems = [
        {match[1] for symbol in reader.guessed_in(*parts) if (match := re.fullmatch(rf"([^_^]+)_{mark}", symbol.name))}
        for parts, mark in ((leading, r"\d"), ([last], "[A-Za-z]"))
    ]
    for stem in sorted(stems[0] & stems[1]):
        if (family := Family(stem, (SLOT,), f"{stem}_{{{SLOT}}}")) not in reader.guesses.families:
            reader.guesses.families.append(family)
            reader.stale = True


def _generalised(term: Expr, limit: Symbol, index: Symbol) -> Iterator[Expr]:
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


def _folded(expr: Expr) -> Expr:
    def fold(node: Expr) -> Expr:
        match node:
            case Add(terms):
                return build.add(*terms)
            case Mul(factors):
                return build.mul(*factors)
            case Pow(base, Number() as exponent):
                return build.power(base, exponent)
            case _:
                return node

    return rewrite(expr, fold)
