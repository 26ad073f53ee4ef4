"""Where a formula has a value: whether that is known, and what follows from a claim's sides having one."""

from __future__ import annotations

from collections.abc import Iterator, Set
from dataclasses import replace
from typing import assert_never

from eqcheck.symbolic.algebra.assumptions import comparison, smoothness
from eqcheck.symbolic.algebra.forms import masks
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import NeverDefined
from eqcheck.symbolic.algebra.forms.terms import indices_in_scope, is_whole, real_and_imaginary
from eqcheck.symbolic.algebra.matrices import factoring, structure
from eqcheck.symbolic.algebra.scalars import binders, gammas, rational, signs, trigonometry
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.functions.row import always
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree import nodes as n
from eqcheck.symbolic.tree.nodes import (
    ZERO,
    Add,
    At,
    Call,
    Cases,
    Derivative,
    Expectation,
    Expr,
    Fold,
    Integral,
    Limit,
    Mul,
    Node,
    Optimum,
    Pow,
    Relation,
    Symbol,
    Transpose,
)
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import (
    children,
    free_names,
    has_complex_parts,
    rewrite,
    substitute,
    subtrees,
    varied_symbol,
)


def requirements(ring: Ring, node: Node) -> Iterator[Relation]:
    """The relations that must hold for the node to have a value, given that its parts have one.

    They are necessary, but may not be enough. Of a matrix, "not zero" means invertible.
    """
    match node:
        case Pow(base, exponent):
            power = ring.scalar(exponent)
            negative = signs.is_positive(ring, -power)
            number = power.rational
            if number is not None and number.denominator % 2 == 0 and ring.real:
                yield Relation(">" if negative else ">=", base, ZERO)
            elif negative:
                yield Relation("!=", base, ZERO)
        case Call("gamma", (arg,)) if is_whole(ring.scalar(arg)):
            yield Relation(">", arg, ZERO)
        case Call(name, args) if ring.real and (domain := FUNCTIONS[name].domain) is not None:
            yield from domain(*args)


def is_defined(ring: Ring, tree: Expr, ignoring: str = "", known: Set[Node] = frozenset()) -> bool:
    """Whether the tree is known to have a value.

    The `known` parts are taken to have one, and so is every part that holds the name `ignoring`.
    """
    try:
        return _is_defined(ring, tree, ignoring, set(known))
    except Unsupported:
        return False


def _is_defined(ring: Ring, node: Node, ignoring: str, seen: set[Node]) -> bool:
    """`is_defined` for one node and all below it. `seen` has the nodes that need no second look."""
    if node in seen or isinstance(node, Symbol):
        return True
    seen.add(node)
    ignored = ignoring in free_names(node)
    if isinstance(node, Fold) and not binders.is_infinite(node.within):
        if ignored:
            return _is_defined(ring, substitute(node.body, {node.variable.name: Symbol(ignoring)}), ignoring, seen)
        return _is_defined(ring, binders.opened(ring, node)[1], ignoring, seen)
    if not all(_is_defined(ring, child, ignoring, seen) for child in children(node)):
        return False
    return ignored or not isinstance(node, Expr) or _has_value_where_its_parts_do(ring, node)


def _has_value_where_its_parts_do(ring: Ring, node: Expr) -> bool:
    """Whether the node is known to have a value, given that its parts have one. Convergence is never known."""
    match node:
        case n.Number() | n.Constant() | Symbol() | n.Identity() | n.Filled() | n.Selection():
            return True
        case Add() | Mul() | Transpose() | n.Blocks() | n.Entry() | n.Apply() | n.BigO():
            return True
        case Pow():
            return _power_exists(ring, node) and all(is_met(ring, relation) for relation in requirements(ring, node))
        case Call():
            return _value_exists(ring, node)
        case Cases(branches):
            return _covers_all(branches)
        case Derivative(body, variable):
            smooth = smoothness.conditions(ring, body, varied_symbol(variable))
            return smooth is not None and all(free_names(r) <= free_names(node) and is_met(ring, r) for r in smooth)
        case Fold() | Integral() | Limit() | Expectation() | Optimum() | At() | n.Density() | n.Mean() | n.Total():
            return False
        case _:
            assert_never(node)


def _covers_all(branches: tuple[n.Branch, ...]) -> bool:
    """Whether one branch is "otherwise", or two have opposite conditions."""
    single = {branch.conditions[0] for branch in branches if len(branch.conditions) == 1}
    opposite = {
        replace(condition, operator=n.OPPOSITE[condition.operator])
        for condition in single
        if condition.operator in n.OPPOSITE
    }
    return any(not branch.conditions for branch in branches) or not single.isdisjoint(opposite)


