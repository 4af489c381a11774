"""Writes quantiles.tsv: calls with at=, and their values by mpmath. SciPy only picks the points."""
import mpmath as mp
from scipy import stats

mp.mp.dps = 60
LEVELS = [1e-250, 1e-30, 1e-6, 0.02, 0.4, 0.5]


def fisher(a, b, t):
    """The lower tail of log((A / a) / (B / b)) for gamma draws A and B, by quadrature."""
    a, b = mp.mpf(a), mp.mpf(b)
    scale = a * mp.log(a / b) + mp.loggamma(a + b) - mp.loggamma(a) - mp.loggamma(b)
    log_density = lambda v: scale + a * v - (a + b) * mp.log1p(a / b * mp.exp(v))
    step = 1 / (abs(mp.diff(log_density, t)) + mp.sqrt(min(a, b)) + 1)
    top, cuts = log_density(t), [t, t - step]
    while log_density(cuts[-1]) > top - 60:
        cuts.append(2 * cuts[-1] - t)
    # A tiny shape's density is flat, and then falls off a cliff.
    cliffs = [sign * (mp.log(min(a, b)) + j) for sign in (-1, 1) for j in range(-6, 42, 2)] if min(a, b) < 1 else []
    cuts += [v for v in cliffs if cuts[-1] < v < t]
    return mp.exp(top) * mp.quad(lambda v: mp.exp(log_density(v) - top), sorted(cuts), method="gauss-legendre", maxdegree=4)


def ratio(a, b, t_of):
    return (lambda x: fisher(a, b, t_of(x))), (lambda x: fisher(b, a, -t_of(x)))


def gamma(a):
    return f"gamma(shape={a}, scale=1", stats.gamma(a), *ratio(a, 1e35, lambda x: mp.log(x / a))


def beta(a, b):
    return f"beta({a}, {b}", stats.beta(a, b), *ratio(a, b, lambda x: mp.log(x / (1 - x) * b / a))


def student(df):
    far = lambda x: fisher(df / 2, 0.5, -mp.log(x * x)) / 2
    lower = lambda x: far(x) if x < 0 else 1 - far(x)
    return f"student_t({df}", stats.t(df), lower, lambda x: lower(-x)


cases = [gamma(a) for a in (1e-12, 1e-4, 0.05, 1, 2.5, 30, 9e4, 2e5, 1e12)]
cases += [beta(a, b) for a, b in ((0.001, 0.001), (1e-7, 3), (0.5, 0.5), (2, 3), (0.3, 1e9), (500, 2), (8e4, 9e4), (2e5, 1e6), (1e12, 3e12))]
cases += [student(df) for df in (0.5, 3, 200, 1e9)]
for call, guide, lower, upper in cases:
    usable = lambda x: 1e-300 < abs(x) < 1e150 and not (call.startswith("beta") and x > 1 - 1e-9)
    for level in LEVELS:
        x = float(guide.ppf(level))
        if usable(x):
            print(f"{call}, at={float(lower(mp.mpf(x)))!r})\t{x!r}")
        x, beyond = float(guide.isf(level)), float(guide.isf(level / 2))
        if usable(x) and usable(beyond) and x < beyond:
            print(f"truncate({call}), min={x!r}, at={float(1 - upper(mp.mpf(beyond)) / upper(mp.mpf(x)))!r})\t{beyond!r}")
