"""What is known: the declarations, and what follows from a claim's sides having a value at all."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from eqcheck.symbolic.algebra import (
    folds,
    inverses,
    masks,
    powers,
    rational,
    reading,
    signs,
    structure,
    trees,
    trigonometry,
)
from eqcheck.symbolic.algebra.matrices import Matrix, of_word
from eqcheck.symbolic.algebra.ring import Ring
from eqcheck.symbolic.algebra.scalars import NOTHING, Atom, Scalar, Undefined
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.functions.row import always
from eqcheck.symbolic.problem import Variable
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    INFINITY,
    ZERO,
    Apply,
    At,
    Call,
    Cases,
    Derivative,
    Entry,
    Expectation,
    Expr,
    Fold,
    Integral,
    Limit,
    Mul,
    Node,
    Optimum,
    Pow,
    Range,
    Relation,
    Symbol,
    Transpose,
)
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import children, free_names, has_complex_parts, substitute, subtrees

_MOST_INSTANCES = 400


def assume_declared(ring: Ring) -> None:
    """Equations come first, so that the other assumptions are read in the names that remain."""
    plain = [assumption.relation for assumption in ring.givens.assumptions if not assumption.family]
    for left, right in (pair for r in plain if r.operator == "=" for pair in ((r.left, r.right), (r.right, r.left))):
        if isinstance(left, Symbol) and not left.indices and right == Transpose(left):
            ring.symmetric.add(left.name)
    for relation in sorted(plain, key=lambda relation: relation.operator != "="):
        assume(ring, relation)


def introduce(ring: Ring, node: Symbol | Entry) -> None:
    """Learn what the declarations say of a name, a member of a family or an entry, the first time that it is met."""
    if node in ring.introduced:
        return
    ring.introduced.add(node)
    if isinstance(node, Symbol) and is_scalar(node):
        _learn_range(ring, node)
    for assumption in ring.givens.assumptions:
        for pattern in subtrees(assumption.relation) if assumption.family else ():
            values = _matched(pattern, node, assumption.family)
            if (
                values is not None
                and len(ring.introduced) < _MOST_INSTANCES
                and _in_ranges(ring, assumption.family, values)
            ):
                relation = substitute(assumption.relation, values)
                if relation not in ring.introduced:
                    ring.introduced.add(relation)
                    assume(ring, relation)


def _learn_range(ring: Ring, symbol: Symbol) -> None:
    value = ring.atomic("symbol", symbol)
    if symbol.kind in DISCRETE and structure.sign_of_kind(symbol.kind) == masks.POSITIVE:
        signs.learn(ring, value - 1, masks.NONNEGATIVE)
    within = ring.bound.get(symbol.name)
    if (variable := ring.givens.by_name.get(symbol.name)) is not None and variable.within is not None:
        values = _matched(variable.symbol, symbol, variable.family) if variable.family else {}
        within = None if values is None else substitute(variable.within, values)
    if not isinstance(within, Range):
        return
    if symbol.name in ring.bound and symbol.kind not in DISCRETE and not _runs_upwards(ring, within):
        return
    sign = masks.NONNEGATIVE if symbol.kind in DISCRETE else masks.POSITIVE
    for end, direction in ((within.lower, 1), (within.upper, -1)):
        if INFINITY not in subtrees(end):
            signs.learn(ring, (value - reading.scalar(ring, end)) * direction, sign)
    ring.signs[ring.atoms[symbol]] &= signs.without_factoring(ring, value)


def _runs_upwards(ring: Ring, within: Range) -> bool:
    """An integral may run from the larger end to the smaller."""
    if within.upper == INFINITY or within.lower == -INFINITY:
        return True
    return not folds.is_infinite(within) and folds.is_nonempty(ring, within)


def _matched(pattern: Node, node: Symbol | Entry, family: tuple[Variable, ...]) -> dict[str, Expr] | None:
    """The values of a family's indices for which the pattern is the node."""
    if isinstance(pattern, Symbol) and isinstance(node, Symbol) and pattern.name == node.name:
        pairs = zip(pattern.indices, node.indices, strict=True)
    elif isinstance(pattern, Entry) and isinstance(node, Entry) and pattern.arg == node.arg:
        pairs = zip((pattern.row, pattern.column), (node.row, node.column), strict=True)
    else:
        return None
    names = {variable.symbol.name for variable in family}
    values = {index.name: value for index, value in pairs if isinstance(index, Symbol) and index.name in names}
    return values if set(values) == names else None


