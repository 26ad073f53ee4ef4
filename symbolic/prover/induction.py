"""Induction on the upper limit of a sum or a product, or on the exponent of a matrix."""

from __future__ import annotations

from dataclasses import replace
from itertools import product

from eqcheck.symbolic.algebra.assumptions import comparison, domains, knowledge
from eqcheck.symbolic.algebra.forms import trees
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.terms import indices_in_scope, linear_in
from eqcheck.symbolic.algebra.scalars import rational, signs
from eqcheck.symbolic.prover.explanation import shown
from eqcheck.symbolic.prover.search import ProofSearch, Prover
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.nodes import DISCRETE, ZERO, Call, Expr, Fold, Node, Pow, Range, Relation, Symbol, as_expr
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import depends_on, free_names, free_symbols, substitute, subtrees

_HIGHEST_START = 6


def vanishes(search: ProofSearch, tree: Expr, prove: Prover) -> bool:
    """Proves the tree zero by induction on a whole number in the limits of a fold or in the exponent of a matrix."""
    ring = search.ring
    if search.depth > 1:
        return False
    form = trees.of_matrix(search.form(tree))
    limits = [n.within for n in subtrees(form) if isinstance(n, Fold) and isinstance(n.within, Range)]
    exponents = [n.exponent for n in subtrees(form) if isinstance(n, Pow) and not is_scalar(n)]
    for count in _counts(ring, *limits, *exponents):
        start = _start(search, tree, count)
        if start is not None and domains.is_defined(ring, tree) and _steps(search, tree, count, start, prove):
            return True
    return False


def has_sign(search: ProofSearch, tree: Expr, prove: Prover) -> bool:
    """Proves the tree nonnegative by induction on a whole number in the limits of a fold or in a factorial."""
    ring, form = search.ring, trees.of_matrix(search.form(tree))
    limits = [node.within for node in subtrees(form) if isinstance(node, Fold) and isinstance(node.within, Range)]
    factorials = [node for node in subtrees(form) if isinstance(node, Call) and node.name == "gamma"]
    for count in _counts(ring, *limits, *factorials)[:1] if not search.depth else ():
        start = _start(search, tree, count)
        if start is None or not domains.is_defined(ring, tree):
            continue
        base, following = search.branch(), substitute(tree, {count.name: count + 1})
        further = [substitute(bound, {count.name: count + 1}) for bound in _upper_bounds(ring, count)]
        step = search.branch(*further, Relation(">=", tree, ZERO))
        if prove(base, substitute(tree, {count.name: as_expr(start)})) and prove(step, following):
            _adopt(search, count, start, base, step)
            return True
    return False


def _counts(ring: Ring, *nodes: Node) -> list[Symbol]:
    """The declared whole numbers in the nodes."""
    symbols = dict.fromkeys(symbol for node in nodes for symbol in free_symbols(node))
    return [s for s in symbols if s.kind in DISCRETE and not s.indices and s.name in ring.givens.by_name]


def _adopt(search: ProofSearch, count: Symbol, start: int, base: ProofSearch, step: ProofSearch) -> None:
    name = shown(count)
    explained = f"It holds for ${name} = {start}$, and for ${name} + 1$ if it does for ${name}$."
    search.adopt("induction", explained, base, step)


def along_recurrence(search: ProofSearch, tree: Expr, prove: Prover) -> bool:
    """Proves the tree zero by induction along a family's recurrence, such as u_j = F u_(j-1) + w_j for j up to K.

    The claim's K becomes an index m of its own, since the family and its equation end at K. It is not tried on
    subgoals.
    """
    ring = search.ring
    recurrences = [a for a in ring.givens.assumptions if a.relation.operator == "=" and len(a.family) == 1]
    members = [symbol for symbol in free_symbols(tree) if symbol.indices and not search.depth]
    for recurrence, member in product(recurrences, members):
        within = recurrence.family[0].within
        named = [s for s in free_symbols(recurrence.relation) if s.name == member.name]
        counts = [s for s in free_symbols(member.indices[0]) if s.name in ring.givens.by_name and s.kind in DISCRETE]
        # The equation must relate two members of this family, and the claim's index must hold one count, the K.
        if len(named) < 2 or len(counts) != 1 or not isinstance(within, Range):
            continue
        sizes = [size for node in subtrees(tree) if isinstance(node, Expr) for size in shape(node)]
        if any(depends_on(size, *counts) for size in sizes):
            continue
        # A recurrence for j from 1 may begin with u_0, or with u_1.
        starts = (within.lower - 1, within.lower)
        if any(_up_to(search, tree, counts[0], rational.canonical(ring, start), prove) for start in starts):
            return True
    return False


