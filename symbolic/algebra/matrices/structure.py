"""Definiteness and invertibility. A matrix's sign is that of its quadratic form, and only a symmetric one has a sign.

Multiplying out hides squares, so signs are also read from trees as the author wrote them.
"""

from __future__ import annotations

from eqcheck.symbolic.algebra.forms import masks, trees
from eqcheck.symbolic.algebra.forms.masks import ANY, NONNEGATIVE, NONZERO, POSITIVE, ZERO
from eqcheck.symbolic.algebra.forms.matrix import Letter, Matrix, Word, flip, of_word, without_basis_ends
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import Scalar, as_exponent
from eqcheck.symbolic.algebra.forms.terms import indices_in_scope
from eqcheck.symbolic.algebra.matrices import blocks, factoring, kronecker
from eqcheck.symbolic.algebra.scalars import binders, signs, term_signs
from eqcheck.symbolic.tree.kinds import TRAITS, Traits
from eqcheck.symbolic.tree.nodes import ONE, Add, Call, Expr, Fold, Kind, Mul, Pow, Symbol, Transpose
from eqcheck.symbolic.tree.shapes import is_scalar


def kind_of(letter: Letter) -> Kind | None:
    """The declared kind of a letter that is a name or its transpose, and None for any other letter."""
    tree = letter.upright.tree
    return tree.kind if letter.kind == "symbol" and isinstance(tree, Symbol) else None


def traits_of(letter: Letter) -> Traits:
    return TRAITS[kind_of(letter) or Kind.REAL]


def sign_of_kind(kind: Kind | None, *, scalar: bool = False) -> int:
    """The sign of each entry. A definite matrix of one entry has a sign too."""
    if kind is None:
        return ANY
    traits = TRAITS[kind]
    return masks.OF_WORD[traits.definite if scalar and traits.definite else traits.entries]


def _sign_of_entries(ring: Ring, word: Word) -> int:
    """The signs that the entries of the word can have, from those of its letters' entries."""
    return masks.of_product(_sign_of_letter_entries(ring, letter) for letter in word)


def _sign_of_letter_entries(ring: Ring, letter: Letter) -> int:
    if letter.kind == "spectrum":
        return definiteness(ring, letter.inner)
    if letter.kind in ("basis", "part", "selection"):
        return NONNEGATIVE
    return POSITIVE if letter.kind == "ones" else sign_of_kind(kind_of(letter))


def trace_atom(ring: Ring, word: Word) -> Scalar:
    """The trace of the word as an atom, whose sign the ring learns."""
    tree = trees.of_trace(word)
    atom = ring.atom("trace", tree, word)
    ring.signs[atom] = ring.signs.get(atom, masks.ANY) & sign_of_trace(ring, word) or masks.ANY
    return ring.atomic("trace", tree)


def sign_of_trace(ring: Ring, word: Word) -> int:
    """The signs of the trace of a word, or of the word itself if it is 1 x 1.

    They come from the signs of its entries, or from a rotation that is semi-definite or a product of two such matrices.
    """
    if not ring.real:
        return ANY
    sign = _sign_of_entries(ring, word)
    inner = without_basis_ends(word)
    if inner and _sign_of_entries(ring, inner) == POSITIVE:
        return POSITIVE
    for turn in range(1 if word[0].rows == ONE else len(word)):
        turned = word[turn:] + word[:turn]
        sign &= _of_word(ring, turned)
        if turned[0].square and len(turned) > 1 and word[0].rows != ONE:
            both = (_of_word(ring, turned[:1]), _of_word(ring, turned[1:]))
            sign &= masks.of_product(both) if ANY not in both else ANY
    return sign or ANY


def is_psd(ring: Ring, value: Matrix) -> bool:
    return masks.within(definiteness(ring, value), NONNEGATIVE)


def definiteness(ring: Ring, value: Matrix) -> int:
    """The signs that x' A x can have for x ≠ 0, as a mask. It is ANY unless A is known to be real and symmetric.

    It adds up the signs of the terms, and narrows that by what has been assumed of the whole matrix. A semi-definite
    matrix that is invertible is definite.
    """
    if value.is_scalar:
        return signs.of_scalar(ring, value.scalar)
    if not ring.real:
        return ANY
    sign = masks.of_sum(
        masks.times(signs.of_scalar(ring, coefficient), of_term) if (of_term := _of_word(ring, word)) != ANY else ANY
        for word, coefficient in value.terms.items()
    )
    # The assumptions add nothing to a settled sign, or for a multiple of the identity.
    if sign not in (POSITIVE, masks.NEGATIVE, ZERO) and (len(value.terms) > 1 or len(value.letters()) > 0):
        scale, core = factoring.scaled(ring, value)
        if core in ring.definite:
            sign &= masks.times(signs.of_scalar(ring, scale), ring.definite[core])
        if sign & NONZERO != NONZERO and core in ring.invertible and signs.is_nonzero(ring, scale):
            # It is semi-definite and invertible.
            sign &= NONZERO
    # A symmetric matrix of blocks or written-out entries may still show its sign by its minors.
    if sign == ANY and value == value.transposed and (grid := blocks.square_grid(ring, value)):
        return _by_minors(ring, grid)
    return sign or ANY


