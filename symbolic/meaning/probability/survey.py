"""What a claim and its declarations show at a glance: which letters are densities, and which names their variables.

`p(x)` alone may be a polynomial. It is a density if anything near it is plainly probability.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import chain

from eqcheck.symbolic.declarations.dependence import Stochastic
from eqcheck.symbolic.declarations.scope import Scope, stem_of
from eqcheck.symbolic.declarations.syntax import Random, Related
from eqcheck.symbolic.errors import Span, Unreadable
from eqcheck.symbolic.latex.names import Spelling, plain_text, spelling, whole_name
from eqcheck.symbolic.latex.statements import OPERATORS, split
from eqcheck.symbolic.latex.surface import (
    Fenced,
    Item,
    Items,
    Scripted,
    base_of,
    contents_of,
    descendants,
    font_of,
    parse,
    split_at,
    subscript_of,
    text_of,
)
from eqcheck.symbolic.latex.tokens import Token
from eqcheck.symbolic.meaning.reader import Reader

MID = r"\mid"
SET_OPERATORS = (r"\cap", r"\cup", r"\bigcap", r"\bigcup", r"\backslash", r"\neg", r"\lnot", r"\emptyset")
LAW_LETTERS = ("p", "q", "P", "Q", r"\pi")
"""The letters that may stand for a law without a bracket."""
_USUAL = ("p", "q", "P", r"\pi")
"""The letters that are densities wherever the claim is evidently about probability."""
_WHEN_CONDITIONAL = (*_USUAL, "f", "g", "r", "T", r"\rho", r"\mu", r"\nu", r"\hat{p}", r"\hat{q}")
"""The letters that are densities where a bar stands in their bracket."""
_PROBABILITIES = (r"\Pr", "Pr", "Prob", "prob")
_FANCY = {r"\mathbb{P}": "P", r"\mathbb{Q}": "Q", r"\mathsf{P}": "P"}
_MEANS = ("E", "Var", "var", "Cov", "cov")
_FOLDS = (r"\sum", r"\prod", r"\bigcup", r"\bigcap")
_EVENT_LETTERS = ("A", "B", "C", "E", "F")
_INDEX_LETTERS = frozenset("ijklmnst")


@dataclass(frozen=True)
class Callee:
    """What stands before the bracket of a call. `count` is how many items it takes."""

    letter: str
    spelled: Spelling
    count: int = 1
    is_probability: bool = False
    r"""Its spelling, such as `\Pr`, means nothing else."""


@dataclass(frozen=True)
class Written:
    """A call that may be a density, with its bracket taken apart."""

    head: Callee
    bracket: Fenced
    start: int = 0

    @cached_property
    def parts(self) -> tuple[list[Items], list[Items], list[Items]]:
        """What it is of, what it is given, and what follows a semicolon."""
        before, *after = split_at(self.bracket.items, ";")
        of, *given = split_at(before, MID)
        return listed(of), [each for part in given for each in listed(part)], [*chain(*map(listed, after))]

    @property
    def span(self) -> Span:
        return Span(self.start, self.bracket.span.end)

    @property
    def is_conditional(self) -> bool:
        return any(text_of(item) == MID for item in self.bracket.items)

    @property
    def has_event(self) -> bool:
        return any(map(is_event, (*self.parts[0], *self.parts[1])))

    @property
    def is_plain(self) -> bool:
        """Whether only names, events and dots stand in the bracket."""
        return bool(self.parts[0]) and all(
            name_in(part) or is_event(part) or is_dots(part) or (self.head.letter == "P" and is_intersection(part))
            for part in (*self.parts[0], *self.parts[1])
        )

    @property
    def is_value_function(self) -> bool:
        r"""Whether it is `q_\pi(s, a)` or `q_*(s, a)`, the value of an action."""
        scripts = (self.head.spelled.subscript, *self.head.spelled.superscripts)
        has_policy = any(plain_text(script).rstrip("'") in (r"\pi", "*", r"\ast") for script in scripts)
        return self.head.letter in ("q", "Q") and has_policy and len(self.parts[0]) == 2 and not self.is_conditional


def listed(items: Items) -> list[Items]:
    """The parts between commas, also where braces or brackets hold a list."""
    parts = []
    for part in split_at(items, ",") if items else ():
        inner = part[0].items if len(part) == 1 and isinstance(part[0], Fenced) and part[0].opening in "{(" else None
        parts += [part] if inner is None else listed(inner)
    return parts


def name_in(items: Items) -> Spelling | None:
    """The one name that the items are. A product of letters is none."""
    return whole_name(items) if len(items) == 1 else None


def is_dots(items: Items) -> bool:
    return len(items) == 1 and text_of(items[0]) in (r"\dots", r"\cdot")


def is_event(items: Items) -> bool:
    """Whether it is written as an event: a relation, a set operation or a complement, perhaps in brackets."""
    if len(items) == 1 and isinstance(inner := base_of(items[0]), Fenced) and inner.opening in ("(", r"\{"):
        return is_event(inner.items)
    texts = [text_of(base_of(item)) for item in items]
    return any(text in OPERATORS or text in (r"\in", *SET_OPERATORS) for text in texts) or is_complement(items)


def is_intersection(items: Items) -> bool:
    """Whether it is a product of capitals, as in `P(AB)`."""
    names = [spelling(item) for item in items]
    return len(names) > 1 and all(name and len(name.base) == 1 and name.base.isupper() for name in names)


def is_complement(items: Items) -> bool:
    last = items[0].superscripts[-1:] if len(items) == 1 and isinstance(items[0], Scripted) else ()
    return bool(last) and plain_text(last[0]) in ("c", "C", r"\complement")


def bracket_at(items: Sequence[Item], place: int) -> Fenced | None:
    base = base_of(items[place]) if place < len(items) else None
    if isinstance(base, Fenced) and base.opening == "{" and len(base.items) == 1:
        base = base.items[0]
    return base if isinstance(base, Fenced) and base.opening in ("(", "[", r"\{") else None


def head_at(items: Sequence[Item], place: int) -> Callee | None:
    r"""The name at this place as the head of a call. `\Pr` and its kin have the letter P."""
    item, count = items[place], 1
    following = base_of(items[place + 1]) if place + 1 < len(items) else None
    if text_of(item) == "P" and text_of(following) == "r" and not getattr(following, "spaced", True):
        item, count = items[place + 1], 2
    if count == 2 or text_of(base_of(item)) in _PROBABILITIES:
        letter = Token("P", "letter", base_of(item).span)
        spelled = spelling(replace(item, base=letter) if isinstance(item, Scripted) else letter)
        return Callee("P", spelled, count, is_probability=True) if spelled else None
    if (spelled := spelling(item)) is None:
        return None
    return Callee(_FANCY.get(spelled.base, spelled.base), spelled, is_probability=spelled.base == r"\mathbb{P}")


def written_at(items: Sequence[Item], place: int) -> Written | None:
    """The call that starts at this place, if a name and a bracket that is not empty stand there."""
    head = head_at(items, place)
    bracket = bracket_at(items, place + head.count) if head else None
    return Written(head, bracket, items[place].span.start) if head and bracket and bracket.items else None


def is_divergence(items: Sequence[Item], place: int) -> bool:
    r"""Whether a spelling of KL ends here. A plain `D` is one if bars part two laws in its bracket."""
    word, bracket = text_of(base_of(items[place])), bracket_at(items, place + 1)
    if bracket is None:
        return False
    if word == "D":
        first = head_at(bracket.items, 0) if bracket.items else None
        has_laws = first is not None and first.letter in LAW_LETTERS and MID in map(text_of, bracket.items)
        label = plain_text(subscript_of(items[place])).upper()
        return label == "KL" or (not label and has_laws)
    return word in ("KL", "kl") or (word == "L" and place > 0 and text_of(items[place - 1]) == "K")


def sequences_in(items: Items) -> Iterator[Items]:
    """The items, and every row of items at any depth inside them."""
    yield items
    for item in descendants(items):
        yield from (item.subscript or (), *item.superscripts) if isinstance(item, Scripted) else contents_of(item)


@dataclass
class Overview:
    """What `survey_of` finds in a claim and its declarations."""

    letters: set[str] = field(default_factory=set)
    """The letters of the densities."""
    densities: list[Written] = field(default_factory=list)
    claimed: list[Written] = field(default_factory=list)
    """Those of the densities that stand in the claim itself."""
    informations: list[Written] = field(default_factory=list)
    """The calls of H and I in the claim."""
    variables: set[str] = field(default_factory=set)
    """The names in the densities' brackets, and those that a sum without limits runs over."""
    described: set[str] = field(default_factory=set)
    """Those names, and the arguments of entropies and informations."""
    families: set[str] = field(default_factory=set)
    """The stems of the variables whose subscripts are indices."""
    constants: set[str] = field(default_factory=set)
    """The names that stand outside every mean of the claim, and never alone inside one."""
    has_sets: bool = False
    """Whether capitals stand for events."""
    has_means: bool = False
    sums_densities: bool = False
    r"""Whether densities are added up, as in `\sum_i p(x_i)`, and not multiplied, joined or only under logarithms."""
    has_information: bool = False
    """Whether a conditional entropy or a mutual information is written."""
    logarithm_base: Items = ()
    first_member: Items = ()

    def is_density(self, written: Written) -> bool:
        return written.head.letter in self.letters and written.is_plain and not written.is_value_function