def _value_exists(ring: Ring, tree: Call) -> bool:
    """Whether the arguments are known to lie where the table says that the function has a value."""
    row = FUNCTIONS[tree.name]
    if row.definition is not None:
        return is_defined(ring, row.definition(*tree.args))
    if row.exists_if is not None and all(is_met(ring, relation) for relation in row.exists_if(*tree.args)):
        return True
    if row.total != "complex" and has_complex_parts(tree):
        return _avoids_singularities(ring, tree)
    enough = (row.domain or always) if row.total else row.smooth
    return enough is not None and all(is_met(ring, relation) for relation in enough(*tree.args))


def _avoids_singularities(ring: Ring, tree: Call) -> bool:
    """Whether complex arguments are known to miss the function's singular points and its gamma functions' poles."""
    row = FUNCTIONS[tree.name]
    if row.singular is None or not all(signs.is_nonzero(ring, ring.scalar(gap)) for gap in row.singular(*tree.args)):
        return False
    return all(gammas.is_regular(ring, ring.scalar(arg)) for arg in (row.poles or always)(*tree.args))


def _power_exists(ring: Ring, tree: Pow) -> bool:
    """Whether the power is known to exist: a whole one that inverts nothing singular, or one of a suitable base.

    For an exponent that may not be whole, the base must be positive, a complex scalar other than 0, or nonnegative
    under a positive exponent.
    """
    exponent, base = ring.scalar(tree.exponent), ring.matrix(tree.base)
    if is_whole(exponent):
        return signs.is_nonnegative(ring, exponent) or structure.is_invertible(ring, base)
    sign = structure.sign_of_tree(ring, tree.base)
    if base.is_scalar and has_complex_parts(tree) and not sign & masks.ZERO:
        return True
    return sign == masks.POSITIVE or (masks.within(sign, masks.NONNEGATIVE) and signs.is_positive(ring, exponent))


def is_met(ring: Ring, requirement: Relation) -> bool:
    """Whether a requirement is known to hold. Here `!=` compares with 0, and asks of a matrix that it is invertible."""
    if requirement.operator == "!=":
        structure.sign_of_tree(ring, requirement.left)
        return structure.is_invertible(ring, ring.matrix(requirement.left))
    return bool(comparison.holds(ring, requirement))


def needs(ring: Ring, *roots: Expr) -> Iterator[Node]:
    """The nodes that must have a value for the roots to have one, innermost first, with their indices opened."""
    seen: set[Node] = set()

    def visit(node: Node, required: frozenset[str]) -> Iterator[Node]:
        """`required` has the indices of the ranges around the node that may be empty."""
        if isinstance(node, At) and (plain := underived(node)) is not None:
            yield from visit(plain, required)
        if node in seen or isinstance(node, Symbol | Cases | Integral | Limit | Expectation | Optimum | At):
            return
        if isinstance(node, Fold):
            if not binders.is_infinite(node.within):
                index, body = binders.opened(ring, node, required)
                yield from visit(body, required if binders.is_nonempty(ring, node.within) else required | {index.name})
            return
        for child in children(node):
            yield from visit(child, required)
        # Inside a range that may be empty, only what uses its index says anything.
        if required <= free_names(node) and free_names(node).isdisjoint(ring.laws):
            seen.add(node)
            yield node

    for root in roots:
        yield from visit(root, binders.doubtful_indices(ring, free_names(root)))


def underived(node: At | Derivative) -> Expr | None:
    """The function that a derivative is taken of, at the same point, or None if that cannot be written.

    It has a value wherever the derivative has one.
    """
    body = node.body
    while isinstance(body, Derivative):
        body = body.body
    inner = underived(body) if isinstance(body, At) else body
    if inner is None or any(isinstance(part, Derivative) for part in subtrees(inner)):
        return None
    if isinstance(node, Derivative):
        return inner
    return None if body is node.body else rewrite(substitute(inner, {node.variable.name: node.value}), _without_zeros)


def _without_zeros(tree: Expr) -> Expr:
    """One node tidied after 0 was put for a name: a sum loses its zero terms, and a product with a zero is zero."""
    match tree:
        case Add(terms):
            return build.add(*terms)
        case Mul(factors) if any(map(build.is_zero, factors)):
            return build.mul(*factors)
        case _:
            return tree


