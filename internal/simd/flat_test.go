package simd

import (
	"math"
	"testing"

	"github.com/gpuimg/gpuimg/raster"
)

func eachOrder(try func(of raster.Sample, greatest bool)) {
	for _, of := range []raster.Sample{raster.Uint8, raster.Uint16, raster.Float32} {
		try(of, false)
		try(of, true)
	}
}

func TestOrderRows(t *testing.T) {
	eachOrder(func(of raster.Sample, greatest bool) {
		twins(t, 0, func(s *Set, a *trial) []byte {
			rows := a.runs(2+a.IntN(5), a.n, of)
			if of == raster.Float32 {
				for _, row := range rows {
					raster.Cast[float32](row)[0], raster.Cast[float32](row)[a.n/2] = float32(math.NaN()), float32(math.Copysign(0, -1))
				}
			}
			// Half the time, the result is also a source.
			s.Order(of, greatest).Rows(rows[0], rows[a.IntN(2):], nil)
			return rows[0]
		})
	})
}

func TestOrderRowsBut(t *testing.T) {
	eachOrder(func(of raster.Sample, greatest bool) {
		twins(t, 0, func(s *Set, a *trial) []byte {
			var kept Kept
			pixel, ifNaN := of.Size()<<(1+a.IntN(2)), byte(-a.IntN(2))
			for i := range kept[0] {
				kept[0][i], kept[1][i] = either[byte](i%pixel >= pixel-of.Size(), 0xff, 0), ifNaN
			}
			rows := a.runs(4, a.n*pixel/of.Size(), of)
			s.Order(of, greatest).RowsBut(rows[0], rows[2:], nil, rows[1], &kept)
			return rows[0]
		})
	})
}

func TestOrderBlock(t *testing.T) {
	eachOrder(func(of raster.Sample, greatest bool) {
		twins(t, 0, func(s *Set, a *trial) []byte {
			var kept *Kept
			n, count := a.n*of.Size(), 1+a.IntN(3)
			if a.n%2 == 0 {
				kept = new(Kept)
				for i := range kept[0] {
					kept[0][i], kept[1][i] = byte(-(i / of.Size() % 2)), 0xff
				}
			}
			rows := func(gap int) Rows { return Rows{a.runs(1, count*(a.n+gap)-gap, of)[0], 0, n + gap*of.Size()} }
			dst := rows(1)
			s.Order(of, greatest).Block(dst, a.runs(1+a.IntN(4), count*a.n, of), n, n, count, rows(2), kept)
			return dst.Pix
		})
	})
}

func TestOrderSlide(t *testing.T) {
	eachOrder(func(of raster.Sample, greatest bool) {
		twins(t, 0, func(s *Set, a *trial) []byte {
			n, height, groups := a.n*of.Size(), SlideRows-1+a.IntN(6), 1+a.IntN(2)
			dst := Rows{noise[byte](a, groups*SlideRows*(n+4)-4), 0, n + 4}
			s.Order(of, greatest).Slide(dst, a.runs((groups+1)*SlideRows+height-1, a.n, of), n, height, groups)
			return dst.Pix
		})
	})
}

func TestOrderComb(t *testing.T) {
	eachOrder(func(of raster.Sample, greatest bool) {
		twins(t, 0, func(s *Set, a *trial) []byte {
			stride, teeth := CombBytes*(1+a.IntN(3)), 1+a.IntN(12)
			dst := noise[byte](a, (1+a.n%3)*stride*teeth)
			src := filled(a, (len(dst)+stride*teeth)/4, func() float32 { return float32(a.NormFloat64()) })
			s.Order(of, greatest).Comb(dst, raster.Cast[byte](src), stride, teeth)
			return dst
		})
	})
}