def _in_ranges(ring: Ring, family: tuple[Variable, ...], values: Mapping[str, Expr]) -> bool:
    for variable in family:
        value, within = values[variable.symbol.name], variable.within
        if isinstance(within, Range):
            bounds = (
                Relation("<=", substitute(within.lower, values), value),
                Relation("<=", value, substitute(within.upper, values)),
            )
            if not all(INFINITY in subtrees(bound) or holds(ring, bound) for bound in bounds):
                return False
        elif within is not None:
            declared = ring.givens.by_name.get(getattr(value, "name", ""))
            if not isinstance(value, Symbol) or ring.bound.get(value.name, declared and declared.within) != within:
                return False
    return True


def assume(ring: Ring, relation: Relation) -> None:
    """Take the relation to be true. One that cannot be used is left out, which only weakens what can be proved."""
    if relation.operator not in masks.OF_OPERATOR:
        return
    try:
        assume_defined(ring, relation.left, relation.right)
        difference = reading.matrix(ring, relation.left) - reading.matrix(ring, relation.right)
    except Undefined:
        raise
    except Unsupported:
        return
    sign = masks.OF_OPERATOR[relation.operator]
    if difference.is_scalar and not sign & signs.of_scalar(ring, difference.scalar):
        raise Undefined("the assumptions contradict each other")
    if sign != masks.ZERO:
        structure.learn_sign(ring, difference, sign)
    elif difference.is_scalar:
        _assume_zero(ring, difference.scalar)
    elif difference:
        ring.matrix_equations.append(relation)
        _notice_projection(ring, difference)
        if ring.expanding and difference.rows == difference.columns and len(difference.terms) == 2:
            assume(ring, Relation("=", Call("det", (relation.left,)), Call("det", (relation.right,))))
    ring.forget()


def _notice_projection(ring: Ring, zero: Matrix) -> None:
    """A symmetric idempotent matrix is positive semi-definite, and so is the identity less it."""
    for letter in (letter for letter in zero.letters() if letter.transposed is letter):
        single = of_word((letter,))
        if zero in (of_word((letter, letter)) - single, single - of_word((letter, letter))):
            for matrix in (single, of_word((), letter.rows) - single):
                structure.learn_sign(ring, matrix, masks.NONNEGATIVE)


def _assume_zero(ring: Ring, value: Scalar) -> None:
    """Solve for an atom that stands in the equation linearly and nowhere else, or keep the equation."""
    value = rational.normal(ring, value)
    scope = signs.indices_in_scope(ring, value.names)
    for atom in sorted(value.atoms(), key=_unwillingness):
        parts = rational.by_degree(value, atom)
        if atom.kind not in ("symbol", "trace", "det", "sum", "product", "mean", "opaque") or (
            not atom.names and atom.kind == "symbol"
        ):
            continue
        if set(parts) - {0} != {1} or not scope <= signs.indices_in_scope(ring, atom.names):
            continue
        if signs.is_nonzero(ring, parts[1]) and atom.tree not in subtrees(*map(trees.of_scalar, parts.values())):
            _solve(ring, atom, -parts.get(0, NOTHING) * powers.reciprocal(ring, parts[1]))
            return
    if value and not scope:
        ring.equations.append(rational.numerator(ring, value))


def _unwillingness(atom: Atom) -> tuple[bool, bool, int]:
    """Sums and forms are solved for before plain names, and sizes last."""
    return atom.kind == "symbol", getattr(atom.tree, "kind", None) in DISCRETE, -atom.serial


def _solve(ring: Ring, atom: Atom, value: Scalar) -> None:
    sign = signs.of_atom(ring, atom)
    ring.values[atom] = value
    ring.forget()
    for other, known in list(ring.values.items()):
        if other is not atom and atom in known.atoms():
            ring.values[other] = reading.scalar(ring, trees.of_scalar(known))
    ring.forget()
    signs.learn(ring, value, sign)
    for fact in ring.facts.pop(atom, []):
        rewritten = reading.scalar(ring, trees.of_scalar(fact.value))
        signs.learn(ring, rewritten, masks.POSITIVE if fact.strict else masks.NONNEGATIVE)


