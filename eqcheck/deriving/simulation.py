"""The check of a derived law against draws from the model, which shares nothing with the derivation.

The model is sampled at one seeded value of its parameters. The test is Kolmogorov and Smirnov's, at a level at which
a right law fails about once in a million.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from eqcheck.deriving.formula import Meaning
from eqcheck.deriving.frozen import drawn
from eqcheck.deriving.law import Law
from eqcheck.numeric.codegen import lambdify
from eqcheck.numeric.codegen.arguments import argument_from, parameters
from eqcheck.numeric.falsifier.points import draw_points
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.integration.ranges import sign_of_infinity
from eqcheck.symbolic.meaning.givens import needs_of
from eqcheck.symbolic.problem import Givens, Variable
from eqcheck.symbolic.tree.nodes import DISCRETE, Expr, Range, Symbol
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import free_names

_DRAWS = 4000
_CRITICAL_VALUE = 2.7
"""Of √n times the greatest gap between the distribution functions: 2 exp(-2 · 2.7²) is 10⁻⁶."""
_TAIL = 0.05
"""In the outer parts the draws are too far apart to integrate a density between them."""
_LARGEST_SIZE = 3


def simulation_agrees(law: Law, quantity: Expr, model: Sequence[Variable], fixed: Givens, deadline: Deadline) -> bool:
    """Whether draws of the quantity from the model follow the law. Raises `Unsupported` if it cannot tell.

    `model` has the random variables, parents first, and `fixed` all else.
    """
    conditions = law.density().meaning.conditions
    point = next(draw_points(fixed.assuming(*conditions), 0, deadline, _LARGEST_SIZE), None)
    if point is None:
        raise Unsupported("no values of the parameters were found")
    values = {each.symbol.name: argument_from(each, point.values[each.symbol.name]) for each in fixed.variables}
    sampler = _Sampler([*fixed.variables, *model], values)
    with np.errstate(all="ignore"):
        for variable in model:
            sampler.draw(variable)
        sample = sampler.value(quantity)
        if not np.isfinite(sample).all():
            raise Unsupported("the draws overflow")
        gap = _gap_to_density(sample, law, sampler) if is_scalar(quantity) else _gap_to_draws(sample, law, sampler)
    if math.isnan(gap):
        raise Unsupported("the law has no value at the draws")
    return gap * math.sqrt(_DRAWS) < _CRITICAL_VALUE


class _Sampler:
    """Ancestral sampling.

    It holds the value of each name, and that of a random one has the draws along its first axis.
    """

    def __init__(self, variables: Sequence[Variable], values: Mapping[str, Any]) -> None:
        self.variables, self.values = list(variables), dict(values)
        self.random: set[str] = set()
        self.rng = np.random.default_rng(0)

    def value(self, expr: Expr) -> Any:
        """The expression's value for every draw, by generated NumPy code."""
        if sign := sign_of_infinity(expr):
            return sign * math.inf
        if isinstance(expr, Symbol) and not expr.indices:
            return self.values[expr.name]
        names = set(free_names(expr))
        for variable in reversed(self.variables):
            if variable.symbol.name in names:
                names.update(each.name for each in needs_of(Variable(variable.symbol, family=variable.family)))
        # Ranges are left out: a draw may round to an end.
        needed = [Variable(v.symbol, family=v.family) for v in self.variables if v.symbol.name in names]
        return lambdify(expr, needed)(*(self.values[each.symbol.name] for each in parameters(needed)))

    def draw(self, variable: Variable) -> None:
        """Draw the variable given its parents, a family member by member, and store the draws."""
        if variable.law is None or len(variable.family) > 1:
            raise Unsupported("the model cannot be sampled")
        if not variable.family:
            draws = self.draws(variable.law.name, variable.law.args)
        else:
            (index,) = variable.family
            assert isinstance(index.within, Range)
            self.variables.append(index)
            members = []
            for place in range(int(self.value(index.within.lower)), int(self.value(index.within.upper)) + 1):
                self.values[index.symbol.name] = place
                members.append(self.draws(variable.law.name, variable.law.args))
            self.variables.remove(index)
            draws = np.stack(members, axis=1)
        self.values[variable.symbol.name] = draws
        self.random.add(variable.symbol.name)

    def draws(self, name: str, args: Sequence[Expr]) -> Any:
        """`_DRAWS` draws from the named law, each with its own parameters where those are random."""
        values = [self.value(arg) for arg in args]
        varies = [not free_names(arg).isdisjoint(self.random) for arg in args]
        try:
            if all(map(is_scalar, args)) or not any(varies):
                return drawn(name, *values, size=_DRAWS, rng=self.rng)
            # SciPy's laws of arrays take one value of each parameter.
            rows = (
                [v[k] if is_random else v for v, is_random in zip(values, varies, strict=True)] for k in range(_DRAWS)
            )
            return np.array([np.squeeze(drawn(name, *row, rng=self.rng)) for row in rows])
        except (ValueError, np.linalg.LinAlgError) as error:
            raise Unsupported(f"SciPy cannot draw there: {error}") from None


def _gap_to_density(sample: Any, law: Law, sampler: _Sampler) -> float:
    """The greatest gap between the sample's distribution function and the law's, for a scalar.

    A mass is summed. A density is integrated between neighbouring draws by the midpoint rule, leaving out the tails.
    Both ends of that integral are then random, so its gap may be twice the usual statistic, and is halved.
    """
    meaning = law.density().meaning
    values, counts = np.unique(sample, return_counts=True)
    variable = _density_variable(meaning, sampler)
    sampler.variables.append(variable)
    if variable.symbol.kind in DISCRETE:
        sampler.values[variable.symbol.name] = everywhere = np.arange(values[0], values[-1] + 1)
        frequencies = np.bincount(np.rint(sample - values[0]).astype(int), minlength=len(everywhere)) / _DRAWS
        return float(np.abs(np.cumsum(sampler.value(meaning.value) - frequencies)).max())
    if counts.max() > 1:
        raise Unsupported("the draws round to the same number")
    inner = values[int(_TAIL * _DRAWS) : -int(_TAIL * _DRAWS)]
    sampler.values[variable.symbol.name] = (inner[1:] + inner[:-1]) / 2
    return float(np.abs(np.cumsum(sampler.value(meaning.value) * np.diff(inner) - 1 / _DRAWS)).max()) / 2


def _density_variable(density: Meaning, sampler: _Sampler) -> Variable:
    """The density's own variable: the one without a fixed value.

    Any variable of its name is taken out of the sampler.
    """
    unfixed = [
        each for each in density.givens.variables if each.symbol.name not in sampler.values.keys() - sampler.random
    ]
    if len(unfixed) != 1:
        raise Unsupported("the density does not show its variable")
    sampler.variables = [each for each in sampler.variables if each.symbol.name != unfixed[0].symbol.name]
    return unfixed[0]


def _gap_to_draws(sample: Any, law: Law, sampler: _Sampler) -> float:
    """For an array: the two-sample statistic against SciPy's draws from the law, along a random direction.

    It is divided by √2, which puts it on the scale of the one-sample statistic.
    """
    from scipy.stats import ks_2samp

    if law.name is None:
        raise Unsupported("a law without a name cannot be sampled")
    others = sampler.draws(law.name, [each.meaning.value for each in law.parameters.values()])
    first, second = (np.reshape(each, (_DRAWS, -1)) for each in (sample, others))
    direction = sampler.rng.normal(size=first.shape[1])
    return float(ks_2samp(first @ direction, second @ direction, method="asymp").statistic) / math.sqrt(2)
