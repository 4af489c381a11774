// Sums the series for ln 2 in a loop that the compiler vectorises: series.c ln2 SECONDS.
// Prints terms a second, the sum, a bound on its error and the number of terms.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { BLOCK = 1 << 16 };

static double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec + 1e-9 * t.tv_nsec;
}

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  double start = now(), length = atof(argv[2]), sum = 0, terms = 0;
  while (now() - start < length) {
    double block = 0;
    for (int i = 0; i < BLOCK; i++) block += (1 - 2 * (i & 1)) / (terms + 1 + i);
    sum += block;
    terms += BLOCK;
  }
  printf("%g %.17g %g %.0f\n", terms / (now() - start), sum, 1 / terms, terms);
}
