"""The table of integrals and sums. A row for a scalar needs no code: it is matched by its kernel's canonical form."""

from eqcheck.symbolic.integration.rules import arrays, bounded, series, unbounded
from eqcheck.symbolic.integration.rules.row import Rule

INTEGRALS: dict[int, tuple[Rule, ...]] = {
    0: bounded.RULES,
    1: (*unbounded.HALF_LINE, *unbounded.TAILS),
    2: unbounded.LINE,
}
"""By the number of infinite ends, in the order tried."""
SUMS: dict[int, tuple[Rule, ...]] = {0: series.FINITE, 1: series.INFINITE, 2: series.TWO_SIDED}
RULES = (*(rule for table in (INTEGRALS, SUMS) for rules in table.values() for rule in rules), *arrays.RULES)

__all__ = ["INTEGRALS", "RULES", "SUMS", "Rule"]
