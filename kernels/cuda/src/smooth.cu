// kernels.Separable from uint8 to uint8 with smoothing taps, as two banded matrix products on tensor cores.
//
// A block walks down a strip 16 rows at a time. It splits the rows into float16 planes in shared
// memory. Each warp multiplies 16-column blocks of them by the Toeplitz matrix of the horizontal
// taps. That product comes out laid out as an operand of the vertical one, so the window of rows
// stays in registers.
#include "rim.cuh"
#include "tensor.cuh"

constexpr int kMaxMargin = 40, kWarps = 4, kRows = 16;
// The threads that move one row to and from device memory.
constexpr int kRowThreads = 32 * kWarps / kRows;

struct Smooth {
  float taps[2][kMaxMargin + 1];
  Border border;
  Rim rim;
};

// Alpha is scaled so that opaque is a power of two, which leaves opaque colour exact. Nothing is
// centred and the floor is the least normal float16, so that every rounding error is relative:
// three of 2^-11 cannot move a flat colour by half a level, however faint it is.
constexpr float kOpaque = 128, kHalfFloor = 0x1p-14f;

// A byte under these bits is the float16 of kBias plus the byte.
constexpr uint32_t kBiasBits = 0x64646464;
constexpr float kBias = 1024;

// Smoother filters C channels with taps that reach at most Margin, a multiple of 8.
template <int C, int Margin, bool Weigh, bool Renormalize>
struct Smoother {
  // A window is kSteps blocks of 16, and a warp makes kBlocks of them side by side in each channel.
  static constexpr int kSteps = 1 + Margin / 8, kBlocks = 4 / C;
  static constexpr int kWidth = kWarps * kBlocks * 16, kSpan = kWidth + 2 * Margin;
  // A thread fetches kRuns runs of kRun pixels from its row.
  static constexpr int kRun = C < 3 ? 8 : 4, kRuns = (kSpan / kRun + kRowThreads - 1) / kRowThreads;
  // The padding puts the rows that one instruction touches in different banks.
  static constexpr int kInPitch = kSpan + 8, kOutPitch = (kWidth + 16) * C;

  using Run = Bits<uint8, kRun * C>;

  struct Tile {
    half in[C][kRows][kInPitch];
    char out[kRows][kOutPitch];
  };

  const Plane &dst, &src;
  const Border border;
  const int left;
  const int row = threadIdx.x / kRowThreads, place = threadIdx.x % kRowThreads;
  const int group = threadIdx.x % 32 / 4, member = threadIdx.x % 4, warpLeft = threadIdx.x / 32 * kBlocks * 16;

  MatrixA across[kSteps], down[kSteps];
  // window holds the left and right half of each block, filtered horizontally, oldest rows first.
  MatrixB window[kSteps][C][kBlocks][2] = {};
  // runs came from row source, which is -1 outside a constant border.
  Run runs[kRuns] = {};
  int source;

  // makeMatrices passes the taps through shared memory, since lanes can only read parameters one at a time.
  __device__ void makeMatrices(const Smooth& op, half (*taps)[64]) {
    if (const int axis = threadIdx.x / 64, i = threadIdx.x % 64; axis < 2) {
      taps[axis][i] = __float2half(i <= Margin ? op.taps[axis][i] : 0);
    }
    __syncthreads();
    const auto pair = [&](int axis, int at) { return wordOf(half2(taps[axis][abs(at)], taps[axis][abs(at + 1)])); };
    UNROLL for (int step = 0; step < kSteps; step++) {
      UNROLL for (int i = 0; i < 4; i++) {
        const int input = 16 * step + 2 * member + i / 2 * 8 - Margin;
        // Output columns are shuffled so that a lane ends with four in a row.
        across[step].pairs[i] = pair(0, input - (group / 2 * 4 + group % 2 + i % 2 * 2));
        down[step].pairs[i] = pair(1, input - (group + i % 2 * 8));
      }
    }
  }

  __device__ int runStart(int i) const { return (place + i * kRowThreads) * kRun; }
  __device__ bool inSpan(int i) const { return (i + 1) * kRowThreads * kRun <= kSpan || runStart(i) < kSpan; }
  __device__ int wholeRuns() const { return src.width & -kRun; }

  __device__ void fetchRows(int top) {
    source = borderRow(src, border, top + row);
    const Run* line = reinterpret_cast<const Run*>(src.at(source, 0)) + (left - Margin) / kRun + place;
    UNROLL for (int i = 0; i < kRuns; i++) {
      const int x = left - Margin + runStart(i);
      runs[i] = {};
      if (source >= 0 && inSpan(i) && unsigned(x) < unsigned(wholeRuns())) runs[i] = line[i * kRowThreads];
    }
  }

