"""Series and finite sums. Each starts at 0, or runs over all integers."""

from eqcheck.symbolic.integration.rules.row import Rule, points

_ALL, _UP_TO = "k: natural", r"k: natural; k \le n"
_DRAWS = r"\binom{a}{k} \binom{b}{n - k}"
_URN = r"\frac{\Gamma(k + a) \Gamma(n - k + b)}{k! (n - k)!}"
_URN_TOTAL = r"\frac{\Gamma(a) \Gamma(b) \Gamma(n + a + b)}{\Gamma(a + b) n!}"
_COUNTS, _WEIGHTS = (r"a \ge 0", r"b \ge 0"), ("a > 0", "b > 0")
_DISC = ("z < 1", "z > -1")

# fmt: off
INFINITE = (
    Rule("geometric series", _ALL, "z: real", "z^k", r"\frac{1}{1 - z}", points("z=3/4", "z=-1/2"), _DISC,
         points("z=1", "z=-2"), positive=False),
    Rule("exponential series", _ALL, "z: real", r"\frac{z^k}{k!}", r"\exp(z)", points("z=5", "z=-2"), positive=False,
         entire="z"),
    Rule("negative binomial series", _ALL, "r, z: real", r"\frac{\Gamma(k + r)}{k!} z^k", r"\Gamma(r) (1 - z)^{-r}",
         points("r=7/2 z=3/5"), _DISC, points("r=1 z=2", "r=2 z=-2"), sharp=False, provided=("r > 0",), positive=False),
    Rule("binomial series", _ALL, "a, z: real", r"\binom{a}{k} z^k", "(1 + z)^a", points("a=-1/2 z=1/3"),
         provided=_DISC, positive=False),
    Rule("binomial series of a positive power", _ALL, "a, z: real", r"\binom{a}{k} z^k", "(1 + z)^a",
         points("a=5/2 z=1/3"), provided=("a > -1", *_DISC), positive=False),
    Rule("zeta series", _ALL, "a, s: real", "(k + a)^{-s}", r"\zeta(s, a)", points("a=1 s=2", "a=1/3 s=7/2"),
         ("s > 1",), points("a=1 s=1"), provided=("a > 0",)),
    Rule("logarithmic series", _ALL, "z: real", r"\frac{z^k}{k + 1}", r"-\frac{\log(1 - z)}{z}", points("z=2/3"),
         ("z < 1", r"z \ge -1"), points("z=1", "z=-2"), provided=(r"z \ne 0",), positive=False),
    Rule("arctangent series", _ALL, "z: real", r"\frac{z^k}{k + 1/2}", r"\frac{2 \arctan \sqrt{-z}}{\sqrt{-z}}",
         points("z=-1/2"), (r"z \ge -1",), points("z=-2"), provided=(r"z \le 0", r"z \ne 0"), positive=False),
    Rule("inverse hyperbolic tangent series", _ALL, "z: real", r"\frac{z^k}{k + 1/2}",
         r"\frac{2 \operatorname{artanh} \sqrt{z}}{\sqrt{z}}", points("z=1/2"), ("z < 1",), points("z=1"),
         provided=(r"z \ge 0", r"z \ne 0")),
    Rule("alternating zeta series", _ALL, "s: real", "(-1)^k (k + 1)^{-s}", r"(1 - 2^{1-s}) \zeta(s)", points("s=3"),
         provided=("s > 1",), positive=False),
    Rule("digamma series", _ALL, "a, b: real", r"\frac{1}{(k + a) (k + b)}", r"\frac{\psi(a) - \psi(b)}{a - b}",
         points("a=1/2 b=3"), provided=("a > 0", "b > 0", r"a \ne b")),
    Rule("hyperbolic cotangent series", _ALL, "c: real", r"\frac{1}{k^2 + c}",
         r"\frac{1 + \pi \sqrt{c} \coth(\pi \sqrt{c})}{2 c}", points("c=2"), provided=("c > 0",)),
    Rule("central binomial series", _ALL, "z: real", r"\frac{(2 k)!}{(k!)^2} z^k", "(1 - 4 z)^{-1/2}", points("z=1/5"),
         ("z < 1/4", r"z \ge -1/4"), points("z=1", "z=-1"), positive=False),
    Rule("Waring series", _ALL, "a, c: real", r"\frac{\Gamma(k + a)}{\Gamma(k + c)}",
         r"\frac{\Gamma(a)}{(c - a - 1) \Gamma(c - 1)}", points("a=1/2 c=4"), ("c > a + 1",), points("a=1 c=2"),
         provided=("a > 0", "c > 0")),
    Rule("Gauss's sum", _ALL, "a, b, c: real", r"\frac{\Gamma(k + a) \Gamma(k + b)}{\Gamma(k + c) k!}",
         r"\frac{\Gamma(a) \Gamma(b) \Gamma(c - a - b)}{\Gamma(c - a) \Gamma(c - b)}", points("a=1/2 b=2 c=6"),
         ("c > a + b",), points("a=1/2 b=3/2 c=2"), provided=("a > 0", "b > 0", "c > 0")),
    Rule("Bessel series", _ALL, "a, z: real", r"\frac{z^k}{k! \Gamma(k + a)}", r"z^{(1-a)/2} I_{a-1}(2 \sqrt{z})",
         points("a=3/2 z=5"), provided=("a > 0", "z > 0")),
    Rule("Bessel series of order 0", _ALL, "z: real", r"\frac{z^k}{(k!)^2}", r"I_0(2 \sqrt{z})", points("z=5"),
         provided=(r"z \ge 0",)),
    Rule("hyperbolic cosine series", _ALL, "z: real", r"\frac{z^k}{(2 k)!}", r"\cosh \sqrt{z}", points("z=5"),
         provided=(r"z \ge 0",)),
    Rule("cosine series", _ALL, "z: real", r"\frac{z^k}{(2 k)!}", r"\cos \sqrt{-z}", points("z=-5"),
         provided=(r"z \le 0",), positive=False),
    Rule("hyperbolic sine series", _ALL, "z: real", r"\frac{z^k}{(2 k + 1)!}", r"\frac{\sinh \sqrt{z}}{\sqrt{z}}",
         points("z=5"), provided=(r"z \ge 0", r"z \ne 0")),
    Rule("sine series", _ALL, "z: real", r"\frac{z^k}{(2 k + 1)!}", r"\frac{\sin \sqrt{-z}}{\sqrt{-z}}",
         points("z=-5"), provided=(r"z \le 0", r"z \ne 0"), positive=False),
    Rule("incomplete gamma series", _ALL, "a, z: real", r"\frac{z^k}{\Gamma(k + a)}",
         r"\frac{{}_1F_1(1; a; z)}{\Gamma(a)}", points("a=5/2 z=3"), provided=("a > 0",), positive=False, late=True),
    Rule("Kummer's series", _ALL, "a, c, z: real", r"\frac{\Gamma(k + a)}{\Gamma(k + c) k!} z^k",
         r"\frac{\Gamma(a)}{\Gamma(c)} {}_1F_1(a; c; z)", points("a=1/2 c=5/2 z=3"), provided=("a > 0", "c > 0"),
         positive=False, late=True),
    Rule("Lerch series", _ALL, "a, z: real", r"\frac{z^k}{k + a}", r"\frac{{}_2F_1(1, a; a + 1; z)}{a}",
         points("a=1/2 z=2/3"), provided=("a > 0", *_DISC), positive=False, late=True),
    Rule("hypergeometric series of two gammas", _ALL, "a, c, z: real", r"\frac{\Gamma(k + a)}{\Gamma(k + c)} z^k",
         r"\frac{\Gamma(a)}{\Gamma(c)} {}_2F_1(1, a; c; z)", points("a=1/2 c=5/2 z=2/3"),
         provided=("a > 0", "c > 0", *_DISC), positive=False, late=True),
    Rule("hypergeometric series", _ALL, "a, b, c, z: real",
         r"\frac{\Gamma(k + a) \Gamma(k + b)}{\Gamma(k + c) k!} z^k",
         r"\frac{\Gamma(a) \Gamma(b)}{\Gamma(c)} {}_2F_1(a, b; c; z)", points("a=1/2 b=2 c=5/2 z=2/3"),
         provided=("a > 0", "b > 0", "c > 0", *_DISC), positive=False, late=True),
)

