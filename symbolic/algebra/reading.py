"""From trees to canonical forms. What no rule takes apart becomes an atom or a letter."""

from __future__ import annotations

from dataclasses import replace
from typing import assert_never

from eqcheck.symbolic.algebra import traces
from eqcheck.symbolic.algebra.assumptions import domains, knowledge
from eqcheck.symbolic.algebra.forms import masks, trees
from eqcheck.symbolic.algebra.forms.matrix import Matrix, matrix_sum, of_word
from eqcheck.symbolic.algebra.forms.ring import Recursion, Ring
from eqcheck.symbolic.algebra.forms.scalar import UNIT, NeverDefined, Scalar, as_scalar, product
from eqcheck.symbolic.algebra.forms.terms import indices_in_scope
from eqcheck.symbolic.algebra.matrices import (
    blocks,
    determinants,
    factoring,
    kronecker,
    matrix_functions,
    matrix_powers,
    merging,
    products,
    pseudoinverses,
    ranks,
    schur,
    spectra,
    structure,
)
from eqcheck.symbolic.algebra.scalars import (
    binders,
    conjugates,
    function_atoms,
    monotony,
    powers,
    rational,
    signs,
    solving,
    special,
    term_signs,
)
from eqcheck.symbolic.algebra.sums import folds, matrix_sums, means
from eqcheck.symbolic.calculus import corners, derivative, entries
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.problem import Givens
from eqcheck.symbolic.tree import arrays, build
from eqcheck.symbolic.tree.kinds import COMPLEX, ORTHOGONAL
from eqcheck.symbolic.tree.nodes import (
    HALF,
    ONE,
    SYMMETRIC,
    ZERO,
    Add,
    Apply,
    At,
    BigO,
    Blocks,
    Branch,
    Call,
    Cases,
    Constant,
    Density,
    Derivative,
    Entry,
    Expectation,
    Expr,
    Filled,
    Fold,
    Identity,
    Integral,
    Kind,
    Limit,
    Mean,
    Mul,
    Number,
    Optimum,
    Pow,
    Relation,
    Selection,
    Symbol,
    Total,
    Transpose,
)
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import free_names, map_children, rewrite, substitute, subtrees, varied_symbol


def new_ring(givens: Givens, deadline: Deadline, *, expanding: bool = False) -> Ring:
    """A ring that reads trees by the rules of this package. It has not yet assumed the declared relations."""
    recursion = Recursion(
        read=_read,
        merge=merging.merge,
        trace_of_cycle=traces.of_cycle,
        determinant_factors=schur.determinant_factors,
        can_open=folds.can_open,
        sign_by_monotony=monotony.sign,
    )
    return Ring(givens, deadline, recursion, expanding)


def _read(ring: Ring, tree: Expr) -> Scalar | Matrix:
    """The canonical form of one node. Its parts are read through the ring, which caches them."""
    match tree:
        case Number(value):
            return as_scalar(value)
        case Constant():
            return _constant(ring, tree)
        case Symbol():
            return _symbol(ring, tree)
        case Identity():
            return of_word((), shape(tree)[0])
        case Filled(value):
            rows, columns = shape(tree)
            return products.multiply(ring, products.ones(ring, rows), products.ones(ring, columns).transposed) * value
        case Selection(pattern):
            return of_word((ring.letter("selection", Selection(_with_canonical_indices(ring, pattern))),))
        case Add(terms):
            return matrix_sum(*shape(tree), [ring.matrix(term) for term in terms])
        case Mul(factors):
            values = [ring.matrix(factor) for factor in factors]
            chain = [value for value in values if not value.is_scalar]
            scale = product(value.scalar for value in values if value.is_scalar)
            return products.multiply(ring, *chain) * scale if chain else scale
        case Pow():
            return _power(ring, tree)
        case Transpose(arg):
            return ring.matrix(arg).transposed
        case Call():
            return _call(ring, tree)
        case Apply():
            return _opaque(ring, replace(tree, args=tuple(rational.canonical(ring, arg) for arg in tree.args)))
        case Blocks():
            return blocks.written(ring, tree)
        case Entry():
            return _entry(ring, tree)
        case Fold():
            return _fold(ring, tree)
        case Cases():
            return _cases(ring, tree)
        case Derivative():
            taken = _differentiated(ring, tree)
            return _opaque(ring, tree) if taken is None else ring.matrix(taken)
        case At():
            return _at(ring, tree)
        case Integral() | Expectation():
            return means.read(ring, tree)
        case Limit() | Optimum():
            return _opaque(ring, tree)
        case BigO():
            raise Unsupported("an order term has no single value")
        case Density() | Mean() | Total():
            raise Unsupported("a probability must be worked out first")
        case _:
            assert_never(tree)


