"""The variables that occur in the complete pattern only, which separate as a regression on all the others.

Its coefficients and residual covariance are matrix normal and inverse Wishart, and what remains is a kernel of the same
kind in fewer variables. For nested patterns nothing remains in the end, whatever the order of the columns.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy
from flint import arb, fmpq

from eqcheck.derivations.missing.model import Floats, PatternKernel, PatternMoments, Rational, Variables, floats, merged


@dataclass(frozen=True)
class Regression:
    """The law of the responses given the predictors. `complete` is the factor that has them all."""

    predictors: Variables
    responses: Variables
    complete: PatternMoments

    @property
    def degrees(self) -> Rational:
        """Of the inverse Wishart distribution."""
        return self.complete.weight - len(self.complete.variables) - 2

    @cached_property
    def determinants(self) -> tuple[Rational, Rational]:
        """Of the predictors' moments, and of all."""
        return self.complete.on(self.predictors).det(), self.complete.moments.det()

    def log_constant(self) -> Any:
        """The log integral over the coefficients and the residual covariance, as a ball at the precision in force.

        For q responses, c coefficients each and nu degrees of freedom, the integral is

          (2 pi)^(c q/2) |X'X|^(-q/2) Gamma_q(nu/2) 2^(q nu/2) |S|^(-nu/2).

        Here X'X is the predictors' moments, and the residual scatter S has the determinant |M| / |X'X|.
        """
        responses, coefficients = len(self.responses), len(self.predictors) + 1
        design, whole = self.determinants
        log_gamma = sum(arb((self.degrees - i) / 2).lgamma() for i in range(responses))
        log_gamma += arb.pi().log() * fmpq(responses * (responses - 1), 4)
        normal = ((2 * arb.pi()).log() * coefficients - arb(design).log()) * fmpq(responses, 2)
        return normal + log_gamma + (arb(2).log() * responses - arb(whole / design).log()) * (self.degrees / 2)

    def draw(self, mu: Floats, sigma: Floats, generator: numpy.random.Generator) -> None:
        """Fill in the responses' entries of each draw, given those of the predictors."""
        count, size, known = len(mu), len(self.responses), len(self.predictors)
        means, root = self._means_and_root()
        # Bartlett's decomposition: the residual covariance is `spread` times its transpose.
        bartlett = numpy.tril(generator.standard_normal((count, size, size)), -1)
        squares = generator.chisquare(float(self.degrees) - numpy.arange(size), (count, size))
        bartlett[:, range(size), range(size)] = numpy.sqrt(squares)
        spread = numpy.linalg.solve(bartlett, numpy.broadcast_to(root[known:, known:].T, bartlett.shape)).mT
        noise = generator.standard_normal((count, known + 1, size)) @ spread.mT
        slopes = numpy.linalg.solve(root[:known, :known].T, root[known:, :known].T + noise[:, 1:]).mT
        old, new = numpy.array(self.predictors, dtype=int), numpy.array(self.responses)
        level = means[known:] + noise[:, 0] / numpy.sqrt(float(self.complete.b))
        mu[:, new] = level + numpy.einsum("nij,nj->ni", slopes, mu[:, old] - means[:known])
        cross = slopes @ sigma[:, old[:, None], old]
        of_responses = spread @ spread.mT + cross @ slopes.mT
        sigma[:, new[:, None], old], sigma[:, old[:, None], new] = cross, cross.mT
        sigma[:, new[:, None], new] = (of_responses + of_responses.mT) / 2

    def _means_and_root(self) -> tuple[Floats, Floats]:
        """a, and the Cholesky factor of W, with the predictors first."""
        order = self.predictors + self.responses
        term = PatternMoments(order, self.complete.on(order), self.complete.weight)
        root = numpy.linalg.cholesky(floats(term.scatter)).astype(float)
        return numpy.array([float(entry) for entry in term.a]), root


def separated(model: PatternKernel) -> tuple[list[Regression], PatternKernel]:
    """The regressions that separate, each on the variables of those after it, and the kernel that remains."""
    regressions = []
    while model.variables:
        others = [term for term in model.terms.values() if term.variables != model.variables]
        predictors = tuple(sorted({variable for term in others for variable in term.variables}))
        responses = tuple(variable for variable in model.variables if variable not in predictors)
        if not responses:
            break
        regressions.append(Regression(predictors, responses, model.complete))
        # The Jacobian from the slopes to the covariances is |Sigma| of the predictors, once for each response.
        reduced = PatternMoments(predictors, model.complete.on(predictors), model.complete.weight - 2 * len(responses))
        model = PatternKernel(predictors, merged([*others, reduced]) if predictors else {}, model.columns)
    return regressions, model
