r"""Abstract densities and probabilities: `q_\phi(z \mid x)`, `p(x_{1:T}; \theta)`, `P(A \cap B)`, `f_{X|Y}(x|y)`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from eqcheck.symbolic.declarations.scope import family_of, parts_of, stem_of
from eqcheck.symbolic.errors import Span, Unsupported
from eqcheck.symbolic.latex.names import Spelling, plain_text, spelling
from eqcheck.symbolic.latex.surface import (
    Command,
    Fenced,
    Item,
    Items,
    Scripted,
    base_of,
    descendants,
    span_of,
    split_at,
    subscript_of,
    superscripts_of,
    text_of,
)
from eqcheck.symbolic.latex.tokens import GREEK, Token
from eqcheck.symbolic.meaning import combine, conditions, indices, lookup, scripts, terms
from eqcheck.symbolic.meaning.probability import randomness
from eqcheck.symbolic.meaning.probability import survey as surveying
from eqcheck.symbolic.meaning.probability.survey import Callee, Written, is_dots, listed, name_in, overview
from eqcheck.symbolic.meaning.reader import Binding, Cursor, Reader
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    ONE,
    Argument,
    Density,
    Event,
    Expr,
    Kind,
    Number,
    Range,
    Relation,
    Run,
    Symbol,
)
from eqcheck.symbolic.tree.sizes import canonical_size

_RUNNING = Symbol(r"\iota", Kind.INTEGER)
"""The index of every run."""
_JOINS: tuple[tuple[Literal["or", "and"], tuple[str, ...]], ...] = (
    ("or", (r"\cup", r"\vee", r"\lor", "or")),
    ("and", (r"\cap", r"\wedge", r"\land", "and", ",")),
)
"""How unions and intersections are spelled. Unions come first, since they bind less tightly."""


def starts_density(reader: Reader, items: Sequence[Item]) -> bool:
    written = surveying.written_at(items, 0) if overview(reader).letters else None
    return written is not None and overview(reader).is_density(written)


def density_call(reader: Reader, cursor: Cursor) -> Expr | None:
    """Read the abstract density or probability at the cursor, with its scripts."""
    start = cursor.position
    written = surveying.written_at(cursor.items, start)
    if written is None or not (overview(reader).is_density(written) or surveying.names_variables(written)):
        return None
    superscripts = written.head.spelled.superscripts
    if any(plain_text(script) in ("'", "-1") for script in superscripts):
        return None
    last = cursor.take(written.head.count + 1)
    span = cursor.since(start)
    value = scripts.raised(reader, density(reader, written, span), superscripts, span)
    return scripts.with_scripts(reader, value, last, span)


def density(reader: Reader, written: Written, span: Span | None = None) -> Density:
    """The node for a written density. In `f_{X|Y}(x|y)` the arguments are the events X = x and Y = y."""
    of, given, after = written.parts
    law, parameters = law_of(reader, written.head, written)
    parameters += tuple(terms.expression(reader, part, written.bracket.span) for part in after)
    if names := surveying.names_variables(written):
        pairs = [outcome(reader, name, value) for name, value in zip(names, (*of, *given), strict=True)]
        return Density(law, tuple(pairs[: len(of)]), tuple(pairs[len(of) :]), parameters, span=span)
    return Density(law, arguments(reader, of), arguments(reader, given), parameters, span=span)


def law_of(reader: Reader, head: Callee, written: Written | None = None) -> tuple[str, tuple[Expr, ...]]:
    r"""The law's name and parameters. Beside `p_\theta`, a plain `p` is likelier the same law than another."""
    name, below = _named(head, written)
    if not below and not (written and written.parts[2]):
        below = _shared_parameters(reader, name, written)
    return name, tuple(terms.expression(reader, part) for part in below)


def _named(head: Callee, written: Written | None) -> tuple[str, list[Items]]:
    """The name of the law, and the parameters in its subscript.

    A subscript may be parameters, the variables, the index of the only variable, or a part of the name.
    """
    spelled = replace(head.spelled, base=head.letter)
    bare = replace(spelled, subscript=()).name
    if written is not None and surveying.names_variables(written):
        return "p" if head.letter == "f" else bare, []
    first = name_in(written.parts[0][0]) if written is not None and written.parts[0] else None
    if first is not None and plain_text(first.subscript) == plain_text(spelled.subscript):
        return bare, []
    parts = listed(spelled.subscript)
    return (bare, parts) if all(map(_is_parameter, parts)) else (spelled.name, [])


