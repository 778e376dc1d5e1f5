package simd

import (
	"fmt"
	"slices"
	"testing"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

func TestMove(t *testing.T) {
	for _, pixel := range []int{1, 2, 3, 4, 6, 8, 12, 16} {
		twins(t, 0, func(s *Set, a *trial) []byte {
			width, height := 1+a.n%140, 1+a.IntN(3*stripOf(pixel))
			from := Walk{0, pixel, width*pixel + a.IntN(3)}
			if a.IntN(3) > 0 {
				from = Walk{0, height*pixel + a.IntN(3), pixel}
			}
			src := noise[byte](a, from.at(width-1, height-1)+pixel)
			if a.IntN(2) == 0 {
				from = from.fromBelow(height)
			}
			if a.IntN(2) == 0 {
				from = Walk{from.at(width-1, 0), -from.PerColumn, from.PerRow}
			}
			stride := width*pixel + a.IntN(3)
			dst := noise[byte](a, (height-1)*stride+width*pixel)
			s.Move(dst, stride, width, height, src, from, pixel)
			return dst
		})
	}
}

func TestBilinear(t *testing.T) {
	eachSample(t, func(t *testing.T, in raster.Sample) {
		for _, c := range []struct{ channels, alpha int }{{1, 0}, {2, 0}, {2, 2}, {3, 0}, {4, 0}, {4, 4}} {
			t.Run(fmt.Sprint(c), func(t *testing.T) {
				twins(t, 1e-5, func(s *Set, a *trial) []float32 {
					src := raster.Image{Format: raster.Format{Width: 1 + a.n%23, Height: 1 + a.IntN(12), Channels: c.channels, Sample: in}}
					src.Stride = src.RowBytes() + a.IntN(2)*in.Size()
					src.Pix = a.runs(1, (src.Height-1)*src.Stride/in.Size()+src.RowSamples(), in)[0]
					// In quarters of a pixel, positions often lie on the grid's lines.
					quarters := func(lo, hi int) int64 { return int64(lo+a.IntN(hi-lo+1)) * kernels.OnePixel / 4 }
					through := func(side int) kernels.Coordinate {
						return kernels.Coordinate{Start: quarters(-12, 4*side+8), PerColumn: quarters(-4, 4), PerRow: quarters(-4, 4)}
					}
					columns := Lanes * (1 + a.IntN(3))
					dst := noise[float32](a, (1+a.IntN(5))*columns*c.channels)
					s.Bilinear(dst, columns, &src, through(src.Width), through(src.Height), Alpha{c.alpha, 2})
					return dst
				})
			})
		}
	})
}

func TestStretchIsItsMatrix(t *testing.T) {
	twins(t, 1e-6, func(s *Set, a *trial) []float32 {
		channels, taps := 1+a.n%4, 1+a.IntN(mostStretchTaps)
		m := kernels.BandMatrix{Cols: 1 + a.n/4, Weights: a.weights(taps + 3)}
		for i := range 2 * m.Cols {
			count := min(taps, i/2+1)
			m.Rows = append(m.Rows, kernels.BandRow{First: int32(i/2 - count), Count: int32(count), Offset: a.Int32N(4)})
		}
		whole, ok := s.NewStretcher(&m, channels)
		if !ok {
			t.Fatalf("%v refuses to double a line of %d pixels of %d channels", s.Tier(), m.Cols, channels)
		}
		wanted := kernels.Span{Lo: a.IntN(len(m.Rows) * channels), Hi: len(m.Rows) * channels}
		p, margin := whole.Part(wanted), (taps+Lanes)*channels
		stride := m.Cols*channels + 2*margin
		lines := a.floats(StretchLines*stride, 256)
		src := noise[float32](a, (StretchLines-1)*stride+p.Reads.Len())
		copy(src, lines[margin+p.Reads.Lo:])
		dst := noise[float32](a, StretchLines*p.Samples.Len())
		s.Stretch(dst, src, p.Samples.Len(), stride, &p)
		var got, want []float32
		for line := range StretchLines {
			got = append(got, dst[line*p.Samples.Len()+wanted.Lo-p.Samples.Lo:][:wanted.Len()]...)
			for i := wanted.Lo; i < wanted.Hi; i++ {
				first, weights := m.Row(i / channels)
				var sum float32
				for k, w := range weights {
					sum += w * lines[line*stride+margin+(first+k)*channels+i%channels]
				}
				want = append(want, sum)
			}
		}
		if err := near(got, want, 1e-6); err != nil {
			t.Fatalf("%v, length %d: %v", s.Tier(), a.n, err)
		}
		return got
	})
}

// sums returns rows that mostly slide and overlap, and now and then repeat or jump back.
func (a *trial) sums(samples int, in raster.Sample) Band {
	const runs, longest = 24, 10
	m := Band{Weights: filled(a, 2*longest, a.Float32), Runs: a.runs(runs, samples, in), First: a.IntN(5) - 2}
	count := 1 + a.Int32N(longest-2)*a.Int32N(2) + a.Int32N(2)
	for first := int32(0); first+longest <= runs; first = max(first+[]int32{0, 1, 1, 1, 2, 2, 3, -1}[a.IntN(8)], 0) {
		m.Rows = append(m.Rows, kernels.BandRow{First: first + int32(m.First), Count: count + a.Int32N(4)/3, Offset: a.Int32N(2) * longest})
	}
	return m
}

func TestLoadAllGivesTheBitsOfLoad(t *testing.T) {
	eachSample(t, func(t *testing.T, in raster.Sample) {
		eachAlpha(t, func(t *testing.T, channels int) {
			twins(t, 0, func(s *Set, a *trial) []float32 {
				n, at, alpha := wholePixels(1+a.n%150, channels), 4*a.IntN(2), Alpha{channels, 2}
				m, stride := a.sums(at+n, in), n+a.IntN(2)
				dst := noise[float32](a, (len(m.Rows)-1)*stride+n)
				want := slices.Clone(dst)
				for i, r := range m.Rows {
					s.Load(want[i*stride:][:n], m.runs(r), m.weights(r), at, in, alpha)
				}
				s.LoadAll(dst, stride, n, &m, at, in, alpha)
				if err := near(dst, want, 0); err != nil {
					t.Fatalf("%v, length %d: %v", s.Tier(), n, err)
				}
				return nil
			})
		})
	})
}

func TestStoreAllIsStore(t *testing.T) {
	t.Run("uint8", func(t *testing.T) { testStoreAll[uint8](t, raster.Uint8) })
	t.Run("uint16", func(t *testing.T) { testStoreAll[uint16](t, raster.Uint16) })
	t.Run("float32", func(t *testing.T) { testStoreAll[float32](t, raster.Float32) })
}

func testStoreAll[T sample](t *testing.T, out raster.Sample) {
	eachAlpha(t, func(t *testing.T, channels int) {
		twins(t, 0, func(s *Set, a *trial) []T {
			n, alpha := wholePixels(1+a.n%150, channels), Alpha{channels, []float32{0.25, 20}[a.IntN(2)]}
			m, stride := a.sums(n, raster.Float32), n+a.IntN(2)
			dst := noise[T](a, (len(m.Rows)-1)*stride+n)
			want := slices.Clone(dst)
			for i, r := range m.Rows {
				s.Store(raster.Cast[byte](want[i*stride:][:n]), m.runs(r), m.weights(r), out, alpha)
			}
			s.StoreAll(raster.Cast[byte](dst), stride*out.Size(), n*out.Size(), &m, out, alpha)
			// A quotient halfway between integers may round either way, which is rare.
			ties := 1 + len(want)/20
			for i, w := range want {
				if channels == 4 && out != raster.Float32 && max(dst[i], w)-min(dst[i], w) == 1 && ties > 0 {
					dst[i], ties = w, ties-1
				}
			}
			if err := near(dst, want, 0); err != nil {
				t.Fatalf("%v, length %d: %v", s.Tier(), n, err)
			}
			return nil
		})
	})
}
