"""What names a function, and the functions of the table."""

from __future__ import annotations

import functools
import re
from collections.abc import Sequence
from dataclasses import replace

from eqcheck.symbolic.doubts import Code, Doubt, undeclared
from eqcheck.symbolic.errors import Span, Unsupported
from eqcheck.symbolic.functions import FUNCTIONS, Function
from eqcheck.symbolic.latex.names import Spelling, plain_text, spelling, whole_name
from eqcheck.symbolic.latex.surface import (
    Fenced,
    Item,
    Items,
    Scripted,
    base_of,
    font_of,
    split_at,
    text_of,
)
from eqcheck.symbolic.latex.tokens import GREEK, Token
from eqcheck.symbolic.meaning import (
    arguments,
    combine,
    constants,
    dependents,
    expansions,
    factors,
    laws,
    moments,
    own_functions,
    scripts,
    symbols,
    terms,
)
from eqcheck.symbolic.meaning.reader import Cursor, Reader
from eqcheck.symbolic.tree import arrays
from eqcheck.symbolic.tree.nodes import (
    HALF,
    ONE,
    ZERO,
    At,
    Blocks,
    Call,
    Derivative,
    Entry,
    Expr,
    Fold,
    Kind,
    Number,
    Range,
    Symbol,
    Transpose,
    as_expr,
    call,
)
from eqcheck.symbolic.tree.walk import free_names, substitute

_OF_ANY_SHAPE = {"re": arrays.real_part, "im": arrays.imaginary_part, "conjugate": arrays.conjugate}
_WORD = re.compile(r"[A-Z]{2,}|[A-Za-ce-z][a-z]+[a-ei-or-z]")
"""An acronym, or a word that neither starts with a differential nor ends in a usual letter for a function."""
_HADAMARD = (r"\odot", r"\circ")
_ROWS: dict[str, list[Function]] = {}
for _row in FUNCTIONS.values():
    for _spelling in _row.spellings:
        _ROWS.setdefault(_spelling, []).append(_row)


def is_tabled(spelled: Spelling) -> bool:
    word = spelled.base.removeprefix(r"\mathrm{").removesuffix("}")
    return len(word) > 1 and word not in GREEK and word in _ROWS


def bracket_of(item: Item | None, openings: Sequence[str] = ("(", "[", r"\{")) -> Fenced | None:
    """The bracket, also where braces wrap it."""
    base = None if item is None else base_of(item)
    if isinstance(base, Fenced) and base.opening == "{" and len(base.items) == 1 and isinstance(base.items[0], Fenced):
        base = base.items[0]
    return base if isinstance(base, Fenced) and base.opening in openings else None


def heads(cursor: Cursor) -> list[tuple[int, Item, Spelling]]:
    """What could name a function here, longest first, with how many items it takes."""
    item = cursor.items[cursor.position]
    heads = [(count, word, spelled) for count, word in symbols.runs(cursor) if (spelled := spelling(word))]
    base = base_of(item)
    if isinstance(base, Token) and base.kind == "sign" and base.text[1:].isalpha():
        word = base._replace(text=base.text[1:], kind="word")
        item = replace(item, base=word) if isinstance(item, Scripted) else word
    return [*heads, *([(1, item, spelled)] if (spelled := spelling(item)) else [])]


def word_of(item: Item) -> str:
    """The spelling by which the tables know it."""
    base = base_of(item)
    if isinstance(base, Token) and base.font in ("cal", "bb"):
        return rf"\math{base.font}{{{base.text}}}"
    return text_of(base) if font_of(base) != "bold" or (len(text_of(base)) > 1 and text_of(base) not in GREEK) else ""


def application(reader: Reader, cursor: Cursor) -> Expr | None:
    start = cursor.position
    if (defined := own_functions.defined_call(reader, cursor)) is not None:
        return scripts.with_scripts(reader, defined[0], defined[1], cursor.since(start))
    if (value := _hypergeometric(reader, cursor)) is not None:
        return value
    for count, item, spelled in heads(cursor):
        following = cursor.peek(count)
        bracket = bracket_of(following)
        is_listing = bracket is not None and any(text_of(part) in (";", r"\mid") for part in bracket.items)
        is_command = text_of(base_of(cursor.items[start])).startswith("\\") and text_of(base_of(item)) not in GREEK
        is_listing = is_listing or (bracket is not None and own_functions.is_density(reader, spelled, bracket))
        is_dependent = dependents.without_dots(spelled).name in reader.dependents
        if is_dependent or (not is_listing and not is_command and symbols.is_known(reader, spelled)):
            return None
        word = text_of(base_of(item))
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
        is_apart = following is not None and reader.source.startswith(" {(", following.span.start - 1)
        if count == 1 and bracket is not None and not is_apart and (not is_command or word_of(item) == "Pr"):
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
    """As in `sin x`, typed without its backslash. Two letters, as in `ln x`, are as often a product."""
    first = following and base_of(following)
    is_operand = first is not None and (not isinstance(first, Token) or (first.kind != "sign" and first.spaced))
    return is_operand and word in _ROWS and (len(word) > 2 or not any(map(reader.is_declared, word[:1])))


