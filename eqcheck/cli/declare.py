"""`eqcheck declare`."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from eqcheck.cli.terminal import print_lines
from eqcheck.documents.context import draft
from eqcheck.documents.formats import SIDE_FILE_SUFFIX, STANDARD_INPUT, read_document
from eqcheck.reports.text import notice_line
from eqcheck.reports.wording import printable
from eqcheck.symbolic.errors import InputError


def run(options: argparse.Namespace) -> int:
    """Write the draft of a side file, or print it. An existing file is never overwritten."""
    document = read_document(options.path, encoding=options.encoding, root=options.root)
    print_lines([notice_line("warning", warning) for warning in document.warnings], sys.stderr)
    drafted = printable(draft(document))
    if (options.output or options.path) == STANDARD_INPUT:
        sys.stdout.write(drafted)
        return 0
    target = Path(options.output or Path(options.path).with_suffix(SIDE_FILE_SUFFIX))
    try:
        # The manuscript's encoding, because one `--encoding` reads both.
        with target.open("x", encoding=options.encoding, errors="replace") as file:
            file.write(drafted)
    except FileExistsError:
        raise InputError(f"{target} exists and is left as it is; `-o -` prints the draft instead") from None
    print(f"wrote {target}; read its guesses before you rely on them")
    return 0
