package simd

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// terms returns n guarded samples: any bits, or floats whose sums are exact.
func (a *trial) terms(n int, t raster.Sample) []byte {
	float := func() float64 {
		if k := a.IntN(3000); k < 3 {
			return [...]float64{math.NaN(), math.Inf(1), math.Inf(-1)}[k]
		}
		return float64(a.IntN(2000) - 1000)
	}
	switch t {
	case raster.Float32:
		return raster.Cast[byte](filled(a, n, func() float32 { return float32(float()) }))
	case raster.Float64:
		return raster.Cast[byte](filled(a, n, float))
	}
	return noise[byte](a, n*t.Size())
}

// numbers returns samples in pieces that float64 holds.
func numbers(row []byte, t raster.Sample) []float64 {
	if !t.IsFloat() {
		t = raster.Uint32
	}
	values := make([]float64, len(row)/t.Size())
	m := raster.Image{Format: raster.Format{Width: len(values), Height: 1, Channels: 1, Sample: t}, Pix: row, Stride: len(row)}
	m.Load(values, 0, 0)
	return values
}

func eachFold(t *testing.T, test func(s *Set, a *trial, f Fold) []byte) {
	for op, byInput := range For(Go).scans.accumulate {
		for in, byOutput := range byInput {
			for out, routine := range byOutput {
				if f := (Fold{kernels.Combine(op), raster.Sample(in), raster.Sample(out)}); routine != nil {
					t.Run(fmt.Sprint(f), func(t *testing.T) {
						twins(t, 0, func(s *Set, a *trial) []float64 { return numbers(test(s, a, f), f.Out) })
					})
				}
			}
		}
	}
}

// rows returns guarded rows of n samples, which run up or down.
func (a *trial) rows(rows, n int, t raster.Sample) Rows {
	stride := n + a.IntN(3)
	r := Rows{a.terms((rows-1)*stride+n, t), 0, stride * t.Size()}
	if a.IntN(2) == 0 {
		r.First, r.Stride = (rows-1)*r.Stride, -r.Stride
	}
	return r
}

func TestAccumulate(t *testing.T) {
	eachFold(t, func(s *Set, a *trial, f Fold) []byte {
		rows := 1 + a.IntN(5)
		total, dst := a.terms(a.n, f.Out), a.rows(rows, a.n, f.Out)
		s.Accumulate(f, total, dst, a.rows(rows, a.n, f.In), rows, Store(a.IntN(3)))
		return slices.Concat(total, dst.Pix)
	})
}

func TestPrefix(t *testing.T) {
	eachFold(t, func(s *Set, a *trial, f Fold) []byte {
		l, rows := Line{f, a.n, 1 + a.IntN(4), a.IntN(2) == 0}, 1+a.IntN(2)
		n := l.Width * l.Channels
		var total *Totals
		if !l.Backwards && (f.Combine == kernels.Sum || f.Combine == SumOfSquares) && a.IntN(3) > 0 {
			totals := NewTotals(noise[byte](a, n*f.Out.Size()+TotalsSlack))
			// Some have slipped so far that they must move back.
			total, totals.at = &totals, [...]int{totals.at, cacheLine, 2 * cacheLine}[a.IntN(3)]
			copy(total.row(), a.terms(n, f.Out))
		}
		dst := a.rows(rows, n, f.Out)
		s.Prefix(l, total, dst, a.rows(rows, n, f.In), rows, Cached+Store(a.IntN(2)), noise[byte](a, PrefixScratch))
		if total != nil {
			return slices.Concat(total.row(), dst.Pix)
		}
		return dst.Pix
	})
}

func TestExtremesOrderZerosAsGoDoes(t *testing.T) {
	for _, op := range []kernels.Combine{kernels.Lowest, kernels.Highest} {
		twins(t, 0, func(s *Set, a *trial) []uint32 {
			zero := func() uint32 { return a.Uint32() & (1 << 31) }
			total := filled(a, a.n, zero)
			s.Join(Fold{op, raster.Float32, raster.Float32}, raster.Cast[byte](total), raster.Cast[byte](filled(a, a.n, zero)))
			return total
		})
	}
}

func TestLatest(t *testing.T) {
	twins(t, 0, func(s *Set, a *trial) []int32 {
		before := noise[int32](a, a.n)
		dst := [...][]int32{before, noise[int32](a, a.n)}[a.IntN(2)]
		s.Latest(dst, before, filled(a, a.n, func() byte { return byte(a.Uint32() * a.Uint32N(2)) }), a.IntN(99)-50, a.IntN(2) == 0)
		return dst
	})
}

func TestHeightsAndRoots(t *testing.T) {
	twins(t, 0, func(s *Set, a *trial) []float32 {
		dst := noise[float32](a, a.n)
		s.Heights(dst, noise[int32](a, a.n), filled(a, a.n, func() int32 { return -70_000 - a.Int32N(1<<16) }), 70_000, kernels.Metric(a.IntN(3)))
		s.Roots(dst)
		return dst
	})
}

func TestNearestAndDistances(t *testing.T) {
	for m := range kernels.Chessboard + 1 {
		twins(t, 0, func(s *Set, a *trial) []float32 {
			most, x := 4<<a.IntN(11), a.IntN(a.n+80)-40
			height := func() float32 { return float32(a.IntN(most)) }
			column, least := s.Nearest(filled(a, (a.n/NearestStep+1)*NearestStep, height), x, m)
			dst := noise[float32](a, SiteBlock)
			s.Distances((*[SiteBlock]float32)(dst), filled(a, a.n, height), x, m)
			return append([]float32{float32(column), least}, dst...)
		})
	}
}
