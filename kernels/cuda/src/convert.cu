// kernels.Convert. A thread converts one quad of several rows.
#include "pixel.cuh"

enum class Curve : int { None, ToLinear, ToSRGB };

struct Convert {
  // The low end comes in two parts, for ranges that are narrow and far from zero.
  float fromLow, fromLowRest, fromScale;
  float toLow, toScale;
  Curve curve;
  bool plain, unpremultiply, premultiply;
};

constexpr int kRows = 8;

template <class F>
__device__ void forSamples(Quad (&v)[kRows], F f) {
  UNROLL for (int i = 0; i < kRows; i++) {
    UNROLL for (int c = 0; c < 4; c++) v[i][c] = f(v[i][c], c);
  }
}

// power is within 1e-5 of t^exponent for the t above 2^-9 that the curves give it.
__device__ float power(float t, float exponent) {
  asm("lg2.approx.ftz.f32 %0, %0; mul.f32 %0, %0, %1; ex2.approx.ftz.f32 %0, %0;" : "+f"(t) : "f"(exponent));
  return t;
}

__device__ float toLinear(float t) {
  return t <= 0.04045f ? t * (1 / 12.92f) : power(fmaf(t, 1 / 1.055f, 0.055f / 1.055f), 2.4f);
}

__device__ float toSRGB(float t) { return t <= 0.0031308f ? 12.92f * t : fmaf(1.055f, power(t, 1 / 2.4f), -0.055f); }

__device__ void recode(Quad (&v)[kRows], const Plane& src, const Convert& op) {
  forSamples(v, [&](float s, int) { return (s - op.fromLow - op.fromLowRest) * op.fromScale; });
  if (op.unpremultiply) {
    forPixels(v, src.channels, [](float* colour, int colours, float& alpha) {
      UNROLL for (int c = 0; c < colours; c++) colour[c] = alpha == 0 ? 0 : __fdividef(colour[c], alpha);
    });
  }
  if (op.curve == Curve::ToLinear) forSamples(v, [&](float t, int c) { return isAlpha(src, c) ? t : toLinear(t); });
  if (op.curve == Curve::ToSRGB) forSamples(v, [&](float t, int c) { return isAlpha(src, c) ? t : toSRGB(t); });
  if (op.premultiply) {
    forPixels(v, src.channels, [](float* colour, int colours, float& alpha) {
      UNROLL for (int c = 0; c < colours; c++) colour[c] *= alpha;
    });
  }
  forSamples(v, [&](float t, int) { return fmaf(t, op.toScale, op.toLow); });
}

template <class T>
__device__ void convert(const Plane& dst, const Plane& src, const Tiling& tiling, const Convert& op) {
  const int y = tiling.y(), sample = tiling.x() * src.channels + 4 * threadIdx.x;
  if (sample >= min(tiling.x() + tiling.width, src.width) * src.channels) return;
  Quad v[kRows];
  UNROLL for (int i = 0; i < kRows; i++) v[i] = decode(fetch<T, 4>(src, src.nearestHeld(y + i), sample));
  if (!op.plain) recode(v, src, op);
  store(dst, y, sample, v);
}

#define CONVERT(T) \
  KERNEL(convert_##T, Convert, 128) { convert<T>(dst, src, tiling, params); }
FOR_SAMPLES(CONVERT)
