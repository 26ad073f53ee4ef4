"""Rewritings of the inverse and the determinant of a sum. The search tries each, and keeps what is shorter."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from eqcheck.symbolic.simplify.expansion import Expander
from eqcheck.symbolic.simplify.length import length, shortest
from eqcheck.symbolic.simplify.terms import Summand, Word, is_form, tree_of, word_of
from eqcheck.symbolic.simplify.words import with_word_replaced
from eqcheck.symbolic.tree.build import add, determinant, div, identity, mul, power, sub, whole_number
from eqcheck.symbolic.tree.nodes import MINUS_ONE, ONE, Add, Call, Expr, Identity, Mul, Number, Pow, call
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import rewrite, subtrees

_MOST_ABSORPTIONS = 6
_MOST_SUMMANDS = 4


class _Update(NamedTuple):
    """A + U C V, with A and C invertible."""

    a: Expr
    u: Expr
    c: Expr
    v: Expr

    @property
    def capacitance(self) -> Expr:
        return power(self.c, -1) + Mul((self.v, power(self.a, -1), self.u))


def rewritings(expr: Expr, expander: Expander) -> Iterator[tuple[str, Expr]]:
    """Equal expressions, each with the name of the identity that gives it. `expr` is multiplied out."""
    for total in _enclosed_sums(expr):
        terms = expander.expand(total)
        if len(terms) > _MOST_SUMMANDS:
            continue
        for scale, plain in _scalings(total, expander):
            yield "take a factor out of a bracket", _with_scale_outside(expr, total, scale, plain)
        if is_scalar(total):
            yield from (("the Sherman-Morrison formula", form) for form in _of_rank_one(expr, total, expander))
            continue
        yield from (("cancel a matrix against its inverse", form) for form in _absorbed(expr, total, expander))
        for update in _updates(total, expander):
            if (swapped := _by_lemmas(expr, total, update)) != expr:
                swapped = expander.multiplied_out(swapped)
                name = "Woodbury's identity and the determinant lemma"
                yield name, swapped
                # The lemmas bring in a new bracket, whose inverse may cancel in its turn.
                for new in (
                    bracket
                    for bracket in _enclosed_sums(swapped)
                    if bracket not in subtrees(expr) and not is_scalar(bracket)
                ):
                    yield from ((name, form) for form in _absorbed(swapped, new, expander))


def without_inner_fractions(expr: Expr, expander: Expander) -> Expr:
    """The expression with fractions cleared from its sums of matrices, where that is shorter: s I + K for I + K / s.

    Such fractions come from the algebra, which scales a sum of matrices so that its first term is plain.
    """
    for total in _enclosed_sums(expr):
        if not is_scalar(total) and len(total.terms) <= _MOST_SUMMANDS:
            scale, plain = min(_scalings(total, expander), key=lambda pair: length(pair[1]), default=(ONE, total))
            if length(plain) < length(total):
                expr = _with_scale_outside(expr, total, scale, plain)
    return expr


def with_inverses_cancelled(expr: Expr, expander: Expander) -> Expr:
    """The shortest of the expression and its forms by `_absorbed`, for each sum of matrices in turn.

    The algebra leaves (A + B)^-1 A + (A + B)^-1 B as it is, and a long formula may collapse by this alone.
    """
    for total in _enclosed_sums(expr):
        if not is_scalar(total) and len(total.terms) <= _MOST_SUMMANDS and isinstance(expr, Add | Mul):
            expr = shortest((expr, *map(expander.facts.canonical, _absorbed(expr, total, expander))))
    return expr


def _enclosed_sums(expr: Expr) -> list[Add]:
    """The sums that multiplying out cannot open."""
    inside = (
        node.base if isinstance(node, Pow) else node.args[0]
        for node in subtrees(expr)
        if isinstance(node, Pow) or (isinstance(node, Call) and node.name in ("det", "log"))
    )
    return list(dict.fromkeys(part for part in inside if isinstance(part, Add)))


def _scalings(total: Add, expander: Expander) -> Iterator[tuple[Expr, Expr]]:
    """The sum as a term's coefficient times another sum."""
    terms = expander.expand(total)
    for scale in dict.fromkeys(term.coefficient for term in terms):
        if scale.powers and expander.facts.is_positive(scale.tree):
            yield scale.tree, tree_of([expander.over(term, scale) for term in terms])


