"""Solving equations. `docs/deriving.md` describes the method.

`inversion` undoes one operation, and needs no algebra. `scalars` and `matrices` find every root of one equation,
`linear` reads off a matrix equation's coefficients, and `systems` eliminates unknowns.
"""
