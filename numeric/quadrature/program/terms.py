"""Scalar formulas in numbered variables. Equal terms are one object, so common subexpressions are shared.

The constructors keep a light canonical form: sums are flat linear combinations, products are flat and hold at most one
exponential, and nothing is multiplied out. Rational numbers stay exact, so what cancels on paper cancels here.
"""

from __future__ import annotations

import threading
import weakref
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any, Literal, TypeAlias

from eqcheck.symbolic.functions import FUNCTIONS

Rational: TypeAlias = Fraction | int
Domain: TypeAlias = Literal["real", "positive", "unit", "integer", "natural"]
"""`unit` is the interval (0, 1)."""

_MOST_EXACT_BITS = 4096
"""A power of a rational number that would be longer than this stays a power."""
_MOST_FLOAT_BITS = 1000
"""Exact roots are guessed in float64, which overflows at 1024 bits."""


class ScalarTerm:
    """A node of a formula's graph. Build it with the functions below, and compare it with `is`."""

    __slots__ = ("__weakref__", "args", "data", "op", "rank", "sign", "variable_mask")
    op: str
    """`number`, `variable`, `sum`, `product`, `choose`, a kind of constant, or the name of a function."""
    args: tuple[ScalarTerm, ...]
    data: Any
    """A number's value, a variable's (index, domain), a sum's (constant, weights), a product's exponents, or the
    function that gives a `computed` constant."""
    rank: int
    """A hash that is the same in every process. The arguments of sums and products are sorted by it."""
    sign: int
    """1 if the term is never negative, -1 if it is never positive, and 0 if its form shows neither or it is `ZERO`."""
    variable_mask: int
    """The set of its variables as a bitmask: bit k is set if variable k occurs. So it is 0 for a constant, and
    `a.variable_mask & b.variable_mask` tests whether two terms share a variable."""

    @property
    def index(self) -> int:
        """Of a variable: its number, which is also its bit in `variable_mask`."""
        index: int = self.data[0]
        return index

    @property
    def domain(self) -> Domain:
        """Of a variable: the set that it ranges over."""
        domain: Domain = self.data[1]
        return domain

    def __add__(self, other: ScalarTerm | Rational) -> ScalarTerm:
        return combine(((self, 1), (_term(other), 1)))

    def __sub__(self, other: ScalarTerm | Rational) -> ScalarTerm:
        return combine(((self, 1), (_term(other), -1)))

    def __rsub__(self, other: Rational) -> ScalarTerm:
        return combine(((self, -1),), other)

    def __neg__(self) -> ScalarTerm:
        return combine(((self, -1),))

    def __mul__(self, other: ScalarTerm | Rational) -> ScalarTerm:
        return multiply(((self, 1), (other, 1))) if isinstance(other, ScalarTerm) else combine(((self, other),))

    def __truediv__(self, other: ScalarTerm | Rational) -> ScalarTerm:
        return multiply(((self, 1), (_term(other), -1)))

    def __pow__(self, exponent: Rational) -> ScalarTerm:
        return multiply(((self, exponent),))

    __radd__, __rmul__ = __add__, __mul__


_TERMS: weakref.WeakValueDictionary[Any, ScalarTerm] = weakref.WeakValueDictionary()
_LOCK = threading.Lock()


def _make(op: str, args: tuple[ScalarTerm, ...], data: Any, numbers: Iterable[Rational], sign: int) -> ScalarTerm:
    """The one term with these parts, made if it is new. `numbers` stand for `data` in the term's identity."""
    # Doubled, because Python hashes -1 as it does -2.
    integers = tuple([part for value in numbers for part in (2 * value.numerator, value.denominator)])
    key = (op, args, integers)
    with _LOCK:
        term = _TERMS.get(key)
        if term is None:
            term = _TERMS[key] = ScalarTerm()
            term.op, term.args, term.data, term.sign = op, args, data, sign
            term.rank = hash((zlib.crc32(op.encode()), integers, *[arg.rank for arg in args]))
            term.variable_mask = 1 << data[0] if op == "variable" else mask_of(args)
    return term


