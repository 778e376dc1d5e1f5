// kernels.Formula, as a machine with one accumulator. A thread runs it on one quad of several
// rows, so that decoding a step costs little. Values that must wait do so in shared memory.
#include "arithmetic.cuh"
#include "code.cuh"
#include "column.cuh"

constexpr int kThreads = 128, kRows = 4;

using Values = Quad[kRows];

template <class F>
__device__ void fill(Values& v, F f) {
  UNROLL for (int i = 0; i < kRows; i++) {
    UNROLL for (int c = 0; c < 4; c++) v[i][c] = f(i, c);
  }
}

// Machine runs steps on the quad at sample, in rows from y on.
struct Machine {
  const Plane& dst;
  const int sample;
  int y;
  Values a;

  __device__ Quad& saved(int slot, int row) const {
    extern __shared__ Quad slots[];
    return slots[(slot * kRows + row) * kThreads + threadIdx.x];
  }

  template <class T>
  __device__ void readImage(Values& b, const Plane& src, const Step& step) const {
    if (step.operand == Operand::Sample) {
      UNROLL for (int i = 0; i < kRows; i++) b[i] = decode(fetch<T, 4>(src, src.nearestHeld(y + i), sample));
      return;
    }
    const auto gather = [&](int c) {
      const int from = min(pixelOf(sample + c, dst.channels), src.width - 1) * src.channels + step.place;
      UNROLL for (int i = 0; i < kRows; i++) b[i][c] = fetch<T, 1>(src, src.nearestHeld(y + i), from).get(0);
    };
    gather(0), gather(2);
    // With an even number of channels, each pair of samples is of one pixel.
    if (dst.channels % 2 == 0) fill(b, [&](int i, int c) { return b[i][c & 2]; });
    else gather(1), gather(3);
  }

  __device__ void readScalar(Values& b, const Plane& src, const Step& step) const {
    Quad v;
    UNROLL for (int c = 0; c < 4; c++) {
      const int own = sample + c - pixelOf(sample + c, dst.channels) * dst.channels;
      v[c] = fetch<float, 1>(src, 0, step.operand == Operand::ScalarSample ? own : step.place).get(0);
    }
    fill(b, [&](int, int c) { return v[c]; });
  }

  __device__ void read(Values& b, const Plane& src, const Step& step) const {
    if (step.operand == Operand::Number) {
      fill(b, [&](int, int) { return step.number; });
    } else if (step.operand == Operand::Saved) {
      UNROLL for (int i = 0; i < kRows; i++) b[i] = saved(step.place, i);
    } else if (step.operand >= Operand::ScalarSample) {
      readScalar(b, src, step);
    } else if (src.sample == Sample::Uint8) {
      readImage<uint8>(b, src, step);
    } else if (src.sample == Sample::Uint16) {
      readImage<uint16>(b, src, step);
    } else {
      readImage<float32>(b, src, step);
    }
  }

  __device__ void run(const Plane& src, const Step& step) {
    if (step.code == Code::Save) {
      UNROLL for (int i = 0; i < kRows; i++) saved(step.place, i) = a[i];
      return;
    }
    Values b;
    read(b, src, step);
    const auto combine = [&](auto f) { fill(a, [&](int i, int c) { return f(a[i][c], b[i][c]); }); };
    switch (step.code) {
      case Code::Weight: return combine([](float a, float b) { return b == 0 ? 0.f : scaled(a, b); });
      case Code::Hypot: return combine([](float a, float b) { return magnitude(a, b); });
      case Code::Log: return combine([](float a, float b) { return __logf(a + b); });
      case Code::Atan2: return combine([](float a, float b) { return angle(a, b); });
      case Code::Merge: return fill(a, [&](int i, int c) { return c % 2 == 1 && isAlpha(dst, c) ? b[i][c] : a[i][c]; });
      default: return withArithmetic(step, combine);
    }
  }
};

// prefetch sends for the block's part of an input. Otherwise each step would wait for memory in turn.
__device__ void prefetch(const Plane& src, const Plane& dst, const Tiling& tiling) {
  constexpr int kLine = 128, kPerRow = 8;
  const int pixelBytes = src.channels << (int(src.sample) - 1), y = tiling.y() + threadIdx.x / kPerRow;
  if (y >= tiling.y() + tiling.height || !src.holds(y)) return;
  const int end = min(pixelOf(tiling.x() + tiling.width, dst.channels), src.width) * pixelBytes;
  const int first = pixelOf(tiling.x(), dst.channels) * pixelBytes + threadIdx.x % kPerRow * kLine;
  _Pragma("unroll 1") for (int byte = first; byte < end; byte += kPerRow * kLine) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(src.at(y, byte)));
  }
}

JOINING_KERNEL(formula_run, Formula, kThreads, 8) {
  _Pragma("unroll 1") for (int i = 0; i < params.inputs; i++) prefetch(inputs.at[i], dst, tiling);
  Machine machine{dst, tiling.x() + 4 * int(threadIdx.x), tiling.y()};
  if (machine.sample >= dst.samples()) return;
  _Pragma("unroll 1") for (const int end = min(machine.y + tiling.height, dst.hi); machine.y < end; machine.y += kRows) {
    _Pragma("unroll 1") for (int i = 0; i < params.count; i++) machine.run(inputs.at[params.steps[i].input], params.steps[i]);
    store(dst, machine.y, machine.sample, machine.a);
  }
}
