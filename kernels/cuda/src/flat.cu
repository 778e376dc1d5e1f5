// kernels.Flat for a shape whose window fits in shared memory. Each cell of the window holds the least of some
// length of its row, from itself on. That length grows in place, and a run is one or two cells of a length that
// suits it (Urbach and Wilkinson). An integer cell is two samples kColumns apart, so any offset is whole cells.
#include "extreme.cuh"

constexpr int kColumns = 128, kRows = 32, kWarps = 8, kThreads = 32 * kWarps, kAcross = kColumns / 32, kDown = kRows / kWarps;

// Round joins each cell with those near and far to its right, unless far is 0, and then looks up that many pairs of cells.
struct Round {
  int near, far, pairs;
};

struct Flat {
  const Round* rounds;
  const int2* pairs;
  int count;
  // The window starts left samples and top rows from the tile, and is rows by 4*quads cells. inverse is 2^32 / quads, rounded up.
  int left, top, quads, rows;
  unsigned inverse;
  // Each cell is first joined with those below it, to this height.
  int height;
  bool greatest;
};

template <class T>
struct Window {
  using Keys = Order<T>;
  using Four = Pack<uint32_t, sizeof(T)>;
  static constexpr int kHalves = Keys::kFloat ? 1 : 2;

  const Flat& params;
  uint32_t* const cells;
  const Keys order{params.greatest};
  const int pitch = 4 * params.quads, lane = threadIdx.x % 32, warp = threadIdx.x / 32;

  __device__ void stage(const Plane& src, int x, int y) const {
    const bool inside = x >= 0 && x + pitch + (kHalves - 1) * kColumns <= src.samples() && src.holds(y) && src.holds(y + params.rows - 1);
    inside ? stage<true>(src, x, y) : stage<false>(src, x, y);
  }

  __device__ void fold() const {
    for (int x = threadIdx.x; x < pitch; x += kThreads) {
      _Pragma("unroll 1") for (int y = 0; y < kRows; y += kGroup) {
        uint32_t* const column = cells + y * pitch + x;
        slideGroup<T>(params.height, Keys::kNone, kGroup, [&](int i) { return column[i * pitch]; }, [&](int i, uint32_t v) { column[i * pitch] = v; });
      }
    }
  }

  // grow makes the first cells of each row. A warp works rightwards along its rows, so it reads no cell that it has written.
  __device__ void grow(const Round& round, int count) const {
    const int rows = params.rows - params.height + 1;
    for (int y = warp * kDown; y < rows; y += kWarps * kDown) {
      _Pragma("unroll 1") for (int x = lane; x < count + lane; x += 32) {
        uint32_t* const cell = cells + y * pitch + x;
        uint32_t v[kDown];
        UNROLL for (int i = 0; i < kDown; i++) {
          if (x < count && y + i < rows) v[i] = Keys::least(cell[i * pitch], cell[i * pitch + round.near], cell[i * pitch + round.far]);
        }
        __syncwarp();
        UNROLL for (int i = 0; i < kDown; i++) {
          if (x < count && y + i < rows) cell[i * pitch] = v[i];
        }
      }
    }
  }

  __device__ void lookUp(uint32_t (&least)[kDown][kAcross], int2 pair) const {
    UNROLL for (int j = 0; j < kDown; j++) {
      const uint32_t* const cell = cells + (warp * kDown + j) * pitch + lane;
      UNROLL for (int i = 0; i < kAcross; i++) least[j][i] = Keys::least(least[j][i], cell[pair.x + 32 * i], cell[pair.y + 32 * i]);
    }
  }

  __device__ void store(const Plane& dst, const Plane& src, int x, int y, const uint32_t (&least)[kDown][kAcross]) const {
    const int room = dst.samples() - x - lane;
    UNROLL for (int j = 0; j < kDown; j++) {
      const int row = y + warp * kDown + j;
      if (!dst.holds(row)) continue;
      T v[kHalves * kAcross];
      UNROLL for (int i = 0; i < kHalves * kAcross; i++) v[i] = order.sample(least[j][i % kAcross] >> i / kAcross * 16);
      if (isAlpha(dst, lane % 4)) {
        UNROLL for (int i = 0; i < kHalves * kAcross; i++) {
          if (32 * i < room) v[i] = (&sampleAt<T>(src, x + lane, row))[32 * i];
        }
      }
      T* const to = &sampleAt<T>(dst, x + lane, row);
      UNROLL for (int i = 0; i < kHalves * kAcross; i++) {
        if (32 * i < room) to[32 * i] = v[i];
      }
    }
  }

