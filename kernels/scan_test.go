package kernels_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gpuimg/gpuimg/internal/slow"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// anySize is an awkward size or, now and then, one of many tiles in either direction.
func anySize(rng *rand.Rand) (width, height int) {
	switch rng.IntN(16) {
	case 0:
		return 1 + rng.IntN(5), 20_000 + rng.IntN(9999)
	case 1:
		return 20_000 + rng.IntN(9999), 1 + rng.IntN(5)
	case 2:
		return 300 + rng.IntN(300), 600 + rng.IntN(300)
	}
	return awkwardSize(rng)
}

// wholeNumbers returns an image whose sums are exact in its own type and in float64.
func wholeNumbers(rng *rand.Rand, f raster.Format) *raster.Image {
	span, low := map[int]float64{1: 256, 2: 65536, 4: 500, 8: 1e10}[f.Sample.Size()], 0.0
	if f.Sample.IsSigned() || f.Sample.IsFloat() {
		low = -span / 2
	}
	return testkit.Draw(f, func(int, int, int) float64 { return math.Floor(low + span*rng.Float64()) })
}

func TestScan(t *testing.T) {
	samples := []raster.Sample{raster.Uint8, raster.Uint16, raster.Uint32, raster.Int32, raster.Uint64, raster.Int64, raster.Float32, raster.Float64}
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(71)
		for trial := range 96 * testkit.Trials(2) {
			f := raster.Format{Channels: 1 + rng.IntN(4), Sample: samples[trial%8]}
			f.Width, f.Height = anySize(rng)
			src := wholeNumbers(rng, f)
			if f.Sample.IsFloat() && rng.IntN(2) == 0 {
				src.Store([]float64{testkit.Pick(rng, []float64{math.NaN(), math.Inf(1)})}, rng.IntN(f.RowSamples()), rng.IntN(f.Height))
			}
			conform(t, dev, src, kernels.Scan{Combine: kernels.Combine(trial / 8 % 3), Direction: kernels.Direction(trial / 24 % 4)}, testkit.Bound{})
		}
	})
}

func TestScanUsesEveryBit(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		checkBits[uint32](t, dev, raster.Uint32)
		checkBits[int32](t, dev, raster.Int32)
		checkBits[uint64](t, dev, raster.Uint64)
		checkBits[int64](t, dev, raster.Int64)
	})
}

// checkBits scans random bits, whose sums wrap round and which float64 cannot hold.
func checkBits[T uint32 | int32 | uint64 | int64](t *testing.T, dev kernels.Device, sample raster.Sample) {
	rng, src := testkit.Rand(72), raster.New(raster.Format{Width: 150, Height: 600, Channels: 1, Sample: sample})
	for i := range src.Pix {
		src.Pix[i] = byte(rng.Uint32())
	}
	for combine := range kernels.Highest + 1 {
		for direction, step := range map[kernels.Direction]int{kernels.Down: src.Width, kernels.Right: 1} {
			want := src.Clone()
			v := raster.Cast[T](want.Pix)
			for i := step; i < len(v); i++ {
				if step > 1 || i%src.Width > 0 {
					v[i] = [...]T{v[i] + v[i-step], min(v[i], v[i-step]), max(v[i], v[i-step])}[combine]
				}
			}
			testkit.OK(t, testkit.Same(run(t, dev, src, kernels.Scan{Combine: combine, Direction: direction}), want))
		}
	}
}

func TestFloatSumsRepeat(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(73)
		for _, f := range []raster.Format{{Width: 260, Height: 5000, Sample: raster.Float32}, {Width: 9000, Height: 70, Sample: raster.Float64}} {
			f.Channels = 1
			src := testkit.Draw(f, func(int, int, int) float64 { return math.Exp(8 * rng.Float64()) })
			for op, share := range map[kernels.Op]float64{kernels.Scan{}: 1e-4, kernels.Scan{Direction: kernels.Left}: 1e-4, kernels.Table{}: 1e-12} {
				first := run(t, dev, src, op)
				testkit.OK(t, testkit.Near(first, slow.Apply(op, src), testkit.Bound{Share: share}))
				for range testkit.Trials(3) {
					testkit.OK(t, testkit.Same(run(t, dev, src, op), first))
				}
			}
		}
	})
}

func TestTable(t *testing.T) {
	samples := []raster.Sample{raster.Uint8, raster.Uint8, raster.Uint16, raster.Float32, raster.Int64, raster.Float64}
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(74)
		for trial := range testkit.Trials(240) {
			f := raster.Format{Channels: 1 + rng.IntN(4), Sample: samples[trial%6]}
			op := kernels.Table{Squared: rng.IntN(3) == 0, Tilted: rng.IntN(4) == 0, Narrow: f.Sample.Size() < 4 && rng.IntN(2) == 0}
			for f.Width, f.Height = anySize(rng); op.Tilted && f.Pixels()*int64(f.Height) > 4e6; {
				f.Width, f.Height = awkwardSize(rng)
			}
			src := wholeNumbers(rng, f)
			if f.Sample.Size() == 8 {
				src = testkit.Draw(f, func(int, int, int) float64 { return float64(rng.IntN(200_000) - 100_000) })
			}
			want := slow.Apply(op, src)
			for i, v := range slow.Values(want) {
				if op.Narrow {
					slow.Values(want)[i] = math.Mod(v, 1<<32)
				}
			}
			if err := testkit.Near(run(t, dev, src, op), want, testkit.Bound{}); err != nil {
				t.Fatalf("%+v on %v: %v", op, f, err)
			}
		}
	})
}

func TestHistogram(t *testing.T) {
	// Any miscounted value changes this digest, which float32 holds exactly.
	digest := kernels.Histogram{Choose: func(counts []uint32) float32 {
		sum := uint32(len(counts))
		for _, n := range counts {
			sum = (sum*31 + n) % 1_000_003
		}
		return float32(sum)
	}}
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(75)
		for trial := range testkit.Trials(40) {
			f := raster.Format{Channels: 1, Sample: testkit.Samples()[trial%2]}
			f.Width, f.Height = anySize(rng)
			g := graphOf(t, f, digest)
			if trial%4 > 1 {
				add(t, g, kernels.Formula{Color: kernels.Sample(0).With(kernels.Plus, kernels.Sample(1)), Channels: 1, Out: raster.Float32}, kernels.Source, g.Output())
			}
			conformGraph(t, dev, testkit.Scene(rng, f), g, testkit.Bound{})
		}
	})
}
