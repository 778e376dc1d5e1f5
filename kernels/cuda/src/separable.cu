// kernels.Separable in float32, for any taps and types.
//
// A block makes 8 rows of a strip. Each thread filters one quad down the image and leaves it in
// shared memory, turned so that a quad there is four rows of one sample. The same loop then filters
// across, and the result is turned back to be stored.
#include "join.cuh"
#include "rim.cuh"

constexpr int kMaxReach = Rim::kMaxReach;
// A thread makes this many consecutive outputs along the axis that it filters.
constexpr int kRun = 8;

struct Separable {
  float x[2 * kMaxReach + 1], y[2 * kMaxReach + 1];
  int reachX, reachY;
  Border border;
  Ends ends;
  Rim rim;
  Joins joins;
};

struct SeparableShared {
  // rows is the source row at each place in the block's window.
  int rows[160];
  Quad turned[1];
};

// sweep sets sums[i] to the sum of taps[k] times input i+k. load(n, v) reads the n-th run of inputs.
// A run meets each tap along one diagonal of outputs and inputs, and diagonals past the taps are
// skipped: padding them with zeros would spread NaN.
template <class Load>
__device__ void sweep(Quad (&sums)[kRun], const float* taps, int reach, Load load) {
  UNROLL for (int i = 0; i < kRun; i++) sums[i] = {};
  _Pragma("unroll 1") for (int k = 0; k < kRun + 2 * reach; k += kRun) {
    Quad v[kRun];
    load(k / kRun, v);
    const auto addDiagonal = [&](int d) {
      UNROLL for (int i = 0; i < kRun; i++) {
        if (0 <= i + d && i + d < kRun) addScaled(sums[i], taps[k + d], v[i + d]);
      }
    };
    // Taps after the first come in pairs.
    UNROLL for (int d = 1 - kRun; d < 0; d += 2) {
      if (k == 0 || k + d > 2 * reach) break;
      addDiagonal(d);
      addDiagonal(d + 1);
    }
    if (k == 0) addDiagonal(0);
    UNROLL for (int d = 1; d < kRun; d += 2) {
      if (k + d > 2 * reach) break;
      addDiagonal(d);
      addDiagonal(d + 1);
    }
  }
}

// Turned is the block's rows in shared memory, a line for each channel of each four rows.
template <int C>
struct Turned {
  Quad* quads;
  // A gap after each run keeps threads that are a run apart in different banks.
  const int line = (4 * blockDim.x / C + 2 * kRun) / kRun * (kRun + 1);

  __device__ Quad& at(int half, int c, unsigned x) const { return quads[(half * C + c) * line + x + x / kRun]; }
  __device__ Quad& atSample(int half, unsigned sample) const { return at(half, sample % C, sample / C); }
};

template <class T, int C>
__device__ void filterDown(Quad (&sums)[kRun], const Plane& src, const Separable& op, const int* rows, int sample) {
  const bool whole = sample >= 0 && sample + 4 <= src.samples();
  int from[4] = {};
  if (!whole) {
    UNROLL for (int i = 0; i < 4; i++) {
      // Shifted so that division rounds down.
      const unsigned shifted = sample + i + 2 * kMaxReach * C;
      from[i] = borderIndex(op.border, int(shifted / C) - 2 * kMaxReach, src.width) * C + int(shifted % C);
    }
  }
  sweep(sums, op.y, op.reachY, [&](int run, Quad(&v)[kRun]) {
    const Pack<int, kRun> y = reinterpret_cast<const Pack<int, kRun>*>(rows)[run];
    if (whole) {
      UNROLL for (int i = 0; i < kRun; i++) v[i] = decode(fetch<T, 4>(src, max(y[i], src.lo), sample));
    } else {
      UNROLL for (int i = 0; i < kRun; i++) {
        UNROLL for (int c = 0; c < 4; c++) v[i][c] = fetch<T, 1>(src, max(y[i], src.lo), max(from[c], 0)).get(0);
      }
    }
    if (C % 2 == 0) op.ends.afterLoad(v, C);
    if (op.border != Border::Constant || (whole && (y[0] | y[kRun - 1]) >= 0)) return;
    UNROLL for (int i = 0; i < kRun; i++) {
      UNROLL for (int c = 0; c < 4; c++) v[i][c] = (y[i] | from[c]) < 0 ? 0 : v[i][c];
    }
  });
}

