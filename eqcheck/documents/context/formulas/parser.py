"""The text of one side of a relation into its terms. It never fails: what it cannot take apart is one unknown term."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import takewhile
from typing import Any

from eqcheck.documents.context.formulas.names import DENSITY_LETTERS, Name, items_of, name_of
from eqcheck.documents.context.formulas.terms import Form, Slice, TextTerm
from eqcheck.symbolic import distributions
from eqcheck.symbolic.errors import Span
from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.latex.markup import UPRIGHT
from eqcheck.symbolic.latex.names import plain_text, run_together, spelling, whole_name
from eqcheck.symbolic.latex.statements import BINARY, SIGNS, TIMES
from eqcheck.symbolic.latex.surface import (
    Command,
    Fenced,
    Item,
    Items,
    Scripted,
    Table,
    base_of,
    font_of,
    span_of,
    split_at,
    subscript_of,
    superscripts_of,
    text_of,
)
from eqcheck.symbolic.latex.tokens import Token

REMEMBERED = 2**15
"""How many formulas' terms are kept: all of a long book's, since planning goes through it more than once."""

_FUNCTION_WORDS = {word: row.name for row in FUNCTIONS.values() for word in row.spellings if re.match(r"\w\w", word)}
_SEPARATORS = SIGNS | {",", ";", ":", r"\mid", r"\rightarrow", r"\cap", r"\cup"}
_FOLDS = (r"\sum", r"\prod")
_INTEGRALS = (r"\int", r"\iint", r"\iiint", r"\oint")
_OPTIMA = frozenset("max min sup inf arg argmax argmin lim limsup liminf plim".split())
_MOMENTS = frozenset("Var var Cov cov Corr corr".split())
_MEAN = re.compile(r"^\\(?:[a-z]+\{E\}|E)")
_VARIANCE = re.compile(r"^(?:\\mathbb\{V\}|\\[a-z]+\{[Vv]ar\}|\\?[Vv]ar)")
_OWN_PRODUCTS = ("/", r"\otimes", r"\odot", r"\circ")
_NOT_POWERS = ("-", "+", r"\pm")
_BUILT_IN = (r"\Gamma", "O", "o", r"\mathcal{O}", r"\mathrm{KL}")
_LONGEST_WORD = 12


def term_of(text: str, functions: tuple[str, ...] = ()) -> TextTerm:
    """The tree of a formula.

    `functions` has the letters that are known to be applied to a bracket after them, and not multiplied by it. Those
    that the text lacks are dropped, so that more calls share an entry of the cache.
    """
    return _parsed(text, tuple(base for base in functions if base.rstrip("}").rpartition("{")[2] in text))


@lru_cache(maxsize=REMEMBERED)
def _parsed(text: str, functions: tuple[str, ...]) -> TextTerm:
    items = items_of(text)
    whole = Slice(text, 0, len(text))
    if not items:
        return TextTerm(Form.UNKNOWN, " ".join(text.split()), gaps=(whole,), origin=whole, is_verbatim=True)
    return _Parser(text, functions).listed(items)


def respelled(term: TextTerm, text: str) -> TextTerm:
    """The term of a text that is made from this term's, in which the same letters are functions."""
    return term_of(
        text, tuple(sorted({part.name.base for part in term.walk() if part.form is Form.CALL and part.name}))
    )


def is_law(term: TextTerm) -> bool:
    """Whether a term that stands where a law would is one. In such a place, a plain `N(...)` is the normal law."""
    return term.form is Form.CALL and term.name is not None and (term.name.base == "N" or is_named_law(term.name))


def is_named_law(name: Name) -> bool:
    r"""Whether it spells a known distribution, as `\mathcal{N}` and `\mathrm{Beta}` do. No plain letter does."""
    return len(name.base) > 1 and bool(distributions.spelled(name.glyph if name.is_word else name.base))


def _word(item: Item | None) -> str:
    """The token under the item's scripts, without a backslash. A letter is no word."""
    base = base_of(item) if item else None
    return base.text.lstrip("\\") if isinstance(base, Token) and base.kind in ("word", "sign") else ""


def _bracket(item: Item | None, openings: Sequence[str] = ("(", "[", r"\{")) -> Fenced | None:
    """The bracket under the item's scripts, also inside a pair of braces, if it has one of these openings."""
    base = base_of(item) if item else None
    if isinstance(base, Fenced) and base.opening == "{" and len(base.items) == 1:
        base = base.items[0]
    return base if isinstance(base, Fenced) and base.opening in openings else None


