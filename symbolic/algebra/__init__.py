"""A canonical form for scalars and matrices of every size, and what follows from the declarations.

`Algebra` takes trees and gives trees. The layers behind it, from the bottom:

- `forms`: the data, and the `Ring` that holds one problem's state;
- `scalars`, `matrices`, `assumptions`, `sums` and `traces`: the rules;
- `reading`: which rule each node of a tree gets;
- `lemmas` and `inequalities`: what is true of a form without being part of it.

Imports point down. The few calls that go up are those of `forms.ring.Recursion`.
"""

from eqcheck.symbolic.algebra.assumptions import domains, smoothness
from eqcheck.symbolic.algebra.facade import Algebra, simplify
from eqcheck.symbolic.algebra.forms import masks
from eqcheck.symbolic.algebra.forms.scalar import NeverDefined

__all__ = ["Algebra", "NeverDefined", "domains", "masks", "simplify", "smoothness"]
