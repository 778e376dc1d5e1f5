// kernels.Histogram. A block counts a range of values in shared memory, and adds its counts to dst, a row of uint32.
#include "word.cuh"

// Histogram gives each block bins values to count. The tiling's columns are such ranges.
struct Histogram {
  int bins;
};

constexpr int kThreads = 1024;

// With Copies of 32, each lane counts in a bank of its own.
template <class T, int Copies>
__device__ void count(const Plane& dst, const Plane& src, const Tiling& tiling, unsigned bins) {
  constexpr int kPerWord = kWordBytes / sizeof(T);
  extern __shared__ uint32_t counts[];
  for (int i = threadIdx.x; i < bins * Copies; i += kThreads) counts[i] = 0;
  __syncthreads();

  const unsigned first = tiling.x(), across = (src.width + kPerWord - 1) / kPerWord, words = across * src.height;
  const unsigned stride = gridDim.x / tiling.across * kThreads;
  for (uint64_t next = tiling.y() * kThreads + threadIdx.x; next < words; next += stride) {
    const int y = unsigned(next) / across, x = unsigned(next) % across * kPerWord;
    const Bits<T, kPerWord> word = fetch<T, kPerWord>(src, y, x);
    UNROLL for (int i = 0; i < kPerWord; i++) {
      const unsigned bin = T(word.words[i / word.kPerWord] >> i % word.kPerWord * 8 * sizeof(T)) - first;
      if (bin < bins && x + i < src.width) atomicAdd(&counts[bin * Copies + threadIdx.x % Copies], 1);
    }
  }
  __syncthreads();

  for (int bin = threadIdx.x; bin < bins; bin += kThreads) {
    uint32_t sum = 0;
    UNROLL for (int i = 0; i < Copies; i++) sum += counts[bin * Copies + (bin + i) % Copies];
    if (sum) atomicAdd(reinterpret_cast<uint32_t*>(dst.origin) + first + bin, sum);
  }
}

KERNEL(histogram_uint8, Histogram, kThreads, 2) { count<uint8, 32>(dst, src, tiling, params.bins); }
KERNEL(histogram_uint16, Histogram, kThreads, 2) { count<uint16, 1>(dst, src, tiling, params.bins); }
