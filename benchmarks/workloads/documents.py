"""Generated manuscripts: claims that are all different, definitions, prose, and one slip in 25 displays."""

from __future__ import annotations

from functools import partial
from pathlib import Path

import eqcheck
from workloads.model import Job, Workload

_PREAMBLE = r"""\documentclass{article}
\newcommand{\T}{^\top} \newcommand{\inv}[1]{#1^{-1}} \DeclareMathOperator{\tr}{tr}
% eqcheck: X: matrix(n, p)
% eqcheck: K, V: spd(p)
% eqcheck: w, z: vector(p)
% eqcheck: s, t: positive
\begin{document}
"""
_DISPLAYS = (
    r"(s - # t)^3 + 3 \cdot # s t (s - # t) = s^3 - (# t)^3",
    r"r_{#} = z - # K w",
    r"r_{@}\T \inv{K} r_{@} = z\T \inv{K} z - 2 \cdot @ w\T z + @^2 w\T K w",
    r"\inv{(X\T X + # I)} X\T = X\T \inv{(X X\T + # I)}",
    r"\tr(\inv{V} (K + # w w\T)) = \tr(K \inv{V}) + # w\T \inv{V} w",
    r"\log |K + # z z\T| = \log |K| + \log(1 + # z\T \inv{K} z)",
    r"\frac{\partial}{\partial w} (z - # w)\T V (z - # w) = 2 \cdot # V (# w - z)",
    r"\inv{(\inv{K} + # \inv{V})} = K \inv{(# K + V)} V",
    r"\frac{e^{# s}}{1 + e^{# s}} = 1 - \frac{1}{1 + e^{# s}}",
    r"\int_0^\infty y^2 e^{-# s y} \, dy = \frac{2}{(# s)^3}",
    r"\frac{B(s + 1, # t)}{B(s, # t)} = \frac{s}{s + # t}",
)


def manuscript(displays: int) -> str:
    parts = [_PREAMBLE]
    for index in range(displays):
        formula = _DISPLAYS[index % len(_DISPLAYS)].replace("#", str(index + 2)).replace("@", str(index + 1))
        formula = formula.replace("= ", r"= 2 \cdot ") if index % 25 == 24 else formula
        parts += [f"\\section{{Part {index // 20}}}\n"] * (index % 20 == 0)
        parts.append(f"For all $s$ and $w$, we find that\n\\begin{{equation}}\n  {formula}.\n\\end{{equation}}\n\n")
    return "".join(parts) + "\\end{document}\n"


def counts(report: eqcheck.Report) -> str:
    from eqcheck.reports.wording import summary

    return summary(report).partition(": ")[2]


def checking(displays: int, edited: bool = False) -> Job:
    text, name = manuscript(displays), f"paper-{displays}.tex"
    Path(name).write_text(text.replace("(2 t)^3", "8 t^3\n", 1) if edited else text)
    return Job(lambda: counts(eqcheck.verify_document(name)), ["verify", name], [name], status=int(displays >= 25))


def declaring(displays: int) -> Job:
    Path("bare.tex").write_text(manuscript(displays).replace("% eqcheck:", "%"))
    return Job(command=["declare", "bare.tex", "-o", "-"])


WORKLOADS = (
    Workload("documents, cold", checking, 50, "displays"),
    Workload("documents, cached", checking, 50, "displays"),
    Workload("documents, after one edit", partial(checking, edited=True), 50, "displays"),
    Workload("declare", declaring, 50, "displays"),
)