TWO_SIDED = tuple(
    Rule(name, "k: integer", "c, z: real", rf"z^k I_{{{order}}}(c)",
         r"\exp\left(\frac{c}{2} \left(z + \frac{1}{z}\right)\right)", points("c=3 z=1/2"), provided=("z > 0", "c > 0"))
    for name, order in (("generating function of Bessel I", "k"), ("Skellam series", "|k|"))
)

FINITE = (
    Rule("number of terms", _UP_TO, "n: natural", "1", "n + 1", points("n=4")),
    Rule("arithmetic sum", _UP_TO, "n: natural", "k", r"\frac{n (n + 1)}{2}", points("n=4")),
    Rule("sum of squares", _UP_TO, "n: natural", "k^2", r"\frac{n (n + 1) (2 n + 1)}{6}", points("n=4")),
    Rule("sum of cubes", _UP_TO, "n: natural", "k^3", r"\frac{n^2 (n + 1)^2}{4}", points("n=4")),
    Rule("geometric sum", _UP_TO, "n: natural; z: real", "z^k", r"\frac{1 - z^{n+1}}{1 - z}", points("n=5 z=-3"),
         provided=(r"z \ne 1",), positive=False, entire="z"),
    Rule("binomial theorem", _UP_TO, "n: natural; z: real", r"\binom{n}{k} z^k", "(1 + z)^n", points("n=5 z=2/3"),
         positive=False, entire="z"),
    Rule("sum of squared binomials", _UP_TO, "n: natural", r"\binom{n}{k}^2", r"\binom{2 n}{n}", points("n=5")),
    Rule("Vandermonde's identity", _UP_TO, "n: natural; a, b: real", _DRAWS, r"\binom{a + b}{n}",
         points("n=4 a=3 b=2", "n=3 a=7/2 b=5"), provided=_COUNTS, positive=False),
    Rule("hypergeometric mean", _UP_TO, "n: natural; a, b: real", "k " + _DRAWS, r"\frac{n a}{a + b} \binom{a + b}{n}",
         points("n=4 a=3 b=2"), provided=(*_COUNTS, r"a + b \ne 0"), positive=False),
    Rule("hypergeometric second moment", _UP_TO, "n: natural; a, b: real", "k^2 " + _DRAWS,
         r"\frac{n a}{a + b} \left(1 + \frac{(n - 1) (a - 1)}{a + b - 1}\right) \binom{a + b}{n}",
         points("n=4 a=3 b=2"), provided=(*_COUNTS, r"a + b \ne 0", r"a + b \ne 1"), positive=False),
    Rule("Chu-Vandermonde identity", _UP_TO, "n: natural; a, b: real", _URN, _URN_TOTAL, points("n=4 a=1/2 b=7/3"),
         provided=_WEIGHTS),
    Rule("beta-binomial mean", _UP_TO, "n: natural; a, b: real", "k " + _URN, r"\frac{n a}{a + b} " + _URN_TOTAL,
         points("n=4 a=1/2 b=7/3"), provided=_WEIGHTS),
    Rule("beta-binomial second moment", _UP_TO, "n: natural; a, b: real", "k^2 " + _URN,
         r"\frac{n a}{a + b} \left(1 + \frac{(n - 1) (a + 1)}{a + b + 1}\right) " + _URN_TOTAL,
         points("n=4 a=1/2 b=7/3"), provided=_WEIGHTS),
    Rule("hockey-stick identity", _UP_TO, "n: natural; a: real", r"\frac{\Gamma(k + a)}{k!}",
         r"\frac{\Gamma(n + a + 1)}{a \cdot n!}", points("n=4 a=5/2"), provided=("a > 0",)),
    Rule("partial exponential series", _UP_TO, "n: natural; z: real", r"\frac{z^k}{k!}",
         r"\exp(z) \frac{\Gamma(n + 1, z)}{n!}", points("n=4 z=5/2"), provided=("z > 0",)),
)
# fmt: on
