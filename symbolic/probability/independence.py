"""Conditional independence: what follows from some statements of it, and a directed graph that satisfies them."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, combinations, islice, permutations
from typing import TypeAlias

from eqcheck.symbolic.deadline import Deadline

Elementary: TypeAlias = tuple[str, str, frozenset[str]]
"""Two variables that are independent given some others. Both orders are kept."""
Parents: TypeAlias = Mapping[str, tuple[str, ...]]
"""A directed acyclic graph, with each variable after its parents."""

_MOST_ORDERS = 120
"""All the orders of five variables."""
_COST_OF_A_STATEMENT = 15
"""In microseconds."""


@dataclass(frozen=True)
class Independence:
    first: frozenset[str]
    second: frozenset[str]
    given: frozenset[str] = frozenset()

    @property
    def variables(self) -> frozenset[str]:
        return self.first | self.second | self.given


def subsets(items: Collection[str]) -> Iterator[frozenset[str]]:
    ordered = sorted(items)
    return map(frozenset, chain.from_iterable(combinations(ordered, size) for size in range(len(ordered) + 1)))


def of_factorisation(
    factors: Sequence[tuple[frozenset[str], frozenset[str]]], given: frozenset[str]
) -> list[Independence] | None:
    """The independences that p(all | given) = Π p(variables | parents) states. Each factor is (variables, parents).

    Each factor's variables are independent of the earlier ones, given their parents. The answer is None if no order
    puts every factor after its parents.
    """
    pending, earlier, statements = list(factors), given, []
    while pending:
        unblocked = ((of, parents) for of, parents in pending if parents <= earlier and of.isdisjoint(earlier))
        ready = next(unblocked, None)
        if ready is None:
            return None
        pending.remove(ready)
        variables, parents = ready
        if earlier - parents:
            statements.append(Independence(variables, earlier - parents, parents))
        earlier |= variables
    return statements


def closure(statements: Collection[Independence], deadline: Deadline) -> frozenset[Elementary]:
    """All that the semigraphoid axioms give. On elementary statements they come to one rule (Matúš, 1992):

        a ⊥ b | C  and  a ⊥ c | C, b   give   a ⊥ c | C  and  a ⊥ b | C, c.

    Here a, b and c are single variables, and C is a set of them. For the statements of a factorisation this is exactly
    d-separation in its graph (Verma and Pearl, 1988).
    """
    variables = sorted({name for statement in statements for name in statement.variables})
    pending = [
        (a, b, statement.given | extra)
        for statement in statements
        for a in statement.first
        for b in statement.second
        for extra in subsets((statement.first | statement.second) - {a, b})
    ]
    known: set[Elementary] = set()
    while pending:
        if (statement := pending.pop()) in known:
            continue
        deadline.check(_COST_OF_A_STATEMENT)
        known.add(statement)
        a, b, given = statement
        pending.append((b, a, given))
        # The new statement may be the rule's second premise, or its first.
        for c in variables:
            if c in given and (a, c, given - {c}) in known:
                pending += [(a, b, given - {c}), (a, c, given - {c} | {b})]
            elif c not in given and (a, c, given | {b}) in known:
                pending += [(a, c, given), (a, b, given | {c})]
    return frozenset(known)


def is_separated(graph: Parents, statement: Independence) -> bool:
    """d-separation, as separation in the moral graph of the ancestors (Lauritzen, Dawid, Larsen and Leimer, 1990)."""
    ancestors = set(statement.variables)
    for name in reversed(list(graph)):
        if name in ancestors:
            ancestors |= set(graph[name])
    families = [{name, *graph[name]} - statement.given for name in ancestors]
    reached = set(statement.first)
    while grown := [family for family in families if family & reached and family - reached]:
        reached = reached.union(*grown)
    return reached.isdisjoint(statement.second)


def graph_for(statements: Sequence[Independence], roots: Sequence[str], deadline: Deadline) -> tuple[Parents, bool]:
    """A graph whose laws all satisfy the statements, and whether it implies no further independence.

    `roots` get no parents. Orders of the other variables are tried until the minimal graph of one has all the
    statements as d-separations. If none does, edges are cut from the first graph until it has them, which makes more
    variables independent than was stated.
    """
    known = closure(statements, deadline)
    mentioned = (
        name
        for statement in statements
        for part in (statement.given, statement.second, statement.first)
        for name in sorted(part)
    )
    others = [name for name in dict.fromkeys(mentioned) if name not in roots]
    # If the statements come from a factorisation, this is the order of its factors.
    by_factors = sorted(
        others,
        key=lambda name: max((k for k, statement in enumerate(statements) if name in statement.first), default=-1),
    )
    graphs = []
    for order in chain([by_factors], islice(permutations(others), _MOST_ORDERS)):
        deadline.check()
        graphs.append(_minimal(roots, order, known))
        if all(is_separated(graphs[-1], statement) for statement in statements):
            return graphs[-1], True
    graph = dict(graphs[0])
    for statement in statements:
        # At worst no edge is left, and then every independence holds.
        edges = [(name, parent) for name in graph for parent in graph[name]]
        # Edges that join the statement's two sides are cut first.
        edges.sort(key=lambda edge: not ({*edge} & statement.first and {*edge} & statement.second))
        while not is_separated(graph, statement):
            name, parent = edges.pop(0)
            graph[name] = tuple(other for other in graph[name] if other != parent)
    return graph, False


def _minimal(roots: Sequence[str], order: Sequence[str], known: frozenset[Elementary]) -> Parents:
    """The graph in which each variable's parents are the earlier ones, less those that it is known not to need."""
    graph: dict[str, tuple[str, ...]] = dict.fromkeys(roots, ())
    for name in order:
        parents = list(graph)
        for other in list(parents):
            if (name, other, frozenset(parents) - {other}) in known:
                parents.remove(other)
        graph[name] = tuple(parents)
    return graph
