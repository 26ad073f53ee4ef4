"""Markdown, with its MyST, Quarto and R Markdown forms: the blocks, which markdown-it finds."""

from __future__ import annotations

import re
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from eqcheck.documents.formats.builder import Builder
from eqcheck.documents.formats.divisions import open_division
from eqcheck.documents.formats.markdown_math import Scanner
from eqcheck.documents.formats.mathjax import read_project_settings, read_settings
from eqcheck.documents.formats.rows import DISPLAY_OPENING
from eqcheck.documents.formats.rst import dedent, read_math_directive, read_rst
from eqcheck.documents.text import Text

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

MAX_NESTED_DIRECTIVES = 10

_PROSE_DIRECTIVE = re.compile(
    r"""\{(?:prf:\w+|=latex|=tex|=html|admonition|attention|caution|danger|error|hint|important|note|seealso|tip|warning
    |exercise|solution|proof|theorem|lemma|corollary|proposition|definition|example|remark|margin|sidebar|dropdown
    |toggle|topic|card|div|only|tab-set|tab-item|tabbed|epigraph|block2?|asis|figure|table|list-table|grid|grid-item
    |grid-item-card|aside|conjecture|assumption|algorithm)(?![\w-])""",
    re.VERBOSE,
)
_MAY_HOLD_MATHEMATICS = re.compile(r"(?:la)?tex\b|\{(?!code|literalinclude)")
_GATE = re.compile(r"\{(?:exercise|solution)-(?P<side>start|end)\}")
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(?=[^\n]*[:#])(.*?)\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_MKDOCS_BLOCK = re.compile(r"(?:!!!|\?\?\?\+?|===) |\[\^[^\]\s]+\]:")
"""After such a line, or a footnote's first, indented lines are text and not code."""


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    # A row of a formula may be a lone `=` or `-`, which would underline a heading.
    return MarkdownIt("commonmark").disable(["inline", "text_join", "html_block", "reference", "lheading"])


def read_markdown(text: Text, builder: Builder) -> None:
    read_project_settings(builder)
    read_page(text, builder)


def read_page(text: Text, builder: Builder) -> None:
    """Read one Markdown text, after the macros in its front matter."""
    is_kramdown = False
    if front_matter := _FRONT_MATTER.match(text.string):
        read_settings(front_matter[1], builder)
        text = text[front_matter.end() :]
        # Jekyll's Markdown has only `$$`, inside sentences too.
        single_dollars = text.string.replace("$$", "").count("$")
        is_kramdown = (
            bool(re.search("^layout:", front_matter[1], re.MULTILINE)) and text.string.count("$$") > single_dollars
        )
    read_blocks(text, builder, is_kramdown)


def read_blocks(text: Text, builder: Builder, is_kramdown: bool = False, depth: int = 0) -> None:
    """Let markdown-it find the lists, headings and code blocks, and the `Scanner` read what lies between them.

    The scanner has the last word: what looks like a block is none if it starts inside a formula or a comment. All that
    is found goes to the `builder`. `is_kramdown` is for Jekyll, which has `$$` inside sentences too, and `depth` counts
    the blocks that the text is nested in.
    """
    starts = [0, *(line_end.end() for line_end in re.finditer("\n", text.string)), len(text)]
    blocks = [token for token in _parser().parse(text.string) if token.map or token.type == "list_item_close"]
    fences = [starts[token.map[0]] for token in blocks if token.type == "fence" and token.map]
    scanner = Scanner(text, builder, fences, is_kramdown, partial(_include, builder))
    in_mkdocs_block = False
    items: list[tuple[int, int | None]] = []  # Each open item's end and, if it is a real one, the scopes outside it.
    for token in blocks:
        first, last = token.map or (0, 0)
        start, end = starts[first], starts[last]
        if token.type == "list_item_open":
            # A row of a formula may begin with `-` or `+`.
            is_item = scanner.read_to(start)
            items.append((end, builder.depth if is_item else None))
            if is_item:
                builder.open("item", Text(), text[start : start + 1].place())
        elif token.type == "list_item_close":
            end, outside = items.pop()
            if outside is not None:
                scanner.read_to(end)
                builder.close_to(outside)
        elif token.type == "paragraph_open":
            in_mkdocs_block = bool(_MKDOCS_BLOCK.match(text.string, start))
        if token.type not in ("fence", "code_block", "heading_open") or not scanner.read_to(start):
            continue
        block = text[start:end]
        if token.type == "heading_open":
            builder.heading(block.sub(r"\A[^#]*#+|\{#[^{}]*\}", ""), len(token.markup))
        elif depth < MAX_NESTED_DIRECTIVES and token.type == "fence":
            _read_fence(token, block, builder, depth)
        elif depth < MAX_NESTED_DIRECTIVES and in_mkdocs_block:  # Under `!!! note`, indented lines are text.
            read_blocks(dedent(block), builder, is_kramdown, depth + 1)
        elif _has_display(block):
            builder.not_read("a display in a block that is indented as code, or nested too deeply", block.place())
        scanner.position = end
    scanner.read_to(len(text))


def _read_fence(fence: Token, block: Text, builder: Builder, depth: int) -> None:
    """Read a fenced block by its info string: as a display, an include, or a directive with prose. Code is skipped."""
    lines = block.lines()
    # How many block quotes it stands in, whose `>` begin each of its lines.
    quoted = lines[0].string.partition(fence.markup)[0].count(">")
    inside = Text.join(lines[1 : 1 + len(fence.content.splitlines())])
    inside = dedent(inside.sub(rf"(?m)^(?:[ \t]*>){{{quoted}}}", "") if quoted else inside)
    info = fence.info.strip()
    if info in ("math", "katex", "mathjax"):
        builder.display(inside, block.strip().place())
    elif info.startswith("{math}"):
        read_math_directive(lines[0][lines[0].string.index("}") + 1 :] + inside, block.strip().place(), builder)
    elif info.startswith("{eval-rst}"):
        read_rst(inside, builder)
    elif included := re.match(r"""\{include\} +(.+)|\{r\b.*\bchild *= *["']([^"']+)""", info):
        _include(builder, included[1] or included[2], lines[0])
    elif gate := _GATE.match(info):
        # `{exercise-start}` opens a scope that lasts until a later `{exercise-end}` block.
        if gate["side"] == "start":
            open_division(lines[0][lines[0].string.index("{") :], inside.string, builder)
        else:
            builder.close_to(max(0, builder.depth - 1), lines[0].place())
    elif _PROSE_DIRECTIVE.match(info):
        outside = builder.depth
        open_division(lines[0][lines[0].string.index("{") :], inside.string, builder)
        read_blocks(inside, builder, depth=depth + 1)
        if builder.depth > outside:
            builder.close_to(outside, lines[-1].place())
    elif info.startswith("ad-"):  # An admonition of Obsidian.
        read_blocks(inside, builder, depth=depth + 1)
    else:
        builder.paragraph_break(block.place())
        if _MAY_HOLD_MATHEMATICS.match(info) and _has_display(inside):
            builder.not_read(f"a display in a `{info.split()[0]}` block", block.place())


def _has_display(block: Text) -> bool:
    return any(DISPLAY_OPENING.match(line.strip()) for line in block.string.splitlines())


def _include(builder: Builder, name: str, written: Text) -> None:
    folder = Path(builder.project.open_files[-1].name).parent
    path = builder.project.root / name[1:] if name.startswith("/") else folder / name
    builder.include([path], written.place(), partial(read_page, builder=builder))
