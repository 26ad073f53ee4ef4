"""A function and its arguments: one that the author defines, one from the table, or one that nobody defines."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import replace

from eqcheck.symbolic.declarations.scope import Formula, phrase_of
from eqcheck.symbolic.errors import Span, Unsupported
from eqcheck.symbolic.functions import FUNCTIONS, Function
from eqcheck.symbolic.latex.names import Spelling, plain_text, spelling, whole_name
from eqcheck.symbolic.latex.surface import Fenced, Item, Items, Scripted, base_of, split_at, text_of
from eqcheck.symbolic.latex.tokens import GREEK, Token
from eqcheck.symbolic.meaning import (
    arguments,
    combine,
    conditions,
    declared,
    indices,
    laws,
    moments,
    scripts,
    symbols,
    terms,
)
from eqcheck.symbolic.meaning.reader import Cursor, Reader
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    ONE,
    ZERO,
    Apply,
    At,
    BigO,
    Blocks,
    Call,
    Derivative,
    Expr,
    Kind,
    Number,
    Pow,
    Symbol,
    Transpose,
    call,
)

_ROWS: dict[str, list[Function]] = {}
for _row in FUNCTIONS.values():
    for _spelling in _row.spellings:
        _ROWS.setdefault(_spelling, []).append(_row)
_DENSITY_LETTERS = ("p", "q", "P", "Q", r"\pi")
_FUNCTION_LETTERS = ("f", "g", "h", "F", "G")


def bracket_of(item: Item | None, openings: Sequence[str] = ("(", "[", r"\{")) -> Fenced | None:
    """The bracket, also where braces wrap it."""
    base = None if item is None else base_of(item)
    if isinstance(base, Fenced) and base.opening == "{" and len(base.items) == 1 and isinstance(base.items[0], Fenced):
        base = base.items[0]
    return base if isinstance(base, Fenced) and base.opening in openings else None


def _heads(cursor: Cursor) -> list[tuple[int, Item, Spelling]]:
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
    return (
        text_of(base)
        if getattr(base, "font", "") != "bold" or (len(text_of(base)) > 1 and text_of(base) not in GREEK)
        else ""
    )


def application(reader: Reader, cursor: Cursor) -> Expr | None:
    start = cursor.position
    if (defined := defined_call(reader, cursor)) is not None:
        return scripts.with_scripts(reader, defined[0], defined[1], cursor.since(start))
    if (value := _hypergeometric(reader, cursor)) is not None:
        return value
    for count, item, spelled in _heads(cursor):
        following = cursor.peek(count)
        bracket = bracket_of(following)
        is_listing = bracket is not None and any(text_of(part) in (";", r"\mid") for part in bracket.items)
        is_command = text_of(base_of(cursor.items[start])).startswith("\\") and text_of(base_of(item)) not in GREEK
        if not is_listing and not is_command and symbols.is_known(reader, spelled):
            return None
        if count > 1 and (bracket is None or all(map(reader.is_declared, text_of(base_of(item))))):
            continue
        cursor.position = start + count
        for kind in (moments.operator, laws.density_call, _order_term, _table_call):
            if (value := kind(reader, cursor, item, spelled, start)) is not None:
                return value
        if count == 1 and bracket is not None and (not is_command or word_of(item) == "Pr"):
            return _unknown_call(reader, cursor, spelled, bracket, start)
        if count > 2 and not any(map(reader.is_declared, text_of(base_of(item)))):
            reader.doubts.append(f"{text_of(base_of(item))} was read as a product of letters")
        cursor.position = start
    return None


def defined_call(reader: Reader, cursor: Cursor) -> tuple[Apply, Item] | None:
    """An author's function with its arguments, and the item whose scripts are still to be applied."""
    start = cursor.position
    for count, item, written in _heads(cursor) if reader.scope.formulas and cursor.peek() is not None else ():
        spelled = Spelling("P") if word_of(item) == "Pr" else written
        order = len(spelled.superscripts) if all(plain_text(script) == "'" for script in spelled.superscripts) else 0
        if order and spelled.with_first_superscript().name in reader.scope.formulas:
            spelled, order = spelled.with_first_superscript(), order - 1
        if not (formulas := reader.scope.formulas.get(spelled.name)):
            continue
        bracket = bracket_of(cursor.peek(count), "([")
        if (found := _formula(formulas, spelled.name, bracket, bool(order))) is None:
            continue
        formula, key = found
        definition = declared.definition_of(reader, formula, key)
        last = cursor.take(count + (bracket is not None))
        args = list(definition.parameters)
        if bracket is not None and args:
            given = [terms.expression(reader, part, bracket.span) for part in split_at(bracket.items, ",", ";")]
            message = "this argument has another shape"
            args = [combine.alike(reader, pair, message, bracket.span)[1] for pair in zip(args, given, strict=True)]
        if order and (len(args) != 1 or not reader.is_scalar(args[0])):
            raise Unsupported(f"the prime on {spelled.name} does not say which derivative is meant")
        value = Apply(key, tuple(args), reader.shape(definition.body), order, span=cursor.since(start))
        own = () if order else spelled.superscripts
        if bracket is not None and [plain_text(script) for script in own] == ["-1"]:
            raise Unsupported(f"the inverse of the function {spelled.name} is not known")
        later = last.superscripts if bracket is not None and isinstance(last, Scripted) else ()
        subscript = last.subscript if bracket is not None and isinstance(last, Scripted) else None
        return value, Scripted(last, subscript, (*own, *later), cursor.since(start))
    return None