def _is_d(item: Item) -> bool:
    return text_of(base_of(item)) in ("d", r"\partial") and not subscript_of(item)


def _differentials(items: Items, start: int) -> int:
    r"""Where the run of differentials such as `dx \, dy` ends that starts here."""
    while start + 1 < len(items) and _is_d(items[start]) and spelling(items[start + 1]):
        start += 2
    return start


def _integral_end(items: Items, start: int) -> tuple[int, int] | None:
    r"""Where the differentials of the integral at `start` begin and end, or None if none follow its integrand.

    Signs and differentials nest like brackets: in `\int \int f \, dx \, dy`, the first sign has the `dy`.
    """
    depth, place = 1, start + 1
    while place < len(items):
        end = _differentials(items, place)
        count = (end - place) // 2
        if count >= depth:
            return (place + 2 * (depth - 1), end) if place > start + 1 else None
        depth -= count
        if text_of(base_of(items[place])) in _INTEGRALS:
            depth += 1
        place = max(end, place + 1)
    return None


def _name_at(item: Item) -> Name | None:
    spelled = spelling(item)
    return name_of(spelled) if spelled else None


def _variables(subscript: Items) -> tuple[Name, ...]:
    r"""The first name of each clause: `i` and `j` of `i = 1, j \ne i`. After `i = 1, \dots`, there are no more."""
    clauses = takewhile(lambda part: plain_text(part) != r"\dots", split_at(subscript, ","))
    firsts = (next(filter(None, map(_name_at, clause)), None) for clause in clauses)
    return tuple(filter(None, firsts))


