"""The varied models in Numba, in float64. Each gathers what every estimate of its model needs.

Usage: varied.py MODEL SECONDS [TABLE]. One thread, compile time left out; prints samples a second,
the first estimate, its standard error and the samples.

A model puts one sample's values in `out`, and may return a value whose quantiles are wanted.
"""
import math
import sys
import time
from statistics import NormalDist

import numba
import numpy as np

BIN_BITS, ONE = 10, 0x3FF << 52
DISCOUNT = math.exp(-0.05)


def heston(rng, out, _):
    dt, rho, x, v = 1 / 256, -0.5, math.log(100), 0.04
    for _step in range(256):
        z, vp = rng.standard_normal(), max(v, 0)
        sd = math.sqrt(vp * dt)
        x += (0.01 - 0.02 - vp / 2) * dt + sd * z
        v += 4 * (0.25 - vp) * dt + sd * (rho * z + math.sqrt(1 - rho * rho) * rng.standard_normal())
    gain = math.exp(-0.01) * (math.exp(x) - 100)
    out[0], out[1] = max(gain, 0), max(-gain, 0)


def mmc_queue(rng, out, _):
    first = second = third = last = clock = total = delayed = tagged_wait = 0.0  # free times, in order
    tagged = 1001 + int(2000 * rng.random())
    for n in range(1, 3001):
        clock += rng.standard_exponential() / 3
        wait = max(first - clock, 0)
        done = clock + wait + rng.standard_exponential()
        first, done = min(done, second), max(done, second)
        second, done = min(done, third), max(done, third)
        third, last = min(done, last), max(done, last)
        if n > 1000:
            total += wait
            delayed += wait > 0
        if n == tagged:
            tagged_wait = wait
    out[0], out[1] = total / 2000, delayed / 2000
    return tagged_wait


def raid_durability(rng, out, _):
    repair, years, failed, weight = 8760 / 24, 1 / (8 * 0.02), 1, 1.0
    while 0 < failed <= 2:
        failing = (8 - failed) * 0.02
        stay, worse = weight / (failing + repair), rng.random() < 0.5
        years += stay
        failed += 1 if worse else -1
        weight = 2 * stay * (failing if worse else repair)
    lost = weight * (failed > 2)
    out[0], out[1], out[2] = years, lost, years * lost


RISKS = tuple(
    (rate, math.exp(-rate), math.log(low * high) / 2, math.log(high / low) / (2 * NormalDist().inv_cdf(0.95)))
    for rate, low, high in [(0.01, 1e6, 1e7), (0.1, 1e7, 1e9), (0.05, 5e6, 5e7)]
)


def risk_register(rng, out, _):
    loss = 0.0
    for r in range(3):
        rate, p, mu, sigma = RISKS[r]
        u, k, row = rng.random() - p, 1, 0.0
        while u > 0 and k < 20:
            row += math.exp(mu + sigma * rng.standard_normal())
            p *= rate / k
            u, k = u - p, k + 1
        out[3 + r] = row
        loss += row
    out[0], out[1], out[2] = loss, min(max(loss - 1e7, 0), 1e8), loss > 0
    out[6], out[7], out[8], out[9] = loss > 1e6, loss > 1e7, loss > 1e8, loss > 1e9
    return loss


def barrier(rng, out, _):
    x, day = math.log(100), 0
    while day < 252 and x < math.log(130):
        x += 0.03 / 252 + 0.2 * math.sqrt(1 / 252) * rng.standard_normal()
        day += 1
    knocked = x >= math.log(130)
    out[0], out[1] = 0.0 if knocked else DISCOUNT * max(math.exp(x) - 100, 0), knocked


THRESHOLDS = np.array([NormalDist().inv_cdf(0.005 + 0.0003 * i) for i in range(1, 101)])
EXPOSURES = 1.0 + np.arange(1, 101) % 7


def credit(rng, out, _):
    economy, loss = math.sqrt(0.2) * rng.standard_normal(), 0.0
    for i in range(100):
        loss += 0.6 * EXPOSURES[i] * (economy + math.sqrt(0.8) * rng.standard_normal() < THRESHOLDS[i])
    out[0], out[1] = loss, loss > 40


def gamma_beta(rng, out, _):
    demand = rng.standard_gamma(0.5 + 4.5 * rng.random()) * (1 + 2 * rng.random())
    out[0] = demand * rng.beta(1 + 3 * rng.random(), 2 + 6 * rng.random())


