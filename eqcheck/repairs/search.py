"""The search for corrections of one step or one density: simple slips first, then fits, brackets and pairs."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice

from eqcheck.numeric.falsifier.rounding import is_decimal
from eqcheck.repairs.brackets import regroupings
from eqcheck.repairs.budget import Budget
from eqcheck.repairs.combining import matched_pairs, near_pairs, repeats
from eqcheck.repairs.fitting import HOLE, FittedTerm, FormulaTable, multiple_of, scaled_product, solve_for_hole
from eqcheck.repairs.likely_terms import likely_exponents, likely_scalars, matrix_products
from eqcheck.repairs.patches import patched
from eqcheck.repairs.prefilter import Prefilter, as_float, needs_closed_form
from eqcheck.repairs.sites import Edit, Site, WrittenSide
from eqcheck.repairs.slips import COMMON, RARE, RARER, Slip
from eqcheck.repairs.slips.arrangement import exchanges
from eqcheck.repairs.slips.parts import times
from eqcheck.repairs.terms import Context, RepairTerm
from eqcheck.repairs.trivial import cancellations
from eqcheck.symbolic.errors import Span
from eqcheck.symbolic.latex.markup import tokenize
from eqcheck.symbolic.latex.surface import parse
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree import nodes as n
from eqcheck.symbolic.tree.shapes import is_scalar, shape

Edited = Sequence[n.Expr | None]
"""The two sides, with None for one that is as written."""

_SIMPLE = 2.0
"""Edits that cost less than this are tried before any fit."""
_FITTED_COST = 1.9
_REGROUPED_COST = 2.6
_LAST_RESORT = 4.0
"""Under a lower ceiling, as after a fix has been found, the slowest stages are left out."""
_INSIDE_INTEGRAL_COST = 1.0
"""An integral is the question, and seldom the slip; and each edit of one needs a new closed form."""
_MOST_SITES = 400
_MOST_FITTED_SITES = 40
_MOST_REGROUPINGS = 60
_DECIMAL = re.compile(r"\d*\.\d+")


@dataclass
class FixSearch:
    """Generates corrected texts, in stages of rising cost and effort.

    `penalties` has the sides that may be edited (0 is the left), each with the extra cost of editing it. `reread` gives
    the sides of a text, or None if it cannot be read as a fix.
    """

    formulas: Sequence[WrittenSide]
    penalties: Mapping[int, float]
    context: Context
    prefilter: Prefilter | None
    reread: Callable[[str], Edited | None]
    budget: Budget
    also_passes: Callable[[Edited, Edit | None], bool] = lambda *_: False
    """A second way to pass, for a density whose kernel is edited."""
    ceiling: float = math.inf
    """Nothing that costs more is of interest any longer."""
    is_editable: Callable[[Span], bool] = lambda _: True
    _measured: list[tuple[Edit, tuple[float, float]]] = field(default_factory=list)
    """The edits that failed alone, with both sides at the first probe, for `matched_pairs`."""

    @cached_property
    def sites(self) -> list[Site]:
        return [site for side in self.penalties for site in self._sites_of(side)]

    def _sites_of(self, side: int) -> list[Site]:
        return [site for site in self.formulas[side].sites if self.is_editable(site.span)][:_MOST_SITES]

    @cached_property
    def formula_table(self) -> FormulaTable:
        assert self.prefilter is not None
        return FormulaTable(
            self.prefilter, likely_scalars(self.formulas, self.context), likely_exponents(self.formulas, self.context)
        )

    @property
    def _first_sides(self) -> list[float]:
        assert self.prefilter is not None
        return list(map(as_float, self.prefilter.probes[0].sides))

    def candidates(self) -> Iterator[tuple[float, str]]:
        """Texts that pass the quick test, with their costs, likeliest first."""
        self.budget.spend(len(self.sites))
        common = self._edits(COMMON)
        if self.prefilter is not None and self.prefilter.operator in ("<", "<=", ">", ">="):
            yield from self._passing_texts(self._sharpest_first(common, self.prefilter))
            return
        yield from self._recomputed_decimals()
        yield from self._passing_texts(_in_cost_range(map(self._penalised, common), 0, RARE))
        if self.ceiling < RARE:
            return
        singles = self._single_edits(common)
        yield from self._passing_texts(_in_cost_range(singles, RARE, _SIMPLE))
        if self.ceiling >= _SIMPLE:
            yield from self._passing_texts(_in_cost_range([*_in_cost_range(singles, _SIMPLE), *self._fitted()], 0))
        last_resorts: tuple[Callable[[], Iterator[tuple[float, str]]], ...] = (
            lambda: self._passing_texts(self._missing_products()),
            self._regrouped,
            lambda: self._passing_texts(matched_pairs(self._measured, self._first_sides) if self._measured else ()),
            lambda: self._passing_texts(near_pairs(singles)),
        )
        for stage in last_resorts:
            if self.ceiling >= _LAST_RESORT:
                yield from stage()

    def _sharpest_first(self, common: Sequence[Edit], prefilter: Prefilter) -> list[Edit]:
        """The simple edits that make an inequality true. Many do, and the one that leaves it sharpest says most."""
        simple = _in_cost_range(self._single_edits(common), 0, _SIMPLE)
        ranked = [
            replace(edit, cost=edit.cost / 10 + prefilter.slack(self._edited(edit)))
            for edit in simple
            if self._passes(edit)
        ]
        return sorted(ranked, key=lambda edit: edit.cost)

    def _recomputed_decimals(self) -> Iterator[tuple[float, str]]:
        """Texts in which a side that is a decimal has the right digits. Being rounded, they bypass the prefilter."""
        for site in self.sites:
            formula, text = self.formulas[site.side], self.context.text
            if self.prefilter and isinstance(site.node, n.Number) and site.node.places and is_decimal(formula.tree):
                values = solve_for_hole(self.prefilter, site.side, formula.edited({id(site.node): HOLE})) or ()
                digits = {f"{abs(value):.{site.node.places}f}" for value in values if value * site.node.value > 0}
                if len(digits) == 1:
                    wording = text.replace(site.span, _DECIMAL.sub(digits.pop(), text.of(site.span)))[0]
                    yield 1 + self.penalties[site.side], patched(text.source, wording)

    def _edits(self, slips: Sequence[Slip]) -> list[Edit]:
        """The edits that these slips suggest at every site, except an O(...) term and the nodes that contain it."""
        remainders = [site for site in self.sites if isinstance(site.node, n.BigO)]
        holders = {id(node) for site in remainders for node in (site.node, *site.ancestors)}
        edits: list[Edit] = []
        for site in (site for site in self.sites if id(site.node) not in holders):
            self.budget.deadline.check()
            edits += (edit for slip in slips for edit in slip(site, self.context) if edit.wordings)
        return edits

    def _single_edits(self, common: Sequence[Edit]) -> list[Edit]:
        """The common edits, with the rarer, the repeated and the exchanges: all that undo one slip, cheapest first."""
        edits = [*common, *self._edits(RARER)]
        edits += list(repeats(edits))
        for side in self.penalties:
            edits += exchanges(self._sites_of(side), self.context.text)
        return _in_cost_range(map(self._penalised, edits), 0)

    def _penalised(self, edit: Edit) -> Edit:
        site = edit.changes[0][0]
        penalty = self.penalties[site.side] + (_INSIDE_INTEGRAL_COST if self._is_integrated(site) else 0.0)
        return replace(edit, cost=edit.cost + penalty) if penalty else edit

    @staticmethod
    def _is_integrated(site: Site) -> bool:
        return any(map(needs_closed_form, site.ancestors))

    def _edited(self, edit: Edit) -> Edited:
        changes = {id(site.node): new for site, new in edit.changes}
        sides = {site.side for site, _ in edit.changes}
        return [self.formulas[side].edited(changes) if side in sides else None for side in (0, 1)]

    def _passes(self, edit: Edit) -> bool:
        """Whether the edited tree passes the quick test and is not degenerate. A failure is kept in `_measured`."""
        edited, record = self._edited(edit), list[tuple[float, float]]()
        passes = self.prefilter is not None and self.prefilter.passes(edited, record)
        if not passes and record and len(edit.changes) == 1:
            self._measured.append((edit, record[0]))
        return (passes or self.also_passes(edited, edit)) and not self._is_degenerate(edit)

    def _is_degenerate(self, edit: Edit) -> bool:
        """Whether it makes a part cancel or vanish, which mends nothing: it only hides that part."""
        changes = {id(site.node): new for site, new in edit.changes}
        for site, _ in edit.changes:
            formula = self.formulas[site.side]
            for old in (*(node for node in site.ancestors if isinstance(node, n.Add | n.Mul)), site.node):
                new = formula.edited(changes, below=old)
                if cancellations(new) > cancellations(old) and changes[id(site.node)] != -site.node:
                    return True
                if not edit.drops and not build.is_zero(new) and self._vanishes(old, new, site.side):
                    return True
        return False

    def _vanishes(self, old: n.Expr, new: n.Expr, side: int) -> bool:
        """Whether the edit turns a part into 0, although the other side is not 0."""
        prefilter = self.prefilter
        return (
            prefilter is not None
            and prefilter.is_zero(new)
            and not (prefilter.is_zero(old) or prefilter.vanishes(1 - side))
        )

    def _passing_texts(self, edits: Iterable[Edit]) -> Iterator[tuple[float, str]]:
        """For each edit that passes, its cost and the first wording that still passes when it is read again.

        Until a fix is known, a stage spends only half of the remaining steps, to leave some for those after it.
        """
        reserve = self.budget.steps / 2 if self.ceiling == math.inf else 0
        for edit in edits:
            if edit.cost > self.ceiling or (self.budget.steps < reserve and self.ceiling == math.inf):
                return
            if self._passes(edit):
                texts = dict.fromkeys(patched(self.context.text.source, wording) for wording in edit.wordings)
                if (text := next(filter(self._reads_as_a_fix, texts), None)) is not None:
                    yield edit.cost, text

    def _reads_as_a_fix(self, text: str) -> bool:
        sides = None if self.context.text.has_new_blemish(text) else self.reread(text)
        if sides is None:
            return False
        return (self.prefilter is not None and self.prefilter.passes(sides)) or self.also_passes(sides, None)

    def _fitted(self) -> Iterator[Edit]:
        """Edits that put in a factor or a term which was solved for from the values at the probes."""
        if self.prefilter is None:
            return
        # What one whole side lacks, the other has too much of, so only the likelier of them is fitted as a whole.
        likelier = min(self.penalties, key=self.penalties.__getitem__)
        # But if that side is 0, no factor on it can help, so the other is fitted too.
        terms = [
            site
            for site in self.sites
            if site.is_term and (site.parent or site.side == likelier or self.prefilter.vanishes(likelier))
        ]
        nonzero_terms = [site for site in terms if not build.is_zero(site.node)]
        zero_sides = [site for site in self.sites if site.node == n.ZERO and site.parent is None]
        for site in sorted(nonzero_terms, key=lambda site: len(site.ancestors))[:_MOST_FITTED_SITES] + zero_sides:
            yield from map(self._penalised, self._fitted_at_term(site))
        # A sum in brackets is a factor, and no term, but it may lack a term too.
        bracketed_sums = [site for site in self.sites if isinstance(site.node, n.Add) and not site.is_term]
        for site in bracketed_sums[:_MOST_FITTED_SITES]:
            if is_scalar(site.node) and not site.is_index:
                for fit in self._fits(site, site.node + HOLE):
                    yield self._penalised(self._with_term(site, fit))

    def _fitted_at_term(self, site: Site) -> Iterator[Edit]:
        """The term times a fitted scalar, or plus one (times the identity, beside a square matrix)."""
        for fit in self._fits(site, HOLE * site.node):
            # A fraction is put before the fraction, and not into its denominator.
            if fit.term.node != n.ONE and not (site.is_inverted and r"\frac" in fit.term.text):
                yield self._with_factor(site, fit)
        rows, columns = shape(site.node)
        if rows == columns and not isinstance(site.parent, n.Add):
            for fit in self._fits(site, site.node + build.mul(HOLE, build.identity(rows))):
                yield self._with_term(site, fit)

    def _fits(self, site: Site, holed: n.Expr) -> list[FittedTerm]:
        """Formulas for `HOLE` that make the sides agree, with `holed` in place of the site's node."""
        assert self.prefilter is not None
        if self._is_integrated(site):
            return []
        values = solve_for_hole(self.prefilter, site.side, self.formulas[site.side].edited({id(site.node): holed}))
        return self.formula_table.formulas(values) if values else []

    def _with_factor(self, site: Site, fit: FittedTerm) -> Edit:
        """The edit that multiplies the site by the fit.

        A negative factor flips the sign in front, where there is one.
        """
        cost, text = _FITTED_COST + fit.cost + len(site.ancestors) / 50, self.context.text
        if isinstance(site.node, n.Number) and isinstance(fit.term.node, n.Number):
            return self._renumbered(cost, site, build.mul(site.node, fit.term.node))
        if not fit.term.text.startswith("-"):
            return times(cost, site, fit.term, text)
        bracketed = times(cost, site, RepairTerm(fit.term.node, f"({fit.term.text})"), text).wordings
        unbracketed = text.multiply(site.span, fit.term.text, is_sum=isinstance(site.node, n.Add))[:1]
        if text.unsigned(site.span)[0]:
            size = text.multiply(site.span, fit.term.text[1:], is_sum=isinstance(site.node, n.Add))[0]
            unbracketed = [(*text.flip_sign(site.span)[0], *size)]
        elif site.parent is not None:
            unbracketed = []
        return Edit.at(cost, site, fit.term.node * site.node, [*unbracketed, *bracketed])

    def _renumbered(self, cost: float, site: Site, number: n.Expr) -> Edit:
        assert isinstance(number, n.Number)
        return Edit.at(cost - 0.1, site, number, self.context.text.renumber(site.span, number.value))

    def _with_term(self, site: Site, fit: FittedTerm) -> Edit:
        """The edit that adds the fit to the site, as a multiple of `I` if the site is a matrix."""
        cost, text, term = _FITTED_COST + 0.1 + fit.cost + len(site.ancestors) / 50, self.context.text, fit.term
        if isinstance(site.node, n.Number) and isinstance(term.node, n.Number):
            return self._renumbered(cost, site, build.add(site.node, term.node))
        if not is_scalar(site.node):
            coefficient = f"({term.text})" if isinstance(term.node, n.Add) else term.text
            written = {"1": "I", "-1": "-I"}.get(term.text, f"{coefficient} I")
            term = RepairTerm(term.node * n.Identity(shape(site.node)[0]), written)
        return Edit.at(cost, site, site.node + term.node, text.add_term(site.span, term.text))

    def _missing_products(self) -> Iterator[Edit]:
        """A whole term, made of a few of the claim's vectors and matrices, that one side lacks."""
        if self.prefilter is None or self.prefilter.operator != "=":
            return
        roots = [self.formulas[side].sites[0] for side in self.penalties if self.formulas[side].tree.span]
        for word in matrix_products(self.context, shape(self.prefilter.claim.left)) if roots else ():
            if (scale := multiple_of(self.prefilter, word)) is not None:
                # It belongs on the side where it comes with a plus, if that side may be edited.
                for site in sorted(roots, key=lambda site: (scale > 0) != site.side):
                    term = scaled_product(scale if site.side else -scale, word)
                    new = term.node if site.node == n.ZERO else site.node + term.node
                    yield Edit.at(_REGROUPED_COST, site, new, self.context.text.add_term(site.span, term.text))

    def _regrouped(self) -> Iterator[tuple[float, str]]:
        """The first text with other brackets that passes.

        Each must be read again, so only part of the budget is spent.
        """
        source, reserve = self.context.text.source, self.budget.steps * 0.6
        for side in sorted(self.penalties, key=self.penalties.__getitem__):
            start, end = self.context.text.member(self.formulas[side].span)
            items = parse(
                [token for token in tokenize(source) if start <= token.span.start <= token.span.end <= end], source
            )
            for wording in islice(regroupings(items, source), _MOST_REGROUPINGS):
                if self.budget.steps < reserve:
                    return
                if self._reads_as_a_fix(text := patched(source, wording)):
                    yield _REGROUPED_COST, text
                    return


def _in_cost_range(edits: Iterable[Edit], least: float, below: float = math.inf) -> list[Edit]:
    """The edits with `least <= cost < below`, cheapest first."""
    return sorted((edit for edit in edits if least <= edit.cost < below), key=lambda edit: edit.cost)
