// kernels.Fourier. A launch is a sweep: each block transforms a few lanes, which are rows, columns
// or interleaved parts of them, in place in shared memory. A stage takes one radix in registers. Tables
// from the host say where its points lie and what to multiply them by, so one kernel serves every length.
// Every stage is a forward transform: the inverse conjugates what it reads and what it writes.
#include "pixel.cuh"
#include "radix.cuh"

constexpr int kMaxThreads = 1024, kMaxStages = 12;

struct Butterfly {
  // place is where its first point lies in the lane, and factor its index in the stage's tables.
  unsigned place, factor;
};

// Powers is w, w², w⁴ and w⁸. Multiplying them out costs less than waiting for the others to load.
struct Powers {
  float4 low, high;
};

struct Stage {
  // butterflies holds the two fields of each in the halves of a word.
  const uint32_t* butterflies;
  // Result k is multiplied by the kth power of a root. The last stage has none.
  const Powers* powers;
  // A stage with a spectrum first ends another transform, and multiplies by that.
  const Complex* spectrum;
  int radix, count, placeStep;

  __device__ Butterfly butterfly(int j) const {
    const uint32_t word = __ldg(butterflies + j);
    return {word & 0xffff, word >> 16};
  }

  template <int R>
  __device__ Powers powersOf(unsigned factor) const {
    return {__ldg(&powers[factor].low), R > 4 ? __ldg(&powers[factor].high) : float4{}};
  }
};

// Divisor divides numbers below 2^31 with a multiplication.
struct Divisor {
  unsigned value, multiplier, shift;

  __device__ unsigned quotient(unsigned n) const { return __umulhi(2 * n, multiplier) >> shift; }
};

// Form is how points lie in memory. All but Direct take a turn through shared memory.
enum class Form : int {
  Direct,
  Complex,
  // Gained points are multiplied by the second input.
  Gained,
  // Real points are one sample each, and Paired ones two neighbouring samples.
  Real,
  Paired,
  // Mirrored is half a spectrum that stands for all of it.
  Mirrored,
  // Tangled is the half spectrum of the samples that Paired points hold.
  Tangled
};

// End is the input or the output of a sweep.
struct End {
  // places is where each point lies in its lane.
  const uint16_t* places;
  // factors, if set, multiply the points.
  const Complex* factors;
  Form form;
  // step and channelStep are bytes along a row. Points from count on are zero, or are dropped.
  int step, channelStep, count;
  // byLane gives neighbouring threads neighbouring lanes, rather than neighbouring points.
  int byLane;
  // These multiply the two components.
  float real, imaginary;
};

// A line has parts lanes of length points. As in Stockham's scheme, part q + run*a reads points
// q + run*a + parts*t, and writes points q + run*(a*length + t).
struct Sweep {
  End in, out;
  // tangle holds -i exp(-pi i k / count).
  const Complex* tangle;
  int columns, length, parts;
  // Blocks count through channels, then through groups of lanes, and then through lines or parts.
  Divisor channels, groups, run;
  // A block has 1 << laneShift lanes, laneStep apart, with a team of threads for each.
  int laneShift, laneStep;
  Divisor team;
  // If ahead is set, a block sends for the rows of the one that is so much later.
  int ahead;
  int stageCount;
  Stage stages[kMaxStages];
};

// Seat is a thread's lane, and its rank in that lane's team.
struct Seat {
  Complex* points;
  int rank, line, part, channel;
  bool taken;

  __device__ Seat(const Sweep& sweep, const End& end, const Tiling& tiling) {
    extern __shared__ Complex lanes[];
    const unsigned thread = threadIdx.x, tile = sweep.channels.quotient(blockIdx.x), other = sweep.groups.quotient(tile);
    const int lane = end.byLane ? thread & ((1 << sweep.laneShift) - 1) : sweep.team.quotient(thread);
    const int along = ((tile - other * sweep.groups.value) << sweep.laneShift) + lane;
    const bool overParts = !sweep.columns && sweep.parts > 1;
    points = lanes + lane * sweep.laneStep;
    rank = end.byLane ? thread >> sweep.laneShift : thread - lane * sweep.team.value;
    line = tiling.top + (overParts ? other : along), part = overParts ? along : other;
    channel = blockIdx.x - tile * sweep.channels.value;
    taken = along < tiling.width;
  }
};

// stream reads a point, and keeps the first cache for the tables.
__device__ inline Complex stream(const char* address) {
  Complex v;
  asm("ld.global.L1::no_allocate.L2::128B.v2.f32 {%0, %1}, [%2];" : "=f"(v.x), "=f"(v.y) : "l"(address));
  return v;
}

