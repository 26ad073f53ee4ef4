r"""What needs no declaration: `e`, `\pi`, `i`, the identity, zeros and ones, Kronecker's delta and indicators."""

from __future__ import annotations

import re
from dataclasses import replace

from eqcheck.symbolic.declarations.sets import interval_ends
from eqcheck.symbolic.doubts import Code, undeclared
from eqcheck.symbolic.errors import Span, Unsupported
from eqcheck.symbolic.latex.names import SLOT, Spelling, plain_text, spelling, whole_name
from eqcheck.symbolic.latex.statements import TRANSPOSES
from eqcheck.symbolic.latex.surface import (
    Fenced,
    Item,
    Items,
    Scripted,
    base_of,
    descendants,
    font_of,
    split_at,
    subscript_of,
    superscripts_of,
    text_of,
)
from eqcheck.symbolic.latex.tokens import Token
from eqcheck.symbolic.meaning import conditions, functions, indices, letters, scripts, terms
from eqcheck.symbolic.meaning.open_sizes import OF_A_CONSTANT, OF_A_NAME
from eqcheck.symbolic.meaning.reader import Cursor, Reader
from eqcheck.symbolic.tree.arrays import unit_vector
from eqcheck.symbolic.tree.build import identity
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    IMAGINARY,
    ONE,
    PI,
    ZERO,
    Call,
    Expr,
    Filled,
    Kind,
    Range,
    Relation,
    Symbol,
    Transpose,
)

_UNIT_VECTORS = ("e", r"\mathbf{e}", r"\hat{e}", r"\vec{e}", r"\hat{\mathbf{e}}")
_ONES = (r"\mathbf{e}", r"\iota", r"\boldsymbol{\iota}")
_PHASE = re.compile(r"(?:e\}?\s*\^|exp)(?:\W|\d|left|frac|pi|mathrm)*(?:j(?:math)?)(?![a-z]{2})")
r"""A j at the start of an exponent, as in `e^{-2 \pi j f}`."""
_SINGLE_ENTRIES = (r"\mathbf{J}", r"\mathbf{E}", "J", "E")
_IDENTITIES = ("I", r"\mathbf{I}", r"\mathbb{I}", r"\mathsf{I}", r"\mathrm{Id}", r"\mathrm{id}")


def _open(reader: Reader, span: Span, axis: str = "") -> Expr:
    """The open size of the constant at this place."""
    return reader.sizes.open(f"{OF_A_CONSTANT}{reader.resolving[-1:]} {span.start} {axis}")


def constant(reader: Reader, spelled: Spelling, item: Item) -> Expr | None:
    """The standard meaning of an undeclared name, with its superscripts applied. None if it has none here."""
    span, base = item.span, spelled.base
    # `I^*` and `I^{(k)}` are other names, but `e^{(x)}` is a power.
    if spelled.marks or (spelled.label and base != "e"):
        return None
    # A bold e is Euler's number only under a power that a vector could not have.
    is_raised = bool(spelled.superscripts) and plain_text(spelled.superscripts[0]) not in (*TRANSPOSES, "H", "2")
    if not spelled.subscript and (base == "e" or (base == r"\mathbf{e}" and is_raised)):
        return _exponential(reader, spelled.without_label(), span)
    value, superscripts = _scalar(reader, spelled, item), spelled.superscripts
    if value is None and base in _SINGLE_ENTRIES and (places := _places_of_the_one(spelled)):
        value = _single_entry(reader, places, span)
        superscripts = superscripts if spelled.subscript else superscripts[1:]  # `J^{ij}` has used up its first
    value = value or _array(reader, spelled, span)
    return value and scripts.raised(reader, replace(value, span=span), superscripts, span)


def _scalar(reader: Reader, spelled: Spelling, item: Item) -> Expr | None:
    """Pi, a standard letter such as Euler's gamma, or the imaginary unit."""
    base = spelled.base
    if base == r"\pi" and not spelled.subscript:
        return PI
    if standard := letters.number(reader, spelled, item.span):
        return standard
    if base in ("i", r"\imath") and not spelled.subscript:
        is_sure = font_of(item) != "" or any(sign in reader.source for sign in ("e^", "e}^", "exp"))
        if is_sure or not reader.choose("i", "i as the imaginary unit", "i as a real", rival=True):
            return IMAGINARY
    if base in ("j", r"\jmath") and not spelled.subscript and _is_engineers_unit(reader):
        return IMAGINARY
    return None