def _formula(
    formulas: Sequence[Formula], name: str, bracket: Fenced | None, primed: bool
) -> tuple[Formula, str] | None:
    """A function takes any arguments. A phrase, such as `p(y|x)` or one of several `f(...)`, only its own."""
    first = formulas[0]
    is_function = len(formulas) == 1 and all(text_of(item) != r"\mid" for item in first.arguments.items)
    if bracket is None:
        return (first, name) if is_function and name not in _DENSITY_LETTERS else None
    exact = next((formula for formula in formulas if formula.phrase == phrase_of(name, bracket)), None)
    if not is_function:
        return (exact, exact.phrase) if exact is not None and not primed else None
    parts = split_at(bracket.items, ",", ";")
    fits = len(parts) == len(split_at(first.arguments.items, ",", ";")) and not conditions.is_condition(bracket.items)
    fits = fits and all(text_of(item) != r"\mid" for item in bracket.items)
    is_other_density = name in _DENSITY_LETTERS and exact is None and all(map(whole_name, parts))
    return (first, name) if fits and not is_other_density else None


def _hypergeometric(reader: Reader, cursor: Cursor) -> Expr | None:
    start, bracket = cursor.position, bracket_of(cursor.peek(2))
    name = "{}" + plain_text(cursor.rest()[:2]) if bracket is not None and isinstance(cursor.peek(), Scripted) else ""
    if bracket is None or name not in _ROWS:
        return None
    last = cursor.take(3)
    args = [terms.expression(reader, part, bracket.span) for part in split_at(bracket.items, ",", ";", r"\mid")]
    if len(args) != _ROWS[name][0].arity:
        raise reader.unreadable(f"{name} takes {_ROWS[name][0].arity} arguments", bracket.span)
    return scripts.with_scripts(
        reader, scalar_call(reader, _ROWS[name][0].name, args, cursor.since(start)), last, cursor.since(start)
    )


def _order_term(reader: Reader, cursor: Cursor, item: Item, spelled: Spelling, start: int) -> Expr | None:
    if word_of(item) not in ("O", r"\mathcal{O}", "o") or (bracket := bracket_of(cursor.peek(), "(")) is None:
        return None
    cursor.take()
    match terms.expression(reader, bracket.items, bracket.span):
        case Symbol() as variable:
            power = 1
        case Pow(Symbol() as variable, Number(value)) if value.denominator == 1 and 0 < value < 20:
            power = int(value)
        case _:
            raise Unsupported(
                f"only a power of one small variable is understood in {reader.quoted(cursor.since(start))}"
            )
    if not reader.is_scalar(variable) or variable.name in ("n", "N") or variable.kind in DISCRETE:
        raise Unsupported(f"{reader.quoted(cursor.since(start))} is understood only as a scalar goes to 0")
    return BigO(variable, power + (word_of(item) == "o"), span=cursor.since(start))


def _table_call(reader: Reader, cursor: Cursor, item: Item, spelled: Spelling, start: int) -> Expr | None:
    word = word_of(item)
    rows = [row for row in _ROWS.get(word, ()) if row.subscripts == bool(spelled.subscript)]
    is_letter = len(word) == 1 or word in GREEK
    bracket = bracket_of(cursor.peek())
    if not rows or spelled.marks or (is_letter and bracket is None):
        return None
    count = len(split_at(bracket.items, ",", ";")) if bracket else 1
    rows = [
        row for row in rows if row.arity - row.subscripts == count or (row.name in ("max", "min", "diag") and count > 1)
    ]
    if not rows or (word == "I" and bracket is not None and not arguments.is_bessel(reader, spelled, bracket)):
        return None
    row = rows[0]
    if is_letter:
        reader.bracketed.add(spelled.name)
        if reader.guess(spelled.name).bare:
            reader.doubts.append(f"{spelled.name} is not declared, and stands both as a function and as a factor")
    superscripts = list(spelled.superscripts)
    if superscripts and plain_text(superscripts[0]) == "-1" and row.inverse:
        row, superscripts = FUNCTIONS[row.inverse], superscripts[1:]
    args = [terms.expression(reader, spelled.subscript)] if spelled.subscript else []
    if (
        row.name == "multidigamma"
        and isinstance(args[0], Number)
        and not reader.choose("psi", "a polygamma function", "a multivariate digamma function")
    ):
        row = FUNCTIONS["polygamma"]
    if row.name.startswith("multi"):
        for symbol in reader.guessed_in(args[0]):
            reader.suggest(symbol.name, kind=Kind.DIMENSION)
    given, last = arguments.arguments(reader, cursor, row)
    span = cursor.since(start)
    order, superscripts = _primes(superscripts)
    if row.name == "digamma" and spelled.label is not None:
        value = scalar_call(reader, "polygamma", [terms.expression(reader, spelled.label.items), *given], span)
    elif spelled.label is not None:
        raise Unsupported(f"the superscript of {reader.quoted(item.span)} is not understood")
    else:
        value = _differentiated(reader, row, [*args, *given], order, span)
    value = scripts.raised(reader, value, superscripts, span)
    return value if last is None else scripts.with_scripts(reader, value, last, span)