def _is_command(word: str) -> bool:
    return word in _ROWS or "\\" + word in GREEK


def _root(reader: Reader, cursor: Cursor, item: Item, spelled: Spelling, start: int) -> Expr | None:
    if spelled.name != r"\mathrm{sqrt}" or spelled.superscripts or (bracket := bracket_of(cursor.peek())) is None:
        return None
    last, span = cursor.take(), cursor.since(start)
    value = combine.power(reader, terms.expression(reader, bracket.items, bracket.span), HALF, span)
    return scripts.with_scripts(reader, value, last, span)


def _hypergeometric(reader: Reader, cursor: Cursor) -> Expr | None:
    start, bracket = cursor.position, bracket_of(cursor.peek(2))
    name = (
        "{}" + plain_text(cursor.rest()[:2], fonts=True).replace(r"\mathrm{F}", "F")
        if bracket is not None and isinstance(cursor.peek(), Scripted)
        else ""
    )
    if bracket is None or name not in _ROWS:
        return None
    last = cursor.take(3)
    args = [terms.expression(reader, part, bracket.span) for part in split_at(bracket.items, ",", ";", r"\mid")]
    if len(args) != _ROWS[name][0].arity:
        raise reader.unreadable(f"{name} takes {_ROWS[name][0].arity} arguments", bracket.span)
    return scripts.with_scripts(
        reader, scalar_call(reader, _ROWS[name][0].name, args, cursor.since(start)), last, cursor.since(start)
    )


def _table_call(reader: Reader, cursor: Cursor, item: Item, spelled: Spelling, start: int) -> Expr | None:
    if (
        word_of(item) in ("max", "min")
        and not spelled.subscript
        and (value := _extreme_entry(reader, cursor, item, start))
    ):
        return value
    if (row := _matching_row(reader, word_of(item), spelled, bracket_of(cursor.peek()))) is None:
        return None
    superscripts = list(spelled.superscripts)
    if superscripts and plain_text(superscripts[0]) == "-1" and row.inverse:
        row, superscripts = FUNCTIONS[row.inverse], superscripts[1:]
    elif superscripts and plain_text(superscripts[0]) == "-1" and row.takes == "scalars" and len(word_of(item)) > 1:
        message = f"{reader.quoted(item.span)} was read as a reciprocal, but may be the inverse function"
        reader.doubt(Code.NOTATION, message, item.span)
    row, args = _with_subscript(reader, row, spelled.subscript)
    given, last = arguments.arguments(reader, cursor, row)
    if spelled.label is not None:
        if row.name != "digamma":
            raise Unsupported(f"the superscript of {reader.quoted(item.span)} is not understood")
        row, args = FUNCTIONS["polygamma"], [terms.expression(reader, spelled.label.items)]
    span = cursor.since(start)
    order, superscripts = primes(superscripts)
    value = scripts.raised(reader, differentiated(reader, row, [*args, *given], order, span), superscripts, span)
    return value if last is None else scripts.with_scripts(reader, value, last, span)


def _extreme_entry(reader: Reader, cursor: Cursor, item: Item, start: int) -> Expr | None:
    r"""`\max v`, of one vector or matrix."""
    bracket = bracket_of(cursor.peek())
    if cursor.peek() is None or (bracket is not None and len(split_at(bracket.items, ",", ";")) > 1):
        return None
    array = factors.factor(reader, cursor)
    if reader.is_scalar(array):
        raise Unsupported(f"it is not said over what {reader.quoted(cursor.since(start))} is taken: add a subscript")
    return Call(f"{word_of(item)}_entry", (array,), span=cursor.since(start))


def _matching_row(reader: Reader, word: str, spelled: Spelling, bracket: Fenced | None) -> Function | None:
    """The table's function with this spelling and this many arguments. A single letter is one only with a bracket."""
    is_letter = len(word) == 1 or word in GREEK
    if spelled.marks or (is_letter and bracket is None):
        return None
    count = len(split_at(bracket.items, ",", ";")) if bracket else 1
    rows = (row for row in _ROWS.get(word, ()) if row.subscripts == bool(spelled.subscript))
    row = next((row for row in rows if _takes(row, count)), None)
    if row is None or (word == "I" and bracket is not None and not arguments.is_bessel(reader, spelled, bracket)):
        return None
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


def primes(superscripts: Sequence[Items]) -> tuple[int, list[Items]]:
    rest = [script for script in superscripts if plain_text(script) != "'"]
    return len(superscripts) - len(rest), rest


def differentiated(reader: Reader, row: Function, args: list[Expr], order: int, span: Span) -> Expr:
    if not order:
        return (
            scalar_call(reader, row.name, args, span)
            if row.takes == "scalars"
            else _matrix_call(reader, row, args, span)
        )
    own = Symbol("t''")
    value = scalar_call(reader, row.name, [*args[:-1], own], span)
    for _ in range(order):
        value = Derivative(value, own)
    return At(value, own, combine.scalar(reader, args[-1], "this argument"), span=span)