def overview(reader: Reader) -> Overview:
    """The survey of the reader's claim."""
    return survey_of(reader.claim, reader.scope)


@lru_cache(maxsize=256)
def survey_of(text: str, scope: Scope) -> Overview:
    """Look over the claim and the declared relations, by their spelling alone.

    `Overview` explains each finding. The result is cached and shared, so callers must not change it.
    """
    members = _members(text)
    declared = [side for each in scope.declarations if isinstance(each, Related) for side in (each.left, each.right)]
    # `places` has every item at any depth, as its row and its position there, so that a test can see its neighbours.
    sequences = [items for member in (*members, *declared) for items in sequences_in(member)]
    places = [(items, place) for items in sequences for place in range(len(items))]
    calls = [written for items, place in places if (written := written_at(items, place))]
    signs = {text_of(base_of(items[place])) for items, place in places}
    summed = {name for items, place in places for name in _summed_names(items[place])}

    survey = Overview(first_member=members[0] if members else ())
    survey.has_means = any(_is_mean(items[place]) for items, place in places)
    survey.has_information = any(map(_is_information, calls))
    survey.letters = _letters(scope, places, calls, summed, survey.has_information)
    survey.densities = list(filter(survey.is_density, calls))
    in_claim = {id(item) for item in descendants([*chain(*members)])}
    survey.claimed = [each for each in survey.densities if id(each.bracket) in in_claim]
    survey.informations = [each for each in calls if each.head.letter in ("H", "I") and id(each.bracket) in in_claim]

    arguments = [part for each in survey.densities for part in (*each.parts[0], *each.parts[1])]
    informed = [part for each in survey.informations for part in chain(*each.parts)]
    survey.variables = summed | {name.name for part in arguments if (name := name_in(part))}
    survey.described = survey.variables | set(map(plain_text, informed))
    survey.families = _families(scope, [*arguments, *informed], has_fold=not signs.isdisjoint((*_FOLDS, r"\dots")))
    alone = {name for items, place in places for name in _alone_in_mean(items, place)}
    survey.constants = {name for member in members for name in _outside_means(member)} - alone - survey.variables

    indicated = any(indicated_event(items, place) for items, place in places)
    survey.has_sets = any(map(_is_set, arguments)) or _has_barred_twin(survey.densities) or indicated
    logged = {written.start for items, place in places if (written := _under_logarithm(items, place))}
    is_added = r"\sum" in signs and signs.isdisjoint((r"\prod", r"\bigcup", r"\bigcap", r"\cup"))
    survey.sums_densities = is_added and any(each.start not in logged for each in survey.claimed)
    logarithms = (items[place] for items, place in places if text_of(base_of(items[place])) == r"\log")
    survey.logarithm_base = next(filter(None, map(subscript_of, logarithms)), ())
    return survey


