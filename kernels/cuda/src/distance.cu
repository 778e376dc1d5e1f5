// kernels.Distance. Columns are packed into words of 32 rows, and a column scan carries the nearest sites
// from word to word. Then a block takes a row. The column of a pixel's nearest site never moves left as
// the pixel moves right, so bisection finds it for every 32nd pixel, and those bound the pixels between.
#include "lookback.cuh"

// Sites is three images side by side, each of a word for every 32 rows of a column. The first two are
// scanned for their maximum, downwards, and hold 0 for no site:
//   - 1 + the row of the last site in the words above;
//   - upside down, the height less the row of the first site in the words below;
//   - a bit for each site.
struct Sites {
  Plane words;
  int height;

  __device__ uint32* at(int image, int word, int x) const {
    return reinterpret_cast<uint32*>(words.at(word, (image * words.width + x) * 4));
  }

  static constexpr uint32 kNone = ~0u;
  struct Gaps {
    uint32 up, down;
  };

  // gaps returns how far the nearest sites of column x are from row y, or kNone.
  __device__ Gaps gaps(int x, int y) const {
    const int word = y / 32;
    const uint32 last = __ldg(at(0, word, x)), first = __ldg(at(1, words.height - 1 - word, x)), bits = __ldg(at(2, word, x));
    const uint32 above = bits << (31 - y % 32), below = bits >> y % 32;
    return {above ? __clz(above) : last ? y + 1 - last : kNone, below ? __ffs(below) - 1 : first ? height - first - y : kNone};
  }
};

enum class Measure : int { Length, Square, Index };

struct Distance {
  Sites sites;
  // scratch has a row for each block, where rows do not go in shared memory.
  Plane scratch;
  double spacingX, spacingY;
  Measure measure;
  bool toNonZero, exact;
};

KERNEL(distance_pack, Distance, 128) {
  const Sites& sites = params.sites;
  const int quads = sites.words.width / 4, count = sites.words.height;
  const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
  const int x = thread % quads * 4, word = thread / quads, top = word * 32;
  if (word >= count) return;
  // Byte i of eights[k] has 8 rows of column x+i.
  uint32 eights[4] = {};
  UNROLL for (int r = 0; r < 32; r++) {
    const uint32 four = *reinterpret_cast<const uint32*>(src.at(min(top + r, src.height - 1), x));
    eights[r / 8] |= ((((four & 0x7f7f7f7f) + 0x7f7f7f7f) | four) & 0x80808080) >> (7 - r % 8);
  }
  Pack<uint32, 4> last, first, bits;
  UNROLL for (int i = 0; i < 4; i++) {
    const int pair = 0x40 + 0x11 * i;
    const uint32 nonZero = __byte_perm(__byte_perm(eights[0], eights[1], pair), __byte_perm(eights[2], eights[3], pair), 0x5410);
    bits[i] = (params.toNonZero ? nonZero : ~nonZero) & (~0u >> max(top + 32 - src.height, 0));
    last[i] = bits[i] && word + 1 < count ? top + 32 - __clz(bits[i]) : 0;
    first[i] = bits[i] && word > 0 ? src.height - (top + __ffs(bits[i]) - 1) : 0;
  }
  // Each end goes to the next word, and the outermost word's 0 wraps round to the start.
  *reinterpret_cast<Pack<uint32, 4>*>(sites.at(0, (word + 1) % count, x)) = last;
  *reinterpret_cast<Pack<uint32, 4>*>(sites.at(1, (count - word) % count, x)) = first;
  *reinterpret_cast<Pack<uint32, 4>*>(sites.at(2, word, x)) = bits;
}

enum class Metric { Euclidean, Manhattan, Chessboard };

// Small measures in 32 bits, for sides below 32768 with the default spacing. A gap of kFar costs more than any site.
template <Metric M>
struct Small {
  using Gap = uint16;
  using Cost = uint32;
  static constexpr Metric kMetric = M;
  static constexpr uint32 kFar = M == Metric::Euclidean ? 50000 : 65535;

