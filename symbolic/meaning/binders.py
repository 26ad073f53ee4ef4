"""Limits and optima, and the variables that they and integrals bind."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from eqcheck.symbolic.declarations.sets import number_set
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.latex.names import plain_text, spelling, whole_name
from eqcheck.symbolic.latex.surface import (
    Fenced,
    Item,
    Items,
    Scripted,
    base_of,
    span_of,
    split_at,
    subscript_of,
    text_of,
)
from eqcheck.symbolic.meaning import combine, conditions, indices, parts, ranges, terms
from eqcheck.symbolic.meaning.degrees import degrees
from eqcheck.symbolic.meaning.reader import Binding, Cursor, Reader
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.arrays import stacked
from eqcheck.symbolic.tree.evident import is_whole
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    INFINITY,
    ZERO,
    At,
    Branch,
    Call,
    Cases,
    Expr,
    Kind,
    Limit,
    Optimum,
    Pow,
    Range,
    Symbol,
)
from eqcheck.symbolic.tree.walk import depends_on, free_symbols, subtrees

_OPTIMA = ("argmax", "argmin", "max", "min", "sup", "inf", "argsup", "arginf")
_NOT_ANALYTIC = ("re", "im", "arg", "conjugate", "conjugate_entries", "abs", "sign")
_COUNTERS = tuple("ijkmn")
"""An undeclared letter of these may be optimised over whole numbers only."""


def _word_of(item: Item | None) -> str:
    r"""`max` for both `\max` and `\mathrm{max}`."""
    return text_of(base_of(item)).lstrip("\\") if item is not None else ""


def operator(reader: Reader, cursor: Cursor) -> Expr | None:
    r"""Read the limit, or the optimum with a subscript such as `\max_x`, at the cursor."""
    item = cursor.items[cursor.position]
    if _word_of(item) == "lim":
        return _limit(reader, cursor)
    # `\operatorname{arg\,max}` is two words, and `{\arg\max}_x` a group of them.
    grouped = "".join(map(_word_of, getattr(base_of(item), "items", ())[:3]))
    prefix, count = ("arg", 2) if _word_of(item) == "arg" else ("", 1)
    last = cursor.peek(count - 1)
    word = prefix + (_word_of(last) or grouped)
    if word in _OPTIMA and isinstance(last, Scripted) and last.subscript:
        start = cursor.position
        _refuse_superscripts(reader, cursor.take(count))
        return _optimum(reader, cursor, word, last.subscript, start)
    return None


def _refuse_superscripts(reader: Reader, item: Item) -> None:
    if isinstance(item, Scripted) and item.superscripts:
        raise reader.unreadable("a superscript on this operator is not understood", item.span)


def bound_variable(reader: Reader, items: Items, kind: Kind | None = None) -> Symbol:
    r"""The variable of an integral, a limit or an optimum.

    A declared one keeps its shape, and its kind unless `kind` is given. An undeclared `\sigma^2` is a positive variable
    of its own, and `x'` one that is like x.
    """
    if (head := whole_name(items)) is None:
        raise reader.unreadable("this is not a variable", span_of(items) if items else None)
    spelled = spelling(items[0])
    if len(items) == 1 and spelled is not None and spelled.superscripts and not reader.is_declared(head.name):
        if (script := plain_text(spelled.superscripts[0])) == "2":
            return Symbol(head.name, Kind.POSITIVE)
        if script != "'" or not isinstance(primed := items[0], Scripted):
            raise reader.unreadable("this is not a variable", span_of(items))
        return replace(bound_variable(reader, (replace(primed, superscripts=()),), kind), name=head.name, indices=())
    # Read as an expression, these would be constants.
    is_constant = head.name in ("e", "i", "I", r"\pi") and not reader.is_declared(head.name)
    value = Symbol(head.name) if is_constant else terms.expression(reader, items)
    # An entry or a member, such as x_i, becomes a variable with a name of its own.
    if parts.is_part(value):
        value = parts.alone(reader, value).symbol
    if not isinstance(value, Symbol):
        raise Unsupported(f"{reader.quoted(span_of(items))} is only a part of a variable, and cannot be bound")
    return replace(value, kind=kind or value.kind, span=None)


def _limit(reader: Reader, cursor: Cursor) -> Expr:
    r"""Read `\lim_{x \to a}` with its body. A side is written as `a^+`, as `a+` or with an arrow up or down."""
    start, item = cursor.position, cursor.take()
    _refuse_superscripts(reader, item)
    # The side is 1 from above, -1 from below, and 0 from both.
    arrows = {r"\rightarrow": 0, r"\downarrow": 1, r"\searrow": 1, r"\uparrow": -1, r"\nearrow": -1}
    subscript = subscript_of(item)
    if len(split_at(subscript, ",")) > 1:
        raise Unsupported(f"{reader.quoted(item.span)} has several variables or a condition: give it one arrow")
    ends = split_at(subscript, *arrows)
    if len(ends) != 2 or not all(ends):
        raise reader.unreadable(r"a limit needs a subscript such as x \to 0", item.span)
    side = arrows[text_of(subscript[len(ends[0])])]
    *first, last = ends[1]
    if isinstance(last, Scripted) and last.superscripts and (sign := plain_text(last.superscripts[-1])) in ("+", "-"):
        side, last = (1 if sign == "+" else -1), replace(last, superscripts=last.superscripts[:-1])
    elif first and text_of(last) in ("+", "-"):
        side, last = (1 if text_of(last) == "+" else -1), first.pop()
    point = terms.expression(reader, (*first, last))
    variable = bound_variable(reader, ends[0])
    with reader.binding(Binding(variable)):
        body = parts.bound(reader, _reaching_body(reader, cursor, [variable], is_limit=True), variable)
    combine.scalar(reader, variable, "the variable of a limit")
    if variable.kind is Kind.COMPLEX and not side and not _has_no_direction(reader.unfold(body), variable, point):
        raise Unsupported(f"{reader.quoted(item.span)} is in the complex plane, where it may depend on the direction")
    return Limit(body, variable, point, 1 if side > 0 else -1 if side else 0, span=cursor.since(start))


def _has_no_direction(body: Expr, variable: Symbol, point: Expr) -> bool:
    """Whether it is evidently meromorphic around the point, so that its limit is that along the real direction."""
    for part in (each for each in subtrees(body) if depends_on(each, variable)):
        match part:
            case Call(name, args) if name not in _NOT_ANALYTIC:
                inside = args
            case Pow(base, exponent) if not is_whole(exponent) and not depends_on(base, variable):
                inside = (exponent,)
            case Pow(_, exponent) if not is_whole(exponent):
                return False
            case Call() | Cases():
                return False
            case _:
                continue
        powers = [degrees(each, {variable.name}) for each in inside]
        if INFINITY in subtrees(point) or any(each is None or each.lowest < 0 for each in powers):
            return False
    return True


def _reaching_body(reader: Reader, cursor: Cursor, variables: Sequence[Symbol], is_limit: bool = False) -> Expr:
    """The body of a limit or an optimum: a term, and those after it up to the last that uses a variable.

    It stops short of the next limit or optimum. In a second reading, a limit or a term that ends in a bracket takes no
    more terms.
    """
    start = cursor.position
    summands = [terms.signed_term(reader, cursor)]
    end = cursor.position + sum(map(len, terms.later_terms(cursor, _is_operator)))
    wholes = [free_symbols(reader.members[each.name])[0] for each in variables if each.name in reader.members]
    kept = 1
    kept_end = first_end = cursor.position
    while cursor.position < end:
        summands.append(terms.signed_term(reader, cursor))
        if depends_on(reader.unfold(summands[-1]), *variables, *wholes):
            kept, kept_end = len(summands), cursor.position
    options = "an operator taking in later terms", "an operator on one term"
    could_end = is_limit or isinstance(cursor.items[first_end - 1], Fenced)
    if kept > 1 and could_end and reader.choose("reach of a limit", *options):
        kept, kept_end = 1, first_end
    cursor.position = kept_end
    return combine.add(reader, summands[:kept], cursor.since(start))


def _is_operator(item: Item) -> bool:
    return _word_of(item) in ("lim", *_OPTIMA) and bool(subscript_of(item))


def _optimum(reader: Reader, cursor: Cursor, word: str, subscript: Items, start: int) -> Expr:
    r"""Read the body of an optimum, and its variables and constraints from the subscript.

    The body is undefined where a constraint fails. An `\arg\max` takes all that follows it. `word` is the operator's
    name, such as "sup" or "argmin", which began at `start`.
    """
    # In `\max_i a_i` the variable is an index in the body.
    indexing = set(indices.mentioned(cursor.rest())).intersection(map(text_of, subscript))
    if indexing & {*indices.LOWER_CASE_LETTERS, *reader.scope.indices} and not word.startswith("arg"):
        return _extreme_member(reader, cursor, word, subscript, start)
    clauses = [(clause, *_optimised(reader, clause)) for clause in _clauses(reader, subscript)]
    variables = list({variable.name: variable for _, variable, _ in clauses}.values())
    if any(variable.name in indices.mentioned(cursor.rest()) for variable in variables):
        raise Unsupported("the place of the largest or smallest member of a family cannot be checked")
    with reader.binding(*(Binding(variable) for variable in variables)):
        tests = [conditions.alternatives(reader, clause) for clause, _, has_bounds in clauses if has_bounds]
        if any(len(options) != 1 for options in tests):
            raise Unsupported(f"the constraint {reader.quoted(span_of(subscript))} has several cases")
        bounds = [each for options in tests for each in options[0]]
        if word.startswith("arg"):
            body = terms.expression(reader, cursor.rest(), cursor.since(start))
            cursor.take(len(cursor.rest()))
        else:
            body = _reaching_body(reader, cursor, variables)
    combine.scalar(reader, body, "what is optimised")
    body = Cases((Branch(body, tuple(bounds)),)) if bounds else body
    for variable in variables:
        body = parts.bound(reader, body, variable)
    return Optimum(
        "max" if word.endswith(("max", "sup")) else "min",
        body,
        tuple(variables),
        argument=word.startswith("arg"),
        attained=word not in ("sup", "inf"),
        span=cursor.since(start),
    )


def _extreme_member(reader: Reader, cursor: Cursor, word: str, subscript: Items, start: int) -> Expr:
    r"""`\max_i a_i` is the largest entry of the vector of all the a_i."""
    written, filters = ranges.written_indices(reader, subscript, (), cursor.rest())
    with reader.binding(*(each.binding for each in written)):
        body = _reaching_body(reader, cursor, [each.binding.symbol for each in written])
    span = cursor.since(start)
    combine.scalar(reader, body, "what is optimised")
    for each in reversed(written):
        index, within = each.binding.symbol, ranges.range_of(reader, each, span)
        if filters or not isinstance(within, Range) or INFINITY in subtrees(within):
            raise Unsupported(f"{reader.quoted(span)} is known only over a finite range of whole numbers")
        shift = build.sub(within.lower, 1)
        shifted = At(body, index, index + shift) if shift != ZERO else body
        body = Call(
            "max_entry" if word in ("max", "sup") else "min_entry",
            (stacked(shifted, index, build.sub(within.upper, shift)),),
            span=span,
        )
    return body


def _clauses(reader: Reader, subscript: Items) -> list[Items]:
    r"""The clauses of an optimum's subscript, with a shared bound repeated.

    In `x, y > 0` the bound may serve both letters, which it does not in `\mu, \sigma > 0`.
    """
    *others, last = split_at(subscript, ",")
    letters = [text_of(clause[0]) for clause in (*others, last) if clause]
    is_list = all(len(clause) == 1 for clause in others) and all(map(str.isalpha, letters))
    may_share = others and is_list and plain_text(last[1:2]) in (">", r"\ge", "<", r"\le", r"\in")
    if may_share and not reader.choose(
        "shared bound", "a bound on each variable", "a bound on the last variable", rival=True
    ):
        others = [(*clause, *last[1:]) for clause in others]
    return [*others, last]


def _optimised(reader: Reader, clause: Items) -> tuple[Symbol, bool]:
    r"""The variable of a clause such as `x > 0` or `0 \le x \le 1`, and whether it has bounds beyond its kind."""
    signs = [text_of(item) for item in clause if conditions.is_condition([item])]
    members = split_at(clause, *signs)
    name = members[1 if len(signs) == 2 else 0]
    if not signs:
        return bound_variable(reader, name), False
    unclear = Unsupported(f"the constraint {reader.quoted(span_of(clause))} is not understood: declare it")
    # In `x < y`, either name could be the variable.
    could_be_either = signs in (["<"], [r"\le"]) and whole_name(members[1])
    if len(signs) > 2 or could_be_either or "or" in map(text_of, clause) or not whole_name(name):
        raise unclear
    variable = bound_variable(reader, name)
    if (outer := reader.variables.get(variable.name)) is not None and outer.within is not None:
        raise Unsupported(f"the constraint {reader.quoted(span_of(clause))} and a declaration both give a range")
    if signs == [r"\in"] and (numbers := number_set(members[1])):
        return replace(variable, kind=numbers[0]), False
    # An undeclared k or n may be meant to be whole or not, so bounds alone do not give its range.
    may_count = not reader.is_declared(variable.name) and variable.name in _COUNTERS
    kind = Kind.INTEGER if variable.kind in DISCRETE or may_count else Kind.REAL
    signed = {">0": Kind.POSITIVE, r"\ge0": Kind.NONNEGATIVE}.get(plain_text(clause[len(name) :]))
    if signed and len(signs) == 1 and kind is Kind.REAL:
        return replace(variable, kind=signed), False
    if may_count or "=" in signs or not reader.is_scalar(variable):
        raise unclear
    # Bounds on both sides say all about its range, and one bound adds to what is declared.
    return (replace(variable, kind=kind) if len(signs) == 2 or signs == [r"\in"] else variable), True
