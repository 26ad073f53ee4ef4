"""Declarations, found by the names that they declare. Their order does not matter."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple, TypeAlias

from eqcheck.symbolic.declarations.dependence import Stochastic, is_bellman_equation
from eqcheck.symbolic.declarations.sets import items_of, membership
from eqcheck.symbolic.declarations.sizes import solved_for_a_size
from eqcheck.symbolic.declarations.syntax import (
    CompoundAssumption,
    Declaration,
    Index,
    Random,
    Related,
    Signature,
    Trend,
    Typed,
    as_bad,
    as_conditions,
    bad,
    parse_declaration,
)
from eqcheck.symbolic.errors import InputError
from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.latex.escapes import swallowed_command
from eqcheck.symbolic.latex.names import SLOT, Spelling, bold_namesakes, plain_text, spelling, whole_name
from eqcheck.symbolic.latex.statements import OPERATORS
from eqcheck.symbolic.latex.surface import (
    Fenced,
    Item,
    Items,
    Scripted,
    base_of,
    descendants,
    span_of,
    split_at,
    text_of,
)
from eqcheck.symbolic.latex.tokens import Token
from eqcheck.symbolic.latex.unicode import INVISIBLE
from eqcheck.symbolic.tree.kinds import TRAITS
from eqcheck.symbolic.tree.nodes import DISCRETE, Kind

_TABLE_WORDS = frozenset(
    rf"\mathrm{{{word}}}" for row in FUNCTIONS.values() for word in row.spellings if word.isalpha() and len(word) > 1
)

_MOMENTS = ("E", r"\mathbb{E}", r"\mathbb{V}", r"\mathrm{Var}", r"\mathrm{var}", r"\mathrm{Cov}", r"\mathrm{cov}")
DENSITY_LETTERS = ("p", "q", "P", "Q", r"\pi")
_CONJUGATE = re.compile(r"\\(?:bar|overline)\{(.+)\}|(.+)\^(?:\*|\{\\star\})")
_INDEX_LETTERS = ("i", "j", "k", "l", r"\ell")
_POINT = re.compile(r"[abce]|\\pi|\\xi|.+(?:_0|_\{0\}|\^\*)|\\(?:hat|bar)\{.+")
"""How a fixed point is spelled, unlike the variable of a function."""
_COMMENT = re.compile(r"(?:^|\s)#.*")

Lines: TypeAlias = str | Iterable[str]
Form: TypeAlias = Literal["scalar", "vector", "matrix"]


@dataclass(frozen=True)
class FamilySpelling:
    """The spelling that a family's members share. `parts` has `#` for each index, and the label's parts come last."""

    stem: str
    parts: tuple[str, ...]
    name: str


@dataclass(frozen=True)
class Declared:
    """All that is said of one name."""

    name: str
    typed: Typed | None = None
    definition: Related | None = None
    random: Random | None = None
    indices: tuple[Index, ...] = ()
    """In the order of the name's slots."""

    @property
    def source(self) -> str:
        return next(each.source for each in (self.definition, self.random, self.typed) if each is not None)


@dataclass(frozen=True)
class FunctionDefinition:
    """The definition of a function. `phrase` is its whole left side, such as `p(y|x)`."""

    name: str
    phrase: str
    arguments: Fenced
    definition: Related


class Hint(NamedTuple):
    """A default for an undeclared name, from its other uses. Without a `form`, the claim's own uses decide that."""

    form: Form | None = None
    kind: Kind = Kind.REAL


