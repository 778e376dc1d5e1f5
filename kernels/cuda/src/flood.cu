// kernels.Flood. A warp holds a square of 32x32 pixels as one bit each, a row to a lane.
//
// flood_plant decides all that paths within a square can. Each cluster of weak pixels that reaches the
// rim becomes a node of a union-find forest, in which all strong pixels are one root. flood_join
// unites the nodes that touch across rims, and flood_paint lights those under the strong root.
#include <stddef.h>

#include "pixel.cuh"

struct Flood {};

// A block takes kSquares side by side, so that it reads and writes whole cache lines.
constexpr int kSquares = 4, kThreads = 32 * kSquares;

using Node = uint32_t;
constexpr Node kStrongRoot = 0, kNoNode = ~0u;

// A rim pixel's label is 0, kStrong, or that of its cluster. A rim has room for 62 clusters.
constexpr unsigned kStrong = 1, kFirstCluster = 2;
enum Side { kTop, kBottom, kLeft, kRight };

struct Square {
  // weak and parents are defined only where there are clusters.
  uint32_t strong[32], weak[32];
  // labels has a byte for each side, at each place along it.
  Pack<uint8, 4> labels[32];
  Node parents[64];
};

__device__ inline int lane() { return threadIdx.x % 32; }

// Forest is an image of squares. A node is the index of the word that holds its parent.
struct Forest {
  const Plane& plane;

  __device__ Square& square(int x, int y) const { return *reinterpret_cast<Square*>(plane.at(y, x * sizeof(Square))); }
  __device__ Node* parent(Node n) const { return reinterpret_cast<Node*>(plane.origin) + n; }

  __device__ Node cluster(int x, int y, unsigned label) const {
    constexpr Node kWord = sizeof(Node), kSquareWords = sizeof(Square) / kWord, kFirst = offsetof(Square, parents) / kWord;
    return y * (plane.pitch / kWord) + x * kSquareWords + kFirst + label;
  }

  __device__ Node node(int x, int y, unsigned label) const {
    return label == 0 ? kNoNode : label == kStrong ? kStrongRoot : cluster(x, y, label);
  }

  __device__ Node nodeAt(int x, int y, Side side, int place) const {
    return node(x, y, unsigned(x) < unsigned(plane.width) && plane.holds(y) ? square(x, y).labels[place][side] : 0);
  }

