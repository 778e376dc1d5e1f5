package kernels_test

import (
	"image"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gpuimg/gpuimg/internal/slow"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// conformExactly checks that op gives the bytes of its definition, rounded.
func conformExactly(t *testing.T, dev kernels.Device, src *raster.Image, op kernels.Op) {
	t.Helper()
	got, exact := run(t, dev, src, op), slow.Apply(op, src)
	want := testkit.Draw(got.Format, func(x, y, c int) float64 {
		switch v := slow.Pixel(exact, x, y)[c]; {
		case !got.Sample.IsFloat():
			return math.RoundToEven(v)
		case math.IsNaN(v):
			return float64(math.Float32frombits(0x7fc00000))
		default:
			return v + 0
		}
	})
	if err := testkit.Same(got, want); err != nil {
		t.Fatalf("%v of %v to %v: %v", op, src.Format, got.Sample, err)
	}
}

// terrain returns slopes, plateaus and noise, with rare extremes so that large windows
// differ too. Float colours may be negative, -0, NaN or infinite.
func terrain(rng *rand.Rand, f raster.Format) *raster.Image {
	white, rough, odd := f.Sample.White(), testkit.Pick(rng, []float64{0, 0.01, 0.3}), f.Sample.IsFloat() && rng.IntN(3) == 0
	a, b, steps := rng.Float64()/20, rng.Float64()/20, testkit.Pick(rng, []float64{7, 1e9})
	return testkit.Draw(f, func(x, y, c int) float64 {
		v := 0.5 + math.Round(0.2*math.Sin(a*float64(x)+float64(c))*math.Cos(b*float64(y))*steps)/steps + rough*(2*rng.Float64()-1)
		switch chance := rng.IntN(400); {
		case chance == 0 || c == f.Colors():
			v = rng.Float64()
		case odd && chance < 20:
			return testkit.Pick(rng, []float64{math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1), 0, -3e38, -v, -v})
		}
		return v * white
	})
}

// runsIn returns the runs of the offsets in box that keep accepts, or failing any, its first.
func runsIn(box image.Rectangle, keep func(dx, dy int) bool) (runs []kernels.Run) {
	for dy := box.Min.Y; dy < box.Max.Y; dy++ {
		for dx := box.Min.X; dx < box.Max.X; dx++ {
			switch last := len(runs) - 1; {
			case !keep(dx, dy):
			case last >= 0 && runs[last].DY == int32(dy) && runs[last].Hi == int32(dx):
				runs[last].Hi++
			default:
				runs = append(runs, kernels.Run{DY: int32(dy), Lo: int32(dx), Hi: int32(dx) + 1})
			}
		}
	}
	if runs == nil {
		return runsIn(image.Rectangle{box.Min, box.Min.Add(image.Pt(1, 1))}, func(int, int) bool { return true })
	}
	return runs
}

// randomShape returns a square, a rectangle off centre, a disk, a line or scattered offsets.
func randomShape(rng *rand.Rand, r int) []kernels.Run {
	box, keep := image.Rect(-r, -r, r+1, r+1), func(int, int) bool { return true }
	switch rng.IntN(8) {
	case 0:
		box = image.Rect(0, 0, 1+rng.IntN(2*r+2), 1+rng.IntN(2*r+2)).Sub(image.Pt(rng.IntN(2*r+4), rng.IntN(2*r+4)))
	case 1:
		box = testkit.Pick(rng, []image.Rectangle{image.Rect(-9*r, 0, 9*r+1, 1), image.Rect(0, -9*r, 1, 9*r+1)})
	case 2, 3:
		keep = func(dx, dy int) bool { return dx*dx+dy*dy <= r*r }
	case 4, 5:
		slope := testkit.Pick(rng, []float64{1, -1, 4*rng.Float64() - 2})
		box, keep = box.Inset(-3*r), func(dx, dy int) bool { return dx == int(math.Round(slope*float64(dy))) }
	case 6:
		keep = func(int, int) bool { return rng.IntN(3) > 0 }
	}
	return runsIn(box, keep)
}

