"""Helper functions as text, for a generated program to carry with it. Their module is read, never imported."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Mapping
from functools import cache
from importlib import resources

_ANNOTATION = re.compile(r": (Any|bool|str)\b| -> Any")


@cache
def helpers_in(module: str) -> Mapping[str, str]:
    """The text of each function, by name and without annotations, so that it needs nothing from `typing`."""
    package, _, name = module.rpartition(".")
    source = resources.files(package).joinpath(f"{name}.py").read_text("utf-8")
    functions = (node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef))
    return {node.name: _ANNOTATION.sub("", ast.get_source_segment(source, node) or "") for node in functions}


def names_in(source: str) -> set[str]:
    return {node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)}


def helpers_for(names: Iterable[str], module: str) -> list[str]:
    """The text of those that have these names, and of those that they call, in the module's order."""
    helpers, unread = helpers_in(module), list(names)
    needed: set[str] = set()
    while unread:
        if (name := unread.pop()) in helpers and name not in needed:
            needed.add(name)
            unread += names_in(helpers[name])
    return [text for name, text in helpers.items() if name in needed]
