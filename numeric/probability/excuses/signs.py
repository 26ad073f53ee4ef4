"""Signs that a claim defines something, or rests on what the text has said of its law."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.doubts import Code, Doubt, undeclared
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.probability.proof import is_free_of_laws
from eqcheck.symbolic.probability.roles import Roles, base_letter, guessed_random, letter_of
from eqcheck.symbolic.probability.stated import is_stated
from eqcheck.symbolic.problem import Claim
from eqcheck.symbolic.tree.nodes import (
    INFINITY,
    ONE,
    Apply,
    Call,
    Density,
    Event,
    Expectation,
    Expr,
    Integral,
    Mean,
    Node,
    Number,
    Optimum,
    Pow,
    Range,
    Relation,
    Run,
    Symbol,
    Total,
)
from eqcheck.symbolic.tree.walk import children, free_names, is_probabilistic, substitute, subtrees

_MOMENTS = (r"\mu", r"\sigma", r"\Sigma", r"\rho", r"\bar", "m")
_STATES = frozenset("ijk")


def doubts(claim: Claim, deadline: Deadline) -> Iterator[Doubt]:
    """The reasons why a counterexample on tables may not count, if the random variables were only guessed."""
    if isinstance(claim.left, Optimum) and isinstance(claim.right, Optimum):
        yield Doubt(Code.WEAKER_SIGN, "the objectives differ, but may still have the same optimum")
    if not guessed_random(claim) or is_stated(claim):
        return
    roles = Roles(claim)
    yield from _as_a_definition(claim, deadline)
    yield from _as_an_assumption(claim)
    yield from _about_other_names(claim, roles)
    yield from _about_unshared_variables(claim, roles)
    yield from _about_twin_variables(claim, roles)
    yield from _about_constants(claim)
    yield from _about_ranges(claim)
    yield from _about_plain_means(claim)
    yield from _about_events(claim)
    yield from _about_measures(claim, roles)


def _both_ways(claim: Claim) -> tuple[tuple[Expr, Expr], tuple[Expr, Expr]]:
    return (claim.left, claim.right), (claim.right, claim.left)


def _has_law(side: Expr) -> bool:
    return any(isinstance(node, Density | Mean | Total | Expectation) for node in subtrees(side))


def _densities(*sides: Expr) -> list[Density]:
    """The densities that name their variables, each with its law reduced to the bare letter."""
    nodes = subtrees(*sides)
    return [replace(node, law=letter_of(node.law)) for node in nodes if isinstance(node, Density) and node.of]


def _laws_in(side: Expr) -> set[tuple[str, tuple[Expr, ...]]]:
    return {(letter_of(node.law), node.parameters) for node in subtrees(side) if isinstance(node, Density)}


def _names_outside(node: Node, *kinds: type[Node]) -> set[str]:
    """The names that stand outside all nodes of these kinds."""
    if isinstance(node, kinds):
        return set()
    if isinstance(node, Symbol):
        return {node.name}
    parts = [node.body] if isinstance(node, Total | Integral) else children(node)
    return {name for part in parts for name in _names_outside(part, *kinds)}


def _as_a_definition(claim: Claim, deadline: Deadline) -> Iterator[Doubt]:
    """Doubts that one side gives the value of a moment or a density, or uses a formula for one."""
    is_equation, random = claim.operator in ("=", "propto", "approx"), {part.name for part in guessed_random(claim)}
    for side, other in _both_ways(claim):
        is_lone = sum(isinstance(node, Density | Expectation) for node in subtrees(side)) == 1
        is_constant = not _has_law(other) or (not is_probabilistic(side) and is_free_of_laws(other, claim, deadline))
        # Such as E[X] = 0, or a bound on a single moment, E[X^2] <= 1.
        if is_constant and (is_equation or is_lone) and not is_free_of_laws(side, claim, deadline):
            message = "only one side depends on the unknown law, so it may be what is assumed of that law"
            yield Doubt(Code.RANDOMNESS, message)
        if not is_equation:
            continue
        has_mean = any(isinstance(node, Mean) for node in subtrees(other))
        is_probability = len(_laws_in(side)) == 1 and any(isinstance(node, Relation) for node in subtrees(side))
        # Such as q(z) = p(z | x).
        if (isinstance(side, Density) or is_probability) and _laws_in(other) - _laws_in(side) and not has_mean:
            yield Doubt(Code.RANDOMNESS, f"{latex(side)} is set equal to densities of another law, which may define it")
        logarithms = [node for node in subtrees(side) if isinstance(node, Call) and node.name == "log"]
        uses_values = [not random.isdisjoint(_names_outside(part, Density, Apply)) for part in (side, other)]
        # Such as log p(x) = -x^2 / 2 + c, where only the other side has x outside densities and functions.
        if uses_values == [False, True] and is_probabilistic(*logarithms):
            yield Doubt(Code.RANDOMNESS, "a density on one side may be written out as a formula on the other")


def _as_an_assumption(claim: Claim) -> Iterator[Doubt]:
    """Doubts about what is seldom claimed of every law: a strict inequality, a symmetry, a numerical probability."""
    if claim.operator in ("<", ">", "!="):
        yield Doubt(Code.RANDOMNESS, "a strict inequality between unknown quantities may be an assumption")
    left, right = _densities(claim.left), _densities(claim.right)
    events = [node for density in left + right for node in subtrees(density) if isinstance(node, Relation)]
    if claim.operator == "=" and _is_symmetry(left, right):
        yield Doubt(Code.RANDOMNESS, "it may state a symmetry of the law")
    has_outcomes = any(event.operator == "=" for event in events)
    if claim.operator == "=" and has_outcomes and _has_fraction(claim.left) != _has_fraction(claim.right):
        yield Doubt(Code.RANDOMNESS, "a fraction on one side may be the value of a probability")
    for density in left + right:
        names = [each.name for each in density.of if isinstance(each, Symbol)]
        # p(i, j) is a usual way to write the chance of a step from state i to state j.
        if len(names) == 2 and _STATES.issuperset(names):
            yield Doubt(Code.NOTATION, f"{latex(density)} may be an entry of a transition matrix")


def _is_symmetry(left: list[Density], right: list[Density]) -> bool:
    """Whether the densities of the two sides mirror each other.

    They do in P(X > a) = P(X < a), and in detailed balance, where x and x' change places.
    """
    names = {name for density in left for name in free_names(density)}
    if len(left) == len(right) == 1 and any(isinstance(node, Relation) for node in subtrees(*left[0].of)):
        return (left[0].law, left[0].given) == (right[0].law, right[0].given) and names >= free_names(right[0])
    exchanges = ({name: Symbol(name[:-1]), name[:-1]: Symbol(name)} for name in names if name.endswith("'"))
    return any({latex(substitute(density, pair)) for density in left} == set(map(latex, right)) for pair in exchanges)


def _has_fraction(node: Node) -> bool:
    """Whether a number such as 1/6 or 1/n stands outside the densities."""
    match node:
        case Density():
            return False
        case Number(value):
            return value.denominator > 1
        case Pow(Number() | Symbol(), Number(power)):
            return power < 0
        case _:
            return any(map(_has_fraction, children(node)))


def _about_other_names(claim: Claim, roles: Roles) -> Iterator[Doubt]:
    """Doubts about the functions and constants that the text may have tied to the law."""
    sides = (claim.left, claim.right)
    assumed = subtrees(*(assumption.relation for assumption in claim.givens.assumptions))
    tied = {node.name for node in assumed if isinstance(node, Symbol | Apply)}
    # The functions on each side that have no declared trait, such as convexity.
    left, right = (
        {node.name for node in subtrees(side) if isinstance(node, Apply) and not node.traits} for side in sides
    )
    for name in sorted((left ^ right) - tied):
        yield Doubt(Code.UNDEFINED, f"the function {name} is not defined, and stands on one side only", (name,))
    for name in sorted((left & right) - tied) if claim.operator in ("<=", ">=") else ():
        yield undeclared(Code.CONDITION, name, "may be convex, concave or monotone")
    for variable in (variable for variable in claim.givens.variables if variable.guessed and variable.law is None):
        name = variable.symbol.name
        sides_with_it = [side for side in sides if name in free_names(side)]
        # It is written as a value, as the x of P(X = x) is.
        if name in roles.valued:
            if len(sides_with_it) == 1 and any(name in free_names(mean.body) for mean in _means(sides_with_it[0])):
                yield undeclared(Code.RANDOMNESS, name, "may be averaged over")
        elif name not in tied:
            is_one_sided = len(sides_with_it) == 1 and name in _names_outside(sides_with_it[0], Mean, Expectation)
            if is_one_sided or base_letter(variable.symbol) in _MOMENTS:
                yield undeclared(Code.DEPENDENCE, name, "may be a moment or a parameter of the law")


def _means(side: Expr) -> list[Mean | Expectation]:
    return [node for node in subtrees(side) if isinstance(node, Mean | Expectation)]


def _about_unshared_variables(claim: Claim, roles: Roles) -> Iterator[Doubt]:
    """Doubts about random variables that stand on one side only, and so may be defined in terms of the others."""
    names = {symbol.name for symbol in guessed_random(claim)}
    left, right = (
        {roles.variable(node.name) for node in subtrees(side) if isinstance(node, Symbol) and node.name in names}
        for side in (claim.left, claim.right)
    )
    if left - right and right - left and not claim.givens.assumptions:
        first, second = min(left - right), min(right - left)
        yield Doubt(Code.DEPENDENCE, f"{first} and {second} were taken as unrelated", (first, second))
    for name in sorted(left ^ right) if left and right else ():
        if not _is_linked(name, left & right, roles):
            message = f"{name} stands on one side only, so something may be known of its law"
            yield Doubt(Code.DEPENDENCE, message, (name,))
    # A variable of a proportionality that its right side lacks may be meant as fixed.
    if len(claim.over) > 1 and not {symbol.name for symbol in claim.over} <= free_names(claim.right):
        yield Doubt(Code.WEAKER_SIGN, r"\propto may be about only some of the variables")


def _about_twin_variables(claim: Claim, roles: Roles) -> Iterator[Doubt]:
    """Doubts that two names are values of one variable, as in p(a) and p(b) where no density has both."""
    densities = _densities(claim.left, claim.right)
    for a, b in combinations([symbol for symbol in guessed_random(claim) if not symbol.indices], 2):
        is_together = any({a.name, b.name} <= free_names(density) for density in densities)
        is_alike = any(
            a.name in free_names(density) and substitute(density, {a.name: b}) in densities for density in densities
        )
        if is_alike and not is_together and roles.variable(a.name) != roles.variable(b.name):
            yield Doubt(Code.DEPENDENCE, f"{a.name} and {b.name} may be two values of one variable", (a.name, b.name))


def _about_constants(claim: Claim) -> Iterator[Doubt]:
    """Doubts that a name is not random at all, as in E[c] = c: one side has its mean, and the other has it bare."""
    names = {symbol.name for symbol in guessed_random(claim)}
    for side, other in _both_ways(claim):
        averaged = {mean.body.name for mean in _means(side) if isinstance(mean.body, Symbol)}
        bare = _names_outside(other, Mean, Expectation, Density, Total) - _names_outside(side, Mean, Expectation)
        for name in sorted(averaged & bare & names):
            if not any(name in free_names(mean.body) for mean in _means(other)):
                yield undeclared(Code.RANDOMNESS, name, "may be a constant")


def _is_linked(name: str, shared: set[str], roles: Roles) -> bool:
    """Whether it conditions a mean, or stands in one density with a variable that both sides have."""
    conditions = (part for node in roles.nodes if isinstance(node, Mean) for part in node.measure.given)
    if any(name in free_names(part) for part in conditions):
        return True
    groups = ({roles.variable(part) for part in free_names(density)} for density in roles.densities)
    return any(name in group and not group.isdisjoint(shared) for group in groups)


def _about_ranges(claim: Claim) -> Iterator[Doubt]:
    """Doubts that an integral's limits are the ends of a support, or that bounds which differ by 1 are on integers."""
    nodes = list(subtrees(claim.left, claim.right))
    for integral in (node for node in nodes if isinstance(node, Integral) and is_probabilistic(node.body)):
        if integral.within not in (None, Range(-INFINITY, INFINITY)):
            yield Doubt(Code.RANGE, f"the limits may be those of all values of {latex(integral.variable)}")
    bounds = [node.right for node in nodes if isinstance(node, Relation) and node.operator not in ("=", "!=")]
    if any(bound - ONE in bounds or bound + ONE in bounds for bound in bounds):
        yield Doubt(Code.RANGE, "the variables may be whole numbers")


