"""The small edit that makes a failed step hold, as an edit of the step as it is written.

Some edit mends almost any formula, so an edit is evidence of a slip only if the author could have meant the result.
`_IMPLAUSIBLE` lists the results that nobody would.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher

from eqcheck import repairs
from eqcheck.documents.context.checking.tracing import Tracing
from eqcheck.documents.context.checking.trials import Trial
from eqcheck.documents.context.formulas.copies import printed_tokens
from eqcheck.documents.context.formulas.parser import term_of
from eqcheck.documents.context.formulas.terms import Form, TextTerm
from eqcheck.documents.context.task import Role, Task
from eqcheck.judgement.faults import guarded
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import Error

MOST_EDITED_TOKENS = 8
_Sides = Sequence[TextTerm]
_OF_A_PRODUCT = frozenset({Form.NAME, Form.PRODUCT, Form.GROUP, Form.SUM})
"""A sum of one term carries its sign."""


def fixes_of(task: Task, trial: Trial, ceiling: float, side: int | None, deadline: Deadline) -> tuple[str, ...]:
    """The step's claim after each plausible edit that makes the trial hold.

    `ceiling` is what an edit may cost, and `side` is the one that the chain around the step blames.
    """
    tracing, query = Tracing(task, trial), trial.query

    applied = [rule.pattern.key for _, rule in trial.interpretation.applied]
    # Nobody meant to write one side twice, or an earlier equation over again, except to end a proof.
    is_substitution = bool(applied) and (task.is_conclusion or task.role is Role.STEP or applied != [task.sides[0].key])

    def accepts(fix: str, has_equal_sides: bool) -> bool:
        claim = None if has_equal_sides and not is_substitution else tracing.edited_claim(fix)
        if claim is None or not (_is_small(task.claim, claim) and _is_plausible(task, claim)):
            return False
        return not (trial.interpretation.hypotheses and _is_another_case(task, trial, claim))

    text, scope, over = query.text, trial.scope, query.over
    edits = guarded(repairs.small_edits, text, scope, over, deadline, ceiling, side, accepts, tracing.is_written)
    if isinstance(edits, Error):
        return ()
    return tuple(dict.fromkeys(claim for each in edits if (claim := tracing.edited_claim(each.text))))


def _is_small(claim: str, fix: str) -> bool:
    """Whether it changes a few tokens, or only moves them."""
    before, after = printed_tokens(claim), printed_tokens(fix)
    kept = sum(block.size for block in SequenceMatcher(None, before, after, autojunk=False).get_matching_blocks())
    return max(len(before), len(after)) - kept <= MOST_EDITED_TOKENS or Counter(before) == Counter(after)


def _is_plausible(task: Task, fix: str) -> bool:
    """Whether the author could have meant the mended step. A law must keep its variable."""
    if task.role is Role.LAW:
        return fix.startswith(task.claim[: task.spans[1].start])
    mended = term_of(fix, task.functions)
    return len(mended.signs) == 2 and not any(rule(task, mended.parts) for rule in _IMPLAUSIBLE)


def _has_equal_sides(task: Task, mended: _Sides) -> bool:
    """`a + b = a - b` into `a + b = a + b`."""
    return mended[0].key == mended[1].key


def _puts_a_name_for_a_number(task: Task, mended: _Sides) -> bool:
    """`a b / b = 1` into `a b / b = a`. The words may well give `a` the value 1."""
    return any(new.free and not old.free for old, new in zip(task.sides, mended, strict=True))


def _multiplies_by_zero(task: Task, mended: _Sides) -> bool:
    """`a = a + 2 b` into `a = a + 0 b`."""
    products = (term for side in mended for term in side.walk() if term.form is Form.PRODUCT)
    return any(factor.key == "0" for product in products for factor in product.parts)


def _explains_a_name_by_itself(task: Task, mended: _Sides) -> bool:
    """`s = t b / b` into `s = s b / b`."""
    name = mended[0].key
    return task.role is Role.VALUE and name in mended[1].keys and name not in task.sides[1].keys


def _mends_a_mere_reordering(task: Task, mended: _Sides) -> bool:
    """Any edit of `A B = B A`, which says that its factors commute."""
    are_products = all(side.forms <= _OF_A_PRODUCT and len(side.summands()) == 1 for side in task.sides)
    return are_products and task.sides[0].names == task.sides[1].names


def _adds_bars(task: Task, mended: _Sides) -> bool:
    r"""`\sqrt{a^2} = a` into `\sqrt{a^2} = |a|`, where the words may fix the sign of an undeclared `a`."""
    return not task.declarations and _count(Form.FENCE, mended) > _count(Form.FENCE, task.sides)


def _makes_a_condition_trivial(task: Task, mended: _Sides) -> bool:
    """`a - b = 0` into `a - a = 0`. Some edit makes most formulas vanish."""
    is_condition = task.role is Role.EQUATION and bool(task.sides[0].free) != bool(task.sides[1].free)
    return is_condition and any(old.free and old.key != new.key for old, new in zip(task.sides, mended, strict=True))


def _puts_a_number_for_a_name(task: Task, mended: _Sides) -> bool:
    """`a + a = n a` into `a + a = 2 a`. The words may well give `n` the value 2."""
    loses_a_name = mended[0].free | mended[1].free < task.sides[0].free | task.sides[1].free
    return loses_a_name and _count(Form.NUMBER, mended) > _count(Form.NUMBER, task.sides)


_IMPLAUSIBLE = (
    _has_equal_sides,
    _puts_a_name_for_a_number,
    _multiplies_by_zero,
    _explains_a_name_by_itself,
    _mends_a_mere_reordering,
    _adds_bars,
    _makes_a_condition_trivial,
    _puts_a_number_for_a_name,
)


def _is_another_case(task: Task, trial: Trial, fix: str) -> bool:
    """Whether it only strikes out a name, or restores an earlier value: the step may well extend or vary that."""
    if task.role is Role.STEP or task.is_conclusion:
        return False
    mended = [side.key for side in term_of(fix, task.functions).parts]
    if any(mended == [side.key for side in each.sides] for each in trial.interpretation.hypotheses):
        return True
    unread = iter(printed_tokens(task.claim))
    is_shortened = all(token in unread for token in printed_tokens(fix))  # A test for a subsequence.
    return is_shortened and not task.sides[0].free | task.sides[1].free <= term_of(fix, task.functions).free


def _count(form: Form, sides: Sequence[TextTerm]) -> int:
    return sum(term.form is form for side in sides for term in side.walk())
