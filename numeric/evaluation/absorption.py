"""Noticing a part that is too small to show at the working precision, as 1 - tanh(5000) is in tanh(5000).

Balls stay right when that happens, but their agreement then says nothing about the part.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from flint import acb, arb, ctx

from eqcheck.numeric.evaluation.evaluator import Evaluator
from eqcheck.numeric.evaluation.formulas import bindings_for, partials_of
from eqcheck.numeric.evaluation.numbers import Numbers, is_exact
from eqcheck.numeric.evaluation.system import COMPLEX_PARTS, Undefined, Value
from eqcheck.numeric.point import Point
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.tree.nodes import Expr

_UNDERFLOW = 4
"""Cancellation leaves a ball around 0 of about the working precision. One this many times finer has underflowed."""


class AbsorptionDetector(Numbers):
    """It computes as `watched` does, and sets `absorbed` once a term or an argument has left no visible trace."""

    def __init__(self, watched: Numbers) -> None:
        super().__init__(watched.principal)
        self._watched = watched
        self.absorbed = False

    def analytic(self, node: Expr, scope: Evaluator) -> Value:
        return self._watched.analytic(node, scope)

    def add(self, left: Value, right: Value) -> Value:
        total = super().add(left, right)
        if not is_exact(total):
            for result, *terms in zip(*map(self.flat, (total, left, right)), strict=True):
                self._note(result, terms)
        return total

    def power(self, base: Value, exponent: Value) -> Value:
        result = super().power(base, exponent)
        if self.size(result) == (1, 1) and not is_exact(result):
            self._note(result, [exponent * result])
            self._note_underflow(result, [base])
        return result

    def call(self, name: str, args: Sequence[Value]) -> Value:
        """The contribution of an argument x to f is taken to be x df/dx."""
        result = super().call(name, args)
        if not is_exact(result) and name not in COMPLEX_PARTS and FUNCTIONS[name].takes == "scalars":
            self._note_underflow(result, args)
            scope = Evaluator(self._watched, Point({})).bind(bindings_for(args))
            for partial, arg in zip(partials_of(name), args, strict=True):
                with suppress(Undefined, Unsupported):
                    self._note(result, [] if partial is None else [scope.value(partial) * arg])
        return result

    def _note(self, result: Value, effects: Sequence[Value]) -> None:
        """Sets `absorbed` if one of the `effects`, the contributions of the operands, is lost in the result's radius.

        Its square must still show, since the sides of a claim may agree to first order.
        """
        blur = acb(result).rad() * acb(result).abs_upper()
        self.absorbed |= any(effect != 0 and acb(effect).abs_upper() ** 2 < blur for effect in effects)

    def _note_underflow(self, result: Value, args: Sequence[Value]) -> None:
        """Sets `absorbed` if nonzero arguments gave a ball around 0 that is too fine to come from cancellation."""
        if acb(result).contains(0) and all(arg != 0 for arg in args):
            self.absorbed |= bool(acb(result).rad() < arb(2) ** (-_UNDERFLOW * ctx.prec))
