// Arithmetic that several primitives share.
#pragma once

// settle moves part into total and leaves the rounding error in its place. A sum that is settled
// every few terms does not drift, and settling twice changes nothing.
__device__ inline void settle(float& total, float& part) {
  const float sum = total + part;
  // Beside an infinite sum the error is NaN, which this replaces with something finite.
  part = fmaxf(part - (sum - total), -1e33f);
  total = sum;
}

// magnitude is kernels.Hypot.
__device__ inline float magnitude(float a, float b) {
  float root;
  asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(fmaf(a, a, b * b)));
  return root;
}

// angle is kernels.Atan2. Adding 0 clears the sign of a zero.
__device__ __noinline__ inline float angle(float y, float x) { return atan2f(y + 0.f, x + 0.f); }
