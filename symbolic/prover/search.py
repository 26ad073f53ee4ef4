"""What one search for a proof carries along, and the step that every strategy ends in: is this canonical form zero?"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from eqcheck.symbolic.algebra.assumptions import knowledge
from eqcheck.symbolic.algebra.forms.matrix import Matrix
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import Scalar
from eqcheck.symbolic.algebra.scalars import rational
from eqcheck.symbolic.calculus.entries import OWN_NAME_END
from eqcheck.symbolic.prover.rewriting import Rewriter, has_relations
from eqcheck.symbolic.tree.nodes import Expr, Kind, Relation, Symbol

_ROUNDS = ((20, False), (150, False), (150, True))
"""How many overlaps the completion resolves, and in which order of the letters. Subgoals get the first round."""
_WHOLE_NUMBER = Symbol("", Kind.INTEGER)
_MOST_PASSES = 4
_DEEPEST = 4
_MOST_STRATEGIC_GOALS = 30
"""For how many goals the strategies are tried, after the canonical form has failed. It bounds a failing search."""
_MOST_DEDUCTIONS = 3
"""For how many goals the lemmas and z3 are tried. A failure costs some tenths of a second."""


@dataclass(frozen=True)
class ProofSearch:
    """One goal's place in the search for a proof: its ring, how deep it lies, and the steps found so far.

    A strategy takes the search and a tree, and returns whether it has proved that the tree is zero, or has a sign. It
    proves its subgoals in a `branch`, and calls `adopt` if they all succeed. `tickets` and `deductions` are supplies
    that all branches draw on.
    """

    ring: Ring
    requirements: tuple[Relation, ...] = ()
    """What the claim needs to have a value, beyond the declarations."""
    depth: int = 0
    assumed: tuple[Relation, ...] = ()
    """What the strategies above have assumed, as a case does."""
    generic: frozenset[str] = frozenset()
    """The variables in which the claim is continuous, so that a proof for nearly all their values is enough."""
    tickets: Iterator[int] = field(default_factory=lambda: iter(range(1, _MOST_STRATEGIC_GOALS + 1)))
    deductions: Iterator[int] = field(default_factory=lambda: iter(range(1, _MOST_DEDUCTIONS + 1)))
    steps: list[str] = field(default_factory=list)
    methods: list[str] = field(default_factory=list)
    rewriters: list[Rewriter] = field(default_factory=list)

    def may_go_deeper(self) -> bool:
        """Whether the strategies may be tried on one more goal. Asking uses up a ticket."""
        return self.depth < _DEEPEST and bool(next(self.tickets, 0))

    def branch(self, *assumed: Relation) -> ProofSearch:
        """A search one level down, which may assume more. What it finds counts only once it is adopted."""
        ring = self.ring.fork()
        for relation in assumed:
            knowledge.assume(ring, relation)
        return replace(
            self,
            ring=ring,
            depth=self.depth + 1,
            assumed=self.assumed + assumed,
            generic=frozenset() if assumed else self.generic,
            steps=[],
            methods=[],
            rewriters=[],
        )

    def new_index(self, letter: str, like: Symbol = _WHOLE_NUMBER) -> Symbol:
        """A free index, of which no search above has assumed anything."""
        return replace(like, name=f"{letter}_{{{self.depth}}}{OWN_NAME_END}")

    def adopt(self, method: str, step: str, *branches: ProofSearch) -> None:
        """Record a step that has succeeded, followed by those of the branches that proved its subgoals."""
        self.methods.append(method)
        self.steps.append(step)
        for branch in branches:
            self.methods.extend(branch.methods)
            self.steps.extend(branch.steps)
            self.rewriters.extend(branch.rewriters)

    def form(self, tree: Expr) -> Matrix:
        """The canonical form, with the rewriting that `settles` has set up."""
        value = self.ring.matrix(tree)
        return value if self.ring.reducer is None or value.is_scalar else self.ring.reducer.matrix(value)

    def scalar_form(self, tree: Expr) -> Scalar | None:
        """The canonical form in lowest terms, or None if the tree is no scalar."""
        value = self.form(tree)
        return rational.normal(self.ring, value.scalar) if value.is_scalar else None

    def is_zero(self, *parts: Expr) -> bool:
        return all(rational.is_zero(self.ring, value) for part in parts for value in self.form(part).terms.values())

    def settles(self, test: Callable[[], bool], *, fully: bool = False) -> bool:
        """Whether the test passes on plain canonical forms, or after ever more completion.

        A subgoal gets only the first round, unless it is to be tried `fully`.
        """
        ring = self.ring
        if test():
            return True
        if not has_relations(ring) or ring.reducer is not None:
            return False
        finished: set[bool] = set()
        for effort, descending in _ROUNDS[: 1 if self.depth and not fully else None]:
            if descending in finished:
                continue
            rewriter = ring.reducer = Rewriter(ring, effort, descending, self.generic)
            self.rewriters[:] = [rewriter]
            if _passes(test, ring, rewriter):
                return True
            if rewriter.finished:
                # More effort cannot help in this order of the letters, nor in the other if there was no rule at all.
                finished.update((descending,) if rewriter.changes else (False, True))
        return False


def _passes(test: Callable[[], bool], ring: Ring, rewriter: Rewriter) -> bool:
    """Whether the test passes with this rewriter. Rules turn up while it runs, so it is repeated until they stop."""
    for _ in range(_MOST_PASSES):
        changes = rewriter.changes
        ring.forget()
        knowledge.reconsider(ring)
        if test():
            return True
        if rewriter.changes == changes:
            break
    return False


Prover: TypeAlias = Callable[[ProofSearch, Expr], bool]
