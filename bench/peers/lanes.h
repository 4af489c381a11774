// What the C peers share: 16 xoshiro256++ lanes, blocks that stay in L1, Box-Muller normals,
// and loops that the compiler vectorises onto glibc's libmvec.
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { LANES = 16, N = 512 };
#define EACH for (int i = 0; i < N; i++)
#define BLOCK static double __attribute__((aligned(64)))

typedef uint64_t lanes __attribute__((vector_size(LANES * 8)));
typedef double reals __attribute__((vector_size(LANES * 8), aligned(64)));
static lanes state[4];

static void seed(uint64_t x) {
  for (int w = 0; w < 4; w++)
    for (int l = 0; l < LANES; l++) {
      uint64_t z = (x += 0x9e3779b97f4a7c15);
      z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
      z = (z ^ z >> 27) * 0x94d049bb133111eb;
      state[w][l] = z ^ z >> 31;
    }
}

static void uniforms(double *restrict out) {
  lanes a = state[0], b = state[1], c = state[2], d = state[3];
  for (int i = 0; i < N; i += LANES) {
    lanes sum = a + d, r = (sum << 23 | sum >> 41) + a, t = b << 17;
    c ^= a, d ^= b, b ^= c, a ^= d, c ^= t, d = d << 45 | d >> 19;
    *(reals *)(out + i) = (reals)(r >> 12 | 0x3ff0000000000000) - (1 - 0x1p-53);
  }
  state[0] = a, state[1] = b, state[2] = c, state[3] = d;
}

// sin and cos sit in separate loops: together they become a scalar sincos call.
static void normals(double *restrict out) {
  BLOCK u[N];
  uniforms(u);
  double *radius = u, *angle = u + N / 2;
  for (int i = 0; i < N / 2; i++) radius[i] = sqrt(-2 * log(radius[i]));
  for (int i = 0; i < N / 2; i++) out[i] = radius[i] * sin(2 * M_PI * angle[i]);
  for (int i = 0; i < N / 2; i++) out[N / 2 + i] = radius[i] * cos(2 * M_PI * angle[i]);
}

static double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec + t.tv_nsec * 1e-9;
}
