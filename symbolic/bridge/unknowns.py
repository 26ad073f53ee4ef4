"""A scalar problem in SymPy's terms: unknown numbers that carry the declared assumptions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import sympy

from eqcheck.symbolic.bridge.lift import Lifting
from eqcheck.symbolic.bridge.lower import ASSUMPTIONS, Lowering
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.problem import Givens
from eqcheck.symbolic.tree import nodes as n
from eqcheck.symbolic.tree.evident import is_positive, is_whole
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import depends_on, has_complex_parts

_ENTRYWISE = {n.Kind.SIMPLEX: n.Kind.NONNEGATIVE, n.Kind.PATTERN: n.Kind.NATURAL}
_POLE_AND_RIVAL: dict[str, Callable[..., tuple[Any, Any]]] = {
    "binomial": lambda n, k: (n + 1, k),
    "hyp1f1": lambda a, b, x: (b, a),
    "hyp2f1": lambda a, b, c, x: (c, sympy.Tuple(a, b)),
}
"""For each function, an argument at whose values 0, -1, -2, ... it has poles, and arguments that may cancel it.

SymPy cancels them where it can, which is wrong at those poles.
"""


class SymbolShift(NamedTuple):
    """A change of variable: `old` is `old_value`, in terms of `new`, and `new` is `new_value`, in the old symbols."""

    old: Any
    old_value: Any
    new: Any
    new_value: Any


class Unknowns(Lowering):
    """Lowers scalar algebra, and gives everything else a symbol. Nothing so hidden may depend on `active`."""

    def __init__(self, givens: Givens, active: n.Symbol | None = None, kind: n.Kind = n.Kind.REAL) -> None:
        super().__init__({})
        self._givens = givens
        self._active = active
        self._active_kind = kind
        self._trees: dict[Any, n.Expr] = {}
        self.lifting = Lifting(self._tree)

    def translate(self, expr: n.Expr) -> Any:
        """Scalar algebra node by node, and a new symbol for any other scalar."""
        if _is_scalar_algebra(expr):
            return super().translate(expr)
        if not is_scalar(expr):
            raise Unsupported("only scalars go to SymPy")
        if self._active is not None and expr != self._active and depends_on(expr, self._active):
            raise Unsupported("the variable stands inside something that is not scalar algebra")
        return self._unknown(expr, self._active_kind if expr == self._active else _kind(expr))

    def function(self, name: str, args: Sequence[Any]) -> Any:
        """Where an identity may fail at isolated values, SymPy is not told which function it is."""
        if self._active is None and name in _POLE_AND_RIVAL:
            pole, rival = _POLE_AND_RIVAL[name](*args)
            if not pole.is_positive and pole.free_symbols & rival.free_symbols:
                return _masked(name)(*args)
        return super().function(name, args)

    def revealed(self, form: Any) -> Any:
        """The form with its masked functions restored, where a substitution has shown their arguments to be safe."""
        for name in _POLE_AND_RIVAL:
            form = form.replace(_masked(name), lambda *args, name=name: self.function(name, args))
        return form

    def _unknown(self, expr: n.Expr, kind: n.Kind) -> Any:
        symbol = sympy.Symbol(f"u{len(self._trees)}", **ASSUMPTIONS[kind])
        self._trees[symbol] = expr
        return symbol

    def _tree(self, symbol: Any) -> n.Expr:
        if symbol not in self._trees:
            raise Unsupported("SymPy's answer has a variable of its own")
        return self._trees[symbol]

    def margins(self) -> list[tuple[Any, bool]]:
        """The expressions that the givens say are positive (with True) or nonnegative (with False)."""
        relations = [assumption.relation for assumption in self._givens.assumptions if not assumption.family]
        for variable in self._givens.variables:
            if isinstance(variable.within, n.Range) and not variable.family:
                operator: n.Operator = "<=" if variable.symbol.kind in n.DISCRETE else "<"
                relations.append(n.Relation(operator, variable.within.lower, variable.symbol))
                relations.append(n.Relation(operator, variable.symbol, variable.within.upper))
        margins = []
        for relation in relations:
            if relation.operator not in ("<", "<=", ">", ">=") or not is_scalar(relation.left):
                continue
            if self._active is None or not depends_on(relation, self._active):
                excess = self.lower(relation.left) - self.lower(relation.right)
                if not excess.has(sympy.oo, -sympy.oo, sympy.nan):
                    margins.append((excess if ">" in relation.operator else -excess, "=" not in relation.operator))
        return margins

    def shifts(self) -> list[SymbolShift]:
        """Changes of variable that turn the margins into signs, since SymPy knows only those.

        A margin is what the givens say is positive or nonnegative. For nu > p - 1 it is `nu - p + 1`, which becomes a
        positive symbol v, so `nu` becomes v + p - 1. One that is linear in no suitable symbol is left out.
        """
        shifts: list[SymbolShift] = []
        for margin, strict in self.margins():
            shifted = sympy.expand(margin.subs([(shift.old, shift.old_value) for shift in shifts]))
            if shifted.is_positive or (shifted.is_nonnegative and not strict):
                continue
            new = sympy.Symbol(f"v{len(shifts)}", **ASSUMPTIONS[n.Kind.POSITIVE if strict else n.Kind.NONNEGATIVE])
            if shifted.is_integer:
                new = sympy.Symbol(new.name, **ASSUMPTIONS[n.Kind.DIMENSION if strict else n.Kind.NATURAL])
            for old in sorted(shifted.free_symbols & self._trees.keys(), key=str):
                slope = shifted.diff(old)
                value = old + (new - shifted) / slope if slope.is_Rational and slope else None
                # The replacement must keep all that was known of the old symbol.
                if value is not None and all(getattr(value, f"is_{fact}") for fact in _facts(old)):
                    shifts.append(SymbolShift(old, value, new, margin))
                    break
        return shifts


def _masked(name: str) -> Any:
    """An undefined function to stand for this one. Under its own name, SymPy would evaluate it by mpmath's."""
    return sympy.Function(f"masked {name}")


def _facts(symbol: Any) -> list[str]:
    return [fact for fact in ("real", "integer", "positive", "nonnegative") if getattr(symbol, f"is_{fact}")]


def _is_scalar_algebra(expr: n.Expr) -> bool:
    """Whether the node itself is a number, or an operation on scalars alone."""
    match expr:
        case n.Number() | n.Constant():
            return True
        case n.Add(parts) | n.Mul(parts):
            return all(map(is_scalar, parts))
        case n.Pow(base):
            return is_scalar(base)
        case n.Call(name, args):
            return FUNCTIONS[name].takes == "scalars" and all(map(is_scalar, args))
        case n.Cases(branches):
            return is_scalar(expr) and all(is_scalar(c.left) for branch in branches for c in branch.conditions)
        case _:
            return False


def _kind(expr: n.Expr) -> n.Kind:
    """The kind of the symbol that stands for a hidden scalar, from what is evident of it."""
    match expr:
        case n.Symbol(kind=kind) | n.Entry(n.Symbol(kind=kind)) if _ENTRYWISE.get(kind, kind) in ASSUMPTIONS:
            return _ENTRYWISE.get(kind, kind)
        case _ if is_positive(expr):
            return n.Kind.DIMENSION if is_whole(expr) else n.Kind.POSITIVE
    return n.Kind.COMPLEX if has_complex_parts(expr) else n.Kind.REAL
