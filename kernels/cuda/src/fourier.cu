// kernels.Fourier. A launch is a sweep: each block transforms a few lanes, which are rows, columns
// or interleaved parts of them, in place in shared memory. A stage takes one radix in registers. Tables
// from the host say where its points lie and what to multiply them by, so one kernel serves every length.
// Every stage is a forward transform: the inverse conjugates what it reads and what it writes.
#include "pixel.cuh"
#include "radix.cuh"

constexpr int kMaxThreads = 1024, kMaxStages = 12;

struct alignas(4) Butterfly {
  // place is where its first point lies in the lane, and factor that point's index in Stage::factors.
  uint16_t place, factor;
};

struct Stage {
  const Butterfly* butterflies;
  // factors, if set, multiply the results.
  const Complex* factors;
  int radix, count, placeStep, factorStep;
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
  int columns, channels, length, parts, run;
  // A block has 1 << laneShift lanes, laneStep apart, with a team of threads for each.
  int laneShift, laneStep, team;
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
    const unsigned thread = threadIdx.x, tile = blockIdx.x / sweep.channels, other = tile / tiling.across;
    const int lane = end.byLane ? thread & ((1 << sweep.laneShift) - 1) : thread / sweep.team;
    const int along = ((tile - other * tiling.across) << sweep.laneShift) + lane;
    const bool overParts = !sweep.columns && sweep.parts > 1;
    points = lanes + lane * sweep.laneStep;
    rank = end.byLane ? thread >> sweep.laneShift : thread - lane * sweep.team;
    line = tiling.top + (overParts ? other : along), part = overParts ? along : other;
    channel = blockIdx.x - tile * sweep.channels;
    taken = along < tiling.width;
  }
};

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

  // read keeps the first cache for the tables.
  __device__ Complex read(int i) const {
    Complex v;
    asm("ld.global.L1::no_allocate.L2::128B.v2.f32 {%0, %1}, [%2];" : "=f"(v.x), "=f"(v.y) : "l"(image.at(i, 0)));
    return v;
  }
};

__device__ inline Complex scaled(Complex v, const End& end) { return {v.x * end.real, v.y * end.imaginary}; }

// transform finishes a butterfly whose points have been read, and leaves it in the lane.
template <int R>
__device__ __forceinline__ void transform(Complex (&v)[R], const Stage& stage, Butterfly at, Complex* points) {
  anyDft(v);
  if (stage.factors) {
    UNROLL for (int k = 0; k < R; k++) v[k] = v[k] * __ldg(stage.factors + unsigned(at.factor + k * stage.factorStep));
  }
  UNROLL for (int k = 0; k < R; k++) points[at.place + k * stage.placeStep] = v[k];
}

template <int R>
__device__ __forceinline__ void take(Complex (&v)[R], const Stage& stage, Butterfly at, const Complex* points) {
  UNROLL for (int k = 0; k < R; k++) v[k] = points[at.place + k * stage.placeStep];
}

__device__ inline Butterfly butterflyOf(const Stage& stage, int j) {
  const uint32_t word = __ldg(reinterpret_cast<const uint32_t*>(stage.butterflies) + j);
  return {uint16_t(word), uint16_t(word >> 16)};
}

// forButterflies calls f(v, j, butterfly) on a thread's share of a stage, with room in v for the points.
template <class F>
__device__ __forceinline__ void forButterflies(const Sweep& sweep, const Stage& stage, const Seat& seat, F f) {
  withRadix(stage.radix, [&](auto radix) {
    _Pragma("unroll 1") for (int j = seat.rank; j < stage.count; j += sweep.team) {
      Complex v[decltype(radix)::kValue];
      f(v, j, butterflyOf(stage, j));
    }
  });
}

// Reader brings a lane into shared memory.
struct Reader {
  const Sweep& sweep;
  const Seat& seat;
  const Line line;

  __device__ int index(int t) const { return seat.part + t * sweep.parts; }

