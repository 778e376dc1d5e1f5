// kernels.Window and kernels.Moments on integers, in one pass of exact sums.
//
// A block walks down a strip, margins included. A thread keeps the sums of four columns, to which a
// row is added as it enters the window and from which it is taken as it leaves. The block makes
// prefix sums of those along the row, and a window is the difference of two. They may wrap round.
#include <type_traits>

#include "sums.cuh"

struct Running {
  int radiusX, radiusY;
  Border border;
  Area area;
  Ends ends;
  // The prefix sums at the two ends of each of a thread's windows lie this many bytes from its own first.
  int before[4], after[4];
  // totals, unless it has no rows, has the column sums of each kChunk rows from row dst.lo - radiusY on.
  Plane totals;
};

constexpr int kWarp = 32, kChunk = 64;
constexpr unsigned kAllLanes = ~0u;

// Terms says what is summed: the samples, colour times alpha, or a sample and its square.
enum class Terms { plain, weighed, squared };

__device__ inline uint32_t sumOfLanes(uint32_t v) { return __reduce_add_sync(kAllLanes, v); }

// The instruction has 32 bits, so this takes v, which is below 2^54, in halves with room for the carries.
__device__ inline uint64_t sumOfLanes(uint64_t v) {
  constexpr int kHalf = 27;
  return sumOfLanes(uint32_t(v) % (1u << kHalf)) + (uint64_t(sumOfLanes(uint32_t(v >> kHalf))) << kHalf);
}

// addLaneBefore adds to v that of the lane so far before, if there is one.
__device__ inline void addLaneBefore(uint32_t& v, int distance) {
  asm volatile("{ .reg .b32 o; .reg .pred p; shfl.sync.up.b32 o|p, %0, %1, 0, -1; @p add.u32 %0, %0, o; }" : "+r"(v) : "r"(distance));
}

__device__ inline void addLaneBefore(uint64_t& v, int distance) {
  const uint64_t other = __shfl_up_sync(kAllLanes, v, distance);
  if (threadIdx.x % kWarp >= distance) v += other;
}

// Columns is a thread's sums down four neighbouring columns of pixels.
template <class T, int C, Terms kTerms>
struct Columns {
  static constexpr int kSums = kTerms == Terms::squared ? 2 : C;
  using Sum = std::conditional_t<sizeof(T) == 2 && kTerms != Terms::plain, uint64_t, uint32_t>;
  using Row = Bits<T, 4 * C>;
  using Sums = Pack<Sum, 4 * kSums>;

  Sums sums;

  __device__ static int sample(const Row& row, int i) {
    const int at = i % Row::kPerWord;
    return __byte_perm(row.words[i / Row::kPerWord], 0, sizeof(T) == 1 ? 0x4440 + at : 0x4410 + 0x22 * at);
  }

  // pick returns sum plus sign times sample i, in one instruction.
  __device__ static int pick(const Row& row, int i, int sign, int sum) {
    const uint32_t word = row.words[i / Row::kPerWord], weights = (sign & 0xff) << 8 * (i % Row::kPerWord);
    if (sizeof(T) == 1) asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(word), "r"(weights));
    else asm("dp2a.lo.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(word), "r"(weights));
    return sum;
  }

  // add adds a row's terms times sign, which is 1 or -1.
  __device__ void add(const Row& row, int sign) {
    UNROLL for (int i = 0; i < 4 * kSums; i++) {
      if constexpr (kTerms == Terms::plain) {
        sums[i] = pick(row, i, sign, sums[i]);
      } else {
        const int first = i / kSums * C, c = i % kSums;
        const std::make_signed_t<Sum> weight = pick(row, first + C - 1, sign, 0);
        if (kTerms == Terms::squared) sums[i] += c == 0 ? weight : weight * sample(row, first);
        else sums[i] += c == C - 1 ? weight : weight * sample(row, first + c);
      }
    }
  }

  // read loads those rows of a column, or zeros for negative ones. Beyond the border it takes a pixel at a
  // time, and then waits once for all the rows: the rest of the block waits with it.
  template <int N>
  __device__ static void read(Row (&rows)[N], const Plane& src, const Column<T, C>& column, const int (&ys)[N]) {
    if (column.whole) {
      UNROLL for (int i = 0; i < N; i++) rows[i] = ys[i] < 0 ? Row{} : fetch<T, 4 * C>(src, ys[i], column.from[0]);
      return;
    }
    constexpr int kPart = C * sizeof(T) % 4 ? 1 : Row::kPerWord;
    using Part = std::conditional_t<kPart == 1, T, uint32_t>;
    uint32_t parts[N][4 * C / kPart];
    UNROLL for (int i = 0; i < N; i++) {
      UNROLL for (int at = 0; at < 4 * C; at += kPart) {
        const int from = column.from[at / C];
        const Part* pixel = reinterpret_cast<const Part*>(src.at(ys[i], from * sizeof(T)));
        parts[i][at / kPart] = (ys[i] | from) < 0 ? 0 : pixel[at % C / kPart];
      }
    }
    UNROLL for (int i = 0; i < N; i++) {
      UNROLL for (int at = 0; at < 4 * C / kPart; at++) {
        if (kPart == 1) rows[i].set(at, parts[i][at]);
        else rows[i].words[at] = parts[i][at];
      }
    }
  }
};

