// Overlap-save convolution in three passes over large tiles: rows forward; columns forward, times the
// spectrum, and back; rows back. Each pass does little enough arithmetic to run at the speed of memory.
//
// Every transform is a forward one. The product is conjugated, so the way back yields the result's conjugate.
#include "tiled.cuh"

// A thread holds this many points of a line.
constexpr int kPoints = 32;
// The blocks for this many adjacent columns run together, so that memory is read in long runs.
constexpr int kAdjacent = 128;
// A block of columns asks for the input of the block this far ahead, which keeps memory busy while both compute.
constexpr int kAhead = 64;

extern __shared__ Complex shared[];

// prefetch brings whole 16-byte words into the L2 cache, on cards that can do so with one instruction.
__device__ void prefetch(const void* from, int bytes) {
#if __CUDA_ARCH__ >= 900
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(from), "r"(bytes));
#endif
}

// Line is one thread's part in a Stockham transform of N points. It holds points thread + j * kTeam,
// before and after. The points lie Stride apart in shared memory, with a gap after every 32.
template <int N, int Stride>
struct Line {
  static constexpr int kTeam = N / kPoints;
  int thread;
  Complex* room;

  __device__ static void sync() {
    if (Stride == 1 && kTeam <= 32) __syncwarp();
    else __syncthreads();
  }

  // stage joins transforms of Done points, Radix at a time. The twiddle of input i and frequency k is at i * Done + k.
  template <int Done, int Radix>
  __device__ __forceinline__ void stage(Complex (&v)[kPoints], const Complex* twiddles) const {
    constexpr int kEach = kPoints / Radix;
    UNROLL for (int q = 0; q < kEach; q++) {
      const Complex* column = twiddles + thread % Done + q * kTeam % Done;
      Complex part[Radix] = {v[q]};
      UNROLL for (int i = 1; i < Radix; i++) part[i] = v[q + i * kEach] * __ldg(column + i * Done);
      dft<Forward>(part);
      UNROLL for (int i = 0; i < Radix; i++) v[q + i * kEach] = part[i];
    }
  }

  // exchange passes on the results of a stage of radix 32 that joined transforms of Done points.
  template <int Done>
  __device__ __forceinline__ void exchange(Complex (&v)[kPoints]) const {
    Complex* to = room + (thread / Done * Done * 33 + thread % Done) * Stride;
    UNROLL for (int i = 0; i < kPoints; i++) to[(i * Done + i * Done / 32) * Stride] = v[i];
    sync();
    const Complex* from = room + (thread + thread / 32) * Stride;
    UNROLL for (int j = 0; j < kPoints; j++) v[j] = from[(j * kTeam + j * kTeam / 32) * Stride];
    sync();
  }

  __device__ __forceinline__ void transform(Complex (&v)[kPoints], const Complex* twiddles) const {
    dft<Forward>(v);
    exchange<1>(v);
    stage<32, (kTeam < 32 ? kTeam : 32)>(v, twiddles);
    if constexpr (kTeam > 32) {
      exchange<32>(v);
      stage<1024, kTeam / 32>(v, twiddles + 1024);
    }
  }
};

// Row is a line along a row of a plane. A pair has tiling.across blocks of them, with the channels of a row together.
template <int N>
struct Row : Line<N, 1> {
  using Line<N, 1>::kTeam;
  static constexpr int kRoom = N + N / 32;
  int firstRow, row, channel;

  __device__ Row(const Tiling& tiling, int channels) {
    const unsigned own = threadIdx.x / kTeam, first = blockIdx.x % tiling.across * (blockDim.x / kTeam);
    this->thread = threadIdx.x % kTeam, this->room = shared + own * kRoom;
    firstRow = first / channels, row = (first + own) / channels, channel = (first + own) % channels;
  }
};

// loadPlain reads a thread's points from a row's samples, and zeroes the missing ones.
template <class T>
__device__ __forceinline__ void loadPlain(Complex (&v)[kPoints], const Pair& pair, const int2 (&at)[kPoints], const T* samples) {
  UNROLL for (int j = 0; j < kPoints; j++) {
    v[j] = {float(at[j].x < 0 ? T() : __ldg(samples + at[j].x)), float(at[j].y < 0 ? T() : __ldg(samples + at[j].y))};
  }
  if constexpr (sizeof(T) == 4) {
    bool missing = false;
    UNROLL for (int j = 0; j < kPoints; j++) missing |= isMissing(v[j].x) | isMissing(v[j].y);
    if (!missing) return;
    atomicOr(&pair.marks().missing, 1);
    UNROLL for (int j = 0; j < kPoints; j++) v[j] = {isMissing(v[j].x) ? 0 : v[j].x, isMissing(v[j].y) ? 0 : v[j].y};
  }
}

