"""LaTeX as MathML that is safe in a page: latex2mathml's tree, written out through lists of what is allowed."""

from __future__ import annotations

import html
import re
import unicodedata
from contextlib import suppress
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

MAX_TYPESET_CHARACTERS = 5_000

_ELEMENTS = frozenset(
    """mrow mi mn mo mtext mspace msub msup msubsup munder mover munderover mfrac msqrt mroot mtable mtr mtd mstyle
    mpadded mphantom""".split()
)
_ATTRIBUTES = frozenset(
    "mathvariant stretchy fence form accent linethickness displaystyle movablelimits minsize maxsize width".split()
)
_PLAIN_VALUE = re.compile(r"[a-z-]+|[0-9](?:\.[0-9]+)?(?:em)?")
# latex2mathml expands these without a limit.
_DEFINITION = re.compile(r"\\(?:[a-z]*command|[a-z]?def|newenvironment|let|DeclareMathOperator)(?![A-Za-z])")
_REFERENCE = re.compile(r"\\(?:eq)?ref\{[^{}]*\}")
_TEXT = re.compile(r"(\\(?:text(?:rm|it|bf|normal)?|mbox))\s*\{((?:[^{}$\\]|\\\(.*?\\\)|\\.|\$[^$]*\$)*+)\}")
_INLINE = re.compile(r"(?<!\\)\$([^$]*)\$|\\\((.*?)\\\)")
_LAYOUT = re.compile(r"\\begin\{[^{}]*\}|\\end\{[^{}]*\}|\\.|[&{}]")
_LONGEST_UNBROKEN = 80
_BRACKET_OR_SIGN = re.compile(
    r"(?P<opening>\\left(?![a-z])\\?.|\\begin(?=\{)|\\\{|[{(\[])"
    r"|(?P<closing>\\right(?![a-z])\\?.|\\end(?=\{)|\\\}|[})\]])"
    r"|(?P<sign>[=<>+-]|\\(?:[lg]eq?|propto|approx)(?![a-z]))|\\."
)
_OPERATOR_IN_OPERATOR = re.compile(r"\\operatorname\*?\{\\operatorname\*?\{([^{}]*)\}\}|\\operatorname\*\{([^{}]*)\}")


def mathml(latex: str, is_inline: bool = False) -> str:
    """The formula as one `<math>` element, or as its escaped source if it cannot be typeset."""
    return _typeset(" ".join(_rows(latex)), is_inline) or f"<code>{html.escape(latex)}</code>"


def mathml_rows(latex: str) -> list[str]:
    """A display row by row, or in one piece if a bracket stays open over the end of a row."""
    rows = [_breakable(row) for row in _rows(latex) if row.strip()]
    return rows if all(rows) else [mathml(latex)]


def _breakable(row: str) -> str:
    """The row typeset. A long one is cut before its outermost signs, as browsers break no line inside a formula."""
    cuts, depth = [0], 0
    for match in _BRACKET_OR_SIGN.finditer(row if len(row) > _LONGEST_UNBROKEN else ""):
        if match["opening"]:
            depth += 1
        elif match["closing"]:
            depth -= 1
        elif match["sign"] and depth == 0 and not row[: match.start()].rstrip().endswith(tuple("^_:=<>+-")):
            cuts.append(match.start())
    pieces = [row[start:end] for start, end in zip(cuts, [*cuts[1:], len(row)], strict=True) if row[start:end].strip()]
    # An empty operand before a sign keeps the spacing of a binary one.
    typeset = [_typeset(piece, False, "<mi></mi>" if index else "") for index, piece in enumerate(pieces)]
    return "<wbr>".join(typeset) if all(typeset) else _typeset(row, is_inline=False)


