"""Applies the completion to the words of canonical forms, also inside traces, and keeps each rewrite as a lemma."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction

from eqcheck.symbolic.algebra.forms import masks, trees
from eqcheck.symbolic.algebra.forms.matrix import Letter, Matrix, Word, matrix_sum, of_word, word_key, word_names
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import NOTHING, UNIT, Atom, Scalar, total
from eqcheck.symbolic.algebra.forms.terms import by_degree
from eqcheck.symbolic.algebra.matrices import inverses, merging, products, structure
from eqcheck.symbolic.algebra.scalars import binders, powers, rational, signs, term_signs
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.prover.certificate import Axiom, Certificate
from eqcheck.symbolic.prover.certificate.coefficients import Coefficient
from eqcheck.symbolic.prover.certificate.expansion import WordExpansion, scalar_roots
from eqcheck.symbolic.prover.completion import Completion, Multiple
from eqcheck.symbolic.tree.nodes import ONE, Expr, Mul, Transpose
from eqcheck.symbolic.tree.shapes import shape
from eqcheck.symbolic.tree.walk import free_names

_MOST_TRACES = 400
_LIGHT_EFFORT = 50


def has_relations(ring: Ring) -> bool:
    """Whether there are equations between letters that multiplying words does not already apply."""
    return bool(ring.matrix_equations) or any(
        letter.kind == "power" or (letter.kind == "inverse" and letter.inverse is None)
        for letter in ring.letters.values()
    )


def is_generic(ring: Ring, value: Scalar, names: frozenset[str]) -> bool:
    """Whether each factor is never zero, or is a polynomial in the named variables and so nearly never."""
    if signs.is_nonzero(ring, value):
        return True
    coefficient, factors = rational.factor(ring, value)
    unsure = (atom for atom in factors if term_signs.of_atom(ring, atom) & masks.ZERO)
    return bool(coefficient) and all(
        atom.kind == "symbol" and atom.names <= names and isinstance(exponent, int)
        for factor in unsure
        for monomial in (factor.inner.terms if factor.kind == "group" else (((factor, 1),),))
        for atom, exponent in monomial
    )


class Rewriter:
    """A ring's `Reducer`: it reduces words and traces by the completion of the equations between their letters.

    `effort` is how many overlaps it resolves whenever it meets new letters or equations. It may divide by polynomials
    in the `generic` names, in which the claim is continuous.
    """

    def __init__(
        self, ring: Ring, effort: int, descending: bool = False, generic: frozenset[str] = frozenset()
    ) -> None:
        self._ring, self._effort, self._generic = ring, effort, generic
        sides = [side for relation in ring.matrix_equations for side in (relation.left, relation.right)]
        roots = scalar_roots(*ring.letters, *sides)
        self._completion = Completion(WordExpansion(roots, ring.deadline), ring.deadline, self._may_divide, descending)
        self._numbers: dict[Letter, int] = {}
        self._equations_seen = 0
        self._reduced: dict[Word, Matrix | None] = {}
        self._traces: dict[Atom, Scalar] = {}
        self._explored: set[Word] = set()
        self._lemmas: list[tuple[Expr, Expr, list[Multiple]]] = []
        self._plain_forms: dict[Expr, Matrix] = {}
        self.changes = 0
        """It grows with each new rule, after which earlier results may reduce further."""

    @property
    def finished(self) -> bool:
        return self._completion.finished

    def certificate(self) -> Certificate:
        return self._completion.certificate(self._lemmas, whole=False)

    @contextmanager
    def _aside(self) -> Iterator[None]:
        """Within the block the ring computes without this rewriter, so that the rewriter itself can use the ring."""
        ring = self._ring
        kept = ring.reducer, ring.matrices, ring.determinants
        ring.reducer, ring.matrices, ring.determinants = None, self._plain_forms, {}
        try:
            yield
        finally:
            ring.reducer, ring.matrices, ring.determinants = kept

    def _scalar(self, coefficient: Coefficient) -> Scalar:
        return self._ring.scalar(self._completion.expansion.coefficients.tree(coefficient))

    def _may_divide(self, coefficient: Coefficient) -> bool:
        return isinstance(coefficient, Fraction) or is_generic(self._ring, self._scalar(coefficient), self._generic)

    def learn(self, letters: list[Letter]) -> None:
        """Complete the equations of these letters, and of those inside them."""
        ring = self._ring
        if all(letter in self._numbers for letter in letters) and self._equations_seen == len(ring.matrix_equations):
            return
        with self._aside():
            for letter in letters:
                self._number(letter)
            while self._equations_seen < len(ring.matrix_equations):
                relation = ring.matrix_equations[self._equations_seen]
                self._equations_seen += 1
                self._declare(ring.matrix(relation.left), ring.matrix(relation.right))
            before = len(self._completion.equations)
            self._completion.complete(self._effort)
        if len(self._completion.equations) > before:
            self.changes += 1
            self._reduced.clear()
            self._explored.clear()

    def _declare(self, left: Matrix, right: Matrix) -> None:
        """Take in a declared equation, its transpose, and the inverses of those of its letters that have one."""
        self._premise(left, right)
        self._premise(left.transposed, right.transposed)
        for letter in (left - right).letters():
            if letter.square and structure.is_invertible(self._ring, of_word((letter,))):
                for inverse in inverses.inverse_of_letter(self._ring, letter).letters():
                    self._number(inverse)

    def _premise(self, left: Matrix | Word, right: Matrix) -> None:
        """Take in an equation that the canonical form vouches for, and that the certificate takes on trust."""
        left = left if isinstance(left, Matrix) else of_word(left)
        for letter in (*left.letters(), *right.letters()):
            self._number(letter)
        self._completion.add(Axiom(trees.of_matrix(left), trees.of_matrix(right), "normal form"))

    def _number(self, letter: Letter) -> int:
        """The letter's number in the completion.

        A new letter is taken in after those inside it, and with its premises.
        """
        if letter not in self._numbers:
            if letter.kind in ("inverse", "power"):
                inner = letter.inner if letter.kind == "inverse" else letter.inner[0]
                for part in (inner.transposed if letter.flipped else inner).letters():
                    self._number(part)
            words = list(self._completion.expansion.of(letter.tree))
            if len(words) != 1 or len(words[0]) != 1:
                raise Unsupported("a letter of the canonical form is no letter of the certificate")
            self._numbers[letter] = words[0][0]
            if letter.kind != "symbol" or letter.diagonal or not letter.names.isdisjoint(self._ring.symmetric):
                self._add_premises(letter)
        return self._numbers[letter]

    def _add_premises(self, letter: Letter) -> None:
        """Take in what the canonical form knows of a letter that the certificate sees only as a name.

        That is its symmetry, a root's square, what it commutes with, and the products of the parts of block matrices.
        """
        if letter.transposed is letter and letter.kind != "inverse":
            self._completion.add(Axiom(Transpose(letter.tree), letter.tree, "normal form"))
        if letter.kind == "power":
            base, exponent = letter.inner
            base = base.transposed if letter.flipped else base
            # A^p commutes with A. For a square root, A^(1/2) A^(1/2) = A says more.
            if exponent * 2 != UNIT:
                tree = trees.of_matrix(base)
                self._completion.add(Axiom(Mul((letter.tree, tree)), Mul((tree, letter.tree)), "normal form"))
            else:
                self._premise((letter, letter), base)
        for other in list(self._numbers):
            if other is not letter and _commute(letter, other):
                self._premise((letter, other), of_word((other, letter)))
            for pair in ((letter, other), (other, letter)) if "part" == letter.kind == other.kind else ():
                # The product must exist, and be a matrix: a 1 x 1 product is no word.
                fits = pair[0].columns == pair[1].rows and (pair[0].rows, pair[1].columns) != (ONE, ONE)
                if fits and (merged := merging.merge(self._ring, *pair)) is not None:
                    self._premise(pair, merged)

    def _reduced_word(self, word: Word) -> Matrix | None:
        """A product of letters in its normal form under the rules so far, or None if it is that already.

        The completion knows letters by their numbers. Each reduction is kept as a lemma, with the rules that it used,
        so that the certificate can be checked without the search.
        """
        self.learn(list(word))
        if word not in self._reduced:
            numbers = tuple(self._numbers[letter] for letter in word)
            remainder, used = self._completion.reduce({numbers: Fraction(1)})
            self._reduced[word] = None
            if used and self._holds_for(word, used):
                left = self._completion.tree_of_word(numbers)
                right = self._completion.tree(remainder, shape(left))
                self._lemmas.append((left, right, used))
                with self._aside():
                    self._reduced[word] = self._ring.matrix(right)
        return self._reduced[word]

    def _holds_for(self, word: Word, used: list[Multiple]) -> bool:
        """Whether the rules hold wherever the word has a value. A_i B = A_i C gives B = C only if there is an i."""
        if not self._ring.bound:
            return True
        sides = (side for axiom in self._completion.axioms_behind(used) for side in (axiom.left, axiom.right))
        return binders.carries_over(self._ring, frozenset[str]().union(*map(free_names, sides)), word_names(word))

    def matrix(self, value: Matrix) -> Matrix:
        """The matrix with each of its words in normal form."""
        self.learn(value.letters())
        terms = []
        for word, coefficient in value.terms.items():
            reduced = self._reduced_word(word) if word else None
            terms.append(value.with_terms({word: coefficient}) if reduced is None else reduced * coefficient)
        return matrix_sum(value.rows, value.columns, terms)

    def trace(self, word: Word) -> Scalar | None:
        """The trace of the word in terms of simpler traces, or None if it is one of the simplest.

        Rewriting a rotation of the word gives a linear equation between traces. The traces in it are explored in turn,
        and each equation is solved for its largest trace, as in Gaussian elimination.
        """
        ring = self._ring
        with self._aside():
            waiting = [word, *(_lengthened(ring, word) if self._effort > _LIGHT_EFFORT else ())]
            for current in waiting:
                if current not in self._explored and len(waiting) <= _MOST_TRACES:
                    self._explored.add(current)
                    for equation in self._equations(current):
                        self._solve(equation, word_names(current))
                        waiting.extend(
                            a.inner for a in equation.atoms() if a.kind == "trace" and a.inner not in waiting
                        )
            unreduced = structure.trace_atom(ring, word)
            value = self._solved(unreduced)
        return None if value == unreduced else value

    def _equations(self, word: Word) -> Iterator[Scalar]:
        """Scalars that are zero: the trace of the word, less that of each of its rotations after rewriting."""
        for variant in products.variants(word):
            for piece, put_back in _open_stretches(self._ring, variant):
                if (reduced := self._reduced_word(piece)) is not None:
                    yield structure.trace_atom(self._ring, word) - put_back(reduced)

    def _solved(self, value: Scalar) -> Scalar:
        """The value with each trace that has been solved for replaced by its solution."""
        while solved := next((atom for atom in value.atoms() if atom in self._traces), None):
            self._ring.deadline.check()
            parts = by_degree(value, solved).items()
            value = total(part * powers.power(self._ring, self._traces[solved], degree) for degree, part in parts)
        return value

    def _solve(self, equation: Scalar, names: frozenset[str]) -> None:
        """Solve the equation for its largest trace, if it is linear in that and the coefficient may be divided by.

        `names` are those of the word that gave the equation. It holds only within the ranges of their indices.
        """
        equation = rational.normal(self._ring, self._solved(equation))
        traces = [atom for atom in equation.atoms() if atom.kind == "trace"]
        if traces:
            largest = max(traces, key=lambda atom: word_key(atom.inner))
            parts = by_degree(equation, largest)
            is_in_scope = binders.carries_over(self._ring, names, largest.names)
            if is_in_scope and set(parts) <= {0, 1} and is_generic(self._ring, parts[1], self._generic):
                value = -parts.get(0, NOTHING) * powers.reciprocal(self._ring, parts[1])
                self._traces[largest] = rational.normal(self._ring, value)
                self.changes += 1


def _lengthened(ring: Ring, word: Word) -> Iterator[Word]:
    """Longer traces that reduce to this one, as tr(X A) does for X = (I + A)^-1. They may reduce another way too."""
    for place, letter in enumerate(word if len(word) <= 2 else ()):
        if letter.kind == "inverse" and letter.inverse is None:
            inner = letter.inner.transposed if letter.flipped else letter.inner
            before, after = of_word(word[: place + 1]), of_word(word[place + 1 :], letter.rows)
            longer = products.trace(ring, products.multiply(ring, before, inner, after))
            yield from (atom.inner for atom in longer.atoms() if atom.kind == "trace")


def _commute(first: Letter, second: Letter) -> bool:
    """Whether the letters commute by their form: two powers of one matrix, or two diagonal matrices."""
    if first.kind == "power" == second.kind and first.flipped == second.flipped:
        return bool(first.inner[0] == second.inner[0])
    return first.diagonal and second.diagonal and first.rows == second.rows


def _open_stretches(ring: Ring, word: Word) -> Iterator[tuple[Word, Callable[[Matrix], Scalar]]]:
    """The words that can be rewritten within a trace, each with the function that gives the trace from its rewriting.

    A certificate's equations are between matrices, so a 1 x 1 word is rewritten without its first or its last letter,
    or rotated.
    """
    if word[0].rows != ONE:
        yield word, lambda value: products.trace(ring, value)
    elif len(word) > 1:
        yield word[1:], lambda value: products.multiply(ring, of_word(word[:1]), value).scalar
        yield word[:-1], lambda value: products.multiply(ring, value, of_word(word[-1:])).scalar
        for turn in range(1, len(word)):
            yield word[turn:] + word[:turn], lambda value: products.trace(ring, value)
