"""What one case came to."""

from typing import NamedTuple

SECONDS = 60
"""Generous, so that a busy machine gives the same outcomes as a quiet one."""


class Finding(NamedTuple):
    case: str
    outcome: str
    disagreement: str = ""
