"""SymPy's assumptions on a user's symbols and functions. Each is kept as a declaration, or else refused."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import sympy
from sympy.core.assumptions import assumptions
from sympy.core.facts import InconsistentAssumptions

from eqcheck.symbolic.errors import Unsupported

KEPT_FACTS = tuple(
    "complex real imaginary integer even odd zero nonzero positive negative nonnegative nonpositive".split()
)
"""Those that a declaration can state."""


def as_read(item: Any, more: Mapping[str, bool]) -> Any:
    """A dummy with the item's assumptions and `more`. It is real, unless those make it complex or deny that."""
    stated = item.assumptions0 if isinstance(item, sympy.Symbol) else assumptions(item)
    if any(stated.get(fact, value) != value for fact, value in more.items()):
        raise Unsupported(f"the assumptions about {item} contradict each other")
    try:
        read = sympy.Dummy(**{**stated, **more})
    except InconsistentAssumptions:
        raise Unsupported(f"the assumptions about {item} contradict each other") from None
    if read.is_complex is None and read.is_real is None:
        return sympy.Dummy(**read.assumptions0, real=True)
    return read


def refuse_lost_facts(item: Any, read: Any) -> None:
    """Raise `Unsupported` unless SymPy can deduce every assumption of `read` from those that are declared."""
    kept = {fact: True for fact in KEPT_FACTS if getattr(read, f"is_{fact}")}
    if read.is_zero is False:
        kept["zero"] = False
    _refuse_difference(item, read.assumptions0, sympy.Dummy(**kept).assumptions0)


def refuse_special_function(function: Any) -> None:
    """Raise `Unsupported` if more is known of an undefined function, since it is read as any smooth real one."""
    if hasattr(function, "_imp_"):
        raise Unsupported(f"the function {function} is defined by Python code, which eqcheck cannot read")
    read = as_read(sympy.Dummy(**function.default_assumptions), {})
    if read.is_real is None and read.is_complex:
        raise Unsupported(f"no declaration says that {function} is complex")
    _refuse_difference(function, read.assumptions0, sympy.Dummy(real=True).assumptions0)


def _refuse_difference(item: Any, assumed: Mapping[str, bool], declared: Mapping[str, bool]) -> None:
    """Raise `Unsupported`, naming one fact, if `declared` lacks some of what is `assumed`."""
    lost = [fact for fact in sorted(assumed) if declared.get(fact) != assumed[fact]]
    if lost:
        # One assumption implies many, so the strongest is the likeliest to be the user's own.
        fact = max(lost, key=lambda fact: len(sympy.Dummy(**{fact: assumed[fact]}).assumptions0))
        raise Unsupported(f"no declaration says that {item} is {fact if assumed[fact] else 'not ' + fact}")
