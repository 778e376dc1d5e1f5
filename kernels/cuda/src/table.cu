// kernels.Table: a column scan whose rows are summed as they are loaded. A warp sums along a segment of
// a row, and looks back along that row for the sum of the segments to its left.
#include <cuda_pipeline_primitives.h>

#include "lookback.cuh"

struct Table {
  Columns columns;
  // The ledger's nodes from rowNodes on chain the segments of each row and channel.
  unsigned rowNodes;
  int segments;
  bool squared;
};

template <class T>
__device__ T term(T v, bool squared) {
  return v * (squared ? v : 1);
}

// Terms is N samples, or their squares, to be summed in Part.
template <class In, class Part, int N>
struct Terms {
  Pack<Part, N> terms;

  __device__ Terms(const Pack<In, N> samples, bool squared) {
    UNROLL for (int i = 0; i < N; i++) terms[i] = term<Part>(samples[i], squared);
  }
  // add returns sum plus terms first, first+step and so on, before end.
  __device__ Part add(Part sum, int first, int step, int end) const {
    UNROLL for (int i = first; i < end; i += step) sum += terms[i];
    return sum;
  }
};

// Bytes stay in one word, where one instruction multiplies and sums them.
template <int N>
struct Terms<uint8, uint32, N> {
  uint32 bytes, factors;

  __device__ Terms(const Pack<uint8, N>& samples, bool squared) {
    if constexpr (N == 3) bytes = samples[0] | samples[1] << 8 | samples[2] << 16;
    else bytes = reinterpret_cast<const std::conditional_t<N == 2, uint16, uint32>&>(samples);
    factors = squared ? bytes : 0x01010101;
  }
  __device__ uint32 add(uint32 sum, int first, int step, int end) const {
    uint32 mask = 0;
    UNROLL for (int i = first; i < end; i += step) mask |= 0xffu << 8 * i;
    return mask ? __dp4a(bytes, factors & mask, sum) : sum;
  }
};

// Summing is a thread's work on a table of T from C channels of In. A warp keeps its input in shared
// memory, and sums it along rows and down columns before it walks down to store the table.
template <class In, class T, int C>
class Summing {
  // A lane has N samples, which are whole pixels, and a segment is those of a warp.
  static constexpr int N = 16 / sizeof(T) % C ? C : 16 / sizeof(T);
  // Only gray bytes are cheap enough for a loop's own instructions to matter.
  static constexpr int kUnroll = sizeof(In) * C == 1 ? 4 : 1;
  // Part holds any sum within a warp's strips.
  using Part = std::conditional_t<sizeof(In) == 1, uint32, T>;
  using Row = Terms<In, Part, N>;
  using Segment = Pack<In, N>[32];

  const Plane &dst, &src;
  const Table& table;
  const Strip strip;
  const int segment = strip.x() / 32, top = strip.y() * table.columns.rows, lane = threadIdx.x % 32;
  const int rows = segment < table.segments && top < dst.height ? min(table.columns.rows, dst.height - top) : 0;
  const int warp = threadIdx.x / 32, warps = kColumnThreads / 32;
  // What held has for pixels outside the input reaches only sums outside the table.
  Segment* const held = reinterpret_cast<Segment*>(strip.spare<Pack<T, N>>()) + warp * table.columns.rows;
  // lefts has the sum of each row of the segment, and later that of the segments to its left.
  Pack<T, C>* const lefts = reinterpret_cast<Pack<T, C>*>(held + (warps - warp) * table.columns.rows) + warp * table.columns.rows;

 public:
  __device__ Summing(const Plane& dst, const Plane& src, const Table& table)
      : dst(dst), src(src), table(table), strip(table.columns, table.columns.ledger.ticket()) {}

  __device__ void run() const {
    load();
    sumRows();
    lookLeft();
    Pack<T, N> run = strip.above<Sum<T>, false>(total());
    const int sample = strip.x() * N, first = sample < dst.samples() ? dst.lo - top : rows, end = min(rows, dst.hi - top);
    char* to = dst.at(top, sample * sizeof(T));
    _Pragma("unroll kUnroll") for (int r = 0; r < end; r++, to += dst.pitch) {
      if (r >= first) storeOnce(to, run);
      addRow(run, Row(held[r][lane], table.squared), lefts[r]);
    }
  }

 private:
  __device__ void load() const {
    constexpr int kWords = sizeof(Segment) / 16;
    _Pragma("unroll 1") for (unsigned i = lane; i < rows * kWords; i += 32) {
      const int y = top + i / kWords, byte = (segment * kWords + i % kWords) * 16;
      if (y < src.height && byte < src.samples() * int(sizeof(In))) {
        __pipeline_memcpy_async(reinterpret_cast<uint4*>(held) + i, src.at(y, byte), 16);
      }
    }
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncwarp();
  }

  // sumRows gives each row a lane. They start at different places, to keep to different banks.
  __device__ void sumRows() const {
    if (lane < rows) {
      Pack<Part, C> parts = {};
      _Pragma("unroll kUnroll") for (unsigned i = lane; i < lane + 32; i++) {
        const Row row(held[lane][i % 32], table.squared);
        UNROLL for (int c = 0; c < C; c++) parts[c] = row.add(parts[c], c, C, N);
      }
      UNROLL for (int c = 0; c < C; c++) lefts[lane][c] = parts[c];
    }
    __syncwarp();
  }

