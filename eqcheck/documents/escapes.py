"""A notebook holds its cells as JSON strings, whose escapes its author never sees."""

from __future__ import annotations

import json
import re

ESCAPE = re.compile(r'\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}|\\["\\/bfnrt]')


def escaped_character(escape: re.Match[str]) -> str:
    return str(json.loads(f'"{escape[0]}"')).encode(errors="replace").decode()


def is_notebook(file: str) -> bool:
    return file.lower().endswith(".ipynb")


def as_typed(file: str, lines: str) -> str:
    """Lines of a file, or the start of one, as the author's editor shows them."""
    if not is_notebook(file):
        return lines
    unquoted = re.sub(r'(?m)^[ \t]*(?:"source": *\[?)?"|(?<!\\)((?:\\\\)*)",?[ \t\r]*$', r"\1", lines)
    return ESCAPE.sub(lambda escape: re.sub("[\r\n]", " ", escaped_character(escape)), unquoted)
