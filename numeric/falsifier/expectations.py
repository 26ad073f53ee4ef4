"""A claim without expectations: each becomes an integral, or for an unknown law a sum over a few outcomes."""

from __future__ import annotations

from dataclasses import replace

from eqcheck.symbolic.distributions import density_on_support
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.problem import ANY_LAW, Assumption, Claim, Givens, Variable
from eqcheck.symbolic.tree import nodes
from eqcheck.symbolic.tree.nodes import ONE, Expectation, Expr, Fold, Kind, Range, Symbol
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import (
    N,
    children,
    free_names,
    free_symbols,
    map_children,
    rewrite,
    substitute,
    subtrees,
)

_OUTCOMES = Symbol(r"|\Omega|", Kind.DIMENSION)
_OUTCOME = Symbol(r"\omega ", Kind.DIMENSION)
_CHANCES = Symbol(r"P(\omega)", Kind.SIMPLEX, (_OUTCOMES, ONE))
_ALL_OUTCOMES = Variable(_OUTCOME, Range(ONE, _OUTCOMES))


def without_expectations(claim: Claim) -> Claim:
    """The claim with each expectation written out. Random variables that no longer occur are dropped.

    The variables of unknown law share one finite sample space: its size and its probabilities become variables, and X
    becomes the family X(omega). What is assumed of X itself is then assumed at every outcome.
    """
    givens = claim.givens
    if not any(variable.law for variable in givens.variables):
        return claim
    unknown = {variable.symbol.name: variable for variable in givens.variables if variable.law == ANY_LAW}

    def rule(expr: Expr) -> Expr:
        return _mean(expr, givens) if isinstance(expr, Expectation) else expr

    assumptions = []
    for assumption in givens.assumptions:
        relation = rewrite(assumption.relation, rule)
        if not free_names(relation).isdisjoint(unknown):
            sure = _at_outcome(relation, tuple(unknown))
            assumptions.append(Assumption(sure, (*assumption.family, _ALL_OUTCOMES)))
        assumptions.append(Assumption(relation, assumption.family))
    left, right = rewrite(claim.left, rule), rewrite(claim.right, rule)
    used = free_names(left).union(free_names(right), *(free_names(part.relation) for part in assumptions))
    variables = [replace(part, law=None) for part in givens.variables if not part.law or part.symbol.name in used]
    if _CHANCES.name in used or any(_ALL_OUTCOMES in part.family for part in assumptions):
        variables += [Variable(_OUTCOMES), Variable(_CHANCES)]
        for part in unknown.values():
            variables.append(Variable(_outcome_of(part.symbol), part.within, (*part.family, _ALL_OUTCOMES)))
    return replace(claim, left=left, right=right, givens=Givens(tuple(variables), tuple(assumptions)))


def untried_dependence(claim: Claim) -> tuple[str, str] | None:
    """A variable of stated law and one of unknown law, on whose joint law a mean of the claim depends.

    `without_expectations` makes them independent, which is only one of the laws that they may have.
    """
    stated, unknown = _stated_and_untied(claim.givens)
    for mean in (node for node in subtrees(claim.left, claim.right) if isinstance(node, Expectation)):
        for names in _used_together(mean.body, frozenset(symbol.name for symbol in mean.variables)):
            if names & stated and names & unknown:
                return min(names & stated), min(names & unknown)
    return None


def with_dependence(claim: Claim) -> Claim | None:
    """The claim in which each untied variable has a multiple of z + z² added, for each z of stated law.

    A variable is untied if its law is unknown and no stated law has it as a parameter. The falsifier would otherwise
    take it as independent of each z. None unless all are single scalars, and the untied ones are real and have no range
    and no assumption, which the shift could break.
    """
    givens = claim.givens
    stated, unknown = ([givens.by_name[name] for name in sorted(names)] for names in _stated_and_untied(givens))
    assumed = frozenset[str]().union(*(free_names(assumption.relation) for assumption in givens.assumptions))
    if any(each.family or not is_scalar(each.symbol) for each in (*stated, *unknown)) or any(
        each.symbol.kind is not Kind.REAL or each.within or each.symbol.name in assumed for each in unknown
    ):
        return None
    sources = [variable.symbol for variable in stated]
    shift = nodes.Add(tuple(k * source + source**2 for k, source in enumerate(sources, 1)))
    shifted = {variable.symbol.name: variable.symbol + k * shift for k, variable in enumerate(unknown, 1)}

    def visit(expr: Expr) -> Expr:
        if isinstance(expr, Expectation):
            return Expectation(visit(expr.body), tuple(dict.fromkeys((*expr.variables, *sources))))
        return shifted.get(expr.name, expr) if isinstance(expr, Symbol) else map_children(expr, visit)

    return replace(claim, left=visit(claim.left), right=visit(claim.right))