def ruin(rng, out, _):
    capital, rounds = 1.0, 0
    while 0 < capital < 30:
        capital += rng.standard_normal()
        rounds += 1
    out[0], out[1] = rounds, capital >= 30


def auction(rng, out, bids):
    for k in range(16):  # insertion without branches, which beats ndarray.sort at this length
        bid = math.exp(4 + 0.5 * rng.standard_normal())
        for j in range(k):
            bids[j], bid = min(bids[j], bid), max(bids[j], bid)
        bids[k] = bid
    lots = 1 + int(8 * rng.random())
    out[0], out[1] = lots * bids[15 - lots], bids[15] - bids[0]


def bootstrap(rng, out, claims):
    paid = 0.0
    for _claim in range(20):
        row = int(len(claims) * rng.random())
        paid += min(max(claims[row, 0] - claims[row, 1], 0), 50_000)
    out[0] = paid


def strikes(rng, out, _):
    price = 100 * math.exp(0.03 + 0.2 * rng.standard_normal())
    for k in range(100):
        out[k] = DISCOUNT * max(price - (51 + k), 0)


def quantiles(rng, _out, _):
    return math.exp(4 + 0.5 * rng.standard_normal()) + math.exp(3 + 0.8 * rng.standard_normal()) + 10 + 20 * rng.random()


def first_mean(n, means, variances, _bins):
    return means[0], math.sqrt(variances[0] / n)


def ratio(n, means, variances, _bins):
    r, covariance = means[0] / means[1], means[2] - means[0] * means[1]
    return r, math.sqrt((variances[0] - 2 * r * covariance + r * r * variances[1]) / n) / means[1]


def p95(n, _means, _variances, bins):
    tops = (ONE + (np.arange(1, len(bins) + 1) << (52 - BIN_BITS))).view(float) - 1
    reach = math.sqrt(0.95 * 0.05 / n)
    low, value, high = np.interp([0.95 - reach, 0.95, 0.95 + reach], bins.cumsum() / n, tops)
    return value, (high - low) / 2


# The model, its count of means, its first estimate, and the samples between looks at the clock.
MODELS = {
    row[0].__name__: row
    for row in [
        (heston, 2, first_mean, 1 << 10), (mmc_queue, 2, first_mean, 1 << 7), (raid_durability, 3, ratio, 1 << 17),
        (risk_register, 10, first_mean, 1 << 17), (barrier, 2, first_mean, 1 << 11), (credit, 2, first_mean, 1 << 12),
        (gamma_beta, 1, first_mean, 1 << 15), (ruin, 2, first_mean, 1 << 13), (auction, 2, first_mean, 1 << 14),
        (bootstrap, 1, first_mean, 1 << 14), (strikes, 100, first_mean, 1 << 15), (quantiles, 0, p95, 1 << 16),
    ]
}


def main():
    name, seconds, *table = sys.argv[1:]
    function, count, first, batch = MODELS[name]
    model = numba.njit(function, fastmath=True, error_model="numpy", inline="always")

    @numba.njit(fastmath=True, error_model="numpy")
    def add(rng, data, bins):
        out, sums, squares, word = np.zeros(count), np.zeros(count), np.zeros(count), np.zeros(1)
        bits = word.view(np.int64)
        for _ in range(batch):
            ranked = model(rng, out, data)
            for k in range(count):
                sums[k] += out[k]
                squares[k] += out[k] * out[k]
            if ranked is not None:  # a bin is the leading bits of 1 + x
                word[0] = 1 + min(ranked, 2.0**39)
                bins[(bits[0] - ONE) >> (52 - BIN_BITS)] += 1
        return sums, squares

    rng, bins = np.random.Generator(np.random.SFC64(1)), np.zeros(40 << BIN_BITS, np.int64)
    data = np.loadtxt(table[0], delimiter=",", skiprows=1) if table else np.zeros(16)
    add(rng, data, bins.copy())
    totals, n, start = np.zeros((2, count)), 0, time.perf_counter()
    while (spent := time.perf_counter() - start) < float(seconds):
        totals += add(rng, data, bins)
        n += batch
    means, squares = totals / n
    value, error = first(n, means, squares - means**2, bins)
    print(f"{n / spent:.6g} {value:.10g} {error:.6g} {n}")


if __name__ == "__main__":
    main()
