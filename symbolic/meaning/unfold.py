"""Put definitions in place of their names, so that no engine needs to know about them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

from eqcheck.symbolic.doubts import Doubt
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.jacobians import JACOBIAN, jacobian_determinant, modulus
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.nodes import (
    HALF,
    TWO,
    Add,
    Apply,
    At,
    Call,
    Derivative,
    Entry,
    Expr,
    Fold,
    Integral,
    Kind,
    Limit,
    Number,
    Optimum,
    Pow,
    Symbol,
    Transpose,
    call,
)
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import (
    bound_by,
    depends_on,
    free_names,
    free_symbols,
    fresh,
    map_children,
    rewrite,
    substitute,
)


@dataclass(frozen=True)
class Definition:
    """The value of a name or a function, with the doubts and obstacles that reading it gave rise to."""

    body: Expr
    parameters: tuple[Expr, ...] = ()
    """A family's indices, or a function's arguments."""
    doubts: tuple[Doubt, ...] = ()
    obstacles: tuple[str, ...] = ()


def unfold_calls(expr: Expr) -> Expr:
    """The tree with each function of the table that is defined by others replaced by that definition."""
    return Unfolder({}, {}).visit(expr)


class Unfolder:
    """Replaces defined names by their values, and remembers each subtree's result.

    `replaced` says what to put for some subtrees instead of unfolding them.
    """

    def __init__(self, definitions: Mapping[str, Definition], replaced: Mapping[Expr, Expr]) -> None:
        self.definitions, self.replaced = definitions, replaced
        self.done: dict[Expr, Expr] = dict(replaced)

    def visit(self, expr: Expr) -> Expr:
        if isinstance(expr, Number):
            return expr
        if expr not in self.done:
            self.done[expr] = self._unfolded(expr)
        return self.done[expr]

    def _with(self, replaced: Mapping[Expr, Expr]) -> Unfolder:
        """An unfolder that makes these replacements too."""
        return Unfolder(self.definitions, {**self.replaced, **replaced}) if replaced else self

    def _unfolded(self, expr: Expr) -> Expr:
        """One node without definitions. A trace, determinant or transpose of a scalar goes too."""
        match expr:
            case Symbol(name, indices=indices) if self._defines(name, len(indices)):
                return self._instance(self.definitions[name], indices)
            case Apply(name, args, order=order) if self._defines(name, len(args)):
                return self._instance(self.definitions[name], args, order)
            case Pow(base, exponent) if (square := self._square_of(base)) is not None and isinstance(exponent, Number):
                return build.power(square, exponent.value / 2)
            case Call("abs", (Call("det", (Apply(name),)) as determinant,)) if name == JACOBIAN:
                return modulus(self.visit(determinant))
            case Call("det", (Apply(name, (body, Symbol() as variable)),)) if name == JACOBIAN:
                return jacobian_determinant(self.visit(body), variable)
            case Apply(name) if name == JACOBIAN:
                raise Unsupported("of a derivative with more than two indices, only the determinant can be checked")
            case Call(name, args) if (definition := FUNCTIONS[name].definition) is not None:
                return self.visit(definition(*args))
            case Call("trace" | "det" | "vec" | "diag" | "diagonal", (arg,)) | Transpose(arg) if is_scalar(arg):
                return self.visit(arg)
            case Derivative(body, variable):
                return self._derivative(body, variable)
            case Fold() | Integral() | Limit() | At() | Optimum():
                return self._binder(expr)
            case _:
                return map_children(expr, self.visit)

    def _defines(self, name: str, arguments: int) -> bool:
        """Whether it has a definition with so many parameters. A function may share its letter with a size."""
        return name in self.definitions and len(self.definitions[name].parameters) == arguments

    def _square_of(self, base: Expr) -> Expr | None:
        """The unfolded square of a norm, or of a name whose square was declared. None for any other base."""
        if isinstance(base, Call) and base.name == "norm":
            return self.visit(call("trace", build.transpose(base.args[0]) * base.args[0]))
        if isinstance(base, Symbol) and base.name in self.definitions and base not in self.replaced:
            root = self.definitions[base.name].body
            if isinstance(root, Pow) and isinstance(root.base, Symbol) and root.base.name == f"{base.name}^2":
                return self.visit(replace(root.base, indices=base.indices))
        return None

    def _instance(self, definition: Definition, args: tuple[Expr, ...], order: int = 0) -> Expr:
        """The definition's value at the arguments, after `order` derivatives by its first parameter."""
        if args == definition.parameters and not order:
            return self.visit(definition.body)
        given = dict(zip(definition.parameters, args, strict=True))
        if tuple(given[parameter] for parameter in definition.parameters) != args:
            raise Unsupported("a definition such as that of h_{ii} holds only where its repeated arguments are equal")
        stand_ins: dict[Expr, Symbol] = {}
        for parameter in given:
            stand_ins[parameter] = self._stand_in(
                parameter, Add((definition.body, *definition.parameters, *stand_ins.values()))
            )
        body = self._with(_replacing({old: new for old, new in stand_ins.items() if old != new})).visit(definition.body)
        for _ in range(order):
            body = Derivative(body, stand_ins[definition.parameters[0]])
        values = {stand_ins[parameter].name: self.visit(arg) for parameter, arg in given.items()}
        return substitute(body, values)

    def _stand_in(self, variable: Expr, body: Expr) -> Symbol:
        """A free symbol for something that is varied although it is defined, or is no plain name."""
        if isinstance(variable, Symbol) and variable.name not in self.definitions and not variable.indices:
            return variable
        taken = free_names(self.visit(body)) | free_names(self.visit(variable)) | self.definitions.keys()
        kind = variable.kind if isinstance(variable, Symbol) else Kind.REAL
        return fresh(Symbol("t", kind, shape(variable)), taken)

    def _derivative(self, body: Expr, variable: Expr) -> Expr:
        """The unfolded derivative by a variable that may itself have a definition.

        By a name or an entry it stays as it is, and by `x^2` or `x^{1/2}` the chain rule applies. For any other
        `u = g(x)`, u is varied as if it were free and then given its value. If the body does not mention u, and x is
        the only name in g, the result is `(df/dx) / (dg/dx)`.
        """
        value = self.visit(variable)
        match value:
            case Symbol() | Entry(Symbol()):
                return Derivative(self.visit(body), value)
            case Pow(Symbol() as root, Number() as power) if is_scalar(root) and power in (HALF, TWO):
                return Derivative(self.visit(body), root) / (power * build.power(root, power.value - 1))
        stand_in = self._stand_in(variable, body)
        varied = self._with({variable: stand_in}).visit(body)
        inner_names = [symbol for symbol in free_symbols(value) if symbol.kind is not Kind.DIMENSION]
        if (
            not depends_on(varied, stand_in)
            and is_scalar(value)
            and len(inner_names) == 1
            and is_scalar(inner_names[0])
        ):
            return Derivative(varied, inner_names[0]) / Derivative(value, inner_names[0])
        if not depends_on(varied, stand_in) and depends_on(varied, *inner_names):
            raise Unsupported("it is not clear what stays fixed in a derivative by a name that is itself defined")
        return At(Derivative(varied, stand_in), stand_in, value)

    def _binder(self, expr: Fold | Integral | Limit | At | Optimum) -> Expr:
        r"""The unfolded binder. A bound name means the bound variable, even if it has a definition outside.

        That holds inside the definitions too: under `\int dx`, the x in `y = x^2` is the variable of integration.
        """
        variables = bound_by(expr)
        names = {variable.name: variable for variable in variables if not variable.indices}
        inner = self
        if any(variable.name in self.definitions for variable in variables):
            kept = {name: each for name, each in self.definitions.items() if all(name != v.name for v in variables)}
            inner = Unfolder(kept, self.replaced)
        body = inner.visit(expr.body)
        # A definition brings its own symbol for the name, whose kind may differ from the bound variable's.
        if any(symbol.name in names and symbol != names[symbol.name] for symbol in free_symbols(body)):
            body = rewrite(body, lambda node: names.get(node.name, node) if isinstance(node, Symbol) else node)
        # The other parts, such as the limits, lie outside the variable's scope.
        outside = map_children(
            expr, lambda part: part if part is expr.body or any(part is v for v in variables) else self.visit(part)
        )
        return replace(outside, body=body)


def _replacing(stand_ins: Mapping[Expr, Symbol]) -> dict[Expr, Expr]:
    r"""The replacements for a definition's parameters. If `\sigma^2` is one, `\sigma` becomes its root."""
    roots = {old.base: new**HALF for old, new in stand_ins.items() if isinstance(old, Pow) and old.exponent == TWO}
    return {**roots, **stand_ins}
