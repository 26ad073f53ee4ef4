"""Times `eqcheck verify` on a generated manuscript: `python benchmarks/documents.py [DISPLAYS]`.

The displays are scalar and matrix identities, all different, of which one in 25 has a slip.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PREAMBLE = r"""\documentclass{article}
\newcommand{\T}{^\top} \newcommand{\inv}[1]{#1^{-1}} \DeclareMathOperator{\tr}{tr}
% eqcheck: A, B: matrix(n, n)
% eqcheck: S: spd(n)
% eqcheck: u, v: vector(n)
% eqcheck: x, y: positive
\begin{document}
"""
IDENTITIES = [
    r"(x + # y)^2 = x^2 + 2 \cdot # x y + (# y)^2",
    r"(A + # B)\T (A + # B) = A\T A + # (A\T B + B\T A) + #^2 B\T B",
    r"\tr(# A B S) = # \tr(S A B)",
    r"\inv{(S + # u u\T)} = \inv{S} - \frac{# \inv{S} u u\T \inv{S}}{1 + # u\T \inv{S} u}",
    r"\log(# x / y) = \log # + \log x - \log y",
    r"\det(I + # u v\T) = 1 + # v\T u",
    r"\frac{\partial}{\partial u} (# u\T A u) = # (A + A\T) u",
    r"\frac{\Gamma(x + 1)}{# \Gamma(x)} = \frac{x}{#}",
]


def manuscript(displays: int) -> str:
    parts = [PREAMBLE]
    for index in range(displays):
        formula = IDENTITIES[index % len(IDENTITIES)].replace("#", str(index + 2))
        formula = formula.replace("= ", r"= 2 \cdot ") if index % 25 == 24 else formula
        parts += [f"\\section{{Part {index // 20}}}\n"] * (index % 20 == 0)
        parts.append(f"Direct computation shows that\n\\begin{{equation}}\n  {formula}.\n\\end{{equation}}\n\n")
    return "".join(parts) + "\\end{document}\n"


def timed(title: str, path: Path) -> None:
    command = [sys.executable, "-m", "eqcheck", "verify", str(path), "--format", "json"]
    environment = {**os.environ, "EQCHECK_CACHE_DIR": str(path.parent / "cache")}
    started = time.perf_counter()
    output = subprocess.run(command, capture_output=True, env=environment).stdout
    seconds = time.perf_counter() - started
    counts = ", ".join(f"{count} {status}" for status, count in json.loads(output)["summary"].items() if count)
    print(f"{title:16}{seconds:7.2f} s   {counts}")


def main(displays: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "paper.tex")
        path.write_text(text := manuscript(displays))
        print(f"{displays} displays")
        timed("first run", path)
        timed("unchanged", path)
        path.write_text(text.replace("(2 y)^2", "4 y^2\n", 1))
        timed("after one edit", path)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 500)
