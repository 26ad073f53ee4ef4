"""Corrections of a density whose mass is not 1.

An edit of the constant must make the density equal to itself over its mass, which is an identity like any other. An
edit of the kernel needs a new integral, which a rough grid gives.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from eqcheck.judgement.faults import guarded
from eqcheck.judgement.tidying import tidied
from eqcheck.numeric.point import Point
from eqcheck.repairs.budget import CHECK, Budget
from eqcheck.repairs.chain import MOST_FIXES, RIVAL_COST
from eqcheck.repairs.claims import Repairs
from eqcheck.repairs.grids import MassGrid, grids_for
from eqcheck.repairs.likely_terms import likely_names
from eqcheck.repairs.patches import SourceText, patched
from eqcheck.repairs.prefilter import Prefilter
from eqcheck.repairs.search import Edited, FixSearch
from eqcheck.repairs.sites import Edit, Site, WrittenSide
from eqcheck.repairs.terms import Context
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.declarations import Scope
from eqcheck.symbolic.errors import BadDeclaration, InputError, Unsupported
from eqcheck.symbolic.meaning.unfold import unfold_calls
from eqcheck.symbolic.problem import Claim, Givens, Kernel
from eqcheck.symbolic.reading import KernelReading, Lines, kernel_readings
from eqcheck.symbolic.simplify import typeset
from eqcheck.symbolic.tree import nodes as n
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import depends_on, free_names, subtrees

_MOST_BLIND_CHECKS = 24
"""Edits of the kernel that are integrated in earnest because no grid can judge them."""


def repair_density(
    text: str,
    scope: Scope,
    over: Lines,
    mass: n.Expr | None,
    holds: Callable[[str], bool],
    deadline: Deadline,
    at: Point,
) -> Repairs:
    """`mass` is the true mass if it is known, `holds` checks a text, and the density fails at the parameters `at`."""
    density = _DensityRepair(text, scope, over, mass, at, Budget(deadline.share(0.7)))
    fixes: list[str] = []

    def search() -> None:
        for cost, candidate in density.search.candidates():
            density.budget.spend(CHECK / 2)
            if candidate not in fixes and holds(candidate):
                fixes.append(candidate)
                density.budget.wind_down()
                density.search.ceiling = min(density.search.ceiling, cost + RIVAL_COST)
            if len(fixes) == MOST_FIXES:
                return

    def normalise(mass: n.Expr) -> None:
        density.budget = Budget(deadline.share(0.7))
        fixes.extend(filter(holds, [density.over_its_mass(mass)]))

    with suppress(BadDeclaration):
        guarded(search)
        # A mass with cases may be 0 in some, where dividing by it would only hide the failure.
        if not fixes and mass is not None and not any(isinstance(node, n.Cases) for node in subtrees(mass)):
            guarded(normalise, mass)
    return Repairs(tuple(fixes))


@dataclass
class _DensityRepair:
    """The state of the search for a fix of one density. `at` has parameters at which its mass is not 1."""

    text: str
    scope: Scope
    over: Lines
    mass: n.Expr | None
    at: Point
    budget: Budget
    blind_checks: int = 0

    def _read(self, text: str) -> KernelReading | None:
        """The first well-formed reading of the text as a kernel, if it has one."""
        self.budget.spend_on_reading(text, self.scope)
        try:
            return next(
                (each for each in kernel_readings(text, self.scope, self.over) if isinstance(each.kernel, Kernel)), None
            )
        except InputError:
            return None

    @cached_property
    def reading(self) -> KernelReading:
        if (reading := self._read(self.text)) is None:
            raise Unsupported("the density cannot be read")
        return reading

    @property
    def kernel(self) -> Kernel:
        assert isinstance(self.reading.kernel, Kernel)
        return self.reading.kernel

    @cached_property
    def unfold(self) -> Callable[[n.Expr], n.Expr]:
        assert self.reading.reader is not None
        return self.reading.reader.unfold

    @cached_property
    def search(self) -> FixSearch:
        """The search over the density's edits.

        If the mass is known, its prefilter asks for `edited = density / mass`.
        """
        kernel, reader, text = self.kernel, self.reading.reader, SourceText(self.text)
        assert reader is not None and self.reading.folded is not None
        formulas = [WrittenSide(self.reading.folded, 0), WrittenSide(n.ONE, 1)]
        prefilter = None
        if self.mass is not None:
            givens = Givens((*kernel.givens.variables, *kernel.over), (*kernel.givens.assumptions, *kernel.region))
            normalised = Claim("=", kernel.body, kernel.body / unfold_calls(self.mass), givens)
            prefilter = Prefilter(normalised, self.unfold, None, self.budget)
            prefilter = prefilter if any(probe.fails for probe in prefilter.probes) else None
        context = Context(text, likely_names(formulas, text, reader))
        return FixSearch(formulas, {0: 0.0}, context, prefilter, self._sides_of, self.budget, self._passes_on_grids)

    def _sides_of(self, text: str) -> Edited | None:
        reading = self._read(text)
        return (reading.folded, None) if reading else None

    def _grids_at(self, at: Point | None) -> list[tuple[MassGrid, bool]]:
        """Grids, each with whether the density as written has mass 1 on it."""
        return [
            (grid, grid.has_unit_mass(self.kernel.body)) for grid in grids_for(self.kernel, at, self.budget.deadline)
        ]

    @cached_property
    def grids(self) -> list[tuple[MassGrid, bool]]:
        return self._grids_at(self.at) or self._grids_at(None)

    def _passes_on_grids(self, edited: Edited, edit: Edit | None) -> bool:
        """Whether an edit of the kernel deserves a real integration. `edit` is None for a text that was read again.

        It must give mass 1 on at least half of the grids, and on one where the density as written does not. If there is
        no such grid, the first few edits that change the density pass, and are counted in `blind_checks`.
        """
        # Where the mass is known, the prefilter has already judged an edit that only changes a constant factor.
        in_constant = edit is not None and all(self._is_in_constant(site, new) for site, new in edit.changes)
        if edited[0] is None or (in_constant and self.search.prefilter is not None):
            return False
        try:
            body = self.unfold(edited[0])
        except Unsupported:
            return False
        # One grid may miss a narrow peak or a heavy tail.
        misses, is_mended = 0, False
        for grid, was_one in self.grids:
            self.budget.spend(grid.steps)
            is_one = grid.has_unit_mass(body)
            if not is_one:
                misses += 1
            elif not was_one:
                is_mended = True
            if misses > len(self.grids) // 2:
                return False
        if not all(was_one for _, was_one in self.grids):
            return is_mended
        # The grids see no fault in the density as written, so they cannot see whether it has been mended.
        if edit is not None and self._changes_value(edited):
            self.blind_checks += 1
        return self.blind_checks <= _MOST_BLIND_CHECKS and self._changes_value(edited)

    def _changes_value(self, edited: Edited) -> bool:
        prefilter = self.search.prefilter
        return prefilter is None or prefilter.differs(edited)

    def _is_in_constant(self, site: Site, new: n.Expr) -> bool:
        """Whether the edit multiplies the density by something that is free of its variables."""
        variables = [variable.symbol for variable in self.kernel.over]

        def varies(node: n.Node) -> bool:
            return isinstance(node, n.Expr) and depends_on(self.unfold(node), *variables)

        old = site.node
        if isinstance(new, n.Mul) and new.factors[-1] is old:
            old = new = n.Mul(new.factors[:-1])  # A factor was put in, and only that must be constant.
        below = (*site.ancestors[1:], site.node)
        return not (varies(old) or varies(new)) and all(
            not varies(outer) or _scales_with(outer, inner) for outer, inner in zip(site.ancestors, below, strict=False)
        )

    def over_its_mass(self, mass: n.Expr) -> str:
        """The text of the density with the reciprocal of its mass in front."""
        givens, deadline, text = self.kernel.givens, self.budget.deadline, SourceText(self.text)
        assert self.reading.folded is not None
        factor = tidied(unfold_calls(mass) ** -1, givens, deadline)
        written = f"({typeset(factor)})" if isinstance(factor, n.Add) else typeset(factor)
        whole = text.member(WrittenSide(self.reading.folded, 0).span)
        inside = rf"\left( {text.of(whole)} \right)" if isinstance(self.reading.folded, n.Add) else text.of(whole)
        return patched(self.text, text.replace(whole, rf"{written} \cdot {inside}")[0])


def _scales_with(outer: n.Node, inner: n.Node) -> bool:
    """Whether a constant factor on the child `inner` comes out of `outer` as a constant factor."""
    if isinstance(outer, n.Pow):
        return outer.base is inner and is_scalar(outer) and not free_names(outer.exponent)
    return isinstance(outer, n.Mul) and any(factor is inner and is_scalar(factor) for factor in outer.factors)
