"""Means over a family of independent random variables: of products over it, and of polynomials in sums over it."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.integration.arrays.entrywise import separated
from eqcheck.symbolic.integration.setting import Setting
from eqcheck.symbolic.integration.solution import Solution, combined, over_index
from eqcheck.symbolic.integration.terms import Collector, Term
from eqcheck.symbolic.problem import NamedLaw, Variable
from eqcheck.symbolic.tree.build import add, mul, whole_number
from eqcheck.symbolic.tree.nodes import ONE, Expr, Fold, Relation, Symbol
from eqcheck.symbolic.tree.walk import depends_on, free_symbols, replaced, substitute

MOST_SUMS = 4
"""How many statistics one product may have. The work grows as the number of their partitions."""

Mean = Callable[[Expr, Variable, Setting], Solution]
T = TypeVar("T")


class _Statistic(NamedTuple):
    """A function of one member: that at `place`, or without one its sum over all members."""

    value: Expr
    place: Expr | None


def family_mean(body: Expr, variable: Variable, setting: Setting, mean: Mean) -> Solution:
    """The mean over a family, term by term. `mean` is the mean over a single variable. Raises Unsupported."""
    parts = [_term_mean(term, variable, setting, mean) for term in Collector(variable, setting).terms(body)]
    return combined(add(*(part.value for part in parts)), parts).after("independence")


def _term_mean(term: Term, variable: Variable, setting: Setting, mean: Mean) -> Solution:
    """The mean of a product over the members, or of a product of statistics such as (Σ_i x_i)^2 x_1.

    The first is the product of the members' means. The second is the sum, over all partitions of the statistics, of the
    product of each block's joint cumulant (Leonov and Shiryaev, 1959).
    """
    if len(variable.family) > 1:
        raise Unsupported("it has more than one index")
    parts, law = separated(term, variable, setting), variable.law
    assert law is not None
    index, own_index = parts.index, variable.family[0].symbol
    law = NamedLaw(law.name, tuple(substitute(arg, {own_index.name: index.symbol}) for arg in law.args))
    member, inner = replace(parts.entry, law=law), setting.with_variables(index)
    if not parts.extra:
        return over_index(mean(parts.per_entry, member, inner), "product", index).times(term.coefficient)
    if parts.per_entry != ONE:
        raise Unsupported("a product over the family is multiplied by something else of it")
    statistics = _statistics(parts.extra, variable, member.symbol, index, setting)
    used: list[Solution] = []

    def moment(block: Sequence[_Statistic]) -> Expr:
        solution = mean(mul(*(statistic.value for statistic in block)), member, inner)
        used.append(over_index(solution, "sum", index))
        return solution.value

    def cumulant(block: Sequence[_Statistic]) -> Expr:
        """The block's joint cumulant. By independence, only terms in one and the same member contribute.

        For one member, it is the sum over partitions into k blocks of (-1)^(k - 1) (k - 1)! times their moments.
        """
        places = [statistic.place for statistic in block if statistic.place is not None]
        value = add(
            *(
                mul((-1) ** (len(split) - 1) * math.factorial(len(split) - 1), *map(moment, split))
                for split in _partitions(block)
            )
        )
        if not places:
            return over_index(Solution(inner.simplify(value)), "sum", index).value
        return substitute(value, {index.symbol.name: places[0]})

    def possible(split: list[list[_Statistic]]) -> bool:
        """Whether no block has two different members, which would make its cumulant 0."""
        return all(sum(statistic.place is not None for statistic in block) < 2 for block in split)

    value = add(*(mul(*map(cumulant, split)) for split in _partitions(statistics) if possible(split)))
    return combined(mul(term.coefficient, value), used)


def _statistics(
    factors: Sequence[tuple[Expr, Expr]], variable: Variable, member: Symbol, index: Variable, setting: Setting
) -> list[_Statistic]:
    """The factors as statistics: one for each power of a sum over the family, and one for each single member.

    In their values, `member` stands for the family's member. Raises Unsupported for any other factor.
    """
    x, sums = variable.symbol, []
    by_member: dict[Expr, list[Expr]] = {}
    for base, exponent in factors:
        if isinstance(base, Fold) and base.operator == "sum" and base.within == index.within:
            body = substitute(base.body, {base.variable.name: index.symbol})
            value, times = replaced(body, replace(x, indices=(index.symbol,)), member), whole_number(exponent) or 0
            if not 0 < times <= MOST_SUMS:
                raise Unsupported("it is no polynomial in sums over the family")
            sums += [_Statistic(value, None)] * times
        else:
            first = next(symbol for symbol in free_symbols(base) if symbol.name == x.name)
            # The member is under a fold, so it is no single one.
            if any(symbol not in free_symbols(base) for symbol in free_symbols(first)) or isinstance(base, Fold):
                raise Unsupported("it is no polynomial in sums over the family")
            value = replaced(Term(ONE, ((base, exponent),)).tree, first, member)
            place = first.indices[0]
            # x_i and x_j are one member if i = j.
            same = next(
                (other for other in by_member if other == place or setting.decide(Relation("=", other, place))), place
            )
            by_member.setdefault(same, []).append(value)
    statistics = [*sums, *(_Statistic(mul(*values), place) for place, values in by_member.items())]
    if len(statistics) > MOST_SUMS or any(depends_on(statistic.value, x) for statistic in statistics):
        raise Unsupported("it is no polynomial in sums over the family")
    return statistics


def _partitions(items: Sequence[T]) -> Iterator[list[list[T]]]:
    """All the ways to divide the items into blocks."""
    if not items:
        yield []
        return
    for partition in _partitions(items[1:]):
        yield [[items[0]], *partition]
        for place, block in enumerate(partition):
            yield [*partition[:place], [items[0], *block], *partition[place + 1 :]]