def _families(scope: Scope, arguments: Sequence[Items], has_fold: bool) -> set[str]:
    """The stems of the indexed names among the arguments, and those of the declared Markov chains."""
    names = (name for item in descendants([*chain(*arguments)]) if (name := spelling(item)))
    compound = (each for each in scope.declarations if isinstance(each, Stochastic) and each.kind == "mixture")
    transitions = (each.groups[0] for each in compound if MID in map(text_of, each.groups[0]))
    indexed = {stem_of(name) for name in names if _is_indexed(name, has_fold)}
    return indexed | {stem_of(name) for left in transitions if (name := spelling(left[0]))}


def _is_set(items: Items) -> bool:
    has_operator = any(text_of(base_of(item)) in SET_OPERATORS for item in items)
    return has_operator or is_complement(items) or is_intersection(items)


def _has_barred_twin(calls: Sequence[Written]) -> bool:
    r"""Whether both `A` and its complement `\bar{A}` are arguments."""
    names = {name.name for each in calls for part in chain(*each.parts[:2]) if (name := name_in(part))}
    return any(rf"\bar{{{name}}}" in names for name in names if name.isupper())


def indicated_event(items: Sequence[Item], place: int) -> Items:
    r"""The A of `I_A` or `\mathbf{1}_A`. Later capitals are likelier the size of a matrix."""
    below = subscript_of(items[place])
    name = name_in(below)
    is_indicator = text_of(base_of(items[place])) in ("I", "1") and bracket_at(items, place + 1) is None
    return below if is_indicator and name is not None and name.base in _EVENT_LETTERS else ()


