"""The state of one pass over a claim and the declarations that it uses."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.declarations.scope import FamilySpelling, Form, Scope
from eqcheck.symbolic.declarations.syntax import as_bad, bad
from eqcheck.symbolic.doubts import Code, Doubt
from eqcheck.symbolic.errors import Diagnostic, Error, IllFormed, Note, Span, Unreadable, Unsupported
from eqcheck.symbolic.latex.names import Spelling
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.latex.surface import Item, Items, span_of, text_of
from eqcheck.symbolic.meaning.open_sizes import OpenSizes
from eqcheck.symbolic.meaning.unfold import Definition, Unfolder
from eqcheck.symbolic.problem import Assumption, Variable
from eqcheck.symbolic.tree.nodes import SCALAR, Apply, Entry, Expectation, Expr, Kind, Range, Relation, Shape, Symbol
from eqcheck.symbolic.tree.shapes import shape
from eqcheck.symbolic.tree.walk import free_symbols, has_complex_parts, subtrees

DIFFERENTIAL = Symbol(r"\mathrm{d}")
"""A differential is read as a derivative by this."""
VALUE = "()"
"""It ends the name under which the guesses about an unknown function's value are kept."""
_DEEPEST_DEFINITION = 25
"""How many declarations may be open at once, each waiting for a later one. Python's stack sets the limit."""
_REREADS = 6
"""A pass may read so many factors for each character of the claim and its declarations."""
_LONGEST_QUOTE = 60
_COST_OF_A_FACTOR = 110
"""In microseconds, as measured on real papers."""


class InferredKind(NamedTuple):
    """What the uses of an undeclared name say about it."""

    form: Form = "scalar"
    firm: bool = False
    """Whether the form may no longer change."""
    kind: Kind = Kind.REAL
    random: bool = False
    is_index: bool = False
    bare: bool = False
    """It occurs without a bracket after it, so it is no function."""
    called: bool = False
    """It occurs as `f(x)`, so it is no factor."""
    of_scalars: bool = False
    """It is a function that is applied to a scalar."""
    varies: bool = False
    """It is differentiated as it stands, so it depends on something."""


NO_EVIDENCE = InferredKind()


@dataclass
class Guesses:
    """What one pass hands to the next."""

    names: dict[str, InferredKind] = field(default_factory=dict)
    families: list[FamilySpelling] = field(default_factory=list)
    sizes: dict[str, Expr] = field(default_factory=dict)

    @staticmethod
    def from_hints(scope: Scope) -> Guesses:
        """The guesses to start from: what the rest of a document suggests for the undeclared names."""
        hints = ((name, hint) for name, hint in scope.hints.items() if name not in scope.named)
        return Guesses(
            {name: InferredKind(hint.form or "scalar", hint.form is not None, hint.kind) for name, hint in hints}
        )


@dataclass(frozen=True)
class Choice:
    """A piece of notation with several plausible readings, likeliest first."""

    options: tuple[str, ...]
    close: bool = False
    """No convention favours the first."""
    rival: bool = False
    """The first is our convention, but other authors hold to the others."""

    @property
    def cost(self) -> int:
        """Of any option but the first. A reading cannot confirm a claim that fails under a cheaper one."""
        return 0 if self.close or self.rival else 1


@dataclass
class Binding:
    """An index or a bound variable. An index without a range takes that of the first family that it indexes."""

    symbol: Symbol
    within: Range | Symbol | None = None


class Misguessed(Unsupported):
    """Shapes that disagree under the defaults, so that other defaults are worth a try."""

    def __init__(self, message: str, suspects: tuple[str, ...]) -> None:
        super().__init__(message)
        self.suspects = suspects


class Implausible(Unsupported):
    """A reading that the rest of the claim rules out."""


class Cursor:
    """A place in a row of surface items. Reading moves `position` forward, and may rewrite the `items` ahead."""

    def __init__(self, items: Sequence[Item]) -> None:
        self.items, self.position = tuple(items), 0

    def peek(self, ahead: int = 0) -> Item | None:
        place = self.position + ahead
        return self.items[place] if place < len(self.items) else None

    def at(self, *texts: str) -> bool:
        return text_of(self.peek()) in texts

    def take(self, count: int = 1) -> Item:
        """Move past `count` items, and return the last of them."""
        self.position += count
        return self.items[self.position - 1]

    def rest(self) -> Items:
        return self.items[self.position :]

    def since(self, start: int) -> Span:
        """The span of the items from `start` up to the cursor."""
        return span_of((self.items[start], self.items[self.position - 1]))


