"""Eigenvalues and norms: what leaves them unchanged or only scales them, and sums and products over a spectrum."""

from __future__ import annotations

from dataclasses import replace

from eqcheck.symbolic.algebra.forms import masks, trees
from eqcheck.symbolic.algebra.forms.matrix import Matrix, Word, flip, of_word
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import NOTHING, UNIT, Scalar
from eqcheck.symbolic.algebra.forms.terms import is_whole
from eqcheck.symbolic.algebra.matrices import factoring, products, structure
from eqcheck.symbolic.algebra.scalars import powers, signs, term_signs
from eqcheck.symbolic.calculus.entries import OWN_NAME_END
from eqcheck.symbolic.calculus.lifting import lifted
from eqcheck.symbolic.tree import arrays, build
from eqcheck.symbolic.tree.nodes import HALF, ONE, Call, Entry, Expr, Fold, Pow, Range, Symbol, call
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import depends_on, free_names, replaced, rewrite, subtrees

NORMS = ("frobenius_norm", "spectral_norm", "nuclear_norm", "max_norm", "spectral_radius")
"""Each scales by the modulus of a factor, and is the same for the transpose."""
_ORTHOGONALLY_INVARIANT = NORMS[:3]
_SPECTRA = ("eigenvalues", "singular_values")
_EIGENVALUE = Symbol(r"\lambda" + OWN_NAME_END)


def eigenvalues(ring: Ring, value: Matrix) -> Matrix:
    """The vector of a square matrix's eigenvalues, in descending order.

    λ(c A + s I) = c λ(A) + s for a real s and c >= 0, which keep the order. The eigenvalues of a matrix that is not
    symmetric may be complex, so they make the ring complex.
    """
    if value.is_scalar:
        return value
    if value != value.transposed:
        ring.complex_names.add(_EIGENVALUE.name)
    shift = value.scalar if term_signs.is_real(ring, value.scalar) else NOTHING
    rest = value - of_word((), value.rows) * shift
    moved = products.ones(ring, value.rows) * shift
    if not rest:
        return moved
    scale, core = factoring.scaled(ring, rest)
    if signs.is_nonnegative(ring, -scale):
        scale, core = -scale, core * -1
    elif not signs.is_nonnegative(ring, scale):
        scale, core = UNIT, rest
    core = min(_similar(core), key=lambda matrix: matrix.key)
    letter = ring.letter("spectrum", call("eigenvalues", trees.of_matrix(core)), core)
    return of_word((letter,)) * scale + moved


def _similar(value: Matrix) -> list[Matrix]:
    """Some matrices with the same eigenvalues. Those of a symmetric one are symmetric."""
    if len(value.terms) != 1 or not (word := next(iter(value.terms))):
        return [value, value.transposed]
    coefficient = value.terms[word]
    while len(word) > 2 and word[0].inverse is word[-1]:
        word = word[1:-1]
    words = [w for w in products.variants(word) if w[0].rows == value.rows]
    return [of_word(w) * coefficient for w in [w for w in words if w == flip(w)] or [word, flip(word)]]


def spelled_out(ring: Ring, entry: Expr) -> Expr:
    """A singular value as the root of an eigenvalue, and a Hadamard product's entry as a product of two.

    Any other tree stays as it is.
    """
    match entry:
        case Entry(Call("hadamard", (a, b))) if shape(a) == shape(b):
            return spelled_out(ring, replace(entry, arg=a)) * spelled_out(ring, replace(entry, arg=b))
        case Entry(Call("singular_values", (a,)), place):
            adjoint = build.transpose(a) if ring.real else arrays.adjoint(a)
            return Entry(call("eigenvalues", adjoint * a), place) ** HALF
        case _:
            return entry


def extreme(ring: Ring, tree: Call) -> Expr | None:
    """The largest or the smallest of real eigenvalues, or of singular values, as an entry."""
    (values,) = tree.args
    if not isinstance(values, Call) or values.name not in _SPECTRA or not ring.real:
        return None
    return Entry(values, ONE if tree.name == "max_entry" else shape(values)[0])


def under_moduli(ring: Ring, tree: Expr) -> Expr | None:
    """The array A if the tree is the array of the |A_ij|, or its transpose. Otherwise None."""
    for node in subtrees(tree):
        match node:
            case Call("abs", (Entry(array),)) if free_names(array) <= free_names(tree):
                moduli = arrays.entrywise(lambda entry: call("abs", entry), array)
                for side in (moduli, build.transpose(moduli)):
                    if shape(side) == shape(tree) and ring.matrix(side) == ring.matrix(tree):
                        return array
    return None