@dataclass(frozen=True, eq=False)
class Scope:
    """The declarations, sorted by what they say. `declare` makes one."""

    declarations: tuple[Declaration, ...]
    free: frozenset[str]
    """The names that no equation may define, because they are integrated over."""
    named: dict[str, Declared] = field(default_factory=dict)
    families: list[FamilySpelling] = field(default_factory=list)
    formulas: dict[str, list[FunctionDefinition]] = field(default_factory=dict)
    indices: dict[str, Index] = field(default_factory=dict)
    """Indices with a range of their own, and those of the families."""
    assumptions: list[Related] = field(default_factory=list)
    conditions: list[CompoundAssumption] = field(default_factory=list)
    signatures: dict[str, Signature] = field(default_factory=dict)
    trends: dict[str, bool] = field(default_factory=dict)
    """The names that go to 0 or, for True, to infinity."""
    hints: Mapping[str, Hint] = field(default_factory=dict)
    """By `Spelling.name` or `Family.name`."""

    def with_hints(self, hints: Mapping[str, Hint]) -> Scope:
        return replace(self, hints={**self.hints, **hints})

    def extended(self, more: Iterable[Declaration], free: Iterable[str] = (), replaces: bool = True) -> Scope:
        """The scope with further declarations, whose kinds replace the earlier ones or else narrow them."""
        more = tuple(more)
        again = {each.head.name for each in more if isinstance(each, Typed) and replaces}
        kept = (each for each in self.declarations if not (isinstance(each, Typed) and each.head.name in again))
        return _index((*kept, *more), self.free | frozenset(free)).with_hints(self.hints)

    def rebuilt(self, declarations: Iterable[Declaration]) -> Scope:
        return _index(tuple(declarations), self.free).with_hints(self.hints)

    @cached_property
    def sizes(self) -> frozenset[str]:
        """What stands for a size in some declaration."""
        typed = (each.typed for each in self.named.values() if each.typed)
        return frozenset(plain_text(size) for each in typed for size in each.sizes)

    @property
    def tie_between_sizes(self) -> str | None:
        """An equation among sizes alone that defines none of them, so that shapes cannot take it into account."""
        for each in self.assumptions:
            names = {name.name for name in _names_in((*each.left, *each.right))}
            if each.sign == "=" and names and names <= self.sizes:
                return each.source
        return None


def lines_of(given: Lines) -> tuple[str, ...]:
    """One declaration a line, from a string or a list of them, without blank lines and comments."""
    texts = [given] if isinstance(given, str) else list(given) if isinstance(given, Iterable) else [given]
    for text in texts:
        if not isinstance(text, str):
            raise InputError(f"a declaration is a string, not {type(text).__name__}")
        if not text.isprintable() and (swallowed := swallowed_command(text, has_lines=True)) is not None:
            raise as_bad(swallowed, text)
    visible = (text if text.isascii() else INVISIBLE.sub("", text).replace("：", ":") for text in texts)
    lines = (_COMMENT.sub("", line).strip() for text in visible for line in text.splitlines())
    return tuple(filter(None, lines))


def declare(lines: Lines = ()) -> Scope:
    """Raises `BadDeclaration` for bad syntax, or for a name declared as two different things."""
    return _declare(lines_of(lines))


@lru_cache(maxsize=512)
def _declare(lines: tuple[str, ...]) -> Scope:
    return _index(tuple(each for line in dict.fromkeys(lines) for each in parse_declaration(line)), frozenset())


def stem_of(head: Spelling) -> str:
    """The name without its subscript and the inside of its label."""
    return head.named("", "")


def parts_of(head: Spelling) -> list[Items]:
    """What may be the indices of a name: the parts of its subscript, and then those of its label."""
    return [*head.parts, *(split_at(head.label.items, ",") if head.label else ())]


def family_of(head: Spelling, slots: Sequence[bool]) -> FamilySpelling:
    """The family that has an index at each part of the name for which `slots` is true."""
    parts = tuple(SLOT if slot else plain_text(part) for part, slot in zip(parts_of(head), slots, strict=True))
    below = len(head.parts)
    return FamilySpelling(stem_of(head), parts, head.named(",".join(parts[:below]), ",".join(parts[below:])))


