"""Claims and declarations with random slips of the keyboard, for fuzzing the reader."""

import re

CLAIMS = (
    r"(A + u v^\top)^{-1} = A^{-1} - \frac{A^{-1} u v^T A^{-1}}{1 + v' A^{-1} u}",
    r"\sum_{1 \le i < j \le n} (z_i - z_j)^2 &= n \sum_i z_i^2 \\ &\le \Big(\sum_{i=1}^n |z_i|\Big)^2, \quad n > 1",
    r"\frac{\partial}{\partial S} \log \det S = \nabla_S \operatorname{tr} \log S \approx 0.25 \, \mathbf{I}_n",
    r"\int_0^\infty t^{a-1} e^{-t/2a} \mathrm{d}t = \left[ \Gamma(a) t \right]_{0}^{1} + \lim_{t \to 0^+} \|u\|_2",
    r"\begin{pmatrix} A & u \\ 0 & 1 \end{pmatrix} \otimes S \propto \prod_{d \in \mathcal{D}} |d / d \rightarrow S|",
    r"\mathrm{Var}(Z) = \begin{cases} \mathbb{E}[Z^2] & \text{if } a > 0 \\ p(y|a) & \text{otherwise} \end{cases}",
    r"\mathcal{N}(u; 0, S) \ge z_1 + \dots + z_n + f'(a) + O(a^2) + \arg\max_t \mathbb{1}[t < a] {n \choose 2}!",
    r"\mathrm{KL}[Z \| N(0, 1)] = \hat{x}^{(i)T}_{j} B_{ij} \cos(a)^2 \text{ where } c = \sqrt[3]{{}_2F_1(1,2;3;a)}",
)
DECLARATIONS = (
    "A: matrix(n, n)",
    "u, v: vector(n)",
    "S: spd(n)",
    "a: interval(0, 1)",
    "z_i: real for i in 1..n",
    r"\mathcal{D}: patterns(n)",
    r"w_{i,d}: vector(|d|) for d in \mathcal{D}, i in 1..n_d",
    r"Z \sim \mathcal{N}(a, \sigma^2)",
    r"\bar{z} = \frac{1}{n} \sum_i z_i",
    "f(t) = t^2",
    r"x \in \mathbb{R}^{n \times 2}_+",
    "0 < c < a",
)
_PIECE = re.compile(r"\\[A-Za-z]+(?:\{[a-z]{4,}\})?|\\.|[a-z]{3,}|.", re.S)
_PIECES = sorted({piece for text in CLAIMS + DECLARATIONS for piece in _PIECE.findall(text)} | set("²₁′≤μ$%#~@\n"))


def garble(text, rng):
    pieces = _PIECE.findall(text)
    for _ in range(rng.choice((1, 1, 1, 2, 3, 6))):
        place, length = rng.randrange(len(pieces) + 1), rng.choice((0, 1, 1, 1, 2, 5))
        borrowed = _PIECE.findall(rng.choice(CLAIMS))
        start = rng.randrange(len(borrowed))
        new = rng.choice(([], [rng.choice(_PIECES), " "], borrowed[start : start + rng.randrange(8)], ["{}"]))
        pieces[place : place + length] = new
    return "".join(pieces)


def garbled(rng, in_declarations=0.4):
    """A claim and its declarations, with slips in one or the other."""
    let = [line for line in DECLARATIONS if rng.random() < 0.7]
    if let and rng.random() < in_declarations:
        place = rng.randrange(len(let))
        let[place] = garble(let[place], rng)
        return rng.choice(CLAIMS), let
    return garble(rng.choice(CLAIMS), rng), let
