package simd

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

func eachSample(t *testing.T, test func(t *testing.T, s raster.Sample)) {
	for _, s := range []raster.Sample{raster.Uint8, raster.Uint16, raster.Float32} {
		t.Run(s.String(), func(t *testing.T) { test(t, s) })
	}
}

func eachAlpha(t *testing.T, test func(t *testing.T, channels int)) {
	for _, channels := range []int{0, 2, 4} {
		t.Run(fmt.Sprint("alpha every ", channels), func(t *testing.T) { test(t, channels) })
	}
}

func wholePixels(n, channels int) int { return (n + max(channels, 1) - 1) &^ max(channels-1, 0) }

func TestLoad(t *testing.T) {
	eachSample(t, func(t *testing.T, in raster.Sample) {
		eachAlpha(t, func(t *testing.T, channels int) {
			twins(t, 1e-6, func(s *Set, a *trial) []float32 {
				n, taps, at := wholePixels(a.n, channels), 1+a.IntN(6), 4*a.IntN(2)
				dst := noise[float32](a, n)
				s.Load(dst, a.runs(taps, at+n, in), a.weights(taps), at, in, Alpha{channels, 2})
				return dst
			})
		})
	})
}

func TestStore(t *testing.T) {
	t.Run("uint8", func(t *testing.T) { testStore[uint8](t, raster.Uint8) })
	t.Run("uint16", func(t *testing.T) { testStore[uint16](t, raster.Uint16) })
	t.Run("float32", func(t *testing.T) { testStore[float32](t, raster.Float32) })
}

func testStore[T sample](t *testing.T, out raster.Sample) {
	eachAlpha(t, func(t *testing.T, channels int) {
		twins(t, 0, func(s *Set, a *trial) []T {
			n, taps := wholePixels(a.n, channels), 1+a.IntN(6)
			dst, weights := noise[T](a, n), a.weights(taps)
			weights[0] *= float32(int(1) << (8 * a.IntN(2)))
			s.Store(raster.Cast[byte](dst), a.runs(taps, n, raster.Float32), weights, out, Alpha{channels, 20})
			return dst
		})
	})
}

func TestSlideGivesTheBitsOfLoad(t *testing.T) {
	eachSample(t, func(t *testing.T, in raster.Sample) {
		twins(t, 1e-3, func(s *Set, a *trial) []float32 {
			weights, at := filled(a, 1+a.IntN(9), a.Float32), a.IntN(2)
			runs := a.runs(len(weights)+2*SlideRows-1, at+a.n, in)
			to := a.IntN(2)
			dst := a.runs(SlideRows, to+a.n, raster.Float32)
			s.Slide(dst, runs, weights, to, at, a.n, in)
			for r, got := range dst {
				want := make([]float32, a.n)
				s.Load(want, runs[r:], weights, at, in, Alpha{})
				if err := near(raster.Cast[float32](got)[to:], want, 0); err != nil {
					t.Fatalf("%v, length %d, row %d: %v", s.Tier(), a.n, r, err)
				}
			}
			return raster.Cast[float32](slices.Concat(dst...))
		})
	})
}

func TestAffine(t *testing.T) {
	twins(t, 1e-6, func(s *Set, a *trial) []float32 {
		dst := noise[float32](a, a.n)
		s.Affine(dst, a.floats(a.n, 256), 3, 0.01, 2)
		return dst
	})
}

func TestCurve(t *testing.T) {
	eachAlpha(t, func(t *testing.T, channels int) {
		twins(t, 3e-6, func(s *Set, a *trial) []float32 {
			dst := noise[float32](a, wholePixels(a.n, channels))
			s.Curve(dst, a.floats(len(dst), 256), NewCurve(10, 0.5, 0.01, 0.1, 0.1+2.9*a.Float64(), 2, -0.25), channels)
			return dst
		})
	})
}

func TestCurveFollowsPowOverAllOfFloat32(t *testing.T) {
	var src []float32
	for x := 1e-12; x < math.MaxFloat32; x *= 1.003 {
		src = append(src, float32(x))
	}
	for _, power := range []float64{2.4, 1 / 2.4} {
		got, want := make([]float32, len(src)), make([]float32, len(src))
		for i, x := range src {
			want[i] = float32(1e30 * math.Pow(float64(x), power))
		}
		for _, tier := range Tiers() {
			// One gain brings small results above 1, where the tolerance is relative.
			For(tier).Curve(got, src, NewCurve(0, 0, 1, 0, power, 1e30, 0), 0)
			if err := near(got, want, 4e-6); err != nil {
				t.Errorf("%v, power %g: %v", tier, power, err)
			}
		}
	}
}

// smoothing returns guarded weights of a random radius.
func (a *trial) smoothing() Fixed {
	taps, sum := make([]float64, 2*a.IntN(MaxFixedReach+1)+1), 0.0
	for k := range len(taps)/2 + 1 {
		taps[k] = a.Float64()
		taps[len(taps)-1-k] = taps[k]
	}
	for _, w := range taps {
		sum += w
	}
	for k := range taps {
		taps[k] /= sum
	}
	guarded := noise[uint32](a, len(taps)/2+1)
	copy(guarded, NewFixed(taps))
	return guarded
}

