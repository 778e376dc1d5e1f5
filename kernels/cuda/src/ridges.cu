// kernels.Ridges. A thread walks down four columns and gets their neighbours from the lanes beside
// it. The first and last lanes of a warp only serve as neighbours.
#include "column.cuh"

struct Ridges {
  float low, high;
  Border border;
  bool scaled;
};

constexpr int kWeak = 1, kStrong = 255, kWarpWidth = 4 * 30;
constexpr float kTanEighth = 13573.f / 32768;

// Wide is a value for each of a thread's pixels, at 1 to 4, and for the pixel on either side.
template <class T>
struct Wide {
  T at[6];

  __device__ void share() {
    at[0] = __shfl_up_sync(~0u, at[4], 1);
    at[5] = __shfl_down_sync(~0u, at[1], 1);
  }
};

// Slopes is a row of gradients. Squared lengths are kept as their bits, which are in the same order.
struct Slopes {
  float gx[4], gy[4];
  Wide<int> m;
};

// steepest returns the gradients of row b. Without Finite, a length may be NaN.
template <int C, bool Finite>
__device__ Slopes steepest(const Floats<4 * C>& a, const Floats<4 * C>& b, const Floats<4 * C>& c) {
  Slopes best = {};
  UNROLL for (int channel = 0; channel < C; channel++) {
    Wide<float> sum, difference;
    UNROLL for (int i = 0; i < 4; i++) {
      const int at = i * C + channel;
      sum.at[i + 1] = fmaf(2, b[at], a[at] + c[at]);
      difference.at[i + 1] = c[at] - a[at];
    }
    sum.share();
    difference.share();
    UNROLL for (int i = 0; i < 4; i++) {
      const float gx = sum.at[i + 2] - sum.at[i], gy = fmaf(2, difference.at[i + 1], difference.at[i] + difference.at[i + 2]);
      const float m = fmaf(gx, gx, gy * gy);
      if ((Finite && channel == 0) || m > __int_as_float(best.m.at[i + 1])) {
        best.gx[i] = gx, best.gy[i] = gy, best.m.at[i + 1] = __float_as_int(m);
      }
    }
  }
  return best;
}

// marks returns a byte for each pixel of row.
__device__ inline uint32_t marks(const Wide<int>& above, const Slopes& row, const Wide<int>& below, int low, int high) {
  const int* m = row.m.at;
  uint32_t bytes = 0;
  if (max(max(m[1], m[2]), max(m[3], m[4])) <= low) return bytes;
  UNROLL for (int i = 0; i < 4; i++) {
    const float ax = fabsf(row.gx[i]), ay = fabsf(row.gy[i]);
    const bool falling = (__float_as_int(row.gx[i]) ^ __float_as_int(row.gy[i])) >= 0;
    // To be above a neighbour less one is to be not below it.
    int rival = falling ? max(above.at[i], below.at[i + 2]) : max(above.at[i + 2], below.at[i]);
    if (fmaf(-2, ax, ay) > kTanEighth * ax) rival = max(above.at[i + 1], below.at[i + 1] - 1);
    if (ay < kTanEighth * ax) rival = max(m[i], m[i + 2] - 1);
    if (m[i + 1] > max(rival, low)) bytes |= m[i + 1] > high ? uint32_t(kStrong) << 8 * i : kWeak << 8 * i;
  }
  return bytes;
}

// takeRow returns what lies at address, and moves that down a row. In C++ the compiler makes this longer.
template <class T>
__device__ T& takeRow(char*& address, const Plane& image) {
  char* const here = address;
  asm("mad.wide.u32 %0, %1, 1, %0;" : "+l"(address) : "r"(image.pitch));
  __builtin_assume(__isGlobal(here));
  return *reinterpret_cast<T*>(here);
}

// Walk is a thread's four columns from x on, in rows top to bottom-1, and the bits of the squared thresholds.
struct Walk {
  int x, top, bottom;
  // stored counts the rows that this thread writes: all or none.
  unsigned stored;
  int low, high;

  // Inner promises that the warp meets no border, also in the rows that it reads ahead.
  template <class T, int C, bool Inner>
  __device__ void run(const Plane& dst, const Plane& src, Border border) const {
    // Three turns bring each value back to its register.
    constexpr int kTurns = Inner ? 3 : 1;
    const Column<T, C> column = Inner ? Column<T, C>{true} : pixelsAt<T, C>(src, border, x);
    char* in = Inner ? src.at(top - 2, x * C * sizeof(T)) : nullptr;
    const auto read = [&](int y) {
      if (!Inner) return column.read(src, rowAt(src, border, min(y, bottom + 1)));
      return takeRow<const Bits<T, 4 * C>>(in, src);
    };
    char* out = dst.at(top, max(x, 0));
    Floats<4 * C> a = {}, b = {};
    Wide<int> above = {};
    Slopes row = {};
    Bits<T, 4 * C> ahead[kTurns];
    UNROLL for (int turn = 0; turn < kTurns; turn++) ahead[turn] = read(top - 2 + turn);
    _Pragma("unroll 1") for (int y = top - 4; y < bottom;) {
      UNROLL for (int turn = 0; turn < kTurns; turn++, y++) {
        const Floats<4 * C> c = decode(ahead[turn]);
        ahead[turn] = read(y + 2 + kTurns);
        Slopes below = steepest<C, (sizeof(T) < 4)>(a, b, c);
        if (!Inner) clearOutside(below.m, src, y + 1);
        below.m.share();
        if (unsigned(y - top) < stored) takeRow<uint32_t>(out, dst) = marks(above, row, below.m, low, high);
        a = b, b = c, above = row.m, row = below;
      }
    }
  }

  __device__ void clearOutside(Wide<int>& m, const Plane& src, int y) const {
    UNROLL for (int i = 0; i < 4; i++) {
      if (unsigned(y) >= unsigned(src.height) || unsigned(x + i) >= unsigned(src.width)) m.at[i + 1] = 0;
    }
  }
};

template <class T, int C>
__device__ void ridges(const Plane& dst, const Plane& src, const Tiling& tiling, const Ridges& op, const Plane& scales) {
  // The shuffle tells the compiler that a warp takes the branches below as one.
  const int lane = threadIdx.x % 32, warp = __shfl_sync(~0u, threadIdx.x / 32, 0);
  const int left = tiling.x() + warp * kWarpWidth, x = left + 4 * (lane - 1);
  const int top = max(tiling.y(), dst.lo), bottom = min(tiling.y() + tiling.height, dst.hi);
  if (left >= src.width || top >= bottom) return;
  const float scale = op.scaled ? fetch<float, 1>(scales, 0, 0).get(0) : 1;
  const auto squared = [&](float limit) { return __float_as_int((limit * scale) * (limit * scale)); };
  const bool stores = lane > 0 && lane < 31 && x < dst.width;
  const Walk walk{x, top, bottom, stores ? unsigned(bottom - top) : 0, squared(op.low), squared(op.high)};
  // With more channels, the checks at borders matter less than a second copy of the code.
  if (C == 1 && left > 0 && left + kWarpWidth + 4 <= src.width && src.holds(top - 2) && src.holds(bottom + 6)) {
    walk.run<T, C, true>(dst, src, op.border);
  } else {
    walk.run<T, C, false>(dst, src, op.border);
  }
}

#define RIDGES(T, C)                                                                  \
  JOINING_KERNEL(ridges_##T##_##C, Ridges, 128, C > 1 ? 4 : sizeof(T) == 1 ? 7 : 6) { \
    ridges<T, C>(dst, src, tiling, params, inputs.at[1]);                             \
  }
FOR_PIXELS(RIDGES)