class _Parser:
    """Recursive descent over the surface tree: a list of sums of products of factors.

    A method that takes `items` and `place` returns the term that starts there, and the place after it. One that takes
    `following` and `place` has the items after an operator, and the place of the first of them.
    """

    def __init__(self, source: str, functions: tuple[str, ...]) -> None:
        self.source, self.functions = source, functions

    def term(self, form: Form, head: str, span: Span, parts: Sequence[TextTerm] = (), **more: Any) -> TextTerm:
        """A term whose gaps are the text of `span` around its parts. `more` has further fields of `TextTerm`."""
        origins = [part.origin for part in parts if part.origin]
        edges = [span.start, *(edge for origin in origins for edge in origin[1:]), span.end]
        gaps = tuple(Slice(self.source, *pair) for pair in zip(edges[::2], edges[1::2], strict=True))
        if len(origins) < len(parts) or any(gap.start > gap.end for gap in gaps):
            # Parts that share their text, as the characters of a Unicode fraction do, cannot be replaced.
            return self.unknown(span)
        return TextTerm(form, head, tuple(parts), gaps, origin=Slice(self.source, *span), is_verbatim=True, **more)

    def unknown(self, span: Span) -> TextTerm:
        return self.term(Form.UNKNOWN, "".join(self.source[span.start : span.end].split()), span)

    def listed(self, items: Items) -> TextTerm:
        r"""Sums between commas, bars or relation signs, as in `y = 1 \mid x, w`; or just one sum."""
        signs = [text_of(item) for item in items if text_of(item) in _SEPARATORS]
        if not signs:
            return self.summed(items)
        pairs = [pair for pair in zip(("", *signs), split_at(items, *signs), strict=True) if pair[1]]
        parts = [self.summed(part) for _, part in pairs]
        return self.term(Form.LIST, "".join(signs), span_of(items), parts, signs=tuple(sign for sign, _ in pairs))

    def summed(self, items: Items) -> TextTerm:
        r"""Products between plus and minus signs, other than the sign in `a \cdot -b` and those in `\int ... dx`."""
        signs, runs = ["+"], [list[Item]()]
        integral_end = 0
        for place, item in enumerate(items):
            if text_of(base_of(item)) in _INTEGRALS and (ends := _integral_end(items, place)):
                integral_end = max(integral_end, ends[1])
            follows_operator = place > 0 and text_of(items[place - 1]) in BINARY
            if text_of(item) not in ("+", "-") or place < integral_end or follows_operator:
                runs[-1].append(item)
            elif place == 0:
                signs[0] = text_of(item)
            else:
                signs.append(text_of(item))
                runs.append([])
        if len(runs[0]) == len(items):  # No sign splits them, and none leads.
            return self.product(items)
        if not all(runs):  # A sign lacks its term, as in `a +`.
            return self.unknown(span_of(items))
        parts = [self.product(tuple(run)) for run in runs]
        # Dots stand for terms that their neighbours give away, so none of these can be left out.
        form = Form.UNKNOWN if any(part.head == r"\dots" for part in parts) else Form.SUM
        return self.term(form, "sum", span_of(items), parts, signs=tuple(signs))

    def product(self, items: Items) -> TextTerm:
        r"""Factors side by side or between signs of multiplication. `\cdot` and `*` count as no sign."""
        parts: list[TextTerm] = []
        signs: list[str] = []
        sign, place, is_known = "", 0, True
        while place < len(items):
            text = text_of(items[place])
            if text in (*TIMES, *_OWN_PRODUCTS) and parts and place + 1 < len(items):
                sign, place = "" if text in (r"\cdot", "*") else text, place + 1
            elif text == "!" and parts and parts[-1].origin:
                span = Span(parts[-1].origin.start, items[place].span.end)
                parts[-1], place = self.term(Form.FUNCTION, "factorial", span, parts[-1:]), place + 1
            else:
                first = base_of(items[place])
                factor, place = self.factor(items, place)
                if factor.form is Form.UNKNOWN and not factor.parts and isinstance(first, Token):
                    is_known = False
                parts.append(factor)
                signs.append(sign)
                sign = ""
        if len(parts) == 1:
            return parts[0]
        # An unknown sign may be an operator between its neighbours.
        form = Form.PRODUCT if is_known else Form.UNKNOWN
        return self.term(form, "product", span_of(items), parts, signs=tuple(signs))

    def factor(self, items: Items, place: int) -> tuple[TextTerm, int]:
        """The factor that starts at `place`, and where the next one does."""
        item, last = self._joined(items, place)
        base, word, following = base_of(item), _word(item), items[last + 1 :]
        if isinstance(base, Token) and base.kind == "digit":
            return self._number(items, place)
        if text_of(base) in _INTEGRALS:
            return self._integral(items, place)
        if following and (form := self._operator(item, following)):
            return self._applied(form, item, following, last + 1)
        if word in _FUNCTION_WORDS and following:
            return self._function(item, following, last + 1)
        # `\Delta x` is one name.
        if following and (name := whole_name((item, base_of(following[0])))) and text_of(item) == r"\Delta":
            increment = self.term(Form.NAME, name.name, span_of((item, base_of(following[0]))), name=name_of(name))
            return self._raised(increment, following[0], span_of((item, following[0]))), last + 2
        # `last > place` if italic letters were joined into a word, such as `Wealth`.
        if following and (called := self._call(item, following[0], is_italic=last > place)):
            return called, last + 2
        if (derivative := self._derivative(item, following)) is not None:
            return derivative[0], last + 1 + derivative[1]
        return self._scripted(item, is_unusual=last > place), last + 1

    def _joined(self, items: Items, place: int) -> tuple[Item, int]:
        """Italic letters that spell a word, such as `log` or `Wealth`, as one item; and the place of its last."""
        joined = items[place], place
        for last in range(place + 1, min(place + _LONGEST_WORD, len(items))):
            if (whole := run_together(items[place:last], items[last])) is None:
                break
            word, is_called = _word(whole), last + 1 < len(items) and _bracket(items[last + 1]) is not None
            is_operator = word in _FUNCTION_WORDS or word in _MOMENTS or word in ("KL", "Pr")
            if (is_operator and (is_called or word == "log")) or re.fullmatch(r"[A-Z][a-z]{4,}", word):
                joined = whole, last
        return joined

    def _number(self, items: Items, place: int) -> tuple[TextTerm, int]:
        r"""A run of digits and points with its powers. An indicator, as in `\mathbb{1}[x > 0]`, is one unknown term."""

        def is_digit(item: Item) -> bool:
            base = base_of(item)
            return isinstance(base, Token) and (base.kind == "digit" or base.text == ".")

        end = place + 1
        while end < len(items) and isinstance(items[end - 1], Token) and is_digit(items[end]):
            end += 1
        run = (*items[place : end - 1], base_of(items[end - 1]))
        font = font_of(run[0])
        if font in ("bb", "bold") and end < len(items) and _bracket(items[end], ("[", r"\{")):
            return self.unknown(span_of(items[place : end + 1])), end + 1
        number = self.term(Form.NUMBER, plain_text(run) + (font if font in ("bb", "bold") else ""), span_of(run))
        return self._raised(number, items[end - 1], span_of(items[place:end])), end

    def _integral(self, items: Items, place: int) -> tuple[TextTerm, int]:
        """An integral up to its differential, or without one to the end of the items. Its limits are in its head."""
        sign = items[place]
        start, end = _integral_end(items, place) or (len(items), len(items))
        if start == place + 1:
            return self.unknown(sign.span), place + 1
        variables = tuple(filter(None, map(_name_at, items[start + 1 : end : 2])))
        head = plain_text((sign, *items[start:end]), fonts=True)
        body = self.summed(items[place + 1 : start])
        return self.term(Form.INTEGRAL, head, span_of(items[place:end]), [body], variables=variables), end

    def _operator(self, item: Item, following: Items) -> Form | None:
        """The kind of operator that the item is, if it applies to what follows."""
        base, word = base_of(item), _word(item)
        text, font = text_of(base), font_of(item)
        if text in _FOLDS:
            return Form.FOLD
        # `\max_x f` is an optimum, and `\max(a, b)` a function.
        if word.replace(" ", "") in _OPTIMA and (subscript_of(item) or word not in _FUNCTION_WORDS):
            return Form.OPTIMUM
        if text in (r"\nabla", r"\partial") or (text == "d" and font in UPRIGHT):
            return Form.DERIVATIVE
        if word in _MOMENTS or (text in ("E", "V") and font == "bb"):
            return Form.MOMENT
        # An italic `E` may be a name. It is a mean in `E[x]`, `E_q x` and `E_{x \sim p} f`.
        below = plain_text(subscript_of(item))
        is_word = len(below) > 2 and below.isalpha()  # as in the energy `E_{pot}`
        has_measure = (below[:1] in ("p", "q") and not is_word) or r"\sim" in below
        is_mean = text == r"\E" or (
            text == "E" and (font in UPRIGHT or has_measure or _bracket(following[0]) is not None)
        )
        return Form.MOMENT if is_mean else None

    def _applied(self, form: Form, operator: Item, following: Items, place: int) -> tuple[TextTerm, int]:
        """An operator with its operand, which is the whole product after it unless brackets or a slash end it.

        `place` is that of the first of `following`. The place after the operand is returned with the term.
        """
        head, below = plain_text((operator,), fonts=True), subscript_of(operator)
        if form is Form.MOMENT:
            # All spellings of a mean get the head `E`, and those of a variance `Var`.
            head = _VARIANCE.sub("Var", _MEAN.sub("E", head))
            if (bracket := _bracket(following[0])) and bracket.items:
                span = Span(operator.span.start, base_of(following[0]).span.end)
                moment = self.term(form, head, span, [self.listed(bracket.items)])
                return self._raised(moment, following[0], span_of((operator, following[0]))), place + 1
        sign = text_of(base_of(operator))
        is_gradient = sign == r"\nabla" and not below and len(following) > 1
        if is_gradient and (call := self._call(following[0], base_of(following[1]), is_italic=False)):
            # In `\nabla f(x)^T y`, the transpose and the factor are the gradient's.
            gradient = self.term(form, head, Span(operator.span.start, base_of(following[1]).span.end), [call])
            return self._raised(gradient, following[1], span_of((operator, following[1]))), place + 2
        if sign == r"\partial" and not below and (slashed := self._slashed_derivative(operator, following, place)):
            return slashed
        variables = () if form is Form.MOMENT else _variables(below)
        limits = self._limits(operator) if form is Form.FOLD else []
        if limits:
            head = f"{sign} {variables[0]}"
        body, span = self.product(following), span_of((operator, *following))
        return self.term(form, head, span, [*limits, body], variables=variables), place + len(following)

    def _slashed_derivative(self, partial: Item, following: Items, place: int) -> tuple[TextTerm, int] | None:
        r"""The derivative `\partial f / \partial x`, if the items after its first sign have that form."""
        slashes = (k for k, item in enumerate(following[:-2]) if text_of(item) == "/" and _is_d(following[k + 1]))
        slash = next(slashes, None)
        if not slash or not (variable := _name_at(following[slash + 2])):
            return None
        end = slash + 3
        head = plain_text((partial,), fonts=True) + plain_text(following[slash:end], fonts=True)
        span, body = span_of((partial, following[end - 1])), self.product(following[:slash])
        return self.term(Form.DERIVATIVE, head, span, [body], variables=(variable,)), place + end

    def _limits(self, fold: Item) -> list[TextTerm]:
        r"""The `a` and `b` of `\sum_{i=a}^b`. None are taken from `\sum^b_{i=a}`, as parts must be in text order."""
        below, above = subscript_of(fold), superscripts_of(fold)
        if len(below) < 3 or text_of(below[1]) != "=" or len(above) != 1 or not spelling(below[0]):
            return []
        is_in_order = below[-1].span.end <= above[0][0].span.start
        return [self.listed(below[2:]), self.listed(above[0])] if is_in_order else []

    def _function(self, item: Item, following: Items, place: int) -> tuple[TextTerm, int]:
        r"""A known function with its bracket, or else with the factors up to the next function: `\sin x \cos x`."""
        head = _FUNCTION_WORDS[_word(item)].removesuffix("b") + plain_text((item,)).lstrip("\\")[len(_word(item)) :]
        if (bracket := _bracket(following[0])) and bracket.items:
            span = Span(item.span.start, base_of(following[0]).span.end)
            value = self.term(Form.FUNCTION, head, span, [self.listed(bracket.items)])
            return self._raised(value, following[0], span_of((item, following[0]))), place + 1
        further = takewhile(lambda later: _word(later) not in _FUNCTION_WORDS, following[1:])
        operand = (following[0], *further) if _word(following[0]) not in _FUNCTION_WORDS else following
        while len(operand) > 1 and text_of(operand[-1]) in BINARY:
            operand = operand[:-1]
        argument = self.product(operand)
        # In `\log a \, b`, the function may end before the product does.
        form = Form.UNKNOWN if argument.form is Form.PRODUCT else Form.FUNCTION
        head += "?" if form is Form.UNKNOWN else ""
        return self.term(form, head, span_of((item, *operand)), [argument]), place + len(operand)

    def _call(self, item: Item, following: Item, is_italic: bool) -> TextTerm | None:
        r"""`f(x)`, `g(x, y)` and `p(y|x)` are calls, and `a(b + c)` is left for the reader to decide.

        None if it is not surely a call. `is_italic` says that the item is a word of italic letters: `Wealth(a + b)`
        may be a product, while `\mathrm{cost}(a + b)` is a call.
        """
        bracket = _bracket(following)
        name = Name(r"\mathrm{Pr}") if _word(item) == "Pr" else _name_at(item)
        if bracket is None or name is None or not bracket.items:
            return None
        arguments = self.listed(bracket.items)
        is_probability = name.base in DENSITY_LETTERS and (name.is_word or arguments.form is Form.LIST)
        is_simple = arguments.core.form in (Form.NAME, Form.NUMBER, Form.LIST, Form.CALL)
        is_simple |= arguments.head == "^" and arguments.parts[0].name == Name("e")  # As in a frequency response.
        is_simple |= name.base in (*self.functions, *_BUILT_IN) and bracket.opening == "("
        is_operator = name.is_word and not (is_italic and arguments.form is Form.SUM)
        if not (is_operator or is_probability or (is_simple and bracket.opening != r"\{")):
            return None
        is_density = not is_named_law(name) and (name.base in DENSITY_LETTERS or r"\mid" in arguments.signs)
        powers = "".join(f"^{plain_text(script)}" for script in getattr(spelling(item), "superscripts", ()))
        span = Span(item.span.start, base_of(following).span.end)
        form, is_built_in = Form.DENSITY if is_density else Form.CALL, is_named_law(name) or name.base in _BUILT_IN
        call = self.term(form, f"{name}{powers}", span, [arguments], name=name, is_built_in=is_built_in)
        return self._raised(call, following, span_of((item, following)))

    def _derivative(self, item: Item, following: Items) -> tuple[TextTerm, int] | None:
        """A derivative written as a fraction, and how many of the items after it are its operand."""
        if not isinstance(item, Command) or item.name != r"\frac" or not all(item.args):
            return None
        above, below = item.args
        if not (_is_d(above[0]) and _is_d(below[0]) and len(below) > 1):
            return None
        variables = tuple(filter(None, (_name_at(token) for token in below if not _is_d(token))))
        head = plain_text((above[0], *below), fonts=True).replace(r"\partial ", "d").replace(r"\partial", "d")
        if len(above) > 1:
            return self.term(Form.DERIVATIVE, head, item.span, [self.summed(above[1:])], variables=variables), 0
        if not following:
            return None
        span = span_of((item, *following))
        return self.term(Form.DERIVATIVE, head, span, [self.product(following)], variables=variables), len(following)

    def _scripted(self, item: Item, is_unusual: bool) -> TextTerm:
        """A name or another primary under its scripts. The sign in `x^-` or `x^+` is part of the name."""
        spelled = spelling(item)
        if spelled is None:
            return self._raised(self._primary(base_of(item)), item, item.span)
        if spelled.superscripts and plain_text(spelled.superscripts[0]) in _NOT_POWERS:
            spelled = spelled.with_first_superscript()
        name = name_of(spelled)
        if not spelled.superscripts:
            return self.term(Form.NAME, str(name), item.span, name=name, is_unusual=is_unusual)
        # In `\sigma^2_1` the name is no stretch of the text.
        term = TextTerm(Form.NAME, str(name), gaps=(spelled.name,), name=name, is_unusual=is_unusual)
        return self._powers(term, spelled.superscripts, item.span)

    def _raised(self, term: TextTerm, item: Item, span: Span) -> TextTerm:
        r"""The term under the item's scripts.

        A subscript on a norm or a number, as in `\|x\|_2` and `1_n`, makes a fence of it, and on anything else an
        unknown.
        """
        if not isinstance(item, Scripted):
            return term
        if item.subscript is None:
            return self._powers(term, item.superscripts, span)
        scripts = plain_text((replace(item, base=Token("", "sign", item.span)),))
        is_norm_or_ones = term.form is Form.NUMBER or term.head == r"\|"
        return self.term(Form.FENCE if is_norm_or_ones else Form.UNKNOWN, scripts, span, [term])

    def _powers(self, term: TextTerm, scripts: Sequence[Items], span: Span) -> TextTerm:
        """The term under each superscript in turn. A transpose or a prime is a power without an exponent."""
        for script in scripts:
            spelled = plain_text(script)
            if spelled in ("T", r"\top", "'"):
                gaps = ("{", "}'" if spelled == "'" else f"}}^{{{spelled}}}")
                term = TextTerm(Form.POWER, "'" if spelled == "'" else "T", (term,), gaps)
            elif spelled in ("-T", r"-\top"):
                term = TextTerm(Form.POWER, "-T", (term,), ("{", rf"}}^{{{spelled}}}"))
            else:
                term = TextTerm(Form.POWER, "^", (term, self.listed(script)), ("{", "}^{", "}"))
        return replace(term, origin=Slice(self.source, *span), is_verbatim=True)

    def _primary(self, item: Item) -> TextTerm:
        """An item that is no name and has no scripts: a bracket, a fraction, a root, an accent, a table or a sign."""
        match item:
            case Fenced(opening, _, inside) if inside:
                inner = self.listed(inside)
                if opening in ("(", "[", "{", r"\{") and (inner.form is not Form.LIST or opening == "{"):
                    return self.term(Form.GROUP, "", item.span, [inner])
                # `\langle x \rangle` is a mean, and `\langle x, y \rangle` an inner product.
                if opening == r"\langle" and inner.form is not Form.LIST:
                    return self.term(Form.MOMENT, opening, item.span, [inner])
                # The opening `.` is that of `\left. f \right|`.
                return self.term(Form.UNKNOWN if opening == "." else Form.FENCE, opening, item.span, [inner])
            case Command(r"\frac" | r"\binom" | r"\sqrt" as name, arguments) if all(arguments):
                if name == r"\sqrt" and len(arguments) > 1:
                    head = f"root {plain_text(arguments[1])}"
                    return self.term(Form.FUNCTION, head, item.span, [self.listed(arguments[0])])
                form = Form.FRACTION if name == r"\frac" else Form.FUNCTION
                return self.term(form, name[1:], item.span, [self.listed(each) for each in arguments])
            case Command(accent, (inside,)) if inside and accent not in ("^", "_"):
                accented = Name(plain_text((item,), fonts=True))
                return self.term(Form.NAME, str(accented), item.span, name=accented, is_unusual=True)
            case Table(environment, rows):
                kind = "matrix" if environment in ("pmatrix", "bmatrix", "array") else environment
                # The head pictures which cells are filled: `matrixx. .x` for a diagonal matrix of two rows.
                head = kind + " ".join("".join("x" if cell else "." for cell in row) for row in rows)
                return self.term(
                    Form.TABLE, head, item.span, [self.listed(cell) for row in rows for cell in row if cell]
                )
            case Token(r"\infty"):
                return self.term(Form.NUMBER, item.text, item.span)
            case Token():
                return self.term(Form.UNKNOWN, item.text, item.span)
            case _:
                return self.unknown(item.span)
