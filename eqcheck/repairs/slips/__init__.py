"""The slips that authors make, each as the edit that undoes it. A cost of 1 is the likeliest slip, a wrong sign."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from eqcheck.repairs.sites import Edit, Site
from eqcheck.repairs.slips import arrangement, parts, symbols
from eqcheck.repairs.terms import Context

Slip = Callable[[Site, Context], Iterator[Edit]]

COMMON: tuple[Slip, ...] = (
    symbols.signs,
    symbols.numbers,
    symbols.names,
    parts.transposes,
    parts.powers,
    symbols.functions,
    parts.extra_parts,
    arrangement.order,
)
RARER: tuple[Slip, ...] = (
    parts.missing_factors,
    parts.missing_ones,
    arrangement.operations,
    arrangement.late_brackets,
    arrangement.needless_brackets,
    arrangement.pulled_out,
)
RARE = 1.6
"""What one of the rarer slips costs at least. Their many edits are not even made while cheaper ones may do."""
