"""One factor: a number, a name, a bracket or an operator with what it acts on."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from eqcheck.symbolic.doubts import Code
from eqcheck.symbolic.errors import Span, Unsupported
from eqcheck.symbolic.latex.names import plain_text
from eqcheck.symbolic.latex.statements import BINARY, SIGNS, TRANSPOSES
from eqcheck.symbolic.latex.surface import (
    Command,
    Fenced,
    Item,
    Items,
    Scripted,
    Table,
    base_of,
    font_of,
    split_at,
    text_of,
)
from eqcheck.symbolic.latex.tokens import Token
from eqcheck.symbolic.latex.unicode import described
from eqcheck.symbolic.meaning import (
    binders,
    calls,
    combine,
    constants,
    dependents,
    derivatives,
    dots,
    fences,
    folds,
    integrals,
    letters,
    scripts,
    spectra,
    symbols,
    tables,
    terms,
)
from eqcheck.symbolic.meaning.probability import notation
from eqcheck.symbolic.meaning.reader import Cursor, Reader
from eqcheck.symbolic.tree.arrays import conjugate
from eqcheck.symbolic.tree.nodes import HALF, INFINITY, ONE, ZERO, Branch, Call, Cases, Expr, Number, Relation, call

LONGEST_NUMBER = 1000
_ARRAY_FONTS = ("bold", "bb")
"""A 0 or a 1 in these is an array, and no further digit of the number before it."""
_NUMBER = re.compile(r"\d{1,3}(?:[, ]\d{3}(?!\d))+(?:\.\d+)?|\d*\.\d+(?: \d{3}(?!\d))*|\d+")
"""Digits in groups of three, a decimal, or a whole number."""
_POWER_OF_TEN = re.compile(r"[eE][-+]?\d{1,3}(?!\d)")


def factor(reader: Reader, cursor: Cursor) -> Expr:
    """Read one factor, with the factorial marks and percent signs after it."""
    start = cursor.position
    if cursor.peek() is None:
        raise reader.unreadable("something is missing after this", cursor.items[-1].span)
    reader.spend(cursor.items[start].span)
    value = _primary(reader, cursor)
    while (item := cursor.peek()) is not None and text_of(base_of(item)) in ("!", r"\%"):
        cursor.take()
        if text_of(base_of(item)) == r"\%":
            value = combine.divide(reader, value, Number(Fraction(100)), cursor.since(start))
            continue
        is_double = cursor.peek() is not None and text_of(base_of(cursor.rest()[0])) == "!"
        item = cursor.take() if is_double else item
        value = Call(
            "double_factorial" if is_double else "factorial",
            (combine.counted(reader, value),),
            span=cursor.since(start),
        )
        value = scripts.with_scripts(reader, value, item, cursor.since(start))
    return value


def _primary(reader: Reader, cursor: Cursor) -> Expr:
    """Read a factor by the first notation that accepts it.

    The order matters: a notation that gives letters a special meaning comes before calls, and plain names come last.
    """
    for special in (
        fences.evaluation_bar,
        spectra.of_a_matrix,
        letters.function,
        notation.factor,
        folds.fold,
        binders.operator,
        integrals.integral,
        derivatives.operator,
        constants.indicator,
        calls.application,
        _number,
        symbols.name_at,
    ):
        if (value := special(reader, cursor)) is not None:
            return value
    item = cursor.take()
    base = base_of(item)
    if isinstance(base, Fenced):
        if _may_pick_a_coefficient(cursor):
            reader.doubt(Code.NOTATION, f"{reader.quoted(item.span)} may pick a coefficient of a series", item.span)
        return fences.fenced(reader, base, item)
    return scripts.with_scripts(reader, _unscripted(reader, base), item, item.span)


def _may_pick_a_coefficient(cursor: Cursor) -> bool:
    """Whether the item just passed is like the `[x^n]` of `[x^n] f(x)`: a lone power that starts a product."""
    *before, item = cursor.items[max(0, cursor.position - 2) : cursor.position]
    inside = item.items if isinstance(item, Fenced) and item.opening == "[" else ()
    is_power = len(inside) == 1 and isinstance(inside[0], Scripted) and isinstance(inside[0].base, Token)
    return is_power and all(text_of(each) in terms.SIGNS for each in before) and bool(terms.juxtaposed(cursor))


def _unscripted(reader: Reader, item: Item) -> Expr:
    """Read a table, a fraction, a binomial, a root, an accent over a formula, or infinity."""
    match item:
        case Table():
            return tables.table(reader, item)
        case Command(r"\frac", (above, below), span):
            numerator, denominator = (terms.expression(reader, part, span) for part in (above, below))
            return combine.divide(reader, numerator, denominator, span)
        case Command(r"\binom", (above, (Fenced("{", _, below),) | below), span) if len(split_at(below, ",")) > 1:
            return _multinomial(reader, terms.expression(reader, above, span), split_at(below, ","), span)
        case Command(r"\binom", (above, below), span):
            top, bottom = (terms.expression(reader, part, span) for part in (above, below))
            return Call(
                "binomial", (combine.scalar(reader, top, "a count"), combine.counted(reader, bottom)), span=span
            )
        case Command(r"\sqrt", (radicand, *degree), span):
            exponent = combine.divide(reader, ONE, terms.expression(reader, degree[0], span), span) if degree else HALF
            if isinstance(exponent, Number) and exponent.value.denominator % 2:
                return _odd_root(reader, terms.expression(reader, radicand, span), exponent)
            return combine.power(reader, terms.expression(reader, radicand, span), exponent, span)
        case Command(r"\bar", (inside,), span) if reader.is_complex(value := terms.expression(reader, inside, span)):
            return replace(conjugate(value), span=span)
        case Command(r"\dot", (inside,), span) if plain_text(inside).isdigit():
            raise Unsupported(f"{reader.quoted(span)} is a recurring digit: write the number as a fraction")
        case Command(r"\dot" | r"\ddot" as dots_above, (inside,), span):
            return dependents.in_time(reader, terms.expression(reader, inside, span), dots_above.count("d"), span)
        case Command(name):
            raise reader.unreadable(f"{name} over more than a name is not understood", item.span)
        case Token(r"\infty"):
            return INFINITY
        case _:
            raise _out_of_place(reader, text_of(item), item.span)


def _odd_root(reader: Reader, radicand: Expr, exponent: Expr) -> Expr:
    """The real root of a real number, which a power of a negative one is not. Of any other, the principal root."""
    real_root = Call("sign", (combine.scalar(reader, radicand, "this"),)) * Call("abs", (radicand,)) ** exponent
    if not reader.is_complex(radicand):
        return real_root
    is_real = Relation("=", call("im", radicand), ZERO)
    return Cases((Branch(real_root, (is_real,)), Branch(radicand**exponent, ())))


def _multinomial(reader: Reader, total: Expr, parts: Sequence[Items], span: Span) -> Expr:
    r"""`\binom{n}{k_1, \dots, k_m}` as `n! / (k_1! \cdots k_m!)`."""
    counts = (None if plain_text(part) == r"\dots" else terms.expression(reader, part, span) for part in parts)
    factorials = [count and call("factorial", combine.counted(reader, count)) for count in counts]
    below = combine.multiply(reader, dots.filled_in(reader, "product", factorials, span), span)
    return combine.divide(reader, call("factorial", combine.counted(reader, total)), below, span)


def _out_of_place(reader: Reader, text: str, span: Span) -> Exception:
    """The error for a token that starts no factor, with advice where there is any."""
    if reader.source[span.start - 1 : span.end] == "**":
        return reader.unreadable("** is not LaTeX", Span(span.start - 1, span.end), "write a power as x^{2}")
    if not text.isascii():
        return reader.unreadable(f"the character {described(text)} is not known", span, "write it in LaTeX")
    if text == r"\mid" or text in SIGNS or text in BINARY or not text[1:].isalpha():
        return reader.unreadable(text.replace(r"\mid", "a lone bar") + " is not understood here", span)
    advice = "if it is a macro, write it out or define it in the document"
    return reader.unreadable(f"the command {text} is not known", span, advice)


def _number(reader: Reader, cursor: Cursor) -> Expr | None:
    r"""Read a number exactly, and keep how many decimal places it was written with.

    It may also be `1e-3`, a mixed number such as `2\frac{1}{2}`, or a 0 or 1 that stands for an array.
    """
    first = base_of(cursor.items[cursor.position])
    if not isinstance(first, Token) or not (first.kind == "digit" or first.text == "."):
        return None
    start = cursor.position
    is_outer = _is_outer_product_of_ones(reader, cursor)
    ahead = "1" if is_outer else _typed_ahead(cursor)
    if (match := _NUMBER.match(ahead)) is None:
        return None
    digits = match[0].replace(" ", "")
    if len(digits) > LONGEST_NUMBER:
        raise reader.unreadable(f"this number is longer than the limit of {LONGEST_NUMBER} digits", first.span)
    last = cursor.take(len(digits))
    value, places = Fraction(digits.replace(",", "")), len(digits.partition(".")[2]) or None
    # `2e-3` is also 2 e - 3, and only that if e is declared.
    if (scale := _POWER_OF_TEN.match(ahead, match.end())) and not reader.is_declared(scale[0][0]):
        written = digits + scale[0]
        if not reader.choose(written, f"{written} as a power of ten", f"e in {written} as a number"):
            last = cursor.take(len(scale[0]))
            value, places = value * Fraction(10) ** int(scale[0][1:]), None
    part = _proper_fraction(cursor.peek()) if not places and isinstance(last, Token) else None
    if part and reader.choose("mixed", "a number before a fraction as its factor", "a mixed number", rival=True):
        cursor.take()
        return Number(value + part, span=cursor.since(start))
    span = cursor.since(start)
    following = cursor.peek()
    is_digit = isinstance(following, Token) and following.kind == "digit" and following.font not in _ARRAY_FONTS
    # `2 3` is a slip, but `2^n 3` and `2 \mathbf{1}` are products.
    if following is not None and is_digit and not isinstance(last, Scripted):
        raise reader.unreadable("two numbers stand side by side", Span(span.start, following.span.end))
    # Once a plain 1 has been a vector, as in `1^T A 1`, a later 1 that follows a factor is one too.
    before = base_of(cursor.items[start - 1]) if start else None
    is_juxtaposed = before is not None and not (isinstance(before, Token) and before.kind == "sign")
    reader.has_plain_ones |= is_outer and not first.font
    if len(digits) == 1 and (filled := constants.filled(reader, last, is_juxtaposed or is_outer)) is not None:
        return filled
    return scripts.with_scripts(
        reader, Number(value, places, span=span._replace(end=base_of(last).span.end)), last, span
    )


def _is_outer_product_of_ones(reader: Reader, cursor: Cursor) -> bool:
    """Whether `11^T` stands at the cursor, which is no power of eleven."""
    first, second = cursor.peek(), cursor.peek(1)
    if text_of(first) != "1" or not isinstance(second, Scripted) or text_of(second.base) != "1":
        return False
    marks = [plain_text(script) for script in second.superscripts]
    could_count = marks == ["T"] and reader.is_declared("T") and not font_of(second)
    return len(marks) == 1 and marks[0] in TRANSPOSES and not could_count


def _proper_fraction(item: Item | None) -> Fraction | None:
    """The value of a fraction below 1 with at most two digits above and below, as in a mixed number."""
    parts = [plain_text(part) for part in item.args] if isinstance(item, Command) and item.name == r"\frac" else []
    is_proper = parts and all(part.isdecimal() and len(part) < 3 for part in parts) and int(parts[0]) < int(parts[1])
    return Fraction(int(parts[0]), int(parts[1])) if is_proper else None


def _typed_ahead(cursor: Cursor) -> str:
    """The single characters ahead with their spaces, up to the first that carries a script."""
    text = ""
    for item in cursor.items[cursor.position : cursor.position + LONGEST_NUMBER + 1]:
        token = base_of(item)
        if not isinstance(token, Token) or token.text not in "0123456789.,eE+-":
            break
        if token.font in _ARRAY_FONTS and token.font != font_of(cursor.items[cursor.position]):
            break
        text += f" {token.text}" if token.spaced and text else token.text
        if isinstance(item, Scripted) or (token.text in "+-" and text[-2:-1] not in ("e", "E")):
            break
    return text
