"""Users' SymPy objects as LaTeX and declarations, so that they take the same way as everything else."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import sympy
from sympy.logic.boolalg import Boolean
from sympy.matrices.expressions.matexpr import MatrixElement

from eqcheck.symbolic.bridge.assumptions import KEPT_FACTS, as_read, refuse_lost_facts, refuse_special_function
from eqcheck.symbolic.bridge.lift import Lifting
from eqcheck.symbolic.bridge.lower import ASSUMPTIONS
from eqcheck.symbolic.declarations.scope import declare, lines_of
from eqcheck.symbolic.errors import Diagnostic, InputError, Unreadable, Unsupported
from eqcheck.symbolic.latex.markup import tokenize
from eqcheck.symbolic.latex.names import SLOT, canonical_name
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.tree import nodes as n
from eqcheck.symbolic.tree.walk import rewrite

_PREDICATES = {
    "symmetric": "symmetric",
    "positive_definite": "spd",
    "orthogonal": "orthogonal",
    "diagonal": "diagonal",
    "lower_triangular": "lower",
}
_SIGNS = {"zero": "= 0", "negative": "< 0", "nonpositive": r"\le 0"}
_FUNCTION_LETTERS = ("f", "g", "h")
_INDEX_LETTERS = "ijklmrstuv"
_MASK = n.Symbol("?")


class Translated(NamedTuple):
    text: str
    let: tuple[str, ...]
    over: tuple[str, ...]
    symbols: dict[str, Any]
    """The caller's symbols, `IndexedBase`s and functions, by the names that they have in a tree."""


def from_sympy(formula: object, let: object, over: object) -> Translated:
    """The formula, `let` and `over` as text. A name that `let` or `over` declares ignores its symbol's assumptions."""
    if isinstance(formula, bool) or formula is sympy.true or formula is sympy.false:
        message = f"Python or SymPy has already turned the claim into {formula}, so its sides are lost"
        raise Unreadable(Diagnostic(message, help="write sympy.Eq(left, right, evaluate=False)"))
    if not isinstance(formula, sympy.Basic | sympy.MatrixBase):
        raise InputError(f"a formula is a LaTeX string or a SymPy object, not {type(formula).__name__}")
    given, varied = _as_list(let), _as_list(over)
    objects = [sympy.sympify(item, strict=True) for item in (formula, *given, *varied) if not isinstance(item, str)]
    try:
        translation = _Translation(objects, given)
        text = translation.text(objects[0])
        over_lines = [line for item in varied for line in translation.variable(item)]
        let_lines = [line for item in given for line in translation.statement(item)]
        implied = translation.declarations(_declared_by([*let_lines, *over_lines]))
    except Unsupported as error:
        raise Unreadable(str(error)) from None
    except RecursionError:
        raise Unreadable("the SymPy object is nested too deeply") from None
    return Translated(text, (*implied, *let_lines), tuple(over_lines), translation.symbols())


def _as_list(given: object) -> list[Any]:
    """`let` or `over` as a list. A tuple such as `(x, 0, 1)` is one variable with its limits."""
    is_limits = (
        isinstance(given, tuple)
        and len(given) == 3
        and not all(isinstance(x, str | sympy.Symbol | tuple) for x in given)
    )
    items = list(given) if isinstance(given, list | tuple | set | frozenset) and not is_limits else [given]
    for item in items:
        if not isinstance(item, str | tuple | sympy.Basic):
            raise InputError(f"a declaration is a string or a SymPy object, not {type(item).__name__}")
    return sorted(items, key=str) if isinstance(given, set | frozenset) else items


def _predicated_facts(let: list[Any]) -> dict[Any, dict[str, bool]]:
    """What predicates such as `Q.positive(x)` add to the assumptions of scalars."""
    facts: dict[Any, dict[str, bool]] = {}
    for item in let:
        for part in sympy.And.make_args(item) if isinstance(item, Boolean) else ():
            if _is_about_a_scalar(part):
                facts.setdefault(part.arguments[0], {})[str(part.function.name)] = True
    return facts


def _is_about_a_scalar(item: Any) -> bool:
    if not isinstance(item, sympy.AppliedPredicate) or not isinstance(item.arguments[0], sympy.Symbol):
        return False
    return str(item.function.name) in KEPT_FACTS


def _declared_by(lines: list[str]) -> set[str]:
    r"""The names that these lines give a kind, a definition or a law. `\sigma^2` counts for `\sigma` too."""
    typed = [line for line in lines_of(lines) if re.search(r"[:=]|\\in\b|\\sim\b", line)]
    named = declare(typed).named
    return {form for name in named for form in (name, name.removesuffix("^2"))}


