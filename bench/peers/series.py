"""Times mpmath's nsum: series.py DIGITS TERM, where TERM is Python in n. Prints the seconds and the sum."""
import sys
import time

import mpmath

if mpmath.libmp.BACKEND != "gmpy":
    sys.exit("mpmath is not using gmpy2")
mpmath.mp.dps = int(sys.argv[1])
term = eval("lambda n: " + sys.argv[2])
start = time.perf_counter()
value = mpmath.nsum(term, [1, mpmath.inf])
print(time.perf_counter() - start, value)