 private:
  // cell returns sample i of both halves. A byte fills its half twice over, which keeps the order.
  __device__ uint32_t cell(const Four (&halves)[kHalves], int i) const {
    if constexpr (sizeof(T) == 1) return __byte_perm(halves[0][0], halves[1][0], 0x4400 + 0x1111 * i) ^ order.flip;
    else if constexpr (sizeof(T) == 2) return __byte_perm(halves[0][i / 2], halves[1][i / 2], 0x5410 + 0x2222 * (i % 2)) ^ order.flip;
    else return halves[0][i] ^ order.flip;
  }

  // blanked returns the cell of sample x of row y, less what lies outside the image.
  __device__ static uint32_t blanked(uint32_t cell, const Plane& src, int x, int y) {
    const unsigned samples = src.holds(y) ? src.samples() : 0;
    if (Keys::kFloat) return x < samples ? cell : Keys::kNone;
    return cell | (x < samples ? 0 : 0xffff) | (x + kColumns < samples ? 0 : 0xffff0000);
  }

  template <bool Inside>
  __device__ void stage(const Plane& src, int left, int top) const {
    constexpr int kBatch = Inside ? 5 : 2;
    const int count = params.quads * params.rows, lastQuad = (src.samples() - 1) & ~3;
    _Pragma("unroll 1") for (int first = threadIdx.x; first < count; first += kBatch * kThreads) {
      Four loaded[kBatch][kHalves];
      int x[kBatch], y[kBatch];
      UNROLL for (int b = 0; b < kBatch; b++) {
        const int quad = min(first + b * kThreads, count - 1), row = __umulhi(quad, params.inverse);
        x[b] = left + 4 * (quad - row * params.quads), y[b] = top + row;
        UNROLL for (int h = 0; h < kHalves; h++) {
          const int at = x[b] + h * kColumns;
          const char* const from = Inside ? src.at(y[b], x[b] * sizeof(T)) + h * kColumns * sizeof(T)
                                          : src.at(src.nearestHeld(y[b]), min(max(at, 0), lastQuad) * sizeof(T));
          loaded[b][h] = *reinterpret_cast<const Four*>(from);
        }
      }
      UNROLL for (int b = 0; b < kBatch; b++) {
        Pack<uint32_t, 4> four;
        UNROLL for (int i = 0; i < 4; i++) four[i] = Inside ? cell(loaded[b], i) : blanked(cell(loaded[b], i), src, x[b] + i, y[b]);
        if (const int quad = first + b * kThreads; quad < count) reinterpret_cast<Pack<uint32_t, 4>*>(cells)[quad] = four;
      }
    }
  }
};

template <class T>
__device__ void tile(const Plane& dst, const Plane& src, const Tiling& tiling, const Flat& params) {
  extern __shared__ Quad memory[];
  const Window<T> window{params, reinterpret_cast<uint32_t*>(memory)};
  const int x = tiling.x(), y = tiling.y();
  window.stage(src, x + params.left, y + params.top);
  if (params.height > 1) {
    __syncthreads();
    window.fold();
  }
  uint32_t least[kDown][kAcross];
  UNROLL for (int i = 0; i < kDown * kAcross; i++) least[i / kAcross][i % kAcross] = Order<T>::kNone;
  const int2* pair = params.pairs;
  for (int r = 0, whole = window.pitch; r < params.count; r++) {
    const Round round = params.rounds[r];
    __syncthreads();
    if (round.far) window.grow(round, whole -= round.far);
    if (round.far && round.pairs) __syncthreads();
    _Pragma("unroll 1") for (int i = 0; i < round.pairs; i++) window.lookUp(least, __ldg(pair++));
  }
  window.store(dst, src, x, y, least);
}

#define FLAT(T) \
  KERNEL(flat_##T, Flat, kThreads, 4) { tile<T>(dst, src, tiling, params); }
FOR_SAMPLES(FLAT)