  // biasedPair returns channel c of pixels x and x+1.
  static __device__ half2 biasedPair(const Run& run, int x, int c) {
    // With four channels, one gathering of bytes serves two of them.
    const int odd = C == 4 ? c % 2 : 0, a = x * C + c - odd, b = a + C;
    if (a / 4 == b / 4) return pairOf(__byte_perm(run.words[a / 4], kBiasBits, 0x4040 + a % 4 + b % 4 * 0x100));
    const int select = (a % 4 + (4 + b % 4) * 0x10) * 0x101 + (C == 4 ? 0x1100 : 0);
    return pairOf(__byte_perm(__byte_perm(run.words[a / 4], run.words[b / 4], select), kBiasBits, 0x4140 + odd * 0x202));
  }

  static __device__ void unbias(half2 (&v)[C], bool inside) {
    UNROLL for (int c = 0; c < C - Weigh; c++) v[c] -= __float2half2_rn(kBias);
    if constexpr (Weigh) {
      const half2 alpha = __hfma2(v[C - 1], __float2half2_rn(kOpaque / 255), __float2half2_rn(-kBias * kOpaque / 255));
      v[C - 1] = __hmax2(alpha, __float2half2_rn(inside ? kHalfFloor : 0));
      UNROLL for (int c = 0; c < C - 1; c++) v[c] *= v[C - 1];
    }
  }

  __device__ void stageRun(Tile& tile, int i) const {
    Pack<uint32_t, kRun / 2> planes[C];
    UNROLL for (int x = 0; x < kRun; x += 2) {
      half2 v[C];
      UNROLL for (int c = 0; c < C; c++) v[c] = biasedPair(runs[i], x, c);
      unbias(v, source >= 0);
      UNROLL for (int c = 0; c < C; c++) planes[c][x / 2] = wordOf(v[c]);
    }
    UNROLL for (int c = 0; c < C; c++) reinterpret_cast<Pack<uint32_t, kRun / 2>&>(tile.in[c][row][runStart(i)]) = planes[c];
  }

  __device__ void stagePixels(Tile& tile, int lo, int hi) const {
    _Pragma("unroll 1") for (int x = lo + place; x < hi; x += kRowThreads) {
      const int from = source < 0 ? -1 : borderIndex(border, x, src.width);
      half2 v[C];
      UNROLL for (int c = 0; c < C; c++) v[c] = pairOf((kBiasBits & 0xff00) | (from < 0 ? 0 : uint8(src.at(source, from * C)[c])));
      unbias(v, from >= 0);
      UNROLL for (int c = 0; c < C; c++) tile.in[c][row][x - left + Margin] = v[c].x;
    }
  }

  // stageRows fills all of the planes, since a zero weight would not hide a stray NaN.
  __device__ void stageRows(Tile& tile) const {
    UNROLL for (int i = 0; i < kRuns; i++) {
      if (inSpan(i)) stageRun(tile, i);
    }
    if (left == 0 || left + kWidth + Margin > wholeRuns()) {
      __syncwarp();
      stagePixels(tile, left - Margin, 0);
      stagePixels(tile, wholeRuns(), min(src.width, left + kWidth) + Margin);
    }
  }

  __device__ void filterAcross(const Tile& tile, int c) {
    Product sums[kBlocks][2] = {};
    UNROLL for (int i = 0; i < kBlocks + kSteps - 1; i++) {
      MatrixB pixels[2];
      loadTransposed<kInPitch>(pixels, &tile.in[c][0][warpLeft + 16 * i]);
      UNROLL for (int block = 0; block < kBlocks; block++) {
        if (i < block || i >= block + kSteps) continue;
        UNROLL for (int h = 0; h < 2; h++) sums[block][h].add(across[i - block], pixels[h]);
      }
    }
    UNROLL for (int block = 0; block < kBlocks; block++) {
      UNROLL for (int h = 0; h < 2; h++) {
        const auto narrow = [&](const Product& p) { return wordOf(__floats2half2_rn(p.at[2 * h], p.at[2 * h + 1])); };
        UNROLL for (int step = 1; step < kSteps; step++) window[step - 1][c][block][h] = window[step][c][block][h];
        window[kSteps - 1][c][block][h] = {narrow(sums[block][0]), narrow(sums[block][1])};
      }
    }
  }

