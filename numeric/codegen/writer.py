"""The code for each kind of node."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce

import sympy

from eqcheck.numeric.codegen import chains, folds, logarithms
from eqcheck.numeric.codegen.forms import FLOOR_OF_COUNT, NORMAL_MASS, as_count, beyond_one
from eqcheck.numeric.codegen.frame import CodeScope, Frame
from eqcheck.numeric.codegen.targets import LARGEST_INTEGER, MPMATH, Code, Target, by_mpmath, call, code, listed
from eqcheck.numeric.evaluation.evaluator import is_complex_valued
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.problem import Variable
from eqcheck.symbolic.tree.evident import is_positive, is_symmetric, is_whole
from eqcheck.symbolic.tree.nodes import (
    MINUS_ONE,
    ONE,
    Add,
    Apply,
    Blocks,
    Branch,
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
    Relation,
    Selection,
    Symbol,
    Transpose,
)
from eqcheck.symbolic.tree.shapes import is_scalar, shape

_CONSTANTS = {"pi": sympy.pi, "i": sympy.I, "infinity": sympy.oo}
_LARGEST_EXACT_POWER = 64


@dataclass(frozen=True)
class CodeWriter:
    frame: Frame
    variables: Mapping[str, Variable]
    names: Mapping[str, str]
    log_scale: bool
    """Whether products that may overflow are computed through their logarithms."""

    @property
    def target(self) -> Target:
        return self.frame.target

    def value(self, expr: Expr) -> Code:
        """The code for the expression. Any statements that it needs go to the frame, as far out as they can."""
        return self.frame.once("value", expr, lambda: (self._value(expr),), is_matrix=not is_scalar(expr))[0]

    def whole(self, expr: Expr) -> Code:
        """A size, a limit or an index: one Python integer."""
        outside = max(depth for depth, scope in enumerate(self.frame.scopes) if not scope.is_axis)
        with self.frame.at(outside):
            value = self.value(as_count(expr))
            return self.frame.whole(code("numpy.squeeze({0})", value) if self._has_axes(value) else value)

    def _has_axes(self, value: Code) -> bool:
        return self.frame.scope.axes > 0 and self.frame.is_batched(value)

    def raw(self, symbol: Symbol) -> Code:
        """A pattern or a set of patterns, as the caller gave it."""
        scope = self.frame.binder(symbol.name)
        return scope.index() if scope and scope.index else sympy.Symbol(self.names[symbol.name])

    def log(self, expr: Expr) -> Code:
        """The code for the logarithm of a scalar, without forming the scalar where that may overflow."""
        if self.log_scale:
            return logarithms.log_of_positive(self, expr)
        if excess := beyond_one(expr):
            return self.target("log1p", self.value(excess))
        return self._function("log", [self._for_principal_value(expr)])

    def _for_principal_value(self, expr: Expr) -> Code:
        """The argument of a logarithm or a root. Floats have a -0, which would put -z on the wrong side of the cut."""
        value = self.value(expr)
        return call("_above_the_cut", value) if self.target.has_arrays and is_complex_valued(expr) else value

    def _value(self, expr: Expr) -> Code:
        if self.log_scale and is_scalar(expr) and _goes_by_logarithm(expr):
            return logarithms.exponentiated(self, expr)
        return self.directly(expr)

    def directly(self, expr: Expr) -> Code:
        """The code for the node by its own operation, and not as the exponential of its logarithm."""
        match expr:
            case Number(value):
                return self._number(value)
            case Constant(name):
                return _CONSTANTS[name]
            case Symbol():
                return self._symbol(expr)
            case Identity(size):
                return self.target("identity", self.whole(size))
            case Filled(value, sizes):
                return self.target("ones" if value else "zeros", *map(self.whole, sizes))
            case Selection(pattern):
                return self.target("selection", self.raw(pattern))
            case Add(terms):
                total = sympy.Add(*map(self.value, terms))
                return self.value(Filled(0, shape(expr))) if total == 0 and not is_scalar(expr) else total
            case Pow(base, exponent) if is_scalar(base):
                value = self.value(base) if is_whole(exponent) else self._for_principal_value(base)
                return self._power(value, self.value(exponent))
            case Pow(base, exponent) if exponent != MINUS_ONE:
                if is_whole(exponent):
                    return self.target("whole_power", self.value(base), self.whole(exponent))
                if not is_symmetric(base):
                    raise Unsupported(
                        "code cannot be written for a fractional power of a matrix that may not be symmetric"
                    )
                return self.target("symmetric_power", self.value(base), self.value(exponent))
            case Transpose(arg) | Entry(arg) if is_scalar(arg):
                return self.value(arg)
            case Mul() | Pow() | Transpose():
                return self._product(expr, traced=is_scalar(expr))
            case Call(name, args):
                return self._call(name, args)
            case Apply(name, args) if name in (NORMAL_MASS, FLOOR_OF_COUNT):
                return self.target(name, *map(self.value, args))
            case Blocks(((only,),)):
                return self.value(only)
            case Blocks(rows):
                return self.target("blocks", listed(*(listed(*map(self._matrix, row)) for row in rows)))
            case Entry():
                return folds.entry(self, expr)
            case Fold():
                simpler = folds.pulled_out(expr)
                return folds.fold_value(self, expr) if simpler is expr else self.value(simpler)
            case Cases():
                return self.cases(expr, lambda value: (self.value(value),))[0]
            case _:
                what = "a function that is never defined" if isinstance(expr, Apply) else type(expr).__name__.lower()
                raise Unsupported(f"code cannot be written for a formula with this in it: {what}")

    def _number(self, value: Fraction) -> Code:
        number = sympy.Rational(value.numerator, value.denominator)
        too_long = max(abs(value.numerator), value.denominator) > LARGEST_INTEGER
        return sympy.Float(number, 17) if too_long and self.target.has_arrays else number

    def _power(self, base: Code, exponent: Code) -> Code:
        if exponent.is_Rational and abs(exponent) > _LARGEST_EXACT_POWER:
            # SymPy would work out the digits of 9^(9^9).
            return code("({0})**({1})", self.target("scalar", base), exponent)
        return base**exponent

    def _symbol(self, symbol: Symbol) -> Code:
        if symbol.indices:
            return folds.member(self, symbol)
        name = self.raw(symbol)
        if symbol.kind is Kind.PATTERN:
            return self.target("vector", name)
        return self.frame.as_scalar(name) if name in self.frame.whole_numbers else name

    def _matrix(self, expr: Expr) -> Code:
        return self.target("as_block", self.value(expr)) if is_scalar(expr) else self.value(expr)

    def _product(self, expr: Expr, traced: bool) -> Code:
        """A product of scalars and matrices, or with `traced` its trace."""
        scalars, word = chains.split(expr)
        factor = sympy.Mul(*map(self.value, scalars))
        if not word:
            return factor
        if traced:
            return factor * chains.trace(self, word)
        return self.frame.scaled(factor, chains.product(self, word)) if factor else self.value(Filled(0, shape(expr)))

    def _call(self, name: str, args: tuple[Expr, ...]) -> Code:
        """A function of the table. The first cases are shapes at which it is trivial, or which the libraries refuse."""
        row, first = FUNCTIONS[name], args[0]
        match name:
            case "log":
                return self.log(first)
            case "count":
                assert isinstance(first, Symbol)
                return self.frame.as_scalar(call("int", call("sum", self.raw(first))))
            case "det" | "trace" | "diag" | "diagonal" | "vec" if is_scalar(first):
                return self.value(first)
            case "kron" | "hadamard" if any(map(is_scalar, args)):
                return self.value(Mul(args))
            case "trace" if isinstance(first, Add):
                return self.value(Add(tuple(Call(name, (term,)) for term in first.terms)))
            case "column":
                return self.target("column_at", self._matrix(first), self.whole(args[1] - 1))
            case "eigenvalues" | "matrix_log" if not is_symmetric(first):
                raise Unsupported("code cannot be written for the spectrum of a matrix that may not be symmetric")
            case "cholesky" if is_complex_valued(first):
                raise Unsupported("code cannot be written for the Cholesky factor of a complex matrix")
            case "eigenvalues" | "matrix_exp" | "matrix_log" if is_scalar(first):
                return self.value(Call(row.lifts, args) if row.lifts else first)
            case "singular_values" if shape(first)[1] == ONE:
                return self._call("frobenius_norm", args)
            case "trace":
                return self._product(first, traced=True)
            case "lambertw" | "ci" | "loggamma" if self.target.has_arrays and not is_positive(first):
                return self._within_domain(name, first)
            case _ if row.definition and name not in self.target.spellings:
                return self.value(row.definition(*args))
            case _:
                return self._function(name, list(map(self.value if row.takes == "scalars" else self._matrix, args)))

    def _within_domain(self, name: str, arg: Expr) -> Code:
        """For a function of which SciPy gives just the real part outside its real domain. That is left to mpmath."""
        if is_complex_valued(arg):
            return self._from_mpmath(name, [self.value(arg)])
        domain = FUNCTIONS[name].domain
        assert domain is not None
        return _selected([self.test(domain(arg))], [self._function(name, [self.value(arg)])])

    def _function(self, name: str, args: list[Code]) -> Code:
        """A call in the target's own spelling, or else one that leaves the value to mpmath."""
        spelling = self.target.spellings.get(name)
        if spelling and not self.target.lacks(spelling):
            return self.target(name, *args)
        if name not in MPMATH.spellings or FUNCTIONS[name].takes != "scalars":
            raise Unsupported(f"code cannot be written for the function {name}")
        return self._from_mpmath(name, args)

    def _from_mpmath(self, name: str, args: list[Code]) -> Code:
        return by_mpmath(name, args) if self.target.lacks("_left_to_mpmath") else call("_left_to_mpmath", *args)

    def cases(self, expr: Cases, values_of: Callable[[Expr], Sequence[Code]]) -> list[Code]:
        """Each of the values that `values_of` gives, from the first branch that applies.

        Array code computes all the branches and selects among them. mpmath code has `if` and `else`.
        """
        if not self.target.has_arrays:
            result = self.frame.new_name("value")
            self._branches(expr.branches, result)
            return [result]
        tests = [self.test(branch.conditions) for branch in expr.branches]
        if not is_scalar(expr):
            tests = [self.target("as_block", test) for test in tests]
        columns = zip(*(values_of(branch.value) for branch in expr.branches), strict=True)
        return [
            sympy.S.One if set(values) == {1} and not expr.branches[-1].conditions else _selected(tests, values)
            for values in columns
        ]

    def _branches(self, branches: Sequence[Branch], result: Code) -> None:
        """Writes nested `if` statements that assign to `result`, which is NaN if no branch applies."""
        if not branches or not branches[0].conditions:
            self.frame.emit(f"{result} = {{}}", self.value(branches[0].value) if branches else code("mpmath.nan"))
            return
        test, taken, otherwise = self.test(branches[0].conditions), CodeScope([]), CodeScope([])
        with self.frame.inside(taken):
            self._branches([Branch(branches[0].value, ())], result)
        with self.frame.inside(otherwise):
            self._branches(branches[1:], result)
        self.frame.emit("if {}:", test, taken.block)
        self.frame.emit("else:", body=otherwise.block)

    def test(self, conditions: tuple[Relation, ...]) -> Code:
        """The code for whether all the conditions hold."""
        if any(not is_scalar(condition.left) or condition.operator in ("approx", "propto") for condition in conditions):
            raise Unsupported("code can be written only for conditions that compare numbers")
        tests = [
            code(f"({{0}} {'==' if c.operator == '=' else c.operator} {{1}})", self.value(c.left), self.value(c.right))
            for c in conditions
        ]
        return reduce(lambda a, b: code("({0} & {1})", a, b), tests) if tests else code("True")


def _selected(tests: Sequence[Code], values: Sequence[Code]) -> Code:
    """For arrays: the value of the first test that holds, or NaN."""
    return code("numpy.select({0}, {1}, numpy.nan)[()]", listed(*tests), listed(*values))


def _goes_by_logarithm(expr: Expr) -> bool:
    """Whether the value may be in range although a part is not, or only its logarithm has a function."""
    match expr:
        case Mul(factors):
            return all(map(is_scalar, factors)) and sum(map(logarithms.can_overflow, factors)) > 1
        case Pow(base, exponent):
            return logarithms.can_overflow(base) or (bool(beyond_one(base)) and not isinstance(exponent, Number))
        case Add((first, second)) if not is_positive(expr):
            # A difference of powers, or of a power and 1, cancels less in their logarithms.
            wide = [logarithms.can_overflow(term) for term in (first, second)]
            return all(wide) or (any(wide) and not {first, second}.isdisjoint((ONE, MINUS_ONE)))
        case Fold(operator):
            return operator == "product"
        case Call(name) | Apply(name):
            return name in logarithms.ALWAYS
        case _:
            return False
