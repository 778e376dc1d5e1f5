// kernels.Rank of any window, by sliding histograms of 256 levels.
//
// A job is one channel of one tile, with its margins. Bytes are their own levels. Wider samples are sorted,
// and each 256th of that list is a level: the histogram finds the level, and a walk through it the sample.
#include "key.cuh"
#include "pixel.cuh"

constexpr int kLevels = 256, kWarp = 32, kThreads = 256;
constexpr unsigned kAllLanes = ~0u;

struct alignas(8) Entry {
  unsigned key;
  // place is the row in the high half and the column in the low, within the job.
  unsigned place;
};

struct Ranking {
  // A job's memory starts with its sorted entries. Its levels and its picks lie at these offsets.
  char* memory;
  int jobBytes, levelsAt, picksAt, levelPitch;
  // columns and rows include the margins.
  int columns, rows;
  int radiusX, radiusY, index;
  Border border;
  int firstJob, jobs;
  // run is the rows that a thread slides over, and counterBits the width of a histogram's counts.
  int run, counterBits;
  // staged says that the sort's two lists fit in shared memory.
  int staged;

  __device__ unsigned entries() const { return columns * rows; }
  __device__ unsigned levelEntries() const { return (entries() + kLevels - 1) / kLevels; }
};

struct Job {
  int channel, left, top;
  Entry* sorted;
  uint8* levels;
  // picks holds, for each output, its level in the low byte and its rank within that level above.
  unsigned* picks;

  __device__ Job(const Plane& src, const Tiling& tiling, const Ranking& op, int number) {
    const int colours = src.channels - (src.alpha != 0), tile = (op.firstJob + number) / colours;
    channel = (op.firstJob + number) % colours;
    left = tile % tiling.across * tiling.width, top = tiling.top + tile / tiling.across * tiling.height;
    char* memory = op.memory + size_t(number) * op.jobBytes;
    __builtin_assume(__isGlobal(memory));
    sorted = reinterpret_cast<Entry*>(memory);
    levels = reinterpret_cast<uint8*>(memory + op.levelsAt);
    picks = reinterpret_cast<unsigned*>(memory + op.picksAt);
  }

  template <class T>
  __device__ unsigned key(const Plane& src, const Ranking& op, int column, int row) const {
    const int x = borderIndex(op.border, left + column - op.radiusX, src.width), y = borderRow(src, op.border, top + row - op.radiusY);
    return keyOf((x | y) < 0 ? T(0) : sampleIn<T>(src, y, x * src.channels + channel));
  }

  // put stores an output. The first channel's job also copies alpha.
  template <class T>
  __device__ void put(const Plane& dst, const Plane& src, int column, int row, unsigned key) const {
    const int y = top + row, pixel = (left + column) * dst.channels, alpha = pixel + dst.channels - 1;
    sampleIn<T>(dst, y, pixel + channel) = sampleOf<T>(key);
    if (dst.alpha && channel == 0) sampleIn<T>(dst, y, alpha) = sampleIn<T>(src, y, alpha);
  }
};

extern __shared__ Pack<unsigned, kLevels / kWarp> countOctets[];

// rank_gather copies bytes to their jobs' levels, a word a thread.
KERNEL(rank_gather, Ranking, kThreads) {
  const unsigned across = params.levelPitch / 4, word = blockIdx.x / params.jobs * kThreads + threadIdx.x;
  if (word >= across * params.rows) return;
  const Job job(src, tiling, params, blockIdx.x % params.jobs);
  Bits<uint8, 4> bits;
  UNROLL for (int i = 0; i < 4; i++) bits.set(i, job.key<uint8>(src, params, word % across * 4 + i, word / across));
  reinterpret_cast<unsigned*>(job.levels)[word] = bits.words[0];
}

__device__ inline unsigned digitOf(const Entry& entry, int shift) { return entry.key >> shift & 255; }

// startOfDigit returns to each of the first 256 threads the number of entries whose digit is less than its index.
__device__ inline unsigned startOfDigit(const Entry* list, unsigned entries, int shift) {
  const int lane = threadIdx.x % kWarp;
  unsigned* totals = &countOctets[blockDim.x][0];
  if (threadIdx.x < kLevels) totals[threadIdx.x] = 0;
  __syncthreads();
  _Pragma("unroll 8") for (unsigned i = threadIdx.x; i < entries; i += blockDim.x) atomicAdd(&totals[digitOf(list[i], shift)], 1);
  __syncthreads();
  if (threadIdx.x >= kLevels) return 0;
  unsigned earlier = 0, through = totals[threadIdx.x];
  for (int digit = lane; digit < threadIdx.x - lane; digit += kWarp) earlier += totals[digit];
  UNROLL for (int step = 1; step < kWarp; step *= 2) {
    const unsigned other = __shfl_up_sync(kAllLanes, through, step);
    if (lane >= step) through += other;
  }
  return __reduce_add_sync(kAllLanes, earlier) + through - totals[threadIdx.x];
}

