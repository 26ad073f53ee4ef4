"""Proofs of claims about unknown laws."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from eqcheck.symbolic import prover
from eqcheck.symbolic.algebra import Algebra
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.probability.comparison import Comparer
from eqcheck.symbolic.probability.inequalities import by_a_lemma, holds_at_every_value
from eqcheck.symbolic.probability.normal_form import INDEPENDENCE, SUM_OF_A_DERIVATIVE
from eqcheck.symbolic.probability.objectives import about_objectives
from eqcheck.symbolic.probability.roles import is_abstract
from eqcheck.symbolic.probability.sequences import with_plain_members
from eqcheck.symbolic.probability.shannon import is_shannon_type
from eqcheck.symbolic.probability.tables import Design, Tables
from eqcheck.symbolic.problem import Claim, Givens, Variable
from eqcheck.symbolic.prover import Proof
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.nodes import Apply, Blocks, Call, Density, Expr, Integral, Kind, Mean, Symbol, Total
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import free_symbols, map_children, substitute, subtrees

POSITIVE = r"\text{the densities are positive}"
FINITE = r"\text{the means exist}"
_INTERCHANGE = r"\text{the derivative and the integral may change places}"
_NORMAL_FORM = "normal form of marginals"
_POINTWISE = "a comparison at every value of the random variables"
_MOST_EVENTS = 4


def prove_for_every_law(claim: Claim, deadline: Deadline) -> Proof | None:
    """A proof, or None. Plain means are first left to the ordinary prover, which knows that they are linear."""
    if not is_abstract(claim) and (proof := prover.prove(claim, deadline)):
        return proof
    claim = about_objectives(claim)
    for attempt in (claim, *_inside_one_mean(claim)):
        try:
            if (proof := _prove(with_plain_members(attempt), deadline)) is not None:
                return proof
        except Unsupported:
            continue
    return None


def _inside_one_mean(claim: Claim) -> Iterator[Claim]:
    """If both sides are means or sums under one measure, the claim about their bodies, from which it follows."""
    left, right = claim.left, claim.right
    while (isinstance(left, Mean) and isinstance(right, Mean) and left.measure == right.measure) or (
        isinstance(left, Total) and isinstance(right, Total) and left.variable == right.variable
    ):
        left, right = left.body, right.body
    if (
        left is not claim.left
        and claim.operator in ("=", "<=", ">=")
        and not any(isinstance(node, Mean) for node in subtrees(left, right))
    ):
        yield replace(claim, left=left, right=right)


def _prove(claim: Claim, deadline: Deadline) -> Proof | None:
    """Try the methods that suit the claim's operator, and then a table of its events."""
    comparer = Comparer(claim, deadline)
    match claim.operator:
        case "=" | "approx":
            method = _NORMAL_FORM if _is_equation(comparer) else None
            if method is None and holds_at_every_value(comparer, build.sub(claim.left, claim.right), "="):
                method = _POINTWISE
        case "propto":
            method = _NORMAL_FORM if _is_proportion(comparer) else None
        case "<=" | ">=":
            method = _inequality(comparer)
        case _:
            method = None
    method = method or _for_all_tables(comparer)
    return None if method is None else _written_up(method, comparer)


def _written_up(method: str, comparer: Comparer) -> Proof:
    """The proof by this method, with all that it assumed, and a line for each rule of the normal form that it used."""
    rules = list(comparer.normaliser.used)
    conditions = [*comparer.expansion.conditions, *comparer.conditions]
    nodes = list(subtrees(comparer.claim.left, comparer.claim.right))
    if any(isinstance(node, Density) and (node.of or node.given) for node in nodes):
        conditions.append(POSITIVE)
    if any(isinstance(node, Mean | Total) for node in nodes):
        conditions.append(FINITE)
    if SUM_OF_A_DERIVATIVE in rules:
        conditions.append(_INTERCHANGE)
    lines = ["Each conditional density is written as a ratio of marginals, and each mean as a sum against one."]
    lines += [f"It is used that {rule}." for rule in rules if rule != INDEPENDENCE]
    if INDEPENDENCE in rules:
        lines.append("The marginals are split by the declared independence.")
    lines.append("The two sides then agree." if method == _NORMAL_FORM else f"What is left is settled by {method}.")
    return Proof(method, tuple(dict.fromkeys(conditions)), tuple(lines))


def _is_equation(comparer: Comparer) -> bool:
    """Whether the sides have one normal form, if need be after a recursion such as Bellman's is put into one, once."""
    left, right = comparer.expansion.left, comparer.expansion.right
    if comparer.has_sign(left - right, "="):
        return True
    for assumption in comparer.expansion.assumptions:
        function, value = assumption.relation.left, assumption.relation.right
        if (
            assumption.relation.operator == "="
            and isinstance(function, Apply)
            and _is_for_all_values(comparer, function)
        ):
            pairs = ((_unfolded(left, function, value), right), (left, _unfolded(right, function, value)))
            if any(comparer.has_sign(first - second, "=") for first, second in pairs):
                return True
    return False


