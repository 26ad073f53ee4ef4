"""The commands and their options."""

from __future__ import annotations

import argparse
import math
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

import eqcheck

_EXAMPLES = r"""examples:
  eqcheck verify paper.tex
  eqcheck verify -e '(A B)^\top = B^\top A^\top' --let 'A, B: matrix(n, n)'
  eqcheck integrate 'x^{a-1} e^{-x}' --over 'x: positive' --let 'a: positive'
  eqcheck simplify '\nabla_x x^\top A x' --let 'x: vector(n)' --let 'A: spd(n)'"""
_DECLARATIONS = r"""declarations, one to each --let, side file line or `% eqcheck:` comment:
  x, y: real                    also positive, interval(0, 1), integer, natural
  \mu: vector(p)                also matrix(n, p), symmetric(p), spd(p)
  x_i: real for i in 1..n       a family
  S = X^\top X                  a definition
  \nu > p - 1                   an assumption"""
_EXIT_STATUS = """exit status: 0 if nothing is refuted or ill-formed unexpectedly, 1 if something
is, 2 for a wrong call, a file that cannot be read, or a run that finds claims
and can settle none, 3 if nothing failed but the clock or a crash cut a step
short."""
_EXIT_STATUS_OF_A_RESULT = "exit status: 0 for a result, 1 if there is none or none was found,\n2 for a wrong call."
_CODE_MODULES = ("numpy", "mpmath", "jax", "torch")
_TAKE_A_FORMULA = ("integrate", "simplify", "solve", "identify", "law")
_NEGATIVE_FORMULA = re.compile(r"-(?![-h]|[ev]+$).")


class _ArgumentParser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings, formatter_class=argparse.RawDescriptionHelpFormatter)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see `{self.prog} --help`)\n")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        print(f"eqcheck {eqcheck.__version__}")
        parser.exit()


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    """The options of the command line. A wrong call prints one line and exits with status 2."""
    parser, commands = _parsers()
    if not arguments:
        parser.exit(2, parser.format_help())
    if arguments[0] == "-e" or (arguments[0] not in commands and os.path.exists(arguments[0])):
        parser.error(f"a command comes first, as in `eqcheck verify {arguments[0]}`")
    options, unknown = parser.parse_known_args(_with_formulas_shielded(arguments))
    if options.command == "verify" and not any(word.startswith("-") and word != "-" for word in unknown):
        options.paths += unknown  # argparse takes only the first run of paths, up to an option.
    elif unknown:
        _refuse_unknown(commands[options.command], unknown)
    return options


def _parsers() -> tuple[argparse.ArgumentParser, Mapping[str, argparse.ArgumentParser]]:
    """The main parser, and that of each command."""
    parser = _ArgumentParser(
        prog="eqcheck", description="Verify published equations: prove them, or refute and repair them."
    )
    parser.epilog = _EXAMPLES
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version and exit")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, purpose, add_options in (
        ("verify", "check the equations of a manuscript, or one claim", _add_verify_options),
        ("integrate", "find an integral in closed form, or to many digits", _add_integrate_options),
        ("simplify", "work out derivatives, means, integrals and optima, in the shortest form", _add_simplify_options),
        ("solve", "find every solution of an equation", _add_solve_options),
        ("identify", "name the distribution that a kernel is proportional to", _add_identify_options),
        ("law", "find the distribution of a quantity under a declared model", _add_law_options),
        ("declare", "draft a manuscript's side file from its prose and its shapes", _add_declare_options),
        ("derive", "run a derivation that ships with eqcheck", _add_derive_options),
        ("lsp", "serve an editor, as a language server on standard input and output", _add_lsp_options),
        ("mcp", "serve an assistant, over the Model Context Protocol on standard input and output", _add_mcp_options),
    ):
        description = f"{purpose[0].upper()}{purpose[1:]}."
        add_options(commands.add_parser(name, help=purpose, description=description, allow_abbrev=False))
    return parser, commands.choices


def _refuse_unknown(command: argparse.ArgumentParser, unknown: Sequence[str]) -> NoReturn:
    from difflib import get_close_matches

    known = re.findall(r"--[a-z-]+", command.format_usage())
    near = [match for word in unknown for match in get_close_matches(word.partition("=")[0], known, 1, 0.75)]
    command.error(f"unrecognized arguments: {' '.join(unknown)}" + (f"; did you mean {near[0]}?" if near else ""))


def _with_formulas_shielded(arguments: Sequence[str]) -> list[str]:
    """The arguments with a blank before each formula that begins with a minus, so that it is taken for no option."""
    shielded = []
    for index, word in enumerate(arguments):
        is_formula = index > 0 and (
            arguments[index - 1] in ("-e", "--let", "--over") or arguments[0] in _TAKE_A_FORMULA
        )
        shielded.append(" " + word if is_formula and _NEGATIVE_FORMULA.match(word) else word)
    return shielded


def _seconds(text: str) -> float:
    try:
        if 0 < (seconds := float(text)) < math.inf:
            return seconds
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"`{text}` is not a positive number of seconds")


def _count(text: str) -> int:
    if not re.fullmatch("[1-9][0-9]{0,8}", text):
        raise argparse.ArgumentTypeError(f"`{text}` is not a positive whole number")
    return int(text)


def _add_repeatable(parser: argparse.ArgumentParser, name: str, metavar: str, purpose: str) -> None:
    parser.add_argument(name, action="append", default=[], metavar=metavar, help=f"{purpose}; may be repeated")


def _add_reading_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--encoding", metavar="NAME", default="utf-8", help="of the files (default: %(default)s)")
    parser.add_argument("--root", metavar="DIR", help="let includes reach all files under DIR (default: the project)")