def _by_minors(ring: Ring, grid: blocks.Grid) -> int:
    """POSITIVE if Sylvester's criterion shows that a symmetric matrix of blocks is positive definite, and else ANY."""
    for size in range(1, len(grid) + 1):
        factors = ring.recursion.determinant_factors(ring, [row[:size] for row in grid[:size]])
        if factors is None or any(blocks.row_partition(f) or definiteness(ring, f) != POSITIVE for f in factors):
            return ANY
    return POSITIVE


def _of_word(ring: Ring, word: Word) -> int:
    """The definiteness of a word. It is known only for a product of diagonal letters, and for U' M U.

    There M is one letter or none. The word has the sign of M, strictly so if U is injective.
    """
    if not word:
        return POSITIVE
    half = len(word) // 2
    outer = word[len(word) - half :]
    if all(letter.diagonal for letter in word) and len(word) > 1:
        # Diagonal letters commute, so those that occur an even number of times make squares.
        odd = [letter for letter in dict.fromkeys(word) if word.count(letter) % 2]
        sign = masks.of_product(_of_letter(ring, letter) for letter in odd)
        return sign if all(is_injective(ring, letter) for letter in word) else sign | ZERO
    if flip(outer) != word[:half]:
        return ANY
    sign = _of_letter(ring, word[half]) if len(word) % 2 else POSITIVE
    if sign == ANY or all(is_injective(ring, letter) for letter in outer):
        return sign
    # U may lack rank, but a semi-definite word that is known to be invertible is definite.
    return sign & NONZERO if sign == POSITIVE and of_word(word) in ring.invertible else sign | ZERO


def is_injective(ring: Ring, letter: Letter) -> bool:
    """Whether the letter is known to have independent columns. For a vector, that means that it is not zero."""
    if letter.square and _is_invertible_letter(ring, letter):
        return True
    if traits_of(letter).orthonormal and not letter.flipped:
        return True
    if letter.kind in ("selection", "part"):  # These pick rows of the identity, so their transposes are columns of it.
        return letter.flipped
    # The last factor of an invertible product is injective, unless that holds only within a range that may be empty.
    products = (matrix for matrix in ring.invertible if len(matrix.terms) == 1)
    if any(next(iter(m.terms))[-1] is letter and m.names.intersection(ring.bound) <= letter.names for m in products):
        return True
    if letter.columns != ONE:
        return False
    square = ring.atoms.get(trees.of_trace((letter.transposed, letter)))  # v' v, if the ring has met it.
    has_length = square is not None and ring.signs.get(square) == POSITIVE
    return has_length or letter.kind == "basis" or _sign_of_entries(ring, (letter,)) == POSITIVE


def _of_letter(ring: Ring, letter: Letter) -> int:
    """The definiteness of one letter: from what is assumed of it, its kind, and what stands inside it."""
    if letter.transposed is not letter:
        return ANY
    sign = ring.definite.get(of_word((letter,)), ANY) & masks.OF_WORD[traits_of(letter).definite]
    match letter.kind:
        case "inverse":
            sign &= definiteness(ring, letter.inner)
            return sign & NONZERO if sign & NONZERO in (POSITIVE, masks.NEGATIVE) else ANY
        case "power" if letter.inner[1].rational is not None:
            sign &= POSITIVE if is_invertible(ring, letter.inner[0]) else NONNEGATIVE
        case "power" if definiteness(ring, letter.inner[0]) == POSITIVE:
            sign &= POSITIVE
        case "kron" if all(factor.rows == factor.columns for factor in letter.inner):
            sign &= masks.of_product(definiteness(ring, factor) for factor in letter.inner)
        case "function" if letter.inner[0] == "exp" and ring.real:
            sign &= POSITIVE
        case "diag":
            sign &= _sign_of_entries(ring, next(iter(letter.inner.terms)))
        case "sum":
            sign &= _of_tree(ring, letter.tree)
    if sign & NONZERO != NONZERO and of_word((letter,)) in ring.invertible:
        sign &= NONZERO
    return sign or ANY


