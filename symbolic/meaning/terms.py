"""Sums of terms, and terms of factors: the top of the grammar.

  expression  = signed_term, { signed_term | dots }
  signed_term = { sign }, term
  term        = product, { (⊗ | ⊙), product }
  product     = factor, { [ · | × | / ], factor | dots }

A factor is read by `Reader.factor`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from itertools import chain, pairwise, takewhile

from eqcheck.symbolic.declarations.sets import items_of
from eqcheck.symbolic.doubts import Code
from eqcheck.symbolic.errors import IllFormed, Span, Unsupported
from eqcheck.symbolic.latex.names import plain_text, spelling, whole_name
from eqcheck.symbolic.latex.statements import TIMES
from eqcheck.symbolic.latex.surface import (
    Command,
    Fenced,
    Item,
    Items,
    Scripted,
    base_of,
    descendants,
    span_of,
    text_of,
)
from eqcheck.symbolic.latex.tokens import Token
from eqcheck.symbolic.meaning import combine, dots
from eqcheck.symbolic.meaning.reader import Cursor, Misguessed, Reader
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    MINUS_ONE,
    ONE,
    ZERO,
    Blocks,
    Call,
    Expr,
    Kind,
    Mul,
    Number,
    Pow,
    Selection,
    Symbol,
    Transpose,
    as_expr,
)

LOWER_SIGN = Symbol(r"k_{\pm}", Kind.NATURAL)
"""It is even for the upper sign of ± and ∓, and odd for the lower."""
SIGNS = ("+", "-", r"\pm", r"\mp")
_TIED_SIGN = re.compile(r"\\mp|∓|[_^]\{?(?:\\pm|±)")
_TENSOR = {r"\otimes": "kron", r"\odot": "hadamard", r"\circ": "hadamard"}
_PATTERN_OPERATORS = ("/", r"\rightarrow", r"\backslash", r"\leftarrow")
ENDS_A_RUN = (*SIGNS, *TIMES, *_TENSOR, "/", r"\dots")
"""The explicit operators, each of which ends a run of juxtaposed factors."""


def expression(reader: Reader, items: Items, place: Span | None = None) -> Expr:
    """All the items as one tree, with its shapes checked. `place` is what to point at if there are no items."""
    if not items:
        raise reader.unreadable("an expression is missing here", place)
    cursor = Cursor(items)
    terms: list[Expr | None] = []
    while cursor.peek() is not None:
        dots_at = 1 if cursor.at("+", "-") else 0
        if text_of(cursor.peek(dots_at)) == r"\dots" and text_of(cursor.peek(dots_at + 1)) in ("", "+", "-"):
            if dots_at and cursor.peek(2) is not None and text_of(cursor.peek(2)) != text_of(cursor.peek()):
                raise dots.unclear(reader, span_of(items))  # the signs may alternate
            cursor.take(dots_at + 1)
            terms.append(None)
        else:
            terms.append(signed_term(reader, cursor))
    span = span_of(items)
    return combine.add(reader, dots.filled_in(reader, "sum", terms, span), span)


def named(reader: Reader, name: str) -> Expr:
    """What a name means here, given as text."""
    outer, reader.source = reader.source, name
    try:
        return replace(expression(reader, items_of(name)), span=None)
    finally:
        reader.source = outer


def signed_term(reader: Reader, cursor: Cursor) -> Expr:
    r"""A term with the signs before it. `\pm x` is `(-1)^k x`, where k is `LOWER_SIGN`."""
    start, negative, plus_minus = cursor.position, False, None
    while cursor.at(*SIGNS):
        sign = cursor.take()
        if text_of(sign) in (r"\pm", r"\mp"):
            plus_minus = sign if plus_minus is None else None  # two of them cancel
        negative ^= text_of(sign) in ("-", r"\mp")
    value = term(reader, cursor)
    if plus_minus is not None:
        parity = _declared_parity(reader) if reader.resolving else LOWER_SIGN
        value = Mul((Pow(MINUS_ONE, parity, span=plus_minus.span), value), span=cursor.since(start))
    return combine.negate(value, cursor.since(start)) if negative else value


def _declared_parity(reader: Reader) -> Symbol:
    r"""What picks the sign of a `\pm` in the declaration that is being read.

    Where several lines have one, each line takes its own, unless a `\mp` or a name such as `x_\pm` ties them.
    """
    reader.doubt(Code.NOTATION, r"it is not clear which other signs the \pm of a declaration is tied to")
    sources = dict.fromkeys(each.source for each in reader.scope.declarations)
    if any(_TIED_SIGN.search(text) for text in (reader.claim, *sources)):
        return LOWER_SIGN
    if any(each.symbol.kind in DISCRETE for each in reader.bound.values()):
        reader.obstacles.append(r"it is not clear whether each member or term takes its own sign at \pm")
    lines = [text for text in sources if r"\pm" in text or "±" in text]
    if len(lines) < 2 or reader.source not in lines:
        return LOWER_SIGN
    return replace(LOWER_SIGN, name=rf"k_{{\pm,{lines.index(reader.source) + 1}}}")


def later_terms(cursor: Cursor, binds: Callable[[Item], bool]) -> list[Items]:
    """The terms ahead with their signs, up to one in which an operator binds a variable of its own."""
    rest = cursor.rest() if cursor.at(*SIGNS) else ()
    starts = (place for place, item in enumerate(rest) if text_of(item) in SIGNS)
    ahead = (rest[start:end] for start, end in pairwise(chain(starts, [len(rest)])))
    return list(takewhile(lambda items: not any(map(binds, descendants(items))), ahead))


def mentions(items: Sequence[Item], names: Collection[str]) -> bool:
    """Whether one of the names stands anywhere in the items."""
    return any((spelled := spelling(item)) is not None and spelled.name in names for item in descendants(items))


def with_later_terms(
    reader: Reader,
    cursor: Cursor,
    start: int,
    first: Expr,
    later: Sequence[Items],
    names: Collection[str],
    what: str,
    binds: bool = False,
) -> Expr:
    r"""The operand of a sum or a derivative: its `first` term, plus those `later` ones that it takes in.

    An operator ends with its term. But where later terms use its variable, as in `\sum_i a_i + b_i`, its brackets may
    have been left out. That is likeliest if it `binds` the variable, which then has no meaning outside it. `what` names
    the operator in the options.
    """
    using = max((count for count, items in enumerate(later, 1) if mentions(items, names)), default=0)
    if not using:
        return first
    options = {0: "ending with its term", using: "taking in the later terms with its variable"}
    options.setdefault(len(later), "taking in all the later terms")
    if binds:
        options[0] = options.pop(0)  # to the end, as the least likely
    texts = (f"{what} {option}" for option in options.values())
    count = list(options)[reader.choose(f"reach of {what} {len(options)}", *texts, rival=binds)]
    end, summands = cursor.position + sum(map(len, later[:count])), [first]
    while cursor.position < end:
        summands.append(signed_term(reader, cursor))
    return combine.add(reader, summands, cursor.since(start))


def term(reader: Reader, cursor: Cursor) -> Expr:
    """Products joined by Kronecker and Hadamard signs, which are likeliest to bind less tightly."""
    start = cursor.position
    value = product(reader, cursor)
    while cursor.at(*_TENSOR):
        value = _tensor(reader, cursor, value, product, start)
    return value


def _tensor(reader: Reader, cursor: Cursor, left: Expr, read: Callable[[Reader, Cursor], Expr], start: int) -> Expr:
    """The Kronecker or Hadamard product whose sign is at the cursor. `read` reads its right side."""
    name = _TENSOR[text_of(cursor.take())]
    pair = [left, read(reader, cursor)]
    for side in pair:
        combine.expect_matrices(reader, side, firm=True)
    options = r"\otimes as a Kronecker product", r"\otimes of two vectors as their outer product"
    if name == "kron" and all(combine.is_column(reader, side) for side in pair) and reader.choose("dyad", *options):
        return Mul((pair[0], Transpose(pair[1])), span=cursor.since(start))
    if name == "hadamard":
        pair = combine.alike(reader, pair, "these cannot be multiplied entry by entry", cursor.since(start))
    return Call(name, tuple(pair), span=cursor.since(start))


def _binds_tightly(reader: Reader, cursor: Cursor, before: Sequence[Expr | None]) -> bool:
    r"""Whether `A \otimes B x` is `(A \otimes B) x`."""
    after = juxtaposed(Cursor(cursor.rest()[1:]))
    if len(after) < 2 and sum(each is not None and not reader.is_scalar(each) for each in before) < 2:
        return False
    sign = text_of(cursor.peek())
    return bool(
        reader.choose(sign, f"{sign} after the products beside it", f"{sign} before the products beside it", rival=True)
    )


def product(reader: Reader, cursor: Cursor) -> Expr:
    start = cursor.position
    return multiplied(reader, *factor_list(reader, cursor), cursor.since(start))


def factor_list(reader: Reader, cursor: Cursor) -> tuple[list[Expr], dict[int, str]]:
    """The factors up to the end of the term, and each explicit sign of multiplication.

    The signs are keyed by the place of the factor after them. A quotient counts as one factor, and so does a run with
    dots.
    """
    factors: list[Expr | None] = []  # None stands for the dots.
    signs: dict[int, str] = {}
    start = last_start = cursor.position
    while not factors or (cursor.peek() is not None and not cursor.at(*SIGNS)):
        # A sign such as \otimes either joins its two neighbours into one factor, or ends the list.
        if factors and cursor.at(*_TENSOR):
            if factors[-1] is None or not _binds_tightly(reader, cursor, factors):
                break
            factors[-1] = _tensor(reader, cursor, factors[-1], _operand, last_start)
            continue
        if _opened_braces(reader, cursor, bool(factors)):
            continue
        if factors and (cursor.at(*TIMES) or _is_low_dot(cursor)):
            signs[len(factors)] = text_of(cursor.take()).replace(".", r"\cdot")
            _opened_braces(reader, cursor, has_factors=True)
        if cursor.at(r"\dots"):
            cursor.take()
            factors.append(None)
        elif factors and factors[-1] is not None and cursor.at("/") and len(factors) not in signs:
            factors[-1] = _quotient(reader, cursor, factors[-1], last_start)
        else:
            last_start = cursor.position
            factors.append(_operand(reader, cursor))
    return dots.filled_in(reader, "product", factors, cursor.since(start)), signs


def _is_low_dot(cursor: Cursor) -> bool:
    """Whether a full stop multiplies here, as in `a.b`. Before a digit it is a decimal point."""
    following = cursor.peek(1)
    return cursor.at(".") and following is not None and not text_of(base_of(following)).isdigit()


def _opened_braces(reader: Reader, cursor: Cursor, has_factors: bool) -> bool:
    """Remove the braces of the group at the cursor if they would mislead, and say whether that was done.

    Braces print as nothing, so `a {- b}` is a difference, and `{a + b}^2` squares b alone. A sum in braces stays whole
    where it is all of a term, as after an operator. So may a product under a script. `has_factors` says that a factor
    stands before the group.
    """
    item = cursor.peek()
    if item is None or not isinstance(group := base_of(item), Fenced) or group.opening != "{" or len(group.items) < 2:
        return False
    # At the start of a term, the sign in `{-b}` only negates.
    is_sum = any(text_of(part) in SIGNS for part in (group.items if has_factors else group.items[1:]))
    follows_minus = cursor.position > 0 and text_of(cursor.items[cursor.position - 1]) == "-"
    has_neighbour = (
        has_factors or follows_minus or (cursor.peek(1) is not None and text_of(cursor.peek(1)) not in SIGNS)
    )
    *first, last = group.items
    if isinstance(item, Scripted):
        options = "braces as nothing", "braces as brackets"
        if not is_sum and (_is_one_factor(reader, group.items) or reader.choose("braces", *options)):
            return False
        # The script moves to the last item, which keeps braces if it has a script already.
        base = Fenced("{", "}", (last,), last.span) if isinstance(last, Scripted) else last
        last = replace(item, base=base, span=item.span._replace(start=last.span.start))
    elif not (is_sum and has_neighbour):
        return False
    if text_of(first[0]) not in SIGNS:
        reader.notes.append(f"the braces in {reader.quoted(item.span)} print as nothing")
    cursor.items = (*cursor.items[: cursor.position], *first, last, *cursor.rest()[1:])
    return True


def _is_one_factor(reader: Reader, items: Items) -> bool:
    """Whether the items are one number, declared word, increment, or function with its argument."""
    name = whole_name(items)
    is_call = len(items) == 2 and isinstance(items[1], Fenced) and not text_of(items[0]).isdigit()
    is_operator = text_of(base_of(items[0])).startswith("\\") and spelling(items[0]) is None
    is_number = all(text_of(item) in "0123456789." and text_of(item) for item in items)
    return (
        is_call
        or is_operator
        or is_number
        or (name is not None and (reader.is_declared(name.name) or " " in name.name))
    )


def multiplied(reader: Reader, factors: Sequence[Expr], signs: dict[int, str], span: Span) -> Expr:
    """The product of the factors. If their shapes do not fit, an explicit sign may stand between two vectors.

    A dot is then their inner product, and a cross, which binds tighter, their cross product. Where shapes disagree, a
    dot between two matrices may be their inner product too.
    """
    if (inner := _frobenius_product(reader, factors, signs, span)) is not None:
        return inner
    try:
        return combine.multiply(reader, factors, span)
    except (IllFormed, Misguessed):
        # Split at the dots first, since they bind loosest.
        for place in sorted((place for place in signs if place < len(factors)), key=lambda k: signs[k] != r"\cdot"):
            before = {other: sign for other, sign in signs.items() if other < place}
            after = {other - place: sign for other, sign in signs.items() if other > place}
            left, right = (
                multiplied(reader, factors[:place], before, span),
                multiplied(reader, factors[place:], after, span),
            )
            if ONE in reader.shape(left) and combine.same_shape(reader, reader.shape(left), reader.shape(right)):
                # Only at the last cross, so that a run of them groups from the left.
                is_cross = signs[place] == r"\times" and r"\times" not in after.values()
                if is_cross and combine.same_shape(reader, reader.shape(left), (as_expr(3), ONE)):
                    return Call("cross", (left, right), span=span)
                if signs[place] != r"\cdot":
                    raise Unsupported(f"{signs[place]} between these vectors is not understood") from None
                if reader.shape(left)[1] != ONE:
                    return Mul((left, Transpose(right, span=right.span)), span=span)
                return Mul((Transpose(left, span=left.span), right), span=span)
        raise


def _frobenius_product(reader: Reader, factors: Sequence[Expr], signs: dict[int, str], span: Span) -> Expr | None:
    r"""`A \cdot B` as `tr(A^T B)`, if this reading takes it so. Both must be declared, real and of one shape."""
    if len(factors) != 2 or signs != {1: r"\cdot"} or ONE in (size := reader.shape(factors[0])):
        return None
    if size != reader.shape(factors[1]) or reader.guessed_in(*factors) or any(map(reader.is_complex, factors)):
        return None
    if not reader.falls_back("dot", "a dot as a matrix product", "a dot between matrices as their inner product"):
        return None
    return Call("trace", (Mul((Transpose(factors[0]), factors[1])),), span=span)


def _operand(reader: Reader, cursor: Cursor) -> Expr:
    r"""A factor, which may have a sign of its own, as in `a \cdot -b`, or a pattern with what it acts on."""
    start = cursor.position
    if start and cursor.at("-", "+"):
        negative = text_of(cursor.take()) == "-"
        value = reader.factor(cursor)
        return combine.negate(value, cursor.since(start)) if negative else value
    value = reader.factor(cursor)
    if isinstance(value, Symbol) and value.kind is Kind.PATTERN and cursor.at(*_PATTERN_OPERATORS):
        operator = text_of(cursor.take())
        return _by_pattern(reader, value, operator, product(reader, cursor), cursor.since(start))
    return value


def selection(reader: Reader, pattern: Symbol) -> Expr:
    """The matrix of those rows of the identity at which the pattern has a 1.

    For a pattern whose entries are written out, so is the matrix.
    """
    value = reader.unfold(pattern)
    if isinstance(value, Symbol):
        return Selection(value, span=pattern.span)
    listed = value.arg if isinstance(value, Transpose) else value
    entries = [cell for row in listed.rows for cell in row] if isinstance(listed, Blocks) else []
    if ONE not in entries or not set(entries) <= {ZERO, ONE}:
        raise Unsupported(f"the pattern {pattern.name} must be free, or written out as zeros and ones")
    ones = [place for place, entry in enumerate(entries) if entry == ONE]
    rows = tuple(tuple(ONE if place == one else ZERO for place in range(len(entries))) for one in ones)
    return Blocks(rows, span=pattern.span)


def _by_pattern(reader: Reader, pattern: Symbol, operator: str, operand: Expr, span: Span) -> Expr:
    r"""The operand reduced to the places where the pattern has a 1, or expanded from them with zeros.

    `/` reduces and `\` expands a vector, or a matrix's columns. The right and the left arrow do that to rows.
    """
    select = selection(reader, pattern)
    on_rows = operator.endswith("arrow") or reader.shape(operand)[1] == ONE
    reduces = operator in ("/", r"\rightarrow")
    reduced_size, full_size = reader.shape(select)
    if not reader.sizes.unify(full_size if reduces else reduced_size, reader.shape(operand)[0 if on_rows else 1]):
        reader.mismatch(f"this pattern cannot {'reduce' if reduces else 'expand'} that", span, pattern, operand)
    matrix = select if reduces == on_rows else Transpose(select, span=pattern.span)
    return Mul((matrix, operand) if on_rows else (operand, matrix), span=span)


def _quotient(reader: Reader, cursor: Cursor, numerator: Expr, start: int) -> Expr:
    """The numerator over what follows the slash at the cursor. How far that reaches is a matter of reading.

    The denominator of `a/2b(c + d)` is likeliest the simple factors `2b`, and else `2` alone or all the rest. In
    `1/2 x`, with numbers and a space, the number alone comes first.
    """
    cursor.take()
    first = cursor.position
    _opened_braces(reader, cursor, has_factors=True)
    below = [_operand(reader, cursor)]
    run = juxtaposed(cursor)
    simple = next((place for place, item in enumerate(run) if not is_simple(item)), len(run))
    if 0 < simple < len(run) and takes_argument(reader, run[simple - 1 :]):
        simple -= 1  # a function stays with its bracket
    if run:
        numbers = isinstance(numerator, Number) and isinstance(below[0], Number)
        glued = not getattr(base_of(run[0]), "spaced", False)
        # How many items of the run join the denominator in each reading, likeliest first.
        counts = list(dict.fromkeys((simple, 0, len(run)) if glued or not numbers else (0, simple, len(run))))
        written = [reader.quoted(span_of(cursor.items[first : cursor.position + count])) for count in counts]
        key = "slash " + plain_text(cursor.items[first : cursor.position + len(run)])
        options = (f"the slash dividing by {text}" for text in written)
        end = cursor.position + counts[reader.choose(key, *options, close=bool(simple) and (numbers or not glued))]
        while cursor.position < end:
            below.append(reader.factor(cursor))
    denominator = combine.multiply(reader, below, cursor.since(first))
    return replace(combine.divide(reader, numerator, denominator, cursor.since(start)), span=cursor.since(start))


def juxtaposed(cursor: Cursor) -> Items:
    """The items ahead, up to the next explicit operator."""
    end = cursor.position
    while end < len(cursor.items) and text_of(cursor.items[end]) not in ENDS_A_RUN:
        end += 1
    return cursor.items[cursor.position : end]


def is_simple(item: Item) -> bool:
    """Whether it is a digit, a letter or a root, with its scripts."""
    base = base_of(item)
    if isinstance(base, Token):
        return base.kind in ("digit", "letter") or base.text in (".", "!")
    return spelling(item) is not None or (isinstance(base, Command) and base.name == r"\sqrt")


def takes_argument(reader: Reader, items: Items) -> bool:
    """Whether the items start with a function and its bracket."""
    spelled = spelling(items[0])
    return spelled is not None and not reader.is_declared(spelled.name) and isinstance(base_of(items[1]), Fenced)
