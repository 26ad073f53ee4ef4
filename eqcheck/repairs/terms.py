"""What an edit can put into a formula: a tree together with the author's spelling of it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache

from eqcheck.repairs.patches import SourceText
from eqcheck.repairs.sites import Site
from eqcheck.symbolic.tree import nodes as n

_PIECES = re.compile(r"\\[A-Za-z]+|[^\s{}_^#,]")


@dataclass(frozen=True)
class RepairTerm:
    node: n.Expr
    text: str
    bound_names: frozenset[str] = frozenset()
    """The names in it that mean something only under a sum or an integral."""
    rarity: float = 0.0
    """An extra cost of using it, as for a name that the claim does not have."""

    @property
    def is_discrete(self) -> bool:
        return isinstance(self.node, n.Symbol) and self.node.kind in (*n.DISCRETE, n.Kind.PATTERN)

    @property
    def is_name(self) -> bool:
        """Whether a power can follow it without brackets."""
        return (isinstance(self.node, n.Symbol | n.Constant) or self.text[-1] == "|") and "^" not in self.text

    def can_stand_at(self, site: Site) -> bool:
        return not self.bound_names or self.bound_names <= {variable.name for variable in site.bound}


@dataclass(frozen=True)
class Context:
    """What a slip needs besides its site."""

    text: SourceText
    names: Sequence[RepairTerm]
    """The names that could have been meant."""

    def names_at(self, site: Site) -> list[RepairTerm]:
        return [term for term in self.names if term.can_stand_at(site)]


def unlikeness(written: n.Expr, meant: RepairTerm) -> float:
    """The extra cost of putting `meant` for `written`: from 0, for names that are nearly alike, to about 1."""
    if not isinstance(written, n.Symbol) or not isinstance(meant.node, n.Symbol):
        return 0.8 + meant.rarity
    other_kind = (written.kind in n.DISCRETE) != (meant.node.kind in n.DISCRETE)
    return 0.3 * (1 - likeness(written.name, meant.node.name)) + (0.3 if other_kind else 0.0) + meant.rarity


@lru_cache(maxsize=4096)
def likeness(first: str, second: str) -> float:
    """Between 0 and 1, by the letters and commands that two names share. Case and fonts count for little."""
    pieces = [_PIECES.findall(re.sub(r"\\(math[a-z]+|boldsymbol|var)", "", name)) for name in (first, second)]
    folded = [[piece.lower().lstrip("\\") for piece in each] for each in pieces]
    return sum(SequenceMatcher(None, a, b).ratio() * weight for (a, b), weight in ((pieces, 0.25), (folded, 0.75)))
