package kernels_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

const onePixel = kernels.OnePixel

// randomAffine returns a map that interpolates, often on the lines between pixels and partly outside the input.
func randomAffine(rng *rand.Rand, in raster.Format, ends kernels.Ends) kernels.Affine {
	op := kernels.Affine{Ends: ends}
	op.Width, op.Height = awkwardSize(rng)
	step := func() int64 {
		return testkit.Pick(rng, []int64{0, onePixel, -onePixel, onePixel / 2, rng.Int64N(onePixel), -rng.Int64N(onePixel), rng.Int64N(onePixel / 50)})
	}
	through := func(side int) kernels.Coordinate {
		c := kernels.Coordinate{PerColumn: step(), PerRow: step()}
		c.Start = rng.Int64N(int64(4*side))*onePixel/4 - c.At(rng.IntN(op.Width), rng.IntN(op.Height))
		return c
	}
	if op.X, op.Y = through(in.Width), through(in.Height); op.Copies() {
		op.X.Start += onePixel / 2
	}
	return op
}

func TestAffine(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(71)
		for range testkit.Trials(6) {
			for _, f := range testkit.Formats(1, 1) {
				f.Width, f.Height = awkwardSize(rng)
				src, ends := testkit.Scene(rng, f), averaging(f, testkit.Pick(rng, testkit.Samples()))
				conform(t, dev, src, randomAffine(rng, f, ends), linearBound(src, ends, 1))
			}
		}
	})
}

func TestAffineKeepsNonFiniteValuesWhereTheyHaveAShare(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(72)
		for range testkit.Trials(60) {
			src := spoiled(rng)
			for range 200 {
				src.Store([]float64{testkit.Pick(rng, []float64{math.NaN(), math.Inf(1)})}, rng.IntN(src.RowSamples()), rng.IntN(src.Height))
			}
			op := randomAffine(rng, src.Format, kernels.Ends{Out: raster.Float32})
			conform(t, dev, src, op, linearBound(src, op.Ends, 1))
		}
	})
}

func TestAffineCopiesEveryBit(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(73)
		for _, f := range testkit.Formats(1, 1) {
			for orientation := range 8 {
				f.Width, f.Height = awkwardSize(rng)
				src := raster.New(f)
				for i := range src.Pix {
					src.Pix[i] = byte(rng.Uint32())
				}
				op := randomCopy(rng, f, orientation)
				f.Width, f.Height = op.Width, op.Height
				want, size := raster.New(f), f.PixelBytes()
				for i := range op.Width * op.Height {
					x, y := i%op.Width, i/op.Width
					copy(want.Row(y)[x*size:][:size], src.Row(int(op.Y.At(x, y) / onePixel))[int(op.X.At(x, y)/onePixel)*size:])
				}
				if err := testkit.Same(run(t, dev, src, op), want); err != nil {
					t.Fatalf("%#v on %v: %v", op, src.Format, err)
				}
			}
		}
	})
}

// randomCopy returns the copy of most of the input. The bits of orientation reverse each axis and swap the two.
func randomCopy(rng *rand.Rand, in raster.Format, orientation int) kernels.Affine {
	part := func(side int, reversed bool) (start, step int64, n int) {
		n = side - rng.IntN(side/2+1)
		first := rng.IntN(side - n + 1)
		if reversed {
			return int64(first+n-1) * onePixel, -onePixel, n
		}
		return int64(first) * onePixel, onePixel, n
	}
	op := kernels.Affine{Ends: kernels.Ends{Out: in.Sample}}
	if orientation&4 == 0 {
		op.X.Start, op.X.PerColumn, op.Width = part(in.Width, orientation&1 != 0)
		op.Y.Start, op.Y.PerRow, op.Height = part(in.Height, orientation&2 != 0)
	} else {
		op.X.Start, op.X.PerRow, op.Height = part(in.Width, orientation&1 != 0)
		op.Y.Start, op.Y.PerColumn, op.Width = part(in.Height, orientation&2 != 0)
	}
	return op
}

func TestAffineRefusesWhatItsContractRulesOut(t *testing.T) {
	in := raster.Format{Width: 4, Height: 4, Channels: 2, Sample: raster.Uint8}
	for name, spoil := range map[string]func(*kernels.Affine){
		"a long step":      func(op *kernels.Affine) { op.X.PerColumn++ },
		"a distant start":  func(op *kernels.Affine) { op.Y.Start = math.MaxInt64 },
		"a copy outside":   func(op *kernels.Affine) { op.Y.Start = onePixel },
		"a converted copy": func(op *kernels.Affine) { op.Out = raster.Float32 },
		"no pixels":        func(op *kernels.Affine) { op.Width = 0 },
	} {
		op := kernels.Affine{Width: 4, Height: 4, X: kernels.Coordinate{PerColumn: onePixel}, Y: kernels.Coordinate{PerRow: onePixel}, Ends: kernels.Ends{Out: in.Sample}}
		g := graphOf(t, in, op)
		spoil(&op)
		if _, err := g.Add(op, kernels.Source); !errors.Is(err, fault.ErrParameter) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
