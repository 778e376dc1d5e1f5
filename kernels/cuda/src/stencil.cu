// kernels.Stencil. Taps come in patches, each of which fits one window, and a patch in stacks
// of taps above one another, which share the inputs that a thread holds in registers.
#include "arithmetic.cuh"
#include "window.cuh"

constexpr int kMaxStack = 16;

struct alignas(16) StackHead {
  // offset is the place in the window of the first tap of a tile's first output.
  int offset, count, settles;
};

struct Stack {
  StackHead head;
  Quad weights[kMaxStack / 4];
};

struct alignas(16) Patch {
  Window window;
  int firstStack, endStack;
};

struct Stencil {
  // first repeats patches[0], so that loading can start at once.
  Patch first;
  const Patch* patches;
  const Stack* stacks;
  int patchCount;
  Border border;
  Ends ends;
};

// addTaps adds a stack's taps from First on. It skips those past the count: padding with zeros would spread NaN.
template <int First>
__device__ void addTaps(float (&sums)[kRun], float (&v)[kRun + kMaxStack - 1], const float* in, const Stack& stack, int count) {
  const Quad weights = stack.weights[First / 4];
  const auto add = [&](int k) {
    v[k + kRun - 1] = in[(k + kRun - 1) * kPitch];
    UNROLL for (int i = 0; i < kRun; i++) sums[i] = fmaf(weights[k % 4], v[k + i], sums[i]);
  };
  add(First);
  if constexpr (First + 4 < kMaxStack) {
    if (count > First + 4) {
      UNROLL for (int k = First + 1; k < First + 4; k++) add(k);
      return addTaps<First + 4>(sums, v, in, stack, count);
    }
  }
  UNROLL for (int k = First + 1; k < First + 4; k++) {
    if (k == count) break;
    add(k);
  }
}

__device__ inline void addStack(float (&sums)[kRun], const Stack& stack, const StackHead& head) {
  const float* in = windowAt(ownRow(), ownSample()) + head.offset;
  float v[kRun + kMaxStack - 1];
  UNROLL for (int i = 0; i < kRun - 1; i++) v[i] = in[i * kPitch];
  addTaps<0>(sums, v, in, stack, head.count);
}

// storeQuads passes the outputs through the window, so that each thread has whole pixels and words.
__device__ inline void storeQuads(const Plane& dst, Ends ends, int left, int top, const float (&sums)[kRun]) {
  constexpr int kQuads = kTileWidth / 4, kRows = kRun / 4;
  __syncthreads();
  UNROLL for (int i = 0; i < kRun; i++) *windowAt(ownRow() + i, ownSample()) = sums[i];
  __syncthreads();
  const int quad = threadIdx.x % kQuads, row = threadIdx.x / kQuads * kRows;
  if (left + 4 * quad >= dst.samples()) return;
  Quad v[kRows];
  UNROLL for (int i = 0; i < kRows; i++) v[i] = quadOfWindow(row + i, quad);
  ends.beforeStore(v, dst.channels);
  store(dst, top + row, left + 4 * quad, v);
}

// Unless it is Long, a stencil has one patch and never settles, which saves registers.
template <class T, bool Long>
__device__ void stencil(const Plane& dst, const Plane& src, const Tiling& tiling, const Stencil& op) {
  const int left = tiling.x(), top = tiling.y();
  float sums[kRun] = {}, totals[kRun] = {};
  Patch patch = op.first;
  for (int next = 1;; next++) {
    patch.window.load<T>(src, op.border, op.ends, left, top);
    __syncthreads();
    _Pragma("unroll 1") for (int s = patch.firstStack; s < patch.endStack; s++) {
      const Stack* stack = op.stacks + s;
      __builtin_assume(__isGlobal(stack));
      const StackHead head = stack->head;
      if (Long && head.settles) {
        UNROLL for (int i = 0; i < kRun; i++) settle(totals[i], sums[i]);
      }
      addStack(sums, *stack, head);
    }
    if (!Long || next == op.patchCount) break;
    patch = op.patches[next];
    __syncthreads();
  }
  if (Long) {
    UNROLL for (int i = 0; i < kRun; i++) sums[i] += totals[i];
  }
  if (dst.sample == Sample::Float32 && !op.ends.unweigh) storeFloats(dst, left, top, sums);
  else storeQuads(dst, op.ends, left, top, sums);
}

#define STENCIL(T)                                                                                 \
  KERNEL(stencil_short_##T, Stencil, kThreads, 5) { stencil<T, false>(dst, src, tiling, params); } \
  KERNEL(stencil_long_##T, Stencil, kThreads, 3) { stencil<T, true>(dst, src, tiling, params); }
FOR_SAMPLES(STENCIL)
