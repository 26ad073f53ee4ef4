"""`eqcheck integrate`: the closed form, its code, or the value by quadrature with the closed form as a cross-check."""

from __future__ import annotations

import argparse
from typing import Any

import mpmath

import eqcheck
from eqcheck.cli.results import DEFAULT_DIGITS, NO_RESULT, say, values
from eqcheck.cli.terminal import ProgressBar
from eqcheck.symbolic.errors import Divergent, InputError, NoClosedForm, NotConverged, OutOfTime, Unsupported

CROSS_CHECK_SECONDS = 4
"""Most kernels that go to quadrature have no closed form, and SymPy would use all the time that it is given."""


def run(options: argparse.Namespace) -> int:
    is_numerical = bool(options.at or options.digits or options.sample or options.engine != "eqcheck")
    _refuse_conflicts(options, is_numerical)
    try:
        return _print_value(options) if is_numerical else _print_closed_form(options)
    except Divergent as error:
        say("diverges", str(error))
    except (NotConverged, OutOfTime, Unsupported) as error:
        say("no value", str(error))
        if (estimate := getattr(error, "estimate", None)) is not None:
            say("estimate", f"{_trusted_digits(estimate)} +- {mpmath.nstr(estimate.error, 2)}, unconfirmed")
    return NO_RESULT


def _refuse_conflicts(options: argparse.Namespace, is_numerical: bool) -> None:
    if not options.over:
        raise InputError("give the integrand and name its variable, as in 'e^{-x}' --over 'x: positive'")
    if options.code and is_numerical:
        raise InputError("--code prints the closed form, so it takes no --at, --digits, --sample or --engine")
    if options.explain and (is_numerical or options.code):
        raise InputError("--explain prints the derivation of the closed form, so it takes no --code, --at or --digits")
    if options.log and not options.code:
        raise InputError("--log goes with --code")
    if options.sample and options.digits:
        raise InputError("--sample gives the digits that it can, so it takes no --digits")


def _closed_form(options: argparse.Namespace, seconds: float) -> eqcheck.ClosedForm:
    return eqcheck.closed_form(options.kernel.strip(), options.over, options.let, timeout=seconds)


def _show(closed: eqcheck.ClosedForm) -> None:
    say("integral", closed.latex)
    for condition in closed.conditions:
        say("provided", condition)


def _print_closed_form(options: argparse.Namespace) -> int:
    try:
        closed = _closed_form(options, options.timeout or 10)
    except NoClosedForm as error:
        say("no form", f"{error}\n--at NAME=VALUE or --digits N gives a value by quadrature")
        return NO_RESULT
    if options.code:
        print(closed.source(options.code, log=options.log).rstrip())
    elif options.explain:
        print(closed.steps.document)
    else:
        _show(closed)
    return 0


def _print_value(options: argparse.Namespace) -> int:
    """Print the value by quadrature, and the closed form if one is found quickly. It is a failure if they disagree."""
    at = values(options.at)
    digits = None if options.sample else options.digits or DEFAULT_DIGITS
    with ProgressBar("integrating") as update:
        integral = eqcheck.quadrature(
            options.kernel.strip(),
            options.over,
            options.let,
            at=at,
            digits=digits,
            timeout=options.timeout or 60,
            engine=options.engine,
            progress=lambda fraction, stage: update(fraction, 1, stage),
        )
    say("value", mpmath.nstr(integral.value, digits, strip_zeros=False) if digits else _trusted_digits(integral))
    say("error", mpmath.nstr(integral.error, 2))
    say("method", integral.method)
    try:
        closed = _closed_form(options, options.timeout or CROSS_CHECK_SECONDS)
        exact = closed.evaluate(at, digits=(digits or DEFAULT_DIGITS) + 10)
    except eqcheck.Error:
        return 0
    _show(closed)
    # A statistical error is exceeded now and then.
    allowed = integral.error * (1 if digits else 3) + abs(exact) * mpmath.mpf(10) ** -((digits or DEFAULT_DIGITS) + 5)
    if abs(exact - integral.value) <= allowed:
        return 0
    say("conflict", f"the closed form gives {mpmath.nstr(exact, digits or 10)}; trust neither value")
    return NO_RESULT


def _trusted_digits(integral: Any) -> str:
    """The value, printed to about one digit more than its error supports."""
    if not (integral.value and integral.error and mpmath.isfinite(integral.error)):
        return str(mpmath.nstr(integral.value, 6))
    digits = int(mpmath.log10(abs(integral.value) / integral.error)) + 2
    return str(mpmath.nstr(integral.value, max(2, digits)))
