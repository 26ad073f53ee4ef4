"""The worker's side of `scalars`. Any of these may hang, so they are called through `metered.run` alone."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator
from typing import Any

import sympy

from eqcheck.symbolic.bridge.scalars import Answer
from eqcheck.symbolic.bridge.unknowns import Unknowns
from eqcheck.symbolic.problem import Givens
from eqcheck.symbolic.tree.nodes import Expr, Kind, Range, Symbol

_UNDEFINED = (sympy.nan, sympy.zoo, sympy.AccumBounds)
_INFINITE = (sympy.oo, -sympy.oo)
_UNEVALUATED = (sympy.Integral, sympy.Sum, sympy.Product, sympy.Limit)
_SPOT_CHECKS = 6

_ROUTES: tuple[Callable[[Any], Any], ...] = (
    lambda e: sympy.cancel(sympy.expand(e)),
    lambda e: sympy.expand(sympy.numer(sympy.together(sympy.expand_func(sympy.expand(e))))),
    # Not powers: exp(3 log x) counts as positive, though x may be 0.
    lambda e: sympy.cancel(sympy.expand(e.rewrite(sympy.erfc, sympy.erf).rewrite(sympy.Function, sympy.exp))),
    lambda e: sympy.expand(e.replace(lambda part: part.is_Add, sympy.factor)),
    sympy.simplify,
    lambda e: sympy.simplify(sympy.expand_func(e.rewrite(sympy.gamma))),
    lambda e: sympy.simplify(sympy.expand_trig(e).rewrite(sympy.log)),
)
"""The simplifications that may show an expression to be 0, in the order in which they are tried."""


def is_zero(expr: Expr, givens: Givens) -> bool:
    """Whether one of `_ROUTES` takes one of the expression's `_forms` to 0."""
    unknowns = Unknowns(givens)
    lowered = unknowns.lower(expr)
    if lowered.has(*_UNDEFINED, *_INFINITE):
        return False
    # The spot check saves time on what is false, and guards against a wrong simplification.
    forms = [form for form in _forms(lowered, unknowns) if not _is_nonzero_somewhere(form)]
    return any(route(form) == 0 for route in _ROUTES for form in forms)


def _forms(lowered: Any, unknowns: Unknowns) -> Iterator[Any]:
    """The expression as it is, and in coordinates in which the assumed inequalities are signs.

    One form has the shifts of `Unknowns`. Another writes each x with 0 < x < b as b t / (1 + t), for a positive t.
    """
    shifted = unknowns.revealed(lowered.subs([(shift.old, shift.old_value) for shift in unknowns.shifts()]))
    yield from dict.fromkeys((lowered, shifted))
    bounded = lowered
    for margin, strict in unknowns.margins():
        for symbol in sorted(margin.free_symbols & bounded.free_symbols, key=str):
            upper = margin + symbol
            if strict and not upper.has(symbol) and _is_above_zero(symbol, unknowns) and not symbol.is_integer:
                odds = sympy.Dummy(positive=True)
                bounded = bounded.subs(symbol, upper * odds / (1 + odds))
    if bounded != lowered:
        yield bounded.replace(lambda part: part.is_Add, sympy.together)


def _is_above_zero(symbol: Any, unknowns: Unknowns) -> bool:
    return bool(symbol.is_positive) or (symbol, True) in unknowns.margins()


def _is_nonzero_somewhere(form: Any) -> bool:
    """Whether the form is clearly not 0, beside the size of its terms, at one of a few random real points."""
    generator = random.Random(0)
    symbols = sorted(form.free_symbols, key=str)
    # SymPy answers for generic values, so each symbol is also tried at 0.
    zeros = [{symbol: sympy.S.Zero} for symbol in symbols if not symbol.is_positive]
    for fixed in [dict[Any, Any]()] * _SPOT_CHECKS + zeros:
        point = {symbol: _draw(symbol, generator) for symbol in symbols} | fixed
        try:
            terms = [complex(term.xreplace(point).evalf(30)) for term in sympy.Add.make_args(form)]
        except (TypeError, ValueError, ArithmeticError):
            continue
        if abs(sum(terms)) > 1e-9 * sum(map(abs, terms)) + 1e-20 and not any(term.imag for term in terms):
            return True
    return False


def _draw(symbol: Any, generator: random.Random) -> Any:
    sign = 1 if symbol.is_nonnegative else generator.choice((1, -1))
    if symbol.is_integer:
        return sympy.Integer(sign * generator.randint(1 if symbol.is_positive else 0, 6))
    return sympy.Float(sign * generator.randint(1, 300), 40) / 101


def integrate(body: Expr, variable: Symbol, within: Range, givens: Givens) -> Answer | None:
    positive = _is_nonnegative(within.lower, within.upper)
    unknowns = Unknowns(givens, variable, Kind.POSITIVE if positive else Kind.REAL)
    return _evaluate(sympy.Integral(unknowns.lower(body), _limits(variable, within, unknowns)), unknowns)


def summation(body: Expr, variable: Symbol, within: Range, givens: Givens) -> Answer | None:
    unknowns = Unknowns(givens, variable, Kind.NATURAL if _is_nonnegative(within.lower) else Kind.INTEGER)
    return _evaluate(sympy.Sum(unknowns.lower(body), _limits(variable, within, unknowns)), unknowns)


def _is_nonnegative(*ends: Expr) -> bool:
    return all(Unknowns(Givens()).lower(end).is_extended_nonnegative for end in ends)


def _limits(variable: Symbol, within: Range, unknowns: Unknowns) -> tuple[Any, ...]:
    return tuple(map(unknowns.lower, (variable, within.lower, within.upper)))


def _under_assumptions(item: Any, unknowns: Unknowns, compute: Callable[[Any], Any]) -> Any:
    """Computes in the shifted symbols, whose signs SymPy knows, and writes the result in the old ones again."""
    shifts = unknowns.shifts()
    shifted = item.subs([(shift.old, shift.old_value) for shift in shifts])
    return compute(shifted).subs([(shift.new, shift.new_value) for shift in shifts])


def _evaluate(item: Any, unknowns: Unknowns) -> Answer | None:
    """SymPy's value of an integral or a sum, or None unless that is finite, real and fully evaluated.

    If SymPy has a value only under a condition, the answer carries the first alternative of that condition.
    """
    value = _under_assumptions(item, unknowns, lambda shifted: sympy.piecewise_fold(sympy.simplify(shifted.doit())))
    condition = sympy.true
    if isinstance(value, sympy.Piecewise) and value.has(*_UNEVALUATED, *_INFINITE):
        value, condition = value.args[0]
    alternatives = unknowns.lifting.alternatives(condition)
    if value.has(*_UNEVALUATED, *_UNDEFINED, *_INFINITE, sympy.I) or not alternatives:
        return None
    return Answer(unknowns.lifting.lift(value), alternatives[0])
