// kernels.Bilateral. The disk is cut into square patches, each of which fits one window in shared memory.
// Sums are of differences from the pixel, so flat stays flat.
#include "arithmetic.cuh"
#include "column.cuh"

constexpr int kTile = 32, kPatch = 33, kPitch = kTile + kPatch - 1;
// A missing neighbour takes this colour, which weighs nothing at any sigma. Four such differences have a finite sum.
constexpr float kFar = 3e37f;
// Up to this radius, one float32 sum of all the taps is within the bound.
constexpr int kShortRadius = 5;

template <int C>
constexpr int kRun = C == 1 ? 8 : 4;

struct Bilateral {
  int radius;
  Border border;
  // A weight is 2 to the power of space*d² - (colour*c)².
  float space, colour;
};

// A row of the window holds kPitch samples of each channel in turn.
extern __shared__ float window[];

template <int C>
__device__ bool isMissing(const Floats<C>& pixel) {
  bool missing = false;
  UNROLL for (int c = 0; c < C; c++) missing |= !(fabsf(pixel[c]) < kNoData);
  return missing;
}

// readPixels reads column x of the given rows. A negative place reads as zero.
template <int C, int N>
__device__ void readPixels(Floats<C> (&v)[N], const Plane& src, int x, const int (&rows)[N]) {
  const auto as = [&](auto zero) {
    using T = decltype(zero);
    Bits<T, C> bits[N] = {};
    UNROLL for (int i = 0; i < N; i++) {
      if ((x | rows[i]) >= 0) bits[i] = fetch<T, C>(src, rows[i], x * C);
    }
    UNROLL for (int i = 0; i < N; i++) v[i] = decode(bits[i]);
  };
  if (src.sample == Sample::Uint8) as(uint8());
  else if (src.sample == Sample::Uint16) as(uint16());
  else as(float32());
}

template <int C, bool Alpha>
__device__ void loadWindow(const Plane& src, Border border, int left, int top, int columns, int rows) {
  constexpr int kBatch = 4;
  const int step = blockDim.x / columns, first = threadIdx.x / columns, column = threadIdx.x % columns;
  if (first >= step) return;
  const int x = borderIndex(border, left + column, src.width);
  _Pragma("unroll 1") for (int row = first; row < rows; row += kBatch * step) {
    int from[kBatch];
    Floats<C> v[kBatch];
    UNROLL for (int i = 0; i < kBatch; i++) from[i] = rowAt(src, border, top + min(row + i * step, rows - 1));
    readPixels(v, src, x, from);
    UNROLL for (int i = 0; i < kBatch; i++) {
      if (row + i * step >= rows) break;
      const bool missing = isMissing(v[i]);
      if (Alpha) v[i][C - 1] = fmaxf(v[i][C - 1], kAlphaFloor);
      UNROLL for (int c = 0; c < C; c++) window[((row + i * step) * C + c) * kPitch + column] = missing ? kFar : v[i][c];
    }
  }
}

// Mean gathers one output. Its sums are the weighted differences of each colour, and then the weights.
template <int C, bool Alpha>
struct Mean {
  static constexpr int kColours = C - Alpha;
  float sums[kColours + 1] = {}, totals[kColours + 1] = {};

  __device__ void add(const Floats<C>& own, const float* other, float space, float colour) {
    float differences[kColours], distance, weight;
    UNROLL for (int c = 0; c < kColours; c++) {
      differences[c] = other[c * kPitch] - own[c];
      distance = c == 0 ? fabsf(differences[c]) : distance + fabsf(differences[c]);
    }
    distance *= colour;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(weight) : "f"(fmaf(-distance, distance, space)));
    if (Alpha) weight *= other[kColours * kPitch];
    UNROLL for (int c = 0; c < kColours; c++) sums[c] = fmaf(weight, differences[c], sums[c]);
    sums[kColours] += weight;
  }

  __device__ void settleSums() {
    UNROLL for (int c = 0; c <= kColours; c++) settle(totals[c], sums[c]);
  }

  __device__ void moveToMean(Floats<C>& own) const {
    if (isMissing(own)) return;
    const float scale = reciprocal(totals[kColours] + sums[kColours]);
    UNROLL for (int c = 0; c < kColours; c++) own[c] = fmaf(totals[c] + sums[c], scale, own[c]);
  }
};

// addPatch adds the taps of the disk whose offsets lie from lo to hi. corner is this thread's first sample at lo.
template <int C, bool Alpha, int N>
__device__ void addPatch(Mean<C, Alpha> (&means)[N], const Floats<C> (&own)[N], const Bilateral& op, const float* corner, int2 lo, int2 hi) {
  _Pragma("unroll 1") for (int dy = lo.y; dy <= hi.y; dy++, corner += C * kPitch) {
    // The half keeps an approximate root from falling below a whole one.
    const float square = op.radius * op.radius - dy * dy + 0.5f;
    const int reach = square * rsqrtf(square), first = max(lo.x, -reach);
    const float *other = corner + first - lo.x, *last = corner + min(hi.x, reach) - lo.x;
    const float rowSpace = op.space * (dy * dy);
    _Pragma("unroll 1") for (float dx = first; other <= last; other++, dx++) {
      const float space = fmaf(op.space * dx, dx, rowSpace);
      UNROLL for (int i = 0; i < N; i++) means[i].add(own[i], other + i * C * kPitch, space, op.colour);
    }
    if (op.radius > kShortRadius) {
      UNROLL for (int i = 0; i < N; i++) means[i].settleSums();
    }
  }
}

template <int C, bool Alpha>
__device__ void bilateral(const Plane& dst, const Plane& src, const Tiling& tiling, const Bilateral& op) {
  constexpr int N = kRun<C>;
  const int left = tiling.x(), top = tiling.y(), column = threadIdx.x % kTile, row = threadIdx.x / kTile * N;
  int rows[N];
  Floats<C> own[N];
  Mean<C, Alpha> means[N];
  UNROLL for (int i = 0; i < N; i++) rows[i] = src.nearestHeld(top + row + i);
  readPixels(own, src, min(left + column, src.width - 1), rows);
  for (int2 lo = {0, -op.radius}; lo.y <= op.radius; lo.y += kPatch) {
    for (lo.x = -op.radius; lo.x <= op.radius; lo.x += kPatch) {
      const int2 hi = {min(lo.x + kPatch - 1, op.radius), min(lo.y + kPatch - 1, op.radius)};
      __syncthreads();
      loadWindow<C, Alpha>(src, op.border, left + lo.x, top + lo.y, kTile + hi.x - lo.x, kTile + hi.y - lo.y);
      __syncthreads();
      addPatch(means, own, op, window + row * C * kPitch + column, lo, hi);
    }
  }
  UNROLL for (int i = 0; i < N; i++) means[i].moveToMean(own[i]);
  if (left + column < dst.width) store(dst, top + row, (left + column) * C, own);
}

#define BILATERAL(kind, C, Alpha) \
  KERNEL(bilateral_##kind##C, Bilateral, kTile * kTile / kRun<C>) { bilateral<C, Alpha>(dst, src, tiling, params); }
BILATERAL(plain, 1, false)
BILATERAL(plain, 2, false)
BILATERAL(plain, 3, false)
BILATERAL(plain, 4, false)
BILATERAL(weighed, 2, true)
BILATERAL(weighed, 4, true)
