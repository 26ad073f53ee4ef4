"""Integrals over the line and the half-line."""

from eqcheck.symbolic.integration.rules.row import Rule, points

_LINE, _HALF, _TAIL = "x: real", "x: positive", r"x: interval(l, \infty)"
_BELL = r"\sqrt{\frac{\pi}{a}} \exp\left(\frac{b^2 - w^2}{4 a}\right)"
_WAVE = r"\Gamma(a) (b^2 + w^2)^{-a/2}"
_WIDTHS = r"\frac{\sqrt{4 a c - b^2}}{2 a}", r"\frac{\sqrt{4 p r - q^2}}{2 p}"
_HYPERBOLIC = (
    r"\sqrt{2 \pi} a^{%(v)s} \left(\frac{c}{a^2 - b^2}\right)^{(2 %(v)s + 1)/4}"
    r" K_{%(v)s + 1/2}\left(\sqrt{c (a^2 - b^2)}\right)"
)

# fmt: off
LINE = (
    Rule("Gaussian integral", _LINE, "a, b: real", r"\exp(-a x^2 + b x)",
         r"\sqrt{\frac{\pi}{a}} \exp\left(\frac{b^2}{4 a}\right)", points("a=1/3 b=-2", "a=7 b=0"),
         ("a > 0",), points("a=0 b=1"), entire="b"),
    Rule("Student integral", _LINE, "a, b, c, s: real", "(a x^2 + b x + c)^{-s}",
         r"\sqrt{\frac{\pi}{a}} \frac{\Gamma(s - 1/2)}{\Gamma(s)} \left(c - \frac{b^2}{4 a}\right)^{1/2 - s}",
         points("a=2 b=-1 c=3 s=3/4", "a=1/2 b=0 c=1 s=9"), ("a > 0", r"c > \frac{b^2}{4 a}", "s > 1/2"),
         points("a=0 b=0 c=1 s=1", "a=1 b=0 c=0 s=1", "a=1 b=0 c=1 s=1/2"), unless=("a < 0", "c < 0")),
    Rule("Gaussian cosine transform", _LINE, "a, b, w, t: real", r"\exp(-a x^2 + b x) \cos(w x + t)",
         _BELL + r" \cos\left(t + \frac{b w}{2 a}\right)", points("a=2 b=1 w=3 t=1/2"), ("a > 0",),
         points("a=-1 b=0 w=1 t=0"), positive=False, entire="b w t"),
    Rule("Gaussian sine transform", _LINE, "a, b, w, t: real", r"\exp(-a x^2 + b x) \sin(w x + t)",
         _BELL + r" \sin\left(t + \frac{b w}{2 a}\right)", points("a=2 b=1 w=3 t=1/2"), ("a > 0",),
         points("a=-1 b=0 w=1 t=1"), positive=False, entire="b w t"),
    Rule("Cauchy cosine transform", _LINE, "a, c, w, t: real", r"\frac{\cos(w x + t)}{a x^2 + c}",
         r"\frac{\pi}{\sqrt{a} \sqrt{c}} \exp\left(-|w| \sqrt{c / a}\right) \cos t", points("a=2 c=3 w=-1 t=1/2"),
         provided=("a > 0", "c > 0"), positive=False),
    Rule("convolution of Cauchy kernels", _LINE, "a, b, c, p, q, r: real",
         "(a x^2 + b x + c)^{-1} (p x^2 + q x + r)^{-1}",
         rf"\frac{{\pi ({_WIDTHS[0]} + {_WIDTHS[1]})}}{{a p {_WIDTHS[0]} {_WIDTHS[1]}"
         rf" \left((\frac{{b}}{{2 a}} - \frac{{q}}{{2 p}})^2 + ({_WIDTHS[0]} + {_WIDTHS[1]})^2\right)}}",
         points("a=2 b=1 c=3 p=1 q=-2 r=2"), provided=("a > 0", "p > 0", "4 a c > b^2", "4 p r > q^2")),
    Rule("exponential against an error function", _LINE, "b, w, t: real", r"\exp(b x) \operatorname{erfc}(w x + t)",
         r"\frac{2}{|b|} \exp\left(\frac{b^2}{4 w^2} - \frac{b t}{w}\right)", points("b=2 w=1/2 t=1", "b=-1 w=-3 t=0"),
         ("b w > 0",), points("b=0 w=1 t=0")),
    Rule("Gaussian against an error function", _LINE, "a, b, w, t: real",
         r"\exp(-a x^2 + b x) \operatorname{erfc}(w x + t)",
         r"\sqrt{\frac{\pi}{a}} \exp\left(\frac{b^2}{4 a}\right)"
         r" \operatorname{erfc}\left(\frac{2 a t + b w}{2 \sqrt{a} \sqrt{a + w^2}}\right)",
         points("a=1/2 b=1 w=-2 t=1/3"), ("a > 0",), points("a=-1 b=0 w=1 t=0"), sharp=False),
    Rule("generalised hyperbolic integral", _LINE, "a, b, c, v: real",
         r"(x^2 + c)^{v/2} K_v(a \sqrt{x^2 + c}) \exp(b x)", _HYPERBOLIC % {"v": "v"}, points("a=2 b=1 c=3 v=3/4"),
         ("a^2 > b^2",), points("a=1 b=2 c=1 v=1"), sharp=False, provided=("a > 0", "c > 0")),
    Rule("normal-inverse Gaussian integral", _LINE, "a, b, c, v: real",
         r"(x^2 + c)^{-v/2} K_v(a \sqrt{x^2 + c}) \exp(b x)", _HYPERBOLIC % {"v": "(-v)"}, points("a=2 b=1 c=3 v=1"),
         ("a^2 > b^2",), points("a=1 b=2 c=1 v=1"), sharp=False, provided=("a > 0", "c > 0")),
)

