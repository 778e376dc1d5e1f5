// A tile's input as floats in shared memory.
//
// A tile is kTileWidth samples wide, and a thread makes a run of rows of one of them. Neighbouring
// threads then read neighbouring words at any offset, so the code is the same for any channels.
#pragma once

#include <cuda_pipeline_primitives.h>

#include "column.cuh"
#include "join.cuh"

constexpr int kTileWidth = 128, kThreads = 256;
// Short runs spread a small image over more of the card.
constexpr int kLongRun = 16, kShortRun = 4, kTileRows = kThreads / kTileWidth * kLongRun;
// kPitch leaves room for taps that are 64 samples apart, and for rounding out to quads.
constexpr int kPitch = kTileWidth + 68;

extern __shared__ Quad windowQuads[];

__device__ inline float* windowAt(int row, int sample) { return &windowQuads[0][0] + row * kPitch + sample; }
__device__ inline Quad& quadOfWindow(int row, int quad) { return windowQuads[row * (kPitch / 4) + quad]; }

// The first output of this thread, within its tile.
__device__ inline int ownSample() { return threadIdx.x % kTileWidth; }
__device__ inline int ownRow(int run) { return threadIdx.x / kTileWidth * run; }

// Window is a rectangle of input, placed relative to a tile.
struct Window {
  int left, top, quads, rows;
  // A block loads step rows at once, and inverse is 65536/quads rounded up.
  int step, inverse;

  template <class T, int Run>
  __device__ void load(const Plane& src, Border border, Ends ends, int tileLeft, int tileTop) const {
    constexpr int kBatch = Run == kLongRun ? 6 : 2;
    const int first = threadIdx.x * inverse >> 16, quad = threadIdx.x - first * quads;
    const int sample = tileLeft + left + 4 * quad, y = tileTop + top;
    if (first >= step) return;
    const bool inside = sample >= 0 && sample + 4 <= src.samples() && src.holds(y) && y + rows <= src.hi;
    // Floats need no decoding, so they can bypass the registers. With up to three rows of taps, memory
    // is the limit, and plain loads get more from it.
    if (sizeof(T) == 4 && inside && !ends.weigh && rows > kTileRows + 2) {
      _Pragma("unroll 1") for (int row = first; row < rows; row += step) {
        __pipeline_memcpy_async(&quadOfWindow(row, quad), src.at(y + row, 4 * sample), sizeof(Quad));
      }
      __pipeline_commit();
      return __pipeline_wait_prior(0);
    }
    _Pragma("unroll 1") for (int row = first; row < rows; row += kBatch * step) {
      const auto rowOf = [&](int i) { return min(row + i * step, rows - 1); };
      Bits<T, 4> bits[kBatch];
      // Four bits for each row mark the samples outside a constant border.
      unsigned outside = 0;
      if (inside) {
        UNROLL for (int i = 0; i < kBatch; i++) bits[i] = fetch<T, 4>(src, y + rowOf(i), sample);
      } else {
        const Column<T, 1> column = quadAt<T>(src, border, sample);
        int from[kBatch];
        UNROLL for (int i = 0; i < kBatch; i++) from[i] = rowAt(src, border, y + rowOf(i));
        UNROLL for (int i = 0; i < kBatch; i++) {
          bits[i] = column.read(src, from[i]);
          outside |= from[i] < 0 ? 15u << 4 * i : 0;
        }
        UNROLL for (int c = 0; c < 4; c++) outside |= column.from[c] < 0 ? 0x11111111u << c : 0;
      }
      Quad v[kBatch];
      UNROLL for (int i = 0; i < kBatch; i++) v[i] = decode(bits[i]);
      ends.afterLoad(v, src.channels);
      // What lies outside weighs nothing at all, not the floor.
      if (ends.weigh && outside) {
        UNROLL for (int i = 0; i < 2 * kBatch; i++) {
          if (outside >> (2 * i + 1) & 1) v[i / 2][i % 2 * 2 + 1] = 0;
        }
      }
      UNROLL for (int i = 0; i < kBatch; i++) {
        if (row + i * step < rows) quadOfWindow(row + i * step, quad) = v[i];
      }
    }
  }
};

// storeFloats writes this thread's outputs to a float32 image.
template <int Run>
__device__ void storeFloats(const Plane& dst, int tileLeft, int tileTop, const float (&v)[Run]) {
  const int sample = tileLeft + ownSample(), y = tileTop + ownRow(Run);
  if (sample >= dst.samples()) return;
  const auto put = [&](int i) { *reinterpret_cast<float*>(dst.at(y + i, 4 * sample)) = v[i]; };
  if (dst.holds(y) && y + Run <= dst.hi) {
    UNROLL for (int i = 0; i < Run; i++) put(i);
  } else {
    UNROLL for (int i = 0; i < Run; i++) {
      if (dst.holds(y + i)) put(i);
    }
  }
}

// storeRun writes them to any image. Unless they are plain floats they pass through the window, so that each thread has whole pixels and words.
template <class T, int Run>
__device__ void storeRun(const Plane& dst, const Inputs& inputs, Ends ends, const Joins& joins, int left, int top, const float (&sums)[Run]) {
  if (dst.sample == Sample::Float32 && !ends.unweigh && joins.count == 0) return storeFloats(dst, left, top, sums);
  constexpr int kQuads = kTileWidth / 4, kRows = Run / 4;
  __syncthreads();
  UNROLL for (int i = 0; i < Run; i++) *windowAt(ownRow(Run) + i, ownSample()) = sums[i];
  __syncthreads();
  const int quad = threadIdx.x % kQuads, row = threadIdx.x / kQuads * kRows;
  if (left + 4 * quad >= dst.samples()) return;
  Quad v[kRows];
  UNROLL for (int i = 0; i < kRows; i++) v[i] = quadOfWindow(row + i, quad);
  ends.beforeStore(v, dst.channels);
  joins.afterSums<T>(dst, inputs, top + row, left + 4 * quad, v);
  store(dst, top + row, left + 4 * quad, v);
}
