// kernels.Gradient.
#include "arithmetic.cuh"
#include "window.cuh"

enum class Component : int { Magnitude, AlongX, AlongY, Angle };

struct Gradient {
  Window window;
  float side, middle;
  Component component;
  Border border;
};

template <class T>
__device__ void gradient(const Plane& dst, const Plane& src, const Tiling& tiling, const Gradient& op) {
  const int left = tiling.x(), top = tiling.y();
  op.window.load<T>(src, op.border, Ends{}, left, top);
  __syncthreads();
  const float* in = windowAt(ownRow(), ownSample() - op.window.left);
  float difference[kRun + 2], sum[kRun + 2], gx[kRun], gy[kRun];
  UNROLL for (int i = 0; i < kRun + 2; i++) {
    const float before = in[i * kPitch - src.channels], after = in[i * kPitch + src.channels];
    difference[i] = after - before;
    sum[i] = fmaf(op.side, before + after, op.middle * in[i * kPitch]);
  }
  UNROLL for (int i = 0; i < kRun; i++) {
    gx[i] = fmaf(op.side, difference[i] + difference[i + 2], op.middle * difference[i + 1]);
    gy[i] = sum[i + 2] - sum[i];
  }
  if (op.component == Component::Magnitude) {
    UNROLL for (int i = 0; i < kRun; i++) gx[i] = magnitude(gx[i], gy[i]);
  } else if (op.component == Component::AlongY) {
    UNROLL for (int i = 0; i < kRun; i++) gx[i] = gy[i];
  } else if (op.component == Component::Angle) {
    UNROLL for (int i = 0; i < kRun; i++) gx[i] = angle(gy[i], gx[i]);
  }
  storeFloats(dst, left, top, gx);
}

#define GRADIENT(T) \
  KERNEL(gradient_##T, Gradient, kThreads, 4) { gradient<T>(dst, src, tiling, params); }
FOR_SAMPLES(GRADIENT)
