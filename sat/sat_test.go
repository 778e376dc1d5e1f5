package sat_test

import (
	"errors"
	"image"
	"math"
	"strings"
	"testing"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/slow"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/gpuimg/gpuimg/sat"
)

func apply(t *testing.T, dev kernels.Device, m *raster.Image, op kernels.Op) *raster.Image {
	t.Helper()
	out, err := sat.Apply(t.Context(), dev, m, op)
	testkit.OK(t, err)
	return out
}

func format(width, height, channels int, sample raster.Sample) raster.Format {
	return raster.Format{Width: width, Height: height, Channels: channels, Sample: sample}
}

func TestAgreesWithNumPyAndOpenCV(t *testing.T) {
	const setUp = `import cv2
def table(a):
    return np.pad(a.astype('i8').cumsum(0).cumsum(1), ((1, 0), (1, 0), (0, 0)))`
	cases := map[kernels.Op]string{
		sat.Sums{}:                            "table(raw)",
		sat.Sums{Squared: true}:               "table(raw.astype('i8') ** 2)",
		sat.Sums{Tilted: true}:                "cv2.integral3(a, sdepth=cv2.CV_64F)[2]",
		sat.Sums{Tilted: true, Squared: true}: "cv2.integral3(a * a, sdepth=cv2.CV_64F)[2]",
		sat.Scan{}:                            "a.cumsum(0)",
		sat.Scan{Combine: kernels.Highest, Direction: kernels.Left}: "np.maximum.accumulate(a[:, ::-1], 1)[:, ::-1]",
	}
	rng := testkit.Rand(1)
	var questions []testkit.Question
	var ops []kernels.Op
	for op, expression := range cases {
		for _, sample := range []raster.Sample{raster.Uint8, raster.Uint16, raster.Int32, raster.Int64} {
			m := testkit.Draw(format(131, 77, 1+int(sample)%4, sample), func(int, int, int) float64 { return 90_000*rng.Float64() - 30_000 })
			questions, ops = append(questions, testkit.Question{Image: m, Expression: expression}), append(ops, op)
		}
	}
	answers := testkit.AskPython(t, setUp, questions)
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for i, q := range questions {
			if err := testkit.Near(slow.Float64(apply(t, dev, q.Image, ops[i])), answers[i], testkit.Bound{}); err != nil {
				t.Errorf("%s on %v: %v", q.Expression, q.Image.Format, err)
			}
		}
	})
}

func TestWhiteTablesAreExact(t *testing.T) {
	formats := []raster.Format{format(4105, 4105, 1, raster.Uint8), format(257, 257, 1, raster.Uint16)}
	for width := 1; width <= 130; width++ {
		formats = append(formats, format(width, 3, 1, raster.Uint8))
	}
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for _, f := range formats {
			white := raster.New(f)
			for i := range white.Pix {
				white.Pix[i] = 0xff
			}
			table := apply(t, dev, white, sat.Sums{})
			for y := range table.Height {
				for x, got := range raster.Samples[uint64](table, y) {
					if want := uint64(x*y) * uint64(f.Sample.White()); got != want {
						t.Fatalf("%v at (%d, %d): got %d, want %d", f, x, y, got, want)
					}
				}
			}
		}
	})
}

func TestWideIntegersAreExactOrRefused(t *testing.T) {
	dev, m := cpu.New(cpu.Options{}), raster.New(format(2, 1, 1, raster.Int64))
	copy(raster.Samples[int64](m, 0), []int64{1<<60 + 1, 2})
	if got := raster.Samples[int64](apply(t, dev, m, sat.Sums{}), 1)[2]; got != 1<<60+3 {
		t.Errorf("got %d", got)
	}
	if _, err := sat.Apply(t.Context(), dev, m, sat.Sums{Squared: true}); !errors.Is(err, fault.ErrTooLarge) {
		t.Errorf("got %v, want too large", err)
	}
}

