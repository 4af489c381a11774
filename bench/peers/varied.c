// The varied models as an expert writes them in C. Each gathers what every estimate of its model needs.
// Usage: varied MODEL SECONDS [TABLE]. One thread; prints samples a second, the first estimate, its
// standard error, the samples, and then the other statistics, so that the compiler can drop none.
#include "tally.h"

BLOCK a[N], b[N], c[N], d[N], e[N], f[N], g[N], y[N];

// below lists the lanes where x is under a limit, and returns their number. It suits rare cases.
static int below(int *restrict list, const double *restrict x, double limit) {
  int n = 0;
  for (int first = 0; first < N; first += 64) {
    uint64_t mask = 0;
    for (uint64_t l = 0; l < 64; l++) mask |= (uint64_t)(x[first + l] < limit) << l;
    for (; mask; mask &= mask - 1) list[n++] = first + __builtin_ctzll(mask);
  }
  return n;
}

static void heston(void) {
  const double dt = 1.0 / 256, rho = -0.5;
  double *x = c, *v = d;
  EACH x[i] = log(100), v[i] = 0.04;
  for (int step = 0; step < 256; step++) {
    normals(a), normals(b);
    EACH {
      double vp = fmax(v[i], 0), sd = sqrt(vp * dt);
      x[i] += (0.01 - 0.02 - vp / 2) * dt + sd * a[i];
      v[i] += 4 * (0.25 - vp) * dt + sd * (rho * a[i] + sqrt(1 - rho * rho) * b[i]);
    }
  }
  EACH y[i] = exp(-0.01) * (exp(x[i]) - 100);
  TALLY(0, fmax(y[i], 0));
  TALLY(1, fmax(-y[i], 0));
  samples += N;
}

// The servers' free times are kept in order, so that no lane needs an index.
static void mmc_queue(void) {
  BLOCK free_at[4][N];
  double *clock = c, *total = d, *delayed = e, *tagged = f;
  uniforms(tagged);
  memset(free_at, 0, sizeof free_at);
  EACH clock[i] = total[i] = delayed[i] = y[i] = 0, tagged[i] = 1001 + (int)(2000 * tagged[i]);
  for (int n = 1; n <= 3000; n++) {
    uniforms(a), uniforms(b);
    EACH a[i] = log(a[i]);
    EACH b[i] = log(b[i]);
    double counts = n > 1000;
    EACH {
      clock[i] -= a[i] / 3;
      double wait = fmax(free_at[0][i] - clock[i], 0), done = clock[i] + wait - b[i];
      for (int s = 0; s < 3; s++) free_at[s][i] = fmin(done, free_at[s + 1][i]), done = fmax(done, free_at[s + 1][i]);
      free_at[3][i] = done;
      total[i] += counts * wait, delayed[i] += wait > 0 ? counts : 0, y[i] += tagged[i] == n ? wait : 0;
    }
  }
  TALLY(0, total[i] / 2000);
  TALLY(1, delayed[i] / 2000);
  bin(y, N);
  samples += N;
}

// One step of every lane. A lane whose cycle ends hands it in and starts the next, so none idles.
static void raid_durability(void) {
  const double repair = 8760.0 / 24, first_failure = 1 / (8 * 0.02);
  double *failed = b, *weight = c, *years = d, *length = e, *lost = f, ended = 0;
  if (!samples) EACH failed[i] = weight[i] = 1, years[i] = first_failure;
  uniforms(a);
  EACH {
    double failing = (8 - failed[i]) * 0.02, stay = weight[i] / (failing + repair), t = years[i] + stay;
    double w = 2 * stay * (a[i] < 0.5 ? failing : repair), k = failed[i] + (a[i] < 0.5 ? 1.0 : -1.0);
    double over = fabs(k - 1.5) > 1 ? 1.0 : 0.0;
    length[i] = over * t, lost[i] = k > 2 ? w : 0, ended += over;
    failed[i] = over ? 1 : k, weight[i] = over ? 1 : w, years[i] = over ? first_failure : t;
  }
  tally(0, length);
  tally(1, lost);
  TALLY(2, length[i] * lost[i]);
  samples += ended;
}

