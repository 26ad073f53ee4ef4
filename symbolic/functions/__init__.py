"""The one table of functions. A row has a function's spellings, shape, values, derivatives and SymPy form."""

from eqcheck.symbolic.functions import elementary, matrices, special
from eqcheck.symbolic.functions.row import Function

FUNCTIONS: dict[str, Function] = {row.name: row for row in (*elementary.ROWS, *special.ROWS, *matrices.ROWS)}

__all__ = ["FUNCTIONS", "Function"]