  // lookLeft has a lane look back along each row and channel.
  __device__ void lookLeft() const {
    _Pragma("unroll 1") for (int i = lane; i < rows * C; i += 32) {
      const Chain<Sum<T>> chain{table.columns.ledger, table.rowNodes + top * C + i, unsigned(dst.height * C), unsigned(table.segments)};
      T& left = reinterpret_cast<T*>(lefts)[i];
      left = chain.lookBack(segment, left);
    }
    __syncwarp();
  }

  // total returns the sum of the strip's row sums, which is the row sum of its column sums.
  __device__ Pack<T, N> total() const {
    Pack<Part, N> columns = {};
    Pack<T, C> left = {};
    _Pragma("unroll kUnroll") for (int r = 0; r < rows; r++) {
      const Row row(held[r][lane], table.squared);
      UNROLL for (int i = 0; i < N; i++) columns[i] = row.add(columns[i], i, 1, i + 1);
      UNROLL for (int c = 0; c < C; c++) left[c] += lefts[r][c];
    }
    Pack<T, N> sums = {};
    addRow(sums, Terms<Part, Part, N>(columns, false), left);
    return sums;
  }

  // addRow adds to each sample of run all that lies to its left in a row.
  template <class AnyRow>
  __device__ static void addRow(Pack<T, N>& run, const AnyRow& row, const Pack<T, C> left) {
    UNROLL for (int c = 0; c < C; c++) {
      const Part own = row.add(0, c, C, N), through = scanWarp<Sum<Part>>(own);
      const Part before = std::is_integral_v<Part> ? through - own : laneBefore<Sum<Part>>(through);
      UNROLL for (int i = c; i < N; i += C) run[i] += left[c] + row.add(before, c, C, i);
    }
  }
};

// Rims makes the image whose column sums are a tilted table. A triangle is the one above it and a rim: a
// ray up and left from pixel (X-1, Y-1), and one up and right from (X, Y-2). Nothing is subtracted.
struct Rims {
  Ledger ledger;
  // across is the number of warps that cover 32 rows. slope is 1 to store the first rays, and then -1 to add the second.
  int across, slope;
  bool squared;
};

constexpr int kRimThreads = 256;

// sumRays scans along diagonals. A lane takes 32 rows of one, so the warp that it follows is as many places
// to one side as there are channels.
template <class In, class T>
__device__ void sumRays(const Plane& dst, const Plane& src, const Rims& rims) {
  constexpr int kBatch = 4;
  const bool falling = rims.slope > 0;
  const unsigned thread = rims.ledger.ticket() * kRimThreads + threadIdx.x;
  const int band = thread / 32 / rims.across, place = thread / 32 % rims.across, channels = dst.channels, step = rims.slope * channels;
  if (32 * band >= dst.hi) return;
  const int origin = 32 * (falling ? place - channels : place) + threadIdx.x % 32;
  const auto pixel = [&](int r) {
    const unsigned sample = origin + r * step - (falling ? channels : 0), y = 32 * band + r - (falling ? 1 : 2);
    return sample < src.samples() && y < src.height ? *reinterpret_cast<const In*>(src.at(y, sample * sizeof(In))) : In(0);
  };
  T sum = 0;
  _Pragma("unroll 4") for (int r = 0; r < 32; r++) sum += term<T>(pixel(r), rims.squared);
  const unsigned tile = min(band, (falling ? place : rims.across - 1 - place) / channels), stride = 32 * (rims.across + step);
  sum = Chain<Sum<T>>{rims.ledger, thread - tile * stride, stride, ~0u}.lookBack(tile, sum);

  _Pragma("unroll 1") for (int first = 0; first < 32; first += kBatch) {
    In pixels[kBatch];
    T *rim[kBatch], earlier[kBatch];
    UNROLL for (int k = 0; k < kBatch; k++) {
      const unsigned sample = origin + (first + k) * step, y = 32 * band + first + k;
      rim[k] = sample < dst.samples() && dst.holds(y) ? reinterpret_cast<T*>(dst.at(y, sample * sizeof(T))) : nullptr;
      pixels[k] = pixel(first + k), earlier[k] = rim[k] && !falling ? *rim[k] : 0;
    }
    UNROLL for (int k = 0; k < kBatch; k++) {
      sum += term<T>(pixels[k], rims.squared);
      if (rim[k]) *rim[k] = earlier[k] + sum;
    }
  }
}

#define UPRIGHT(In, T, C) \
  KERNEL(table_scan_##In##_##T##_##C, Table, kColumnThreads, 2) { Summing<In, T, C>(dst, src, params).run(); }
#define TABLES(In, T)                                                     \
  UPRIGHT(In, T, 1) UPRIGHT(In, T, 2) UPRIGHT(In, T, 3) UPRIGHT(In, T, 4) \
  KERNEL(table_rims_##In##_##T, Rims, kRimThreads, 4) { sumRays<In, T>(dst, src, params); }

TABLES(uint8, uint32)
TABLES(uint8, uint64)
TABLES(uint16, uint32)
TABLES(uint16, uint64)
TABLES(uint64, uint64)
TABLES(float32, float64)
TABLES(float64, float64)
