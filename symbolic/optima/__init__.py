"""Global maxima and minima in closed form. `docs/optima.md` describes the method."""

from eqcheck.symbolic.optima.profile import eliminate

__all__ = ["eliminate"]
