// kernels.Score. A thread makes one column of its tile.
#include "plane.cuh"

constexpr int kThreads = 128, kRows = 4;

struct Score {
  double floor, noise, perSample;
  int width, height, channels;
};

template <class T>
__device__ T corner(const Plane& table, int x, int y, int channels) {
  const T* pixel = reinterpret_cast<const T*>(table.at(y, x * table.channels * sizeof(T)));
  T sum = __ldg(pixel);
  UNROLL for (int c = 1; c < 4; c++) {
    if (c < channels) sum += __ldg(pixel + c);
  }
  return sum;
}

// Sums is a window's sum, and the table's value at its far corner.
struct Sums {
  double window, far;
};

template <class T>
__device__ Sums sumsAt(const Plane& table, int x, int y, const Score& op) {
  const auto at = [&](int dx, int dy) { return corner<T>(table, x + dx, y + dy, op.channels); };
  const T far = at(op.width, op.height);
  return {double(far - at(0, op.height) - at(op.width, 0) + at(0, 0)), double(far)};
}

template <class T, bool Exact>
__device__ void score(const Plane& dst, const Inputs& inputs, const Tiling& tiling, const Score& op) {
  const int x = tiling.x() + threadIdx.x;
  if (x >= dst.width) return;
  float scores[kRows];
  UNROLL for (int i = 0; i < kRows; i++) {
    const int y = dst.nearestHeld(tiling.y() + i);
    const float product = *reinterpret_cast<const float*>(inputs.at[0].at(y + op.height / 2, (x + op.width / 2) * sizeof(float)));
    const Sums s = sumsAt<T>(inputs.at[1], x, y, op), q = sumsAt<T>(inputs.at[2], x, y, op);
    const double spread = q.window - s.window * s.window * op.perSample;
    const bool varies = spread > op.floor + op.noise * (Exact ? q.window : q.far);
    scores[i] = varies && !isnan(product) ? fminf(fmaxf(product * rsqrt(spread), -1), 1) : 0;
  }
  UNROLL for (int i = 0; i < kRows; i++) {
    if (dst.holds(tiling.y() + i)) *reinterpret_cast<float*>(dst.at(tiling.y() + i, x * sizeof(float))) = scores[i];
  }
}

JOINING_KERNEL(score_uint64, Score, kThreads) { score<unsigned long long, true>(dst, inputs, tiling, params); }
JOINING_KERNEL(score_float64, Score, kThreads) { score<double, false>(dst, inputs, tiling, params); }