def _with_scale_outside(expr: Expr, total: Add, scale: Expr, plain: Expr) -> Expr:
    """Take a positive `scale` out of each power, determinant and logarithm of `total`, which is scale · plain."""

    def swapped(node: Expr) -> Expr:
        match node:
            case Pow(base, exponent) if base == total:
                return mul(power(scale, exponent), power(plain, exponent))
            case Call("det", (arg,)) if arg == total:
                return mul(power(scale, shape(total)[0]), determinant(plain))
            case Call("log", (arg,)) if arg == total:
                return add(call("log", scale), call("log", plain))
        return node

    return rewrite(expr, swapped)


def _absorbed(expr: Expr, total: Add, expander: Expander) -> Iterator[Expr]:
    """Rewrite with M A = I - M B and A M = I - B M, for M = (A + B)^-1. Each summand of `total` in turn plays A."""
    inverse, terms = Pow(total, MINUS_ONE), expander.expand(total)
    for term in terms:
        if isinstance(term.chain[0], Identity):
            continue
        one, scale = Identity(shape(total)[0]), term.coefficient.tree
        rest = tree_of([other for other in terms if other is not term])
        rules = {
            (inverse, *term.chain): div(sub(one, mul(inverse, rest)), scale),
            (*term.chain, inverse): div(sub(one, mul(rest, inverse)), scale),
        }
        rewritten = expr
        for _ in range(_MOST_ABSORPTIONS if expander.facts.is_invertible(scale) else 0):
            before = rewritten
            for word, value in rules.items():
                rewritten = expander.multiplied_out(with_word_replaced(rewritten, word, value, expander, keep=total))
            if rewritten == before:
                break
        if rewritten != expr:
            yield rewritten


def _of_rank_one(expr: Expr, total: Add, expander: Expander) -> Iterator[Expr]:
    """The Sherman-Morrison formula read backwards, for a scalar `total` that stands below an outer product.

    With t = a + v'Cu, the term u v' / t is C^-1 - a C^-1 (a C^-1 + u v')^-1 C^-1.
    """
    terms = expander.expand(total)
    for term in terms if not is_scalar(expr) else ():
        forms = [base for base, exponent in term.powers if is_form(base) and exponent == ONE]
        if len(forms) != 1:
            continue
        a = div(tree_of([summand for summand in terms if summand is not term]), scale := term.without(forms[0]).tree)
        for row, *middle, column in expander.orientations(word_of(forms[0])):
            inverse = power(mul(Identity(shape(column)[0]), *middle), -1)
            if not expander.facts.is_invertible(inverse) or not expander.facts.is_invertible(a):
                continue
            update = power(add(mul(a, inverse), Mul((column, row))), -1)
            value = mul(div(1, scale), sub(inverse, mul(a, inverse, update, inverse)))
            parts = [_with_outer_product(summand, total, (column, row), value) for summand in expander.expand(expr)]
            if (changed := add(*parts)) != expr:
                yield changed


def _with_outer_product(term: Summand, total: Add, word: Word, value: Expr) -> Expr:
    """The term with `value` in place of the word over `total`, if it holds both."""
    for place in range(len(term.chain)) if (total, MINUS_ONE) in term.powers else ():
        if term.chain[place : place + 2] == word:
            return mul(term.coefficient.without(total).tree, *term.chain[:place], value, *term.chain[place + 2 :])
    return term.tree


def _updates(total: Add, expander: Expander) -> Iterator[_Update]:
    """The ways to read the sum as A + U C V: each term in turn is U C V, with its outer letters as U and V."""
    terms, facts = expander.expand(total), expander.facts
    for term in terms:
        a = tree_of([summand for summand in terms if summand is not term])
        one = identity(shape(total)[0])
        word = term.chain
        u, middle, v = (one, word, one) if len(word) == 1 else (word[0], word[1:-1], word[-1])
        c = mul(Summand(term.number, term.powers, middle).tree, identity(shape(u)[1]))
        if facts.is_invertible(a) and facts.is_invertible(c):
            yield _Update(a, u, c, v)


def _by_lemmas(expr: Expr, total: Add, update: _Update) -> Expr:
    """(A + U C V)^-1 = A^-1 - A^-1 U (C^-1 + V A^-1 U)^-1 V A^-1, and |A + U C V| = |A| |C| |C^-1 + V A^-1 U|."""
    a, u, c, v = update
    inverse = sub(power(a, -1), Mul((power(a, -1), u, power(update.capacitance, -1), v, power(a, -1))))

    def swapped(node: Expr) -> Expr:
        match node:
            case Pow(base, Number() as exponent) if base == total and (times := whole_number(exponent)) and times < 0:
                return power(inverse, -times)
            case Call("det", (arg,)) if arg == total:
                return mul(determinant(a), determinant(c), determinant(update.capacitance))
        return node

    return rewrite(expr, swapped)
