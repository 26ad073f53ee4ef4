"""A definition of `G_t` also defines `G_{t+1}`, where a claim asks for that."""

from __future__ import annotations

import re
from dataclasses import replace

from eqcheck.symbolic.declarations.scope import Scope
from eqcheck.symbolic.declarations.sets import items_of
from eqcheck.symbolic.declarations.syntax import Declaration, Index, Related, Typed
from eqcheck.symbolic.latex.names import spelling, whole_name
from eqcheck.symbolic.latex.surface import Items, descendants, text_of

_SHIFTED = re.compile(r"(?P<stem>.+)_\{(?P<letter>[a-z])[-+]\d\}")


def with_sequences(scope: Scope, claim: Items) -> Scope:
    """The scope with every name in t made a family, if the claim has `G_{t+1}` and `G_t` is defined by t."""
    names = (spelled.name for item in descendants(claim) if (spelled := spelling(item)))
    taken = {match["letter"] for match in map(_SHIFTED.fullmatch, scope.named) if match}
    for match in filter(None, map(_SHIFTED.fullmatch, names)):
        letter, entry = match["letter"], scope.named.get(f"{match['stem']}_{match['letter']}")
        if (
            entry is None
            or entry.definition is None
            or letter in taken
            or letter not in map(text_of, descendants(entry.definition.right))
        ):
            continue
        sequences = {name for name in scope.named if name.endswith(f"_{letter}")}
        if all(_follows(scope, name, letter) for name in sequences):
            index = Index(letter, (items_of("0"), items_of(r"\infty")), "")
            return scope.rebuilt(_as_family(each, sequences, index) for each in scope.declarations)
    return scope


def _follows(scope: Scope, name: str, letter: str) -> bool:
    """Whether what is said of the name can be said for every value of the letter."""
    entry = scope.named[name]
    if entry.definition is None:
        return entry.random is None and entry.typed in scope.declarations
    return letter in map(text_of, descendants(entry.definition.right))


def _as_family(declaration: Declaration, sequences: set[str], index: Index) -> Declaration:
    if not isinstance(declaration, Typed | Related) or declaration.indices:
        return declaration
    head = declaration.head if isinstance(declaration, Typed) else whole_name(declaration.left)
    return replace(declaration, indices=(index,)) if head is not None and head.name in sequences else declaration
