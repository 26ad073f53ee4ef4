"""A kernel collected by one variable: a constant times powers of bases, so that its logarithm is a linear form.

A base is the variable, the exponential of a product of bases, a sum without a common factor, or another function's
value. Whatever is free of the variable is a coefficient or an exponent, and is left to `eqcheck.symbolic.algebra`.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple, TypeAlias

from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.integration.limits import IN_EXPONENTIALS, binomial_by_gammas
from eqcheck.symbolic.integration.monotone import ends, inverse, may_jump, wave_between
from eqcheck.symbolic.integration.ranges import sign_of_infinity
from eqcheck.symbolic.integration.setting import Ambiguous, Setting
from eqcheck.symbolic.problem import Variable
from eqcheck.symbolic.tree.build import add, div, mul, neg, power, sub, whole_number
from eqcheck.symbolic.tree.evident import is_whole
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    ONE,
    ZERO,
    Add,
    Branch,
    Call,
    Cases,
    Expr,
    Fold,
    Mul,
    Node,
    Number,
    Pow,
    Range,
    Relation,
    Symbol,
    Transpose,
    as_expr,
    call,
)
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import depends_on, has_complex_parts, subtrees

MOST_TERMS = 400
HIGHEST_EXPANDED_POWER = 12

Monomial: TypeAlias = tuple[tuple[Expr, Expr], ...]
"""Bases with their exponents, in a fixed order."""


class Term(NamedTuple):
    """A constant times a product of powers: 3 x^a exp(-b x) is Term(3, ((exp(x), -b), (x, a)))."""

    coefficient: Expr
    factors: Monomial = ()

    @property
    def tree(self) -> Expr:
        return mul(self.coefficient, *(raised_base(base, exponent) for base, exponent in self.factors))


def raised_base(base: Expr, exponent: Expr) -> Expr:
    """base^exponent, where a power of exp(u) is written exp(exponent · u)."""
    inner = argument_of("exp", base)
    return power(base, exponent) if inner is None else call("exp", mul(exponent, inner))


def argument_of(name: str, expr: Expr) -> Expr | None:
    """The first argument if the expression is a call of this function, and else None."""
    return expr.args[0] if isinstance(expr, Call) and expr.name == name else None


def scalar_factors(expr: Expr) -> tuple[Expr, ...]:
    """A scalar's factors, among which a 1 x 1 product of matrices is one."""
    if not isinstance(expr, Mul):
        return (expr,)
    matrices = tuple(factor for factor in expr.factors if not is_scalar(factor))
    return (*filter(is_scalar, expr.factors), *([Mul(matrices)] if matrices else []))


def all_factors(expr: Expr) -> list[Expr]:
    """`scalar_factors`, with nested products flattened."""
    factors = scalar_factors(expr)
    return [expr] if factors == (expr,) else [part for factor in factors for part in all_factors(factor)]


def region_of(expr: Expr) -> tuple[Expr, tuple[Relation, ...]]:
    """A kernel that is 0 outside a region, as its formula and that region."""
    match expr:
        case Cases((Branch(value, conditions), Branch(otherwise, ()))) if otherwise == ZERO:
            formula, inner = region_of(value)
            return formula, (*conditions, *inner)
    return expr, ()


def sum_of(terms: Iterable[Term]) -> Expr:
    return add(*(term.tree for term in terms))


@lru_cache(maxsize=8192)
def _rank(expr: Expr) -> tuple[int, object]:
    return (0, expr.value) if isinstance(expr, Number) else (1, repr(expr))


