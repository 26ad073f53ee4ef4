"""Which way round a bracket is written: θ (1 - θ) rather than -θ (θ - 1), and (x - m) where the question has it so."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import replace

from eqcheck.symbolic.simplify.abbreviations import Abbreviation
from eqcheck.symbolic.simplify.expansion import Expander
from eqcheck.symbolic.simplify.length import is_written_negative
from eqcheck.symbolic.simplify.terms import form, is_form, word_of
from eqcheck.symbolic.tree.build import add, mul, neg, whole_number
from eqcheck.symbolic.tree.nodes import Add, Apply, Call, Expr, Fold, Mul, Node, Pow, Symbol, Transpose
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import rewrite, substitute, subtrees


class Orienter:
    """Turns brackets round, and moves minus signs into them. `models` show how the user writes them."""

    def __init__(self, expander: Expander, models: Sequence[Node], abbreviations: Sequence[Abbreviation]) -> None:
        self.expander, self.facts = expander, expander.facts
        self._abbreviations = {abbreviation.name.name: abbreviation for abbreviation in abbreviations}
        self._neighbours = {pair for node in subtrees(*models) for pair in itertools.pairwise(_matrices_in(node))}
        self._written = {_spelling(node) for node in subtrees(*models) if isinstance(node, Add)}

    def oriented(self, expr: Expr) -> Expr:
        return rewrite(expr, self._product)

    def _product(self, node: Expr) -> Expr:
        """A product with each bracket the preferred way round, and a leading minus sign taken into one if it can be."""
        if isinstance(node, Fold) and node.operator == "sum" and is_written_negative(node.body):
            return neg(replace(node, body=neg(node.body)))
        if not isinstance(node, Mul | Pow):
            return node
        if is_form(node):
            node = self._as_written(node)
        signed = [self._as_preferred(factor) for factor in (node.factors if isinstance(node, Mul) else (node,))]
        factors = [factor for _, factor in signed]
        product = mul(*(sign for sign, _ in signed), *factors)
        absorbed = self._negated(neg(product)) if is_written_negative(product) else None
        return product if absorbed is None else absorbed

    def _as_written(self, product: Expr) -> Expr:
        """x'β or β'x, as the user has it."""
        word = word_of(product)
        turned = self.expander.transposed_word(word)
        is_written = [
            any(pair in self._neighbours for pair in itertools.pairwise(letters)) for letters in (word, turned)
        ]
        return form(turned) if is_written == [False, True] else product

    def _unfolded(self, node: Expr) -> Expr:
        if not isinstance(node, Symbol | Apply) or (known := self._abbreviations.get(node.name)) is None:
            return node
        values = node.indices if isinstance(node, Symbol) else node.args
        return substitute(
            known.body, {parameter.name: value for parameter, value in zip(known.parameters, values, strict=False)}
        )

    def _as_preferred(self, factor: Expr) -> tuple[int, Expr]:
        """A sign and a factor, whose product is the given factor."""
        match factor:
            case Add() if self._preference(factor) < 0:
                return -1, _flipped(factor)
            case Transpose(arg):
                sign, inside = self._as_preferred(arg)
                return sign, Transpose(inside)
            case Pow(base, exponent) if (times := whole_number(exponent)) is not None:
                sign, inside = self._as_preferred(base)
                return sign ** abs(times), Pow(inside, exponent)
        return 1, factor

    def _preference(self, bracket: Add) -> int:
        """1 if it should stay as it is, -1 if it should be turned round, and 0 if either will do."""
        negative = [term for term in bracket.terms if is_written_negative(term)]
        if len(negative) in (0, len(bracket.terms)):
            return -1 if negative else 1
        if is_scalar(bracket) and (sign := self.facts.sign(rewrite(bracket, self._unfolded))):
            return sign
        if _spelling(bracket) in self._written:
            return 1
        return -1 if _spelling(_flipped(bracket)) in self._written else 0

    def _negated(self, expr: Expr) -> Expr | None:
        """Minus the expression, if a bracket in it can take the sign."""
        inside: Expr | None
        match expr:
            case Add() if self._preference(expr) <= 0:
                return _flipped(expr)
            case Mul(factors):
                for place, factor in enumerate(factors):
                    is_paired = Transpose(factor) in factors or (
                        isinstance(factor, Transpose) and factor.arg in factors
                    )
                    if not is_paired and (inside := self._negated(factor)) is not None:
                        return Mul((*factors[:place], inside, *factors[place + 1 :]))
            case Pow(base, exponent) if whole_number(exponent) == -1 and (inside := self._negated(base)) is not None:
                return Pow(inside, exponent)
            case Fold("sum", body) if (inside := self._negated(body)) is not None:
                return replace(expr, body=inside)
            case Call("trace", (arg,)) if (inside := self._negated(arg)) is not None:
                return replace(expr, args=(inside,))
        return None


def _matrices_in(node: Node) -> list[Node]:
    """The factors of a product that are no scalars, however it is nested."""
    if not isinstance(node, Mul):
        return [node]
    return [matrix for factor in node.factors if not is_scalar(factor) for matrix in _matrices_in(factor)]


def _flipped(bracket: Add) -> Expr:
    return add(*map(neg, bracket.terms))


def _spelling(bracket: Expr) -> frozenset[Expr]:
    return frozenset(map(mul, bracket.terms)) if isinstance(bracket, Add) else frozenset()
