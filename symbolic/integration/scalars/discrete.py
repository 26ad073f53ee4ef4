"""Sums over one whole-number variable: find its range, move that to start at 0, and match a rule.

A bound on the variable k is a pair (side, end): the side is 1 for k ≥ end, and -1 for k ≤ end.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.integration.limits import limit
from eqcheck.symbolic.integration.matching import best_match
from eqcheck.symbolic.integration.ranges import infinite_ends, infinity, range_of, sign_of_infinity
from eqcheck.symbolic.integration.rules import SUMS
from eqcheck.symbolic.integration.scalars.continuous import check_end
from eqcheck.symbolic.integration.scalars.kinks import (
    first_switch,
    jumps_at,
    on_side,
    solved_on_side,
    with_cases_decided,
)
from eqcheck.symbolic.integration.setting import Ambiguous, Setting
from eqcheck.symbolic.integration.solution import Solution, by_cases, by_linearity, total
from eqcheck.symbolic.integration.terms import HIGHEST_EXPANDED_POWER, Collector, Term, argument_of, region_of
from eqcheck.symbolic.problem import Variable
from eqcheck.symbolic.tree.build import add, mul, neg, power, sub, where, whole_number
from eqcheck.symbolic.tree.nodes import (
    INFINITY,
    MIRRORED,
    ONE,
    ZERO,
    Add,
    Call,
    Expr,
    Fold,
    Kind,
    Node,
    Operator,
    Pow,
    Range,
    Relation,
    Symbol,
    call,
)
from eqcheck.symbolic.tree.walk import depends_on, substitute, subtrees

MOST_LISTED_TERMS = 24
_MOST_ADDED_TERMS = 4


def integrate_whole(body: Expr, variable: Variable, setting: Setting) -> Solution | None:
    """The sum over one whole number, or None. Raises Divergent if it converges for no value of the parameters."""
    k = replace(variable.symbol, kind=Kind.INTEGER)
    body = substitute(body, {k.name: k})
    return by_cases(lambda known: _Sum(k, known).bounded(body, range_of(variable)), setting)


def written_out(fold: Fold, setting: Setting) -> list[Expr] | None:
    """The fold's terms one by one, or None unless their number is known and small."""
    within = fold.within
    if not isinstance(within, Range) or infinite_ends(within):
        return None
    count = whole_number(setting.simplify(add(sub(within.upper, within.lower), 1)))
    if count is None or count > MOST_LISTED_TERMS:
        return None
    return [substitute(fold.body, {fold.variable.name: add(within.lower, place)}) for place in range(count)]


def _each_of(name: str, ends: Iterable[Expr]) -> list[Expr]:
    """The ends, with each call of `name` (max or min) replaced by its arguments: k ≥ max(a, b) is two bounds."""
    return [
        part
        for end in ends
        for part in (_each_of(name, end.args) if isinstance(end, Call) and end.name == name else [end])
    ]


def _joins(body: Expr, switch: Expr, sign: int) -> bool:
    """Whether the formula on this side of a switch also holds at the switch."""
    with suppress(Unsupported):
        return not jumps_at(body, switch) or on_side(body, switch, sign) == on_side(body, switch, 0)
    return False


