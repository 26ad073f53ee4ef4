"""Operators that bind a variable and reach over what follows: sums, products, limits and optima."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from eqcheck.symbolic.declarations.syntax import enumerated, number_set
from eqcheck.symbolic.errors import Diagnostic, IllFormed, Span, Unsupported
from eqcheck.symbolic.latex.names import plain_text, spelling, whole_name
from eqcheck.symbolic.latex.statements import OPERATORS
from eqcheck.symbolic.latex.surface import Item, Items, Scripted, base_of, descendants, span_of, split_at, text_of
from eqcheck.symbolic.meaning import combine, conditions, declared, indices, terms
from eqcheck.symbolic.meaning.reader import Binding, Cursor, Reader
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    INFINITY,
    ONE,
    ZERO,
    Branch,
    Cases,
    Expr,
    Fold,
    Kind,
    Limit,
    Optimum,
    Range,
    Symbol,
)
from eqcheck.symbolic.tree.walk import depends_on, free_symbols

_FOLDS: dict[str, Literal["sum", "product"]] = {r"\sum": "sum", r"\prod": "product"}
_RISING = ("<", r"\le")


@dataclass
class _Written:
    """An index as the scripts give it. An end that they leave out comes from the family that it indexes."""

    binding: Binding
    lower: Expr | None = None
    upper: Expr | None = None


def word_of(item: Item | None) -> str:
    r"""`max` for both `\max` and `\mathrm{max}`."""
    return text_of(base_of(item)).lstrip("\\") if item is not None else ""


def operator(reader: Reader, cursor: Cursor) -> Expr | None:
    item = cursor.items[cursor.position]
    if text_of(base_of(item)) in _FOLDS:
        return _fold(reader, cursor)
    if word_of(item) == "lim":
        return _limit(reader, cursor)
    # `\operatorname{arg\,max}` is two words, and `{\arg\max}_x` a group of them.
    grouped = "".join(map(word_of, getattr(base_of(item), "items", ())[:3]))
    two = word_of(item) == "arg"
    last = cursor.peek(two)
    word = "arg" * two + (word_of(last) or grouped)
    if word in ("argmax", "argmin", "max", "min") and isinstance(last, Scripted) and last.subscript:
        start = cursor.position
        cursor.take(1 + two)
        return _optimum(reader, cursor, word, last.subscript, start)
    return None


def _fold(reader: Reader, cursor: Cursor) -> Expr:
    start, item = cursor.position, cursor.take()
    kind = _FOLDS[text_of(base_of(item))]
    below, above = (item.subscript or (), item.superscripts) if isinstance(item, Scripted) else ((), ())
    if not below:
        below = _first_index(reader, cursor, item.span)
    written, filters = _indices(reader, below, above[0] if above else ())
    with reader.binding(*(each.binding for each in written)):
        variables = [each.binding.symbol for each in written]
        body = _product_body(reader, cursor, variables) if kind == "product" else _sum_body(reader, cursor, variables)
        tests = [relation for part in filters for relation in conditions.alternatives(reader, part)[0]]
    if kind == "product":
        combine.square(reader, body, "a product")
    if tests:
        neutral = build.zeros(reader.shape(body)) if kind == "sum" else build.identity(reader.shape(body)[0])
        body = Cases((Branch(body, tuple(tests)), Branch(neutral, ())))
    for each in reversed(written):
        variable = each.binding.symbol
        if any(depends_on(size, variable) for size in reader.shape(body)):
            reader.mismatch(f"the terms of this {kind} have different shapes", cursor.since(start), body)
        body = Fold(kind, body, variable, _range(reader, each, item.span), span=cursor.since(start))
    return body


def _mentioned(items: Sequence[Item]) -> list[str]:
    return [
        text_of(part)
        for item in descendants(items)
        if isinstance(item, Scripted)
        for part in descendants(item.subscript or ())
    ]


def _first_index(reader: Reader, cursor: Cursor, span: Span) -> Items:
    r"""For a bare `\sum`, the first index in its term that nothing binds."""
    for item in descendants(terms.juxtaposed(cursor)):
        for part in item.subscript or () if isinstance(item, Scripted) else ():
            name = text_of(part)
            if (name in reader.scope.indices or name in ("i", "j", "k", "t")) and not reader.is_declared(name):
                return (part,)
    raise Unsupported(f"{reader.quoted(span)} has no index: write it as a subscript")


def _indices(reader: Reader, below: Items, above: Items) -> tuple[list[_Written], list[Items]]:
    """The indices, outermost first, and the conditions that only filter the terms."""
    written: list[_Written] = []
    filters: list[Items] = []
    waiting: list[Items] = []
    if len(below) > 1 and all(text_of(item) in indices.USUAL_LETTERS for item in below):
        clauses = [(item,) for item in below]
    else:
        clauses = [below] if any(text_of(item) == r"\dots" for item in below) else split_at(below, ",", ":", ";")
    for clause in clauses:
        signs = [text_of(item) for item in clause if conditions.is_condition([item])]
        members = split_at(clause, *signs)
        if not all(members):
            raise reader.unreadable("these limits are not understood", span_of(below))
        names = [head.name if (head := whole_name(member)) else "" for member in members]
        is_old = [any(name == each.binding.symbol.name for each in written) for name in names]
        with reader.binding(*(each.binding for each in written)):
            if not signs:
                waiting.append(clause)
            elif is_old[0] or (len(signs) == 1 and any(is_old) and signs[0] == r"\ne"):
                filters.append(clause)
            elif signs[0] in ("=", r"\in") and names[0]:
                written += [_ranged(reader, each, signs[0], members[1], below) for each in (*waiting, members[0])]
                waiting = []
                filters += [(*members[0], *clause[len(members[0]) + 1 + len(members[1]) :])] * (len(signs) > 1)
            else:
                written += [_Written(_open_index(reader, each, below)) for each in waiting]
                waiting = []
                fresh, needs_filter = _ordered(reader, members, signs, [each.binding.symbol.name for each in written])
                written += fresh
                filters += [clause] * needs_filter
    written += [_Written(_open_index(reader, each, below)) for each in waiting]
    if not written:
        raise reader.unreadable("there is no index in these limits", span_of(below))
    if above:
        top = indices.whole_number(reader, split_at(above, "=")[-1], "a limit")
        for each in written:
            each.upper = top if each.upper is None else each.upper
    for each in written:
        if each.upper is not None:
            each.binding.within = Range(each.lower or ONE, each.upper)
    return written, filters


def _open_index(reader: Reader, items: Items, below: Items) -> Binding:
    if (head := whole_name(items)) is None:
        raise reader.unreadable("this is not an index", span_of(items or below))
    if head.name in reader.scope.indices and len(reader.scope.indices[head.name].ends) == 1:
        within = indices.free_index(reader, head.name).within
        return Binding(indices.index_symbol(head.name, within), within)
    return Binding(Symbol(head.name, Kind.INTEGER))


def _ranged(reader: Reader, name: Items, sign: str, value: Items, below: Items) -> _Written:
    binding = _open_index(reader, name, below)
    if ends := enumerated(value):
        return _Written(binding, *(indices.whole_number(reader, end, "a limit") for end in ends))
    if sign == "=":
        return _Written(
            Binding(Symbol(binding.symbol.name, Kind.INTEGER)), indices.whole_number(reader, value, "a limit")
        )
    if (patterns := indices.pattern_set(reader, value)) is not None:
        return _Written(Binding(indices.index_symbol(binding.symbol.name, patterns), patterns))
    if (numbers := number_set(value)) and not numbers[1] and numbers[0] in DISCRETE:
        first = -INFINITY if numbers[0] is Kind.INTEGER else ONE
        if numbers[0] is Kind.NATURAL and ("0" in plain_text(value) or not reader.choose("N", "N from 0", "N from 1")):
            first = ZERO
        return _Written(binding, first, INFINITY)
    raise Unsupported(f"the set {reader.quoted(span_of(value))} is not known: write the limits")


def _ordered(
    reader: Reader, members: Sequence[Items], signs: Sequence[str], known: Sequence[str]
) -> tuple[list[_Written], bool]:
    r"""The new indices of `1 \le i < j \le K`, `k \ge 0` or `j \ne i`, and whether the chain must also filter."""
    heads = [whole_name(member) for member in members]
    names = [head.name if head else "" for head in heads]
    usual = ("i", "j", "k", "l", r"\ell", *reader.scope.indices)
    is_new = [bool(name) and name not in reader.bound and name not in known for name in names]
    if len(members) > 2:
        is_new[0] = is_new[0] and names[0] in usual
        is_new[-1] = False
    else:
        is_size = reader.guess(names[1]).kind is Kind.DIMENSION or names[1] in reader.scope.named
        if is_new[0] and is_new[1]:
            is_new[1] = names[1] in usual and not is_size
            key = f"free {names[1]}"
            is_new[1] = is_new[1] and not reader.choose(
                key, f"the sum running over {names[1]} too", f"{names[1]} as fixed"
            )
    if all(sign in (">", r"\ge") for sign in signs):
        members, is_new = members[::-1], is_new[::-1]
        signs = ["<" if sign == ">" else r"\le" for sign in reversed(signs)]
    found = [
        _Written(_open_index(reader, member, member)) if new else None
        for member, new in zip(members, is_new, strict=True)
    ]
    fresh = [each for each in found if each is not None]
    if not all(sign in _RISING for sign in signs):
        if any(sign not in OPERATORS for sign in signs):
            raise Unsupported("these limits are not understood")
        return fresh, True
    with reader.binding(*(each.binding for each in fresh)):
        values = [indices.whole_number(reader, member, "a limit") for member in members]
    for place, each in enumerate(found):
        if each is not None and place:
            each.lower = build.add(values[place - 1], int(signs[place - 1] == "<"))
        if each is not None and found[-1] is None:
            each.upper = build.add(values[-1], -int(signs[-1] == "<"))
    return fresh, any(each is None for each in found[1:-1])


def _range(reader: Reader, written: _Written, span: Span) -> Range | Symbol:
    name, within = written.binding.symbol.name, written.binding.within
    if within is None and name in reader.scope.indices:
        within = indices.free_index(reader, name).within
    if (
        within is None
        and name in reader.scope.named
        and (variable := declared.variable_of(reader, name)).symbol.kind in DISCRETE
    ):
        within = variable.within or Range(
            {Kind.NATURAL: ZERO, Kind.DIMENSION: ONE}.get(variable.symbol.kind, -INFINITY), INFINITY
        )
    if within is None and written.lower is not None and not isinstance(written.lower, Symbol):
        reader.doubts.append(f"the sum over {name} has no upper limit, and was read as infinite")
        within = Range(written.lower, INFINITY)
    if within is None and not reader.stale:
        if any(each.guessed for each in reader.variables.values()) or reader.doubts:
            raise Unsupported(f"the index {name} has no range: write its limits, or declare the family that it indexes")
        advice = "write its limits, or declare the family that it indexes"
        raise IllFormed(Diagnostic(f"the index {name} has no range", span, help=advice, source=reader.source))
    if isinstance(within, Symbol):
        return within
    within = within or Range(ONE, ONE)
    return Range(written.lower or within.lower, written.upper or within.upper)


def _sum_body(reader: Reader, cursor: Cursor, variables: Sequence[Symbol]) -> Expr:
    """Its term. Later terms that use the index and bind none may have been meant too."""
    start = cursor.position
    found = [terms.signed_term(reader, cursor)]
    while cursor.at("+", "-"):
        ahead = tuple(itertools.takewhile(lambda item: text_of(item) not in terms.SIGNS, cursor.rest()[1:]))
        binds = any(text_of(item) in _FOLDS for item in descendants(ahead))
        if binds or all(variable.name not in _mentioned(ahead) for variable in variables):
            break
        if not reader.choose(
            "sum reach", "a sum ending with its term", "a sum taking in the later terms with its index"
        ):
            break
        found.append(terms.signed_term(reader, cursor))
    return combine.add(reader, found, cursor.since(start))


def _product_body(reader: Reader, cursor: Cursor, variables: Sequence[Symbol]) -> Expr:
    """Its term, up to another product with the same index; or only up to the last factor that uses the index."""
    start = cursor.position
    ends = (
        place
        for place, item in enumerate(cursor.rest())
        if (text_of(item) in terms.SIGNS and place)
        or (place and text_of(base_of(item)) == r"\prod" and _mentioned([item])[:1] == [variables[0].name])
    )
    items = cursor.rest()[: next(ends, None)]
    while items and text_of(items[-1]) in terms.TIMES:
        items = items[:-1]
    if not items:
        raise reader.unreadable("something is missing after this", cursor.items[start - 1].span)
    for count in _factor_ends(reader, items, variables):
        options = "a product reaching to the end of its term", "a product ending at the last factor with its index"
        if reader.choose("product reach", *options):
            items = items[:count]
    cursor.take(len(items))
    return terms.expression(reader, items)


def _factor_ends(reader: Reader, items: Items, variables: Sequence[Symbol]) -> list[int]:
    """Where the last factor that uses the index ends, if any factor comes after it."""
    probe = Cursor(items)
    found, _ = terms.factor_list(reader, probe) if not probe.at("-") else ([], {})
    using = [factor for factor in found if depends_on(reader.unfold(factor), *variables)] or found[:1]
    if not using or using[-1] is found[-1] or (span := found[found.index(using[-1]) :][0].span) is None:
        return []
    return [next(place + 1 for place, item in enumerate(items) if item.span.end >= span.end)]


def bound_variable(reader: Reader, items: Items, kind: Kind | None = None) -> Symbol:
    """The variable of an integral, a limit or an optimum. A declared one keeps its shape, and its kind unless given."""
    if (head := whole_name(items)) is None:
        raise reader.unreadable("this is not a variable", span_of(items) if items else None)
    spelled = spelling(items[0])
    if len(items) == 1 and spelled is not None and spelled.superscripts and not reader.is_declared(head.name):
        if plain_text(spelled.superscripts[0]) != "2":
            raise reader.unreadable("this is not a variable", span_of(items))
        return Symbol(head.name, Kind.POSITIVE)
    value = terms.expression(reader, items) if head.name not in ("e", "i", "I", r"\pi") else Symbol(head.name)
    if not isinstance(value, Symbol):
        raise Unsupported(f"{reader.quoted(span_of(items))} is only a part of a variable, and cannot be bound")
    return replace(value, kind=kind or value.kind, span=None)


def _limit(reader: Reader, cursor: Cursor) -> Expr:
    start, item = cursor.position, cursor.take()
    arrows = {r"\rightarrow": 0, r"\downarrow": 1, r"\searrow": 1, r"\uparrow": -1, r"\nearrow": -1}
    subscript = item.subscript or () if isinstance(item, Scripted) else ()
    parts = split_at(subscript, *arrows)
    if len(parts) != 2 or not all(parts):
        raise reader.unreadable(r"a limit needs a subscript such as x \to 0", item.span)
    side = arrows[text_of(subscript[len(parts[0])])]
    *first, last = parts[1]
    if isinstance(last, Scripted) and last.superscripts and (sign := plain_text(last.superscripts[-1])) in ("+", "-"):
        side, last = (1 if sign == "+" else -1), replace(last, superscripts=last.superscripts[:-1])
    elif first and text_of(last) in ("+", "-"):
        side, last = (1 if text_of(last) == "+" else -1), first.pop()
    point = terms.expression(reader, (*first, last))
    variable = bound_variable(reader, parts[0])
    with reader.binding(Binding(variable)):
        body = _reaching_body(reader, cursor, [variable])
    combine.scalar(reader, variable, "the variable of a limit")
    return Limit(body, variable, point, 1 if side > 0 else -1 if side else 0, span=cursor.since(start))


def _reaching_body(reader: Reader, cursor: Cursor, variables: Sequence[Symbol]) -> Expr:
    """A term, and those after it for as long as they use a variable and do not bind it again."""
    start = cursor.position
    found = [terms.signed_term(reader, cursor)]
    while cursor.at("+", "-"):
        before = cursor.position
        following = terms.signed_term(reader, cursor)
        if not depends_on(reader.unfold(following), *variables):
            cursor.position = before
            break
        found.append(following)
    return combine.add(reader, found, cursor.since(start))


def _optimum(reader: Reader, cursor: Cursor, word: str, subscript: Items, start: int) -> Expr:
    variables: list[Symbol] = []
    for clause in split_at(subscript, ","):
        signs = [text_of(item) for item in clause if conditions.is_condition([item])]
        name, *bounds = split_at(clause, *signs)
        numbers = number_set(bounds[0]) if signs == [r"\in"] else None
        kind = {">0": Kind.POSITIVE, r"\ge0": Kind.NONNEGATIVE}.get(plain_text(clause[len(name) :]))
        if signs and not kind and not numbers:
            raise Unsupported(f"the constraint {reader.quoted(span_of(clause))} is not understood: declare it")
        variables.append(bound_variable(reader, name, numbers[0] if numbers else kind))
        if variables[-1].kind is Kind.INTEGER and variables[-1].name not in reader.scope.named:
            raise Unsupported("the largest or smallest member of a family is not known")
    with reader.binding(*(Binding(variable) for variable in variables if not variable.indices)):
        if word.startswith("arg"):
            body = terms.expression(reader, cursor.rest(), cursor.since(start))
            cursor.take(len(cursor.rest()))
        else:
            body = _reaching_body(reader, cursor, variables)
    combine.scalar(reader, body, "what is optimised")
    if any(variable.name in reader.free_indices for variable in variables if variable in free_symbols(body)):
        raise Unsupported("the largest or smallest member of a family is not known")
    goal: Literal["max", "min"] = "max" if word.endswith("max") else "min"
    return Optimum(goal, body, tuple(variables), word.startswith("arg"), span=cursor.since(start))