func TestSmoothColumns(t *testing.T) {
	twins(t, 0, func(s *Set, a *trial) []int16 {
		dst, weights := noise[int16](a, a.n), a.smoothing()
		s.SmoothColumns(dst, a.runs(2*len(weights)-1, a.n, raster.Uint8), weights, nil)
		return dst
	})
}

func TestSmoothRow(t *testing.T) {
	twins(t, 0, func(s *Set, a *trial) []byte {
		dst, weights, step := noise[byte](a, a.n), a.smoothing(), 1+a.IntN(4)
		src := filled(a, a.n+2*(len(weights)-1)*step, func() int16 { return int16(black + a.IntN(255*128+1)) })
		s.SmoothRow(dst, src, weights, step, nil)
		return dst
	})
}

func TestOpaqueSeesEveryAlphaAndNoColour(t *testing.T) {
	for _, f := range []raster.Format{{Channels: 2, Sample: raster.Uint8}, {Channels: 4, Sample: raster.Uint8}, {Channels: 2, Sample: raster.Uint16}, {Channels: 4, Sample: raster.Uint16}} {
		twins(t, 0, func(s *Set, a *trial) []byte {
			row, channels := filled(a, wholePixels(a.n, f.PixelBytes()), func() byte { return 255 }), f.Channels
			for i := range row {
				row[i] = 254
				if got, want := s.Opaque(row, channels, f.Sample), i/f.Sample.Size()%channels != channels-1; got != want {
					t.Fatalf("%v, %d channels: with byte %d of %d lowered, opaque is %v", s.Tier(), channels, i, len(row), got)
				}
				row[i] = 255
			}
			return row
		})
	}
}

func TestDropAndAddAlpha(t *testing.T) {
	twins(t, 0, func(s *Set, a *trial) []byte {
		colours, opaque := noise[byte](a, 3*a.n), noise[byte](a, 4*a.n)
		s.DropAlpha(colours, noise[byte](a, 4*a.n))
		s.AddAlpha(opaque, colours)
		return slices.Concat(colours, opaque)
	})
}

func TestTranspose(t *testing.T) {
	twins(t, 0, func(s *Set, a *trial) []float32 {
		rows, cols := Square*(1+a.IntN(4)), Square*(1+a.IntN(4))
		dstStride, srcStride := rows+a.IntN(3), cols+a.IntN(3)
		dst := noise[float32](a, (cols-1)*dstStride+rows)
		s.Transpose(dst, a.floats((rows-1)*srcStride+cols, 1<<16), dstStride, srcStride, rows, cols)
		return dst
	})
}

func TestProduct(t *testing.T) {
	twins(t, 1e-6, func(s *Set, a *trial) []float32 {
		const cols = 9
		channels, first, rows := 1+a.n%4, a.IntN(9)-4, make([]kernels.BandRow, 1+a.IntN(9))
		for i := range rows {
			count := 1 + a.Int32N(cols)
			rows[i] = kernels.BandRow{First: int32(first) + a.Int32N(cols-count+1), Count: count, Offset: a.Int32N(cols - count + 1)}
		}
		dst := noise[float32](a, len(rows)*channels*Lanes)
		s.Product(dst, a.floats(cols*channels*Lanes, 256), rows, a.weights(cols), first, channels)
		return dst
	})
}

func TestShortArgumentsPanicBeforeAssemblyRuns(t *testing.T) {
	s, long, short := For(0), make([]float32, 64), [][]byte{make([]byte, 63)}
	for name, call := range map[string]func(){
		"Load":          func() { s.Load(long, short, []float32{1}, 0, raster.Uint8, Alpha{}) },
		"Store":         func() { s.Store(make([]byte, 16), short, []float32{1}, raster.Uint8, Alpha{}) },
		"SmoothColumns": func() { s.SmoothColumns(make([]int16, 64), short, Fixed{0}, nil) },
		"SmoothRow":     func() { s.SmoothRow(make([]byte, 64), make([]int16, 65), Fixed{0, 0}, 1, nil) },
		"Stencil": func() {
			var k Strokes
			k.Add(0, 1, []float32{1})
			s.Stencil(slices.Repeat([][]byte{make([]byte, 15)}, StencilRows), slices.Repeat(short, StencilRows), &k, raster.Uint8, nowhere())
		},
		"Gradient": func() { s.Gradient(long[:14], slices.Repeat(short, 3), 1, 1, 2, kernels.AlongX, 0, nowhere()) },
		"Pick":     func() { s.Pick(long[:16], short[0], 0, 4, raster.Uint8) },
		"Product":  func() { s.Product(long, long, []kernels.BandRow{{First: 4, Count: 1}}, long, 0, 1) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			call()
		})
	}
}

func TestForNeverPassesTheLimitOrTheMachine(t *testing.T) {
	highest := slices.Max(Tiers())
	upToNEON := either(highest == NEON, uint8(NEON), uint8(Go))
	for limit, want := range map[Tier]Tier{0: highest, Go: Go, NEON: Tier(upToNEON), AVX2: min(AVX2, highest), AVX512: highest, 200: highest} {
		if got := For(limit).Tier(); got != want {
			t.Errorf("For(%v) is %v, want %v", limit, got, want)
		}
	}
}
