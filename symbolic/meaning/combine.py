"""Sums, products, powers and blocks, with their shapes checked."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from eqcheck.symbolic.errors import Span, Unsupported
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.meaning.open_sizes import OF_A_CONSTANT
from eqcheck.symbolic.meaning.reader import DIFFERENTIAL, VALUE, Reader
from eqcheck.symbolic.tree.build import zeros
from eqcheck.symbolic.tree.nodes import (
    HALF,
    MINUS_ONE,
    ONE,
    TWO,
    ZERO,
    Add,
    Apply,
    BigO,
    Blocks,
    Call,
    Derivative,
    Expr,
    Fold,
    Kind,
    Mul,
    Node,
    Number,
    Pow,
    Shape,
    Symbol,
    Transpose,
)

REMAINDER = r"\operatorname"
"""It starts the name of an unknown function that stands for a term such as `o_p(1)`. No name of an author's does."""


def is_capital(name: str) -> bool:
    """Whether the letter of a name, inside its fonts and accents, is a capital. Delta is mostly an increment."""
    unscripted = name.removeprefix(r"\Delta ").removesuffix(VALUE).partition("_")[0].partition("^")[0]
    letter = unscripted.rstrip("}'").rpartition("{")[2]
    return letter != r"\Delta" and letter.removeprefix(r"\var").lstrip("\\")[:1].isupper()


def operands(expr: Expr) -> Iterator[Symbol]:
    """The names that could give the expression a shape: not those in exponents, denominators or arguments."""
    match expr:
        case Symbol():
            yield expr
        case Add(parts) | Mul(parts):
            for part in parts:
                yield from operands(part)
        case Transpose(arg) | Fold(body=arg):
            yield from operands(arg)
        case Derivative(body, variable) if variable == DIFFERENTIAL:
            yield from operands(body)
        case Pow(base) if expr.span is not None:
            yield from (symbol for symbol in operands(base) if is_capital(symbol.name))


def expect_matrices(reader: Reader, expr: Expr, firm: bool = False, only_capitals: bool = False) -> None:
    """Suggest that the undeclared capitals in an operand are matrices, and its other names vectors.

    `firm` says that the notation leaves no choice, as a transpose does. That binds the capitals, and a name that is the
    whole operand. With `only_capitals`, nothing is suggested for the other names.
    """
    # In `f(x)^T`, the suggestion is about the unknown function's value.
    if isinstance(expr, Apply) and firm and not only_capitals and expr.name not in reader.definitions:
        reader.suggest(expr.name + VALUE, form="matrix" if is_capital(expr.name) else "vector", firm=True)
    for symbol in operands(expr):
        capital = is_capital(symbol.name)
        if reader.is_guessed(symbol) and symbol.kind in (Kind.REAL, Kind.COMPLEX) and (capital or not only_capitals):
            if firm and (capital or symbol is expr):
                reader.suggest(symbol.name, form="matrix" if capital else "vector", firm=True)
            else:
                reader.suggest(symbol.name, form="matrix" if capital else "vector")


def same_shape(reader: Reader, left: Shape, right: Shape) -> bool:
    """Whether the shapes agree. Open sizes are fixed to make them agree."""
    return reader.sizes.unify(left[0], right[0]) and reader.sizes.unify(left[1], right[1])


def is_column(reader: Reader, expr: Expr) -> bool:
    rows, columns = reader.shape(expr)
    return rows != columns == ONE


def is_shapeless(expr: Expr) -> bool:
    """Whether it is a plain 0 or a multiple of an O(...), which take the shape that fits."""
    if isinstance(expr, Mul):
        return any(map(is_shapeless, expr.factors))
    return expr == ZERO or isinstance(expr, BigO) or is_unknown_remainder(expr)


def is_unknown_remainder(node: Node) -> bool:
    return isinstance(node, Apply) and node.name.startswith(REMAINDER)


def shaped(reader: Reader, expr: Expr, shape: Shape) -> Expr:
    """A plain 0 or a remainder with this shape. Anything else stays as it is."""
    if not is_shapeless(expr) or not reader.is_scalar(expr) or shape == (ONE, ONE):
        return expr
    if isinstance(expr, Mul):
        place = next(place for place, factor in enumerate(expr.factors) if is_shapeless(factor))
        factors = (*expr.factors[:place], shaped(reader, expr.factors[place], shape), *expr.factors[place + 1 :])
        return replace(expr, factors=factors)
    if isinstance(expr, Apply):
        # The remainders of different shapes are different functions.
        return replace(expr, name=rf"{expr.name}^{{{latex(shape[0])} \times {latex(shape[1])}}}", shape=shape)
    return replace(expr, shape=shape) if isinstance(expr, BigO) else replace(zeros(shape), span=expr.span)


