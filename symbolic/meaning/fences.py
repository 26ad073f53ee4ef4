"""Brackets, bars and tables: groups, determinants, norms, matrices and evaluation between limits."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from eqcheck.symbolic.doubts import Code, undeclared
from eqcheck.symbolic.errors import Span, Unsupported
from eqcheck.symbolic.jacobians import JACOBIAN
from eqcheck.symbolic.latex.markup import tokenize
from eqcheck.symbolic.latex.names import plain_text, spelling, whole_name
from eqcheck.symbolic.latex.surface import (
    Fenced,
    Item,
    Items,
    Scripted,
    Table,
    base_of,
    span_of,
    split_at,
    subscript_of,
    superscripts_of,
    text_of,
)
from eqcheck.symbolic.meaning import (
    combine,
    conditions,
    functions,
    laws,
    norms,
    scripts,
    tables,
    terms,
)
from eqcheck.symbolic.meaning.infinities import end_point
from eqcheck.symbolic.meaning.probability import moments
from eqcheck.symbolic.meaning.reader import Cursor, Reader
from eqcheck.symbolic.tree.arrays import conjugate
from eqcheck.symbolic.tree.evident import is_whole
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    INFINITY,
    MINUS_ONE,
    ONE,
    ZERO,
    Apply,
    At,
    Blocks,
    Call,
    Derivative,
    Expr,
    Fold,
    Kind,
    Limit,
    Mul,
    Number,
    Pow,
    Symbol,
    Transpose,
    as_expr,
)
from eqcheck.symbolic.tree.walk import depends_on, free_symbols, subtrees

_ROUNDING = {r"\lfloor": "floor", r"\lceil": "ceil"}


def fenced(reader: Reader, fence: Fenced, item: Item) -> Expr:
    """Read what stands in brackets or bars. `item` is the fence with its scripts.

    The first cases are those in which a subscript is a part of the notation. In the others it picks an entry.
    """
    subscript, superscripts = subscript_of(item), superscripts_of(item)
    inside, span, below = fence.items, fence.span, plain_text(subscript)
    # Evaluation, as in `\left. F \right|_a^b` and `[F]_a^b`.
    if fence.opening == "." or (fence.opening in "[(" and subscript and _has_limits(subscript, superscripts)):
        body = terms.expression(reader, inside, span)
        if fence.opening == "(" and not reader.is_scalar(body) and not conditions.is_condition(subscript):
            return scripts.with_scripts(reader, body, item, item.span)  # an array: `(A B)_{12}^2` is an entry
        return _evaluated(reader, body, item, item.span)
    only = inside[0] if len(inside) == 1 else None
    doubled = only if isinstance(only, Fenced) and fence.opening == only.opening == "|" else None  # `||x||`
    if fence.opening in "[(" and below == "+":  # `(x)_+`
        value = functions.scalar_call(reader, "max", [terms.expression(reader, inside, span), ZERO], item.span)
    elif fence.opening == "[" and below == r"\times":
        value = _skew(reader, terms.expression(reader, inside, span), span)
    elif fence.opening == "(" and subscript and (rising := _pochhammer(reader, fence, subscript, item.span)):
        value = rising
    elif fence.opening == r"\|" or doubled is not None or (fence.opening == "|" and below in norms.ORDERS):
        body = terms.expression(reader, (doubled or fence).items, span)
        value = norms.norm(reader, body, subscript, doubled is not None, span)
    elif fence.opening == r"\langle":
        value = _angled(reader, fence, subscript)
    else:
        # The plain group is read here, so that nested brackets take no more of the stack than they must.
        value = _special(reader, fence) or _as_grouping(reader, fence, terms.expression(reader, inside, span))
        return scripts.with_scripts(reader, value, item, item.span)
    return scripts.raised(reader, value, superscripts, item.span)


def is_set(side: Items) -> bool:
    """Whether a whole side stands in curly braces. They group nothing there, unless they frame a table."""
    fence = side[0] if len(side) == 1 else None
    if not isinstance(fence, Fenced):
        return False
    if fence.opening == "{":
        return is_set(fence.items)
    return (fence.opening, fence.closing) == (r"\{", r"\}") and not any(isinstance(x, Table) for x in fence.items)


def _as_grouping(reader: Reader, fence: Fenced, value: Expr) -> Expr:
    r"""The value of brackets around `value`, which is likeliest `value` itself.

    Around a lone scalar they have nothing to group: `\{x\}` may be a fractional part, and `[x]` an integer part. So
    may `[n/2]`.
    """
    if fence.opening not in ("[", r"\{") or not reader.is_scalar(value):
        return value
    is_lone = isinstance(value, Symbol) and value.kind not in DISCRETE
    if fence.opening == r"\{" and is_lone:
        reader.doubt(Code.NOTATION, f"{reader.quoted(fence.span)} may be a set or a fractional part", fence.span)
    may_round = fence.opening == "[" and ((is_lone and not reader.is_complex(value)) or _is_ratio_of_counts(value))
    options = "square brackets as brackets", "square brackets as the integer part"
    if may_round and reader.choose("integer part", *options):
        return Call("floor", (value,), span=fence.span)
    return value


def _is_ratio_of_counts(value: Expr) -> bool:
    """Whether it is a whole formula over a number, as `(n + 1)/2` is."""
    match value:
        case Mul((above, Pow(Number(), exponent))):
            return exponent == MINUS_ONE and is_whole(above)
    return False


def _special(reader: Reader, fence: Fenced) -> Expr | None:
    """Bars, a floor or ceiling, cases, Iverson's bracket, or a row or column. None if the fence only groups."""
    inside, span = fence.items, fence.span
    if fence.opening == "|":
        return _bars(reader, terms.expression(reader, inside, span), span)
    if fence.opening in _ROUNDING:
        value = combine.scalar(reader, terms.expression(reader, inside, span), "what is rounded")
        return Call(_ROUNDING[fence.opening], (value,), span=span)
    if fence.closing == "." and len(inside) == 1 and isinstance(inside[0], Table):
        return conditions.cases(reader, inside[0])
    if fence.opening + fence.closing in ("(]", "[)"):
        raise reader.unreadable("these brackets do not match", span)
    if fence.opening == "[" and conditions.is_condition(inside):
        return conditions.indicator_of(conditions.alternatives(reader, inside), span)
    if len(parts := split_at(inside, ",")) > 1 and fence.opening in "([":
        return _bracketed_list(reader, fence, parts)
    if fence.opening != "[":
        return None
    # Blocks side by side in `[A \mid B]`, and one above the other in `[a; b]`.
    blocks = split_at(inside, r"\mid")
    if len(blocks) > 1 and all(combine.is_capital(plain_text(each[-1:], fonts=True)) for each in blocks):
        return tables.listed(reader, blocks, span, as_row=True)
    if len(parts := split_at(inside, ";")) > 1:
        return tables.listed(reader, parts, span, as_row=False)
    if _is_spaced_out(reader, inside):
        return tables.listed(reader, [(each,) for each in inside], span, as_row=True)
    return None