def _about_plain_means(claim: Claim) -> Iterator[Doubt]:
    """Doubts about a mean that names no variables: X_1 and X_2 may share a law, or one of several laws may be meant."""
    nodes = list(subtrees(claim.left, claim.right))
    laws = {letter_of(node.law) for node in nodes if isinstance(node, Density)}
    measures = [node.measure for node in nodes if isinstance(node, Mean) and not node.measure.of]
    has_expectation = any(isinstance(node, Expectation) for node in nodes)
    random = guessed_random(claim)
    letters = list(map(base_letter, random))
    repeated = [base_letter(symbol) for symbol in random if symbol.indices or letters.count(base_letter(symbol)) > 1]
    if repeated and (measures or has_expectation):
        yield Doubt(Code.DEPENDENCE, f"the variables named {repeated[0]} may have one law")
    if (has_expectation and laws - {"p"}) or (len(laws) > 1 and not all(measure.is_open for measure in measures)):
        yield Doubt(Code.RANDOMNESS, "it is not said which law a plain mean is under")


def _about_measures(claim: Claim, roles: Roles) -> Iterator[Doubt]:
    r"""Doubts that the law of a mean is another one with the same parameters.

    `\tau \sim \pi_\theta` draws from the law that the policy brings about, which is written with another letter.
    """
    measures = [node.measure for node in subtrees(claim.left, claim.right) if isinstance(node, Mean)]
    written = [roles.arranged(density) for density in _densities(claim.left, claim.right) if density not in measures]
    for measure in measures:
        if any(letter_of(measure.law) == density.law for density in written):
            continue
        for density in written:
            if density.parameters and density.parameters == measure.parameters:
                yield Doubt(Code.RANDOMNESS, f"a draw from {measure.law} may have the density {latex(density)}")


def _about_events(claim: Claim) -> Iterator[Doubt]:
    """The doubt that events are disjoint or nested. An author who takes them so does not write their intersection."""
    events = [node for node in subtrees(claim.left, claim.right) if isinstance(node, Event)]
    joined = [event for event in events if len(event.parts) > 1 or any(isinstance(part, Run) for part in event.parts)]
    has_intersection = any(
        event.operator == "and" and not any(isinstance(part, Event) for part in event.parts) for event in joined
    )
    if claim.operator == "=" and joined and not has_intersection:
        yield Doubt(Code.DEPENDENCE, "the events may be disjoint, or one may lie in another")
