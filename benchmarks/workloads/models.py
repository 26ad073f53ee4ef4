"""The missing-data posterior, and the derivations that ship with eqcheck."""

from __future__ import annotations

from functools import partial
from typing import Any

from workloads.documents import counts
from workloads.model import Job, Workload


def _data(rows: int, variables: int, patterns: int) -> Any:
    from missing_data import scattered, table

    return table(rows, scattered(variables, patterns), seed=7)


def update(rows: int) -> Job:
    import pandas

    from eqcheck.derivations import missing

    data = _data(rows, 8, 40)

    def by_pandas() -> str:
        frame = pandas.DataFrame(data)
        groups = frame.groupby([frame[column].isna() for column in frame])
        return f"{len([(group.mean(), group.cov()) for _, group in groups])} patterns"

    return Job(lambda: f"{len(missing.posterior(data).factors)} patterns", peer=by_pandas)


def constant(variables: int, patterns: int, digits: int | None, rows: int) -> Job:
    from eqcheck.derivations import missing

    data = _data(rows, variables, patterns)
    return Job(lambda: f"error {float(missing.posterior(data).log_constant(digits).error):.0e}")


def draws(count: int) -> Job:
    from eqcheck.derivations import missing

    data = _data(300, 5, 12)
    return Job(lambda: f"{len(missing.posterior(data).sample(count, seed=0)[0]):,} draws")


def derivation(name: str, _: int) -> Job:
    def run() -> str:
        from eqcheck.derivations import derive

        return counts(derive(name))

    return Job(run, ["derive", name])


WORKLOADS = (
    Workload("missing, update of 8 variables", update, 100_000, "rows", "pandas", 200, python_only=True),
    Workload(
        "missing, constant of 2 to 30 digits", partial(constant, 2, 3, 30), 200, "rows", warm_up=40, python_only=True
    ),
    Workload(
        "missing, constant of 5 by sampling", partial(constant, 5, 12, None), 300, "rows", warm_up=200, python_only=True
    ),
    Workload("missing, draws of 5", draws, 1000, "draws", warm_up=10, python_only=True),
    Workload("derive, kadane-trader", partial(derivation, "kadane-trader")),
    Workload("derive, little-rubin", partial(derivation, "little-rubin")),
)
