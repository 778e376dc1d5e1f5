package simd

import (
	"image"
	"math"
	"slices"
	"testing"

	"github.com/gpuimg/gpuimg/raster"
)

func TestToKeys(t *testing.T) {
	special := []uint32{0, 1 << 31, 1, 1<<31 | 1, 0x7f800000, 0xff800000, 0x7f800001, math.MaxUint32}
	twins(t, 0, func(s *Set, a *trial) []byte {
		dst := noise[byte](a, 4*a.n)
		s.ToKeys(dst, raster.Cast[byte](filled(a, a.n, func() uint32 {
			if k := a.IntN(3 * len(special)); k < len(special) {
				return special[k]
			}
			return a.Uint32()
		})))
		return dst
	})
}

func TestSelectColoursIsSelectAndSplice(t *testing.T) {
	for _, sample := range []raster.Sample{raster.Uint8, raster.Uint16} {
		p := NewSelector(image.Pt(3, 3), 4, sample)
		results, lines := p.Rows()
		twins(t, 0, func(s *Set, a *trial) []byte {
			step := (2 << a.IntN(2)) * sample.Size()
			n, isAlpha := wholePixels(a.n, step), new(Mask)
			for i := range isAlpha {
				isAlpha[i] = either[byte](i%step >= step-sample.Size(), 0xff, 0)
			}
			dst, src := a.runs(results, n, raster.Uint8), a.runs(lines, n+2*step, raster.Uint8)
			if !s.SelectColours(dst, src, src, n, step, p, isAlpha) {
				s.Select(dst, src, src, n, step, p, noise[byte](a, p.Scratch()))
				for y, row := range dst {
					s.Splice(row, row, src[y+1][step:], isAlpha, new(Mask))
				}
			}
			return slices.Concat(dst...)
		})
	}
}

func TestSelect(t *testing.T) {
	cases := []struct{ width, height, index int }{{3, 3, 4}, {5, 5, 12}, {7, 7, 24}, {1, 1, 0}, {3, 3, 8}, {3, 9, 5}}
	for _, sample := range []raster.Sample{raster.Uint8, raster.Uint16, raster.Float32} {
		for _, c := range cases {
			p := NewSelector(image.Pt(c.width, c.height), c.index, sample)
			results, lines := p.Rows()
			twins(t, 0, func(s *Set, a *trial) (all []byte) {
				n, step := a.n*sample.Size(), (1+a.IntN(4))*sample.Size()
				dst, src := a.runs(results, n, raster.Uint8), a.runs(lines, n+(c.width-1)*step, raster.Uint8)
				s.Select(dst, src, src, n, step, p, noise[byte](a, p.Scratch()))
				for _, row := range dst {
					all = append(all, row...)
				}
				return all
			})
		}
	}
}
