// What the two families of window sums share.
#pragma once

#include "column.cuh"

template <class T, int N>
__device__ Pack<T, N> operator+(Pack<T, N> a, const Pack<T, N>& b) {
  UNROLL for (int i = 0; i < N; i++) a[i] += b[i];
  return a;
}

// Area is the number of pixels in a window, and its reciprocal.
struct Area {
  uint32_t pixels;
  float share;

  // moments returns the mean and the deviation. Its one subtraction is exact.
  template <class Sum>
  __device__ Floats<2> moments(Sum sum, Sum squares) const {
    float spread;
    if constexpr (sizeof(Sum) == 4) {
      spread = uint64_t(squares) * pixels - uint64_t(sum) * sum;
    } else {
      const uint64_t a = squares * pixels, b = sum * sum;
      spread = fmaf(__umul64hi(squares, pixels) - __umul64hi(sum, sum) - (a < b), 0x1p64f, a - b);
    }
    asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(spread));
    return {float(sum) * share, spread * share};
  }
};
