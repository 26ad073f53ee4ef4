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
    "a variance from two stated moments": (
        r"Consider $$y = X \beta + u$$ with $E[u] = 0$ and $\mathrm{Var}(u) = \sigma^2 I$. Let $$b = (X'X)^{-1} X'y$$ "
        r"Hence $$\mathrm{Var}(b) = \sigma^@ (X'X)^{-1}$$", "2", "4"),
    "a covariance in words": (
        r"Let $s = w^T r$, where $r$ has covariance matrix $C$. $$\mathrm{Var}(s) = @ w^T C w$$", "", "2"),
    "Bayes' rule for kernels": (
        r"$$p(k|t) = t^k (1-t)^{n-k}$$ $$p(t) \propto t^{a-1}$$ Hence $$p(t|k) \propto t^{a @ k - 1} (1-t)^{n-k}$$",
        "+", "-"),
    "a stated bound at other arguments": (
        r"Assume $$f(y) \le f(x) + \nabla f(x)^T (y - x) + \frac{L}{2} \|y - x\|^2$$ "
        r"Let $v = u - \frac1L \nabla f(u)$. "
        r"Then $$f(v) \le f(u) - \frac{@}{2 L} \|\nabla f(u)\|^2$$", "1", "3"),
    "a residual named e": (
        r"Let $b = (X'X)^{-1} X'y$ and $e = y @ X b$. Then $$X'e = 0$$", "-", "+"),
    "an error function named E": (
        r"$$E(\mathbf{w}) = \|\mathbf{t} - \mathbf{w}\|^2$$ $$\nabla E(\mathbf{w}) = @ (\mathbf{w} - \mathbf{t})$$",
        "2", "3"),
    "a panel, one period back": (
        r"$$y_{it} = a_i + b x_{it}$$ Hence $$y_{it} - y_{i,t-1} = b (x_{it} @ x_{i,t-1})$$", "-", "+"),
    "the solution of a linear equation": (
        r"$$\mathbf{v} = \mathbf{r} + g P \mathbf{v}$$ so $$\mathbf{v} = (I @ g P)^{-1} \mathbf{r}$$", "-", "+"),
    "a limit that is no label": (
        r"$$s = \sum_{n=1}^N (\mathbf{x}_n + \mathbf{x}_n) = @ \sum_{n=1}^N \mathbf{x}_n$$", "2", "3"),
    "potential outcomes": (r"$$E[Y(1) - Y(0)] = E[E[Y(1)|X]] @ E[Y(0)]$$", "-", "+"),
    "an unbiased gradient": (
        r"Since $E[g] = \nabla f(x)$, $$\mathbb{E}\|g - \nabla f(x)\|^2 = \mathbb{E}\|g\|^2 @ \|\nabla f(x)\|^2$$",
        "-", "+"),
    "a bracket in braces": (r"$$s = 2 \big{(}a + b\big{)} = 2 a + @ \big{(}b\big{)}$$", "2", "3"),
    "a cyclic trace": (
        r"$$s = \operatorname{tr}(A^T B C) = \operatorname{tr}(@)$$", "C A^T B", "B A^T C"),
}

