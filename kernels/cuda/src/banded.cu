// kernels.Banded, one axis at a time.
#include <limits.h>

#include "arithmetic.cuh"
#include "band.cuh"
#include "pixel.cuh"

struct Banded : BandMatrix {
  int team;
  Ends ends;
};

constexpr int kThreads = 128;
// A kernel that is Long settles its sums after this many terms.
constexpr int kSettleTerms = 128;

// withTotals calls f(total, sum) on each of a thread's sums. Totals live in shared memory, since they are seldom used.
template <int Rows, int N, class F>
__device__ void withTotals(Floats<N> (&sums)[Rows], int first, F f) {
  extern __shared__ float totals[];
  UNROLL for (int i = 0; i < Rows * N; i++) f(totals[(first + i) * kThreads + threadIdx.x], sums[i / N][i % N]);
}

template <int Parts, int Rows, int N, class F>
__device__ void withTotals(Floats<N> (&sums)[Parts][Rows], F f) {
  UNROLL for (int i = 0; i < Parts; i++) withTotals(sums[i], i * Rows * N, f);
}

__device__ inline void clearTotal(float& total, float&) { total = 0; }
__device__ inline void takeTotal(float& total, float& sum) { sum += total; }

__device__ inline int wrapOnce(int i, int n) { return i < 0 ? i + n : i >= n ? i - n : i; }

// Down makes a few neighbouring rows together, because their runs mostly share input rows.
template <class T, bool Long>
struct Down {
  // A thread makes kQuads quads of kGroup rows, and reads kBatch rows at a time.
  static constexpr int kQuads = 2, kGroup = 4, kBatch = 4;

  const Plane &dst, &src;
  const Banded& op;
  int samples[kQuads];
  BandRow rows[kGroup];
  Bits<T, 4> batch[kQuads][kBatch];
  Quad sums[kQuads][kGroup];

  // nextInput returns the first input row from k on that the group uses, or INT_MAX.
  __device__ int nextInput(int k) const {
    int next = INT_MAX;
    UNROLL for (int j = 0; j < kGroup; j++) {
      if (k < rows[j].first + rows[j].count) next = min(next, rows[j].first);
    }
    // Sums settle at fixed input rows, or their bytes would depend on the group, and so on the band.
    if (Long && next != INT_MAX) next &= -kBatch;
    return max(next, k);
  }

  __device__ void fetchBatch(int k) {
    UNROLL for (int i = 0; i < kBatch; i++) {
      const int y = src.nearestHeld(wrapOnce(k + i, src.height));
      UNROLL for (int q = 0; q < kQuads; q++) batch[q][i] = fetch<T, 4>(src, y, samples[q]);
    }
  }

  __device__ void addBatch(int k, Quad (&v)[kQuads][kBatch]) {
    UNROLL for (int q = 0; q < kQuads; q++) op.ends.afterLoad(v[q], src.channels);
    UNROLL for (int j = 0; j < kGroup; j++) {
      const int at = k - rows[j].first;
      const float* weights = op.weights + rows[j].offset + at;
      const auto add = [&](int i) {
        const float weight = __ldg(weights + i);
        UNROLL for (int q = 0; q < kQuads; q++) addScaled(sums[q][j], weight, v[q][i]);
      };
      if (at >= 0 && at + kBatch <= rows[j].count) {
        UNROLL for (int i = 0; i < kBatch; i++) add(i);
      } else if (at > -kBatch && at < rows[j].count) {
        UNROLL for (int i = 0; i < kBatch; i++) {
          if (unsigned(at + i) < unsigned(rows[j].count)) add(i);
        }
      }
    }
  }

