"""What quadrature returns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Integral:
    """`value` and `error` are mpmath numbers; `method` says whether `error` is a bound, an estimate or statistical."""

    value: Any
    error: Any
    method: str

    def __float__(self) -> float:
        return float(self.value)
