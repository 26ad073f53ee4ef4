"""The point that a user's `at` describes: exact values, the sizes that follow from them, and every check."""

from __future__ import annotations

import math
import numbers
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

from eqcheck.numeric.admissible import differences, meets_assumption, meets_declaration
from eqcheck.numeric.evaluation import NUMBERS, Evaluator, Undefined
from eqcheck.numeric.evaluation.relations import surely_nonzero
from eqcheck.numeric.point import Datum, Family, Key, Pattern, Patterns, Point, Rows, Scalar, base_name, index_datum
from eqcheck.numeric.precision import ball_precision
from eqcheck.symbolic.errors import InputError
from eqcheck.symbolic.problem import Assumption, Givens, Variable
from eqcheck.symbolic.tree.nodes import SCALAR, Expr, Kind, Number, Range, Symbol
from eqcheck.symbolic.tree.walk import free_symbols, substitute

_BITS = 256
_NUMBER = re.compile(r"[-+]?(\d+/0*[1-9]\d*|(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,4})?)", re.ASCII)


def point_from(at: Mapping[str, Any] | None, givens: Givens) -> Point:
    """The exact point that `at` gives for the variables. Names that the problem does not use are ignored.

    A float stands for the decimal that it prints as. Raises `InputError` for a value that is missing, malformed or
    against its declaration.
    """
    if at is not None and not isinstance(at, Mapping):
        raise InputError(f"`at` maps names to values, so it cannot be a {type(at).__name__}")
    reader = _Reader(at or {}, givens)
    with ball_precision(_BITS):
        point = reader.read()
        scope = Evaluator(NUMBERS, point)
        for variable in givens.variables:
            if not meets_declaration(scope, variable):
                raise InputError(f"the value of {base_name(variable.symbol.name)} is not {_declaration_text(variable)}")
        for assumption in givens.assumptions:
            if not _passes_assumption(scope, assumption):
                raise InputError(f"the values do not meet the assumption {_latex(assumption.relation)}")
    return point


def _passes_assumption(scope: Evaluator, assumption: Assumption) -> bool:
    """An inequality must surely hold. An equation need only not surely fail, as balls cannot show equality."""
    if assumption.relation.operator != "=":
        return meets_assumption(scope, assumption)
    try:
        return not any(map(surely_nonzero, differences(scope, assumption)))
    except Undefined:
        return False


def _latex(node: Any) -> str:
    from eqcheck.symbolic.latex.printer import latex

    return latex(node)


def _declaration_text(variable: Variable) -> str:
    """Such as "as declared: real, n by 1", for an error message."""
    symbol, within = variable.symbol, variable.within
    text = f"as declared: {symbol.kind.value}"
    if symbol.shape != SCALAR:
        text += f", {_latex(symbol.shape[0])} by {_latex(symbol.shape[1])}"
    if isinstance(within, Range):
        text += f", from {_latex(within.lower)} to {_latex(within.upper)}"
    return text + (f", in {_latex(within)}" if isinstance(within, Symbol) else "")


def _without_braces(name: str) -> str:
    return re.sub(r"[{}\s]", "", name)


def _canonical(name: str) -> str:
    """The spelling under which a key of `at` is looked up."""
    from eqcheck.symbolic.latex.names import canonical_name

    try:
        return _without_braces(canonical_name(name))
    except InputError:
        return _without_braces(name)


def exact_number(raw: Any, name: str) -> Fraction:
    """A Python or NumPy number, or text such as "3/2", as a fraction. `name` is for the message of an `InputError`."""
    if isinstance(raw, numbers.Rational):
        return Fraction(int(raw.numerator), int(raw.denominator))
    if isinstance(raw, numbers.Real | Decimal) and not math.isfinite(raw):
        raise InputError(f"the value of {name} is not finite")
    if isinstance(raw, str | numbers.Real | Decimal) and _NUMBER.fullmatch(text := str(raw).strip()):
        return Fraction(Decimal(text)) if "/" not in text else Fraction(*(int(Decimal(x)) for x in text.split("/")))
    raise InputError(f"the value of {name} must be a number such as 2, 0.1 or 3/2, not {str(raw)[:40]!r}")


def _as_list(raw: Any) -> list[Any] | None:
    """The items of a sequence or an array, or None for anything else."""
    raw = raw.tolist() if hasattr(raw, "tolist") else raw
    return list(raw) if isinstance(raw, Sequence) and not isinstance(raw, str) else None


def exact_rows(raw: Any, name: str, as_row: bool = False) -> Rows:
    """A number, a list or a list of rows as a matrix of fractions. A flat list is a column, unless `as_row`."""
    items = _as_list(raw)
    rows = [[raw]] if items is None else [[item] if (row := _as_list(item)) is None else row for item in items]
    if not rows or not rows[0] or any(len(row) != len(rows[0]) for row in rows):
        raise InputError(f"the value of {name} must have entries, and rows of one length")
    if as_row and len(rows[0]) == 1:
        rows = [[row[0] for row in rows]]
    return tuple(tuple(exact_number(entry, name) for entry in row) for row in rows)