  __device__ void sumGroup(int y) {
    constexpr int kBeforeAll = INT_MIN / 2;
    UNROLL for (int j = 0; j < kGroup; j++) {
      rows[j] = dst.holds(y + j) ? op.rows[y + j] : BandRow{kBeforeAll, 0, 0};
      UNROLL for (int q = 0; q < kQuads; q++) sums[q][j] = {};
    }
    // Integers take few registers until they are decoded, so their next batch is fetched during the sums.
    constexpr bool kAhead = sizeof(T) < 4;
    if (Long) withTotals(sums, clearTotal);
    int next = nextInput(kBeforeAll);
    if (kAhead && next != INT_MAX) fetchBatch(next);
    while (next != INT_MAX) {
      const int k = next;
      if (!kAhead) fetchBatch(k);
      Quad v[kQuads][kBatch];
      UNROLL for (int i = 0; i < kQuads * kBatch; i++) v[i / kBatch][i % kBatch] = decode(batch[i / kBatch][i % kBatch]);
      next = nextInput(k + kBatch);
      if (kAhead && next != INT_MAX) fetchBatch(next);
      addBatch(k, v);
      if (Long && unsigned(k ^ next) >= kSettleTerms) withTotals(sums, settle);
    }
    if (Long) withTotals(sums, takeTotal);
  }

  __device__ void run(const Tiling& tiling) {
    const int first = tiling.x() * src.channels + 4 * threadIdx.x;
    const int end = min(tiling.x() + tiling.width, src.width) * src.channels;
    if (first >= end) return;
    // A quad past the end repeats the first, so that loads need no branch.
    UNROLL for (int q = 0; q < kQuads; q++) samples[q] = first + 4 * kThreads * q < end ? first + 4 * kThreads * q : first;
    for (int y = tiling.y(); y < min(tiling.y() + tiling.height, dst.hi); y += kGroup) {
      sumGroup(y);
      UNROLL for (int q = 0; q < kQuads; q++) {
        op.ends.beforeStore(sums[q], src.channels);
        if (q == 0 || samples[q] != first) store(dst, y, samples[q], sums[q]);
      }
    }
  }
};

// across makes one pixel of several rows with each team of threads, which share its run between them.
template <class T, int C, bool Long>
__device__ void across(const Plane& dst, const Plane& src, const Tiling& tiling, const Banded& op) {
  constexpr int kRows = 8;
  const int x = tiling.x() + threadIdx.x / op.team, member = threadIdx.x % op.team, y = tiling.y();
  const BandRow run = x < dst.width ? op.rows[x] : BandRow{};
  Floats<C> sums[kRows] = {};
  const auto add = [&](int k) {
    const int sample = wrapOnce(run.first + k, src.width) * C;
    const float weight = __ldg(op.weights + run.offset + k);
    Floats<C> v[kRows];
    UNROLL for (int i = 0; i < kRows; i++) v[i] = decode(fetch<T, C>(src, src.nearestHeld(y + i), sample));
    op.ends.afterLoad(v, C);
    UNROLL for (int i = 0; i < kRows; i++) addScaled(sums[i], weight, v[i]);
  };
  if (Long) {
    withTotals(sums, 0, clearTotal);
    _Pragma("unroll 1") for (int k = member, terms = 1; k < run.count; k += op.team, terms++) {
      add(k);
      if (terms % kSettleTerms == 0) withTotals(sums, 0, settle);
    }
    withTotals(sums, 0, takeTotal);
  } else {
    for (int k = member; k < run.count; k += op.team) add(k);
  }
  for (int apart = op.team / 2; apart > 0; apart /= 2) {
    UNROLL for (int i = 0; i < kRows; i++) {
      UNROLL for (int c = 0; c < C; c++) sums[i][c] += __shfl_xor_sync(~0u, sums[i][c], apart);
    }
  }
  if (member != 0 || x >= dst.width) return;
  op.ends.beforeStore(sums, C);
  store(dst, y, x * C, sums);
}

#define DOWN(T)                                                                                 \
  KERNEL(banded_down_##T, Banded, kThreads, 5) { Down<T, false>{dst, src, params}.run(tiling); } \
  KERNEL(banded_down_##T##_long, Banded, kThreads, 5) { Down<T, true>{dst, src, params}.run(tiling); }
FOR_SAMPLES(DOWN)

#define ACROSS(T, C)                                                                                   \
  KERNEL(banded_across_##T##_##C, Banded, kThreads) { across<T, C, false>(dst, src, tiling, params); } \
  KERNEL(banded_across_##T##_##C##_long, Banded, kThreads) { across<T, C, true>(dst, src, tiling, params); }
FOR_PIXELS(ACROSS)