def function_head(items: Items) -> tuple[Spelling, Fenced] | None:
    """The name and the bracket of `f(x, y)`, if only names stand in the bracket."""
    if len(items) < 2 or not isinstance(bracket := items[-1], Fenced) or bracket.opening not in "([":
        return None
    name = whole_name(items[:-1]) or (Spelling("P") if plain_text(items[:-1]) == r"\Pr" else None)
    is_conditional = any(text_of(item) == r"\mid" for item in bracket.items)
    is_functional = len(bracket.items) == 2 and function_head(bracket.items) is not None  # as `F[q(z)]` is
    if name is None or not (is_conditional or is_functional or all(map(whole_name, split_at(bracket.items, ",", ";")))):
        return None
    return name, bracket


def phrase_of(name: str, bracket: Fenced) -> str:
    inside = plain_text(bracket.items, fonts=True)
    return f"{name}({inside})"


def _index(declarations: tuple[Declaration, ...], free: frozenset[str]) -> Scope:
    """Sort the declarations into a scope.

    Indices and kinds come first, because they decide what an equation is: a definition if it can be one, and otherwise
    an assumption.
    """
    scope = Scope(declarations, free)
    for each in declarations:
        for index in (each,) if isinstance(each, Index) else each.indices:
            if isinstance(each, Index) or index.name not in scope.indices:
                # A range on a line of its own overrides a family's.
                scope.indices[index.name] = index
    kinds = [each for each in declarations if isinstance(each, Typed | Random)]
    for each in kinds:
        if isinstance(each, Typed) and _is_of_members(each, kinds):
            scope.conditions.extend(as_conditions(each))
        elif isinstance(each, Typed):
            _add_kind(scope, each)
        else:
            old = _entry(scope, each.head, each.indices, each.source)
            if old.random is not None:
                raise bad(f"{old.name} already has a distribution", each.source)
            scope.named[old.name] = replace(old, random=each)
    for each in declarations:
        if isinstance(each, Signature):
            _add_signature(scope, each)
        elif isinstance(each, CompoundAssumption):
            scope.conditions.append(each)
        elif isinstance(each, Trend):
            scope.trends[each.name] = each.grows
    related = [each for each in declarations if isinstance(each, Related)]
    # Each `_add_...` records the relation if it can. What none of them takes is an assumption.
    conditions = [each for each in related if not _add_definition(scope, each) and not _add_size(scope, each)]
    scope.assumptions.extend(each for each in conditions if not _add_sign(scope, each))
    # With `n: dimension`, the range `n in 1..5` is also a condition on n.
    ranged = (each for each in declarations if isinstance(each, Index) and each.name in scope.named)
    scope.conditions.extend(map(_as_condition, ranged))
    return scope


def _as_condition(index: Index) -> CompoundAssumption:
    """The range of an index as a condition, for a name that is declared in another way too."""
    within = index.ends[0]
    if len(index.ends) == 2:
        inside = (*index.ends[0], *items_of(r", \dots,"), *index.ends[1])
        within = (Fenced(r"\{", r"\}", inside, index.ends[0][0].span),)
    return CompoundAssumption(membership(items_of(index.name), within), index.source)


def _is_of_members(typed: Typed, others: Sequence[Typed | Random]) -> bool:
    """Whether it speaks of every member of a family, or of every entry of an array, as `x_i: positive` does.

    It is then a condition on them, and declares no new name. A scalar's kind cannot be one on members that are arrays,
    nor `complex` on entries.
    """
    letters = [plain_text(part) for part in parts_of(typed.head)]
    if typed.indices or typed.sizes or not letters:
        return False
    wholes = [replace(typed.head, subscript=()), *bold_namesakes(replace(typed.head, subscript=()), len(letters))]
    for other in others:
        if other.indices and other.head.name == typed.head.name:
            return not (isinstance(other, Typed) and other.sizes)
        is_array = isinstance(other, Typed) and len(other.sizes) == len(letters)
        if is_array and set(letters) <= set(_INDEX_LETTERS) and any(other.head.name == each.name for each in wholes):
            return typed.kind is not Kind.COMPLEX
    return False


