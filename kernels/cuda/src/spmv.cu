// Sparse matrix times image: plain CSR, adaptive CSR, and rows that share patterns.
// The order of a row's sum depends on the matrix alone, so results repeat bit for bit.
#include "pixel.cuh"

constexpr int kThreads = 256;

// Sum adds any number of terms with the error of a few: each part's rounding is carried into the next.
template <int C>
struct Sum {
  // kPart is the most terms that part should take between flushes.
  static constexpr int kPart = 32;
  Floats<C> part = {}, total = {};

  __device__ void flush() {
    UNROLL for (int c = 0; c < C; c++) {
      const float next = total[c] + part[c];
      part[c] = isfinite(next) ? part[c] - (next - total[c]) : 0;
      total[c] = next;
    }
  }
};

template <int C>
__device__ void add(Floats<C>& sum, const Floats<C>& v) {
  UNROLL for (int c = 0; c < C; c++) sum[c] += v[c];
}

// addUp gives each thread the sum over its team, a power of two of neighbouring lanes. The whole warp calls it.
template <int C>
__device__ void addUp(Floats<C>& sum, int team) {
#pragma unroll 1
  for (int lanes = team / 2; lanes > 0; lanes /= 2) {
    UNROLL for (int c = 0; c < C; c++) sum[c] += __shfl_xor_sync(~0u, sum[c], lanes);
  }
}

template <class T, int C>
__device__ Floats<C> weighed(const Bits<T, C>& bits, Ends ends) {
  Floats<C> v[1] = {decode(bits)};
  ends.afterLoad(v, C);
  return v[0];
}

// finish stores the sums of a column of pixels.
template <int C, int Pixels>
__device__ void finish(const Plane& dst, int x, int y, const Floats<C> (&sums)[Pixels], Ends ends) {
  Floats<C> pixels[Pixels];
  UNROLL for (int i = 0; i < Pixels; i++) {
    Floats<C> v[1] = {sums[i]};
    // An empty row has no alpha to divide by.
    if (v[0][C - 1] != 0) ends.beforeStore(v, C);
    pixels[i] = v[0];
  }
  store(dst, y, x * C, pixels);
}

// Task is the work of one block in adaptive CSR.
struct alignas(16) Task {
  enum Kind : int {
    Stream,  // several rows, whose products fit in shared memory
    Row,     // one row
    Part,    // part of a row, which goes to partials[slot]
    Join,    // one row, from count partials that start at slot
  };
  int x, y, rows;
  Kind kind;
  int first, count, slot;
};

// Written is a kernels.Strip whose first line is top.
struct Written {
  const int* starts;
  const float* weights;
  const void* columns;
  const Task* tasks;
  Quad* partials;
  int top, shift;
  // team is the number of threads that share a row in plain CSR.
  int team;
  Ends ends;

  __device__ const int* start(int width, int x, int y) const { return starts + size_t(y - top) * (width + 1) + x; }
};

template <class T, int C>
__device__ void plain(const Plane& dst, const Plane& src, const Tiling& tiling, const Written& m) {
  const unsigned lane = threadIdx.x & (m.team - 1), x = tiling.x() + (threadIdx.x >> (__ffs(m.team) - 1)), y = tiling.y();
  const int* start = m.start(dst.width, x, y);
  const unsigned first = x < dst.width ? start[0] : 0, end = x < dst.width ? start[1] : 0;
  Sum<C> sum;
  for (unsigned k = first + lane; k < end; sum.flush()) {
#pragma unroll 4
    for (const unsigned stop = min(end, k + sum.kPart * m.team); k < stop; k += m.team) {
      const unsigned column = __ldg(static_cast<const unsigned*>(m.columns) + k);
      addScaled(sum.part, __ldg(m.weights + k), weighed(fetch<T, C>(src, column >> m.shift, (column & ~(~0u << m.shift)) * C), m.ends));
    }
  }
  addUp(sum.total, m.team);
  if (lane == 0 && x < dst.width) finish<C, 1>(dst, x, y, {sum.total}, m.ends);
}

// A block stages kThreads * kDepth products. The rest are the constants of narrow columns in package kernels.
constexpr int kDepth = 10, kSegment = 256, kNearX = 384, kNearY = 31, kNearShift = 10;