def mask_of(terms: Iterable[ScalarTerm]) -> int:
    """The `variable_mask` of all the variables that occur in any of the terms."""
    mask = 0
    for term in terms:
        mask |= term.variable_mask
    return mask


def magnitude(value: Rational) -> Rational:
    return -value if value < 0 else value


def number(value: Rational) -> ScalarTerm:
    exact = value if type(value) is Fraction else Fraction(value)
    numerator = value.numerator
    sign = 1 if numerator > 0 else -1 if numerator < 0 else 0
    return _make("number", (), exact, (value,), sign)


def _term(value: ScalarTerm | Rational) -> ScalarTerm:
    return value if isinstance(value, ScalarTerm) else number(value)


ZERO, ONE = number(0), number(1)
PI = _make("pi", (), None, (), 1)
UNDEFINED = _make("undefined", (), None, (), 0)
_DOMAINS: tuple[Domain, ...] = ("real", "positive", "unit", "integer", "natural")


def variable(index: int, domain: Domain = "real") -> ScalarTerm:
    sign = int(domain not in ("real", "integer"))
    return _make("variable", (), (index, domain), (index, _DOMAINS.index(domain)), sign)


def computed(label: Sequence[Rational], ball: Callable[[], Any], sign: int = 0) -> ScalarTerm:
    """A constant that `ball()` gives at the working precision. Those with the same label are the same."""
    return _make("computed", (), ball, label, sign)


def summands(term: ScalarTerm) -> tuple[Rational, Sequence[tuple[ScalarTerm, Rational]]]:
    """Any term as (constant, [(part, weight), ...]). 3 + 2 x gives (3, [(x, 2)]), and x gives (0, [(x, 1)])."""
    if term.op == "sum":
        return term.data[0], list(zip(term.args, term.data[1], strict=True))
    return (term.data, ()) if term.op == "number" else (0, ((term, 1),))


def terms_of(total: ScalarTerm) -> list[ScalarTerm]:
    """The terms that add up to a sum, with their weights multiplied in: [2 x, 3] for 3 + 2 x."""
    constant, weighted = summands(total)
    terms = [part * weight for part, weight in weighted]
    return [*terms, number(constant)] if constant else terms


def factors(term: ScalarTerm) -> tuple[Rational, Sequence[tuple[ScalarTerm, Rational]]]:
    """Any term as (coefficient, [(base, power), ...]). 2 x / y gives (2, [(x, 1), (y, -1)])."""
    coefficient = 1
    if term.op == "sum" and len(term.args) == 1 and not term.data[0]:
        coefficient, term = term.data[1][0], term.args[0]
    if term.op == "product":
        return coefficient, list(zip(term.args, term.data, strict=True))
    return (term.data, ()) if term.op == "number" else (coefficient, ((term, 1),))


def _sorted(weights: Mapping[ScalarTerm, Rational]) -> tuple[tuple[ScalarTerm, ...], tuple[Rational, ...]]:
    """The terms whose weight is not 0 in their canonical order, and their weights."""
    terms = tuple(sorted([term for term, weight in weights.items() if weight], key=lambda term: term.rank))
    return terms, tuple([weights[term] for term in terms])


def combine(weighted: Iterable[tuple[ScalarTerm, Rational]], constant: Rational = 0) -> ScalarTerm:
    """The constant plus the sum of weight * term, with inner sums flattened and like terms collected."""
    weights: dict[ScalarTerm, Rational] = {}
    for term, weight in weighted:
        offset, parts = summands(term)
        if offset:
            constant += offset if weight == 1 else offset * weight
        for part, inner in parts:
            scaled = inner if weight == 1 else weight if inner == 1 else inner * weight
            weights[part] = weights[part] + scaled if part in weights else scaled
    args, kept = _sorted(weights)
    if not args:
        return number(constant)
    if not constant and kept == (1,):
        return args[0]
    if UNDEFINED in weights:
        return UNDEFINED
    return _make("sum", args, (constant, kept), (constant, *kept), _sign_of_sum(constant, args, kept))


