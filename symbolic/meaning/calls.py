"""A name before a bracket or an operand: which function it is, if any, and the call of one from the table."""

from __future__ import annotations

import math
import re
from fractions import Fraction

from eqcheck.symbolic.doubts import Code, Doubt, undeclared
from eqcheck.symbolic.errors import Span, Unsupported
from eqcheck.symbolic.functions import FUNCTIONS, Function
from eqcheck.symbolic.latex.names import Spelling, plain_text, whole_name
from eqcheck.symbolic.latex.surface import (
    Fenced,
    Item,
    Items,
    Scripted,
    base_of,
    split_at,
    text_of,
)
from eqcheck.symbolic.latex.tokens import GREEK, Token
from eqcheck.symbolic.meaning import (
    arguments,
    callees,
    combine,
    dependents,
    expansions,
    functions,
    laws,
    lookup,
    own_functions,
    scripts,
    terms,
)
from eqcheck.symbolic.meaning.probability import moments
from eqcheck.symbolic.meaning.reader import Cursor, Reader
from eqcheck.symbolic.tree.nodes import (
    HALF,
    Call,
    Expr,
    Kind,
    Number,
    Pow,
    as_expr,
)

_WORD = re.compile(r"[A-Z]{2,}|[A-Za-ce-z][a-z]+[a-ei-or-z]")
"""An acronym, or a word that neither starts with a differential nor ends in a usual letter for a function."""
_OTHER_BASES = (10, 2)


def application(reader: Reader, cursor: Cursor) -> Expr | None:
    """Read the function call at the cursor, if one stands there.

    The author's definitions come first. Then each run of letters, longest first, is tried as an operator of
    probability, a density, an order term, a function of the table, and last as an unknown function. A declared name is
    no function. Letters that look like a word, but are left to be a product, get a doubt.
    """
    start = cursor.position
    if (defined := own_functions.defined_call(reader, cursor)) is not None:
        return scripts.with_scripts(reader, defined[0], defined[1], cursor.since(start))
    if (value := _hypergeometric(reader, cursor)) is not None:
        return value
    # `count` is the number of items that the name takes: 3 for an italic `sin`, and 1 for a command.
    for count, item, spelled in callees.heads(cursor):
        following = cursor.peek(count)
        bracket = callees.bracket_of(following)
        # The bracket of `p(x; a)` can be no factor, so p is a function even if it is a known name.
        is_listing = bracket is not None and any(text_of(part) in (";", r"\mid") for part in bracket.items)
        is_command = text_of(base_of(cursor.items[start])).startswith("\\") and text_of(base_of(item)) not in GREEK
        is_listing = is_listing or (bracket is not None and own_functions.is_density(reader, spelled, bracket))
        is_dependent = dependents.without_dots(spelled).name in reader.dependents
        if is_dependent or (not is_listing and not is_command and lookup.is_known(reader, spelled)):
            return None
        word = text_of(base_of(item))
        # A product of declared letters.
        if count > 1 and all(map(reader.is_declared, word)):
            continue
        if count > 1 and bracket is None and not _is_bare_function(reader, word, following):
            if _is_command(word) and not all(map(reader.is_declared, word.replace("i", "") if len(word) < 3 else word)):
                reader.doubts.append(_as_letters(word, item.span))
            continue
        cursor.position = start + count
        for kind in (moments.operator, laws.density_call, expansions.order_term, _root, _table_call):
            if (value := kind(reader, cursor, item, spelled, start)) is not None:
                return value
        # `f {(x)}`, with a space and braces, is no call of an unknown function.
        is_apart = following is not None and reader.source.startswith(" {(", following.span.start - 1)
        if count == 1 and bracket is not None and not is_apart and (not is_command or callees.word_of(item) == "Pr"):
            return own_functions.unknown_call(reader, cursor, spelled, bracket, start)
        if count > 1 and bracket is not None and _is_one_name(reader, word, bracket):
            return own_functions.unknown_call(reader, cursor, spelled, bracket, start)
        if count > 2 and not any(map(reader.is_declared, word)):
            reader.doubts.append(_as_letters(word, item.span))
        cursor.position = start
    return None