def _is_invertible_letter(ring: Ring, letter: Letter) -> bool:
    """Whether a square letter is known to be invertible: by its kind, an assumption, its parts or its definiteness."""
    if (
        letter.kind == "inverse"
        or (letter.square and traits_of(letter).orthonormal)
        or of_word((letter,)) in ring.invertible
    ):
        return True
    if letter.kind == "function" and letter.inner[0] == "exp":
        return True
    if letter.kind == "kron":
        factors = kronecker.square_factors(letter)
        return factors is not None and all(is_invertible(ring, factor) for factor in factors)
    if letter.kind == "power":
        return is_invertible(ring, letter.inner[0])
    return _of_letter(ring, letter) in (POSITIVE, masks.NEGATIVE)


def is_invertible(ring: Ring, value: Matrix) -> bool:
    """Whether the matrix is known to be invertible.

    Its scalar factor must not be zero, its outer square letters must be invertible, and what is left between them must
    be the identity, assumed to be invertible, or definite.
    """
    if set(value.terms) <= {()}:
        return signs.is_nonzero(ring, value.scalar)
    scale, value = factoring.scaled(ring, value)
    if not value or not signs.is_nonzero(ring, scale):
        return False
    left, core, right = factoring.stripped(value)
    if all(_is_invertible_letter(ring, letter) for letter in left + right):
        if set(core.terms) == {()} or factoring.scaled(ring, core)[1] in ring.invertible:
            return True
        if definiteness(ring, core) in (POSITIVE, masks.NEGATIVE):
            return True
    return False


def learn_invertible(ring: Ring, value: Matrix) -> None:
    """Record that the matrix is invertible, and so are its square factors, Kronecker factors and pivots.

    A factor learns this only if it uses all the matrix's bound indices, since their ranges may be empty.
    """
    scope = indices_in_scope(ring, value.names)
    scale, value = factoring.scaled(ring, value) if not value.is_scalar else (value.scalar, of_word(()))
    if binders.carries_over(ring, frozenset(scope), scale.names):
        signs.learn(ring, scale, NONZERO)
    if not value or value.is_scalar:
        return
    left, core, right = factoring.stripped(value)
    for factor in (*(of_word((letter,)) for letter in left + right), *(factoring.halves(core) or (core,))):
        letters = factor.letters()
        if not letters or factor in ring.invertible or not scope <= indices_in_scope(ring, factor.names):
            continue
        for side in (factor, factor.transposed):
            ring.invertible[factoring.scaled(ring, side)[1]] = None
        if len(factor.terms) == 1 == len(letters) and letters[0].kind == "kron":
            for inner in kronecker.square_factors(letters[0]) or ():
                learn_invertible(ring, inner)
        elif len(factor.terms) == 1 == len(letters) and letters[0].kind == "power":
            # A symbolic exponent may be 0, and A^0 is invertible whatever A is.
            if letters[0].inner[1].rational is not None:
                learn_invertible(ring, letters[0].inner[0])
        elif (grid := blocks.square_grid(ring, factor)) and (parts := ring.recursion.determinant_factors(ring, grid)):
            for part in parts:
                learn_invertible(ring, part)


def learn_sign(ring: Ring, value: Matrix, sign: int) -> None:
    """Record the sign of a scalar, or the definiteness of a symmetric matrix.

    Of any other matrix it records nothing.
    """
    if value.is_scalar:
        signs.learn(ring, value.scalar, sign)
    elif sign & NONZERO in (POSITIVE, masks.NEGATIVE) and value and value == value.transposed:
        scale, core = factoring.scaled(ring, value)
        direction = signs.of_scalar(ring, scale)
        covered = indices_in_scope(ring, value.names) <= indices_in_scope(ring, core.names)
        if covered and direction in (POSITIVE, masks.NEGATIVE):
            ring.definite[core] = ring.definite.get(core, ANY) & masks.times(sign, direction) or ANY


def sign_of_tree(ring: Ring, tree: Expr) -> int:
    """The sign of a scalar or a symmetric matrix. What only the tree shows is recorded for its canonical form."""
    value = ring.matrix(tree)
    sign = definiteness(ring, value)
    if sign in (POSITIVE, masks.NEGATIVE, ZERO) or not ring.real:
        return sign
    seen = sign & _of_tree(ring, tree) or sign
    if seen != sign:
        learn_sign(ring, value, seen)
        return seen & definiteness(ring, value) or seen
    return sign