def _sign_of_sum(constant: Rational, args: Sequence[ScalarTerm], weights: Sequence[Rational]) -> int:
    """1 or -1 if each term has that sign, or is at most 1 in size and outweighed by the constant; else 0.

    So 1 - u is not negative for u in (0, 1), nor is 2 + tanh x.
    """
    for side in (1, -1):
        least = constant if side == 1 else -constant
        for arg, weight in zip(args, weights, strict=True):
            if arg.sign * side * weight.numerator > 0:
                continue
            if not _is_below_one(arg):
                break
            least -= magnitude(weight)
        else:
            if least.numerator >= 0:
                return side
    return 0


def _is_below_one(term: ScalarTerm) -> bool:
    """Whether its form shows that |term| <= 1."""
    match term.op:
        case "variable":
            return term.domain == "unit"
        case "product":
            return all(power > 0 and _is_below_one(base) for base, power in zip(term.args, term.data, strict=True))
        case "exp":
            return term.args[0].sign < 0
        case _:
            return term.op in FUNCTIONS and FUNCTIONS[term.op].within_one == "<"


def total(terms: Iterable[ScalarTerm]) -> ScalarTerm:
    return combine((term, 1) for term in terms)


def product(terms: Iterable[ScalarTerm]) -> ScalarTerm:
    return multiply((term, 1) for term in terms)


def multiply(powers: Iterable[tuple[ScalarTerm, Rational]]) -> ScalarTerm:
    """The product of term^power, with equal bases merged and exponentials joined: x e^a x e^b is x^2 e^(a + b).

    Raises ZeroDivisionError for a negative power of 0.
    """
    coefficient: Rational = 1
    exponents: dict[ScalarTerm, Rational] = {}
    exponentials: list[tuple[ScalarTerm, Rational]] = []
    pending = list(powers)
    while pending:
        term, power = pending.pop()
        scale, parts = _raised(term, power)
        if scale != 1:
            coefficient *= scale
        for base, exponent in parts:
            if base.op == "exp":
                exponentials.append((base, exponent))
                continue
            if base in exponents:
                exponent += exponents.pop(base)
                if exponent.denominator == 1 and exponent and factors(base) != (1, ((base, 1),)):
                    # Roots have joined to a whole power, as in sqrt(x y) sqrt(x y), so the base can be taken apart.
                    pending.append((base, exponent))
                    continue
            exponents[base] = exponent
    # A lone exponential is kept as it is. Several are joined, and vanish if their arguments cancel.
    if len(exponentials) == 1 and exponentials[0][1] == 1:
        exponents[exponentials[0][0]] = 1
    elif exponentials and (argument := combine((base.args[0], power) for base, power in exponentials)) is not ZERO:
        exponents[_make("exp", (argument,), None, (), 1)] = 1
    if not coefficient:
        return ZERO
    if UNDEFINED in exponents:
        return UNDEFINED
    core = _product(*_sorted(exponents))
    return core if coefficient == 1 else combine(((core, coefficient),))


def _product(args: tuple[ScalarTerm, ...], exponents: tuple[Rational, ...]) -> ScalarTerm:
    """The node for bases that are merged and sorted already."""
    if not args or exponents == (1,):
        return args[0] if args else ONE
    sign = 1
    for base, exponent in zip(args, exponents, strict=True):
        if _is_odd(exponent):
            sign *= base.sign
    return _make("product", args, exponents, exponents, sign)


def _is_odd(exponent: Rational) -> bool:
    return exponent.denominator == 1 and exponent.numerator % 2 == 1


def _raised(term: ScalarTerm, power: Rational) -> tuple[Rational, Sequence[tuple[ScalarTerm, Rational]]]:
    """term^power as a coefficient and powers of bases, as `factors` gives them."""
    if not power:
        return 1, ()
    coefficient, parts = factors(term)
    if power == 1:
        return coefficient, parts
    if not coefficient:
        if power < 0:
            raise ZeroDivisionError
        return 0, ()
    if power.denominator == 1:
        return _whole_power(coefficient, parts, power)
    return _fractional_power(coefficient, parts, power)