def _members(text: str) -> list[Items]:
    """The members of the claim that can be parsed."""
    members = []
    with suppress(Unreadable):
        for member in (member for statement in split(text) for member in statement.members):
            with suppress(Unreadable):
                members.append(parse(member.tokens, text))
    return members


def _is_mean(item: Item) -> bool:
    word = text_of(base_of(item))
    return word in (*_MEANS, *_PROBABILITIES) or (word in ("P", "V") and font_of(item) == "bb")


def _alone_in_mean(items: Items, place: int) -> Iterator[str]:
    """The names that are a whole argument of the mean at this place, as X is in `E[X]`."""
    base = base_of(items[place])
    if isinstance(base, Fenced) and base.opening == r"\langle":
        inside = base.items
    elif _is_mean(items[place]):
        inside = bracket.items if (bracket := bracket_at(items, place + 1)) else items[place + 1 : place + 2]
    else:
        return
    yield from (name.name for part in split_at(inside, ",", MID) if len(part) == 1 and (name := spelling(part[0])))


def _outside_means(items: Items) -> Iterator[str]:
    """The names that stand outside every mean and probability."""
    for place, item in enumerate(items):
        base, before = base_of(item), items[place - 1] if place else None
        # The r is that of `Pr(A)` typed as two letters.
        is_inside = before is not None and (
            _is_mean(before) or (text_of(before) in ("P", "r") and bracket_at(items, place))
        )
        if is_inside or (isinstance(base, Fenced) and base.opening == r"\langle"):
            continue
        if name := spelling(item):
            yield name.name
        scripts = item.superscripts if isinstance(item, Scripted) else ()
        for inner in (*(() if name else contents_of(base)), *scripts):
            yield from _outside_means(inner)


def _is_information(written: Written) -> bool:
    """Whether it can only be a conditional entropy `H(X | Y)` or a mutual information `I(X; Y)`."""
    of, _, after = written.parts
    is_plain = written.is_plain and all(map(name_in, after))
    if written.head.letter == "I":
        return is_plain and (bool(after) or written.is_conditional)
    return written.head.letter in ("H", "h") and is_plain and written.is_conditional and bool(of)