def _is_parameter(items: Items) -> bool:
    letters = [text_of(item) for item in descendants(items[:1]) if isinstance(item, Token)]
    return name_in(items) is not None and (letters[0] in GREEK or letters[0] in ("i", "j", "k", "n", "t", "w"))


def _shared_parameters(reader: Reader, name: str, written: Written | None) -> list[Items]:
    """The parameters for a law that is written without any: those that it has everywhere else.

    There are none if it has several sets of them, or also has them with just these variables.
    """
    others: dict[str, list[Items]] = {}
    for each in overview(reader).densities:
        other_name, below = _named(each.head, each)
        if other_name == name and (parameters := [*below, *each.parts[2]]):
            if written is not None and _variables_text(each) == _variables_text(written):
                return []
            others[",".join(map(plain_text, parameters))] = parameters
    if len(others) != 1:
        return []
    ((text, parameters),) = others.items()
    if plain_text(parameters[0]) in indices.USUAL_LETTERS:
        return []
    options = f"{name} as having the parameter {text} throughout", f"{name} without {text} as another law"
    return [] if reader.choose(f"parameters of {name}", *options, rival=True) else parameters


def _variables_text(written: Written) -> list[list[str]]:
    return [sorted(map(plain_text, part)) for part in written.parts[:2]]


def outcome(reader: Reader, variable: Items, value: Items) -> Relation:
    """The event that a random variable has a value."""
    span = span_of((*variable, *value))
    is_letter = plain_text(value) in ("e", "i") and not lookup.is_known(reader, Spelling(plain_text(value)))
    point = variable_named(reader, value) if is_letter else terms.expression(reader, value, span)
    sides = [terms.expression(reader, variable, span), point]
    left, right = combine.alike(reader, sides, "the variable and its value have different shapes", span)
    if isinstance(left, Symbol):
        randomness.take_as_random(reader, left)
    else:
        randomness.guess_random(reader, left)
    return Relation("=", left, right, span=span)


def arguments(reader: Reader, parts: Sequence[Items]) -> tuple[Argument, ...]:
    r"""Read what a density is of, or is given: variables, events, and runs such as `x_1, \dots, x_n`."""
    for part in parts:
        _note_families(reader, part)
    read = [None if is_dots(part) else _argument(reader, part) for part in parts]
    return _with_runs(reader, read, span_of([item for part in parts for item in part])) if parts else ()


def _with_runs(reader: Reader, listing: list[Argument | None], span: Span) -> tuple[Argument, ...]:
    """The arguments, with each None, which stands for dots, and the members around it made a run."""
    while None in listing:
        listing = _with_run(reader, listing, listing.index(None), span)
    if len(set(listing)) < len(listing):
        raise Unsupported(f"{reader.quoted(span)} has the same thing twice")
    return tuple(each for each in listing if each is not None)


def _note_families(reader: Reader, items: Items) -> None:
    """Record as a family each undeclared name here that the survey found with an index."""
    for name in filter(None, map(spelling, descendants(items))):
        is_declared = any(each.stem == stem_of(name) for each in reader.scope.families)
        if stem_of(name) in overview(reader).families and not is_declared and (one := _with_one_index(name)):
            family = family_of(one, [True])
            if family not in reader.guesses.families and not reader.is_declared(name.name):
                reader.guesses.families.append(family)
                reader.stale = True


def _with_one_index(name: Spelling) -> Spelling | None:
    """The name with a single token for its only script."""
    if name.label is None:
        return replace(name, subscript=name.subscript[:1]) if name.subscript else None
    return None if name.subscript else replace(name, label=replace(name.label, items=name.label.items[:1]))


def _argument(reader: Reader, items: Items) -> Argument:
    """Read one argument: an event, a run such as `x_{1:T}`, a variable, or a value of one."""
    name = name_in(items)
    is_named_event = name is not None and overview(reader).has_sets and combine.is_capital(name.name)
    if surveying.is_event(items) or surveying.is_intersection(items) or is_named_event:
        event = _event(reader, items)
        # A bare `Symbol` would be a variable, so a named event is wrapped as an intersection of one.
        return Event("and", (event,)) if isinstance(event, Symbol) else event
    if name is None:
        raise Unsupported(f"{reader.quoted(span_of(items) if items else None)} is not a random variable or an event")
    if (run := _written_run(reader, items[0], name)) is not None:
        return run
    variable = variable_named(reader, items)
    if variable.indices and _is_a_value(reader, name):
        return _as_value(name, variable)
    if variable.name in reader.bound and variable.kind in DISCRETE and variable.name.islower():
        return Relation("=", Symbol(variable.name.upper()), variable)  # the x of a sum with limits
    return variable


