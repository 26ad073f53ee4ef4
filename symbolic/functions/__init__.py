"""The one table of functions. A row has all that is known of a function in general, and how each library spells it."""

from eqcheck.symbolic.functions import elementary, matrices, special
from eqcheck.symbolic.functions.row import Function

FUNCTIONS: dict[str, Function] = {row.name: row for row in (*elementary.ROWS, *special.ROWS, *matrices.ROWS)}

__all__ = ["FUNCTIONS", "Function"]
