"""A formula as a tree of terms, each of which keeps its text, so that a rewritten formula can be read and traced back.

The tree knows sums, products, calls and binders, but not what they mean: a part that eqcheck cannot read is a term
like any other.
"""

from __future__ import annotations

import enum
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from eqcheck.documents.context.formulas.names import ANY_INDEX, Name


class Form(enum.Enum):
    NUMBER = enum.auto()
    NAME = enum.auto()
    SUM = enum.auto()
    PRODUCT = enum.auto()
    FRACTION = enum.auto()
    POWER = enum.auto()
    """Also a transpose, whose head is `T`, and a prime."""
    GROUP = enum.auto()
    """Brackets that only group."""
    FENCE = enum.auto()
    """Bars, a norm, a tuple or a set."""
    LIST = enum.auto()
    """Arguments, or an event, with the commas, bars and relations as `signs`."""
    TABLE = enum.auto()
    FUNCTION = enum.auto()
    """One that eqcheck knows, such as a logarithm, a root or a trace."""
    CALL = enum.auto()
    """The author's function, or a named distribution."""
    DENSITY = enum.auto()
    FOLD = enum.auto()
    """A sum or a product over an index. As for the next four, its last part is its body."""
    INTEGRAL = enum.auto()
    OPTIMUM = enum.auto()
    """Also a limit."""
    MOMENT = enum.auto()
    DERIVATIVE = enum.auto()
    UNKNOWN = enum.auto()
    """Its structure is not known, though the reader may know it."""


OPERATORS = frozenset({Form.FOLD, Form.INTEGRAL, Form.OPTIMUM, Form.MOMENT, Form.DERIVATIVE})
HARD = OPERATORS | {Form.CALL, Form.DENSITY, Form.UNKNOWN}
"""Forms that the engines may be unable to read, or slow to evaluate."""
NAMED = frozenset({Form.NAME, Form.CALL, Form.DENSITY})


class Slice(NamedTuple):
    """A stretch of the text that a term was parsed from."""

    source: str
    start: int
    end: int

    def __str__(self) -> str:
        return self.source[self.start : self.end]


class SignedTerm(NamedTuple):
    sign: str
    """`+` or `-`."""
    gap: Slice | str
    """The sign as it is written, with the space around it."""
    term: TextTerm


