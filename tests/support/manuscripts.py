"""Short Markdown manuscripts, judged one step after another without workers or a cache."""

from pathlib import Path

from eqcheck.documents.context import plan, solve
from eqcheck.documents.formats import read_document
from eqcheck.documents.model import Document
from eqcheck.verdict import Verdict


def document(folder: Path, text: str, side: str = "") -> Document:
    (folder / "paper.md").write_text(text, encoding="utf-8")
    (folder / "paper.eqcheck").write_text(side, encoding="utf-8")
    return read_document(str(folder / "paper.md"))


def verdicts(folder: Path, text: str, side: str = "") -> list[Verdict]:
    return [verdict for job in plan(document(folder, text, side)).jobs for verdict in solve(job.task, 60)]


def outcomes(folder: Path, text: str, side: str = "") -> str:
    """The statuses in order, with `holds` for both `proved` and `tested`."""
    return " ".join("holds" if verdict else verdict.status.value for verdict in verdicts(folder, text, side))
