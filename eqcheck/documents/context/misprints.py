"""What passes for a misprint: a near name in the place of an unknown one, or a small edit."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from eqcheck.documents.context.mentions import Name, mentions, names_in
from eqcheck.documents.context.scenes import Used
from eqcheck.documents.context.task import Origin
from eqcheck.symbolic.latex.statements import FILLERS, Member, split

MOST_NEAR_NAMES = 6
_MOST_EDITED_TOKENS = 8
_LAYOUT = frozenset({*FILLERS, "{", "}", r"\left", r"\right"})


def is_small_edit(text: str, fix: str) -> bool:
    """Few symbols come and go. Nobody meant to write one side twice, or a formula where a number stands."""
    old, new = _sides(text), _sides(fix)
    if len(new) != len(old) or _spelled(new[0]) == _spelled(new[-1]):
        return False
    if any(_has_names(after) and not _has_names(before) for before, after in zip(old, new, strict=True)):
        return False
    before, after = (Counter(symbol for side in sides for symbol in _spelled(side)) for sides in (old, new))
    return max((before - after).total(), (after - before).total()) <= _MOST_EDITED_TOKENS


def _sides(text: str) -> list[Member]:
    return [member for statement in split(text) for member in statement.members]


def _spelled(side: Member) -> list[str]:
    return [token.text for token in side.tokens if token.text not in _LAYOUT]


def _has_names(side: Member) -> bool:
    return any(token.kind == "letter" for token in side.tokens)


def near_names(stranger: Name, left: str, right: str, used: Sequence[Used]) -> list[Name]:
    """Names of the left side with the same letter or the same subscript, the likeliest first."""
    texts = (left, *(each.line for each in used if each.origin is Origin.TEXT))
    names = dict.fromkeys(mention.name for text in texts for mention in mentions(text) if not mention.is_index)

    def is_near(name: Name) -> bool:
        if name.base == stranger.base or name.parts != stranger.parts:
            return name.base == stranger.base and name != stranger
        # Authors change font, case and accent on purpose, as when they put an estimate for a parameter.
        return name.letter != stranger.letter

    near = sorted(
        filter(is_near, names), key=lambda name: (name.letter != stranger.letter, name not in names_in(right))
    )
    return near[:MOST_NEAR_NAMES]


def renamed(text: str, old: Name, new: Name) -> str:
    for mention in sorted((each for each in mentions(text) if each.name == old), key=lambda each: -each.span.start):
        start, end = mention.span
        power = text[start:end].partition("^")[2] if mention.power and not old.marks else ""
        is_whole = not power or "_" not in power
        written = str(new) + (f"^{power}" if power and is_whole else f"^{{{mention.power}}}" if mention.power else "")
        if text[start - 1 : start] in ("^", "_") and len(written) > 1:
            written = f"{{{written}}}"
        text = text[:start] + written + " " * text[end : end + 1].isalpha() + text[end:]
    return text
