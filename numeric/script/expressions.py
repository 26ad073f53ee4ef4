"""A tree as a Python expression over SymPy's exact numbers and matrices, written as the formula is."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from fractions import Fraction
from typing import TypeGuard, cast

from eqcheck.numeric.evaluation import value_at
from eqcheck.numeric.evaluation.evaluator import is_endless, is_lifted
from eqcheck.numeric.evaluation.spectra import FUNCTIONS_OF_SPECTRA
from eqcheck.numeric.point import Point, StandIn
from eqcheck.symbolic.errors import Error, Unsupported
from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.tree import nodes as n
from eqcheck.symbolic.tree.analytic import is_analytic
from eqcheck.symbolic.tree.evident import is_whole
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import free_names, subtrees, varied_symbol


class Precedence(IntEnum):
    """How tightly a piece of code holds together."""

    SUM = 1
    PRODUCT = 2
    POWER = 3
    ATOM = 4


_SYMPY_NAME = re.compile(r"\bsympy\.(\w+)")
SYMPY_NAMES = frozenset(
    """Add And Dummy Eq Float I ImmutableMatrix Integer Integral Matrix MatrixBase Mul Ne Order Piecewise Range
    Rational Rel Sum Symbol eye lambdify limit nan ones oo pi prod solve sqrt
    sympify zeros""".split()
).union(
    (row.sympy for row in FUNCTIONS.values() if row.sympy and not (row.definition or row.code.sympy)),
    *(_SYMPY_NAME.findall(row.code.sympy or "") for row in FUNCTIONS.values()),
)
"""All that a script may import from SymPy."""

_CONSTANTS = {"pi": "pi", "i": "I", "infinity": "oo"}
_LARGEST_EXACT_ARGUMENT = 10_000
_LARGEST_EXPONENT = 10**60
_ENTRY_RANGES = {n.Kind.POSITIVE: "0, oo", n.Kind.NONNEGATIVE: "0, oo", n.Kind.REAL: "-oo, oo"}
_COUNTING_RANGES = {n.Kind.NATURAL: "0, oo", n.Kind.DIMENSION: "1, oo", n.Kind.INTEGER: "-oo, oo"}

_Code = tuple[str, Precedence]


@dataclass(frozen=True)
class ScriptWriter:
    """Writes expressions over the names of a witness's script, and the helpers of `runtime`."""

    names: Mapping[str, str]
    point: Point
    shared: Mapping[n.Expr, str]
    """Subexpressions that have been given a name."""
    bound: frozenset[str] = frozenset()
    """The names that an enclosing sum, integral or lambda binds."""
    symbolic: bool = False
    """Whether some names stand for SymPy symbols here, so that a condition cannot be decided yet."""

    def code(self, expr: n.Expr, at_least: Precedence = Precedence.SUM) -> str:
        """The expression as Python, in brackets if it holds together less tightly than `at_least`."""
        if expr in self.shared and self.bound.isdisjoint(free_names(expr)):
            return self.shared[expr]
        text, precedence = self._arithmetic(expr) or (self._atom(expr), Precedence.ATOM)
        return text if precedence >= at_least else f"({text})"

    def exact(self, expr: n.Expr, at_least: Precedence = Precedence.SUM) -> str:
        """As `code`, but never one of Python's own integers, which would divide into floats."""
        return f"Integer({self.code(expr)})" if _is_python_integer(expr) else self.code(expr, at_least)

    def matrix(self, expr: n.Expr) -> str:
        return f"Matrix([{self.code(expr)}])" if is_scalar(expr) else self.code(expr, Precedence.ATOM)

    def _is_huge(self, expr: n.Expr, limit: int = _LARGEST_EXACT_ARGUMENT) -> bool:
        """Whether its value at the point is above `limit`, so that its factorial, or a power by it, is too long."""
        if not free_names(expr) <= self.point.values.keys() - self.bound or any(map(is_analytic, subtrees(expr))):
            return False
        try:
            return bool(abs(value_at(expr, self.point, 3)) > limit)
        except Error:
            return False

    def _comma_separated(self, items: Sequence[n.Expr]) -> str:
        return ", ".join(map(self.code, items))

    def _inside(self, *variables: n.Symbol, symbolic: bool = True) -> ScriptWriter:
        bound = self.bound.union(variable.name for variable in variables)
        return replace(self, bound=bound, symbolic=self.symbolic or symbolic)

    def _lambda(self, variable: n.Symbol, body: n.Expr, symbolic: bool = True) -> str:
        """The body as a function of the variable. For a member of a family, that member alone is replaced."""
        name, text = self.names[variable.name], self._inside(variable, symbolic=symbolic).code(body)
        if not variable.indices:
            return f"lambda {name}: {text}"
        key = self._comma_separated(variable.indices)
        return f"lambda _member: (lambda {name}: {text})({{**{name}, ({key}): _member}})"

    def _arithmetic(self, expr: n.Expr) -> _Code | None:
        """The code and the precedence of a number, a sum, a product or a power, and None for other nodes."""
        match expr:
            case n.Number(value):
                has_minus_sign = value < 0 and value.denominator == 1
                return number_code(value), Precedence.PRODUCT if has_minus_sign else Precedence.ATOM
            case n.Add(terms):
                first, *others = (self.code(term, Precedence.PRODUCT) for term in terms)
                return first + "".join(f" - {t[1:]}" if t[0] == "-" else f" + {t}" for t in others), Precedence.SUM
            case n.Mul(factors):
                return self._product(factors), Precedence.PRODUCT
            case n.Pow(base, n.HALF) if is_scalar(base):
                return f"sqrt({self.code(base)})", Precedence.ATOM
            case n.Pow(base, exponent) if is_scalar(base) and self._is_huge(exponent):
                if self._is_huge(exponent, _LARGEST_EXPONENT):
                    raise Unsupported("a script cannot compute a power with so large an exponent")
                return f"decimal({self.code(base)}, 80)**{self.code(exponent, Precedence.ATOM)}", Precedence.POWER
            case n.Pow(base, exponent) if is_scalar(base) or _is_python_integer(exponent):
                return f"{self.exact(base, Precedence.ATOM)}**{self.code(exponent, Precedence.ATOM)}", Precedence.POWER
            case _:
                return None

    def _product(self, factors: tuple[n.Expr, ...]) -> str:
        """Reciprocals are written as divisions. A 1 x 1 product of matrices is taken out of its matrix by `[0]`."""
        if factors[0] == n.MINUS_ONE and len(factors) > 1:
            return "-" + self.code(factors[1] if len(factors) == 2 else n.Mul(factors[1:]), Precedence.PRODUCT)
        matrices = tuple(factor for factor in factors if not is_scalar(factor))
        if matrices and is_scalar(n.Mul(factors)):
            inner = "*".join(self.code(factor, Precedence.POWER) for factor in matrices)
            return "*".join([*(self.code(f, Precedence.POWER) for f in factors if is_scalar(f)), f"({inner})[0]"])
        below = [factor.base for factor in factors if _is_reciprocal(factor)]
        above = [factor for factor in factors if not _is_reciprocal(factor)]
        text = "*".join(self.code(factor, Precedence.POWER) for factor in above) or "1"
        if below and all(map(_is_python_integer, (*above, below[0]))):  # Python would make 1/3 a float.
            text = f"Integer({text})"
        return text + "".join(f"/{self.code(factor, Precedence.POWER)}" for factor in below)

    def _atom(self, expr: n.Expr) -> str:
        """The code for a node that never needs brackets: a name, a call or an indexed value."""
        match expr:
            case n.Constant(name):
                return _CONSTANTS[name]
            case n.Symbol(name, indices=indices):
                return self.names[name] + (f"[{self._comma_separated(indices)}]" if indices else "")
            case n.Identity(size):
                return "1" if is_scalar(expr) else f"eye({self.code(size)})"
            case n.Filled(value):
                return (
                    str(value)
                    if is_scalar(expr)
                    else f"{'ones' if value else 'zeros'}({self._comma_separated(shape(expr))})"
                )
            case n.Selection(pattern):
                return f"selection({self.matrix(pattern)})"
            case n.Pow(base, exponent):  # Of a matrix: the power of a scalar may need brackets.
                return f"matrix_power({self.code(base)}, {self.code(exponent)})"
            case n.Transpose(arg):
                return self.code(arg, Precedence.ATOM) + ("" if is_scalar(arg) else ".T")
            case n.Entry(arg, row, column):
                return f"{self.matrix(arg)}[{self._from_zero(row, column)}]"
            case n.Blocks(rows):
                listed = "[" + ", ".join(f"[{self._comma_separated(row)}]" for row in rows) + "]"
                function = "Matrix" if all(is_scalar(block) for row in rows for block in row) else "blocks"
                return f"{function}({listed})" + ("[0]" if is_scalar(expr) else "")
            case n.Call():
                return self._call(expr)
            case n.Apply(name, args, _, order):
                function = self.names[name]
                for _ in range(order):
                    function = f"(lambda _at: derivative({function}, _at))"
                # A function of one scalar is applied to a square matrix as a whole, as in exp(A).
                if is_lifted(expr) and len(cast("StandIn", self.point.values[name]).parameters) == 1:
                    return f"matrix_function({function}, {self.code(args[0])})"
                # A stand-in takes a vector or a matrix entry by entry.
                return f"{function}({', '.join(self.exact(a) if is_scalar(a) else '*' + self.matrix(a) for a in args)})"
            case n.Cases(branches):
                return self._cases(branches, is_scalar(expr))
            case _:
                return self._calculus(expr)

    def _from_zero(self, *indices: n.Expr) -> str:
        return ", ".join(str(i.value - 1) if isinstance(i, n.Number) else f"{self.code(i)} - 1" for i in indices)

    def _entry_if_scalar(self, matrix: str, expr: n.Expr) -> str:
        return f"{matrix}[0]" if is_scalar(expr) else matrix

    def _call(self, expr: n.Call) -> str:
        """A function of the table: by its definition, by a helper of `runtime`, or by SymPy's name for it."""
        row = FUNCTIONS[expr.name]
        if row.definition is not None:
            return self.code(row.definition(*expr.args), Precedence.ATOM)
        if row.lifts is not None:
            return self._entry_if_scalar(f"matrix_function({row.lifts}, {self.code(expr.args[0])})", expr)
        if expr.name in FUNCTIONS_OF_SPECTRA and expr.name != "rank":
            text = f"{expr.name}({self.matrix(expr.args[0])})"
            return self._entry_if_scalar(text, expr) if row.gives_matrix else text
        if row.code.sympy is not None:
            args = (
                self.code(arg, Precedence.PRODUCT) if row.takes == "scalars" else self.matrix(arg) for arg in expr.args
            )
            text = _SYMPY_NAME.sub(r"\1", row.code.sympy).format(*args)
            return self._entry_if_scalar(text, expr) if row.gives_matrix else text
        if row.sympy is None:
            raise Unsupported(f"SymPy has no {expr.name}")
        if any(map(self._is_huge, expr.args)):
            return f"{row.sympy}({', '.join(f'decimal({self.code(arg)}, 80)' for arg in expr.args)})"
        return f"{row.sympy}({self._comma_separated(expr.args)})"

    def _cases(self, branches: tuple[n.Branch, ...], scalar: bool) -> str:
        """A `Piecewise` where the conditions may hold symbols, and otherwise Python's conditional expression."""
        if self.symbolic and scalar:
            pieces = (f"({self.code(b.value)}, And({', '.join(map(self._test, b.conditions))}))" for b in branches)
            return f"Piecewise({', '.join(pieces)})".replace("And()", "True")
        text = "nan"
        for branch in reversed(branches):
            tests = " and ".join(map(self._test, branch.conditions))
            text = self.exact(branch.value) + (f" if {tests} else {text}" if tests else "")
        return f"({text})"

    def _test(self, relation: n.Relation) -> str:
        left, right = self.code(relation.left), self.code(relation.right)
        function = {"=": "Eq", "!=": "Ne"}.get(relation.operator)
        return f"{function}({left}, {right})" if function else f"{left} {relation.operator} {right}"

    def _calculus(self, expr: n.Expr) -> str:
        """The code for a node that binds a variable, or for an O(...) term."""
        match expr:
            case n.Fold():
                return self._fold(expr)
            case n.Derivative(body, by):
                symbol = varied_symbol(by)
                entry = f", ({self._from_zero(by.row, by.column)})" if isinstance(by, n.Entry) else ""
                step = ", step=Rational(1, 10**15)" if is_numerical(body) else ""
                function = self._lambda(symbol, body, symbolic=not step)
                return f"derivative({function}, {self.code(symbol)}{entry}{step})"
            case n.At(body, variable, value):
                return f"({self._lambda(variable, body, symbolic=False)})({self.exact(value)})"
            case n.Limit(body, variable, point, side):
                direction = "-" if side < 0 else "+"
                return f"limit_of({self._lambda(variable, body)}, {self.code(point)}, '{direction}')"
            case n.BigO(variable, power):
                order = f"Order({self.code(variable)}**{power})"
                return order if is_scalar(expr) else f"({order}*ones({self._comma_separated(shape(expr))}))"
            case n.Integral():
                return self._integral(expr)
            case _:
                raise Unsupported(f"a script cannot compute this {type(expr).__name__.lower()}")

    def _fold(self, fold: n.Fold) -> str:
        """A finite sum or product as a comprehension, and an infinite one by `series` or `term_by_term`."""
        if isinstance(fold.within, n.Range) and is_endless(fold.within):
            ends = self._comma_separated((fold.within.lower, fold.within.upper))
            is_indexed = any(isinstance(part, n.Symbol) and part.indices for part in subtrees(fold.body))
            if fold.operator == "sum" and (is_indexed or not all(map(is_scalar, _expressions_in(fold.body)))):
                term = self._lambda(fold.variable, fold.body, symbolic=False)
                return f"term_by_term({term}, {self.code(fold.within.lower)})"
            if fold.operator == "sum":
                return f"series({self._lambda(fold.variable, fold.body)}, {ends})"
            return f"exp(series({self._lambda(fold.variable, n.call('log', fold.body))}, {ends}))"
        if isinstance(fold.within, n.Range):
            members = f"Range({self.code(fold.within.lower)}, {self.code(fold.within.upper)} + 1)"
        else:
            members = self.code(fold.within)
        body = self._inside(fold.variable, symbolic=False).code(fold.body)
        terms = f"[{body} for {self.names[fold.variable.name]} in {members}]"
        if is_scalar(fold):
            return f"{'Add' if fold.operator == 'sum' else 'Mul'}(*{terms})"
        if fold.operator == "sum":
            return f"sum({terms}, zeros({self._comma_separated(shape(fold))}))"
        return f"prod({terms}, eye({self.code(shape(fold)[0])}))"

    def _integral(self, outer: n.Integral) -> str:
        """A sum for a discrete variable, `integral` for one scalar, and `multiple_integral` for any more."""
        variable = outer.variable
        if variable.kind in n.DISCRETE and is_scalar(variable):
            if outer.within is not None:
                return self._fold(n.Fold("sum", outer.body, variable, outer.within))
            return f"series({self._lambda(variable, outer.body)}, {_COUNTING_RANGES[variable.kind]})"
        nest = [outer]
        while isinstance(body := nest[-1].body, n.Integral) and body.variable.kind not in n.DISCRETE:
            nest.append(body)
        if len(nest) == 1 and is_scalar(variable):
            return f"integral({self._lambda(variable, body)}, {self._ends(outer)})"
        if any(integral.variable.indices for integral in nest):
            raise Unsupported("a script cannot integrate over a family")
        inside = self._inside(*(integral.variable for integral in nest))
        names = [self.names[integral.variable.name] for integral in nest]
        regions = [f"lambda {', '.join(names[:k])}: {inside._region(integral)}" for k, integral in enumerate(nest)]
        return f"multiple_integral(lambda {', '.join(names)}: {inside.code(body)}, {', '.join(regions)})"

    def _ends(self, integral: n.Integral) -> str:
        if integral.within is not None:
            return f"{self.exact(integral.within.lower)}, {self.exact(integral.within.upper)}"
        if integral.variable.kind not in _ENTRY_RANGES:
            raise Unsupported(f"a script cannot integrate over a {integral.variable.kind.value} variable")
        return _ENTRY_RANGES[integral.variable.kind]

    def _region(self, integral: n.Integral) -> str:
        """The call that lays out the variable's range in unconstrained coordinates, for `multiple_integral`."""
        kind, size = integral.variable.kind, shape(integral.variable)
        if kind is n.Kind.SIMPLEX:
            return f"simplex({self.code(size[0])})"
        if kind in n.SYMMETRIC or kind is n.Kind.LOWER:
            return f"structured('{kind.value}', {self.code(size[0])})"
        if size == n.SCALAR:
            return f"between({self._ends(integral)})"
        return f"between({self._ends(integral)}, [{self._comma_separated(size)}])"