def _add_signature(scope: Scope, new: Signature) -> None:
    """Merge what is said of a function with what was said before. Only one may give its sets."""
    name = new.head.name
    old = scope.signatures.get(name, new)
    if new.indices:
        raise bad("a family of functions cannot be declared", new.source)
    if name in scope.named and not ((typed := scope.named[name].typed) and typed.variables and new.value is None):
        raise bad(f"it contradicts `{scope.named[name].source}`", new.source)
    if old is not new and old.value and new.value:
        raise bad(f"it contradicts `{old.source}`", new.source)
    scope.signatures[name] = replace(new if new.value else old, traits=old.traits | new.traits)


def _entry(scope: Scope, head: Spelling, indices: tuple[Index, ...], source: str) -> Declared:
    """What is declared of the name so far, or a new entry. A name with indices is registered as a family."""
    by_name = {index.name: index for index in indices}
    slots = [by_name.get(plain_text(part, fonts=True)) for part in parts_of(head)]
    if missing := [index.name for index in indices if index not in slots]:
        raise bad(f"{head.name} does not have the index {missing[0]}", source)
    name = head.name
    if indices:
        family = family_of(head, [slot is not None for slot in slots])
        name = family.name
        if family not in scope.families:
            scope.families.append(family)
    return scope.named.get(name) or Declared(name, indices=tuple(filter(None, slots)))


def _add_kind(scope: Scope, typed: Typed) -> None:
    """Record a kind. Of two for one name, the narrower is its kind and the other a condition.

    Their sizes must agree, and of an array the wider must be plain.
    """
    old = _entry(scope, typed.head, typed.indices, typed.source)
    if (earlier := old.typed) is not None and _said(earlier) != _said(typed):
        if _said(earlier)[1] != _said(typed)[1] or earlier.variables != typed.variables:
            raise bad(f"it contradicts `{earlier.source}`", typed.source)
        typed, other = sorted((earlier, typed), key=_breadth)
        is_plain = other.kind in (Kind.REAL, Kind.COMPLEX) and not other.interval
        if not is_plain and other.sizes:
            raise bad(f"it contradicts `{earlier.source}`", typed.source if other is earlier else other.source)
        scope.conditions.extend(as_conditions(other))
    scope.named[old.name] = replace(old, typed=typed)


def _breadth(typed: Typed) -> tuple[bool, ...]:
    """A key that sorts the narrower of two kinds first."""
    kind = typed.kind
    return kind is Kind.COMPLEX, kind not in DISCRETE, not typed.interval, kind in (Kind.REAL, Kind.INTEGER)


def _said(typed: Typed) -> tuple[Kind, list[str], list[str]]:
    return typed.kind, list(map(plain_text, typed.sizes)), list(map(plain_text, typed.interval))


def _names_in(items: Items) -> list[Spelling]:
    """Each name in the items with its scripts, and not again without them."""
    everything: list[Item] = list(descendants(items))
    inner = {id(item.base) for item in everything if isinstance(item, Scripted) and spelling(item)}
    inner |= {
        id(part) for item in everything if spelling(item) for part in descendants([base_of(item)]) if part is not item
    }
    return [spelled for item in everything if id(item) not in inner and (spelled := spelling(item))]


def _add_definition(scope: Scope, equation: Related) -> bool:
    """Record the equation as the definition of a function or a name if it can be one, and say whether it was."""
    if OPERATORS[equation.sign] != "=" or not equation.may_define or _is_identity(equation):
        return False
    function = function_head(equation.left)
    # A function of the table, such as erf, has its meaning already.
    if function is not None and (function[0].name in _TABLE_WORDS or _is_moment(scope, *function)):
        return False
    if function is not None and _is_at_a_point(*function, equation):
        return False
    if function is not None and (function[0].name not in scope.named or function[0].name in DENSITY_LETTERS):
        name, bracket = function
        defined = {other: formulas[0].definition.right for other, formulas in scope.formulas.items()}
        if name.base not in ("p", "q", "P", "f") and is_bellman_equation(name.name, equation.right, defined):
            return False
        formula = FunctionDefinition(name.name, phrase_of(name.name, bracket), bracket, equation)
        siblings = scope.formulas.setdefault(name.name, [])
        if all(other.phrase != formula.phrase for other in siblings):
            # A second equation for the same left side is an assumption.
            siblings.append(formula)
            return True
    return _add_value(scope, equation)