def _base(item: Any) -> Any:
    return item.base if isinstance(item, sympy.Indexed) else item.label if isinstance(item, sympy.Idx) else item


class _Translation:
    """Writes SymPy objects as LaTeX, with a distinct name for each symbol, and then declares the names that it used."""

    def __init__(self, objects: list[Any], let: list[Any]) -> None:
        """`objects` are all the SymPy objects of the call, with the formula first."""
        self._objects, self._facts = objects, _predicated_facts(let)
        self._declared_text = " ".join(item for item in let if isinstance(item, str))
        self._names: dict[Any, str] = {}
        self._symbols: dict[Any, None] = {}
        self._lifting = Lifting(self._symbol, self._function, self._known)
        self._counting_symbols = {symbol for size in self._sizes() for symbol in size.free_symbols}
        self._taken: set[str] = set()
        # The letters that the printer needs for itself, such as the I of an identity, are found by a first printing.
        trees = [self._tree(part) for item in objects[:1] for part in sympy.And.make_args(item)]
        masked = " ".join(latex(rewrite(tree, _masked)) for tree in trees)
        self._taken = {token.text for token in tokenize(masked) if token.kind == "letter"}
        self._names, self._symbols = {}, {}

    def _atoms(self, *types: type) -> list[Any]:
        return list(sympy.ordered({atom for item in self._objects for atom in item.atoms(*types)}))

    def _sizes(self) -> Iterator[Any]:
        """The expressions that must be whole: sizes of matrices, limits of sums, and indices."""
        for matrix in self._atoms(sympy.MatrixSymbol, sympy.Identity, sympy.ZeroMatrix, sympy.OneMatrix):
            yield from matrix.shape
        for fold in self._atoms(sympy.Sum, sympy.Product):
            yield from (end for limits in fold.limits for end in limits[1:])
        for member in self._atoms(sympy.Indexed):
            yield from (*member.indices, *(member.base.shape or ()))

    def _unique_name(self, key: Any, written: str, slots: int = 0) -> str:
        """The LaTeX name of a symbol or a function, followed by a slot for each of its indices.

        It is SymPy's own LaTeX, with tildes added while another has that name. A symbol x_1 beside a family or a
        matrix x gets a check mark, lest it be read as a member.
        """
        if key not in self._names:
            stem, _, label = _plain_name(written, has_slots=bool(slots)).partition("_")
            if label and _plain_name(written.partition("_")[0], has_slots=False) in self._subscripted_names():
                stem = rf"\check{{{stem}}}"
            subscript = f"_{label}" if label else ""
            while (name := canonical_name(stem + subscript)) in self._taken:
                stem = rf"\tilde{{{stem}}}"
            self._taken.add(name)
            self._names[key] = name
        return self._names[key] + (f"_{{{','.join(SLOT * slots)}}}" if slots else "")

    def _subscripted_names(self) -> set[str]:
        """The names of the families, and of the matrices whose entries are used."""
        names = [member.base.name for member in self._atoms(sympy.Indexed)]
        names += [matrix.name for entry in self._atoms(MatrixElement) for matrix in entry.atoms(sympy.MatrixSymbol)]
        return {_plain_name(name, has_slots=True) for name in names}

    def _function(self, function: Any) -> str:
        """The LaTeX name of an undefined function.

        Most names would be read as a factor or as a known function, so all but f, g, h and those that `let` declares
        become a subscript of f.
        """
        refuse_special_function(function)
        written = function.__name__
        is_declared = re.search(
            rf"(?<![A-Za-z]){re.escape(sympy.latex(sympy.Symbol(written)))}\s*[(:]", self._declared_text
        )
        if written not in _FUNCTION_LETTERS and not is_declared and function not in self._names:
            label = re.sub("[^A-Za-z0-9]", "", written)
            while (name := canonical_name(rf"f_{{\mathrm{{fn{label}}}}}")) in self._taken:
                label += "x"
            self._taken.add(name)
            self._names[function] = name
        return self._unique_name(function, written)

    def _as_read(self, item: Any) -> Any:
        return as_read(item, self._facts.get(item, {}))

    def _known(self, item: Any) -> Any:
        return sympy.Dummy(**ASSUMPTIONS[self._kind(item)])

    def symbols(self) -> dict[str, Any]:
        """The caller's objects, by the names that they have in a tree."""
        by_name = {name: key for key, name in self._names.items() if not isinstance(key, sympy.IndexedBase)}
        for item in list(self._symbols):
            by_name[self._symbol(item).name] = item.base if isinstance(item, sympy.Indexed) else item
        return by_name

    def _symbol(self, item: Any) -> n.Symbol:
        """The tree for a symbol, a family's member or a matrix. The item is noted, to be declared later."""
        base = _base(item)
        if not isinstance(item, sympy.MatrixSymbol) and not item.is_commutative:
            raise Unsupported(f"the symbol {item} does not commute: make it a MatrixSymbol")
        self._symbols[item] = None
        if isinstance(item, sympy.MatrixSymbol):
            rows, columns = map(self._lifting.lift, item.shape)
            return n.Symbol(self._unique_name(item, item.name), shape=(rows, columns))
        indices = tuple(map(self._lifting.lift, getattr(item, "indices", ())))
        return n.Symbol(self._unique_name(base, base.name, len(indices)), self._kind(item), indices=indices)

    def _kind(self, item: Any) -> n.Kind:
        """The narrowest kind that its assumptions allow, or else real.

        The size of a matrix is a dimension. So is an index or the limit of a sum that is not declared whole, unless it
        is declared nonnegative: then it is natural.
        """
        read = self._as_read(item)
        for kind, facts in ASSUMPTIONS.items():
            if all(getattr(read, f"is_{fact}") for fact in facts):
                is_size = any(item in matrix.shape for matrix in self._atoms(sympy.MatrixSymbol))
                if item in self._counting_symbols and (is_size or kind not in n.DISCRETE):
                    return n.Kind.NATURAL if kind is n.Kind.NONNEGATIVE and not is_size else n.Kind.DIMENSION
                return kind
        return n.Kind.DIMENSION if item in self._counting_symbols else n.Kind.REAL

    def _tree(self, item: Any) -> n.Expr | n.Relation:
        return self._lifting.relation(item) if isinstance(item, sympy.Rel) else self._lifting.lift(item)

    def text(self, item: Any) -> str:
        """Several relations, joined by `And`, are the rows of one display."""
        return r" \\ ".join(latex(self._tree(part)) for part in sympy.ordered(sympy.And.make_args(item)))

    def variable(self, item: Any) -> list[str]:
        """The lines for an entry of `over`: text, a symbol, or a tuple (symbol, lower, upper)."""
        if isinstance(item, str):
            return [item]
        if not isinstance(item, tuple):
            return [self.text(item)]
        if len(item) != 3 or not isinstance(item[0], sympy.Symbol):
            raise InputError("a variable with limits is (symbol, lower, upper)")
        name, lower, upper = (self.text(sympy.sympify(part, strict=True)) for part in item)
        if not item[0].is_integer:
            return [f"{name}: interval({lower}, {upper})"]
        bounds = [rf"{name} \{sign} {end}" for sign, end in (("ge", lower), ("le", upper)) if r"\infty" not in end]
        return [f"{name}: integer", *bounds]

    def statement(self, item: Any) -> list[str]:
        """The lines for an entry of `let`: text, a relation, or a predicate such as `Q.symmetric(A)`."""
        if isinstance(item, str):
            return [item]
        if item is sympy.true or _is_about_a_scalar(item):
            return []
        if isinstance(item, sympy.And):
            return [line for part in sympy.ordered(item.args) for line in self.statement(part)]
        if isinstance(item, sympy.Eq) and isinstance(item.lhs, sympy.Symbol) and self._is_restricted(item.lhs):
            # As a definition, it would replace the symbol's assumptions.
            return [f"{self.text(item.lhs - item.rhs)} = 0"]
        if not isinstance(item, sympy.AppliedPredicate):
            return [latex(self._lifting.relation(item))]
        (subject, *_), predicate = item.arguments, str(item.function.name)
        if isinstance(subject, sympy.MatrixSymbol) and predicate in _PREDICATES:
            return [f"{self.text(subject)}: {_PREDICATES[predicate]}({self.text(subject.rows)})"]
        raise InputError(f"the assumption {item} is not understood: write it as a declaration")

    def _is_restricted(self, symbol: Any) -> bool:
        return bool(self._as_read(symbol).assumptions0 != sympy.Dummy(real=True).assumptions0)

    def declarations(self, declared: set[str]) -> list[str]:
        """The declarations that the symbols' assumptions amount to, except for bound indices and `declared` names.

        Writing one may bring in more symbols, such as the size of a matrix, so it repeats until there are no new ones.
        """
        done = {limits[0] for fold in self._atoms(sympy.Sum, sympy.Product) for limits in fold.limits}
        done -= {symbol for each in self._objects for symbol in each.free_symbols}
        lines = []
        while unseen := [item for item in self._symbols if item not in done]:
            done.update(unseen)
            for item in unseen:
                symbol = self._symbol(item)
                if symbol.name not in declared:
                    lines += self._declaration(item, symbol)
        return list(dict.fromkeys(lines))

    def _declaration(self, item: Any, symbol: n.Symbol) -> list[str]:
        """The lines for one symbol: its kind, and relations for what no kind says, as that it is negative or even."""
        if isinstance(item, sympy.MatrixSymbol):
            return [f"{symbol.name}: matrix({', '.join(map(latex, symbol.shape))})"]
        read, clause = self._as_read(item), ""
        refuse_lost_facts(item, read)
        if isinstance(item, sympy.Indexed):
            letters = _unused_letters(self._taken)
            indices = tuple(n.Symbol(next(letters)) for _ in item.indices)
            ranges = (self._range(item.base, place) for place in range(len(indices)))
            clause = " for " + ", ".join(f"{index.name} in {ends}" for index, ends in zip(indices, ranges, strict=True))
            symbol = replace(symbol, indices=indices)
        name = latex(symbol)
        lines = [f"{name}: {symbol.kind.value}{clause}"]
        # Only the first sign that holds, which is the strongest.
        lines += [f"{name} {sign}{clause}" for fact, sign in _SIGNS.items() if getattr(read, f"is_{fact}")][:1]
        if read.is_zero is False and not (read.is_positive or read.is_negative or read.is_odd):
            # Unless another line implies it.
            lines.append(rf"{name} \ne 0{clause}")
        if read.is_even or read.is_odd:
            lines.append(f"(-1)^{{{name}}} = {1 if read.is_even else -1}{clause}")
        if read.is_imaginary:
            lines.append(rf"\operatorname{{Re}}({name}) = 0{clause}")
        if isinstance(item, sympy.Idx) and item.lower is not None:
            ends = (("ge", item.lower), ("le", item.upper))
            lines += [rf"{name} \{sign} {self.text(end)}" for sign, end in ends if not end.is_infinite]
        return lines

    def _range(self, base: Any, place: int) -> str:
        """The range of one index of an `IndexedBase`, such as "1..n".

        It follows from the shape, if there is one. Otherwise it reaches from the least to the greatest value that the
        index is given. Where SymPy cannot order those, it starts at 0 or ends at their sum.
        """
        if base.shape is not None:
            return f"0..{self.text(base.shape[place] - 1)}"
        limits = [limit for fold in self._atoms(sympy.Sum, sympy.Product) for limit in fold.limits]
        values = {member.indices[place] for member in self._atoms(sympy.Indexed) if member.base == base}
        for _ in limits:  # A limit may hold the index of another sum, so this is repeated.
            values = {end for value in values for end in _at_ends(value, limits)}
        # For the comparison, each symbol is taken to be at least 1, as a size is.
        at_least_one = {symbol: sympy.Dummy(nonnegative=True) + 1 for value in values for symbol in value.free_symbols}
        ordered = list(sympy.ordered(values))

        def outermost(sign: int) -> list[Any]:
            return [
                a
                for a in ordered
                if all((sign * (a - b)).subs(at_least_one).is_extended_nonnegative or a == b for b in ordered)
            ]

        least, greatest = outermost(-1), outermost(1)
        return (
            f"{self.text(least[0] if least else sympy.S.Zero)}..{self.text(greatest[0] if greatest else sum(ordered))}"
        )


