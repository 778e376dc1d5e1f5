package simd

import (
	"slices"
	"testing"

	"github.com/gpuimg/gpuimg/raster"
)

func TestCopyRows(t *testing.T) {
	twins(t, 0, func(s *Set, a *trial) []byte {
		rows := 1 + a.IntN(4)
		dst := a.rows(rows, a.n, raster.Uint8)
		s.CopyRows(dst, a.rows(rows, a.n, raster.Uint8), a.n, rows)
		return dst.Pix
	})
}

func TestRearrange(t *testing.T) {
	twins(t, 0, func(s *Set, a *trial) []byte {
		stride, rows, spread := 2*a.n, 1+a.IntN(5), 1+a.IntN(min(a.n, 40))
		pix := noise[byte](a, stride*rows+Slack)
		want := slices.Clone(pix)
		var moves []Move
		for to := 0; to < a.n; to += 1 + a.IntN(2) {
			from := stride - 1 - a.IntN(spread)
			moves = WithMove(moves, to, from)
			for y := range rows {
				want[y*stride+to] = pix[y*stride+from]
			}
		}
		if s.Rearrange(pix, stride, rows, moves); !slices.Equal(pix, want) {
			t.Fatalf("%v, length %d: the bytes are not where they were sent", s.tier, a.n)
		}
		return pix
	})
}

func TestRollDown(t *testing.T) {
	for _, kind := range []Sums{{4, raster.Uint8, 1, false}, {4, raster.Uint16, 1, false}, {4, raster.Uint8, 1, true}} {
		twins(t, 0, func(s *Set, a *trial) []uint32 {
			n, rows, side := a.n*int(either[uint8](kind.Weighed, 4, 1)), 1+a.IntN(4), 1+a.IntN(5)
			dst := noise[uint32](a, n*rows)
			s.RollDown(dst, a.runs(1, n*(rows+side-1), kind.In)[0], n, side, kind)
			return dst
		})
	}
}