def _is_at_a_point(name: Spelling, bracket: Fenced, equation: Related) -> bool:
    r"""Whether it is like `f(a) = 0` or `f'(x_0) = 0`, which give one value and define no constant function.

    The arguments are then spelled as points are, and the right side does not use them.
    """
    arguments = [whole_name(part) for part in split_at(bracket.items, ",", ";")]
    used = {text_of(item) for item in descendants(equation.right)} | {each.name for each in _names_in(equation.right)}
    is_point = (each and _POINT.fullmatch(each.name) and each.name not in used for each in arguments)
    return name.base not in DENSITY_LETTERS and not equation.universal and all(is_point)


def _add_value(scope: Scope, equation: Related) -> bool:
    """Record the equation as the value of the name or family on its left, and say whether it was.

    It is no definition if the left side is a formula in known names, if it is recursive, if it covers only a part of
    an array or a family, or if the name already has a value or a law.
    """
    head = whole_name(equation.left) or _bracketed_entry(equation.left)
    if head is None or head.name in scope.free or _is_expression(scope, equation.left, head):
        return False
    equation = _with_its_index(equation, head)
    used = _names_in(equation.right)
    if _is_conjugate(scope, head, used):
        return False
    # The name is on the right too. A name such as `\sigma^2` is still spelled as a power there.
    if any(head.name in (other.name, other.superscripts and other.with_first_superscript().name) for other in used):
        return False
    places = _places_in_array(scope, head, equation.right)
    if places is not None and _covers_only_some(places, equation.indices):
        return False
    indices = equation.indices or places or _implied_indices(scope, head, used)
    same_stem = [other for other in used if stem_of(other) == stem_of(head)]
    is_recursion = any(len(parts_of(other)) == len(parts_of(head)) for other in same_stem)
    # `x_i = x_{i-1} + 1` is a recurrence, but `x_i = x_0 + i` is none if x_0 is declared by itself.
    if indices and is_recursion and not all(other.name in scope.named for other in same_stem):
        return False
    if head.base.startswith("(") and not indices:  # `(W)_{kl}` is an entry, and never a name of its own.
        return False
    old = _entry(scope, head, indices, equation.source)
    # The equation has another range than the declared family.
    if old.typed is not None and _ranges(old.indices) != _ranges(equation.indices or old.indices):
        return False
    if old.definition is not None or old.random is not None or old.name in scope.free:
        return False
    scope.named[old.name] = replace(old, definition=replace(equation, indices=indices))
    return True


def _add_size(scope: Scope, equation: Related) -> bool:
    """Record an equation between sizes as the definition of one of them, and say whether it could be."""
    solved = solved_for_a_size(equation, scope.sizes)
    return solved is not None and _add_definition(scope, solved)


def _is_identity(equation: Related) -> bool:
    """Whether it is to hold for all values of a name that is neither an argument nor an index of its left side."""
    is_function = function_head(equation.left) is not None
    indices = {
        plain_text(part, fonts=True) for item in equation.left for part in (spelling(item) or Spelling("")).parts
    }
    return not is_function and not indices.issuperset(equation.universal)


def _bracketed_entry(left: Items) -> Spelling | None:
    """`(W_N)_{kl}`, as a member of a family whose stem has the brackets."""
    if len(left) != 1 or not isinstance(entry := left[0], Scripted) or not isinstance(entry.base, Fenced):
        return None
    whole = spelling(entry.base.items[0]) if len(entry.base.items) == 1 else None
    if whole is None or whole.superscripts or not entry.subscript or entry.superscripts:
        return None
    spelled = Spelling(f"({whole.name})", entry.subscript)
    return spelled if all(plain_text(part).isalpha() for part in spelled.parts) else None


