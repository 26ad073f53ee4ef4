"""Inequalities between the norms of real vectors and matrices. HJ is Horn and Johnson, Matrix Analysis, 2nd edition."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from eqcheck.symbolic.algebra.lemmas.row import FIRST, INDEX, LAST, Lemma, at_most, equal, family, lemma, names, summed
from eqcheck.symbolic.tree import arrays
from eqcheck.symbolic.tree.nodes import HALF, ONE, Entry, Expr, Identity, Kind, Transpose, call

m, n, k = names("m n k", Kind.DIMENSION)
(count,) = names("count", Kind.NATURAL)
i, j = names("i j", Kind.INTEGER)
p, q = names("p q", Kind.POSITIVE)
A, B = names("A B", rows=m, columns=n)
(C,) = names("C", rows=n, columns=k)
(M,) = names("M", rows=n, columns=n)
V, W = names("V W", Kind.PSD, n, n)
x, y = names("x y", rows=n)
A_j = family("A", rows=m, columns=n)

euclidean, spectral, nuclear, largest = (
    partial(call, f"{word}_norm") for word in ("frobenius", "spectral", "nuclear", "max")
)
modulus, trace, rank = (partial(call, name) for name in ("abs", "trace", "rank"))


def one_norm(vector: Expr) -> Expr:
    return summed(modulus(Entry(vector, INDEX)), ONE, n)


def p_norm(vector: Expr, order: Expr) -> Expr:
    return summed(modulus(Entry(vector, INDEX)) ** order, ONE, n) ** order**-1


def weighted(vector: Expr, weight: Expr) -> Expr:
    """x' W x, the square of a weighted norm."""
    return Transpose(vector) * (weight * vector)


def _triangle(norm: Callable[[Expr], Expr], a: Expr, b: Expr) -> Lemma:
    return lemma("the triangle inequality", "HJ 5.1", norm(a + b), at_most(norm(a + b), norm(a) + norm(b)))


def _under_product(norm: Callable[[Expr], Expr]) -> Lemma:
    bounds = (spectral(A) * norm(C), norm(A) * spectral(C))
    return lemma("submultiplicativity", "HJ 5.6", norm(A * C), *(at_most(norm(A * C), b) for b in bounds))


def _induced() -> Iterator[Lemma]:
    """Lemmas on the norms that the 1-norm and the ∞-norm induce: the largest column sum and row sum of moduli."""
    row = partial(lemma, "the induced norms", "HJ 5.6")
    by_columns, by_rows = arrays.largest_column_sum(A), arrays.largest_column_sum(Transpose(A))
    image_norm = summed(modulus(Entry(A * x, INDEX)), ONE, m)
    yield row(largest(A * x), at_most(largest(A * x), by_rows * largest(x)))
    yield row(image_norm, at_most(image_norm, by_columns * one_norm(x)))
    yield row(
        (spectral(A), call("max_entry", names("z", rows=ONE, columns=k)[0])),
        at_most(spectral(A) ** 2, by_columns * by_rows),
        *(at_most(spectral(A), size**HALF * norm) for size, norm in ((n, by_columns), (m, by_rows))),
        *(at_most(norm, size**HALF * spectral(A)) for size, norm in ((m, by_columns), (n, by_rows))),
    )


_EXPONENTIAL = call("matrix_exp", M)

