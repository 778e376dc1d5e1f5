// kernels.Affine, with a thread for each pixel.
#include "pixel.cuh"

constexpr int kPositionBits = 32, kShareBits = 24;

struct Coordinate {
  int64_t start, perColumn, perRow;

  __device__ int64_t at(int x, int y) const { return start + x * perColumn + y * perRow; }
};

struct Affine {
  Coordinate x, y;
  Ends ends;
  bool copies;
};

constexpr int kWidth = 32, kHeight = 8;

__device__ inline int pixelBefore(int64_t position) { return int(position >> kPositionBits); }

// shareOf returns the weight of the pixel before a position (side 0) or after it (side 1).
__device__ inline float shareOf(int64_t position, int side) {
  const float after = float(uint32_t(position) >> (kPositionBits - kShareBits)) * (1.0f / (1 << kShareBits));
  return side ? after : 1 - after;
}

template <class T, int C>
__device__ void affine(const Plane& dst, const Plane& src, const Tiling& tiling, const Affine& op) {
  const int x = tiling.x() + threadIdx.x % kWidth, y = tiling.y() + threadIdx.x / kWidth;
  if (x >= dst.width || !dst.holds(y)) return;
  const int64_t u = op.x.at(x, y), v = op.y.at(x, y);
  const int left = pixelBefore(u), top = pixelBefore(v);
  if (op.copies) {
    *reinterpret_cast<Bits<T, C>*>(dst.at(y, x * C * sizeof(T))) = fetch<T, C>(src, top, left * C);
    return;
  }
  Floats<C> sum[1] = {};
  bool touched = false;
  UNROLL for (int k = 0; k < 4; k++) {
    const int column = left + k % 2, row = top + k / 2;
    const float weight = shareOf(u, k % 2) * shareOf(v, k / 2);
    // Every row of the image that has a share is held, and no row outside it is.
    if (weight == 0 || column < 0 || column >= src.width || !src.holds(row)) continue;
    Floats<C> pixel[1] = {decode(fetch<T, C>(src, row, column * C))};
    op.ends.afterLoad(pixel, C);
    addScaled(sum[0], weight, pixel[0]);
    touched = true;
  }
  if (touched) op.ends.beforeStore(sum, C);
  store(dst, y, x * C, sum);
}

#define AFFINE(T, C) \
  KERNEL(affine_##T##_##C, Affine, kWidth * kHeight) { affine<T, C>(dst, src, tiling, params); }
FOR_PIXELS(AFFINE)
