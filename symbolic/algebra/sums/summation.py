"""The rules that remove one index from a sum of a monomial, or bring its range to a canonical one."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Literal

from eqcheck.symbolic.algebra.assumptions import domains
from eqcheck.symbolic.algebra.forms import masks, trees
from eqcheck.symbolic.algebra.forms.matrix import Word, flip, of_word, word_names
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import (
    NOTHING,
    UNIT,
    Atom,
    Monomial,
    Rational,
    Scalar,
    as_scalar,
    monomial_key,
    of_atom,
    product,
    term,
    total,
)
from eqcheck.symbolic.algebra.forms.terms import by_degree, is_whole, linear_in, rising_product, separated, with_repeats
from eqcheck.symbolic.algebra.matrices import products
from eqcheck.symbolic.algebra.scalars import binders, powers, rational, signs, term_signs
from eqcheck.symbolic.calculus import entries
from eqcheck.symbolic.tree.nodes import (
    ONE,
    Add,
    Expr,
    Fold,
    Node,
    Pow,
    Range,
    Symbol,
    call,
)
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import children, free_names, substitute

PROBE = r"\mathbf{u}" + entries.OWN_NAME_END
"""The name of the vectors u and v by which `matrix_sums` turns a matrix M into the scalar u' M v."""

_HIGHEST_SUMMED_POWER = 24
_MOST_SPLIT_OFF = 8


def reduced(ring: Ring, indices: Sequence[Symbol], body: Scalar) -> Scalar:
    """The body with each numerator divided by its denominator, so that a/(a + b) and 1 - b/(a + b) sum alike."""
    names = frozenset(index.name for index in indices)
    if all(atom.kind != "group" or names.isdisjoint(atom.names) for atom in body.atoms()):
        return body
    done: list[Scalar] = []
    while body:
        ring.deadline.check()
        divided = [(summand, _divided(summand, names)) for summand in body.summands()]
        done.extend(summand for summand, lower in divided if lower is None)
        body = total(lower for _, lower in divided if lower is not None)
    return total(done)


def _divided(summand: Scalar, names: frozenset[str]) -> Scalar | None:
    """One step of polynomial division in a term with a denominator, or None if its numerator is reduced already.

    With the denominator g = l + r, whose leading term l divides the numerator q l, q l / g becomes q - q r / g.
    Only a denominator that is a polynomial and has one of `names` is tried.
    """
    (monomial,) = summand.terms
    have = dict(monomial)
    for atom, exponent in monomial:
        if atom.kind != "group" or not isinstance(exponent, int) or names.isdisjoint(atom.names):
            continue
        if not all(isinstance(e, int) and e > 0 for part in atom.inner.terms for _, e in part):
            continue
        lead = max(atom.inner.terms, key=lambda part: _weight(part, names))
        if lead and all(isinstance(degree := have.get(a, 0), int) and degree >= e for a, e in lead):
            quotient = summand * term(Fraction(1) / atom.inner.terms[lead], {a: -e for a, e in lead})
            others = Scalar({part: value for part, value in atom.inner.terms.items() if part != lead})
            return product((quotient, others)) * -1 + _raised_once(quotient, atom)
    return None


def _raised_once(value: Scalar, atom: Atom) -> Scalar:
    """The value times the atom, by adding 1 to its exponents, so that a group is not multiplied out."""
    return total(term(c, {**dict(m), atom: dict(m)[atom] + 1}) for m, c in value.terms.items())


def _weight(monomial: Monomial, names: frozenset[str]) -> tuple[object, ...]:
    """A monomial order in which the atoms that use an index come first."""
    inside = sum(e for a, e in monomial if isinstance(e, int) and not names.isdisjoint(a.names))
    return inside, monomial_key(monomial)[::-1]


def eliminated(ring: Ring, index: Symbol, monomial: Monomial) -> Scalar | None:
    """The sum of the monomial over the index in closed form, or None.

    It tries a delta, a product of matrices, a sum of powers, a geometric sum and the binomial theorem. The last three
    need upper >= lower - 1, since their formulas are not 0 for a range that runs further backwards.
    """
    within = binders.range_of(ring, index)
    if isinstance(within, Symbol):
        return None
    lower, upper = binders.limits(ring, within)
    if (value := _at_delta(ring, index, monomial)) is not None:
        return value
    if lower == UNIT and (value := _contracted(ring, index, monomial, upper)) is not None:
        return value
    if not signs.is_nonnegative(ring, upper - lower + 1):
        return None
    if (shape := _polynomial_times_powers(ring, index, monomial)) is not None:
        degree, growing = shape
        return _geometric(ring, index, degree, growing, lower, upper) if growing else _power_sum(degree, lower, upper)
    return _binomial(ring, index, monomial, lower, upper)