def _refuse_sets(parts: Sequence[Expr]) -> None:
    for part in parts:
        if isinstance(part, Symbol) and part.kind is Kind.PATTERNS:
            raise Unsupported(f"{part.name} is a set, which can only be summed over or counted")


def alike(reader: Reader, parts: Sequence[Expr], message: str, span: Span | None) -> list[Expr]:
    """The parts, checked to have one shape, which a plain 0 among them takes. `message` is for a mismatch."""
    _refuse_sets(parts)
    model = next((part for part in parts if not is_shapeless(part)), parts[0])
    for part in parts:
        for axis in (0, 1):
            _fit_kronecker_factors(reader, (model, axis), (part, axis))
        takes_any_shape = is_shapeless(part) and reader.is_scalar(part)
        if not takes_any_shape and not same_shape(reader, reader.shape(model), reader.shape(part)):
            flipped = reader.shape(model) == reader.shape(part)[::-1]
            reader.mismatch(message, span, model, part, help="is a transpose missing?" if flipped else "")
    return [shaped(reader, part, reader.shape(model)) for part in parts]


def fitted_arguments(reader: Reader, parameters: Sequence[Expr], args: Sequence[Expr], span: Span) -> list[Expr]:
    """The arguments, each checked to have the shape of its parameter."""
    pairs = zip(parameters, args, strict=True)
    return [alike(reader, pair, "this argument has another shape", span)[1] for pair in pairs]


def add(reader: Reader, terms: Sequence[Expr], span: Span) -> Expr:
    return terms[0] if len(terms) == 1 else Add(tuple(alike(reader, terms, "these cannot be added", span)), span=span)


def negate(expr: Expr, span: Span) -> Expr:
    if isinstance(expr, Number) and expr.value > 0:
        return replace(expr, value=-expr.value, span=span)
    return Mul((MINUS_ONE, expr), span=span)


def multiply(reader: Reader, factors: Sequence[Expr], span: Span) -> Expr:
    """The product, with neighbouring matrices checked to fit.

    A run that comes to 1 x 1, as in `B x'Ax`, is a scalar and need not fit its neighbours. So a matrix that does not
    fit the one before it starts a new run, and the clash counts only if that run never becomes a scalar.
    """
    if len(factors) == 1:
        return factors[0]
    _refuse_sets(factors)
    _expect_matrix_product(reader, factors)
    kept: list[Expr] = []
    runs: list[tuple[int, Expr]] = []  # where each unfinished run starts in `kept`, and its last matrix
    clashes: list[tuple[Expr, Expr]] = []
    collapsed: list[int] = []
    for factor in factors:
        kept.append(factor)
        if reader.is_scalar(factor):
            continue
        if runs:
            _fit_kronecker_factors(reader, (runs[-1][1], 1), (factor, 0))
        rows, columns = reader.shape(factor)
        if runs and reader.sizes.unify(reader.shape(runs[-1][1])[1], rows, may_be_one=False):
            runs[-1] = runs[-1][0], factor
        else:
            if runs:
                clashes.append((runs[-1][1], factor))
            runs.append((len(kept) - 1, factor))
        start = runs[-1][0]
        if (reader.shape(kept[start])[0], columns) == (ONE, ONE):
            kept[start:] = [Mul(tuple(kept[start:]), span=_covering(kept[start:]))]
            runs.pop()
            del clashes[max(0, len(runs) - 1) :]
            collapsed.append(start)
    if clashes:
        reader.mismatch("these cannot be multiplied", span, *clashes[0], help="is a transpose missing?")
    return Mul(tuple(factors if len(collapsed) == 1 and not runs else kept), span=span)


def _expect_matrix_product(reader: Reader, factors: Sequence[Expr]) -> None:
    """An undeclared capital is a matrix if it is multiplied by another, or by an array."""
    named = [f for f in factors if not reader.is_scalar(f) or (isinstance(f, Symbol) and is_capital(f.name))]
    if len([factor for factor in named if reader.is_guessed(factor) or not reader.is_scalar(factor)]) > 1:
        for factor in named:
            expect_matrices(reader, factor, only_capitals=True)


def _fit_kronecker_factors(reader: Reader, one: tuple[Expr, int], other: tuple[Expr, int]) -> None:
    """Unify two axes that must agree factor by factor, as in a Kronecker sum or a mixed product.

    Each is given as an expression and 0 for its rows or 1 for its columns. `m n = p q` alone would fix no open size.
    """
    if reader.sizes.opened and len(first := _axis(reader, *one)) == len(second := _axis(reader, *other)) > 1:
        for pair in zip(first, second, strict=True):
            reader.sizes.unify(*pair, may_be_one=False)


