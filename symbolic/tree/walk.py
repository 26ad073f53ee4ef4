"""Visiting and rewriting trees. Shared subtrees are visited once, and every order is deterministic."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from operator import is_
from typing import Any, TypeVar, cast, get_args

from eqcheck.symbolic.tree.kinds import COMPLEX
from eqcheck.symbolic.tree.nodes import (
    IMAGINARY,
    At,
    Density,
    Derivative,
    Expectation,
    Expr,
    Fold,
    Integral,
    Limit,
    Mean,
    Node,
    Optimum,
    Run,
    Symbol,
    Total,
    compared_fields,
)

N = TypeVar("N", bound=Node)
_HOLDERS = (Node, tuple)
_EXPRESSIONS = frozenset(get_args(Expr))
"""A look-up is much quicker than `isinstance` with so long a union."""


def children(node: Node) -> tuple[Node, ...]:
    """The nodes directly below, which for a symbol are its sizes and indices."""
    cached: tuple[Node, ...] | None = node.__dict__.get("_children")
    if cached is None:
        cached = node.__dict__["_children"] = tuple(_nodes_in([getattr(node, name) for name in compared_fields(node)]))
    return cached


def _nodes_in(values: Iterable[object]) -> list[Node]:
    """The nodes among the values of some fields, with those in nested tuples."""
    nodes: list[Node] = []
    for value in values:
        if isinstance(value, Node):
            nodes.append(value)
        elif isinstance(value, tuple):
            nodes += _nodes_in(value)
    return nodes


def subtrees(*roots: Node) -> Iterator[Node]:
    """Every distinct node, parents first."""
    seen: set[Node] = set()
    stack = list(reversed(roots))
    while stack:
        node = stack.pop()
        if node not in seen:
            seen.add(node)
            yield node
            stack += reversed(children(node))


def map_children(node: N, change: Callable[[Expr], Expr]) -> N:
    """The node with `change` applied to each expression directly below it, or in its ranges and conditions."""
    changed = {}
    for name in compared_fields(node):
        old = getattr(node, name)
        if isinstance(old, _HOLDERS) and (new := _mapped(old, change)) is not old:
            changed[name] = new
    return replace(node, **changed) if changed else node


def _mapped(value: Any, change: Callable[[Expr], Expr]) -> Any:
    """A field's value with `change` applied to its expressions. It is the same object if none of them changed."""
    if isinstance(value, tuple):
        items = [_mapped(item, change) for item in value]
        return value if all(map(is_, items, value)) else tuple(items)
    if type(value) in _EXPRESSIONS:
        return change(value)
    return map_children(value, change) if isinstance(value, Node) else value


def rewrite(node: N, rule: Callable[[Expr], Expr]) -> N:
    """Apply `rule` to every expression, from the leaves up. It takes no notice of bound variables."""
    done: dict[int, Expr] = {}

    def visit(expr: Expr) -> Expr:
        if id(expr) not in done:
            done[id(expr)] = rule(map_children(expr, visit))
        return done[id(expr)]

    return cast("N", visit(node)) if isinstance(node, Expr) else map_children(node, visit)


def replaced(body: Expr, old: Expr, new: Expr) -> Expr:
    """The tree with `new` wherever `old` stood. Like `rewrite`, it takes no notice of bound variables."""
    return rewrite(body, lambda node: new if node == old else node)


def has_complex_parts(node: Node) -> bool:
    """Whether the imaginary unit or a complex symbol stands anywhere in it."""
    cached: bool | None = node.__dict__.get("_complex")
    if cached is None:
        is_complex = node == IMAGINARY or (isinstance(node, Symbol) and node.kind in COMPLEX)
        cached = node.__dict__["_complex"] = is_complex or any(map(has_complex_parts, children(node)))
    return cached


def bound_by(node: Node) -> tuple[Symbol, ...]:
    """The variables that the node binds in its `body`."""
    match node:
        case Fold() | Integral() | Limit() | At() | Run():
            return (node.variable,)
        case Total(variable=Symbol(indices=()) as variable):
            return (variable,)  # The rest of a family stays free, so its members cannot be hidden by their name.
        case Expectation() | Optimum():
            return node.variables
        case _:
            return ()


def free_symbols(node: Node) -> tuple[Symbol, ...]:
    """The free symbols in order of appearance, with those in sizes and indices.

    A family's member is listed as it stands, so its index may be one that a sum binds.
    """
    cached: tuple[Symbol, ...] | None = node.__dict__.get("_free")
    if cached is None:
        symbols = [node] if isinstance(node, Symbol) else []
        if bound := {variable.name for variable in bound_by(node)}:
            for name in compared_fields(node):
                hidden = bound if name in ("body", "variable", "variables") else ()
                for child in _nodes_in([getattr(node, name)]):
                    symbols.extend(symbol for symbol in free_symbols(child) if symbol.name not in hidden)
        else:
            for child in children(node):
                symbols += free_symbols(child)
        cached = node.__dict__["_free"] = tuple(dict.fromkeys(symbols))
    return cached