template <class T, int C, Terms kTerms, class Sum>
struct Strip {
  using Own = Columns<T, C, kTerms>;
  using Row = typename Own::Row;
  // A step makes enough rows for a cell to have three or four sums.
  static constexpr int kSums = Own::kSums, kRows = 4 / kSums, kCell = kRows * kSums;
  using Cell = Pack<Sum, kCell>;

  const Plane &dst, &src;
  const Running& params;

  // Lanes would share banks if 32-byte cells lay side by side, so those are kept in halves, each with its kind.
  static constexpr int kParts = sizeof(Cell) == 32 ? 2 : 1, kPart = kCell / kParts;
  using Part = Pack<Sum, kPart>;

  // Shared memory has a cell for each warp, and then one for each column: all threads' first, then their second.
  __device__ static Cell& ofWarp(int i) {
    extern __shared__ Quad memory[];
    return reinterpret_cast<Cell*>(memory)[i];
  }

  // prefix returns a part of the cell that lies that many bytes from this thread's first.
  __device__ static Part& prefix(int bytes, int part) {
    return reinterpret_cast<Part*>(reinterpret_cast<char*>(&ofWarp(kWarp)) + bytes)[threadIdx.x + part * 4 * blockDim.x];
  }

  __device__ static Cell prefix(int bytes) {
    Cell v;
    UNROLL for (int i = 0; i < kParts; i++) reinterpret_cast<Part*>(&v)[i] = prefix(bytes, i);
    return v;
  }

  // sumBefore returns the sum of v over the threads before this one.
  __device__ static Cell sumBefore(const Cell& v) {
    const int lane = threadIdx.x % kWarp, warp = threadIdx.x / kWarp;
    Cell sum = v;
    UNROLL for (int distance = 1; distance < kWarp; distance *= 2) {
      UNROLL for (int i = 0; i < kCell; i++) addLaneBefore(sum[i], distance);
    }
    if (lane == kWarp - 1) ofWarp(warp) = sum;
    __syncthreads();
    const Cell earlier = lane < warp ? ofWarp(lane) : Cell{};
    UNROLL for (int i = 0; i < kCell; i++) sum[i] += sumOfLanes(earlier[i]) - v[i];
    return sum;
  }

  // publish leaves for each column the sum of those before it.
  __device__ static void publish(const typename Own::Sums (&rows)[kRows]) {
    const auto cell = [&](int pixel) {
      Cell v;
      UNROLL for (int i = 0; i < kCell; i++) v[i] = rows[i / kSums][pixel * kSums + i % kSums];
      return v;
    };
    Cell sum = sumBefore(cell(0) + cell(1) + cell(2) + cell(3));
    UNROLL for (int pixel = 0; pixel < 4; pixel++) {
      UNROLL for (int i = 0; i < kParts; i++) prefix(pixel * blockDim.x * sizeof(Part), i) = reinterpret_cast<Part*>(&sum)[i];
      sum = sum + cell(pixel);
    }
    __syncthreads();
  }

  // Pixels is a thread's results in reading order.
  using Pixels = Floats<kSums>[4 * kRows];

  // write stores this thread's pixels, which start at x, in rows from y on.
  __device__ void write(int x, int y) const {
    Pixels out;
    UNROLL for (int pixel = 0; pixel < 4; pixel++) {
      const Cell before = prefix(params.before[pixel]), after = prefix(params.after[pixel]);
      UNROLL for (int i = 0; i < kCell; i++) {
        const auto sum = [&](int at) -> Sum { return after[at] - before[at]; };
        Floats<kSums>& v = out[i / kSums * 4 + pixel];
        if constexpr (kTerms != Terms::squared) v[i % kSums] = float(sum(i)) * params.area.share;
        else if (i % 2 == 0) v = params.area.moments(sum(i), sum(i + 1));
      }
    }
    if constexpr (kTerms == Terms::weighed) fillTransparent(out, x, y), params.ends.beforeStore(out, C);
    if (kTerms == Terms::squared || dst.sample == Sample::Float32) put<float32>(out, x, y);
    else put<T>(out, x, y);
  }

  // Integers have no room for the floor of alpha, so a wholly transparent window takes the colour of its centre.
  __device__ void fillTransparent(Pixels& out, int x, int y) const {
    float least = 1;
    UNROLL for (int i = 0; i < 4 * kRows; i++) least = fminf(least, out[i][C - 1]);
    if (least > 0) return;
    Pixels centres;
    UNROLL for (int i = 0; i < 4 * kRows; i++) centres[i] = decode(fetch<T, C>(src, src.nearestHeld(y + i / 4), min(x + i % 4, src.width - 1) * C));
    Ends{true}.afterLoad(centres, C);
    UNROLL for (int i = 0; i < 4 * kRows; i++) {
      if (out[i][C - 1] == 0) out[i] = centres[i];
    }
  }