HALF_LINE = (
    Rule("gamma integral", _HALF, "a, b: real", r"x^{a-1} \exp(-b x)", r"\Gamma(a) b^{-a}",
         points("a=1/10 b=3", "a=40 b=1/7"), ("a > 0", "b > 0"), points("a=0 b=1", "a=1 b=0")),
    Rule("inverse gamma integral", _HALF, "a, b: real", r"x^{-a-1} \exp(-b / x)", r"\Gamma(a) b^{-a}",
         points("a=1/2 b=3", "a=12 b=1/7"), ("a > 0", "b > 0"), points("a=0 b=1", "a=1 b=0")),
    Rule("beta prime integral", _HALF, "a, s, p, q: real", "x^{a-1} (p + q x)^{-s}",
         r"\frac{\Gamma(a) \Gamma(s - a)}{\Gamma(s)} p^{a - s} q^{-a}", points("a=1/2 s=2 p=3 q=1/5"),
         ("a > 0", "s > a", "p > 0", "q > 0"),
         points("a=0 s=2 p=1 q=1", "a=2 s=2 p=1 q=1", "a=1 s=2 p=0 q=1", "a=1 s=2 p=1 q=0"),
         unless=("p < 0", "q < 0")),
    Rule("Bessel K integral", _HALF, "a, b, p: real", r"x^{p-1} \exp(-a x - b / x)",
         r"2 \left(\frac{b}{a}\right)^{p/2} K_p(2 \sqrt{a} \sqrt{b})", points("a=2 b=1/3 p=-3/4", "a=1 b=5 p=2"),
         ("a > 0", "b > 0"), points("a=-1 b=1 p=1", "a=1 b=-1 p=1"), sharp=False),
    Rule("damped cosine integral", _HALF, "a, b, w, t: real", r"x^{a-1} \exp(-b x) \cos(w x + t)",
         _WAVE + r" \cos\left(t + a \arctan\frac{w}{b}\right)", points("a=3/2 b=2 w=1 t=1/3"),
         provided=("a > 0", "b > 0"), positive=False),
    Rule("damped sine integral", _HALF, "a, b, w, t: real", r"x^{a-1} \exp(-b x) \sin(w x + t)",
         _WAVE + r" \sin\left(t + a \arctan\frac{w}{b}\right)", points("a=3/2 b=2 w=1 t=1/3"),
         provided=("a > 0", "b > 0"), positive=False),
    Rule("noncentral chi-squared integral", _HALF, "b, c, v: real", r"x^{v/2} \exp(-b x) I_v(c \sqrt{x})",
         r"\left(\frac{c}{2}\right)^v b^{-v-1} \exp\left(\frac{c^2}{4 b}\right)", points("b=1/2 c=3 v=-1/3"),
         ("b > 0",), points("b=0 c=1 v=1"), provided=("v > -1", r"c \ge 0")),
    Rule("Mellin transform of Bessel K", _HALF, "a, c, v: real", "x^{a-1} K_v(c x)",
         r"2^{a-2} c^{-a} \Gamma\left(\frac{a - v}{2}\right) \Gamma\left(\frac{a + v}{2}\right)",
         points("a=2 c=3 v=1/3"), ("a > v", "a > -v"), points("a=1 c=1 v=1", "a=1 c=1 v=-2"), provided=("c > 0",)),
    Rule("Mellin transform of erfc", _HALF, "a, c: real", r"x^{a-1} \operatorname{erfc}(c x)",
         r"\frac{\Gamma((a + 1)/2)}{a \sqrt{\pi}} c^{-a}", points("a=3/2 c=2"), ("a > 0", "c > 0"),
         points("a=0 c=1", "a=1 c=0")),
    Rule("Mellin transform of the incomplete gamma function", _HALF, "a, c, s: real", r"x^{a-1} \Gamma(s, c x)",
         r"\frac{\Gamma(a + s)}{a} c^{-a}", points("a=3/2 c=2 s=1/2"), ("a > 0", "a + s > 0"),
         points("a=0 c=1 s=1", "a=1 c=1 s=-3/2"), provided=("c > 0",)),
    Rule("Laplace transform of erfc", _HALF, "b, w, t: real", r"\exp(b x) \operatorname{erfc}(w x + t)",
         r"\frac{1}{b} \left(\exp\left(\frac{b^2}{4 w^2} - \frac{b t}{w}\right)"
         r" \operatorname{erfc}\left(t - \frac{b}{2 w}\right) - \operatorname{erfc}(t)\right)",
         points("b=-2 w=3 t=1/2"), provided=(r"b \ne 0", "w > 0")),
    Rule("Gaussian wedge", _HALF, "a, w: real", r"\exp(-a x^2) \operatorname{erfc}(w x)",
         r"\frac{1}{\sqrt{\pi a}} \left(\frac{\pi}{2} - \arctan\frac{w}{\sqrt{a}}\right)", points("a=2 w=-3"),
         provided=("a > 0",)),
    Rule("damped Dirichlet integral", _HALF, "b, w: real", r"x^{-1} \exp(-b x) \sin(w x)", r"\arctan\frac{w}{b}",
         points("b=2 w=3"), provided=("b > 0",), positive=False),
    Rule("Laplace transform of Bessel J", _HALF, "b, c, v: real", r"\exp(-b x) J_v(c x)",
         r"\frac{(\sqrt{b^2 + c^2} - b)^v}{c^v \sqrt{b^2 + c^2}}", points("b=2 c=1 v=1/3"),
         provided=("b > 0", "c > 0", "v > -1"), positive=False),
    Rule("Weber's integral", _HALF, "b, c, v: real", r"x^{v/2} \exp(-b x) J_v(c \sqrt{x})",
         r"\left(\frac{c}{2}\right)^v b^{-v-1} \exp\left(-\frac{c^2}{4 b}\right)", points("b=2 c=1 v=1/3"),
         provided=("b > 0", "c > 0", "v > -1"), positive=False),
    Rule("Bose-Einstein integral", _HALF, "a, b, c: real", r"\frac{x^{a-1} \exp(c x)}{\exp(b x) - 1}",
         r"\Gamma(a) \zeta(a, 1 - c/b) b^{-a}", points("a=4 b=1/2 c=0", "a=2 b=2 c=1"), ("a > 1", "b > c"),
         points("a=1 b=1 c=0", "a=2 b=1 c=1"), provided=("b > 0",)),
    Rule("Debye integral", _HALF, "a, b: real", r"\frac{x^{a-1} \exp(b x)}{(\exp(b x) - 1)^2}",
         r"\Gamma(a) \zeta(a - 1) b^{-a}", points("a=5 b=1/2"), ("a > 2",), points("a=2 b=1"), provided=("b > 0",)),
    Rule("Fermi-Dirac integral", _HALF, "a, b: real", r"\frac{x^{a-1}}{\exp(b x) + 1}",
         r"(1 - 2^{1-a}) \Gamma(a) \zeta(a) b^{-a}", points("a=5/2 b=3"), ("a > 0", "b > 0"),
         points("a=0 b=1", "a=2 b=0"), provided=(r"a \ne 1",)),
    Rule("Tricomi's integral", _HALF, "a, b, s, p, q: real", r"x^{a-1} (p + q x)^{-s} \exp(-b x)",
         r"\Gamma(a) p^{a-s} q^{-a} U\left(a, a + 1 - s, \frac{b p}{q}\right)", points("a=3/2 b=2 s=1/3 p=2 q=5"),
         ("a > 0", "b > 0"), points("a=0 b=1 s=1 p=1 q=1", "a=1 b=-1 s=1 p=1 q=1"), sharp=False,
         provided=("p > 0", "q > 0"), late=True),
    Rule("Laplace transform of the incomplete gamma function", _HALF, "a, b, c, s: real",
         r"x^{a-1} \exp(-b x) \Gamma(s, c x)",
         r"\frac{c^s \Gamma(a + s)}{a (b + c)^{a + s}} {}_2F_1\left(1, a + s; a + 1; \frac{b}{b + c}\right)",
         points("a=3/2 b=2 c=1 s=1/2"), ("a > 0", "a + s > 0"), points("a=0 b=1 c=1 s=1", "a=1 b=1 c=1 s=-3/2"),
         provided=("c > 0", "b + c > 0"), late=True),
    Rule("parabolic cylinder integral", _HALF, "a, b, s: real", r"x^{s-1} \exp(-a x^2 + b x)",
         r"\frac{a^{-s/2}}{2} \left[\Gamma(s/2) {}_1F_1\left(s/2; 1/2; \frac{b^2}{4 a}\right) + \frac{b}{\sqrt{a}}"
         r" \Gamma((s + 1)/2) {}_1F_1\left((s + 1)/2; 3/2; \frac{b^2}{4 a}\right)\right]", points("a=2 b=-3 s=5/3"),
         ("a > 0", "s > 0"), points("a=-1 b=0 s=1", "a=1 b=1 s=-1"), sharp=False, late=True),
    Rule("Euler's integral on the half-line", _HALF, "a, b, c, p, q, r, s: real",
         "x^{a-1} (p + q x)^{-b} (r + s x)^{-c}",
         r"\frac{\Gamma(a) \Gamma(b + c - a)}{\Gamma(b + c)} p^{a-b} q^{-a} r^{-c}"
         r" {}_2F_1\left(c, a; b + c; 1 - \frac{p s}{q r}\right)", points("a=3/2 b=1 c=4/3 p=2 q=1 r=1 s=3"),
         ("a > 0", "b + c > a"), points("a=0 b=1 c=1 p=2 q=1 r=1 s=3", "a=2 b=1 c=1 p=2 q=1 r=1 s=3"),
         provided=("p > 0", "q > 0", "r > 0", "s > 0"), late=True),
    Rule("Legendre integral", _HALF, "a, b, c, m, s: real", "x^{m-1} (a x^2 + b x + c)^{-s}",
         r"\frac{\Gamma(m) \Gamma(2 s - m)}{\Gamma(2 s)} c^{m/2 - s} a^{-m/2}"
         r" {}_2F_1\left(m, 2 s - m; s + 1/2; \frac{1}{2} - \frac{b}{4 \sqrt{a} \sqrt{c}}\right)",
         points("a=2 b=-1 c=3 m=3/2 s=2"), ("m > 0", "2 s > m"), points("a=1 b=1 c=1 m=0 s=1", "a=1 b=1 c=1 m=2 s=1"),
         provided=("a > 0", "c > 0", r"b > -2 \sqrt{a} \sqrt{c}"), late=True),
    Rule("Laplace transform of Bessel I at a root", _HALF, "a, b, c, v: real", r"x^{a-1} \exp(-b x) I_v(c \sqrt{x})",
         r"\frac{\Gamma(a + v/2)}{\Gamma(v + 1)} \left(\frac{c}{2}\right)^v b^{-a-v/2}"
         r" {}_1F_1\left(a + v/2; v + 1; \frac{c^2}{4 b}\right)", points("a=2 b=1/2 c=1 v=1/3"),
         ("b > 0", "a + v/2 > 0"), points("a=1 b=0 c=1 v=1", "a=0 b=1 c=1 v=0"), provided=("v > -1", "c > 0"),
         late=True),
    Rule("Laplace transform of Bessel I", _HALF, "a, b, c, v: real", r"x^{a-1} \exp(-b x) I_v(c x)",
         r"\frac{\Gamma(a + v)}{\Gamma(v + 1)} \left(\frac{c}{2}\right)^v b^{-a-v}"
         r" {}_2F_1\left((a + v)/2, (a + v + 1)/2; v + 1; \frac{c^2}{b^2}\right)", points("a=2 b=3 c=1 v=1/3"),
         ("b > c", "a + v > 0"), points("a=1 b=1 c=2 v=1", "a=-1 b=2 c=1 v=0"), sharp=False,
         provided=("v > -1", "c > 0"), late=True),
    Rule("Laplace transform of Bessel K", _HALF, "a, b, c, v: real", r"x^{a-1} \exp(-b x) K_v(c x)",
         r"\sqrt{\pi} (2 c)^v (b + c)^{-a-v} \frac{\Gamma(a + v) \Gamma(a - v)}{\Gamma(a + 1/2)}"
         r" {}_2F_1\left(a + v, v + 1/2; a + 1/2; \frac{b - c}{b + c}\right)", points("a=2 b=-1 c=3 v=1/3"),
         ("a > v", "a > -v", "b + c > 0"), points("a=1 b=1 c=1 v=2", "a=1 b=1 c=1 v=-2", "a=1 b=-2 c=1 v=0"),
         sharp=False, provided=("c > 0",), late=True),
)

