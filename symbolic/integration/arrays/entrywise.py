"""Kernels that are a product over the entries of a vector, or over the members of a family."""

from __future__ import annotations

from dataclasses import dataclass, replace

from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.integration.setting import Setting
from eqcheck.symbolic.integration.solution import Method, Solution, over_index
from eqcheck.symbolic.integration.terms import Collector, Monomial, Term, argument_of
from eqcheck.symbolic.problem import Variable
from eqcheck.symbolic.tree.build import mul, power, where
from eqcheck.symbolic.tree.nodes import (
    ONE,
    Entry,
    Expr,
    Fold,
    Kind,
    Node,
    Range,
    Relation,
    Symbol,
    call,
)
from eqcheck.symbolic.tree.walk import bound_by, depends_on, free_names, fresh, rewrite, substitute, subtrees


@dataclass(frozen=True)
class Separated:
    """The factors of a term as a product over the entries, times the `extra` factors that are no such product.

    For exp(-Σ_j x_j^2) x_1, `per_entry` is exp(-y^2), `entry` is y, `index` is j, and `extra` is x_1.
    """

    per_entry: Expr
    entry: Variable
    index: Variable
    extra: Monomial


def separated(term: Term, variable: Variable, setting: Setting) -> Separated:
    """Split the term's factors by entry: products over the entries, and exponentials of sums over them.

    A family with several indices is separated by the first, so that its entries are families.
    """
    x, taken = variable.symbol, setting.names | free_names(term.tree) | {variable.symbol.name}
    if not variable.family and x.shape[1] != ONE:
        raise Unsupported("it has more than one index")
    first = variable.family[0] if variable.family else Variable(Symbol("j", Kind.DIMENSION), Range(ONE, x.shape[0]))
    bound = {symbol.name for node in subtrees(term.tree) for symbol in bound_by(node)}
    index = Variable(fresh(first.symbol, taken | bound), first.within)
    entry = _entry_of(variable, first.symbol, index.symbol, taken | bound)
    per_entry, extra = [], []
    for base, exponent in term.factors:
        fold = argument_of("exp", base) or base
        if isinstance(fold, Fold) and fold.operator == ("product" if fold is base else "sum"):
            share = _share(fold, variable, index, entry.symbol)
            if share is not None:
                per_entry.append(power(share, exponent) if fold is base else call("exp", mul(exponent, share)))
                continue
        extra.append((base, exponent))
    return Separated(mul(*per_entry), entry, index, tuple(extra))


def _entry_of(variable: Variable, old: Symbol, index: Symbol, taken: frozenset[str]) -> Variable:
    """The variable that stands for the entry or the member at `index`, which was declared as `old`."""
    x, renamed = variable.symbol, {old.name: index}
    if not variable.family:
        return Variable(fresh(Symbol("y", Kind.POSITIVE if x.kind is Kind.SIMPLEX else x.kind), taken), variable.within)
    family = tuple(
        replace(later, within=later.within and substitute(later.within, renamed)) for later in variable.family[1:]
    )
    symbol = fresh(replace(substitute(x, renamed), name="y", indices=x.indices[1:]), taken)
    return Variable(symbol, variable.within and substitute(variable.within, renamed), family)


def _share(fold: Fold, variable: Variable, index: Variable, entry: Symbol) -> Expr | None:
    """The terms or factors of a fold that hold the entry at `index`, or None unless each holds just one entry.

    Where the index is data, as in the product over i of f(x_{z_i}), they are those for which z_i is that index.

    In the result, the symbol `entry` stands for that entry.
    """
    x = variable.symbol

    def place_of(node: Node) -> Expr | None:
        if variable.family:
            return node.indices[0] if isinstance(node, Symbol) and node.name == x.name else None
        return node.row if isinstance(node, Entry) and node.arg == x else None

    def as_entry(node: Expr) -> Expr:
        if place_of(node) is None:
            return node
        return replace(entry, indices=node.indices[1:]) if isinstance(node, Symbol) else entry

    places = {place for node in subtrees(fold.body) if (place := place_of(node)) is not None}
    if len(places) != 1:
        return None
    (place,) = places
    body = rewrite(fold.body, as_entry)
    # x also stands as a whole, or in the range.
    if depends_on(body, x) or depends_on(fold.within, x):
        return None
    if place == fold.variable and fold.within == index.within:
        return substitute(body, {fold.variable.name: index.symbol})
    return _selected(replace(fold, body=body), place, index.symbol)


def _selected(fold: Fold, place: Expr, index: Symbol) -> Expr | None:
    """The fold over just those terms or factors at which `place` is the index.

    With the indicator [z_i = j], Σ_i t_i becomes Σ_i [z_i = j] t_i, and ∏_i t_i becomes ∏_i t_i^[z_i = j].
    """
    inner = fold.body
    if isinstance(inner, Fold) and inner.operator == fold.operator and depends_on(place, inner.variable):
        body = _selected(inner, place, index)
        return None if body is None else replace(fold, body=body)
    if any(depends_on(place, *bound_by(node)) for node in subtrees(inner)):
        return None
    chosen = where(ONE, Relation("=", place, index))
    return replace(fold, body=mul(chosen, inner) if fold.operator == "sum" else power(inner, chosen))


def integrate_entries(body: Expr, variable: Variable, setting: Setting, integrate: Method) -> Solution | None:
    """The integral of ∏_j f_j(x_j), as the product of one integral for each entry."""
    term = Collector(variable, setting).term(body)
    parts = separated(term, variable, setting)
    of_entry = None if parts.extra else integrate(parts.per_entry, parts.entry, setting.with_variables(parts.index))
    return of_entry and over_index(of_entry, "product", parts.index).times(term.coefficient).after("entry by entry")