class _Reader:
    """Turns the values of `at` into a `Point`. A size that is missing is filled in by the first value that shows it."""

    def __init__(self, at: Mapping[str, Any], givens: Givens) -> None:
        self.givens = givens
        self.at = {_canonical(str(name)): raw for name, raw in at.items()}
        self.values: dict[str, Datum] = {}
        self.sizes: dict[str, dict[Key, Scalar | Rows]] = {}
        """For each family of sizes, such as n_i, the members that have been inferred so far."""

    def read(self) -> Point:
        """The point. Where values are missing, the error names a size only if nothing else is missing."""
        for variable in self.givens.variables:
            if (raw := self._given_for(variable.symbol.name)) is not None:
                self.values[variable.symbol.name] = self._read_datum(variable, raw)
        missing = [variable for variable in self.givens.variables if variable.symbol.name not in self.values]
        reported = [variable for variable in missing if variable.symbol.kind is not Kind.DIMENSION] or missing
        if reported:
            raise InputError(f"no value is given for {', '.join(base_name(v.symbol.name) for v in reported)}")
        return Point(self.values)

    def _given_for(self, name: str) -> Any:
        r"""What `at` holds for the variable, or None.

        A family may be given as `y` or as `y_i`, unless another variable has that name. A variable `\sigma^2` may be
        given through `\sigma`.
        """
        variable = self.givens.by_name[name]
        spellings = [name] if not variable.family else [base_name(name), name]
        if variable.family:
            indexed = name
            for index in variable.family:
                indexed = indexed.replace("#", index.symbol.name, 1)
            spellings += [indexed, indexed.replace(",", "")]
        for spelling in map(_without_braces, spellings):
            if spelling in self.at and not (variable.family and spelling in map(_without_braces, self.givens.by_name)):
                return self.at[spelling]
        if name.endswith("^2") and (root := self.at.get(_without_braces(name[:-2]))) is not None:
            return exact_number(root, name[:-2]) ** 2
        return None

    def _read_datum(self, variable: Variable, raw: Any) -> Datum:
        """The exact value of one variable: a set of patterns, a family, or a single scalar or matrix."""
        symbol = variable.symbol
        name = base_name(symbol.name)
        if symbol.kind is Kind.PATTERNS:
            rows = exact_rows(raw, name)
            self._infer_size(symbol.shape[0], len(rows[0]), {})
            if any(bit not in (0, 1) for row in rows for bit in row):
                raise InputError(f"the patterns in {name} must be lists of 0 and 1")
            return Patterns(tuple(tuple(int(bit == 1) for bit in row) for row in rows))
        members: dict[Key, Scalar | Rows] = {}
        self._read_members(variable, raw, {}, members)
        return Family(members) if variable.family else members[()]

    def _read_members(
        self, variable: Variable, raw: Any, indices: dict[str, int | Pattern], members: dict[Key, Scalar | Rows]
    ) -> None:
        """Adds to `members` what the nested list `raw` holds. Each level of the list is one index of the family.

        `indices` has the values of the outer indices, which lead to `raw`.
        """
        symbol, name = variable.symbol, base_name(variable.symbol.name)
        if len(indices) == len(variable.family):
            members[tuple(indices.values())] = self._read_member(symbol, name, raw, indices)
            return
        index, items = variable.family[len(indices)], _as_list(raw)
        if items is None or index.within is None:
            raise InputError(f"{name} is a family, so its value must be a list")
        if isinstance(index.within, Range):
            self._infer_size(index.within.upper - index.within.lower + 1, len(items), indices)
        self._require_values(index.within, name, indices)
        keys = self._scope(indices).members(index.within)
        if len(keys) != len(items):
            raise InputError(f"{name} needs {len(keys)} members, and has {len(items)}")
        for key, item in zip(keys, items, strict=True):
            self._read_members(variable, item, {**indices, index.symbol.name: key}, members)

    def _read_member(self, symbol: Symbol, name: str, raw: Any, indices: dict[str, int | Pattern]) -> Scalar | Rows:
        if symbol.shape == SCALAR and _as_list(raw) is None:
            return exact_number(raw.item() if hasattr(raw, "item") else raw, name)
        rows = exact_rows(raw, name, as_row=symbol.shape[0] == SCALAR[0])
        self._infer_size(symbol.shape[0], len(rows), indices)
        self._infer_size(symbol.shape[1], len(rows[0]), indices)
        return rows[0][0] if symbol.shape == SCALAR and len(rows) == 1 == len(rows[0]) else rows

    def _scope(self, indices: dict[str, int | Pattern]) -> Evaluator:
        bound = {name: index_datum(key) for name, key in indices.items()}
        return Evaluator(NUMBERS, Point({**self.values, **bound}))

    def _missing_symbols(self, node: Expr | Range, indices: dict[str, int | Pattern]) -> list[Symbol]:
        """The symbols of `node` that have no value yet."""

        def known(symbol: Symbol) -> bool:
            if symbol.name in self.sizes:
                return self._scope(indices).key(symbol.indices) in self.sizes[symbol.name]
            return symbol.name in self.values or symbol.name in indices

        return [symbol for symbol in free_symbols(node) if not known(symbol)]

    def _require_values(self, node: Expr | Range, name: str, indices: dict[str, int | Pattern]) -> None:
        if unknown := self._missing_symbols(node, indices):
            raise InputError(f"no value is given for {base_name(unknown[0].name)}, on which {name} depends")

    def _infer_size(self, size: Expr, observed: int, indices: dict[str, int | Pattern]) -> None:
        """Solves `size = observed` and records the solution, if `size` has just one unknown.

        The size is taken to be linear in it, like n + 1, so its values at 1 and at 2 determine it.
        """
        unknown = self._missing_symbols(size, indices)
        if len(unknown) != 1 or unknown[0].shape != SCALAR:
            return
        symbol, scope = unknown[0], self._scope(indices)
        at_one, at_two = (scope.value(substitute(size, {symbol.name: Number(Fraction(k))})) for k in (1, 2))
        if at_one == at_two or (value := NUMBERS.rational(1 + (observed - at_one) / (at_two - at_one))) is None:
            return
        if symbol.indices:
            self.sizes.setdefault(symbol.name, {})[scope.key(symbol.indices)] = value
        self.values[symbol.name] = Family(self.sizes[symbol.name]) if symbol.indices else value
