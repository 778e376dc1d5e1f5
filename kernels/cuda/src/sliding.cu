// kernels.Window and kernels.Moments at any radius, without subtraction. A pass combines windows down
// columns and writes them as rows, so that a second does the other axis and turns the image back.
//
// The windows of kRun neighbouring rows share a core, and each adds to it a suffix of the kRun rows
// above and a prefix of those below (van Herk). The core comes from totals of kRun rows, of kRun
// such totals, and so on. All lie on a grid fixed to the image, so no result depends on its band.
#include "sums.cuh"

constexpr int kRun = 16, kColumns = 32, kRuns = 4, kThreads = kColumns * kRuns, kLevels = 3, kBatch = 8;

struct Sliding {
  // The window of row y is length rows from y + shift on.
  int shift, length;
  Border border;
  // Column 0 becomes this row of dst.
  int firstRow;
  Area area;
  Ends ends;
  // Row t of totals[0] combines kRun rows from t*kRun + shift on. Each later level combines the one before.
  int levels;
  Plane totals[kLevels];
};

// An operator has a Cell, the cell that changes nothing, join, ways to load cells, and one to write a line of them.
template <class Value, int N>
struct Adding {
  using Cell = Pack<Value, N>;
  __device__ static Cell none() { return {}; }
  __device__ static Cell join(const Cell& a, const Cell& b) { return a + b; }
};

// loadAs reads pixel x of each row that is not negative.
template <class T, int C>
__device__ void loadAs(Floats<C> (&v)[kBatch], const Plane& src, int x, const int (&rows)[kBatch]) {
  Bits<T, C> bits[kBatch];
  UNROLL for (int i = 0; i < kBatch; i++) bits[i] = fetch<T, C>(src, max(rows[i], src.lo), x * C);
  UNROLL for (int i = 0; i < kBatch; i++) v[i] = decode(bits[i]);
}

template <int C>
struct Mean : Adding<float, C> {
  static constexpr int kWords = C * kRun * kRuns / 4;

  __device__ static void load(Floats<C> (&v)[kBatch], const Plane& src, int x, const int (&rows)[kBatch], Ends ends) {
    if (src.sample == Sample::Float32) loadAs<float32>(v, src, x, rows);
    else if (src.sample == Sample::Uint8) loadAs<uint8>(v, src, x, rows);
    else loadAs<uint16>(v, src, x, rows);
    ends.afterLoad(v, C);
  }

  // write stores one word of a line whose first cell is pixel x of row y.
  __device__ static void write(const Plane& dst, int x, int y, const Floats<C>* line, int word, const Sliding& params) {
    if (x * C + 4 * word >= dst.samples()) return;
    Quad v[1];
    UNROLL for (int c = 0; c < 4; c++) v[0][c] = (C == 4 ? line[word][c] : (&line[0][0])[4 * word + c]) * params.area.share;
    if (C % 2 == 0) params.ends.beforeStore(v, C);
    store(dst, y, x * C + 4 * word, v);
  }
};

// Between passes, a cell of Moments lies in a pixel of four floats.
struct Moments : Adding<uint64_t, 2> {
  static constexpr int kWords = kRun * kRuns;

  __device__ static void load(Cell (&v)[kBatch], const Plane& src, int x, const int (&rows)[kBatch], Ends) {
    if (src.sample == Sample::Float32) {
      UNROLL for (int i = 0; i < kBatch; i++) v[i] = reinterpret_cast<const Cell*>(src.at(max(rows[i], src.lo), 0))[x];
      return;
    }
    Floats<1> levels[kBatch];
    Mean<1>::load(levels, src, x, rows, {});
    UNROLL for (int i = 0; i < kBatch; i++) {
      const uint32_t level = levels[i][0];
      v[i] = {level, level * level};
    }
  }

  __device__ static void write(const Plane& dst, int x, int y, const Cell* line, int word, const Sliding& params) {
    if (x + word >= dst.width) return;
    if (dst.channels == 4) reinterpret_cast<Cell*>(dst.at(y, 0))[x + word] = line[word];
    else reinterpret_cast<Floats<2>*>(dst.at(y, 0))[x + word] = params.area.moments(line[word][0], line[word][1]);
  }
};

// Slider works down column x.
template <class Op>
struct Slider {
  using Cell = typename Op::Cell;

  const Plane& src;
  const Sliding& params;
  const int x;

  __device__ Cell& cellOf(const Plane& cells, int y) const { return reinterpret_cast<Cell*>(cells.at(y, 0))[x]; }

