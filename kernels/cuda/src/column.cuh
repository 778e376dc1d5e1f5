// Reading a few neighbouring samples from any row, inside the image or beyond its border.
#pragma once

#include "pixel.cuh"

// pixelOf returns sample / channels, without a division.
__device__ inline unsigned pixelOf(unsigned sample, int channels) {
  return channels == 3 ? sample / 3 : sample >> channels / 2;
}

// Column is four groups of N samples side by side.
template <class T, int N>
struct Column {
  // whole says that they lie within the row, in order.
  bool whole;
  // from is each group's first sample, or negative outside a constant border.
  int from[4];

  // read returns zeros for a negative y.
  __device__ Bits<T, 4 * N> read(const Plane& src, int y) const {
    if (whole && y >= 0) return fetch<T, 4 * N>(src, y, from[0]);
    Bits<T, 4 * N> bits;
    UNROLL for (int i = 0; i < 4; i++) {
      using Group = Pack<T, N>;
      const Group group = (y | from[i]) < 0 ? Group{} : *reinterpret_cast<const Group*>(src.at(y, from[i] * sizeof(T)));
      UNROLL for (int c = 0; c < N; c++) bits.set(i * N + c, group[c]);
    }
    return bits;
  }
};

// beyond is borderIndex as a call, which keeps the code for edges small.
__device__ __noinline__ inline int beyond(Border border, int i, int n) { return borderIndex(border, i, n); }

__device__ inline int rowAt(const Plane& src, Border border, int y) {
  if (src.holds(y)) return y;
  y = beyond(border, y, src.height);
  return y < 0 ? y : src.nearestHeld(y);
}

// pixelsAt returns the four pixels from x on, which is a multiple of 4.
template <class T, int C>
__device__ Column<T, C> pixelsAt(const Plane& src, Border border, int x) {
  Column<T, C> column{x >= 0 && x + 4 <= src.width};
  UNROLL for (int i = 0; i < 4; i++) column.from[i] = (column.whole ? x + i : beyond(border, x + i, src.width)) * C;
  return column;
}

// quadAt returns the four samples from that one on, which is a multiple of 4.
template <class T>
__device__ Column<T, 1> quadAt(const Plane& src, Border border, int sample) {
  // Shifted by more pixels than any tap's offset, so that division rounds down.
  constexpr int kShift = 4096;
  Column<T, 1> column{sample >= 0 && sample + 4 <= src.samples()};
  UNROLL for (int i = 0; i < 4; i++) {
    const int x = int(pixelOf(sample + i + kShift * src.channels, src.channels)) - kShift;
    column.from[i] = sample + i + (column.whole ? 0 : (beyond(border, x, src.width) - x) * src.channels);
  }
  return column;
}
