"""Characters into tokens, with one spelling for each sign, whether it was typed as LaTeX or as Unicode."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from typing import Literal, NamedTuple

from eqcheck.symbolic.errors import Diagnostic, Span, Unreadable

LONGEST_FORMULA = 200_000

GREEK = frozenset(
    "\\" + name
    for name in """alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa varkappa lambda mu nu xi
    pi varpi rho varrho sigma varsigma tau upsilon phi varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon
    Phi Psi Omega varGamma varDelta varTheta varLambda varSigma varPhi varPsi varOmega ell hbar""".split()
)

_SYNONYMS = {
    r"\le": r"\leq \leqslant \leqq ≤ ⩽ <=",
    r"\ge": r"\geq \geqslant \geqq ≥ ⩾ >=",
    r"\ne": r"\neq ≠",
    "<": r"\lt",
    ">": r"\gt",
    "=": "==",
    ":=": r"\coloneqq \coloneq \triangleq \defeq \doteq \eqdef ≔ ≜",
    "=:": r"\eqqcolon",
    r"\equiv": "≡",
    r"\approx": r"\simeq \approxeq ≈ ≃",
    r"\propto": r"\varpropto ∝",
    r"\sim": "∼",
    r"\in": "∈",
    r"\{": r"\lbrace",
    r"\}": r"\rbrace",
    "[": r"\lbrack",
    "]": r"\rbrack",
    "|": r"\vert \lvert \rvert",
    r"\mid": "∣",
    r"\|": r"\Vert \lVert \rVert \parallel ‖ ∥",
    r"\langle": "⟨",
    r"\rangle": "⟩",
    r"\frac": r"\dfrac \tfrac \cfrac \nicefrac \sfrac",
    r"\binom": r"\dbinom \tbinom",
    r"\sqrt": "√",
    "-": "− – ‐",
    "*": r"\ast ∗",
    "/": r"\div \slash ÷ ∕",
    "'": r"\prime ′ ’",
    ":": r"\colon",
    r"\cdot": r"\cdotp \centerdot · ⋅",
    r"\times": "×",
    r"\otimes": "⊗",
    r"\odot": "⊙",
    r"\top": r"\intercal ⊤",
    r"\dots": r"\ldots \cdots \dotsb \dotsc \dotsm \hdots \vdots \ddots ... … ⋯",
    r"\backslash": r"\setminus",
    r"\rightarrow": r"\to \longrightarrow →",
    r"\leftarrow": r"\gets ←",
    r"\implies": r"\Rightarrow \Longrightarrow \therefore ⇒",
    r"\iff": r"\Leftrightarrow \Longleftrightarrow \leftrightarrow \longleftrightarrow ⇔",
    r"\forall": "∀",
    r"\hat": r"\widehat",
    r"\tilde": r"\widetilde",
    r"\bar": r"\overline \widebar",
    r"\quad": r"\qquad",
    r"\\": r"\cr \newline",
    r"\infty": "∞",
    r"\partial": "∂",
    r"\nabla": "∇",
    r"\sum": "∑",
    r"\prod": "∏",
    r"\int": "∫",
    r"\pm": "±",
    r"\varepsilon": "ε",
    r"\epsilon": "ϵ",
    r"\varphi": "φ",
    r"\phi": "ϕ",
    r"\vartheta": "ϑ",
    r"\lambda": "λ",
    r"\Lambda": "Λ",
    r"\ell": "ℓ",
}
_CANONICAL = {other: text for text, others in _SYNONYMS.items() for other in others.split()}
_SPACES = frozenset(r"\, \; \: \! \> \/ ~ \thinspace \medspace \thickspace \enspace \space \negthinspace".split())
_PIECE = re.compile(r"(?P<space>\s+|%[^\n]*|\\\s|[\u200b\ufeff\u2061\u2062])|\\[A-Za-z]+|\\.|\.\.\.|[<>=:]=|=:|.", re.S)
_UNICODE_FONTS = {"DOUBLE-STRUCK": "bb", "BOLD": "bold", "SCRIPT": "cal"}


class Token(NamedTuple):
    text: str
    kind: Literal["letter", "word", "digit", "sign", "soft"]
    """A `word` is an upright name of several letters. `soft` braces group only where an argument is expected."""
    span: Span
    font: str = ""
    spaced: bool = False
    """Whether any space stands before it."""


def characters(text: str) -> list[Token]:
    """The tokens as typed, with fonts and decoration still among them."""
    if len(text) > LONGEST_FORMULA:
        raise Unreadable(Diagnostic(f"the formula is longer than the limit of {LONGEST_FORMULA:,} characters"))
    tokens: list[Token] = []
    spaced = False
    for match in _PIECE.finditer(text):
        piece = _CANONICAL.get(match[0], match[0])
        if match["space"] or piece in _SPACES:
            spaced = True
            continue
        span = Span(*match.span())
        if piece.isascii():
            tokens.append(_token(piece, span, spaced))
        else:
            tokens.extend(_from_unicode(piece, span, spaced, tokens))
        spaced = False
    return tokens


def _token(text: str, span: Span, spaced: bool = False, font: str = "") -> Token:
    if text in GREEK or text.isalpha():
        return Token(text, "letter", span, font, spaced)
    return Token(text, "digit" if text.isascii() and text.isdigit() else "sign", span, font, spaced)


def _from_unicode(character: str, span: Span, spaced: bool, before: list[Token]) -> Iterator[Token]:
    style = unicodedata.decomposition(character[-1]).partition(" ")[0]
    name = unicodedata.name(character[-1], "")
    plain = unicodedata.normalize("NFKC", character)
    plain = _CANONICAL.get(plain, plain)
    if len(plain) == 1 and (greek := re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(plain, ""))):
        plain = "\\" + (greek[2].lower() if greek[1] == "SMALL" else greek[2].capitalize())
    if style not in ("<super>", "<sub>"):
        font = next((font for word, font in _UNICODE_FONTS.items() if word in name), "")
        yield _token(plain, span, spaced, font)
        return
    # Raised characters in a row, as in A⁻¹, make one script.
    if before and before[-1].font == style and not spaced:
        before.pop()
    else:
        yield from (_token("^" if style == "<super>" else "_", span), _token("{", span))
    yield from (_token(plain, span), _token("}", span, font=style))