  // filterDown makes a block of the 16 rows from top on.
  template <bool OnRim>
  __device__ void filterDown(Tile& tile, int block, const Rim& rim, int top) const {
    Bits<uint8, 4 * C> out[2];
    // Read afresh, so that no register holds the gains, or the way to them, all down the strip.
    int thread = 0;
    if (OnRim) asm volatile("mov.u32 %0, %%tid.x;" : "=r"(thread));
    const int firstX = left + (thread / 32 * kBlocks + block) * 16 + thread % 4 * 4, firstY = top + thread % 32 / 4;
    UNROLL for (int h = 0; h < 2; h++) {
      Product sums[C] = {};
      UNROLL for (int step = 0; step < kSteps; step++) {
        UNROLL for (int c = 0; c < C; c++) sums[c].add(down[step], window[step][c][block][h]);
      }
      UNROLL for (int i = 0; i < 4; i++) {
        const int x = firstX + 2 * h + i % 2, y = firstY + i / 2 * 8;
        const float gain = OnRim ? rim.gain(0, x, src.width) * rim.gain(1, y, src.height) : 1;
        const float colourScale = Weigh ? reciprocal(sums[C - 1].at[i]) : gain;
        UNROLL for (int c = 0; c < C; c++) {
          const float scale = Weigh && c == C - 1 ? 255 / kOpaque * gain : colourScale;
          out[i / 2].set((2 * h + i % 2) * C + c, __float_as_uint(fmaf(sums[c].at[i], scale, kRounder)));
        }
      }
    }
    UNROLL for (int i = 0; i < 2; i++) {
      reinterpret_cast<Bits<uint8, 4 * C>&>(tile.out[group + 8 * i][(warpLeft + 16 * block + 4 * member) * C]) = out[i];
    }
  }

  __device__ void storeRows(const Tile& tile, int top) const {
    if (!dst.holds(top + row)) return;
    char* to = dst.at(top + row, left * C);
    const int bytes = min(kWidth, dst.width - left) * C;
    UNROLL for (int i = 0; i < 4 * 16 * kWarps; i += 16 * kRowThreads) {
      const int at = i + 16 * place;
      if (at < bytes) __stcs(reinterpret_cast<uint4*>(to + at), reinterpret_cast<const uint4&>(tile.out[row][at]));
    }
  }

  // run uses two tiles in turn, so that one barrier a step is enough.
  __device__ void run(const Smooth& op, int top, int bottom) {
    extern __shared__ uint4 shared[];
    Tile* tiles = reinterpret_cast<Tile*>(shared);
    fetchRows(top - Margin);
    makeMatrices(op, reinterpret_cast<half(*)[64]>(tiles[0].out));
    // y is the first row that the window yields once this step has joined it.
    int y = top - 2 * Margin, turn = 0;
    for (; y < bottom; y += kRows, turn ^= 1) {
      stageRows(tiles[turn]);
      if (y + kRows < bottom) fetchRows(y + Margin + kRows);
      __syncthreads();
      if (y > top) storeRows(tiles[turn ^ 1], y - kRows);
      UNROLL for (int c = 0; c < C; c++) filterAcross(tiles[turn], c);
      if (y < top) continue;
      if (Renormalize && (op.rim.meets(left, left + kWidth, src.width) || op.rim.meets(y, y + kRows, src.height))) {
        UNROLL for (int block = 0; block < kBlocks; block++) filterDown<true>(tiles[turn], block, op.rim, y);
      } else {
        UNROLL for (int block = 0; block < kBlocks; block++) filterDown<false>(tiles[turn], block, op.rim, y);
      }
    }
    __syncthreads();
    storeRows(tiles[turn ^ 1], y - kRows);
  }
};

// blocksFor returns how many blocks the registers of a multiprocessor can hold.
constexpr int blocksFor(int margin) { return margin <= 16 ? 4 : margin <= 24 ? 3 : 2; }

#define SMOOTH(C, Margin, Weigh, Renormalize, suffix)                                        \
  KERNEL(smooth_##C##_##Margin##suffix, Smooth, 32 * kWarps, blocksFor(Margin)) {            \
    Smoother<C, Margin, Weigh, Renormalize> smoother{dst, src, params.border, tiling.x()};   \
    smoother.run(params, tiling.y(), min(tiling.y() + tiling.height, dst.hi));               \
  }
#define SMOOTH_PIXELS(Margin, Renormalize, suffix)                                                    \
  SMOOTH(1, Margin, false, Renormalize, suffix) SMOOTH(2, Margin, false, Renormalize, suffix)         \
  SMOOTH(3, Margin, false, Renormalize, suffix) SMOOTH(4, Margin, false, Renormalize, suffix)         \
  SMOOTH(2, Margin, true, Renormalize, _weighed##suffix) SMOOTH(4, Margin, true, Renormalize, _weighed##suffix)
#define SMOOTH_MARGIN(Margin) SMOOTH_PIXELS(Margin, false, )
SMOOTH_MARGIN(8) SMOOTH_MARGIN(16) SMOOTH_MARGIN(24) SMOOTH_MARGIN(32) SMOOTH_MARGIN(40)
// The rim's code costs registers that the other borders cannot spare. Fewer margins keep the fatbin small.
SMOOTH_PIXELS(16, true, _rim) SMOOTH_PIXELS(24, true, _rim) SMOOTH_PIXELS(40, true, _rim)