def _array(reader: Reader, spelled: Spelling, span: Span) -> Expr | None:
    """A unit vector, an array of ones or zeros, the identity, or its entry, which is Kronecker's delta."""
    base = spelled.base
    if base in _UNIT_VECTORS and _is_unit_vector(reader, spelled):
        size = _open(reader, span)
        return unit_vector(size, indices.index(reader, spelled.subscript, Range(ONE, size)))
    if base in _ONES and not spelled.subscript and _is_ones(reader, base):
        return Filled(1, (reader.sizes.open(f"{OF_A_NAME}{base} {reader.resolving[-1:]} {span.start}"), ONE))
    if base in (r"\delta", *_IDENTITIES) and _is_pair_of_indices(reader, spelled, could_be_sizes=base != r"\delta"):
        first, second = (indices.index(reader, part, None) for part in spelled.parts)
        return conditions.indicator_of([[Relation("=", first, second)]], span)
    if base in _IDENTITIES and (not spelled.subscript or _is_size(reader, spelled.subscript)):
        written = indices.size(reader, split_at(spelled.subscript, r"\times")[0]) if spelled.subscript else None
        return identity(written or _open(reader, span))
    # `J_n` is the square matrix of ones.
    if base in ("J", r"\mathbf{J}") and _is_size(reader, spelled.subscript, only_known=True):
        size = indices.size(reader, spelled.subscript)
        return Filled(1, (size, size))
    is_bold_o = base == r"\mathbf{O}" and not spelled.subscript
    if is_bold_o and not reader.choose("O", "bold O as a zero matrix", "bold O as a name", rival=True):
        return Filled(0, (_open(reader, span, "rows"), _open(reader, span, "columns")))
    return None


def _single_entry(reader: Reader, places: list[Items], span: Span) -> Expr:
    """The matrix `e_i e_j^T`, with a 1 at these places and zeros elsewhere."""
    sizes = _open(reader, span, "rows"), _open(reader, span, "width")
    row, column = (
        unit_vector(size, indices.index(reader, place, Range(ONE, size)))
        for place, size in zip(places, sizes, strict=True)
    )
    return row * Transpose(column)


def _is_engineers_unit(reader: Reader) -> bool:
    r"""A j is the imaginary unit in `e^{j \omega}`, unless it counts something."""
    options = "j as the imaginary unit", "j as a real"
    is_count = reader.guess("j").is_index or reader.guess("j").kind in DISCRETE
    return not is_count and bool(_PHASE.search(reader.source)) and not reader.choose("j", *options, rival=True)


def _is_ones(reader: Reader, base: str) -> bool:
    r"""`\iota` is the econometricians' vector of ones. A bold e is one too, but as often a vector of errors."""
    options = f"{base} as a vector of ones", f"{base} as any vector"
    return reader.reads_as(f"ones {base}", *options, is_likelier="iota" in base, rival=True)


def _is_unit_vector(reader: Reader, spelled: Spelling) -> bool:
    """Whether an `e_i` is a unit vector. It may also be an error or a residual, as `e_t` likelier is."""
    if len(spelled.parts) != 1 or not indices.could_index(reader, spelled.subscript, Range(ONE, ONE)):
        return False
    names = spelled.name, f"{spelled.base}_{{{SLOT}}}"
    is_vector = spelled.base != "e" or re.search(r"e_\{?\w\}?\s*(?:\^\W*(?:T|top|math)|')", reader.source)
    if not is_vector and all(reader.guess(name).form == "scalar" for name in names):
        return False
    options = [f"{spelled.base} as a unit vector", f"{spelled.base} as any vector"]
    counts_steps = plain_text(spelled.subscript)[:1] in ("t", "n")
    return reader.reads_as("unit vector", *options, is_likelier=not counts_steps, rival=not counts_steps)


def _places_of_the_one(spelled: Spelling) -> list[Items]:
    """The row and the column of the 1 in a single-entry matrix, `J^{ij}` or a bold `E_{ij}`, or nothing."""
    if spelled.subscript:
        written = spelled.subscript if spelled.base == r"\mathbf{E}" else ()
    else:
        written = spelled.superscripts[0] if spelled.superscripts else ()
    places = Spelling("", written).parts
    return places if len(places) == 2 and all(plain_text(each) in indices.COUNTING_LETTERS for each in places) else []


def _exponential(reader: Reader, spelled: Spelling, span: Span) -> Expr | None:
    r"""`e^x` as the exponential, and a bare e as Euler's number. None if e is a vector, as in `e^\top e`."""
    first = plain_text(spelled.superscripts[0]) if spelled.superscripts else ""
    if first in (r"\top", "'") or (first == "T" and not reader.is_declared("T")):
        reader.suggest("e", form="vector", firm=True)
    if reader.guess("e").form != "scalar":
        return None
    if not spelled.superscripts:
        reader.doubts.append(undeclared(Code.STANDARD_MEANING, "e", "was read as Euler's number", span))
        return Call("exp", (ONE,), span=span)
    value = functions.scalar_call(reader, "exp", [terms.expression(reader, spelled.superscripts[0], span)], span)
    return scripts.raised(reader, value, spelled.superscripts[1:], span)


def _is_pair_of_indices(reader: Reader, spelled: Spelling, could_be_sizes: bool) -> bool:
    """Whether the subscript is the two indices of Kronecker's delta, of which one at least is a name.

    With `could_be_sizes`, as for `I_{mn}` and `I_{2n}`, two sizes or a leading number are no indices.
    """
    parts = spelled.parts
    if len(parts) != 2 or not all(indices.could_index(reader, part, None) for part in parts):
        return False
    texts = [plain_text(part) for part in parts]
    is_size = [reader.guess(text).kind is Kind.DIMENSION or text in reader.scope.named for text in texts]
    return not all(text.isdigit() for text in texts) and not (could_be_sizes and (all(is_size) or texts[0].isdigit()))


