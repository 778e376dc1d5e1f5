// kernels.Renormalize for a separable stencil: a constant border, and a gain along each axis.
#pragma once

#include "pixel.cuh"

struct Rim {
  static constexpr int kMaxReach = 64;

  // within[axis][d] sums half the centre tap and the next d on one side of it.
  float within[2][kMaxReach + 1];
  // reach is the taps', or 0 under any other border.
  int reach;

  // meets reports whether any of samples lo to hi-1, on a line of n, has taps outside.
  __device__ bool meets(int lo, int hi, int n) const { return reach > 0 && (lo < reach || hi > n - reach); }

  // gain takes any i from 0 on.
  __device__ float gain(int axis, int i, int n) const {
    return reciprocal(within[axis][min(i, reach)] + within[axis][min(max(n - 1 - i, 0), reach)]);
  }
};