// Events are rare, so only the samples that have one are visited, and their losses are drawn in bulk.
static void risk_register(void) {
  static const struct { double rate, low, high; } risks[] = {{0.01, 1e6, 1e7}, {0.1, 1e7, 1e9}, {0.05, 5e6, 5e7}};
  static int left[3], hit[N];
  BLOCK sizes[3][N];
  EACH y[i] = 0;
  for (int r = 0; r < 3; r++) {
    double rate = risks[r].rate, none = exp(-rate), sum = 0, squares = 0;
    uniforms(a);
    int hits = below(hit, a, 1 - none);
    for (int h = 0; h < hits; h++) {
      double loss = 0, p = none, cdf = none;
      for (int k = 1; 1 - a[hit[h]] > cdf && k < 20; cdf += p *= rate / k++) {
        if (!left[r]) {
          double mu = log(risks[r].low * risks[r].high) / 2, sigma = log(risks[r].high / risks[r].low) / (2 * 1.6448536269514722);
          normals(b);
          EACH sizes[r][i] = exp(mu + sigma * b[i]);
          left[r] = N;
        }
        loss += sizes[r][--left[r]];
      }
      y[hit[h]] += loss, sum += loss, squares += loss * loss;
    }
    tallies[3 + r].sum += sum, tallies[3 + r].squares += squares;
  }
  EACH a[i] = -y[i];
  int n = below(hit, a, 0);
  for (int i = 0; i < n; i++) c[i] = y[hit[i]];
  double sum = 0, squares = 0, insured = 0, insured_squares = 0, over[4] = {0};
  for (int i = 0; i < n; i++) {
    double paid = fmin(fmax(c[i] - 1e7, 0), 1e8);
    sum += c[i], squares += c[i] * c[i], insured += paid, insured_squares += paid * paid;
    over[0] += c[i] > 1e6, over[1] += c[i] > 1e7, over[2] += c[i] > 1e8, over[3] += c[i] > 1e9;
  }
  tallies[0].sum += sum, tallies[0].squares += squares, tallies[1].sum += insured, tallies[1].squares += insured_squares;
  tallies[2].squares = tallies[2].sum += n;
  for (int t = 0; t < 4; t++) tallies[6 + t].squares = tallies[6 + t].sum += over[t];
  bin(c, n), bins[0] += N - n;
  samples += N;
}

// Few paths are knocked out early, so all run to the end.
static void barrier(void) {
  double *x = b, *peak = c;
  EACH x[i] = peak[i] = log(100);
  for (int day = 0; day < 252; day++) {
    normals(a);
    EACH x[i] += 0.03 / 252 + 0.2 * sqrt(1.0 / 252) * a[i], peak[i] = fmax(peak[i], x[i]);
  }
  EACH y[i] = exp(-0.05) * fmax(exp(x[i]) - 100, 0);
  TALLY(0, y[i] * (peak[i] < log(130)));
  TALLY(1, peak[i] >= log(130));
  samples += N;
}

// Only sets up a model, so Newton's method is fast enough.
static double normal_quantile(double p) {
  double x = 0;
  for (int step = 0; step < 20; step++) x -= (erfc(-x / M_SQRT2) / 2 - p) * sqrt(2 * M_PI) * exp(x * x / 2);
  return x;
}

static void credit(void) {
  static double threshold[100];
  if (!samples) for (int loan = 0; loan < 100; loan++) threshold[loan] = normal_quantile(0.005 + 0.0003 * (loan + 1));
  normals(b);
  EACH b[i] *= sqrt(0.2), y[i] = 0;
  for (int loan = 0; loan < 100; loan++) {
    double lost = 0.6 * (1 + (loan + 1) % 7), limit = threshold[loan];
    normals(a);
    EACH y[i] += b[i] + sqrt(0.8) * a[i] < limit ? lost : 0;
  }
  tally(0, y);
  TALLY(1, y[i] > 40);
  samples += N;
}

// Marsaglia and Tsang's trial for a shape of at least 1. It is negative if refused.
static inline double gamma_trial(double shape, double z, double log_u) {
  double third = shape - 1.0 / 3, root = fmax(1 + z / sqrt(9 * third), 1e-100), v = root * root * root;
  return log_u < z * z / 2 + third * (1 - v + log(v)) ? third * v : -1;
}

