// kernels.Affine. A block copies the input under its tile to shared memory, in whole words, and gathers from there.
#include <type_traits>

#include "word.cuh"

constexpr int kPositionBits = 32, kShareBits = 24, kThreads = 256;

__device__ inline int pixelBefore(int64_t position) { return int(position >> kPositionBits); }

struct Coordinate {
  int64_t start, perColumn, perRow;

  __device__ int64_t at(int x, int y) const { return start + x * perColumn + y * perRow; }

  // reach returns the first and the last pixel before the positions of a tile.
  __device__ int2 reach(const Tiling& tiling) const {
    const int64_t corner = at(tiling.x(), tiling.y()), across = (tiling.width - 1) * perColumn, down = (tiling.height - 1) * perRow;
    const int64_t back = (across < 0 ? across : 0) + (down < 0 ? down : 0);
    return {pixelBefore(corner + back), pixelBefore(corner + across + down - back)};
  }
};

struct Affine {
  Coordinate x, y;
  // pitch is the bytes in a row of the window: an odd number of banks.
  int pitch;
  Ends ends;
};

// Shares are the weights of the pixels before and after a position. Those outside lo to hi-1 have none.
struct Shares {
  float at[2];

  __device__ Shares(int64_t position, int lo, int hi) {
    const float after = float(uint32_t(position) >> (kPositionBits - kShareBits)) * (1.0f / (1 << kShareBits));
    UNROLL for (int side = 0; side < 2; side++) {
      at[side] = unsigned(pixelBefore(position) + side - lo) >= unsigned(hi - lo) ? 0 : side ? after : 1 - after;
    }
  }
};

// Window is the input under a tile, as pixels of that many bytes. What lies outside the image is left undefined.
template <int Bytes>
struct Window {
  using Unit = std::conditional_t<Bytes % 4 == 0, uint32_t, std::conditional_t<Bytes % 2 == 0, uint16, uint8>>;
  static constexpr int kUnits = Bytes / sizeof(Unit);

  const Affine& op;
  // origin is where pixel (0, 0) would lie.
  unsigned origin;

  // stage returns false if none of the image is under the tile. Each position needs margin more pixels after it.
  __device__ bool stage(const Plane& src, const Tiling& tiling, int margin) {
    const int2 columns = op.x.reach(tiling), rows = op.y.reach(tiling);
    if (columns.y + margin < 0 || columns.x >= src.width) return false;
    const int left = columns.x * Bytes & -kWordBytes, from = max(left, 0), top = max(rows.x, src.lo);
    const int bytes = min(columns.y + margin + 1, src.width) * Bytes - from, height = min(rows.y + margin + 1, src.hi) - top;
    origin = -(rows.x * unsigned(op.pitch) + left);
    if (height <= 0) return false;
    constexpr int kBatch = 4;
    const unsigned across = (bytes + kWordBytes - 1) / kWordBytes, step = kThreads / across, first = threadIdx.x / across;
    const int byte = from + (threadIdx.x - first * across) * kWordBytes;
    _Pragma("unroll 1") for (int row = first; row < height && first < step; row += kBatch * step) {
      Word words[kBatch];
      UNROLL for (int i = 0; i < kBatch; i++) words[i] = wordAt(src, top + min(row + i * int(step), height - 1), byte);
      UNROLL for (int i = 0; i < kBatch; i++) {
        if (row + i * step >= height) break;
        UNROLL for (int c = 0; c < 4; c++) at<uint32_t>(byte, top + row + i * step)[c] = words[i][c];
      }
    }
    __syncthreads();
    return true;
  }

  __device__ const Unit* pixel(int x, int y) const { return at<Unit>(x * Bytes, y); }

 private:
  template <class U>
  __device__ U* at(int byte, int y) const {
    extern __shared__ uint32_t memory[];
    return reinterpret_cast<U*>(reinterpret_cast<char*>(memory) + (origin + y * unsigned(op.pitch) + byte));
  }
};

// A thread makes runs of the fewest pixels that fill whole quads.
template <int C>
constexpr int kRun = C == 3 ? 4 : 4 / C;

template <int C, class F>
__device__ void forRuns(const Plane& dst, const Tiling& tiling, F f) {
  const int across = tiling.width / kRun<C>, shift = __ffs(across) - 1, x = tiling.x() + (threadIdx.x & (across - 1)) * kRun<C>;
  const int end = x < dst.width ? min(tiling.y() + tiling.height, dst.hi) : 0;
  _Pragma("unroll 1") for (int y = max(tiling.y(), dst.lo) + (threadIdx.x >> shift); y < end; y += kThreads >> shift) f(x, y);
}

