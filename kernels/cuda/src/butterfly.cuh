// Complex arithmetic, and power-of-two transforms of arrays that lie in one thread's registers.
#pragma once

#include "plane.cuh"

using Complex = float2;

__device__ inline Complex operator+(Complex a, Complex b) { return {a.x + b.x, a.y + b.y}; }
__device__ inline Complex operator-(Complex a, Complex b) { return {a.x - b.x, a.y - b.y}; }
__device__ inline Complex operator*(Complex a, float s) { return {a.x * s, a.y * s}; }
__device__ inline Complex operator*(Complex a, Complex b) { return {fmaf(a.x, b.x, -a.y * b.y), fmaf(a.x, b.y, a.y * b.x)}; }
__device__ inline Complex conj(Complex a) { return {a.x, -a.y}; }

// Direction is the sign of the exponent. Neither direction scales its result.
enum Direction : int { Forward = -1, Inverse = 1 };

// quarterTurn returns a times -i, or for the inverse times i.
template <Direction D>
__device__ Complex quarterTurn(Complex a) {
  return D == Forward ? Complex{a.y, -a.x} : Complex{-a.y, a.x};
}

// cosTurns returns cos(2 pi k / n) for |k| <= n/2. It is for constants.
__host__ __device__ constexpr double cosTurns(int k, int n) {
  const double angle = 6.283185307179586477 * k / n;
  double sum = 1, term = 1;
  for (int i = 2; i < 40; i += 2) sum += term *= -angle * angle / (i * (i - 1));
  return sum;
}

// butterfly replaces a and b with a + w b and a - w b, in six multiply-adds.
__device__ inline void butterfly(Complex& a, Complex& b, Complex w) {
  const Complex sum = {fmaf(w.x, b.x, fmaf(-w.y, b.y, a.x)), fmaf(w.x, b.y, fmaf(w.y, b.x, a.y))};
  b = {fmaf(2, a.x, -sum.x), fmaf(2, a.y, -sum.y)};
  a = sum;
}

// joinHalves makes outputs K to N/2-1 of a transform, and those N/2 later, from the
// transforms of its even and odd inputs.
template <Direction D, int N, int K = 0>
__device__ __forceinline__ void joinHalves(Complex (&v)[N], Complex* even, Complex* odd) {
  if constexpr (K == 0 || 4 * K == N) {
    const Complex turned = K == 0 ? odd[K] : quarterTurn<D>(odd[K]);
    v[K] = even[K] + turned, v[K + N / 2] = even[K] - turned;
  } else {
    constexpr float cosine = cosTurns(K, N), sine = cosTurns(4 * K - N, 4 * N);
    v[K] = even[K], v[K + N / 2] = odd[K];
    butterfly(v[K], v[K + N / 2], {cosine, D * sine});
  }
  if constexpr (K + 1 < N / 2) joinHalves<D, N, K + 1>(v, even, odd);
}

// dft replaces v[k] with the sum over j of v[j] exp(D 2 pi i j k / N). Both sides are in natural
// order, which costs nothing in registers. 8, 16, 32 and 64 points take 52, 148, 388 and 964 instructions.
template <Direction D, int N>
__device__ __forceinline__ void dft(Complex (&v)[N]) {
  static_assert(N > 0 && (N & (N - 1)) == 0);
  if constexpr (N > 1) {
    Complex even[N / 2], odd[N / 2];
    UNROLL for (int j = 0; j < N / 2; j++) even[j] = v[2 * j], odd[j] = v[2 * j + 1];
    dft<D>(even), dft<D>(odd);
    joinHalves<D>(v, even, odd);
  }
}
