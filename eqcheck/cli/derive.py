"""`eqcheck derive`."""

from __future__ import annotations

import argparse
import re
import sys
from pathlib import Path

from eqcheck.cli.terminal import print_report, progress_bar
from eqcheck.derivations import DERIVATIONS, derive
from eqcheck.symbolic.errors import InputError


def run(options: argparse.Namespace) -> int:
    if options.name is None:
        for name, description in DERIVATIONS.items():
            print(f"{name:16}{description}")
        return 0
    if options.name not in DERIVATIONS:
        raise InputError(f"there is no derivation `{options.name}`; there are {', '.join(DERIVATIONS)}")
    if options.plots:
        Path(options.plots).mkdir(parents=True, exist_ok=True)
    with progress_bar("deriving") as progress:
        report = derive(options.name, plots=bool(options.plots), progress=progress)
    for figure in report.figures:
        words = re.findall("[a-z0-9]+", figure.title.lower())[:6]
        path = Path(options.plots, "-".join([options.name, *words]) + ".svg")
        path.write_text(figure.svg, encoding="utf-8")
        print(f"wrote {path}", file=sys.stderr)
    print_report(report, options, strict=True)
    return report.exit_status(strict=True)