// eachFormat calls try with every format at awkward sizes, so many times over.
func eachFormat(t *testing.T, seed uint64, rounds int, try func(t *testing.T, dev kernels.Device, rng *rand.Rand, f raster.Format)) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(seed)
		for range testkit.Trials(rounds) {
			for _, f := range testkit.Formats(1, 1) {
				f.Width, f.Height = awkwardSize(rng)
				try(t, dev, rng, f)
			}
		}
	})
}

func TestFlat(t *testing.T) {
	eachFormat(t, 111, 12, func(t *testing.T, dev kernels.Device, rng *rand.Rand, f raster.Format) {
		conformExactly(t, dev, terrain(rng, f), kernels.Flat{Runs: randomShape(rng, testkit.Pick(rng, []int{0, 1, 1, 2, 3, 5, 8, 15})), Max: rng.IntN(2) == 0})
	})
}

func TestFlatWithSmallSquares(t *testing.T) {
	eachFormat(t, 119, 12, func(t *testing.T, dev kernels.Device, rng *rand.Rand, f raster.Format) {
		conformExactly(t, dev, terrain(rng, f), smallSquare(rng))
	})
}

func smallSquare(rng *rand.Rand) kernels.Flat {
	r := 1 + rng.IntN(3)
	return kernels.Flat{Runs: runsIn(image.Rect(-r, -r, r+1, r+1), func(int, int) bool { return true }), Max: rng.IntN(2) == 0}
}

func TestFlatWithLargeShapes(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(112)
		for range testkit.Trials(24) {
			f, r := testkit.Pick(rng, testkit.Formats(300+rng.IntN(300), 1+rng.IntN(6))), testkit.Pick(rng, []int{40, 130, 200})
			if rng.IntN(2) == 0 {
				f.Width, f.Height = f.Height, f.Width
			}
			conformExactly(t, dev, terrain(rng, f), kernels.Flat{Runs: randomShape(rng, r), Max: rng.IntN(2) == 0})
		}
		var widest []kernels.Run
		for dy := int32(-kernels.MaxRadius); dy <= kernels.MaxRadius; dy++ {
			widest = append(widest, kernels.Run{DY: dy, Lo: -kernels.MaxRadius, Hi: kernels.MaxRadius + 1})
		}
		conformExactly(t, dev, terrain(rng, testkit.Formats(9, 70)[0]), kernels.Flat{Runs: widest})
	})
}

// anyPrecision turns some float32 formats into float64, and returns a type for the result.
func anyPrecision(rng *rand.Rand, f *raster.Format) raster.Sample {
	if f.Sample.IsFloat() && rng.IntN(2) == 0 {
		f.Sample = raster.Float64
	}
	return testkit.Pick(rng, []raster.Sample{f.Sample, f.Sample, raster.Float64, testkit.Pick(rng, testkit.Samples())})
}

func TestRelief(t *testing.T) {
	eachFormat(t, 113, 8, func(t *testing.T, dev kernels.Device, rng *rand.Rand, f raster.Format) {
		r, op := testkit.Pick(rng, []int{0, 1, 2, 3, 6, 11}), kernels.Relief{Max: rng.IntN(2) == 0, Out: anyPrecision(rng, &f)}
		if f.Pixels() < 300 {
			r *= 7
		}
		kind, unit := rng.IntN(3), f.Sample.White()/testkit.Pick(rng, []float64{255, -255, 7})
		for _, run := range randomShape(rng, r) {
			for dx := run.Lo; dx < run.Hi; dx++ {
				add := [...]float64{math.Hypot(float64(dx), float64(run.DY)), float64(rng.IntN(40)) / 2, 9 * rng.NormFloat64()}[kind]
				op.Steps = append(op.Steps, kernels.Step{DX: dx, DY: run.DY, Add: unit*add + 0})
			}
		}
		conformExactly(t, dev, terrain(rng, f), op)
	})
}

