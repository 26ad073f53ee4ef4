"""Repeat passes until the defaults and open sizes settle, once for each plausible reading.

There are three loops. `all_readings` goes through the options of the ambiguities, `_revised` through other forms for
undeclared names whose shapes do not fit, and `_settle` repeats a pass until it learns nothing new.
"""

from __future__ import annotations

import heapq
import itertools
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Generic, ParamSpec, TypeVar

from eqcheck.symbolic.deadline import NEVER, Deadline
from eqcheck.symbolic.declarations.scope import Form, Scope
from eqcheck.symbolic.declarations.syntax import CompoundAssumption, Related
from eqcheck.symbolic.errors import BadDeclaration, Error, Unreadable, Unsupported
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.meaning import assumptions, combine, defaults, dependents, indices, namesakes
from eqcheck.symbolic.meaning.grammar import BoundReader
from eqcheck.symbolic.meaning.open_sizes import OF_A_NAME
from eqcheck.symbolic.meaning.probability import stated
from eqcheck.symbolic.meaning.reader import NO_EVIDENCE, Choice, Guesses, Implausible, InferredKind, Misguessed, Reader
from eqcheck.symbolic.tree.nodes import ONE, SCALAR, Expr, Kind, Symbol
from eqcheck.symbolic.tree.walk import depends_on, free_names

MOST_READINGS = 48
TOO_MANY_READINGS = Unsupported(f"the notation has more than {MOST_READINGS} readings: add brackets")
_MOST_PASSES = 12
"""For one set of picks and forms. Two guesses may undo each other for ever."""
_MOST_REVISIONS = 12
PATIENCE = 0.2
"""The share of the work left that goes into looking for a reading that can be judged."""

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class Settled(Generic[T]):
    """The last pass of one reading, with what it read and the errors that it met."""

    reader: Reader
    result: T | None
    errors: tuple[Error, ...]
    cost: int = 0
    """How many of its choices are less likely than another option."""

    @property
    def misguessed(self) -> list[Misguessed]:
        return [error for error in self.errors if isinstance(error, Misguessed)]


Read = Callable[[Reader], tuple[T, Sequence[Error]]]
"""It returns what it could read, and the errors that it went on from."""


