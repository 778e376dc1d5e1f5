// kernels.Paraboloid along one axis. A block takes one channel of a row or column. The sample that wins at a
// point never moves back as the point moves on, so each round halves the gaps between points that are
// settled, and searches only between their winners: the whole line once a round, at any width.
#include <math_constants.h>

#include "precise.cuh"

struct Paraboloid {
  // scratch has a row for each block, where lines do not go in shared memory.
  Plane scratch;
  double width, sign;
  int firstLine;
  bool down;
};

struct Winner {
  double cost;
  int at;

  __device__ void consider(const Winner& other) {
    if (other.cost < cost || (other.cost == cost && other.at < at)) *this = other;
  }
};

struct Envelope {
  double* const values;
  int* const winners;
  const int length;

  __device__ void settle() const {
    for (int step = 1 << (31 - __clz(length)); step > 0; step /= 2) {
      __syncthreads();
      // Neighbouring points go to different warps until there are enough for every thread.
      const int points = (length / step + 1) / 2, warps = blockDim.x / 32;
      const int own = points < blockDim.x ? threadIdx.x % 32 * warps + threadIdx.x / 32 : threadIdx.x;
      for (int first = 0; first < points; first += blockDim.x) settle(first + own < points ? (2 * (first + own) + 1) * step - 1 : -1, step);
    }
    __syncthreads();
  }

  __device__ double cost(int x, int at) const { return fma(double(at - x), double(at - x), values[at]); }

 private:
  // search returns the first of the best among every stride-th sample from lo to hi.
  __device__ Winner search(int x, int lo, int hi, int stride) const {
    Winner best = {CUDART_INF, min(lo, hi)};
    double offset = lo - x;
    _Pragma("unroll 2") for (int at = lo; at <= hi; at += stride, offset += stride) {
      if (const double cost = fma(offset, offset, values[at]); cost < best.cost) best = {cost, at};
    }
    return best;
  }

  // settle finds the winner of point x, unless that is negative. The whole warp helps with a long search.
  __device__ void settle(int x, int step) const {
    constexpr int kLong = 96;
    const int lane = threadIdx.x % 32, lo = x >= step ? winners[x - step] : 0, hi = x < 0 ? 0 : x + step < length ? winners[x + step] : length - 1;
    int winner = lo < hi && hi - lo < kLong ? search(x, lo, hi, 1).at : lo;
    for (unsigned waiting = __ballot_sync(~0u, hi - lo >= kLong); waiting; waiting &= waiting - 1) {
      const int asker = __ffs(waiting) - 1;
      Winner best = search(__shfl_sync(~0u, x, asker), __shfl_sync(~0u, lo, asker) + lane, __shfl_sync(~0u, hi, asker), 32);
      UNROLL for (int i = 1; i < 32; i *= 2) best.consider({__shfl_xor_sync(~0u, best.cost, i), __shfl_xor_sync(~0u, best.at, i)});
      if (lane == asker) winner = best.at;
    }
    if (x >= 0) winners[x] = winner;
  }
};

KERNEL(paraboloid_lines, Paraboloid, 1024) {
  extern __shared__ double memory[];
  const int line = params.firstLine + blockIdx.x, channel = line % dst.channels, length = params.down ? dst.height : dst.width;
  const auto row = [&](int i) { return params.down ? i : dst.lo + line / dst.channels; };
  const auto sample = [&](int i) { return params.down ? line : i * dst.channels + channel; };
  double* const values = params.scratch.origin ? reinterpret_cast<double*>(params.scratch.at(blockIdx.x, 0)) : memory;
  const Envelope envelope{values, reinterpret_cast<int*>(values + length), length};
  const bool copies = isAlpha(dst, channel), scaled = src.sample == kFloat64;
  if (!copies) {
    _Pragma("unroll 4") for (int i = threadIdx.x; i < length; i += blockDim.x) {
      const double v = params.sign * loadPrecise(src, row(i), sample(i));
      values[i] = fabs(v) < (scaled ? CUDART_INF : 1e20) ? (scaled ? v : v * params.width) : CUDART_INF;
    }
    envelope.settle();
  }
  for (int i = (params.down ? dst.lo : 0) + threadIdx.x; i < (params.down ? dst.hi : length); i += blockDim.x) {
    const double v = copies ? loadPrecise(src, row(i), sample(i)) : params.sign * envelope.cost(i, envelope.winners[i]);
    storePrecise(dst, row(i), sample(i), copies || dst.sample == kFloat64 ? v : v / params.width);
  }
}