template <int C>
__device__ void filterAcross(const Turned<C>& turned, const Separable& op, int width) {
  const int runs = width / kRun, line = threadIdx.x / runs;
  Quad* const start = &turned.at(0, line, threadIdx.x % runs * kRun);
  Quad sums[kRun];
  if (line < 2 * C) {
    sweep(sums, op.x, op.reachX, [&](int run, Quad(&v)[kRun]) {
      UNROLL for (int i = 0; i < kRun; i++) v[i] = start[run * (kRun + 1) + i];
    });
  }
  __syncthreads();
  if (line < 2 * C) {
    UNROLL for (int i = 0; i < kRun; i++) start[i] = sums[i];
  }
}

template <class T, int C>
__device__ void separable(const Plane& dst, const Plane& src, const Inputs& inputs, const Tiling& tiling, const Separable& op) {
  extern __shared__ Quad memory[];
  SeparableShared& shared = *reinterpret_cast<SeparableShared*>(memory);
  const Turned<C> turned{shared.turned};
  const int left = tiling.x() * C, right = min(left + tiling.width * C, src.samples()), top = tiling.y();
  const int window = kRun + 2 * op.reachY, margin = op.reachX * C;
  for (int i = threadIdx.x; i < window + kRun; i += blockDim.x) {
    shared.rows[i] = borderRow(src, op.border, top - op.reachY + min(i, window - 1));
  }
  __syncthreads();

  Quad v[kRun];
  if (const int sample = ((left - margin) & -4) + 4 * threadIdx.x; sample < right + margin) {
    filterDown<T, C>(v, src, op, shared.rows, sample);
    UNROLL for (int c = 0; c < 4; c++) {
      const int at = sample + c - (left - margin);
      if (at < 0) continue;
      UNROLL for (int y = 0; y < kRun; y += 4) turned.atSample(y / 4, at) = {v[y][c], v[y + 1][c], v[y + 2][c], v[y + 3][c]};
    }
  }
  __syncthreads();
  filterAcross(turned, op, tiling.width);
  __syncthreads();

  const int sample = left + 4 * threadIdx.x;
  if (sample >= right) return;
  UNROLL for (int c = 0; c < 4; c++) {
    UNROLL for (int y = 0; y < kRun; y += 4) {
      const Quad column = turned.atSample(y / 4, 4 * threadIdx.x + c);
      UNROLL for (int i = 0; i < 4; i++) v[y + i][c] = column[i];
    }
  }
  if (op.rim.meets(sample / C, (sample + 3) / C + 1, src.width) || op.rim.meets(top, top + kRun, src.height)) {
    Quad across;
    UNROLL for (int c = 0; c < 4; c++) across[c] = op.rim.gain(0, (sample + c) / C, src.width);
    UNROLL for (int y = 0; y < kRun; y++) {
      const float down = op.rim.gain(1, top + y, src.height);
      UNROLL for (int c = 0; c < 4; c++) v[y][c] *= across[c] * down;
    }
  }
  if (C % 2 == 0) op.ends.beforeStore(v, C);
  op.joins.afterSums<T>(dst, inputs, top, sample, v);
  store(dst, top, sample, v);
}

#define SEPARABLE(T, C) \
  JOINING_KERNEL(separable_##T##_##C, Separable, 384, 2) { separable<T, C>(dst, src, inputs, tiling, params); }
FOR_PIXELS(SEPARABLE)