def _opaque(ring: Ring, tree: Expr, *, symmetric: bool = False) -> Scalar | Matrix:
    """The tree as one atom or one letter, into which no rule looks."""
    if is_scalar(tree):
        return ring.atomic("opaque", tree)
    return of_word((ring.letter("opaque", tree, symmetric=symmetric),))


def _fold(ring: Ring, tree: Fold) -> Scalar | Matrix:
    """A series, or a finite sum or product. It stays opaque if no rule takes it apart."""
    if binders.is_infinite(tree.within):
        if tree.operator != "sum":
            return _opaque(ring, tree)
        known = matrix_functions.power_series(ring, tree)
        return means.read(ring, tree) if known is None else ring.matrix(known)
    if (whole := spectra.over_spectrum(ring, tree)) is not tree:
        return ring.matrix(whole)
    folded = matrix_sums.read_fold(ring, tree)
    return _opaque(ring, tree) if folded is None else folded


def _constant(ring: Ring, tree: Constant) -> Scalar:
    """The atom for i or π. Of π the ring learns that 3.14 < π < 22/7."""
    if tree.name == "infinity":
        raise Unsupported("infinity is not a number")
    if tree.name == "i":
        ring.signs[ring.atom("i", tree)] = masks.NONZERO
        return ring.atomic("i", tree)
    value = ring.atomic("symbol", tree)
    if tree not in ring.introduced:
        ring.introduced.add(tree)
        ring.signs[ring.atoms[tree]] = masks.POSITIVE
        signs.learn(ring, value * 50 - 157, masks.POSITIVE)
        signs.learn(ring, 22 - value * 7, masks.POSITIVE)
    return value


def _with_canonical_indices(ring: Ring, symbol: Symbol) -> Symbol:
    """The member with its indices in canonical form, so that x_(i + 1 - 1) is x_i."""
    if all(isinstance(index, Symbol) and not ring.values for index in symbol.indices):
        return symbol
    indices = tuple(rational.canonical(ring, index) for index in symbol.indices)
    return symbol if indices == symbol.indices else replace(symbol, indices=indices)


def _symbol(ring: Ring, symbol: Symbol) -> Scalar | Matrix:
    """The atom or the letter for a name. The ring learns what its kind and the declarations say of it."""
    symbol = _with_canonical_indices(ring, symbol)
    if symbol.name == entries.BASIS:
        return blocks.basis(ring, shape(symbol)[0], ring.scalar(symbol.indices[0]))
    if symbol.kind in COMPLEX:
        ring.complex_names.add(symbol.name)
    if is_scalar(symbol):
        atom = ring.atom("symbol", symbol)
        ring.signs.setdefault(atom, structure.sign_of_kind(symbol.kind, scalar=True))
        knowledge.introduce(ring, symbol)
        return ring.atomic("symbol", symbol)
    symmetric = symbol.kind in SYMMETRIC or symbol.name in ring.symmetric
    letter = ring.letter("symbol", symbol, symmetric=symmetric, diagonal=symbol.kind is Kind.DIAGONAL)
    if symbol.kind in ORTHOGONAL:
        letter.inverse, letter.transposed.inverse = letter.transposed, letter
    knowledge.introduce(ring, symbol)
    return of_word((letter,))