def _skew(reader: Reader, vector: Expr, span: Span) -> Expr:
    r"""`[a]_\times`, the matrix of the cross product with a."""
    combine.expect_matrices(reader, vector, firm=True)
    if not combine.same_shape(reader, reader.shape(vector), (as_expr(3), ONE)):
        reader.mismatch("a cross product needs a vector of three", span, vector)
    return Call("skew", (vector,), span=span)


def _pochhammer(reader: Reader, fence: Fenced, subscript: Items, span: Span) -> Expr | None:
    """The rising factorial `(a)_n`, or in a second reading the falling one.

    None if the subscript picks an entry, as is likelier of undeclared names.
    """
    if len(split_at(fence.items, ",")) > 1 or len(split_at(subscript, ",")) > 1 or conditions.is_condition(fence.items):
        return None
    value = terms.expression(reader, fence.items, span)
    guessed = reader.guessed_in(value)
    # The subscript picks an entry of an array, unless it is one only by guesses that may still change.
    if scripts.has_matrices(reader, value) and not (guessed and all(not reader.guess(x.name).firm for x in guessed)):
        return None
    if guessed:
        could_be = plain_text(subscript[:1]) in ("n", "k", "m") and not any(combine.is_capital(x.name) for x in guessed)
        options = "a subscript on a bracket as an entry", "a subscript on a bracket as a rising factorial"
        if not could_be or not reader.choose("rising", *options, rival=True):
            return None
    base, count = combine.scalar(reader, value, "this"), combine.counted(reader, terms.expression(reader, subscript))
    # As in `(x^2 y)_x`, with a real x.
    if isinstance(count, Symbol) and count.kind not in DISCRETE and depends_on(base, count):
        reader.doubt(Code.NOTATION, f"the subscript of {reader.quoted(span)} may mark a partial derivative", span)
    is_falling = reader.choose("falling", "(a)_n as a rising factorial", "(a)_n as a falling factorial")
    return Call("falling" if is_falling else "rising", (base, count), span=span)