def _axis(reader: Reader, expr: Expr, axis: int) -> list[Expr]:
    """The sizes whose product is the number of rows (0) or columns (1), the slowest to vary first."""
    match expr:
        case Transpose(arg):
            return _axis(reader, arg, 1 - axis)
        case Call("kron", factors):
            return [size for factor in factors for size in _axis(reader, factor, axis)]
        case Call("vec", (arg,)) if axis == 0:
            return list(reader.shape(arg)[::-1])
    return [reader.shape(expr)[axis]]


def _covering(parts: Sequence[Expr]) -> Span | None:
    first, last = parts[0].span, parts[-1].span
    return Span(first.start, last.end) if first and last else None


def scalar(reader: Reader, expr: Expr, role: str) -> Expr:
    """The expression, checked to be a scalar. `role` names it in the message."""
    if not same_shape(reader, reader.shape(expr), (ONE, ONE)):
        reader.mismatch(f"{role} must be a scalar", expr.span, expr)
    return expr


def square(reader: Reader, expr: Expr, role: str) -> Expr:
    """The expression, checked to be square. `role` names what needs that."""
    if not reader.sizes.unify(*reader.shape(expr)):
        reader.mismatch(f"{role} needs a square matrix", expr.span, expr)
    return expr


def divide(reader: Reader, numerator: Expr, denominator: Expr, span: Span) -> Expr:
    """The quotient by a scalar. A fraction in lowest terms is one number, and `2/4` stays as it is written."""
    exact = [part.value for part in (numerator, denominator) if isinstance(part, Number) and part.places is None]
    if len(exact) == 2 and exact[1] > 1 and Fraction(*exact).denominator == exact[1]:
        return Number(exact[0] / exact[1], span=span)
    return Mul((numerator, Pow(scalar(reader, denominator, "a denominator"), MINUS_ONE)), span=span)


def power(reader: Reader, base: Expr, exponent: Expr, span: Span) -> Expr:
    """A scalar power of a scalar or a square matrix. In a second reading, a vector's square is `x^T x`."""
    if exponent == MINUS_ONE:
        expect_matrices(reader, base, only_capitals=True)
    rows, columns = reader.shape(base)
    could_be_length = exponent == TWO and rows != columns == ONE and not reader.guessed_in(base)
    if could_be_length and reader.choose("square", "a square as a power", "the square of a vector as x^T x"):
        return Mul((Transpose(base), base), span=span)
    role = "an inverse" if exponent == MINUS_ONE else "a root" if exponent == HALF else "a power"
    return Pow(square(reader, base, role), scalar(reader, exponent, "an exponent"), span=span)


def blocks(reader: Reader, rows: Sequence[Sequence[Expr]], span: Span) -> Expr:
    """The block matrix, with its heights and widths checked. Zeros and `I` take theirs from their neighbours."""
    if len({len(row) for row in rows}) > 1:
        raise reader.unreadable("the rows of this matrix have different lengths", span)
    if len(rows) == len(rows[0]) == 1:
        return rows[0][0]
    of_scalars = all(reader.is_scalar(block) for row in rows for block in row)
    sizes: list[list[Expr]] = [[], []]
    for axis, lines in enumerate((rows, list(zip(*rows, strict=True)))):
        for line in lines:
            sized = [block for block in line if block != ZERO]
            # A line of zeros has the size that the whole needs, or else 1.
            key = f"{OF_A_CONSTANT}{reader.resolving[-1:]} {span.start} {axis} {len(sizes[axis])} columns"
            sizes[axis].append(reader.shape(sized[0])[axis] if sized else ONE if of_scalars else reader.sizes.open(key))
            for block in sized[1:]:
                if not reader.sizes.unify(sizes[axis][-1], reader.shape(block)[axis]):
                    reader.mismatch("these blocks do not fit together", span, sized[0], block)
    fitted = (
        tuple(
            shaped(reader, block, reader.sizes.known((height, width)))
            for block, width in zip(row, sizes[1], strict=True)
        )
        for row, height in zip(rows, sizes[0], strict=True)
    )
    return Blocks(tuple(fitted), span=span)


def counted(reader: Reader, expr: Expr) -> Expr:
    """The argument of a factorial or a binomial, whose undeclared names are natural numbers."""
    for symbol in reader.guessed_in(expr):
        reader.suggest(symbol.name, kind=Kind.NATURAL)
    return scalar(reader, expr, "a count")
