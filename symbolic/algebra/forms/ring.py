"""The state behind one problem's canonical forms: its atoms and letters, what is known of them, and caches."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple, Protocol

from eqcheck.symbolic.algebra.forms import trees
from eqcheck.symbolic.algebra.forms.matrix import Letter, LetterKind, Matrix, Word, of_scalar
from eqcheck.symbolic.algebra.forms.scalar import Atom, AtomKind, Exponent, Monomial, Rational, Scalar, of_atom
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.problem import Givens
from eqcheck.symbolic.tree.kinds import COMPLEX
from eqcheck.symbolic.tree.nodes import IMAGINARY, Expectation, Expr, Fold, Range, Relation, Symbol, Transpose
from eqcheck.symbolic.tree.shapes import shape
from eqcheck.symbolic.tree.walk import free_names, substitute, subtrees

_COST_OF_A_NODE = 90


class KnownBound(NamedTuple):
    """`value` is positive or, unless `strict`, zero."""

    value: Scalar
    strict: bool


class Factored(NamedTuple):
    """One product of powers, in which sums stand as group atoms."""

    coefficient: Rational
    powers: dict[Atom, Exponent]


class Reducer(Protocol):
    """Rewrites words by the equations between their letters."""

    def matrix(self, value: Matrix) -> Matrix: ...

    def trace(self, word: Word) -> Scalar | None:
        """The trace in terms of simpler traces, or None if this is one of the simplest."""


class Recursion(NamedTuple):
    """The only calls that go up the layers of this package. `reading.new_ring` fills them in.

    A canonical form is recursive: a rule for determinants needs the form of a size, and a product that closes up
    becomes a trace. The lower rules make such calls through the ring, so that no import points upwards.
    """

    read: Callable[[Ring, Expr], Scalar | Matrix]
    """The canonical form of a tree. `Ring.matrix` and `Ring.scalar` cache it."""
    merge: Callable[[Ring, Letter, Letter], Matrix | None]
    """The product of two neighbouring letters, if it is simpler than the word."""
    trace_of_cycle: Callable[[Ring, Word], Scalar]
    """The trace of a word in which nothing cancels."""
    determinant_factors: Callable[[Ring, list[list[Matrix]]], list[Matrix] | None]
    """The pivots of a block matrix."""
    can_open: Callable[[Ring, Fold], bool]
    """Whether factors may move out of a sum or a product."""
    sign_by_monotony: Callable[[Ring, Scalar], int]
    """The sign of a difference of logarithms, powers or roots."""


@dataclass(eq=False)
class Ring:
    """All that one problem's canonical forms share. Nearly every rule takes it as its first argument.

    Atoms and letters are made once, and shared with every fork. What is known of them belongs to one fork.
    """

    givens: Givens
    deadline: Deadline
    recursion: Recursion
    expanding: bool = False
    """Whether functions are broken up (shifts of gamma, addition theorems): good for proofs, bad for reading."""
    reducer: Reducer | None = None
    outer_deadline: Deadline | None = None
    """In a fork with less time, the problem's own deadline. Atoms outlive the fork, so they get that one."""

    atoms: dict[Expr, Atom] = field(default_factory=dict)
    letters: dict[Expr, Letter] = field(default_factory=dict)
    bound: dict[str, Range | Symbol | None] = field(default_factory=dict)
    """The range of each of the ring's own bound variables. A name never gets a second range."""
    bound_variables: dict[tuple[Any, ...], Symbol] = field(default_factory=dict)
    complex_names: set[str] = field(default_factory=set)

    signs: dict[Atom, int] = field(default_factory=dict)
    """The signs that each atom can have, as masks."""
    facts: dict[Atom, list[KnownBound]] = field(default_factory=dict)
    """The known inequalities, listed under each of their atoms."""
    values: dict[Atom, Scalar] = field(default_factory=dict)
    """The atoms that declared equations have been solved for."""
    equations: list[Scalar] = field(default_factory=list)
    """The other scalars that are zero."""
    matrix_equations: list[Relation] = field(default_factory=list)
    assumed: list[Relation] = field(default_factory=list)
    """Every relation that was assumed, as it was written."""
    invertible: dict[Matrix, None] = field(default_factory=dict)
    """An ordered set. Each matrix is in the form that `factoring.scaled` gives, as are those of `definite`."""
    definite: dict[Matrix, int] = field(default_factory=dict)
    regular: list[Scalar] = field(default_factory=list)
    """Arguments at which the gamma function has no pole."""
    angles: dict[Monomial, Fraction] = field(default_factory=dict)
    """For each monomial under a sine or cosine, the multiple of it that the addition theorems reduce angles to."""
    identities: list[Scalar] = field(default_factory=list)
    """Scalars that are zero whatever is assumed, like sin² + cos² - 1."""
    parities: dict[str, Expr] = field(default_factory=dict)
    """0 or 1, for the whole numbers that are assumed to be even or odd."""
    symmetric: set[str] = field(default_factory=set)
    """The names that an equation declares to be symmetric."""
    introduced: set[Expr | Relation] = field(default_factory=set)
    """The names, entries and relations whose facts have been learnt, so that this happens only once."""

    matrices: dict[Expr, Matrix] = field(default_factory=dict)
    known_signs: dict[Scalar, int] = field(default_factory=dict)
    factored: dict[Scalar, Factored] = field(default_factory=dict)
    determinants: dict[Matrix, Scalar] = field(default_factory=dict)
    used: dict[str, None] = field(default_factory=dict)
    """The names of the rules that have been applied, for the explanation."""

    def __post_init__(self) -> None:
        self.complex_names.update(v.symbol.name for v in self.givens.variables if v.symbol.kind in COMPLEX)

    def matrix(self, tree: Expr) -> Matrix:
        """The canonical form of any expression. A scalar is a 1 x 1 matrix."""
        value = self.matrices.get(tree)
        if value is None:
            self.deadline.check(_COST_OF_A_NODE)
            form = self.recursion.read(self, tree)
            value = self.matrices[tree] = of_scalar(form) if isinstance(form, Scalar) else form
        return value

    def scalar(self, tree: Expr) -> Scalar:
        return self.matrix(tree).scalar

    def substituted(self, value: Scalar, values: Mapping[str, Expr]) -> Scalar:
        """The scalar with trees put for some of its names."""
        return value if value.names.isdisjoint(values) else self.scalar(substitute(trees.of_scalar(value), values))

    def forget(self) -> None:
        """Drop the forms that were computed with less knowledge. They remain true."""
        for cache in (self.matrices, self.known_signs, self.factored, self.determinants):
            cache.clear()

    def fork(self) -> Ring:
        """A ring that knows the same, and may be told more without this one hearing of it."""
        return replace(
            self,
            reducer=None,
            signs=dict(self.signs),
            facts={atom: list(facts) for atom, facts in self.facts.items()},
            values=dict(self.values),
            equations=list(self.equations),
            matrix_equations=list(self.matrix_equations),
            assumed=list(self.assumed),
            invertible=dict(self.invertible),
            definite=dict(self.definite),
            regular=list(self.regular),
            parities=dict(self.parities),
            introduced=set(self.introduced),
            matrices={},
            known_signs={},
            factored={},
            determinants={},
        )

    def for_at_most(self, seconds: float) -> Ring:
        """A fork that raises `OutOfTime` after so much work."""
        fork = self.fork()
        fork.deadline, fork.outer_deadline = self.deadline.share(1, seconds), self.outer_deadline or self.deadline
        return fork

    def note(self, rule: str) -> None:
        self.used[rule] = None

    @property
    def real(self) -> bool:
        """Whether no complex number has been met, so that roots and logarithms are the real ones."""
        return not self.complex_names and IMAGINARY not in self.atoms

    @cached_property
    def laws(self) -> dict[str, frozenset[str]]:
        """For each random variable, the names in the parameters of its law."""
        laws = ((v.symbol.name, v.law) for v in self.givens.variables if v.law is not None)
        return {name: frozenset[str]().union(*map(free_names, law.args)) for name, law in laws}

    def parameters_in(self, tree: Expr) -> frozenset[str]:
        """The names on which the tree's expectations depend through their laws, which no tree shows."""
        parameters: set[str] = set()
        for node in subtrees(tree) if self.laws else ():
            if isinstance(node, Expectation):
                averaged = {variable.name for variable in node.variables}
                parameters.update(
                    name for variable in averaged for name in self.laws.get(variable, ()) if name not in averaged
                )
        return frozenset(parameters)

    def names_in(self, tree: Expr) -> frozenset[str]:
        return free_names(tree) | self.parameters_in(tree)

    def atom(self, kind: AtomKind, tree: Expr, inner: object = None) -> Atom:
        """The one atom for this tree. `kind` and `inner` are used only if it is new."""
        if tree not in self.atoms:
            deadline = self.outer_deadline or self.deadline
            self.atoms[tree] = Atom(len(self.atoms), kind, tree, self.names_in(tree), deadline, inner)
        return self.atoms[tree]

    def atoms_in(self, tree: Expr) -> list[Atom]:
        """The atoms anywhere in the tree of a canonical form."""
        return [self.atoms[node] for node in subtrees(tree) if isinstance(node, Expr) and node in self.atoms]

    def atomic(self, kind: AtomKind, tree: Expr, inner: object = None) -> Scalar:
        """The atom for this tree as a scalar, or its value if an equation has been solved for it."""
        atom = self.atom(kind, tree, inner)
        return self.values[atom] if atom in self.values else of_atom(atom)

    def letter(
        self, kind: LetterKind, tree: Expr, inner: object = None, *, symmetric: bool = False, diagonal: bool = False
    ) -> Letter:
        """The letter for a tree. Its transpose is made with it."""
        if tree not in self.letters:
            (rows, columns), names, serial = shape(tree), self.names_in(tree), len(self.letters)
            letter = other = self.letters[tree] = Letter(serial, kind, tree, names, rows, columns, inner)
            letter.diagonal = diagonal
            if not symmetric and not diagonal:
                other = Letter(serial + 1, kind, Transpose(tree), names, columns, rows, inner, flipped=True)
                self.letters[other.tree] = other
            letter.transposed, other.transposed = other, letter
        return self.letters[tree]