def _whole_power(
    coefficient: Rational, parts: Sequence[tuple[ScalarTerm, Rational]], power: Rational
) -> tuple[Rational, Sequence[tuple[ScalarTerm, Rational]]]:
    """`_raised` for a whole power, which distributes over all factors. An even power of |x| is that power of x."""
    scale, raised = _rational_power(coefficient, power)
    for base, exponent in parts:
        if exponent.denominator != 1 and (exponent * power).denominator == 1:
            base_scale, base_powers = _raised(base, exponent * power)
            scale *= base_scale
            raised.extend(base_powers)
        else:
            drops_bars = base.op == "abs" and exponent.denominator == 1 and exponent * power % 2 == 0
            raised.append((base.args[0] if drops_bars else base, exponent * power))
    return scale, raised


def _fractional_power(
    coefficient: Rational, parts: Sequence[tuple[ScalarTerm, Rational]], power: Rational
) -> tuple[Rational, Sequence[tuple[ScalarTerm, Rational]]]:
    """`_raised` for a root, which distributes only over factors of known sign: sqrt(4 x^2 y z) is 2 |x| sqrt(y z)."""
    scale, raised = _rational_power(magnitude(coefficient), power)
    of_unknown_sign = [(base, exponent) for base, exponent in parts if _is_odd(exponent) and not base.sign]
    sign = 1 if coefficient > 0 else -1
    for base, exponent in parts:
        if (base, exponent) in of_unknown_sign:
            continue
        if _is_odd(exponent):
            sign *= base.sign
        size = absolute(base) if exponent.denominator == 1 and base.sign <= 0 else base
        # The modulus of a negative function is -1 times it, which cannot be taken apart again.
        if size is base or factors(size)[1] == ((base, 1),):
            raised.append((size, exponent * power))
        else:
            base_scale, base_powers = _raised(size, exponent * power)
            scale *= base_scale
            raised.extend(base_powers)
    if of_unknown_sign:
        raised.append((multiply(of_unknown_sign) * sign, power))
    elif sign < 0:
        raised.append((UNDEFINED, 1))
    return scale, raised


def _rational_power(base: Rational, power: Rational) -> tuple[Rational, list[tuple[ScalarTerm, Rational]]]:
    """base^power as a coefficient and what stays a power: 4^(1/2) gives (2, []), and 2^(1/2) gives (1, [(2, 1/2)])."""
    if base == 1:
        return 1, []
    bits = max(base.numerator.bit_length(), base.denominator.bit_length())
    if base == -1 or bits * magnitude(power) <= _MOST_EXACT_BITS:
        if power.denominator == 1:
            return Fraction(base) ** power.numerator, []
        if bits < _MOST_FLOAT_BITS:
            root = Fraction(*(round(part ** (1 / power.denominator)) for part in base.as_integer_ratio()))
            if power.denominator <= bits and root**power.denominator == base:
                return root**power.numerator, []
    return -1 if base < 0 and _is_odd(power) else 1, [(number(magnitude(base)), power)]


def absolute(term: ScalarTerm) -> ScalarTerm:
    """|term|, taken factor by factor. |a - b| and |b - a| come out as the same term."""
    if term.sign or term is ZERO:
        return term if term.sign >= 0 else -term
    coefficient, parts = factors(term)
    if parts == ((term, 1),):
        leads_with_minus = term.op == "sum" and term.data[1][0] < 0
        return _make("abs", (-term if leads_with_minus else term,), None, (), 1)
    sizes = ((absolute(base) if _is_odd(power) else base, power) for base, power in parts)
    return multiply(sizes) * magnitude(coefficient)


