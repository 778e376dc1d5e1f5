// kernels.Flood, on words that hold one bit for each of 32 pixels.
//
// A warp first settles all that it can within a square of 32 words. Each run of weak pixels that
// is still in doubt becomes a node of a union-find forest, in which all strong pixels are one root.
#include "pixel.cuh"

struct Flood {};

struct alignas(8) Word {
  uint32_t weak, strong;
};

using Node = uint32_t;
constexpr Node kStrongRoot = 0;

// starts returns the first bit of each run of ones.
__device__ inline uint32_t starts(uint32_t bits) { return bits & ~(bits << 1); }

__device__ inline uint32_t widen(uint32_t bits) { return bits | bits << 1 | bits >> 1; }

// fillUp extends seeds, which lie within runs, to the high ends of their runs.
__device__ inline uint32_t fillUp(uint32_t seeds, uint32_t runs) { return ((runs + seeds) ^ runs) & runs | seeds; }

// Forest is an image whose rows hold their words, then the parent of each word's first run, then of
// each word's second, and so on, since most words have few. A node is the index of its parent's cell.
struct Forest {
  const Plane& plane;

  __device__ Word& word(int x, int y) const { return *reinterpret_cast<Word*>(plane.at(y, x * sizeof(Word))); }
  __device__ Word wordOrNone(int x, int y) const { return unsigned(x) < unsigned(plane.width) && plane.holds(y) ? word(x, y) : Word{}; }
  __device__ Node node(int x, int y, int run) const { return Node(y) * (plane.pitch / sizeof(Node)) + (2 + run) * plane.width + x; }
  __device__ Node* parent(Node n) const { return reinterpret_cast<Node*>(plane.origin) + n; }

  // nodeAt returns the node of a bit of word x. Bits -1 and 32 are in the words beside it.
  __device__ Node nodeAt(int x, int y, int bit) const {
    x += bit >> 5;
    return node(x, y, __popc(starts(word(x, y).weak) << (31 - (bit & 31))) - 1);
  }

  // root shortens the path as it goes. Any ancestor is a valid parent, so races do no harm.
  __device__ Node root(Node n) const {
    for (Node child = kStrongRoot; n != kStrongRoot;) {
      const Node up = __ldcg(parent(n));
      if (up == n) break;
      if (child != kStrongRoot) __stcg(parent(child), up);
      child = n, n = up;
    }
    return n;
  }

  // unite orders roots by a hash, which keeps trees shallow however paths wind. The strong root is least.
  __device__ void unite(Node a, Node b) const {
    constexpr Node kHash = 0x9e3779b1;
    while ((a = root(a)) != (b = root(b))) {
      const bool ordered = a * kHash < b * kHash;
      const Node upper = ordered ? a : b, lower = ordered ? b : a;
      a = atomicCAS(parent(lower), lower, upper), b = upper;
      if (a == lower) return;
    }
  }
};

// spread returns the pixels of a warp's square that paths within it join to seeds.
__device__ uint32_t spread(uint32_t seeds, uint32_t paths) {
  for (const uint32_t reversed = __brev(paths);;) {
    const uint32_t near = widen(seeds | __shfl_up_sync(~0u, seeds, 1) | __shfl_down_sync(~0u, seeds, 1)) & paths;
    if (__all_sync(~0u, near == seeds)) return seeds;
    seeds = fillUp(near, paths) | __brev(fillUp(__brev(near), reversed));
  }
}

// Multiplying by this gathers a bit from each byte into four neighbours, or scatters them.
constexpr uint32_t kGather = 0x00204081;

// pack reads word x of row y. Its weak bits include the strong.
__device__ Word pack(const Plane& src, int x, int y) {
  Word word = {};
  Bits<uint8, 16> halves[2] = {fetch<uint8, 16>(src, y, 32 * x)};
  const int pixels = src.width - 32 * x;
  if (pixels > 16) halves[1] = fetch<uint8, 16>(src, y, 32 * x + 16);
  const auto append = [](uint32_t& bits, uint32_t tops) { bits = __funnelshift_l((tops & 0x80808080) * kGather, bits, 4); };
  UNROLL for (int i = 7; i >= 0; i--) {
    const uint32_t bytes = halves[i / 4].words[i % 4], rest = bytes & 0x7f7f7f7f;
    append(word.weak, (rest + 0x7f7f7f7f) | bytes);
    append(word.strong, (rest + 0x01010101) & bytes);
  }
  const uint32_t inside = ~0u >> max(32 - pixels, 0);
  return {word.weak & inside, word.strong & inside};
}

