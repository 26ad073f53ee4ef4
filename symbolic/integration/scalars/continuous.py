"""The search for an integral over one real variable: cut at kinks, match a rule, or try a move and look again."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from eqcheck.symbolic.errors import Divergent, Unsupported
from eqcheck.symbolic.integration.limits import towards
from eqcheck.symbolic.integration.matching import best_match
from eqcheck.symbolic.integration.ranges import infinite_ends, infinity, range_of, sign_of_infinity
from eqcheck.symbolic.integration.rules import INTEGRALS
from eqcheck.symbolic.integration.scalars.kinks import (
    first_switch,
    jumps_on_zero,
    sign_or_root,
    solved_on_side,
    with_cases_decided,
)
from eqcheck.symbolic.integration.scalars.moves import Change, Moves
from eqcheck.symbolic.integration.setting import Ambiguous, Setting
from eqcheck.symbolic.integration.solution import Solution, by_cases, by_linearity, total
from eqcheck.symbolic.integration.terms import HIGHEST_EXPANDED_POWER, Collector, Monomial, Term
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.problem import Variable
from eqcheck.symbolic.tree.build import mul, neg, power, sub, whole_number
from eqcheck.symbolic.tree.nodes import HALF, INFINITY, ONE, ZERO, Add, Expr, Kind, Pow, Range, Symbol
from eqcheck.symbolic.tree.walk import depends_on, substitute, subtrees

MOST_MOVES = 6
"""How many splits and changes of variable may follow each other."""
MOST_KERNELS = 80
"""How many different kernels one search looks at."""
MOST_CUTS = 24
_MOST_GROWTH, _MOVES_AFTER_GROWTH = 4, 2
"""How much larger a change of variable may make the kernel, and how many moves may then follow."""


def integrate_real(body: Expr, variable: Variable, setting: Setting) -> Solution | None:
    """The integral over one real variable, or None. Raises Divergent if it exists for no value of the parameters."""
    # The range changes with each move, so it alone says what is known of the variable.
    x = replace(variable.symbol, kind=Kind.REAL)
    body, within = substitute(body, {x.name: x}), range_of(variable)
    return by_cases(lambda known: _Search(x, known).run(body, within), setting)


class _Search:
    """A depth-limited search, with the number of `moves` that are left as its depth.

    A kernel is known by its factors and its range, without its constant. `solved` keeps the answers, and `tried` the
    greatest depth to which each kernel was searched, so that none is searched twice.
    """

    def __init__(self, x: Symbol, setting: Setting) -> None:
        self.x, self.setting = x, setting
        self.collectors: dict[Range, Collector] = {}
        self.solved: dict[tuple[Monomial, Range], Solution] = {}
        self.tried: dict[tuple[Monomial, Range], int] = {}
        self.questions: list[Ambiguous] = []
        """Signs of parameters that would allow more moves. The first is asked if the search fails."""
        self.cuts = 0

    def run(self, body: Expr, within: Range) -> Solution | None:
        """The integral, with the range cut wherever an absolute value, a maximum or a case switches."""
        collector = self._collector(within)
        body = with_cases_decided(body, collector)
        switch = first_switch(body, self.x)
        if switch is None:
            return self._smooth(body, within)
        cut = 0 if jumps_on_zero(body, switch, collector) else sign_or_root(switch, collector)
        if isinstance(cut, int):
            return solved_on_side(lambda piece: self.run(piece, within), body, switch, cut, collector)
        self.cuts += 1
        if self.cuts > MOST_CUTS:
            raise Unsupported(f"it has more than {MOST_CUTS} pieces")
        solution = total(self.run(body, piece) for piece in (Range(within.lower, cut), Range(cut, within.upper)))
        return solution and solution.after(f"splitting at {latex(cut)}")

    def _smooth(self, body: Expr, within: Range) -> Solution | None:
        """The integral of one piece, term by term or else whole. If none is found, the ends may show divergence."""
        terms = body.terms if isinstance(body, Add) else ()
        solution = (
            by_linearity((self._solve(term, within, MOST_MOVES) for term in terms), self.setting) if terms else None
        )
        solution = solution or self._solve(body, within, MOST_MOVES)
        if solution is None:
            check_end(body, self.x, within.lower, 1, self.setting)
            check_end(body, self.x, within.upper, -1, self.setting)
            if self.questions:
                raise self.questions[0]
        return solution

    def _collector(self, within: Range) -> Collector:
        if within not in self.collectors:
            self.collectors[within] = Collector(Variable(self.x, within), self.setting)
        return self.collectors[within]

    def _solve(self, body: Expr, within: Range, moves: int) -> Solution | None:
        """`_explore` on the kernel without its constant, unless it is solved, or was searched as deeply before."""
        collector = self._collector(within)
        try:
            term = collector.term(body)
            if self.setting.is_zero(term.coefficient):
                return Solution(ZERO, one_signed=True)
            key = term.factors, within
            if key not in self.solved and self.tried.get(key, -1) < moves and len(self.tried) < MOST_KERNELS:
                self.tried[key] = moves
                if (solution := self._explore(Term(ONE, term.factors), collector, moves)) is not None:
                    self.solved[key] = solution
        except Unsupported:
            return None
        return self.solved[key].times(term.coefficient) if key in self.solved else None

    def _explore(self, term: Term, collector: Collector, moves: int) -> Solution | None:
        """Match a rule, and unless its answer has no cost, try the moves for a better one.

        `moves` is how many may still be made in a row. What could not be decided on the way is added to `questions`.
        """
        within = range_of(collector.variable)
        # The table has no range that ends on the left of 0 or is infinite only below.
        if not sign_of_infinity(within.upper) and (
            sign_of_infinity(within.lower) or self.setting.positive(neg(within.upper)) or within.upper == ZERO
        ):
            return self._changed(Moves(term, collector).mirrored(), moves)
        best = best_match(INTEGRALS[infinite_ends(within)], term, collector)
        is_final = moves == 0 if best is None else not best.cost
        if is_final:
            return best
        # Where a rule fits, a plainer answer is looked for only nearby.
        nearby = 1 if moves > 0 else 0
        options = Moves(term, collector)
        for solution in self._attempts(options, moves - 1 if best is None else nearby):
            if solution is not None and (best is None or solution.cost < best.cost):
                best = solution
                if not solution.cost:
                    break
        self.questions += options.questions
        return best

    def _attempts(self, options: Moves, moves: int) -> Iterator[Solution | None]:
        """The result of each move, likeliest first. It is lazy, so the caller pays only for those that it takes.

        An antiderivative and the splits come first, and then each change of variable that leads straight to a rule. The
        search goes deeper after the changes that make the kernel smaller, after a symmetry about 0, and last after
        those that make it a little larger.
        """
        within = options.within
        if (value := options.by_antiderivative()) is not None:
            yield Solution(value, steps=("antiderivative",))
        for parts in options.splits():
            yield by_linearity((self._solve(part.tree, within, moves) for part in parts), self.setting)
        changes: list[Change] = []
        for change in options.changes():
            changes.append(change)
            yield self._changed(change, 0)
        straddles_zero = all(
            sign_of_infinity(end) == side or self.setting.positive(mul(side, end))
            for side, end in ((-1, within.lower), (1, within.upper))
        )
        ranked = sorted(((self._size(change), change) for change in changes), key=lambda pair: pair[0])
        size = self._size(Change(options.term.tree, within, self.x, self.x))
        yield from (self._changed(change, moves) for new_size, change in ranked if new_size < size)
        if within == Range(ZERO, INFINITY) and self._is_even(options.term.tree):
            solution = self._solve(options.term.tree, Range(infinity(-1), INFINITY), moves)
            yield solution and solution.times(HALF).after("symmetry")
        if straddles_zero:
            mirrored = options.mirrored()
            halves = ((options.term.tree, within.upper), (mirrored.body, mirrored.within.upper))
            solution = total(self._solve(body, Range(ZERO, end), moves) for body, end in halves)
            yield solution and solution.after("folding at 0")
        larger = (change for new_size, change in ranked if size <= new_size <= size + _MOST_GROWTH)
        yield from (self._changed(change, min(moves, _MOVES_AFTER_GROWTH)) for change in larger)

    def _is_even(self, body: Expr) -> bool:
        exponents = (whole_number(node.exponent) or 0 for node in subtrees(body) if isinstance(node, Pow))
        if max(exponents, default=0) > HIGHEST_EXPANDED_POWER:
            return False
        line = self._collector(Range(infinity(-1), INFINITY)).inner
        return line.is_zero(sub(body, substitute(body, {self.x.name: neg(self.x)})))

    def _changed(self, change: Change, moves: int) -> Solution | None:
        solution = self._solve(change.body, change.within, moves)
        return solution and solution.after(f"putting {latex(change.new)} for {latex(change.old)}")

    def _size(self, change: Change) -> int:
        """How far a kernel is from the table: its parts that hold the variable, and its awkward ends."""
        try:
            factors = self._collector(change.within).term(change.body).factors
        except Unsupported:
            return MOST_KERNELS
        parts = 2 * sum(depends_on(node, self.x) for node in subtrees(*(base for base, _ in factors)))
        lower, upper = change.within.lower, change.within.upper
        if sign_of_infinity(lower):
            awkward_ends = [not sign_of_infinity(upper)]
        else:
            awkward_ends = [lower != ZERO, upper != ONE and not sign_of_infinity(upper)]
        return parts + awkward_ends.count(True)


def check_end(body: Expr, x: Symbol, end: Expr, side: int, setting: Setting) -> None:
    """Raise Divergent if the leading term at this end, approached from above if `side` is 1, has no finite integral.

    A finite end is moved to infinity by x = end ± 1/t, which brings the Jacobian t^-2.
    """
    moved, growth = towards(body, x, end, side, setting)
    try:
        leading = growth.leading(moved if sign_of_infinity(end) else mul(moved, power(growth.t, -2)))
        if leading.bound_only or not setting.nonzero(leading.coefficient) or growth.integrable(leading.scale):
            return
    except (Ambiguous, Unsupported):
        return
    how = "does not fall off fast enough" if sign_of_infinity(end) else "grows too fast"
    raise Divergent(f"the kernel {how} as {latex(x)} tends to {latex(end)}")