// The first trial takes the whole block. The few that it refuses try again, packed together.
static void gammas(double *restrict out, const double *restrict shape) {
  BLOCK z[N], u[N], spare_z[N], spare_u[N], packed[N];
  static int used = N, refused[N];
  normals(z), uniforms(u);
  EACH out[i] = gamma_trial(shape[i], z[i], log(u[i]));
  int n = below(refused, out, 0);
  while (n) {
    int whole = (n + 7) & ~7, still = 0;
    if (used + whole > N) normals(spare_z), uniforms(spare_u), used = 0;
    for (int i = 0; i < whole; i++) packed[i] = shape[refused[i]];
    for (int i = 0; i < whole; i++) packed[i] = gamma_trial(packed[i], spare_z[used + i], log(spare_u[used + i]));
    for (int i = 0; i < n; i++) out[refused[i]] = packed[i], refused[still] = refused[i], still += packed[i] < 0;
    used += whole, n = still;
  }
}

static void gamma_beta(void) {
  uniforms(a), uniforms(c), uniforms(d);
  EACH a[i] = 0.5 + 4.5 * a[i], b[i] = a[i] + (a[i] < 1);
  gammas(y, b);
  static int small[N];
  int n = below(small, a, 1);
  for (int i = 0; i < n; i++) e[i] = a[small[i]];
  for (int i = 0; i < n; i++) e[i] = exp(log(c[i]) / e[i]);
  for (int i = 0; i < n; i++) y[small[i]] *= e[i];
  uniforms(a), uniforms(b);
  EACH a[i] = 1 + 3 * a[i], b[i] = 2 + 6 * b[i];
  gammas(f, a), gammas(g, b);
  TALLY(0, y[i] * (1 + 2 * d[i]) * f[i] / (f[i] + g[i]));
  samples += N;
}

// As in raid_durability, a lane that ends starts again at once.
static void ruin(void) {
  double *capital = b, *rounds = c, ended = 0, rich = 0, sum = 0, squares = 0;
  if (!samples) EACH capital[i] = 1, rounds[i] = 0;
  normals(a);
  EACH capital[i] += a[i], y[i] = fabs(capital[i] - 15) >= 15, d[i] = capital[i] >= 30;
  EACH {
    double n = rounds[i] + 1, length = y[i] * n;
    ended += y[i], rich += d[i], sum += length, squares += length * length;
    capital[i] += y[i] * (1 - capital[i]), rounds[i] = n - length;
  }
  tallies[0].sum += sum, tallies[0].squares += squares, tallies[1].squares = tallies[1].sum += rich;
  samples += ended;
}

// Batcher's odd-even merge network, unrolled, sorts a vector of samples in registers.
static void auction(void) {
  BLOCK bids[16][N + 8]; // padded, or the rows would share cache sets
  for (int k = 0; k < 16; k++) {
    normals(a);
    EACH bids[k][i] = exp(4 + 0.5 * a[i]);
  }
  uniforms(a);
  EACH {
    double x[16], lots = 1 + (int)(8 * a[i]), price = 0;
    UNROLLED for (int k = 0; k < 16; k++) x[k] = bids[k][i];
#define ORDER(p, q) { double low = fmin(x[p], x[q]); x[q] = fmax(x[p], x[q]), x[p] = low; }
#define SORT4(o) ORDER(o, o + 1) ORDER(o + 2, o + 3) ORDER(o, o + 2) ORDER(o + 1, o + 3) ORDER(o + 1, o + 2)
#define MERGE4(o, s) ORDER(o, o + 2 * s) ORDER(o + s, o + 3 * s) ORDER(o + s, o + 2 * s)
#define MERGE8(o, s) MERGE4(o, 2 * s) MERGE4(o + s, 2 * s) ORDER(o + s, o + 2 * s) ORDER(o + 3 * s, o + 4 * s) ORDER(o + 5 * s, o + 6 * s)
    SORT4(0) SORT4(4) SORT4(8) SORT4(12) MERGE8(0, 1) MERGE8(8, 1) MERGE8(0, 2) MERGE8(1, 2)
    UNROLLED for (int k = 1; k < 15; k += 2) ORDER(k, k + 1)
    UNROLLED for (int k = 1; k <= 8; k++) price = fmax(price, fmin(x[15 - k], (k + 0.5 - lots) * 1e300)); // x[15 - lots], with no gather
    y[i] = lots * price, b[i] = x[15] - x[0];
  }
  tally(0, y);
  tally(1, b);
  samples += N;
}