def variable_named(reader: Reader, items: Items) -> Symbol:
    r"""A variable whose name has all its scripts: `s'` is no transpose, `\sigma^2` no square, `e` no constant.

    A primed name has the kind and shape of the plain one.
    """
    name, spelled = name_in(items), spelling(items[0])
    assert name is not None and spelled is not None
    is_plain = not spelled.superscripts and name.name not in ("e", "i", "I", r"\pi")
    if (is_plain or lookup.is_known(reader, name)) and isinstance(value := terms.expression(reader, items), Symbol):
        return value
    is_primed = name.name.endswith("'") and lookup.known(reader, spelled, items[0].span) is not None
    plain = (
        terms.expression(reader, (replace(item, superscripts=()),))
        if is_primed and isinstance(item := items[0], Scripted)
        else None
    )
    model = plain if isinstance(plain, Symbol) and not plain.indices else Symbol("")
    return replace(model, name=name.name, span=items[0].span)


def _is_a_value(reader: Reader, name: Spelling) -> bool:
    r"""Whether the members of this family are the values of one variable, as in `\sum_i p(x_i)`.

    In `\prod_i p(x_i)` they are variables themselves, and they must be where a density has two of them.
    """
    stem = stem_of(name)
    for written in overview(reader).densities:
        named = [each for part in (*written.parts[0], *written.parts[1]) if (each := name_in(part))]
        members = [each for each in named if stem_of(each) == stem]
        if len(members) > 1 or any(_limits_in(each) or not parts_of(each) for each in members):
            return False
    if not overview(reader).densities or any(each.random for each in reader.scope.named.values()):
        return False
    options = f"the members of {stem} as the values of one variable", f"the members of {stem} as random variables"
    return reader.reads_as(f"values {stem}", *options, is_likelier=overview(reader).sums_densities, rival=True)


def _limits_in(name: Spelling) -> tuple[str, list[Items]] | None:
    """The sign and the ends of `x_{1:T}`, `x^{(1:T)}` or `x_{<t}`."""
    script = name.label.items if name.label else name.subscript
    if len(ends := split_at(script, ":")) == 2 and all(ends):
        return ":", ends
    return (text_of(script[0]), [script[1:]]) if len(script) > 1 and text_of(script[0]) in ("<", r"\le") else None


def _written_run(reader: Reader, item: Item, name: Spelling) -> Run | None:
    """The run that `x_{1:T}` or `x_{<t}` lists. None for a name without such limits."""
    if (limits := _limits_in(name)) is None or not isinstance(item, Scripted):
        return None
    ends = [indices.whole_number(reader, end, "a limit") for end in limits[1]]
    within = Range(*ends) if limits[0] == ":" else Range(ONE, build.sub(ends[0], 1) if limits[0] == "<" else ends[0])
    index = (Token(_RUNNING.name, "letter", item.span),)
    if name.label is None:
        member = replace(item, subscript=index)
    else:
        member = replace(item, superscripts=((replace(name.label, items=index),),))
    with reader.binding(Binding(_RUNNING, within)):
        body = terms.expression(reader, (member,))
    if not isinstance(body, Symbol) or body.indices != (_RUNNING,):
        raise Unsupported(f"{reader.quoted(item.span)} does not list the members of a family")
    return Run(replace(body, span=None), _RUNNING, within, span=item.span)


def _with_run(reader: Reader, listing: list[Argument | None], place: int, span: Span) -> list[Argument | None]:
    r"""The listing with one `Run` in place of the dots at `place` and the members around them.

    The run takes in the neighbours whose indices go up or down by one, as in `x_1, x_2, \dots, x_n`.
    """
    before, after = (listing[k] if 0 <= k < len(listing) else None for k in (place - 1, place + 1))
    if not (isinstance(before, Symbol) and isinstance(after, Symbol) and before.name == after.name):
        raise Unsupported(f"the rule behind the dots in {reader.quoted(span)} is not clear: write x_{{1:n}}")
    if len(before.indices) != 1:
        raise Unsupported(f"the dots in {reader.quoted(span)} do not stand between members of a family")
    gap = canonical_size(after.indices[0] - before.indices[0])
    # Where the ends cannot be compared, a run that ends at a number goes down: `x_n, \dots, x_1`.
    is_down = gap.value < 0 if isinstance(gap, Number) else isinstance(after.indices[0], Number)
    step = -1 if is_down else 1

    def reach(start: int, way: int) -> tuple[int, Expr]:
        """The place and the index of the last member of the run, going this way from `start`."""
        here, beside = listing[start], listing[start + way] if 0 <= start + way < len(listing) else None
        assert isinstance(here, Symbol)
        is_kin = isinstance(beside, Symbol) and beside.name == here.name
        if is_kin and canonical_size(beside.indices[0] - here.indices[0]) == build.add(step * way):  # type: ignore[union-attr]
            return reach(start + way, way)
        return start, here.indices[0]

    (first, one_end), (last, other_end) = reach(place - 1, -1), reach(place + 1, 1)
    within = Range(other_end, one_end) if is_down else Range(one_end, other_end)
    return [
        *listing[:first],
        Run(replace(before, indices=(_RUNNING,), span=None), _RUNNING, within),
        *listing[last + 1 :],
    ]


