"""The slips that authors make, each as the edit that undoes it. A cost of 1 is the likeliest slip, a wrong sign."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from eqcheck.repairs.sites import Edit, Site
from eqcheck.repairs.slips import arrangement, parts, symbols
from eqcheck.repairs.terms import Context

_SLIPS: tuple[Callable[[Site, Context], Iterator[Edit]], ...] = (
    symbols.signs,
    symbols.numbers,
    symbols.names,
    parts.transposes,
    parts.powers,
    symbols.functions,
    parts.extra_parts,
    parts.missing_factors,
    parts.missing_ones,
    arrangement.order,
    arrangement.operations,
    arrangement.late_brackets,
    arrangement.needless_brackets,
    arrangement.pulled_out,
)


def edits_at(site: Site, context: Context) -> Iterator[Edit]:
    for slip in _SLIPS:
        yield from (edit for edit in slip(site, context) if edit.wordings)
