"""The inequalities of Jensen, Gibbs, Markov and Cauchy-Schwarz, instantiated on the parts of a claim."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple, TypeGuard

from eqcheck.symbolic.algebra import Algebra
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.probability.comparison import Comparer
from eqcheck.symbolic.probability.expansion import factors_of
from eqcheck.symbolic.probability.normal_form import WeightedSum
from eqcheck.symbolic.probability.roles import letter_of
from eqcheck.symbolic.problem import Claim
from eqcheck.symbolic.prover import prove
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.evident import is_positive
from eqcheck.symbolic.tree.nodes import (
    HALF,
    MINUS_ONE,
    ONE,
    TWO,
    ZERO,
    Add,
    Apply,
    Call,
    Cases,
    Density,
    Event,
    Expectation,
    Expr,
    Integral,
    Mean,
    Mul,
    Node,
    Number,
    Operator,
    Pow,
    Relation,
    call,
)
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import (
    children,
    free_names,
    free_symbols,
    is_probabilistic,
    replaced,
    rewrite,
    subtrees,
)

_MOST_MEANS = 8
_POINTWISE_SHARE = 0.3
"""Of the budget that is left, for the ordinary prover's try at the bodies of the means."""


class Bound(NamedTuple):
    """One instance of an inequality, as its larger side less its smaller, and what it assumes in LaTeX."""

    name: str
    gap: Expr
    """It is never negative."""
    condition: str = ""


def by_a_lemma(comparer: Comparer, difference: Expr) -> str | None:
    """The name of the inequality by which the difference, as the claim writes it, is not negative. None for none.

    An instance whose gap equals the difference is preferred. Otherwise the first from which it follows is taken.
    """
    expand, normal = comparer.expansion.expand, comparer.normaliser.normal
    if is_scalar(difference) and _is_a_divergence(comparer, expand(difference)):
        return "Gibbs' inequality"
    difference = rewrite(difference, lambda node: _as_mean(comparer, node))
    wanted = normal(expand(difference))
    means = [node for node in subtrees(difference) if isinstance(node, Mean)][:_MOST_MEANS]
    algebra = Algebra(comparer.givens, comparer.deadline, expanding=True)
    algebra.assume_defined(wanted)
    lemmas = (lemma for source in _SOURCES for lemma in source(comparer, difference, means))
    tried: list[tuple[Bound, Expr]] = []
    for lemma in (instance for instance in lemmas if shape(instance.gap) == shape(difference)):
        tried.append((lemma, gap := normal(expand(lemma.gap))))
        algebra.assume_defined(gap)
        if algebra.is_zero(build.sub(wanted, gap)):
            break
    else:
        sufficient = (instance for instance, gap in tried if _is_weaker(comparer, algebra, wanted, gap))
        if (weaker := next(sufficient, None)) is None:
            return None
        lemma = weaker
    comparer.conditions += filter(None, [lemma.condition])
    return lemma.name


def holds_at_every_value(comparer: Comparer, difference: Expr, operator: Operator) -> bool:
    """Whether Σ c E[g] + d compares with 0 as the operator says, because Σ c g + d does so at every value.

    The difference must be such a sum, with all its means under one measure, and with c and d not random.
    """
    parts = _combination(rewrite(difference, lambda node: _as_mean(comparer, node)))
    if parts is None or len({mean.measure for _, mean in parts if mean}) != 1:
        return False
    bound = {name for _, mean in parts if mean for argument in mean.measure.of for name in free_names(argument)}
    if any(_random_names(comparer, weight) or bound & free_names(weight) for weight, _ in parts):
        return False
    body = build.add(*(build.mul(weight, mean.body) if mean else weight for weight, mean in parts))
    if _has_means(body):
        return False
    pointwise = Claim(operator, body, build.zeros(shape(body)), comparer.givens)
    return prove(pointwise, comparer.deadline.share(_POINTWISE_SHARE)) is not None


def _has_means(expr: Expr) -> bool:
    return is_probabilistic(expr) or any(isinstance(node, Expectation) for node in subtrees(expr))


