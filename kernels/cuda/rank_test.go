package cuda_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/gpuimg/gpuimg/internal/slow"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cuda"
	"github.com/gpuimg/gpuimg/raster"
)

func median(radius int) kernels.Rank {
	op := kernels.Rank{RadiusX: radius, RadiusY: radius}
	op.Index = op.Count() / 2
	return op
}

func programOf(tb testing.TB, dev kernels.Device, f raster.Format, op kernels.Op) kernels.Program {
	tb.Helper()
	g, err := kernels.NewGraph(f)
	testkit.OK(tb, err)
	_, err = g.Add(op, kernels.Source)
	testkit.OK(tb, err)
	prog, err := dev.Compile(g)
	testkit.OK(tb, err)
	tb.Cleanup(func() { testkit.OK(tb, prog.Close()) })
	return prog
}

func resultOf(t *testing.T, dev kernels.Device, src *raster.Image, op kernels.Op) *raster.Image {
	t.Helper()
	dst := raster.New(src.Format)
	testkit.OK(t, programOf(t, dev, src.Format, op).Run(t.Context(), kernels.Band{Buffer: dst}, kernels.Band{Buffer: src}))
	return dst
}

// sortedAt returns the rank of one window, by sorting it.
func sortedAt(src *raster.Image, op kernels.Rank, x, y, c int) float64 {
	var window []float64
	for j := y - op.RadiusY; j <= y+op.RadiusY; j++ {
		for i := x - op.RadiusX; i <= x+op.RadiusX; i++ {
			window = append(window, slow.Pixel(src, op.Border.Index(i, src.Width), op.Border.Index(j, src.Height))[c])
		}
	}
	slices.Sort(window)
	return window[op.Index]
}

// The windows lie on either side of the widths of a histogram's counts, and of what a block sorts in shared
// memory. A flat patch fills the counts. The small card cuts the work into many batches and bands.
func TestRanksOfManyTilesAreTheSameOnASmallCard(t *testing.T) {
	dev, small, rng := open(t), open(t, cuda.MaxMemory(24<<20)), testkit.Rand(5)
	small.LimitShared(99 << 10)
	radii := [][2]int{{7, 8}, {2, 2}, {8, 8}, {1, 1}, {4, 4}, {3, 3}, {20, 20}, {127, 128}, {128, 128}}
	for _, sample := range testkit.Samples() {
		src := noise(raster.Format{Width: 2101, Height: 403, Channels: 2, Sample: sample})
		for y := range 300 {
			clear(src.Row(y)[:600*sample.Size()])
		}
		values := slow.Float64(src)
		for _, r := range radii[:testkit.Trials(len(radii))] {
			op := kernels.Rank{RadiusX: r[0], RadiusY: r[1], Border: kernels.Border(rng.IntN(4))}
			op.Index = op.Count() / (2 + rng.IntN(2))
			got := resultOf(t, dev, src, op)
			testkit.OK(t, testkit.Same(resultOf(t, small, src, op), got))
			results := slow.Float64(got)
			for i := range 12 {
				x, y, c := rng.IntN(src.Width>>(i%2*3)), rng.IntN(src.Height), rng.IntN(2)
				if v, want := slow.Pixel(results, x, y)[c], sortedAt(values, op, x, y, c); v != want {
					t.Fatalf("%v of %v: channel %d of (%d, %d) is %g, want %g", op, src.Format, c, x, y, v, want)
				}
			}
		}
	}
}

// The work is several launches, and a band of it is one.
func TestTheWidestBilateralIsTheSameInEachLaunch(t *testing.T) {
	dev, src := open(t), noise(rgba(2000, 200))
	op := kernels.Bilateral{Radius: kernels.MaxBilateralRadius, SigmaSpace: 70, SigmaColour: 200, Out: raster.Uint8}
	whole, band := resultOf(t, dev, src, op).Rows(64, 128), raster.New(src.WithHeight(64))
	testkit.OK(t, programOf(t, dev, src.Format, op).Run(t.Context(), kernels.Band{Buffer: band, Top: 64}, kernels.Band{Buffer: src}))
	testkit.OK(t, testkit.Same(band, &whole))
}

// hills returns a smooth picture that repeats every 512 rows.
func hills(f raster.Format) *raster.Image {
	m, part := raster.New(f), testkit.Draw(f.WithHeight(512), func(x, y, c int) float64 {
		return f.Sample.White() * (0.5 + 0.45*math.Sin(float64(x)/150+float64(c))*math.Cos(float64(y)*math.Pi/256))
	})
	for y := range f.Height {
		copy(m.Row(y), part.Row(y%512))
	}
	return m
}

// BenchmarkDenoise times ranks and bilateral means between buffers on the device.
func BenchmarkDenoise(b *testing.B) {
	dev := testkit.GPU(b)
	for _, f := range []raster.Format{
		{Width: 8192, Height: 8192, Channels: 1, Sample: raster.Uint8}, {Width: 8192, Height: 8192, Channels: 1, Sample: raster.Uint16}, floats(8192, 8192),
		{Width: 4001, Height: 3001, Channels: 3, Sample: raster.Uint8}, rgba(4001, 3001),
	} {
		b.Run(fmt.Sprintf("%vx%d", f.Sample, f.Channels), func(b *testing.B) {
			dst, rough, smooth := alloc(b, dev, f), upload(b, dev, noise(f)), upload(b, dev, hills(f))
			for _, r := range []int{1, 2, 3, 4, 5, 7, 15, 50} {
				timeResident(b, dev, fmt.Sprint("median", 2*r+1), median(r), dst, rough)
				timeResident(b, dev, fmt.Sprint("smooth", 2*r+1), median(r), dst, smooth)
			}
			for _, r := range []int{1, 2, 3} {
				timeResident(b, dev, fmt.Sprint("quartile", 2*r+1), kernels.Rank{RadiusX: r, RadiusY: r, Index: r * (r + 1)}, dst, rough)
			}
			for _, r := range []int{1, 4, 10} {
				op := kernels.Bilateral{Radius: r, SigmaSpace: 3, SigmaColour: f.Sample.White() / 10, Out: f.Sample}
				timeResident(b, dev, fmt.Sprint("bilateral", r), op, dst, rough)
			}
		})
	}
}

func timeResident(b *testing.B, dev *cuda.Device, name string, op kernels.Op, dst, src kernels.Buffer) {
	b.Run(name, func(b *testing.B) {
		prog := programOf(b, dev, src.Layout(), op)
		run := func() { testkit.OK(b, prog.Run(b.Context(), kernels.Band{Buffer: dst}, kernels.Band{Buffer: src})) }
		run()
		for b.Loop() {
			run()
		}
	})
}