def _bracketed_list(reader: Reader, fence: Fenced, parts: Sequence[Items]) -> Expr:
    """`(a, b, c)` as a row. In a second reading, `[A, B]` is a commutator and `(x, y)` an inner product."""
    row = tables.listed(reader, parts, fence.span, as_row=True)
    pair = row.rows[0] if isinstance(row, Blocks) and fence.opening == "(" else ()
    options = "two vectors in brackets as columns", "two vectors in brackets as an inner product"
    if len(pair) == 2 and all(combine.is_column(reader, each) for each in pair) and reader.choose("pair", *options):
        return _angled(reader, fence, ())
    cells = row.rows[0] if isinstance(row, Blocks) and fence.opening == "[" else ()
    size = reader.shape(row)[0]
    is_pair = len(cells) == 2 and size != ONE and all(reader.shape(cell) == (size, size) for cell in cells)
    if is_pair and reader.choose("commutator", "two matrices in brackets as blocks", "a commutator", rival=True):
        return replace(cells[0] * cells[1] - cells[1] * cells[0], span=fence.span)
    return row


def _is_spaced_out(reader: Reader, items: Items) -> bool:
    r"""Whether names with a typeset space between them, as in `[A \; B]`, are a row."""
    gaps = [reader.source[left.span.end : right.span.start] for left, right in pairwise(items)]
    is_wide = gaps and all(map(spelling, items)) and all("\\" in gap or "~" in gap for gap in gaps)
    return bool(
        is_wide and reader.choose("row", "names in brackets as a product", "names in brackets as a row", rival=True)
    )


def _has_limits(subscript: Items, superscripts: Sequence[Items]) -> bool:
    """Whether the scripts are limits, as in `[F]_a^b`, and not the power of an entry, as in `(Ax)_i^2`."""
    is_index = plain_text(subscript).replace(",", "").isalpha() and not set(plain_text(subscript)) - set("ijkl,")
    return any(text_of(item) == "=" for item in subscript) or (
        bool(superscripts) and not is_index and plain_text(subscript) != "+"
    )


def _bars(reader: Reader, value: Expr, span: Span) -> Expr:
    """Single bars: the count of a pattern's ones or of a set's patterns, a modulus, a length or a determinant."""
    if isinstance(value, Symbol) and value.kind is Kind.PATTERN:
        return replace(reader.shape(terms.selection(reader, value))[0], span=span)
    if isinstance(value, Symbol) and value.kind is Kind.PATTERNS and isinstance(whole := reader.unfold(value), Symbol):
        return Fold("sum", ONE, Symbol("d", Kind.PATTERN, value.shape), whole, span=span)
    combine.expect_matrices(reader, value, only_capitals=True)
    if reader.is_scalar(value):
        return Call("abs", (value,), span=span)
    if ONE in reader.shape(value):
        options = "bars on a vector as its length", "bars on a vector as the moduli of its entries"
        if not reader.guessed_in(value) and reader.choose("bars", *options):
            return functions.scalar_call(reader, "abs", [value], span)
        return norms.norm(reader, value, (), False, span)
    # If only weak guesses make it a matrix, the author may have meant a scalar.
    matrices = [symbol for symbol in free_symbols(value) if not reader.is_scalar(symbol)]
    if matrices and all(reader.is_guessed(symbol) and not reader.guess(symbol.name).firm for symbol in matrices):
        reader.doubts.append(undeclared(Code.NOTATION, matrices[0].name, "the bars may be an absolute value", span))
    if _may_be_a_norm(reader) and reader.choose("matrix bars", "bars on a matrix as its determinant", "bars as a norm"):
        return norms.norm(reader, value, (), False, span)
    determinant = Call("det", (combine.square(reader, value, "a determinant"),), span=span)
    # Bars on the derivative of one matrix by another are the factor of a change of variables, which has no sign.
    is_jacobian = isinstance(value, Apply) and value.name == JACOBIAN
    return Call("abs", (determinant,), span=span) if is_jacobian else determinant


