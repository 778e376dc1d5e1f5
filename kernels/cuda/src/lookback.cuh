// Decoupled look-back: how a tile learns what all the tiles before it combine to, within one launch.
//
// Tiles form chains. The nth of a chain publishes the combination of the last span(n) tiles, as in a
// Fenwick tree. So any prefix is a few nodes, which are fetched together and combined in an order that
// timing cannot change, and no tile waits on more than a logarithm of the others in turn.
#pragma once

#include <math_constants.h>

#include <type_traits>

#include "pixel.cuh"

using uint32 = uint32_t;
using uint64 = unsigned long long;
using float64 = double;

constexpr unsigned kWholeWarp = ~0u;

template <class T>
struct Sum {
  using Value = T;
  __device__ static T none() { return 0; }
  __device__ static T of(T a, T b) { return a + b; }
};

// Highest takes unsigned integers, and floats, of which it prefers NaN.
template <class T>
struct Highest {
  using Value = T;
  __device__ static T none() {
    if constexpr (std::is_integral_v<T>) return 0;
    else return -CUDART_INF;
  }
  __device__ static T of(T a, T b) { return a > b || a != a ? a : b; }
};

// scanWarp combines v over this lane and those a multiple of stride before it, in teams of that many lanes.
template <class Op, class T>
__device__ T scanWarp(T v, int stride = 1, int lanes = 32) {
  for (int step = stride; step < lanes; step *= 2) {
    const T earlier = __shfl_up_sync(kWholeWarp, v, step);
    if ((threadIdx.x & (lanes - 1)) >= step) v = Op::of(earlier, v);
  }
  return v;
}

// laneBefore turns the result of scanWarp into one that leaves this lane out.
template <class Op, class T>
__device__ T laneBefore(T scanned, int stride = 1, int lanes = 32) {
  const T earlier = __shfl_up_sync(kWholeWarp, scanned, stride);
  return (threadIdx.x & (lanes - 1)) >= stride ? earlier : Op::none();
}

// Ledger is where tiles publish. Each 32 bits of a value share a word with the number of the launch
// that wrote them, so readers need no fence and the memory needs no clearing between launches.
struct Ledger {
  unsigned* tickets;
  uint64* words;
  unsigned launch;

  // ticket numbers the blocks as they start, so that a block only ever waits for running ones.
  // The last ticket sets the counter back to 0. It takes the first word of shared memory.
  __device__ unsigned ticket() const {
    extern __shared__ unsigned taken[];
    if (threadIdx.x == 0) taken[0] = atomicInc(tickets, gridDim.x - 1);
    __syncthreads();
    return taken[0];
  }
};

// Chain is the nodes first, first+stride and so on of a ledger.
template <class Op>
struct Chain {
  using T = typename Op::Value;
  static constexpr int kWords = sizeof(T) / 4, kBatch = 4 - kWords;

  const Ledger& ledger;
  unsigned first, stride, length;

  // lookBack returns the combination of the tiles before that one, given its own.
  __device__ T lookBack(unsigned tile, T own) const {
    T before = Op::none();
    // The tile's node is published before it waits for the rest. As a loop, the two gatherings share their code.
    unsigned from = tile + 1 - span(tile + 1), end = tile;
    _Pragma("unroll 1") for (int part = 0; part < 2; part++, end = from, from = 0) {
      before = gather(from, end, before);
      if (part == 0 && tile + 1 < length) publish(tile, Op::of(before, own));
    }
    return before;
  }

 private:
  // span is the greatest power of 4 that divides n, or 0 for 0.
  __device__ static unsigned span(unsigned n) {
    const unsigned bit = n & -n;
    return (bit | bit >> 1) & 0x55555555;
  }

  __device__ uint64* node(unsigned tile) const { return ledger.words + size_t(first + tile * stride) * kWords; }