// takePlace returns the next place for each lane's digit, in the order of the lanes that want one.
__device__ inline unsigned takePlace(unsigned* places, unsigned digit, bool wants) {
  const unsigned lane = threadIdx.x % kWarp;
  unsigned peers = __ballot_sync(kAllLanes, wants);
  UNROLL for (int bit = 1; bit < kLevels; bit *= 2) {
    const unsigned set = __ballot_sync(kAllLanes, digit & bit);
    peers &= digit & bit ? set : ~set;
  }
  const unsigned place = places[digit] + __popc(peers & ((1u << lane) - 1));
  __syncwarp();
  if (peers >> lane == 1) places[digit] = place + 1;
  __syncwarp();
  return place;
}

// sortByByte is one stable pass of a block's radix sort. The warps take neighbouring
// stretches of the list, so that what they write fills whole lines of the cache.
__device__ inline void sortByByte(Entry* to, const Entry* from, unsigned entries, int shift) {
  constexpr int kHeld = 6;
  const unsigned lane = threadIdx.x % kWarp;
  unsigned *counts = &countOctets[threadIdx.x - lane][0], next = startOfDigit(from, entries, shift);
  for (unsigned chunk = 0; chunk < entries; chunk += kHeld * blockDim.x) {
    const unsigned first = chunk + (threadIdx.x - lane) * kHeld + lane;
    Entry held[kHeld];
    UNROLL for (int i = 0; i < kHeld; i++) held[i] = from[min(first + i * kWarp, entries - 1)];
    countOctets[threadIdx.x] = {};
    __syncwarp();
    UNROLL for (int i = 0; i < kHeld; i++) {
      if (first + i * kWarp < entries) atomicAdd(&counts[digitOf(held[i], shift)], 1);
    }
    __syncthreads();
    // Each warp's count of a digit becomes the place of its first such entry.
    if (threadIdx.x < kLevels) {
      _Pragma("unroll 8") for (int warp = 0; warp < blockDim.x / kWarp; warp++) {
        unsigned& count = (&countOctets[warp * kWarp][0])[threadIdx.x];
        const unsigned own = count;
        count = next, next += own;
      }
    }
    __syncthreads();
    UNROLL for (int i = 0; i < kHeld; i++) {
      const bool exists = first + i * kWarp < entries;
      const unsigned place = takePlace(counts, digitOf(held[i], shift), exists);
      if (exists) to[place] = held[i];
    }
  }
}

// sort makes the sorted list and the levels of a block's job.
template <class T>
__device__ void sort(const Plane& src, const Tiling& tiling, const Ranking& op) {
  const Job job(src, tiling, op, blockIdx.x);
  const unsigned entries = op.entries();
  Entry* list = op.staged ? reinterpret_cast<Entry*>(countOctets + blockDim.x + kWarp) : job.sorted;
  constexpr int kBatch = 4;
  for (unsigned first = threadIdx.x; first < entries; first += kBatch * blockDim.x) {
    Entry batch[kBatch];
    UNROLL for (int i = 0; i < kBatch; i++) {
      const unsigned at = min(first + i * blockDim.x, entries - 1), row = at / op.columns, column = at % op.columns;
      batch[i] = {job.key<T>(src, op, column, row), row << 16 | column};
    }
    UNROLL for (int i = 0; i < kBatch; i++) {
      if (first + i * blockDim.x < entries) list[first + i * blockDim.x] = batch[i];
    }
  }
  _Pragma("unroll 1") for (int byte = 0; byte < int(sizeof(T)); byte++) {
    sortByByte(list + (byte + 1) % 2 * entries, list + byte % 2 * entries, entries, 8 * byte);
  }
  __syncthreads();
  _Pragma("unroll 4") for (unsigned i = threadIdx.x; i < entries; i += blockDim.x) {
    const Entry entry = list[i];
    if (op.staged) job.sorted[i] = entry;
    job.levels[(entry.place >> 16) * op.levelPitch + (entry.place & 0xffff)] = i / op.levelEntries();
  }
}

// Histogram counts the levels in one thread's window. A lane keeps to its own bank, and
// the warps of a block each own some bits of every word. No count ever leaves its bits.
struct Histogram {
  char* words;
  unsigned one, shift, mask;
  // below is the number of samples under level.
  int level = 0, below = 0;

  __device__ explicit Histogram(int bits)
      : words(reinterpret_cast<char*>(countOctets) + threadIdx.x % kWarp * 4), shift(threadIdx.x / kWarp * bits), mask(~0u >> (32 - bits)) {
    one = 1u << shift;
  }

  __device__ unsigned* wordOf(int at) const { return reinterpret_cast<unsigned*>(words + at * kWarp * 4); }
  // count reads atomically because other warps may be changing the rest of the word.
  __device__ int count(int at) const { return atomicAdd(wordOf(at & 255), 0) >> shift & mask; }

  template <int Sign>
  __device__ void add(unsigned quad, int byte) {
    const int value = __byte_perm(quad, 0, 0x4440 + byte);
    atomicAdd(wordOf(value), Sign < 0 ? -one : one);
    below -= Sign * ((value - level) >> 31);
  }

