"""What the commands that produce a result share: printing it as LaTeX, as a derivation, as a value or as code."""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from eqcheck.cli.terminal import print_lines
from eqcheck.reports.text import detail_lines
from eqcheck.symbolic.errors import Divergent, InputError, NoClosedForm

if TYPE_CHECKING:
    from eqcheck.deriving.formula import Formula
    from eqcheck.deriving.law import Law

NO_RESULT = 1
DEFAULT_DIGITS = 30
_MAX_LIST_DEPTH = 8


def say(name: str, value: str) -> None:
    print_lines(list(detail_lines(name, value, indent="")), sys.stdout)


def answered(options: argparse.Namespace, answer: Callable[[], int]) -> int:
    """Run `answer` and return its exit status. If no result is found, print why and return `NO_RESULT`."""
    if sum(map(bool, (options.code, options.explain, options.at or options.digits))) > 1:
        raise InputError("give only one of --code, --explain and --at")
    if options.log and not options.code:
        raise InputError("--log goes with --code")
    try:
        return answer()
    except (Divergent, NoClosedForm) as error:
        say("diverges" if isinstance(error, Divergent) else "no form", str(error))
        return NO_RESULT


def show_formula(name: str, formula: Formula, options: argparse.Namespace) -> int:
    """Print the formula in the form that the options ask for: as code, as a derivation, or as LaTeX with any value."""
    if options.code:
        print(formula.source(options.code, log=options.log).rstrip())
    elif options.explain:
        print(formula.steps.document)
    else:
        value = _value(formula, options) if options.at or options.digits else ""
        _show(name, formula.latex, formula.conditions, formula.defaults)
        if value:
            say("value", value)
    return 0


def show_law(law: Law, options: argparse.Namespace) -> int:
    """Print the law in the form that the options ask for. Code and values are those of its density."""
    if options.code or options.at or options.digits:
        return show_formula("density", law.density(), options)
    if options.explain:
        print(law.steps.document)
    elif law.name:
        _show("law", law.latex, law.conditions, law.defaults)
    else:
        _show("density", law.latex, (*law.support, *law.conditions), law.defaults)
    return 0


def _show(name: str, latex: str, conditions: Sequence[str], defaults: Sequence[str]) -> None:
    say(name, latex)
    for condition in conditions:
        say("provided", condition)
    for default in defaults:
        say("assumed", default)


def _value(formula: Formula, options: argparse.Namespace) -> str:
    import mpmath

    digits = options.digits or DEFAULT_DIGITS
    value = formula.evaluate(values(options.at), digits)
    return str(mpmath.nstr(value.tolist() if isinstance(value, mpmath.matrix) else value, digits))


def values(assignments: list[str]) -> dict[str, Any]:
    """The `NAME=VALUE` arguments of `--at` as a mapping. Numbers stay strings, and so exact."""
    at = {}
    for assignment in assignments:
        name, _, written = assignment.rpartition("=")
        if "=" in name:
            raise InputError(f"each value takes its own --at, as in --at a=2 --at b=3, not `{assignment}`")
        if not name.strip() or (value := _parsed_value(written)) is None:
            raise InputError(f"--at takes NAME=VALUE, as in a=3/2 or 'x=[1, 2]', not `{assignment}`")
        at[name.strip()] = value
    return at


def _parsed_value(written: str) -> Any:
    """One word, or nested lists of words as in `[[2, 1], [1, 2]]`. None if the text is not exactly one of these."""
    stack: list[list[Any]] = [[]]
    for token in re.findall(r"[\[\]]|[^\[\],\s]+", written):
        if token == "[" and len(stack) <= _MAX_LIST_DEPTH:
            stack.append([])
            stack[-2].append(stack[-1])
        elif token == "]" and len(stack) > 1:
            stack.pop()
        else:
            stack[-1].append(token)
    return stack[0][0] if len(stack) == 1 and len(stack[0]) == 1 else None