def wholes_of(stem: str, axes: int) -> list[str]:
    """The names of the vector or matrix whose entries a family may be."""
    if stem.startswith("("):
        return [stem[1:-1]]
    return [stem, *(each.name for each in bold_namesakes(Spelling(stem), axes))]


def _places_in_array(scope: Scope, head: Spelling, value: Items) -> tuple[Index, ...] | None:
    """The indices of `V_{ij} = ...` with their ranges, where V is a declared array. None if it is no entry."""
    letters = [plain_text(part) for part in head.parts]
    mentioned = {text_of(item) for item in descendants(value) if isinstance(item, Token) and item.kind == "letter"}
    is_bracketed = head.base.startswith("(")  # `(V)_{rs}` is an entry whatever its letters are.
    usual = (*_INDEX_LETTERS, *scope.indices)
    if not letters or head.name in scope.named or any(letter in scope.named for letter in letters):
        return None
    # An unusual letter is an index if the value has it, as in `x_r = r^2`, unless it is a size, as in `x_n = 2 n`.
    if not is_bracketed and not all(letter in usual or letter in mentioned - scope.sizes for letter in letters):
        return None
    # `x_i = 2` gives every entry, but `x_i = 2 y` defines a name of its own.
    if len(letters) == 1 and mentioned and letters[0] not in mentioned and not is_bracketed:
        return None
    for name in wholes_of(stem_of(head), len(letters)):
        typed = scope.named[name].typed if name in scope.named else None
        if typed is not None and len(typed.sizes) == len(letters) and all(typed.sizes):
            ranges = zip(letters, typed.sizes, strict=True)
            return tuple(Index(letter, (items_of("1"), size), typed.source) for letter, size in ranges)
    return None


def _covers_only_some(places: Sequence[Index], written: Sequence[Index]) -> bool:
    """Whether it is like `A_{ii}` or `A_{ij} for j in 1..i-1`, which restrict an array and do not define it."""
    of_array = {index.name for index in places} | {text_of(item) for index in places for item in index.ends[1]}
    letters = {text_of(item) for index in written for end in index.ends for item in end if spelling(item)}
    is_part = bool(written) and _ranges(written) != _ranges(places) and letters <= of_array
    return is_part or len({index.name for index in places}) < len(places)


def _with_its_index(equation: Related, head: Spelling) -> Related:
    r"""`\lambda_i = \operatorname{eig}(A)` with the index on its right side too. Any other equation stays."""
    index = plain_text(head.subscript)
    if index not in _INDEX_LETTERS or not equation.right or text_of(equation.right[0]).lstrip("\\") != "eig":
        return equation
    whole = Fenced("(", ")", equation.right, span_of(equation.right))
    entry = Scripted(whole, head.subscript, (), whole.span)
    return replace(equation, right=(entry,), indices=equation.indices or (Index(index, (), ""),))


def _is_moment(scope: Scope, name: Spelling, bracket: Fenced) -> bool:
    """Whether it is like `E[X] = m`, which defines no function but constrains the law that X may have."""
    entries = [scope.named.get(plain_text(part, fonts=True)) for part in split_at(bracket.items, ",", r"\mid")]
    has_random = any(isinstance(each, Stochastic) and each.kind == "random" for each in scope.declarations)
    may_be_random = has_random or any(entry is None or entry.random is not None for entry in entries)
    return name.name in _MOMENTS and name.name not in scope.named and may_be_random


def _ranges(indices: Sequence[Index]) -> list[list[str]]:
    return sorted([plain_text(end) for end in index.ends] for index in indices)


