"""The small edit that makes a failed step hold, as an edit of the step as it is written."""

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
_OF_A_PRODUCT = frozenset({Form.NAME, Form.PRODUCT, Form.GROUP, Form.SUM})
"""A sum of one term carries its sign."""


def fixes_of(task: Task, trial: Trial, ceiling: float, side: int | None, deadline: Deadline) -> tuple[str, ...]:
    """`ceiling` is what the edit may cost, and `side` the one that the chain around the step blames."""
    tracing, question = Tracing(task, trial), trial.question

    applied = [rule.pattern.key for _, rule in trial.interpretation.applied]
    # Nobody meant to write one side twice, or an earlier equation over again, except to end a proof.
    is_substitution = bool(applied) and (task.is_conclusion or task.role is Role.STEP or applied != [task.sides[0].key])

    def accepts(fix: str, has_equal_sides: bool) -> bool:
        claim = None if has_equal_sides and not is_substitution else tracing.edited_claim(fix)
        if claim is None or not (_is_small(task.claim, claim) and _says_something(task, claim)):
            return False
        return not (trial.interpretation.hypotheses and _is_another_case(task, trial, claim))

    text, scope, over = question.text, trial.scope, question.over
    found = guarded(repairs.small_edits, text, scope, over, deadline, ceiling, side, accepts, tracing.is_written)
    if isinstance(found, Error):
        return ()
    return tuple(dict.fromkeys(claim for each in found if (claim := tracing.edited_claim(each.text))))


def _is_small(claim: str, fix: str) -> bool:
    """Whether it changes a few tokens, or only moves them."""
    before, after = printed_tokens(claim), printed_tokens(fix)
    kept = sum(block.size for block in SequenceMatcher(None, before, after, autojunk=False).get_matching_blocks())
    return max(len(before), len(after)) - kept <= MOST_EDITED_TOKENS or Counter(before) == Counter(after)


def _says_something(task: Task, fix: str) -> bool:
    """Nobody meant to write a formula where a number stands, and the words may give a name the value of a number."""
    whole = term_of(fix, task.functions)
    if task.role is Role.LAW:
        return fix.startswith(task.claim[: task.spans[1].start])
    if len(whole.signs) != 2:
        return False
    left, right = whole.parts
    if left.key == right.key or any(
        new.free and not old.free for old, new in zip(task.sides, whole.parts, strict=True)
    ):
        return False
    if _is_idle(task, left, right):
        return False
    if not task.declarations and _count(Form.FENCE, whole.parts) > _count(Form.FENCE, task.sides):
        return False  # An absolute value is needless where the words fix a sign.
    is_condition = task.role is Role.EQUATION and bool(task.sides[0].free) != bool(task.sides[1].free)
    if is_condition and any(old.free and old.key != new.key for old, new in zip(task.sides, whole.parts, strict=True)):
        return False  # Some edit makes most formulas vanish.
    loses_a_name = whole.free < task.sides[0].free | task.sides[1].free
    return not (loses_a_name and _count(Form.NUMBER, whole.parts) > _count(Form.NUMBER, task.sides))


def _is_idle(task: Task, left: TextTerm, right: TextTerm) -> bool:
    """Whether the mended step multiplies by 0 or explains a name by itself, or the step only reorders a product."""
    products = (term for side in (left, right) for term in side.walk() if term.form is Form.PRODUCT)
    if any(factor.key == "0" for product in products for factor in product.parts):
        return True
    if task.role is Role.VALUE and left.key in right.keys and left.key not in task.sides[1].keys:
        return True
    are_products = all(side.forms <= _OF_A_PRODUCT and len(side.summands()) == 1 for side in task.sides)
    return are_products and task.sides[0].names == task.sides[1].names


def _is_another_case(task: Task, trial: Trial, fix: str) -> bool:
    """Whether it only strikes out a name, or restores an earlier value: the step may well extend or vary that."""
    if task.role is Role.STEP or task.is_conclusion:
        return False
    mended = [side.key for side in term_of(fix, task.functions).parts]
    if any(mended == [side.key for side in each.sides] for each in trial.interpretation.hypotheses):
        return True
    rest = iter(printed_tokens(task.claim))
    is_shortened = all(token in rest for token in printed_tokens(fix))
    return is_shortened and not task.sides[0].free | task.sides[1].free <= term_of(fix, task.functions).free


def _count(form: Form, sides: Sequence[TextTerm]) -> int:
    return sum(term.form is form for side in sides for term in side.walk())
