// kernels.Rank of small squares, by Batcher's networks. A thread walks down a column of samples. It sorts
// each row once, merges each pair of rows once, and merges the rows that two outputs share once for both.
// The networks are written whole: the compiler drops the comparisons that no output depends on.
#include "column.cuh"
#include "key.cuh"

constexpr int kTileWidth = 128;

// A word holds one float's key, or two integers that lie half a tile's height apart.
template <class T>
constexpr int kLanes = sizeof(T) == 4 ? 1 : 2;

struct Network {
  int index;
  Border border;
};

// order leaves the lesser of each lane in a, and the greater in b.
template <class T>
__device__ void order(unsigned& a, unsigned& b) {
  const unsigned x = a, y = b;
  if constexpr (sizeof(T) == 4) {
    a = min(x, y), b = max(x, y);
  } else if constexpr (sizeof(T) == 1 && __CUDA_ARCH__ < 900) {
    // These cards emulate pairs of integers, but bytes are in the same order as subnormal halves.
    asm("min.f16x2 %0, %1, %2;" : "=r"(a) : "r"(x), "r"(y));
    asm("max.f16x2 %0, %1, %2;" : "=r"(b) : "r"(x), "r"(y));
  } else {
    a = __vminu2(x, y), b = __vmaxu2(x, y);
  }
}

template <class T, int N>
struct Sorted {
  unsigned at[N];

  // part returns Count words, Step apart.
  template <int First, int Count, int Step = 1>
  __device__ Sorted<T, Count> part() const {
    Sorted<T, Count> some;
    UNROLL for (int i = 0; i < Count; i++) some.at[i] = at[First + i * Step];
    return some;
  }
  __device__ auto evens() const { return part<0, (N + 1) / 2, 2>(); }
  __device__ auto odds() const { return part<1, N / 2, 2>(); }
};

template <class T, int A, int B>
__device__ __forceinline__ Sorted<T, A + B> merge(const Sorted<T, A>& a, const Sorted<T, B>& b) {
  Sorted<T, A + B> all;
  if constexpr (A == 1 && B == 1) {
    all = {a.at[0], b.at[0]};
    order<T>(all.at[0], all.at[1]);
  } else {
    constexpr int kOdds = A / 2 + B / 2;
    const auto evens = merge(a.evens(), b.evens());
    Sorted<T, kOdds> odds;
    if constexpr (A == 1) odds = b.odds();
    else if constexpr (B == 1) odds = a.odds();
    else odds = merge(a.odds(), b.odds());
    UNROLL for (int i = 0; i < A + B; i++) all.at[i] = i >= 2 * kOdds ? evens.at[i - kOdds] : i % 2 ? odds.at[i / 2] : evens.at[i / 2];
    UNROLL for (int i = 1; i < 2 * kOdds && i + 1 < A + B; i += 2) order<T>(all.at[i], all.at[i + 1]);
  }
  return all;
}

// mergeAll merges the lists that list(i) gives for Count values of i from first on.
template <int Count, class F>
__device__ __forceinline__ auto mergeAll(F list, int first = 0) {
  if constexpr (Count == 1) return list(first);
  else return merge(mergeAll<Count / 2>(list, first), mergeAll<Count - Count / 2>(list, first + Count / 2));
}

// choose returns the word at an index of core and row together.
template <bool Median, class T, int N, int Side>
__device__ __forceinline__ unsigned choose(const Sorted<T, N>& core, const Sorted<T, Side>& row, int index) {
  if constexpr (Median) {
    return merge(core.template part<Side * Side / 2 - Side, Side + 1>(), row).at[Side];
  } else {
    const auto all = merge(core, row);
    unsigned word = all.at[0];
    UNROLL for (int i = 1; i < N + Side; i++) word = i == index ? all.at[i] : word;
    return word;
  }
}

extern __shared__ Pack<unsigned, 4> wordQuads[];

// Window is a tile's input as words, with margins for pixels of any size.
template <class T, int R>
struct Window {
  static constexpr int kQuads = kTileWidth / 4 + 2 * R, kPitch = 4 * kQuads;

  // Alpha is only copied, so it keeps its bits.
  __device__ static Pack<unsigned, 4> words(const Plane& src, const Bits<T, 4> (&bits)[kLanes<T>]) {
    Pack<unsigned, 4> quad;
    UNROLL for (int c = 0; c < 4; c++) {
      if constexpr (sizeof(T) == 4) quad[c] = isAlpha(src, c) ? __float_as_uint(bits[0].get(c)) : keyOf(bits[0].get(c));
      else if constexpr (sizeof(T) == 2) quad[c] = __byte_perm(bits[0].words[c / 2], bits[1].words[c / 2], c % 2 ? 0x7632 : 0x5410);
      else quad[c] = __byte_perm(bits[0].words[0], bits[1].words[0], 0x0400 + 0x0101 * c) & 0x00ff00ff;
    }
    return quad;
  }

