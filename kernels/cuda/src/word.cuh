// Rows as whole 16-byte words.
#pragma once

#include "pixel.cuh"

constexpr int kWordBytes = 16;

using Word = Pack<uint32_t, 4>;

__device__ inline Word& wordAt(const Plane& image, int y, int byte) { return *reinterpret_cast<Word*>(image.at(y, byte)); }

// alphaBits returns the bits that hold alpha in part i of any word.
template <class T>
__device__ uint32_t alphaBits(const Plane& image, int i) {
  constexpr int kPerPart = 4 / sizeof(T);
  uint32_t bits = 0;
  UNROLL for (int k = 0; k < kPerPart; k++) {
    const int c = (i * kPerPart + k) % 4;
    if (c % 2 == 1 && isAlpha(image, c)) bits |= ~0u >> (32 - 8 * sizeof(T)) << 8 * sizeof(T) * k;
  }
  return bits;
}

// withAlpha returns the colours of one word with the alpha of another.
template <class T>
__device__ Word withAlpha(const Plane& image, Word colour, const Word& alpha) {
  UNROLL for (int i = 0; i < 4; i++) colour[i] ^= (colour[i] ^ alpha[i]) & alphaBits<T>(image, i);
  return colour;
}
