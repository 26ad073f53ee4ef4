"""Derivatives by differentials: the change of a tree along one direction, by the chain rule.

This works on the tree as written, before any symmetry is used, because the entries of a variable vary freely.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import TypeVar

from eqcheck.symbolic.calculus import entries
from eqcheck.symbolic.calculus.lifting import lifted
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.tree import build, evident
from eqcheck.symbolic.tree.kinds import COMPLEX, Kind
from eqcheck.symbolic.tree.nodes import (
    HALF,
    INFINITY,
    MINUS_ONE,
    ONE,
    ZERO,
    Add,
    Apply,
    At,
    Blocks,
    Call,
    Cases,
    Derivative,
    Entry,
    Expr,
    Fold,
    Integral,
    Mul,
    Node,
    Pow,
    Range,
    Shape,
    Symbol,
    Transpose,
    as_expr,
    call,
)
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import (
    depends_on,
    free_names,
    fresh,
    has_complex_parts,
    substitute,
    subtrees,
    varied_symbol,
)

Binder = TypeVar("Binder", Fold, At)

_HIGHEST_MATRIX_POWER = 16


_REAL_LINEAR = ("re", "im", "conjugate_entries")
"""They are linear along a real variable, and have no derivative by a complex one."""


def derivative(
    body: Expr,
    variable: Expr,
    invertible: Callable[[Expr], bool],
    commute: Callable[[Expr, Expr], bool] = lambda *_: False,
) -> Expr:
    """The tree for `Derivative(body, variable)`, which sums over the entries of a vector or matrix variable.

    `invertible` says whether a matrix is known to be: the rule for a determinant then uses its inverse.
    `commute` says whether two are known to: a function of a matrix then changes as one of a scalar does.
    """
    symbol = varied_symbol(variable)
    if isinstance(variable, Entry) and variable.arg == symbol:
        return _Along(
            symbol, entries.unit_matrix(shape(symbol), variable.row, variable.column), invertible, commute
        ).change(body)
    if variable != symbol:
        raise Unsupported("a derivative is taken by a name or by one of its entries")

    def by_entry(row: Expr, column: Expr) -> Expr:
        return _Along(
            symbol, ONE if is_scalar(symbol) else entries.unit_matrix(shape(symbol), row, column), invertible, commute
        ).change(body)

    if is_scalar(symbol):
        return by_entry(ONE, ONE)
    if is_scalar(body):
        return entries.from_entries(shape(symbol), by_entry, body, symbol)
    (length, width), (_, outputs) = shape(symbol), shape(body)
    if width != ONE or outputs != ONE:
        raise Unsupported("the derivative of a matrix by a vector or a matrix has too many indices")

    def column(j: Expr) -> Expr:
        return Mul((by_entry(j, ONE), Transpose(entries.basis_vector(length, j))))

    return entries.over_positions(length, column, body, symbol)


def corners(body: Expr, variable: Expr) -> Iterator[Expr]:
    """The scalars that are 0 where a part of the body has a corner or a jump, such as x for |x|.

    The rules of differentiation say nothing of the derivative there.
    """
    for node in subtrees(body):
        yield from (gap for gap in _gaps(node) if is_scalar(gap) and depends_on(gap, varied_symbol(variable)))


def _gaps(node: Node) -> list[Expr]:
    """What is 0 where this one node has a corner or a jump. An integral has a corner where an end meets a jump."""
    match node:
        case Call(name, args) if (kink := FUNCTIONS[name].kink) is not None:
            return [kink(*args)]
        case Cases(branches):
            return [build.sub(c.left, c.right) for branch in branches for c in branch.conditions]
        case Integral(body, bound, Range(lower, upper)):
            jumps = (part for part in subtrees(body) if isinstance(part, Cases) or _may_jump(part))
            gaps = [gap for part in jumps for gap in _gaps(part) if depends_on(gap, bound)]
            ends = [end for end in (lower, upper) if INFINITY not in subtrees(end)]
            return [substitute(gap, {bound.name: end}) for gap in gaps for end in ends]
        case _:
            return []


def _may_jump(node: Node) -> bool:
    return isinstance(node, Call) and not FUNCTIONS[node.name].continuous


@dataclass(frozen=True)
class _Along:
    """Directional derivatives of trees, as `variable` moves along `direction`. `done` caches them."""

    variable: Symbol
    direction: Expr
    invertible: Callable[[Expr], bool]
    commute: Callable[[Expr, Expr], bool]
    done: dict[Expr, Expr] = field(default_factory=dict)

    def change(self, tree: Expr) -> Expr:
        """The differential of the tree: d/dh tree(variable + h direction) at h = 0."""
        if not depends_on(tree, self.variable):
            return build.zeros(shape(tree))
        if tree not in self.done:
            self.done[tree] = self._change(tree)
        return self.done[tree]

    def _each_varied(self, parts: tuple[Expr, ...], joined: Callable[[tuple[Expr, ...]], Expr]) -> Expr:
        """The product rule, for anything that is linear in each of its parts."""
        varied = [place for place, part in enumerate(parts) if depends_on(part, self.variable)]
        return Add(tuple(joined((*parts[:k], self.change(parts[k]), *parts[k + 1 :])) for k in varied))

    def _change(self, tree: Expr) -> Expr:
        """The rule for each kind of node. Raises `Unsupported` if there is none."""
        match tree:
            case Symbol(name, indices=indices) if name == self.variable.name:
                pairs = zip(indices, self.variable.indices, strict=True)
                return Mul((*(entries.delta(a, b) for a, b in pairs if a != b), self.direction))
            case Add(terms):
                return Add(tuple(self.change(term) for term in terms if depends_on(term, self.variable)))
            case Mul(factors):
                return self._each_varied(factors, Mul)
            case Pow():
                return self._of_power(tree)
            case Transpose(arg):
                return Transpose(self.change(arg))
            case Call():
                return self._of_call(tree)
            case Apply():
                return self._of_unknown(tree)
            case Blocks(rows):
                return Blocks(tuple(tuple(map(self.change, row)) for row in rows))
            case Entry(arg, row, column) if not depends_on(Add((row, column)), self.variable):
                return Entry(self.change(arg), row, column)
            case Fold() if not depends_on(tree.within, self.variable) and INFINITY not in subtrees(tree.within):
                return self._of_fold(self._apart(tree))
            case Cases(branches) if not self._has_isolated_case(tree):
                return Cases(tuple(replace(branch, value=self.change(branch.value)) for branch in branches))
            case Derivative(body, by) if not depends_on(self.direction, varied_symbol(by)):
                return Derivative(self.change(body), by)
            case At():
                return self._of_evaluation(self._apart(tree))
            case Integral(body, bound, Range(lower, upper)) if bound.name == self.variable.name or not depends_on(
                body, self.variable
            ):
                # The fundamental theorem of calculus: only the ends move.
                ends = [(end, sign) for end, sign in ((upper, 1), (lower, -1)) if depends_on(end, self.variable)]
                return Add(tuple(sign * At(body, bound, end) * self.change(end) for end, sign in ends))
        raise Unsupported("there is no rule for this derivative")

    def _has_isolated_case(self, tree: Cases) -> bool:
        """Whether a branch applies only where an equation in the variable holds. Its formula gives no slope there.

        So does the branch that follows one for `!=`.
        """
        conditions = (condition for branch in tree.branches for condition in branch.conditions)
        return any(c.operator in ("=", "!=") and depends_on(c, self.variable) for c in conditions)

    def _of_evaluation(self, tree: At) -> Expr:
        """The chain rule for f(x, y) at y = g(x): the change with y fixed, plus that as y moves along dg."""
        if has_complex_parts(tree.value) and depends_on(tree.value, self.variable):
            bound = replace(tree.variable, kind=Kind.COMPLEX)
            tree = replace(tree, body=substitute(tree.body, {bound.name: bound}), variable=bound)
        step = fresh(Symbol("h" + entries.OWN_NAME_END, shape=tree.variable.shape), free_names(tree))
        inner = _Along(tree.variable, step, self.invertible, self.commute)
        moved = At(At(inner.change(tree.body), tree.variable, tree.value), step, self.change(tree.value))
        return replace(tree, body=self.change(tree.body)) + moved

    def _apart(self, tree: Binder) -> Binder:
        """The tree with its bound variable renamed, if the variable or the direction uses that name."""
        taken = free_names(self.variable) | free_names(self.direction)
        if tree.variable.name not in taken:
            return tree
        renamed = fresh(tree.variable, taken | free_names(tree.body))
        return replace(tree, body=substitute(tree.body, {tree.variable.name: renamed}), variable=renamed)

    def _of_fold(self, fold: Fold) -> Expr:
        """A sum changes term by term, and a product by its logarithmic derivative: d∏f = ∏f Σ df/f."""
        if fold.operator == "sum":
            return replace(fold, body=self.change(fold.body))
        if not is_scalar(fold) or not self.invertible(fold):
            raise Unsupported("the derivative of a product needs factors that are not zero")
        return fold * replace(fold, operator="sum", body=self.change(fold.body) / fold.body)

    def _of_power(self, tree: Pow) -> Expr:
        """The power rule for scalars, d(A^-1) = -A^-1 dA A^-1, and the product rule for other powers of a matrix."""
        base, exponent = tree.base, tree.exponent
        if is_scalar(base):
            terms = [exponent * base ** (exponent - 1) * self.change(base)] if depends_on(base, self.variable) else []
            if depends_on(exponent, self.variable):
                terms.append(tree * call("log", base) * self.change(exponent))
            return Add(tuple(terms))
        count = build.whole_number(exponent)
        if count is None or abs(count) > _HIGHEST_MATRIX_POWER:
            return self._of_repeated_product(tree)
        if count == -1:
            return Mul((MINUS_ONE, tree, self.change(base), tree))
        factor = base if count > 0 else Pow(base, MINUS_ONE)
        return self._each_varied((factor,) * abs(count), Mul) if count else build.zeros(shape(tree))

    def _of_repeated_product(self, tree: Pow) -> Expr:
        """d(A^n) = Σ A^(n-1-k) dA A^k over k from 0 to n - 1, for a fixed natural number n."""
        base, count = tree.base, tree.exponent
        if depends_on(count, self.variable) or not (evident.is_whole(count) and evident.is_positive(count, False)):
            raise Unsupported("there is no rule for the derivative of this power of a matrix")
        index = entries.index_beside(tree, self.direction)
        return Fold(
            "sum", Mul((base ** (count - 1 - index), self.change(base), base**index)), index, Range(ZERO, count - 1)
        )

    def _of_call(self, tree: Call) -> Expr:
        """The differential of a function of the table: by a rule for its special form, or else by the chain rule."""
        name, args, row = tree.name, tree.args, FUNCTIONS[tree.name]
        if row.definition is not None:
            return self.change(row.definition(*args))
        match name, args[0]:
            case "det", Pow(base, exponent) if not is_scalar(base) and build.whole_number(exponent) is None:
                return self.change(call("det", base) ** exponent)
            case "trace", Pow(base, exponent) if self._is_fixed_symbolic_power(base, exponent):
                return exponent * call("trace", Mul((base ** (exponent - 1), self.change(base))))
            case "trace", Call(inner, (matrix,)) if FUNCTIONS[inner].lifts:
                return call("trace", Mul((_slope_at_matrix(inner, matrix), self.change(matrix))))
            case "column", matrix if not depends_on(args[1], self.variable):
                return call(name, self.change(matrix), args[1])
            case "abs", square if evident.is_positive(square, False) and isinstance(square, Mul | Add):
                return self.change(square)
            case "abs", z if has_complex_parts(z) and self.variable.kind not in COMPLEX:
                return call("re", call("conjugate", z) * self.change(z)) / tree
        if row.lifts and self.commute(args[0], self.change(args[0])) and is_scalar(self.variable):
            return Mul((_slope_at_matrix(name, args[0]), self.change(args[0])))
        if row.linear or (name in _REAL_LINEAR and self.variable.kind not in COMPLEX):
            return self._each_varied(args, lambda parts: Call(name, parts))
        if name == "det":
            return self._of_determinant(args[0])
        return self._by_partials(tree)

    def _by_partials(self, tree: Call) -> Expr:
        """The chain rule, with the table's partial derivatives of a function of scalars."""
        name, args, row = tree.name, tree.args, FUNCTIONS[tree.name]
        # The modulus and the sign of a complex number have no derivative by it.
        if row.partials is None or not all(map(is_scalar, args)) or (row.kink and has_complex_parts(tree)):
            raise Unsupported(f"there is no rule for the derivative of {name}")
        terms: list[Expr] = []
        for arg, partial in zip(args, row.partials(*args), strict=True):
            if depends_on(arg, self.variable):
                if partial is None:
                    raise Unsupported(f"there is no formula for this derivative of {name}")
                terms.append(as_expr(partial) * self.change(arg))
        return Add(tuple(terms))

    def _is_fixed_symbolic_power(self, base: Expr, exponent: Expr) -> bool:
        """Whether A^p is a power of a matrix with a fixed p that is no written integer, and A^(p-1) exists too."""
        if is_scalar(base) or build.whole_number(exponent) is not None or depends_on(exponent, self.variable):
            return False
        return (evident.is_whole(exponent) and evident.is_positive(exponent)) or self.invertible(base)

    def _of_determinant(self, arg: Expr) -> Expr:
        """Jacobi's formula d det A = tr(adj(A) dA), with adj(A) = det(A) A^-1 if A is known to be invertible.

        A determinant that is written out by its entries is varied row by row instead.
        """
        if is_scalar(arg):
            return self.change(arg)
        if isinstance(arg, Blocks) and all(is_scalar(entry) for row in arg.rows for entry in row):
            rows = tuple(Blocks((row,)) for row in arg.rows)
            return self._each_varied(rows, lambda parts: call("det", Blocks(tuple((part,) for part in parts))))
        if not self.invertible(arg):
            return call("trace", Mul((call("adjugate", arg), self.change(arg))))
        return call("det", arg) * call("trace", Mul((Pow(arg, MINUS_ONE), self.change(arg))))

    def _of_unknown(self, tree: Apply) -> Expr:
        """The chain rule for an unknown smooth function, whose partial derivatives are further unknown functions.

        The name of a partial derivative lists the places of the arguments that it is taken by. They are sorted, so that
        mixed derivatives do not depend on their order (Schwarz's theorem).
        """
        if len(tree.args) == 1 and is_scalar(tree.args[0]):
            return replace(tree, order=tree.order + 1) * self.change(tree.args[0])
        name, _, taken = tree.name.partition(entries.OWN_NAME_END)
        terms: list[Expr] = []
        for place, arg in enumerate(tree.args):
            if not depends_on(arg, self.variable):
                continue
            if is_scalar(arg):
                partial = name + entries.OWN_NAME_END + ",".join(sorted([*filter(None, taken.split(",")), str(place)]))
                terms.append(replace(tree, name=partial, traits=frozenset()) * self.change(arg))
            elif is_scalar(tree):
                terms.append(call("trace", Transpose(_slope_of(tree, place, shape(arg))) * self.change(arg)))
            elif shape(arg)[1] == ONE == shape(tree)[1]:
                terms.append(_jacobian_of(tree, place) * self.change(arg))
            else:
                # With more than two indices, the derivative is an unknown function of the direction too.
                terms.append(
                    Apply(f"d_{{{place}}}[{name}|{taken}]", (*tree.args, self.change(arg)), tree.shape, tree.order)
                )
        return Add(tuple(terms))


