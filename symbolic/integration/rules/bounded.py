"""Integrals over a bounded interval."""

from eqcheck.symbolic.integration.rules.row import Rule, points

_UNIT, _START, _ANY = "x: interval(0, 1)", "x: interval(0, h)", "x: interval(l, h)"
_TURN = r"x: interval(l, l + 2 \pi)"
_BETA = r"\frac{\Gamma(a) \Gamma(b)}{\Gamma(a + b)}"


def _between(antiderivative: str) -> str:
    """The difference of a formula in `@` between the ends `l` and `h`."""
    return rf"\left({antiderivative.replace('@', 'h')}\right) - \left({antiderivative.replace('@', 'l')}\right)"


# fmt: off
RULES = (
    Rule("length of an interval", _ANY, "l, h: real", "1", "h - l", points("l=-1 h=3"), source="the antiderivative"),
    Rule("beta integral", _UNIT, "a, b: real", "x^{a-1} (1 - x)^{b-1}", _BETA, points("a=1/3 b=5/2", "a=30 b=1/2"),
         ("a > 0", "b > 0"), points("a=0 b=1", "a=1 b=0"), source="Euler; DLMF, chapter 5"),
    Rule("power integral from 0", _START, "a, h: real", "x^{a-1}", r"\frac{h^a}{a}", points("a=1/3 h=2"), ("a > 0",),
         points("a=0 h=1"), source="the antiderivative"),
    Rule("logarithmic integral", _ANY, "l, h: real", "x^{-1}", r"\log h - \log l", points("l=1/2 h=3"),
         provided=("l > 0",), source="the antiderivative"),
    Rule("power integral", _ANY, "a, l, h: real", "x^{a-1}", r"\frac{h^a - l^a}{a}", points("a=-3/2 l=1/2 h=3"),
         provided=("l > 0", r"a \ne 0"), source="the antiderivative"),
    Rule("exponential integral", _ANY, "b, l, h: real", r"\exp(b x)", r"\frac{\exp(b h) - \exp(b l)}{b}",
         points("b=-2 l=-1 h=3"), provided=(r"b \ne 0",), entire="b", source="the antiderivative"),
    Rule("truncated Gaussian integral", _ANY, "a, b, l, h: real", r"\exp(-a x^2 + b x)",
         r"\frac{1}{2} \sqrt{\frac{\pi}{a}} \exp\left(\frac{b^2}{4 a}\right) \left["
         + _between(r"\operatorname{erf}\left(\sqrt{a} \left(@ - \frac{b}{2 a}\right)\right)") + r"\right]",
         points("a=2 b=1 l=-1 h=1/2"), provided=("a > 0",),
         source="the definition of erf, after completing the square"),
    Rule("lower incomplete gamma integral", _START, "a, b, h: real", r"x^{a-1} \exp(-b x)",
         r"b^{-a} (\Gamma(a) - \Gamma(a, b h))", points("a=1/2 b=2 h=3"), ("a > 0",), points("a=0 b=1 h=1"),
         provided=("b > 0",), source="the definition of Γ(a, z); DLMF, chapter 8"),
    Rule("truncated gamma integral", _ANY, "a, b, l, h: real", r"x^{a-1} \exp(-b x)",
         r"b^{-a} (\Gamma(a, b l) - \Gamma(a, b h))", points("a=-1/2 b=2 l=1 h=3"), provided=("b > 0", "l > 0"),
         source="the definition of Γ(a, z); DLMF, chapter 8"),
    Rule("arctangent integral", _ANY, "a, b, c, l, h: real", "(a x^2 + b x + c)^{-1}",
         _between(r"\frac{2}{\sqrt{4 a c - b^2}} \arctan\frac{2 a @ + b}{\sqrt{4 a c - b^2}}"),
         points("a=2 b=1 c=3 l=-1 h=2"), provided=("4 a c > b^2",), positive=False, source="the antiderivative"),
    Rule("cosine integral", _ANY, "b, w, t, l, h: real", r"\exp(b x) \cos(w x + t)",
         _between(r"\exp(b @) \frac{b \cos(w @ + t) + w \sin(w @ + t)}{b^2 + w^2}"), points("b=1/2 w=2 t=1 l=-1 h=2"),
         provided=(r"b^2 + w^2 \ne 0",), positive=False, source="the antiderivative"),
    Rule("sine integral", _ANY, "b, w, t, l, h: real", r"\exp(b x) \sin(w x + t)",
         _between(r"\exp(b @) \frac{b \sin(w @ + t) - w \cos(w @ + t)}{b^2 + w^2}"), points("b=1/2 w=2 t=1 l=-1 h=2"),
         provided=(r"b^2 + w^2 \ne 0",), positive=False, source="the antiderivative"),
    Rule("trigonometric beta integral", r"x: interval(0, \pi/2)", "a, b: real",
         r"(\sin x)^{2 a - 1} (\cos x)^{2 b - 1}", r"\frac{1}{2} " + _BETA, points("a=1/3 b=5/4"), ("a > 0", "b > 0"),
         points("a=0 b=1", "a=1 b=0"), source="the beta integral, at sin^2 x"),
    Rule("Wallis's integral of a sine", r"x: interval(0, \pi)", "a: real", r"(\sin x)^a",
         r"\sqrt{\pi} \frac{\Gamma((a + 1)/2)}{\Gamma(a/2 + 1)}", points("a=5/2"), ("a > -1",), points("a=-1"),
         source="the trigonometric beta integral, at b = 1/2"),
    Rule("Wallis's integral of a cosine", r"x: interval(-\pi/2, \pi/2)", "a: real", r"(\cos x)^a",
         r"\sqrt{\pi} \frac{\Gamma((a + 1)/2)}{\Gamma(a/2 + 1)}", points("a=5/2"), ("a > -1",), points("a=-1"),
         source="Wallis's integral of a sine, shifted by π/2"),
    Rule("von Mises integral", _TURN, "k, t, l: real", r"\exp(k \cos(x + t))", r"2 \pi I_0(k)",
         points("k=-3 t=1 l=1/2"), source="the integral for I_0; DLMF, chapter 10"),
    Rule("von Mises integral of two harmonics", _TURN, "a, b, l: real", r"\exp(a \cos x + b \sin x)",
         r"2 \pi I_0(\sqrt{a^2 + b^2})", points("a=-3 b=1 l=1/2"),
         source="the von Mises integral, as the exponent is one shifted cosine"),
    Rule("von Mises cosine moment", _TURN, "k, t, s, l: real", r"\exp(k \cos(x + t)) \cos(x + s)",
         r"2 \pi I_1(k) \cos(s - t)", points("k=2 t=1 s=1/3 l=0"), positive=False,
         source="the integral for I_1, and the addition formula of the cosine"),
    Rule("von Mises sine moment", _TURN, "k, t, s, l: real", r"\exp(k \cos(x + t)) \sin(x + s)",
         r"2 \pi I_1(k) \sin(s - t)", points("k=2 t=1 s=1/3 l=0"), positive=False,
         source="the integral for I_1, and the addition formula of the sine"),
    Rule("Fourier coefficient of the von Mises kernel", _TURN, "k, n, l: real", r"\exp(k \cos x) \cos(n x)",
         r"2 \pi I_n(k)", points("k=2 n=3 l=0"), provided=(r"\lfloor n \rfloor = n",), positive=False,
         source="the integral for I_n; DLMF, chapter 10"),
    Rule("Poisson's integral for Bessel I", r"x: interval(0, \pi)", "k, v: real", r"\exp(k \cos x) (\sin x)^{2 v}",
         r"\sqrt{\pi} \Gamma(v + 1/2) (2 / k)^v I_v(k)", points("k=3/2 v=0", "k=2 v=4/3"), ("v > -1/2",),
         points("k=1 v=-1/2"), provided=("k > 0",), source="DLMF, chapter 10"),
    Rule("Poisson kernel", _TURN, "a, b, t, l: real", r"(a + b \cos(x + t))^{-1}", r"\frac{2 \pi}{\sqrt{a^2 - b^2}}",
         points("a=3 b=-2 t=1 l=0"), ("a^2 > b^2",), points("a=1 b=1 t=0 l=0"), provided=("a > 0",),
         source="the residue theorem, on the unit circle"),
    Rule("Marchenko-Pastur integral", _UNIT, "p, q: real", r"\frac{\sqrt{x} \sqrt{1 - x}}{p + q x}",
         r"\frac{\pi}{2 (\sqrt{p} + \sqrt{p + q})^2}", points("p=1/2 q=3", "p=2 q=-1"),
         provided=("p > 0", "p + q > 0"), source="the Stieltjes transform of Wigner's semicircle"),
    Rule("Kummer's integral", _UNIT, "a, b, z: real", r"x^{a-1} (1 - x)^{b-1} \exp(z x)",
         _BETA + " {}_1F_1(a; a + b; z)", points("a=1/2 b=5/3 z=-4"), ("a > 0", "b > 0"),
         points("a=0 b=1 z=1", "a=1 b=0 z=1"), late=True, source="DLMF, chapter 13"),
    Rule("Euler's integral", _UNIT, "a, b, c, p, q: real", "x^{a-1} (1 - x)^{b-1} (p + q x)^{-c}",
         _BETA + r" p^{-c} {}_2F_1\left(c, a; a + b; -\frac{q}{p}\right)",
         points("a=1/2 b=5/3 c=7/4 p=1 q=3", "a=2 b=1/2 c=-1/3 p=3 q=-2"), ("a > 0", "b > 0"),
         points("a=0 b=1 c=1 p=1 q=1", "a=1 b=0 c=1 p=1 q=1"), provided=("p > 0", "p + q > 0"), late=True,
         source="DLMF, chapter 15"),
)
# fmt: on
