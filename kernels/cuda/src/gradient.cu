// kernels.Gradient.
#include "arithmetic.cuh"
#include "window.cuh"

enum class Component : int { Magnitude, AlongX, AlongY, Angle };

struct Gradient {
  Window window;
  float side, middle;
  Component component;
  Border border;
  Joins joins;
};

template <class T, int Run>
__device__ void gradient(const Plane& dst, const Plane& src, const Inputs& inputs, const Tiling& tiling, const Gradient& op) {
  __builtin_assume(dst.sample == Sample::Float32);
  const int left = tiling.x(), top = tiling.y();
  op.window.load<T, Run>(src, op.border, Ends{}, left, top);
  __syncthreads();
  const float* in = windowAt(ownRow(Run), ownSample() - op.window.left);
  // Neighbouring outputs share these terms, and the compiler makes each once.
  const auto at = [&](int row, int dx) { return in[row * kPitch + dx * src.channels]; };
  const auto difference = [&](int row) { return at(row, 1) - at(row, -1); };
  const auto sum = [&](int row) { return fmaf(op.side, at(row, -1) + at(row, 1), op.middle * at(row, 0)); };
  const auto gx = [&](int i) { return fmaf(op.side, difference(i) + difference(i + 2), op.middle * difference(i + 1)); };
  const auto gy = [&](int i) { return sum(i + 2) - sum(i); };
  float v[Run];
  if (op.component == Component::Magnitude) {
    UNROLL for (int i = 0; i < Run; i++) v[i] = magnitude(gx(i), gy(i));
  } else if (op.component == Component::Angle) {
    UNROLL for (int i = 0; i < Run; i++) v[i] = angle(gy(i), gx(i));
  } else {
    UNROLL for (int i = 0; i < Run; i++) v[i] = op.component == Component::AlongX ? gx(i) : gy(i);
  }
  storeRun<T>(dst, inputs, Ends{}, op.joins, left, top, v);
}

#define GRADIENT(kind, T, Run) \
  JOINING_KERNEL(gradient_##kind##_##T, Gradient, kThreads, sizeof(T) < 4 ? 6 : 5) { gradient<T, Run>(dst, src, inputs, tiling, params); }
#define GRADIENTS(T) GRADIENT(large, T, kLongRun) GRADIENT(small, T, kShortRun)
FOR_SAMPLES(GRADIENTS)
