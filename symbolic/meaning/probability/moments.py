"""E, Var, Cov, KL and P as an `Expectation`; or, with a measure or a condition, as a `Mean`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile

from eqcheck.symbolic import distributions
from eqcheck.symbolic.declarations.scope import stem_of
from eqcheck.symbolic.doubts import Code
from eqcheck.symbolic.errors import Span, Unsupported
from eqcheck.symbolic.latex.names import Spelling, plain_text, spelling
from eqcheck.symbolic.latex.surface import (
    Fenced,
    Item,
    Items,
    Scripted,
    base_of,
    descendants,
    font_of,
    split_at,
    superscripts_of,
    text_of,
)
from eqcheck.symbolic.meaning import (
    binders,
    callees,
    combine,
    conditions,
    laws,
    lookup,
    scripts,
    terms,
)
from eqcheck.symbolic.meaning.probability import densities, measures, randomness
from eqcheck.symbolic.meaning.reader import Binding, Cursor, Reader
from eqcheck.symbolic.problem import ANY_LAW, NamedLaw, Variable
from eqcheck.symbolic.tree.build import transpose
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    HALF,
    INFINITY,
    ONE,
    ZERO,
    Expectation,
    Expr,
    Fold,
    Integral,
    Kind,
    Mean,
    Range,
    Symbol,
    Total,
    call,
)
from eqcheck.symbolic.tree.walk import free_names, free_symbols, fresh, is_probabilistic, substitute


def operator(reader: Reader, cursor: Cursor, item: Item, spelled: Spelling, start: int) -> Expr | None:
    """Read a mean, a second moment, a divergence or a probability, whose name `item` the cursor has passed.

    The name began at `start`. None if it is no such operator here.
    """
    word = "E" if text_of(base_of(item)) == "E" else callees.word_of(item)
    is_divergence = word in ("D", r"\mathcal{D}") and plain_text(spelled.subscript) == "KL"
    name = "divergence" if is_divergence else callees.MOMENT_SPELLINGS.get(word)
    bracket = callees.bracket_of(cursor.peek())
    if name is None or spelled.marks:
        return None
    # `inside` is the argument. `last` is its bracket with any scripts, or None if the cursor is already past it.
    if bracket is None:
        if not _takes_a_factor(reader, cursor, item, spelled, word):
            return None
        first = cursor.position
        reader.factor(cursor)  # only to find its end
        if terms.juxtaposed(cursor):
            reader.doubt(Code.NOTATION, "it is not clear how far an expectation without brackets reaches")
        inside, last = cursor.items[first : cursor.position], None
    elif name == "mean" and (count := _reach(reader, cursor, bracket)):
        inside, last = cursor.rest()[:count], None
        cursor.take(count)
    else:
        inside, last = bracket.items, cursor.peek()
    # Only a condition on names with a declared law is read here, as the mean of its indicator.
    if name == "probability" and not (conditions.is_condition(inside) and _may_be_random(reader, inside)):
        return None
    could_be_function = name == "mean" and (font_of(item) != "bb" or bool(spelled.subscript))
    if could_be_function and len(split_at(split_at(inside, r"\mid")[0], ",")) > 1:
        return None  # such as an energy `E(x, h)`
    # The measure may follow the bracket, as in `E[f]_{q(z)}`.
    if name == "mean" and isinstance(last, Scripted) and last.subscript and _is_measure(reader, last.subscript):
        spelled, last = replace(spelled, subscript=last.subscript), replace(last, subscript=None)
    if last is not None:
        cursor.take()
    span = cursor.since(start)
    if name == "divergence":
        value = _divergence(reader, inside, span)
    elif name == "mean":
        value = mean(reader, inside, spelled.subscript, span)
    elif name == "probability":
        value = _mean_of(reader, conditions.indicator_of(conditions.alternatives(reader, inside), span), span)
    else:
        value = _second_moment(reader, name, inside, spelled.subscript, span)
    value = scripts.raised(reader, replace(value, span=span), spelled.superscripts, span)
    return value if last is None else scripts.with_scripts(reader, value, last, span)


def _takes_a_factor(reader: Reader, cursor: Cursor, item: Item, spelled: Spelling, word: str) -> bool:
    r"""Whether a mean or a variance without a bracket acts on the next factor, as in `\mathbb{E} X`.

    An italic or bold E does so only with a measure, or before something random.
    """
    has_measure = bool(spelled.subscript) and measures.is_abstract(reader, spelled.subscript)
    is_mean = word == "E" and (has_measure or _may_be_random(reader, terms.juxtaposed(cursor)))
    if font_of(item) in ("", "bold") and not is_mean:
        return False
    has_operand = cursor.peek() is not None and not cursor.at(*terms.ENDS_A_RUN)
    return has_operand and callees.MOMENT_SPELLINGS.get(word) in ("mean", "variance")


def _reach(reader: Reader, cursor: Cursor, bracket: Fenced) -> int:
    """How many items the mean takes if its bracket only starts the argument, as in `E(X - m)^2`, and otherwise 0."""
    run = terms.juxtaposed(cursor)
    count = sum(1 for _ in takewhile(lambda item: callees.bracket_of(item, "([") is not None, run))
    is_sum = any(text_of(item) in terms.SIGNS for item in bracket.items[1:])
    if not is_sum or (count < 2 and not superscripts_of(run[0])) or bracket.opening != "(":
        return 0
    options = "the bracket as the start of the argument of E", "the bracket as the whole argument of E"
    return 0 if reader.choose("reach of E", *options) else count


def _may_be_random(reader: Reader, items: Items) -> bool:
    """Whether some name has a law, and the items mention one that has a law or a definition."""
    spellings = [spelled for item in descendants(items) if (spelled := spelling(item))]
    stems = set(map(stem_of, spellings))
    names = [each.name for each in spellings] + [each.name for each in reader.scope.families if each.stem in stems]
    declared = [reader.scope.named[name] for name in names if name in reader.scope.named]
    has_law = any(each.random is not None for each in reader.scope.named.values())
    return has_law and any(each.random or each.definition for each in declared)


def _is_measure(reader: Reader, items: Items) -> bool:
    return laws.is_law(items) or densities.starts_density(reader, items)


def mean(reader: Reader, inside: Items, subscript: Items, span: Span) -> Expr:
    """Read the mean of `inside`, under the named law or the abstract measure that the subscript may give."""
    name, law = _named_measure(reader, inside, subscript, span)
    if not law:
        inside, average = _average(reader, inside, subscript, span)
        return average(terms.expression(reader, inside, span))
    variable = binders.bound_variable(reader, name)
    named = laws.law_of(reader, law, variable if reader.is_declared(variable.name) else None)
    point = distributions.variable_of(named, variable.name).symbol
    with reader.binding(Binding(point)):
        body = terms.expression(reader, inside, span)
    # Under a binder, a definition of the variable does not apply.
    integral = reader.unfold(Integral(body, point, None))
    assert isinstance(integral, Integral)
    body = substitute(integral.body, {integral.variable.name: point})
    if is_probabilistic(body):
        return Total(distributions.density(named, point) * body, point, point.kind in DISCRETE, span=span)
    return _mean_under(reader, named, lambda x: substitute(body, {variable.name: x}), span)


def _mean_under(reader: Reader, law: NamedLaw, body: Callable[[Symbol], Expr], span: Span) -> Expr:
    """The mean of `body(X)`, where X has this law.

    A law that varies with a bound variable is that of no one random variable, so its mean is written out as an integral
    or a sum.
    """
    law = replace(law, args=tuple(map(reader.unfold, law.args)))
    if not _is_bound(reader, law):
        point = _local(reader, law, "X").symbol
        return Expectation(body(point), (point,), span=span)
    taken = {*reader.variables, *reader.scope.named, *reader.guesses.names, *reader.bound}
    variable = distributions.variable_of(law, fresh(Symbol(r"\xi"), taken).name)
    point, within = variable.symbol, variable.within if isinstance(variable.within, Range) else None
    weighted = distributions.density_on_support(law, point) * body(point)
    if point.kind not in DISCRETE:
        return Integral(weighted, point, within, span=span)
    if not reader.is_scalar(point):
        raise Unsupported("a distribution of counts that depends on a bound variable cannot be checked")
    return Fold("sum", weighted, point, within or Range(ZERO, INFINITY), span=span)


def _is_bound(reader: Reader, law: NamedLaw) -> bool:
    return any(name in reader.bound for arg in law.args for name in free_names(reader.unfold(arg)))


def entropy(reader: Reader, parts: Sequence[Items], span: Span) -> Expr:
    """The entropy of one named law, or the cross-entropy of two."""
    first, *others = (laws.law_of(reader, part, None) for part in parts)
    density = partial(distributions.density, others[0]) if others else partial(distributions.density_on_support, first)
    return _mean_under(reader, first, lambda x: -call("log", density(x)), span)


def _named_measure(reader: Reader, inside: Items, subscript: Items, span: Span) -> tuple[Items, Items]:
    r"""The variable and the law of `x \sim N(0, 1)`, `N(x \mid 0, 1)` or `N(0, 1)`. Empty if no law is named."""
    name, *law = split_at(subscript, r"\sim")
    if not law and len(subscript) > 1:
        law = [subscript]
    if len(law) != 1 or not law[0] or not laws.is_law(law[0]):
        return (), ()
    bracket = law[0][-1]
    if isinstance(bracket, Fenced) and len(parts := split_at(bracket.items, r"\mid", ";")) == 2:
        return parts[0], (*law[0][:-1], replace(bracket, items=parts[1]))
    return name if law[0] is not subscript else _only_name(reader, inside, span), law[0]


def _average(reader: Reader, inside: Items, subscript: Items, span: Span) -> tuple[Items, measures.Average]:
    """What stands before the bar, and the function that takes its mean."""
    body, *given = split_at(inside, r"\mid")
    if len(given) > 1 or not all(given):
        raise reader.unreadable("the condition of this mean is not understood", span)
    abstract = measures.average(reader, subscript, given[0] if given else (), span)

    def average(value: Expr) -> Expr:
        if abstract is None:
            return _mean_of(reader, value, span, subscript)
        reader.averaged.append(value)
        return abstract(value)

    return body, average


def _only_name(reader: Reader, inside: Items, span: Span) -> Items:
    """What is random, where the subscript gives only its law."""
    names = {spelled.name: base_of(item) for item in descendants(inside) if (spelled := spelling(item))}
    if len(names) != 1:
        raise Unsupported(rf"it is not clear what is random in {reader.quoted(span)}: write its name and \sim")
    return tuple(names.values())


def _mean_of(reader: Reader, body: Expr, span: Span, subscript: Items = ()) -> Expr:
    """The mean of a body over the random names in it, or over those that the subscript names.

    A body without any is its own mean. A body with an abstract density is averaged under the claim's ambient law.

    Where no law is stated, the likeliest undeclared names are first taken as random.
    """
    reader.averaged.append(body)
    has_laws = randomness.has_stated_laws(reader.scope)
    randomness.guess_random(reader, body)
    variables = laws.random_in(reader, body)
    if has_laws and any(symbol.kind is Kind.REAL for symbol in reader.guessed_in(body)):
        reader.doubt(Code.RANDOMNESS, "it is not declared which names are random, or how they are distributed")
    if is_probabilistic(reader.unfold(body)) and not subscript:
        return Mean(body, measures.ambient(reader), span=span)
    if not variables and not has_laws and not reader.stale and not any(each.law for each in reader.variables.values()):
        raise Unsupported(rf"nothing in {reader.quoted(span)} is random: declare a name with \sim")
    if not variables and isinstance(body, Symbol):
        reader.doubt(Code.RANDOMNESS, f"nothing in {reader.quoted(span)} is random")
    named = [_averaged_name(reader, spelled, body, span) for item in subscript if (spelled := spelling(item))]
    chosen = [symbol for symbol in variables if symbol.name in named]
    if not chosen and any(reader.variables[name].law for name in named if name in reader.variables):
        reader.doubt(Code.RANDOMNESS, f"{reader.quoted(span)} was read as the mean over every random name in it")
    # A subscript that names nothing random is ignored, which is wrong if the claim has two different ones.
    if subscript and not chosen:
        reader.measures.add(plain_text(subscript))
        if len(reader.measures) > 1:
            raise Unsupported("expectations under different distributions cannot be checked: write them as integrals")
    return Expectation(body, tuple(chosen or variables), span=span) if variables else body


def _averaged_name(reader: Reader, spelled: Spelling, body: Expr, span: Span) -> str:
    """The name that a mean's subscript averages over. A member stands for its whole family.

    So the body must hold no other member.
    """
    member = lookup.known(reader, spelled, span) if spelled.subscript and lookup.is_known(reader, spelled) else None
    if not isinstance(member, Symbol) or not member.indices or not laws.random_in(reader, member):
        return spelled.name
    if any(each.name == member.name and each != member for each in free_symbols(reader.unfold(body))):
        raise Unsupported(f"{reader.quoted(span)} averages over only one member of a family")
    return member.name


def _second_moment(reader: Reader, name: str, inside: Items, subscript: Items, span: Span) -> Expr:
    """A variance, covariance, deviation or correlation, from `Cov(X, Y) = E[(X - E X)(Y - E Y)^T]`."""
    inside, average = _average(reader, inside, subscript, span)
    values = [terms.expression(reader, part, span) for part in split_at(inside, ",")]
    if (
        len(values) > 2
        or (len(values) == 2 and name in ("variance", "deviation"))
        or (name == "correlation" and len(values) == 1)
    ):
        raise reader.unreadable(f"this is the wrong number of arguments for a {name}", span)
    if any(reader.shape(value)[1] != ONE for value in values):
        reader.mismatch(f"a {name} needs a scalar or a vector", span, *values)
        return values[0]  # only on a stale pass, whose result is not used

    def covariance(left: Expr, right: Expr) -> Expr:
        first, second = (value - average(value) for value in (left, right))
        product = first**2 if left is right and reader.is_scalar(left) else first * transpose(second)
        return average(product)

    left, right = values[0], values[-1]
    if name in ("variance", "covariance"):
        return covariance(left, right)
    for value in values:
        combine.scalar(reader, value, f"the argument of a {name}")
    spread = [covariance(value, value) ** HALF for value in values]
    return spread[0] if name == "deviation" else covariance(left, right) / (spread[0] * spread[1])


def _local(reader: Reader, law: NamedLaw, name: str) -> Variable:
    """A new random variable with this law, for use inside one formula."""
    law = replace(law, args=tuple(map(reader.unfold, law.args)))
    symbol = fresh(Symbol(name), reader.variables.keys() | reader.scope.named.keys() | reader.guesses.names.keys())
    variable = reader.variables[symbol.name] = distributions.variable_of(law, symbol.name)
    reader.assumptions += distributions.requirements(law)
    return variable


def _divergence(reader: Reader, inside: Items, span: Span) -> Expr:
    """`KL(p || q) = E_p[log(p / q)]`, where each is a named law or a variable that has one."""
    pair: list[NamedLaw] = []
    variables: list[Symbol] = []
    parts = split_at(inside, r"\mid", ",", ";")
    # A standard normal law takes the size of the other.
    points = (
        distributions.variable_of(laws.law_of(reader, each, None), "X").symbol for each in parts if laws.is_law(each)
    )
    sized = next((each for each in points if not reader.is_scalar(each)), None)
    for part in parts:
        if part and laws.is_law(part):
            pair.append(laws.law_of(reader, part, sized))
            # A law that varies with a bound variable is that of no one random variable, so only its shape is used.
            law = pair[-1]
            variable = distributions.variable_of(law, "X") if _is_bound(reader, law) else _local(reader, law, "X")
            variables.append(variable.symbol)
        elif (
            len(part) == 1
            and isinstance(value := terms.expression(reader, part), Symbol)
            and value in laws.random_in(reader, value)
        ):
            pair.append(reader.variables[value.name].law or ANY_LAW)
            variables.append(value)
    if len(pair) != 2 or ANY_LAW in pair:
        raise Unsupported(rf"the distributions in {reader.quoted(span)} are not known: declare each with \sim")
    point = combine.alike(reader, variables, "these distributions have different dimensions", span)[0]

    def log_ratio(x: Expr) -> Expr:
        return call("log", distributions.density_on_support(pair[0], x) / distributions.density(pair[1], x))

    if _is_bound(reader, pair[0]):
        return _mean_under(reader, pair[0], log_ratio, span)
    return Expectation(log_ratio(point), (variables[0],), span=span)
