// kernels.Banded in one kernel, which multiplies down into shared memory and from there across.
#include "band.cuh"
#include "column.cuh"

constexpr int kThreads = 128, kWindow = 4 * kThreads;

struct Resample {
  BandMatrix down, across;
  // windows has the samples that each column of tiles reads, from a multiple of 4 on: at most kWindow.
  const int2* windows;
  Ends ends;
};

extern __shared__ Quad memory[];

// firstInput returns the sample with which the run for a sample of pixel x starts.
__device__ inline int firstInput(const BandRow& run, int sample, int x, int channels) { return sample + (run.first - x) * channels; }

// Short is a run of up to Taps weights, as exactly that many. The last input repeats.
template <int Taps>
struct Short {
  BandRow run;
  float weights[Taps];

  __device__ void load(const BandMatrix& m, int i) {
    run = m.rows[i];
    UNROLL for (int k = 0; k < Taps; k++) weights[k] = __ldg(m.weights + run.offset + input(k));
  }

  __device__ int input(int k) const { return min(k, run.count - 1); }

  // add leaves out a repeated input, which may be infinite.
  __device__ void add(Quad& sum, int k, const Quad& v) const {
    if (k == 0 || k < run.count) addScaled(sum, weights[k], v);
  }
};

// turnedAt returns the place of four rows of a sample of the window. The gaps keep threads that read far apart in different banks.
__device__ inline int turnedAt(unsigned sample) { return sample + sample / 8; }
constexpr int kTurnedQuads = kWindow + kWindow / 8;

// shortDown leaves the quad at sample, in those rows, in shared memory.
template <class T, int Taps>
__device__ void shortDown(const Plane& dst, const Plane& src, const Resample& op, int sample, int top, int bottom) {
  // The inputs of so many rows fit in registers, so all are sent for at once.
  constexpr int kBatch = sizeof(T) * Taps <= 8 ? 4 : sizeof(T) * Taps <= 16 ? 2 : 1;
  Quad* turned = memory;
  _Pragma("unroll 1") for (int y = top; y < bottom; y += 4, turned += kTurnedQuads) {
    Quad sums[4] = {};
    UNROLL for (int first = 0; first < 4; first += kBatch) {
      Short<Taps> rows[kBatch];
      Bits<T, 4> bits[kBatch][Taps];
      UNROLL for (int i = 0; i < kBatch; i++) rows[i].load(op.down, dst.nearestHeld(y + first + i));
      UNROLL for (int i = 0; i < kBatch; i++) {
        UNROLL for (int k = 0; k < Taps; k++) bits[i][k] = fetch<T, 4>(src, rows[i].run.first + rows[i].input(k), sample);
      }
      UNROLL for (int i = 0; i < kBatch; i++) {
        Quad v[Taps];
        UNROLL for (int k = 0; k < Taps; k++) v[k] = decode(bits[i][k]);
        op.ends.afterLoad(v, src.channels);
        UNROLL for (int k = 0; k < Taps; k++) rows[i].add(sums[first + i], k, v[k]);
      }
    }
    UNROLL for (int c = 0; c < 4; c++) turned[turnedAt(4 * threadIdx.x + c)] = {sums[0][c], sums[1][c], sums[2][c], sums[3][c]};
  }
}

// shortAcross makes the quad at sample in those rows, with its runs in registers.
template <int Taps>
__device__ void shortAcross(const Plane& dst, const Resample& op, int sample, int left, int top, int bottom) {
  Short<Taps> columns[4];
  const Quad* from[4][Taps];
  UNROLL for (int c = 0; c < 4; c++) {
    const int own = min(sample + c, dst.samples() - 1), x = pixelOf(own, dst.channels);
    columns[c].load(op.across, x);
    const int first = firstInput(columns[c].run, own, x, dst.channels) - left;
    UNROLL for (int k = 0; k < Taps; k++) from[c][k] = memory + turnedAt(first + columns[c].input(k) * dst.channels);
  }
  _Pragma("unroll 1") for (int y = top, group = 0; y < bottom; y += 4, group += kTurnedQuads) {
    Quad rows[4];
    UNROLL for (int c = 0; c < 4; c++) {
      Quad sum = {};
      UNROLL for (int k = 0; k < Taps; k++) columns[c].add(sum, k, from[c][k][group]);
      UNROLL for (int i = 0; i < 4; i++) rows[i][c] = sum[i];
    }
    op.ends.beforeStore(rows, dst.channels);
    store(dst, y, sample, rows);
  }
}