class Collector:
    """Collects by one variable, on one range. A rule's kernel is collected `literally`: its sums stay as written."""

    def __init__(self, variable: Variable, setting: Setting, literally: bool = False) -> None:
        self.variable, self.x, self.setting, self.literally = variable, variable.symbol, setting, literally
        self._terms: dict[Expr, list[Term]] = {}
        self._term: dict[Expr, Term] = {}
        self._signs: dict[Expr, int | None] = {}

    @cached_property
    def inner(self) -> Setting:
        return self.setting.with_variables(self.variable)

    def varies(self, expr: Node) -> bool:
        return depends_on(expr, self.x)

    def term(self, expr: Expr) -> Term:
        """The expression as one product."""
        if not self.varies(expr):
            return Term(expr)
        if expr not in self._term:
            self.setting.deadline.check()
            self._term[expr] = self._product_form(expr)
        return self._term[expr]

    def terms(self, expr: Expr) -> list[Term]:
        """The expression multiplied out."""
        if expr not in self._terms:
            self.setting.deadline.check()
            self._terms[expr] = self._merged(self._sum_form(expr))
        return self._terms[expr]

    def polynomial(self, expr: Expr, degree: int) -> list[Expr] | None:
        """The coefficients from the constant up, if it is a polynomial of at most that degree."""
        degrees = {((self.x, as_expr(k)),) if k else (): k for k in range(degree + 1)}
        coefficients: list[Expr] = [ZERO] * (degree + 1)
        for term in self.terms(expr):
            if term.factors not in degrees:
                return None
            coefficients[degrees[term.factors]] = term.coefficient
        return coefficients

    def product(self, *terms: Term) -> Term:
        """The product of the terms, with the exponents of equal bases added."""
        exponents: dict[Expr, Expr] = {}
        for base, exponent in (factor for term in terms for factor in term.factors):
            exponents[base] = self._added(exponents[base], exponent) if base in exponents else exponent
        factors = sorted((item for item in exponents.items() if item[1] != ZERO), key=lambda item: _rank(item[0]))
        return Term(mul(*(term.coefficient for term in terms)), tuple(factors))

    def _added(self, *exponents: Expr) -> Expr:
        return self.setting.simplify(add(*map(self.setting.as_written, exponents)))

    def expanded(self, term: Term) -> list[Term]:
        """The term with whole powers of its sums multiplied out."""
        for place, (base, exponent) in enumerate(term.factors):
            if isinstance(base, Add) and (times := _small_power(exponent)):
                rest = Term(term.coefficient, term.factors[:place] + term.factors[place + 1 :])
                return self._multiplied([[rest], *[self.terms(base)] * times])
        return [term]

    def sign(self, base: Expr) -> int | None:
        """1 or -1, if the base has that sign on the whole range, apart from isolated zeros."""
        if base not in self._signs:
            self._signs[base] = 1 if argument_of("exp", base) else self.inner.weak_sign(base) or self._by_ends(base)
        return self._signs[base]

    def has_no_zero(self, base: Expr) -> bool:
        """Whether the base is known not to be 0 between the ends of the range."""
        return self.inner.nonzero(base) or self._by_ends(base) is not None

    def _by_ends(self, base: Expr) -> int | None:
        """The sign of a monotone base, or of a wave with a monotone argument, from its limits at the range's ends."""
        within = self.variable.within
        wave = argument_of("sin", base) or argument_of("cos", base)
        # Having an inverse shows that it is monotone.
        if not isinstance(within, Range) or inverse(wave or base, self.x, ZERO, self.sign) is None:
            return None
        try:
            values = ends(wave or base, self.x, within, self.setting)
            if isinstance(base, Call) and wave and values:
                sign_or_zero = wave_between(base.name, values, self.setting)
                return sign_or_zero if isinstance(sign_or_zero, int) else None
        except Ambiguous:
            return None
        signs = {sign_of_infinity(end) or self.setting.weak_sign(end) for end in values or () if end != ZERO}
        return signs.pop() if len(signs) == 1 else None

    def _sum_form(self, expr: Expr) -> list[Term]:
        """`terms`, before like terms are merged. erf is written as 1 - erfc, as the rules have only erfc."""
        if not self.varies(expr):
            return [Term(expr)]
        match expr:
            case Add(parts):
                return [term for part in parts for term in self.terms(part)]
            case Mul() if (parts := scalar_factors(expr)) != (expr,):
                return self._multiplied([self.terms(part) for part in parts])
            case Pow(base, exponent) if times := _small_power(exponent):
                return self._multiplied([self.terms(base)] * times)
            case Call("log", (arg,)):
                return self._logarithm(self.term(arg))
            case Call("erf", (arg,)):
                return self.terms(sub(1, call("erfc", arg)))
            case Fold("sum"):
                return self._summed(expr)
        return self.expanded(self.term(expr))

    def _product_form(self, expr: Expr) -> Term:
        """`term`, without the cache. What cannot be taken apart becomes a base of its own."""
        match expr:
            case Add() | Call("log" | "erf") | Fold("sum"):
                return self._factored(self.terms(expr))
            case Mul() if (parts := scalar_factors(expr)) != (expr,):
                return self.product(*map(self.term, parts))
            case Pow(base, exponent) if self.varies(exponent):
                return self._geometric(base, exponent) or self._varying_power(base, exponent)
            case Pow(base, exponent):
                return self.raised(self.term(base), exponent)
            case Call("exp", (arg,)):
                return self._exponential(arg)
            case Call(name, args) if name in IN_EXPONENTIALS:
                return self.term(IN_EXPONENTIALS[name](*args))
            case Call("binomial", (top, bottom)) if self.inner.positive(add(top, 1)):
                return self.term(binomial_by_gammas(top, bottom))
            case Call("det", (arg,)) if (split := _split_determinant(arg)) is not None:
                return self.term(split)
            case Call(name, args) if all(map(is_scalar, args)):
                base = Call(name, tuple(self._canonical(self.terms(arg)) for arg in args))
                return _single(base) if self.varies(base) else Term(base)
            case Fold("product"):
                return self._multiplied_over(expr)
            case Mul() | Call() if is_scalar(self.x) and (plain := self.inner.simplify(expr)) != expr:
                return self.term(plain)
        return _single(expr)

    def _canonical(self, terms: Sequence[Term]) -> Expr:
        """The sum of the terms with canonical coefficients, so that equal bases are equal trees."""
        return sum_of(Term(self.setting.simplify(term.coefficient), term.factors) for term in terms)

    def _merged(self, terms: Iterable[Term]) -> list[Term]:
        """The terms with like ones added and zeros dropped, in a fixed order."""
        alike: dict[Monomial, list[Expr]] = {}
        for term in terms:
            alike.setdefault(term.factors, []).append(term.coefficient)
        if len(alike) > MOST_TERMS:
            raise Unsupported(f"it has more than {MOST_TERMS} terms when multiplied out")
        merged = [Term(add(*parts), factors) for factors, parts in alike.items()]
        kept = [term for term in merged if not self.setting.is_zero(term.coefficient)]
        return sorted(kept, key=lambda term: [(_rank(base), _rank(exponent)) for base, exponent in term.factors])

    def _multiplied(self, sums: Sequence[Sequence[Term]]) -> list[Term]:
        """The product of several sums, multiplied out."""
        so_far = [Term(ONE)]
        for terms in sums:
            self.setting.deadline.check()
            pairs = itertools.product(so_far, terms)
            so_far = self._merged(part for pair in pairs for part in self.expanded(self.product(*pair)))
        return so_far

    def raised(self, term: Term, exponent: Expr) -> Term:
        """The term to a constant power.

        (u v)^a is u^a v^a only for a whole a or a positive u. So a fractional power is shared out among the factors
        that are known to be positive, and the others stay together as one base.
        """
        if self.setting.is_integer(exponent):
            shared_out, kept_whole = term, Term(ONE)
        else:
            shared_out = Term(ONE, self._positive_factors(term))
            kept_whole = Term(ONE, tuple(item for item in term.factors if item not in shared_out.factors))
            sign = self.setting.weak_sign(term.coefficient) if kept_whole.factors else 1
            shared_out = shared_out._replace(coefficient=mul(sign, term.coefficient) if sign else ONE)
            kept_whole = kept_whole._replace(coefficient=as_expr(sign) if sign else term.coefficient)
        shared = tuple(
            (base, self.setting.simplify(mul(old_exponent, exponent))) for base, old_exponent in shared_out.factors
        )
        parts = [Term(power(shared_out.coefficient, exponent), shared)]
        if kept_whole.factors:
            plain = len(kept_whole.factors) == 1 and kept_whole.factors[0][1] == ONE
            base = self._canonical(self.expanded(kept_whole)) if plain else kept_whole.tree
            parts.append(Term(ONE, ((base, self.setting.simplify(exponent)),)))
        return self.product(*parts)

    def _positive_factors(self, term: Term) -> Monomial:
        """The factors that are known to be positive. exp(i x) is not, although its base exp(x) is."""
        return tuple(item for item in term.factors if not any(map(has_complex_parts, item)) and self.sign(item[0]) == 1)

    def _exponential(self, exponent: Expr) -> Term:
        """exp(exponent) as a product, with one factor for each term of the exponent. exp(a log u) is u^a."""
        parts = []
        for coefficient, factors in self.terms(exponent):
            logged = argument_of("log", factors[0][0]) if len(factors) == 1 and factors[0][1] == ONE else None
            if not factors:
                parts.append(Term(call("exp", coefficient)))
            elif logged is not None:
                parts.append(self.raised(self.term(logged), coefficient))
            else:
                base = call("exp", Term(ONE, factors).tree)
                parts.append(Term(ONE, ((base, self.setting.simplify(coefficient)),)))
        return self.product(*parts)

    def _geometric(self, base: Expr, exponent: Expr) -> Term | None:
        """z^(a + b k) as z^a (z^k)^b, for a whole number k. This needs no logarithm, so z may be negative."""
        is_power_of_count = self.x.kind in DISCRETE and is_scalar(self.x) and not self.varies(base)
        line = self.polynomial(exponent, 1) if is_power_of_count else None
        if line is None:
            return None
        return Term(power(base, line[0]), ((Pow(base, self.x), self.setting.simplify(line[1])),))

    def _varying_power(self, base: Expr, exponent: Expr) -> Term:
        """b^e as exp(e log b), unless b may be negative and e whole on more than isolated points.

        Then z^(a + Σ k_i) is z^a ∏ z^(k_i) for whole numbers k_i, and any other power stays as it is.
        """
        may_be_whole = self.x.kind in DISCRETE or any(may_jump(node) for node in subtrees(exponent))
        if not may_be_whole or self.inner.weak_sign(base) == 1:
            return self._exponential(mul(exponent, call("log", base)))
        if self.varies(base):
            raise Unsupported("the base of a power may be negative")
        terms = self.terms(exponent)
        if not all(self._is_whole(term.tree) for term in terms if term.factors):
            return _single(Pow(base, exponent))
        parts = []
        for term in terms:
            match term.factors:
                case ():
                    parts.append(Term(power(base, term.coefficient)))
                case ((Fold("sum", body) as fold, times),) if times == ONE and self._is_whole(fold):
                    each = Pow(base, mul(term.coefficient, body))
                    parts.append(_single(Fold("product", each, fold.variable, fold.within)))
                case _:
                    parts.append(_single(Pow(base, term.tree)))
        return self.product(*parts)

    def _is_whole(self, expr: Expr) -> bool:
        """Whether it is known to be a whole number. A fold counts only if each of its terms or factors is one."""
        match expr:
            case Fold(body=body):
                return self._inside_of(expr)._is_whole(body)
            case Cases(branches):
                return all(self._is_whole(branch.value) for branch in branches)
            case Mul(factors) if all(map(self._is_whole, factors)):
                return True
        return is_whole(expr) or (is_scalar(expr) and self.inner.is_integer(expr))

    def _logarithm(self, term: Term) -> list[Term]:
        """The logarithm of the term as a sum. Only the factors that are known to be positive are split off."""
        positive = self._positive_factors(term)
        kept_whole = Term(term.coefficient, tuple(item for item in term.factors if item not in positive))
        logarithms = [
            _single(call("log", kept_whole.tree)) if kept_whole.factors else Term(call("log", kept_whole.coefficient))
        ]
        for base, exponent in positive:
            if isinstance(base, Pow) and base.exponent == self.x:
                logarithms += self.terms(mul(exponent, self.x, call("log", base.base)))
            elif isinstance(base, Fold) and base.operator == "product" and self._inside_of(base).sign(base.body) == 1:
                logarithms += self.terms(mul(exponent, Fold("sum", call("log", base.body), base.variable, base.within)))
            elif (inner := argument_of("exp", base)) is not None:
                logarithms += self.terms(mul(exponent, inner))
            else:
                logarithms.append(Term(exponent, ((call("log", base), ONE),)))
        return logarithms

    def _factored(self, terms: list[Term]) -> Term:
        """A sum as a product: its common factors and denominators, a constant, and a base.

        The base is scaled so that multiples of one sum give the same base, and to be positive if its sign is known.
        """
        if len(terms) < 2:
            return terms[0] if terms else Term(ZERO)
        if self.literally:
            return _single(self._canonical(terms))
        if common := self._common(terms):
            cleared = Term(ONE, tuple((base, self.setting.simplify(neg(exponent))) for base, exponent in common))
            return self.product(Term(ONE, common), self._factored(self._multiplied([terms, [cleared]])))
        if (square := self._square(terms)) is not None:
            return square
        nonzero = (term.coefficient for term in reversed(terms) if self.setting.nonzero(term.coefficient))
        scale = next(nonzero, ONE)
        scale = mul(side, scale) if (side := self.setting.weak_sign(scale)) else ONE
        base = self._canonical([Term(div(term.coefficient, scale), term.factors) for term in terms])
        if self.sign(base) == -1:
            scale = neg(scale)
            base = self._canonical([Term(div(term.coefficient, scale), term.factors) for term in terms])
        return Term(scale, ((base, ONE),))

    def _common(self, terms: Sequence[Term]) -> Monomial:
        """Each base's lowest power among the terms, where that is known and is not 0."""
        lowest_powers = []
        for base in dict.fromkeys(base for term in terms for base, _ in term.factors):
            exponents = list(dict.fromkeys(dict(term.factors).get(base, ZERO) for term in terms))
            for lowest in exponents:
                if all(other == lowest or self.setting.weak_sign(sub(other, lowest)) == 1 for other in exponents):
                    if lowest != ZERO:
                        lowest_powers.append((base, lowest))
                    break
        return self.product(Term(ONE, tuple(lowest_powers))).factors

    def _square(self, terms: Sequence[Term]) -> Term | None:
        """Three terms c + b u + a u^2 as a (u + b / 2a)^2, if they are such a square."""
        if len(terms) != 3 or terms[0].factors:
            return None
        for middle, last in itertools.permutations(terms[1:]):
            squared = self.product(middle, middle)
            if squared.factors == last.factors and self.setting.nonzero(last.coefficient):
                offset = div(middle.coefficient, mul(2, last.coefficient))
                if self.setting.is_zero(sub(terms[0].coefficient, mul(last.coefficient, power(offset, 2)))):
                    root = self._factored([Term(offset), Term(ONE, middle.factors)])
                    return self.product(Term(last.coefficient), root, root)
        return None

    def _inside_of(self, fold: Fold) -> Collector:
        """A collector for the fold's body, which knows the fold's index."""
        return Collector(self.variable, self.setting.with_variables(Variable(fold.variable, fold.within)))

    def _summed(self, fold: Fold) -> list[Term]:
        """A sum over an index as terms, with the factors that are free of the index taken out of it."""
        if depends_on(fold.within, self.x):
            return [_single(fold)]
        terms = []
        for term in self._inside_of(fold).terms(fold.body):
            indexed, shared = _by_index(term.factors, fold.variable)
            inside = Fold("sum", Term(term.coefficient, indexed).tree, fold.variable, fold.within)
            terms.append(self.product(_single(inside) if indexed else Term(inside), Term(ONE, shared)))
        return terms

    def _multiplied_over(self, fold: Fold) -> Term:
        """A product over an index, factor by factor: ∏ u^(e_i) is u^(Σ e_i), and ∏ exp(v_i) is exp(Σ v_i)."""
        if depends_on(fold.within, self.x):
            return _single(fold)
        index, within = fold.variable, fold.within
        inside = self._inside_of(fold)
        term = inside.term(fold.body)
        parts = [Term(ONE if term.coefficient == ONE else Fold("product", term.coefficient, index, within))]
        for base, exponent in term.factors:
            inner = argument_of("exp", base)
            if not depends_on(base, index):
                total = Fold("sum", inside.setting.as_written(exponent), index, within)
                parts.append(Term(ONE, ((base, self.setting.simplify(total)),)))
            elif inner is not None:
                parts.append(_single(call("exp", Fold("sum", mul(exponent, inner), index, within))))
            else:
                parts.append(_single(Fold("product", power(base, exponent), index, within)))
        return self.product(*parts)


def _single(base: Expr) -> Term:
    return Term(ONE, ((base, ONE),))


def _small_power(exponent: Expr) -> int:
    """The exponent if it is a whole number that is small enough to multiply out, and otherwise 0."""
    times = whole_number(exponent)
    return times if times is not None and 0 < times <= HIGHEST_EXPANDED_POWER else 0


def _by_index(factors: Monomial, index: Symbol) -> tuple[Monomial, Monomial]:
    """The factors that depend on the index, and the others."""
    indexed = tuple(item for item in factors if depends_on(item[0], index) or depends_on(item[1], index))
    return indexed, tuple(item for item in factors if item not in indexed)


def _split_determinant(matrix: Expr) -> Expr | None:
    """The determinant of a power, a transpose or a product of square matrices, by its parts. Else None."""
    match matrix:
        case _ if is_scalar(matrix):
            return matrix
        case Pow(base, exponent):
            return power(call("det", base), exponent)
        case Transpose(arg):
            return call("det", arg)
        case Mul(factors) if all(shape(factor)[0] == shape(factor)[1] for factor in factors):
            return mul(*(power(f, shape(matrix)[0]) if is_scalar(f) else call("det", f) for f in factors))
    return None