def over_spectrum(ring: Ring, fold: Expr) -> Expr:
    """The sum of f over all eigenvalues is tr f(A), and the product det f(A). Any other tree stays as it is."""
    if not isinstance(fold, Fold) or not isinstance(fold.within, Range):
        return fold
    if fold.within.lower != ONE or not is_scalar(fold):
        return fold
    if not any(isinstance(node, Call) and node.name in _SPECTRA for node in subtrees(fold.body)):
        return fold
    body = rewrite(fold.body, lambda node: spelled_out(ring, node))
    for node in subtrees(body):
        match node:
            case Entry(Call("eigenvalues", (a,)), place) if place == fold.variable and not is_scalar(a):
                formula = replaced(body, node, _EIGENVALUE)
                # The index may occur only in the eigenvalue, and must run up to the size of the matrix.
                if depends_on(formula + a, fold.variable) or ring.scalar(fold.within.upper - shape(a)[0]):
                    continue
                if (function := lifted(formula, _EIGENVALUE, a)) and _has_one_branch(ring, formula, a):
                    ring.note("the spectral mapping theorem")
                    return call("trace" if fold.operator == "sum" else "det", function)
    return fold


def _has_one_branch(ring: Ring, formula: Expr, matrix: Expr) -> bool:
    """Whether the formula means the same of the matrix as of each of its eigenvalues.

    With a root or a logarithm in it, that is taken to hold only for a real symmetric matrix.
    """
    parts = [node for node in subtrees(formula) if depends_on(node, _EIGENVALUE)]
    has_cut = any(
        (isinstance(node, Call) and node.name == "log")
        or (isinstance(node, Pow) and not is_whole(ring.scalar(node.exponent)))
        for node in parts
    )
    return not has_cut or (ring.real and not ring.matrix(matrix - build.transpose(matrix)))


def norm(ring: Ring, name: str, value: Matrix) -> Scalar:
    """One of the `NORMS` of a matrix: the modulus of its scalar factor, times an atom for what is left.

    Factors with orthonormal columns are dropped if the norm ignores them, and a matrix shares the atom with its
    transpose.
    """
    if value.is_scalar or not value:
        return powers.absolute(ring, value.scalar)
    # The spectral and the nuclear norm of a vector are its length.
    if name in _ORTHOGONALLY_INVARIANT and ONE in (value.rows, value.columns) and name != "frobenius_norm":
        return ring.scalar(call("norm" if ring.real else "complex_norm", trees.of_matrix(value)))
    if ring.reducer is not None:
        value = ring.reducer.matrix(value)
    if name in _ORTHOGONALLY_INVARIANT and ring.real:
        value = _without_isometry(_without_isometry(value).transposed)
    forms = [factoring.scaled(ring, side) for side in (value, value.transposed)]
    scale, core = min(forms, key=lambda form: (form[1].columns != ONE, form[1].key))
    size = powers.absolute(ring, scale)
    if set(core.terms) <= {()}:  # A multiple of the identity.
        rows = ring.scalar(core.rows)
        of_identity = {"frobenius_norm": powers.power(ring, rows, HALF.value), "nuclear_norm": rows}.get(name, UNIT)
        return size * powers.absolute(ring, core.scalar) * of_identity
    tree = call(name, trees.of_matrix(core))
    is_positive = core.rows == core.columns and structure.is_invertible(ring, core)
    atom = ring.atom("opaque", tree)
    ring.signs[atom] = ring.signs.get(atom, masks.ANY) & (masks.POSITIVE if is_positive else masks.NONNEGATIVE)
    return size * ring.atomic("opaque", tree)


def _without_isometry(value: Matrix) -> Matrix:
    """The matrix without a first factor that has orthonormal columns."""
    words: list[Word] = list(value.terms)
    first = words[0][0] if words and words[0] else None
    if first is None or not all(word[:1] == (first,) for word in words) or first.columns == ONE:
        return value
    if not structure.traits_of(first).orthonormal or (first.flipped and not first.square):
        return value
    return _without_isometry(Matrix(first.columns, value.columns, {w[1:]: c for w, c in value.terms.items()}))
