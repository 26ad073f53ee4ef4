"""Putting a value for a product of matrices, wherever it stands in a tree that is multiplied out."""

from __future__ import annotations

from eqcheck.symbolic.simplify.expansion import Expander
from eqcheck.symbolic.simplify.terms import Word, letters, word_of
from eqcheck.symbolic.tree.nodes import Call, Expr, Mul, Pow, Transpose, call
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import map_children


def with_word_replaced(expr: Expr, word: Word, value: Expr, expander: Expander, keep: Expr | None = None) -> Expr:
    """The expression with `value` for the word, and its transpose for the word's. Nothing changes inside `keep`.

    The word is found inside longer products, and around the end of a trace.
    """
    values = {expander.transposed_word(word): Transpose(value), word: value}

    def in_word(chain_letters: Word) -> list[Expr]:
        for start in range(len(chain_letters)):
            if (part := chain_letters[start : start + len(word)]) in values:
                return [*map(visit, chain_letters[:start]), values[part], *in_word(chain_letters[start + len(word) :])]
        return list(map(visit, chain_letters))

    def visit(node: Expr) -> Expr:
        if node == keep:
            return node
        if (node,) in values:
            return values[node,]
        if isinstance(node, Call) and node.name == "trace":
            cycle = word_of(node.args[0])
            for turned in (cycle[start:] + cycle[:start] for start in range(len(cycle))):
                if turned[: len(word)] in values:
                    return call("trace", Mul(tuple(in_word(turned))))
        if isinstance(node, Mul) or (isinstance(node, Pow) and len(word_of(node)) > 1 and not is_scalar(node)):
            factors = node.factors if isinstance(node, Mul) else (node,)
            scalars, chain = (
                [factor for factor in factors if is_scalar(factor)],
                [f for f in factors if not is_scalar(f)],
            )
            changed = (*map(visit, scalars), *in_word(letters(chain)))
            # `letters` spells A^2 as A A, so a product without a match is returned as it was.
            return node if changed == (*scalars, *letters(chain)) else Mul(changed)
        return map_children(node, visit)

    return visit(expr)