def exp(argument: ScalarTerm) -> ScalarTerm:
    """The exponential, with logarithms of positive terms taken out: exp(2 log x + y) is x^2 exp(y)."""
    constant, parts = summands(argument)
    powers = [(part.args[0], weight) for part, weight in parts if part.op == "log" and part.args[0].sign > 0]
    if powers:
        rest = [(part, weight) for part, weight in parts if part.op != "log" or part.args[0].sign <= 0]
        return multiply([*powers, (exp(combine(rest, constant)), 1)])
    return ONE if argument is ZERO else _make("exp", (argument,), None, (), 1)


def log(argument: ScalarTerm) -> ScalarTerm:
    """The logarithm. That of a positive product is the sum of its factors' logarithms."""
    if argument.op == "exp":
        return argument.args[0]
    if argument.sign < 0:
        return UNDEFINED
    coefficient, parts = factors(argument)
    if not parts or parts == ((argument, 1),) or argument.sign == 0:
        return ZERO if argument is ONE else raw("log", argument)
    logs = [(log(absolute(base) if power.denominator == 1 else base), power) for base, power in parts]
    return combine([*logs, (log(number(magnitude(coefficient))), 1)])


def choose(switch: ScalarTerm, below: ScalarTerm, at: ScalarTerm, above: ScalarTerm) -> ScalarTerm:
    """One of three values, by the sign of `switch`."""
    if switch.op == "number":
        return (below, at, above)[switch.sign + 1]
    if below is at is above:
        return at
    signs = {branch.sign for branch in (below, at, above) if branch is not ZERO and branch is not UNDEFINED}
    return _make("choose", (switch, below, at, above), None, (), signs.pop() if len(signs) == 1 else 0)


def raw(op: str, *args: ScalarTerm, sign: int = 0) -> ScalarTerm:
    """The operation as it stands, without any simplification. The caller vouches for `sign`."""
    return _make(op, args, None, (), sign)


def apply(name: str, *args: ScalarTerm) -> ScalarTerm:
    """A call of a function of the table, of `cospi` (x -> cos(pi x)) or of `rgamma` (1 over gamma).

    It is a number where the table knows the exact value, and otherwise has the sign that the table can show.
    """
    if name in _CONSTRUCTORS:
        return _CONSTRUCTORS[name](*args)
    first = args[0]
    if UNDEFINED in args:
        return UNDEFINED
    # A whole multiple of pi / 2.
    if name in ("sin", "cos") and factors(first)[1] == ((PI, 1),) and (quarters := 2 * factors(first)[0]) % 1 == 0:
        at_quarter_turns = (0, 1, 0, -1) if name == "sin" else (1, 0, -1, 0)
        return number(at_quarter_turns[int(quarters) % 4])
    if name == "cospi" and first.op == "number" and first.data.denominator == 1:
        return number(-1 if first.data % 2 else 1)
    # `cospi` and `rgamma` have no row.
    if (row := FUNCTIONS.get(name)) is None:
        return raw(name, *args, sign=int(name == "rgamma" and first.sign > 0))
    exact = row.exact if all(arg.op == "number" for arg in args) else None
    if exact is not None and (known := exact(*(arg.data for arg in args))) is not None:
        return number(known)
    if row.positive_if is not None:
        return raw(name, *args, sign=int(all(part.sign > 0 for part in row.positive_if(*args))))
    return raw(name, *args, sign=first.sign if row.sign == "the argument's" else int(row.sign is not None))


_CONSTRUCTORS: Mapping[str, Callable[..., ScalarTerm]] = {"exp": exp, "log": log, "abs": absolute, "choose": choose}


def with_args(term: ScalarTerm, args: Sequence[ScalarTerm]) -> ScalarTerm:
    """The same operation on other arguments."""
    if all(new is old for new, old in zip(args, term.args, strict=True)):
        return term
    if term.op == "sum":
        return combine(zip(args, term.data[1], strict=True), term.data[0])
    if term.op != "product":
        return apply(term.op, *args)
    try:
        return multiply(zip(args, term.data, strict=True))
    except ZeroDivisionError:
        return UNDEFINED
