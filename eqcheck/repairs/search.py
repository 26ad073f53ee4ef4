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
from eqcheck.repairs.fitting import HOLE, FittedTerm, FormulaTable, multiple_of, needed, scaled_product
from eqcheck.repairs.scales import Scales, as_float, needs_closed_form
from eqcheck.repairs.sites import Edit, Site, WrittenSide
from eqcheck.repairs.slips import COMMON, RARE, RARER, Slip
from eqcheck.repairs.slips.arrangement import exchanges
from eqcheck.repairs.slips.parts import times
from eqcheck.repairs.terms import Context, RepairTerm
from eqcheck.repairs.trivial import cancellations
from eqcheck.repairs.vocabulary import exponents_in, products_of, scalars_in
from eqcheck.repairs.wording import patched
from eqcheck.symbolic.errors import Span
from eqcheck.symbolic.latex.markup import tokenize
from eqcheck.symbolic.latex.surface import parse
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree import nodes as n
from eqcheck.symbolic.tree.shapes import is_scalar, shape

Edited = Sequence[n.Expr | None]
"""The two sides, with None for one that is as written."""

_SIMPLE = 2.0
_FITTED = 1.9
_REGROUPED = 2.6
_LAST_RESORT = 4.0
"""Under a lower ceiling, as after a fix has been found, the slowest stages are left out."""
_INTEGRATED = 1.0
"""An integral is the question, and seldom the slip; and each edit of one needs a new closed form."""
_MOST_SITES = 400
_MOST_FITTED_SITES = 40
_MOST_REGROUPINGS = 60
_DECIMAL = re.compile(r"\d*\.\d+")


