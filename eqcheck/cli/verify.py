"""`eqcheck verify`: which of its forms is meant."""

from __future__ import annotations

import argparse
import os
import re

from eqcheck.symbolic.errors import InputError

_SUFFIX = re.compile(r"\.[A-Za-z]+\Z")


def run(options: argparse.Namespace) -> int:
    _refuse_conflicts(options)
    if options.e:
        from eqcheck.cli.claims import verify_claims

        return verify_claims(options)
    from eqcheck.cli.documents import verify_documents

    return verify_documents(options)


def _refuse_conflicts(options: argparse.Namespace) -> None:
    """Raise `InputError` for options that do not go together, or for a path that looks like a claim."""
    conflicts = {
        "name a file, a folder, `-`, or a claim with -e": not (options.paths or options.e),
        "give either files or -e, not both": options.paths and options.e,
        "--diff, --watch and --with are for files, not for -e": options.e
        and (options.diff or options.watch or options.side_file),
        "--over and --density go with -e; in a document, write the directive `over x` or `density over x`": (
            options.paths and (options.over or options.density)
        ),
        "--density needs --over": options.density and not options.over,
        "--diff prints a patch, so it takes no --format": options.diff and options.format != "text",
        "--watch needs files, not standard input": options.watch and "-" in options.paths,
    }
    for path in options.paths:
        if re.search(r"[=<>^]|\\(?:[lg]eq?|propto)\b", path) and not (os.path.lexists(path) or _SUFFIX.search(path)):
            raise InputError(f"there is no file `{path}`; to check it as a claim, put -e before it")
    for problem, holds in conflicts.items():
        if holds:
            raise InputError(problem)
