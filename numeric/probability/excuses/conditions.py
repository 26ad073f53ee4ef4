"""The assumptions that authors leave to the prose, tried one by one on a claim that fails without them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, islice, permutations
from typing import NamedTuple

from eqcheck.numeric.falsifier import Inconclusive, Survival
from eqcheck.numeric.probability.refute import falsify_on_tables
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import BadDeclaration, OutOfTime, Unsupported
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.probability.expansion import Expansion
from eqcheck.symbolic.probability.independence import Independence, subsets
from eqcheck.symbolic.probability.roles import base_letter, guessed_random, letter_of
from eqcheck.symbolic.probability.sequences import Unrolled, unrollings
from eqcheck.symbolic.probability.stated import is_stated
from eqcheck.symbolic.probability.tables import Design
from eqcheck.symbolic.problem import Assumption, Claim
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.nodes import (
    MINUS_ONE,
    ONE,
    ZERO,
    Call,
    Cases,
    Density,
    Expectation,
    Expr,
    Kind,
    Mean,
    Pow,
    Relation,
    Symbol,
)
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import depends_on, free_names, replaced, subtrees

_MOST_STATEMENTS = 24
_NOISES = (r"\epsilon", r"\varepsilon", r"\eta", r"\xi", "e", "u", "v", "w")


class Narrowing(NamedTuple):
    """A claim under one more assumption, which is put into the claim itself or into the design of its tables."""

    words: str
    claim: Claim
    design: Design = Design()


def missing_condition(claim: Claim, deadline: Deadline) -> str | None:
    """An unstated assumption under which the claim holds, such as "X and Y are independent", or None.

    The claim itself and each narrowing of it are also tried together with independences.
    """
    if not guessed_random(claim) or is_stated(claim):
        return None
    sources = (_sign_assumptions, _zero_means, _kinds_of_values, _shared_conditionals)
    with suppress(Unsupported):
        for narrowing in (Narrowing("", claim), *(candidate for source in sources for candidate in source(claim))):
            if narrowing.words and _is_excused(narrowing.claim, narrowing.design, deadline):
                return narrowing.words
            if (independence := _sufficient_independence(narrowing.claim, narrowing.design, deadline)) is not None:
                return f"{narrowing.words} and {independence}" if narrowing.words else independence
    return None


def _assuming(claim: Claim, relations: Iterable[Relation]) -> Claim:
    return replace(claim, givens=claim.givens.assuming(*map(Assumption, relations)))


def _events_in(claim: Claim) -> list[Relation]:
    """The relations among the arguments of densities, such as X > a in P(X > a)."""
    densities = (node for node in subtrees(claim.left, claim.right) if isinstance(node, Density))
    arguments = (argument for density in densities for argument in (*density.of, *density.given))
    return [node for node in subtrees(*arguments) if isinstance(node, Relation)]


def _sign_assumptions(claim: Claim) -> Iterator[Narrowing]:
    """The claim with signs for its undeclared scalars, on which an inequality turns, also one inside an event."""
    undeclared_symbols = [
        variable.symbol
        for variable in claim.givens.variables
        if variable.guessed and variable.law is None and not variable.family
    ]
    constants = [symbol for symbol in undeclared_symbols if is_scalar(symbol) and symbol.kind is Kind.REAL]
    compared = [event for event in _events_in(claim) if event.operator not in ("=", "!=")]
    if claim.operator != "=":
        scalars = [symbol for symbol in guessed_random(claim) if is_scalar(symbol) and not symbol.indices] + constants
        if scalars:
            positive = _assuming(claim, (Relation(">", symbol, ZERO) for symbol in scalars))
            yield Narrowing(f"{_listed(map(latex, scalars))} cannot be negative", positive)
        for base in (symbol for symbol in constants if _is_base_of_logarithms(symbol, claim)):
            yield Narrowing(f"{latex(base)} > 1", _assuming(claim, [Relation(">", base, ONE)]))
    # In an equation a sign matters only inside an event: P(a X > a t) = P(X > t) needs a > 0.
    elif factors := [symbol for symbol in constants if any(depends_on(event, symbol) for event in compared)]:
        positive = _assuming(claim, (Relation(">", symbol, ZERO) for symbol in factors))
        yield Narrowing(f"{_listed(map(latex, factors))} cannot be negative", positive)
        for factor in factors:
            yield Narrowing(f"{latex(factor)} < 0", _assuming(claim, [Relation("<", factor, ZERO)]))


def _is_base_of_logarithms(symbol: Symbol, claim: Claim) -> bool:
    return Pow(Call("log", (symbol,)), MINUS_ONE) in subtrees(claim.left, claim.right)


def _zero_means(claim: Claim) -> Iterator[Narrowing]:
    """The claim with the mean 0 for its noises, and for the variables whose means stand on one side only."""
    nodes = list(subtrees(claim.left, claim.right))
    # Only for a claim with a plain mean, which names no variables to average over.
    if not any(isinstance(node, Expectation) or (isinstance(node, Mean) and not node.measure.of) for node in nodes):
        return
    random = [symbol for symbol in guessed_random(claim) if not symbol.indices]
    groups = [[symbol for symbol in random if base_letter(symbol) in _NOISES]]
    averaged = [[symbol for symbol in random if _has_mean_of(symbol, side)] for side in (claim.left, claim.right)]
    if claim.operator == "=" and not all(averaged):
        groups.append(averaged[0] or averaged[1])
    for group in filter(None, groups):
        means = (Relation("=", Expectation(symbol, (symbol,)), build.zeros(shape(symbol))) for symbol in group)
        yield Narrowing(f"the mean of {_listed(map(latex, group))} is 0", _assuming(claim, means))


def _has_mean_of(variable: Symbol, side: Expr) -> bool:
    return any(isinstance(node, Expectation | Mean) and node.body == variable for node in subtrees(side))


def _kinds_of_values(claim: Claim) -> Iterator[Narrowing]:
    """The claim for variables that take only the values that are written, and for continuous ones, which never tie."""
    events = _events_in(claim)
    if any(event.operator == "=" and not free_names(event.right) for event in events):
        words = "the variables take no values but those that are written"
        yield Narrowing(words, claim, Design(only_named_values=True))
    has_indicator = any(isinstance(node, Cases) for node in subtrees(claim.left, claim.right))
    if has_indicator or any(event.operator not in ("=", "!=") for event in events):
        yield Narrowing("the variables are continuous", claim, Design(without_ties=True))


def _shared_conditionals(claim: Claim) -> Iterator[Narrowing]:
    """The claim with a conditional shared by two laws, as q(y | x) = p(y | x) is under covariate shift.

    Conditionals inside a logarithm are left alone: those of a divergence are meant to differ.
    """
    nodes = list(subtrees(claim.left, claim.right))
    in_logarithms = set(subtrees(*(node for node in nodes if isinstance(node, Call) and node.name == "log")))
    conditionals = [node for node in nodes if isinstance(node, Density) and node.given and node not in in_logarithms]
    for first, second in permutations(dict.fromkeys(conditionals), 2):
        if letter_of(first.law) < letter_of(second.law) and (first.of, first.given) == (second.of, second.given):
            left, right = (replaced(side, second, first) for side in (claim.left, claim.right))
            yield Narrowing(f"{latex(second)} = {latex(first)}", replace(claim, left=left, right=right))


def _listed(names: Iterable[str]) -> str:
    *first, last = names
    return f"{', '.join(first)} and {last}" if first else last


def _is_excused(claim: Claim, design: Design, deadline: Deadline) -> bool:
    """Whether the narrowed claim survives, and not for a trivial reason.

    An assumption that makes both sides 0, or an inequality an equation, is no excuse: nobody would write the claim so.
    """

    def survives(tried: Claim, quick: bool) -> bool:
        try:
            outcome = falsify_on_tables(tried, deadline, quick, design)
        except BadDeclaration:
            return False
        if isinstance(outcome, Inconclusive) and outcome.late:
            raise OutOfTime("the time limit was reached before other assumptions had been tried")
        return isinstance(outcome, Survival)

    if not (survives(claim, quick=True) and survives(claim, quick=False)):
        return False
    if claim.operator in ("<=", ">=") and design.independences:
        return not survives(replace(claim, operator="="), quick=False)
    is_explicit = claim.operator != "=" or build.is_zero(claim.left) or build.is_zero(claim.right)
    return is_explicit or not survives(replace(claim, right=2 * claim.right), quick=False)


def _sufficient_independence(claim: Claim, design: Design, deadline: Deadline) -> str | None:
    """The weakest independence that is found to make the claim hold.

    The laws that satisfy any set of independences include the products, so if those fail no independence helps.
    """
    unrolled = list(islice(unrollings(claim), 2))
    marginals = (marginal for unrolling in unrolled for marginal in Expansion(unrolling.claim).marginals.values())
    variables = list(dict.fromkeys(name for marginal in marginals for name in marginal.variables))
    if len(variables) < 2 or not _is_excused(
        claim, replace(design, independences=_mutual_independence(variables)), deadline
    ):
        return None
    has_lengths = any(unrolling.sizes for unrolling in unrolled)
    candidates = _family_independences(unrolled, variables) if has_lengths else _pairwise_independences(variables)
    for words, statements in islice(candidates, _MOST_STATEMENTS):
        if statements and _is_excused(claim, replace(design, independences=statements), deadline):
            return words
    return "all the variables are independent" if has_lengths else f"{_listed(variables)} are independent"


def _mutual_independence(variables: Sequence[str], given: Iterable[str] = ()) -> tuple[Independence, ...]:
    """That each variable is independent of all those before it, which makes them mutually independent."""
    return tuple(
        Independence(frozenset({variables[place]}), frozenset(variables[:place]), frozenset(given))
        for place in range(1, len(variables))
    )


def _pairwise_independences(variables: Sequence[str]) -> Iterator[tuple[str, tuple[Independence, ...]]]:
    """Each conditional independence of two variables, in words and as a statement, those with most conditions first.

    Two variables give none, since their mutual independence has been tried already.
    """
    pairs = [(a, b, given) for a, b in combinations(variables, 2) for given in subsets(set(variables) - {a, b})]
    for a, b, given in sorted(pairs, key=lambda pair: -len(pair[2])) if len(variables) > 2 else ():
        words = f"{a} is independent of {b} given {_listed(sorted(given))}" if given else f"{a} and {b} are independent"
        yield words, _mutual_independence([b, a], given)


def _family_independences(
    unrolled: Sequence[Unrolled], variables: Sequence[str]
) -> Iterator[tuple[str, tuple[Independence, ...]]]:
    """In words and as statements: that a family is a Markov chain, or independent, given everything else."""
    for family in unrolled[-1].members:
        indexed = {index: name for unrolling in unrolled for index, name in unrolling.members.get(family, {}).items()}
        members = [indexed[index] for index in sorted(indexed)]
        others = [name for name in variables if name not in members]
        subject = f"the {family.replace('#', 'i')}"
        condition = f" given {_listed(others)}" if others else ""
        chain = tuple(
            Independence(frozenset(members[k + 1 :]), frozenset(members[:k]), frozenset({members[k], *others}))
            for k in range(1, len(members) - 1)
        )
        yield f"{subject} form a Markov chain{condition}", chain
        yield f"{subject} are independent{condition}", _mutual_independence(members, others)