# Results that follow from a model, an objective or a recursion. The slip in each is reported, too.
DERIVED = {
    "the optimum of an objective": (
        r"$$J(w) = \|y - X w\|^2 + c \|w\|^2$$ Its minimiser is $$w^* = (X^T X @ c I)^{-1} X^T y$$", "+", "-"),
    "an optimum over a sum without brackets": (
        r"$$\min_x \|A x - b\|^2 + c \|x - z\|^2$$ is solved by $$x = (A^T A + c I)^{-1} (A^T b @ c z)$$", "+", "-"),
    "an estimate with a label": (
        r"$$\ell(\lambda) = n \log \lambda - 2 \lambda s$$ The MLE is $$\lambda_{ML} = \frac{n}{@ s}$$", "2", "3"),
    "a marginal of stated densities": (
        r"$$p(y|x) = N(a x, s^2)$$ $$p(x) = N(0, 1)$$ Hence $$p(y) = N(0, s^2 @ a^2)$$", "+", "-"),
    "a conjugate posterior": (
        r"With $y_i | \lambda \sim \mathrm{Poisson}(\lambda)$ for $i = 1, \dots, n$ and "
        r"$\lambda \sim \mathrm{Gamma}(a, b)$, we get $$\lambda | y \sim \mathrm{Gamma}(a + \sum_{i=1}^n y_i, b @ n)$$",
        "+", "-"),
    "a moment behind a definition": (
        r"$$x = F z + w$$ where $w \sim N(0, Q)$ and $z \sim N(m, P)$. Then $$\mathrm{Cov}(x) = F P F^T @ Q$$",
        "+", "-"),
    "a density that is written out again": (
        r"$$p(y|x) = N(x, s^2)$$ $$p(y) = N(a (b + c), s^2)$$ Hence $$p(y) = N(a b @ a c, s^2)$$", "+", "-"),
    "a sign before a name that has a value": (
        r"$$m_n = \frac1n \sum_{i=1}^n x_i$$ obeys $$m_n = m_{n-1} + \frac{x_n @ m_{n-1}}{n}$$", "-", "+"),
    "a sign that independence would excuse": (
        r"$$\mathrm{Var}(X - Y) = \mathrm{Var}(X) + \mathrm{Var}(Y) @ 2 \mathrm{Cov}(X, Y)$$", "-", "+"),
    "an unrolled recursion": (
        r"$$m_t = b m_{t-1} + g_t$$ Hence $$m_t = b^t m_0 @ \sum_{i=1}^t b^{t-i} g_i$$", "+", "-"),
    "iterates with a count above": (
        r"$$x^{k+1} = x^k - c (x^k - z)$$ Hence $$x^{k+1} - z = (1 @ c) (x^k - z)$$", "-", "+"),
}

NOT_CONFIRMED = {
    "a minimum is no maximum": r"Maximising $$f(x) = x^3 - 3 x$$ gives $$x^* = 1$$",
    "a maximum is no minimum": r"Minimising $$f(x) = 2 a x - x^2$$ gives $$x^* = a$$",
    "a posterior that lacks its prior": (
        r"$$p(y|x) = N(x, s^2)$$ $$p(x) = N(0, t^2)$$ $$p(x|y) \propto \exp(-\frac{(y - x)^2}{2 s^2})$$"),
    "another name in a mean may be random too": r"Let $\mathrm{Var}(u) = s^2$ and $E[u] = 0$. Then $$E[u v] = 0$$",
    "a variable with a sign is still random": (
        r"Let $X$ be a non-negative random variable. $$P(X \ge c) \le a / c$$ "
        r"Hence $$P(X - \mu_X \ge c) \le P(|X - \mu_X| \le c)$$"),
    "a fourth moment needs more than a variance": (
        r"Suppose that $E[u] = 0$ and $\mathrm{Var}(u) = s^2$. Then $$E[u^4] = 3 s^4$$"),
    "two variances do not make variables independent": (
        r"Let $\mathrm{Var}(U) = a^2$ and $\mathrm{Var}(V) = b^2$. Then $$\mathrm{Var}(U + V) = a^2 + b^2$$"),
    "a bound holds only where it is stated": (
        r"$$f(z) \le f(0) + z c, \quad 0 \le z \le 1$$ Hence $$f(-2) \le f(0) - 2 c$$"),
    "an inverted I is no identity": r"$$L = 1 + s$$ $$t = \mathsf{I}^{-1} w = w$$",
    "the longer density is told from the shorter": (
        r"$$p(w \mid X) = g(w, X)$$ $$p(w \mid y, X) = \frac{p(y \mid w, X) p(w)}{p(y \mid X)}$$"),
    "the mean of a quantity is not the quantity": r"Let $$f = a x + b$$ The mean of $b$ is zero, so $$f = a x$$",
    "a member is the variable under any index": r"$$\log q(v_i) = a v_k^2 + \text{const} = a v_k^3 + \text{const}$$",
}

NO_ALARM = {
    "laws that the words tie together": (
        r"$$x = z + w$$ where $w \sim N(0, q^2)$ and $z \sim N(0, q^2)$ coincide. Then $$\mathrm{Var}(x) = 4 q^2$$"),
    "another case of one limit": (
        r"In case $u > 0$ we have $$\lim_{t \to 0} h(t u) = \lim_{t \to 0} (1 + t) = 1$$ "
        r"In case $u$ vanishes we have $$\lim_{t \to 0} h(t u) = 0$$"),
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


@pytest.mark.parametrize("name", DERIVED)
def test_a_derived_result_is_confirmed_and_its_slip_reported(name, tmp_path):
    text, true, false = DERIVED[name]
    assert outcomes(tmp_path, text.replace("@", true)).endswith("holds")
    assert outcomes(tmp_path, text.replace("@", false)).endswith("suspect")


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
