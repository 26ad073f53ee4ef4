"""Eigenvalues, singular values, generalised inverses and functions of a square matrix.

`eqcheck.numeric.evaluation` knows the primitive ones by their names, since their values need rigorous bounds.
"""

from __future__ import annotations

from eqcheck.symbolic.functions.matrices import NORM
from eqcheck.symbolic.functions.row import CodeTemplates, Function, always
from eqcheck.symbolic.tree.nodes import ONE, Entry, Expr, Transpose, call


def _last(name: str, a: Expr) -> Expr:
    from eqcheck.symbolic.tree.shapes import shape  # Shapes need this table.

    return Entry(call(name, a), shape(a)[1])


def _lifted(name: str, *, entire: bool = True) -> Function:
    """The row of a primary matrix function, which for an entire function is its power series."""
    return Function(
        f"matrix_{name}",
        (f"{name}m",),
        takes="square",
        shape=lambda a: a,
        lifts=name,
        total="complex" if entire else None,
        continuous=entire,
        smooth=always if entire else None,
    )


ROWS = (
    # With multiplicity, in descending order of their real parts.
    Function("eigenvalues", ("eig", "eigvals"), takes="square", shape=lambda a: (a[0], ONE), total="complex"),
    Function("max_eigenvalue", ("maxeig",), takes="square", definition=lambda a: Entry(call("eigenvalues", a), ONE)),
    Function("min_eigenvalue", ("mineig",), takes="square", definition=lambda a: _last("eigenvalues", a)),
    Function("spectral_radius", ("spectralradius",), **{**NORM, "takes": "square"}),
    # The square roots of the eigenvalues of A^H A: one for each column, so those of a wide matrix end in zeros.
    Function("singular_values", ("svdvals", "sing"), takes="anything", shape=lambda a: (a[1], ONE), total="complex"),
    Function("min_singular_value", ("minsv",), takes="anything", definition=lambda a: _last("singular_values", a)),
    Function(
        "spectral_norm",
        code=CodeTemplates(
            "numpy.linalg.matrix_norm({0}, ord=2)", "max(mpmath.svd({0}, compute_uv=False))", "spectral_norm({0})"
        ),
        **NORM,
    ),
    Function(
        "nuclear_norm",
        code=CodeTemplates(
            "numpy.linalg.matrix_norm({0}, ord='nuc')", "mpmath.fsum(mpmath.svd({0}, compute_uv=False))"
        ),
        **NORM,
    ),
    Function(
        "condition_number",
        ("cond",),
        takes="square",
        definition=lambda a: call("spectral_norm", a) * call("spectral_norm", a**-1),
    ),
    # Moore and Penrose's. It jumps where the rank changes.
    Function(
        "pinv",
        ("pinv",),
        takes="anything",
        shape=lambda a: a[::-1],
        total="complex",
        code=CodeTemplates("numpy.linalg.pinv({0})"),
    ),
    Function(
        "adjugate", ("adj", "Adj"), takes="square", shape=lambda a: a, total="complex", continuous=True, smooth=always
    ),
    Function(
        "cofactors", ("cof",), takes="square", shape=lambda a: a, definition=lambda a: Transpose(call("adjugate", a))
    ),
    # The lower triangular L with a positive diagonal and L L' = A.
    Function("cholesky", ("chol",), takes="square", shape=lambda a: a),
    *map(_lifted, ("exp", "sin", "cos", "sinh", "cosh")),
    _lifted("log", entire=False),
)