class _Sum:
    """The search for a sum over k. Its methods may raise Ambiguous, which `integrate_whole` splits into cases."""

    def __init__(self, k: Symbol, setting: Setting) -> None:
        self.k, self.setting = k, setting

    def _collector(self, within: Range, *known: Relation) -> Collector:
        return Collector(Variable(self.k, within), self.setting.assuming(*known))

    def bounded(self, body: Expr, within: Range) -> Solution | None:
        """The sum, where the body may be 0 outside further bounds. These are merged into the range first.

        Of several bounds on one side, it must be decided which is the tightest, unless the term is 0 beyond each of
        them anyway. That holds for the binomial coefficients of a hypergeometric law, and then any pair will do.
        """
        # A side is 1 for a lower bound, and -1 for an upper one.
        lowers, uppers = [within.lower], [within.upper]
        formula, region = region_of(body)
        bounds = {relation: self._bounds(relation, within) for relation in region}
        for side, end in (bound for as_bounds in bounds.values() for bound in as_bounds):
            (lowers if side > 0 else uppers).append(end)
        body = where(formula, *(relation for relation, as_bounds in bounds.items() if not as_bounds))
        lowers, uppers = self._binding(_each_of("max", lowers), 1), self._binding(_each_of("min", uppers), -1)
        if len(lowers) > 1 or len(uppers) > 1:
            known = [*(Relation(">=", self.k, end) for end in lowers), *(Relation("<=", self.k, end) for end in uppers)]
            widest = Range(lowers[0], uppers[0])
            term = self._collector(widest, *known).term(body)
            natural_bounds = self._zeros(term, widest) if self._has_no_pole(term, widest) else []
            if all((1, end) in natural_bounds for end in lowers) and all((-1, end) in natural_bounds for end in uppers):
                return self._extended(term, widest)
        return self._pieces(body, Range(self._tightest(lowers, ">="), self._tightest(uppers, "<=")))

    def _bounds(self, relation: Relation, within: Range) -> list[tuple[int, Expr]]:
        """The bounds on k that say the same as the relation, or none if it is no such bound."""
        if relation.left != self.k == relation.right and relation.operator in MIRRORED:
            relation = Relation(MIRRORED[relation.operator], relation.right, relation.left)
        ends = _each_of({">": "max", "<": "min"}.get(relation.operator[0], ""), [relation.right])
        if len(ends) > 1:
            per_end = [self._bounds(replace(relation, right=end), within) for end in ends]
            return [bound for bounds in per_end for bound in bounds] if all(per_end) else []
        line = self._root(sub(relation.left, relation.right), within)
        if line is None or relation.operator not in ("=", "<", "<=", ">", ">="):
            return []
        slope, root = line
        if relation.operator == "=":
            return [(1, root), (-1, root)]
        side = slope if ">" in relation.operator else -slope
        return [(side, self.setting.simplify(root if "=" in relation.operator else add(root, side)))]

    def _root(self, expr: Expr, within: Range) -> tuple[int, Expr] | None:
        """The slope and the root of a line that rises or falls by 1 and meets 0 at a whole number."""
        offset, slope = self._collector(within).polynomial(expr, 1) or (ZERO, ZERO)
        step = whole_number(self.setting.simplify(slope))
        if step is None or abs(step) != 1 or not self.setting.is_integer(offset):
            return None
        return step, self.setting.simplify(mul(-step, offset))

    def _binding(self, ends: list[Expr], side: int) -> list[Expr]:
        """The bounds that are not known to follow from another."""
        kept: list[Expr] = []
        for end in (self.setting.simplify(end) for end in ends if not sign_of_infinity(end)):
            if not any(self.setting.weak_sign(mul(side, sub(other, end))) == 1 for other in kept):
                kept = [other for other in kept if self.setting.weak_sign(mul(side, sub(end, other))) != 1] + [end]
        return kept or [infinity(-side)]

    def _tightest(self, ends: list[Expr], beats: Operator) -> Expr:
        """The end that stands in the relation `beats` to all the others. Raises Ambiguous if that is not known."""
        best = ends[0]
        for end in ends[1:]:
            best = best if self.setting.decide(Relation(beats, best, end)) else end
        return best

    def _zeros(self, term: Term, within: Range) -> list[tuple[int, Expr]]:
        """The bounds beyond which the term is 0 because it divides by a gamma function: k ≤ n for 1 / Γ(n - k + 1)."""
        below = [argument_of("gamma", base) for base, exponent in term.factors if (whole_number(exponent) or 0) < 0]
        return [root for arg in below if arg is not None and (root := self._root(sub(arg, 1), within))]

    def _has_no_pole(self, term: Term, within: Range) -> bool:
        """Whether each factor is known to be finite on the range, so that no pole can cancel one of `_zeros`."""
        collector = self._collector(within)

        def is_finite(base: Expr, times: int) -> bool:
            if (arg := argument_of("gamma", base)) is not None:
                return times < 0 or collector.inner.positive(arg)
            if isinstance(base, Pow) or argument_of("exp", base) == self.k:
                return True
            is_polynomial = collector.polynomial(base, HIGHEST_EXPANDED_POWER) is not None
            return is_polynomial and (times > 0 or collector.inner.positive(base))

        return all(is_finite(base, whole_number(exponent) or 0) for base, exponent in term.factors)

    def _extended(self, term: Term, within: Range) -> Solution | None:
        """The sum of a term that is 0 outside its natural bounds, between one pair of them."""
        width = sub(within.upper, within.lower)
        if not self.setting.decide(Relation(">=", width, ZERO)):
            return Solution(ZERO)
        return self._from_zero(term.tree, within)

    def _pieces(self, body: Expr, within: Range) -> Solution | None:
        """The sum, with the range cut where a case switches: below the root, at it, and above it.

        The root joins one of its neighbours if that side's formula holds there too.
        """
        collector = self._collector(within)
        body = with_cases_decided(body, collector)
        lower, upper = within.lower, within.upper
        if (terms := written_out(Fold("sum", body, self.k, within), self.setting)) is not None:
            return Solution(add(*terms), steps=("adding the terms",))
        if infinite_ends(within) == 2 and (solution := best_match(SUMS[2], collector.term(body), collector)):
            return solution
        switch = first_switch(body, self.k)
        if switch is None:
            return self._smooth(body, within)
        line = self._root(switch, within)
        if line is None:
            raise Unsupported("it is not known at which whole number a case begins")
        slope, root = line
        parts = [(-slope, lower, sub(root, 1)), (0, root, root), (slope, add(root, 1), upper)]
        if _joins(body, switch, slope):
            parts[1:] = [(slope, root, upper)]
        elif _joins(body, switch, -slope):
            parts[:2] = [(-slope, lower, root)]
        return total(self._clipped(body, switch, sign, Range(a, b), within) for sign, a, b in parts)

    def _clipped(self, body: Expr, switch: Expr, sign: int, piece: Range, within: Range) -> Solution | None:
        """The sum over the part of the piece that lies in the range. The switch has this sign there."""
        lower = self._tightest(self._binding([within.lower, piece.lower], 1), ">=")
        upper = self._tightest(self._binding([within.upper, piece.upper], -1), "<=")
        finite = not sign_of_infinity(lower) and not sign_of_infinity(upper)
        if finite and self.setting.holds(Relation("<", upper, lower)):
            return Solution(ZERO)
        clipped = Range(lower, upper)
        return solved_on_side(
            lambda formula: self._pieces(formula, clipped), body, switch, sign, self._collector(clipped)
        )

    def _smooth(self, body: Expr, within: Range) -> Solution | None:
        """The sum of a body without switches. A finite sum that no rule closes is returned as it is, marked `open`."""
        k, lower, upper = self.k, within.lower, within.upper
        if sign_of_infinity(lower):
            mirrored = substitute(body, {k.name: neg(k)})
            if not sign_of_infinity(upper):
                return self._smooth(mirrored, Range(self.setting.simplify(neg(upper)), INFINITY))
            return total(self._smooth(part, Range(first, INFINITY)) for part, first in ((body, ZERO), (mirrored, ONE)))
        if self.setting.with_variables(Variable(k, within)).is_zero(body):
            return Solution(ZERO)
        if sign_of_infinity(upper):
            solution = self._best(body, within)
            if solution is None:
                self._check_terms(body)
            return solution
        width = self.setting.simplify(sub(upper, lower))
        solution = (
            self._best(body, within) if self.setting.holds(Relation(">=", width, ZERO)) else self._short(body, within)
        )
        return solution or Solution(Fold("sum", body, k, within), steps=("a finite sum",), late=True, open=True)

    def _short(self, body: Expr, within: Range) -> Solution | None:
        """For a range that may be empty: 0 if it is, and a split into cases if a rule would close it otherwise."""
        has_terms = Relation(">=", within.upper, within.lower)
        if self.setting.holds(has_terms) is False:
            return Solution(ZERO)
        if _Sum(self.k, self.setting.assuming(has_terms))._best(body, within) is not None:
            raise Ambiguous(has_terms)
        return None

    def _best(self, body: Expr, within: Range) -> Solution | None:
        """The least costly result of `_attempts`, which stops at the first that has no cost."""
        best = None
        for solution in self._attempts(body, within):
            if solution is not None and (best is None or solution.cost < best.cost):
                best = solution
                if not solution.cost:
                    break
        return best

    def _attempts(self, body: Expr, within: Range) -> Iterator[Solution | None]:
        """The result of each way to sum the body, likeliest first. The range has a finite lower end."""
        collector = self._collector(within)
        term = collector.term(body)
        if sign_of_infinity(within.upper) and self._has_no_pole(term, within):
            for end in (end for side, end in self._zeros(term, within) if side < 0):
                yield self._smooth(body, Range(within.lower, end))
        yield self._from_zero(body, within)
        yield from self._with_terms_added(term, within)
        if (absorbed := self._absorbed(term, collector)) is not None:
            yield self._best(absorbed, within)
        yield self._telescoped(body, within)
        parts = collector.expanded(term)
        if parts != [term]:
            yield by_linearity((self._best(part.tree, within) for part in parts), self.setting)

    def _from_zero(self, body: Expr, within: Range) -> Solution | None:
        """Shift k to start at 0, as the rules do, and match the term whole or else multiplied out."""
        moved = substitute(body, {self.k.name: add(self.k, within.lower)})
        endless = sign_of_infinity(within.upper)
        collector = self._collector(
            Range(ZERO, INFINITY if endless else self.setting.simplify(sub(within.upper, within.lower)))
        )
        term = collector.term(moved)
        solution = best_match(SUMS[endless], term, collector)
        parts = collector.expanded(term)
        if (solution is None or solution.cost) and parts != [term]:
            return (
                by_linearity((best_match(SUMS[endless], part, collector) for part in parts), self.setting) or solution
            )
        return solution

    def _with_terms_added(self, term: Term, within: Range) -> Iterator[Solution | None]:
        """The sum over a slightly longer range, on which it is in the table, less the terms that were added."""
        for side, end in dict.fromkeys([*self._zeros(term, within), (1, ZERO)]):
            given = within.lower if side > 0 else within.upper
            count = None if sign_of_infinity(given) else whole_number(self.setting.simplify(mul(side, sub(given, end))))
            if count is not None and 0 < count <= _MOST_ADDED_TERMS:
                longer = Range(end, within.upper) if side > 0 else Range(within.lower, end)
                solution = self._best(term.tree, longer) if self._has_no_pole(term, longer) else None
                added = (substitute(term.tree, {self.k.name: add(end, side * place)}) for place in range(count))
                yield solution and replace(solution, value=sub(solution.value, add(*added)))

    def _absorbed(self, term: Term, collector: Collector) -> Expr | None:
        """The term with u Γ(u) written as Γ(u + 1), above or below the bar. None if it has no such pair."""
        for base, exponent in term.factors:
            arg = argument_of("gamma", base)
            if arg is not None and (collector.term(arg).factors[0][0], exponent) in term.factors:
                return collector.term(mul(term.tree, power(call("gamma", arg + 1) / (arg * base), exponent))).tree
        return None

    def _telescoped(self, body: Expr, within: Range) -> Solution | None:
        """Match f(k) - f(k + 1), whose sum is f at the lower end, less f just beyond the upper end."""
        collector, k = self._collector(within), self.k
        parts = [part.tree for part in collector.terms(body)] if len(collector.terms(body)) == 2 else []
        if isinstance(body, Add) and len(body.terms) == 2:
            parts = list(body.terms)
        for first, second in (parts, parts[::-1]) if parts else ():
            if collector.inner.is_zero(add(substitute(first, {k.name: add(k, 1)}), second)):
                beyond = add(within.upper, 1)
                endless = sign_of_infinity(within.upper)
                last = limit(first, k, INFINITY, -1, self.setting) if endless else substitute(first, {k.name: beyond})
                if last is not None and not sign_of_infinity(last):
                    return Solution(sub(substitute(first, {k.name: within.lower}), last), steps=("telescoping",))
        return None

    def _check_terms(self, body: Expr) -> None:
        """Raise Divergent if the series fails the integral test, which needs terms that are smooth in the variable."""
        if not any(map(self._may_vanish_at_each, subtrees(body))):
            check_end(body, self.k, INFINITY, -1, self.setting)

    def _may_vanish_at_each(self, node: Node) -> bool:
        """Whether the node may be 0 at each whole number from 1 up, as sin(π k) and 0^k are."""
        if isinstance(node, Pow) and depends_on(node.exponent, self.k) and not depends_on(node.base, self.k):
            return not self.setting.nonzero(node.base)
        return isinstance(node, Call) and node.name in ("sin", "cos", "tan")