ROWS = (
    *(_triangle(norm, A, B) for norm in (euclidean, spectral, nuclear, largest)),
    _triangle(one_norm, x, y),
    lemma(
        "the triangle inequality",
        "HJ 5.1",
        (one_norm(x), one_norm(y)),
        *(at_most(one_norm(x), one_norm(y) + one_norm(joined)) for joined in (x + y, x - y)),
    ),
    lemma(
        "the Cauchy-Schwarz inequality",
        "HJ 5.1",
        euclidean(summed(A_j)),
        at_most(euclidean(summed(A_j)) ** 2, modulus(LAST - FIRST + 1) * summed(euclidean(A_j) ** 2)),
    ),
    *(
        lemma("the triangle inequality", "HJ 5.1", norm(summed(A_j)), at_most(norm(summed(A_j)), summed(norm(A_j))))
        for norm in (euclidean, spectral, nuclear, largest)
    ),
    lemma(
        "Minkowski's inequality",
        "HJ appendix B",
        p_norm(x + y, p),
        at_most(p_norm(x + y, p), p_norm(x, p) + p_norm(y, p)),
        provided=(at_most(1, p),),
    ),
    lemma(
        "the triangle inequality",
        "HJ 5.2",
        weighted(x + y, V),
        at_most(weighted(x + y, V) ** HALF, weighted(x, V) ** HALF + weighted(y, V) ** HALF),
    ),
    *map(_under_product, (euclidean, spectral, nuclear)),
    lemma("submultiplicativity", "HJ 5.6", spectral(M**count), at_most(spectral(M**count), spectral(M) ** count)),
    lemma("submultiplicativity", "HJ 5.6", spectral(M**-1), at_most(1, spectral(M) * spectral(M**-1))),
    lemma("submultiplicativity", "HJ 5.6", nuclear(A * C), at_most(nuclear(A * C), euclidean(A) * euclidean(C))),
    lemma(
        "submultiplicativity",
        "HJ 5.6",
        spectral(_EXPONENTIAL),
        at_most(spectral(_EXPONENTIAL), call("exp", spectral(M))),
    ),
    lemma(
        "the Neumann series",
        "HJ 5.8",
        spectral((Identity(n) + M) ** -1),
        at_most(spectral((Identity(n) + M) ** -1) * (1 - spectral(M)), 1),
    ),
    *(
        lemma(
            "the norm of a Hadamard product",
            "Horn and Johnson, Topics in Matrix Analysis, 5.5",
            norm(call("hadamard", A, B)),
            *(
                at_most(norm(call("hadamard", A, B)), other(a) * norm(b))
                for a, b in ((A, B), (B, A))
                for other in others
            ),
        )
        for norm, others in ((euclidean, (largest, euclidean)), (spectral, (spectral,)))
    ),
    *(
        lemma(
            "the norm of a Kronecker product",
            "Horn and Johnson, Topics in Matrix Analysis, 4.2",
            norm(call("kron", A, D)),
            equal(norm(call("kron", A, D)), norm(A) * norm(D)),
        )
        for norm in (spectral, nuclear)
        for D in names("D", rows=k, columns=names("r", Kind.DIMENSION)[0])
    ),
    *_induced(),
    lemma("the norm of a Gram matrix", "HJ 5.6", spectral(A), equal(spectral(Transpose(A) * A), spectral(A) ** 2)),
    *(
        lemma(
            "the norm of an outer product",
            "HJ 5.6",
            norm(x * Transpose(z)),
            equal(norm(x * Transpose(z)), euclidean(x) * euclidean(z)),
        )
        for norm in (spectral, nuclear)
        for z in names("z", rows=m)
    ),
    lemma(
        "the Cauchy-Schwarz inequality",
        "HJ 5.1",
        Transpose(x) * y,
        at_most(modulus(Transpose(x) * y), euclidean(x) * euclidean(y)),
    ),
    lemma(
        "the Cauchy-Schwarz inequality",
        "HJ 5.1",
        (euclidean(A), euclidean(B)),
        at_most(modulus(trace(Transpose(A) * B)), euclidean(A) * euclidean(B)),
    ),
    lemma(
        "the Cauchy-Schwarz inequality",
        "HJ 5.1",
        trace(Transpose(A) * B),
        at_most(modulus(trace(Transpose(A) * B)), euclidean(A) * euclidean(B)),
    ),
    lemma(
        "the Cauchy-Schwarz inequality",
        "HJ 5.1",
        (weighted(x, V), weighted(y, V)),
        at_most(modulus(Transpose(x) * V * y), weighted(x, V) ** HALF * weighted(y, V) ** HALF),
    ),
    lemma(
        "the Cauchy-Schwarz inequality",
        "HJ 5.1",
        (weighted(x, V), weighted(y, V**-1)),
        at_most(modulus(Transpose(x) * y), weighted(x, V) ** HALF * weighted(y, V**-1) ** HALF),
    ),
    lemma("the Cauchy-Schwarz inequality", "HJ 5.1", trace(M), at_most(modulus(trace(M)), n**HALF * euclidean(M))),
    lemma(
        "Hölder's inequality",
        "HJ 5.4",
        (one_norm(x), largest(y)),
        at_most(modulus(Transpose(x) * y), one_norm(x) * largest(y)),
    ),
    lemma(
        "Hölder's inequality",
        "HJ appendix B",
        (p_norm(x, p), p_norm(y, q)),
        at_most(modulus(Transpose(x) * y), p_norm(x, p) * p_norm(y, q)),
        provided=(equal(p + q, p * q),),
    ),
    lemma(
        "Hölder's inequality",
        "HJ 5.6",
        trace(Transpose(A) * B),
        at_most(modulus(trace(Transpose(A) * B)), spectral(A) * nuclear(B)),
        at_most(modulus(trace(Transpose(A) * B)), nuclear(A) * spectral(B)),
    ),
    lemma("the nuclear norm bounds the trace", "HJ 7.4", nuclear(M), at_most(modulus(trace(M)), nuclear(M))),
    lemma("the nuclear norm of a semi-definite matrix", "HJ 7.4", nuclear(V), equal(nuclear(V), trace(V))),
    lemma(
        "the nuclear norm is the sum of the singular values",
        "HJ 5.6",
        nuclear(A),
        equal(nuclear(A), trace((Transpose(A) * A) ** HALF)),
    ),
    lemma(
        "the equivalence of norms",
        "HJ 5.4",
        one_norm(x),
        at_most(euclidean(x), one_norm(x)),
        at_most(one_norm(x), n**HALF * euclidean(x)),
        at_most(one_norm(x), n * largest(x)),
        at_most(euclidean(x) ** 2, one_norm(x) * largest(x)),
    ),
    lemma(
        "the equivalence of norms",
        "HJ 5.6",
        largest(A),
        at_most(largest(A), spectral(A)),
        at_most(euclidean(A), (m * n) ** HALF * largest(A)),
    ),
    lemma(
        "the equivalence of norms",
        "HJ 5.6",
        spectral(A),
        at_most(spectral(A), euclidean(A)),
        *(at_most(euclidean(A), size**HALF * spectral(A)) for size in (m, n, rank(A))),
    ),
    lemma(
        "the equivalence of norms",
        "HJ 5.6",
        nuclear(A),
        at_most(euclidean(A), nuclear(A)),
        *(at_most(nuclear(A), size**HALF * euclidean(A)) for size in (m, n, rank(A))),
        *(at_most(nuclear(A), size * spectral(A)) for size in (m, n, rank(A))),
    ),
    *(
        lemma(
            "a norm bounds each entry",
            "HJ 5.6",
            (norm(A), Entry(A, i, j)),
            at_most(modulus(Entry(A, i, j)), norm(A)),
        )
        for norm in (euclidean, spectral, largest)
    ),
    *(
        lemma(name, "by definition", (call(f"{word}_entry", A), Entry(A, i, j)), at_most(*pair))
        for name, word, pair in (
            ("the largest entry", "max", (Entry(A, i, j), call("max_entry", A))),
            ("the smallest entry", "min", (call("min_entry", A), Entry(A, i, j))),
        )
    ),
    lemma(
        "the largest entry",
        "by definition",
        (call("max_entry", A), call("max_entry", B)),
        at_most(call("max_entry", A + B), call("max_entry", A) + call("max_entry", B)),
        at_most(call("max_entry", A) - call("max_entry", B), largest(A - B)),
    ),
    lemma(
        "the maximum norm",
        "by definition",
        largest(x),
        equal(largest(x), call("max_entry", arrays.entrywise(modulus, x))),
    ),
    lemma(
        "the mean lies between the extremes",
        "by definition",
        call("max_entry", x),
        at_most(summed(Entry(x, INDEX), ONE, n), n * call("max_entry", x)),
        at_most(call("min_entry", x), call("max_entry", x)),
        at_most(modulus(call("max_entry", x)), largest(x)),
    ),
    lemma(
        "the mean lies between the extremes",
        "by definition",
        call("min_entry", x),
        at_most(n * call("min_entry", x), summed(Entry(x, INDEX), ONE, n)),
    ),
)