  __device__ static void load(const Plane& src, Border border, int left, int top, int run) {
    constexpr int kStep = kTileWidth / kQuads, kBatch = 6;
    const int first = threadIdx.x / kQuads, quad = threadIdx.x % kQuads, sample = left + 4 * (quad - R), y = top - R, rows = run + 2 * R;
    if (first >= kStep) return;
    if (sample >= 0 && sample + 4 <= src.samples() && src.holds(y) && y + kLanes<T> * run + 2 * R <= src.hi) {
      _Pragma("unroll 1") for (int row = first; row < rows; row += kBatch * kStep) {
        Bits<T, 4> bits[kBatch][kLanes<T>];
        UNROLL for (int i = 0; i < kBatch; i++) {
          UNROLL for (int lane = 0; lane < kLanes<T>; lane++) bits[i][lane] = fetch<T, 4>(src, y + min(row + i * kStep, rows - 1) + lane * run, sample);
        }
        UNROLL for (int i = 0; i < kBatch; i++) {
          if (row + i * kStep < rows) wordQuads[(row + i * kStep) * kQuads + quad] = words(src, bits[i]);
        }
      }
      return;
    }
    const Column<T, 1> column = quadAt<T>(src, border, sample);
    _Pragma("unroll 1") for (int row = first; row < rows; row += kStep) {
      Bits<T, 4> bits[kLanes<T>];
      UNROLL for (int lane = 0; lane < kLanes<T>; lane++) bits[lane] = column.read(src, rowAt(src, border, y + row + lane * run));
      wordQuads[row * kQuads + quad] = words(src, bits);
    }
  }
};

template <class T, int R, bool Median>
__device__ void network(const Plane& dst, const Plane& src, const Tiling& tiling, const Network& op) {
  constexpr int kSide = 2 * R + 1, kPitch = Window<T, R>::kPitch;
  const int sample = tiling.x() + threadIdx.x, top = tiling.y(), run = unsigned(tiling.height) / kLanes<T>;
  Window<T, R>::load(src, op.border, tiling.x(), top, run);
  __syncthreads();
  if (sample >= dst.samples()) return;

  const unsigned* own = &wordQuads[0][0] + 4 * R + threadIdx.x;
  const bool copies = isAlpha(src, sample % 4);
  const auto sortedRow = [&](int row) {
    return mergeAll<kSide>([&](int i) { return Sorted<T, 1>{own[row * kPitch + (i - R) * src.channels]}; });
  };
  const auto put = [&](int row, unsigned word) {
    if (copies) word = own[(row + R) * kPitch];
    UNROLL for (int lane = 0; lane < kLanes<T>; lane++) {
      const int y = top + row + lane * run;
      const T value = sizeof(T) == 4 && copies ? T(__uint_as_float(word)) : sampleOf<T>(word >> 16 * lane);
      if (dst.holds(y)) sampleIn<T>(dst, y, sample) = value;
    }
  };

  // Counting from the current row, even[i] is row 2i, pairs[i] is rows 2i+1 and 2i+2, and odd is the last odd row.
  Sorted<T, kSide> even[R + 1], odd = sortedRow(1);
  Sorted<T, 2 * kSide> pairs[R];
  const auto extend = [&](int row, int i) {
    even[i + 1] = sortedRow(row + 2 * i + 2);
    pairs[i] = merge(odd, even[i + 1]);
    odd = sortedRow(row + 2 * i + 3);
  };
  even[0] = sortedRow(0);
  UNROLL for (int i = 0; i < R - 1; i++) extend(0, i);
  _Pragma("unroll 1") for (int row = 0; row < run; row += 2) {
    extend(row, R - 1);
    const auto core = mergeAll<R>([&](int i) { return pairs[i]; });
    put(row, choose<Median>(core, even[0], op.index));
    put(row + 1, choose<Median>(core, odd, op.index));
    UNROLL for (int i = 0; i < R; i++) even[i] = even[i + 1];
    UNROLL for (int i = 0; i < R - 1; i++) pairs[i] = pairs[i + 1];
  }
}

#define NETWORK(kind, R, T, Median) \
  KERNEL(network_##kind##R##_##T, Network, kTileWidth) { network<T, R, Median>(dst, src, tiling, params); }
#define NETWORKS(T)                                                                                                  \
  NETWORK(median, 1, T, true) NETWORK(median, 2, T, true) NETWORK(median, 3, T, true) NETWORK(median, 4, T, true) \
  NETWORK(any, 1, T, false) NETWORK(any, 2, T, false)
FOR_SAMPLES(NETWORKS)