@dataclass(frozen=True, eq=False)
class TextTerm:
    r"""A node of the tree. Its text is `gaps[0]`, `parts[0]`, `gaps[1]` and so on.

    `\frac{a}{b}` has the parts `a` and `b`, and the gaps `\frac{`, `}{` and `}`. Terms compare by identity: to compare
    them by spelling, use `key`.
    """

    form: Form
    head: str = ""
    """All that tells it from another term of the same form and parts."""
    parts: tuple[TextTerm, ...] = ()
    gaps: tuple[Slice | str, ...] = field(default=("",), repr=False)
    signs: tuple[str, ...] = ()
    """For a sum, a product or a list: what stands before each part."""
    name: Name | None = None
    variables: tuple[Name, ...] = ()
    """Those that an operator binds, or that a derivative varies."""
    origin: Slice | None = field(default=None, repr=False)
    """Where it was written, or where the term stood that it has replaced."""
    is_verbatim: bool = field(default=False, repr=False)
    """Its text is that of `origin`."""
    is_built_in: bool = False
    """A call of something that needs no definition, such as a named density."""
    is_unusual: bool = False
    """A name that the reader would take apart or refuse, such as `Wealth_t`."""

    def pieces(self) -> Iterator[Slice | str | TextTerm]:
        """Its gaps and parts in the order of its text; or only its origin, if nothing in it has been rewritten."""
        if self.is_verbatim and self.origin:
            yield self.origin
            return
        yield self.gaps[0]
        for part, gap in zip(self.parts, self.gaps[1:], strict=True):
            yield part
            yield gap

    @cached_property
    def text(self) -> str:
        return "".join(piece.text if isinstance(piece, TextTerm) else str(piece) for piece in self.pieces())

    @property
    def core(self) -> TextTerm:
        """The term without the brackets around it."""
        return self.parts[0].core if self.form is Form.GROUP else self

    @cached_property
    def key(self) -> str:
        """One spelling for terms that differ only in brackets, spacing, and the order of a sum."""
        if self.form is Form.GROUP:
            return self.core.key
        if self.form is Form.SUM:
            keys = sorted(sign + part.key for sign, _, part in self.summands())
            return keys[0][1:] if len(keys) == 1 and keys[0][0] == "+" else f"({''.join(keys)})"
        if self.is_plain_product:
            return f"({' '.join(part.key for part in self.factors())})"
        signs = self.signs or ("",) * len(self.parts)
        inside = ",".join(sign + part.key for sign, part in zip(signs, self.parts, strict=True))
        return f"{self.head}<{inside}>" if self.parts else self.head

    @property
    def is_remainder(self) -> bool:
        """Whether it is `O(...)` or `o(...)`."""
        return self.form is Form.CALL and self.name is not None and self.name.letter == "o"

    @property
    def is_plain_product(self) -> bool:
        r"""Whether it is a product without a sign such as `/` or `\otimes`, whose reach would be unclear."""
        return self.form is Form.PRODUCT and not any(self.signs)

    def summands(self) -> list[SignedTerm]:
        """With inner sums flattened: `a - (b - c)` has `+a`, `-b` and `+c`. Any other term is its own one summand."""
        core = self.core
        if core.form is not Form.SUM:
            return [added(self)]
        summands: list[SignedTerm] = []
        for sign, gap, part in zip(core.signs, core.gaps, core.parts, strict=False):
            if part.core.form is not Form.SUM:
                summands.append(SignedTerm(sign, gap if str(gap).strip() else " + ", part))
            elif sign == "+":
                summands += part.summands()
            else:
                summands += map(_negated, part.summands())
        return summands

    def factors(self) -> list[TextTerm]:
        r"""With inner products flattened. A term that is no plain product is its own one factor.

        So is a dot product in brackets, since `(a \cdot b) c` is not `a (b \cdot c)`.
        """
        if not self.core.is_plain_product:
            return [self]
        return [each for part in self.core.parts for each in ([part] if part.core._is_dotted else part.factors())]

    @property
    def _is_dotted(self) -> bool:
        r"""Whether it is a product with a `\cdot` between two factors that have bold names."""
        if self.form is not Form.PRODUCT:
            return False
        are_bold = [any(name.is_bold for name in part.names) for part in self.parts]
        return any(are_bold[k - 1] and are_bold[k] and r"\cdot" in str(self.gaps[k]) for k in range(1, len(are_bold)))

    def walk(self) -> Iterator[TextTerm]:
        """Every term in it, parents first."""
        pending = [self]
        while pending:
            yield (term := pending.pop())
            pending += reversed(term.parts)

    @cached_property
    def keys(self) -> frozenset[str]:
        """The key of every term in it."""
        return frozenset({self.key}).union(*(part.keys for part in self.parts))

    @cached_property
    def names(self) -> frozenset[Name]:
        """Every name in it, bound or free, with those of the author's functions."""
        head_names = () if self.name is None else (self.name,)
        return frozenset((*head_names, *self.variables)).union(*(part.names for part in self.parts))

    @cached_property
    def bases(self) -> frozenset[str]:
        return frozenset(name.base for name in self.names)

    @cached_property
    def by_kind(self) -> dict[str | Form, list[TextTerm]]:
        """The distinct terms in it, under the base of their name or else under their form."""
        groups: dict[str | Form, list[TextTerm]] = {}
        for term in {term.key: term for term in self.walk() if term.form is not Form.GROUP}.values():
            groups.setdefault(term.name.base if term.name else term.form, []).append(term)
        return groups

    @cached_property
    def free(self) -> frozenset[Name]:
        r"""The names that its value depends on. One with a bound index stands as its family: `x_#` in `\sum_i x_i`."""
        inside = frozenset[Name]().union(*(part.free for part in self.parts))
        if self.form is Form.DERIVATIVE:
            return inside.union(self.variables)
        if self.variables:
            indices = [variable.base for variable in self.variables if not variable.parts]
            return frozenset(name.as_family(indices) for name in inside.difference(self.variables))
        return inside if self.name is None or self.name.is_constant or self.is_built_in else inside | {self.name}

    @cached_property
    def forms(self) -> frozenset[Form]:
        """The form of every term in it."""
        return frozenset({self.form}).union(*(part.forms for part in self.parts))

    def with_parts(self, parts: Sequence[TextTerm]) -> TextTerm:
        if all(new is old for new, old in zip(parts, self.parts, strict=True)):
            return self
        return replace(self, parts=tuple(parts), is_verbatim=False)

    def in_place_of(self, old: TextTerm) -> TextTerm:
        """This term, bracketed so that it can stand where `old` does, and with the origin of `old`.

        The outer braces keep a name before it from being taken for a function: `a {(b + c)}` is a product.
        """
        core = self.core
        gaps = (" {", "}") if core.form in (Form.NAME, Form.FRACTION, Form.TABLE) else (" {(", ")}")
        return TextTerm(Form.GROUP, parts=(core,), gaps=gaps, origin=old.origin)