  // accumulate joins count rows, step apart from y on, to sum, and shows visit each partial result.
  template <class Visit>
  __device__ Cell accumulate(Cell sum, int y, int step, int count, Visit visit) const {
    _Pragma("unroll 1") for (int done = 0; done < count; done += kBatch) {
      int rows[kBatch];
      UNROLL for (int i = 0; i < kBatch; i++) rows[i] = y + min(done + i, count - 1) * step;
      if (!src.holds(rows[0]) || !src.holds(rows[kBatch - 1])) {
        UNROLL for (int i = 0; i < kBatch; i++) rows[i] = rowAt(src, params.border, rows[i]);
      }
      Cell v[kBatch];
      Op::load(v, src, x, rows, params.ends);
      UNROLL for (int i = 0; i < kBatch; i++) {
        if (done + i < count && rows[i] >= 0) sum = Op::join(sum, v[i]);
        visit(done + i, sum);
      }
    }
    return sum;
  }

  __device__ Cell rows(int y, int count) const {
    return accumulate(Op::none(), y, 1, count, [](int, const Cell&) {});
  }

  // totals joins rows lo to hi-1 of the first level, through the highest levels that fit.
  __device__ Cell totals(int lo, int hi) const {
    Cell sum = Op::none();
    _Pragma("unroll 1") for (int level = 0; level < params.levels; level++) {
      const int up = (lo + kRun - 1) / kRun, down = hi / kRun;
      const int skipped = level + 1 < params.levels && up < down ? (down - up) * kRun : 0;
      _Pragma("unroll 4") for (int t = lo; t < hi - skipped; t++) {
        sum = Op::join(sum, cellOf(params.totals[level], t < up * kRun ? t : t + skipped));
      }
      if (skipped == 0) break;
      lo = up, hi = down;
    }
    return sum;
  }

  // windows makes those of kRun rows from y on, which is a multiple of kRun.
  __device__ void windows(Cell* out, int y) const {
    const int first = y + params.shift, last = first + params.length - 1;
    // Short windows have no core in common, so each is joined by itself.
    const bool apart = params.length <= kRun;
    const int whole = params.levels ? (params.length - 1) / kRun - 1 : 0, rest = first + (whole + 1) * kRun;
    _Pragma("unroll 1") for (int i = 0; i < (apart ? kRun : 1); i++) out[i] = rows(apart ? first + i : rest, apart ? params.length : last - rest);
    if (apart) return;
    const Cell core = Op::join(out[0], totals(y / kRun + 1, y / kRun + 1 + whole));
    accumulate(core, first + kRun - 1, -1, kRun, [&](int i, const Cell& sum) { out[kRun - 1 - i] = sum; });
    accumulate(Op::none(), last, 1, kRun, [&](int i, const Cell& sum) { out[i] = Op::join(out[i], sum); });
  }
};

template <class Op>
__device__ void total(const Plane& dst, const Plane& src, const Tiling& tiling, const Sliding& params) {
  const Slider<Op> slider{src, params, tiling.x() + int(threadIdx.x)};
  if (slider.x < src.width) slider.cellOf(dst, tiling.y()) = slider.rows(tiling.y() * kRun + params.shift, kRun);
}

template <class Op>
__device__ void slide(const Plane& dst, const Plane& src, const Tiling& tiling, const Sliding& params) {
  // An odd length puts neighbouring lines in different banks.
  using Line = typename Op::Cell[kRun * kRuns + 1];
  extern __shared__ Quad memory[];
  Line* lines = reinterpret_cast<Line*>(memory);
  const int left = tiling.x(), top = tiling.y(), column = threadIdx.x % kColumns, run = threadIdx.x / kColumns * kRun;
  if (left + column < src.width && top + run - tiling.top < dst.width) {
    Slider<Op>{src, params, left + column}.windows(&lines[column][run], top + run);
  }
  __syncthreads();
  _Pragma("unroll 2") for (unsigned i = threadIdx.x; i < kColumns * Op::kWords; i += kThreads) {
    const int line = i / Op::kWords, y = params.firstRow + left + line;
    if (dst.holds(y)) Op::write(dst, top - tiling.top, y, lines[line], i % Op::kWords, params);
  }
}

#define SLIDING(name, Op)                                                                       \
  KERNEL(sliding_##name##_totals, Sliding, kThreads) { total<Op>(dst, src, tiling, params); } \
  KERNEL(sliding_##name, Sliding, kThreads) { slide<Op>(dst, src, tiling, params); }
SLIDING(mean1, Mean<1>)
SLIDING(mean2, Mean<2>)
SLIDING(mean3, Mean<3>)
SLIDING(mean4, Mean<4>)
SLIDING(moments, Moments)