def _is_one_name(reader: Reader, word: str, bracket: Fenced) -> bool:
    """Whether italic letters before arguments name one function, as in `BF(z; w)`, `MSE(b)` and `Pd(s | u)`."""
    signs = {text_of(item) for item in bracket.items}
    is_list = not signs.isdisjoint((",", ";", r"\mid"))
    has_arguments = is_list or (len(word) > 2 and whole_name(bracket.items) is not None)
    looks_like_a_word = _WORD.fullmatch(word) or (r"\mid" in signs and word.istitle() and word[-1] not in "fgpq")
    is_taken = any(reader.is_declared(letter) or reader.guess(letter).form != "scalar" for letter in word)
    if not has_arguments or not looks_like_a_word or is_taken or word[-1] in reader.scope.formulas:
        return False
    return not reader.choose(f"word {word}", f"{word} as one name", f"{word} as a product", rival=True)


def _is_bare_function(reader: Reader, word: str, following: Item | None) -> bool:
    """Whether the word is a function that lacks both its backslash and a bracket, as in `sin x`.

    Two letters, as in `ln x`, are as often a product, so the first must be undeclared.
    """
    first = following and base_of(following)
    is_operand = first is not None and (not isinstance(first, Token) or (first.kind != "sign" and first.spaced))
    return is_operand and word in callees.ROWS and (len(word) > 2 or not any(map(reader.is_declared, word[:1])))


def _is_command(word: str) -> bool:
    return word in callees.ROWS or "\\" + word in GREEK


def _root(reader: Reader, cursor: Cursor, item: Item, spelled: Spelling, start: int) -> Expr | None:
    """`sqrt(x)`, typed as in a program."""
    if (
        spelled.name != r"\mathrm{sqrt}"
        or spelled.superscripts
        or (bracket := callees.bracket_of(cursor.peek())) is None
    ):
        return None
    last, span = cursor.take(), cursor.since(start)
    value = combine.power(reader, terms.expression(reader, bracket.items, bracket.span), HALF, span)
    return scripts.with_scripts(reader, value, last, span)


def _hypergeometric(reader: Reader, cursor: Cursor) -> Expr | None:
    """Read `{}_2F_1(a, b; c; z)` or its kin, whose name is two items."""
    start, bracket = cursor.position, callees.bracket_of(cursor.peek(2))
    if bracket is None or not isinstance(cursor.peek(), Scripted):
        return None
    name = "{}" + plain_text(cursor.rest()[:2], fonts=True).replace(r"\mathrm{F}", "F")
    if name not in callees.ROWS:
        return None
    row, last, span = callees.ROWS[name][0], cursor.take(3), cursor.since(start)
    args = [terms.expression(reader, part, bracket.span) for part in split_at(bracket.items, ",", ";", r"\mid")]
    if len(args) != row.arity:
        raise reader.unreadable(f"{name} takes {row.arity} arguments", bracket.span)
    return scripts.with_scripts(reader, functions.scalar_call(reader, row.name, args, span), last, span)


def _table_call(reader: Reader, cursor: Cursor, item: Item, spelled: Spelling, start: int) -> Expr | None:
    r"""Read the arguments and scripts of a function of the table, whose name the cursor has passed.

    On the name, `^{-1}` is the inverse function if the table has one, primes are derivatives, and any other superscript
    raises the value, as in `\sin^2 x`.
    """
    if (
        callees.word_of(item) in ("max", "min")
        and not spelled.subscript
        and (value := _extreme_entry(reader, cursor, item, start))
    ):
        return value
    if (row := _matching_row(reader, callees.word_of(item), spelled, callees.bracket_of(cursor.peek()))) is None:
        return None
    superscripts = list(spelled.superscripts)
    if superscripts and plain_text(superscripts[0]) == "-1" and row.inverse:
        row, superscripts = FUNCTIONS[row.inverse], superscripts[1:]
    elif (
        superscripts
        and plain_text(superscripts[0]) == "-1"
        and row.takes == "scalars"
        and len(callees.word_of(item)) > 1
    ):
        message = f"{reader.quoted(item.span)} was read as a reciprocal, but may be the inverse function"
        reader.doubt(Code.NOTATION, message, item.span)
    row, args = _with_subscript(reader, row, spelled.subscript)
    given, last = arguments.arguments(reader, cursor, row)
    # Only `\psi^{(n)}` may have a bracketed superscript.
    if spelled.label is not None:
        if row.name != "digamma":
            raise Unsupported(f"the superscript of {reader.quoted(item.span)} is not understood")
        row, args = FUNCTIONS["polygamma"], [terms.expression(reader, spelled.label.items)]
    if row.name == "log" and callees.word_of(item) == "log" and (base := _base_of_log(reader, given[0])):
        row, args = FUNCTIONS["logb"], [base]
    span = cursor.since(start)
    order, superscripts = callees.primes(superscripts)
    value = scripts.raised(
        reader, functions.differentiated(reader, row, [*args, *given], order, span), superscripts, span
    )
    return value if last is None else scripts.with_scripts(reader, value, last, span)


