"""What the table records about an integral or a sum.

Among the sources, DLMF is the NIST Digital Library of Mathematical Functions, and Watson is his Treatise on the Theory
of Bessel Functions (1944).
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from eqcheck.symbolic.problem import Kernel
from eqcheck.symbolic.reading import read_claims, read_expression, read_kernel
from eqcheck.symbolic.tree.nodes import Expr, Relation

Values = Mapping[str, object]


@dataclass(frozen=True, eq=False)
class Rule:
    """One formula, in the LaTeX and the declarations that a user would write. It is read when first needed."""

    name: str
    over: str
    let: str
    """Declarations are separated by semicolons, here and in `over`."""
    kernel: str
    value: str
    converges: tuple[Values, ...]
    """Points at which the tests compare `value` with quadrature."""
    conditions: tuple[str, ...] = ()
    """Where one is broken, the integral is infinite or does not exist."""
    diverges: tuple[Values, ...] = ()
    """For each condition, a point that breaks it."""
    sharp: bool = True
    """Whether it also diverges on the boundary of the conditions."""
    unless: tuple[str, ...] = ()
    """Where all of these hold, it may exist although a condition is broken."""
    provided: tuple[str, ...] = ()
    """What the formula needs, though the integral may exist without it."""
    positive: bool = True
    """Whether the kernel is nowhere negative."""
    entire: str = ""
    """The parameters that may be complex, separated by spaces."""
    late: bool = False
    """Its value is hypergeometric, so it is used only when nothing gives a plainer one."""
    source: str = field(kw_only=True)
    """Where the formula is published, or how it follows from another rule."""

    @property
    def declarations(self) -> list[str]:
        return [line.strip() for line in self.let.split(";") if line.strip()]

    @property
    def variables(self) -> list[str]:
        return [line.strip() for line in self.over.split(";")]

    @cached_property
    def problem(self) -> Kernel:
        return read_kernel(self.kernel, self.variables, self.declarations)

    @cached_property
    def answer(self) -> Expr:
        return read_expression(self.value, self.declarations)[0]

    @cached_property
    def convergence(self) -> tuple[Relation, ...]:
        return self._relations(self.conditions)

    @cached_property
    def exception(self) -> tuple[Relation, ...]:
        return self._relations(self.unless)

    @cached_property
    def validity(self) -> tuple[Relation, ...]:
        return self._relations(self.provided)

    def _relations(self, texts: tuple[str, ...]) -> tuple[Relation, ...]:
        claims = (claim for text in texts for claim in read_claims(text, self.declarations))
        return tuple(Relation(claim.operator, claim.left, claim.right) for claim in claims)


def at(text: str) -> Values:
    """A point of scalars, written `a=1/2 b=3`."""
    return dict(pair.split("=") for pair in text.split())


def points(*texts: str) -> tuple[Values, ...]:
    return tuple(map(at, texts))
