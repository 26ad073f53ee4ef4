"""Derivatives of trees. The algebra reads a `Derivative` node through this package, and simplifies the result."""

from eqcheck.symbolic.calculus.differentials import corners, derivative

__all__ = ["corners", "derivative"]
