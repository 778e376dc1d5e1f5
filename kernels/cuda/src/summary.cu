// kernels.Summary: a tally of each tile, and then of those. Sums have a fixed order, so they repeat exactly.
#include <math_constants.h>

#include "pixel.cuh"

struct Summary {};

// A tile is kThreads quads by kRows rows.
constexpr int kThreads = 256, kRows = 32;

template <class Sum>
struct alignas(16) Tally {
  float least, greatest;
  Sum sum, count;

  __device__ static Tally none() { return {CUDART_INF_F, -CUDART_INF_F, 0, 0}; }

  template <class Other>
  __device__ void add(const Tally<Other>& other) {
    least = fminf(least, other.least), greatest = fmaxf(greatest, other.greatest), sum += other.sum, count += other.count;
  }

  // gather adds the rest of the block's tallies to that of its first thread.
  __device__ void gather() {
    extern __shared__ Quad memory[];
    Tally* all = reinterpret_cast<Tally*>(memory);
    for (int half = blockDim.x / 2; half > 0; half /= 2) {
      if (threadIdx.x >= half && threadIdx.x < 2 * half) all[threadIdx.x] = *this;
      __syncthreads();
      if (threadIdx.x < half) add(all[threadIdx.x + half]);
    }
  }
};

template <class T>
__device__ Tally<float> tallyQuad(const Plane& src, int sample, int top) {
  constexpr int kBatch = 8;
  Tally<float> tallies[4], all = Tally<float>::none();
  UNROLL for (int c = 0; c < 4; c++) tallies[c] = all;
  _Pragma("unroll 1") for (int y = top; y < min(top + kRows, src.height); y += kBatch) {
    Bits<T, 4> batch[kBatch];
    UNROLL for (int i = 0; i < kBatch; i++) batch[i] = fetch<T, 4>(src, min(y + i, src.height - 1), sample);
    UNROLL for (int i = 0; i < 4 * kBatch; i++) {
      const float v = batch[i / 4].get(i % 4);
      if (y + i / 4 < src.height && (sizeof(T) < 4 || fabsf(v) < kNoData)) tallies[i % 4].add(Tally<float>{v, v, v, 1});
    }
  }
  UNROLL for (int c = 0; c < 4; c++) {
    if (sample + c < src.samples() && !isAlpha(src, c)) all.add(tallies[c]);
  }
  return all;
}

template <class T>
__device__ void tallyTile(const Plane& dst, const Plane& src, const Tiling& tiling) {
  const int sample = 4 * (tiling.x() * kThreads + threadIdx.x);
  Tally<float> tally = sample < src.samples() ? tallyQuad<T>(src, sample, tiling.y() * kRows) : Tally<float>::none();
  tally.gather();
  if (threadIdx.x == 0) reinterpret_cast<Tally<float>*>(dst.at(tiling.y(), 0))[tiling.x()] = tally;
}

#define TILES(T) \
  KERNEL(summary_tiles_##T, Summary, kThreads) { tallyTile<T>(dst, src, tiling); }
FOR_SAMPLES(TILES)

KERNEL(summary_whole, Summary, 1024) {
  Tally<double> tally = Tally<double>::none();
  for (int i = threadIdx.x; i < src.width * src.height; i += blockDim.x) {
    tally.add(reinterpret_cast<const Tally<float>*>(src.at(i / src.width, 0))[i % src.width]);
  }
  tally.gather();
  if (threadIdx.x != 0) return;
  const Quad result = {tally.least, tally.greatest, float(tally.sum / tally.count)};
  *reinterpret_cast<Quad*>(dst.at(0, 0)) = tally.count == 0 ? Quad{} : result;
}