// multiply gives thread t the products of the task's entries done+t, done+t+kThreads and so on, or 0
// for those that it lacks. All loads of one kind start before any is used, which keeps memory busy.
template <class T, int C, class Column, int Depth>
__device__ void multiply(Floats<C> (&products)[Depth], const Plane& src, const Written& m, const Task& task, int done) {
  constexpr bool narrow = sizeof(Column) == 2;
  const int shift = narrow ? kNearShift : m.shift, left = narrow ? (task.x & -kSegment) - kNearX : 0, top = narrow ? task.y - kNearY : 0;
  const int mine = done + threadIdx.x;
  const ptrdiff_t first = ptrdiff_t(task.first) + mine;
  const auto has = [&](int i) { return unsigned(mine + i * kThreads) < unsigned(task.count); };
  unsigned columns[Depth];
  float weights[Depth];
  Bits<T, C> pixels[Depth];
  UNROLL for (int i = 0; i < Depth; i++) {
    columns[i] = has(i) ? __ldcs(static_cast<const Column*>(m.columns) + first + i * kThreads) : 0;
  }
  UNROLL for (int i = 0; i < Depth; i++) weights[i] = has(i) ? __ldcs(m.weights + first + i * kThreads) : 0;
  UNROLL for (int i = 0; i < Depth; i++) {
    const int x = left + (columns[i] & ~(~0u << shift)), y = top + (columns[i] >> shift);
    const auto* pixel = reinterpret_cast<const Bits<T, C>*>(src.at(y, x * C * sizeof(T)));
    pixels[i] = {};
    if (has(i)) pixels[i] = *pixel;
  }
  UNROLL for (int i = 0; i < Depth; i++) {
    products[i] = weighed(pixels[i], m.ends);
    UNROLL for (int c = 0; c < C; c++) products[i][c] *= weights[i];
  }
}

template <int C>
__device__ Floats<C> sumEvery(const Floats<C>* products, int first, int end, int step) {
  Floats<C> sum = {};
#pragma unroll 1
  for (int k = first; k < end; k += 4 * step) {
    UNROLL for (int i = 0; i < 4; i++) {
      if (k + i * step < end) add(sum, products[k + i * step]);
    }
  }
  return sum;
}

// sumRows gives each team the sum of its own span of products. The whole warp takes on one that is too long for a team.
template <int C>
__device__ Floats<C> sumRows(const Floats<C>* products, int first, int end, int team) {
  const int lane = threadIdx.x % 32, member = lane & (team - 1);
  const bool large = end - first > Sum<C>::kPart * team;
  Floats<C> sum = sumEvery(products, first + member, large ? first : end, team);
  addUp(sum, team);
  for (unsigned waiting = __ballot_sync(~0u, large && member == 0); waiting != 0; waiting &= waiting - 1) {
    const int owner = __ffs(waiting) - 1;
    Floats<C> whole = sumEvery(products, __shfl_sync(~0u, first, owner) + lane, __shfl_sync(~0u, end, owner), 32);
    addUp(whole, 32);
    if (lane == owner) sum = whole;
  }
  return sum;
}

template <class T, int C, class Column>
__device__ void adaptive(const Plane& dst, const Plane& src, const Written& m) {
  extern __shared__ Quad memory[];
  Floats<C>* const staged = reinterpret_cast<Floats<C>*>(memory);
  const Task task = m.tasks[blockIdx.x];
  // The most threads, up to a warp, that each row can have.
  const int teamBits = min(__clz(task.rows - 1) - __clz(kThreads - 1), 5), row = threadIdx.x >> teamBits;
  // Starting this many entries early puts each warp's loads on whole cache lines. It changes no sum.
  const int early = task.first % 32;
  int first = 0, end = row == 0 ? kThreads : 0;
  if (task.kind == Task::Stream) {
    Floats<C> products[kDepth];
    if (row < task.rows) {
      const int* start = m.start(dst.width, task.x + row, task.y);
      first = start[0] - task.first + early, end = start[1] - task.first + early;
    }
    multiply<T, C, Column>(products, src, m, task, -early);
    UNROLL for (int i = 0; i < kDepth; i++) staged[threadIdx.x + i * kThreads] = products[i];
  } else if (task.kind == Task::Join) {
    Sum<C> sum;
#pragma unroll 1
    for (int k = threadIdx.x; k < task.count; k += kThreads, sum.flush()) {
      UNROLL for (int c = 0; c < C; c++) sum.part[c] += m.partials[task.slot + k][c];
    }
    staged[threadIdx.x] = sum.total;
  } else {
    Floats<C> sum = {}, products[kDepth / 2];
#pragma unroll 1
    for (int done = -early; done < task.count; done += kThreads * kDepth / 2) {
      multiply<T, C, Column>(products, src, m, task, done);
      UNROLL for (const Floats<C>& product : products) add(sum, product);
    }
    staged[(threadIdx.x - early) % kThreads] = sum;
  }
  __syncthreads();
  const Floats<C> sum = sumRows(staged, first, end, 1 << teamBits);
  if (row >= task.rows || threadIdx.x != row << teamBits) return;
  if (task.kind == Task::Part) {
    UNROLL for (int c = 0; c < C; c++) m.partials[task.slot][c] = sum[c];
  } else {
    finish<C, 1>(dst, task.x + row, task.y, {sum}, m.ends);
  }
}