  __device__ explicit Small(const Distance&) {}
  __device__ static char* memory(const Distance&) {
    extern __shared__ char row[];
    return row;
  }
  __device__ Cost vertical(uint32 gap) const { return M == Metric::Euclidean ? gap * gap : gap; }
  __device__ Cost cost(int dx, Cost vertical) const {
    return M == Metric::Euclidean ? dx * dx + vertical : M == Metric::Manhattan ? abs(dx) + vertical : max(uint32(abs(dx)), vertical);
  }
  __device__ static Cost least(Cost own) { return __reduce_min_sync(kWholeWarp, own); }
};

// Large measures in float64, which is exact for any size with the default spacing.
template <Metric M>
struct Large {
  using Gap = uint32;
  using Cost = double;
  static constexpr Metric kMetric = M;
  static constexpr uint32 kFar = Sites::kNone;
  double spacingX, spacingY;

  __device__ explicit Large(const Distance& d) : spacingX(d.spacingX), spacingY(d.spacingY) {}
  __device__ static char* memory(const Distance& d) { return d.scratch.at(blockIdx.x, 0); }
  __device__ Cost vertical(uint32 gap) const {
    const double dy = gap == kFar ? CUDART_INF : gap * spacingY;
    return M == Metric::Euclidean ? dy * dy : dy;
  }
  __device__ Cost cost(int columns, Cost vertical) const {
    const double dx = fabs(columns * spacingX);
    return M == Metric::Euclidean ? fma(dx, dx, vertical) : M == Metric::Manhattan ? dx + vertical : fmax(dx, vertical);
  }
  // Costs are not negative, so they are in the order of their bits.
  __device__ static Cost least(Cost own) {
    const uint32 ownHigh = __double2hiint(own), high = __reduce_min_sync(kWholeWarp, ownHigh);
    return __hiloint2double(high, __reduce_min_sync(kWholeWarp, ownHigh == high ? uint32(__double2loint(own)) : ~0u));
  }
};

// Row finds the nearest sites of a row's pixels. Among equals it takes the leftmost.
template <class Ruler, bool Indexed>
struct Row {
  using Cost = typename Ruler::Cost;
  struct Nearest {
    Cost cost;
    int column;

    __device__ void consider(Cost other, int at) {
      if (other < cost) cost = other, column = at;
    }
  };

  const Distance& params;
  const Ruler ruler;
  const int width, chunks, lane = threadIdx.x % 32, warp = threadIdx.x / 32, warps = blockDim.x / 32;
  // winners[i+1] is the best column for post(i). The first and last bound all the others.
  int* const winners;
  typename Ruler::Gap* const gaps;

  __device__ Row(const Distance& params, int width)
      : params(params), ruler(params), width(width), chunks((width + 31) / 32), winners(reinterpret_cast<int*>(Ruler::memory(params))),
        gaps(reinterpret_cast<typename Ruler::Gap*>(winners + chunks + 3)) {}

  __device__ void make(const Plane& dst, int y) const {
    _Pragma("unroll 4") for (int x = threadIdx.x; x < width; x += blockDim.x) {
      const Sites::Gaps both = params.sites.gaps(x, y);
      gaps[x] = min(min(both.up, both.down), Ruler::kFar);
    }
    if (threadIdx.x == 0) winners[0] = 0, winners[chunks + 2] = width - 1;
    __syncthreads();
    for (int step = 1 << (31 - __clz(chunks + 1)); step > 0; step /= 2) {
      for (int i = step * (2 * warp + 1); i <= chunks + 1; i += 2 * step * warps) {
        const int winner = search(post(i - 1), winners[i - step], winners[min(i + step, chunks + 2)]);
        if (lane == 0) winners[i] = winner;
      }
      __syncthreads();
    }
    for (int chunk = warp; chunk < chunks; chunk += warps) {
      const Nearest nearest = between(chunk);
      if (const int x = 32 * chunk + lane; x < width) store(dst, x, y, nearest);
    }
    __syncthreads();
  }

 private:
  __device__ int post(int i) const { return min(32 * i, width - 1); }
  __device__ Cost cost(int x, int column) const { return ruler.cost(x - column, ruler.vertical(gaps[column])); }

