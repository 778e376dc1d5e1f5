// The inner loop of min-plus convolution, in one dimension or two.
#pragma once

#include <math_constants.h>

#include "plane.cuh"

// A thread makes kOwn neighbouring results. An odd number puts the threads' values in different banks.
constexpr int kOwn = 15;

// lessened returns a + b if that is less than least. So it ignores NaN.
__device__ inline double lessened(double least, double a, double b) { return a + b < least ? a + b : least; }
__device__ inline int lessened(int least, int a, int b) { return __viaddmin_s32(a, b, least); }
__device__ inline long long lessened(long long least, long long a, long long b) {
#if __CUDA_ARCH__ == 900
  // Integers that are not negative are in the order of the floats with their bits, which this card compares
  // in one instruction on an idle unit. A sum that reads as NaN is above infinity.
  return __longlong_as_double(a + b) < __longlong_as_double(least) ? a + b : least;
#else
  return min(a + b, least);
#endif
}

// lessen lowers least[i] to line[i+k] + adds[k], for each k below count, which is a multiple of kOwn.
// The line slides through registers, so that two loads feed kOwn sums.
template <class T>
__device__ void lessen(T (&least)[kOwn], const T* line, const T* adds, int count) {
  T window[kOwn];
  UNROLL for (int i = 0; i < kOwn - 1; i++) window[i] = line[i];
  _Pragma("unroll 1") for (int done = 0; done < count; done += kOwn) {
    UNROLL for (int k = 0; k < kOwn; k++) {
      window[(k + kOwn - 1) % kOwn] = line[done + k + kOwn - 1];
      const T add = adds[done + k];
      UNROLL for (int i = 0; i < kOwn; i++) least[i] = lessened(least[i], window[(i + k) % kOwn], add);
    }
  }
}