// directStats takes two passes over the rectangle.
func directStats(m *raster.Image, r image.Rectangle, c int) sat.Stats {
	s := sat.Stats{Pixels: int64(r.Dx() * r.Dy())}
	at := func(i int64) float64 { return slow.Pixel(m, r.Min.X+int(i)%r.Dx(), r.Min.Y+int(i)/r.Dx())[c] }
	for i := range s.Pixels {
		s.Sum += at(i)
	}
	s.Mean = s.Sum / float64(s.Pixels)
	for i := range s.Pixels {
		s.Variance += (at(i) - s.Mean) * (at(i) - s.Mean) / float64(s.Pixels)
	}
	return s
}

func TestRectangles(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(2)
		for sample := raster.Uint8; sample <= raster.Float64; sample++ {
			// Values that vary little beside their size make the two sums all but cancel.
			top := min(sample.White(), 1e9)
			if sample.IsFloat() {
				top = 1e6
			}
			m := testkit.Draw(format(90, 70, 1+rng.IntN(4), sample), func(int, int, int) float64 { return top - 3*rng.Float64() })
			exact := slow.Float64(m)
			m.Origin = image.Pt(-7, 5)
			table, err := sat.New(t.Context(), dev, m)
			testkit.OK(t, err)
			for range 20 {
				x, y := rng.IntN(90), rng.IntN(70)
				r := image.Rect(x, y, x+1+rng.IntN(90-x), y+1+rng.IntN(70-y))
				got, err := table.Stats(r.Add(m.Origin))
				testkit.OK(t, err)
				for c, g := range got {
					want, at := directStats(exact, r, c), r.Add(m.Origin)
					if g.Pixels != want.Pixels || math.Abs(g.Sum-want.Sum) > 1e-13*want.Sum || math.Abs(g.Variance-want.Variance) > 1e-9 ||
						table.Mean(at)[c] != g.Mean || table.Sum(at)[c] != g.Sum || table.Variance(at)[c] != g.Variance || math.Abs(g.Mean-want.Mean) > 1e-13*top {
						t.Fatalf("%v, %v: got %+v, want %+v", sample, r, g, want)
					}
				}
			}
		}
	})
}

func TestMissingValuesSpoilOnlyTheirRectangles(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for _, bad := range []float64{math.NaN(), math.Inf(1), -3e38} {
			m := testkit.Draw(format(9, 9, 2, raster.Float32), func(x, _, _ int) float64 { return float64(x) })
			m.Store([]float64{bad}, 0, 0)
			table, err := sat.New(t.Context(), dev, m)
			testkit.OK(t, err)
			if with, without := table.Mean(m.Bounds()), table.Mean(image.Rect(2, 2, 5, 5)); !math.IsNaN(with[0]) || with[1] != 4 || without[0] != 3 {
				t.Errorf("%g: got %v with it and %v without", bad, with, without)
			}
		}
	})
}

func TestRectangleOutsideGivesTheSize(t *testing.T) {
	table, err := sat.New(t.Context(), cpu.New(cpu.Options{}), image.NewGray(image.Rect(0, 0, 30, 20)))
	testkit.OK(t, err)
	for _, r := range []image.Rectangle{image.Rect(25, 0, 31, 5), image.Rect(-1, 0, 3, 3), {}} {
		if _, err := table.Stats(r); !errors.Is(err, fault.ErrParameter) || !strings.Contains(err.Error(), "30x20") || table.Mean(r) != nil {
			t.Errorf("%v: got %v", r, err)
		}
	}
}

func TestRunRefusesOtherBuffers(t *testing.T) {
	m := raster.New(format(4, 4, 1, raster.Uint32))
	prog, err := sat.Compile(cpu.New(cpu.Options{}), m.Format, sat.Scan{})
	testkit.OK(t, err)
	for _, dst := range []kernels.Buffer{nil, m, raster.New(m.WithHeight(3))} {
		if err := prog.Run(t.Context(), dst, m); !errors.Is(err, fault.ErrParameter) {
			t.Errorf("got %v", err)
		}
	}
}