def _is_size(reader: Reader, items: Items, only_known: bool = False) -> bool:
    """Whether the subscript of `I_n` is a size. With `only_known`, it must be a declared name or a dimension."""
    spelled = spelling(items[0]) if len(items) == 1 else None
    if spelled is None:
        # Nobody writes an identity of size 1, so beside `I_1`, `I_2` is a name too.
        is_numbered = plain_text(items).isdigit() and re.search(r"I_(?:1|\{1\})(?!\d)", reader.source)
        # `I_{ij}` has a list of indices, and `I_{np}` a product of sizes.
        is_list = any(text_of(item) == "," for item in items) or (len(items) > 1 and all(map(spelling, items)))
        is_product = is_list and all(text_of(item) in indices.SIZE_LETTERS or text_of(item) == "T" for item in items)
        return bool(items) and not only_known and not is_numbered and (is_product or not is_list)
    if spelled.name in reader.scope.named or reader.guess(spelled.name).kind is Kind.DIMENSION:
        return reader.guess(spelled.name).kind is Kind.DIMENSION or isinstance(terms.expression(reader, items), Symbol)
    return not only_known and getattr(base_of(items[0]), "kind", "") == "letter" and spelled.name not in reader.bound


def filled(reader: Reader, item: Item, is_juxtaposed: bool) -> Expr | None:
    r"""The array of ones or zeros that `1_n`, `0_{m \times n}` or a bold 0 or 1 stands for. None for a number.

    A plain 1 that is read as a vector sets `reader.has_plain_ones`, for the later ones.
    """
    digit = base_of(item)
    subscript = item.subscript if isinstance(item, Scripted) else None
    if not isinstance(digit, Token) or digit.text not in "01":
        return None
    # A plain 1 is a vector where it is transposed, and after that where it ends a product.
    is_transposed = len(marks := superscripts_of(item)) == 1 and plain_text(marks[0]) in TRANSPOSES
    is_plain_vector = digit.text == "1" and (is_transposed or (is_juxtaposed and reader.has_plain_ones))
    reader.has_plain_ones |= is_plain_vector
    if not (subscript or digit.font in ("bold", "bb") or is_plain_vector):
        return None
    if subscript:
        parts = split_at(subscript, r"\times", ",")
        # `0_{mn}` is m by n.
        if len(parts) == 1 and len(subscript) == 2 and all(map(spelling, subscript)):
            parts = [subscript[:1], subscript[1:]]
        rows, *others = (indices.size(reader, part) for part in parts)
    else:
        rows, others = _open(reader, item.span, "rows"), []
    is_zero = digit.text == "0"
    # Without a second size, ones are a vector, and zeros may be a matrix.
    columns = others[0] if others else _open(reader, item.span, "columns") if is_zero else ONE
    if rows == columns == ONE:
        value: Expr = ZERO if is_zero else ONE
    else:
        value = Filled(0 if is_zero else 1, (rows, columns), span=item.span)
    return scripts.raised(reader, value, superscripts_of(item), item.span)


def indicator(reader: Reader, cursor: Cursor) -> Expr | None:
    r"""An indicator: `\mathbb{1}[x > 0]`, `1_{x > 0}`, `I_{(a, b)}(x)` or `\mathbb{I}_i(k)`."""
    item, following = cursor.items[cursor.position], cursor.peek(1)
    if text_of(base_of(item)) not in ("1", "I", r"\chi"):
        return None
    start = cursor.position
    subscript = subscript_of(item)
    inside = subscript[0].items if len(subscript) == 1 and isinstance(subscript[0], Fenced) else subscript
    bracket = following if isinstance(following, Fenced) and following.opening in ("(", "[", r"\{") else None
    if conditions.is_condition(inside):
        items = inside
    elif bracket is None:
        return None
    elif not subscript and conditions.is_condition(bracket.items):
        items = bracket.items
    elif interval_ends(subscript):
        items = (*bracket.items, Token(r"\in", "sign", item.span), *subscript)
    elif subscript and font_of(item) == "bb" and indices.could_index(reader, subscript, None):
        items = (*bracket.items, Token("=", "sign", item.span), *subscript)
    else:
        return None
    # An indicator is its own square.
    if any(plain_text(script) != "2" for script in superscripts_of(item)):
        raise Unsupported(f"the superscript of the indicator {reader.quoted(item.span)} is not understood")
    has_argument = bracket is not None and (items is not inside or _is_argument(bracket, inside))
    cursor.take(2 if has_argument else 1)
    return conditions.indicator_of(conditions.alternatives(reader, items), cursor.since(start))


def _is_argument(bracket: Fenced, condition: Items) -> bool:
    """Whether the bracket only repeats the condition's variables, as that of `1_{x > 0}(x)` does.

    Nobody brackets a lone factor.
    """
    named = {head.name for item in descendants(condition) if (head := spelling(item))}
    heads = [whole_name(part) if len(part) == 1 else None for part in split_at(bracket.items, ",")]
    return bracket.opening == "(" and all(head is not None and head.name in named for head in heads)
