// kernels.MinPlus. A block takes a square of kSide terms by kSide values of f, and lowers the result atomically.
#include "minplus.cuh"

constexpr int kThreads = 128, kSide = kThreads * kOwn;

struct MinPlus {
  // A sequence is a part of the input.
  struct Sequence {
    int start, length;
  } f, g;
  int firstTerm, firstBlock;
};

template <class T>
__device__ T infinity() {
  return (T(1) << (8 * sizeof(T) - 2)) - 1;
}
template <>
__device__ double infinity() {
  return CUDART_INF;
}

template <class T>
__device__ void lower(T* at, T v) {
  atomicMin(at, v);
}
// The bits of negative floats are in the opposite order, and above all others when unsigned.
__device__ void lower(double* at, double v) {
  if (v >= 0) atomicMin(reinterpret_cast<long long*>(at), __double_as_longlong(v));
  else atomicMax(reinterpret_cast<unsigned long long*>(at), __double_as_longlong(v));
}

template <class T>
__device__ void convolve(const Plane& dst, const Plane& src, const Tiling& tiling, const MinPlus& params) {
  extern __shared__ double memory[];
  T *const adds = reinterpret_cast<T*>(memory), *const line = adds + kSide;
  const int block = params.firstBlock + blockIdx.x, left = block % tiling.across * kSide, piece = block / tiling.across * kSide;
  const int term = params.firstTerm + left;
  const int lo = max(piece, term - params.g.length + 1), hi = min(min(piece, term) + kSide, params.f.length);
  if (lo >= hi) return;
  const auto value = [&](MinPlus::Sequence of, int i) {
    return unsigned(i) < unsigned(of.length) ? reinterpret_cast<const T*>(src.origin)[of.start + i] : infinity<T>();
  };
  const int count = (hi - lo + kOwn - 1) / kOwn * kOwn;
  _Pragma("unroll 5") for (int k = threadIdx.x; k < count; k += kThreads) adds[k] = value(params.f, hi - 1 - k);
  _Pragma("unroll 5") for (int k = threadIdx.x; k < count + kSide; k += kThreads) line[k] = value(params.g, term - (hi - 1) + k);
  __syncthreads();

  const int own = threadIdx.x * kOwn;
  T least[kOwn];
  UNROLL for (T& v : least) v = infinity<T>();
  if (left + own < dst.width) lessen(least, line + own, adds, count);
  __syncthreads();
  UNROLL for (int i = 0; i < kOwn; i++) line[own + i] = least[i];
  __syncthreads();
  for (int i = threadIdx.x; i < min(kSide, dst.width - left); i += kThreads) lower(reinterpret_cast<T*>(dst.origin) + left + i, line[i]);
}

#define MINPLUS(name, T)                                                                                         \
  KERNEL(minplus_##name, MinPlus, kThreads) { convolve<T>(dst, src, tiling, params); }                           \
  KERNEL(minplus_##name##_clear, MinPlus, kThreads) {                                                            \
    if (const int i = blockIdx.x * kThreads + threadIdx.x; i < dst.width) reinterpret_cast<T*>(dst.origin)[i] = infinity<T>(); \
  }
MINPLUS(int32, int)
MINPLUS(int64, long long)
MINPLUS(float64, double)