// loadWeighed does so under alpha weighting. It writes to shared memory from own on, so that one short loop serves every length.
template <class T>
__device__ __noinline__ void loadWeighed(int own, int team, const int2* columns, const T* pixels, int channel, int channels, float reference, Marks* marks) {
  float greatest = 0;
  bool missing = false;
  const auto load = [&](int at) {
    const Term term = weighed(pixels + max(at, 0), channel, channels, reference);
    const float value = at < 0 || term.missing ? 0 : term.value;
    missing |= (at >= 0) & term.missing, greatest = fmaxf(greatest, value);
    return value;
  };
  constexpr int kTogether = 8;
  _Pragma("unroll 1") for (int first = 0; first < kPoints; first += kTogether) {
    int2 at[kTogether];
    UNROLL for (int j = 0; j < kTogether; j++) at[j] = __ldg(columns + (first + j) * team);
    UNROLL for (int j = 0; j < kTogether; j++) shared[own + (first + j) * team] = {load(at[j].x), load(at[j].y)};
  }
  if (missing) atomicOr(&marks->missing, 1);
  if (channel < channels - 1) return;
  // Floats that are not negative are in the order of their bits.
  const unsigned peers = __activemask(), bits = __reduce_max_sync(peers, __float_as_uint(greatest));
  if (threadIdx.x % 32 == __ffs(peers) - 1) atomicMax(reinterpret_cast<unsigned*>(&marks->greatestAlpha), bits);
}

// prefetchRow asks for about the pixels that a pair reads of row y, sooner than L1 has room to load them.
__device__ void prefetchRow(const Pair& pair, int y) {
  const Plane& src = pair.src;
  const int size = src.channels << (int(src.sample) - 1), margin = pair.params.kernel.x / 2;
  const int from = max(pair.x - margin, 0) * size & -16, to = min(pair.x + 2 * pair.params.step.x + margin, src.width) * size;
  prefetch(src.at(y, from), (to - from + 15) & -16);
}

template <int N>
__device__ void rowsForward(const Plane& src, const Tiling& tiling, const Tiled& params) {
  constexpr int kTeam = Row<N>::kTeam;
  const Pair pair(src, params, blockIdx.x / tiling.across);
  const Row<N> line(tiling, src.channels);
  if (line.firstRow >= pair.inputRows()) return;
  const bool wanted = line.row < pair.inputRows();
  const int y = wanted ? pair.sourceRow(line.row) : -1;
  if (y >= 0 && line.thread == 0 && line.channel == 0) prefetchRow(pair, y);
  const int2* columns = pair.columns + line.thread;
  Complex v[kPoints] = {};
  if (y >= 0 && params.weigh) {
    const int own = line.room - shared + line.thread;
    const float reference = pair.reference(line.channel);
    forSample(src.sample, [&](auto t) {
      loadWeighed(own, kTeam, columns, reinterpret_cast<const decltype(t)*>(src.at(y, 0)), line.channel, src.channels, reference, &pair.marks());
    });
    UNROLL for (int j = 0; j < kPoints; j++) v[j] = shared[own + j * kTeam];
  } else if (y >= 0) {
    // Loads return in order, so a look-up issued among the samples would wait for them.
    int2 at[kPoints];
    UNROLL for (int j = 0; j < kPoints; j++) at[j] = __ldg(columns + j * kTeam);
    forSample(src.sample, [&](auto t) { loadPlain(v, pair, at, reinterpret_cast<const decltype(t)*>(src.at(y, line.channel * sizeof(t)))); });
  }
  line.sync();
  line.transform(v, params.twiddlesAcross);
  if (!wanted) return;
  Complex* to = pair.line(line.channel, line.row) + line.thread;
  UNROLL for (int j = 0; j < kPoints; j++) to[j * kTeam] = v[j];
}

// Group is the columns of a plane that a block transforms. All planes take their
// turn with one part of the spectrum while it is in cache.
template <int N>
struct Group {
  static constexpr int kColumns = kThreads * kPoints / N, kTogether = kAdjacent / kColumns;
  // number counts groups from the left.
  unsigned pair, channel, number;

  __device__ Group(unsigned block, const Plane& src, const Tiled& params) {
    const unsigned planes = params.count * src.channels, plane = block / kTogether % planes;
    pair = plane / src.channels, channel = plane % src.channels, number = block / kTogether / planes * kTogether + block % kTogether;
  }
};

// prefetchColumns asks for a block's share of the rows of the columns that are adjacent to its own.
template <int N>
__device__ void prefetchColumns(unsigned block, const Plane& src, const Tiled& params) {
  constexpr int kTogether = Group<N>::kTogether, kRows = N / kTogether;
  if (block >= gridDim.x || threadIdx.x >= kRows) return;
  const Group<N> group(block, src, params);
  const Pair pair(src, params, group.pair);
  const int row = group.number % kTogether * kRows + threadIdx.x;
  if (row < pair.inputRows()) prefetch(pair.line(group.channel, row) + group.number / kTogether * kAdjacent, kAdjacent * sizeof(Complex));
}