enum { MOST_ROWS = 1 << 20 };
static struct { double amount, deductible; } claims[MOST_ROWS];
static int rows;

static void read_claims(const char *name) {
  FILE *file = fopen(name, "r");
  if (!file || fscanf(file, "%*s") == EOF) perror(name), exit(1);
  while (rows < MOST_ROWS && fscanf(file, "%lf,%lf", &claims[rows].amount, &claims[rows].deductible) == 2) rows++;
  fclose(file);
}

static void bootstrap(void) {
  static int row[N];
  EACH y[i] = 0;
  for (int claim = 0; claim < 20; claim++) {
    uniforms(a);
    EACH row[i] = a[i] * rows;
    EACH a[i] = claims[row[i]].amount - claims[row[i]].deductible;
    EACH y[i] += fmin(fmax(a[i], 0), 50000);
  }
  tally(0, y);
  samples += N;
}

static void strikes(void) {
  normals(a);
  EACH y[i] = exp(-0.05) * 100 * exp(0.03 + 0.2 * a[i]);
  for (int k = 0; k < 100; k++) {
    double strike = exp(-0.05) * (51 + k);
    TALLY(k, fmax(y[i] - strike, 0));
  }
  samples += N;
}

static void quantiles(void) {
  normals(a), normals(b), uniforms(c);
  EACH y[i] = exp(4 + 0.5 * a[i]) + exp(3 + 0.8 * b[i]) + 10 + 20 * c[i];
  bin(y, N);
  samples += N;
}

typedef struct { double value, error; } estimate;

static estimate first_mean(void) { return (estimate){mean(0), sqrt(variance(0) / samples)}; }

static estimate ratio(void) {
  double r = mean(0) / mean(1), covariance = mean(2) - mean(0) * mean(1);
  return (estimate){r, sqrt((variance(0) - 2 * r * covariance + r * r * variance(1)) / samples) / mean(1)};
}

static estimate p95(void) {
  double reach = sqrt(0.95 * 0.05 / samples);
  return (estimate){quantile(0.95), (quantile(0.95 + reach) - quantile(0.95 - reach)) / 2};
}

int main(int argc, char **argv) {
  const struct { const char *name; void (*add)(void); estimate (*first)(void); int means, binned; } models[] = {
      {"heston", heston, first_mean, 2, 0},           {"mmc_queue", mmc_queue, first_mean, 2, 1},
      {"raid_durability", raid_durability, ratio, 3, 0}, {"risk_register", risk_register, first_mean, 10, 1},
      {"barrier", barrier, first_mean, 2, 0},         {"credit", credit, first_mean, 2, 0},
      {"gamma_beta", gamma_beta, first_mean, 1, 0},   {"ruin", ruin, first_mean, 2, 0},
      {"auction", auction, first_mean, 2, 0},         {"bootstrap", bootstrap, first_mean, 1, 0},
      {"strikes", strikes, first_mean, 100, 0},       {"quantiles", quantiles, p95, 0, 1}};
  for (size_t m = 0; argc >= 3 && m < sizeof models / sizeof *models; m++) {
    if (strcmp(argv[1], models[m].name)) continue;
    if (argc > 3) read_claims(argv[3]);
    seed(1);
    double start = now(), seconds = atof(argv[2]), spent = 0;
    // Rounds grow for the first millisecond, so that reading the clock costs nothing.
    for (int rounds = 1; spent < seconds; spent = now() - start, rounds *= spent < 1e-3 ? 2 : 1)
      for (int round = 0; round < rounds; round++) models[m].add();
    join_lanes();
    estimate first = models[m].first();
    printf("%.6g %.10g %.6g %.0f\n", samples / spent, first.value, first.error, samples);
    for (int k = 0; k < models[m].means; k++) printf("mean %.8g variance %.6g\n", mean(k), variance(k));
    if (models[m].binned) printf("p50 %.6g p95 %.6g p99 %.6g beyond %.6g\n", quantile(0.5), quantile(0.95), quantile(0.99), tail_mean(0.99));
    return 0;
  }
  fputs("usage: varied MODEL SECONDS [TABLE]\n", stderr);
  return 2;
}