def _of_tree(ring: Ring, tree: Expr) -> int:
    """The signs that the tree's outermost node shows, given those of its parts: (A + B)' (A + B) is semi-definite."""
    match tree:
        case Add(terms):
            return masks.of_sum(sign_of_tree(ring, term) for term in terms)
        case Mul(factors):
            scalars = masks.of_product(sign_of_tree(ring, factor) for factor in factors if is_scalar(factor))
            chain = _of_chain(ring, _chain(tree))
            return ANY if chain == ANY else masks.times(scalars, chain) & _of_squares(ring, tree) or ANY
        case Pow(base, exponent) if is_scalar(base):
            return term_signs.of_power(ring, sign_of_tree(ring, base), as_exponent(ring.scalar(exponent)))
        case Pow(base, exponent):
            sign, value = sign_of_tree(ring, base), ring.matrix(base)
            if not masks.within(sign, NONNEGATIVE):  # An even power of a symmetric matrix is semi-definite.
                count = ring.scalar(exponent).rational
                return NONNEGATIVE if isinstance(count, int) and count % 2 == 0 and value == value.transposed else ANY
            # A negative power exists only if the base is definite. The power 0 is I, even of a zero base.
            return POSITIVE if signs.is_positive(ring, -ring.scalar(exponent)) else sign | POSITIVE
        case Transpose(arg):
            return sign_of_tree(ring, arg)
        case Call("trace", (arg,)):
            cycle = _chain(arg) if isinstance(arg, Mul) and not any(map(is_scalar, arg.factors)) else []
            return sign_of_tree(ring, arg) & _of_cycle(ring, cycle) or ANY
        case Call("det", (arg,)):
            sign = sign_of_tree(ring, arg)
            return sign if masks.within(sign, NONNEGATIVE) else ANY
        case Fold():
            return _of_fold(ring, tree)
        case _:
            return ANY


def _of_squares(ring: Ring, tree: Mul) -> int:
    """The signs of a product of scalars in which a factor repeats, and so gives a square. ANY for any other product."""
    if not all(map(is_scalar, tree.factors)) or len(set(tree.factors)) == len(tree.factors):
        return ANY
    odd = [factor for factor in dict.fromkeys(tree.factors) if tree.factors.count(factor) % 2]
    return masks.of_product(sign_of_tree(ring, factor) for factor in odd) | ZERO


def _chain(tree: Expr) -> list[Expr]:
    """The factors of a product that are not scalars, with nested products of matrices taken apart."""
    if not isinstance(tree, Mul):
        return [tree]
    chain: list[Expr] = []
    for factor in (factor for factor in tree.factors if not is_scalar(factor)):
        chain.extend(
            _chain(factor) if isinstance(factor, Mul) and not any(map(is_scalar, factor.factors)) else [factor]
        )
    return chain


def _of_chain(ring: Ring, chain: list[Expr]) -> int:
    """The definiteness of a product of these factors if it has the form U' M U, and otherwise ANY."""
    if len(chain) < 2:
        return sign_of_tree(ring, chain[0]) if chain else POSITIVE
    last = ring.matrix(chain[-1])
    if ring.matrix(chain[0]) != last.transposed:
        return ANY
    inner = _of_chain(ring, chain[1:-1])
    return inner if last.rows == last.columns and is_invertible(ring, last) else inner | ZERO


def _of_cycle(ring: Ring, chain: list[Expr]) -> int:
    """The signs of the trace of this product: not negative if a rotation is a product of two semi-definite matrices."""
    for turn in range(len(chain)):
        first, *rest = chain[turn:] + chain[:turn]
        both = (sign_of_tree(ring, first), _of_chain(ring, rest))
        if all(masks.within(sign, NONNEGATIVE) for sign in both):
            return masks.of_product(both)
    return ANY


def _of_fold(ring: Ring, tree: Fold) -> int:
    """The signs of a finite sum or product from those of its body. An empty sum is 0, and an empty product 1."""
    if binders.is_infinite(tree.within) or not ring.recursion.can_open(ring, tree):
        return ANY
    index, body = binders.opened(ring, tree)
    sign = sign_of_tree(ring, body)
    if tree.operator == "product":
        return sign | POSITIVE if is_scalar(body) and masks.within(sign, NONNEGATIVE) else ANY
    if sign == NONNEGATIVE and isinstance(tree.within, Symbol) and _covers(ring, index, ring.matrix(body)):
        return POSITIVE
    return masks.plus(sign, sign) | (0 if binders.is_nonempty(ring, tree.within) else ZERO)


def _covers(ring: Ring, pattern: Symbol, body: Matrix) -> bool:
    """Whether the body is S' M S, for the selection S of this pattern and a positive definite M.

    Its sum over a set of patterns is then positive definite, since such a set leaves no variable out.
    """
    inner = {}
    for word, coefficient in body.terms.items():
        if len(word) < 2 or word[-1].kind != "selection" or word[-1].flipped or word[0] is not word[-1].transposed:
            return False
        if getattr(word[-1].tree, "pattern", None) != pattern:
            return False
        size, inner[word[1:-1]] = word[-1].rows, coefficient
    return bool(inner) and definiteness(ring, Matrix(size, size, inner)) == POSITIVE
