// The order of samples for kernels.Flat, and the least of sliding windows.
#pragma once

#include "pixel.cuh"

// Order turns samples into keys, of which the least is wanted: for the greatest sample it reverses them.
// An integer key may be two samples, of 16 bits each. A float key ignores NaN.
template <class T>
struct Order {
  static constexpr bool kFloat = sizeof(T) == 4;
  static constexpr uint32_t kNone = kFloat ? 0x7f800000 : ~0u;
  const uint32_t flip;

  __device__ explicit Order(bool greatest) : flip(!greatest ? 0 : kFloat ? 0x80000000 : ~0u) {}

  __device__ static uint32_t least(uint32_t a, uint32_t b) {
    return kFloat ? __float_as_uint(fminf(__uint_as_float(a), __uint_as_float(b))) : __vminu2(a, b);
  }
  __device__ static uint32_t least(uint32_t a, uint32_t b, uint32_t c) { return kFloat ? least(least(a, b), c) : __vimin3_u16x2(a, b, c); }

  __device__ uint32_t key(T v) const { return (kFloat ? __float_as_uint(v) : uint32_t(v)) ^ flip; }
  // sample returns the key's first.
  __device__ T sample(uint32_t key) const { return kFloat ? T(__uint_as_float(key ^ flip) + 0.0f) : T(key ^ flip); }

  // at returns the key of sample x of row y, or none outside the image.
  __device__ uint32_t at(const Plane& src, int x, int y) const {
    return src.holds(y) && unsigned(x) < unsigned(src.samples()) ? key(*reinterpret_cast<const T*>(src.at(y, x * sizeof(T)))) : kNone;
  }
};

template <class T>
__device__ T& sampleAt(const Plane& image, int x, int y) {
  return reinterpret_cast<T*>(image.at(y, 0))[x];
}

constexpr int kGroup = 16;

// shareCore makes N windows from first on, of length at least N. They share the cells from N on, of which
// core covers those before rest, and each adds a suffix of the cells above and a prefix of those below (van Herk).
template <class T, int N, class Cell, class Put>
__device__ void shareCore(int first, int length, uint32_t core, int rest, Cell cell, Put put) {
  _Pragma("unroll 4") for (int k = rest; k < length; k++) core = Order<T>::least(core, cell(first + k));
  uint32_t windows[N], prefix = Order<T>::kNone;
  UNROLL for (int i = N - 1; i >= 0; i--) windows[i] = core = Order<T>::least(core, cell(first + i));
  UNROLL for (int i = 1; i < N; i++) {
    prefix = Order<T>::least(prefix, cell(first + length + i - 1));
    windows[i] = Order<T>::least(windows[i], prefix);
  }
  UNROLL for (int i = 0; i < N; i++) put(first + i, windows[i]);
}

// slideGroup calls put(i, least of cell(i) to cell(i+length-1)) for each i below kGroup. put may overwrite cell i.
// core is the least of the cells from kGroup to rest-1.
template <class T, class Cell, class Put>
__device__ void slideGroup(int length, uint32_t core, int rest, Cell cell, Put put) {
  if (length >= kGroup) {
    shareCore<T, kGroup>(0, length, core, rest, cell, put);
  } else if (length >= 4) {
    _Pragma("unroll 1") for (int i = 0; i < kGroup; i += 4) shareCore<T, 4>(i, length, core, 4, cell, put);
  } else {
    _Pragma("unroll 1") for (int i = 0; i < kGroup; i++) shareCore<T, 1>(i, length, core, 1, cell, put);
  }
}
