"""Subscripts that pick entries, and superscripts that transpose, invert or raise."""

from __future__ import annotations

import re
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
from eqcheck.symbolic.meaning.reader import DIFFERENTIAL, Reader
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

_ORDER = re.compile(r"\((?:\d+|[a-z])\)")
"""Brackets that an exponent would not need."""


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
    """An entry with superscripts, the first of which may act on the matrix before the entry is picked."""
    script = plain_text(superscripts[0]) if superscripts else ""
    count = 1 if _acts_on_the_matrix(reader, value, parts, script, span) else 0
    value = entry(reader, raised(reader, value, superscripts[:count], span), parts, span)
    return raised(reader, value, superscripts[count:], span)


def _acts_on_the_matrix(reader: Reader, value: Expr, parts: Sequence[Items], script: str, span: Span) -> bool:
    r"""`A^\top_{ij}` is `A_{ji}`. `A^{-1}_{ij}` is likelier an entry of the inverse, and `A^2_{ij}` a squared entry."""
    if any(map(is_whole_axis, parts)):
        return script == "-1"
    if len(parts) == 2 and script in (*TRANSPOSES, "H", "+", r"\dagger"):
        return True
    if len(parts) == 2 and script == "-1":
        options = "an entry of the inverse", "the reciprocal of an entry"
        return not reader.choose("entry of inverse", *options, rival=True)
    if len(parts) == 2 and script and reader.shape(value)[0] == reader.shape(value)[1]:
        return bool(reader.choose("entry of power", "the power of an entry", "an entry of the power", rival=True))
    if script in TRANSPOSES and not reader.is_declared(script):
        message = "a subscript was read as picking an entry, but what it picks is transposed like a block"
        reader.doubt(Code.NOTATION, message, span, "declare the block")
    return False


def is_whole_axis(part: Items) -> bool:
    """Whether it is the `:` of `A_{:,j}`, in any spelling."""
    return plain_text(part) in (":", "*", r"\cdot", r"\bullet", ".")


def entry(reader: Reader, value: Expr, parts: Sequence[Items], span: Span) -> Expr:
    """The entry, row or column that the parts of a subscript pick. For a vector, all parts make one index."""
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
    # The padding serves a stale pass, on which the value may still have too few axes.
    places = [
        indices.index(reader, part, Range(ONE, size)) for part, size in zip(parts, [*sizes, ONE, ONE], strict=False)
    ]
    row, column = (ONE, places[0]) if rows == ONE else (*places, ONE)[:2]
    return Entry(value, row, column, span=span)


def raised(reader: Reader, value: Expr, superscripts: Sequence[Items], span: Span) -> Expr:
    """The value with each superscript applied in turn: a mark such as `*`, a prime, a transpose or a power."""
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
        if _ORDER.fullmatch(text) and not isinstance(value, Symbol | Number):
            reader.doubt(Code.NOTATION, f"the superscript {text} may be the order of a derivative", reach)
        # `A^{T/2}` is the transpose of the root. The mark is the third item from the end.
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
    r"""A conjugate, an adjoint, a pseudo-inverse, a positive or negative part, or a power of each entry.

    Also the falling power `x^{\underline{n}}`. None if the superscript is none of these.
    """
    text = plain_text(script)
    if text in ("H", "-H") and _is_adjoint(reader, script[-1], value):
        _expect_complex(reader, value)
        return combine.power(reader, arrays.adjoint(value), MINUS_ONE, span) if text == "-H" else arrays.adjoint(value)
    if text in ("*", r"\star", "*T", "T*", r"*\top", r"\top*") and (
        reader.is_complex(value) or _are_guessed_arrays(reader, value)
    ):
        _expect_complex(reader, value, is_array=False)
        options = "a star as the conjugate", "a star as the conjugate transpose"
        # `^{*T}` spells the transpose out.
        transposes = len(script) > 1 or (not reader.is_scalar(value) and reader.choose("star", *options, rival=True))
        return arrays.adjoint(value) if transposes else arrays.conjugate(value)
    if text == r"\dagger":
        return _with_dagger(reader, value)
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


def _with_dagger(reader: Reader, value: Expr) -> Expr:
    """A dagger is likelier the conjugate transpose of a complex matrix, and the pseudo-inverse of a real one."""
    combine.expect_matrices(reader, value, firm=True)
    options = "a dagger as the conjugate transpose", "a dagger as the pseudo-inverse"
    is_complex = reader.is_complex(value)
    if reader.reads_as("dagger", *options, is_likelier=is_complex, rival=is_complex or bool(reader.guessed_in(value))):
        return arrays.adjoint(value) if is_complex else Transpose(value)
    return call("pinv", value)


def _is_adjoint(reader: Reader, mark: Item, value: Expr) -> bool:
    """Whether `^H` is the conjugate transpose. H may also be a number, such as a horizon."""
    declared = reader.scope.named.get("H")
    is_number = (
        "H" in reader.bound
        or reader.guess("H").kind in DISCRETE
        or (declared is not None and not (declared.typed and declared.typed.sizes))
    )
    if font_of(mark) or (not is_number and (has_matrices(reader, value) or reader.is_complex(value))):
        return True
    # On undeclared names it is a matter of reading, but a small Greek letter, as in `\gamma^H`, has a power.
    guessed = [symbol for symbol in combine.operands(value) if reader.is_guessed(symbol)]
    could_be_array = any(not symbol.name.startswith("\\") or combine.is_capital(symbol.name) for symbol in guessed)
    options = "^H as the conjugate transpose", "^H as a power"
    return not is_number and could_be_array and not reader.choose("^H", *options, rival=True)


