"""The one place where the recursion of the grammar is closed."""

from __future__ import annotations

from eqcheck.symbolic.meaning import factors, lookup, resolving
from eqcheck.symbolic.meaning.reader import Reader


class BoundReader(Reader):
    """A `Reader` with its three entry points bound to the modules that implement them.

    The functions are assigned and not wrapped, so that a level of nesting costs no further frame of Python's stack.
    """

    factor = factors.factor
    variable_of = resolving.variable_of
    is_known = lookup.is_known
