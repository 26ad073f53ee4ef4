"""Jupyter notebooks: their Markdown cells, at the lines of the .ipynb file itself."""

from __future__ import annotations

import json
import re

from eqcheck.documents.escapes import ESCAPE, escaped_character
from eqcheck.documents.formats.builder import Builder
from eqcheck.documents.formats.files import tidy
from eqcheck.documents.formats.markdown import read_page
from eqcheck.documents.formats.mathjax import read_project_settings
from eqcheck.documents.text import Text
from eqcheck.symbolic.errors import InputError

_STRING = re.compile(r'"((?:[^"\\]++|\\.)*+)"(\s*:)?')
_MARKUP_MAGIC = re.compile(r"%%(?:latex|markdown)[ \t]*\n")


def read_notebook(text: Text, builder: Builder) -> None:
    """Read each cell of Markdown or raw text, and each code cell that starts with `%%latex` or `%%markdown`."""
    if not text.string.strip():
        return
    read_project_settings(builder)
    for kind, source in _cells(text, builder.project.open_files[-1].name):
        magic = _MARKUP_MAGIC.match(source.string)
        if kind in ("markdown", "raw") or magic:
            read_page(source[magic.end() if magic else 0 :], builder)
            builder.paragraph_break(source[-1:].place())
        elif kind not in ("code", "heading"):
            builder.not_read(f"a cell has the unknown type `{kind}`, and is not read", source.place())


def _cells(text: Text, name: str) -> list[tuple[str, Text]]:
    """The type and the source of each cell.

    `json` keeps no places, so it reads a copy in which each string value is replaced by its offset.
    """

    def string_at(offset: str) -> Text:
        string = _STRING.match(text.string, int(offset))
        inside = text[string.start(1) : string.end(1)] if string else Text()
        return inside.sub(ESCAPE, escaped_character)

    def joined(source: str | list[str]) -> Text:
        return tidy(Text.join(map(string_at, [source] if isinstance(source, str) else source)))

    try:
        json.loads(text.string)
        notebook = json.loads(
            _STRING.sub(lambda string: string[0] if string[2] else f'"{string.start()}"', text.string)
        )
        sheets = notebook.get("worksheets", [notebook])
        cells = [cell for sheet in sheets for cell in sheet["cells"]]
        return [(string_at(cell["cell_type"]).string, joined(cell.get("source", []))) for cell in cells]
    except json.JSONDecodeError as error:
        raise InputError(f"{name}:{error.lineno}:{error.colno}: not a notebook: {error.msg}") from None
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError, RecursionError):
        raise InputError(f"{name}:1: not a notebook: it has no list of cells, each with a type and a source") from None
