package cuda_test

import (
	"image"
	"math"
	"testing"

	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cuda"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/gpuimg/gpuimg/sparse"
)

func floats(width, height int) raster.Format {
	return raster.Format{Width: width, Height: height, Channels: 1, Sample: raster.Float32}
}

func cornerTaps(reach int32) []kernels.Tap {
	return []kernels.Tap{{DX: -reach, DY: -reach, Weight: 0.25}, {Weight: 0.25}, {DX: reach, DY: reach, Weight: 0.5}}
}

func diskTaps(radius int) []kernels.Tap {
	reach := image.Pt(radius, radius)
	return sparse.DrawKernel(reach, func(dx, dy int) float64 {
		if dx*dx+dy*dy > radius*radius {
			return 0
		}
		return float64(2*radius+dx) / float64(7*radius*radius*radius)
	}).Taps(reach)
}

func tiledOf(dev kernels.Device, f raster.Format, taps []kernels.Tap) kernels.Tiled {
	ends := kernels.Ends{Out: raster.Float32, Weigh: f.Alpha == raster.Straight, Unweigh: f.Alpha == raster.Straight}
	return kernels.Tiled{Stencil: kernels.NewStencil(taps, kernels.Reflect, ends), Rows: dev.TileRows(kernels.Bounds(taps).Size(), f)}
}

// convolutions returns a chain of that many, all by the same taps.
func convolutions(t *testing.T, dev kernels.Device, f raster.Format, taps []kernels.Tap, count int) builder {
	b := newBuilder(t, f)
	for range count {
		b.add(tiledOf(dev, f, taps), b.Output())
	}
	return b
}

// applied returns what op makes of src.
func applied(t *testing.T, dev kernels.Device, op kernels.Op, src kernels.Buffer) *raster.Image {
	t.Helper()
	b := newBuilder(t, src.Layout())
	dst := raster.New(b.Format(b.add(op, kernels.Source)))
	testkit.OK(t, b.compile(dev).Run(t.Context(), kernels.Band{Buffer: dst}, kernels.Band{Buffer: src}))
	return dst
}

func TestTilesShareOneSpectrum(t *testing.T) {
	dev, f, taps := open(t), floats(300, 200), cornerTaps(20)
	inUse := func() int {
		owned, idle, _ := dev.Pooled()
		return owned - idle
	}
	before := inUse()
	convolutions(t, dev, f, taps, 1).compile(dev)
	one := inUse() - before
	convolutions(t, dev, f, taps, 50).compile(dev)
	if many := inUse() - before - one; many != one {
		t.Errorf("one node holds %d blocks, and fifty hold %d", one, many)
	}
}

func TestTilesMatchStencilsInAnyBatches(t *testing.T) {
	dev, small := open(t), open(t, cuda.MaxMemory(256<<20))
	cases := []struct {
		format raster.Format
		reach  int32
	}{{floats(3001, 2803), 7}, {rgba(2001, 1203), 31}, {floats(5001, 1700), 150}, {floats(1500, 2900), 520}, {rgba(700, 90), 1100}}
	for _, c := range cases {
		src, op := noise(c.format), tiledOf(dev, c.format, cornerTaps(c.reach))
		got, bound := applied(t, dev, op, src), testkit.Bound{Error: 5e-6 * c.format.Sample.White()}
		if op.Weigh {
			bound.Opaque = c.format.Sample.White()
		}
		testkit.OK(t, testkit.Near(got, applied(t, dev, op.Stencil, src), bound))
		if c.reach < 500 {
			testkit.OK(t, testkit.Same(applied(t, small, op, upload(t, small, src)), got))
		}
	}
}

func TestTilesAddRegionsOfMissingSamples(t *testing.T) {
	dev, src := open(t), noise(floats(900, 700))
	values := []float64{-3e38, math.NaN(), -1e30, math.Inf(1), math.Inf(-1)}
	for y := range src.Height {
		for x := range src.Width {
			// Slanted stripes touch each other, and the foot of the image is speckled.
			if stripe := (x + y/3) / 90; y < 400 && stripe < len(values) || y > 600 && (x*x+y*y)%7 < 2 {
				src.Store([]float64{values[stripe%len(values)]}, x, y)
			}
		}
	}
	op := tiledOf(dev, src.Format, diskTaps(20))
	testkit.OK(t, testkit.Near(applied(t, dev, op, src), applied(t, dev, op.Stencil, src), testkit.Bound{Error: 1e-5, Share: 1e-5}))
}

func TestCostFavoursTilesOnlyForManyTaps(t *testing.T) {
	dev, f := new(cuda.Device), floats(4096, 4096)
	for _, c := range []struct {
		taps  []kernels.Tap
		tiled bool
	}{{diskTaps(4), false}, {diskTaps(15), true}, {diskTaps(200), true}, {cornerTaps(200), false}} {
		op := tiledOf(dev, f, c.taps)
		if tiled, direct := dev.Cost(op, f), dev.Cost(op.Stencil, f); (tiled < direct) != c.tiled {
			t.Errorf("%d taps cost %g in tiles and %g directly", len(c.taps), tiled, direct)
		}
	}
}
