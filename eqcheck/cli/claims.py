"""`eqcheck verify -e`."""

from __future__ import annotations

import argparse
import sys
from functools import partial

import eqcheck
from eqcheck.cli.terminal import print_lines, print_report, shown_if_interrupted
from eqcheck.documents.report import Check, Report
from eqcheck.documents.text import Source, Text
from eqcheck.reports.text import Line, check_lines, headline
from eqcheck.verdict import Status


def verify_claims(options: argparse.Namespace) -> int:
    with shown_if_interrupted(partial(_show, options=options)) as checks:
        for claim in options.e:
            checks += _checks(claim.strip(), options)
    _show(report := Report(tuple(checks), title="; ".join(options.e)), options)
    return report.exit_status(options.strict)


def _show(report: Report, options: argparse.Namespace) -> None:
    if options.format == "text":
        each_after_a_blank = [line for check in report for line in [[], *_lines(check, options.explain)]]
        print_lines(each_after_a_blank[1:], sys.stdout)
    else:
        print_report(report, options, options.strict)


def _checks(claim: str, options: argparse.Namespace) -> list[Check]:
    if options.density:
        verdict = eqcheck.verify_density(claim, over=options.over, let=options.let, timeout=options.timeout)
    else:
        verdict = eqcheck.verify(claim, let=options.let, over=options.over, timeout=options.timeout)
    return [Check(step, Text.of(Source("<claim>", claim))) for step in verdict.steps or (verdict,)]


def _lines(check: Check, explain: bool) -> list[Line]:
    if check.status is Status.UNREADABLE and not explain:
        return [headline(check)]
    return list(check_lines(check, explain=explain, with_place=False))
