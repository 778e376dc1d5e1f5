package simd

import (
	"slices"
	"testing"

	"github.com/gpuimg/gpuimg/raster"
)

func TestBilateral(t *testing.T) {
	for channels := 1; channels <= raster.MaxChannels; channels++ {
		for _, alpha := range []bool{false, true}[:min(channels, 2)] {
			twins(t, 2e-5, bilateralTrial(channels, Likeness{Alpha: alpha}))
			twins(t, 2e-3, bilateralTrial(channels, Likeness{Alpha: alpha, Coarse: true}))
		}
	}
}

func bilateralTrial(channels int, kind Likeness) func(*Set, *trial) []float32 {
	return func(s *Set, a *trial) []float32 {
		const rows, reach = 3, 4
		l, lines := kind, make([][]byte, rows*channels)
		for i := range lines {
			lines[i] = raster.Cast[byte](filled(a, a.n+reach, a.Float32))
		}
		l.Gain = []float32{0.5, 3, 40, 1e15}[a.IntN(4)]
		l.Add(channels, a.IntN(reach+1), 0)
		// A few trials have several blocks of neighbours.
		for range a.IntN(9) + 600*int(either[uint8](a.n%67 == 0, 1, 0)) {
			l.Add(a.IntN(rows)*channels, a.IntN(reach+1), -4*a.Float64())
		}
		dst := a.runs(channels-int(either[uint8](l.Alpha, 1, 0)), a.n, raster.Float32)
		s.Bilateral(dst, lines, &l)
		return raster.Cast[float32](slices.Concat(dst...))
	}
}
