// The formulas that are worth kernels of their own: a constant, and a function of each sample alone.
// A thread takes one word of several rows.
#include "code.cuh"
#include "word.cuh"

constexpr int kThreads = 128;

// Fill is the words that repeat along a row. Three hold whole pixels of any size.
struct Fill {
  uint32_t words[3][4];
};

KERNEL(tone_fill, Fill, kThreads) {
  const unsigned column = (tiling.x() << (int(dst.sample) - 1)) / kWordBytes + threadIdx.x;
  if (column * kWordBytes >= dst.samples() << (int(dst.sample) - 1)) return;
  Word word;
  UNROLL for (int i = 0; i < 4; i++) word[i] = params.words[column % 3][i];
  _Pragma("unroll 1") for (int y = max(tiling.y(), dst.lo); y < min(tiling.y() + tiling.height, dst.hi); y++) {
    wordAt(dst, y, column * kWordBytes) = word;
  }
}

// map runs steps whose operands are numbers, scalars and the sample itself, and copies alpha.
template <class T>
__device__ void map(const Plane& dst, const Inputs& inputs, const Tiling& tiling, const Formula& op) {
  constexpr int kSamples = kWordBytes / sizeof(T), kRows = sizeof(T) == 1 ? 2 : 4;
  const Plane& src = inputs.at[0];
  const int sample = tiling.x() + kSamples * threadIdx.x, y = tiling.y();
  if (sample >= dst.samples()) return;
  Word words[kRows];
  UNROLL for (int i = 0; i < kRows; i++) words[i] = wordAt(src, src.nearestHeld(y + i), sample * sizeof(T));

  Quad a[kRows][kSamples / 4] = {};
  const auto combineWith = [&](auto operand) {
    return [&, operand](auto f) {
      UNROLL for (int i = 0; i < kRows; i++) {
        UNROLL for (int c = 0; c < kSamples; c++) a[i][c / 4][c % 4] = f(a[i][c / 4][c % 4], operand(i, c));
      }
    };
  };
  const auto own = [&](int i, int c) {
    if constexpr (sizeof(T) == 4) return __uint_as_float(words[i][c]);
    else return Bits<T, kSamples>{words[i]}.get(c);
  };
  _Pragma("unroll 1") for (int n = 0; n < op.count; n++) {
    const Step& step = op.steps[n];
    if (step.operand == Operand::Sample) {
      // Hoisting the decoded samples out of the loop would take twice the registers.
      UNROLL for (int i = 0; i < 4 * kRows; i++) asm volatile("" : "+r"(words[i / 4][i % 4]));
      withLinear(step, combineWith(own));
    } else {
      const float b = step.operand == Operand::Number ? step.number : fetch<float, 1>(inputs.at[step.input], 0, step.place).get(0);
      withArithmetic(step, combineWith([=](int, int) { return b; }));
    }
  }

  UNROLL for (int i = 0; i < kRows; i++) {
    Bits<T, 4> quads[kSamples / 4];
    UNROLL for (int q = 0; q < kSamples / 4; q++) quads[q] = encode<T>(a[i][q]);
    Word colour;
    memcpy(&colour, quads, kWordBytes);
    if (dst.holds(y + i)) wordAt(dst, y + i, sample * sizeof(T)) = withAlpha<T>(dst, colour, words[i]);
  }
}

#define MAP(T) \
  JOINING_KERNEL(tone_map_##T, Formula, kThreads, 6) { map<T>(dst, inputs, tiling, params); }
FOR_SAMPLES(MAP)
