// What overlap-save convolution needs besides its transforms: the taps laid out, and the products of
// missing samples. Those mostly lie in regions of one value, so they are added a rectangle at a time,
// from a summed-area table of the taps. A pair has tiling.across blocks, which leave at once if it is clean.
#include "tiled.cuh"

struct Tap {
  int dx, dy;
  float weight;
};

struct Scatter {
  const Tap* taps;
  // tallies may be null.
  Tally* tallies;
  double scale;
  int count, left, top;
};

// Accumulate sums lines of tallies in place.
struct Accumulate {
  Tally* tallies;
  int lines, lineStride, length, stride;
};

__device__ Tally operator+(Tally a, Tally b) { return {a.weight + b.weight, a.positive + b.positive, a.negative + b.negative}; }
__device__ Tally operator-(Tally a, Tally b) { return {a.weight - b.weight, a.positive - b.positive, a.negative - b.negative}; }

__device__ int threadOfPair(const Tiling& tiling) { return blockIdx.x % tiling.across * kThreads + threadIdx.x; }

__device__ bool sameBits(float a, float b) { return __float_as_uint(a) == __float_as_uint(b); }

// missingValue returns a channel of the pixel at a sample of row y if it is missing, and otherwise 0.
__device__ float missingValue(const Pair& pair, int y, int sample, int channel, float reference) {
  if (y < 0 || sample < 0) return 0;
  const float* pixel = reinterpret_cast<const float*>(pair.src.at(y, 0)) + sample;
  const Term term = pair.params.weigh ? weighed(pixel, channel, pair.src.channels, reference) : Term{pixel[channel], isMissing(pixel[channel])};
  return term.missing ? term.value : 0;
}

// measureRuns has a warp walk leftwards along a line of one tile.
__device__ void measureRuns(const Pair& pair, int row, int channel, int side) {
  const int lane = threadIdx.x % 32, y = pair.sourceRow(row), length = pair.params.length;
  const float reference = pair.reference(channel);
  Run* runs = pair.runs(channel, row) + side * length;
  float following = 0;
  int end = length;
  _Pragma("unroll 4") for (int x = length - 32 + lane; x >= 0; x -= 32) {
    const float value = missingValue(pair, y, side ? pair.columns[x].y : pair.columns[x].x, channel, reference);
    const float next = __shfl_down_sync(~0u, value, 1);
    const unsigned lasts = __ballot_sync(~0u, !sameBits(value, lane == 31 ? following : next)) >> lane;
    if (lasts) end = x + __ffs(lasts);
    runs[x] = {value, uint16_t(end - x), 0};
    following = __shfl_sync(~0u, value, 0), end = __shfl_sync(~0u, end, 0);
  }
}

// products returns the sum of value times each tap of a rectangle.
__device__ double products(const Tiled& params, float value, int left, int top, int right, int bottom) {
  const Tally *above = params.tallies + top * (params.kernel.x + 1), *below = params.tallies + bottom * (params.kernel.x + 1);
  const Tally taps = (below[right] - below[left]) - (above[right] - above[left]);
  if (taps.positive + taps.negative == 0) return 0;
  if (isfinite(value)) return value * taps.weight;
  return (taps.positive ? value : 0) - (taps.negative ? value : 0);
}

// missingProducts returns their sum over the window whose first sample has that run.
__device__ double missingProducts(const Tiled& params, const Run* corner) {
  double sum = 0;
  for (int y = 0, bottom; y < params.kernel.y && !isnan(sum); y = bottom) {
    const Run* line = corner + y * 2 * params.length;
    for (int x = 0, right; x == 0 || (x < params.kernel.x && !isnan(sum)); x = right) {
      const Run run = line[x];
      if (x == 0) bottom = min(y + max(run.down, 1), params.kernel.y);
      right = min(x + run.across, params.kernel.x);
      if (run.value != 0) sum += products(params, run.value, x, y, right, bottom);
    }
  }
  return sum;
}

template <int C>
__device__ void finishPair(const Plane& dst, const Pair& pair, const Tiling& tiling) {
  const Tiled& params = pair.params;
  const Finish<C> finish(pair);
  const bool mends = pair.hasMissing();
  const int width = min(2 * params.step.x, dst.width - pair.x);
  for (int i = threadOfPair(tiling); i < pair.rows * width; i += tiling.across * kThreads) {
    const int row = i / width, side = i % width >= params.step.x, x = i % width - side * params.step.x;
    if (!dst.holds(pair.y + row)) continue;
    Floats<C> v[1];
    UNROLL for (int c = 0; c < C; c++) {
      v[0][c] = params.gain * (side ? -pair.line(c, row)[x].y : pair.line(c, row)[x].x);
      if (mends) v[0][c] += missingProducts(params, pair.runs(c, row) + side * params.length + x);
    }
    v[0] = finish(v[0]);
    store(dst, pair.y + row, (pair.x + i % width) * C, v);
  }
}

// mend_scatter writes the scaled taps to dst, and each to the entry below and right of it in the tallies. Both start as zeros.
KERNEL(mend_scatter, Scatter, kThreads) {
  const int i = blockIdx.x * kThreads + threadIdx.x;
  if (i >= params.count) return;
  const Tap tap = params.taps[i];
  const int x = tap.dx - params.left, y = tap.dy - params.top;
  *reinterpret_cast<float*>(dst.at(y, x * sizeof(float))) = tap.weight * params.scale;
  if (params.tallies) params.tallies[(y + 1) * (dst.width + 1) + x + 1] = {tap.weight, tap.weight >= 0, tap.weight <= 0};
}

KERNEL(mend_accumulate, Accumulate, kThreads) {
  const int line = blockIdx.x * kThreads + threadIdx.x;
  if (line >= params.lines) return;
  Tally sum = {}, *at = params.tallies + line * params.lineStride;
  for (int i = 0; i < params.length; i++, at += params.stride) *at = sum = sum + *at;
}

KERNEL(mend_across, Tiled, kThreads) {
  const Pair pair(src, params, blockIdx.x / tiling.across);
  if (!pair.hasMissing()) return;
  for (int i = threadOfPair(tiling) / 32; i < 2 * src.channels * pair.inputRows(); i += tiling.across * kThreads / 32) {
    measureRuns(pair, i / 2 / src.channels, i / 2 % src.channels, i % 2);
  }
}

// mend_down has a thread climb each piece of a column. Runs end with their piece, which costs a window a step or two.
KERNEL(mend_down, Tiled, kThreads) {
  constexpr int kPiece = 128;
  const Pair pair(src, params, blockIdx.x / tiling.across);
  if (!pair.hasMissing()) return;
  const int width = 2 * params.length, pieces = (pair.inputRows() + kPiece - 1) / kPiece;
  for (int i = threadOfPair(tiling); i < pieces * src.channels * width; i += tiling.across * kThreads) {
    const int top = i / width / src.channels * kPiece;
    Run *column = pair.runs(i / width % src.channels, top) + i % width, below = {};
    for (int y = min(kPiece, pair.inputRows() - top) - 1; y >= 0; y--) {
      Run run = column[y * width];
      if (run.across >= params.kernel.x) run.down = 1 + (sameBits(run.value, below.value) ? below.down : 0);
      column[y * width] = below = run;
    }
  }
}

// mend_finish stores the pairs whose sums the last transform left in their planes.
KERNEL(mend_finish, Tiled, kThreads) {
  const Pair pair(src, params, blockIdx.x / tiling.across);
  if (params.length <= kMaxWholePixels && !pair.hasMissing()) return;
  forChannels(src.channels, [&](auto channels) { finishPair<decltype(channels)::value>(dst, pair, tiling); });
}