def _is_reciprocal(factor: n.Expr) -> TypeGuard[n.Pow]:
    return isinstance(factor, n.Pow) and factor.exponent == n.MINUS_ONE and is_scalar(factor)


def _expressions_in(expr: n.Expr) -> Iterator[n.Expr]:
    return (part for part in subtrees(expr) if isinstance(part, n.Expr))


def is_numerical(expr: n.Expr) -> bool:
    """Whether a script computes a part of it in floating point, from the spectrum of a matrix."""
    for part in _expressions_in(expr):
        if isinstance(part, n.Pow) and not is_scalar(part) and not is_whole(part.exponent):
            return True
        if isinstance(part, n.Call) and (FUNCTIONS[part.name].lifts or part.name in FUNCTIONS_OF_SPECTRA):
            return True
    return False


def number_code(value: Fraction) -> str:
    return str(value) if value.denominator == 1 else f"Rational({value.numerator}, {value.denominator})"


def _is_python_integer(expr: n.Expr) -> bool:
    """Whether its code evaluates to an `int`, and not to one of SymPy's numbers."""
    match expr:
        case n.Number(value):
            return value.denominator == 1
        case n.Add(parts) | n.Mul(parts):
            return all(map(_is_python_integer, parts))
        case _:
            return isinstance(expr, n.Identity | n.Filled) and is_scalar(expr)
