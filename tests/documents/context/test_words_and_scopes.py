"""Steps that hold only if what the words say, or the scope of a name, is overlooked."""

from pathlib import Path

import pytest
from support.manuscripts import outcomes

# A bar between spaces ends a paragraph.
# fmt: off
FALSE = {
    "a bound in words": r"Minimising $$J(w) = (w - a)^2$$ subject to $w \le 0$ gives $$\hat{w} = a$$",
    "a bound below the minimum": r"We solve $$\min_{w \ge 0} (w + 1)^2$$ and get $$\hat{w} = -1$$",
    "an inflection": r"Minimising $$J(w) = (w - a)^3$$ gives $$\hat{w} = a$$",
    "a total derivative": r"$$\frac{d L}{dt} = \frac{\partial L}{\partial t}$$",
    "a name that varies": r"Let $$y = x^2$$ Then $$\frac{d}{dx} (x y) = \frac{\partial}{\partial x} (y x)$$",
    "a sign in an integral": r"Let $x > 0$. Then $$\int_{-1}^1 |x| \, dx = \int_{-1}^1 x \, dx$$",
    "a sign in a sum": r"Let $k > 0$. Then $$\sum_{k=-1}^1 |k| = \sum_{k=-1}^1 k$$",
    "a sign in a maximum": r"Let $x \ge 0$. $$\max_{x \in [-1, 0]} |x| = \max_{x \in [-1, 0]} x$$",
    "a sign on the line": r"Let $x > 0$. $$\int_{\mathbb{R}} |x| e^{-x^2} dx = \int_{\mathbb{R}} x e^{-x^2} dx$$",
    "an activation": r"$$\sigma(Wx) y = \sigma(Wxy)$$",
    "correlated": r"Let $X \sim N(0, 1)$ and $Y \sim N(0, 1)$ be correlated. Then $$E[(X + Y)^2] = 2$$",
    "not independent": r"Let $X \sim N(0, 1)$ and $Y \sim N(0, 1)$. They are not independent, so $$E[X Y] = 0$$",
    "a name set free": r"# A | Let $$u = a + b$$ | # B | Let $u$ be any number. Then $$u^2 = a^2 + 2 a b + b^2$$",
    "another value": r"# A | Let $$u = a + b$$ | # B | Here $$u = a - b$$ Then $$u^2 = a^2 + 2 a b + b^2$$",
    "another parameter": r"# A | Let $$f(x) = x^2$$ | # B | Let $$f(t) = t^3$$ Then $$f(2 a) = 4 a^2$$",
    "negative semi-definite": r"Let $A$ be a negative semi-definite matrix. $$x^T A x \ge 0$$",
    "oblong": r"Let $U$ be an $n \times k$ orthogonal matrix. $$U U^T x = x$$",
}
TRUE = {
    "a Lagrangian": r"Subject to $w = 1$, the Lagrangian $$L = w^2 + c (w - 1)$$ is minimal at $$\hat{w} = -c / 2$$",
    "all numbers": r"We solve $$\min_{w \in \mathbb{R}} (w + a)^2$$ and get $$\hat{w} = -a$$",
    "one variable": r"$$\frac{d}{dx} x^2 = \frac{\partial}{\partial x} x^2$$",
    "a sign from the limits": r"Let $x > 0$. $$\int_0^T \log(x^2) f(x) \, dx = \int_0^T 2 \log(x) f(x) \, dx$$",
    "a scale": r"$$\sigma(a + b) = \sigma a + \sigma b$$",
    "the mean of a sum": r"Let $X \sim N(0, 1)$ and $Y \sim N(0, 1)$ be correlated. Then $$E[X + Y + 1] = 1$$",
    "an earlier section": r"# A | Let $$u = a + b$$ | # B | Then $$u^2 = a^2 + 2 a b + b^2$$",
}
SOUND = {
    "an evaluation": (r"Let $$x = a + 1$$ Then $$s = x + [x^2]_0^1 = a + 2$$", "a, x: real"),
    "a sine without brackets": (r"Let $$c = b + 1$$ Then $$s = \sin c\,a = \sin(a b + a)$$", "a, b, c: real"),
    "a chain rule": (r"$$\frac{d}{dt} (t y) = \frac{\partial}{\partial t} (t y) + t \frac{dy}{dt}$$", "y = t^2"),
}
SIGNS = {
    "Let $x$ be a positive number.": True,
    "Let $x$ be a non-negative number.": True,
    "Let $x < 0$. Now let $x > 0$.": True,
    "# A | Let $x > 0$. | # B | Then": True,
    "Let $x$ be a non-positive number.": False,
    "Let $x$ be nonpositive.": False,
    "Let $x$ be positive or negative.": False,
    "Let $x$ be the log variance.": False,
    "The square of $x$ is positive.": False,
    r"We have $$x^2 \ge 0$$ so": False,
    "Let $x > 0$. Now let $x < 0$.": False,
    "# A | Let $x > 0$. | # B | Let $x$ be a real number.": False,
    r"$$f(x) = 1 \text{ if } x > 0$$ Also": False,
}
SYMMETRIES = {
    "Let $A$ be a symmetric matrix.": True,
    "Let $A$ be a positive semi-definite matrix.": True,
    "Let $A$ be a non-symmetric matrix.": False,
    "Let $A$ be a skew symmetric matrix.": False,
    "Let $A$ be a bidiagonal matrix.": False,
    "Let $A$ be the cross-correlation matrix.": False,
    "We have a not necessarily symmetric matrix $A$.": False,
    "If $B$ and $A$ are symmetric, all is well. In general": False,
    "# A | Let $A$ be a symmetric matrix. | # B | Let $A$ be any matrix.": False,
}
# fmt: on


def holds(folder: Path, text: str) -> bool:
    return outcomes(folder, text.replace(" | ", "\n\n")).split()[-1] == "holds"


@pytest.mark.parametrize("text", FALSE.values(), ids=FALSE)
def test_a_false_step_is_not_confirmed(tmp_path: Path, text: str) -> None:
    assert not holds(tmp_path, text)


@pytest.mark.parametrize("text", TRUE.values(), ids=TRUE)
def test_its_true_neighbour_is(tmp_path: Path, text: str) -> None:
    assert holds(tmp_path, text)


@pytest.mark.parametrize(("text", "side"), SOUND.values(), ids=SOUND)
def test_a_sound_text_raises_no_alarm(tmp_path: Path, text: str, side: str) -> None:
    assert {"refuted", "ill-formed", "suspect"}.isdisjoint(outcomes(tmp_path, text, side).split())


@pytest.mark.parametrize(("words", "has_sign"), SIGNS.items())
def test_a_sign_is_taken_only_where_the_words_give_it(tmp_path: Path, words: str, has_sign: bool) -> None:
    assert holds(tmp_path, words + r" $$\sqrt{x^2} = x$$") == has_sign


@pytest.mark.parametrize(("words", "is_symmetric"), SYMMETRIES.items())
def test_and_so_is_symmetry(tmp_path: Path, words: str, is_symmetric: bool) -> None:
    assert holds(tmp_path, words + " $$A^T x = A x$$") == is_symmetric
