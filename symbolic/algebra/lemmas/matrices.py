"""Spectra, traces, determinants and ranks of real matrices. HJ is Horn and Johnson, Matrix Analysis, 2nd edition."""

from __future__ import annotations

from functools import partial

from eqcheck.symbolic.algebra.lemmas.norms import euclidean, modulus, rank, spectral, trace, weighted
from eqcheck.symbolic.algebra.lemmas.row import INDEX, at_most, equal, lemma, names
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.nodes import (
    HALF,
    ONE,
    Entry,
    Expr,
    Fold,
    Identity,
    Kind,
    Range,
    Relation,
    Transpose,
    as_expr,
    call,
)
from eqcheck.symbolic.tree.shapes import shape

m, n, k, r = names("m n k r", Kind.DIMENSION)
(i,) = names("i", Kind.INTEGER)
A, B = names("A B", rows=m, columns=n)
(C,) = names("C", rows=n, columns=k)
(D,) = names("D", rows=k, columns=r)
(M,) = names("M", rows=n, columns=n)
S, T = names("S T", Kind.SYMMETRIC, n, n)
V, W = names("V W", Kind.PSD, n, n)
P, Q = names("P Q", Kind.SPD, n, n)
(x,) = names("x", rows=n)
det, log = partial(call, "det"), partial(call, "log")


def eigenvalue(matrix: Expr, place: Expr) -> Expr:
    return Entry(call("eigenvalues", matrix), place)


def highest(matrix: Expr) -> Expr:
    return eigenvalue(matrix, ONE)


def lowest(matrix: Expr) -> Expr:
    return eigenvalue(matrix, n)


def singular(matrix: Expr, place: Expr) -> Expr:
    return Entry(call("singular_values", matrix), place)


def smallest(matrix: Expr) -> Expr:
    """The last singular value. There is one for each column, so it is 0 for a wide matrix."""
    return singular(matrix, shape(matrix)[1])


def dominates(larger: Expr, smaller: Expr) -> Relation:
    return Relation(">=", larger, smaller)


_GRAM = Transpose(A) * A

