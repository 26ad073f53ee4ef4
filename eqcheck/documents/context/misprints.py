"""The names that an unknown name may be a misprint for."""

from __future__ import annotations

from collections.abc import Sequence

from eqcheck.documents.context.mentions import Name, mentions, names_in
from eqcheck.documents.context.scenes import Used
from eqcheck.documents.context.task import Origin

MOST_NEAR_NAMES = 6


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