template <class T, int C>
__device__ void copy(const Plane& dst, const Plane& src, const Tiling& tiling, const Affine& op) {
  using Pixels = Window<C * sizeof(T)>;
  constexpr int kPerQuad = 4 * sizeof(T) / sizeof(typename Pixels::Unit), kQuads = kRun<C> * C / 4;
  using Units = Pack<typename Pixels::Unit, kPerQuad>;
  Pixels window{op};
  window.stage(src, tiling, 0);
  const auto whole = [](const Coordinate& c, int x, int y) { return pixelBefore(c.start) + x * pixelBefore(c.perColumn) + y * pixelBefore(c.perRow); };
  forRuns<C>(dst, tiling, [&](int x, int y) {
    UNROLL for (int q = 0; q < kQuads; q++) {
      Units quad;
      UNROLL for (int i = 0; i < kPerQuad; i++) {
        const int unit = q * kPerQuad + i, column = x + unit / Pixels::kUnits;
        quad[i] = window.pixel(whole(op.x, column, y), whole(op.y, column, y))[unit % Pixels::kUnits];
      }
      if (x * C + 4 * q < dst.width * C) *reinterpret_cast<Units*>(dst.at(y, (x * C + 4 * q) * sizeof(T))) = quad;
    }
  });
}

template <class T, int C>
__device__ Floats<C> interpolate(const Window<C * sizeof(T)>& window, const Plane& src, int64_t u, int64_t v) {
  // Every row of the image that has a share is held, and no row outside it is.
  const Shares across(u, 0, src.width), down(v, src.lo, src.hi);
  Floats<C> pixels[4], sum[1] = {};
  UNROLL for (int k = 0; k < 4; k++) {
    const auto* from = window.pixel(pixelBefore(u) + k % 2, pixelBefore(v) + k / 2);
    typename Window<C * sizeof(T)>::Unit units[window.kUnits];
    UNROLL for (int i = 0; i < window.kUnits; i++) units[i] = from[i];
    Bits<T, C> bits;
    memcpy(&bits, units, sizeof(units));
    pixels[k] = decode(bits);
  }
  window.op.ends.afterLoad(pixels, C);
  UNROLL for (int k = 0; k < 4; k++) {
    const float weight = across.at[k % 2] * down.at[k / 2];
    if (sizeof(T) < 4 || weight != 0) addScaled(sum[0], weight, pixels[k]);
  }
  if (across.at[0] + across.at[1] != 0 && down.at[0] + down.at[1] != 0) window.op.ends.beforeStore(sum, C);
  return sum[0];
}

// clear makes a tile zero. Its rows are whole words.
__device__ inline void clear(const Plane& dst, const Tiling& tiling) {
  const int pixelBytes = dst.channels << (int(dst.sample) - 1), end = min(tiling.x() + tiling.width, dst.width) * pixelBytes;
  const int bottom = min(tiling.y() + tiling.height, dst.hi);
  _Pragma("unroll 1") for (int byte = tiling.x() * pixelBytes + threadIdx.x % 16 * kWordBytes; byte < end; byte += 16 * kWordBytes) {
    _Pragma("unroll 1") for (int y = max(tiling.y(), dst.lo) + threadIdx.x / 16; y < bottom; y += kThreads / 16) wordAt(dst, y, byte) = {};
  }
}

template <class T, int C>
__device__ void gather(const Plane& dst, const Plane& src, const Tiling& tiling, const Affine& op) {
  constexpr int kQuads = kRun<C> * C / 4;
  Window<C * sizeof(T)> window{op};
  if (!window.stage(src, tiling, 1)) return clear(dst, tiling);
  forRuns<C>(dst, tiling, [&](int x, int y) {
    Quad quads[kQuads][1];
    int64_t u = op.x.at(x, y), v = op.y.at(x, y);
    UNROLL for (int i = 0; i < kRun<C>; i++, u += op.x.perColumn, v += op.y.perColumn) {
      const Floats<C> pixel = interpolate<T, C>(window, src, u, v);
      UNROLL for (int c = 0; c < C; c++) quads[(i * C + c) / 4][0][(i * C + c) % 4] = pixel[c];
    }
    UNROLL for (int q = 0; q < kQuads; q++) {
      if (x * C + 4 * q < dst.width * C) store(dst, y, x * C + 4 * q, quads[q]);
    }
  });
}

#define AFFINE(T, C)                                                                        \
  KERNEL(affine_copy_##T##_##C, Affine, kThreads) { copy<T, C>(dst, src, tiling, params); } \
  KERNEL(affine_gather_##T##_##C, Affine, kThreads) { gather<T, C>(dst, src, tiling, params); }
FOR_PIXELS(AFFINE)
