// kernels.Formula, as a machine with one accumulator. A thread runs it on one quad of several
// rows, so that decoding a step costs little. Values that must wait do so in shared memory.
#include "arithmetic.cuh"
#include "column.cuh"

constexpr int kThreads = 128, kRows = 4, kMaxSteps = 49;

// Code is kernels.Code, but that Load stands for any push. Merge takes alpha from b and colour from a.
enum class Code : uint8_t { Load, Plus = 3, Minus, Times, Over, Min, Max, Gate, Hypot, Atan2, Merge };

enum class Operand : uint8_t { Number, Sample, Channel, ScalarSample, ScalarChannel, Saved };

// Step combines the accumulator, as a, with its operand, as b. A Saved operand is a instead.
struct alignas(4) Step {
  Code code;
  Operand operand;
  uint8_t input, channel;
  // slot is where a Saved operand is, or where Load first saves the accumulator unless it is negative.
  int slot;
  float number;
};

struct Formula {
  int count;
  Step steps[kMaxSteps];
};

using Values = Quad[kRows];

template <class F>
__device__ void fill(Values& v, F f) {
  UNROLL for (int i = 0; i < kRows; i++) {
    UNROLL for (int c = 0; c < 4; c++) v[i][c] = f(i, c);
  }
}

struct Machine {
  const Plane& dst;
  const int sample, y;
  Values a, b;

  __device__ Quad& saved(int slot, int row) const {
    extern __shared__ Quad slots[];
    return slots[(slot * kRows + row) * kThreads + threadIdx.x];
  }

  template <class T>
  __device__ void readImage(const Plane& src, const Step& step) {
    if (step.operand == Operand::Sample) {
      UNROLL for (int i = 0; i < kRows; i++) b[i] = decode(fetch<T, 4>(src, src.nearestHeld(y + i), sample));
      return;
    }
    int from[4];
    UNROLL for (int c = 0; c < 4; c++) from[c] = min(pixelOf(sample + c, dst.channels), src.width - 1) * src.channels + step.channel;
    fill(b, [&](int i, int c) { return fetch<T, 1>(src, src.nearestHeld(y + i), from[c]).get(0); });
  }

  __device__ void readScalar(const Plane& src, const Step& step) {
    Quad v;
    UNROLL for (int c = 0; c < 4; c++) {
      const int own = sample + c - pixelOf(sample + c, dst.channels) * dst.channels;
      v[c] = fetch<float, 1>(src, 0, step.operand == Operand::ScalarSample ? own : step.channel).get(0);
    }
    fill(b, [&](int, int c) { return v[c]; });
  }

  __device__ void read(const Plane& src, const Step& step) {
    if (step.operand == Operand::Number) {
      fill(b, [&](int, int) { return step.number; });
    } else if (step.operand == Operand::Saved) {
      UNROLL for (int i = 0; i < kRows; i++) b[i] = a[i], a[i] = saved(step.slot, i);
    } else if (step.operand >= Operand::ScalarSample) {
      readScalar(src, step);
    } else if (src.sample == Sample::Uint8) {
      readImage<uint8>(src, step);
    } else if (src.sample == Sample::Uint16) {
      readImage<uint16>(src, step);
    } else {
      readImage<float32>(src, step);
    }
  }

  template <class F>
  __device__ void combine(F f) {
    fill(a, [&](int i, int c) { return f(a[i][c], b[i][c]); });
  }

  __device__ void apply(const Step& step) {
    switch (step.code) {
      case Code::Load:
        if (step.slot >= 0) {
          UNROLL for (int i = 0; i < kRows; i++) saved(step.slot, i) = a[i];
        }
        return combine([](float, float b) { return b; });
      case Code::Plus: return combine([](float a, float b) { return a + b; });
      case Code::Minus: return combine([](float a, float b) { return a - b; });
      case Code::Times: return combine([](float a, float b) { return a * b; });
      case Code::Over: return combine([](float a, float b) { return a / b; });
      case Code::Min: return combine([](float a, float b) { return b < a ? b : a; });
      case Code::Max: return combine([](float a, float b) { return b > a ? b : a; });
      case Code::Gate: return combine([](float a, float b) { return fabsf(a) < b ? 0 : a; });
      case Code::Hypot: return combine([](float a, float b) { return magnitude(a, b); });
      case Code::Atan2: return combine([](float a, float b) { return angle(a, b); });
      case Code::Merge: return fill(a, [&](int i, int c) { return c % 2 == 1 && isAlpha(dst, c) ? b[i][c] : a[i][c]; });
    }
  }
};

JOINING_KERNEL(formula_run, Formula, kThreads, 7) {
  Machine machine{dst, tiling.x() + 4 * int(threadIdx.x), tiling.y()};
  if (machine.sample >= dst.samples()) return;
  _Pragma("unroll 1") for (int i = 0; i < params.count; i++) {
    const Step& step = params.steps[i];
    machine.read(inputs.at[step.input], step);
    machine.apply(step);
  }
  store(dst, machine.y, machine.sample, machine.a);
}