def _at_ends(index: Any, limits: list[Any]) -> list[Any]:
    """The index at each limit of each sum whose variable it uses, or the index itself if there is none."""
    ends = [index.subs(variable, end) for variable, *both in limits if index.has(variable) for end in both]
    return ends or [index]


def _unused_letters(taken: Iterable[str]) -> Iterator[str]:
    yield from (letter for letter in _INDEX_LETTERS if letter not in taken)
    raise Unsupported("there are too many indices")


def _masked(expr: n.Expr) -> n.Expr:
    """The node without its name, so that printing shows only the letters that the printer adds."""
    if isinstance(expr, n.Symbol):
        return replace(_MASK, shape=expr.shape)
    return replace(expr, name="?") if isinstance(expr, n.Apply) else expr


def _plain_name(written: str, has_slots: bool) -> str:
    r"""SymPy's LaTeX for a name if that is safe, and otherwise its letters in `\mathrm`.

    A name with a superscript could be read as a power, and a family's subscript is for its indices.
    """
    try:
        name = canonical_name(sympy.latex(sympy.Symbol(written)))
    except Unreadable:
        name = "^"
    if not set(name) & set("^'#_" if has_slots else "^'#"):
        return name
    letters = re.sub("[^A-Za-z0-9]", "", written)
    return rf"\mathrm{{{letters if letters[:1].isalpha() and len(letters) > 1 else 'sym' + letters}}}"