def _up_to(search: ProofSearch, tree: Expr, count: Symbol, start: Expr, prove: Prover) -> bool:
    """Proves the tree zero by induction on an index that takes the count's place, and runs from `start` up to it."""
    index = search.new_index("m")
    current, following = (substitute(tree, {count.name: value}) for value in (index, index + 1))
    first, bounds = substitute(tree, {count.name: start}), (Relation("<=", start, index), Relation("<", index, count))
    base, step = search.branch(), search.branch(*bounds)
    if not comparison.holds(search.ring, Relation("<=", start, count)) or not domains.is_defined(step.ring, current):
        return False
    if not prove(base, first):
        return False
    step.ring.matrix(following)  # This brings in the recurrence at m + 1.
    knowledge.assume(step.ring, Relation("=", current, build.zeros(shape(tree))))
    if not prove(replace(step, assumed=(*step.assumed, Relation("=", current, build.zeros(shape(tree))))), following):
        return False
    name = shown(count)
    search.adopt("induction", f"It holds for ${name} = {shown(start)}$, and the recurrence carries it on.", base, step)
    return True


def _steps(search: ProofSearch, tree: Expr, count: Symbol, start: int, prove: Prover) -> bool:
    """Proves the tree zero at `start`, and at count + 1 if it is at the count.

    The step first tries whether the two are simply equal, which needs no induction hypothesis.
    """
    base = search.branch()
    if not prove(base, substitute(tree, {count.name: as_expr(start)})):
        return False
    following = substitute(tree, {count.name: count + 1})
    # The step is only needed below the claim's own value of the count, so its upper bounds hold one further on too.
    further = [substitute(bound, {count.name: count + 1}) for bound in _upper_bounds(search.ring, count)]
    step = search.branch(*further)
    if not step.settles(lambda: step.is_zero(following - tree)):
        step = search.branch(*further, Relation("=", tree, build.zeros(shape(tree))))
        if not prove(step, following):
            return False
    _adopt(search, count, start, base, step)
    return True


def _start(search: ProofSearch, tree: Expr, count: Symbol) -> int | None:
    """The value at which an induction on the count starts, or None if induction would not be sound.

    The step uses the assumptions at every value between the start and the claim's own, so they must hold there too.
    They do if no size, range or requirement uses the count, the ranges of families only grow with it, and each
    assumption about it is an upper bound, or a lower bound that the start meets.
    """
    ring = search.ring
    value = ring.scalar(count)
    start = next((k for k in range(_HIGHEST_START, -1, -1) if signs.is_nonnegative(ring, value - k)), None)
    # An equation may have been solved for the count, and what a case assumes need not hold at smaller counts.
    if start is None or trees.of_scalar(value) != count or search.assumed:
        return None
    sizes = [size for node in subtrees(tree) if isinstance(node, Expr) for size in shape(node)]
    ranges = [v.within for v in ring.givens.variables if v.within is not None and v.symbol != count]
    if any(depends_on(node, count) for node in (*sizes, *ranges, *search.requirements)):
        return None
    indices = indices_in_scope(ring, frozenset[str]().union(*map(free_names, search.requirements)))
    families = [v.within for a in ring.givens.assumptions for v in a.family]
    if not all(_grows_with(ring, within, count) for within in (*families, *(ring.bound[name] for name in indices))):
        return None
    above = _upper_bounds(ring, count)
    relations = [
        a.relation for a in ring.givens.assumptions if depends_on(a.relation, count) and a.relation not in above
    ]
    if isinstance(declared := ring.givens.by_name[count.name].within, Range):
        relations.append(Relation("<=", declared.lower, count))
    bounded = all(free_names(r) == {count.name} and _direction(ring, r, count) > 0 for r in relations)
    first = {count.name: as_expr(start)}
    return start if bounded and all(comparison.holds(ring, substitute(r, first)) for r in relations) else None


def _grows_with(ring: Ring, within: Range | Symbol | None, count: Symbol) -> bool:
    """Whether the range is free of the count, or has a fixed lower end and the count plus a constant as its upper."""
    if not isinstance(within, Range) or not depends_on(within, count):
        return True
    return not depends_on(within.lower, count) and count.name not in ring.scalar(within.upper - count).names


def _upper_bounds(ring: Ring, count: Symbol) -> list[Relation]:
    """The declared inequalities that bound the count from above."""
    return [a.relation for a in ring.givens.assumptions if not a.family and _direction(ring, a.relation, count) < 0]


def _direction(ring: Ring, relation: Relation, count: Symbol) -> int:
    """1 if the relation bounds the count from below, -1 if from above, and otherwise 0."""
    if relation.operator not in (">", ">=", "<", "<=") or not is_scalar(relation.left):
        return 0
    line = linear_in(ring.scalar(relation.left - relation.right), count.name)
    if line is None or not line[0].rational:
        return 0
    return 1 if (line[0].constant > 0) == (relation.operator in (">", ">=")) else -1
