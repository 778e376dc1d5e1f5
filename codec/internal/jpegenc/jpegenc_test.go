package jpegenc

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gpuimg/gpuimg/raster"
)

func format(width, height, channels int) raster.Format {
	return raster.Format{Width: width, Height: height, Channels: channels, Sample: raster.Uint8, Alpha: raster.Alpha(1 - channels%2)}
}

// waves returns smooth shades under noise of that size, clipped to black and white.
func waves(f raster.Format, noise float64) *raster.Image {
	m, random := raster.New(f), rand.New(rand.NewPCG(1, 2))
	for y := range f.Height {
		for i := range m.Row(y) {
			shade := 128 + 100*math.Sin(float64(i/f.Channels+y)/40+float64(i%f.Channels))
			m.Row(y)[i] = byte(min(max(shade+noise*random.NormFloat64(), 0), 255))
		}
	}
	return m
}

func appendScan(dst []byte, f *Frame, m *raster.Image) []byte {
	for y := 0; y < m.Height; y++ {
		s := f.NewStrip(y)
		for !s.Add(m.Row(y)) {
			y++
		}
		dst = append(dst, s.Encode()...)
		s.Release()
	}
	return dst
}

func TestTwins(t *testing.T) {
	for channels := 1; channels <= 4; channels++ {
		for _, width := range []int{1, 17, 128, 401} {
			for _, noise := range []float64{0, 4, 30, 1e4} {
				m := waves(format(width, 35, channels), noise)
				for _, quality := range []int{1, 2, 89, 90, 99, 100} {
					f := NewFrame(m.Format, quality, quality%2 == 1)
					got := appendScan(nil, f, m)
					if f.routines = plain(); !bytes.Equal(got, appendScan(nil, f, m)) {
						t.Errorf("%v, noise %g, quality %d: the routines disagree", m.Format, noise, quality)
					}
				}
			}
		}
	}
}

func TestTransformMatchesDefinition(t *testing.T) {
	m, c := waves(format(8, 8, 1), 100), newComponent(luma, 100, 1)
	samples, got := make([]block, 1), make([]levels, 1)
	widenPlain(samples, m.Pix, m.Stride)
	fastest().transform(got, samples, []*component{&c})
	basis := func(frequency, x int) float64 {
		return math.Cos(float64((2*x+1)*frequency)*math.Pi/16) * math.Sqrt(float64(1+min(frequency, 1))/8)
	}
	for i, level := range got[0].values {
		var want float64
		for j, v := range m.Pix {
			want += (float64(v) - 128) * basis(i/8, j%8) * basis(i%8, j/8)
		}
		if math.Abs(float64(level)-want) > 1.001-rounding {
			t.Errorf("coefficient %d is %d, want %g", i, level, want)
		}
	}
}

func TestFlatBlocksDecodeToTheNearestSample(t *testing.T) {
	for quality := 75; quality <= 100; quality++ {
		c, step := newComponent(luma, quality, 1), float64(luma.steps(quality)[0])
		for _, shade := range []float32{-127.6, -3.7, 0.3, 20.45, 90.55} {
			got := make([]levels, 1)
			fastest().transform(got, []block{block(slices.Repeat([]float32{shade}, 64))}, []*component{&c})
			if decoded := math.Floor(float64(got[0].values[0])*step/8 + 0.5); decoded != math.Round(float64(shade)) {
				t.Errorf("quality %d: %g decodes to %g", quality, shade, decoded)
			}
		}
	}
}

func BenchmarkScan(b *testing.B) {
	for _, noise := range []float64{0, 4} {
		m := waves(format(4000, 3000, 3), noise)
		for _, halve := range []bool{true, false} {
			b.Run(fmt.Sprintf("noise=%g/halve=%t", noise, halve), func(b *testing.B) {
				var scan []byte
				for b.Loop() {
					scan = appendScan(scan[:0], NewFrame(m.Format, 90, halve), m)
				}
				b.ReportMetric(float64(len(scan))/1e6, "MB")
			})
		}
	}
}
