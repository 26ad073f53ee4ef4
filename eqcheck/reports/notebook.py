"""Verdicts and reports as Markdown, for Jupyter. Only a formula is left for MathJax to typeset."""

from __future__ import annotations

import re

from eqcheck.documents.report import Report
from eqcheck.reports.wording import Detail, details, label_words, message, one_line, status_words, summary
from eqcheck.verdict import Status, Verdict

_MARKUP = re.compile(r"\\(?:href|url|class|style|cssId|require|unicode|html[A-Za-z]*|[a-z]*command|def|let)\b|[$`]")


def verdict_markdown(verdict: Verdict) -> str:
    return "\n".join([f"**{verdict.status}** {_code(message(verdict))}", "", *_details(verdict)]).strip()


def report_markdown(report: Report) -> str:
    """A paragraph for each notice and each step that needs attention or is part of a derivation, then the summary."""
    failures = set(map(id, report.failures()))
    paragraphs = [f"**{kind}** {_code(str(notice))}" for kind, notice in report.notices]
    for check in sorted(report.checks, key=lambda check: check.status is Status.SUSPECT):
        if id(check) in failures or check.title or check.is_finding or check.is_open or check.verdict.interruption:
            said = (str(check.place or ""), label_words(check), check.title or message(check.verdict))
            paragraphs.append(f"**{status_words(check, id(check) in failures)}** {_code(' '.join(said))}")
            if check.is_finding:
                paragraphs.append("\n".join(_details(check.verdict)))
    return "\n\n".join(filter(None, [*paragraphs, summary(report)]))


def _details(verdict: Verdict) -> list[str]:
    shown = [*details(verdict), *(Detail("fix", fix, is_latex=True) for fix in verdict.fixes[:1])]
    return [f"- {name}: {formula_markdown(value) if is_latex else _code(value)}" for name, value, is_latex in shown]


def _code(text: str) -> str:
    """The text as inline code, between more backticks than it holds in a row."""
    text = one_line(text)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    if "`" in text:
        return f"{fence} {text} {fence}"
    return f"`{text}`" if text else ""


def formula_markdown(latex: str) -> str:
    """The formula between dollar signs, or as code if it could make links, define macros or escape."""
    if _MARKUP.search(latex) or latex.rstrip().endswith("\\"):
        return _code(latex)
    latex = one_line(latex).replace("<", r"\lt ").replace(">", r"\gt ")
    return rf"$\begin{{aligned}}{latex}\end{{aligned}}$" if "&" in latex else f"${latex}$"