def _may_be_a_norm(reader: Reader) -> bool:
    """Whether the claim is such as one makes of a norm: a bound between several, or a trace or a sum for one.

    In any other, such as `|2A| = 2|A|` or `|A| > 0`, a norm would only excuse a slip with a determinant.
    """
    texts = [token.text for token in tokenize(reader.claim)]
    is_bound = not {"<", ">", r"\le", r"\ge"}.isdisjoint(texts) and "=" not in texts
    has_total = any(text.lstrip("\\").lower() in ("tr", "trace", "sum") for text in texts)
    return not reader.resolving and (texts.count("|") > 2 if is_bound else has_total and texts.count("|") == 2)


def _bra_ket(reader: Reader, fence: Fenced) -> Expr | None:
    r"""`\langle x | y \rangle` or `\langle x | A | y \rangle` as `x^* y` or `x^* A y`. None if it is a mean here.

    Of declared vectors without a law it is a product. Of undeclared names it is likelier a conditional mean.
    """
    parts = split_at(fence.items, r"\mid")
    # The parser may have paired the two bars around A.
    if len(fence.items) == 3 and isinstance(bars := fence.items[1], Fenced) and bars.opening == "|":
        parts = [fence.items[:1], bars.items, fence.items[2:]]
    if len(parts) not in (2, 3) or not all(parts) or any(map(conditions.is_condition, parts)):
        return None
    left, *others = values = [terms.expression(reader, part, fence.span) for part in parts]
    if any(laws.random_in(reader, value) for value in values if not reader.guessed_in(value)):
        return None
    are_vectors = not reader.guessed_in(*values) and all(combine.is_column(reader, x) for x in (left, others[-1]))
    options = "angles with a bar as a mean", "angles with a bar as an inner product"
    if not (are_vectors or (reader.guessed_in(*values) and reader.choose("bra-ket", *options))):
        return None
    for value in values:
        combine.expect_matrices(reader, value)
    bra = Transpose(conjugate(left) if reader.is_complex(left) else left)
    return combine.multiply(reader, [bra, *others], fence.span)


def _angled(reader: Reader, fence: Fenced, subscript: Items) -> Expr:
    r"""A mean `\langle x \rangle`, or an inner product. That of matrices is `tr(A^T B)`.

    The subscript of a mean is its measure. That of an inner product is a matrix of weights, as in `\langle x, y
    \rangle_W`, unless it is 2 or F, which only name the usual product.
    """
    parts = split_at(fence.items, ",")
    if len(parts) == 1 and not subscript and (bra_ket := _bra_ket(reader, fence)) is not None:
        return bra_ket
    if len(parts) == 1:
        return moments.mean(reader, fence.items, subscript, fence.span)
    if len(parts) > 2:
        raise Unsupported(f"the inner product {reader.quoted(fence.span)} is not known")
    pair = [terms.expression(reader, part, fence.span) for part in parts]
    for side in pair:
        combine.expect_matrices(reader, side)
    left, right = combine.alike(reader, pair, "these have no inner product", fence.span)
    if reader.is_complex(left) or reader.is_complex(right):
        options = (f"an inner product that conjugates its {which} side" for which in ("second", "first"))
        is_first = reader.choose("inner product", *options, rival=True)
        left, right = (conjugate(left), right) if is_first else (left, conjugate(right))
    weights = [] if plain_text(subscript) in ("", "2", "F") else [norms.weight(reader, subscript, left, fence.span)]
    product = (
        combine.multiply(reader, [Transpose(left), *weights, right], fence.span)
        if weights
        else Mul((Transpose(left), right), span=fence.span)
    )
    return product if reader.is_scalar(product) else Call("trace", (product,), span=fence.span)