// Line is a row of one channel, or a column, in device memory.
struct Line {
  Plane image;

  __device__ Line(const Sweep& sweep, const End& end, const Plane& whole, const Seat& seat) : image(whole) {
    image.origin = sweep.columns ? whole.at(0, seat.line * sizeof(Complex)) : whole.at(seat.line, seat.channel * end.channelStep);
    if (!sweep.columns) image.pitch = end.step, image.lo = 0, image.hi = end.count;
  }

  template <class T>
  __device__ T& at(int i) const {
    return *reinterpret_cast<T*>(image.at(i, 0));
  }

  __device__ Complex read(int i) const { return stream(image.at(i, 0)); }
  __device__ size_t bytes(int points) const { return size_t(unsigned(points)) * unsigned(image.pitch); }
};

__device__ inline Complex scaled(Complex v, const End& end) { return {v.x * end.real, v.y * end.imaginary}; }

template <int R>
__device__ __forceinline__ void twiddle(Complex (&v)[R], const Powers& p) {
  Complex w[4] = {{}, {p.low.x, p.low.y}, {p.low.z, p.low.w}}, fours[4] = {{}, {p.high.x, p.high.y}, {p.high.z, p.high.w}};
  w[3] = w[1] * w[2], fours[3] = fours[1] * fours[2];
  UNROLL for (int k = 1; k < R; k++) v[k] = v[k] * (k < 4 ? w[k] : k % 4 == 0 ? fours[k / 4] : fours[k / 4] * w[k % 4]);
}

// fresh hides a value's origin. Otherwise its multiples are computed ahead of a loop, and spill.
__device__ inline int fresh(int v) {
  asm volatile("" : "+r"(v));
  return v;
}

// forPlaces calls f(k, point) on each point of a butterfly.
template <int R, class F>
__device__ __forceinline__ void forPlaces(const Stage& stage, Butterfly at, Complex* points, F f) {
  const int step = stage.placeStep * sizeof(Complex);
  unsigned offset = __cvta_generic_to_shared(points + at.place);
  UNROLL for (int k = 0; k < R; k++) f(k, *static_cast<Complex*>(__cvta_shared_to_generic(offset))), offset = fresh(offset + step);
}

template <int R>
__device__ __forceinline__ void put(const Complex (&v)[R], const Stage& stage, Butterfly at, Complex* points) {
  forPlaces<R>(stage, at, points, [&](int k, Complex& point) { point = v[k]; });
}

template <int R>
__device__ __forceinline__ void take(Complex (&v)[R], const Stage& stage, Butterfly at, Complex* points) {
  forPlaces<R>(stage, at, points, [&](int k, Complex& point) { v[k] = point; });
}

// forButterflies calls f(v, j, butterfly) on a thread's share of a stage, with room in v for the points.
template <class F>
__device__ __forceinline__ void forButterflies(const Sweep& sweep, const Stage& stage, const Seat& seat, F f) {
  withRadix(stage.radix, [&](auto radix) {
    _Pragma("unroll 1") for (int j = seat.rank; j < stage.count; j += sweep.team.value) {
      Complex v[decltype(radix)::kValue];
      f(v, j, stage.butterfly(j));
    }
  });
}

template <int R>
__device__ __forceinline__ void innerButterfly(Complex (&v)[R], const Stage& stage, Butterfly at, Complex* points) {
  take(v, stage, at, points);
  if (stage.spectrum) {
    anyDft(v);
    const Complex* factor = stage.spectrum + at.factor;
    UNROLL for (int k = 0; k < R; k++) v[k] = v[k] * __ldg(factor), factor += unsigned(stage.count);
  }
  const Powers powers = stage.powers ? stage.powersOf<R>(at.factor) : Powers{};
  anyDft(v);
  if (stage.powers) twiddle(v, powers);
  put(v, stage, at, points);
}

// prefetch keeps memory busy while the few blocks that fit on a multiprocessor compute.
__device__ inline void prefetch(const Sweep& sweep, const Plane& src, const Tiling& tiling) {
  constexpr int kLine = 128;
  const int row = (blockIdx.x + sweep.ahead) << sweep.laneShift;
  if (!sweep.ahead || row >= tiling.width) return;
  const int end = min(1 << sweep.laneShift, tiling.width - row) * src.pitch;
  _Pragma("unroll 1") for (int byte = threadIdx.x * kLine; byte < end; byte += blockDim.x * kLine) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(src.at(tiling.top + row, byte)));
  }
}

// Reader brings a lane into shared memory.
struct Reader {
  const Sweep& sweep;
  const Seat& seat;
  const Line line;

  __device__ int team() const { return sweep.team.value; }
  __device__ int index(int t) const { return seat.part + t * sweep.parts; }

