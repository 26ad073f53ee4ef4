"""A workload makes jobs of any size, and a job is the same work through each interface."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Job:
    """It runs in a folder of its own, where it may write its input."""

    python: Callable[[], str] | None = None
    """Does the work, and says how it came out."""
    command: Sequence[str] = ()
    """The arguments of `eqcheck`."""
    pytest: Sequence[str] = ()
    """The arguments of `pytest --eqcheck`."""
    status: int = 0
    """The exit status that is right for both."""
    peer: Callable[[], str] | None = None


@dataclass(frozen=True)
class Workload:
    name: str
    """The feature, and after a comma the case. The cases of a feature run in order, and share a cache."""
    job: Callable[[int], Job]
    size: int = 1
    unit: str = ""
    """With a unit, it also runs at ten times the size."""
    peer: str = ""
    warm_up: int = 0
    """The size of an untimed job that first loads the libraries, in Python and for the peer."""
    python_only: bool = False
    """Then only the child makes the job, which may hold much data."""

    @property
    def feature(self) -> str:
        return self.name.partition(",")[0]

    @property
    def sizes(self) -> tuple[int, ...]:
        return (self.size, 10 * self.size) if self.unit else (self.size,)


def repeated(option: str, values: Sequence[str]) -> list[str]:
    return [word for value in values for word in (option, value)]


def numbers(count: int) -> range:
    """Each size has its own constants, so that a warm-up leaves no part of the answer in a cache."""
    return range(count + 1, 2 * count + 1)
