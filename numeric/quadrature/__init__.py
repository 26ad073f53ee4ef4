"""Integrals and infinite sums, to a stated number of digits. `docs/quadrature.md` describes the method.

`driver` is the entry point. `pieces` takes a region apart with `regions/`, and hands each part to `rules/` or `sums/`.
Those evaluate the kernel through `program/`. These words are used throughout:

- An *e-fold* is a factor of e, the unit of natural logarithms. Most sizes are held as logarithms.
- A *depth* is a relative tolerance in e-folds: depth d allows an error of exp(-d), so 30 digits are a depth of 69.
- The *mass* is the integral of the absolute value. Tolerances are relative to it.
- A *floor* is the logarithm of the size below which a contribution is negligible.
- A *shift* is the logarithm of a factor that is taken out of all values, to keep them in the range of float64.
- A *chart* is a region in coordinates in which it is all of R^n.
"""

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
