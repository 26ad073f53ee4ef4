"""The number system whose values are terms. With it the evaluator turns a tree at fixed sizes into a scalar graph."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from fractions import Fraction

from flint import arb, fmpq_mat

from eqcheck.numeric.evaluation import NUMBERS, EntryMatrix, Entrywise, Evaluator, Undefined, Value
from eqcheck.numeric.evaluation.system import ALLOWED_SIGNS
from eqcheck.numeric.precision import ball_precision
from eqcheck.numeric.quadrature.program import terms
from eqcheck.numeric.quadrature.program.balls import CONSTANT_BITS, sign_of
from eqcheck.numeric.quadrature.program.rational import coefficients, factored
from eqcheck.numeric.quadrature.program.terms import (
    ONE,
    PI,
    UNDEFINED,
    ZERO,
    ScalarTerm,
    apply,
    choose,
    exp,
    log,
    number,
)
from eqcheck.numeric.quadrature.program.walk import ANY_VARIABLE, in_order, substitute, variables_in
from eqcheck.numeric.rationals import to_fmpq
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.tree.nodes import Expr, Operator

_LARGEST_SIMPLIFIED_MATRIX = 6
"""Up to this size, elimination factors every entry; beyond it, only the pivots."""
_HIGHEST_WHOLE_DEGREE = 4
"""Of a polynomial that is tested for taking only whole values."""


class Tracer(Entrywise):
    """Arithmetic that records each operation as a `ScalarTerm`. A matrix is a grid of those."""

    def __init__(self, deadline: Deadline) -> None:
        self.deadline = deadline

    def number(self, value: Fraction | int) -> Value:
        return number(value)

    def constant(self, name: str) -> Value:
        if name != "pi":
            raise Unsupported("a kernel must be real and finite")
        return PI

    def rational(self, scalar: Value) -> Fraction | None:
        return scalar.data if isinstance(scalar, ScalarTerm) and scalar.op == "number" else None

    def sign(self, scalar: Value) -> int:
        return super().sign(scalar) if scalar.variable_mask else sign_of(scalar)

    def total(self, parts: Sequence[Value]) -> Value:
        if not isinstance(parts[0], EntryMatrix):
            return terms.total(parts)
        rows = zip(*(part.rows for part in parts), strict=True)
        return EntryMatrix([[terms.total(entries) for entries in zip(*row, strict=True)] for row in rows])

    def product(self, factors: Sequence[Value]) -> Value:
        scalars = [factor for factor in factors if not isinstance(factor, EntryMatrix)]
        scalar = _with_domain_of(scalars, terms.product(scalars))
        matrices = [factor for factor in factors if isinstance(factor, EntryMatrix)]
        return self.multiply(scalar, super().product(matrices)) if matrices else scalar

    def scalar_power(self, base: Value, exponent: Value) -> Value:
        """b^e as exp(e log |b|), with cos(pi e) as the sign for a negative base and a whole exponent."""
        if exponent.op == "number":
            try:
                return _with_domain_of([base], base**exponent.data)
            except ZeroDivisionError:
                raise Undefined("a division by zero") from None
        if base is ZERO:
            return _power_of_zero(exponent)
        sign = base.sign if base.variable_mask else sign_of(base)
        if_positive = exp(exponent * log(terms.absolute(base)))
        if_negative = if_positive * _power_of_minus_one(exponent)
        if _has_steps(base):
            # Such a base can be 0 on a set that counts, so 0^0 must be right.
            return choose(base, if_negative if sign <= 0 else ZERO, _power_of_zero(exponent), if_positive)
        if sign:
            return if_positive if sign > 0 else if_negative
        if if_negative is UNDEFINED:
            return exp(exponent * log(base))
        return choose(base, if_negative, ZERO, if_positive)

    def power(self, base: Value, exponent: Value) -> Value:
        count = self.rational(exponent)
        if isinstance(base, EntryMatrix) and count is not None and count.denominator != 1 and _exact_matrix(base):
            return self._numerically(f"power {count}", base, lambda square: NUMBERS.power(square, to_fmpq(count)))
        return super().power(base, exponent)

    def call(self, name: str, args: Sequence[Value]) -> Value:
        """A function of the table. `max`, `min` and `sign` become `choose`, at whose kinks the region is cut."""
        row = FUNCTIONS[name]
        if row.takes != "scalars":
            if _exact_matrix(args[0]) is None:
                raise Unsupported(f"{name} of a matrix whose entries vary")
            return self._numerically(name, args[0], lambda matrix: NUMBERS.call(name, [matrix]))
        match name:
            case "max":
                return choose(args[0] - args[1], args[1], args[0], args[0])
            case "min":
                return choose(args[0] - args[1], args[0], args[0], args[1])
            case "sign":
                return choose(args[0], -ONE, ZERO, ONE)
            case "besseli" | "besselj" if args[0].sign <= 0 and _is_whole(args[0]):
                # A rounding error away from a negative whole order, these are enormous.
                order = terms.absolute(args[0])
                # I_(-n) = I_n, and J_(-n) = (-1)^n J_n.
                sign = apply("cospi", (order - args[0]) / 2) if name == "besselj" else ONE
                return apply(name, order, args[1]) * sign
            case "binomial" if not args[0].variable_mask and _is_count(args[1]) and not _is_count(args[0]):
                # As written, its gamma functions have endless poles, so take C(a, k) = (-1)^k C(k - a - 1, k).
                return apply("cospi", args[1]) * apply(name, args[1] - args[0] - 1, args[1])
            case "re" | "im":
                return args[0] if name == "re" else ZERO
            case _:
                return apply(name, *args)

    def select(
        self, operator: Operator, difference: Value, then: Callable[[], Value], otherwise: Callable[[], Value]
    ) -> Value:
        """`then` where `difference` stands in that relation to 0, else `otherwise`: a `choose` for each entry."""
        if not isinstance(difference, ScalarTerm):
            raise Unsupported("a condition compares matrices")
        if not difference.variable_mask:
            return super().select(operator, difference, then, otherwise)
        if_true, if_false = _or_undefined(then), _or_undefined(otherwise)
        defined_branch = if_true if if_false is UNDEFINED else if_false

        def pick(row: int, column: int) -> ScalarTerm:
            yes, no = (
                UNDEFINED if value is UNDEFINED else self.entry(value, row, column) for value in (if_true, if_false)
            )
            return choose(difference, *(yes if sign in ALLOWED_SIGNS[operator] else no for sign in (-1, 0, 1)))

        rows, columns = self.size(defined_branch)
        return self.matrix([[pick(row, column) for column in range(columns)] for row in range(rows)])

    def determinant(self, square: Value) -> Value:
        if not isinstance(square, EntryMatrix):
            return square
        if (known := _exact_matrix(square)) is not None:
            return number(NUMBERS.rational(known.det()) or 0)
        return self._eliminate([list(row) for row in square.rows], solve=False)

    def matrix_inverse(self, square: EntryMatrix) -> Value:
        if (known := _exact_matrix(square)) is not None:
            return self._numerically("inverse", square, lambda _: NUMBERS.inverse(known))
        size = len(square.rows)
        rows = [[*row, *unit] for row, unit in zip(square.rows, self.identity(size).rows, strict=True)]
        if self._eliminate(rows, solve=True) is ZERO:
            raise Undefined("a matrix is singular")
        return EntryMatrix([row[size:] for row in rows])

    def _eliminate(self, rows: list[list[ScalarTerm]], solve: bool) -> ScalarTerm:
        """Gaussian elimination in place, which returns the determinant. On L D L', the pivots come out as D.

        With `solve` it clears above the pivots too (Gauss-Jordan), so that [A | I] becomes [I | A^-1].
        """
        size, determinant = len(rows), ONE

        def simplified(term: ScalarTerm, always: bool = False) -> ScalarTerm:
            self.deadline.check()
            return factored(term) if term.variable_mask and (always or size <= _LARGEST_SIMPLIFIED_MATRIX) else term

        for k in range(size):
            rows[k][k] = simplified(rows[k][k], always=True)
            pivot_row = next((i for i in range(k, size) if not _is_zero(rows[i][k])), None)
            if pivot_row is None:
                return ZERO
            rows[k], rows[pivot_row] = rows[pivot_row], rows[k]
            pivot = rows[k][k]
            determinant *= pivot if pivot_row == k else -pivot
            rows[k][k:] = [simplified(entry / pivot) for entry in rows[k][k:]]
            for row in rows[:k] + rows[k + 1 :] if solve else rows[k + 1 :]:
                row[k:] = [
                    simplified(entry - row[k] * other) for entry, other in zip(row[k:], rows[k][k:], strict=True)
                ]
        return determinant

    def _numerically(self, label: str, matrix: Value, compute: Callable[[Value], Value]) -> Value:
        """A function of a rational matrix, whose entries are computed at whatever precision they are wanted."""
        given = _exact_matrix(matrix)
        identity = [*label.encode(), *(entry.data for entry in self.flat(matrix))]
        with ball_precision(CONSTANT_BITS):
            entries = NUMBERS.entries(compute(given))

        def entry(row: int, column: int) -> ScalarTerm:
            if (value := NUMBERS.rational(entries[row][column])) is not None:
                return number(value)
            return terms.computed([row, column, *identity], lambda: arb(NUMBERS.entry(compute(given), row, column)))

        return self.matrix([[entry(i, j) for j in range(len(row))] for i, row in enumerate(entries)])

    def analytic(self, node: Expr, scope: Evaluator) -> Value:
        raise Unsupported("an integral, a limit or an infinite sum stands inside a function of the kernel")


def _with_domain_of(operands: Sequence[ScalarTerm], result: ScalarTerm) -> ScalarTerm:
    """The product `result` of the operands, made undefined again where merging their powers has hidden that.

    sqrt(u)^2 has no value for u < 0, and k / k has none at the whole number k = 0.
    """
    kept = dict(terms.factors(result)[1])
    for base, power in (item for operand in operands for item in terms.factors(operand)[1] if item[0].variable_mask):
        merged = kept.get(base, 0)
        if power.denominator > 1 and merged.denominator == 1 and base.sign <= 0:
            result *= choose(base, UNDEFINED, ONE, ONE)
        elif power < 0 <= merged and _is_whole(base):
            result *= choose(base, ONE, UNDEFINED, ONE)
    return result


def _exact_matrix(value: Value) -> Value | None:
    """The value as python-flint's rational matrix, or None if an entry is no rational number."""
    rows = value.rows if isinstance(value, EntryMatrix) else [[value]]
    flat = list(itertools.chain.from_iterable(rows))
    if any(entry.op != "number" for entry in flat):
        return None
    return fmpq_mat(len(rows), len(rows[0]), [to_fmpq(entry.data) for entry in flat])


