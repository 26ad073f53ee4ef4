r"""A tree as a textbook sets it: fractions, |A|, \log x, e^x, \sigma^4, and the added terms first.

The printer is unambiguous whatever is declared, and pays for that in brackets. Here a piece of finished text takes the
place of a subtree, as a symbol of that name. The caller reads the result back, to see that it still means the same.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.simplify.arrays import ENTRYWISE_POWER, with_whole_arrays
from eqcheck.symbolic.simplify.length import is_written_negative, length
from eqcheck.symbolic.simplify.terms import base_and_exponent, factors_of, is_form
from eqcheck.symbolic.tree.build import mul, neg, power, scalars_and_chain, where
from eqcheck.symbolic.tree.nodes import (
    MINUS_ONE,
    ONE,
    TWO,
    Add,
    Apply,
    Call,
    Cases,
    Constant,
    Entry,
    Expr,
    Filled,
    Fold,
    Identity,
    Kind,
    Mul,
    Number,
    Pow,
    Symbol,
    Transpose,
    call,
)
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import free_names, map_children, subtrees

_LONGEST_NUMERATOR_OVER_A_NUMBER = 8
"""A longer one is written after the fraction 1/2."""
_LONGEST_LEADING_DENOMINATOR = 4
"""Up to this length it is written as 1/n before a long numerator."""
_LONGEST_EXPONENT_OF_E = 12
_LONGEST_LEADING_TERM = 8
"""In a sum, terms up to this length come first."""
_TALL = (r"\frac", r"\sum", r"\prod", r"\int", r"\begin")
_WRITTEN_BARE = ("log", "sin", "cos", "tan", "sinh", "cosh", "tanh")
"""These take a single name without brackets."""
_SELF_CONTAINED = ("abs", "gamma", "beta", "multigamma", "normal_cdf")


def typeset(value: Expr, declared: Collection[str] = ()) -> str:
    """The value in LaTeX. `declared` has the names in scope, as e^x and I must be avoided if e or I is one of them."""
    return latex(_Layout(declared, free_names(value)).of(with_whole_arrays(value)))


class _Layout:
    """Rewrites a tree so that the printer sets it well. The result is for printing only."""

    def __init__(self, declared: Collection[str], used: Collection[str]) -> None:
        self.declared, self.names = declared, {*declared, *used}

    def of(self, node: Expr) -> Expr:
        """Lay out an expression that nothing follows in its term."""
        flat = mul(node)
        return self._product(flat) if isinstance(flat, Mul | Pow) else self._last(flat)

    def _last(self, factor: Expr) -> Expr:
        r"""Lay out the last factor of a term, where a function may go without brackets, as in a \log x."""
        if isinstance(factor, Call) and factor.name in _WRITTEN_BARE:
            arg = self.of(factor.args[0])
            is_name = isinstance(factor.args[0], Symbol | Entry | Constant) or _is_whole_number(arg)
            is_closed = isinstance(factor.args[0], Call) and factor.args[0].name in ("det", *_SELF_CONTAINED)
            if is_name or (factor.name == "log" and (is_closed or _is_fraction(arg))):
                return _piece(rf"\{factor.name} {latex(arg)}", factor)
        return self._factor(factor)

    def _factor(self, node: Expr) -> Expr:
        """Lay out a node that other factors may follow, such as an indicator, a sum, a determinant or a norm."""
        if isinstance(node, Cases) and len(tests := node.branches[0].conditions) == 1 and node == where(ONE, *tests):
            return _piece(rf"\mathbb{{1}}[{latex(map_children(tests[0], self.of))}]", node)
        match node:
            case Add(terms):
                # I needs no size if another term shows it, unless a bare I would be read as a name.
                has_size = "I" not in self.names and not all(map(_is_multiple_of_identity, terms))
                parts = map(self.of, sorted(terms, key=lambda term: _place(term, terms)))
                return Add(tuple(map(_ones_without_size, map(_without_size, parts)) if has_size else parts))
            case Mul():
                return self.of(node)
            case Pow(base, exponent):
                return self._power(base, exponent)
            # Bars for a determinant, unless bars would then stand inside bars.
            case Call("det", (arg,)) if not any(
                isinstance(n, Call) and n.name in ("abs", "det") for n in subtrees(arg)
            ):
                inside = self.of(arg)
                # The printer has two pairs of bars, of which only the first grows.
                return call("abs" if _is_tall(latex(inside)) else "count", inside)
            case Apply(name, (base, exponent)) if name == ENTRYWISE_POWER:
                text = latex(self.of(base))
                if not isinstance(base, Symbol):
                    text = rf"\left({text}\right)" if _is_tall(text) else f"({text})"
                return _piece(rf"{text}^{{\odot {latex(exponent)}}}", node)
            case Filled(1, (rows, columns)) if rows == ONE:
                return Transpose(Filled(1, (columns, ONE)))
            case Call("abs", (Call("det", (arg,)),)):
                return call("abs", call("det", self.of(arg)))
            case Call("norm", (arg,)) if ONE in shape(arg):
                text = latex(self.of(arg))
                return _piece(rf"\left\| {text} \right\|" if _is_tall(text) else rf"\|{text}\|", node)
            case Call("exp", (arg,)) if "e" not in self.names and length(arg) <= _LONGEST_EXPONENT_OF_E:
                text = latex(self.of(arg))
                if not _is_tall(text):
                    return _piece("e" if arg == ONE else f"e^{{{text}}}", node)
        return map_children(node, self.of)

    def _power(self, base: Expr, exponent: Expr) -> Expr:
        r"""Lay out a power: \sigma^4 for the square of a name \sigma^2, A^{-\top}, and x_i^2 without brackets."""
        if isinstance(base, Symbol) and base.name.endswith("^2") and isinstance(exponent, Number):
            root = Symbol(base.name.removesuffix("^2"), Kind.POSITIVE, indices=base.indices)
            return power(root, mul(TWO, exponent))
        if isinstance(base, Transpose) and exponent == MINUS_ONE:
            return _piece(latex(Transpose(self._factor(base.arg))).removesuffix(r"\top") + r"{-\top}", base)
        if exponent == ONE:
            return self._factor(base)
        is_norm = isinstance(base, Call) and base.name == "norm"
        if (is_norm or isinstance(base, Entry)) and _is_whole_number(exponent):
            return _piece(f"{latex(self._factor(base))}^{{{latex(exponent)}}}", base)
        return Pow(
            self.of(base) if isinstance(base, Pow) else self._factor(base),
            exponent if isinstance(exponent, Number) else self.of(exponent),
        )

    def _product(self, product: Expr) -> Expr:
        r"""Lay out a product, with its divisors as one fraction.

        Scalars go above the line, unless they are long and the divisor is a number. A lone sum, or a chain of matrices,
        follows a short divisor as in \frac{1}{n} \sum_i x_i. Matrices go above the line only if no scalar is there.
        """
        scalars = [factor for factor in factors_of(product) if is_scalar(factor)]
        matrices = [factor for factor in factors_of(product) if not is_scalar(factor)]
        # A last scalar product, such as x'Ax, is set like a chain of matrices.
        if not matrices and scalars and is_form(scalars[-1]):
            matrices = list(factors_of(scalars.pop()))
        chain = [self._factor(factor) for factor in matrices]
        chain = [_ones_without_size(letter) for letter in chain] if len(set(map(type, matrices))) > 1 else chain
        above, below = _above_and_below(scalars)
        denominator = self._joined(below)
        is_number = all(isinstance(factor, Number) for factor in below)
        has_short_denominator = sum(map(length, below)) <= _LONGEST_LEADING_DENOMINATOR
        fits_above_line = not chain and (not is_number or sum(map(length, above)) <= _LONGEST_NUMERATOR_OVER_A_NUMBER)
        if not below:
            parts = [*map(self._factor, above), *chain] if chain else [self._joined(above)]
        elif fits_above_line and not (has_short_denominator and len(above) == 1 and isinstance(above[0], Fold)):
            parts = [_fraction(self._joined(above), denominator)]  # \frac{a}{b}
        elif not above and len(chain) == 1 and not (has_short_denominator and isinstance(chain[0], Fold | Add)):
            parts = [_fraction(chain[0], denominator)]  # \frac{A}{b}
        elif not above and chain and not has_short_denominator:
            parts = [_fraction(self._side_by_side(chain), denominator)]  # \frac{A B}{a long divisor}
        elif is_number or fits_above_line:
            numbers: list[Expr] = [factor for factor in above if isinstance(factor, Number)]
            non_numbers: list[Expr] = [factor for factor in above if not isinstance(factor, Number)]
            others = [*map(self._factor, non_numbers), *chain] if chain else _factors(self._joined(non_numbers))
            parts = [_fraction(self._joined(numbers), denominator), *others]  # \frac{1}{n} \sum_i x_i
        else:
            parts = [_fraction(self._joined(above), denominator), *chain]  # \frac{a}{b} A
        parts = [MINUS_ONE, *parts] if is_written_negative(product) else parts
        return self._side_by_side(parts)

    def _joined(self, factors: list[Expr]) -> Expr:
        if not factors:
            return ONE
        return self._side_by_side([*map(self._factor, factors[:-1]), self._last(factors[-1])])

    def _side_by_side(self, parts: list[Expr]) -> Expr:
        flat = tuple(self._without_dot(factor) for part in parts for factor in _factors(part))
        return Mul(flat) if len(flat) > 1 else flat[0]

    def _without_dot(self, factor: Expr) -> Expr:
        """The factor in a form after which the printer puts no dot.

        It puts one after a real name or a trace, lest they take the next factor as their argument.
        """
        match factor:
            case Symbol(name, Kind.REAL) if name in self.declared:
                return replace(factor, kind=Kind.POSITIVE)
            case Pow(Symbol() as base, exponent):
                return Pow(self._without_dot(base), exponent)
            case Call("trace"):
                return _piece(latex(factor), factor)
        return factor


def _above_and_below(scalars: list[Expr]) -> tuple[list[Expr], list[Expr]]:
    """The factors on each side of the line, without the sign. A power by -a goes below a divisor or a Γ."""
    pairs = [base_and_exponent(factor) for factor in scalars if not isinstance(factor, Number)]
    has_fraction = any(
        (isinstance(exponent, Number) and exponent.value < 0) or (isinstance(base, Call) and base.name == "gamma")
        for base, exponent in pairs
    )
    number = mul(*(factor for factor in scalars if isinstance(factor, Number)))
    assert isinstance(number, Number)
    above, below = [mul(abs(number.value.numerator))], [mul(number.value.denominator)]
    for base, exponent in pairs:
        if has_fraction and is_written_negative(exponent):
            below.append(power(base, neg(exponent)))
        else:
            above.append(power(base, exponent))
    return [factor for factor in above if factor != ONE], [factor for factor in below if factor != ONE]


def _place(term: Expr, terms: tuple[Expr, ...]) -> tuple[bool, int]:
    """The key that orders a sum: added terms first, short ones before long ones, and a number or λ I last.

    A 1 leads, as in 1 + x^2, unless it follows a name: n + 1.
    """
    if term == ONE and not any(isinstance(summand, Symbol) for summand in terms):
        return False, -1
    is_last = isinstance(term, Number) or (isinstance(term, Mul) and isinstance(term.factors[-1], Identity))
    if is_last:
        return is_written_negative(term), 2
    return is_written_negative(term), 1 if length(term) > _LONGEST_LEADING_TERM else 0


def _piece(text: str, of: Expr) -> Symbol:
    """Finished text as a symbol with the shape of `of`. It is positive so that the printer puts no dot after it."""
    return Symbol(text, Kind.POSITIVE, shape(of))


def _is_tall(text: str) -> bool:
    return any(command in text for command in _TALL)


def _is_whole_number(expr: Expr) -> bool:
    return isinstance(expr, Number) and expr.value.denominator == 1 and expr.value > 0


def _is_multiple_of_identity(term: Expr) -> bool:
    return all(isinstance(letter, Identity) for letter in scalars_and_chain(term)[1])


def _without_size(term: Expr) -> Expr:
    """The term with a bare I for its identity, in a sum whose other terms show the size."""
    if isinstance(term, Identity):
        return _piece("I", term)
    return Mul(tuple(map(_without_size, term.factors))) if isinstance(term, Mul) else term


def _ones_without_size(factor: Expr) -> Expr:
    """A vector of ones without its size, for where a neighbouring matrix shows it."""
    match factor:
        case Filled(1, (_, columns)) if columns == ONE:
            return _piece(r"\mathbf{1}", factor)
        case Transpose(Filled(1)):
            return _piece(r"\mathbf{1}^\top", factor)
    return factor


def _factors(expr: Expr) -> tuple[Expr, ...]:
    return expr.factors if isinstance(expr, Mul) and not _is_fraction(expr) else (expr,)


def _fraction(above: Expr, below: Expr) -> Expr:
    return Mul((above, Pow(below, MINUS_ONE)))


def _is_fraction(expr: Expr) -> bool:
    match expr:
        case Mul((above, Pow(below, exponent))):
            return exponent == MINUS_ONE and above != MINUS_ONE and is_scalar(below)
    return False