def holds(ring: Ring, relation: Relation) -> bool | None:
    """Whether the relation holds wherever its sides exist, or None if that is not known."""
    wanted = masks.OF_OPERATOR.get(relation.operator)
    if wanted is None:
        return None
    if relation.right == ZERO or relation.left == ZERO:
        tree = relation.left if relation.right == ZERO else -relation.right
    else:
        tree = relation.left - relation.right
    difference = reading.matrix(ring, tree)
    if all(rational.is_zero(ring, coefficient) for coefficient in difference.terms.values()):
        return bool(wanted & masks.ZERO)
    sign = structure.sign_of_tree(ring, tree)
    if not difference.is_scalar:
        return True if wanted != masks.NONZERO and masks.within(sign, wanted) else None
    return True if masks.within(sign, wanted) else None if sign & wanted else False


def holds_if_defined(ring: Ring, relation: Relation) -> bool | None:
    """For the conditions of cases, whose sides need not exist where an earlier case applies."""
    try:
        return holds(ring, relation) if is_defined(ring, relation.left - relation.right) else None
    except Unsupported:
        return None


def requirements(ring: Ring, node: Node) -> Iterator[Relation]:
    """What the node itself needs to have a value. "Not zero" is said of an invertible matrix too."""
    match node:
        case Pow(base, exponent):
            power = reading.scalar(ring, exponent)
            negative = signs.is_positive(ring, -power)
            number = power.rational
            if number is not None and number.denominator % 2 == 0 and ring.real:
                yield Relation(">" if negative else ">=", base, ZERO)
            elif negative:
                yield Relation("!=", base, ZERO)
        case Call("gamma", (arg,)) if signs.is_whole(reading.scalar(ring, arg)):
            yield Relation(">", arg, ZERO)
        case Call(name, args) if ring.real and (domain := FUNCTIONS[name].domain) is not None:
            yield from domain(*args)


def is_defined(ring: Ring, tree: Expr, ignoring: str = "") -> bool:
    """Whether the tree is known to have a value. The parts that use the name `ignoring` are taken to have one."""
    try:
        return _is_defined(ring, tree, ignoring, set())
    except Unsupported:
        return False


def _is_defined(ring: Ring, node: Node, ignoring: str, seen: set[Node]) -> bool:
    if node in seen or isinstance(node, Symbol):
        return True
    seen.add(node)
    ignored = ignoring in free_names(node)
    if isinstance(node, Fold) and not folds.is_infinite(node.within):
        if ignored:
            return _is_defined(ring, substitute(node.body, {node.variable.name: Symbol(ignoring)}), ignoring, seen)
        return _is_defined(ring, folds.opened(ring, node)[1], ignoring, seen)
    if not all(_is_defined(ring, child, ignoring, seen) for child in children(node)):
        return False
    if ignored:
        return True
    if isinstance(node, Derivative):  # an unknown function is smooth
        return isinstance(node.body, Apply) and all(isinstance(arg, Symbol) for arg in node.body.args)
    if isinstance(node, Fold | Integral | Limit | Expectation | Optimum | At):
        return False
    if isinstance(node, Pow) and not _power_exists(ring, node):
        return False
    if isinstance(node, Call):
        return _value_exists(ring, node)
    return all(is_met(ring, relation) for relation in requirements(ring, node))


def _value_exists(ring: Ring, tree: Call) -> bool:
    row = FUNCTIONS[tree.name]
    if row.definition is not None:
        return is_defined(ring, row.definition(*tree.args))
    if row.total != "complex" and has_complex_parts(tree):
        return False
    enough = (row.domain or always) if row.total else row.smooth
    return enough is not None and all(is_met(ring, relation) for relation in enough(*tree.args))


def _power_exists(ring: Ring, tree: Pow) -> bool:
    exponent, base = reading.scalar(ring, tree.exponent), reading.matrix(ring, tree.base)
    if signs.is_whole(exponent):
        return signs.is_nonnegative(ring, exponent) or structure.is_invertible(ring, base)
    sign = structure.sign_of_tree(ring, tree.base)
    return sign == masks.POSITIVE or (masks.within(sign, masks.NONNEGATIVE) and signs.is_positive(ring, exponent))