  // put stores words of up to 16 bytes, since a row's padding ends with one. A mean needs no clamping.
  template <class Out>
  __device__ void put(const Pixels& out, int x, int y) const {
    constexpr int kWord = alignof(Bits<Out, 4 * kSums>) / sizeof(Out);
    UNROLL for (int row = 0; row < kRows; row++) {
      auto* words = reinterpret_cast<Bits<Out, kWord>*>(dst.at(y + row, x * kSums * sizeof(Out)));
      UNROLL for (int at = 0; at < 4 * kSums; at += kWord) {
        Bits<Out, kWord> word;
        UNROLL for (int i = 0; i < kWord; i++) {
          const float v = out[4 * row + (at + i) / kSums][(at + i) % kSums];
          if constexpr (sizeof(Out) == 4) word.set(i, v);
          else word.set(i, __float_as_uint(v + kRounder));
        }
        if ((row == 0 || y + row < dst.hi) && (at == 0 || x * kSums + at < dst.samples())) words[at / kWord] = word;
      }
    }
  }

  __device__ typename Own::Sums& total(int chunk, int group) const {
    return reinterpret_cast<typename Own::Sums*>(params.totals.at(chunk, 0))[group];
  }

  // run makes a tile, whose height is a multiple of kRows, and of kChunk if there are totals.
  // A launch whose tiles have no width makes those totals instead.
  __device__ void run(const Tiling& tiling) const {
    const bool totalling = tiling.width == 0;
    const int left = totalling ? blockIdx.x % tiling.across * 4 * blockDim.x : tiling.x(), group = left / 4 + threadIdx.x;
    const int x = 4 * group - ((params.radiusX + 3) & ~3), top = tiling.y(), radius = params.radiusY;
    const int chunk = (top - tiling.top) / kChunk, chunks = params.totals.height && !totalling ? 2 * radius / kChunk : 0;
    const bool counts = group < params.totals.width, writes = x >= left && x < min(left + tiling.width, dst.width);
    const Column<T, C> column = pixelsAt<T, C>(src, params.border, counts ? x : 0);
    Own own{};
    _Pragma("unroll 2") for (int i = 0; counts && i < chunks; i++) own.sums = own.sums + total(chunk + i, group);

    // Steps above the tile fill the window with rows lo to hi-1, in pairs. Each step's rows are sent for a step early.
    const int lo = top - radius + chunks * kChunk, hi = totalling ? lo + kChunk : top + radius;
    const int steps = totalling ? 0 : min(tiling.height, dst.hi - top);
    // Even rows enter the window, and odd ones leave it.
    Row moving[2 * kRows] = {};
    _Pragma("unroll 1") for (int at = ((lo - hi) / (2 * kRows) - 2) * kRows; at < steps; at += kRows) {
      typename Own::Sums rows[kRows];
      UNROLL for (int i = 0; i < kRows; i++) own.add(moving[2 * i], 1), own.add(moving[2 * i + 1], at < 0 ? 1 : -1), rows[i] = own.sums;
      const int next = at + kRows, pace = next < 0 ? 2 : 1, least = next < 0 ? lo : top - radius;
      const int entering = hi + pace * next, leaving = next < 0 ? entering + 1 : least + next - 1;
      int ys[2 * kRows];
      UNROLL for (int i = 0; i < 2 * kRows; i++) ys[i] = (i % 2 ? leaving : entering) + i / 2 * pace;
      if (min(entering, leaving) < max(least, src.lo) || entering + pace * kRows > src.hi) {
        UNROLL for (int i = 0; i < 2 * kRows; i++) ys[i] = ys[i] < least ? -1 : rowAt(src, params.border, ys[i]);
      }
      Own::read(moving, src, column, ys);
      if (at < 0) continue;
      publish(rows);
      if (writes) write(x, top + at);
    }
    if (totalling && counts) total(chunk, group) = own.sums;
  }
};

// Columns of 64-bit sums need the registers of two threads.
#define RUNNING(terms, bits, T, C)                                                                             \
  KERNEL(running_##terms##bits##_##T##_##C, Running, 4096 / sizeof(Columns<T, C, Terms::terms>::Sum)) {        \
    Strip<T, C, Terms::terms, uint##bits##_t>{dst, src, params}.run(tiling);                                   \
  }
// Rarer pixels go to sliding.cu, which keeps this family small.
#define PLAIN(C) RUNNING(plain, 32, uint8, C) RUNNING(plain, 32, uint16, C) RUNNING(plain, 64, uint16, C)
#define PRODUCTS(terms, C) RUNNING(terms, 32, uint8, C) RUNNING(terms, 64, uint8, C) RUNNING(terms, 64, uint16, C)
PLAIN(1) PLAIN(3) PRODUCTS(weighed, 4) PRODUCTS(squared, 1)
RUNNING(plain, 32, uint8, 4) RUNNING(weighed, 32, uint8, 2)