def _typeset(latex: str, is_inline: bool, before: str = "") -> str:
    """A `<math>` element, or "" if the formula cannot or may not be typeset. `before` is MathML to begin with."""
    if len(latex) > MAX_TYPESET_CHARACTERS or _DEFINITION.search(latex):
        return ""
    known = _REFERENCE.sub("", _OPERATOR_IN_OPERATOR.sub(r"\\operatorname{\1\2}", latex))
    known = _TEXT.sub(_with_formulas_outside, re.sub(r"\\arg(?![A-Za-z])", r"\\operatorname{arg}", known))
    try:
        inside = "".join(map(_serialised, convert_to_element(known, display="inline" if is_inline else "block")))
    except Exception:  # Its errors share no base class, and malformed input also raises built-in ones.
        return ""
    inside = inside.replace("<mrow>", f"<mrow>{before}", 1)
    return f"<math>{inside}</math>" if is_inline else f'<math displaystyle="true">{inside}</math>'


def _rows(latex: str) -> list[str]:
    """The display cut at its own row breaks, without its alignment marks. Those of a matrix or a group stay."""
    rows, depth, done = [""], 0, 0
    for match in _LAYOUT.finditer(latex):
        mark = match[0]
        if mark == "{" or mark.startswith(r"\begin{"):
            depth += 1
        elif mark == "}" or mark.startswith(r"\end{"):
            depth -= 1
        elif depth == 0 and mark in ("&", "\\\\"):
            rows[-1] += latex[done : match.start()] + " "
            done = match.end()
            if mark != "&":
                rows.append("")
    rows[-1] += latex[done:]
    return rows


def _with_formulas_outside(text: re.Match[str]) -> str:
    r"""latex2mathml leaves `$x$` as it is inside `\text`, so the text is closed before it and opened after it."""
    command = text[1]
    inside = _INLINE.sub(lambda formula: f"}}{{{formula[1] or formula[2] or ''}}}{command}{{", text[2])
    return f"{command}{{{inside}}}".replace(command + "{}", "")


def _serialised(element: Element) -> str:
    """The element as markup, with only the allowed tags and attributes, and with a few repairs for browsers."""
    tag = element.tag if element.tag in _ELEMENTS else "mrow"
    allowed = {key: value for key, value in element.items() if key in _ATTRIBUTES and _PLAIN_VALUE.fullmatch(value)}
    # The tree holds characters as numeric references.
    text = re.sub(r"&#x[0-9A-Fa-f]{1,6};", lambda reference: html.unescape(reference[0]), element.text or "")
    if (tag, text) == ("mi", "~"):  # latex2mathml gives `\sim` as a name, with the accent's character.
        tag, text = "mo", "\N{TILDE OPERATOR}"
    # MathML Core has no variant but "normal", so bold and the like become their own Unicode letters.
    if allowed.get("mathvariant", "normal") != "normal":
        variant = allowed.pop("mathvariant")
        text = "".join(_styled(character, variant) for character in text)
    elif tag == "mi" and re.fullmatch("[Α-Ω]", text):
        # TeX sets Greek capitals upright.
        allowed["mathvariant"] = "normal"
    attributes = "".join(f' {key}="{value}"' for key, value in allowed.items())
    children = ""
    for child in element:
        # Browsers leave no gap after a name such as log.
        is_operator = tag == "mrow" and child.tag == "mi" and re.fullmatch("[A-Za-z]{2,}", child.text or "")
        children += _serialised(child) + ('<mspace width="0.17em"></mspace>' if is_operator else "")
    return f"<{tag}{attributes}>{html.escape(text)}{children}</{tag}>"


def _styled(character: str, variant: str) -> str:
    """The Unicode character for a letter in a font such as bold, or the letter itself if there is none.

    Bold and plain letters are different names, and Chromium shows a font only as a character of its own.
    """
    letter = re.sub("^(?:LATIN|GREEK) | LETTER", "", unicodedata.name(character, ""))
    style = variant.upper().replace("-ITALIC", " ITALIC")
    for name in (f"MATHEMATICAL {style} {letter}", f"{style} {letter}", f"MATHEMATICAL {style.split()[0]} {letter}"):
        with suppress(KeyError):
            return unicodedata.lookup(name)
    return character