def _combination(expr: Expr) -> list[tuple[Expr, Mean | None]] | None:
    """Each term as a scalar weight and a mean, or as a constant. None if it is not linear in its outermost means."""
    if isinstance(expr, Mean):
        return [(ONE, expr)]
    if not _has_means(expr):
        return [(expr, None)]
    if isinstance(expr, Add):
        parts = [_combination(term) for term in expr.terms]
        return None if None in parts else [pair for part in parts for pair in part or ()]
    random = [factor for factor in factors_of(expr) if _has_means(factor)]
    weights = [factor for factor in factors_of(expr) if not _has_means(factor)]
    if not isinstance(expr, Mul) or len(random) > 1 or not all(map(is_scalar, weights)):
        return None
    inner = _combination(random[0])
    return inner and [(build.mul(*weights, weight), mean) for weight, mean in inner]


def _is_weaker(comparer: Comparer, algebra: Algebra, wanted: Expr, gap: Expr) -> bool:
    """Whether what is wanted is a positive multiple of the gap, or the gap and a constant that is not negative."""
    sums = [{node for node in subtrees(algebra.expand(side)) if isinstance(node, Integral)} for side in (wanted, gap)]
    if not is_scalar(wanted) or len(sums[0]) != len(sums[1]) or not sums[0]:
        return False
    for operation in (build.sub, build.div):
        left_over = algebra.simplify(operation(wanted, gap))
        if not any(isinstance(node, Integral) for node in subtrees(left_over)) and comparer.is_proved(left_over, ">="):
            return True
    return False


def _as_mean(comparer: Comparer, node: Expr) -> Expr:
    """Plain expectations, and the probabilities of inequalities, in the one form that the lemmas know."""
    match node:
        case Expectation(body, variables) if _random_names(comparer, body) <= {variable.name for variable in variables}:
            return Mean(body, Density("p", ()))
        case Density(law, (Relation() as event,)) if event.operator != "=":
            return Mean(build.where(ONE, event), replace(node, law=letter_of(law), of=()))
        case Density(law, (Event("and", parts),)) if all(isinstance(part, Relation) for part in parts):
            events = [part for part in parts if isinstance(part, Relation) and part.operator != "="]
            mean = Mean(build.where(ONE, *events), replace(node, law=letter_of(law), of=()))
            return mean if len(events) == len(parts) else node
        case Mean(body, measure):
            return Mean(body, replace(measure, law=letter_of(measure.law)))
        case _:
            return node


def _random_names(comparer: Comparer, expr: Expr) -> set[str]:
    """The random variables that are free in the expression, so not averaged by a mean inside it."""
    expanded = comparer.expansion.expand(expr)
    return {symbol.name for symbol in free_symbols(expanded) if comparer.expansion.roles.is_own_name(symbol)}


def _always(comparer: Comparer, expr: Expr, operator: str = ">=") -> bool:
    """Whether it has this sign at every value of the random variables."""
    is_strict = operator == ">"
    if is_positive(expr, is_strict):
        return True
    if isinstance(expr, Mul) and all(map(is_scalar, expr.factors)):
        return all(_always(comparer, factor, operator) for factor in expr.factors)
    has_means = any(isinstance(node, Mean) for node in subtrees(expr))
    return not has_means and comparer.has_sign(comparer.expansion.expand(expr), ">" if is_strict else ">=")


def _monotone(comparer: Comparer, difference: Expr, means: Sequence[Mean]) -> Iterator[Bound]:
    """E[g] ≥ 0 if g ≥ 0, and a probability is at most 1."""
    name = "monotonicity of the mean"
    for mean in means:
        if isinstance(mean.body, Cases) and {branch.value for branch in mean.body.branches} == {ZERO, ONE}:
            yield from (Bound(name, mean), Bound(name, 1 - mean))
        elif _always(comparer, mean.body):
            yield Bound(name, mean)
    # The conditional mean is the best predictor, and any variance is a mean square.
    squares = [mean for mean in means if isinstance(mean.body, Pow) and mean.body.exponent == TWO]
    for first, second in combinations(squares, 2):
        yield Bound(name, replace(first, body=(first.body.base - second.body.base) ** 2))  # type: ignore[union-attr]


def _curvature(comparer: Comparer, function: Expr, argument: Expr) -> int:
    """1 if it is convex in its first argument wherever that may lie, -1 if it is concave, and 0 if neither is known."""
    match function:
        case Call("exp" | "abs" | "cosh" | "norm" | "max"):
            return 1
        case Call("log" | "min"):
            return -1
        case Apply(args=(_,), order=0, traits=traits):
            return int("convex" in traits) - int("concave" in traits)
        case Pow(base, Number(power)) if is_scalar(base):
            if 0 < power < 1:
                return -1
            is_even = power > 0 and power % 2 == 0
            return 1 if is_even or _always(comparer, argument, ">" if power < 0 else ">=") else 0
        case _:
            return 0