def summed_over(item: Item) -> list[Items]:
    r"""The names of `\sum_{x, y}` or `\sum_{x \in \mathcal{X}}`; none if the sum has limits.

    A set of numbers, as in `\sum_{k \in \mathbb{N}}`, counts as limits.
    """
    if text_of(base_of(item)) != r"\sum" or not isinstance(item, Scripted) or item.superscripts:
        return []
    below = item.subscript or ()
    if len(below) > 1 and text_of(below[0]).strip() == "all":
        below = below[1:]  # `\sum_{\text{all } x}`
    clauses = [split_at(clause, r"\in") for clause in listed(below)]
    sets = [part for clause in clauses for part in clause[1:]]
    if not all(name_in(part) and not _is_number_set(part[0]) for part in sets):
        return []
    names = [name for clause in clauses for name in listed(clause[0])]
    return names if all(name_in(name) or is_dots(name) for name in names) else []


def _is_number_set(item: Item) -> bool:
    return font_of(item) == "bb" and text_of(base_of(item)) in ("N", "Z", "Q", "R", "C")


def _summed_names(item: Item) -> set[str]:
    return {name.name for part in summed_over(item) if (name := name_in(part)) and name.name not in _INDEX_LETTERS}


def _letters(
    scope: Scope, places: Sequence[tuple[Items, int]], calls: Sequence[Written], summed: set[str], is_evident: bool
) -> set[str]:
    """The letters that stand for densities.

    Some are so by a declaration or by their own use, as with a bar or under a mean. If there is any such letter or
    another sign of probability, each usual letter with plain arguments is a density too. `summed` has the names that
    sums without limits run over, and `is_evident` says that the caller has found such a sign.
    """
    stochastic = [each for each in scope.declarations if isinstance(each, Stochastic)]
    declared = (name_in(part) for each in stochastic if each.kind == "density" for part in listed(each.groups[0]))
    letters = {name.base for name in declared if name}
    plain = [each for each in calls if each.is_plain and not _is_matrix(scope, each.head.spelled.name)]
    for each in plain:
        head = each.head
        is_conditional = each.is_conditional and head.letter in _WHEN_CONDITIONAL
        if head.is_probability or is_conditional or (head.letter in _USUAL and each.has_event) or names_variables(each):
            letters.add(head.letter)
    letters |= {letter for items, place in places for letter in _measures(items, place)}
    if any(_is_mean(items[place]) for items, place in places):
        letters |= {"f" for items, place in places if _is_log_likelihood(items, place)}
    usual = [each for each in plain if each.head.letter in _USUAL and each.bracket.opening == "("]
    arities = {(each.head.letter, len(each.parts[0])) for each in usual}  # no one function is both p(x) and p(x, y)
    is_evident = (
        is_evident
        or bool(letters or stochastic)
        or any(isinstance(each, Random) for each in scope.declarations)
        or _has_barred_twin(usual)
        or sum(each.head.letter == "P" and _is_of_capitals(each) for each in usual) > 2  # `P(A)`, three times
        or len(arities) > len({letter for letter, _ in arities})
        or any(_is_probabilistic_operator(items, place) for items, place in places)
        # `\sum_x p(x)`
        or any(plain_text(part, fonts=True) in summed for each in usual for part in each.parts[0])
    )
    if is_evident:
        letters |= {each.head.letter for each in usual}
        # Q is no usual letter, but counts where its only argument is summed over.
        lone = (each for each in plain if each.head.letter == "Q" and len(each.bracket.items) == 1)
        letters |= {"Q" for each in lone if plain_text(each.bracket.items, fonts=True) in summed}
    return letters


def _is_of_capitals(written: Written) -> bool:
    return all(plain_text(part)[:1].isupper() for part in written.parts[0])


def _under_logarithm(items: Items, place: int) -> Written | None:
    """The call that follows, if a logarithm stands here."""
    is_logarithm = text_of(base_of(items[place])) in (r"\log", r"\ln") and place + 1 < len(items)
    return written_at(items, place + 1) if is_logarithm else None