KERNEL(flood_plant, Flood, 256) {
  const Forest forest{dst};
  const int lane = threadIdx.x % 32, x = tiling.x() + threadIdx.x / 32, y = tiling.y() + lane;
  if (x >= dst.width) return;
  Word word = dst.holds(y) ? pack(src, x, y) : Word{};
  word.strong = spread(word.strong, word.weak);
  word.weak &= ~word.strong;
  // What has no path to the square's rim stays dark.
  word.weak = spread(word.weak & (lane % 31 == 0 ? ~0u : 0x80000001), word.weak);
  if (!dst.holds(y)) return;
  forest.word(x, y) = word;
  _Pragma("unroll 1") for (int run = __popc(starts(word.weak)) - 1; run >= 0; run--) {
    *forest.parent(forest.node(x, y, run)) = forest.node(x, y, run);
  }
}

// Contacts marks the weak pixels of a word that must be united with a neighbour, about one for each pair of runs.
struct Contacts {
  uint32_t strong, left, up, upLeft, upRight;
};

__device__ Contacts contactsOf(const Forest& forest, int x, int y) {
  Word around[3][3];
  uint32_t strong[3] = {};
  UNROLL for (int i = 0; i < 9; i++) {
    around[i / 3][i % 3] = forest.wordOrNone(x + i % 3 - 1, y + i / 3 - 1);
    strong[i % 3] |= around[i / 3][i % 3].strong;
  }
  const auto onLeft = [&](int row) { return __funnelshift_l(around[row][0].weak, around[row][1].weak, 1); };
  const auto onRight = [&](int row) { return __funnelshift_r(around[row][1].weak, around[row][2].weak, 1); };
  const uint32_t weak = around[1][1].weak, up = around[0][1].weak;
  return {starts(weak & (widen(strong[1]) | strong[0] >> 31 | strong[2] << 31)), weak & onLeft(1) & 1, starts(weak & up),
          weak & onLeft(0) & ~up & ~onLeft(1), weak & onRight(0) & ~up & ~onRight(1)};
}

KERNEL(flood_join, Flood, 256) {
  const Forest forest{dst};
  const int x = tiling.x() + threadIdx.x % tiling.width, y = tiling.y() + threadIdx.x / tiling.width;
  if (forest.wordOrNone(x, y).weak == 0) return;
  // One loop serves every kind of contact, so that a warp's threads wait for memory together.
  for (Contacts todo = contactsOf(forest, x, y);;) {
    int bit, dx = 0, dy = 0;
    const auto take = [&](uint32_t& bits, int across, int down) {
      bit = __ffs(bits) - 1, bits &= bits - 1, dx = across, dy = down;
      return bit >= 0;
    };
    const bool weak = take(todo.up, 0, -1) || take(todo.upLeft, -1, -1) || take(todo.upRight, 1, -1) || take(todo.left, -1, 0);
    if (!weak && !take(todo.strong, 0, 0)) return;
    forest.unite(forest.nodeAt(x, y, bit), weak ? forest.nodeAt(x, y + dy, bit + dx) : kStrongRoot);
  }
}

KERNEL(flood_paint, Flood, 256) {
  const Forest forest{src};
  const int x = tiling.x() / 32 + threadIdx.x % 32, y = tiling.y() + threadIdx.x / 32;
  if (x >= src.width || !dst.holds(y)) return;
  Word word = forest.word(x, y);
  for (int run = 0; word.weak != 0; run++) {
    const uint32_t bits = fillUp(word.weak & -word.weak, word.weak);
    if (forest.root(forest.node(x, y, run)) == kStrongRoot) word.strong |= bits;
    word.weak &= ~bits;
  }
  UNROLL for (int half = 0; half < 32; half += 16) {
    Pack<uint32_t, 4> bytes;
    UNROLL for (int i = 0; i < 4; i++) bytes[i] = ((word.strong >> (half + 4 * i) & 15) * kGather & 0x01010101) * 255;
    if (32 * x + half < dst.width) *reinterpret_cast<Pack<uint32_t, 4>*>(dst.at(y, 32 * x + half)) = bytes;
  }
}