def _add_timeout(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--timeout", type=_seconds, default=10.0, metavar="SECONDS", help="for one step (default: 10)")


def _add_no_cache(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--no-cache", action="store_true", help="neither read nor write saved verdicts")


def _add_report_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=("text", "json", "html", "github"), default="text", help="of the report")
    parser.add_argument("-v", "--verbose", action="store_true", help="also list what holds, and definitions")
    parser.add_argument("--explain", action="store_true", help="show each reading, each proof's steps and every fix")


def _add_verify_options(parser: argparse.ArgumentParser) -> None:
    parser.epilog = f"{_DECLARATIONS}\n\n{_EXIT_STATUS}"
    parser.add_argument(
        "paths",
        nargs="*",
        metavar="PATH",
        help=".tex, .md, .qmd, .Rmd, .ipynb, .rst or .py, a folder, a .tar.gz or .zip, or - for stdin",
    )
    _add_repeatable(parser, "-e", "CLAIM", "check this LaTeX claim instead of a file")
    _add_repeatable(parser, "--let", "DECLARATION", "such as 'A: matrix(n, n)'")
    _add_repeatable(parser, "--over", "VARIABLE", "with -e: what a proportionality's ratio must not depend on")
    parser.add_argument("--density", action="store_true", help="with -e and --over: check that the mass is 1")
    parser.add_argument("--with", dest="side_file", metavar="FILE", help="the side file (default: NAME.eqcheck)")
    _add_report_options(parser)
    parser.add_argument("--diff", action="store_true", help="print the repairs as a patch for `git apply`")
    parser.add_argument("--strict", action="store_true", help="also fail on what is suspect, undecided or not read")
    _add_timeout(parser)
    parser.add_argument("--watch", action="store_true", help="check again whenever a file is saved")
    parser.add_argument("--jobs", type=_count, metavar="N", help="the most processes to use (default: one a core)")
    _add_no_cache(parser)
    _add_reading_options(parser)


def _add_integrate_options(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "exit status: 0 for a result, 1 if the integral diverges or none was found,\n2 for a wrong call."
    parser.add_argument("kernel", metavar="KERNEL", help="the integrand, in LaTeX")
    _add_repeatable(parser, "--over", "DECLARATION", "a variable to integrate over, such as 'x: positive'")
    _add_repeatable(parser, "--let", "DECLARATION", "a parameter or an assumption")
    _add_repeatable(parser, "--at", "NAME=VALUE", "such as a=3/2 or 'S=[[2,1],[1,2]]', for a numerical value")
    parser.add_argument("--digits", type=_count, metavar="N", help="of the numerical value (default: 30)")
    parser.add_argument("--sample", action="store_true", help="estimate by quasi-Monte Carlo, for many dimensions")
    parser.add_argument("--engine", choices=("eqcheck", "mpmath"), default="eqcheck", help="for the quadrature")
    _add_output_forms(parser, "the integral")
    parser.add_argument("--timeout", type=_seconds, metavar="SECONDS", help="(default: 10, and 60 for quadrature)")


def _add_output_forms(parser: argparse.ArgumentParser, result: str) -> None:
    parser.add_argument("--code", nargs="?", const="numpy", choices=_CODE_MODULES, help=f"print {result} as Python")
    parser.add_argument("--log", action="store_true", help=f"with --code: the logarithm of {result}")
    parser.add_argument("--explain", action="store_true", help="print the derivation, as LaTeX that `verify` confirms")


def _add_deriving_options(parser: argparse.ArgumentParser, result: str) -> None:
    parser.epilog = f"{_DECLARATIONS}\n\n{_EXIT_STATUS_OF_A_RESULT}"
    _add_repeatable(parser, "--let", "DECLARATION", "such as 'A: matrix(n, n)'")
    _add_output_forms(parser, result)
    _add_repeatable(parser, "--at", "NAME=VALUE", f"such as a=3/2 or 'S=[[2,1],[1,2]]', for the value of {result}")
    parser.add_argument("--digits", type=_count, metavar="N", help="of the value (default: 30)")
    _add_timeout(parser)


def _add_simplify_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("formula", metavar="EXPRESSION", help="in LaTeX")
    _add_deriving_options(parser, "the result")


def _add_solve_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("formula", metavar="EQUATION", help="in LaTeX; or several, with commas between them")
    _add_repeatable(parser, "--over", "UNKNOWN", "a name or a declaration")
    _add_deriving_options(parser, "the solution")


def _add_identify_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("formula", metavar="KERNEL", help="in LaTeX")
    _add_repeatable(parser, "--over", "VARIABLE", "a name or a declaration")
    _add_deriving_options(parser, "the density")


def _add_law_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("formula", metavar="QUANTITY", help=r"such as '\log x' or '\theta \mid y'")
    _add_deriving_options(parser, "the density")


def _add_declare_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="FILE", help="the manuscript")
    parser.add_argument("-o", "--output", metavar="FILE", help="a new file, or - to print (default: NAME.eqcheck)")
    _add_reading_options(parser)


def _add_derive_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="without it, the derivations are listed")
    parser.add_argument("--plots", metavar="DIR", help="also draw the pictures, and save them there")
    _add_report_options(parser)


def _add_lsp_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--stdio", action="store_true", help="changes nothing; some editors pass it")
    _add_timeout(parser)
    _add_no_cache(parser)
    _add_reading_options(parser)


def _add_mcp_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--root", default=".", metavar="DIR", help="the folder whose files may be read (default: .)")
    _add_no_cache(parser)
