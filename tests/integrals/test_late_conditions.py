"""A closed form comes with all its conditions, or not at all."""

import pytest

import eqcheck
from eqcheck.integrals import closed
from eqcheck.symbolic.errors import OutOfTime


def test_a_formula_whose_conditions_ran_out_of_time_is_refused(monkeypatch: pytest.MonkeyPatch) -> None:
    def late(*_: object) -> None:
        raise OutOfTime

    monkeypatch.setattr(closed, "further_conditions", late)
    with pytest.raises(eqcheck.NoClosedForm):
        eqcheck.closed_form("e^{-x}", "x: positive")
