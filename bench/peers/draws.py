"""Draws from NumPy's Generator, on its fastest bit generator and in arrays that fit the cache.

Usage: draws.py EXPRESSION SECONDS, where the expression makes N draws from rng. Prints draws a
second, their mean, its standard error and their number. Only the drawing is timed.
"""
import math
import sys
import time

import numpy as np

N = 16384


def main():
    expression, seconds = sys.argv[1:]
    draw = eval("lambda: " + expression, {"np": np, "N": N, "rng": np.random.Generator(np.random.SFC64(1))})
    centre = np.mean(draw())
    n = total = squares = spent = 0
    while spent < float(seconds):
        start = time.perf_counter()
        x = draw()
        spent += time.perf_counter() - start
        x = x - centre
        n, total, squares = n + N, total + x.sum(), squares + (x * x).sum()
    print(f"{n / spent:.6g} {centre + total / n:.17g} {math.sqrt(squares - total**2 / n) / n:.6g} {n}")


if __name__ == "__main__":
    main()
