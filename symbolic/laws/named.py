r"""Named densities as single nodes, so that `\mathcal{N}(y; m, S)` stays whole while a formula is worked on.

The reader writes every density out. `with_names` finds them again by their structure, and `written_out` undoes that.
"""

from __future__ import annotations

import itertools
from functools import cache
from typing import NamedTuple

from eqcheck.symbolic import distributions
from eqcheck.symbolic.distributions import DISTRIBUTIONS, Distribution
from eqcheck.symbolic.meaning.unfold import unfold_calls
from eqcheck.symbolic.problem import NamedLaw
from eqcheck.symbolic.tree.nodes import ONE, Apply, Call, Cases, Expr, Kind, Mul, Node, Number, Symbol
from eqcheck.symbolic.tree.walk import children, free_names, map_children, rewrite

_PREFIX = "density of the "
_POINT = "point"


class NamedDensity(NamedTuple):
    """A law's density at a point. It is 0 outside the support."""

    law: NamedLaw
    point: Expr

    @property
    def node(self) -> Expr:
        return Apply(_PREFIX + self.law.name, (self.point, *self.law.args))

    @property
    def formula(self) -> Expr:
        return unfold_calls(distributions.density(self.law, self.point))


def as_named(node: Node) -> NamedDensity | None:
    if not isinstance(node, Apply) or not node.name.startswith(_PREFIX):
        return None
    return NamedDensity(NamedLaw(node.name.removeprefix(_PREFIX), node.args[1:]), node.args[0])


def written_out(expr: Expr) -> Expr:
    return rewrite(expr, lambda node: density.formula if (density := as_named(node)) else node)


def with_names(expr: Expr) -> Expr:
    """With one node for each density that stands in it exactly as the table of distributions writes it."""
    density = _density_in(expr) if isinstance(expr, Mul | Cases) else None
    return map_children(expr, with_names) if density is None else density.node


def _density_in(expr: Mul | Cases) -> NamedDensity | None:
    """The named density whose formula is exactly this expression. A template only proposes the point and the law."""
    forms = (expr, expr.branches[0].value) if isinstance(expr, Cases) else (expr,)
    for (row, template), form in itertools.product(_templates(), forms):
        values: dict[str, Expr] = {}
        if _bind(template, form, values):
            args = tuple(values[str(place)] for place in range(row.arity))
            density = NamedDensity(NamedLaw(row.name, args), values[_POINT])
            if row.fits(*args) and density.formula == expr:
                return density
    return None


def _bind(template: Node, node: Node, values: dict[str, Expr]) -> bool:
    """Whether the node is the template with some expression for each symbol. `values` collects those."""
    if isinstance(template, Symbol):
        return isinstance(node, Expr) and values.setdefault(template.name, node) == node
    if type(template) is not type(node) or (isinstance(template, Number) and template != node):
        return False
    if isinstance(template, Call) and isinstance(node, Call) and template.name != node.name:
        return False
    wanted, given = list(children(template)), list(children(node))
    return len(wanted) == len(given) and all(_bind(*pair, values) for pair in zip(wanted, given, strict=True))


@cache
def _templates() -> list[tuple[Distribution, Expr]]:
    """The formula of each row that has a name of its own and shows its point."""
    templates = ((row, _template(row)) for row in DISTRIBUTIONS.values() if row.spellings)
    return [(row, template) for row, template in templates if _POINT in free_names(template)]


def _template(row: Distribution) -> Expr:
    """The row's formula in symbols of the most general shapes that fit it. A parameter is named by its place."""
    n, p = Symbol("n", Kind.DIMENSION), Symbol("p", Kind.DIMENSION)
    args = [Symbol(str(place)) for place in range(row.arity)]
    choices: list[list[tuple[Expr, Expr]]]
    # The shapes of the leading parameters, as of a matrix normal, a normal, a Dirichlet, a Wishart and a multinomial.
    choices = [[(n, p), (n, n), (p, p)], [(n, ONE), (n, n)], [(n, ONE)], [(n, n)], [(ONE, ONE), (n, ONE)]]
    for shapes in choices:
        shaped = [Symbol(arg.name, shape=of_shape) for arg, of_shape in zip(args, shapes, strict=False)] + args[
            len(shapes) :
        ]
        if row.fits(*shaped):
            args = shaped
            break
    else:
        if not row.fits(*args):
            return ONE  # It is another row with its parameters in another order.
    return unfold_calls(row.formula(Symbol(_POINT, shape=row.support(*args).shape), *args))
