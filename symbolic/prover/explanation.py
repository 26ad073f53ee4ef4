"""A proof's conditions and steps, in words and LaTeX."""

from __future__ import annotations

from collections.abc import Iterator

from eqcheck.symbolic.algebra.forms import trees
from eqcheck.symbolic.calculus.entries import OWN_NAME_END
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.prover.certificate import Axiom, Certificate, Inference
from eqcheck.symbolic.tree.nodes import Expr, Relation, Symbol
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import free_names, free_symbols, fresh, substitute, subtrees

_MOST_LINES = 24
_LARGEST_SHOWN = 150
"""How many distinct nodes a formula may have to be worth printing."""
_REASONS = {
    "inverse": "the inverse",
    "declared": "declared",
    "kind": "by the kind of matrix",
    "normal form": "declared, or by the kind of matrix",
}


def shown(tree: Expr) -> str:
    """LaTeX without the algebra's own names."""
    for symbol in free_symbols(tree):
        if OWN_NAME_END in symbol.name and not symbol.indices:
            plain = Symbol("i" if is_scalar(symbol) else "d", symbol.kind, symbol.shape)
            tree = substitute(tree, {symbol.name: fresh(plain, free_names(tree))})
    return latex(trees.with_plain_names(tree))


def is_short(tree: Expr) -> bool:
    return all(count < _LARGEST_SHOWN for count, _ in enumerate(subtrees(tree)))


def condition(requirement: Relation) -> str:
    """A requirement in LaTeX. That of a matrix is put in words, such as "is invertible"."""
    left = shown(requirement.left)
    if is_scalar(requirement.left):
        signs = {"!=": r"\neq", ">=": r"\geq", "<=": r"\leq"}
        return f"{left} {signs.get(requirement.operator, requirement.operator)} {shown(requirement.right)}"
    quality = {"!=": "invertible", ">": "positive definite"}.get(requirement.operator, "positive semi-definite")
    return rf"{left} \text{{ is {quality}}}"


def _equation(equation: Axiom | Inference) -> str:
    if not is_short(equation.left) or not is_short(equation.right):
        return "an equation too long to show"
    return f"${shown(equation.left)} = {shown(equation.right)}$"


def certificate_lines(certificate: Certificate) -> Iterator[str]:
    """The numbered equations. Of a long certificate, the first ones and the last."""
    equations: list[Axiom | Inference] = [*certificate.axioms, *certificate.steps]
    for number, equation in enumerate(equations, 1):
        if number == _MOST_LINES < len(equations):
            yield f"({number}) to ({len(equations) - 1}) follow in the same way."
        if _MOST_LINES <= number < len(equations):
            continue
        if isinstance(equation, Axiom):
            yield f"({number}) {_equation(equation)}: {_REASONS[equation.reason]}."
        else:
            sources = ", ".join(f"({n + 1})" for n in sorted({use.equation for use in equation.uses}))
            yield f"({number}) {_equation(equation)}: {f'from {sources}' if sources else 'by multiplying out'}."
