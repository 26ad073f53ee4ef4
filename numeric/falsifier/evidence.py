"""Where a claim held, what stood in the way elsewhere, and whether that is evidence enough."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from eqcheck.numeric.evaluation import Uncertain, Undefined
from eqcheck.numeric.evaluation.series import NoSeries
from eqcheck.numeric.evaluation.system import Unbounded
from eqcheck.numeric.falsifier.comparison import PointResult, Tie
from eqcheck.numeric.falsifier.construct import mentions
from eqcheck.numeric.falsifier.features import ClaimFeatures
from eqcheck.numeric.falsifier.isolate import degree
from eqcheck.numeric.falsifier.outcome import Inconclusive, Survival
from eqcheck.numeric.falsifier.points import dimensions
from eqcheck.numeric.falsifier.trials import Points
from eqcheck.numeric.point import Datum, Family, Point, base_name
from eqcheck.numeric.witness import point_text
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.problem import Claim, Givens
from eqcheck.symbolic.tree.nodes import DISCRETE
from eqcheck.symbolic.tree.shapes import is_scalar

_REPEAT_WINDOW = 30
_FEWEST_WHEN_HINDERED = 3
_FEWEST_FOR_A_BOUND = 7
"""A false equation fails almost everywhere, but a false inequality often holds at every other point."""


@dataclass
class Evidence:
    held: list[tuple[Points, PointResult]] = field(default_factory=list)
    drawn: list[Point] = field(default_factory=list)
    failed_draws: int = 0
    """How many samplers gave no point that meets the declarations."""
    obstacles: Counter[str] = field(default_factory=Counter)
    """Why the sides could not be compared at a point, with how often."""
    unsettled: int = 0
    """At how many points balls could not tell, or a limit was passed."""
    out_of_reach: int = 0
    """At how many of those it was a limit."""
    ties: list[Point] = field(default_factory=list)
    """Where a strict relation has sides that agree to every digit."""
    absorbed: bool = False
    """Whether the sides agreed only where a part of them was too small to show."""
    closing: tuple[str, int] | None = None
    """A name and its last value, beyond which an inequality is likely to fail."""
    missed_root: tuple[str, float] | None = None
    """A name and about its value at a solution of a declared equation, around which the claim fails."""
    unbounded: Point | None = None
    """Where a limit is infinite."""
    singular: Point | None = None
    """Where a side has no series."""
    cut_short: bool = False

    def add_obstacle(self, point: Point, error: Undefined | Unsupported) -> None:
        """Records why the sides could not be compared at the point."""
        self.obstacles[str(error)] += 1
        if isinstance(error, Uncertain | Unsupported):
            self.unsettled += 1
        if isinstance(error, Unsupported):
            self.out_of_reach += 1
        if isinstance(error, Tie):
            self.ties.append(point)
        if isinstance(error, Unbounded):
            self.unbounded = point
        if isinstance(error, NoSeries):
            self.singular = point

    @property
    def points(self) -> list[Point]:
        return [trial[0] for trial, _ in self.held]

    def outcome(self, features: ClaimFeatures, quick: bool) -> Survival | Inconclusive:
        """What a search without a failure comes to: survival, unless the points were too few or boded ill."""
        if not self.held:
            if self.obstacles.total() > self.unsettled and not self.cut_short:
                reason = f"no point was found where both sides have a value: {self._main_obstacle()}"
                return Inconclusive(reason, undefined=not self.unsettled)
            return Inconclusive(self._main_obstacle(), late=self.cut_short, empty=not self.drawn and not self.cut_short)
        if not quick and (doubt := self._sign_of_failure(features) or self._weakness(features.claim)):
            return Inconclusive(doubt, admissible=True, late=self.cut_short)
        sizes = {base_name(name): sizes_in(self.points, name) for name in dimensions(features.claim.givens)}
        listed = "; ".join(f"{name} = {', '.join(map(str, values))}" for name, values in sizes.items() if values)
        count = self._count_distinct()
        where = ("at 1 point" if count == 1 else f"at {count} points") + (f", with {listed}" if listed else "")
        return Survival(f"it held {self._accuracy(features)}" + (f" {where}" if self.points[0].values else ""))

    def _count_distinct(self) -> int:
        """How many different points there are. Repeats stand close together, so only those are looked for."""
        points = self.points
        return sum(point not in points[max(0, k - _REPEAT_WINDOW) : k] for k, point in enumerate(points))

    def _accuracy(self, features: ClaimFeatures) -> str:
        """How closely the claim held, as words that follow "it held"."""
        digits = min((result.digits for _, result in self.held if result.digits is not None), default=None)
        if features.needs_quadrature:
            return "by quadrature" if digits is None else f"to {digits} digits by quadrature"
        if digits is not None:
            return f"to {digits} digits"
        return "exactly" if features.claim.operator in ("=", "approx", "propto") else "rigorously"

    def _main_obstacle(self) -> str:
        """The commonest reason why a point gave no comparison."""
        if self.cut_short:
            return "the time limit was reached"
        return (
            self.obstacles.most_common(1)[0][0]
            if self.obstacles
            else "no values were found that meet all the declarations"
        )

    def _crosses(self, features: ClaimFeatures) -> bool:
        """Whether real scalars that are claimed to differ change their order as continuous names vary."""
        claim = features.claim
        is_discrete = all(variable.symbol.kind in DISCRETE for variable in claim.givens.variables)
        if claim.operator != "!=" or is_discrete or features.is_complex or not is_scalar(claim.left):
            return False
        return len({left > right for _, result in self.held for left, right in result.sides}) > 1

    def _sign_of_failure(self, features: ClaimFeatures) -> str | None:
        """Why the claim is to be feared false, although no counterexample is certain."""
        givens = features.claim.givens
        if self.ties:
            return f"the sides agree to every digit at {point_text(self.ties[0], givens)}, so they may be equal there"
        if self.unbounded is not None:
            return f"a limit is infinite at {point_text(self.unbounded, givens)}"
        if self.singular is not None and features.remainders:
            return f"a side has no power series at {point_text(self.singular, givens)}"
        if self.closing:
            name, length = self.closing
            return f"it held up to {base_name(name)} = {length}, but the gap between the sides was still closing fast"
        if self.missed_root:
            name, place = self.missed_root
            return f"it fails near {name} = {place:.6g}, where a declared equation seems to have a solution"
        if self.absorbed:
            return "the sides agree only as far as a part of them is too small to show"
        if self._crosses(features):
            return "each side is the larger one at some point, so they may be equal in between"
        return None

    def _weakness(self, claim: Claim) -> str | None:
        """Why the points at which the claim held are too few or too special to count, or None if they count."""
        return (
            self._only_size_one(claim.givens)
            or self._too_few_points(claim)
            or self._only_one_value(claim.givens)
            or self._only_zeros(claim.givens)
            or self._only_identities(claim.givens)
        )

    @property
    def _is_hindered(self) -> bool:
        """Whether time ran out, or the sides could not be compared at most points."""
        return self.cut_short or self.obstacles.total() > len(self.held)

    def _only_size_one(self, givens: Givens) -> str | None:
        """The weakness that a dimension was always 1, unless the assumptions on sizes may allow nothing else."""
        sizes = dimensions(givens)
        mentioned = map(mentions, givens.assumptions)
        bounded = {name for names in mentioned if names <= set(sizes) for name in names}
        for name in sizes:
            if sizes_in(self.points, name) == [1] and (name not in bounded or max(sizes_in(self.drawn, name)) > 1):
                return f"it held where {base_name(name)} = 1, but beyond that {self._main_obstacle()}"
        return None

    def _too_few_points(self, claim: Claim) -> str | None:
        """The weakness that it held at few points although there are more, or that many passed a limit."""
        givens, count = claim.givens, self._count_distinct()
        has_missed_points = self._is_hindered or (self.failed_draws > 0 and _has_a_continuum(givens))
        fewest = _FEWEST_FOR_A_BOUND if claim.operator[0] in "<>" else _FEWEST_WHEN_HINDERED
        are_few = has_missed_points and count < fewest
        if givens.variables and (are_few or 2 * self.out_of_reach > len(self.held)):
            return f"it held at only {count} of the points tried; at the others {self._main_obstacle()}"
        return None

    def _only_one_value(self, givens: Givens) -> str | None:
        """The weakness that a hindered search could compare the sides at only one of a variable's drawn values."""
        points = self.points
        for name in givens.by_name if self._is_hindered else ():
            only = points[0].values[name]
            if all(point.values[name] == only for point in points) and any(p.values[name] != only for p in self.drawn):
                return f"it held at only one value of {base_name(name)}; at the others {self._main_obstacle()}"
        return None

    def _only_zeros(self, givens: Givens) -> str | None:
        """The weakness that every point met the declared equations trivially, as x = 0 meets A x = 0."""
        equations = [assumption for assumption in givens.assumptions if assumption.relation.operator == "="]
        names = [name for equation in equations for name in mentions(equation)]
        if names and all(any(_is_degenerate(point.values.get(name)) for name in names) for point in self.points):
            return "the only values found for the declared equations have a vector or matrix of zeros"
        return None

    def _only_identities(self, givens: Givens) -> str | None:
        """The weakness that a nonlinear matrix equation, such as A^5 = I, was met only by multiples of I."""
        for equation in (assumption for assumption in givens.assumptions if assumption.relation.operator == "="):
            for name in sorted(mentions(equation) & givens.by_name.keys()):
                is_linear = max(degree(equation.relation.left, name), degree(equation.relation.right, name)) <= 1
                if is_linear or is_scalar(givens.by_name[name].symbol):
                    continue
                if all(_is_multiple_of_identity(point.values[name]) for point in self.points):
                    return f"the only values found for {base_name(name)} are multiples of the identity"
        return None


