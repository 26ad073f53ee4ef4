"""Integrals and infinite sums, to a stated number of digits. `docs/quadrature.md` describes the method."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from eqcheck.numeric.quadrature.result import Integral

if TYPE_CHECKING:
    from eqcheck.numeric.quadrature.driver import integrate

__all__ = ["Integral", "integrate"]


def __getattr__(name: str) -> Any:
    # `Integral` alone must not cost the import of NumPy.
    if name != "integrate":
        raise AttributeError(name)
    from eqcheck.numeric.quadrature.driver import integrate

    return integrate
