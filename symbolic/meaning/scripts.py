"""Subscripts that pick entries, and superscripts that transpose, invert or raise."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from eqcheck.symbolic.doubts import Code, undeclared
from eqcheck.symbolic.errors import Span, Unsupported
from eqcheck.symbolic.latex.names import Spelling, plain_text
from eqcheck.symbolic.latex.statements import TRANSPOSES
from eqcheck.symbolic.latex.surface import (
    Command,
    Item,
    Items,
    Scripted,
    font_of,
    span_of,
    text_of,
)
from eqcheck.symbolic.meaning import combine, indices, terms
from eqcheck.symbolic.meaning.reader import Reader
from eqcheck.symbolic.tree import arrays
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    HALF,
    MINUS_ONE,
    ONE,
    Add,
    Apply,
    At,
    Call,
    Derivative,
    Entry,
    Expr,
    Kind,
    Number,
    Range,
    Symbol,
    Transpose,
    call,
)
from eqcheck.symbolic.tree.walk import free_names, free_symbols, subtrees


def with_scripts(reader: Reader, value: Expr, item: Item, span: Span) -> Expr:
    """`value` with the scripts of `item`. A subscript picks an entry of the inverse or the transpose."""
    if not isinstance(item, Scripted):
        return value
    if not item.subscript:
        return raised(reader, value, item.superscripts, span)
    combine.expect_matrices(reader, value)
    return entry_raised(reader, value, Spelling("", item.subscript).parts, item.superscripts, span)


def entry_raised(
    reader: Reader, value: Expr, parts: Sequence[Items], superscripts: Sequence[Items], span: Span
) -> Expr:
    r"""`A^{-1}_{ij}` is an entry of the inverse, or the reciprocal of an entry; `A^\top_{ij}` is `A_{ji}`."""
    script = plain_text(superscripts[0]) if superscripts else ""
    first = len(parts) == 2 and script in TRANSPOSES
    if any(map(is_whole_axis, parts)):
        first = script == "-1"
    elif len(parts) == 2 and script in ("H", "+", r"\dagger"):
        first = True
    elif len(parts) == 2 and script == "-1":
        first = not reader.choose(
            "entry of inverse", "an entry of the inverse", "the reciprocal of an entry", rival=True
        )
    elif len(parts) == 2 and script and not first and reader.shape(value)[0] == reader.shape(value)[1]:
        first = bool(reader.choose("entry of power", "the power of an entry", "an entry of the power", rival=True))
    elif script in TRANSPOSES and not first and not reader.is_declared(script):
        message = "a subscript was read as picking an entry, but what it picks is transposed like a block"
        reader.doubt(Code.NOTATION, message, span, "declare the block")
    value = entry(reader, raised(reader, value, superscripts[:first], span), parts, span)
    return raised(reader, value, superscripts[first:], span)


def is_whole_axis(part: Items) -> bool:
    return plain_text(part) in (":", "*", r"\cdot", r"\bullet", ".")


def entry(reader: Reader, value: Expr, parts: Sequence[Items], span: Span) -> Expr:
    rows, columns = reader.shape(value)
    sizes = [size for size in (rows, columns) if size != ONE]
    if len(parts) != len(sizes) and not (reader.stale or len(sizes) == 1):
        if reader.guessed_in(value):
            reader.mismatch("these subscripts do not fit", span, value)
        raise reader.unreadable("this subscript does not pick an entry", span)
    if len(sizes) == len(parts) == 2 and [is_whole_axis(part) for part in parts].count(True) == 1:
        if is_whole_axis(parts[0]):
            return Call("column", (value, indices.index(reader, parts[1], Range(ONE, columns))), span=span)
        return replace(arrays.row(value, indices.index(reader, parts[0], Range(ONE, rows))), span=span)
    if len(sizes) == 1 and len(parts) > 1:
        parts = [tuple(item for part in parts for item in part)]
    places = [
        indices.index(reader, part, Range(ONE, size)) for part, size in zip(parts, [*sizes, ONE, ONE], strict=False)
    ]
    row, column = (ONE, places[0]) if rows == ONE else (*places, ONE)[:2]
    return Entry(value, row, column, span=span)


def raised(reader: Reader, value: Expr, superscripts: Sequence[Items], span: Span) -> Expr:
    for script in superscripts:
        if not script:
            continue
        reach = span._replace(end=span.end if script is superscripts[-1] else span_of(script).end)
        text = plain_text(script)
        if (marked := _marked(reader, value, script, reach)) is not None:
            value = replace(marked, span=reach)
            continue
        if text in ("-", "*", r"\perp") or text_of(script[0]) in (r"\circ", r"\odot", r"\otimes"):
            raise Unsupported(f"the superscript {reader.quoted(span_of(script))} is not known: declare it as a name")
        if text == "'":
            value = _primed(reader, value, reach)
            continue
        if text.lstrip("-") in ("T/2", r"\top/2") and _transposes(reader, script[-3], value):
            root = combine.power(reader, value, -HALF if text.startswith("-") else HALF, reach)
            value = _transposed(reader, root, reach)
            continue
        mark, rest = (script[-1], script[:-1]) if text_of(script[0]) == "-" else (script[0], script[1:])
        # `T - 1` and `-2T` are numbers, but `-T` and `\top -1` are a transpose with an inverse.
        is_letter = text_of(mark) in ("T", "t") and not font_of(mark)
        could_flip = plain_text(rest) in ("", "-") or (text_of(rest[0]) == "-" and not is_letter)
        if could_flip and _transposes(reader, mark, value):
            value, script = _transposed(reader, value, reach), rest
        if script:
            exponent = MINUS_ONE if plain_text(script) == "-" else terms.expression(reader, script)
            marks = [name for name in ("T", "H") if name in free_names(exponent) and not reader.is_declared(name)]
            if marks and not reader.is_scalar(value):
                remark = "was read as a power although it may transpose"
                reader.doubts.append(undeclared(Code.NOTATION, marks[0], remark, span))
            value = combine.power(reader, value, exponent, reach)
    return value


def _marked(reader: Reader, value: Expr, script: Items, span: Span) -> Expr | None:
    """A conjugate, an adjoint, a pseudo-inverse, a positive or negative part, or a power of each entry."""
    text = plain_text(script)
    if text in ("H", "-H") and _is_adjoint(reader, script[-1], value):
        _expect_complex(reader, value)
        return combine.power(reader, arrays.adjoint(value), MINUS_ONE, span) if text == "-H" else arrays.adjoint(value)
    if text in ("*", r"\star", "*T", "T*", r"*\top", r"\top*") and (
        reader.is_complex(value) or _are_guessed_arrays(reader, value)
    ):
        _expect_complex(reader, value, is_array=False)
        options = "a star as the conjugate", "a star as the conjugate transpose"
        transposes = len(script) > 1 or (not reader.is_scalar(value) and reader.choose("star", *options, rival=True))
        return arrays.adjoint(value) if transposes else arrays.conjugate(value)
    if text == r"\dagger":
        combine.expect_matrices(reader, value, firm=True)
        options = "a dagger as the pseudo-inverse", "a dagger as the conjugate transpose"
        is_complex = reader.is_complex(value)
        if (
            bool(
                reader.choose(
                    "dagger",
                    *(options[::-1] if is_complex else options),
                    rival=is_complex or bool(reader.guessed_in(value)),
                )
            )
            != is_complex
        ):
            return arrays.adjoint(value) if is_complex else Transpose(value)
        return call("pinv", value)
    if text == "+":
        combine.expect_matrices(reader, value, firm=True, only_capitals=True)
        return call("max", value, 0) if reader.is_scalar(value) else call("pinv", value)
    if text == "-" and reader.is_scalar(value) and not isinstance(value, Number):
        options = "a negative part as positive", "a negative part as negative"
        return call("min", value, 0) if reader.choose("negative part", *options, rival=True) else call("max", -value, 0)
    if text_of(script[0]) in (r"\circ", r"\odot") and script[1:] and not reader.is_scalar(value):
        exponent = combine.scalar(reader, terms.expression(reader, script[1:]), "an exponent")
        return arrays.entrywise(lambda entry: entry**exponent, value)
    if len(script) == 1 and isinstance(line := script[0], Command) and line.name == r"\underline":
        return call("falling", combine.scalar(reader, value, "a falling power"), terms.expression(reader, line.args[0]))
    return None


def _is_adjoint(reader: Reader, mark: Item, value: Expr) -> bool:
    """H may also be a number, such as a horizon."""
    declared = reader.scope.named.get("H")
    is_number = (
        "H" in reader.bound
        or reader.guess("H").kind in DISCRETE
        or (declared is not None and not (declared.typed and declared.typed.sizes))
    )
    if font_of(mark) or (not is_number and (has_matrices(reader, value) or reader.is_complex(value))):
        return True
    guessed = [symbol for symbol in combine.operands(value) if reader.is_guessed(symbol)]
    is_latin = any(not symbol.name.startswith("\\") or combine.is_capital(symbol.name) for symbol in guessed)
    options = "^H as the conjugate transpose", "^H as a power"
    return not is_number and is_latin and not reader.choose("^H", *options, rival=True)


def _are_guessed_arrays(reader: Reader, value: Expr) -> bool:
    names = list(combine.operands(value))
    return not isinstance(value, Symbol) and bool(names) and all(map(reader.is_guessed, names))


def _expect_complex(reader: Reader, value: Expr, is_array: bool = True) -> None:
    combine.expect_matrices(reader, value, firm=True, only_capitals=not is_array)
    for symbol in combine.operands(value):
        if reader.is_guessed(symbol) and symbol.kind is Kind.REAL:
            reader.suggest(symbol.name, kind=Kind.COMPLEX)


def has_matrices(reader: Reader, value: Expr) -> bool:
    return any(isinstance(node, Expr) and not reader.is_scalar(node) for node in subtrees(value))


def _transposes(reader: Reader, mark: Item, value: Expr) -> bool:
    letter = text_of(mark)
    if letter in (r"\top", "'") or (letter == "T" and font_of(mark) != ""):
        return True
    if letter not in ("T", "t"):
        return False
    rows, columns = reader.shape(value)
    declared, guess = reader.scope.named.get(letter), reader.guess(letter)
    is_number = letter in reader.bound or guess.kind in DISCRETE
    is_number = is_number or (declared is not None and (declared.typed is None or not declared.typed.sizes))
    guessed = any(map(reader.is_guessed, combine.operands(value)))
    key, options = f"^{letter}", (f"^{letter} as a transpose", f"^{letter} as a power")
    if not has_matrices(reader, value):
        has_number = isinstance(value, Add) and any(isinstance(term, Number) for term in value.terms)
        if (
            letter == "t"
            or has_number
            or not (guessed or (isinstance(value, Apply | Call | At | Derivative) and not is_number))
        ):
            return False
        if is_number:
            return bool(reader.choose(f"{key} on an undeclared name", *options[::-1], rival=True))
    # An undeclared letter may show itself to be a number only further on.
    reader.if_not_bare.add(letter)
    could_be_number = is_number or (declared is None and guess.bare and guess.form == "scalar") or key in reader.picks
    if letter == "t" and is_number and rows == columns:
        return bool(reader.choose(f"{key} with a number", *options[::-1], rival=True))
    return not (could_be_number and (rows == columns or guessed) and reader.choose(key, *options, rival=True))


def _transposed(reader: Reader, value: Expr, span: Span) -> Expr:
    combine.expect_matrices(reader, value, firm=True)
    if isinstance(value, Apply | Call) and reader.is_scalar(value) and not has_matrices(reader, value):
        reader.obstacles.append(f"{reader.quoted(value.span)} is transposed, but no definition gives it a shape")
    return Transpose(value, span=span)


def _primed(reader: Reader, value: Expr, span: Span) -> Expr:
    """A prime on a bracket of scalars is a derivative."""
    names = [symbol for symbol in free_symbols(reader.unfold(value)) if symbol.kind not in DISCRETE]
    has_capital = any(reader.is_guessed(symbol) and combine.is_capital(symbol.name) for symbol in names)
    has_capital |= isinstance(value, Apply) and len(value.args) > 1 and value.name not in reader.definitions
    if (
        isinstance(value, Symbol | At | Derivative)
        or has_matrices(reader, value)
        or has_capital
        or _is_linear(reader, value)
    ):
        return _transposed(reader, value, span)
    variables = [symbol for symbol in names if len(names) == 1 or symbol.name == "x"]
    if not variables or variables[0].kind is Kind.COMPLEX:
        raise Unsupported(rf"the variable of the prime in {reader.quoted(span)} is not clear: write \frac{{d}}{{dx}}")
    return Derivative(value, replace(variables[0], span=None), span=span)


def _is_linear(reader: Reader, value: Expr) -> bool:
    """Whether it only adds and subtracts undeclared names, as `(x - m)'` does."""
    parts = [node for node in subtrees(value) if isinstance(node, Symbol | Number) and node not in (ONE, MINUS_ONE)]
    return isinstance(value, Add) and all(map(reader.is_guessed, parts))