def _at(ring: Ring, value: Scalar, index: Symbol, point: Scalar) -> Scalar:
    return ring.substituted(value, {index.name: trees.of_scalar(point)})


def _at_delta(ring: Ring, index: Symbol, monomial: Monomial) -> Scalar | None:
    """Σ_i δ(i - k) f(i) = f(k), if the monomial has such a delta and k is known to lie in the range."""
    for atom, exponent in monomial:
        if exponent == 1 and (point := _picked(ring, index, atom)) is not None:
            return _at(ring, Scalar({monomial: 1}), index, point)
    return None


def _picked(ring: Ring, index: Symbol, atom: Atom) -> Scalar | None:
    """The one value in the index's range at which the atom, if it is a delta, is 1."""
    within = binders.range_of(ring, index)
    line = linear_in(atom.inner, index.name) if atom.kind == "delta" else None
    if isinstance(within, Symbol) or not line or line[0].rational not in (1, -1):
        return None
    point, (lower, upper) = -line[1] * line[0], binders.limits(ring, within)
    inside = signs.is_nonnegative(ring, point - lower) and signs.is_nonnegative(ring, upper - point)
    return point if inside and is_whole(point) else None


def without_delta(ring: Ring, index: Symbol, body: Scalar) -> tuple[Scalar, Scalar] | None:
    """For a product in which a delta changes one factor: the body without the delta, and the ratio of that change.

    ∏ (a_i + δ_ik b_i) is ∏ a_i times (a_k + b_k) / a_k, if a_k is not zero. It returns None for any other body.
    """
    for atom in body.atoms():
        point, parts = _picked(ring, index, atom), by_degree(body, atom)
        if point is not None and set(parts) == {0, 1} and atom not in ring.atoms_in(trees.of_scalar(parts[0])):
            usual = _at(ring, parts[0], index, point)
            if signs.is_nonzero(ring, usual):
                return parts[0], _at(ring, body, index, point) * powers.reciprocal(ring, usual)
    return None


def _contracted(ring: Ring, index: Symbol, monomial: Monomial, upper: Scalar) -> Scalar | None:
    """A sum over all the entries of vectors or matrices as a product of them, or None if it is no such sum.

    Σ u_i v_i = u' v     Σ u_i = u' 1     Σ A_ii = tr A
    """
    position = ring.scalar(index)

    def picks(word: Word) -> bool:
        """Whether the word ends in the basis vector e_i, of the length that the sum runs to."""
        last = word[-1]
        return last.kind == "basis" and last.inner == position and ring.scalar(last.rows) == upper

    # An entry is a trace atom: u_i has the word u' e_i, and A_ii has e_i' A e_i.
    if not monomial or any(atom.kind != "trace" or exponent not in (1, 2) for atom, exponent in monomial):
        return None
    words = [atom.inner if picks(atom.inner) else flip(atom.inner) for atom in with_repeats(monomial)]
    if len(words) > 2 or not all(map(picks, words)):
        return None
    if len(words) == 1 and picks(flip(words[0])) and index.name not in word_names(words[0][1:-1]):
        return products.trace_of_word(ring, words[0][1:-1])
    if any(index.name in word_names(word[:-1]) for word in words):
        return None
    row = of_word(words[0][:-1])
    column = of_word(flip(words[1][:-1])) if len(words) == 2 else products.ones(ring, row.columns)
    return products.multiply(ring, row, column).scalar


def _polynomial_times_powers(ring: Ring, index: Symbol, monomial: Monomial) -> tuple[int, Monomial] | None:
    """The monomial as i^degree times powers of fixed bases with exponents linear in i: the degree and those powers.

    It returns None if the monomial has another form.
    """
    degree, growing = 0, []
    for atom, exponent in monomial:
        if atom.tree == index and isinstance(exponent, int) and 0 < exponent <= _HIGHEST_SUMMED_POWER:
            degree = exponent
        elif index.name in atom.names or (line := linear_in(as_scalar(exponent), index.name)) is None:
            return None
        elif term_signs.of_atom(ring, atom) == masks.POSITIVE or isinstance(line[0].rational, int):
            growing.append((atom, exponent))
        else:
            return None
    return degree, tuple(growing)


def _falling(value: Scalar, length: int) -> Scalar:
    return rising_product(value - (length - 1), length)