  // search has a warp find the best of columns lo to hi for pixel x.
  __device__ int search(int x, int lo, int hi) const {
    if (lo == hi) return lo;
    const int middle = min(max(x, lo), hi);
    if (gaps[x] == 0) return middle;
    // In a long range it looks near x first. That settles it if the columns further off cost more even without a gap.
    for (int reach = 128;; reach *= 8) {
      const bool whole = 8 * reach > hi - lo;
      const int first = whole ? lo : max(middle - reach, lo), last = whole ? hi : min(middle + reach, hi);
      Nearest own = {cost(x, first), first};
      _Pragma("unroll 4") for (int column = first + 1 + lane; column <= last; column += 32) own.consider(cost(x, column), column);
      const Cost least = Ruler::least(own.cost);
      if (whole || least < ruler.cost(reach, 0)) return __reduce_min_sync(kWholeWarp, own.cost == least ? own.column : hi);
    }
  }

  // between has each lane find the nearest site of one pixel of a chunk. A column can only win there
  // if it beats each post's winner at the other post.
  __device__ Nearest between(int chunk) const {
    constexpr int kFew = 12;
    const int left = 32 * chunk, right = post(chunk + 1), x = min(left + lane, right), lo = winners[chunk + 1], hi = winners[chunk + 2];
    if (__all_sync(kWholeWarp, gaps[x] == 0)) return {0, x};
    Nearest nearest = {cost(x, lo), lo};
    const Cost atRight = cost(right, lo), atLeft = cost(left, hi);
    _Pragma("unroll 1") for (int first = lo + 1; first <= hi; first += 32) {
      const int column = first + lane;
      const Cost vertical = ruler.vertical(column <= hi ? gaps[column] : Ruler::kFar);
      const auto consider = [&](int i) { nearest.consider(ruler.cost(x - first - i, __shfl_sync(kWholeWarp, vertical, i)), first + i); };
      uint32 rivals = __ballot_sync(kWholeWarp, ruler.cost(right - column, vertical) < atRight && ruler.cost(left - column, vertical) <= atLeft);
      if (__popc(rivals) > kFew) {
        UNROLL for (int i = 0; i < 32; i++) consider(i);
      } else {
        for (; rivals; rivals &= rivals - 1) consider(__ffs(rivals) - 1);
      }
    }
    return nearest;
  }

  __device__ void store(const Plane& dst, int x, int y, const Nearest& nearest) const {
    const bool found = nearest.cost < ruler.vertical(Ruler::kFar), rounded = dst.sample == Sample::Float32;
    const auto put = [&](auto v) { __stcs(reinterpret_cast<decltype(v)*>(dst.at(y, x * sizeof v)), v); };
    if constexpr (Indexed) {
      const Sites::Gaps both = params.sites.gaps(nearest.column, y);
      const long long row = both.up <= both.down ? y - both.up : y + both.down, index = found ? row * width + nearest.column : -1;
      rounded ? put(float(index)) : put(index);
    } else if (Ruler::kMetric != Metric::Euclidean || rounded) {
      const float cost = found ? float(nearest.cost) : CUDART_INF_F;
      put(Ruler::kMetric == Metric::Euclidean && params.measure == Measure::Length ? sqrtf(cost) : cost);
    } else if (params.exact) {
      put(found ? uint64(nearest.cost) : ~0ull);
    } else {
      put(double(nearest.cost));
    }
  }
};

#define ROWS(name, Ruler, metric, indexed)                                          \
  KERNEL(distance_##name##_##Ruler, Distance, 512, 3) {                             \
    const Row<Ruler<Metric::metric>, indexed> row(params, dst.width);               \
    for (int y = dst.lo + blockIdx.x; y < dst.hi; y += gridDim.x) row.make(dst, y); \
  }
#define RULER(Ruler)                         \
  ROWS(euclidean, Ruler, Euclidean, false)   \
  ROWS(manhattan, Ruler, Manhattan, false)   \
  ROWS(chessboard, Ruler, Chessboard, false) \
  ROWS(nearest, Ruler, Euclidean, true)

RULER(Small)
RULER(Large)
