package kernels_test

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"github.com/gpuimg/gpuimg/internal/slow"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

func noise(rng *rand.Rand, f raster.Format) *raster.Image {
	return testkit.Draw(f, func(int, int, int) float64 {
		if f.Sample.IsFloat() {
			return rng.NormFloat64()
		}
		return rng.Float64() * f.Sample.White()
	})
}

// checkFourier tries each kind of transform of width by height values.
func checkFourier(t *testing.T, dev kernels.Device, rng *rand.Rand, width, height int, columns bool) {
	t.Helper()
	check := func(op kernels.Fourier, f raster.Format, gains ...*raster.Image) {
		t.Helper()
		src, g, values := noise(rng, f), graphOf(t, f), []kernels.Value{}
		for _, gain := range gains {
			v, err := g.AddImage(gain)
			testkit.OK(t, err)
			values = append(values, v)
		}
		op.Columns = columns
		add(t, g, op, kernels.Source, values...)
		if off := testkit.RelativeError(runGraph(t, dev, src, g), slow.Apply(op, src, gains...)); !(off <= 1e-6) {
			t.Fatalf("%v of %v, length %d, %d gains: relative error %g", op, f, width, len(gains), off)
		}
	}
	check(kernels.Fourier{Inverse: rng.IntN(2) == 0}, kernels.Complex(width, height))
	channels, half := testkit.Pick(rng, []int{1, 1, 1, 2, 3, 4}), width/2+1
	check(kernels.Fourier{Real: true}, raster.Format{Width: width, Height: height, Channels: channels, Sample: testkit.Pick(rng, testkit.Samples())})
	var gains []*raster.Image
	if kind := rng.IntN(3); columns && kind > 0 {
		gains = append(gains, noise(rng, raster.Format{Width: half, Height: height, Channels: kind, Sample: raster.Float32}))
	}
	check(kernels.Fourier{Real: true, Inverse: true, Width: width}, kernels.Complex(half*channels, height), gains...)
}

func TestFourierOfRows(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(101)
		for n := 1; n <= testkit.Trials(70); n++ {
			checkFourier(t, dev, rng, n, testkit.Pick(rng, []int{1, 2, 7, 17, 131}), false)
		}
		for _, n := range []int{97, 128, 243, 256, 343, 360, 512, 625, 1000, 1009, 1024, 1920, 2048, 2310, 4001, 4096} {
			checkFourier(t, dev, rng, n, testkit.Pick(rng, []int{1, 1 + 20_000_000/(n*n)%23}), false)
		}
	})
}

func TestFourierOfPlanes(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(102)
		for range testkit.Trials(40) {
			checkFourier(t, dev, rng, 1+rng.IntN(70), 1+rng.IntN(140), true)
		}
		for _, size := range [][2]int{{1, 1}, {128, 256}, {240, 135}, {211, 127}, {6, 1024}, {3, 1080}, {2, 3001}, {1500, 3}} {
			checkFourier(t, dev, rng, size[0], size[1], true)
		}
	})
}

// The slow definition would take hours here, so some terms stand for all, and the inverse must undo it.
func TestLongFourier(t *testing.T) {
	sizes := [][2]int{{32768, 1}, {8192, 9}, {5, 8192}, {10007, 2}, {16384, 3}, {3, 16411}, {12000, 17}, {65537, 1}, {44100, 2}, {1 << 20, 1}, {2, 70000}, {1000003, 1}, {600, 540}}
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(103)
		for _, size := range sizes[:testkit.Trials(len(sizes))] {
			for _, channels := range []int{1, 2} {
				src := noise(rng, raster.Format{Width: size[0], Height: size[1], Channels: channels, Sample: raster.Float32})
				op := kernels.Fourier{Real: channels == 1, Columns: true}
				spectrum := run(t, dev, src, op)
				checkSomeTerms(t, rng, slow.Float64(spectrum), slow.Float64(src))
				if op.Inverse = true; op.Real {
					op.Width = src.Width
				}
				if off := testkit.RelativeError(run(t, dev, spectrum, op), src); !(off <= 2e-6) {
					t.Fatalf("%v of %v: relative error %g", op, src.Format, off)
				}
			}
		}
	})
}

func checkSomeTerms(t *testing.T, rng *rand.Rand, spectrum, src *raster.Image) {
	t.Helper()
	for range 3 {
		u, v, want := rng.IntN(spectrum.Width), rng.IntN(spectrum.Height), complex128(0)
		for y := range src.Height {
			var row complex128
			for x := range src.Width {
				row += slow.ComplexAt(src, x, y) * slow.Root(x*u, src.Width)
			}
			want += row * slow.Root(y*v, src.Height)
		}
		if got := slow.ComplexAt(spectrum, u, v); !(cmplx.Abs(got-want) <= 6e-6*math.Sqrt(float64(src.Pixels()))) {
			t.Fatalf("term %d,%d of %v is %v, want %v", u, v, src.Format, got, want)
		}
	}
}

func TestFourierKeepsRowsApart(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for _, width := range []int{16, 45, 101} {
			src, op := noise(testkit.Rand(104), raster.Format{Width: width, Height: 4, Channels: 1, Sample: raster.Float32}), kernels.Fourier{Real: true}
			want := run(t, dev, src, op).Rows(1, 4)
			src.Store([]float64{math.NaN()}, 3, 0)
			got := run(t, dev, src, op).Rows(1, 4)
			testkit.OK(t, testkit.Same(&got, &want))
		}
	})
}

func TestScore(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(105)
		for range testkit.Trials(4) {
			for _, f := range testkit.Formats(awkwardSize(rng)) {
				// Whole numbers keep float tables exact, so that devices agree on what is flat.
				src := raster.New(f)
				whole := testkit.Scene(rng, f.WithSample(raster.Uint8))
				for y := range f.Height {
					src.Store(raster.Samples[float64](slow.Float64(new(whole.Rows(y, y+1))), 0), 0, y)
				}
				op := kernels.Score{Width: 1 + rng.IntN(min(f.Width, 40)), Height: 1 + rng.IntN(min(f.Height, 90)), Channels: 1 + rng.IntN(f.Channels), Floor: 0.25}
				g := graphOf(t, f)
				signed := kernels.Channel(0, 0).With(kernels.Minus, kernels.Number(100)).With(kernels.Times, kernels.Number(3))
				correlation := add(t, g, kernels.Formula{Color: signed, Channels: 1, Out: raster.Float32}, kernels.Source)
				sums, squares := add(t, g, kernels.Table{}, kernels.Source), add(t, g, kernels.Table{Squared: true}, kernels.Source)
				add(t, g, op, correlation, sums, squares)
				conformGraph(t, dev, src, g, testkit.Bound{Error: 2e-6})
			}
		}
	})
}