def evaluation_bar(reader: Reader, cursor: Cursor) -> Expr | None:
    r"""`F \big|_a^b`: a lone bar with a subscript evaluates the term before it."""
    start = cursor.position
    if start and text_of(cursor.items[start - 1]) not in terms.SIGNS:
        return None
    for place in range(start, len(cursor.items)):
        item = cursor.items[place]
        if text_of(item) in terms.SIGNS:
            return None
        if isinstance(item, Scripted) and text_of(base_of(item)) == r"\mid" and item.subscript and place > start:
            if start > 1:
                reader.doubt(
                    Code.NOTATION, "it is not clear how far back the evaluation bar reaches", item.span, "add brackets"
                )
            cursor.take(place + 1 - start)
            return _evaluated(reader, terms.expression(reader, cursor.items[start:place]), item, cursor.since(start))
    return None


def _evaluated(reader: Reader, body: Expr, item: Item, span: Span) -> Expr:
    """The body at the values in the item's subscript, or between its two limits.

    `[F]_a^b` is the difference of two limits from inside the interval, so F need not be defined at its ends.
    """
    if not isinstance(item, Scripted) or not item.subscript or len(item.superscripts) > 1:
        raise reader.unreadable("this evaluation lacks its limits", span)
    if not item.superscripts:
        for setting in split_at(item.subscript, ","):
            *name, value = split_at(setting, "=")
            point = terms.expression(reader, value, span)
            variable = _variable(reader, body, name, [point], span)
            _, point = combine.alike(reader, [variable, point], "this value has another shape", span)
            body = At(body, variable, point, span=span)
        return body
    (*name, lower), (*_, upper) = split_at(item.subscript, "="), split_at(item.superscripts[0], "=")
    ends = [end_point(combine.scalar(reader, terms.expression(reader, end, span), "a limit")) for end in (upper, lower)]
    variable = _variable(reader, body, name, ends, span)
    top = Limit(body, variable, ends[0], 0 if ends[0] in (INFINITY, -INFINITY) else -1, span=span)
    bottom = Limit(body, variable, ends[1], 0 if ends[1] in (INFINITY, -INFINITY) else 1, span=span)
    return combine.add(reader, [top, combine.negate(bottom, span)], span)


def _variable(reader: Reader, body: Expr, name: Sequence[Items], ends: Sequence[Expr], span: Span) -> Symbol:
    """The variable of an evaluation at the one or two values `ends`.

    `name` holds the x of `x = a`, and is mostly empty. Then, with one value, the variable is that of the body's
    derivative. Otherwise that of the last integral is likeliest, and then the usual letters; where these leave it open,
    each candidate is a reading. The names that may take other values here are added to `reader.moved`.
    """
    if name:
        variable = terms.expression(reader, name[0], span) if whole_name(name[0]) else None
        if not isinstance(variable, Symbol):
            raise reader.unreadable("this is not a variable", span_of(name[0]) if name[0] else span)
        reader.moved.add(variable.name)
        return variable
    reader.moved.update(reader.dependents, reader.inferred)
    varied = {node.variable for node in subtrees(body) if isinstance(node, Derivative)}
    if len(ends) == len(varied) == 1 and isinstance(only := varied.pop(), Symbol):
        reader.moved.add(only.name)
        return only
    candidates = [
        s for s in free_symbols(reader.unfold(body)) if reader.is_scalar(s) and s.kind not in DISCRETE and not s.indices
    ]
    # A name in a limit is seldom the variable: `[a x]_0^a` is in x.
    candidates = [symbol for symbol in candidates if not any(depends_on(end, symbol) for end in ends)] or candidates
    order = [*reversed(reader.integrated), "x", "t", "u", "y", "z"]
    candidates.sort(key=lambda symbol: order.index(symbol.name) if symbol.name in order else len(order))
    if not candidates:
        raise reader.unreadable("there is no variable to evaluate here", span)
    if candidates[0].name in reader.integrated or len([symbol for symbol in candidates if symbol.name in order]) == 1:
        return candidates[0]
    key = "evaluated " + " ".join(symbol.name for symbol in candidates)
    return candidates[
        reader.choose(key, *(f"the limits as values of {symbol.name}" for symbol in candidates), rival=True)
    ]