func TestParaboloid(t *testing.T) {
	eachFormat(t, 114, 4, func(t *testing.T, dev kernels.Device, rng *rand.Rand, f raster.Format) {
		f.Width, f.Height = min(f.Width, 1031), min(f.Height, 1031)
		op := kernels.Paraboloid{Width: testkit.Pick(rng, []float64{1, 2, 7, 100, 20000}), Max: rng.IntN(2) == 0, Out: anyPrecision(rng, &f)}
		if !f.Sample.IsFloat() {
			conformExactly(t, dev, terrain(rng, f), op)
			return
		}
		op.Width *= 33.3
		conform(t, dev, terrain(rng, f), op, testkit.Bound{Error: 1e-12 * op.Width, Share: 1e-7})
	})
}

func TestRank(t *testing.T) {
	eachFormat(t, 115, 10, func(t *testing.T, dev kernels.Device, rng *rand.Rand, f raster.Format) {
		r := testkit.Pick(rng, []int{0, 1, 1, 1, 2, 2, 3, 4, 7})
		if f.Pixels() > 5000 && r > 2 {
			f.Width, f.Height = min(f.Width, 140), min(f.Height, 70)
		}
		op := kernels.Rank{RadiusX: r, RadiusY: testkit.Pick(rng, []int{r, r, r, rng.IntN(5)}), Border: testkit.Pick(rng, borders)}
		op.Index = testkit.Pick(rng, []int{op.Count() / 2, op.Count() / 2, op.Count() / 2, 0, op.Count() - 1, rng.IntN(op.Count())})
		conformExactly(t, dev, terrain(rng, f), op)
	})
}

func TestRankWithLargeWindows(t *testing.T) {
	cases := []struct{ radius, size image.Point }{
		{image.Pt(12, 12), image.Pt(90, 70)}, {image.Pt(30, 25), image.Pt(37, 29)}, {image.Pt(130, 130), image.Pt(7, 4)},
		{image.Pt(1, 150), image.Pt(9, 200)}, {image.Pt(300, 0), image.Pt(700, 2)}, {image.Pt(kernels.MaxOffset, 9), image.Pt(6, 3)},
	}
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(116)
		for _, c := range cases[:testkit.Trials(len(cases))] {
			for _, sample := range testkit.Samples() {
				op := kernels.Rank{RadiusX: c.radius.X, RadiusY: c.radius.Y, Border: testkit.Pick(rng, borders)}
				op.Index = testkit.Pick(rng, []int{op.Count() / 2, op.Count() - 1 - rng.IntN(op.Count()/3)})
				conformExactly(t, dev, terrain(rng, raster.Format{Width: c.size.X, Height: c.size.Y, Channels: 1 + rng.IntN(2), Sample: sample}), op)
			}
		}
	})
}

func TestBilateral(t *testing.T) {
	eachFormat(t, 117, 5, func(t *testing.T, dev kernels.Device, rng *rand.Rand, f raster.Format) {
		op := kernels.Bilateral{
			Radius: testkit.Pick(rng, []int{0, 1, 2, 4, 4, 5}), Border: testkit.Pick(rng, borders), Out: testkit.Pick(rng, []raster.Sample{f.Sample, f.Sample, raster.Float32}),
			SigmaSpace: testkit.Pick(rng, []float64{0.3, 2, 100}), SigmaColour: testkit.Pick(rng, []float64{1e-9, 0.01, 0.1, 0.1, 50}) * f.Sample.White(),
		}
		if f.Pixels() < 100 {
			op.Radius *= 9
		}
		src, bound := terrain(rng, f), testkit.Bound{Error: 1e-5 * f.Sample.White()}
		if rng.IntN(3) == 0 {
			src = testkit.Scene(rng, f)
		}
		if f.Sample == raster.Uint8 && op.Out == raster.Uint8 {
			bound.Error = 0.3
		}
		if f.Alpha != raster.NoAlpha {
			bound.Opaque = f.Sample.White()
		}
		conform(t, dev, src, op, bound)
	})
}
