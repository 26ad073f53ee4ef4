"""Shannon's inequalities, as a linear program in the joint entropies (Yeung, 1997).

Every one follows from I(a; b | C) ≥ 0 and, for discrete variables, H(a | the others) ≥ 0. A known independence makes
its information 0.
"""

from __future__ import annotations

from collections import defaultdict
from fractions import Fraction
from itertools import combinations

from eqcheck.symbolic.probability.comparison import Comparer
from eqcheck.symbolic.probability.expansion import factors_of
from eqcheck.symbolic.probability.independence import subsets
from eqcheck.symbolic.probability.normal_form import Normaliser, WeightedSum
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.nodes import ONE, Apply, Call, Expr, Number

_MOST_VARIABLES = 6
_COST_OF_A_CONSTRAINT = 400


def is_shannon_type(comparer: Comparer, difference: Expr) -> bool:
    """Whether the expanded difference is a combination of entropies of one law that cannot be negative.

    z3 looks for joint entropies h that meet the elementary inequalities and make the combination negative.
    """
    expansion, normaliser = comparer.expansion, comparer.normaliser
    weights: dict[frozenset[str], Fraction] = defaultdict(Fraction)
    laws = set()
    for term in normaliser.terms(difference):
        if (entropy := _entropy_in(normaliser, term)) is None:
            return False
        number, marginal = entropy
        law, outcomes, parameters = expansion.taken_apart(marginal)
        weights[frozenset(outcomes)] -= number
        laws.add((law, parameters))
    if len(laws) != 1:
        return False
    ((law, _),) = laws
    known = normaliser.independences(law)
    variables = frozenset[str]().union(
        *weights, *(statement.variables for statement in expansion.independences_of(law))
    )
    if len(variables) > _MOST_VARIABLES:
        return False

    import z3

    context = z3.Context()
    h = {part: z3.Real(str(place), context) for place, part in enumerate(subsets(variables))}
    solver = z3.Solver(ctx=context)
    solver.add(h[frozenset()] == 0)
    for a, b in combinations(sorted(variables), 2):
        for given in subsets(variables - {a, b}):
            comparer.deadline.check(_COST_OF_A_CONSTRAINT)
            information = h[given | {a}] + h[given | {b}] - h[given | {a, b}] - h[given]
            solver.add(information == 0 if (a, b, given) in known else information >= 0)
    solver.add(*(h[variables] >= h[variables - {a}] for a in variables & expansion.discrete))
    solver.add(sum(z3.RealVal(str(weight), context) * h[part] for part, weight in weights.items()) < 0)
    return bool(solver.check() == z3.unsat)


def _entropy_in(normaliser: Normaliser, term: WeightedSum) -> tuple[Fraction, Apply] | None:
    """The number and the marginal of c Σ m log m, summed over all the variables of m."""
    number = build.mul(*(factor for factor in factors_of(term.rest) if isinstance(factor, Number)))
    match [factor for factor in factors_of(term.rest) if not isinstance(factor, Number)], number:
        case [Call("log", (Call("exp", (Apply() as marginal,)),))], Number(value):
            if term.powers != ((marginal, ONE.value),):
                return None
            values = normaliser.expansion.taken_apart(marginal)[1].values()
            is_whole = len(values) == len(term.bound) and set(values) == set(term.bound)
            return (value, marginal) if is_whole else None
        case _:
            return None
