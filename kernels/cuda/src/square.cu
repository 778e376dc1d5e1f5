// kernels.Flat for the squares of 3, 5 and 7, in registers. A thread takes the least down one word
// of a few rows, and then along each row, for which its neighbours hand it their words.
#include <math_constants.h>

#include "extreme.cuh"
#include "join.cuh"
#include "word.cuh"

constexpr int kWarps = 8, kRows = 4;

struct Square {
  Joins joins;
  bool greatest;
};

// leastOf returns the least of N keys, in threes that neighbouring windows share.
template <class T, int N, class Key>
__device__ uint32_t leastOf(Key key) {
  const auto three = [&](int i) { return Order<T>::least(key(i), key(i + 1), key(i + 2)); };
  if constexpr (N == 3) return three(0);
  else if constexpr (N == 5) return Order<T>::least(three(0), key(3), key(4));
  else return Order<T>::least(three(0), three(3), key(6));
}

// leastSamples does so for 32 bits of samples. key(i, shift) has them that many bytes higher.
// Bytes are compared as the high halves of 16 bits, where the low halves only break ties.
template <class T, int N, class Key>
__device__ uint32_t leastSamples(Key key) {
  const uint32_t odd = leastOf<T, N>([&](int i) { return key(i, 0); });
  if constexpr (sizeof(T) > 1) return odd;
  else return __byte_perm(leastOf<T, N>([&](int i) { return key(i, 1); }), odd, 0x7351);
}

// blanked returns a key of which only that many bytes lie within the image.
template <class T>
__device__ uint32_t blanked(uint32_t key, int bytes) {
  if constexpr (sizeof(T) == 4) return bytes > 0 ? key : Order<T>::kNone;
  else return key | __funnelshift_lc(0, ~0u, 8 * min(max(bytes, 0), 4));
}

// Line is a thread's word between Margin parts of 32 bits on either side.
template <int Margin>
struct Line {
  uint32_t parts[4 + 2 * Margin];

  __device__ explicit Line(const Word& own) {
    UNROLL for (int i = 0; i < 4 + 2 * Margin; i++) {
      const int part = i - Margin, apart = part >> 2;
      parts[i] = apart == 0 ? own[part] : __shfl_sync(~0u, own[part & 3], threadIdx.x + apart);
    }
  }

  // at returns 32 bits from that byte of the thread's word on. One byte before the line is 0.
  __device__ uint32_t at(int byte) const {
    byte += 4 * Margin;
    if (byte < 0) return parts[0] << 8;
    return byte % 4 == 0 ? parts[byte / 4] : __funnelshift_r(parts[byte / 4], parts[byte / 4 + 1], 8 * (byte % 4));
  }
};

// joined returns 32 bits of colours after a join.
template <class T>
__device__ uint32_t joined(Join::Kind kind, uint32_t own, uint32_t other) {
  const uint32_t from = kind == Join::Minus ? own : other, by = kind == Join::Minus ? other : own;
  if constexpr (sizeof(T) < 4) {
    return sizeof(T) == 1 ? __vsubus4(from, by) : __vsubus2(from, by);
  } else {
    const float a = __uint_as_float(from), b = __uint_as_float(by);
    const float bound = kind == Join::KeepNaN ? lesser(a, -CUDART_INF_F) : a;
    return __float_as_uint(kind <= Join::From ? minus(a, b) : kind == Join::Min ? lesser(a, b) : greater(bound, b));
  }
}

template <class T, int C, int R>
__device__ void square(Plane dst, const Inputs& inputs, const Tiling& tiling, const Square& op) {
  constexpr int kPixel = C * sizeof(T), kMargin = (R * kPixel + kWordBytes - 1) / kWordBytes, kSide = 2 * R + 1;
  // Knowing these, the compiler drops the code for alpha where there can be none.
  dst.channels = C, dst.alpha *= C == 4;
  const Plane& src = inputs.at[0];
  const Order<T> order(op.greatest);
  const int lane = threadIdx.x % 32, y = tiling.y() + threadIdx.x / 32 * kRows;
  const int byte = tiling.x() * int(sizeof(T)) + (lane - kMargin) * kWordBytes, within = byte < 0 ? 0 : src.width * kPixel - byte;
  if (y >= dst.hi) return;

  // A row that stands in for one outside the image is in the window anyway.
  Word rows[kRows + 2 * R], result[kRows];
  UNROLL for (int i = 0; i < kRows + 2 * R; i++) rows[i] = wordAt(src, src.nearestHeld(y - R + i), within > 0 ? byte : 0);
  UNROLL for (int i = 0; i < kRows; i++) {
    Word word;
    UNROLL for (int c = 0; c < 4; c++) {
      word[c] = blanked<T>(leastSamples<T, kSide>([&](int k, int shift) { return (rows[i + k][c] ^ order.flip) << 8 * shift; }), within - 4 * c);
    }
    const Line<(R * kPixel + 3) / 4> line(word);
    UNROLL for (int c = 0; c < 4; c++) {
      const uint32_t key = leastSamples<T, kSide>([&](int k, int shift) { return line.at(4 * c + (k - R) * kPixel - shift); });
      word[c] = sizeof(T) == 4 ? __float_as_uint(order.sample(order.least(key, order.kNone))) : key ^ order.flip;
    }
    result[i] = withAlpha<T>(dst, word, rows[i + R]);
  }
  if (lane < kMargin || lane >= 32 - kMargin || within <= 0) return;

  _Pragma("unroll 1") for (int n = 0; n < op.joins.count; n++) {
    const Plane& image = inputs.at[n + 1];
    Word other[kRows];
    UNROLL for (int i = 0; i < kRows; i++) other[i] = wordAt(image, image.nearestHeld(y + i), byte);
    const Join join = op.joins.at[n];
    UNROLL for (int i = 0; i < kRows; i++) {
      Word colour, alpha;
      UNROLL for (int c = 0; c < 4; c++) {
        const uint32_t own = result[i][c], theirs = other[i][c];
        colour[c] = joined<T>(join.kind, own, theirs), alpha[c] = join.takesAlpha ? theirs : own;
      }
      result[i] = withAlpha<T>(dst, colour, alpha);
    }
  }
  UNROLL for (int i = 0; i < kRows; i++) {
    if (dst.holds(y + i)) wordAt(dst, y + i, byte) = result[i];
  }
}

#define SQUARE(R, T, C) \
  JOINING_KERNEL(square_##R##_##T##_##C, Square, 32 * kWarps, 3) { square<T, C, R>(dst, inputs, tiling, params); }
#define SQUARES(T, C) SQUARE(1, T, C) SQUARE(2, T, C) SQUARE(3, T, C)
// Other pixels are too rare to be worth their code.
SQUARES(uint8, 1) SQUARES(uint8, 3) SQUARES(uint8, 4) SQUARES(uint16, 1) SQUARES(float32, 1)
