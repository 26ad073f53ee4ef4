"""From a finished pass to what the engines take: the variables and assumptions that some trees need."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from eqcheck.symbolic.doubts import Code, Doubt
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.meaning.reader import Reader
from eqcheck.symbolic.meaning.restrictions import refuse_restricted_laws, refuse_ties, refuse_ties_to_laws
from eqcheck.symbolic.meaning.unfold import Definition
from eqcheck.symbolic.problem import Assumption, Givens, Variable
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    INFINITY,
    SCALAR,
    Apply,
    At,
    Expectation,
    Expr,
    Fold,
    Integral,
    Kind,
    Limit,
    Node,
    Optimum,
    Range,
    Relation,
    Symbol,
)
from eqcheck.symbolic.tree.walk import bound_by, free_names, free_symbols, is_probabilistic, map_children, subtrees

_PRIME_OR_DOT = re.compile(r"'|\\d?dot\{(.+)\}")


def assumptions_of(reader: Reader) -> list[Assumption]:
    """The unfolded assumptions, without those about unknown laws, which `statements.with_laws` adds."""
    unfolded = (
        Assumption(map_children(each.relation, reader.unfold), each.family)
        for each in dict.fromkeys(reader.assumptions)
    )
    return [each for each in unfolded if not is_probabilistic(each.relation)]


def definitions_used(reader: Reader, *folded: Expr) -> list[Definition]:
    """The definitions that the trees use, directly or through others."""
    used: dict[str, Definition] = {}
    pending = list(folded)
    while pending:
        for node in subtrees(pending.pop()):
            if isinstance(node, Symbol | Apply) and node.name in reader.definitions and node.name not in used:
                used[node.name] = reader.definitions[node.name]
                pending.append(used[node.name].body)
    return list(used.values())


def doubts_about(reader: Reader, *folded: Expr) -> list[Doubt]:
    """The doubts that the trees inherit from definitions and assumptions, and from names that may be related.

    `folded` are the trees with their defined names still in them.
    """
    used = definitions_used(reader, *folded)
    doubts = [*(doubt for each in used for doubt in each.doubts), *reader.assumed_doubts]
    names = frozenset[str]().union(*map(free_names, (*folded, *(each.body for each in used))))
    doubts += [doubt for name, doubt in reader.undeclared_dependence.items() if name in names]
    unknown = {node.name for node in subtrees(*folded, *(each.body for each in used)) if isinstance(node, Apply)}
    # `f'(x)` or `\dot{f}(t)` has a definition and f has none, so the two were read as unrelated functions.
    for name in reader.scope.formulas:
        plain = _PRIME_OR_DOT.sub(r"\1", name)
        if plain != name and plain in unknown and plain not in reader.scope.formulas:
            doubts.append(Doubt(Code.DEPENDENCE, f"{name} is defined, but was not taken as a derivative of {plain}"))
    for pair, is_linked in reader.namesakes.items():
        if not is_linked and names.issuperset(pair):
            whole, member = (latex(reader.variables[name].symbol) for name in pair)
            doubts.append(Doubt(Code.DEPENDENCE, f"{whole} and {member} were taken as unrelated", pair))
    return doubts


def refuse_hidden_parameters(reader: Reader, body: Expr, varied: Iterable[Symbol]) -> None:
    """Raise `Unsupported` if a varied name is a parameter of a law that a mean in the body is over.

    An `Expectation` does not show the parameters of its laws, so nothing can bind them or put values for them.
    """
    names = {symbol.name for symbol in varied}
    for random in (each for node in subtrees(body) if isinstance(node, Expectation) for each in node.variables):
        variable = variable_named(reader, random)
        for arg in variable.law.args if variable.law else ():
            if hidden := [symbol for symbol in _needed_by(arg, variable.family) if symbol.name in names]:
                message = f"{latex(hidden[0])} is varied, but is also a parameter of the law of {latex(random)}"
                raise Unsupported(f"{message}: write the mean as an integral")


def _refuse_bound_parameters(reader: Reader, *trees: Node) -> None:
    if any(variable.law for variable in reader.variables.values()):
        for node in subtrees(*trees):
            if isinstance(node, Fold | Integral | Limit | At | Optimum):
                refuse_hidden_parameters(reader, node.body, bound_by(node))


def notes_on_zero(reader: Reader, givens: Givens) -> Iterator[str]:
    r"""A note for each variable in a set such as `\mathbb{R}_+` that was read without 0.

    A counterexample counts under either convention, but a proof then says nothing of 0.
    """
    for variable in givens.variables:
        entry = reader.scope.named.get(variable.symbol.name)
        if entry and entry.typed and entry.typed.zero_is_open and variable.symbol.kind is not Kind.NATURAL:
            where = "" if variable.symbol.shape == SCALAR else " in each entry"
            yield f"{latex(variable.symbol)} > 0{where}"


def variable_named(reader: Reader, symbol: Symbol) -> Variable:
    """The variable, with its range and law, of a free index or a name."""
    if (binding := reader.free_indices.get(symbol.name)) is not None:
        within = map_children(binding.within, reader.unfold) if isinstance(binding.within, Range) else binding.within
        return Variable(binding.symbol, within)
    return reader.variables.get(symbol.name) or Variable(symbol)


def _needed_by(node: Node, hidden: Iterable[Variable] = ()) -> Iterator[Symbol]:
    """The symbols that the givens of a tree must hold, apart from the `hidden` indices."""
    hidden_names = {variable.symbol.name for variable in hidden}
    yield from (symbol for symbol in free_symbols(node) if symbol.name not in hidden_names)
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
    """The assumptions, and every variable that they or the trees need, each after those that it needs.

    `without` names variables to leave out. Raises `Unsupported` if the trees move or average a name in a way that would
    ignore what is declared of it.
    """
    _refuse_bound_parameters(reader, *trees)
    refuse_restricted_laws(reader, *trees)
    refuse_ties(reader, *trees)
    refuse_ties_to_laws(reader)
    ordered: dict[str, Variable] = {}
    seen = set(without)

    def include(symbol: Symbol) -> None:
        if symbol.name not in seen:
            seen.add(symbol.name)
            variable = variable_named(reader, symbol)
            for needed in needs_of(variable):
                include(needed)
            ordered[symbol.name] = variable

    of_trees = [symbol for tree in trees for symbol in _needed_by(tree)]
    of_assumptions = [symbol for assumption in assumptions for symbol in needs_of(assumption)]
    for symbol in (*of_trees, *of_assumptions):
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
    """The givens, with each free or optimised variable in a closed interval as a real with two bounds.

    A variable's own range is open, so the ends of `[0, 1]` would otherwise never be tried.
    """
    # Any other name is only bound, as by an integral, and keeps its range.
    free = {
        symbol.name for tree in (*sides, *(a.relation for a in givens.assumptions)) for symbol in free_symbols(tree)
    }
    free.update(symbol.name for variable in givens.variables for symbol in needs_of(variable))
    free.update(symbol.name for node in subtrees(*sides) if isinstance(node, Optimum) for symbol in node.variables)
    variables, assumptions = [], list(givens.assumptions)
    for variable in givens.variables:
        entry = reader.scope.named.get(variable.symbol.name)
        typed = entry.typed if entry is not None and entry.name in free and variable.law is None else None
        if (
            typed is not None
            and any(typed.closed)
            and typed.kind not in DISCRETE
            and isinstance(variable.within, Range)
        ):
            bounds = bounds_on(variable.symbol, variable.within, typed.closed)
            assumptions += [Assumption(bound, variable.family) for bound in bounds]
            variable = replace(variable, within=None)
        variables.append(variable)
    return Givens(tuple(variables), tuple(assumptions))