def scalar_call(reader: Reader, name: str, args: Sequence[Expr], span: Span) -> Expr:
    wide = [arg for arg in args if not combine.same_shape(reader, reader.shape(arg), (ONE, ONE))]
    if wide:
        return replace(
            _on_arrays(reader, name, args, combine.alike(reader, wide, "these have different shapes", span)[0], span),
            span=span,
        )
    if name in ("max", "min"):
        return functools.reduce(lambda left, right: Call(name, (left, right), span=span), args)
    if (
        name == "log"
        and isinstance(inner := args[0], Call)
        and inner.name == "gamma"
        and constants.is_complex(reader, inner)
    ):
        options = "the principal logarithm of the gamma function", "the analytic log-gamma function"
        if reader.choose("loggamma", *options, rival=True):
            return Call("loggamma", inner.args, span=span)
    return Call(name, tuple(args), span=span)


def _on_arrays(reader: Reader, name: str, args: Sequence[Expr], array: Expr, span: Span) -> Expr:
    """A function of scalars acts on each entry, but on a square matrix more often as its power series does."""
    if any(not reader.guess(each.name).firm and not reader.is_scalar(each) for each in reader.guessed_in(array)):
        reader.mismatch("this must be a scalar", span, array)
    if name in _OF_ANY_SHAPE:
        return _OF_ANY_SHAPE[name](array)
    rows, columns = reader.shape(array)
    if f"matrix_{name}" in FUNCTIONS and ONE not in (rows, columns) and reader.sizes.unify(rows, columns):
        options = "a function of a square matrix as its power series", "a function of a square matrix entry by entry"
        if not reader.choose("matrix function", *options, rival=any(sign in reader.source for sign in _HADAMARD)):
            return Call(f"matrix_{name}", (array,))
    elif rows == columns and name not in ("abs", "sign", "max", "min"):
        reader.doubt(Code.NOTATION, f"{reader.quoted(span)} was read entry by entry", span)
    sized = [arg if reader.is_scalar(arg) else substitute(arg, reader.sizes.solved) for arg in args]
    return arrays.entrywise(lambda *entries: scalar_call(reader, name, entries, span), *sized)


def _matrix_call(reader: Reader, row: Function, args: list[Expr], span: Span) -> Expr:
    if len(args) > 1:
        return combine.blocks(reader, [[arg if own is arg else ZERO for own in args] for arg in args], span)
    (arg,) = args
    if row.name == "softmax" and reader.is_scalar(arg) and (weight := _softmax_weight(reader, arg, span)):
        return weight
    combine.expect_matrices(reader, arg, firm=True)
    rows, columns = reader.shape(arg)
    if row.name == "diag" and ONE not in (rows, columns):
        vector = Call("diagonal", (combine.square(reader, arg, "a diagonal"),), span=span)
        as_vector = reader.choose("diag", "diag of a matrix as a matrix", "diag of a matrix as a vector", rival=True)
        return vector if as_vector else call("diag", vector)
    if row.name == "diag" and columns != ONE:
        arg = Blocks(tuple((cell,) for cell in arg.rows[0])) if isinstance(arg, Blocks) else Transpose(arg)
    if row.name == "skew" and not combine.same_shape(reader, (rows, columns), (as_expr(3), ONE)):
        raise Unsupported(f"{reader.quoted(span)} is known only for a vector of three")
    if row.takes == "vector" and row.name != "diag" and (columns != ONE or (rows == ONE and not reader.stale)):
        raise Unsupported(f"{reader.quoted(span)} is known only for a column")
    if row.name == "det" and isinstance(arg, Entry):
        reader.doubt(Code.NOTATION, f"{reader.quoted(span)} is of a single entry, but may mean a minor", span)
    if row.takes == "square":
        combine.square(reader, arg, "a determinant" if "det" in row.name else f"a {row.name}")
    return Call(row.name, (arg,), span=span)


def _softmax_weight(reader: Reader, score: Expr, span: Span) -> Expr | None:
    r"""`\operatorname{softmax}(s_i)` is `e^{s_i} / \sum_j e^{s_j}`, where i is the score's only index."""
    known = reader.free_indices | reader.bound
    unfolded = reader.unfold(score)
    own = [known[name] for name in free_names(unfolded) if name in known and known[name].symbol.kind is Kind.INTEGER]
    if len(own) != 1 or not isinstance(within := own[0].within, Range):
        return None
    index = arrays.index_for(unfolded)
    total = Fold("sum", call("exp", substitute(unfolded, {own[0].symbol.name: index})), index, within)
    return combine.divide(reader, call("exp", score), total, span)


def _as_letters(word: str, span: Span) -> Doubt:
    return Doubt(Code.NOTATION, f"{word} was read as a product of letters", (word,), span, f"declare {word}")