def _jensen(comparer: Comparer, difference: Expr, means: Sequence[Mean]) -> Iterator[Bound]:
    """E[φ(u)] ≥ φ(E[u]) for a convex φ, and the reverse for a concave one, wherever either side is in the claim.

    φ is a function or a power, taken in its first argument u. Its other arguments must not be random.
    """
    functions = [
        node
        for node in subtrees(difference)
        if isinstance(node, Call | Apply | Pow) and is_scalar(node) and any(children(node))
    ]
    for function in functions:
        first, *others = function.args if isinstance(function, Call | Apply) else children(function)
        assert isinstance(first, Expr)
        # The claim has φ(E[u]), or else E[φ(u)]. Each pair is that mean and u.
        pairs = (
            [(first, first.body)]
            if isinstance(first, Mean)
            else [(mean, first) for mean in means if mean.body == function]
        )
        if any(isinstance(other, Expr) and _random_names(comparer, other) for other in others):
            continue
        for mean, inner in pairs:
            outside, inside = (_with_first(function, new) for new in (replace(mean, body=inner), inner))
            if sign := _curvature(comparer, function, inner):
                yield Bound("Jensen's inequality", sign * (replace(mean, body=inside) - outside))


def _with_first(function: Call | Apply | Pow, argument: Expr) -> Expr:
    if isinstance(function, Pow):
        return replace(function, base=argument)
    return replace(function, args=(argument, *function.args[1:]))


def _cauchy_schwarz(comparer: Comparer, difference: Expr, means: Sequence[Mean]) -> Iterator[Bound]:
    """E[a²] E[b²] ≥ E[a b]², with and without roots and moduli. A claim that is linear in its means needs none."""
    if _combination(difference) is not None:
        return
    squares = [
        (mean, mean.body.base)
        for mean in means
        if isinstance(mean.body, Pow) and mean.body.exponent == TWO and is_scalar(mean)
    ]
    for (first, a), (second, b) in combinations(squares, 2):
        if first.measure == second.measure:
            name, root = "the Cauchy-Schwarz inequality", build.power(first * second, Fraction(1, 2))
            for mixed in (replace(first, body=a * b), replace(first, body=call("abs", a * b))):
                yield Bound(name, first * second - mixed**2)
                for bound in (root, first ** Fraction(1, 2) * second ** Fraction(1, 2)):
                    yield from (Bound(name, bound - smaller) for smaller in (mixed, -mixed, call("abs", mixed)))


def _markov(comparer: Comparer, difference: Expr, means: Sequence[Mean]) -> Iterator[Bound]:
    """P(a ≥ b) ≤ E[φ(a)] / φ(b), for a φ that is never negative and does not fall beyond b.

    φ(a) is a² for Chebyshev's inequality, a power of a for Markov's, and exp(r a) for Chernoff's bound. Each event is
    first written so that b is not random.
    """
    for chance in means:
        # `_as_mean` has written the probability of an inequality as the mean of its indicator.
        if not isinstance(chance.body, Cases) or len(events := chance.body.branches[0].conditions) != 1:
            continue
        if chance.body != build.where(ONE, events[0]) or events[0].operator in ("=", "!="):
            continue
        left, right = events[0].left, events[0].right
        a, b = (left, right) if events[0].operator[0] == ">" else (right, left)
        if _random_names(comparer, b):
            a, b = build.neg(b), build.neg(a)
        if _random_names(comparer, b):
            continue
        is_nonnegative = _always(comparer, b)
        condition = "" if _always(comparer, b, ">") else f"{latex(b)} > 0"
        without_modulus = a.args[0] if isinstance(a, Call) and a.name == "abs" else a
        if is_nonnegative:
            yield Bound(
                "Chebyshev's inequality", replace(chance, body=without_modulus**2) / _square(b) - chance, condition
            )
        if is_nonnegative and _always(comparer, a):
            yield Bound("Markov's inequality", replace(chance, body=a) / b - chance, condition)
        # The claim's own means suggest a power, or the rate r.
        for mean in (mean for mean in means if mean.measure == chance.measure):
            match mean.body:
                case Pow(base, power) if base == a and is_nonnegative and not _random_names(comparer, power):
                    if _always(comparer, a) and _always(comparer, power, ">"):
                        yield Bound("Markov's inequality", mean / b**power - chance, condition)
                case Call("exp", (exponent,)):
                    rate = Algebra(comparer.givens, comparer.deadline).simplify(
                        comparer.normaliser.normal(comparer.expansion.expand(exponent / a))
                    )
                    if free_names(rate).isdisjoint(comparer.expansion.roles.random) and comparer.is_proved(rate, ">="):
                        yield Bound("Chernoff's bound", mean * call("exp", -rate * b) - chance)


