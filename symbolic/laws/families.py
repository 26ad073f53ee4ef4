"""The scalar laws by the shape of their densities and of their transforms.

A row gives a function up to a constant factor, written so that each letter enters one coefficient or exponent linearly,
and the law's parameters in those letters. The first row that matches wins, so a special case stands before its family.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from eqcheck.symbolic import distributions
from eqcheck.symbolic.integration.matching import Pattern
from eqcheck.symbolic.integration.terms import Collector
from eqcheck.symbolic.problem import NamedLaw
from eqcheck.symbolic.reading import read_expression, read_kernel
from eqcheck.symbolic.tree.nodes import DISCRETE, INFINITY, Expr
from eqcheck.symbolic.tree.walk import free_names, substitute

_LETTERS = ("a, b, c, s, l, h, z: real", "n: natural")


@dataclass(frozen=True, eq=False)
class FamilySignature:
    """One row: the function of the variable in `over` that marks a law, and the law's parameters in its letters.

    The variable is called k if it is a count, and else x.
    """

    law: str
    over: str
    """Declarations are separated by semicolons."""
    function: str
    parameters: str
    """Separated by semicolons."""
    vanishing: str = "0"
    """An expression in the letters that must be 0."""

    @cached_property
    def pattern(self) -> Pattern:
        return Pattern.of(read_kernel(self.function, self.over.split(";"), _LETTERS))

    @cached_property
    def args(self) -> tuple[Expr, ...]:
        texts = self.parameters.split(";")
        ends = {r"\infty": INFINITY, r"-\infty": -INFINITY}
        return tuple(ends.get(text.strip()) or read_expression(text, _LETTERS)[0] for text in texts)

    @cached_property
    def constraint(self) -> Expr:
        return read_expression(self.vanishing, _LETTERS)[0]


def laws_matching(rows: Sequence[FamilySignature], function: Expr, collector: Collector) -> Iterator[NamedLaw]:
    """The laws whose row is proportional to the function, bar those whose parameters are surely out of range."""
    term, setting = collector.term(function), collector.setting
    for row in rows:
        if (collector.x.kind in DISCRETE) != row.over.startswith("k"):
            continue
        for values in row.pattern.parameters_for(term, collector):
            if any(not free_names(arg) <= values.keys() for arg in row.args):
                continue
            law = NamedLaw(row.law, tuple(substitute(arg, values) for arg in row.args))
            if setting.is_zero(substitute(row.constraint, values)) and _is_in_range(law, collector):
                yield law


def _is_in_range(law: NamedLaw, collector: Collector) -> bool:
    needs = [need.relation for need in distributions.requirements(law) if not need.family]
    return all(collector.setting.holds(need) is not False for need in (*needs, *distributions.needed_for_density(law)))


_LINE, _HALF, _UNIT = "x: real", "x: positive", "x: interval(0, 1)"
_COUNTS, _UP_TO = "k: natural", r"k: natural; k \le n"
_BELL = r"\exp(-a x^2 / 2 + b x)"
_QUADRATIC = "(a x^2 + b x + c)"
_LEAST = r"\left(\frac{c}{a} - \frac{b^2}{4 a^2}\right)"

# fmt: off
DENSITIES = (
    FamilySignature("normal", _LINE, _BELL, "b / a; 1 / a"),
    FamilySignature("Cauchy", _LINE, _QUADRATIC + "^{-1}", rf"-\frac{{b}}{{2 a}}; \sqrt{{{_LEAST}}}"),
    FamilySignature("standard t", _LINE, "(a x^2 + c)^{-(s + 1)/2}", "s", "c - a s"),
    FamilySignature("t", _LINE, _QUADRATIC + "^{-(s + 1)/2}", rf"-\frac{{b}}{{2 a}}; {_LEAST} / s; s"),
    FamilySignature("Laplace", _LINE, r"\exp(-s |a x + b|)", r"-b / a; \frac{1}{s |a|}"),
    FamilySignature("Gumbel", _LINE, r"\exp(-a x - c \exp(-a x))", r"\frac{\log c}{a}; 1 / a"),
    FamilySignature("logistic", _LINE, r"\exp(a x) (c + b \exp(a x))^{-2}", r"\frac{\log(c / b)}{a}; 1 / a"),
    FamilySignature("exponential", _HALF, r"\exp(-b x)", "b"),
    FamilySignature("chi-squared", _HALF, r"x^{a/2-1} \exp(-x / 2)", "a"),
    FamilySignature("gamma", _HALF, r"x^{a-1} \exp(-b x)", "a; b"),
    FamilySignature("inverse gamma", _HALF, r"x^{-a-1} \exp(-b / x)", "a; b"),
    FamilySignature("inverse Gaussian", _HALF, r"x^{-3/2} \exp(-a x / 2 - b / (2 x))", r"\sqrt{b / a}; b"),
    FamilySignature("generalised inverse Gaussian", _HALF, r"x^{s-1} \exp(-a x / 2 - b / (2 x))", "s; a; b"),
    FamilySignature("half-normal", _HALF, r"\exp(-a x^2 / 2)", "a^{-1/2}"),
    FamilySignature("truncated normal", _HALF, _BELL, r"b / a; 1 / a; 0; \infty"),
    FamilySignature("Rayleigh", _HALF, r"x \exp(-a x^2 / 2)", "a^{-1/2}"),
    FamilySignature("Weibull", _HALF, r"x^{a-1} \exp(-b x^a)", "a; b^{-1/a}"),
    FamilySignature("log-normal", _HALF, r"x^{b-1} \exp(-a (\log x)^2 / 2)", "b / a; 1 / a"),
    FamilySignature("half-Cauchy", _HALF, "(a x^2 + c)^{-1}", r"\sqrt{c / a}"),
    FamilySignature("beta prime", _HALF, "x^{a-1} (c + c x)^{-s}", "a; s - a"),
    FamilySignature("F", _HALF, "x^{a/2-1} (c + b x)^{-s/2}", "a; s - a", "b (s - a) - a c"),
    FamilySignature("uniform", "x: interval(l, h)", "1", "l; h"),
    FamilySignature("beta", _UNIT, "x^{a-1} (1 - x)^{b-1}", "a; b"),
    FamilySignature("Pareto", r"x: interval(l, \infty)", "x^{-a-1}", "l; a"),
    FamilySignature("truncated normal", r"x: interval(l, \infty)", _BELL, r"b / a; 1 / a; l; \infty"),
    FamilySignature("truncated normal", r"x: interval(-\infty, h)", _BELL, r"b / a; 1 / a; -\infty; h"),
    FamilySignature("truncated normal", "x: interval(l, h)", _BELL, "b / a; 1 / a; l; h"),
    FamilySignature("von Mises", r"x: interval(-\pi, \pi)", r"\exp(s \cos(x - c))", "c; s"),
    FamilySignature("Poisson", _COUNTS, "z^k / k!", "z"),
    FamilySignature("negative binomial", _COUNTS, "z^k", "1; 1 - z"),
    FamilySignature("geometric", "k: dimension", "z^k", "1 - z"),
    FamilySignature("negative binomial", _COUNTS, r"z^k \Gamma(k + a) / k!", "a; 1 - z"),
    FamilySignature("binomial", _UP_TO, r"\frac{z^k}{k! (n - k)!}", r"n; \frac{z}{1 + z}"),
    FamilySignature("beta-binomial", _UP_TO, r"\frac{\Gamma(k + a) \Gamma(n - k + b)}{k! (n - k)!}", "n; a; b"),
)
LAPLACE_TRANSFORMS = (
    FamilySignature("normal", _LINE, r"\exp(a x^2 / 2 - b x)", "b; a"),
    FamilySignature("chi-squared", _HALF, "(c + 2 c x)^{-a/2}", "a"),
    FamilySignature("gamma", _HALF, "(c + b x)^{-a}", "a; c / b"),
)
"""E exp(-x Q), by the law of Q."""
GENERATING_FUNCTIONS = (
    FamilySignature("Poisson", _UNIT, r"\exp(a x)", "a"),
    FamilySignature("binomial", _UNIT, "(c + b x)^a", r"a; \frac{b}{b + c}"),
    FamilySignature("negative binomial", _UNIT, "(c - b x)^{-a}", "a; 1 - b / c"),
    FamilySignature("negative binomial of trials", _UNIT, "x^a (c - b x)^{-a}", "a; 1 - b / c"),
)
"""E x^Q, by the law of a count Q."""
MELLIN_TRANSFORMS = (
    FamilySignature("beta", _HALF, r"\Gamma(a + x) / \Gamma(c + x)", "a; c - a"),
    FamilySignature("gamma", _HALF, r"\Gamma(a + x) z^x", "a; 1 / z"),
    FamilySignature("gamma", _HALF, r"\Gamma(a + x)", "a; 1"),
    FamilySignature("log-normal", _HALF, r"\exp(a x^2 / 2 + b x)", "b; a"),
)
"""E Q^x, by the law of a positive Q."""
# fmt: on
