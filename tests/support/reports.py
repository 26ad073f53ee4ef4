"""Reports made by hand from a file's displays, so that the renderers are tested apart from the engines."""

from __future__ import annotations

from pathlib import Path

from eqcheck.documents.formats import read_document
from eqcheck.documents.report import Check
from eqcheck.symbolic.errors import Span
from eqcheck.verdict import Status, Verdict
from support.documents import displays


def checks_of(path: Path | str, content: str, *verdicts: Verdict | tuple[str, str]) -> tuple[Check, ...]:
    """One verdict a display. A pair `(old, new)` is a refutation whose fix makes that replacement in the claim."""
    Path(path).write_bytes(content.encode())
    checks = []
    for display, verdict in zip(displays(read_document(path)), verdicts, strict=True):
        claim = display.text.string
        if isinstance(verdict, tuple):
            assert verdict[0] in claim, claim
            sign = Span(claim.index("="), claim.index("=") + 1)
            verdict = Verdict(Status.REFUTED, reason="they differ", fixes=(claim.replace(*verdict),), sign=sign)
        checks.append(Check(verdict, display.text, display.place, next(iter(display.names_at(0)), None)))
    return tuple(checks)