def _stirling(count: int, blocks: int) -> int:
    """Stirling's number of the second kind: the ways to split `count` things into so many blocks."""
    import flint

    return int(flint.fmpz.stirling_s2(count, blocks))


def _in_falling_powers(degree: int) -> list[tuple[int, int]]:
    """i^degree as a combination of falling powers of i: each one's length and its coefficient."""
    if not degree:  # a plain count, for which python-flint need not load
        return [(0, 1)]
    return [(length, _stirling(degree, length)) for length in range(1, degree + 1)]


def _power_sum(degree: int, lower: Scalar, upper: Scalar) -> Scalar:
    """Σ i^degree from `lower` to `upper`, by falling powers, whose sums telescope.

    That of i (i - 1) ... (i - k + 1) below n is n (n - 1) ... (n - k) / (k + 1) (Graham, Knuth and Patashnik, Concrete
    Mathematics, chapter 2).
    """
    return total(
        (_falling(upper + 1, length + 1) - _falling(lower, length + 1)) * Fraction(ways, length + 1)
        for length, ways in _in_falling_powers(degree)
    )


def _lines(index: Symbol, growing: Monomial) -> list[tuple[Atom, Scalar, Scalar]]:
    """Each base with the slope and the intercept of its exponent, as a linear function of the index."""
    return [(atom, *line) for atom, exponent in growing if (line := linear_in(as_scalar(exponent), index.name))]


def _geometric(
    ring: Ring, index: Symbol, degree: int, growing: Monomial, lower: Scalar, upper: Scalar
) -> Scalar | None:
    """Σ i^degree c r^i from l = `lower` to u = `upper`, or None unless the ratio r is known to differ from 1.

    `growing` is c r^i. Shifting the index by one gives each sum S_k of degree k from those of lower degrees:

        (r - 1) S_k = u^k c r^(u + 1) - (l - 1)^k c r^l + Σ_(j < k) C(k, j) (-1)^(k - j) S_j
    """
    lines = _lines(index, growing)
    if any(slope.constant < 0 and term_signs.of_atom(ring, atom) & masks.ZERO for atom, slope, _ in lines):
        return None
    ratio = term(1, {atom: slope for atom, slope, _ in lines})
    if not signs.is_nonzero(ring, ratio - 1):
        return None
    ring.note("the geometric sum")
    first, beyond = (term(1, {a: slope * point + start for a, slope, start in lines}) for point in (lower, upper + 1))
    scale, sums = powers.reciprocal(ring, ratio - 1), list[Scalar]()
    for k in range(degree + 1):
        earlier = total(known * (math.comb(k, j) * (-1) ** (k - j)) for j, known in enumerate(sums))
        sums.append((upper**k * beyond - (lower - 1) ** k * first + earlier) * scale)
    return sums[-1]


def _binomial(ring: Ring, index: Symbol, monomial: Monomial, lower: Scalar, upper: Scalar) -> Scalar | None:
    """The sum from 0 or 1 to n by the binomial theorem, or None if the monomial has another form.

    C(n, i) arrives as gamma functions, and a polynomial factor is written in falling powers, for each of which

        Σ C(n, i) i (i - 1) ... (i - k + 1) x^i y^(n - i) = n (n - 1) ... (n - k + 1) x^k (x + y)^(n - k)
    """
    if lower.rational not in (0, 1) or sum(getattr(atom.tree, "name", "") == "gamma" for atom, _ in monomial) != 2:
        return None
    top = trees.of_scalar(upper)
    # C(n, i) is n! / (i! (n - i)!). Its denominator is cancelled here, and the result is divided by n! at the end.
    body = Scalar({monomial: 1}) * ring.scalar(call("gamma", index + 1) * call("gamma", top - index + 1))
    parts = []
    for product_of_powers, coefficient in rational.normal(ring, body).terms.items():
        outside, inside = separated(product_of_powers, frozenset({index.name}))
        if (shape := _polynomial_times_powers(ring, index, inside)) is None:
            return None
        degree, growing = shape
        # A base whose exponent falls with i joins y, and any other joins x. `fixed` has what is left of their powers.
        x = y = fixed = UNIT
        for atom, slope, start in _lines(index, growing):
            if slope.constant < 0 and slope.rational is not None:
                y, fixed = y * of_atom(atom, -slope), fixed * of_atom(atom, start + slope * upper)
            else:
                x, fixed = x * of_atom(atom, slope), fixed * of_atom(atom, start)
        if not x + y and not signs.is_positive(ring, upper - degree):  # 0^(n - k) needs n > k.
            return None
        value = total(
            _falling(upper, length) * x**length * powers.power(ring, x + y, upper - length) * ways
            for length, ways in _in_falling_powers(degree)
        )
        if lower and not degree:  # The term at i = 0 is missing.
            value -= powers.power(ring, y, upper)
        parts.append(value * fixed * Scalar({outside: coefficient}))
    ring.note("the binomial theorem")
    return total(parts) * ring.scalar(call("gamma", top + 1) ** -1)


