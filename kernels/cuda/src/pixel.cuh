// Loading samples as floats, storing them rounded, and weighting them by alpha.
#pragma once

#include "plane.cuh"

// Pack is N consecutive samples, aligned so that they move in the widest words that divide them.
template <class T, int N>
struct alignas(sizeof(T) * N % 16 ? (sizeof(T) * N) & -(sizeof(T) * N) : 16) Pack {
  T at[N];

  __device__ T& operator[](int i) { return at[i]; }
  __device__ const T& operator[](int i) const { return at[i]; }
};

template <int N>
using Floats = Pack<float, N>;

// A quad is four samples of a row: whole pixels wherever there can be alpha.
using Quad = Floats<4>;

// Bits is N samples as they lie in memory. Whole words stay whole, so that a load need not wait to split them.
template <class T, int N, bool Words = sizeof(T) < 4 && sizeof(T) * N % 4 == 0>
struct Bits {
  Pack<T, N> samples;

  __device__ float get(int i) const { return samples[i]; }
  __device__ void set(int i, T v) { samples[i] = v; }
};

// Adding this leaves a small number, rounded, in the low bits of a float. Conversion instructions are slower.
constexpr float kRounder = 0x1p23f;

template <class T, int N>
struct Bits<T, N, true> {
  static constexpr int kPerWord = 4 / sizeof(T);
  Pack<uint32_t, N / kPerWord> words;

  __device__ float get(int i) const {
    const int at = i % kPerWord, select = sizeof(T) == 1 ? 0x7440 + at : 0x7410 + 0x22 * at;
    return __uint_as_float(__byte_perm(words[i / kPerWord], __float_as_uint(kRounder), select)) - kRounder;
  }
  // set stores the low bits of v. A word's samples must be set in order.
  __device__ void set(int i, uint32_t v) {
    const int at = i % kPerWord, select = sizeof(T) == 2 ? 0x5410 : at == 1 ? 0x3240 : at == 2 ? 0x3410 : 0x4210;
    words[i / kPerWord] = at == 0 ? v : __byte_perm(words[i / kPerWord], v, select);
  }
};

// fetch reads samples of row y from the given one on, which is a multiple of N.
template <class T, int N>
__device__ Bits<T, N> fetch(const Plane& src, int y, int sample) {
  return *reinterpret_cast<const Bits<T, N>*>(src.at(y, sample * sizeof(T)));
}

template <class T, int N>
__device__ Floats<N> decode(const Bits<T, N>& bits) {
  Floats<N> v;
  UNROLL for (int i = 0; i < N; i++) v[i] = bits.get(i);
  return v;
}

// encode rounds and clamps integers, and makes NaN 0.
template <class T, int N>
__device__ Bits<T, N> encode(const Floats<N>& v) {
  Bits<T, N> bits;
  if constexpr (sizeof(T) == 1 && N == 4) {
    // This pattern compiles to two instructions.
    asm("{ .reg .b32 high; cvt.pack.sat.u8.s32.b32 high, %4, %3, 0; cvt.pack.sat.u8.s32.b32 %0, %2, %1, high; }"
        : "=r"(bits.words[0])
        : "r"(__float2int_rn(v[0])), "r"(__float2int_rn(v[1])), "r"(__float2int_rn(v[2])), "r"(__float2int_rn(v[3])));
  } else {
    UNROLL for (int i = 0; i < N; i++) {
      if constexpr (sizeof(T) == 4) bits.set(i, v[i]);
      else bits.set(i, __float_as_uint(fminf(fmaxf(v[i], 0), T(-1)) + kRounder));
    }
  }
  return bits;
}

template <class T, int Rows, int N>
__device__ void storeAs(const Plane& dst, int y, int sample, const Floats<N> (&v)[Rows]) {
  UNROLL for (int i = 0; i < Rows; i++) {
    if (dst.holds(y + i)) *reinterpret_cast<Bits<T, N>*>(dst.at(y + i, sample * sizeof(T))) = encode<T>(v[i]);
  }
}

// store writes v[i] to row y+i, where dst holds that row. The type is chosen at run
// time: one branch a tile costs less than three times as many kernels.
template <int Rows, int N>
__device__ void store(const Plane& dst, int y, int sample, const Floats<N> (&v)[Rows]) {
  if (dst.sample == Sample::Uint8) storeAs<uint8>(dst, y, sample, v);
  else if (dst.sample == Sample::Uint16) storeAs<uint16>(dst, y, sample, v);
  else storeAs<float32>(dst, y, sample, v);
}

// isAlpha reports whether sample c of any quad is alpha.
__device__ inline bool isAlpha(const Plane& image, int c) { return image.alpha && (c == 3 || c == image.channels - 1); }

// forPixels calls f(colour, colours, alpha) on each pixel of v, which has 2 or 4 channels.
template <int Rows, int N, class F>
__device__ void forPixels(Floats<N> (&v)[Rows], int channels, F f) {
  if constexpr (N % 2 == 0) {
    if (N == 4 && channels == 4) {
      UNROLL for (int i = 0; i < Rows; i++) f(&v[i][0], N - 1, v[i][N - 1]);
    } else {
      UNROLL for (int i = 0; i < Rows; i++) {
        UNROLL for (int c = 0; c < N; c += 2) f(&v[i][c], 1, v[i][c + 1]);
      }
    }
  }
}

__device__ inline float reciprocal(float v) {
  float r;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(r) : "f"(v));
  return r;
}

constexpr float kAlphaFloor = 0x1p-40f, kNoData = 1e20f;

// Ends is kernels.Ends, without the output type.
struct Ends {
  bool weigh, unweigh;

  template <int Rows, int N>
  __device__ void afterLoad(Floats<N> (&v)[Rows], int channels) const {
    if (!weigh) return;
    forPixels(v, channels, [](float* colour, int colours, float& alpha) {
      asm("max.NaN.f32 %0, %0, %1;" : "+f"(alpha) : "f"(kAlphaFloor));
      UNROLL for (int c = 0; c < colours; c++) colour[c] *= alpha;
    });
  }

  template <int Rows, int N>
  __device__ void beforeStore(Floats<N> (&v)[Rows], int channels) const {
    if (!unweigh) return;
    forPixels(v, channels, [](float* colour, int colours, float& alpha) {
      const float scale = reciprocal(alpha);
      UNROLL for (int c = 0; c < colours; c++) colour[c] *= scale;
      if (alpha < 2 * kAlphaFloor) alpha = 0;
    });
  }
};

template <int N>
__device__ void addScaled(Floats<N>& sum, float weight, const Floats<N>& v) {
  UNROLL for (int i = 0; i < N; i++) sum[i] = fmaf(weight, v[i], sum[i]);
}