def is_met(ring: Ring, requirement: Relation) -> bool:
    if requirement.operator == "!=":
        structure.sign_of_tree(ring, requirement.left)
        return structure.is_invertible(ring, reading.matrix(ring, requirement.left))
    return bool(holds(ring, requirement))


def needs(ring: Ring, *roots: Expr) -> Iterator[Node]:
    """The nodes that must have a value for the roots to have one, innermost first, with their indices opened."""
    seen: set[Node] = set()
    random = {variable.symbol.name for variable in ring.givens.variables if variable.law is not None}

    def visit(node: Node, required: frozenset[str]) -> Iterator[Node]:
        if node in seen or isinstance(node, Symbol | Cases | Integral | Limit | Expectation | Optimum | At):
            return
        if isinstance(node, Fold):
            if not folds.is_infinite(node.within):
                index, body = folds.opened(ring, node, required)
                yield from visit(body, required if folds.is_nonempty(ring, node.within) else required | {index.name})
            return
        for child in children(node):
            yield from visit(child, required)
        # Inside a range that may be empty, only what uses its index says anything.
        if required <= free_names(node) and random.isdisjoint(free_names(node)):
            seen.add(node)
            yield node

    for root in roots:
        yield from visit(root, frozenset())


def assume_defined(ring: Ring, *roots: Expr) -> list[Relation]:
    """Learn what the trees need to have a value, and return those requirements that were not known before."""
    learnt = []
    for node in needs(ring, *roots):
        if isinstance(node, Call) and node.name in ("gamma", "polygamma"):
            argument = rational.normal(ring, reading.scalar(ring, node.args[-1]))
            if argument not in ring.regular and argument.rational is None:
                ring.regular.append(argument)
                ring.forget()
        if isinstance(node, Call) and node.name in ("sin", "cos", "tan", "exp"):
            parts = trigonometry.real_and_imaginary(reading.scalar(ring, node.args[0]))
            if parts is not None:
                trigonometry.notice_angle(ring, parts[node.name == "exp"])
        for requirement in requirements(ring, node) if isinstance(node, Pow | Call) else ():
            if not is_met(ring, requirement):
                _learn_requirement(ring, requirement)
                learnt.append(requirement)
                ring.forget()
            elif requirement.operator == "!=" and not is_scalar(requirement.left):
                structure.learn_invertible(ring, reading.matrix(ring, requirement.left))
    return learnt


def _learn_requirement(ring: Ring, requirement: Relation) -> None:
    sign = masks.OF_OPERATOR[requirement.operator]
    difference = reading.matrix(ring, requirement.left)
    if requirement.right != ZERO:
        difference -= reading.matrix(ring, requirement.right)
    if difference.is_scalar and not sign & signs.of_scalar(ring, difference.scalar):
        raise Undefined("a part of the formula never has a value")
    structure.learn_sign(ring, difference, sign)
    if not sign & masks.ZERO and requirement.right == ZERO:
        _learn_nonzero(ring, requirement.left)


def _learn_nonzero(ring: Ring, tree: Expr) -> None:
    """A product that is not zero has no factor that is, and a determinant that is not zero has an inverse."""
    structure.learn_invertible(ring, reading.matrix(ring, tree))
    scope = signs.indices_in_scope(ring, free_names(tree))
    match tree:
        case Mul(factors):
            parts = list(inverses.square_factors(tree)) or [factor for factor in factors if is_scalar(factor)]
        case Call("det" | "abs", (arg,)) | Transpose(arg):
            parts = [arg]
        case Pow(base, exponent) if signs.is_nonzero(ring, reading.scalar(ring, exponent)):
            parts = [base]
        case Fold("product") if is_scalar(tree) and not folds.is_infinite(tree.within):
            index, body = folds.opened(ring, tree)
            parts = [body] if index.name in reading.scalar(ring, body).names else []
        case _:
            parts = []
    for part in parts:
        if scope <= signs.indices_in_scope(ring, free_names(part)):
            _learn_nonzero(ring, part)
