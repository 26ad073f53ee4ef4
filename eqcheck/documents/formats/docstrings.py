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
    if not _MATHEMATICS.search(text.string):
        return
    lines = text.lines()
    tree = _parse(text, builder)
    docstrings = {node.lineno: (owner, node) for owner, node in _docstrings(tree)}
    strings = [node for node in ast.walk(tree) if isinstance(node, ast.Constant | ast.JoinedStr)]
    quoted = {line for node in strings for line in range(node.lineno + 1, (node.end_lineno or 0) + 1)}
    for number, line in enumerate(lines, 1):
        if number not in quoted and (found := _COMMENT.match(line.string)):
            builder.comment(line[found.end() :])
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
    own = lines[node.lineno - 1 : node.end_lineno]
    own[-1] = own[-1][: len(own[-1].string.encode()[: node.end_col_offset].decode())]
    own[0] = own[0][len(own[0].string.encode()[: node.col_offset].decode()) :]
    return Text.join(own)


def _content(literal: Text) -> Text:
    """In a string that is not raw, `\\\\frac` and `\\frac` are both taken as the author meant them."""
    found = _LITERAL.fullmatch(literal.string)
    if not found:
        return Text()
    inside = literal[found.start("inside") : found.end("inside")]
    if "r" not in found["prefix"].lower():
        inside = inside.sub(r"\\[\\\"'\n]", lambda escape: escape[0][1].strip("\n"))
    first = inside.string.find("\n") + 1
    return inside[:first].strip(" ") + dedent(inside[first:]) + "\n"