def rewritten(term: TextTerm, change: Callable[[TextTerm], TextTerm | None]) -> TextTerm:
    """From the root down, each term that `change` has an answer for is replaced by it."""
    new = change(term)
    return new if new is not None else term.with_parts([rewritten(part, change) for part in term.parts])


def added(term: TextTerm) -> SignedTerm:
    return SignedTerm("+", " + ", term)


def _negated(summand: SignedTerm) -> SignedTerm:
    return added(summand.term) if summand.sign == "-" else SignedTerm("-", " - ", summand.term)


def sum_of(summands: Sequence[SignedTerm]) -> TextTerm:
    """The inverse of `TextTerm.summands`. The empty sum is 0."""
    if not summands:
        return TextTerm(Form.NUMBER, "0", gaps=("0",))
    signs, gaps, parts = zip(*summands, strict=True)
    if signs == ("+",):
        return summands[0].term
    return TextTerm(Form.SUM, parts=parts, gaps=("" if gaps[0] == " + " else gaps[0], *gaps[1:], ""), signs=signs)


def product_of(factors: Sequence[TextTerm]) -> TextTerm:
    """The factors side by side, with a dot before one that starts with a digit, so that two numbers do not merge."""
    if len(factors) == 1:
        return factors[0]
    gaps = ("", *(r" \cdot " if factor.text[:1].isdigit() else " " for factor in factors[1:]), "")
    return TextTerm(Form.PRODUCT, parts=tuple(factors), gaps=gaps, signs=("",) * len(factors))


def folds_with_limits(terms: Iterable[TextTerm]) -> Iterator[TextTerm]:
    r"""Those in the terms that are like `\sum_{i=a}^b x_i`, whose parts are `a`, `b` and `x_i`."""
    parts = (part for term in terms if Form.FOLD in term.forms for part in term.walk())
    return (part for part in parts if part.form is Form.FOLD and len(part.parts) == 3)


def index_ranges(folds: Iterable[TextTerm]) -> dict[str, str]:
    r"""The range of each index as a declaration writes it: `1..n` for the `i` of `\sum_{i=1}^n`. The last one wins."""
    return {str(fold.variables[0]): f"{fold.parts[0].core.text}..{fold.parts[1].text.strip()}" for fold in folds}


def quantities(names: frozenset[Name]) -> frozenset[Name]:
    """The names without their bound indices, so that a vector `x` and the family `x_#` of its entries are one."""
    return frozenset(name._replace(parts=tuple(part for part in name.parts if part != ANY_INDEX)) for name in names)
