// Single samples of any native type, or float64, as float64.
#pragma once

#include "pixel.cuh"

// This is raster.Float64, which few kernels take.
constexpr Sample kFloat64 = Sample(10);

// withType calls f with a null pointer to the image's type of sample.
template <class F>
__device__ void withType(const Plane& image, F f) {
  if (image.sample == Sample::Uint8) f(static_cast<uint8*>(nullptr));
  else if (image.sample == Sample::Uint16) f(static_cast<uint16*>(nullptr));
  else if (image.sample == Sample::Float32) f(static_cast<float32*>(nullptr));
  else f(static_cast<double*>(nullptr));
}

__device__ inline double loadPrecise(const Plane& src, int y, int sample) {
  double v;
  withType(src, [&](auto* type) { v = reinterpret_cast<decltype(type)>(src.at(y, 0))[sample]; });
  return v;
}

// storePrecise rounds once, with ties to even, clamps integers, and makes -0 0.
__device__ inline void storePrecise(const Plane& dst, int y, int sample, double v) {
  withType(dst, [&](auto* type) {
    auto& to = reinterpret_cast<decltype(type)>(dst.at(y, 0))[sample];
    if constexpr (sizeof to < 4) to = v > 0 ? min(__double2uint_rn(v), (1u << 8 * sizeof to) - 1) : 0;
    else to = v + 0.0;
  });
}
