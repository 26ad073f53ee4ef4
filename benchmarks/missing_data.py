"""Times `eqcheck.derivations.missing`: `python benchmarks/missing_data.py`."""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable
from typing import Any

import numpy

from eqcheck.derivations import missing


def table(rows: int, patterns: list[tuple[int, ...]], seed: int = 0) -> Any:
    """Correlated normal rows, which take the patterns in turn."""
    generator, size = numpy.random.default_rng(seed), len(patterns[0])
    values = generator.normal(size=(rows, size)) @ (numpy.eye(size) + 0.3 * generator.normal(size=(size, size)))
    return numpy.where(numpy.resize(patterns, (rows, size)), 10 + values, numpy.nan)


def scattered(size: int, count: int) -> list[tuple[int, ...]]:
    """So many different patterns, with each value missing one time in four; a third of the rows are complete."""
    generator = numpy.random.default_rng(1)
    found = {(1,) * size: None}
    while len(found) < count:
        if any(pattern := tuple((generator.random(size) > 0.25).astype(int).tolist())):
            found[pattern] = None
    return [*found, *[(1,) * size] * (count // 2)]


def timed(title: str, run: Callable[[], object]) -> None:
    started, cpu = time.perf_counter(), time.process_time()
    result = run()
    shown = f"{float(result.value):.4f} ± {float(result.error):.1g}" if hasattr(result, "error") else ""
    print(f"{title:58}{time.perf_counter() - started:7.2f} s ({time.process_time() - cpu:5.2f} s of CPU)  {shown}")


def main() -> None:
    two, three = ([p for p in itertools.product((1, 0), repeat=size) if any(p)] for size in (2, 3))
    nested = [(1,) * kept + (0,) * (50 - kept) for kept in range(50, 0, -5)]
    missing.posterior(table(30, two)).log_constant()
    million = table(10**6, scattered(10, 90))
    timed("update: a million rows, p = 10, 90 patterns", lambda: missing.posterior(million))
    for title, data, digits in (
        ("constant: p = 50, nested, 30 digits", table(1000, nested), 30),
        ("constant: p = 2, not nested, 30 digits", table(60, two, 1), 30),
        ("constant: p = 2, a million rows, 30 digits", table(10**6, two), 30),
        ("constant: p = 3, every pattern, 8 digits", table(210, three), 8),
        ("constant: p = 6, 30 patterns, by sampling", table(300, scattered(6, 30)), None),
        ("constant: p = 10, 90 patterns, 400 rows, by sampling", table(400, scattered(10, 90)), None),
        ("constant: p = 10, 90 patterns, a million rows, by sampling", million, None),
    ):
        posterior = missing.posterior(data)
        timed(title, lambda posterior=posterior, digits=digits: posterior.log_constant(digits))
    timed("1,000 draws: p = 10, 90 patterns", lambda: missing.posterior(table(400, scattered(10, 90))).sample(1000, 0))


if __name__ == "__main__":
    main()
