"""Where code is being written: the enclosing sums and branches, and the names in use.

In NumPy a sum's index is an axis where it can be, after the batch's axes and before a matrix's own two. A value is
computed outside every sum whose index it does not use, and is then given axes of length 1 to fit.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, count
from typing import Any

import sympy

from eqcheck.numeric.codegen.program import Block, CodeLine
from eqcheck.numeric.codegen.targets import Code, Target, call, code
from eqcheck.symbolic.tree.nodes import Expr, Fold, Node
from eqcheck.symbolic.tree.walk import free_names


@dataclass
class CodeScope:
    """The function's body, a sum or a branch."""

    block: Block
    axes: int = 0
    """How many of the enclosing sums, this one included, are axes."""
    fold: Fold | None = None
    is_axis: bool = False
    index: Callable[[], Code] | None = None
    """Gives the code for the value of the fold's index."""
    position: Code = None
    """For a loop over patterns, how many came before."""
    varying: set[Code] = field(default_factory=set)
    """For an axis, the values that are known to run along it."""
    known: dict[tuple[str, Expr], Any] = field(default_factory=dict)
    """What `Frame.once` has computed here."""


class Frame:
    """The stack of scopes of the function that is being written, with what is known of its names."""

    def __init__(self, target: Target, taken: set[str]) -> None:
        self.target = target
        self.scopes = [CodeScope([])]
        self.taken = taken
        self.whole_numbers: set[Code] = set()
        """The names that hold Python integers."""
        self.unbatched: set[Code] = set()
        """Other names that hold no array."""

    @property
    def scope(self) -> CodeScope:
        return self.scopes[-1]

    def new_name(self, hint: str = "") -> Code:
        numbered = (f"{hint or 't'}{serial}" for serial in count(2 if hint else 1))
        name = next(name for name in chain([hint] if hint else [], numbered) if name not in self.taken)
        self.taken.add(name)
        return sympy.Symbol(name)

    def emit(self, line: str, value: Code = sympy.S.Zero, body: Block | None = None) -> None:
        self.scope.block.append(CodeLine(line, value, body))

    def named(self, value: Code, hint: str = "") -> Code:
        """Assigns the value to a new name, and returns the name. A name or a constant is returned as it is."""
        if not value.args or not value.free_symbols:
            return value
        name = self.new_name(hint)
        self.emit(f"{name} = {{}}", value)
        if not self.is_batched(value):
            self.unbatched.add(name)
        return self.along_axis(name) if self.runs_along_last_axis(value) else name

    def along_axis(self, value: Code) -> Code:
        """Note that the value runs along the innermost axis."""
        if scope := self._innermost_axis():
            scope.varying.add(value)
        return value

    def _innermost_axis(self) -> CodeScope | None:
        return next((scope for scope in reversed(self.scopes) if scope.is_axis), None)

    def runs_along_last_axis(self, value: Code) -> bool:
        scope = self._innermost_axis()
        return scope is not None and bool(value.has(*scope.varying))

    def is_batched(self, value: Code) -> bool:
        """Whether the value may be an array with the axes of a batch."""
        return self.target.has_arrays and bool(value.free_symbols - self.whole_numbers - self.unbatched)

    def whole(self, value: Code) -> Code:
        """The value as a Python integer. Sums and products of such need no conversion."""
        bare = value.xreplace({self.target("scalar", name): name for name in self.whole_numbers})
        if bare.free_symbols <= self.whole_numbers and all(part.is_Integer for part in bare.atoms(sympy.Number)):
            arithmetic = (sympy.Add, sympy.Mul, sympy.Symbol, sympy.Integer)
            if all(isinstance(part, arithmetic) for part in sympy.preorder_traversal(bare)):
                return bare
        if value.is_Symbol:
            return call("int", value)
        # A whole number that went through logarithms, as binom(5, 2) does, may come out just below itself.
        return code("int(round(float({0})))", value)

    def as_scalar(self, whole_number: Code) -> Code:
        """A Python integer as a scalar of the target. In mpmath, a quotient of Python integers would be a float."""
        return whole_number if self.target.has_arrays else self.target("scalar", whole_number)

    def scaled(self, scalar: Code, matrix: Code) -> Code:
        return (code("{0}[..., None, None]", scalar) if self.is_batched(scalar) else scalar) * matrix

    def widened(self, value: Code, axes: int, is_matrix: bool) -> Code:
        """The value with `axes` more axes of length 1, so that it broadcasts inside that many more sums."""
        if not axes or not self.is_batched(value):
            return value
        return code(f"{{0}}[...{', None' * axes}{', :, :' if is_matrix else ''}]", value)

    def binder(self, name: str) -> CodeScope | None:
        """The innermost sum or product whose index has this name."""
        return next((scope for scope in self.scopes[::-1] if scope.fold and scope.fold.variable.name == name), None)

    def depth(self, node: Node) -> int:
        """The outermost scope in which it can be computed. Nothing leaves a branch, which may not be taken."""
        names = free_names(node)
        inner_first = reversed(list(enumerate(self.scopes)))
        return next(depth for depth, scope in inner_first if not scope.fold or scope.fold.variable.name in names)

    def varies_along_axis(self, node: Node) -> bool:
        return any((scope := self.binder(name)) and scope.is_axis for name in free_names(node))

    @contextmanager
    def inside(self, scope: CodeScope) -> Iterator[None]:
        self.scopes.append(scope)
        yield
        self.scopes.pop()

    @contextmanager
    def at(self, depth: int) -> Iterator[None]:
        """Inside, code is written in the scope at this depth, ahead of the inner ones that are still open."""
        inner = self.scopes[depth + 1 :]
        del self.scopes[depth + 1 :]
        yield
        self.scopes += inner

    def once(self, purpose: str, expr: Expr, compute: Callable[[], tuple[Code, ...]], is_matrix: bool) -> Any:
        """The values that `compute` gives for the expression, computed once and as far out as they can be."""
        depth = self.depth(expr)
        home, hoisted = self.scopes[depth], depth + 1 < len(self.scopes)
        with self.at(depth):
            if (purpose, expr) not in home.known:
                home.known[purpose, expr] = compute()
            values = home.known[purpose, expr]
            if hoisted:
                values = home.known[purpose, expr] = tuple(map(self._named_unless_trivial, values))
        return tuple(self.widened(value, self.scope.axes - home.axes, is_matrix) for value in values)

    def _named_unless_trivial(self, value: Code) -> Code:
        is_conversion = any(value == self.target("scalar", name) for name in self.whole_numbers)
        return value if is_conversion or (sympy.count_ops(value) <= 1 and not value.is_Function) else self.named(value)
