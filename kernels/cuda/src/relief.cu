// kernels.Relief, in float64. A warp makes kWidth pixels of one row and channel, and takes the relief a strand
// at a time. The greatest sum is the least with every sign changed.
#include <type_traits>

#include "minplus.cuh"
#include "precise.cuh"

constexpr int kWarps = 4, kWidth = 32 * kOwn, kLongest = 8 * kOwn;

// Strand is count steps along a row from dx on, which add the table's values from first on. Two rows may have
// the same strand. Rounding keeps order, so only the lesser of their samples needs the sum.
struct Strand {
  int dx, dy, otherDy, count, first;
};

struct Relief {
  const Strand* strands;
  const double* adds;
  // carried holds each thread's results between launches that share the strands.
  double* carried;
  double sign;
  int count, firstBlock;
  bool resumes, finishes;
};

// stage fills a warp's line with the samples under a strand, for results from pixel x of row y on.
template <class T>
__device__ void stage(double* line, const Plane& src, const Strand& strand, int x, int y, int channel, double sign) {
  // A row outside the image gives way to the other.
  const int one = y + (src.holds(y + strand.dy) ? strand.dy : strand.otherDy), other = src.holds(y + strand.otherDy) ? y + strand.otherDy : one;
  const T *a = reinterpret_cast<const T*>(src.at(one, 0)) + channel, *b = reinterpret_cast<const T*>(src.at(other, 0)) + channel;
  _Pragma("unroll 4") for (int i = threadIdx.x % 32; i < kWidth + strand.count; i += 32) {
    const int at = x + strand.dx + i, inside = min(max(at, 0), src.width - 1), sample = inside * src.channels;
    const auto p = +a[sample], q = +b[sample];
    line[i] = at == inside ? sign * (sign > 0 ? min(p, q) : max(p, q)) : CUDART_INF;
  }
}

KERNEL(relief_sum, Relief, 32 * kWarps, 4) {
  extern __shared__ double lines[][kWidth + 2 * kLongest];
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32, block = params.firstBlock + blockIdx.x;
  const int channel = block % dst.channels, tile = block / dst.channels;
  const int x = tile % tiling.across * kWidth, y = dst.lo + tile / tiling.across * kWarps + warp;
  if (y >= dst.hi) return;
  const bool copies = isAlpha(dst, channel);
  double *const line = lines[warp], *const adds = line + kWidth + kLongest;
  double *const carried = params.carried + blockIdx.x * kWarps * kWidth + threadIdx.x;
  double least[kOwn];
  UNROLL for (int i = 0; i < kOwn; i++) least[i] = params.resumes ? carried[i * 32 * kWarps] : CUDART_INF;
  for (int s = 0; s < (copies ? 0 : params.count); s++) {
    const Strand strand = params.strands[s];
    if (!src.holds(y + strand.dy) && !src.holds(y + strand.otherDy)) continue;
    withType(src, [&](auto* type) { stage<std::remove_pointer_t<decltype(type)>>(line, src, strand, x, y, channel, params.sign); });
    for (int i = lane; i < strand.count; i += 32) adds[i] = params.adds[strand.first + i];
    __syncwarp();
    lessen(least, line + lane * kOwn, adds, strand.count);
    __syncwarp();
  }
  if (!params.finishes) {
    UNROLL for (int i = 0; i < kOwn; i++) carried[i * 32 * kWarps] = least[i];
    return;
  }
  UNROLL for (int i = 0; i < kOwn; i++) line[lane * kOwn + i] = least[i];
  __syncwarp();
  _Pragma("unroll 1") for (int i = lane; i < min(kWidth, dst.width - x); i += 32) {
    const int sample = (x + i) * dst.channels + channel;
    storePrecise(dst, y, sample, copies ? loadPrecise(src, y, sample) : params.sign * line[i]);
  }
}
