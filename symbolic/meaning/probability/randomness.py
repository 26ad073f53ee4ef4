"""Which names are random: those that are declared so, and otherwise those that look it."""

from __future__ import annotations

from eqcheck.symbolic.declarations.dependence import Stochastic
from eqcheck.symbolic.declarations.scope import Scope, stem_of
from eqcheck.symbolic.meaning import combine, laws
from eqcheck.symbolic.meaning.probability.survey import listed, name_in, overview
from eqcheck.symbolic.meaning.reader import Reader
from eqcheck.symbolic.problem import ANY_LAW
from eqcheck.symbolic.tree.nodes import ONE, Expr, Kind, Symbol
from eqcheck.symbolic.tree.walk import free_symbols

_USUAL_CONSTANTS = ("a", "b", "c", r"\mu")


def is_declared_random(scope: Scope, name: str) -> bool:
    """Whether the name or its family is declared random without a named law, or as a mixture."""
    declarations = (
        each for each in scope.declarations if isinstance(each, Stochastic) and each.kind in ("random", "mixture")
    )
    heads = [head for each in declarations for part in listed(each.groups[0]) if (head := name_in(part))]
    families = {family.name for family in scope.families if family.stem in map(stem_of, heads)}
    return any(head.name == name for head in heads) or name in families


def has_stated_laws(scope: Scope) -> bool:
    """Whether any declaration gives a name a law."""
    is_compound = any(isinstance(each, Stochastic) and each.kind in ("mixture", "joint") for each in scope.declarations)
    return is_compound or any(each.random is not None for each in scope.named.values())


def take_as_random(reader: Reader, symbol: Symbol) -> None:
    """Suggest that the name is random with an unknown law, unless it has a law or a value, or is bound."""
    has_law = symbol.name in reader.variables and reader.variables[symbol.name].law not in (None, ANY_LAW)
    if not has_law and symbol.name not in reader.definitions and symbol.name not in reader.bound:
        reader.suggest(symbol.name, random=True)


def guess_random(reader: Reader, body: Expr) -> None:
    """Of the names whose role nobody declared, take the likeliest as random. Beside a stated model none is."""
    if not has_stated_laws(reader.scope):
        for symbol in _likeliest_random(reader, body):
            take_as_random(reader, symbol)


def _likeliest_random(reader: Reader, body: Expr) -> list[Symbol]:
    """The names in a mean's body that are likeliest to be random: the first of these groups that has any.

    First come the variables of densities and the usual letters, and then other capitals. If nothing in the body is
    random yet, any name that varies follows. If nothing at all is, so does any undeclared name.
    """
    survey = overview(reader)
    # A sign marks a parameter, unless the letter is a usual one for a random variable.
    guessed = [each for each in reader.guessed_in(body) if each.kind is Kind.REAL or _is_signed_variable(each)]
    typed = [symbol for symbol in free_symbols(reader.unfold(body)) if symbol.name in reader.scope.named]
    # An author who declares some names random means the other declared ones as constants.
    if any(is_declared_random(reader.scope, name) for name in reader.scope.named):
        typed, guessed = [], [symbol for symbol in guessed if _is_usually_random(symbol.name)]
    varying = [each for each in guessed if each.name not in survey.constants]
    # Of the declared names, only a scalar or a column can be taken as random, and only by its letter.
    columns = [each for each in typed if each.shape[1] == ONE and each.kind is not Kind.DIMENSION]
    columns = [each for each in columns if each.name not in survey.constants]
    evident = [each for each in varying if each.name in survey.variables and not _is_a_value(reader, each.name)]
    evident += [each for each in (*varying, *columns) if _is_usually_random(each.name)]
    groups = [evident, [each for each in varying if combine.is_capital(each.name)]]
    if not laws.random_in(reader, body):
        groups.append([each for each in varying if not each.name.startswith(_USUAL_CONSTANTS)])
        groups.append(varying)
    if not any(each.law for each in reader.variables.values()):
        groups += [[each for each in guessed if _is_usually_random(each.name)], guessed]
    return next(filter(None, groups), [])


def _is_signed_variable(symbol: Symbol) -> bool:
    return symbol.kind in (Kind.POSITIVE, Kind.NONNEGATIVE) and symbol.name[0] in "XYZ"


def _is_usually_random(name: str) -> bool:
    return name.removeprefix(r"\mathbf{")[0] in "XYZUVW" or name.startswith((r"\hat", r"\bar{X", r"\bar{Y"))


def _is_a_value(reader: Reader, name: str) -> bool:
    """Whether it is the x that a random X takes."""
    return name != name.upper() and reader.guess(name.upper()).random