  // root shortens the path as it goes. Any ancestor is a valid parent, so races do no harm.
  __device__ Node root(Node n) const {
    for (Node child = kNoNode; n != kStrongRoot;) {
      const Node up = __ldcg(parent(n));
      if (up == n) break;
      if (child != kNoNode) __stcg(parent(child), up);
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

// fillUp extends seeds, which lie within runs of ones, to the high ends of their runs.
__device__ inline uint32_t fillUp(uint32_t seeds, uint32_t runs) { return ((runs + seeds) ^ runs) & runs | seeds; }

// spread returns the pixels of a square that paths within it join to seeds.
__device__ uint32_t spread(uint32_t seeds, uint32_t paths) {
  for (const uint32_t reversed = __brev(paths);;) {
    const uint32_t column = seeds | __shfl_up_sync(~0u, seeds, 1) | __shfl_down_sync(~0u, seeds, 1);
    const uint32_t near = (column | column << 1 | column >> 1) & paths;
    if (__all_sync(~0u, near == seeds)) return seeds;
    seeds = fillUp(near, paths) | __brev(fillUp(__brev(near), reversed));
  }
}

// onRim returns a byte of 1 for each side on which pixels has this lane's place.
__device__ inline uint32_t onRim(uint32_t pixels) {
  const auto inRow = [&](int row) { return __shfl_sync(~0u, pixels, row) >> lane() & 1; };
  return inRow(0) << 8 * kTop | inRow(31) << 8 * kBottom | (pixels & 1) << 8 * kLeft | pixels >> 31 << 8 * kRight;
}

// Multiplying by this gathers a bit from each byte into four neighbours, or scatters them.
constexpr uint32_t kGather = 0x00204081;

// Halves is a block's squares in shared memory. In the image, a thread moves half a row of a square at a time.
union Halves {
  uint16_t halves[32][2 * (kSquares + 1)];
  uint32_t rows[32][kSquares + 1];

  __device__ static int half() { return threadIdx.x % (2 * kSquares); }
  __device__ static int row(int turn) { return threadIdx.x / (2 * kSquares) + 16 * turn; }
  __device__ uint16_t& moved(int turn) { return halves[row(turn)][half()]; }
  __device__ uint32_t& own() { return rows[lane()][threadIdx.x / 32]; }
};

extern __shared__ Halves staged[];

// pack returns a bit for each of 16 bytes: the top one of test(bytes, their low seven bits).
template <class F>
__device__ uint32_t pack(const Bits<uint8, 16>& pixels, F test) {
  uint32_t bits = 0;
  UNROLL for (int i = 3; i >= 0; i--) {
    bits = __funnelshift_l((test(pixels.words[i], pixels.words[i] & 0x7f7f7f7f) & 0x80808080) * kGather, bits, 4);
  }
  return bits;
}

// stage leaves the block's non-zero pixels in staged[0], and its strong ones in staged[1].
__device__ void stage(const Plane& src, int left, int top) {
  const int x = left + 16 * Halves::half();
  Bits<uint8, 16> pixels[2] = {};
  UNROLL for (int turn = 0; turn < 2; turn++) {
    if (const int y = top + Halves::row(turn); x < src.width && y < src.height) pixels[turn] = fetch<uint8, 16>(src, y, x);
  }
  const uint32_t inside = 0xffff >> min(max(x + 16 - src.width, 0), 16);
  UNROLL for (int turn = 0; turn < 2; turn++) {
    staged[0].moved(turn) = inside & pack(pixels[turn], [](uint32_t bytes, uint32_t low) { return (low + 0x7f7f7f7f) | bytes; });
    staged[1].moved(turn) = inside & pack(pixels[turn], [](uint32_t bytes, uint32_t low) { return (low + 0x01010101) & bytes; });
  }
  __syncthreads();
}

KERNEL(flood_plant, Flood, kThreads) {
  const Forest forest{dst};
  const int x = tiling.x() + threadIdx.x / 32, y = tiling.y();
  stage(src, 32 * tiling.x(), 32 * y);
  if (x >= dst.width) return;
  const uint32_t strong = spread(staged[1].own(), staged[0].own()), weak = staged[0].own() & ~strong;
  const uint32_t rim = lane() % 31 == 0 ? ~0u : 0x80000001;
  uint32_t labels = kStrong * onRim(strong), label = kFirstCluster;
  for (uint32_t rest = weak, rows; (rows = __ballot_sync(~0u, rest & rim)) != 0; label++) {
    const uint32_t seed = (rows & -rows) == 1u << lane() ? rest & rim & -(rest & rim) : 0, cluster = spread(seed, weak);
    labels += label * onRim(cluster);
    rest &= ~cluster;
  }
  Square& square = forest.square(x, y);
  square.strong[lane()] = strong;
  reinterpret_cast<uint32_t&>(square.labels[lane()]) = labels;
  if (label == kFirstCluster) return;
  square.weak[lane()] = weak;
  // Memory takes whole sectors of eight faster than parts of them.
  for (unsigned i = lane(); i < (label + 7 & ~7); i += 32) square.parents[i] = forest.cluster(x, y, i);
}

// joinSide unites this lane's place on the top or left of a square with what it touches beyond.
template <Side side>
__device__ void joinSide(const Forest& forest, int x, int y, unsigned label) {
  if (__all_sync(~0u, label == 0)) return;
  const auto facing = [&](int place) {
    return side == kTop ? forest.nodeAt(x + (place >> 5), y - 1, kBottom, place & 31)
                        : forest.nodeAt(x - 1, y + (place >> 5), kRight, place & 31);
  };
  const Node before = facing(lane() - 1), opposite = facing(lane()), after = facing(lane() + 1);
  const uint32_t straight = __ballot_sync(~0u, label != 0 && opposite != kNoNode);
  // A run of straight contacts joins one pair of clusters, and a straight contact implies the diagonal ones.
  if (label == 0 || (straight & straight << 1) >> lane() & 1) return;
  Node other = opposite != kNoNode ? opposite : min(before, after);
  Node second = opposite != kNoNode ? kNoNode : max(before, after);
  _Pragma("unroll 1") for (; other != kNoNode; other = second, second = kNoNode) {
    forest.unite(forest.node(x, y, label), other);
  }
}

KERNEL(flood_join, Flood, kThreads) {
  const Forest forest{dst};
  const int x = tiling.x() + threadIdx.x / 32, y = tiling.y();
  if (x >= dst.width) return;
  const Pack<uint8, 4> labels = forest.square(x, y).labels[lane()];
  joinSide<kTop>(forest, x, y, labels[kTop]);
  joinSide<kLeft>(forest, x, y, labels[kLeft]);
}

// lit returns this lane's row of the result.
__device__ uint32_t lit(const Forest& forest, int x, int y) {
  const Square& square = forest.square(x, y);
  const Pack<uint8, 4> labels = square.labels[lane()];
  const uint32_t strong = square.strong[lane()];
  const unsigned last = __reduce_max_sync(~0u, unsigned(max(max(labels[0], labels[1]), max(labels[2], labels[3]))));
  if (last < kFirstCluster) return strong;
  const uint32_t weak = square.weak[lane()];
  uint64_t joined = 0;
  for (unsigned first = 0; first <= last; first += 32) {
    const unsigned label = first + lane();
    const bool isJoined = label >= kFirstCluster && label <= last && forest.root(forest.cluster(x, y, label)) == kStrongRoot;
    joined |= uint64_t(__ballot_sync(~0u, isJoined)) << first;
  }
  const auto seed = [&](Side side) { return uint32_t(joined >> labels[side] & 1); };
  const uint32_t top = __ballot_sync(~0u, seed(kTop)), bottom = __ballot_sync(~0u, seed(kBottom));
  return strong | spread(lane() == 0 ? top : lane() == 31 ? bottom : seed(kLeft) | seed(kRight) << 31, weak);
}

KERNEL(flood_paint, Flood, kThreads) {
  const int square = tiling.x() / 32 + threadIdx.x / 32, x = tiling.x() + 16 * Halves::half();
  if (square < src.width) staged[0].own() = lit(Forest{src}, square, tiling.y() / 32);
  __syncthreads();
  UNROLL for (int turn = 0; turn < 2; turn++) {
    const int y = tiling.y() + Halves::row(turn);
    if (x >= dst.width || !dst.holds(y)) continue;
    Pack<uint32_t, 4> bytes;
    UNROLL for (int i = 0; i < 4; i++) bytes[i] = ((staged[0].moved(turn) >> 4 * i & 15) * kGather & 0x01010101) * 255;
    *reinterpret_cast<Pack<uint32_t, 4>*>(dst.at(y, x)) = bytes;
  }
}
