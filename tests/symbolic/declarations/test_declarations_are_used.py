"""No declaration is accepted and then ignored."""

import pytest

import eqcheck

NORMALS = [r"U \sim \mathcal{N}(0, 1)", r"V \sim \mathcal{N}(0, 1)"]


@pytest.mark.parametrize(
    ("claim", "let", "status"),
    [
        (r"\sum_j 3^{-j} = 1/6", [r"j \in \mathbb{Z}_{\ge 2}"], "proved"),
        (r"\sum_j 3^{-j} = 3/2", ["j: natural", r"j \ge 2"], "refuted"),
        (r"\int e^{-t} dt = e^{-c}", ["t, c: positive", "t > c"], "proved"),
        (r"\int e^{-t} dt = 1", ["t, c: positive", "t > c"], "undecided"),
        (r"\int \int s \, ds \, dt = 1/6", ["s, t: interval(0, 1)", "s < t"], "proved"),
        ("E[U V] = 0", [*NORMALS, "U + V = 0"], "undecided"),
        ("E[U] = 0", [*NORMALS, "U > 1"], "undecided"),
        ("E[T] = 1", [r"T \sim \mathrm{Exp}(1)", "T > 0"], "proved"),
        (r"\lim_{w \to 0} |w|^2 / w^2 = 1", ["w: complex"], "undecided"),
        (r"\lim_{w \to 0} e^{-1/w^4} = 0", ["w: complex"], "undecided"),
        (r"\lim_{w \to 0} (e^w - 1) / w = 1", ["w: complex"], "proved"),
        (r"\ddot{q} = -4 q", ["q(t), v(t): real", r"\dot{q} = v", r"\dot{v} = -4 q"], "proved"),
        (r"\ddot{q} = 4 q", ["q(t), v(t): real", r"\dot{q} = v", r"\dot{v} = -4 q"], "refuted"),
        (r"\frac{d}{ds} g(s) = \cos s", [r"g'(u) = \cos u", "s: real"], "undecided"),
        (r"\frac{dw}{ds} = \cos s", ["w(s): real", r"w' = \cos s", "s: real"], "undecided"),
        (r"\int_0^1 v \, du = 3/2", ["u, v: real", "v - u = 1"], "undecided"),
        (r"\frac{\partial}{\partial c} (c u_T) = u_T", ["c, u_0: real", "u_t = c u_{t-1} for t in 1..T"], "undecided"),
        (
            r"\frac{\partial}{\partial c} \operatorname{tr} B = 0",
            ["B: matrix(2, 2)", "c: real", "B_{11} = c"],
            "undecided",
        ),
        (r"\frac{\partial}{\partial u} (u v) = v", ["u, v: real", "u + v = 1"], "proved"),
        (r"\sum_{u_1=0}^1 \sum_i u_i = 2 \sum_i u_i", ["u_i: natural for i in 1..n"], "undecided"),
        (r"\sum_{i=1}^n u_i = \sum_{i=1}^{n-1} u_i", ["u: vector(n)", "u_n = 0"], "proved"),
        (r"\sum_{i=1}^n u_i = \sum_{i=1}^{n-1} u_i", ["u_i: real for i in 1..n", "u_n = 0"], "proved"),
    ],
)
def test_it_is_used_or_the_verdict_is_withheld(claim, let, status):
    assert eqcheck.verify(claim, let, repair=False).status == status