def _is_for_all_values(comparer: Comparer, function: Apply) -> bool:
    """Whether it is an unknown function of distinct random variables. An equation for such holds at any values."""
    names = [
        arg.name for arg in function.args if isinstance(arg, Symbol) and arg.name in comparer.expansion.roles.random
    ]
    return len(set(names)) == len(function.args) and not comparer.expansion.is_marginal(function)


def _unfolded(expr: Expr, function: Apply, value: Expr) -> Expr:
    """The expression with each call of the function replaced by `value`, at that call's arguments."""
    if (
        isinstance(expr, Apply)
        and replace(expr, args=function.args) == function
        and len(expr.args) == len(function.args)
    ):
        return substitute(
            value,
            {
                parameter.name: arg
                for parameter, arg in zip(function.args, expr.args, strict=True)
                if isinstance(parameter, Symbol)
            },
        )
    return map_children(expr, lambda part: _unfolded(part, function, value))


def _is_proportion(comparer: Comparer) -> bool:
    """Whether the ratio of the sides is proved to be the same at any other values of the variables that it is over."""
    expansion = comparer.expansion
    left, right = expansion.left, expansion.right
    names = {symbol.name for symbol in expansion.claim.over}
    varied = [
        symbol
        for symbol in free_symbols(left + right)
        if symbol.name in names or expansion.variable_of.get(symbol.name) in names
    ]
    if not varied or not is_scalar(left) or any(symbol.indices for symbol in varied):
        return False
    other = {
        symbol.name: expansion.bound(symbol, expansion.variable_of.get(symbol.name, symbol.name)) for symbol in varied
    }
    match left, right:
        case Call("exp", (above,)), Call("exp", (below,)):
            return comparer.has_sign(above - below - substitute(above - below, other), "=")
        case _:
            return comparer.has_sign(left * substitute(right, other) - substitute(left, other) * right, "=")


def _inequality(comparer: Comparer) -> str | None:
    """The name of the method that proves the inequality, or None."""
    claim = comparer.claim
    larger, smaller = (claim.left, claim.right) if claim.operator == ">=" else (claim.right, claim.left)
    difference = build.sub(larger, smaller)
    expanded = comparer.expansion.expand(difference)
    if comparer.has_sign(expanded, "="):
        return _NORMAL_FORM
    if comparer.expansion.events:
        return None
    if is_shannon_type(comparer, expanded):
        return "Shannon's inequalities, by a linear program (z3)"
    return by_a_lemma(comparer, difference) or (
        _POINTWISE if holds_at_every_value(comparer, difference, ">=") else None
    )


def _for_all_tables(comparer: Comparer) -> str | None:
    """Prove a claim about a few events on a table with free entries, and give the method's name, or else None.

    An event has just two states, so that table is the general case. Each row is written as positive weights over their
    sum, which the ordinary prover can handle.
    """
    expansion = comparer.expansion
    variables = {name for marginal in expansion.marginals.values() for name in marginal.variables}
    if (
        not variables
        or not variables <= expansion.events
        or len(variables) > _MOST_EVENTS
        or expansion.claim.operator == "propto"
    ):
        return None
    tables = Tables(expansion, Design(), comparer.deadline)
    cells = [variable.symbol for variable in tables.made.values() if variable.symbol.kind is Kind.SIMPLEX]
    weights = {
        row.name: [Symbol(f"{row.name} {k}", Kind.POSITIVE) for k in range(build.whole_number(row.shape[0]) or 0)]
        for row in cells
    }
    rows = {
        name: Blocks(tuple((weight / build.add(*row_weights),) for weight in row_weights))
        for name, row_weights in weights.items()
    }
    claim = tables.claim
    kept = [variable for variable in claim.givens.variables if variable.symbol.name not in rows]
    givens = Givens(
        (*kept, *(Variable(weight) for row_weights in weights.values() for weight in row_weights)),
        tuple(
            replace(assumption, relation=substitute(assumption.relation, rows))
            for assumption in claim.givens.assumptions
        ),
    )
    general = Claim(claim.operator, substitute(claim.left, rows), substitute(claim.right, rows), givens)
    # A table with an independence that was not declared is only a special case, and proves nothing.
    return "the table of the events" if tables.is_general and prover.prove(general, comparer.deadline) else None


def is_free_of_laws(side: Expr, claim: Claim, deadline: Deadline) -> bool:
    """Whether it is known to have the same value under every law, as ∫ p(x) dx has."""
    try:
        comparer = Comparer(with_plain_members(replace(claim, left=side, right=side)), deadline)
        value = Algebra(comparer.givens, deadline).simplify(comparer.normaliser.normal(comparer.expansion.left))
    except Unsupported:
        return False
    return not any(isinstance(node, Integral) or comparer.expansion.is_marginal(node) for node in subtrees(value))