  template <int R>
  __device__ __forceinline__ void readButterfly(Complex (&v)[R], int j) const {
    const End& in = sweep.in;
    const int first = index(j), step = sweep.stages[0].count * sweep.parts;
    if (!in.factors) {
      UNROLL for (int k = 0; k < R; k++) v[k] = line.read(first + k * step);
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

  __device__ __forceinline__ void firstStage() const {
    forButterflies(sweep, sweep.stages[0], seat, [&](auto& v, int j, Butterfly at) {
      readButterfly(v, j);
      transform(v, sweep.stages[0], at, seat.points);
    });
  }

  // gather asks for several points before it waits for any.
  template <class F>
  __device__ __forceinline__ void gather(F point) const {
    constexpr int kBatch = 8;
    const End& in = sweep.in;
    _Pragma("unroll 1") for (int first = seat.rank; first < sweep.length; first += kBatch * sweep.team) {
      Complex v[kBatch];
      const auto held = [&](int k) { return min(index(first + k * sweep.team), in.count - 1); };
      UNROLL for (int k = 0; k < kBatch; k++) v[k] = scaled(point(held(k)), in);
      if (in.factors) {
        UNROLL for (int k = 0; k < kBatch; k++) v[k] = v[k] * __ldg(in.factors + held(k));
      }
      UNROLL for (int k = 0; k < kBatch; k++) {
        const int t = first + k * sweep.team, place = __ldg(in.places + min(t, sweep.length - 1));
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
    const int a = unsigned(seat.part) / sweep.run, q = seat.part - a * sweep.run;
    const bool last = sweep.run == sweep.parts;
    first = q + sweep.run * a * sweep.length;
    firstFactor = last ? q : a * sweep.length, factorStep = last ? sweep.run : 1;
  }

  __device__ int index(int t) const { return first + t * sweep.run; }
  __device__ Complex factor(int t) const { return __ldg(sweep.out.factors + unsigned(firstFactor + t * factorStep)); }

  template <int R>
  __device__ __forceinline__ void writeButterfly(Complex (&v)[R], int j, int step) const {
    if (sweep.out.factors) {
      UNROLL for (int k = 0; k < R; k++) v[k] = v[k] * factor(j + k * step);
    }
    UNROLL for (int k = 0; k < R; k++) {
      const int i = index(j + k * step);
      if (line.image.holds(i)) line.at<Complex>(i) = scaled(v[k], sweep.out);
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
    return scaled(sweep.out.factors ? v * factor(t) : v, sweep.out);
  }

  template <class F>
  __device__ __forceinline__ void scatter(F put) const {
    _Pragma("unroll 4") for (int t = seat.rank; t < sweep.length; t += sweep.team) {
      if (line.image.holds(index(t))) put(index(t), point(t));
    }
  }

  __device__ __forceinline__ void untangle() const {
    const int n = sweep.out.count;
    _Pragma("unroll 4") for (int k = seat.rank; 2 * k <= n; k += sweep.team) {
      const Complex a = point(k), b = conj(point(k ? n - k : 0)), odd = (a - b) * __ldg(sweep.tangle + k);
      line.at<Complex>(k) = a + b + odd, line.at<Complex>(n - k) = conj(a + b - odd);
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

JOINING_KERNEL(fourier_sweep, Sweep, kMaxThreads) {
  const Seat seat(params, params.in, tiling);
  if (seat.taken) Reader{params, seat, Line(params, params.in, src, seat)}.run(inputs.at[1]);
  __syncthreads();
  const int end = params.stageCount - (params.out.form == Form::Direct);
  _Pragma("unroll 1") for (int i = params.in.form == Form::Direct; i < end; i++) {
    const Stage& stage = params.stages[i];
    if (seat.taken) {
      forButterflies(params, stage, seat, [&](auto& v, int, Butterfly at) {
        take(v, stage, at, seat.points);
        transform(v, stage, at, seat.points);
      });
    }
    __syncthreads();
  }
  const Seat last(params, params.out, tiling);
  if (last.taken) Writer(params, last, dst).run();
}
