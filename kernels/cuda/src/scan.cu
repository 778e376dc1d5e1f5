// kernels.Scan, in one pass along columns or rows.
#include "lookback.cuh"

// Order makes two operators on unsigned integers and floats stand for all. Flipping some bits of each
// sample on the way in and out turns a minimum into a maximum, and a signed integer into an unsigned one.
struct Order {
  uint64 flip;
  bool backwards;

  template <class T>
  __device__ T flipped(T v) const {
    if constexpr (std::is_same_v<T, float>) return __uint_as_float(__float_as_uint(v) ^ uint32(flip));
    else if constexpr (std::is_same_v<T, double>) return __longlong_as_double(__double_as_longlong(v) ^ flip);
    else return v ^ T(flip);
  }
  __device__ int place(int i, int n) const { return backwards ? n - 1 - i : i; }
};

template <class Op, class T>
__device__ T keyed(const Order& order, T v) {
  return std::is_same_v<Op, Sum<T>> ? v : order.flipped(v);
}

struct ColumnScan {
  Columns columns;
  Order order;
  // Unless ahead is 0, a block has the cache fetch the tile that many after its own, so that memory works while it waits.
  int ahead;
};

constexpr int kStripRows = 8;

template <class T, int N>
__device__ Pack<T, N> loadOnce(const char* from) {
  if constexpr (sizeof(T) * N == 16) {
    const uint4 bits = __ldcs(reinterpret_cast<const uint4*>(from));
    return reinterpret_cast<const Pack<T, N>&>(bits);
  } else {
    return *reinterpret_cast<const Pack<T, N>*>(from);
  }
}

// scanColumns holds a strip in registers while it learns what lies above. dst may be src.
template <class In, class Op>
__device__ void scanColumns(const Plane& dst, const Plane& src, const ColumnScan& params) {
  using T = typename Op::Value;
  constexpr int N = 16 / sizeof(T);
  const Order& order = params.order;
  const auto eachRow = [&](const Strip& strip, auto use) {
    const int sample = strip.x() * N, top = strip.y() * kStripRows, rows = sample < src.samples() ? src.height - top : 0;
    UNROLL for (int r = 0; r < kStripRows; r++) use(r, r < rows, order.place(top + r, src.height), sample);
  };
  const unsigned ticket = params.columns.ledger.ticket();
  const Strip strip(params.columns, ticket);

  Pack<In, N> held[kStripRows] = {};
  eachRow(strip, [&](int r, bool inside, int y, int sample) {
    if (inside) held[r] = loadOnce<In, N>(src.at(y, sample * sizeof(In)));
  });
  Pack<T, N> run;
  const auto take = [&](int r) { UNROLL for (int i = 0; i < N; i++) run[i] = Op::of(run[i], keyed<Op, T>(order, held[r][i])); };
  UNROLL for (int i = 0; i < N; i++) run[i] = Op::none();
  UNROLL for (int r = 0; r < kStripRows; r++) take(r);

  if (params.ahead) {
    eachRow(Strip(params.columns, ticket + params.ahead), [&](int, bool inside, int y, int sample) {
      if (inside) asm volatile("prefetch.global.L2 [%0];" ::"l"(src.at(y, sample * sizeof(In))));
    });
  }
  run = strip.above<Op, true>(run);
  eachRow(strip, [&](int r, bool inside, int y, int sample) {
    take(r);
    Pack<T, N> out;
    UNROLL for (int i = 0; i < N; i++) out[i] = keyed<Op>(order, run[i]);
    if (inside && dst.holds(y)) storeOnce(dst.at(y, sample * sizeof(T)), out);
  });
}

// RowScan gives a warp a piece of kPiece pixels, in one channel. A row has that many pieces of 1<<shift
// pixels; where that is less than kPiece there is one, and a warp takes several rows.
struct RowScan {
  Ledger ledger;
  int pieces, shift;
  Order order;
};

constexpr int kRowThreads = 256, kRun = 16, kPiece = 32 * kRun;

// scanRows scans along the rows that dst holds. A piece passes through shared memory, so that a warp
// moves neighbouring pixels but each lane scans a run of them. dst may be src.
template <class In, class Op>
__device__ void scanRows(const Plane& dst, const Plane& src, const RowScan& params) {
  using T = typename Op::Value;
  const Order& order = params.order;
  const unsigned warp = (params.pieces > 1 ? params.ledger.ticket() : blockIdx.x) * (kRowThreads / 32) + threadIdx.x / 32;
  const int channel = warp % src.channels, piece = warp / src.channels % params.pieces, lane = threadIdx.x % 32;
  const int top = dst.lo + warp / src.channels / params.pieces * (kPiece >> params.shift);
  if (top >= dst.hi) return;
  extern __shared__ Quad memory[];
  const auto runs = reinterpret_cast<T(*)[kRun + 1]>(memory + 1) + (threadIdx.x - lane);
  const auto eachPixel = [&](int first, int count, auto use) {
    UNROLL for (int k = 0; k < count; k++) {
      const int i = 32 * (first + k) + lane, x = piece * kPiece + (i & ((1 << params.shift) - 1)), y = top + (i >> params.shift);
      use(k, runs[2 * (first + k) + lane / kRun][lane % kRun], x < src.width && y < dst.hi, y, order.place(x, src.width) * src.channels + channel);
    }
  };

  constexpr int kBatch = 8;
  _Pragma("unroll 1") for (int first = 0; first < kRun; first += kBatch) {
    In held[kBatch] = {};
    eachPixel(first, kBatch, [&](int k, T&, bool inside, int y, int sample) {
      if (inside) held[k] = *reinterpret_cast<const In*>(src.at(y, sample * sizeof(In)));
    });
    eachPixel(first, kBatch, [&](int k, T& slot, bool, int, int) { slot = keyed<Op, T>(order, held[k]); });
  }
  __syncwarp();
  T run = Op::none();
  _Pragma("unroll 2") for (int i = 0; i < kRun; i++) run = Op::of(run, runs[lane][i]);
  const int team = (1 << params.shift) / kRun;
  run = scanWarp<Op>(run, 1, team);
  const Chain<Op> chain{params.ledger, warp - piece * src.channels, unsigned(src.channels), unsigned(params.pieces)};
  const T inPiece = laneBefore<Op>(run, 1, team);
  run = Op::of(chain.lookBack(piece, __shfl_sync(kWholeWarp, run, 31)), inPiece);
  _Pragma("unroll 2") for (int i = 0; i < kRun; i++) runs[lane][i] = run = Op::of(run, runs[lane][i]);
  __syncwarp();
  _Pragma("unroll 1") for (int first = 0; first < kRun; first += 2) {
    eachPixel(first, 2, [&](int, T& slot, bool inside, int y, int sample) {
      if (inside) *reinterpret_cast<T*>(dst.at(y, sample * sizeof(T))) = keyed<Op>(order, slot);
    });
  }
}

#define SCANS(name, Op, In, T)                                                                                    \
  KERNEL(scan_columns_##name##_##In, ColumnScan, kColumnThreads, 2) { scanColumns<In, Op<T>>(dst, src, params); } \
  KERNEL(scan_rows_##name##_##In, RowScan, kRowThreads, 6) { scanRows<In, Op<T>>(dst, src, params); }
#define OPERATORS(In, T) SCANS(sum, Sum, In, T) SCANS(highest, Highest, In, T)

OPERATORS(uint8, uint32)
OPERATORS(uint16, uint32)
OPERATORS(uint32, uint32)
OPERATORS(uint64, uint64)
OPERATORS(float32, float32)
OPERATORS(float64, float64)