TAILS = (
    Rule("exponential tail", _TAIL, "b, l: real", r"\exp(-b x)", r"\frac{\exp(-b l)}{b}", points("b=2 l=-1"),
         ("b > 0",), points("b=0 l=0")),
    Rule("power tail", _TAIL, "a, l: real", "x^{-a-1}", r"\frac{l^{-a}}{a}", points("a=1/2 l=3"), ("a > 0",),
         points("a=0 l=1"), provided=("l > 0",)),
    Rule("Gaussian tail", _TAIL, "a, b, l: real", r"\exp(-a x^2 + b x)",
         r"\frac{1}{2} \sqrt{\frac{\pi}{a}} \exp\left(\frac{b^2}{4 a}\right)"
         r" \operatorname{erfc}\left(\sqrt{a} \left(l - \frac{b}{2 a}\right)\right)", points("a=2 b=-1 l=1/2"),
         ("a > 0",), points("a=-1 b=0 l=0"), sharp=False),
    Rule("upper incomplete gamma integral", _TAIL, "a, b, l: real", r"x^{a-1} \exp(-b x)", r"b^{-a} \Gamma(a, b l)",
         points("a=-1/2 b=2 l=1/3", "a=5/2 b=1 l=4"), ("b > 0",), points("a=1 b=-1 l=1"), sharp=False,
         provided=("l > 0",)),
    Rule("arctangent tail", _TAIL, "a, b, c, l: real", "(a x^2 + b x + c)^{-1}",
         r"\frac{1}{\sqrt{4 a c - b^2}} \left(\pi - 2 \arctan\frac{2 a l + b}{\sqrt{4 a c - b^2}}\right)",
         points("a=2 b=1 c=3 l=-1"), provided=("a > 0", "4 a c > b^2")),
)
# fmt: on
