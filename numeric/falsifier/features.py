"""What a claim contains that bears on how it is searched."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import zip_longest

from eqcheck.numeric.evaluation.evaluator import is_endless, is_lifted
from eqcheck.numeric.falsifier.construct import mentions, needs
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.problem import Assumption, Claim, Variable
from eqcheck.symbolic.tree import nodes
from eqcheck.symbolic.tree.evident import is_whole
from eqcheck.symbolic.tree.nodes import DISCRETE, ONE, TWO, ZERO, Kind, Node, Range, Relation
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import bound_by, children, free_names, has_complex_parts, replaced, subtrees

_LEAST_BITS = 192
_MOST_BITS = 8192
_MOST_WHOLE, _MOST_END_OF_SUM = 200, 30
"""How large a whole number is drawn if it is no size: one that ends no sum, and one that does."""
_FAR, _FAR_WHOLE, _FAR_END = Fraction(10**15), 100_003, 101
"""The far landmark of a real, of a whole number, and of the end of a sum."""
_SWEEP = (2, 3, 4, 5, 6, 7, 8, 10, 14, 20, 28, 40, 56, 80)


@dataclass(frozen=True)
class ClaimFeatures:
    """What the search needs to know of a claim, each worked out once.

    A list of assumptions here holds conditions to steer a point by, and not something that the claim assumes.
    """

    claim: Claim

    @cached_property
    def parts(self) -> list[Node]:
        return list(subtrees(self.claim.left, self.claim.right))

    @cached_property
    def folds(self) -> list[nodes.Fold]:
        return [part for part in self.parts if isinstance(part, nodes.Fold)]

    @cached_property
    def needs_quadrature(self) -> bool:
        stated = subtrees(*(assumption.relation for assumption in self.claim.givens.assumptions))
        return any(isinstance(part, nodes.Integral) for part in (*self.parts, *stated)) or any(
            is_endless(fold.within) for fold in self.folds
        )

    @cached_property
    def has_limit(self) -> bool:
        return any(isinstance(part, nodes.Limit) for part in self.parts)

    @cached_property
    def is_complex(self) -> bool:
        return has_complex_parts(self.claim.left) or has_complex_parts(self.claim.right)

    @cached_property
    def remainders(self) -> list[nodes.BigO]:
        return [part for part in self.parts if isinstance(part, nodes.BigO)]

    @cached_property
    def functions(self) -> list[nodes.Apply]:
        """One use of each function that was never defined."""
        stated = subtrees(*(assumption.relation for assumption in self.claim.givens.assumptions))
        if any(isinstance(part, nodes.Apply) for part in stated):
            raise Unsupported("an assumption is about a function that was never defined")
        uses = [part for part in self.parts if isinstance(part, nodes.Apply)]
        # A function that also takes scalars is applied to a matrix through its series.
        return list({use.name: use for use in sorted(uses, key=is_lifted, reverse=True)}.values())

    @cached_property
    def bits(self) -> int:
        """The working precision: enough to see the square of the smallest written number beside 1.

        A constant power such as 10^{-50} counts 4 bits for each unit of its exponent.
        """
        longest = 0
        for part in self.parts:
            if type(part) is nodes.Number:
                longest = max(longest, part.value.numerator.bit_length(), part.value.denominator.bit_length())
            elif type(part) is nodes.Pow and not free_names(part):
                numbers = [abs(node.value) for node in subtrees(part.exponent) if isinstance(node, nodes.Number)]
                longest = max(longest, 4 * int(max(numbers, default=0)))
        return min(_LEAST_BITS + 2 * longest, _MOST_BITS)

    @cached_property
    def room(self) -> dict[str, int]:
        """How large each whole number may be at little cost: much if it is no size, and some if it only ends sums.

        Sizes are left out, and so are the ends of sums where the claim has more than two indices.
        """
        variables = self.claim.givens.variables
        sizes = frozenset[str]().union(
            *(free_names(size) for part in self.parts for size in getattr(part, "shape", ())),
            *(free_names(part) for part in self.parts if isinstance(part, nodes.Identity)),
            *map(needs, variables),
        )
        ends = frozenset[str]().union(*(free_names(fold.within) for fold in self.folds))
        has_deep_sums = len({fold.variable.name for fold in self.folds}) > 2
        whole = [
            variable.symbol.name for variable in variables if variable.symbol.kind in DISCRETE and not variable.family
        ]
        return {
            name: _MOST_END_OF_SUM if name in ends else _MOST_WHOLE
            for name in whole
            if name not in sizes and not (has_deep_sums and name in ends)
        }

    @cached_property
    def ends_of_sums(self) -> list[str]:
        """The whole numbers that end a sum or a product, and are no size."""
        return [name for name, room in self.room.items() if room == _MOST_END_OF_SUM]

    @cached_property
    def free_indices(self) -> list[Variable]:
        """The variables with a finite range that nothing else needs, such as i in 1..n. Each value is tried."""
        variables = self.claim.givens.variables
        needed = frozenset[str]().union(*map(needs, variables))
        return [
            variable
            for variable in variables
            if variable.within is not None
            and not variable.family
            and not is_endless(variable.within)
            and variable.symbol.name not in needed
            if variable.symbol.kind is Kind.PATTERN or (variable.symbol.kind in DISCRETE and is_scalar(variable.symbol))
        ]

    @cached_property
    def spans(self) -> list[Assumption]:
        """The conditions that no sum runs backwards: who writes a sum from m to n takes it that m is at most n + 1."""
        outermost = [
            (part, family) for part, family in self.reachable_parts if isinstance(part, nodes.Fold) and not family
        ]
        conditions = [
            Assumption(Relation("<=", self._where_reached(fold, fold.within.lower - fold.within.upper), ONE))
            for fold, _ in outermost
            if isinstance(fold.within, Range) and not is_endless(fold.within)
        ]
        return [condition for condition in dict.fromkeys(conditions) if self.is_steerable(condition)]

    def _where_reached(self, part: Node, value: nodes.Expr) -> nodes.Expr:
        """`value`, or 0 at the points where `part` stands only in a branch of a case distinction that is not taken."""
        around = (node for node, family in self.reachable_parts if isinstance(node, nodes.Cases) and not family)
        cases = next((node for node in around if part in subtrees(node)), None)
        sides = self.claim.left - self.claim.right
        if cases is None or part in subtrees(replaced(sides, cases, ZERO)):
            return value
        return nodes.Cases(
            tuple(replace(branch, value=value if part in subtrees(branch) else ZERO) for branch in cases.branches)
        )

    @cached_property
    def branch_conditions(self) -> list[Assumption]:
        """The conditions for each side of every case and corner, and for the corner: x > 0, x < 0 and x = 0 for |x|."""
        conditions = []
        for part, family in self.reachable_parts:
            if isinstance(part, Relation):
                left, right = part.left, part.right
            elif isinstance(part, nodes.Call) and (kink := FUNCTIONS[part.name].kink) and part.name != "floor":
                left, right = kink(*part.args), ZERO
            else:
                continue
            conditions += [Assumption(Relation(way, left, right), family) for way in (">", "<", "=")]
        return [condition for condition in dict.fromkeys(conditions) if self.is_steerable(condition)]

    @cached_property
    def floor_arguments(self) -> list[nodes.Expr]:
        """The arguments of floors, which have a corner at every whole number."""
        args = (
            part.args[0] for part, _ in self.reachable_parts if isinstance(part, nodes.Call) and part.name == "floor"
        )
        return [arg for arg in args if not is_whole(arg) and self.is_steerable(Assumption(Relation("=", arg, ZERO)))]

    @property
    def has_corners(self) -> bool:
        """Whether a point may lie exactly on a corner, a jump or a branch cut."""
        return bool(self.branch_conditions or self.floor_arguments or self.is_complex)

    @cached_property
    def is_linear_in_size(self) -> bool:
        """Whether it has long vectors or families, and a point costs about as much as they are long."""
        givens = self.claim.givens
        sized = [variable for variable in givens.variables if variable.family or not is_scalar(variable.symbol)]
        are_vectors = all(
            len(variable.family) + sum(size != ONE for size in variable.symbol.shape) <= 1 for variable in sized
        )
        has_nested_sums = any(
            isinstance(part, nodes.Fold) and fold.variable.name in free_names(part)
            for fold in self.folds
            for part in subtrees(fold.body)
        )
        has_matrices = any(isinstance(part, nodes.Expr) and ONE not in shape(part) for part in self.parts)
        return bool(sized) and are_vectors and not (has_nested_sums or has_matrices or givens.assumptions)

    @cached_property
    def zero_squares(self) -> list[Assumption]:
        """The conditions that every square is zero, which is where a sum of squares is not positive."""
        powers = [
            (part, family) for part, family in self.reachable_parts if isinstance(part, nodes.Pow) and is_scalar(part)
        ]
        conditions = [
            Assumption(Relation("=", part.base, ZERO), family) for part, family in powers if part.exponent == TWO
        ]
        return list(filter(self.is_steerable, conditions))

    @cached_property
    def landmarks(self) -> list[Assumption]:
        """Conditions that give one declared scalar a value that chance would miss, such as 0, 1 or a huge one.

        Each name's first comes before any name's second, so that a cut of the list still reaches every name.
        """
        scalars = [
            variable.symbol
            for variable in self.claim.givens.variables
            if is_scalar(variable.symbol) and not (variable.family or variable.guessed or variable in self.free_indices)
        ]
        lists = [
            [Assumption(Relation("=", symbol, nodes.as_expr(value))) for value in self._landmarks_of(symbol)]
            for symbol in scalars
        ]
        return [condition for row in zip_longest(*lists) for condition in row if condition is not None]

    def _landmarks_of(self, symbol: nodes.Symbol) -> list[Fraction | int]:
        """Values to try, such as 0, 1 and far ones, that suit the symbol's kind and are cheap to evaluate at."""
        far: list[Fraction | int] = []
        if symbol.kind not in DISCRETE:
            far = [_FAR, -_FAR, 1 / _FAR]
        elif self.room.get(symbol.name) == _MOST_WHOLE:
            # It is no size and ends no sum, so a large value costs little.
            far = [_FAR_WHOLE]
        elif symbol.name in self.room and len({fold.variable.name for fold in self.folds}) == 1:
            # It ends a sum, and all sums have the same index.
            far = [_FAR_END]
        near = [] if symbol.kind is Kind.DIMENSION else [0, -1, 1]
        signed = symbol.kind in (Kind.REAL, Kind.INTEGER, Kind.COMPLEX)
        # An inequality, unlike an identity, often fails for a short run of whole numbers.
        is_swept = symbol.name in self.room and self.claim.operator not in ("=", "approx", "propto")
        far += [value for value in _SWEEP if is_swept and value <= self.room[symbol.name]]
        values = near if self.needs_quadrature else near + far
        return [value for value in values if signed or value > 0 or (value == 0 and symbol.kind is not Kind.POSITIVE)]

    @cached_property
    def domain(self) -> list[Assumption]:
        """The conditions that the logarithms, roots and other functions put on their arguments, inner ones first."""
        conditions = []
        for part, family in reversed(self.reachable_parts):
            if isinstance(part, nodes.Call) and (domain := FUNCTIONS[part.name].domain):
                conditions += [Assumption(relation, family) for relation in domain(*part.args)]
            elif isinstance(part, nodes.Pow) and not is_whole(part.exponent):
                conditions.append(Assumption(Relation(">", part.base, 0 * part.base), family))
        return [condition for condition in dict.fromkeys(conditions) if self.is_steerable(condition)]

    def is_steerable(self, assumption: Assumption) -> bool:
        """Whether it turns on the claim's variables alone, and on no bound variable or unknown function."""
        names = mentions(assumption)
        plain = not any(isinstance(part, nodes.Apply) for part in subtrees(assumption.relation))
        return bool(names) and plain and all(name in self.claim.givens.by_name for name in names)

    @cached_property
    def reachable_parts(self) -> list[tuple[Node, tuple[Variable, ...]]]:
        """Each part outside integrals and limits, with the indices of the sums around it that it uses."""
        return list(self._visit())

    def _visit(self) -> Iterator[tuple[Node, tuple[Variable, ...]]]:
        """Depth first. It enters the body of a finite sum or product, but no other node that binds a variable."""
        seen = set()
        stack: list[tuple[Node, tuple[Variable, ...]]] = [(self.claim.right, ()), (self.claim.left, ())]
        while stack:
            part, family = stack.pop()
            if family and free_names(part).isdisjoint(index.symbol.name for index in family):
                family = ()
            if (part, family) not in seen:
                seen.add((part, family))
                yield part, family
                if isinstance(part, nodes.Fold) and not is_endless(part.within):
                    stack.append((part.body, (*family, Variable(part.variable, part.within))))
                elif not bound_by(part) and not isinstance(part, nodes.Symbol):
                    stack.extend((child, family) for child in children(part))
