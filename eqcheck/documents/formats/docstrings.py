"""The docstrings of a Python file, read without importing it."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterator

from eqcheck.documents.formats.builder import Builder
from eqcheck.documents.formats.markdown import read_blocks
from eqcheck.documents.formats.rst import dedent, read_rst
from eqcheck.documents.text import Text
from eqcheck.symbolic.errors import InputError

_MATHEMATICS = re.compile(r"math ?::|:math:|\$|\\\[|\\begin|```\{?math|eqcheck ?:")
_RST = re.compile(r"\.\. +(?:math ?::|eqcheck ?:)|:math:")
_LITERAL = re.compile(r"""(?P<prefix>[A-Za-z]*)(?P<quote>"{3}|'{3}|"|')(?P<inside>.*)(?P=quote)""", re.DOTALL)
_COMMENT = re.compile(r"[ \t]*#[ \t]*eqcheck[ \t]*:")


def read_docstrings(text: Text, builder: Builder) -> None:
    """Read each docstring with mathematics as a section, in reStructuredText or Markdown, and `# eqcheck:` comments."""
    if not _MATHEMATICS.search(text.string):
        return
    lines = text.lines()
    tree = _parse(text, builder)
    docstrings = {node.lineno: (owner, node) for owner, node in _docstrings(tree)}
    strings = [node for node in ast.walk(tree) if isinstance(node, ast.Constant | ast.JoinedStr)]
    quoted = {line for node in strings for line in range(node.lineno + 1, (node.end_lineno or 0) + 1)}
    for number, line in enumerate(lines, 1):
        if number not in quoted and (comment := _COMMENT.match(line.string)):
            builder.comment(line[comment.end() :])
        elif number in docstrings:
            owner, node = docstrings[number]
            content = _content(_segment(lines, node))
            if _MATHEMATICS.search(content.string):
                builder.heading(Text.standing_for(owner, line.place()), 1)
                (read_rst if _RST.search(content.string) else read_blocks)(content, builder)


def _parse(text: Text, builder: Builder) -> ast.Module:
    try:
        # Formulas in strings that are not raw are full of invalid escapes.
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text.string)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        name, line = builder.project.open_files[-1].name, getattr(error, "lineno", None) or 1
        raise InputError(f"{name}:{line}: not valid Python: {getattr(error, 'msg', 'nested too deeply')}") from None


def _docstrings(tree: ast.Module) -> Iterator[tuple[str, ast.Constant]]:
    """Each string that is a statement of a module, class or function, with the name of that owner."""
    for owner in ast.walk(tree):
        if isinstance(owner, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            for statement in owner.body:
                match statement:
                    case ast.Expr(ast.Constant(str()) as node):
                        yield getattr(owner, "name", "module"), node


def _segment(lines: list[Text], node: ast.Constant) -> Text:
    """The literal as it is written. The columns of `ast` count bytes."""
    covered = lines[node.lineno - 1 : node.end_lineno]
    covered[-1] = covered[-1][: len(covered[-1].string.encode()[: node.end_col_offset].decode())]
    covered[0] = covered[0][len(covered[0].string.encode()[: node.col_offset].decode()) :]
    return Text.join(covered)


def _content(literal: Text) -> Text:
    r"""The text of a string literal, without its quotes and its indentation.

    In a string that is not raw, `\\frac` and `\frac` are both taken as the author meant them.
    """
    match = _LITERAL.fullmatch(literal.string)
    if not match:
        return Text()
    inside = literal[match.start("inside") : match.end("inside")]
    if "r" not in match["prefix"].lower():
        inside = inside.sub(r"\\[\\\"'\n]", lambda escape: escape[0][1].strip("\n"))
    first = inside.string.find("\n") + 1
    return inside[:first].strip(" ") + dedent(inside[first:]) + "\n"