def _has_a_continuum(givens: Givens) -> bool:
    """Whether there are more real variables than equations, so that the solutions are seldom single points."""
    reals = [variable for variable in givens.variables if variable.symbol.kind not in DISCRETE]
    return len(reals) > len([assumption for assumption in givens.assumptions if assumption.relation.operator == "="])


def _is_degenerate(datum: Datum | None) -> bool:
    """Whether it is a vector or a matrix of zeros."""
    return isinstance(datum, tuple) and all(entry == 0 for row in datum for entry in row)


def _is_multiple_of_identity(datum: Datum) -> bool:
    if not isinstance(datum, tuple) or len(datum) != len(datum[0]):
        return False
    return all(entry == (datum[0][0] if i == j else 0) for i, row in enumerate(datum) for j, entry in enumerate(row))


def entries_in(point: Point) -> int:
    return sum(
        len(member) * len(member[0]) if isinstance(member, tuple) else 1
        for datum in point.values.values()
        for member in _members(datum)
    )


def _members(datum: Datum) -> Iterable[Datum]:
    return datum.members.values() if isinstance(datum, Family) else (datum,)


def sizes_in(points: Sequence[Point], name: str) -> list[int]:
    """The distinct values, ascending, that a dimension or a family of them has at these points."""
    flat = [size for point in points for size in _members(point.values[name])]
    return sorted({int(size) for size in flat if isinstance(size, Fraction)})
