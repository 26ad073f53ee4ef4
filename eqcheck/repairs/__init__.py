"""The smallest corrections of what is false, as edits of the author's own text. See `docs/repairs.md`.

A false step is repaired by generate and test. `slips` proposes edits of its tree, each with a cost that says how
unlikely the mistake is, and `fitting` solves for a missing factor or term. `prefilter` discards nearly all of them by
evaluating at a few points. `patches` writes the others into the author's text, which is read again and given to the
falsifier. `search` orders these stages for one step, and `chain` goes through the steps of a chain.
"""

from typing import TYPE_CHECKING, Any

from eqcheck.repairs.claims import Repairs, repair, small_edits
from eqcheck.repairs.steps import Draft

if TYPE_CHECKING:
    from eqcheck.repairs.densities import repair_density

__all__ = ["Draft", "Repairs", "repair", "repair_density", "small_edits"]


def __getattr__(name: str) -> Any:
    # The repair of an identity must not cost the import of NumPy.
    if name != "repair_density":
        raise AttributeError(name)
    from eqcheck.repairs.densities import repair_density

    return repair_density