class Reader(ABC):
    """All that one pass knows so far. Every function of the grammar takes it as its first argument.

    The abstract methods are the only way for a module to call into a higher layer. `grammar` binds them.
    """

    def __init__(
        self, scope: Scope, source: str, picks: Mapping[str, int], deadline: Deadline, guesses: Guesses
    ) -> None:
        self.scope, self.source, self.guesses = scope, source, guesses
        self.picks = picks
        """The option to take at each choice, by its key. Any other choice takes its first."""
        self.claim = source
        """`source` changes while a declaration is read, and this does not."""
        self.deadline = deadline
        self._allowance = _REREADS * (len(source) + sum(len(each.source) for each in scope.declarations))
        self.stale = False
        """A guess changed after it was used, so this pass only gathers evidence for the next."""
        self.sizes = OpenSizes(guesses.sizes)
        self.choices: dict[str, Choice] = {}
        """The ambiguities that this pass has met."""
        self._fallbacks: dict[str, Choice] = {}
        """Those that count only if some shapes disagree."""
        self.bound: dict[str, Binding] = {}
        """The variables of the sums, integrals and other binders around the place that is being read."""
        self.ever_bound: set[str] = set()
        self.free_indices: dict[str, Binding] = {}
        """The indices that nothing binds, such as the i of `y_i = x_i`."""
        self.variables: dict[str, Variable] = {}
        self.definitions: dict[str, Definition] = {}
        self.members: dict[str, Symbol | Entry] = {}
        """The names that stand for one member of a family, or for one entry."""
        self.dependents: dict[str, tuple[Expr, ...]] = {}
        """The names that are functions of these variables, although they are written without them."""
        self.inferred: dict[str, list[Expr]] = {}
        """The same where only a derivative or a dot says so."""
        self.undeclared_dependence: dict[str, Doubt] = {}
        """For each inferred name, the doubt of every claim that uses it."""
        self.called: dict[str, tuple[Expr, ...]] = {}
        """The first plain arguments of each unknown function, which are those of its bare name."""
        self.rates: dict[str, Symbol] = {}
        r"""For a name such as `\dot{x}`, what it is the rate of."""
        self.moved: set[str] = set()
        """The variables that take other values somewhere, as under an integral."""
        self.varied: set[str] = set()
        """The variables of derivatives, which are no sizes."""
        self.scaled: dict[str, bool] = {}
        """The names that an expansion is about, and whether each grows."""
        self.centres: dict[str, Expr] = {}
        """The limit of each of those names that goes neither to 0 nor to infinity."""
        self.resolve: Callable[[Expr], Expr] | None = None
        """Once the pass is over, it writes out how the dependent names depend."""
        self._unfolder = Unfolder(self.definitions, {})
        self.namesakes: dict[tuple[str, str], bool] = {}
        """For a name `y` and a family `y_i`, whether one was defined by the other."""
        self.failures: dict[str, Error] = {}
        """The declared names whose declarations could not be read. Each use raises the error again."""
        self.resolving: list[str] = []
        """The declarations that are being read, innermost last. It is empty in the claim itself."""
        self.assumptions: list[Assumption] = []
        self.stated: list[Relation] = []
        """Those of the assumptions that are written out, unlike what a law or a kind implies."""
        self.doubts: list[Doubt] = []
        """Why a counterexample would not count against the author."""
        self.assumed_doubts: list[Doubt] = []
        """The doubts that come from assumptions, and so concern every step."""
        self.obstacles: list[str] = []
        """Why a part has a shape but no value. The pass goes on, and the steps that use the part are refused."""
        self.notes: list[str] = []
        """What was assumed, in words for the report."""
        self.integrated: list[str] = []
        """The variables of the integrals read so far, in order."""
        self.measures: set[str] = set()
        """The subscripts of means that name no random variable. Two different ones cannot be checked."""
        self.averaged: list[Expr] = []
        """The bodies of the means read so far. A mean of a constant leaves no node behind to find them by."""
        self.has_plain_ones = False
        """Whether a plain 1 has stood for a vector of ones, as in `1^T x`."""
        self.if_not_bare: set[str] = set()
        """The names that this pass read as it did only because they had not occurred without a bracket."""
        self._consulted: set[str] = set()
        """The names whose guess this pass has relied on."""

    @abstractmethod
    def factor(self, cursor: Cursor) -> Expr:
        """Read one factor of any notation, and move the cursor past it."""

    @abstractmethod
    def variable_of(self, name: str) -> Variable:
        """The variable of a declared name. Its declaration is read on first use."""

    @abstractmethod
    def is_known(self, spelled: Spelling) -> bool:
        """Whether a binder or a declaration speaks of the name, or of the family or array that it is a part of."""

    def spend(self, span: Span) -> None:
        """Charge for one factor, and raise `Unreadable` once the allowance is used up.

        Looking ahead reads some factors twice, which nested operators could make exponential.
        """
        self.deadline.check(_COST_OF_A_FACTOR)
        self._allowance -= 1
        if self._allowance < 0:
            self.choices.clear()
            raise self.unreadable("too many operators are nested without brackets", span)

    def choose(self, key: str, *options: str, close: bool = False, rival: bool = False) -> int:
        """Record an ambiguity, and return the place of the option that this reading takes.

        The options are words for the report, likeliest first. Choices with one key go the same way throughout a claim.
        `Choice` explains `close` and `rival`.
        """
        self.choices[key] = Choice(options, close, rival)
        return min(self.picks.get(key, 0), len(options) - 1)

    def reads_as(
        self, key: str, option: str, otherwise: str, *, is_likelier: bool, close: bool = False, rival: bool = False
    ) -> bool:
        """Whether this reading takes `option`, in a choice of two whose order depends on the context."""
        if is_likelier:
            return self.choose(key, option, otherwise, close=close, rival=rival) == 0
        return self.choose(key, otherwise, option, close=close, rival=rival) == 1

    def falls_back(self, key: str, usual: str, otherwise: str) -> bool:
        """Whether this reading takes `otherwise`, which is only tried if shapes disagree later in the usual reading.

        So it cannot excuse a claim that makes sense and is false.
        """
        if self.picks.get(key):
            return bool(self.choose(key, usual, otherwise))
        self._fallbacks[key] = Choice((usual, otherwise))
        return False

    def doubt(self, code: Code, message: str, span: Span | None = None, remedy: str = "") -> None:
        self.doubts.append(Doubt(code, message, span=span, remedy=remedy))

    @property
    def conventions(self) -> tuple[str, ...]:
        """Where this reading departs from the likeliest."""
        picked = ((choice.options, self.picks.get(key, 0)) for key, choice in self.choices.items())
        return tuple(options[pick] for options, pick in picked if 0 < pick < len(options))

    def guess(self, name: str) -> InferredKind:
        """What is inferred of an undeclared name so far. If that changes later in the pass, the pass is stale."""
        self._consulted.add(name)
        guess = self.guesses.names.get(name, NO_EVIDENCE)
        if guess.random and guess.form == "matrix":
            # A random capital is a scalar unless it must be a vector, and seldom a matrix.
            return guess._replace(form="vector" if guess.firm else "scalar")
        return guess

    def suggest(self, name: str, **evidence: Form | Kind | bool) -> None:
        """Add evidence about an undeclared name, as fields of `InferredKind`.

        A firm form stays, and a vector or a matrix gives way only to firm evidence. A dimension stays one, and a kind
        that the document hints at gives way only to a dimension.
        """
        old = self.guesses.names.get(name, NO_EVIDENCE)
        if old.firm or (old.form != "scalar" and not evidence.get("firm")):
            evidence.pop("form", None)
        is_hinted = name in self.scope.hints and old.kind is not Kind.REAL
        if old.kind is Kind.DIMENSION or (is_hinted and evidence.get("kind") is not Kind.DIMENSION):
            evidence.pop("kind", None)
        new = self.guesses.names[name] = old._replace(**evidence)  # type: ignore[arg-type]
        self.stale |= name in self._consulted and new._replace(firm=old.firm) != old

    def note_bare(self, name: str) -> None:
        """A name without a bracket after it is no function. That is news only if it was taken for one."""
        if not (old := self.guesses.names.get(name, NO_EVIDENCE)).bare:
            self.guesses.names[name] = old._replace(bare=True)
            self.stale |= name in self.if_not_bare

    def is_declared(self, name: str) -> bool:
        """Whether the name is bound here, is declared, or has a declared square."""
        return name in self.bound or name in self.scope.named or f"{name}^2" in self.scope.named

    def is_guessed(self, expr: Expr) -> bool:
        """Whether it is a free name that has its default because nobody declared it."""
        variable = self.variables.get(expr.name) if isinstance(expr, Symbol) else None
        return variable is not None and variable.guessed and variable.symbol.name not in self.bound

    def guessed_in(self, *exprs: Expr) -> list[Symbol]:
        return [symbol for expr in exprs for symbol in free_symbols(self.unfold(expr)) if self.is_guessed(symbol)]

    def unfold(self, expr: Expr) -> Expr:
        """The tree with each defined name replaced by its value."""
        unfolded = self._unfolder.visit(expr)
        return unfolded if self.resolve is None else self.resolve(unfolded)

    def define(self, name: str, definition: Definition) -> None:
        """Give a value to a name that may already have been used."""
        self.definitions[name] = definition
        self._unfolder = Unfolder(self.definitions, {})

    def set_free(self, name: str) -> None:
        """Forget a definition, so that its name can be varied."""
        self.definitions.pop(name, None)
        self._unfolder = Unfolder(self.definitions, {})

    def shape(self, expr: Expr) -> Shape:
        """The shape, with the open sizes that are solved put in."""
        return self.sizes.known(shape(expr))

    def is_scalar(self, expr: Expr) -> bool:
        return self.shape(expr) == SCALAR

    def is_complex(self, expr: Expr) -> bool:
        return has_complex_parts(self.unfold(expr))

    @contextmanager
    def binding(self, *bindings: Binding) -> Iterator[None]:
        """Bind these variables within the block."""
        outer = self.bound
        self.moved.update(each.symbol.name for each in bindings)
        self.bound = outer | {each.symbol.name: each for each in bindings}
        self.ever_bound.update(self.bound)
        try:
            yield
        finally:
            self.bound = outer

    @contextmanager
    def in_declaration(self, source: str, name: str) -> Iterator[None]:
        """Read a declaration in the middle of something else. What is wrong in it is a bad declaration."""
        if name in self.resolving:
            raise bad(f"{name} is defined in terms of itself", source)
        if len(self.resolving) > _DEEPEST_DEFINITION:
            raise bad(f"it uses later definitions more than {_DEEPEST_DEFINITION} deep", source, help="put them first")
        outer = self.source, self.bound
        self.source, self.bound = source, {}
        self.resolving.append(name)
        try:
            yield
        except (Unreadable, IllFormed) as error:
            raise as_bad(error.diagnostic, source) from None
        finally:
            self.source, self.bound = outer
            self.resolving.pop()

    def quoted(self, span: Span | None) -> str:
        """The author's text in backticks, for a message."""
        return "`" + " ".join(self.source[span.start : span.end].split()) + "`" if span else "this"

    def unreadable(self, message: str, span: Span | None, help: str = "") -> Unreadable:
        return Unreadable(Diagnostic(message, span, help=help, source=self.source))

    def mismatch(self, message: str, span: Span | None, *parts: Expr, help: str = "") -> None:
        """Raise the error for shapes that disagree. On a stale pass it returns, since the next may do better.

        The error is `Misguessed` if a default has a part in it, and the author's `IllFormed` only if nothing else can
        explain it. `parts` are the trees that disagree. The options that `falls_back` has held back become readings.
        """
        if self.stale:
            return
        self.choices |= self._fallbacks
        nodes = list(subtrees(*map(self.unfold, parts)))
        if DIFFERENTIAL in nodes and not self.guessed_in(*parts):
            raise Unsupported(f"the differentials in {self.quoted(span)} may be measures")
        # The shape of an unknown function's value is a guess, unless its signature gives it.
        unknown = [node.name for node in nodes if isinstance(node, Apply) and not self._has_signature(node.name)]
        # The shape of an undeclared variable of integration is a guess too.
        names = dict.fromkeys(symbol.name for part in parts for symbol in free_symbols(self.unfold(part)))
        means = (node for node in subtrees(*map(self.unfold, parts)) if isinstance(node, Expectation))
        names |= dict.fromkeys(symbol.name for mean in means for symbol in mean.variables)
        suspects = tuple(name for name in names if name in self.variables and self.variables[name].guessed)
        if suspects or unknown:
            wanted = ", ".join(latex(self.variables[name].symbol) for name in suspects) or unknown[0]
            raise Misguessed(
                f"no default shape fits {self.quoted(span)}: declare {wanted}",
                (*suspects, *(name + VALUE for name in unknown)),
            )
        if tie := self.scope.tie_between_sizes:
            raise Unsupported(f"the shapes in {self.quoted(span)} may agree by `{tie}`: write that as `size = formula`")
        notes = [Note(part.span or span or Span(0, 0), self._described(part)) for part in parts]
        raise IllFormed(Diagnostic(message, span, tuple(notes), help, self.source))

    def _has_signature(self, name: str) -> bool:
        return name in self.scope.signatures and self.scope.signatures[name].value is not None

    def _described(self, part: Expr) -> str:
        rows, columns = self.shape(part)
        name = self.quoted(part.span) if part.span else f"`{latex(part)}`"
        name = name if len(name) < _LONGEST_QUOTE else "this"
        return f"{name} is " + ("a scalar" if (rows, columns) == SCALAR else f"{latex(rows)} x {latex(columns)}")
