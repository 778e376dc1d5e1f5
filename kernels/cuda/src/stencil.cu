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
  Joins joins;
};

// addTaps adds a stack's taps from First on. It skips those past the count: padding with zeros would spread NaN.
template <int First, int Run>
__device__ void addTaps(float (&sums)[Run], float (&v)[Run + kMaxStack - 1], const float* in, const Stack& stack, int count) {
  const Quad weights = stack.weights[First / 4];
  const auto add = [&](int k) {
    v[k + Run - 1] = in[(k + Run - 1) * kPitch];
    UNROLL for (int i = 0; i < Run; i++) sums[i] = fmaf(weights[k % 4], v[k + i], sums[i]);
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

template <int Run>
__device__ void addStack(float (&sums)[Run], const Stack& stack, const StackHead& head) {
  const float* in = windowAt(ownRow(Run), ownSample()) + head.offset;
  float v[Run + kMaxStack - 1];
  UNROLL for (int i = 0; i < Run - 1; i++) v[i] = in[i * kPitch];
  addTaps<0>(sums, v, in, stack, head.count);
}

// warm brings the first stacks into the cache, since few blocks cannot hide the wait for each in turn.
// The load stays only if its result is used.
__device__ inline int warm(const Stack* first, const Stack* end) {
  constexpr int kSectorWords = 8;
  const int *word = &first->head.offset + threadIdx.x * kSectorWords, *last = reinterpret_cast<const int*>(end) - 1;
  return __ldca(word < last ? word : last);
}

// Unless it is Long, a stencil has one patch and never settles, which saves registers.
template <class T, int Run, bool Long>
__device__ void stencil(const Plane& dst, const Plane& src, const Inputs& inputs, const Tiling& tiling, const Stencil& op) {
  const int left = tiling.x(), top = tiling.y();
  float sums[Run] = {}, totals[Run] = {};
  Patch patch = op.first;
  for (int next = 1;; next++) {
    const int warmed = Run == kShortRun ? warm(op.stacks + patch.firstStack, op.stacks + patch.endStack) : 0;
    patch.window.load<T, Run>(src, op.border, op.ends, left, top);
    if (Run == kShortRun) __syncthreads_or(warmed);
    else __syncthreads();
    _Pragma("unroll 1") for (int s = patch.firstStack; s < patch.endStack; s++) {
      const Stack* stack = op.stacks + s;
      __builtin_assume(__isGlobal(stack));
      const StackHead head = stack->head;
      if (Long && head.settles) {
        UNROLL for (int i = 0; i < Run; i++) settle(totals[i], sums[i]);
      }
      addStack(sums, *stack, head);
    }
    if (!Long || next == op.patchCount) break;
    patch = op.patches[next];
    __syncthreads();
  }
  if (Long) {
    UNROLL for (int i = 0; i < Run; i++) sums[i] += totals[i];
  }
  storeRun<T>(dst, inputs, op.ends, op.joins, left, top, sums);
}

#define STENCIL(kind, T, Run, Long, blocks) \
  JOINING_KERNEL(stencil_##kind##_##T, Stencil, kThreads, blocks) { stencil<T, Run, Long>(dst, src, inputs, tiling, params); }
#define STENCILS(T) STENCIL(short, T, kLongRun, false, 5) STENCIL(long, T, kLongRun, true, 3) STENCIL(small, T, kShortRun, true, 4)
FOR_SAMPLES(STENCILS)