def free_names(node: Node) -> frozenset[str]:
    cached: frozenset[str] | None = node.__dict__.get("_names")
    if cached is None:
        cached = node.__dict__["_names"] = frozenset(symbol.name for symbol in free_symbols(node))
    return cached


def depends_on(node: Node, *variables: Symbol) -> bool:
    """Whether any of the variables, or another member of its family, is free in the node."""
    names = free_names(node)
    return any(variable.name in names for variable in variables)


def fresh(symbol: Symbol, taken: Collection[str]) -> Symbol:
    """The symbol, primed until its name is not taken."""
    while symbol.name in taken:
        symbol = replace(symbol, name=symbol.name + "'")
    return symbol


def substitute(node: N, values: Mapping[str, Expr]) -> N:
    """Put values for free names, all at once, renaming bound variables that would capture them."""
    done: dict[int, Expr] = {}

    def visit(expr: Expr) -> Expr:
        if not any(name in values for name in free_names(expr)):
            return expr
        if id(expr) not in done:
            done[id(expr)] = _substitute_in(expr, values, visit)
        return done[id(expr)]

    return cast("N", visit(node)) if isinstance(node, Expr) else map_children(node, visit)


def _substitute_in(expr: Expr, values: Mapping[str, Expr], visit: Callable[[Expr], Expr]) -> Expr:
    """One node with the values put in. `visit` does the same for a child, where no variable is bound."""
    match expr:
        case Symbol(name) if name in values:
            return values[name]
        case Derivative(body, by) if _disturbs(values, variable := varied_symbol(by), body):
            # The derivative is taken first, by a name of its own, and the values are put in afterwards.
            dummy = fresh(variable, free_names(expr).union(*map(free_names, values.values())))
            renamed = {variable.name: dummy}
            # Not by `visit`, which remembers nodes by `id`: this one is about to be freed.
            at = At(Derivative(substitute(body, renamed), substitute(by, renamed)), dummy, variable)
            return _substitute_in(at, values, visit)
        case Fold() | Integral() | Limit() | At():
            body, (variable,) = _under_binder(expr.body, (expr.variable,), values)
            outside = map_children(replace(expr, body=_HOLE, variable=_HOLE), visit)
            return replace(outside, body=body, variable=variable)
        case Total(variable=Symbol(indices=()) as variable):
            body, (variable,) = _under_binder(expr.body, (variable,), values)
            return replace(expr, body=body, variable=variable)
        case Optimum():
            body, variables = _under_binder(expr.body, expr.variables, values)
            return replace(expr, body=body, variables=variables)
        case Expectation(body, variables):
            # Its variables keep their names, by which their laws are found.
            inner = {name: value for name, value in values.items() if all(name != v.name for v in variables)}
            return Expectation(substitute(body, inner), tuple(substitute(v, inner) for v in variables), span=expr.span)
        case _:
            return map_children(expr, visit)


_HOLE = Symbol("")
"""It holds the place of a binder's body and variable while values are put into its other fields."""


def _disturbs(values: Mapping[str, Expr], variable: Symbol, body: Expr) -> bool:
    """Whether putting the values straight into a derivative by `variable` would change what it means."""
    if variable.indices:
        return False
    others = [value for name, value in values.items() if name != variable.name and name in free_names(body)]
    new = values.get(variable.name, variable)
    if not isinstance(new, Symbol) or (new.name != variable.name and depends_on(body, new)):
        return True
    return any(depends_on(value, new) for value in others)


def _under_binder(
    body: Expr, variables: tuple[Symbol, ...], values: Mapping[str, Expr]
) -> tuple[Expr, tuple[Symbol, ...]]:
    """A binder's body and variables after the values are put in, with a variable renamed if it would capture one.

    With j for n, the sum over j of n a_j becomes the sum over j' of j a_j'.
    """
    bound = {variable.name for variable in variables}
    present = free_names(body).union(*map(free_names, variables)) - bound
    inner = {name: value for name, value in values.items() if name in present}
    incoming = frozenset[str]().union(*map(free_names, inner.values()))
    kept = [substitute(variable, inner) for variable in variables]
    renamed: list[Symbol] = []
    for variable in kept:
        taken = incoming | present | bound | {earlier.name for earlier in renamed}
        renamed.append(fresh(variable, taken) if variable.name in incoming else variable)
    renaming = {old.name: new for old, new in zip(kept, renamed, strict=True) if new is not old}
    return substitute(body, {**inner, **renaming}), tuple(renamed)


def varied_symbol(variable: Expr) -> Symbol:
    """The symbol that a derivative varies: its variable, or the vector or matrix that this is an entry of."""
    return free_symbols(variable)[0]


def is_probabilistic(*roots: Node) -> bool:
    """Whether a density, a mean under a measure or a total stands in them. `symbolic.probability` works those out."""
    return any(isinstance(node, Density | Mean | Total) for node in subtrees(*roots))
