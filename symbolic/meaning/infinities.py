r"""Limits with an infinity inside arithmetic, as a substitution leaves them: `(-\infty - \mu) / \sigma`."""

from __future__ import annotations

import math

from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.tree.evident import is_positive
from eqcheck.symbolic.tree.nodes import INFINITY, ZERO, Add, Call, Expr, Mul, Number
from eqcheck.symbolic.tree.walk import subtrees


def end_point(end: Expr) -> Expr:
    r"""An end of a range, with any infinity in it brought to the top: `2 \infty + 1` is `\infty`.

    Raises `Unsupported` unless there is just one infinite part, and the signs of its factors are evident.
    """
    match end:
        case Call("log", (arg,)) if end_point(arg) in (ZERO, INFINITY):
            return -INFINITY if end_point(arg) == ZERO else INFINITY
        case Call("exp", (arg,)) if end_point(arg) in (INFINITY, -INFINITY):
            return INFINITY if end_point(arg) == INFINITY else ZERO
        case Add(parts) | Mul(parts) if any(_is_endless(part) for part in parts):
            endless = [end_point(part) for part in parts if _is_endless(part)]
            signs = [_sign(part) for part in parts if isinstance(end, Mul) and not _is_endless(part)]
            if len(endless) == 1 and endless[0] in (INFINITY, -INFINITY) and all(signs):
                return INFINITY if (endless[0] == INFINITY) == (math.prod(signs) > 0) else -INFINITY
        case _ if end == INFINITY or INFINITY not in subtrees(end):
            return end
    raise Unsupported("the sign of an infinite limit is not known")


def _is_endless(part: Expr) -> bool:
    return any(node in (INFINITY, Call("log", (ZERO,))) for node in subtrees(part))


def _sign(factor: Expr) -> int:
    """1 or -1, and 0 where the sign is not evident."""
    match factor:
        case Number(value):
            return (value > 0) - (value < 0)
        case Mul(parts):
            return math.prod(map(_sign, parts))
        case _:
            return int(is_positive(factor))