def _occurrences(ring: Ring, index: Symbol, node: Node) -> Iterator[tuple[Rational, Scalar]]:
    """The slope and the intercept of each linear expression in which the index stands, other than exponents."""
    if index.name not in free_names(node):
        return
    if node == index or (isinstance(node, Add) and _is_plain(ring, index, node)):
        line = linear_in(ring.scalar(node if isinstance(node, Add) else index), index.name)
        if line and line[0].rational:
            yield line[0].constant, line[1]
            return
    for child in (node.base,) if isinstance(node, Pow) else children(node):
        yield from _occurrences(ring, index, child)


def _is_plain(ring: Ring, index: Symbol, node: Add) -> bool:
    """Whether it can be read where it stands: it uses no index of a sum inside."""
    return is_scalar(node) and all(name == index.name or name not in ring.bound for name in free_names(node))


def _runs_backwards(slope: Rational, start: Scalar, upper: Scalar) -> bool:
    """Whether slope · i + start is like n - i in a sum up to n: it falls, and is free of n at the upper limit."""
    moving = [monomial for monomial in upper.terms if monomial]
    return slope < 0 and bool(moving) and not any(monomial in (start + upper * slope).terms for monomial in moving)


def _shift(lines: list[tuple[Rational, Scalar]]) -> Scalar:
    """The whole amount by which to shift the index, given the linear expressions that it stands in: 1 for x_(i + 1)."""
    number = min((math.floor(Fraction(start.constant) / slope) for slope, start in lines), default=0)
    offsets = {start - start.constant if slope == 1 else NOTHING for slope, start in lines}
    common = offsets.pop() if len(offsets) == 1 else NOTHING
    return (common if is_whole(common) else NOTHING) + number


def _recentred(ring: Ring, operator: Literal["sum", "product"], index: Symbol, body: Scalar) -> Expr | None:
    """The fold one step nearer to its canonical range, or None if no step applies.

    The steps reverse it, as for x_(n - i), shift its index, as for x_(i + 1), or else move a limit. In the end the
    index stands alone and runs from 1, and no number is added to the upper limit.
    """
    within = binders.range_of(ring, index)
    if not ring.expanding or isinstance(within, Symbol):  # A set of patterns has no limits.
        return None
    lower, upper = binders.limits(ring, within)
    tree = trees.of_scalar(body)
    factors = [item for monomial in body.terms for item in monomial]
    if operator == "sum":  # a polynomial factor has no preferred origin
        factors = [(a, e) for a, e in factors if a.tree != index or not isinstance(e, int) or e < 0]
    lines = [line for atom, _ in factors for line in _occurrences(ring, index, atom.tree)]  # Each as slope * i + start.
    if lines and all(_runs_backwards(slope, start, upper) for slope, start in lines):
        return Fold(operator, substitute(tree, {index.name: trees.of_scalar(lower + upper) - index}), index, within)
    if shift := _shift(lines):
        moved = Range(trees.of_scalar(lower + shift), trees.of_scalar(upper + shift))
        return Fold(operator, substitute(tree, {index.name: index - trees.of_scalar(shift)}), index, moved)
    if not signs.is_nonnegative(ring, upper - lower + 1):  # Limits move only if the count of terms is not negative.
        return None
    return _with_plain_limits(ring, Fold(operator, tree, index, within), lower, upper)


