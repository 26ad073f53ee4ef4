"""Steps at which a hypothesis, applied by its spelling, would change its meaning."""

from pathlib import Path

import pytest
from support.manuscripts import outcomes

SAMPLE = r"Let $$\bar{x} = \frac{1}{n} \sum_{i=1}^n x_i$$ and $$s^2 = \frac{1}{n-1} \sum_{i=1}^n (x_i - \bar{x})^2$$"
RIDGE = r"Minimising $$J(w) = \|y - X w\|^2 + c R(w)$$ where $R(w) = \|w\|^2$ gives "
HIDDEN = r"Let $$u = w^2$$ Minimising $$J(w) = u + (w - a)^2$$ gives "
NORMALS = r"Let $X \sim N(0, 1)$ and $Y \sim N(0, 1)$"
RAMP = r"Let $$f(x) = x \quad \text{for } x \ge 0$$ and $$f(x) = 0 \quad \text{for } x < 0$$"
OPTIMUM = r"The minimiser satisfies $$f(x^*) \le f(x)$$"
DESCENT = r"The method descends: $$f(x_{k+1}) \le f(x_k) - c^2$$"

# fmt: off
FALSE = {
    "a parameter in a limit": r"Let $$F(x) = \int_0^x x t \, dt$$ Then $$F(y) = \frac{x^2 y}{2}$$",
    "a parameter in a subscript": r"Let $$f(n) = n a_n$$ Then $$f(m) = m a_n$$",
    "a parameter that is varied": r"Let $$g(x) = \frac{d}{dx} x^3$$ Then $$g(2) = 0$$",
    "an argument that an integral binds": r"Let $$g(a) = \int_0^1 a x \, dx$$ Then $$g(x) = \frac{1}{3}$$",
    "an index that a maximum binds": r"Let $$m_i = \max_j A_{ij}$$ Then $$m_j = \max_j A_{jj}$$",
    "an index that the left side binds": r"Let $$s_i = \sum_{j=1}^n A_{ij}$$ Then $$s_j = \sum_{j=1}^n A_{jj}$$",
    "a parameter behind a name": r"Let $$u = x^2$$ and $$f(x) = x u$$ Then $$f(2) = 2 x^2$$",
    "a number after a digit": r"Let $$x_t = 2t$$ Then $$x_3 = 23$$",
    "a variable of a mean": r"Let $$x = 2 a$$ Then $$s = E_{x \sim q}[x^2] = 4 a^2$$",
    "a fixed point": r"It satisfies $$g(x^*) = x^*$$ Hence $$g(x) - g(x^*) = x - x^*$$",
    "a bound at an optimum": OPTIMUM + r"Hence $$f(y) \le f(z)$$",
    "a bound at an iterate": DESCENT + r"Hence $$f(x_k) \le f(x_{k+1})$$",
    "a bound that is subtracted": r"We have $$f(y) \le y^2$$ Hence $$f(a) - 2 f(a) \le -a^2$$",
    "a penalty as a function": RIDGE + r"$$\hat{w} = (X^T X)^{-1} X^T y$$",
    "a penalty as a name": HIDDEN + r"$$\hat{w} = a$$",
    "no product rule": r"Let $$y = x^2$$ Then $$\frac{d}{dx} (x y) = y$$",
    "a function outside its integral": r"Let $$y = x^2$$ Then $$\int_0^1 x y \, dx = \frac{y}{2}$$",
    "a root differentiated": r"At the root $$x^2 - 1 = 0$$ Hence $$\frac{d}{dx} (x^2 - 1) = 0$$",
    "a sign from its square": r"We have $$s^2 = 1$$ Hence $$s^3 + s = 2$$",
    "a reflection": r"It satisfies $$A^2 = I$$ Hence $$A^3 x = x$$",
    "a proportionality in a sum": r"Let $$p(x) \propto e^{-x}$$ Then $$p(x) + x \propto e^{-x} + x$$",
    "a stated covariance": NORMALS + r" with $\operatorname{Cov}(X, Y) = 1/2$. Then $$\operatorname{Var}(X + Y) = 2$$",
    "one variable made of the other": NORMALS + r" and $$Y = -X$$ Then $$E[X Y] = 0$$",
    "equality in law": r"We have $$X \overset{d}{=} Y$$ Hence $$E[X Y] = E[Y^2]$$",
    "an update": r"We update $$w \leftarrow w - \eta g$$ Hence $$\eta g + w = w$$",
    "an earlier case": r"Case 1: $$a = 0$$ Case 2: $$a = 1$$ In this case $$(a + b)^2 = b^2$$",
    "the wrong piece": RAMP + r"Then $$f(-1) + 2 = 1$$",
    "the other sample variance": SAMPLE + r"Then $$n s^2 = \sum_{i=1}^n (x_i - \bar{x})^2$$",
    "a weighted mean": r"Let $$\bar{x} = \sum_{i=1}^n w_i x_i$$ Then $$\sum_{i=1}^n (x_i - \bar{x}) = 0$$",
    "factors swapped in a trace": r"$$\operatorname{tr}(A B C) = \operatorname{tr}(B A C)$$",
    "a dot product": r"$$(\mathbf{a} \cdot \mathbf{b}) \mathbf{c} = \mathbf{a} (\mathbf{b} \cdot \mathbf{c})$$",
    "an atom that hides its index": r"$$\sum_{n=1}^N w_n f(x_{nm}) = f(x_{nm}) \sum_{n=1}^N w_n$$",
}
TRUE = {
    "a parameter in an integral": r"Let $$F(a) = \int_0^1 a t \, dt$$ Then $$F(2 b) = b$$",
    "a parameter in the limit of a sum": r"Let $$S(n) = \sum_{i=1}^n i$$ Then $$S(m) = m (m + 1) / 2$$",
    "other points": r"Let $$f(x) = \sum_{i=1}^n (x - x_i)$$ Then $$f(a) = n a - \sum_{i=1}^n x_i$$",
    "a number after a digit": r"Let $$x_t = 2t$$ Then $$x_3 + a = 6 + a$$",
    "a bound at an optimum": OPTIMUM + r"Hence $$f(x^*) \le f(z) + 1$$",
    "a bound at an iterate": DESCENT + r"Hence $$f(x_{k+1}) \le f(x_k)$$",
    "a penalty as a function": RIDGE + r"$$\hat{w} = (X^T X + c I)^{-1} X^T y$$",
    "a penalty as a name": HIDDEN + r"$$\hat{w} = a / 2$$",
    "the product rule": r"Let $$y = x^2$$ Then $$\frac{d}{dx} (x y) = 3 y$$",
    "either root": r"We have $$s^2 = 1$$ Hence $$s^3 + s = 2 s$$",
    "a length": r"Let $$r^2 = x^2 + y^2$$ Then $$x / r = x / \sqrt{x^2 + y^2}$$",
    "a proportionality in a product": r"Let $$p(x) \propto e^{-x}$$ Then $$p(x)^2 x \propto x e^{-2 x}$$",
    "no covariance": NORMALS + r" with $\operatorname{Cov}(X, Y) = 0$. Then $$\operatorname{Var}(X + Y) = 2$$",
    "a label on the sign": r"We have $$X \overset{(d)}{=} Y + 1$$ Hence $$2 X = 2 Y + 2$$",
    "the right piece": RAMP + r"Then $$2 f(x) = 2 x \quad \text{for } x \ge 0$$",
    "its own sample variance": SAMPLE + r"Then $$(n - 1) s^2 = \sum_{i=1}^n x_i^2 - n \bar{x}^2$$",
    "a cyclic trace": r"$$\operatorname{tr}(A B C) = \operatorname{tr}(B C A)$$",
}
SOUND = {
    "a parameter in a limit": (r"Let $$F(x) = \int_0^x (x - t) \, dt$$ Then $$F(2 x) = 2 x^2$$", "x: positive"),
    "a parameter that is varied": (r"Let $$g(x) = \frac{d}{dx} x^3$$ Then $$g(2 x) = 12 x^2$$", "x: real"),
    "a parameter behind a name": (r"Let $$u = x^2$$ and $$f(x) = x u$$ Then $$f(2 x) = 8 x^3$$", "x: real"),
    "an index behind a name": (
        r"Let $$u = t^2$$ and $$y_t = t u$$ Then $$s = y_{t+1} - 1 = t^3 + 3 t^2 + 3 t$$", "t: natural"),
    "entries of a parameter": (r"Let $$h(x) = x_1 x_2 + \|x\|^2$$ Then $$s = h(2 x) = 4 h(x)$$", "x: vector(2)"),
    "a composition": (r"Let $$f(x) = x^2$$ Then $$s = (f \circ f)(y) = y^4$$", "x, y: real"),
    "two pieces": (RAMP + r"Then $$s = f(a^2) + f(-1) = a^2$$", "a, x: real"),
    "a change of variables": (r"Let $$u = 2 x$$ Then $$s = \frac{d}{du} (u x) = u$$", "x, u: real"),
    "an evaluation bar": (r"Let $$x = a + 1$$ Then $$s = x + \left. x^2 \right|_{x = 0} = a + 1$$", "a, x: real"),
}
# fmt: on


@pytest.mark.parametrize("text", FALSE.values(), ids=FALSE)
def test_a_false_step_is_not_confirmed(tmp_path: Path, text: str) -> None:
    assert outcomes(tmp_path, text).split()[-1] != "holds"


@pytest.mark.parametrize("text", TRUE.values(), ids=TRUE)
def test_its_true_neighbour_is(tmp_path: Path, text: str) -> None:
    assert outcomes(tmp_path, text).split()[-1] == "holds"


@pytest.mark.parametrize(("text", "side"), SOUND.values(), ids=SOUND)
def test_a_sound_text_raises_no_alarm(tmp_path: Path, text: str, side: str) -> None:
    assert {"refuted", "ill-formed"}.isdisjoint(outcomes(tmp_path, text, side).split())