def _is_log_likelihood(items: Items, place: int) -> bool:
    r"""Whether `\log f(x; \theta)` starts here."""
    written = _under_logarithm(items, place)
    return written is not None and written.head.letter == "f" and written.is_plain and bool(written.parts[2])


def _is_matrix(scope: Scope, name: str) -> bool:
    entry = scope.named.get(name)
    return entry is not None and name.isupper() and (entry.typed is None or bool(entry.typed.sizes))


def names_variables(written: Written) -> list[Items]:
    """The random variables in the subscript of `f_{X|Y}(x|y)`, one for each argument; or none."""
    below = written.head.spelled.subscript
    names: list[Items] = [(item,) for item in below if text_of(item) not in (",", MID)]
    letters = [plain_text(name)[:1] for name in names]
    arguments = [*written.parts[0], *written.parts[1]]
    if written.head.letter not in ("f", "p", "P", "q") or not below or not all(map(str.isupper, letters)):
        return []
    # Other capitals than these may be labels, and count only if the arguments echo them, as in `f_T(t)`.
    is_usual = all(letter in "XYZUVW" for letter in letters)
    matches = [letter.lower() for letter in letters] == [plain_text(each)[:1] for each in arguments]
    return names if len(names) == len(arguments) and (is_usual or matches) and not written.has_event else []


def _is_probabilistic_operator(items: Items, place: int) -> bool:
    """Whether it is a mean, an integral without limits, or a product or logarithm of what may be a density."""
    item = items[place]
    word = text_of(base_of(item))
    if word in (r"\log", r"\ln"):
        following = head_at(items, place + 1) if place + 1 < len(items) else None
        return following is not None and following.letter in ("p", "q", "P")
    if word == r"\prod":
        return any(text_of(base_of(each)) in ("p", "P") for each in items[place + 1 : place + 2])
    if word in (r"\int", r"\iint"):
        limits = [plain_text(script) for script in item.superscripts] if isinstance(item, Scripted) else []
        return not limits or (limits[0].lstrip("+"), plain_text(subscript_of(item))) == (r"\infty", r"-\infty")
    return word in _MEANS and (font_of(item) == "bb" or bracket_at(items, place + 1) is not None)


def _measures(items: Items, place: int) -> Iterator[str]:
    """The letters that stand for laws under a mean, or in a divergence or an entropy."""
    item, bracket = items[place], bracket_at(items, place + 1)
    base = base_of(item)
    is_mean = text_of(base) in _MEANS or (isinstance(base, Fenced) and base.opening == r"\langle")
    if is_mean:
        parts = [split_at(clause, r"\sim")[-1] for clause in split_at(subscript_of(item), ",")]
    elif bracket is not None and is_divergence(items, place):
        parts = split_at(bracket.items, MID, ",", ";")
    elif bracket is not None and text_of(base) in ("H", "h"):
        heads = [head_at(part, 0) for part in listed(bracket.items) if part]
        yield from (head.letter for head in heads if head and head.letter in LAW_LETTERS)
        return
    else:
        return
    for part in filter(None, parts):
        head = head_at(part, 0)
        # A letter such as f or r is a law only with a bracket, as in `E_{r(z)}`.
        is_called = bracket_at(part, 1) is not None and head is not None and head.letter in _WHEN_CONDITIONAL
        if head is not None and (head.letter in LAW_LETTERS or is_called):
            yield head.letter


def _is_indexed(name: Spelling, has_fold: bool) -> bool:
    """Whether the subscript is a range or, in a claim with a sum, a product or dots, holds an index."""
    texts = [text_of(item) for item in (*name.subscript, *(name.label.items if name.label else ()))]
    if ":" in texts or texts[:1] in (["<"], [r"\le"]):
        return True
    is_index = len(texts) == 1 or (len(texts) == 3 and texts[1] in ("+", "-"))
    return has_fold and is_index and (texts[0] in _INDEX_LETTERS or texts[0] in ("N", "T", "K"))
