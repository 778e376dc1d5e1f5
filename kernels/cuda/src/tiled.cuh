// The layout of overlap-save convolution, and the ends that pixels enter and leave it by.
//
// Two tiles that lie side by side make a pair: the real and imaginary parts of one complex plane for
// each channel. Channels never share a plane, so that none takes on the rounding noise of a larger one.
#pragma once

#include "butterfly.cuh"
#include "pixel.cuh"

constexpr int kThreads = 256;
// Up to this length a block's lines hold every channel of their pixels.
constexpr int kMaxWholePixels = 2048;

// Marks is what the first pass learns about a pair.
struct Marks {
  unsigned missing;
  float greatestAlpha;
};

// Run tells how far a sample's missing value repeats, or its lack of one, which is 0.
struct alignas(8) Run {
  float value;
  // across counts samples. down counts the rows in which the run is as wide as the kernel.
  uint16_t across, down;
};

// Tally sums some taps.
struct alignas(16) Tally {
  double weight;
  int positive, negative;
};

struct Tiled {
  // planes and runs hold the pairs of one batch, and marks starts at the first.
  Complex* planes;
  Run* runs;
  Marks* marks;
  // columns holds, for each pair of a row and each x, where its two samples are in a row of src, or -1 for zero.
  const int2* columns;
  const Complex *twiddlesAcross, *twiddlesDown;
  Complex* spectrum;
  // tallies is the summed-area table of the taps.
  Tally* tallies;
  // A tile's transform has length points along a row, and it makes step pixels.
  int2 kernel, step;
  int length, top;
  int stripRows, tilesInStrip, pairsAcross;
  // The batch has count pairs from first on, in reading order.
  int first, count;
  Border border;
  // gain is the factor that the spectrum leaves out, lest it underflow.
  float gain;
  bool weigh;
  // learns has the column pass stop half way and write the spectrum.
  bool learns;
};

__device__ inline bool isMissing(float v) { return !(fabsf(v) < kNoData); }

// Pair is one pair of the batch.
struct Pair {
  const Plane& src;
  const Tiled& params;
  int index;
  // x and y are those of the first output pixel, and rows counts the rows of output.
  int x, y, rows;
  const int2* columns;

  __device__ Pair(const Plane& src, const Tiled& params, int index) : src(src), params(params), index(index) {
    const unsigned number = params.first + index, down = number / params.pairsAcross, across = number % params.pairsAcross;
    const int strip = down / params.tilesInStrip * params.stripRows;
    x = 2 * across * params.step.x, y = strip + down % params.tilesInStrip * params.step.y;
    rows = min(params.step.y, min(strip + params.stripRows, src.height) - y);
    columns = params.columns + across * params.length;
  }

  __device__ int inputRows() const { return rows + params.kernel.y - 1; }
  __device__ int sourceRow(int row) const { return borderRow(src, params.border, y + params.top + row); }
  __device__ Marks& marks() const { return params.marks[index]; }
  __device__ bool hasMissing() const { return src.sample == Sample::Float32 && marks().missing; }

  // offset counts the points before a row of a channel's plane.
  __device__ size_t offset(int channel, int row) const {
    return size_t((index * src.channels + channel) * (params.step.y + params.kernel.y - 1) + row) * params.length;
  }
  __device__ Complex* line(int channel, int row) const { return params.planes + offset(channel, row); }
  // runs returns a line of the left tile. The right tile's follows it.
  __device__ Run* runs(int channel, int row) const { return params.runs + 2 * offset(channel, row); }

  // reference is taken from a colour before it is weighed, so that a flat colour is exactly zero in the transforms.
  __device__ float reference(int channel) const {
    const int sample = x * src.channels + channel;
    const float v = src.sample == Sample::Uint8    ? fetch<uint8, 1>(src, y, sample).get(0)
                    : src.sample == Sample::Uint16 ? fetch<uint16, 1>(src, y, sample).get(0)
                                                   : fetch<float32, 1>(src, y, sample).get(0);
    return isMissing(v) ? 0 : v;
  }
};

// Term is a sample as the taps multiply it.
struct Term {
  float value;
  bool missing;
};

// weighed returns a channel of a pixel under alpha weighting.
template <class T>
__device__ Term weighed(const T* pixel, int channel, int channels, float reference) {
  const float colour = __ldg(pixel + channel);
  float alpha = __ldg(pixel + channels - 1);
  asm("max.NaN.f32 %0, %0, %1;" : "+f"(alpha) : "f"(kAlphaFloor));
  const bool isColour = channel < channels - 1;
  const float value = isColour ? (colour - reference) * alpha : alpha;
  return {value, sizeof(T) == 4 && (isMissing(value) | isMissing(alpha) | (isColour & isMissing(colour)))};
}

// Finish turns the sums of a pair's pixels, which have C channels, into results.
template <int C>
struct Finish {
  bool unweighs;
  // An alpha below noise may be nothing but the transforms' rounding.
  float noise;
  Floats<C> reference;

  __device__ explicit Finish(const Pair& pair) : unweighs(C % 2 == 0 && pair.params.weigh) {
    if (!unweighs) return;
    noise = fmaxf(0x1p-20f * pair.marks().greatestAlpha * pair.params.gain, 0x1p-126f);
    UNROLL for (int c = 0; c < C - 1; c++) reference[c] = pair.reference(c);
  }

  __device__ Floats<C> operator()(Floats<C> v) const {
    if (!unweighs) return v;
    float& alpha = v[C - 1];
    const bool faint = alpha < noise;
    const float scale = reciprocal(faint ? noise : alpha);
    UNROLL for (int c = 0; c < C - 1; c++) v[c] = faint && isfinite(v[c]) ? reference[c] : fmaf(v[c], scale, reference[c]);
    if (faint || alpha < 2 * kAlphaFloor) alpha = 0;
    return v;
  }
};

template <int N>
struct Constant {
  static constexpr int value = N;
};

// forChannels calls f with the number of channels as a constant.
template <class F>
__device__ void forChannels(int channels, F f) {
  if (channels == 1) f(Constant<1>());
  else if (channels == 2) f(Constant<2>());
  else if (channels == 3) f(Constant<3>());
  else f(Constant<4>());
}

// forSample calls f with a value of that type.
template <class F>
__device__ void forSample(Sample sample, F f) {
  if (sample == Sample::Uint8) f(uint8());
  else if (sample == Sample::Uint16) f(uint16());
  else f(float32());
}
