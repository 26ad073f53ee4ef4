"""What authors take for granted: each habit confirms a true step, and not its spoiled twin."""

import pytest
from support.manuscripts import outcomes

# The text has `@` where the two differ. Then come the true and the false filling.
# fmt: off
HABITS = {
    "a density at other arguments": (
        r"$$p(y \mid a) = a e^{-a y}$$ $$\frac{p(y \mid 2 a)}{p(y \mid a)} = @ e^{-a y}$$", "2", "4"),
    "a value said in words": (
        r"Let $$f = a x + b x^2$$ Setting $b$ to zero, we get $$f = @$$", "a x", "a x^2"),
    "a condition that is left out": (
        r"$$p(w \mid y, X) = \frac{p(y \mid w, X) p(w)}{@}$$", r"p(y \mid X)", r"p(w \mid X)"),
    "a word in italics": (
        r"$$MSE(a) = v + a^2$$ Hence $$MSE(2 a) = v + @ a^2$$", "4", "2"),
    "a label in a superscript": (
        r"$$b^S = 2 a$$ $$c^S = 3 a$$ Hence $$b^S + c^S = @ a$$", "5", "6"),
    "a signal with square brackets": (
        r"$$y[k] = x[k] - x[k - 1]$$ Hence $$y[k] + y[k - 1] = x[k] - x[k - @]$$", "2", "1"),
    "the mean of a stated law": (
        r"$$w \mid D \sim \mathcal{N}(a + b, s^2)$$ Hence $$2 E[w \mid D] = 2 a + @ b$$", "2", "3"),
    "an event that is rearranged": (
        r"$$q = P(x - a \le b) = P(x \le b @ a)$$", "+", "-"),
    "a matrix that is called idempotent": (
        r"Note that $H$ is symmetric and idempotent. $$s = u^T H H u = u^T @ u$$", "H", "I"),
    "blocks with labels above": (
        r"$$J^{11} = 2 a$$ $$J^{12} = 3 a$$ Hence $$J^{11} + J^{12} = @ a$$", "5", "6"),
    "a law for its density": (
        r"$$p(y|x) = \mathcal{N}(a x, s^2)$$ $$\log p(y|x) = -\frac{(y - a x)^2}{@ s^2} - \frac12 \log(2 \pi s^2)$$",
        "2", "4"),
    "a condition with an equals sign": (
        r"$$b \mid y, g = 1 \sim \mathcal{N}(a + c, s^2)$$ Hence $$2 E[b \mid y, g = 1] = 2 a + @ c$$", "2", "3"),
    "a cyclic trace": (
        r"$$s = \operatorname{tr}(A^T B C) = \operatorname{tr}(@)$$", "C A^T B", "B A^T C"),
}

NOT_CONFIRMED = {
    "an inverted I is no identity": r"$$L = 1 + s$$ $$t = \mathsf{I}^{-1} w = w$$",
    "the longer density is told from the shorter": (
        r"$$p(w \mid X) = g(w, X)$$ $$p(w \mid y, X) = \frac{p(y \mid w, X) p(w)}{p(y \mid X)}$$"),
    "the mean of a quantity is not the quantity": r"Let $$f = a x + b$$ The mean of $b$ is zero, so $$f = a x$$",
    "a member is the variable under any index": r"$$\log q(v_i) = a v_k^2 + \text{const} = a v_k^3 + \text{const}$$",
}

NO_ALARM = {
    "a standard deviation for a variance": r"$$w \sim \mathcal{N}(m, s)$$ Hence $$\operatorname{Var}[w] = s^2$$",
    "a precision for a variance": r"$$w \sim \mathcal{N}(m, t)$$ Hence $$\operatorname{Var}[w] = 1 / t$$",
    "other values for a vector": r"$$b = (0, 0.85, 0.5)^\top$$ Then $$b = (0, 0.85, 0.7)^\top$$",
}
# fmt: on


@pytest.mark.parametrize("name", HABITS)
def test_a_habit_confirms_the_true_step_alone(name, tmp_path):
    text, true, false = HABITS[name]
    assert outcomes(tmp_path, text.replace("@", true)).endswith("holds")
    assert not outcomes(tmp_path, text.replace("@", false)).endswith("holds")


@pytest.mark.parametrize("name", NOT_CONFIRMED)
def test_what_only_looks_like_a_habit_confirms_nothing(name, tmp_path):
    assert not outcomes(tmp_path, NOT_CONFIRMED[name]).endswith("holds")


@pytest.mark.parametrize("name", NO_ALARM)
def test_another_convention_raises_no_alarm(name, tmp_path):
    assert "refuted" not in outcomes(tmp_path, NO_ALARM[name])


def test_a_name_with_a_new_value_in_each_section_is_local_to_each(tmp_path):
    sections = [
        rf"# Law {k}" + "\n\n" + rf"$$f(x) = \frac{{{k} t u^t (1 - u) (1 + u)}}{{x (1 + x)}}$$" for k in range(2, 8)
    ]
    assert set(outcomes(tmp_path, "\n\n".join(sections)).split()) == {"definition"}