def _power(ring: Ring, tree: Pow) -> Scalar | Matrix:
    """The canonical form of a power. The first rules use what the tree shows before its base is multiplied out."""
    exponent = rational.normal(ring, ring.scalar(tree.exponent))
    count = exponent.rational
    if isinstance(tree.base, Pow) and is_scalar(tree) and isinstance(count, int) and count < 0:
        inner = ring.scalar(tree.base.exponent).rational
        if isinstance(inner, int):  # a sum is not multiplied out only to be factored again
            return powers.power(ring, ring.scalar(tree.base.base), inner * count)
    if isinstance(count, int) and count % 2 == 0 and not ring.real and (square := _square_of(ring, tree.base)):
        return powers.power(ring, ring.scalar(square), count // 2)
    # (A (B + C))^-1 is (B + C)^-1 A^-1, whose factors would be lost in A B + A C.
    if count == -1 and (factors := factoring.square_factors(tree.base)):
        return ring.matrix(Mul(tuple(Pow(factor, tree.exponent) for factor in reversed(factors))))
    if not isinstance(count, int) or (count < 0 and not is_scalar(tree)):
        structure.sign_of_tree(ring, tree.base)  # It records a sign that multiplying out would hide.
    base = ring.matrix(tree.base)
    if base.is_scalar:
        return powers.power(ring, base.scalar, exponent)
    return matrix_powers.power(ring, base, exponent)


def _square_of(ring: Ring, tree: Expr) -> Expr | None:
    """z conj(z) if the tree is |z|, z if it is √z, and otherwise None. Of a complex z, only these squares simplify."""
    match tree:
        case Call("abs", (z,)) if ring.expanding and is_scalar(z):
            return z * arrays.conjugate(z)
        case Pow(z, exponent) if exponent == HALF and is_scalar(z):
            return z
        case _:
            return None


def _call(ring: Ring, tree: Call) -> Scalar | Matrix:
    """The canonical form of a function of the table, by its definition if it has one.

    Here and below, `sign_of_tree` is called for what it records: a sign that the written argument shows, such as that
    of a square, and that the canonical form would hide.
    """
    row = FUNCTIONS[tree.name]
    if row.definition is not None:
        return ring.matrix(row.definition(*tree.args))
    if (row.takes == "scalars" and all(map(is_scalar, tree.args))) or tree.name == "count":
        if tree.name in ("log", "abs", "sign", "gamma"):
            structure.sign_of_tree(ring, tree.args[0])
        return special.function(ring, tree)
    if tree.name == "det" and (factored := determinants.by_factors(tree.args[0])) is not None:
        return _with_sign_of(ring, tree, ring.scalar(factored))
    return _function_of_matrices(ring, tree)


def _function_of_matrices(ring: Ring, tree: Call) -> Scalar | Matrix:
    """Passes a function of vectors or matrices to its rules. Without any, it is opaque, with canonical arguments."""
    row = FUNCTIONS[tree.name]
    args = [ring.matrix(arg) for arg in tree.args]
    if row.lifts is not None:
        return matrix_functions.applied(ring, row.lifts, args[0])
    if tree.name in spectra.NORMS:
        return spectra.norm(ring, tree.name, args[0])
    match tree.name:
        case "conjugate_entries":
            return conjugates.conjugate(ring, args[0])
        case "column":
            return products.multiply(ring, args[0], blocks.basis(ring, args[0].columns, args[1].scalar))
        case "pinv":
            return pseudoinverses.pseudoinverse(ring, args[0])
        case "adjugate":
            return pseudoinverses.adjugate(ring, args[0])
        case "eigenvalues":
            structure.sign_of_tree(ring, tree.args[0])
            return spectra.eigenvalues(ring, args[0])
        case "max_entry" | "min_entry" if (extreme := spectra.extreme(ring, tree)) is not None:
            return ring.matrix(extreme)
        case "max_entry" if (array := spectra.under_moduli(ring, tree.args[0])) is not None:
            return spectra.norm(ring, "max_norm", ring.matrix(array))
        case "max_entry" | "min_entry" if args[0].rows == ONE:
            return args[0] if args[0].is_scalar else ring.matrix(Call(tree.name, (Transpose(tree.args[0]),)))
        case "cholesky" if ring.expanding and ring.real and not args[0].is_scalar:
            return _cholesky(ring, args[0])
        case "trace":
            return products.trace(ring, args[0])
        case "det":
            structure.sign_of_tree(ring, tree.args[0])
            return determinants.determinant(ring, args[0])
        case "kron":
            return kronecker.kron(ring, *args)
        case "vec":
            return kronecker.vec(ring, args[0])
        case "diag":
            return kronecker.diag(ring, args[0])
        case "rank":
            return ranks.rank(ring, args[0])
    canonical_tree = map_children(tree, lambda arg: rational.canonical(ring, arg))
    symmetric = tree.name == "hadamard" and all(arg == arg.transposed for arg in args)
    return _opaque(ring, canonical_tree, symmetric=symmetric)


def _cholesky(ring: Ring, value: Matrix) -> Matrix:
    """A letter L for the Cholesky factor of A, with the equation L L' = A."""
    square = trees.of_matrix(value)
    factor = Call("cholesky", (square,))
    solving.record(ring, Relation("=", factor * Transpose(factor), square))
    return of_word((ring.letter("opaque", factor),))


def _with_sign_of(ring: Ring, determinant: Call, value: Scalar) -> Scalar:
    """Returns `value`, the determinant as a product of those of factors, after recording its sign.

    A semi-definite matrix has a nonnegative determinant even if its factors' determinants have no known sign.
    """
    if term_signs.termwise(ring, value) != masks.POSITIVE:
        sign = structure.sign_of_tree(ring, determinant.args[0])
        signs.learn(ring, value, sign if masks.within(sign, masks.NONNEGATIVE) else masks.ANY)
    return value


def _entry(ring: Ring, tree: Entry) -> Matrix:
    """The entry A_ij as the product e_i' A e_j with basis vectors."""
    if (root := spectra.spelled_out(ring, tree)) is not tree:
        return ring.matrix(root)
    value = ring.matrix(tree.arg)
    knowledge.introduce(ring, tree)
    row = blocks.basis(ring, value.rows, ring.scalar(tree.row))
    column = blocks.basis(ring, value.columns, ring.scalar(tree.column))
    return products.multiply(ring, row.transposed, value, column)


def _cases(ring: Ring, tree: Cases) -> Scalar | Matrix:
    """The canonical form of a case distinction. It stays opaque unless only one branch is left, or it tests equality.

    "a if x = y, else b" is δ a + (1 - δ) b with δ = 1 at x = y. That needs both a and b to have a value everywhere.
    """
    branches = _possible_branches(ring, tree)
    if not branches:
        raise NeverDefined("no case applies")
    first, rest = branches[0], Cases(tuple(branches[1:]))
    if not first.conditions or not rest.branches:
        return ring.matrix(first.value)
    if _tests_equality(ring, first.conditions) and all(domains.is_defined(ring, b.value) for b in branches):
        applies = UNIT
        for condition in first.conditions:
            equal = function_atoms.delta(ring, ring.scalar(condition.left - condition.right))
            applies *= equal if condition.operator == "=" else 1 - equal
        otherwise = rest.branches[0].value if len(rest.branches) == 1 else rest
        return ring.matrix(first.value) * applies + ring.matrix(otherwise) * (1 - applies)
    return _opaque(ring, Cases(tuple(branches)))


def _possible_branches(ring: Ring, tree: Cases) -> list[Branch]:
    """The branches that may apply, each without those of its conditions that are known to hold."""
    branches = []
    for branch in tree.branches:
        truths = [domains.holds_if_defined(ring, condition) for condition in branch.conditions]
        if False not in truths:
            open_conditions = tuple(c for c, truth in zip(branch.conditions, truths, strict=True) if truth is None)
            branches.append(replace(branch, conditions=open_conditions))
            if not open_conditions:
                break
    return branches


def _tests_equality(ring: Ring, conditions: tuple[Relation, ...]) -> bool:
    return all(
        c.operator in ("=", "!=") and is_scalar(c.left) and domains.is_defined(ring, c.left - c.right)
        for c in conditions
    )


def _differentiated(ring: Ring, tree: Derivative) -> Expr | None:
    """The derivative as a tree that is not yet simplified, or None if there is no rule for it."""

    def invertible(arg: Expr) -> bool:
        return structure.is_invertible(ring, ring.matrix(arg))

    def commute(first: Expr, second: Expr) -> bool:
        return matrix_functions.commute(ring, ring.matrix(first), ring.matrix(second))

    if varied_symbol(tree.variable).name in ring.parameters_in(tree.body):
        return None
    try:
        # A canonical form may use what is assumed of a name, but nothing is of the ring's own variables.
        is_nested = isinstance(tree.body, At) and varied_symbol(tree.variable).name in ring.bound
        body = rational.canonical(ring, tree.body) if is_nested else tree.body
        body = rewrite(body, lambda node: spectra.over_spectrum(ring, node))
        result = derivative(body, tree.variable, invertible, commute)
    except Unsupported:
        return None
    ring.note("differentials")
    return result


def _at(ring: Ring, tree: At) -> Scalar | Matrix:
    """The body at the value. Derivatives in it are taken first; it stays opaque if one of them has no rule there."""
    body, variable = tree.body, tree.variable
    if variable.name in ring.parameters_in(body) or _is_at_corner(ring, tree):
        return _opaque(ring, tree)
    if any(isinstance(node, Derivative) for node in subtrees(body)):
        # The value need not be of the variable's kind, so the derivatives are taken where nothing is known of it.
        taken = frozenset(indices_in_scope(ring, free_names(tree)))
        is_real = ring.real or (build.is_zero(tree.value) and variable.kind not in COMPLEX)
        variable = binders.bound_variable(ring, None, Kind.REAL if is_real else Kind.COMPLEX, variable.shape, taken)
        body = substitute(body, {tree.variable.name: variable})
        body = rational.canonical(domains.near(ring, body, variable, tree.value), body)
        if any(isinstance(node, Derivative) for node in subtrees(body)):
            return _opaque(ring, tree)
    return ring.matrix(substitute(body, {variable.name: tree.value}))


def _is_at_corner(ring: Ring, tree: At) -> bool:
    """Whether a derivative is taken just at a corner, as that of |x| at 0, where its formula does not apply."""
    derivatives = (node for node in subtrees(tree.body) if isinstance(node, Derivative))
    gaps = (gap for node in derivatives for gap in corners(node.body, node.variable))
    moved = (substitute(gap, {tree.variable.name: tree.value}) for gap in gaps)
    return any(domains.holds_if_defined(ring, Relation("=", gap, ZERO)) for gap in moved)
