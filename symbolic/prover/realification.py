"""A claim about complex scalars as one about their real and imaginary parts, where the rules for real numbers apply."""

from __future__ import annotations

from eqcheck.symbolic.algebra import reading
from eqcheck.symbolic.algebra.assumptions import domains
from eqcheck.symbolic.algebra.forms import trees
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.scalars import rational, term_signs
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.problem import Assumption, Claim, Givens, Variable
from eqcheck.symbolic.tree.nodes import IMAGINARY, ZERO, Call, Expr, Kind, Relation, Symbol
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import has_complex_parts, substitute, subtrees


def in_real_parts(claim: Claim, deadline: Deadline) -> Claim | None:
    """The claim with x + i y for each complex name, if i then cancels. Assumptions that stay complex are dropped.

    It is tried only for a scalar claim with a modulus, a real part or an imaginary part. Otherwise, or if a complex
    name is not a plain scalar, the result is None.
    """
    nodes = list(subtrees(claim.left, claim.right))
    has_moduli = any(isinstance(node, Call) and node.name in ("abs", "re", "im") for node in nodes)
    if not has_moduli or not is_scalar(claim.left) or not any(map(has_complex_parts, (claim.left, claim.right))):
        return None
    values: dict[str, Expr] = {}
    variables: list[Variable] = []
    for variable in claim.givens.variables:
        if not has_complex_parts(variable.symbol):
            variables.append(variable)
        elif not _is_plain_complex_scalar(variable):
            return None
        else:
            name = variable.symbol.name
            real, imaginary = (Symbol(rf"\operatorname{{{part}}}({name})") for part in ("Re", "Im"))
            values[name] = real + IMAGINARY * imaginary
            variables += [Variable(real), Variable(imaginary)]
    ring = reading.new_ring(Givens(tuple(variables)), deadline, expanding=True)
    ring.scalar(IMAGINARY)  # Once the ring has met i, it no longer takes roots and logarithms for real.
    difference = _real_form(ring, substitute(claim.left - claim.right, values))
    if difference is None:
        return None
    assumptions = []
    for assumption in claim.givens.assumptions:
        relation = assumption.relation
        if not has_complex_parts(relation):
            assumptions.append(assumption)
        elif is_scalar(relation.left) and not assumption.family:
            gap = _real_form(ring, substitute(relation.left - relation.right, values))
            assumptions += [] if gap is None else [Assumption(Relation(relation.operator, gap, ZERO))]
    return Claim(claim.operator, difference, ZERO, Givens(tuple(variables), tuple(assumptions)))


def _is_plain_complex_scalar(variable: Variable) -> bool:
    is_complex_scalar = is_scalar(variable.symbol) and variable.symbol.kind is Kind.COMPLEX
    return is_complex_scalar and not variable.family and not variable.law


def _real_form(ring: Ring, tree: Expr) -> Expr | None:
    """The canonical form of the tree, or None unless it is real and free of complex parts."""
    domains.assume_defined(ring, tree)
    value = rational.normal(ring, ring.scalar(tree))
    form = trees.of_scalar(value)
    return form if term_signs.is_real(ring, value) and not has_complex_parts(form) else None
