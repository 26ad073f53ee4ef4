"""The independent check of a witness."""

import mpmath

from eqcheck.numeric.witness import Witness
from eqcheck.symbolic.tree.nodes import Relation
from support import oracle


def assert_separates(witness: Witness, tolerance: float = 1e-95) -> None:
    """It meets the declarations, and the claim fails there by more than the tolerance."""
    claim, points = witness.claim, [point for point in (witness.point, witness.other) if point is not None]
    with mpmath.workdps(oracle.DIGITS):
        for point in points:
            oracle.assert_admissible(point, claim.givens)
        scopes = list(map(oracle.names_at, points))
        if claim.operator != "propto":
            relation = Relation("=" if claim.operator == "approx" else claim.operator, claim.left, claim.right)
            assert not oracle.holds(relation, scopes[0], tolerance)
            return
        moved = {name for name, datum in points[0].values.items() if datum != points[-1].values[name]}
        assert moved <= {symbol.name for symbol in claim.over}
        left, right = (
            [x for scope in scopes for x in oracle.evaluate(side, scope).flat] for side in (claim.left, claim.right)
        )
        assert any(
            abs(a * d - b * c) > tolerance
            for a, b in zip(left, right, strict=True)
            for c, d in zip(left, right, strict=True)
        )