def _is_expression(scope: Scope, left: Items, head: Spelling) -> bool:
    """Whether a left side is a product, power or member of known names, as `A A` and `P^2` are, and no new name."""
    if head.name in scope.named:
        return False
    parts = [spelled for item in left if (spelled := spelling(item))]
    if len(parts) != 1:
        return any(part.name in scope.named for part in parts)
    if not parts[0].superscripts:  # Of a family x_i, `x_1` is a member, but `x_0` may be a new name.
        is_member = plain_text(head.subscript).isdigit() and int(plain_text(head.subscript)) > 0
        return is_member and any(family.stem == stem_of(head) for family in scope.families)
    whole = scope.named.get(parts[0].base)
    is_entry = whole and whole.typed and parts[0].parts and len(whole.typed.sizes) == len(parts[0].parts)
    if is_entry and set(map(plain_text, parts[0].parts)) <= set(_INDEX_LETTERS):
        # `A_{ij}^2` is a power of an entry.
        return plain_text(parts[0].superscripts[0]).isdigit()
    return _is_power(scope.named.get(parts[0].name), parts[0])


def _is_complex(name: Declared | None) -> bool:
    return name is not None and name.typed is not None and TRAITS[name.typed.kind].complex


def _is_conjugate(scope: Scope, head: Spelling, used: Sequence[Spelling]) -> bool:
    r"""Whether it is the `\bar{z}` or `z^*` of a complex z. A formula in z's entries defines their mean instead."""
    marked = _CONJUGATE.fullmatch(head.name)
    if marked is None or head.name in scope.named:
        return False
    name = marked[1] or marked[2]
    return _is_complex(scope.named.get(name)) and not any(other.base == name and other.parts for other in used)


def _is_power(base: Declared | None, raised: Spelling) -> bool:
    r"""Whether the superscript acts on the name. That of `s^2`, `t'` or `\Sigma^{12}` may instead make a new one."""
    script = plain_text(raised.superscripts[0])
    if script in ("-1", "T", r"\top", "-T", r"-\top"):
        return True
    if base is None:
        return raised.name == "e" and not script.isdigit()
    if base.typed is not None and not base.typed.sizes:
        return script != "'" and (script, base.typed.kind) != ("2", Kind.POSITIVE)
    if script == r"\dagger" and _is_complex(base):
        return True
    is_vector = base.typed is not None and len(base.typed.sizes) == 1
    return script in ("'", "2", "H") or (not is_vector and bool(re.fullmatch(r"[3-9]|-\d|-?1/2", script)))


def _implied_indices(scope: Scope, head: Spelling, used: list[Spelling]) -> tuple[Index, ...]:
    """The indices that make `e_i = y_i - x_i` a family even without "for": those on both sides."""
    indexing = {plain_text(part) for other in used if other.name not in scope.named for part in parts_of(other)}
    letters = [part[0].text for part in parts_of(head) if len(part) == 1 and isinstance(part[0], Token)]
    usual = [letter for letter in letters if letter in scope.indices or letter in ("i", "j", "k")]
    if head.name in scope.named:
        return ()
    return tuple(Index(letter, (), "") for letter in usual if letter in indexing and letter not in scope.named)


def _add_sign(scope: Scope, condition: Related) -> bool:
    r"""Record `a > 0` or `a \ge 0` as the kind of a, if nothing else declares a, and say whether it was."""
    kind = {">": Kind.POSITIVE, r"\ge": Kind.NONNEGATIVE}.get(condition.sign)
    head = spelling(condition.left[0]) if len(condition.left) == 1 else None
    if kind is None or head is None or plain_text(condition.right) != "0" or condition.indices or condition.guard:
        return False
    # `\sigma^2 > 0` declares the name `\sigma^2`.
    if [plain_text(script) for script in head.superscripts] == ["2"] and head.name not in scope.named:
        head = head.with_first_superscript()
    # A name is also declared through its square, or through the array or the family that it belongs to.
    wholes = wholes_of(head.base, len(head.parts)) if head.parts else [head.base]
    is_known = any(name in scope.named or name in scope.indices for name in (head.name, f"{head.name}^2", *wholes))
    if is_known or head.superscripts or any(family.stem == stem_of(head) for family in scope.families):
        return False
    scope.named[head.name] = Declared(head.name, Typed(head, kind, condition.source))
    return True
