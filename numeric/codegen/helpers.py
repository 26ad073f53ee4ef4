"""Helper functions as text, for a generated program to carry with it. Their module is read, never imported."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Mapping
from functools import cache
from importlib import resources


def _without_annotations(text: str) -> str:
    kinds = "(?:Any|bool|int|str)"
    return re.sub(rf": {kinds}\b| -> (?:Any|None)", "", re.sub(rf": {kinds} = (?=[^\n]* -> Any)", "=", text))


@cache
def helpers_in(module: str) -> Mapping[str, str]:
    """The text of each function and constant, by name. It has no annotations, so needs nothing from `typing`."""
    package, _, name = module.rpartition(".")
    source = resources.files(package).joinpath(f"{name}.py").read_text("utf-8")
    lines, texts = source.splitlines(), {}
    for node in ast.parse(source).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Assign):
            name = ast.unparse(node.targets[0]) if isinstance(node, ast.Assign) else node.name
            texts[name] = _without_annotations("\n".join(lines[node.lineno - 1 : node.end_lineno]))
    return texts


def names_in(source: str) -> set[str]:
    return {node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)}


def helpers_for(names: Iterable[str], *modules: str) -> list[str]:
    """The text of the helpers with these names, and of those that they call. A later module overrides an earlier."""
    helpers = {name: text for module in modules for name, text in helpers_in(module).items()}
    unread = list(names)
    needed: set[str] = set()
    while unread:
        if (name := unread.pop()) in helpers and name not in needed:
            needed.add(name)
            unread += names_in(helpers[name])
    return [text for name, text in helpers.items() if name in needed]