@dataclass
class FixSearch:
    """`penalties` has the sides that may be edited. `reread` gives the sides of a text, or None if it has no sense."""

    formulas: Sequence[WrittenSide]
    penalties: Mapping[int, float]
    context: Context
    scales: Scales | None
    reread: Callable[[str], Edited | None]
    budget: Budget
    also_passes: Callable[[Edited, Edit | None], bool] = lambda *_: False
    """A second way to pass, for a density whose kernel is edited."""
    ceiling: float = math.inf
    """Nothing that costs more is of interest any longer."""
    is_editable: Callable[[Span], bool] = lambda _: True
    _measured: list[tuple[Edit, tuple[float, float]]] = field(default_factory=list)

    @cached_property
    def sites(self) -> list[Site]:
        return [site for side in self.penalties for site in self._sites_of(side)]

    def _sites_of(self, side: int) -> list[Site]:
        return [site for site in self.formulas[side].sites if self.is_editable(site.span)][:_MOST_SITES]

    @cached_property
    def vocabulary(self) -> FormulaTable:
        assert self.scales is not None
        return FormulaTable(
            self.scales, scalars_in(self.formulas, self.context), exponents_in(self.formulas, self.context)
        )

    @property
    def _first_sides(self) -> list[float]:
        assert self.scales is not None
        return list(map(as_float, self.scales.probes[0].sides))

    def candidates(self) -> Iterator[tuple[float, str]]:
        """Texts that pass the quick test, with their costs, likeliest first."""
        self.budget.spend(len(self.sites))
        common = self._edits(COMMON)
        if self.scales is not None and self.scales.operator in ("<", "<=", ">", ">="):
            # Many edits make an inequality true. The one that leaves it sharpest says most.
            scales, simple = self.scales, _costing(self._singles(common), 0, _SIMPLE)
            slack = {id(edit): scales.slack(self._edited(edit)) for edit in simple if self._passes(edit)}
            ranked = [replace(edit, cost=edit.cost / 10 + slack[id(edit)]) for edit in simple if id(edit) in slack]
            yield from self._worded(sorted(ranked, key=lambda edit: edit.cost))
            return
        yield from self._recomputed()
        yield from self._worded(_costing(map(self._penalised, common), 0, RARE))
        if self.ceiling < RARE:
            return
        singles = self._singles(common)
        yield from self._worded(_costing(singles, RARE, _SIMPLE))
        if self.ceiling >= _SIMPLE:
            yield from self._worded(_costing([*_costing(singles, _SIMPLE), *self._fitted()], 0))
        last_resorts: tuple[Callable[[], Iterator[tuple[float, str]]], ...] = (
            lambda: self._worded(self._missing_products()),
            self._regrouped,
            lambda: self._worded(matched_pairs(self._measured, self._first_sides) if self._measured else ()),
            lambda: self._worded(near_pairs(singles)),
        )
        for stage in last_resorts:
            if self.ceiling >= _LAST_RESORT:
                yield from stage()

    def _recomputed(self) -> Iterator[tuple[float, str]]:
        """A side that is a decimal, with the right digits. Rounded, they would not pass the quick test."""
        for site in self.sites:
            formula, text = self.formulas[site.side], self.context.text
            if self.scales and isinstance(site.node, n.Number) and site.node.places and is_decimal(formula.tree):
                values = needed(self.scales, site.side, formula.edited({id(site.node): HOLE})) or ()
                digits = {f"{abs(value):.{site.node.places}f}" for value in values if value * site.node.value > 0}
                if len(digits) == 1:
                    wording = text.replace(site.span, _DECIMAL.sub(digits.pop(), text.of(site.span)))[0]
                    yield 1 + self.penalties[site.side], patched(text.source, wording)

    def _edits(self, slips: Sequence[Slip]) -> list[Edit]:
        """What holds an O(...) term is left alone, though its other parts are not."""
        remainders = [site for site in self.sites if isinstance(site.node, n.BigO)]
        holders = {id(node) for site in remainders for node in (site.node, *site.above)}
        edits: list[Edit] = []
        for site in (site for site in self.sites if id(site.node) not in holders):
            self.budget.deadline.check()
            edits += (edit for slip in slips for edit in slip(site, self.context) if edit.wordings)
        return edits

    def _singles(self, common: Sequence[Edit]) -> list[Edit]:
        edits = [*common, *self._edits(RARER)]
        edits += list(repeats(edits))
        for side in self.penalties:
            edits += exchanges(self._sites_of(side), self.context.text)
        return _costing(map(self._penalised, edits), 0)

    def _penalised(self, edit: Edit) -> Edit:
        site = edit.changes[0][0]
        penalty = self.penalties[site.side] + _INTEGRATED * self._is_integrated(site)
        return replace(edit, cost=edit.cost + penalty) if penalty else edit

    @staticmethod
    def _is_integrated(site: Site) -> bool:
        return any(map(needs_closed_form, site.above))

    def _edited(self, edit: Edit) -> Edited:
        changes = {id(site.node): new for site, new in edit.changes}
        sides = {site.side for site, _ in edit.changes}
        return [self.formulas[side].edited(changes) if side in sides else None for side in (0, 1)]

    def _passes(self, edit: Edit) -> bool:
        edited, record = self._edited(edit), list[tuple[float, float]]()
        passes = self.scales is not None and self.scales.passes(edited, record)
        if not passes and record and len(edit.changes) == 1:
            self._measured.append((edit, record[0]))
        return (passes or self.also_passes(edited, edit)) and not self._is_degenerate(edit)

    def _is_degenerate(self, edit: Edit) -> bool:
        """Whether it makes a part cancel or vanish, which mends nothing: it only hides that part."""
        changes = {id(site.node): new for site, new in edit.changes}
        for site, _ in edit.changes:
            formula = self.formulas[site.side]
            for old in (*(node for node in site.above if isinstance(node, n.Add | n.Mul)), site.node):
                new = formula.edited(changes, below=old)
                if cancellations(new) > cancellations(old) and changes[id(site.node)] != -site.node:
                    return True
                if not edit.drops and not build.is_zero(new) and self._vanishes(old, new, site.side):
                    return True
        return False

    def _vanishes(self, old: n.Expr, new: n.Expr, side: int) -> bool:
        scales = self.scales
        return scales is not None and scales.is_zero(new) and not (scales.is_zero(old) or scales.vanishes(1 - side))

    def _worded(self, edits: Iterable[Edit]) -> Iterator[tuple[float, str]]:
        """Each stage leaves some steps for those after it."""
        reserve = self.budget.steps / 2 if self.ceiling == math.inf else 0
        for edit in edits:
            if edit.cost > self.ceiling or (self.budget.steps < reserve and self.ceiling == math.inf):
                return
            if self._passes(edit):
                texts = dict.fromkeys(patched(self.context.text.source, wording) for wording in edit.wordings)
                if (text := next(filter(self._reads_as_a_fix, texts), None)) is not None:
                    yield edit.cost, text

    def _reads_as_a_fix(self, text: str) -> bool:
        sides = None if self.context.text.is_spoiled_in(text) else self.reread(text)
        if sides is None:
            return False
        return (self.scales is not None and self.scales.passes(sides)) or self.also_passes(sides, None)

    def _fitted(self) -> Iterator[Edit]:
        if self.scales is None:
            return
        # What one whole side lacks, the other has too much of, so only the likelier of them is fitted as a whole.
        likelier = min(self.penalties, key=self.penalties.__getitem__)
        terms = [
            site
            for site in self.sites
            if site.is_term and (site.parent or site.side == likelier or self.scales.vanishes(likelier))
        ]
        places = [site for site in terms if not build.is_zero(site.node)]
        zeros = [site for site in self.sites if site.node == n.ZERO and site.parent is None]
        for site in sorted(places, key=lambda site: len(site.above))[:_MOST_FITTED_SITES] + zeros:
            for fit in self._fits(site, HOLE * site.node):
                # A fraction is put before the fraction, and not into its denominator.
                if fit.term.node != n.ONE and not (site.is_inverted and r"\frac" in fit.term.text):
                    yield self._penalised(self._scaled(site, fit))
            rows, columns = shape(site.node)
            if rows == columns and not isinstance(site.parent, n.Add):
                for fit in self._fits(site, site.node + build.mul(HOLE, build.identity(rows))):
                    yield self._penalised(self._extended(site, fit))
        # A sum in brackets is a factor, and no term, but it may lack a term too.
        for site in [site for site in self.sites if isinstance(site.node, n.Add) and not site.is_term][
            :_MOST_FITTED_SITES
        ]:
            for fit in self._fits(site, site.node + HOLE) if is_scalar(site.node) and not site.is_index else ():
                yield self._penalised(self._extended(site, fit))

    def _fits(self, site: Site, holed: n.Expr) -> list[FittedTerm]:
        assert self.scales is not None
        if self._is_integrated(site):
            return []
        values = needed(self.scales, site.side, self.formulas[site.side].edited({id(site.node): holed}))
        return self.vocabulary.formulas(values) if values else []

    def _scaled(self, site: Site, fit: FittedTerm) -> Edit:
        cost, text = _FITTED + fit.cost + len(site.above) / 50, self.context.text
        if isinstance(site.node, n.Number) and isinstance(fit.term.node, n.Number):
            return self._renumbered(cost, site, build.mul(site.node, fit.term.node))
        if not fit.term.text.startswith("-"):
            return times(cost, site, fit.term, text)
        wordings = times(cost, site, RepairTerm(fit.term.node, f"({fit.term.text})"), text).wordings
        bare = text.multiply(site.span, fit.term.text, is_sum=isinstance(site.node, n.Add))[:1]
        if text.unsigned(site.span)[0]:
            size = text.multiply(site.span, fit.term.text[1:], is_sum=isinstance(site.node, n.Add))[0]
            bare = [(*text.flip_sign(site.span)[0], *size)]
        elif site.parent is not None:
            bare = []
        return Edit.at(cost, site, fit.term.node * site.node, [*bare, *wordings])

    def _renumbered(self, cost: float, site: Site, number: n.Expr) -> Edit:
        assert isinstance(number, n.Number)
        return Edit.at(cost - 0.1, site, number, self.context.text.renumber(site.span, number.value))

    def _extended(self, site: Site, fit: FittedTerm) -> Edit:
        cost, text, term = _FITTED + 0.1 + fit.cost + len(site.above) / 50, self.context.text, fit.term
        if isinstance(site.node, n.Number) and isinstance(term.node, n.Number):
            return self._renumbered(cost, site, build.add(site.node, term.node))
        if not is_scalar(site.node):
            written = {"1": "I", "-1": "-I"}.get(
                term.text, f"({term.text}) I" if isinstance(term.node, n.Add) else f"{term.text} I"
            )
            term = RepairTerm(term.node * n.Identity(shape(site.node)[0]), written)
        return Edit.at(cost, site, site.node + term.node, text.add_term(site.span, term.text))

    def _missing_products(self) -> Iterator[Edit]:
        """A whole term, made of a few of the claim's vectors and matrices, that one side lacks."""
        if self.scales is None or self.scales.operator != "=":
            return
        roots = [self.formulas[side].sites[0] for side in self.penalties if self.formulas[side].tree.span]
        for word in products_of(self.context, shape(self.scales.claim.left)) if roots else ():
            if (scale := multiple_of(self.scales, word)) is not None:
                # It belongs on the side where it comes with a plus, if that side may be edited.
                for site in sorted(roots, key=lambda site: (scale > 0) != site.side):
                    term = scaled_product(scale if site.side else -scale, word)
                    new = term.node if site.node == n.ZERO else site.node + term.node
                    yield Edit.at(_REGROUPED, site, new, self.context.text.add_term(site.span, term.text))

    def _regrouped(self) -> Iterator[tuple[float, str]]:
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
                    yield _REGROUPED, text
                    return


def _costing(edits: Iterable[Edit], least: float, below: float = math.inf) -> list[Edit]:
    """Cheapest first."""
    return sorted((edit for edit in edits if least <= edit.cost < below), key=lambda edit: edit.cost)