  template <int R>
  __device__ __forceinline__ void readButterfly(Complex (&v)[R], int j) const {
    const End& in = sweep.in;
    const int first = index(j), step = sweep.stages[0].count * sweep.parts;
    if (!in.factors) {
      const char* address = line.image.at(first, 0);
      UNROLL for (int k = 0; k < R; k++) v[k] = stream(address), address += line.bytes(step);
      UNROLL for (int k = 0; k < R; k++) v[k].y *= in.imaginary;
      return;
    }
    // Only a chirp has factors here, and it pads at least the second half with zeros.
    UNROLL for (int k = 0; k < R; k++) {
      const int i = first + k * step, held = min(i, in.count - 1);
      v[k] = {};
      if (2 * k >= R) continue;
      const Complex point = scaled(line.read(held), in) * __ldg(in.factors + held);
      if (i < in.count) v[k] = point;
    }
  }

  template <int R>
  __device__ __forceinline__ void firstButterfly(Complex (&v)[R], int j, Butterfly at) const {
    const Powers powers = sweep.stages[0].powersOf<R>(j);
    readButterfly(v, j);
    anyDft(v);
    twiddle(v, powers);
    put(v, sweep.stages[0], at, seat.points);
  }

  __device__ __forceinline__ void firstStage() const {
    forButterflies(sweep, sweep.stages[0], seat, [&](auto& v, int j, Butterfly at) { firstButterfly(v, j, at); });
  }

  // gather asks for several points before it waits for any.
  template <class F>
  __device__ __forceinline__ void gather(F point) const {
    constexpr int kBatch = 8;
    const End& in = sweep.in;
    _Pragma("unroll 1") for (int first = seat.rank; first < sweep.length; first += kBatch * team()) {
      Complex v[kBatch];
      const auto held = [&](int k) { return min(index(first + k * team()), in.count - 1); };
      UNROLL for (int k = 0; k < kBatch; k++) v[k] = scaled(point(held(k)), in);
      if (in.factors) {
        UNROLL for (int k = 0; k < kBatch; k++) v[k] = v[k] * __ldg(in.factors + held(k));
      }
      UNROLL for (int k = 0; k < kBatch; k++) {
        const int t = first + k * team(), place = __ldg(in.places + min(t, sweep.length - 1));
        if (t < sweep.length) seat.points[place] = index(t) < in.count ? v[k] : Complex{};
      }
    }
  }

  template <class T>
  __device__ __forceinline__ void gatherSamples() const {
    if (sweep.in.form == Form::Real) gather([&](int i) { return Complex{float(line.at<T>(i)), 0}; });
    else gather([&](int i) { return Complex{float(line.at<T>(2 * i)), float(line.at<T>(2 * i + 1))}; });
  }

  __device__ __forceinline__ void gatherGained(const Plane& gain) const {
    const int x = seat.line % gain.width;
    if (gain.channels == 1) gather([&](int i) { return line.read(i) * fetch<float, 1>(gain, i, x).get(0); });
    else gather([&](int i) { return line.read(i) * *reinterpret_cast<const Complex*>(gain.at(i, x * sizeof(Complex))); });
  }

  __device__ Complex mirrored(int i) const {
    const int n = sweep.in.count;
    const Complex v = line.at<Complex>(min(i, n - i));
    return {v.x, i == 0 || 2 * i == n ? 0 : 2 * i < n ? v.y : -v.y};
  }

  __device__ Complex tangled(int i) const {
    Complex a = line.at<Complex>(i), b = conj(line.at<Complex>(sweep.in.count - i));
    if (i == 0) a.y = b.y = 0;
    return a + b + (a - b) * conj(__ldg(sweep.tangle + i));
  }

  __device__ __forceinline__ void run(const Plane& gain) const {
    switch (sweep.in.form) {
      case Form::Direct: return firstStage();
      case Form::Complex: return gather([&](int i) { return line.read(i); });
      case Form::Gained: return gatherGained(gain);
      case Form::Mirrored: return gather([&](int i) { return mirrored(i); });
      case Form::Tangled: return gather([&](int i) { return tangled(i); });
      default:
        if (line.image.sample == Sample::Uint8) gatherSamples<uint8>();
        else if (line.image.sample == Sample::Uint16) gatherSamples<uint16>();
        else gatherSamples<float32>();
    }
  }
};

// Writer takes a lane out of shared memory.
struct Writer {
  const Sweep& sweep;
  const Seat& seat;
  const Line line;
  int first, firstFactor, factorStep;

