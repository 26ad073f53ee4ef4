"""Stated laws that are no row of the table of distributions: a mixture, a Markov chain, a normal law in blocks."""

from __future__ import annotations

from collections.abc import Sequence

from eqcheck.symbolic import distributions
from eqcheck.symbolic.declarations.dependence import Stochastic
from eqcheck.symbolic.declarations.syntax import bad
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.latex.names import whole_name
from eqcheck.symbolic.latex.surface import Items, span_of, split_at, text_of
from eqcheck.symbolic.meaning import combine, laws, terms
from eqcheck.symbolic.meaning.probability import densities, information, randomness
from eqcheck.symbolic.meaning.reader import Reader
from eqcheck.symbolic.problem import Assumption, NamedLaw
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.nodes import ONE, Blocks, Density, Expr, Filled, Relation, Symbol, Transpose
from eqcheck.symbolic.tree.shapes import is_scalar, shape


def declare_laws(reader: Reader) -> None:
    """Read each declared mixture, Markov chain and joint normal law."""
    for each in reader.scope.declarations:
        if isinstance(each, Stochastic) and each.kind in ("mixture", "joint"):
            if each.indices and r"\mid" not in map(text_of, each.groups[0]):
                raise bad("a family cannot have this law", each.source)
            with reader.in_declaration(each.source, each.source):
                if each.kind == "mixture":
                    _mixture(reader, *each.groups)
                else:
                    _joint(reader, each.groups[:-1], each.groups[-1])


def _mixture(reader: Reader, left: Items, law: Items) -> None:
    """Assume that the variable's density, given any conditions, is the written formula."""
    name, *conditions = split_at(left, r"\mid")
    given = densities.arguments(reader, [part for each in conditions for part in split_at(each, ",")])
    variable = terms.expression(reader, name)
    if not isinstance(variable, Symbol):
        raise bad("this is not a name", reader.source, span_of(name))
    randomness.take_as_random(reader, variable)
    density = combine.scalar(reader, information.at_point(reader, law, name, span_of(law)), "a mixture")
    reader.assumptions.append(Assumption(Relation("=", Density("p", (variable,), given), density)))


def _joint(reader: Reader, names: Sequence[Items], written: Items) -> None:
    """Declare a normal law in blocks as a chain of conditional laws.

    Given the blocks x before it, with mean μ and covariance A, a block with mean m, covariance B and cross-covariance C
    is normal with mean m + C A⁻¹ (x - μ) and covariance B - C A⁻¹ C'.
    """
    law = laws.law_of(reader, written, None)
    mean, covariance = (reader.unfold(each) for each in law.args[:2]) if len(law.args) == 2 else (ONE, ONE)
    if law.name != "multivariate normal" or not isinstance(covariance, Blocks) or len(covariance.rows) != len(names):
        raise bad("blocks need a normal law whose covariance is written in the same blocks", reader.source)
    grid, deviations = covariance.rows, list[Expr]()
    for place, (name, centre) in enumerate(zip(names, _parts(reader, mean, grid), strict=True)):
        head, spread = whole_name(name), grid[place][place]
        assert head is not None
        conditional = NamedLaw("normal" if is_scalar(spread) else "multivariate normal", (centre, spread))
        if place:  # the first block keeps its marginal law
            beside, above = _matrix([grid[place][:place]]), _matrix([row[place : place + 1] for row in grid[:place]])
            gain = beside * _matrix([row[:place] for row in grid[:place]]) ** -1
            conditional = NamedLaw(
                conditional.name, (centre + gain * _matrix([(each,) for each in deviations]), spread - gain * above)
            )
            # The covariance must be symmetric, so assume that of the blocks that are not evidently so.
            pairs = ((grid[place][k], grid[k][place]) for k in range(place))
            mirrored = ((below, build.transpose(above)) for below, above in pairs)
            reader.assumptions += [Assumption(Relation("=", *pair)) for pair in mirrored if pair[0] != pair[1]]
        variable = distributions.variable_of(conditional, head.name)
        if head.name in reader.variables and reader.shape(reader.variables[head.name].symbol) != reader.shape(centre):
            raise bad(f"{head.name} does not fit its block", reader.source, span_of(name))
        reader.variables[head.name] = variable
        reader.assumptions += distributions.requirements(conditional)
        deviations.append(variable.symbol - centre)


def _matrix(rows: Sequence[Sequence[Expr]]) -> Expr:
    return rows[0][0] if len(rows) == len(rows[0]) == 1 else Blocks(tuple(map(tuple, rows)))


def _parts(reader: Reader, mean: Expr, grid: Sequence[Sequence[Expr]]) -> list[Expr]:
    """The blocks of the mean, which must match those of the covariance."""
    if isinstance(mean, Filled) and not mean.value:
        return [build.zeros((shape(row[0])[0], ONE)) for row in grid]
    listed = mean.arg if isinstance(mean, Transpose) else mean
    parts = [cell for row in listed.rows for cell in row] if isinstance(listed, Blocks) else []
    if [reader.shape(part) for part in parts] != [(reader.shape(row[0])[0], ONE) for row in grid]:
        raise Unsupported("the mean of a law in blocks must be written in the same blocks")
    return parts
