"""Declarations as written: their syntax, and the scope that finds them by name. `meaning` gives them their trees."""

from eqcheck.symbolic.declarations.scope import Scope, declare

__all__ = ["Scope", "declare"]
