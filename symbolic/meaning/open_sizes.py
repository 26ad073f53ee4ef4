"""Sizes that nobody wrote: those of `I`, of `0` and of undeclared names. Their neighbours fix them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from eqcheck.symbolic.tree.nodes import ONE, Add, Expr, Kind, Mul, Number, Shape, Symbol
from eqcheck.symbolic.tree.sizes import canonical_size
from eqcheck.symbolic.tree.walk import depends_on, free_symbols, substitute

OF_A_NAME, OF_A_CONSTANT = "?name ", "?constant "
"""How the key of an open size starts: it belongs to an undeclared name, or to a constant such as `I` or `0`."""


class OpenSizes:
    """The unknown sizes of one pass, solved by unification as shapes are made to agree.

    Each is a symbol that is named by its key. No solution mentions a solved size, so one substitution resolves any
    shape. `settled` has the sizes that an earlier pass fixed.
    """

    def __init__(self, settled: Mapping[str, Expr]) -> None:
        self.settled = settled
        self.opened: dict[str, Symbol] = {}
        self.solved: dict[str, Expr] = {}
        self._limits: list[tuple[Expr, Expr]] = []
        self._waiting: dict[str, list[str]] = {}
        """For each name, the solved sizes that mention it."""

    def open(self, key: str) -> Expr:
        """What an earlier pass found for this place, or an unknown."""
        return self.settled.get(key) or self.opened.setdefault(key, Symbol(key, Kind.DIMENSION))

    def note_limit(self, size: Expr, limit: Expr) -> None:
        """Record that a sum over the entries along an axis of this size ends at this limit."""
        if isinstance(limit, Symbol) and not limit.indices:
            self._limits.append((size, limit))

    def likely(self, key: str) -> list[Expr]:
        """The limit of the sums along an open axis, if they all end there."""
        limits = {limit for size, limit in self._limits if self.value(size) == self.opened[key]}
        return list(limits) if len(limits) == 1 else []

    def value(self, size: Expr) -> Expr:
        """The size in canonical form, with the solutions put in."""
        if isinstance(size, Symbol) and not size.indices:
            return canonical_size(self.solved.get(size.name, size))
        return canonical_size(substitute(size, self.solved) if self.solved and size is not ONE else size)

    def known(self, shape: Shape) -> Shape:
        return (self.value(shape[0]), self.value(shape[1])) if self.solved else shape

    def unify(self, left: Expr, right: Expr, may_be_one: bool = True) -> bool:
        """Make two sizes equal, if fixing an open size can. A name that is no scalar never gets the size 1."""
        left, right = self.value(left), self.value(right)
        if left == right:
            return True
        for unknown, solution in self._solutions(left, right):
            is_allowed = solution != ONE or (may_be_one and unknown.name.startswith(OF_A_CONSTANT))
            if is_allowed and not depends_on(solution, unknown) and _may_be_positive(solution):
                self.fix(unknown.name, solution)
                return True
        return False

    def _solutions(self, left: Expr, right: Expr) -> Iterator[tuple[Symbol, Expr]]:
        """Values for an open size that may make the two equal. Constants give way before names do."""
        unknowns = [symbol for side in (left, right) for symbol in free_symbols(side) if symbol.name in self.opened]
        for unknown in sorted(unknowns, key=lambda symbol: (symbol.name.startswith(OF_A_NAME), symbol.name)):
            if unknown in (left, right):
                yield unknown, right if unknown == left else left
            else:
                yield from ((unknown, canonical_size(unknown + gap)) for gap in (left - right, right - left))

    def fix(self, key: str, size: Expr) -> None:
        """Solve an open size, and put the solution into the earlier ones that mention it."""
        waiting = self._waiting.pop(key, [])
        for other in waiting:
            self.solved[other] = substitute(self.solved[other], {key: size})
        self.solved[key] = size
        for symbol in free_symbols(size):
            self._waiting.setdefault(symbol.name, []).extend((key, *waiting))


def _may_be_positive(size: Expr) -> bool:
    """Whether some term of the size has a positive coefficient."""
    terms = size.terms if isinstance(size, Add) else [size]
    coefficients = [term.factors[0] if isinstance(term, Mul) else term for term in terms]
    return any(not isinstance(each, Number) or each.value > 0 for each in coefficients)
