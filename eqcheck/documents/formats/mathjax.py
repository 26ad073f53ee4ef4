"""Macros that a page's MathJax or MyST settings define, in front matter, a script or the project's settings file."""

from __future__ import annotations

import re

from eqcheck.documents.formats.builder import Builder
from eqcheck.documents.text import Text
from eqcheck.symbolic.errors import InputError

SETTINGS_FILES = ("_config.yml", "myst.yml", "_quarto.yml")

_TABLE = re.compile(r"""\b(?:[Mm]acros|math)["']?[ \t]*:[ \t]*(?P<brace>\{)?""")
_ENTRY = re.compile(
    r"""["']?\\{0,2}(?P<name>[A-Za-z]{1,50})["']?[ \t]*:[ \t]*\[?[ \t]*
    (?: "(?P<escaped>(?:[^"\\\n]|\\.)*)" | '(?P<quoted>[^'\n]*)' | (?P<bare>\\[^\n]*) )""",
    re.VERBOSE,
)
_LINE_OF_TEX = re.compile(r"""^[ \t]*(?:- +|header-includes: *)?["']?(?=\\[A-Za-z])""", re.MULTILINE)


def read_settings(settings: str, builder: Builder, is_script: bool = False) -> None:
    """Define the macros in YAML or JavaScript settings: lines of TeX, and the entries of a table `macros` or `math`."""
    if re.search(r"\bphysics\b['\"}\]]", settings):
        builder.expander.use_package("physics")
    if not is_script and (first_tex := _LINE_OF_TEX.search(settings)):
        builder.expander.define(Text(settings[first_tex.end() :]))
    end = 0
    for table in _TABLE.finditer(settings):
        if table.start() >= end:
            end = len(settings) if table["brace"] else _end_of_block(settings, table.start())
            for entry in _ENTRY.finditer(settings, table.end(), end):
                _define(entry, builder, is_script)


def read_project_settings(builder: Builder) -> None:
    """Those of the nearest Jupyter Book, MyST or Quarto project."""
    project = builder.project
    folder = project.folder.resolve()
    folders = [up for up in (folder, *folder.parents) if up.is_relative_to(project.root)]
    if path := project.find([up / name for up in folders for name in SETTINGS_FILES]):
        try:
            read_settings(project.include(path).content, builder)
        except InputError as error:
            builder.warn(str(error), None)


def _end_of_block(settings: str, key: int) -> int:
    """Where the YAML mapping under the key ends."""
    indent = key - settings.rfind("\n", 0, key) - 1
    next_key = re.compile(rf"\n {{0,{indent}}}[^\s#]").search(settings, key)
    return next_key.start() if next_key else len(settings)


def _define(entry: re.Match[str], builder: Builder, is_script: bool) -> None:
    body = entry["escaped"] or entry["quoted"] or entry["bare"] or ""
    if entry["escaped"] or is_script:
        body = body.replace("\\\\", "\\")
    count = max(re.findall(r"#([1-9])", body), default="0")
    builder.expander.define(Text(rf"\newcommand\{entry['name']}[{count}]{{{body}}}"))
