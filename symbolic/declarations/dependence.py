r"""Declarations about unknown laws: `X: random`, `r: density`, `X \perp Y \mid Z` and `X \to Y \to Z`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from eqcheck.symbolic.latex.names import whole_name
from eqcheck.symbolic.latex.surface import Fenced, Items, Scripted, Table, base_of, descendants, split_at, text_of

if TYPE_CHECKING:
    from eqcheck.symbolic.declarations.syntax import Index


@dataclass(frozen=True)
class Stochastic:
    """`groups` has lists of names: one of them for `random` and `density`, and each link of a `chain`.

    For `independence` the groups are mutually independent, given the last group, which may be empty.
    A `mixture` has a name, with any conditions, and its law. So has a step of a Markov chain, since its law too can
    only be kept as a formula. A `joint` normal law has the name of each block and then the law.
    """

    kind: Literal["random", "density", "independence", "chain", "mixture", "joint"]
    groups: tuple[Items, ...]
    source: str
    indices: tuple[Index, ...] = ()


def dependence_in(members: Sequence[Items], signs: Sequence[str], source: str) -> Stochastic | None:
    r"""The independence, Markov chain, mixture or joint law that a statement declares, if it is one.

    `members` are the parts between its `signs`. An arrow is no sign, so all of `X \to Y \to Z` is one member.
    """
    if signs and set(signs) == {r"\perp"}:
        last, *given = split_at(members[-1], r"\mid")
        groups = [_unbracketed(group) for group in (*members[:-1], last)]
        if len(given) <= 1 and all(groups) and all(given):
            return Stochastic("independence", (*groups, _unbracketed(given[0]) if given else ()), source)
    if list(signs) == [r"\sim"] and all(members):
        if names := _blocks(members[0]):  # `(x, y) \sim ...`
            return Stochastic("joint", (*names, members[1]), source)
        # A sum of laws is a mixture. A step of a Markov chain is kept as one too, since its law stays a formula.
        is_sum = any(text_of(base_of(item)) in ("+", r"\sum") for item in members[1]) and whole_name(members[0])
        if is_sum or _is_transition(members[0]):
            return Stochastic("mixture", (members[0], members[1]), source)
    links = [_unbracketed(link) for link in split_at(members[0], r"\rightarrow")]
    if not signs and len(links) > 2 and all(whole_name(name) for link in links for name in split_at(link, ",")):
        return Stochastic("chain", tuple(links), source)
    return None


def is_bellman_equation(name: str, value: Items, defined: Mapping[str, Items]) -> bool:
    """Whether a function's value is a sum or a mean, and comes back to the function through the `defined` ones.

    Such an equation cannot be unfolded, so it is an assumption.
    """
    reached: set[str] = set()
    pending, is_averaged = [value], False
    while pending:
        items = list(descendants(pending.pop()))
        is_averaged |= any(text_of(item) in (r"\sum", r"\int", "E") for item in items)
        names = {head.name for item in items if isinstance(item, Scripted) and (head := whole_name((item,)))}
        scripted = {id(item.base) for item in items if isinstance(item, Scripted)}
        names |= {head.name for item in items if id(item) not in scripted and (head := whole_name((item,)))}
        pending += [defined[each] for each in sorted(names - reached) if each in defined]
        reached |= names
    return is_averaged and name in reached


def _is_transition(items: Items) -> bool:
    r"""Whether it is `x_t \mid x_{t-1}`: one member of a family, given another."""
    first, *given = split_at(items, r"\mid")
    name, others = whole_name(first), (whole_name(each) for part in given for each in split_at(part, ","))
    is_running = name is not None and any(text_of(item).isalpha() for item in name.subscript)
    return is_running and any(name and other and other.subscript and other.base == name.base for other in others)


def _blocks(items: Items) -> list[Items]:
    """The names in `(x, y)` or in a column of a `pmatrix`. There are none unless there are several."""
    inner = base_of(items[0]) if len(items) == 1 else None
    if isinstance(inner, Fenced) and len(inner.items) == 1:
        inner = inner.items[0]
    cells = [cell for row in inner.rows for cell in row] if isinstance(inner, Table) else []
    cells = split_at(inner.items, ",") if isinstance(inner, Fenced) else cells
    return cells if len(cells) > 1 and all(map(whole_name, cells)) else []


def _unbracketed(group: Items) -> Items:
    return group[0].items if len(group) == 1 and isinstance(group[0], Fenced) else group