def _base_of_log(reader: Reader, argument: Expr) -> Expr | None:
    r"""The base of every bare `\log` in this reading, or None for e.

    10 or 2 is a less likely one, and only tried if the logarithm of a power of it is taken somewhere.
    """
    root = argument.base if isinstance(argument, Pow) else argument
    for base in _OTHER_BASES:
        key = f"log {base}"
        is_tried = reader.picks.get(key) or (isinstance(root, Number) and _is_power_of(base, root.value))
        if is_tried and reader.choose(key, r"\log as the natural logarithm", rf"\log to the base {base}"):
            return as_expr(base)
    return None


def _is_power_of(base: int, value: Fraction) -> bool:
    """Whether the value is the base to a whole power other than 0."""
    size = max(value, 1 / value) if value > 0 else value
    return size > 1 and size == base ** round(math.log(size.numerator, base))


def _extreme_entry(reader: Reader, cursor: Cursor, item: Item, start: int) -> Expr | None:
    r"""Read `\max v`, the largest entry of one vector or matrix. None if there are several arguments."""
    bracket = callees.bracket_of(cursor.peek())
    if cursor.peek() is None or (bracket is not None and len(split_at(bracket.items, ",", ";")) > 1):
        return None
    array = reader.factor(cursor)
    if reader.is_scalar(array):
        raise Unsupported(f"it is not said over what {reader.quoted(cursor.since(start))} is taken: add a subscript")
    return Call(f"{callees.word_of(item)}_entry", (array,), span=cursor.since(start))


def _matching_row(reader: Reader, word: str, spelled: Spelling, bracket: Fenced | None) -> Function | None:
    """The table's function with this spelling and this many arguments. A single letter is one only with a bracket."""
    is_letter = len(word) == 1 or word in GREEK
    if spelled.marks or (is_letter and bracket is None):
        return None
    count = len(split_at(bracket.items, ",", ";")) if bracket else 1
    rows = (row for row in callees.ROWS.get(word, ()) if row.subscripts == bool(spelled.subscript))
    row = next((row for row in rows if _takes(row, count)), None)
    if row is None or (word == "I" and bracket is not None and not arguments.is_bessel(reader, spelled, bracket)):
        return None
    # The letter may be a factor after all, if it also stands somewhere without a bracket.
    if is_letter:
        reader.if_not_bare.add(spelled.name)
        if reader.guess(spelled.name).bare:
            reader.doubts.append(undeclared(Code.NOTATION, spelled.name, "stands both as a function and as a factor"))
    return row


def _takes(row: Function, count: int) -> bool:
    return row.arity - row.subscripts == count or (row.name in ("max", "min", "diag") and count > 1)


def _with_subscript(reader: Reader, row: Function, subscript: Items) -> tuple[Function, list[Expr]]:
    r"""The subscript as the first argument, and the function that it calls for: `\psi_1` has two meanings."""
    if not subscript:
        return row, []
    first = terms.expression(reader, subscript)
    is_ambiguous = row.name == "multidigamma" and isinstance(first, Number)
    if is_ambiguous and not reader.choose("psi", "a polygamma function", "a multivariate digamma function", rival=True):
        row = FUNCTIONS["polygamma"]
    if row.name.startswith("multi"):
        for symbol in reader.guessed_in(first):
            reader.suggest(symbol.name, kind=Kind.DIMENSION)
    return row, [first]


def _as_letters(word: str, span: Span) -> Doubt:
    return Doubt(Code.NOTATION, f"{word} was read as a product of letters", (word,), span, f"declare {word}")
