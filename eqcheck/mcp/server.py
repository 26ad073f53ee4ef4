"""Each tool is one public function, with its result as data. Its docstring is what the assistant reads."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal, ParamSpec

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

import eqcheck
from eqcheck.documents.cache import Cache
from eqcheck.documents.manuscripts import ReadingOptions, read_manuscripts
from eqcheck.documents.report import Check, Report
from eqcheck.documents.run import ManuscriptRun
from eqcheck.documents.solver import Solver
from eqcheck.documents.text import Source, Text
from eqcheck.reports.json import report_record
from eqcheck.verdict import Verdict

LONGEST_TIMEOUT = 120
INSTRUCTIONS = r"""eqcheck proves, refutes and derives mathematics that is written in LaTeX, for every dimension.
Only `proved` and `tested` confirm a step. `undecided` and `unreadable` say nothing about its truth: read `reason`.
Always compare `reading` and `defaults` with what was meant. Declarations go in `let`, one an entry:
  x, y: real                (also positive, nonnegative, integer, natural, complex, interval(0, 1))
  \mu: vector(p)            (also matrix(n, p), symmetric(p), spd(p), simplex(k))
  x_i: real for i in 1..n   (a family)
  S = X^\top X              (a definition)
  \nu > p - 1               (an assumption)
  x \sim \mathcal{N}(0, 1)  (a random variable; also y \mid x \sim \mathcal{N}(x, 1), and X, Y: random)"""

P = ParamSpec("P")
Record = dict[str, Any]
Latex = Annotated[str, Field(description="LaTeX, without dollar signs")]
Let = Annotated[tuple[str, ...], Field(description="declarations, such as `A: matrix(n, n)`")]
Over = Annotated[tuple[str, ...], Field(description="the variables, each a declaration such as `x: positive`")]
Unknown = Annotated[str, Field(description="a name that `let` declares, or a declaration such as `x: positive`")]
Unknowns = Annotated[tuple[str, ...], Field(description="each a name that `let` declares, or a declaration")]
Timeout = Annotated[float, Field(gt=0, le=LONGEST_TIMEOUT, description="the budget of work, in seconds")]


def verify(claim: Latex, let: Let = (), over: tuple[str, ...] = (), timeout: Timeout = 10) -> Record:
    r"""Prove or refute an equation, an inequality, a proportionality or a chain of them.

    A refuted step comes with a counterexample and, often, checked `fixes`. For `\propto`, `over` names the variables.
    """
    return _verdict_record(claim, eqcheck.verify(claim, let, over, timeout))


def verify_density(density: Latex, over: Over, let: Let = (), timeout: Timeout = 10) -> Record:
    """Check that a formula is a probability density or mass function: nonnegative, with total 1."""
    return _verdict_record(density, eqcheck.verify_density(density, over, let, timeout))


def simplify(expression: Latex, let: Let = (), timeout: Timeout = 10) -> Record:
    r"""Work out the derivatives, integrals, sums, limits, E, Var, KL, entropies and \arg\max in an expression.

    Vectors and matrices may have symbolic sizes. The result is in the form that a textbook would print.
    """
    return _formula_record(eqcheck.simplify(expression, let, timeout))


def solve(equation: Latex, over: Unknowns, let: Let = (), timeout: Timeout = 10) -> Record:
    """Every solution of a scalar or matrix equation that the declarations admit. An empty list means there is none."""
    return {"solutions": [_formula_record(each) for each in eqcheck.solve(equation, over, let, timeout)]}


def identify(kernel: Latex, over: Unknown, let: Let = (), timeout: Timeout = 10) -> Record:
    """The distribution of `over` that a kernel is proportional to: a posterior or a full conditional."""
    return _law_record(eqcheck.identify(kernel, over, let, timeout))


def law(quantity: Latex, let: Let = (), timeout: Timeout = 10) -> Record:
    r"""The distribution of a quantity such as `\log x`, `A x + b` or `\theta \mid y`, under the model in `let`."""
    return _law_record(eqcheck.law(quantity, let, timeout))


def closed_form(kernel: Latex, over: Over, let: Let = (), timeout: Timeout = 10) -> Record:
    """The integral or sum of a kernel as a formula, with the conditions that it needs."""
    return _formula_record(eqcheck.closed_form(kernel, over, let, timeout))


def quadrature(
    kernel: Latex,
    over: Over,
    let: Let = (),
    at: Annotated[dict[str, Any] | None, Field(description='the parameters\' values, such as {"a": "3/2"}')] = None,
    digits: Annotated[int, Field(ge=1, le=1000)] = 15,
    timeout: Timeout = 60,
) -> Record:
    """The numerical value of the integral or sum of a kernel, with its error."""
    import mpmath

    integral = eqcheck.quadrature(kernel, over, let, at, digits, timeout)
    return {
        "value": mpmath.nstr(integral.value, digits),
        "error": mpmath.nstr(integral.error, 2),
        "method": integral.method,
    }


class FileTools:
    """The tools that read files, all of which lie under `root`."""

    def __init__(self, root: Path, cache: Cache | None) -> None:
        self._root, self._cache = root.resolve(), cache

    def verify_file(self, path: str, let: Let = (), timeout: Timeout = 10) -> Record:
        """Check every equation of a manuscript: LaTeX, Markdown, a notebook or an arXiv archive.

        `path` is relative to the server's folder. The steps that are wrong or open are listed, and the rest counted.
        """
        real = Path(os.path.realpath(self._root / path))
        if not real.is_relative_to(self._root):
            raise eqcheck.InputError(f"{path} is outside {self._root}; `eqcheck mcp --root DIR` widens that")
        if real.is_dir():
            raise eqcheck.InputError(f"{path} is a folder: name the main file")
        return self._record(str(real), ReadingOptions(let, root=self._root), timeout)

    def verify_text(
        self, text: str, format: Literal["tex", "md"] = "md", let: Let = (), timeout: Timeout = 10
    ) -> Record:
        """Check every equation of a passage of LaTeX or Markdown, in the light of its prose and earlier equations.

        The steps that are wrong or open are listed, and the rest counted.
        """
        path = str(self._root / f"(text).{format}")
        return self._record(path, ReadingOptions(let, root=self._root, unsaved={path: text}), timeout)

    def _record(self, path: str, reading: ReadingOptions, timeout: float) -> Record:
        """The report on one manuscript, which lists only the steps that need attention but counts them all."""
        run = ManuscriptRun(read_manuscripts([path], reading))
        with Solver(timeout, self._cache) as solver:
            run.solve(solver)
        report = run.report(solver)
        listed = tuple(check for check in report if check.is_finding or check.is_open or check.verdict.interruption)
        return report_record(replace(report, checks=listed)) | {"summary": report.summary}


def serve(root: Path, cache: Cache | None) -> None:
    """Serve the tools on standard input and output, until the client leaves."""
    server = MCPServer("eqcheck", instructions=INSTRUCTIONS, version=str(eqcheck.__version__), log_level="WARNING")
    files = FileTools(root, cache)
    tools: list[Callable[..., Record]] = [verify, verify_density, files.verify_text, files.verify_file]
    tools += [simplify, solve, identify, law, closed_form, quadrature]
    for tool in tools:
        server.tool(annotations=ToolAnnotations(read_only_hint=True, open_world_hint=False))(_with_reasons(tool))
    server.run("stdio")


def _with_reasons(tool: Callable[P, Record]) -> Callable[P, Record]:
    """The tool, with eqcheck's errors raised as `ToolError`: the SDK withholds the message of any other exception."""

    @wraps(tool)
    def run(*args: P.args, **kwargs: P.kwargs) -> Record:
        try:
            return tool(*args, **kwargs)
        except eqcheck.Error as error:
            raise ToolError(f"{type(error).__name__}: {error}") from None

    return run


def _verdict_record(claim: str, verdict: Verdict) -> Record:
    checks = tuple(Check(step, Text.of(Source("<claim>", claim))) for step in verdict.steps or (verdict,))
    return {"status": verdict.status, "steps": report_record(Report(checks))["checks"]}


def _formula_record(result: eqcheck.Formula | eqcheck.Law) -> Record:
    record = {field: getattr(result, field) for field in ("latex", "conditions", "reading", "defaults")}
    return record | {"steps": list(result.steps), "derivation": result.steps.latex}


def _law_record(result: eqcheck.Law) -> Record:
    parameters = {name: formula.latex for name, formula in result.parameters.items()}
    return _formula_record(result) | {"name": result.name, "parameters": parameters, "support": result.support}