def _event(reader: Reader, items: Items) -> Symbol | Relation | Event:
    """Read an event: a union, intersection, difference or complement of others, a comparison, or a name."""
    if not items:
        raise Unsupported("an event is missing beside a set operator")
    for operator, signs in _JOINS:
        if len(parts := split_at(items, *signs)) > 1:
            events: list[Argument | None] = [None if is_dots(part) else _event(reader, part) for part in parts]
            return Event(operator, _with_runs(reader, events, span_of(items)))
    first, *others = split_at(items, r"\backslash")
    if others:
        return Event("and", (_event(reader, first), *(Event("not", (_event(reader, each),)) for each in others)))
    if conditions.is_condition(items):
        return _comparison(reader, items)
    item, word = items[0], text_of(base_of(items[0]))
    if word in (r"\neg", r"\lnot"):
        return Event("not", (_event(reader, items[1:]),))
    if word in (r"\bigcup", r"\bigcap", r"\cup", r"\cap"):
        return Event("or" if word.endswith("cup") else "and", (_all_events(reader, item, items[1:]),))
    if len(items) > 1:  # `AB`
        return Event("and", tuple(_event(reader, (each,)) for each in items))
    if isinstance(item, Scripted) and surveying.is_complement(items):
        plain = replace(item, superscripts=item.superscripts[:-1])
        return Event("not", (_event(reader, (plain if plain.subscript or plain.superscripts else plain.base,)),))
    if isinstance(item, Command) and item.name == r"\bar":
        return Event("not", (_event(reader, item.args[0]),))
    if isinstance(item, Fenced):
        return _event(reader, item.items)
    if word in (r"\emptyset", r"\varnothing", r"\Omega"):
        # An intersection of nothing is certain, and a union of nothing impossible.
        return Event("and" if word == r"\Omega" else "or", ())
    if (name := name_in(items)) is None:
        raise Unsupported(f"the event {reader.quoted(span_of(items))} is not understood")
    event = variable_named(reader, items)
    if event.indices and overview(reader).sums_densities and _is_a_value(reader, name):
        return _as_value(name, event)  # a part of a partition
    return event


def _as_value(name: Spelling, member: Symbol) -> Relation:
    """The event that the variable named by the stem has the member for its value: `x = x_i`."""
    return Relation("=", Symbol(stem_of(name), shape=member.shape), member)


def _all_events(reader: Reader, sign: Item, body: Items) -> Run:
    r"""The run of the events in `\bigcup_{i=1}^n A_i`."""
    index, *lower = split_at(subscript_of(sign), "=")
    upper = superscripts_of(sign)
    name = name_in(body)
    if name and len(lower) == len(upper) == 1 and plain_text(name.subscript) == plain_text(index):
        limits = (*lower[0], Token(":", "sign", sign.span), *upper[0])
        item = Scripted(base_of(body[0]), limits, (), body[0].span)
        if (spelled := spelling(item)) and (run := _written_run(reader, item, spelled)):
            return run
    raise Unsupported(f"the events of {reader.quoted(span_of((sign, *body)))} cannot be listed")


def _comparison(reader: Reader, items: Items) -> Relation | Event:
    sides = split_at(items, "=")
    if len(sides) == 2 and not any(map(conditions.is_condition, sides)):
        return outcome(reader, *sides)
    (relations,) = conditions.alternatives(reader, items)
    randomness.guess_random(reader, build.add(*(side for each in relations for side in (each.left, each.right))))
    return relations[0] if len(relations) == 1 else Event("and", tuple(relations))