  // The last sweep of a transform has a factor for each point. In the others, a run shares one.
  __device__ Writer(const Sweep& sweep, const Seat& seat, const Plane& dst) : sweep(sweep), seat(seat), line(sweep, sweep.out, dst, seat) {
    const int run = sweep.run.value, a = sweep.run.quotient(seat.part), q = seat.part - a * run;
    const bool last = run == sweep.parts;
    first = q + run * a * sweep.length;
    firstFactor = last ? q : a * sweep.length, factorStep = last ? run : 1;
  }

  __device__ int index(int t) const { return first + t * sweep.run.value; }
  __device__ const Complex* factor(int t) const { return sweep.out.factors + unsigned(firstFactor + t * factorStep); }

  template <int R>
  __device__ __forceinline__ void writeButterfly(Complex (&v)[R], int j, int step) const {
    if (sweep.out.factors) {
      const Complex* next = factor(j);
      UNROLL for (int k = 0; k < R; k++) v[k] = v[k] * __ldg(next), next += unsigned(step * factorStep);
    }
    UNROLL for (int k = 0; k < R; k++) v[k] = scaled(v[k], sweep.out);
    if (line.image.holds(index(j)) && line.image.holds(index(j + (R - 1) * step))) {
      char* address = line.image.at(index(j), 0);
      UNROLL for (int k = 0; k < R; k++) *reinterpret_cast<Complex*>(address) = v[k], address += line.bytes(step * sweep.run.value);
      return;
    }
    UNROLL for (int k = 0; k < R; k++) {
      if (line.image.holds(index(j + k * step))) line.at<Complex>(index(j + k * step)) = v[k];
    }
  }

  __device__ __forceinline__ void lastStage() const {
    const Stage& stage = sweep.stages[sweep.stageCount - 1];
    forButterflies(sweep, stage, seat, [&](auto& v, int j, Butterfly at) {
      take(v, stage, at, seat.points);
      anyDft(v);
      writeButterfly(v, j, stage.count);
    });
  }

  __device__ Complex point(int t) const {
    const Complex v = seat.points[__ldg(sweep.out.places + t)];
    return scaled(sweep.out.factors ? v * __ldg(factor(t)) : v, sweep.out);
  }

  template <class F>
  __device__ __forceinline__ void scatter(F write) const {
    _Pragma("unroll 4") for (int t = seat.rank; t < sweep.length; t += sweep.team.value) {
      if (line.image.holds(index(t))) write(index(t), point(t));
    }
  }

  __device__ __forceinline__ void untangle() const {
    constexpr int kBatch = 4;
    const int n = sweep.out.count, team = sweep.team.value;
    _Pragma("unroll 1") for (int first = seat.rank; 2 * first <= n; first += kBatch * team) {
      Complex even[kBatch], odd[kBatch];
      UNROLL for (int i = 0; i < kBatch; i++) {
        const int k = min(first + i * team, n / 2);
        const Complex a = point(k), b = conj(point(k ? n - k : 0));
        even[i] = a + b, odd[i] = (a - b) * __ldg(sweep.tangle + k);
      }
      UNROLL for (int i = 0; i < kBatch; i++) {
        const int k = first + i * team;
        if (2 * k <= n) line.at<Complex>(k) = even[i] + odd[i], line.at<Complex>(n - k) = conj(even[i] - odd[i]);
      }
    }
  }

  __device__ __forceinline__ void run() const {
    switch (sweep.out.form) {
      case Form::Direct: return lastStage();
      case Form::Real: return scatter([&](int i, Complex v) { line.at<float>(i) = v.x; });
      case Form::Paired: return scatter([&](int i, Complex v) { line.at<float>(2 * i) = v.x, line.at<float>(2 * i + 1) = v.y; });
      case Form::Tangled: return untangle();
      default: return scatter([&](int i, Complex v) { line.at<Complex>(i) = v; });
    }
  }
};

// The launch takes lines from tiling.top on. tiling.width counts what lanes run over: those lines, or the parts of a row.
JOINING_KERNEL(fourier_sweep, Sweep, kMaxThreads) {
  const Seat seat(params, params.in, tiling);
  if (seat.taken) Reader{params, seat, Line(params, params.in, src, seat)}.run(inputs.at[1]);
  prefetch(params, src, tiling);
  __syncthreads();
  const int end = params.stageCount - (params.out.form == Form::Direct);
  _Pragma("unroll 1") for (int i = params.in.form == Form::Direct; i < end; i++) {
    const Stage& stage = params.stages[i];
    if (seat.taken) forButterflies(params, stage, seat, [&](auto& v, int, Butterfly at) { innerButterfly(v, stage, at, seat.points); });
    __syncthreads();
  }
  const Seat last(params, params.out, tiling);
  if (last.taken) Writer(params, last, dst).run();
}