template <int Taps>
__device__ void shortRuns(const Plane& dst, const Plane& src, const Tiling& tiling, const Resample& op) {
  const int2 window = __ldg(op.windows + blockIdx.x % tiling.across);
  const int top = tiling.y(), bottom = min(top + tiling.height, dst.hi), end = min(tiling.x() + tiling.width, dst.width) * dst.channels;
  if (const int sample = window.x + 4 * threadIdx.x; sample < window.y) {
    if (src.sample == Sample::Uint8) shortDown<uint8, Taps>(dst, src, op, sample, top, bottom);
    else if (src.sample == Sample::Uint16) shortDown<uint16, Taps>(dst, src, op, sample, top, bottom);
    else shortDown<float32, Taps>(dst, src, op, sample, top, bottom);
  }
  __syncthreads();
  _Pragma("unroll 1") for (int sample = tiling.x() * dst.channels + 4 * threadIdx.x; sample < end; sample += 4 * kThreads) {
    shortAcross<Taps>(dst, op, sample, window.x, top, bottom);
  }
}

// sumRun returns the sum of a run's weights times input(k). It sends for several before it waits for any.
template <int N, class Input, class Prepare>
__device__ Floats<N> sumRun(const BandMatrix& m, const BandRow& run, Input input, Prepare prepare) {
  constexpr int kBatch = 8;
  Floats<N> sum = {};
  _Pragma("unroll 1") for (int first = 0; first < run.count; first += kBatch) {
    Floats<N> v[kBatch];
    float weights[kBatch];
    UNROLL for (int i = 0; i < kBatch; i++) {
      const int k = min(first + i, run.count - 1);
      v[i] = input(k), weights[i] = __ldg(m.weights + run.offset + k);
    }
    prepare(v);
    UNROLL for (int i = 0; i < kBatch; i++) {
      if (first + i < run.count) addScaled(sum, weights[i], v[i]);
    }
  }
  return sum;
}

// small gives a block one row, and a thread one sample of it: a small image takes as long as its slowest thread.
template <class T>
__device__ void small(const Plane& dst, const Plane& src, const Tiling& tiling, const Resample& op) {
  const int y = tiling.y(), end = min(tiling.x() + tiling.width, dst.width) * dst.channels;
  if (!dst.holds(y)) return;
  const int sample = tiling.x() * dst.channels + threadIdx.x, own = min(sample, end - 1), x = pixelOf(own, dst.channels);
  const int2 window = __ldg(op.windows + blockIdx.x % tiling.across);
  const BandRow down = op.down.rows[y], across = op.across.rows[x];
  if (const int quad = window.x + 4 * threadIdx.x; quad < window.y) {
    const auto input = [&](int k) { return decode(fetch<T, 4>(src, down.first + k, quad)); };
    memory[threadIdx.x] = sumRun<4>(op.down, down, input, [&](auto& v) { op.ends.afterLoad(v, src.channels); });
  }
  __syncthreads();
  const float* from = &memory[0][0] + firstInput(across, own, x, dst.channels) - window.x;
  const float sum = sumRun<1>(op.across, across, [&](int k) { return Floats<1>{from[k * dst.channels]}; }, [](auto&) {})[0];
  const int last = threadIdx.x | (dst.channels - 1);
  Floats<2> pixel[1] = {{sum, __shfl_sync(~0u, sum, last)}};
  op.ends.beforeStore(pixel, 2);
  const Floats<1> result[1] = {{op.ends.unweigh && last == threadIdx.x ? pixel[0][1] : pixel[0][0]}};
  if (sample < end) store(dst, y, sample, result);
}

#define SHORT(Taps, blocks) \
  KERNEL(resample_##Taps, Resample, kThreads, blocks) { shortRuns<Taps>(dst, src, tiling, params); }
SHORT(2, 7) SHORT(4, 6) SHORT(6, 5)

#define SMALL(T) \
  KERNEL(resample_small_##T, Resample, kThreads) { small<T>(dst, src, tiling, params); }
FOR_SAMPLES(SMALL)
