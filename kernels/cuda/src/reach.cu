// kernels.Flat for shapes of any size, as passes over images in device memory. Columns count samples.
#include <type_traits>

#include "extreme.cuh"

constexpr int kWarps = 8, kThreads = 32 * kWarps;

// Line is the length samples from (dx, dy) downwards, each slant to the right of the one above.
struct Line {
  // A thread follows the slant through a group of rows, starting up to margin outside the image.
  // core has a sample for each thread: the least of the whole groups that all its windows hold.
  Plane core;
  int dx, dy, slant, length, margin;
  bool greatest;
};

// total makes the least of each group of src. Row g starts at row g*kGroup + dy, and column 0 at -margin.
template <class T>
__device__ void total(const Plane& dst, const Plane& src, const Tiling& tiling, const Line& line) {
  const Order<T> order(line.greatest);
  const int column = tiling.x() + threadIdx.x, group = tiling.y();
  if (column >= dst.width) return;
  uint32_t least = order.kNone;
  UNROLL for (int k = 0; k < kGroup; k++) least = order.least(least, order.at(src, column - line.margin + k * line.slant, group * kGroup + line.dy + k));
  sampleAt<T>(dst, column, group) = order.sample(least);
}

template <class T>
__device__ void slide(const Plane& dst, const Plane& src, const Tiling& tiling, const Line& line) {
  const Order<T> order(line.greatest);
  const int column = tiling.x() + threadIdx.x, group = tiling.y(), x = column - line.margin, y = group * kGroup;
  if (x >= dst.samples() + line.margin) return;
  const bool copies = isAlpha(dst, x & 3);
  const auto cell = [&](int k) { return order.at(src, x + line.dx + k * line.slant, y + line.dy + k); };
  slideGroup<T>(line.length, order.at(line.core, column, group), line.length / kGroup * kGroup, cell, [&](int i, uint32_t least) {
    const int at = x + i * line.slant;
    if (dst.holds(y + i) && unsigned(at) < unsigned(dst.samples())) sampleAt<T>(dst, at, y + i) = copies ? sampleAt<T>(src, at, y + i) : order.sample(least);
  });
}

// turn makes the rows that src holds the columns of those that dst holds. Its tiles lie on src, and count pixels.
template <class T>
__device__ void turn(const Plane& dst, const Plane& src, const Tiling& tiling) {
  constexpr int kSide = 32;
  extern __shared__ uint32_t square[][kSide][kSide + 1];
  const int x = tiling.x(), y = tiling.y(), lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  for (int c = 0; c < src.channels; c++) {
    UNROLL for (int i = 0; i < kSide; i += kWarps) {
      if (x + lane < src.width && y + warp + i < src.hi) square[c][warp + i][lane] = sampleAt<T>(src, (x + lane) * src.channels + c, y + warp + i);
    }
  }
  __syncthreads();
  for (int c = 0; c < src.channels; c++) {
    UNROLL for (int i = 0; i < kSide; i += kWarps) {
      if (x + warp + i < src.width && y + lane < src.hi) sampleAt<T>(dst, (y - src.lo + lane) * src.channels + c, dst.lo + x + warp + i) = square[c][lane][warp + i];
    }
  }
}

// Gather takes the least of the samples at some offsets. If it resumes, dst's own counts too. If not, it copies alpha.
struct Gather {
  const int2* offsets;
  int count;
  bool resumes, greatest;
};

template <class T>
__device__ void gather(const Plane& dst, const Plane& src, const Tiling& tiling, const Gather& params) {
  constexpr int kOwn = 8;
  const Order<T> order(params.greatest);
  const int x = tiling.x() + threadIdx.x % 32, y = tiling.y() + threadIdx.x / 32;
  const bool copies = isAlpha(dst, x % 4);
  if (y >= dst.hi || (copies && params.resumes)) return;
  uint32_t least[kOwn];
  UNROLL for (int i = 0; i < kOwn; i++) least[i] = params.resumes ? order.at(dst, x + 32 * i, y) : order.kNone;
  for (int k = 0; k < params.count; k++) {
    const int2 offset = __ldg(params.offsets + k);
    const int first = x + offset.x, last = first + 32 * (kOwn - 1), row = y + offset.y;
    if (!src.holds(row) || last < 0 || first >= src.samples()) continue;
    if (first >= 0 && last < src.samples()) {
      const T* const from = &sampleAt<T>(src, first, row);
      UNROLL for (int i = 0; i < kOwn; i++) least[i] = order.least(least[i], order.key(from[32 * i]));
    } else {
      UNROLL for (int i = 0; i < kOwn; i++) least[i] = order.least(least[i], order.at(src, first + 32 * i, row));
    }
  }
  UNROLL for (int i = 0; i < kOwn; i++) {
    if (const int at = x + 32 * i; at < dst.samples()) sampleAt<T>(dst, at, y) = copies ? sampleAt<T>(src, at, y) : order.sample(least[i]);
  }
}

template <class T>
using Word = std::conditional_t<sizeof(T) == 4, uint32_t, T>;

#define REACH(T)                                                                    \
  KERNEL(reach_total_##T, Line, kThreads) { total<T>(dst, src, tiling, params); }   \
  KERNEL(reach_slide_##T, Line, kThreads) { slide<T>(dst, src, tiling, params); }   \
  KERNEL(reach_turn_##T, Line, kThreads) { turn<Word<T>>(dst, src, tiling); }       \
  KERNEL(reach_gather_##T, Gather, kThreads) { gather<T>(dst, src, tiling, params); }
FOR_SAMPLES(REACH)
