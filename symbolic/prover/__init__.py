"""Proves claims for every size and every declared value, or declines.

`proof` chooses by the claim's sign between `equality`, `inequality` and `proportion`. They compare canonical forms,
which `rewriting` reduces by a Gröbner `completion`. That leaves a `certificate`, which is replayed before it counts.
"""

from eqcheck.symbolic.prover.proof import Proof, prove

__all__ = ["Proof", "prove"]