def _primes(superscripts: Sequence[Items]) -> tuple[int, list[Items]]:
    rest = [script for script in superscripts if plain_text(script) != "'"]
    return len(superscripts) - len(rest), rest


def _differentiated(reader: Reader, row: Function, args: list[Expr], order: int, span: Span) -> Expr:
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
    for arg in args:
        if not combine.same_shape(reader, reader.shape(arg), (ONE, ONE)):
            if reader.guessed_in(arg):
                reader.mismatch("this must be a scalar", span, arg)
            # It keeps the shape, so that a missing trace still shows as a mismatch.
            reader.obstacles.append(f"{reader.quoted(span)} applies a function of scalars to a vector or a matrix")
            return replace(arg, span=span)
    if name in ("max", "min"):
        return functools.reduce(lambda left, right: Call(name, (left, right), span=span), args)
    return Call(name, tuple(args), span=span)


def _matrix_call(reader: Reader, row: Function, args: list[Expr], span: Span) -> Expr:
    if len(args) > 1:
        return combine.blocks(reader, [[arg if own is arg else ZERO for own in args] for arg in args], span)
    (arg,) = args
    combine.expect_matrices(reader, arg, firm=True)
    rows, columns = reader.shape(arg)
    if row.name == "diag" and ONE not in (rows, columns):
        vector = Call("diagonal", (combine.square(reader, arg, "a diagonal"),), span=span)
        as_vector = reader.choose("diag", "diag of a matrix as a matrix", "diag of a matrix as a vector")
        return vector if as_vector else call("diag", vector)
    if row.name == "diag" and columns != ONE:
        arg = Blocks(tuple((cell,) for cell in arg.rows[0])) if isinstance(arg, Blocks) else Transpose(arg)
    if row.takes == "square":
        combine.square(reader, arg, "a determinant" if "det" in row.name else f"a {row.name}")
    return Call(row.name, (arg,), span=span)


def _unknown_call(reader: Reader, cursor: Cursor, spelled: Spelling, bracket: Fenced, start: int) -> Expr | None:
    """`f(x)` is a function and `a(b + c)` a product. The other uses of the name decide, or else both are read."""
    name, texts = spelled.name, [text_of(item) for item in bracket.items]
    parts = split_at(bracket.items, ",", ";")
    is_phrase = r"\mid" in texts or conditions.is_condition(bracket.items)
    is_plain = all(whole_name(part) or plain_text(part).isdigit() for part in parts) and bracket.opening == "("
    is_word = name.startswith((r"\mathrm", r"\mathcal", r"\mathbb"))
    is_usual = spelled.base in _FUNCTION_LETTERS and bracket.opening == "("
    order, superscripts = _primes(spelled.superscripts)
    if is_phrase or len(parts) > 1 or ((is_plain or is_usual) and name not in (r"\pi", "e", "i", "I")):
        reader.suggest(name, called=True)
    guess = reader.guess(name)
    reader.bracketed.add(name)
    could_be_factor = not is_phrase and len(parts) == 1
    if could_be_factor and (
        guess.bare or guess.form != "scalar" or guess.kind is Kind.DIMENSION or not (guess.called or is_word or order)
    ):
        if guess.called or not guess.bare:
            is_constant = name in (r"\pi", "e", "i") or name.rstrip("}").endswith("I")
            if not is_constant and (is_plain or not guess.bare):
                reader.doubts.append(f"{name} is not declared, and was read as a factor although it may be a function")
        cursor.position = start
        return None
    last = cursor.take()
    span = cursor.since(start)
    if [plain_text(script) for script in superscripts[:1]] == ["-1"]:
        name, superscripts = f"{name}^{{-1}}", superscripts[1:]
    if is_phrase or (spelled.base in _DENSITY_LETTERS and is_plain and not order):
        value = arguments.phrase(reader, "P" if name == r"\mathrm{Pr}" else name, bracket, span)
    else:
        args = tuple(terms.expression(reader, part, span) for part in parts)
        if order and (len(args) > 1 or not reader.is_scalar(args[0])):
            raise Unsupported(f"the prime on {name} does not say which derivative is meant")
        if not (name in _FUNCTION_LETTERS or (len(name) == 1 and name.islower())) or moments.random_in(reader, *args):
            reader.doubts.append(f"the function {name} is not known: define it")
        if any(indices.is_bound(reader, part) for part in spelled.parts):
            raise Unsupported(f"the family of functions {name} is not known")
        value = Apply(name, args, order=order, span=span)
    return scripts.with_scripts(reader, scripts.raised(reader, value, superscripts, span), last, span)
