"""Finds the inline formulas that have a line of the page to themselves."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from eqcheck.documents.model import Block, Closing, Comment, Heading, Inline, Opening, Prose

_BREAK = r"""\n[ \t>]*\n | (?:[ ]{2}|\\)\n | \\\\(?:\[[^\]\n]{0,20}\])? | \\(?:par|newline|centering)\b
    | \\centerline\s*\{ | \\(?:begin|end)\{(?:center|flushleft|quote)\} | </?(?:br|p|center|div)\b[^<>\n]{0,80}>"""
_FILLER = r"""\s | [>{}~] | &(?:emsp|nbsp); | \\(?:noindent|indent|q?quad|hfill|(?:small|med|big)skip)\b
    | \\[hv]space\*?\{[^{}]*\}"""
_BREAK_BEFORE = re.compile(rf"(?:{_BREAK} | :[ \t]*\n)(?:{_FILLER})*+\Z", re.VERBOSE)
_BREAK_AFTER = re.compile(rf"[ \t]*[.,;]?(?:{_FILLER})*?(?:{_BREAK})", re.VERBOSE)
_NEXT_LINE = re.compile(r"[ \t]*[.,;]?[ \t]*\n[ \t>]*")
_NO_DISPLAYS_IN = ("algorithm", "figure", "table")
_REACH = 120
"""How many characters on each side of a formula are looked at."""
_INNERMOST_SCOPES = 10


def lone_formulas(blocks: Sequence[Block]) -> Iterator[int]:
    """The indices of the inline formulas with a break on each side. Formulas on successive lines count as one.

    The end of a line in the file is no break, since text is wrapped anywhere.
    """
    kinds: list[str] = []  # Of the open scopes.
    run: list[int] = []  # Formulas with a break before the first, which wait for one after the last.
    words = "\n\n"  # The prose since the last other block.
    for index, block in enumerate([*blocks, None]):
        if isinstance(block, Prose):
            words += block.text.string
            continue
        if isinstance(block, Comment):
            continue
        is_inline = isinstance(block, Inline)
        # A display, a heading or the end of the document counts as a break after the formula.
        is_edge = not is_inline and not isinstance(block, Opening | Closing)
        if run and is_inline and _NEXT_LINE.fullmatch(words):
            run.append(index)
        else:
            if run and _BREAK_AFTER.match(words[:_REACH] + ("\n\n" if is_edge else "")):
                yield from run
            may_be_lone = is_inline and not any(kind in _NO_DISPLAYS_IN for kind in kinds[-_INNERMOST_SCOPES:])
            run = [index] if may_be_lone and _BREAK_BEFORE.search(words[-_REACH:]) else []
        if isinstance(block, Opening):
            kinds.append(block.kind)
        elif isinstance(block, Closing):
            kinds.pop()
        words = "\n\n" if isinstance(block, Heading) else ""
