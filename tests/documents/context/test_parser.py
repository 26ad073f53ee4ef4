import pytest

from eqcheck.documents.context.formulas.parser import term_of
from eqcheck.documents.context.formulas.terms import Form


@pytest.mark.parametrize(
    ("text", "form"), [("E_{pot} t", Form.PRODUCT), ("E_q t", Form.MOMENT), ("E_{p(t)} t", Form.MOMENT)]
)
def test_a_word_under_an_italic_e_is_no_measure(text, form):
    assert term_of(text).form is form
