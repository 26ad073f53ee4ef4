"""`eqcheck derive`."""

from __future__ import annotations

import argparse
import re
import sys
from functools import partial
from pathlib import Path

from eqcheck.cli.terminal import ProgressBar, print_report, shown_if_interrupted
from eqcheck.derivations import DERIVATIONS, derive


def run(options: argparse.Namespace) -> int:
    """List the derivations, or run one and save its figures."""
    if options.name is None:
        for name, description in DERIVATIONS.items():
            print(f"{name:16}{description}")
        return 0
    show = partial(print_report, options=options, strict=True)
    with shown_if_interrupted(show) as finished, ProgressBar("deriving") as progress:
        report = derive(options.name, bool(options.plots), progress, finished.append)
    show(report)
    for figure in report.figures:
        words = re.findall("[a-z0-9]+", figure.title.lower())[:6]
        path = Path(options.plots, "-".join([options.name, *words]) + ".svg")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(figure.svg, encoding="utf-8")
        print(f"wrote {path}", file=sys.stderr)
    return report.exit_status(strict=True)