ROWS = (
    lemma(
        "the Rayleigh quotient",
        "HJ 4.2",
        weighted(x, S),
        at_most(lowest(S) * euclidean(x) ** 2, weighted(x, S)),
        at_most(weighted(x, S), highest(S) * euclidean(x) ** 2),
    ),
    lemma(
        "the Rayleigh quotient",
        "HJ 4.2",
        euclidean(A * C),
        at_most(lowest(_GRAM) * euclidean(C) ** 2, euclidean(A * C) ** 2),
    ),
    lemma(
        "the Rayleigh quotient",
        "HJ 4.2",
        euclidean(V * C),
        at_most(lowest(V) * euclidean(C), euclidean(V * C)),
        at_most(euclidean(V * C) ** 2, highest(V) * trace(Transpose(C) * V * C)),
    ),
    lemma(
        "the Rayleigh quotient",
        "HJ 4.2",
        (eigenvalue(S, k), Entry(S, i, i)),
        at_most(lowest(S), Entry(S, i, i)),
        at_most(Entry(S, i, i), highest(S)),
    ),
    lemma(
        "the order of eigenvalues",
        "HJ 4.2",
        eigenvalue(S, i),
        at_most(lowest(S), eigenvalue(S, i)),
        at_most(eigenvalue(S, i), highest(S)),
        at_most(n * lowest(S), trace(S)),
        at_most(trace(S), n * highest(S)),
        at_most(modulus(eigenvalue(S, i)), spectral(S)),
        equal(highest(-S), -lowest(S)),
    ),
    lemma(
        "the spectral norm of a symmetric matrix",
        "HJ 5.6",
        spectral(S),
        equal(spectral(S), call("max", highest(S), -lowest(S))),
        equal(call("spectral_radius", S), spectral(S)),
    ),
    lemma("the spectral norm of a symmetric matrix", "HJ 5.6", spectral(P**-1), equal(spectral(P**-1), 1 / lowest(P))),
    lemma("the spectral norm of a symmetric matrix", "HJ 5.6", spectral(V), equal(spectral(V), highest(V))),
    lemma(
        "the Rayleigh quotient",
        "HJ 4.2",
        weighted(x, P**-1),
        at_most(weighted(x, P**-1), euclidean(x) ** 2 / lowest(P)),
        at_most(euclidean(x) ** 2 / highest(P), weighted(x, P**-1)),
    ),
    lemma(
        "the smallest singular value",
        "HJ 7.3",
        smallest(A * C),
        at_most(smallest(A) * smallest(C), smallest(A * C)),
    ),
    lemma(
        "Weyl's inequalities",
        "HJ 7.3",
        singular(A + B, i),
        *(at_most(modulus(singular(A + B, i) - singular(a, i)), spectral(b)) for a, b in ((A, B), (B, A))),
    ),
    lemma("the largest singular value", "HJ 5.6", spectral(A), equal(spectral(A) ** 2, highest(_GRAM))),
    lemma("the largest singular value", "HJ 5.6", highest(_GRAM), equal(spectral(A) ** 2, highest(_GRAM))),
    lemma(
        "the smallest singular value",
        "HJ 5.8",
        spectral(M**-1),
        equal(spectral(M**-1) ** 2 * lowest(Transpose(M) * M), 1),
    ),
    lemma(
        "a norm bounds the spectral radius",
        "HJ 5.6",
        call("spectral_radius", M),
        at_most(call("spectral_radius", M), spectral(M)),
    ),
    lemma(
        "the trace is the sum of the eigenvalues",
        "HJ 1.2",
        eigenvalue(V, i),
        at_most(highest(V), trace(V)),
        at_most(det(V), highest(V) ** n),
        at_most(lowest(V) ** n, det(V)),
    ),
    lemma("the trace is the sum of the eigenvalues", "HJ 1.2", euclidean(V), at_most(euclidean(V), trace(V))),
    *(
        lemma(
            "Vieta's formulas",
            "HJ 1.2",
            eigenvalue(small, i),
            equal(build.add(*values), trace(small)),
            equal(build.mul(*values), det(small)),
        )
        for size in (2, 3)
        for small in names("M", Kind.COMPLEX, as_expr(size), as_expr(size))
        for values in [[eigenvalue(small, as_expr(place + 1)) for place in range(size)]]
    ),
    lemma(
        "the eigenvalues of an inverse",
        "HJ 1.1",
        eigenvalue(P**-1, i),
        equal(highest(P**-1), 1 / lowest(P)),
        equal(lowest(P**-1), 1 / highest(P)),
    ),
    lemma(
        "the eigenvalues of a power",
        "HJ 1.1",
        eigenvalue(V**HALF, i),
        equal(eigenvalue(V**HALF, i) ** 2, eigenvalue(V, i)),
    ),
    lemma("the eigenvalues of a power", "HJ 1.1", eigenvalue(V, i), equal(eigenvalue(V**2, i), eigenvalue(V, i) ** 2)),
    lemma(
        "Weyl's inequalities",
        "HJ 4.3",
        eigenvalue(S + T, i),
        *(at_most(eigenvalue(S + T, i), eigenvalue(a, i) + highest(b)) for a, b in ((S, T), (T, S))),
        *(at_most(eigenvalue(a, i) + lowest(b), eigenvalue(S + T, i)) for a, b in ((S, T), (T, S))),
    ),
    lemma(
        "Weyl's inequalities",
        "HJ 6.3",
        (eigenvalue(S, i), eigenvalue(T, i)),
        at_most(eigenvalue(S, i) - eigenvalue(T, i), spectral(S - T)),
    ),
    lemma(
        "the trace of a product",
        "HJ 4.3",
        trace(S * V),
        at_most(lowest(S) * trace(V), trace(S * V)),
        at_most(trace(S * V), highest(S) * trace(V)),
    ),
    lemma(
        "the trace of a product",
        "HJ 4.3",
        trace(V * S),
        at_most(lowest(S) * trace(V), trace(S * V)),
        at_most(trace(S * V), highest(S) * trace(V)),
    ),
    lemma("the trace of a product", "HJ 7.4", trace(M * V), at_most(modulus(trace(M * V)), spectral(M) * trace(V))),
    lemma(
        "the Rayleigh quotient",
        "HJ 4.2",
        trace(Transpose(C) * (S * C)),
        at_most(trace(Transpose(C) * S * C), highest(S) * euclidean(C) ** 2),
        at_most(lowest(S) * euclidean(C) ** 2, trace(Transpose(C) * S * C)),
    ),
    lemma(
        "the Loewner order",
        "HJ 7.7",
        (dominates(S, T),),
        at_most(trace(T), trace(S)),
        at_most(highest(T), highest(S)),
        at_most(lowest(T), lowest(S)),
    ),
    *(
        lemma("the Loewner order", "HJ 7.7", (dominates(S, T), trigger), at_most(weighted(x, T), weighted(x, S)))
        for trigger in (weighted(x, S), weighted(x, T))
    ),
    *(
        lemma(
            "the Loewner order", "HJ 7.7", (dominates(P, Q), trigger), at_most(weighted(x, P**-1), weighted(x, Q**-1))
        )
        for trigger in (weighted(x, P**-1), weighted(x, Q**-1))
    ),
    *(
        lemma("the Loewner order", "HJ 7.7", (dominates(S, T), trigger), at_most(trace(T * V), trace(S * V)))
        for trigger in (trace(S * V), trace(V * S))
    ),
    lemma("the Loewner order", "HJ 7.7", (dominates(S, V),), at_most(det(V), det(S))),
    lemma(
        "the Loewner order",
        "HJ 7.7",
        (dominates(P, Q),),
        at_most(log(det(Q)), log(det(P))),
        at_most(trace(P**-1), trace(Q**-1)),
    ),
    lemma("Minkowski's determinant inequality", "HJ 7.8", det(V + W), at_most(det(V) + det(W), det(V + W))),
    lemma("Minkowski's determinant inequality", "HJ 7.8", det(P + V), at_most(log(det(P)), log(det(P + V)))),
    lemma("the characteristic polynomial", "HJ 1.2", det(Identity(n) + V), at_most(1 + trace(V), det(Identity(n) + V))),
    lemma("the inequality of the means", "HJ 7.8", det(V), at_most(det(V), (trace(V) / n) ** n)),
    lemma(
        "the concavity of log det",
        "HJ 7.6",
        log(det(P)),
        at_most(log(det(P)), trace(P) - n),
        at_most(n - trace(P**-1), log(det(P))),
        at_most(log(det(P)), n * log(trace(P) / n)),
    ),
    lemma(
        "the concavity of log det",
        "HJ 7.6",
        (det(P), det(Q)),
        at_most(log(det(P)) - log(det(Q)), trace(Q**-1 * P) - n),
    ),
    lemma(
        "Hadamard's inequality",
        "HJ 7.8",
        det(V),
        at_most(det(V), Fold("product", Entry(V, INDEX, INDEX), INDEX, Range(ONE, n))),
    ),
    lemma("the trace of an inverse", "HJ 7.2", trace(P**-1), at_most(n**2, trace(P) * trace(P**-1))),
    lemma(
        "the rank of a product",
        "HJ 0.4",
        rank(A * C),
        at_most(rank(A * C), rank(A)),
        at_most(rank(A * C), rank(C)),
        at_most(rank(A) + rank(C) - n, rank(A * C)),
    ),
    lemma("the rank of a product", "HJ 0.4", (rank(A), rank(C)), at_most(rank(A) + rank(C) - n, rank(A * C))),
    lemma(
        "Frobenius' rank inequality",
        "HJ 0.4",
        rank(A * (C * D)),
        at_most(rank(A * C) + rank(C * D), rank(C) + rank(A * C * D)),
    ),
    lemma(
        "the rank of a sum",
        "HJ 0.4",
        rank(A + B),
        at_most(rank(A + B), rank(A) + rank(B)),
        at_most(rank(A), rank(A + B) + rank(B)),
        at_most(rank(B), rank(A + B) + rank(A)),
    ),
    lemma(
        "the rank of a pseudo-inverse",
        "HJ 7.3",
        call("pinv", A),
        equal(rank(call("pinv", A)), rank(A)),
        equal(trace(A * call("pinv", A)), rank(A)),
    ),
)