def _square(expr: Expr) -> Expr:
    """The square of a product, factor by factor, so that the square of sqrt(Var X) is Var X."""
    return build.mul(
        *(
            factor.base if isinstance(factor, Pow) and factor.exponent == HALF else factor**2
            for factor in factors_of(expr)
        )
    )


_SOURCES: tuple[Callable[[Comparer, Expr, Sequence[Mean]], Iterator[Bound]], ...] = (
    _markov,
    _jensen,
    _cauchy_schwarz,
    _monotone,
)


def _is_a_divergence(comparer: Comparer, difference: Expr) -> bool:
    """Whether the difference is Σ w g with Σ w = Σ w exp(-g) = 1. Then it is at least Σ w (1 - exp(-g)) = 0 (Gibbs).

    For KL(p ‖ q), w is p and g is log(p / q). The guess for w is the weight of the sum over most variables, and g
    collects what every term has beside its weight. The prover then checks the three equations.
    """
    normaliser, expansion = comparer.normaliser, comparer.expansion
    # A claim in bits has a factor 1 / log 2. It is positive, so it is set aside.
    bases = [
        node for node in subtrees(difference) if _is_a_unit(node) and free_names(node).isdisjoint(expansion.variable_of)
    ]
    unit = bases[0] if len(bases) == 1 and _is_above_one(comparer, bases[0]) else ONE
    terms = normaliser.terms(replaced(difference, unit, ONE) if bases else difference)
    widest = max(terms, key=lambda term: len(term.bound), default=WeightedSum(ONE))
    names = {expansion.variable_of[symbol.name]: symbol for symbol in widest.bound}
    has_logarithm = any(isinstance(node, Call) and node.name == "log" for node in subtrees(difference))
    # The widest sum must run over each of its variables once, and no other sum over a further variable.
    if not names or len(names) < len(widest.bound) or not has_logarithm:
        return False
    if any(expansion.variable_of[symbol.name] not in names for term in terms for symbol in term.bound):
        return False
    parts = [
        term.renamed({symbol.name: names[expansion.variable_of[symbol.name]] for symbol in term.bound}).rest
        for term in terms
    ]

    def weighted(*factors: WeightedSum) -> Expr:
        total = WeightedSum(ONE, widest.powers, widest.bound)
        for factor in factors:
            total = total.times(factor)
        return normaliser.tree(normaliser.eliminated(total), ONE)

    mean = build.add(*(weighted(WeightedSum(part)) for part in parts))
    wanted = (
        normaliser.normal(difference) - build.mul(unit, mean),
        weighted() - 1,
        weighted(*map(_exponential_of_minus, parts)) - 1,
    )
    return all(comparer.is_proved(gap, "=") for gap in wanted)


def _is_a_unit(node: Node) -> TypeGuard[Pow]:
    """Whether it is 1 / log b, which turns nats into other units."""
    return (
        isinstance(node, Pow) and node.exponent == MINUS_ONE and isinstance(node.base, Call) and node.base.name == "log"
    )


def _is_above_one(comparer: Comparer, unit: Pow) -> bool:
    return isinstance(unit.base, Call) and comparer.is_proved(unit.base.args[0] - 1, ">")


def _exponential_of_minus(part: Expr) -> WeightedSum:
    """exp(-part). For c log m that is the power m^-c, which can cancel against the weight's marginals."""
    number = build.mul(*(factor for factor in factors_of(part) if isinstance(factor, Number)))
    assert isinstance(number, Number)
    match [factor for factor in factors_of(part) if not isinstance(factor, Number)]:
        case [Call("log", (Call("exp", (Apply() as marginal,)),))] if marginal.name.endswith("]"):
            return WeightedSum(ONE, ((marginal, -number.value),))
        case [Call("log", (arg,))]:
            return WeightedSum(build.power(arg, -number.value))
        case _:
            return WeightedSum(call("exp", -part))
