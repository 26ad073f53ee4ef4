"""Laws and named densities in LaTeX that the reader understands."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress

from eqcheck.symbolic import distributions
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.integration.arrays.simplex import as_vector
from eqcheck.symbolic.latex.names import SLOT
from eqcheck.symbolic.laws.named import as_named
from eqcheck.symbolic.problem import NamedLaw
from eqcheck.symbolic.simplify import typeset
from eqcheck.symbolic.tree.arrays import as_stack
from eqcheck.symbolic.tree.build import scalars_and_chain
from eqcheck.symbolic.tree.nodes import ONE, Apply, Call, Entry, Expr, Filled, Identity, Symbol
from eqcheck.symbolic.tree.shapes import shape
from eqcheck.symbolic.tree.walk import map_children, rewrite, substitute

_TALL = (r"\frac", r"\sum", r"\prod", r"\begin")


def law_latex(law: NamedLaw, taken: Collection[str] = (), point: Expr | None = None) -> str:
    r"""`\mathcal{N}(m, S)`, or with a point `\mathcal{N}(x; m, S)`. `taken` has the names that the user has."""
    row = distributions.DISTRIBUTIONS[law.name]
    spelling = next(name for name in (row.spellings or row.also).split() if name not in taken)
    head = rf"\mathrm{{{spelling}}}" if spelling[0] != "\\" and len(spelling) > 1 else spelling
    args = [formula_latex(arg, taken) for arg in _without_evident_sizes(law, taken, point is not None)]
    if distributions.conventions(law)[0][1] != law:
        # Alone, this letter would be read by another convention: a θ as the scale of a gamma law.
        args[-1] = rf"1 \cdot {args[-1]}"
    return head + _bracketed(", ".join(args) if point is None else f"{typeset(point)}; {', '.join(args)}")


def formula_latex(expr: Expr, taken: Collection[str] = ()) -> str:
    """With densities by their names, and with the vectors that are given by their entries as a reader writes them."""
    if (stack := as_stack(expr)) is not None:
        return _vector_latex(*stack, taken)
    return typeset(_for_printing(expr, taken), taken)


def _bracketed(text: str) -> str:
    return rf"\left({text}\right)" if any(command in text for command in _TALL) else f"({text})"


def _for_printing(expr: Expr, taken: Collection[str]) -> Expr:
    """The tree with finished text for its densities, extremes and vectors of entries.

    The text is the name of a function without arguments, as the printer shows a name that ends in a bracket alone.
    """
    if (density := as_named(expr)) is not None:
        return Apply(law_latex(density.law, taken, density.point), ())
    if isinstance(expr, Call) and expr.name in ("max_entry", "min_entry") and (stack := as_stack(expr.args[0])):
        entry, index, size = (formula_latex(part, taken) for part in stack)
        return Apply(rf"\{expr.name[:3]}_{{1 \le {index} \le {size}}} {_bracketed(entry)}", ())
    if (stack := as_stack(expr)) is not None:
        return Apply(_bracketed(_vector_latex(*stack, taken)), (), shape(expr))
    return map_children(expr, lambda part: _for_printing(part, taken))


def _vector_latex(entry: Expr, index: Symbol, size: Expr, taken: Collection[str]) -> str:
    """`a + n` for the entries a_k + n_k, if n is free to name the family's vector. Else the first and the last."""

    def as_entry(node: Expr) -> Expr:
        is_member = isinstance(node, Symbol) and node.indices == (index,)
        if isinstance(node, Symbol) and is_member and (stem := node.name.removesuffix(f"_{{{SLOT}}}")) not in taken:
            return node if SLOT in stem else Entry(Symbol(stem, shape=(size, ONE)), index)
        return node

    with suppress(Unsupported):
        return typeset(as_vector(rewrite(entry, as_entry), index, (size, ONE)))
    first, last = (formula_latex(substitute(entry, {index.name: place}), taken) for place in (ONE, size))
    return _bracketed(rf"{first}, \ldots, {last}") + r"^\top"


def _without_evident_sizes(law: NamedLaw, taken: Collection[str], has_point: bool) -> tuple[Expr, ...]:
    """A normal law's parameters with a bare 0 or I, where the point or the other parameter shows the size."""
    if law.name != "multivariate normal":
        return law.args
    mean, covariance = law.args
    is_zero = isinstance(mean, Filled) and mean.value == 0
    is_spherical = all(isinstance(letter, Identity) for letter in scalars_and_chain(covariance)[1])
    if is_spherical and "I" not in taken and (has_point or not is_zero):
        bare = Symbol("I", shape=shape(covariance))
        covariance = rewrite(covariance, lambda node: bare if node == Identity(bare.shape[0]) else node)
    return Symbol("0") if is_zero else mean, covariance
