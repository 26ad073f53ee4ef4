"""Random well-typed expressions over a fixed set of names, for property tests."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from random import Random

from eqcheck.symbolic.problem import Givens, Variable
from eqcheck.symbolic.tree import nodes
from eqcheck.symbolic.tree.nodes import ONE, SCALAR, Expr, Kind, Range, Shape, Symbol, call
from eqcheck.symbolic.tree.shapes import shape
from eqcheck.symbolic.tree.walk import free_names

N, M = Symbol("n", Kind.DIMENSION), Symbol("m", Kind.DIMENSION)
INDICES = tuple(Symbol(name, Kind.DIMENSION) for name in ("j", "k", "l"))
MEMBER = Symbol("z_{#}", indices=(INDICES[0],))
SYMBOLS = (
    Symbol("x"),
    Symbol("y"),
    Symbol("a", Kind.POSITIVE),
    Symbol("u", shape=(N, ONE)),
    Symbol("v", shape=(N, ONE)),
    Symbol("w", shape=(M, ONE)),
    Symbol("A", shape=(N, N)),
    Symbol("S", Kind.SPD, (N, N)),
    Symbol("R", Kind.SPD, (M, M)),
    Symbol("X", shape=(N, M)),
)
GIVENS = Givens((*map(Variable, (N, M, *SYMBOLS)), Variable(MEMBER, family=(Variable(INDICES[0], Range(ONE, N)),))))
DECLARATIONS = (
    "n, m: dimension",
    "x, y: real",
    "a: positive",
    "u, v: vector(n)",
    "w: vector(m)",
    "A: matrix(n, n)",
    "S: spd(n)",
    "R: spd(m)",
    "X: matrix(n, m)",
    "z_j: real for j in 1..n",
)
"""The same as `GIVENS`."""
SHAPES: tuple[Shape, ...] = (SCALAR, SCALAR, SCALAR, (N, ONE), (N, N), (N, M), (M, M))
_ANYWHERE = ("sin", "cos", "tanh", "atan", "erf", "abs")


def random_expression(rng: Random, of_shape: Shape | None = None, depth: int = 3, rational: bool = False) -> Expr:
    """With `rational`, it has no function whose value is irrational."""
    return _Generator(rng, rational, ()).any(of_shape or rng.choice(SHAPES), depth)


class _Generator:
    def __init__(self, rng: Random, rational: bool, indices: tuple[Symbol, ...]) -> None:
        self.rng, self.rational, self.indices = rng, rational, indices

    def any(self, wanted: Shape, depth: int) -> Expr:
        if depth <= 0:
            return self._leaf(wanted)
        makers: list[Callable[[Shape, int], Expr]] = [self._sum, self._sum, self._product, self._product, self._fold]
        makers += [self._derivative] if depth > 1 else []
        if wanted == SCALAR:
            makers += [self._of_matrix, self._of_matrix, self._power, self._function, self._function]
        else:
            makers += [self._transpose, self._power if wanted[0] == wanted[1] else self._product]
        return self.rng.choice(makers)(wanted, depth - (1 if self.rng.random() < 0.8 else 2))

    def _leaf(self, wanted: Shape) -> Expr:
        choices: list[Expr] = [symbol for symbol in SYMBOLS if symbol.shape == wanted]
        choices += [nodes.Transpose(each) for each in SYMBOLS if wanted != SCALAR and each.shape == wanted[::-1]]
        if wanted == SCALAR:
            choices += [nodes.Number(Fraction(self.rng.randint(2, 5))), N]
            for index in self.indices:
                choices += [replace(MEMBER, indices=(index,)), nodes.Entry(SYMBOLS[3], index)]
                choices += [nodes.Entry(SYMBOLS[6], index, self.indices[0])]
        return self.rng.choice(choices)

    def _sum(self, wanted: Shape, depth: int) -> Expr:
        square = wanted[0] == wanted[1] != ONE and self.rng.random() < 0.2
        first, second = self.any(wanted, depth), nodes.Identity(wanted[0]) if square else self.any(wanted, depth)
        return first + second if self.rng.random() < 0.6 else first - second

    def _product(self, wanted: Shape, depth: int) -> Expr:
        if self.rng.random() < 0.35:
            return self.any(SCALAR, depth) * self.any(wanted, depth)
        inner = self.rng.choice((N, N, M, ONE))
        return self.any((wanted[0], inner), depth) * self.any((inner, wanted[1]), depth)

    def _transpose(self, wanted: Shape, depth: int) -> Expr:
        return nodes.Transpose(self.any(wanted[::-1], depth))

    def _power(self, wanted: Shape, depth: int) -> Expr:
        definite = [each for each in SYMBOLS if each.shape == wanted and each.kind in (Kind.SPD, Kind.POSITIVE)]
        if not self.rational and self.rng.random() < 0.25:
            return self.rng.choice(definite) ** Fraction(self.rng.choice((1, -1, 3)), 2)
        return self.any(wanted, depth) ** self.rng.choice((-1, -1, 2, 3))

    def _of_matrix(self, _: Shape, depth: int) -> Expr:
        size = self.rng.choice((N, M))
        square = self.any((size, size), depth)
        if self.rng.random() < 0.15:
            square = call("kron", square, self._leaf((M, M)))
        return call(self.rng.choice(("trace", "det")), square)

    def _function(self, _: Shape, depth: int) -> Expr:
        arg = self.any(SCALAR, depth)
        if self.rational:
            return call("abs", arg)
        if self.rng.random() < 0.5:
            return call(self.rng.choice(_ANYWHERE), arg)
        bounded = call("tanh", arg)
        return self.rng.choice((call("log", SYMBOLS[2] + arg**2), call("exp", bounded), call("gamma", bounded + 2)))

    def _fold(self, wanted: Shape, depth: int) -> Expr:
        if len(self.indices) == len(INDICES):
            return self._leaf(wanted)
        index = INDICES[len(self.indices)]
        body = _Generator(self.rng, self.rational, (*self.indices, index)).any(wanted, depth)
        operator = "product" if wanted == SCALAR and self.rng.random() < 0.3 else "sum"
        return nodes.Fold(operator, body, index, Range(ONE, N))

    def _derivative(self, wanted: Shape, depth: int) -> Expr:
        free = [each for each in SYMBOLS if each.kind is Kind.REAL and each.shape in (wanted, SCALAR)]
        variable = self.rng.choice(free)
        body = self.any(wanted if shape(variable) == SCALAR else SCALAR, depth)
        return nodes.Derivative(body, variable) if variable.name in free_names(body) else self._leaf(wanted)