  __device__ void publish(unsigned tile, T value) const {
    UNROLL for (int i = 0; i < kWords; i++) {
      asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(node(tile) + i), "l"(stamped(value, i)));
    }
  }

  // gather combines tiles from to end-1, which whole nodes cover, with all those after them.
  __device__ T gather(unsigned from, unsigned end, T all) const {
    while (end > from) {
      uint64 words[kBatch][kWords];
      unsigned next = end;
      UNROLL for (int b = 0; b < kBatch; b++) {
        UNROLL for (int i = 0; i < kWords; i++) {
          words[b][i] = stamped(Op::none(), i);
          if (next > from) asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(words[b][i]) : "l"(node(next - 1) + i));
        }
        next -= span(next);
      }
      T more = all;
      bool ready = true;
      UNROLL for (int b = 0; b < kBatch; b++) {
        uint32 halves[kWords];
        UNROLL for (int i = 0; i < kWords; i++) halves[i] = words[b][i], ready &= words[b][i] >> 32 == ledger.launch;
        T value;
        memcpy(&value, halves, sizeof value);
        more = Op::of(value, more);
      }
      if (ready) all = more, end = next;
    }
    return all;
  }

  __device__ uint64 stamped(T value, int half) const {
    uint32 halves[kWords];
    memcpy(halves, &value, sizeof value);
    return uint64(ledger.launch) << 32 | halves[half];
  }
};

constexpr int kColumnThreads = 512;

// Columns lays tiles over a column scan. A tile is 1<<shift threads wide, and each thread has a strip of
// a few samples by some rows.
struct Columns {
  Ledger ledger;
  int across, down, shift, rows;
};

// Strip is a thread's part of a column scan.
struct Strip {
  const Columns& columns;
  unsigned tileX, tileY;

  __device__ Strip(const Columns& columns, unsigned ticket)
      : columns(columns), tileX(ticket % columns.across), tileY(ticket / columns.across) {}

  // x and y count strips.
  __device__ int x() const { return (tileX << columns.shift) + place(); }
  __device__ int y() const { return (tileY * kColumnThreads + threadIdx.x) >> columns.shift; }

  // above returns the combination of all the strips above this one, given its own. The whole block calls it.
  template <class Op, bool MayBeNarrow, class T, int N>
  __device__ Pack<T, N> above(Pack<T, N> own) const {
    // A layer is a row of strips, or a warp if that is more.
    const int wide = 1 << columns.shift, layerShift = max(columns.shift, 5), layers = kColumnThreads >> layerShift;
    Pack<T, N>* all = memory<Pack<T, N>>();
    Pack<T, N>& layer = all[(threadIdx.x >> layerShift) * wide + place()];
    Pack<T, N> before;
    UNROLL for (int i = 0; i < N; i++) before[i] = Op::none();
    if (MayBeNarrow && wide < 32) {
      UNROLL for (int i = 0; i < N; i++) own[i] = scanWarp<Op>(own[i], wide), before[i] = laneBefore<Op>(own[i], wide);
    }
    if (threadIdx.x % 32 + wide >= 32) layer = own;
    __syncthreads();
    if (threadIdx.x < wide * N) scanLayers<Op>(&all[0][0] + threadIdx.x, wide * N, layers);
    __syncthreads();
    const Pack<T, N> tiles = all[layers * wide + place()], inTile = layer;
    UNROLL for (int i = 0; i < N; i++) before[i] = Op::of(Op::of(tiles[i], inTile[i]), before[i]);
    return before;
  }

  // spare returns the shared memory that follows what above uses for such strips.
  template <class Own>
  __device__ Own* spare() const {
    return memory<Own>() + kColumnThreads + (1 << columns.shift);
  }

 private:
  template <class Own>
  __device__ static Own* memory() {
    extern __shared__ Quad shared[];
    return reinterpret_cast<Own*>(shared + 1);
  }

  __device__ int place() const { return threadIdx.x & ((1 << columns.shift) - 1); }

  // scanLayers gives each layer of a column what the tile has above it, and one more layer what is above the tile.
  template <class Op, class T>
  __device__ void scanLayers(T* column, unsigned samples, int layers) const {
    T total = Op::none();
    _Pragma("unroll 1") for (int layer = 0; layer < layers; layer += 4) {
      T own[4];
      UNROLL for (int i = 0; i < 4; i++) own[i] = column[(layer + i) * samples];
      UNROLL for (int i = 0; i < 4; i++) column[(layer + i) * samples] = total, total = Op::of(total, own[i]);
    }
    const Chain<Op> chain{columns.ledger, tileX * samples + threadIdx.x, columns.across * samples, unsigned(columns.down)};
    column[layers * samples] = chain.lookBack(tileY, total);
  }
};

// storeOnce writes what this kernel will not read, so that it leaves the cache first.
template <class T, int N>
__device__ void storeOnce(char* to, const Pack<T, N>& v) {
  if constexpr (sizeof v == 16) __stcs(reinterpret_cast<uint4*>(to), reinterpret_cast<const uint4&>(v));
  else *reinterpret_cast<Pack<T, N>*>(to) = v;
}