def _with_plain_limits(ring: Ring, fold: Fold, lower: Scalar, upper: Scalar) -> Expr | None:
    """The fold one step nearer to the range from 1 to an upper limit without a constant term, or None.

    A term is split off at either end, or is added and taken away again. The latter needs that term to have a value.
    """
    summing = fold.operator == "sum"

    def over(first: Scalar, last: Scalar) -> Fold:
        return Fold(fold.operator, fold.body, fold.variable, Range(trees.of_scalar(first), trees.of_scalar(last)))

    def joined(first: Fold, second: Fold) -> Expr:
        return first + second if summing else first * second

    def without(whole: Fold, first: Scalar, last: Scalar) -> Expr | None:
        """The wider fold less its terms from `first` to `last`, or None if those may have no value."""
        extra = over(first, last)
        body = (
            substitute(fold.body, {fold.variable.name: trees.of_scalar(first)})
            if first == last
            else binders.opened(ring, extra)[1]
        )
        if not domains.is_defined(ring, body if summing else body**-1):
            return None
        return whole - extra if summing else whole / extra

    if lower.rational is None:  # From m to n is from 1 or 0 to n, less the terms below m.
        origin = next((start for start in (UNIT, NOTHING) if signs.is_nonnegative(ring, lower - start)), None)
        return None if origin is None else without(over(origin, upper), origin, lower - 1)
    if not all(end.is_shifted_by_at_most(_MOST_SPLIT_OFF) for end in (lower, upper)):
        return None
    if signs.is_nonnegative(ring, upper - lower):  # There is a term to split off.
        if lower.constant < 1:
            return joined(over(lower, lower), over(lower + 1, upper))
        if upper.constant > 0:
            return joined(over(lower, upper - 1), over(upper, upper))
    if lower.constant > 1 and (wider := without(over(lower - 1, upper), lower - 1, lower - 1)):
        return wider
    if upper.constant < 0:
        return without(over(lower, upper + 1), upper + 1, upper + 1)
    return None


def recentred(ring: Ring, index: Symbol, monomial: Monomial) -> Scalar | None:
    tree = _recentred(ring, "sum", index, Scalar({monomial: 1}))
    return None if tree is None else ring.scalar(tree)


def recentred_product(ring: Ring, index: Symbol, body: Scalar) -> Scalar | None:
    tree = _recentred(ring, "product", index, body)
    return None if tree is None else ring.scalar(tree)


def recentred_inside(
    ring: Ring, indices: Sequence[Symbol], monomial: Monomial
) -> tuple[Sequence[Symbol], Scalar] | None:
    """Moves the limits of the innermost range that needs it by one step. It returns the outer indices and their body.

    It returns None if no range needs it.
    """
    for place in reversed(range(len(indices))):
        index, inner = indices[place], indices[place + 1 :]
        within = binders.range_of(ring, index)
        if not ring.expanding or isinstance(within, Symbol):
            continue
        lower, upper = binders.limits(ring, within)
        if signs.is_nonnegative(ring, upper - lower + 1):
            body = binders.wrapped(ring, "sum", inner, trees.of_scalar(Scalar({monomial: 1})))
            tree = _with_plain_limits(ring, Fold("sum", body, index, within), lower, upper)
            if tree is not None:
                return indices[:place], ring.scalar(tree)
    return None


def is_anchored(word: Word) -> bool:
    """Whether the word inverts a sum over a family. Its sums then stay inside, where they can cancel."""
    return any(
        letter.kind == "inverse"
        and any(inner.kind == "sum" or is_anchored((inner,)) for inner in letter.inner.letters())
        for letter in word
    )


def under_inverse(ring: Ring, index: Symbol, monomial: Monomial) -> Scalar | None:
    """A sum of traces as one trace with the sum inside, if an inverse of a sum stands in it. Otherwise None.

    So Σ x_i' S^-1 x_i becomes tr(S^-1 Σ x_i x_i'), which cancels if S is that sum.
    """
    words = [atom.inner for atom, e in monomial if atom.kind == "trace" and isinstance(e, int) for _ in range(e)]
    weight = tuple((a, e) for a, e in monomial if a.kind != "trace" or not isinstance(e, int) or e < 0)
    # With a probe in it, this is a sum of matrices on its way through the scalar rules.
    if not any(map(is_anchored, words)) or any(name.startswith(PROBE) for name in Scalar({monomial: 1}).names):
        return None
    cycles = words if len(words) == 1 else []
    if len(words) == 2 and words[0][0].rows == ONE == words[1][0].rows:
        # Two 1 x 1 products join into one, either way round.
        cycles = [words[0] + words[1], words[0] + flip(words[1])]
    for cycle in cycles:
        # The trace is turned until the letters with the index come first, as the `arc` that is summed.
        for turn in range(len(cycle)):
            turned = cycle[turn:] + cycle[:turn]
            length = sum(index.name in letter.names for letter in turned)
            arc, rest = turned[:length], turned[length:]
            if index.name not in word_names(rest) and is_anchored(rest):
                body = products.of_letters(ring, arc, ONE) * Scalar({weight: 1})
                inside = ring.matrix(binders.wrapped(ring, "sum", [index], trees.of_matrix(body)))
                return products.trace(ring, products.multiply(ring, inside, products.of_letters(ring, rest, ONE)))
    return None
