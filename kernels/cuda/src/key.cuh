// Samples as unsigned keys, in the order of kernels.Rank.
#pragma once

#include "plane.cuh"

template <class T>
__device__ unsigned keyOf(T sample) {
  if constexpr (sizeof(T) == 4) {
    const int bits = isnan(sample) ? 0x7fc00000 : __float_as_int(sample + 0.0f);
    return bits ^ (bits >> 31 | 0x80000000u);
  } else {
    return sample;
  }
}

// sampleOf undoes keyOf. An integer takes the low bits.
template <class T>
__device__ T sampleOf(unsigned key) {
  if constexpr (sizeof(T) == 4) return __uint_as_float(key ^ (int(~key) >> 31 | 0x80000000u));
  else return key;
}

template <class T>
__device__ T& sampleIn(const Plane& image, int y, int sample) {
  return *reinterpret_cast<T*>(image.at(y, sample * sizeof(T)));
}