def assume_defined(ring: Ring, *roots: Expr) -> list[Relation]:
    """Learn what the trees need to have a value, and return those requirements that were not known before."""
    learnt = []
    for node in needs(ring, *roots):
        if isinstance(node, Call):
            _notice_argument(ring, node)
        for requirement in requirements(ring, node) if isinstance(node, Pow | Call) else ():
            if not keeps_indices(ring, node, requirement):
                continue
            if not is_met(ring, requirement):
                _learn_requirement(ring, requirement)
                learnt.append(requirement)
                ring.forget()
            elif requirement.operator == "!=" and not is_scalar(requirement.left):
                structure.learn_invertible(ring, ring.matrix(requirement.left))
    return learnt


def keeps_indices(ring: Ring, source: Node, relation: Relation) -> bool:
    """Whether the relation, once multiplied out, still has each of the source's indices whose range may be empty.

    If not, it says nothing: 1 / c^(w_i) has a value for all i of an empty range even if c is 0.
    """
    if not binders.doubtful_indices(ring, free_names(source)):
        return True
    difference = ring.matrix(relation.left if relation.right == ZERO else relation.left - relation.right)
    return binders.carries_over(ring, free_names(source), rational.normal_matrix(ring, difference).names)


def _notice_argument(ring: Ring, node: Call) -> None:
    """Keep the arguments of gamma functions, which are no poles, and the angles that the problem uses."""
    if node.name in ("gamma", "polygamma"):
        argument = rational.normal(ring, ring.scalar(node.args[-1]))
        if argument not in ring.regular and argument.rational is None:
            ring.regular.append(argument)
            ring.forget()
    elif node.name in ("sin", "cos", "tan", "exp") and (parts := real_and_imaginary(ring.scalar(node.args[0]))):
        real, imaginary = parts
        trigonometry.notice_angle(ring, imaginary if node.name == "exp" else real)


def _learn_requirement(ring: Ring, requirement: Relation) -> None:
    """Take the requirement to hold. Raises `NeverDefined` if it is known to fail."""
    sign = masks.OF_OPERATOR[requirement.operator]
    difference = ring.matrix(requirement.left)
    if requirement.right != ZERO:
        difference -= ring.matrix(requirement.right)
    if difference.is_scalar and not sign & signs.of_scalar(ring, difference.scalar):
        raise NeverDefined("a part of the formula never has a value")
    structure.learn_sign(ring, difference, sign)
    if not sign & masks.ZERO and requirement.right == ZERO:
        _learn_nonzero(ring, requirement.left)


def _learn_nonzero(ring: Ring, tree: Expr) -> None:
    """Record that the tree is not zero, or is invertible, and that its factors are too.

    A determinant's matrix, a modulus's argument and a power's base count as factors.
    """
    structure.learn_invertible(ring, ring.matrix(tree))
    scope = indices_in_scope(ring, free_names(tree))
    match tree:
        case Mul(factors):
            parts = list(factoring.square_factors(tree)) or [factor for factor in factors if is_scalar(factor)]
        case Call("det" | "abs", (arg,)) | Transpose(arg):
            parts = [arg]
        case Pow(base, exponent) if signs.is_nonzero(ring, ring.scalar(exponent)):
            parts = [base]
        case Fold("product") if is_scalar(tree) and not binders.is_infinite(tree.within):
            index, body = binders.opened(ring, tree)
            parts = [body] if index.name in ring.scalar(body).names else []
        case _:
            parts = []
    for part in parts:
        if scope <= indices_in_scope(ring, free_names(part)):
            _learn_nonzero(ring, part)


def near(ring: Ring, tree: Expr, variable: Symbol, point: Expr) -> Ring:
    """The ring for values of the variable near the point, where a determinant that is not zero stays so."""
    nearby = ring.fork()
    inner = {node.variable.name: node.value for node in subtrees(tree) if isinstance(node, At)}
    for node in subtrees(tree):
        if isinstance(node, Call) and node.name == "det":
            reciprocal = substitute(node**-1, inner)
            is_free = {variable.name} <= free_names(reciprocal) <= free_names(tree)
            if is_free and is_defined(ring, substitute(reciprocal, {variable.name: point})):
                assume_defined(nearby, reciprocal)
    return nearby


def holds_if_defined(ring: Ring, relation: Relation) -> bool | None:
    """Whether the relation holds, or None unless its sides are known to have a value.

    It is for the conditions of cases, whose sides need not exist where an earlier case applies.
    """
    try:
        return comparison.holds(ring, relation) if is_defined(ring, relation.left - relation.right) else None
    except Unsupported:
        return None
