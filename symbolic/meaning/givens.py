"""From a finished pass to what the engines take: the variables and assumptions that some trees need."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from eqcheck.symbolic.meaning.reader import Reader
from eqcheck.symbolic.meaning.unfold import Definition
from eqcheck.symbolic.problem import Assumption, Givens, Variable
from eqcheck.symbolic.tree.nodes import INFINITY, Apply, Expectation, Expr, Node, Optimum, Range, Relation, Symbol
from eqcheck.symbolic.tree.walk import free_symbols, map_children, subtrees


def assumptions_of(reader: Reader) -> list[Assumption]:
    return [
        Assumption(map_children(each.relation, reader.unfold), each.family)
        for each in dict.fromkeys(reader.assumptions)
    ]


def definitions_used(reader: Reader, *folded: Expr) -> list[Definition]:
    """Those that the trees use, directly or through others."""
    used: dict[str, Definition] = {}
    pending = list(folded)
    while pending:
        for node in subtrees(pending.pop()):
            if isinstance(node, Symbol | Apply) and node.name in reader.definitions and node.name not in used:
                used[node.name] = reader.definitions[node.name]
                pending.append(used[node.name].body)
    return list(used.values())


def doubts_about(reader: Reader, *folded: Expr) -> list[str]:
    """The doubts that the trees inherit from definitions and assumptions."""
    return [*(doubt for each in definitions_used(reader, *folded) for doubt in each.doubts), *reader.assumed_doubts]


def variable_named(reader: Reader, symbol: Symbol) -> Variable:
    if (binding := reader.free_indices.get(symbol.name)) is not None:
        within = map_children(binding.within, reader.unfold) if isinstance(binding.within, Range) else binding.within
        return Variable(binding.symbol, within)
    return reader.variables.get(symbol.name) or Variable(symbol)


def _needed_by(node: Node, hidden: Iterable[Variable] = ()) -> Iterator[Symbol]:
    own = {variable.symbol.name for variable in hidden}
    yield from (symbol for symbol in free_symbols(node) if symbol.name not in own)
    # Their laws and their ranges stand in the givens, although they are bound.
    yield from (each for part in subtrees(node) if isinstance(part, Expectation | Optimum) for each in part.variables)


def needs_of(item: Variable | Assumption) -> Iterator[Symbol]:
    """The names in its sizes, ranges, law or relation."""
    parts: list[Node | None] = [index.within for index in item.family]
    if isinstance(item, Assumption):
        parts.append(item.relation)
    else:
        parts += [*item.symbol.shape, item.within, *(item.law.args if item.law else ())]
    for part in filter(None, parts):
        yield from _needed_by(part, item.family)


def givens_for(
    reader: Reader, trees: Sequence[Node | Relation], assumptions: Sequence[Assumption], without: Iterable[str] = ()
) -> Givens:
    ordered: dict[str, Variable] = {}
    seen = set(without)

    def include(symbol: Symbol) -> None:
        if symbol.name not in seen:
            seen.add(symbol.name)
            variable = variable_named(reader, symbol)
            for needed in needs_of(variable):
                include(needed)
            ordered[symbol.name] = variable

    for symbol in (
        *(s for tree in trees for s in _needed_by(tree)),
        *(s for each in assumptions for s in needs_of(each)),
    ):
        include(symbol)
    return Givens(tuple(ordered.values()), tuple(assumptions))


def bounds_on(value: Expr, within: Range, closed: tuple[bool, bool]) -> list[Relation]:
    """What it takes to lie in the interval. `closed` says which of its ends belong to it."""
    ends = [
        Relation(">=" if closed[0] else ">", value, within.lower),
        Relation("<=" if closed[1] else "<", value, within.upper),
    ]
    return [end for end in ends if end.right not in (INFINITY, -INFINITY)]


def with_closed_ends(reader: Reader, givens: Givens, *sides: Expr) -> Givens:
    """A variable's range is open, so a free one in `[0, 1]` becomes a real with two assumptions."""
    free = {
        symbol.name for tree in (*sides, *(a.relation for a in givens.assumptions)) for symbol in free_symbols(tree)
    }
    variables, assumptions = [], list(givens.assumptions)
    for variable in givens.variables:
        entry = reader.scope.named.get(variable.symbol.name)
        typed = entry.typed if entry is not None and entry.name in free and variable.law is None else None
        if typed is not None and any(typed.closed) and isinstance(variable.within, Range):
            bounds = bounds_on(variable.symbol, variable.within, typed.closed)
            assumptions += [Assumption(bound, variable.family) for bound in bounds]
            variable = replace(variable, within=None)
        variables.append(variable)
    return Givens(tuple(variables), tuple(assumptions))
