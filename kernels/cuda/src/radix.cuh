// Forward transforms of arrays in registers whose length need not be a power of two.
#pragma once

#include "butterfly.cuh"

template <int N>
struct Roots {
  float cosine[N] = {}, sine[N] = {};

  __host__ __device__ constexpr Roots() {
    for (int k = 0; k < N; k++) {
      cosine[k] = cosTurns(2 * k > N ? k - N : k, N);
      sine[k] = cosTurns(4 * k > 3 * N ? 4 * k - 5 * N : 4 * k - N, 4 * N);
    }
  }
};

// oddDft sums term by term. Inputs j and N-j share their products, and so do the outputs.
template <int N>
__device__ __forceinline__ void oddDft(Complex (&v)[N]) {
  constexpr Roots<N> roots;
  const Complex first = v[0];
  Complex sums[N / 2 + 1], differences[N / 2 + 1];
  UNROLL for (int j = 1; j <= N / 2; j++) {
    sums[j] = v[j] + v[N - j], differences[j] = v[j] - v[N - j];
    v[0] = v[0] + sums[j];
  }
  UNROLL for (int k = 1; k <= N / 2; k++) {
    Complex even = first, odd = differences[1] * roots.sine[k];
    UNROLL for (int j = 1; j <= N / 2; j++) even = even + sums[j] * roots.cosine[j * k % N];
    UNROLL for (int j = 2; j <= N / 2; j++) odd = odd + differences[j] * roots.sine[j * k % N];
    v[k] = even + quarterTurn<Forward>(odd), v[N - k] = even - quarterTurn<Forward>(odd);
  }
}

template <int N>
__device__ __forceinline__ void anyDft(Complex (&v)[N]);

// coprimeDft is Good and Thomas's: A by B points need no factors between the two axes.
template <int A, int B>
__device__ __forceinline__ void coprimeDft(Complex (&v)[A * B]) {
  Complex grid[A][B];
  UNROLL for (int b = 0; b < B; b++) {
    Complex column[A];
    UNROLL for (int a = 0; a < A; a++) column[a] = v[(a * B + b * A) % (A * B)];
    anyDft(column);
    UNROLL for (int a = 0; a < A; a++) grid[a][b] = column[a];
  }
  UNROLL for (int a = 0; a < A; a++) anyDft(grid[a]);
  UNROLL for (int k = 0; k < A * B; k++) v[k] = grid[k % A][k % B];
}

// anyDft is dft<Forward> for any N.
template <int N>
__device__ __forceinline__ void anyDft(Complex (&v)[N]) {
  constexpr int kTwos = N & -N;
  if constexpr (kTwos == N) dft<Forward>(v);
  else if constexpr (kTwos > 1) coprimeDft<kTwos, N / kTwos>(v);
  else if constexpr (N == 15) coprimeDft<3, 5>(v);
  else oddDft(v);
}

template <int N>
struct Radix {
  static constexpr int kValue = N;
};

// withRadix calls f with the Radix of that value, from 2 to 16.
template <int N = 16, class F>
__device__ __forceinline__ void withRadix(int radix, F f) {
  if (N == 2 || radix == N) f(Radix<N>{});
  else if constexpr (N > 2) withRadix<N - 1>(radix, f);
}
