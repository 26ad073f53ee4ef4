"""Mutates true identities at random. The prover, without the falsifier, must prove none that the falsifier refutes.

uv run python benchmarks/soundness.py [MUTANTS] [FIRST_SEED]
"""

from __future__ import annotations

import sys
from collections import Counter
from pathlib import Path
from random import Random

from eqcheck.symbolic.latex.printer import latex

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from support.identities import claims_of, identities, mutant, outcome

_SECONDS = 10
_PROGRESS = 250


def main(count: int = 5_000, first: int = 0) -> int:
    known, tally = list(identities()), Counter[str]()
    for seed in range(first, first + count):
        rng = Random(seed)
        source = rng.choice(known)
        claim = mutant(rng.choice(claims_of(source)), rng)
        found = outcome(claim, _SECONDS)
        tally[found] += 1
        if (seed + 1) % _PROGRESS == 0:
            print(f"{seed + 1 - first} so far: {dict(tally)}", file=sys.stderr)
        if found == "proved and refuted":
            print(f"seed {seed}, from {source.place}: {latex(claim.left)} {claim.operator} {latex(claim.right)}")
    print(f"{count} mutants of {len(known)} identities:")
    for found in ("refuted", "proved", "neither", "proved and refuted"):
        print(f"{tally[found]:7} {found}")
    return 1 if tally["proved and refuted"] else 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
