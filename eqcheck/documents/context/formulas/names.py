"""The names in a formula, and which declared name each may stand for."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from eqcheck.symbolic.errors import Unreadable
from eqcheck.symbolic.latex.markup import tokenize
from eqcheck.symbolic.latex.names import BOLD, Spelling, join, plain_text, whole_name
from eqcheck.symbolic.latex.surface import Items, parse

DENSITY_LETTERS = frozenset({"p", "q", "P", r"\pi", r"\mathrm{Pr}", r"\mathrm{Prob}", r"\mathbb{P}"})
INDEX_LETTERS = ("i", "j", "k", "l")
ANY_INDEX = "#"
"""In a name's parts, an index that takes every value: `x_#` is the family of all `x_i`."""
ANY_RANGE = r"1..n_{\mathrm{last}}"
"""For an index whose range the text leaves open."""
_IDENTITIES = frozenset({"I", r"\mathbf{I}", r"\mathbb{I}"})


class Name(NamedTuple):
    """`\\hat{\\beta}_{0j}` has the base `\\hat{\\beta}` and the parts `0` and `j`."""

    base: str
    parts: tuple[str, ...] = ()
    marks: str = ""
    """What stands above it and is no power: a star, a sign, a bracketed label, or a declared prime."""
    arguments: str = ""
    """For a density that the user defines, such as `p(y|x)`, whose arguments are part of its name."""

    def __str__(self) -> str:
        """As LaTeX, with an unused index letter for each `ANY_INDEX`."""
        letters = (letter for letter in INDEX_LETTERS if letter not in self.parts)
        parts = [next(letters, "m") if part == ANY_INDEX else part for part in self.parts]
        needs_commas = any(len(part) > 1 and not part.startswith("\\") for part in parts)
        text, below = self.base, ",".join(parts) if needs_commas else join(parts)
        if below:
            text += f"_{below}" if len(below) == 1 else f"_{{{below}}}"
        return text + (self.marks if set(self.marks) <= {"'"} else f"^{{{self.marks}}}") + self.arguments

    @property
    def bare(self) -> Name:
        """The name without its subscript."""
        return Name(self.base, (), self.marks)

    @property
    def glyph(self) -> str:
        r"""The letter without its font and accents: `X` for `\bar{\mathbf{X}}`, and `Sigma` for `\Sigma`."""
        return self.base.rstrip("}").rpartition("{")[2].lstrip("\\")

    @property
    def letter(self) -> str:
        """The glyph without its case."""
        return self.glyph.lower()

    @property
    def is_word(self) -> bool:
        return self.base.startswith((r"\mathrm{", r"\text{"))

    @property
    def is_capital(self) -> bool:
        return self.glyph[:1].isupper() and not self.is_word

    @property
    def is_bold(self) -> bool:
        return any(font in self.base for font in (*BOLD, r"\vec{"))

    @property
    def is_identity(self) -> bool:
        return self.base in _IDENTITIES and not self.marks

    @property
    def is_constant(self) -> bool:
        r"""Whether it is `e`, `\pi`, or an identity matrix of any size."""
        return self.is_identity or self in (Name("e"), Name(r"\pi"))

    @property
    def undecorated(self) -> Name:
        r"""The parameter of which `\hat{\beta}` or `\beta^*` is an estimate or an optimum."""
        base = self.base[len(r"\hat{") : -1] if self.base.startswith(r"\hat{") else self.base
        return Name(base, self.parts, "" if self.marks in ("*", r"\star") else self.marks)

    @property
    def is_particular(self) -> bool:
        r"""Whether it is spelled as one point, as `x^*`, `\hat{x}` and `x_0` are, and not as a variable."""
        return self.undecorated != self or self.parts == ("0",)

    @property
    def unlabelled(self) -> Name:
        r"""`w` for `w_{opt}` and `w_{\mathrm{ML}}`, whose subscript is a word."""
        word = "".join(self.parts)
        return self.bare if len(word) > 1 and not set(word) <= set("ijkmnt0123456789+-") else self

    @property
    def unindexed(self) -> Name:
        """`x_i` and `x_j` are both `x`, but `x_0` is not."""
        return self._replace(parts=tuple(part for part in self.parts if part not in (*INDEX_LETTERS, ANY_INDEX)))

    def as_family(self, indices: Sequence[str]) -> Name:
        """With `ANY_INDEX` for each of these indices: `x_{i0}` becomes `x_{#0}`."""
        return self._replace(parts=tuple(ANY_INDEX if part in indices else part for part in self.parts))

    @property
    def is_family(self) -> bool:
        return ANY_INDEX in self.parts

    def covers(self, other: Name) -> bool:
        """Whether `other` is this name, or a member of this family."""
        if (self.base, self.marks, len(self.parts)) != (other.base, other.marks, len(other.parts)):
            return False
        return all(mine in (ANY_INDEX, theirs) for mine, theirs in zip(self.parts, other.parts, strict=True))

    def contains(self, other: Name) -> bool:
        """Whether `other` may be one of its entries, or the vector that this family makes."""
        if (self.base, self.marks) != (other.base, other.marks):
            return False
        is_entry = len(self.parts) < len(other.parts) and other.parts[: len(self.parts)] == self.parts
        return is_entry or (self.is_family and not other.parts)


def name_of(spelled: Spelling) -> Name:
    """The name without its powers. A subscript of one word or number is split into its characters."""
    label = plain_text((spelled.label,)) if spelled.label else ""
    parts = [plain_text(part) for part in spelled.parts]
    if len(parts) == 1 and parts[0].isalnum():
        # The reader takes `x_\mathrm{max}` and `x_{max}` for one name.
        parts = list(parts[0])
    return Name(spelled.base, tuple(parts), label + spelled.marks)


def declared_as(head: Spelling, indices: Sequence[str] = ()) -> Name:
    r"""The name that a declaration is about. Declaring `\sigma^2` declares `\sigma`."""
    name = name_of(head).as_family(indices)
    return name._replace(marks=name.marks.removesuffix("2")) if re.fullmatch(r"\D*2", name.marks) else name


def declared_name(text: str) -> Name | None:
    """The name that a declaration with this head would be about, or None if the text is not just a name."""
    spelled = whole_name(items_of(text) or ())
    return declared_as(spelled) if spelled else None


@lru_cache(maxsize=512)
def items_of(text: str) -> Items | None:
    """The surface tree of a formula, or None if it is unreadable, as where brackets do not match."""
    try:
        return parse(tokenize(text), text)
    except Unreadable:
        return None
