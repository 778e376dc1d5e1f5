// Images in device memory, their borders, and the tiles that blocks work on.
#pragma once

#include <stdint.h>

// Kernels are named after the sample types as Go spells them.
using uint8 = uint8_t;
using uint16 = uint16_t;
using float32 = float;

enum class Sample : int { Uint8 = 1, Uint16, Float32 };
enum class Border : int { Reflect, Mirror, Nearest, Wrap, Constant };

// Plane is an image of which rows lo to hi-1 may be touched. Rows start on 16-byte
// words, and the rest of their last word is padding, free to read and write.
struct Plane {
  char* origin;
  int pitch, width, height;
  int lo, hi;
  int channels;
  Sample sample;
  int alpha;

  __device__ int samples() const { return width * channels; }
  __device__ bool holds(int y) const { return lo <= y && y < hi; }
  // at returns the address of a byte of row y. In C++ this takes five instructions, not one.
  __device__ char* at(int y, unsigned byte) const {
    char* address;
    asm("mad.wide.u32 %0, %1, %2, %3;" : "=l"(address) : "r"(y), "r"(pitch), "l"(origin + byte));
    __builtin_assume(__isGlobal(address));
    return address;
  }
  // Tiles overhang a band, and what they read there reaches no stored pixel.
  __device__ int nearestHeld(int y) const { return min(max(y, lo), hi - 1); }
};

// Tiling lays blocks over the output in reading order. The grid has one dimension
// because the others end at 65535.
struct Tiling {
  int across, top, width, height;

  __device__ int x() const { return blockIdx.x % across * width; }
  __device__ int y() const { return top + blockIdx.x / across * height; }
};

// borderIndex returns the sample of a line of n that stands at i, or -1 outside a constant border.
__device__ inline int borderIndex(Border border, int i, int n) {
  if (unsigned(i) < unsigned(n)) return i;
  if (border == Border::Constant) return -1;
  if (border == Border::Nearest) return i < 0 ? 0 : n - 1;
  const int period = border == Border::Reflect ? 2 * n : border == Border::Mirror ? max(2 * n - 2, 1) : n;
  if (i < 0) i += period;
  if (unsigned(i) >= unsigned(period)) i = (i % period + period) % period;
  return i < n ? i : period - i - (border == Border::Reflect);
}

// borderRow returns a row of src that may be read for y, or -1 outside a constant border.
__device__ inline int borderRow(const Plane& src, Border border, int y) {
  y = borderIndex(border, y, src.height);
  return y < 0 ? y : src.nearestHeld(y);
}

// Inputs is all that a pass reads. The first is src.
struct Inputs {
  Plane at[3];
};

#define ARGUMENTS(Params)                                                 \
  const __grid_constant__ Plane dst, const __grid_constant__ Plane src,   \
      const __grid_constant__ Tiling tiling, const __grid_constant__ Params params

// KERNEL declares an entry point, given its launch bounds, and JOINING_KERNEL one that has several inputs.
#define KERNEL(name, Params, ...) extern "C" __global__ void __launch_bounds__(__VA_ARGS__) name(ARGUMENTS(Params))
#define JOINING_KERNEL(name, Params, ...) \
  extern "C" __global__ void __launch_bounds__(__VA_ARGS__) name(ARGUMENTS(Params), const __grid_constant__ Inputs inputs)

#define FOR_SAMPLES(X) X(uint8) X(uint16) X(float32)
#define FOR_CHANNELS(X, T) X(T, 1) X(T, 2) X(T, 3) X(T, 4)
#define FOR_PIXELS(X) FOR_CHANNELS(X, uint8) FOR_CHANNELS(X, uint16) FOR_CHANNELS(X, float32)

#define UNROLL _Pragma("unroll")