def _is_zero(term: ScalarTerm) -> bool:
    """Whether it is 0, or a sum of constants that balls cannot tell from 0."""
    return term is ZERO or (term.op == "sum" and not term.variable_mask and not term.sign and not sign_of(term))


def _or_undefined(branch: Callable[[], Value]) -> Value:
    try:
        return branch()
    except Undefined:
        return UNDEFINED


def _is_whole_atom(term: ScalarTerm) -> bool:
    return term.op == "floor" or (term.op == "variable" and term.domain in ("integer", "natural"))


def _has_steps(term: ScalarTerm) -> bool:
    """Whether it may be constant on a set of positive measure: it has a floor, a `choose` or a discrete variable."""
    return any(_is_whole_atom(part) or part.op == "choose" for part in in_order(term, within=ANY_VARIABLE))


def _is_whole(term: ScalarTerm) -> bool:
    """Whether its form shows it to be an integer, as for k (k + 1) / 2."""
    constant, weighted = terms.summands(term)
    if constant.denominator == 1 and all(_is_whole_atom(part) and w.denominator == 1 for part, w in weighted):
        return True
    k = next(filter(_is_whole_atom, variables_in(term)), None)
    if k is None or not (polynomial := coefficients(term, k, _HIGHEST_WHOLE_DEGREE)):
        return False
    # A polynomial of degree d is whole everywhere if it is at d + 1 neighbouring integers.
    return all(_is_whole(substitute(term, {k: number(i)})) for i in range(len(polynomial)))


def _is_count(term: ScalarTerm) -> bool:
    return (term.sign > 0 or term is ZERO) and _is_whole(term)


def _power_of_zero(exponent: ScalarTerm) -> ScalarTerm:
    return choose(exponent, UNDEFINED, ONE, ZERO)


def _power_of_minus_one(exponent: ScalarTerm) -> ScalarTerm:
    """(-1)^exponent, which is undefined wherever the exponent is not whole."""
    if _is_whole(exponent):
        return apply("cospi", exponent)
    if not _has_steps(exponent):
        return UNDEFINED
    return choose(exponent - apply("floor", exponent), UNDEFINED, apply("cospi", exponent), UNDEFINED)
