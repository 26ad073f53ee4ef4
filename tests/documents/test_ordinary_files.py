"""A manuscript and its side file, as editors really save them, get the verdicts of the clean files."""

import json
import textwrap

import pytest

import eqcheck
from eqcheck.documents.context import plan, solve
from eqcheck.documents.formats import read_document

UNICODE = {r"\mu": "μ", r"\Sigma": "Σ", r"\le": "≤", r"\times": "×", "-": "−", "'": "′", r"\nu": "ν", "~": "\u00a0"}
SIDE_FILE = r"""# déclarée à part
\Sigma:~spd(p)
\nu: real
1 \le \nu - 1

[lines 1-999]
q = \mu' \Sigma \mu
"""
COMMENT = r"\mu, x:~vector(p)"
DISPLAYS = {
    r"(x - \mu)' \Sigma (x - \mu) =~x' \Sigma x - 2 \times \mu' \Sigma x + q": "proved",
    r"0 \le \mu' \Sigma^{-1} \mu": "proved",
    r"|\nu - 2| = \nu - 2": "proved",
    r"\delta = x - \mu": "definition",
    r"\delta' \delta = x' x - \mu' \mu": "refuted",
}


def manuscript(suffix: str, comment: str, displays: list[str]) -> str:
    prose = "Après Lévy,\u00a0on trouve\n\n"
    markdown = f"<!-- eqcheck: {comment} -->\n\n" + "".join(f"{prose}$$ {each} $$\n\n" for each in displays)
    rst = f".. eqcheck: {comment}\n\n" + "".join(f"{prose}.. math::\n\n   {each}\n\n" for each in displays)
    return {
        ".tex": f"% eqcheck: {comment}\n" + "".join(f"{prose}\\[ {each} \\]\n\n" for each in displays),
        ".ipynb": json.dumps({"cells": [{"cell_type": "markdown", "source": markdown.splitlines(True)}]}, indent=1),
        ".rst": rst,
        ".py": f'def f():\n    r"""Résumé.\n\n{textwrap.indent(rst, "    ")}    """\n',
    }.get(suffix, markdown)


def outcomes(folder, suffix, spellings, saved):
    def spelled(text):
        for latex, character in spellings.items():
            text = text.replace(latex, character)
        return text.replace("lines 1−", "lines 1-")

    folder.mkdir()
    path = folder / f"my paper{suffix}"
    path.write_bytes(saved(manuscript(suffix, spelled(COMMENT), list(map(spelled, DISPLAYS)))).encode())
    path.with_suffix(".eqcheck").write_bytes(saved(spelled(SIDE_FILE)).encode())
    document = read_document(path)
    planned = plan(document)
    assert (*document.warnings, *planned.warnings, *planned.errors) == ()
    verdicts = [(job, verdict) for job in planned.jobs for verdict in solve(job.task, None)]
    return [(verdict.status, verdict.defaults, len(verdict.fixes), job.display.place.line) for job, verdict in verdicts]


@pytest.mark.parametrize("suffix", [".tex", ".md", ".qmd", ".Rmd", ".ipynb", ".rst", ".py"])
def test_unicode_marks_and_line_ends_change_nothing(tmp_path, suffix):
    clean = outcomes(tmp_path / "clean", suffix, {"~": " "}, str)
    assert [(status, defaults) for status, defaults, *_ in clean] == [(status, ()) for status in DISPLAYS.values()]
    assert outcomes(tmp_path / "thèse 2", suffix, UNICODE, lambda text: "\ufeff" + text.replace("\n", "\r\n")) == clean


def test_a_document_may_have_no_time_limit(tmp_path):
    (path := tmp_path / "a.md").write_text("$$ 1 + 1 = 2 $$")
    assert [check.status for check in eqcheck.verify_document(path, timeout=None)] == ["proved"]


@pytest.mark.parametrize("wrong", [{"path": None}, {"path": ["a.md"]}, {"let": None}, {"timeout": "3"}, {"timeout": 0}])
def test_a_wrong_argument_is_an_input_error(wrong):
    with pytest.raises(eqcheck.InputError, match=r"path|declaration|timeout"):
        eqcheck.verify_document(**{"path": "a.md", **wrong})


def test_a_condition_in_a_footnote_is_not_dropped(tmp_path):
    (path := tmp_path / "a.tex").write_text("% eqcheck: t: positive\n" r"\[ t^2 \le t \footnote{If $t \le 1$.} \]")
    assert not eqcheck.verify_document(path).failures()