  // slide adds the odd number of levels that start skip bits into entering. If it Removes, it first takes out those of leaving.
  template <bool Removes>
  __device__ void slide(const unsigned* leaving, const unsigned* entering, int skip, int width) {
    unsigned old = Removes ? __ldg(leaving) : 0, fresh = __ldg(entering);
    const auto step = [&](int i, int bytes) {
      const unsigned nextOld = Removes ? __ldg(leaving + i + 1) : 0, nextFresh = __ldg(entering + i + 1);
      UNROLL for (int byte = 0; byte < 4; byte++) {
        if (byte >= bytes) break;
        if (Removes) add<-1>(__funnelshift_r(old, nextOld, skip), byte);
        add<1>(__funnelshift_r(fresh, nextFresh, skip), byte);
      }
      old = nextOld, fresh = nextFresh;
    };
    _Pragma("unroll 4") for (int i = 0; i < width / 4; i++) step(i, 4);
    step(width / 4, width % 4);
  }

  // seek moves to the level that holds the sample at index. The lanes stay in step: once
  // a loop of atomics has parted them, they run all that follows in groups.
  __device__ void seek(int index, unsigned lanes) {
    constexpr int kBatch = 4;
    const bool up = below <= index;
    const int step = up ? 1 : -1;
    // spare is the number of samples still to be passed.
    int spare = up ? index - below : below - index - 1, here;
    level -= !up;
    do {
      int counts[kBatch];
      UNROLL for (int i = 0; i < kBatch; i++) counts[i] = count(level + i * step);
      here = 0;
      UNROLL for (int i = 0; i < kBatch; i++) {
        if (here <= spare) here = counts[i];
        if (here <= spare) spare -= here, level += step, here = 0;
      }
    } while (__any_sync(lanes, here <= spare));
    below = up ? index - spare : index + 1 + spare - here;
  }
};

// rank_slide gives each warp a run of rows of 32 columns.
KERNEL(rank_slide, Ranking, 4 * kWarp) {
  for (int i = threadIdx.x; i < kLevels * kWarp / 4; i += blockDim.x) reinterpret_cast<uint4*>(countOctets)[i] = {};
  __syncthreads();
  const int across = (tiling.width + kWarp - 1) / kWarp, down = (tiling.height + params.run - 1) / params.run;
  const int warp = blockIdx.x * (blockDim.x / kWarp) + threadIdx.x / kWarp, number = warp / (across * down);
  const Job job(src, tiling, params, number);
  const int column = warp % across * kWarp + threadIdx.x % kWarp, first = warp / across % down * params.run;
  const int end = min(min(first + params.run, tiling.height), dst.hi - job.top);
  const bool works = number < params.jobs && column < min(tiling.width, dst.width - job.left) && first < end;
  const unsigned lanes = __ballot_sync(kAllLanes, works);
  if (!works) return;

  const int width = 2 * params.radiusX + 1, height = 2 * params.radiusY + 1, skip = column % 4 * 8, pitch = params.levelPitch / 4;
  const unsigned *leaving = reinterpret_cast<const unsigned*>(job.levels) + first * pitch + column / 4, *entering = leaving;
  Histogram histogram(params.counterBits);
  for (int i = 0; i < height; i++, entering += pitch) histogram.slide<false>(leaving, entering, skip, width);
  for (int row = first;; leaving += pitch, entering += pitch) {
    histogram.seek(params.index, lanes);
    if (src.sample == Sample::Uint8) job.put<uint8>(dst, src, column, row, histogram.level);
    else job.picks[row * tiling.width + column] = (params.index - histogram.below) << 8 | histogram.level;
    if (++row == end) return;
    histogram.slide<true>(leaving, entering, skip, width);
  }
}

// pick walks through one output's level, counting the entries that lie in its window.
template <class T>
__device__ void pick(const Plane& dst, const Plane& src, const Tiling& tiling, const Ranking& op) {
  const unsigned blocks = gridDim.x / op.jobs, output = blockIdx.x % blocks * kThreads + threadIdx.x;
  const Job job(src, tiling, op, blockIdx.x / blocks);
  const int row = output / tiling.width, column = output % tiling.width;
  if (row >= min(tiling.height, dst.hi - job.top) || job.left + column >= dst.width) return;
  const unsigned picked = job.picks[output], corner = row << 16 | column;
  const Entry* entry = job.sorted + (picked & 255) * op.levelEntries();
  for (int skips = picked >> 8;; entry++) {
    const unsigned offset = entry->place - corner;
    skips -= (offset & 0xffff) <= 2u * op.radiusX && offset >> 16 <= 2u * op.radiusY;
    if (skips < 0) break;
  }
  job.put<T>(dst, src, column, row, entry->key);
}

#define WIDE(T)                                                          \
  KERNEL(rank_sort_##T, Ranking, 1024) { sort<T>(src, tiling, params); } \
  KERNEL(rank_pick_##T, Ranking, kThreads) { pick<T>(dst, src, tiling, params); }
WIDE(uint16)
WIDE(float32)