template <int N>
__device__ void columns(const Plane& src, const Tiled& params) {
  constexpr int kTeam = N / kPoints, kColumns = Group<N>::kColumns;
  const Group<N> group(blockIdx.x, src, params);
  const Pair pair(src, params, group.pair);
  const Line<N, kColumns> line{int(threadIdx.x / kColumns), shared + threadIdx.x % kColumns};
  Complex* points = pair.line(group.channel, line.thread) + group.number * kColumns + threadIdx.x % kColumns;
  Complex* spectrum = params.spectrum + size_t(group.number) * kPoints * kThreads + threadIdx.x;
  const int stride = kTeam * params.length, inputs = pair.inputRows() - line.thread, outputs = pair.rows - line.thread;

  Complex v[kPoints];
  UNROLL for (int j = 0; j < kPoints; j++) v[j] = j * kTeam < inputs ? __ldcg(points + j * stride) : Complex{};
  prefetchColumns<N>(blockIdx.x + kAhead, src, params);
  line.transform(v, params.twiddlesDown);
  if (params.learns) {
    UNROLL for (int j = 0; j < kPoints; j++) spectrum[j * kThreads] = v[j];
    return;
  }
  UNROLL for (int j = 0; j < kPoints; j++) v[j] = conj(v[j]) * __ldcg(spectrum + j * kThreads);
  line.transform(v, params.twiddlesDown);
  UNROLL for (int j = 0; j < kPoints; j++) {
    if (j * kTeam < outputs) points[j * stride] = v[j];
  }
}

// storeRow finishes a row of the pair from its channels' lines, which lie room apart. The team of threads shares it.
template <class T, int C>
__device__ void storeRow(const Plane& dst, const Pair& pair, int row, const Complex* lines, int room, int thread, int team) {
  const Finish<C> finish(pair);
  const int step = pair.params.step.x, leftEnd = min(step, dst.width - pair.x), rightEnd = dst.width - pair.x - step;
  auto* pixels = reinterpret_cast<Bits<T, C>*>(dst.at(pair.y + row, pair.x * C * sizeof(T)));
  _Pragma("unroll 1") for (int x = thread; x < leftEnd; x += team) {
    Floats<C> left, right;
    UNROLL for (int c = 0; c < C; c++) {
      const Complex sums = lines[c * room + x] * pair.params.gain;
      left[c] = sums.x, right[c] = -sums.y;
    }
    pixels[x] = encode<T>(finish(left));
    if (x < rightEnd) pixels[x + step] = encode<T>(finish(right));
  }
}

// storeRows has the lines of each row's channels meet in shared memory, and stores the wanted rows.
template <int N>
__device__ __forceinline__ void storeRows(const Plane& dst, const Pair& pair, const Row<N>& line, const Complex (&v)[kPoints], bool wanted) {
  constexpr int kTeam = Row<N>::kTeam, kRoom = Row<N>::kRoom;
  UNROLL for (int j = 0; j < kPoints; j++) line.room[line.thread + j * kTeam] = v[j];
  if (dst.channels == 1) line.sync();
  else __syncthreads();
  if (!wanted) return;
  forSample(dst.sample, [&](auto t) {
    forChannels(dst.channels, [&](auto channels) {
      constexpr int C = decltype(channels)::value;
      storeRow<decltype(t), C>(dst, pair, line.row, line.room - line.channel * kRoom, kRoom, line.channel * kTeam + line.thread, C * kTeam);
    });
  });
}

template <int N>
__device__ void rowsInverse(const Plane& dst, const Plane& src, const Tiling& tiling, const Tiled& params) {
  constexpr int kTeam = Row<N>::kTeam;
  const Pair pair(src, params, blockIdx.x / tiling.across);
  const Row<N> line(tiling, src.channels);
  if (line.firstRow >= pair.rows) return;
  const bool wanted = line.row < pair.rows && dst.holds(pair.y + line.row);
  [[maybe_unused]] const bool mends = pair.hasMissing();
  Complex* points = pair.line(line.channel, line.row) + line.thread;
  Complex v[kPoints] = {};
  if (wanted) {
    UNROLL for (int j = 0; j < kPoints; j++) v[j] = __ldcg(points + j * kTeam);
  }
  line.transform(v, params.twiddlesAcross);
  if constexpr (N <= kMaxWholePixels) {
    if (!mends) return storeRows(dst, pair, line, v, wanted);
  }
  // mend_finish takes the sums from here.
  if (!wanted) return;
  UNROLL for (int j = 0; j < kPoints; j++) points[j * kTeam] = v[j];
}

#define COLUMNS(N) \
  KERNEL(tiled_columns_##N, Tiled, kThreads, 2) { columns<N>(src, params); }
#define PASSES(N)                                                                        \
  KERNEL(tiled_forward_##N, Tiled, kThreads, 2) { rowsForward<N>(src, tiling, params); } \
  COLUMNS(N)                                                                             \
  KERNEL(tiled_inverse_##N, Tiled, kThreads, 2) { rowsInverse<N>(dst, src, tiling, params); }

// Rows of 256 or 4096 points are hardly faster than the next longer ones.
COLUMNS(256) PASSES(512) PASSES(1024) PASSES(2048) COLUMNS(4096) PASSES(8192)