def attempt(action: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T | Error:
    """The result, or the error that costs only this part of the claim."""
    try:
        return action(*args, **kwargs)
    except BadDeclaration:
        raise
    except RecursionError:
        return Unreadable("the formula, with its definitions, is nested too deeply")
    except Error as error:
        return error


def all_readings(scope: Scope, source: str, read: Read[T], deadline: Deadline = NEVER) -> Iterator[Settled[T] | None]:
    """Each reading, cheapest first. A last None says that there were more than the limit.

    It is a best-first search over picks. Each reading reveals the choices that it met, and each other option of those
    makes a further reading.
    """
    pending: list[tuple[int, int, dict[str, int]]] = [(0, 0, {})]
    seen = {frozenset[tuple[str, int]]()}
    patience, nothing_fits = deadline.spent + PATIENCE * deadline.remaining, True
    for _ in range(MOST_READINGS):
        if not pending:
            return
        cost, _, picks = heapq.heappop(pending)
        settled = _revised(
            partial(BoundReader, scope, source, picks, deadline), read, Guesses.from_hints(scope), patience
        )
        yield replace(settled, cost=cost)
        nothing_fits = nothing_fits and bool(settled.misguessed)
        if nothing_fits and deadline.spent > patience:
            return
        for key, choice in settled.reader.choices.items():
            for option in range(1, len(choice.options)) if key not in picks else ():
                if (signature := frozenset((picks | {key: option}).items())) not in seen:
                    seen.add(signature)
                    heapq.heappush(pending, (cost + choice.cost, len(seen), picks | {key: option}))
    if pending:
        yield None


def reading_like(model: Reader, source: str, read: Read[T], deadline: Deadline) -> Settled[T]:
    """For a variant of the text that `model` has read: the first reading, with the same forms for undeclared names."""
    sizes = {key: size for key, size in model.guesses.sizes.items() if key.startswith(OF_A_NAME)}
    guesses = Guesses(dict(model.guesses.names), list(model.guesses.families), sizes)
    return _settle(partial(BoundReader, model.scope, source, {}, deadline), read, guesses)


def _revised(new_reader: Callable[[Guesses], Reader], read: Read[T], hinted: Guesses, patience: float) -> Settled[T]:
    """One reading. If shapes disagree under the defaults, other forms are tried for the names involved.

    The search is breadth-first, and ends when `patience` work is spent. If nothing fits, the first attempt stands.
    """
    first = _settle(new_reader, read, hinted)
    if not first.misguessed:
        return first
    pending, tried = deque([first]), [first.reader.guesses.names]
    while pending:
        reader, errors = pending[0].reader, pending.popleft().misguessed
        for changes in _revisions(reader, list(dict.fromkeys(name for error in errors for name in error.suspects))):
            names = reader.guesses.names | changes
            if names not in tried and len(tried) < _MOST_REVISIONS and reader.deadline.spent <= patience:
                tried.append(names)
                revised = _settle(new_reader, read, Guesses(dict(names), list(reader.guesses.families)))
                if not revised.misguessed:
                    return revised
                pending.append(revised)
    return first


def _revisions(reader: Reader, suspects: Sequence[str]) -> Iterator[dict[str, InferredKind]]:
    """Changes of form that may mend a mismatch among the suspects, likeliest first.

    All names whose form is not firm become scalars. Then one suspect at a time becomes an array, a scalar, or the other
    sort of array. Last come the changes that overrule firm evidence or a hint.
    """
    guesses = {name: reader.guesses.names.get(name, NO_EVIDENCE) for name in suspects}

    def changed(name: str, form: Form) -> InferredKind:
        return reader.guesses.names.get(name, NO_EVIDENCE)._replace(form=form, firm=True)

    soft = [name for name, guess in reader.guesses.names.items() if guess.form != "scalar" and not guess.firm]
    scalars = [name for name, guess in guesses.items() if guess.form == "scalar" and not guess.firm]
    yield {name: changed(name, "scalar") for name in soft}
    for name in scalars:
        yield {name: changed(name, "matrix" if combine.is_capital(name) else "vector")}
    # An empty change is skipped by the caller, as tried already.
    for name in soft:
        yield {name: changed(name, "scalar")} if name in guesses else {}
    for name, guess in guesses.items():
        if guess.form != "scalar":
            yield {name: changed(name, "vector" if guess.form == "matrix" else "matrix")}
    for name, guess in guesses.items():
        if guess.varies and guess.form != "scalar" and not defaults.is_bold(name):
            yield {name: changed(name, "scalar")}  # such as a loss L, whatever the letter is elsewhere
        elif guess.form == "scalar" and name in reader.scope.hints and guess.kind is Kind.REAL:
            yield {name: changed(name, "matrix" if combine.is_capital(name) else "vector")}


def _settle(new_reader: Callable[[Guesses], Reader], read: Read[T], guesses: Guesses) -> Settled[T]:
    """Repeat passes until one neither changes a guess that it has used nor leaves a size open.

    A stale pass only improves the guesses, and its errors do not count. A pass with open sizes fixes them for the next.
    The choices of size that it made are carried over, since the last pass no longer meets them.
    """
    kept: dict[str, Choice] = {}
    for _ in range(_MOST_PASSES):
        reader = new_reader(guesses)
        try:
            result, errors = _pass(reader, read)
        except BadDeclaration:
            if not reader.stale:
                raise
        if reader.stale:
            guesses.sizes = {}
        elif reader.sizes.opened:
            guesses.sizes = guesses.sizes | _closed(reader)
            kept |= reader.choices
        else:
            reader.choices |= {key: choice for key, choice in kept.items() if key.startswith("size")}
            return Settled(reader, result, tuple(errors))
    return Settled(reader, None, (Unsupported("no defaults fit the undeclared names: declare them"),))


def _pass(reader: Reader, read: Read[T]) -> tuple[T | None, list[Error]]:
    """Read the declarations, the assumptions and the claim once. Returns the result, if any, and the errors.

    Declarations come first and in order, so that a long series of definitions does not recurse.
    """
    scope = reader.scope
    for name in scope.named:
        if isinstance(failure := attempt(reader.variable_of, name), Error):
            reader.failures[name] = failure
    written: list[Related | CompoundAssumption] = [*scope.assumptions, *scope.conditions]
    assumed = [attempt(stated.declare_laws, reader), *(attempt(assumptions.assume, reader, each) for each in written)]
    errors: list[Error] = [each for each in reader.failures.values() if isinstance(each, Misguessed)]
    errors += [each for each in assumed if isinstance(each, Error)]
    attempt(namesakes.link, reader)
    outcome = attempt(read, reader)
    if isinstance(unlinked := attempt(namesakes.link, reader), Implausible):  # now for the undeclared names
        errors.append(unlinked)
    if isinstance(unsettled := attempt(dependents.settle, reader), Error):
        errors.append(unsettled)
    if isinstance(outcome, Error):
        return None, [outcome, *errors]
    return outcome[0], [*outcome[1], *errors]


def _closed(reader: Reader) -> dict[str, Expr]:
    """A size for each open one. Those that nothing fixes are matters of reading."""
    sizes = reader.sizes
    for key in sorted(sizes.opened, key=lambda key: not key.startswith(OF_A_NAME)):
        if key not in sizes.solved:
            sizes.fix(key, _chosen_size(reader, _possible_sizes(reader, key)))
    return {key: sizes.value(symbol) for key, symbol in sizes.opened.items()}


def _possible_sizes(reader: Reader, key: str) -> list[Expr]:
    """The options for a size that nothing has fixed, likeliest first.

    A name gets a size of its own. A constant, such as `I`, gets one that a name already has.
    """
    sizes = reader.sizes
    symbols = [each.symbol for name, each in reader.variables.items() if name not in reader.definitions]
    axes = [sizes.value(size) for symbol in symbols for size in symbol.shape]
    used = [size for size in axes if size != ONE and free_names(size).isdisjoint(sizes.opened)]
    if key.startswith(OF_A_NAME) or not used:
        # By name, since a letter that has just become a size still has its old kind in this pass.
        taken = {size.name for size in used if isinstance(size, Symbol)}
        spare = [each for each in symbols if each.name not in taken and _is_spare(reader, each)]
        return list(dict.fromkeys((*sizes.likely(key), *spare, _fresh_size(reader))))
    return [ONE] if key.endswith("columns") else list(dict.fromkeys(used))


def _chosen_size(reader: Reader, options: Sequence[Expr]) -> Expr:
    """The size that this reading takes. An undeclared letter becomes a dimension."""
    names = [latex(option) for option in options]
    pick = (
        reader.choose(f"size {names}", *(f"the size {name}" for name in names), rival=True) if len(options) > 1 else 0
    )
    if isinstance(size := options[pick], Symbol) and not reader.is_declared(size.name) and not size.indices:
        return replace(defaults.dimension(reader, size.name), kind=Kind.DIMENSION)
    return size


def _is_spare(reader: Reader, symbol: Symbol) -> bool:
    """Whether it is a usual letter for a size, could be one, and does not count the members of a family."""
    if symbol.name not in indices.SIZE_LETTERS or symbol.shape != SCALAR or symbol.name in reader.varied:
        return False
    could_be_size = symbol.kind is Kind.DIMENSION or (symbol.kind is Kind.REAL and reader.is_guessed(symbol))
    ranges = (index.within for each in reader.variables.values() for index in each.family if index.within)
    return could_be_size and not any(depends_on(within, symbol) for within in ranges)


def _fresh_size(reader: Reader) -> Symbol:
    """A dimension whose letter has no other use."""
    taken = reader.variables.keys() | reader.scope.named.keys() | reader.scope.indices.keys() | reader.ever_bound
    taken |= {name for name, hint in reader.scope.hints.items() if hint.form != "scalar"}
    names = itertools.chain("nmpqr", (f"n_{{{number}}}" for number in itertools.count(10)))
    return Symbol(next(name for name in names if name not in taken and not reader.guess(name).bare), Kind.DIMENSION)
