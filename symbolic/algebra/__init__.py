"""A canonical form for scalars and matrices of every size, and what follows from the declarations.

`Algebra` takes trees and gives trees. Behind it, `scalars` and `matrices` hold the forms, `ring` the state of one
problem, and `reading` and `trees` the ways in and out. The other modules each have the rules for one kind of node.
"""

from eqcheck.symbolic.algebra.facade import Algebra, simplify
from eqcheck.symbolic.algebra.scalars import Undefined

__all__ = ["Algebra", "Undefined", "simplify"]