struct alignas(8) Tap {
  short dx, dy;
  float weight;
};

struct alignas(16) Pattern {
  int first, count, reachX, reachY;
};

// Shared is a kernels.Strip of pattern numbers. Line y's start at numbers[lines[y - top] * width].
struct Shared {
  const int* lines;
  const uint16_t* numbers;
  const Pattern* patterns;
  const Tap* taps;
  int top;
  Border border;
  Ends ends;
};

// A thread makes kLines pixels of one column, which read each tap once if they have the same pattern.
constexpr int kLines = 4, kTileWidth = 64;

// sumTaps sums one pattern for several pixels. pixel(tap, i) is what the tap reads for the ith.
template <int Unroll, int C, int Pixels, class F>
__device__ void sumTaps(Floats<C> (&totals)[Pixels], const Tap* taps, int count, F pixel) {
  Sum<C> sums[Pixels];
  for (int k = 0; k < count;) {
#pragma unroll Unroll
    for (const int stop = min(count, k + 2 * Sum<C>::kPart); k < stop; k++) {
      const Tap tap = taps[k];
      UNROLL for (int i = 0; i < Pixels; i++) addScaled(sums[i].part, tap.weight, pixel(tap, i));
    }
    UNROLL for (int i = 0; i < Pixels; i++) sums[i].flush();
  }
  UNROLL for (int i = 0; i < Pixels; i++) totals[i] = sums[i].total;
}

template <class T, int C>
__device__ void shared(const Plane& dst, const Plane& src, const Tiling& tiling, const Shared& m) {
  const int x = min(tiling.x() + int(threadIdx.x % kTileWidth), dst.width), top = tiling.y() + threadIdx.x / kTileWidth * kLines;
  if (x == dst.width) return;
  const auto number = [&](int y) { return m.numbers[size_t(m.lines[dst.nearestHeld(y) - m.top]) * dst.width + x]; };
  const auto inside = [&](const Pattern& p, int y, int lines) {
    return x >= p.reachX && x + p.reachX < src.width && y >= p.reachY && y + lines + p.reachY <= src.height;
  };
  const auto direct = [&](int y) {
    return [&, y](Tap tap, int i) { return weighed(fetch<T, C>(src, y + i + tap.dy, (x + tap.dx) * C), m.ends); };
  };

  const int common = number(top);
  bool together = dst.holds(top) && dst.holds(top + kLines - 1);
  UNROLL for (int i = 1; i < kLines; i++) together &= number(top + i) == common;
  const Pattern p = m.patterns[common];
  // Both ways give the same bits. A warp takes only one, since it would otherwise take them in turn.
  if (__all_sync(__activemask(), together && inside(p, top, kLines))) {
    Floats<C> totals[kLines];
    sumTaps<C == 1 ? 3 : 1>(totals, m.taps + p.first, p.count, direct(top));
    finish(dst, x, top, totals, m.ends);
    return;
  }
#pragma unroll 1
  for (int y = max(top, dst.lo); y < min(top + kLines, dst.hi); y++) {
    const Pattern p = m.patterns[number(y)];
    Floats<C> total[1];
    if (__all_sync(__activemask(), inside(p, y, 1))) {
      sumTaps<4>(total, m.taps + p.first, p.count, direct(y));
    } else {
      sumTaps<1>(total, m.taps + p.first, p.count, [&](Tap tap, int) {
        const int i = borderIndex(m.border, x + tap.dx, src.width), j = borderIndex(m.border, y + tap.dy, src.height);
        return (i | j) < 0 ? Floats<C>{} : weighed(fetch<T, C>(src, j, i * C), m.ends);
      });
    }
    finish(dst, x, y, total, m.ends);
  }
}

#define SPMV(T, C)                                                                                                \
  KERNEL(spmv_plain_##T##_##C, Written, kThreads) { plain<T, C>(dst, src, tiling, params); }                      \
  KERNEL(spmv_wide_##T##_##C, Written, kThreads, C == 1 ? 6 : 3) { adaptive<T, C, uint32_t>(dst, src, params); }   \
  KERNEL(spmv_narrow_##T##_##C, Written, kThreads, C == 1 ? 6 : 3) { adaptive<T, C, uint16_t>(dst, src, params); } \
  KERNEL(spmv_shared_##T##_##C, Shared, kThreads) { shared<T, C>(dst, src, tiling, params); }
FOR_PIXELS(SPMV)
