"""Does the true error ever exceed the stated one? Run as `python benchmarks/quadrature_honesty.py [COUNT [FIRST]]`."""

from __future__ import annotations

import sys
import time
from collections import Counter
from pathlib import Path

import eqcheck

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.known_integrals import FAMILIES, Case, draw_case, mp

OUTCOMES = ("honest", "declined", "wrong")


def outcome(case: Case) -> tuple[str, str]:
    try:
        found = eqcheck.quadrature(case.family.kernel, case.family.over, case.let, case.at, case.digits, timeout=20)
    except eqcheck.NotConverged as error:
        return "declined", str(error)
    except eqcheck.Error as error:
        return "wrong", str(error)
    miss = abs(case.value - found.value)
    honest = miss <= found.error <= abs(case.value) * mp.mpf(10) ** -case.digits
    return "honest" if honest else "wrong", f"off by {mp.nstr(miss, 3)}, stated {mp.nstr(found.error, 3)}"


def main(count: int = 2000, first: int = 0) -> int:
    tally: Counter[tuple[str, str]] = Counter()
    seconds: Counter[str] = Counter()
    for seed in range(first, first + count):
        case, start = draw_case(seed), time.process_time()
        verdict, detail = outcome(case)
        tally[case.family.name, verdict] += 1
        seconds[case.family.name] += time.process_time() - start
        if verdict != "honest":
            at = ", ".join(f"{name}={float(value):g}" for name, value in case.at.items())
            print(f"{verdict}: seed {seed}, {case.family.name}, {at}, {case.digits} digits: {detail}", flush=True)
    print(f"{'family':24}", *(f"{name:>9}" for name in OUTCOMES), "  seconds")
    for name in (family.name for family in FAMILIES):
        print(f"{name:24}", *(f"{tally[name, verdict]:9}" for verdict in OUTCOMES), f"{seconds[name]:9.1f}")
    totals = [sum(tally[family.name, verdict] for family in FAMILIES) for verdict in OUTCOMES]
    print(f"{'all':24}", *(f"{total:9}" for total in totals), f"{seconds.total():9.1f}")
    return int(totals[-1] > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