def _are_guessed_arrays(reader: Reader, value: Expr) -> bool:
    """Whether it is a compound of undeclared names only, as in `(A B)^*`."""
    names = list(combine.operands(value))
    return not isinstance(value, Symbol) and bool(names) and all(map(reader.is_guessed, names))


def _expect_complex(reader: Reader, value: Expr, is_array: bool = True) -> None:
    """Suggest that the undeclared names in the value are complex arrays, or only its capitals arrays."""
    combine.expect_matrices(reader, value, firm=True, only_capitals=not is_array)
    for symbol in combine.operands(value):
        if reader.is_guessed(symbol) and symbol.kind is Kind.REAL:
            reader.suggest(symbol.name, kind=Kind.COMPLEX)


def has_matrices(reader: Reader, value: Expr) -> bool:
    """Whether any part of it is no scalar, even if the whole is one."""
    return any(isinstance(node, Expr) and not reader.is_scalar(node) for node in subtrees(value))


def _transposes(reader: Reader, mark: Item, value: Expr) -> bool:
    r"""Whether the superscript `mark` transposes the value.

    `\top`, a prime and a T in a font of its own always do. A plain T or t is a power on what is evidently a scalar, and
    has both readings where the letter may be a number and the value may have powers.
    """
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
        # A scalar so far. `x^T` may yet show that an undeclared x is a vector, but `(1 + r)^T` and `x^t` are powers.
        has_number = isinstance(value, Add) and any(isinstance(term, Number) for term in value.terms)
        could_be_array = guessed or (isinstance(value, Apply | Call | At | Derivative) and not is_number)
        if letter == "t" or has_number or not could_be_array:
            return False
        if is_number:
            return bool(reader.choose(f"{key} on an undeclared name", *options[::-1], rival=True))
    # An undeclared letter may show itself to be a number only further on.
    reader.if_not_bare.add(letter)
    could_be_number = is_number or (declared is None and guess.bare and guess.form == "scalar") or key in reader.picks
    # `P^t` of a square matrix, with a number t, is likelier a power.
    if letter == "t" and is_number and rows == columns:
        return bool(reader.choose(f"{key} with a number", *options[::-1], rival=True))
    return not (could_be_number and (rows == columns or guessed) and reader.choose(key, *options, rival=True))


def _transposed(reader: Reader, value: Expr, span: Span) -> Expr:
    """The transpose, which is firm evidence that the undeclared names under it are arrays."""
    combine.expect_matrices(reader, value, firm=True)
    if isinstance(value, Apply | Call) and reader.is_scalar(value) and not has_matrices(reader, value):
        reader.obstacles.append(f"{reader.quoted(value.span)} is transposed, but no definition gives it a shape")
    return Transpose(value, span=span)


def _primed(reader: Reader, value: Expr, span: Span) -> Expr:
    """A prime as a transpose or, on a formula in scalars such as `(x^2)'`, as a derivative.

    On a derivative of scalars it differentiates again, as the second prime of `(x^2)''` does.
    """
    names = [symbol for symbol in free_symbols(reader.unfold(value)) if symbol.kind not in DISCRETE]
    may_be_array = any(reader.is_guessed(symbol) and combine.is_capital(symbol.name) for symbol in names)
    # A prime on an unknown `f(x, y)` would not say which derivative is meant, so it transposes too.
    may_be_array |= isinstance(value, Apply) and len(value.args) > 1 and value.name not in reader.definitions
    is_surely_scalar = not has_matrices(reader, value) and not reader.guessed_in(value)
    # `quoted` adds the backtick: this asks whether the value's own text ends with a prime.
    follows_a_prime = reader.quoted(value.span).endswith("'`") and not has_matrices(reader, value)
    if isinstance(value, Derivative) and value.variable != DIFFERENTIAL and (is_surely_scalar or follows_a_prime):
        return Derivative(value, value.variable, span=span)
    if isinstance(value, Symbol) and is_surely_scalar:
        reader.doubt(Code.NOTATION, f"the prime in {reader.quoted(span)} may be a derivative", span)
    if (
        isinstance(value, Symbol | At | Derivative)
        or has_matrices(reader, value)
        or may_be_array
        or _is_linear(reader, value)
    ):
        return _transposed(reader, value, span)
    # The variable is the only name, or else x. Beside x, a t is a second reading.
    variables = [symbol for symbol in names if len(names) == 1 or symbol.name == "x"]
    if not variables or variables[0].kind is Kind.COMPLEX:
        raise Unsupported(rf"the variable of the prime in {reader.quoted(span)} is not clear: write \frac{{d}}{{dx}}")
    variables += [symbol for symbol in names if symbol.name == "t" and symbol not in variables]
    options = (f"a prime as a derivative by {symbol.name}" for symbol in variables)
    pick = reader.choose("variable of a prime", *options) if variables[1:] else 0
    return Derivative(value, replace(variables[pick], span=None), span=span)


def _is_linear(reader: Reader, value: Expr) -> bool:
    """Whether it only adds and subtracts undeclared names, as `(x - m)'` does."""
    parts = [node for node in subtrees(value) if isinstance(node, Symbol | Number) and node not in (ONE, MINUS_ONE)]
    is_sum = isinstance(value, Add) and not any(isinstance(term, Number) for term in value.terms)
    return is_sum and all(map(reader.is_guessed, parts))