def _slope_at_matrix(name: str, matrix: Expr) -> Expr:
    """f'(A), for the function of a matrix with this name."""
    x = Symbol("x" + entries.OWN_NAME_END)
    partials = FUNCTIONS[FUNCTIONS[name].lifts or name].partials
    slope = None if partials is None else partials(x)[0]
    if slope is None or (at_matrix := lifted(as_expr(slope), x, matrix)) is None:
        raise Unsupported(f"there is no rule for the derivative of {name}")
    return at_matrix


def _jacobian_of(function: Apply, place: int) -> Expr:
    """The Jacobian of an unknown vector function by one of its arguments.

    That of a gradient by the same argument is a Hessian, so it is written as its own symmetric part.
    """
    jacobian = _slope_of(function, place, (shape(function)[0], shape(function.args[place])[0]))
    is_hessian = function.name.startswith(f"D_{{{place}}}[") and shape(function) == shape(function.args[place])
    return HALF * (jacobian + Transpose(jacobian)) if is_hessian and function.name.count("D_") == 1 else jacobian


def _slope_of(function: Apply, place: int, of_shape: Shape) -> Apply:
    """The gradient or the Jacobian of an unknown function by one of its arguments."""
    name = function.name.replace(entries.OWN_NAME_END, "|")
    return Apply(f"D_{{{place}}}[{name}]", function.args, of_shape, function.order)
