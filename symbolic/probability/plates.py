"""Families of variables that are independent given the rest, so that they are integrated out member by member."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.problem import Variable
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.nodes import Expr, Fold
from eqcheck.symbolic.tree.walk import depends_on, free_names, fresh, replaced, substitute


def for_one_member(parts: Sequence[Expr], family: Variable) -> tuple[Expr, Variable, Variable]:
    """f, the variable x and the index i, where the parts multiply to ∏_i f(x_i). Raises `Unsupported` if they do not.

    Their integral over all members is then ∏_i ∫ f(x) dx.
    """
    member, index = family.symbol, family.family[0]
    products = [p for p in parts if isinstance(p, Fold) and (p.operator, p.within) == ("product", index.within)]
    taken = frozenset[str]().union(*map(free_names, parts))
    one_member = fresh(replace(member, name=r"\xi", indices=()), taken)
    bodies = (substitute(product.body, {product.variable.name: index.symbol}) for product in products)
    body = replaced(build.mul(*bodies), member, one_member)
    if len(family.family) > 1 or len(products) < len(parts) or index.symbol.name in taken or depends_on(body, member):
        raise Unsupported(f"the members of {latex(member)} cannot be integrated out")
    return body, Variable(one_member, family.within), index
