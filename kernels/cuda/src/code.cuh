// The steps of a kernels.Formula.
#pragma once

#include "pixel.cuh"

constexpr int kMaxSteps = 120;

// Code is kernels.Code from Plus on. Merge takes alpha from b and colour from a.
enum class Code : uint8_t { Load, Save, Plus = 3, Minus, Times, Over, Min, Max, Gate, Above, Weight, Hypot, Log, Atan2, Merge };

enum class Operand : uint8_t { Number, Sample, Channel, ScalarSample, ScalarChannel, Saved };

// Step combines the accumulator, as a, with its operand, as b. Load and Plus multiply b by factor.
struct alignas(4) Step {
  Code code;
  Operand operand;
  uint8_t input;
  // place is a channel, or the slot of a saved value.
  uint8_t place;
  float number, factor;
};

struct Formula {
  int count, inputs;
  Step steps[kMaxSteps];
};

// Arithmetic on a GPU makes every NaN the same one. Skipping a product with 1, or a difference
// from 0, lets a formula pass a sample on with its bits as they were.
__device__ inline float scaled(float v, float factor) { return factor == 1 ? v : v * factor; }
__device__ inline float minus(float a, float b) { return b == 0 ? a : a - b; }

__device__ inline float lesser(float a, float b) { return b < a ? b : a; }
__device__ inline float greater(float a, float b) { return b > a ? b : a; }

// withLinear calls combine with the function of a and b that a step up to Minus stands for.
template <class Combine>
__device__ void withLinear(const Step& step, Combine combine) {
  if (step.code == Code::Plus) return combine([&](float a, float b) { return fmaf(b, step.factor, a); });
  if (step.code == Code::Minus) return combine([](float a, float b) { return minus(a, b); });
  if (step.factor == 1) return combine([](float, float b) { return b; });
  combine([&](float, float b) { return b * step.factor; });
}

// withArithmetic does so for a step up to Above.
template <class Combine>
__device__ void withArithmetic(const Step& step, Combine combine) {
  switch (step.code) {
    case Code::Times: return combine([](float a, float b) { return a * b; });
    case Code::Over: return combine([](float a, float b) { return a / b; });
    case Code::Min: return combine([](float a, float b) { return lesser(a, b); });
    case Code::Max: return combine([](float a, float b) { return greater(a, b); });
    case Code::Gate: return combine([](float a, float b) { return fabsf(a) < b ? 0 : a; });
    case Code::Above: return combine([](float a, float b) { return a > b ? 1.f : 0.f; });
    default: return withLinear(step, combine);
  }
}