def _stated_and_untied(givens: Givens) -> tuple[set[str], set[str]]:
    """The names that have a stated law, and those of unknown law that no stated law ties to them as a parent."""
    laws = {variable.symbol.name: variable.law for variable in givens.variables if variable.law}
    stated = {name for name, law in laws.items() if law != ANY_LAW}
    parents = {parent for name in stated for arg in laws[name].args for parent in free_names(arg)}
    return stated, laws.keys() - stated - parents


def _used_together(node: nodes.Node, random: frozenset[str]) -> list[frozenset[str]]:
    """The sets of random names whose joint laws decide the node's mean. That of a sum needs only each term's."""
    if isinstance(node, Expectation):
        random -= {symbol.name for symbol in node.variables}
    if isinstance(node, Symbol):
        return [frozenset({node.name})] if node.name in random else []
    parts = [sets for child in children(node) if (sets := _used_together(child, random))]
    every = [names for sets in parts for names in sets]
    is_linear = isinstance(node, nodes.Add | nodes.Transpose) or (isinstance(node, nodes.Mul) and len(parts) == 1)
    return every if is_linear or not every else [frozenset[str]().union(*every)]


def _outcome_of(symbol: Symbol) -> Symbol:
    return replace(symbol, name=symbol.name + r"(\omega)_{#}", indices=(*symbol.indices, _OUTCOME))


def _at_outcome(node: N, names: tuple[str, ...]) -> N:
    """The random names take their values at one outcome, except where an integral or a sum binds the same name."""

    def member(expr: Expr) -> Expr:
        return _outcome_of(expr) if isinstance(expr, Symbol) and expr.indices and expr.name in names else expr

    single = {
        symbol.name: _outcome_of(symbol) for symbol in free_symbols(node) if symbol.name in names and not symbol.indices
    }
    return rewrite(substitute(node, single), member)


def _mean(node: Expectation, givens: Givens) -> Expr:
    """One expectation: an integral for each variable with a named law, then one sum over the outcomes for the others.

    Inner expectations are gone already, so every random name in the body is this one's.
    """
    body, random = node.body, [symbol.name for symbol in node.variables]
    unknown = tuple(name for name in random if givens.by_name[name].law == ANY_LAW)
    # A law may depend on an earlier variable, so the later ones are integrated first.
    for variable in reversed(givens.variables):
        name = variable.symbol.name
        if name in random and name not in unknown and name in free_names(body):
            body = _integrated(body, variable)
    if unknown:
        weighted = nodes.Entry(_CHANCES, _OUTCOME) * _at_outcome(body, unknown)
        body = Fold("sum", weighted, _OUTCOME, Range(ONE, _OUTCOMES))
    return body


def _integrated(body: Expr, variable: Variable) -> Expr:
    """The integral or the sum of the body times the variable's density. It may use only one member of a family."""
    assert variable.law is not None
    member, *others = [symbol for symbol in free_symbols(body) if symbol.name == variable.symbol.name]
    bound = {part.variable.name for part in subtrees(body) if isinstance(part, Fold)}
    if others or any(free_names(index) & bound for index in member.indices):
        raise Unsupported("a mean over several members of a random family has no closed form that is known")
    indices = {index.symbol.name: value for index, value in zip(variable.family, member.indices, strict=True)}
    dummy = replace(member, name=member.name.replace("#", "*"), indices=())
    law = replace(variable.law, args=tuple(substitute(arg, indices) for arg in variable.law.args))
    weighted = density_on_support(law, dummy) * substitute(body, {member.name: dummy})
    if not isinstance(variable.within, Range):
        return nodes.Integral(weighted, dummy)
    within = substitute(variable.within, indices)
    return (
        Fold("sum", weighted, dummy, within)
        if dummy.kind in nodes.DISCRETE
        else nodes.Integral(weighted, dummy, within)
    )
