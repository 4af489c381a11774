// The statistics of varied.c: sums and squares for means, and a histogram for quantiles.
#include "lanes.h"

#define UNROLLED _Pragma("GCC unroll 16")
#ifdef __AVX512F__
enum { WIDTH = 8 };
#else
enum { WIDTH = 4 };
#endif

enum { CHAINS = 4, MOST_MEANS = 100, BIN_BITS = 10, BINS = 40 << BIN_BITS };
static struct { double sum, squares; } tallies[MOST_MEANS];
static double samples;

// Sums for each lane hide the adder's latency. They stay in registers for a block, and meet only at the end.
typedef double wide __attribute__((vector_size(WIDTH * 8)));
static struct { wide sum[CHAINS], squares[CHAINS]; } running[MOST_MEANS];

// TALLY adds a block of an expression in i to mean k.
#define TALLY(k, expression)                                      \
  do {                                                            \
    __auto_type own = running[k];                                 \
    for (int first = 0; first < N; first += CHAINS * WIDTH)       \
      UNROLLED for (int chain = 0; chain < CHAINS; chain++) {     \
        double values[WIDTH] __attribute__((aligned(64)));        \
        _Pragma("GCC unroll 1") for (int l = 0; l < WIDTH; l++) { \
          int i = first + chain * WIDTH + l;                      \
          values[l] = (expression);                               \
        }                                                         \
        wide x = *(wide *)values;                                 \
        own.sum[chain] += x, own.squares[chain] += x * x;         \
      }                                                           \
    running[k] = own;                                             \
  } while (0)

// tally adds a block that is in memory already, which TALLY would copy in halves of a vector.
static void tally(int k, const double *block) {
  __auto_type own = running[k];
  for (const wide *x = (const wide *)block; x < (const wide *)(block + N); x += CHAINS)
    UNROLLED for (int chain = 0; chain < CHAINS; chain++) own.sum[chain] += x[chain], own.squares[chain] += x[chain] * x[chain];
  running[k] = own;
}

static void join_lanes(void) {
  for (int k = 0; k < MOST_MEANS; k++)
    for (int chain = 0; chain < CHAINS; chain++)
      for (int l = 0; l < WIDTH; l++)
        tallies[k].sum += running[k].sum[chain][l], tallies[k].squares += running[k].squares[chain][l];
}

static double mean(int k) { return tallies[k].sum / samples; }
static double variance(int k) { return tallies[k].squares / samples - mean(k) * mean(k); }

// A bin is the leading bits of 1 + x, for x from 0 to 2^40.
static uint64_t bins[BINS];
typedef union { double real; uint64_t bits; } word;

static void bin(const double *x, int n) {
  static uint64_t index[N];
  for (int i = 0; i < n; i++) index[i] = ((word){1 + fmin(x[i], 0x1p39)}.bits - (word){1}.bits) >> (52 - BIN_BITS);
  for (int i = 0; i < n; i++) bins[index[i]]++;
}

static double edge(uint64_t b) { return (word){.bits = (word){1}.bits + (b << (52 - BIN_BITS))}.real - 1; }

static double quantile(double p) {
  double left = p * samples;
  int b = 0;
  while (b < BINS - 1 && left > bins[b]) left -= bins[b++];
  return edge(b) + (edge(b + 1) - edge(b)) * left / bins[b];
}

static double tail_mean(double p) {
  double left = (1 - p) * samples, total = 0;
  for (int b = BINS - 1; b >= 0 && left > 0; left -= bins[b--]) total += fmin(left, bins[b]) * (edge(b) + edge(b + 1)) / 2;
  return total / ((1 - p) * samples);
}
