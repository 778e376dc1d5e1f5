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

// randomBand returns a matrix whose rows are positive and sum to one. It
// shrinks, keeps or grows a line, and its runs slide, wrap round or jump about.
func randomBand(rng *rand.Rand, cols int) *kernels.BandMatrix {
	rows := min(max(cols*testkit.Pick(rng, []int{1, 3, 8, 16, 16, 32, 80})/16, 1), max(cols, 300))
	longest := min(testkit.Pick(rng, []int{1, 4, 4, 13, 21, 61, 140}), cols)
	wraps, jumps := rng.IntN(4) == 0, rng.IntN(8) == 0
	return bandOf(rng, rows, cols, longest, wraps, jumps)
}

func bandOf(rng *rand.Rand, rows, cols, longest int, wraps, jumps bool) *kernels.BandMatrix {
	m := &kernels.BandMatrix{Cols: cols, Rows: make([]kernels.BandRow, rows)}
	for i := range m.Rows {
		count := max(longest-rng.IntN(2), 1)
		first := i*cols/rows - count/2
		if jumps {
			first = rng.IntN(cols)
		}
		if !wraps {
			first = min(max(first, 0), cols-count)
		}
		m.Rows[i] = kernels.BandRow{First: int32(first), Count: int32(count), Offset: int32(len(m.Weights))}
		if i > 0 && m.Rows[i-1].Count == int32(count) && rng.IntN(2) == 0 {
			m.Rows[i].Offset = m.Rows[i-1].Offset
			continue
		}
		m.Weights = append(m.Weights, randomShares(rng, count)...)
	}
	return m
}

func randomShares(rng *rand.Rand, n int) []float32 {
	shares := make([]float32, n)
	for k := range shares {
		shares[k] = 0.01 + rng.Float32()
	}
	sum := float32(norm(shares))
	for k := range shares {
		shares[k] /= sum
	}
	return shares
}

func randomBanded(rng *rand.Rand, in raster.Format, ends kernels.Ends) kernels.Banded {
	return kernels.Banded{X: randomBand(rng, in.Width), Y: randomBand(rng, in.Height), Ends: ends}
}

func TestBanded(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(11)
		for range testkit.Trials(10) {
			for _, f := range testkit.Formats(1, 1) {
				f.Width, f.Height = awkwardSize(rng)
				ends := averaging(f, testkit.Pick(rng, testkit.Samples()))
				ends.Unweigh = ends.Unweigh && (ends.Out != raster.Float32 || rng.IntN(2) == 0)
				src := testkit.Scene(rng, f)
				conform(t, dev, src, randomBanded(rng, f, ends), linearBound(src, ends, 1))
			}
		}
	})
}

// These are the matrices of resizing, on an image that is not small.
func TestBandedWithShortRuns(t *testing.T) {
	eachFormat(t, 14, 3, func(t *testing.T, dev kernels.Device, rng *rand.Rand, f raster.Format) {
		f.Width, f.Height = 650+rng.IntN(50), 101+rng.IntN(20)
		src, ends, longest := testkit.Scene(rng, f), averaging(f, testkit.Pick(rng, testkit.Samples())), 1+rng.IntN(6)
		if f.Sample.IsFloat() && f.Alpha == raster.NoAlpha {
			src.Store([]float64{math.Inf(1)}, rng.IntN(f.RowSamples()), rng.IntN(f.Height))
			ends.Out = f.Sample
		}
		scaling := func(cols int) *kernels.BandMatrix {
			return bandOf(rng, cols*testkit.Pick(rng, []int{2, 5, 8, 12})/8, cols, longest, false, false)
		}
		conform(t, dev, src, kernels.Banded{X: scaling(f.Width), Y: scaling(f.Height), Ends: ends}, linearBound(src, ends, 1))
	})
}

func TestBandedKeepsNonFiniteValuesInTheirRuns(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(12)
		for range testkit.Trials(40) {
			src := spoiled(rng)
			op := randomBanded(rng, src.Format, kernels.Ends{Out: raster.Float32})
			conform(t, dev, src, op, linearBound(src, op.Ends, 1))
		}
	})
}

func TestChainsOfLinearPrimitives(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(13)
		for range testkit.Trials(60) {
			src := testkit.Scene(rng, testkit.Pick(rng, testkit.Formats(20+rng.IntN(100), 20+rng.IntN(400))))
			ops, want := make([]kernels.Op, 2+rng.IntN(3)), src
			for i := range ops {
				ends := averaging(src.Format, raster.Float32)
				ends.Weigh, ends.Unweigh = ends.Weigh && i == 0, ends.Unweigh && i == len(ops)-1
				if i == len(ops)-1 {
					ends.Out = src.Sample
				}
				switch choice := rng.IntN(5); {
				case choice < 2:
					ops[i] = randomBanded(rng, want.Format, ends)
				case choice == 2 && !ends.Weigh && !ends.Unweigh:
					ops[i] = kernels.Cast(ends.Out)
				default:
					ops[i] = kernels.Separable{X: bell(rng.IntN(6)), Y: bell(randomReach(rng)), Border: testkit.Pick(rng, borders), Ends: ends}
				}
				want = slow.Apply(ops[i], want)
			}
			bound := linearBound(src, averaging(src.Format, src.Sample), float64(len(ops)))
			if err := testkit.Near(run(t, dev, src, ops...), want, bound); err != nil {
				t.Fatalf("%v on %v: %v", ops, src.Format, err)
			}
		}
	})
}
