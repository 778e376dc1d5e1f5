package minplus

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/raster"
)

// expectPlain compares both operations, in both orders, with the definition. It returns the convolutions' method.
func expectPlain[T Number](t *testing.T, dev kernels.Device, f, g []T) (method string) {
	t.Helper()
	for range 2 {
		conv, err := Convolve(t.Context(), dev, Curve[T]{Values: f}, Curve[T]{Values: g}, Options{Full: true})
		testkit.OK(t, err)
		expectBits(t, "convolution by "+conv.Method, conv.Values, plainConvolution(f, g))
		deconv, err := Deconvolve(t.Context(), dev, Curve[T]{Values: f}, Curve[T]{Values: g}, Options{Full: true})
		testkit.OK(t, err)
		expectBits(t, "deconvolution by "+deconv.Method, deconv.Values, plainDeconvolution(f, g))
		if conv.First != 0 || deconv.First != 1-len(g) || method != "" && method[:3] != conv.Method[:3] && len(f) > 100 && len(g) > 100 {
			t.Fatalf("first indices %d and %d; methods %q and %q", conv.First, deconv.First, method, conv.Method)
		}
		f, g, method = g, f, conv.Method
	}
	return method
}

func noise(r *rand.Rand, n int, width int64) []int64 {
	return generate(n, func(int) int64 { return r.Int64N(width) - width/2 })
}

// bent is convex, or concave if sign is -1.
func bent(r *rand.Rand, n int, sign int64) []int64 {
	slopes := noise(r, n, 60)
	slices.Sort(slopes)
	return totals(generate(n, func(i int) int64 { return sign * slopes[i] }))
}

func broken(r *rand.Rand, n, pieces int) []int64 {
	starts, slopes := noise(r, pieces, 1000), noise(r, pieces, 9)
	return generate(n, func(i int) int64 { return starts[i*pieces/n] + slopes[i*pieces/n]*int64(i) })
}

// sprinkle replaces a run of values, and a few more.
func sprinkle(r *rand.Rand, values []int64, with int64) []int64 {
	start := r.IntN(len(values))
	for i := range r.IntN(len(values)-start+1) / 2 {
		values[start+i] = with
	}
	for range r.IntN(3) {
		values[r.IntN(len(values))] = with
	}
	return values
}

func TestShortcuts(t *testing.T) {
	r, dev := testkit.Rand(1), cpu.New(cpu.Options{})
	bucket, err := TokenBucket[int64](3, 500).Sample(300)
	testkit.OK(t, err)
	server, err := RateLatency[int64](3, 40).Sample(300)
	testkit.OK(t, err)
	for _, c := range []struct {
		method string
		f, g   []int64
	}{
		{"both concave", bent(r, 200, -1), bent(r, 310, -1)},
		{"one convex", bent(r, 200, 1), bent(r, 310, 1)},
		{"one convex", noise(r, 700, 3000), bent(r, 150, 1)},
		{"one concave", noise(r, 700, 3000), bent(r, 150, -1)},
		{"linear pieces (2)", noise(r, 700, 300), bucket.Values},
		{"linear pieces (2)", noise(r, 200, 300), server.Values},
		{"linear pieces (9)", noise(r, 400, 300), broken(r, 2500, 9)},
	} {
		for _, got := range []string{expectPlain(t, dev, c.f, c.g), expectPlain(t, dev, scaled(c.f, 0.125), scaled(c.g, 0.5))} {
			if got != c.method {
				t.Errorf("ran %q, want %q", got, c.method)
			}
		}
		if got := expectPlain(t, dev, scaled(c.f, 0.1), scaled(c.g, 0.1)); got != "all pairs in float64" {
			t.Errorf("ran %q on tenths, which are rounded", got)
		}
	}
}

func TestRandomShapesAndInfinities(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		r := testkit.Rand(2)
		draw := func() []int64 {
			n := 1 + r.IntN(1+r.IntN(90))
			values := [][]int64{noise(r, n, 9), noise(r, n, 900), bent(r, n, 1), bent(r, n, -1), broken(r, n, 1+r.IntN(4))}[r.IntN(5)]
			switch r.IntN(8) {
			case 0, 1:
				return sprinkle(r, values, Inf)
			case 2:
				return sprinkle(r, sprinkle(r, values, Inf), NegInf)
			case 3:
				return slices.Concat(slices.Repeat([]int64{Inf}, r.IntN(9)), values, slices.Repeat([]int64{Inf}, r.IntN(9)))
			}
			return values
		}
		for range testkit.Trials(600) {
			f, g := draw(), draw()
			expectPlain(t, dev, f, g)
			factor := []float64{1, -0.25, 0.1, 0x1p-1074, 0x1p900, 1e305, 0x1p40 + 1}[r.IntN(7)]
			expectPlain(t, dev, scaled(f, factor), scaled(g, factor))
		}
	})
}

func TestNarrowing(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		r := testkit.Rand(3)
		// Both ends are at low, so that no slope helps, and one sample is at low+width.
		span := func(low, width int64) []int64 {
			values := generate(200, func(int) int64 { return low + r.Int64N(width) })
			values[0], values[1], values[199] = low, low+width, low
			return values
		}
		line := func(n int, slope, width int64) []int64 {
			return generate(n, func(i int) int64 { return slope*int64(i) + r.Int64N(width) })
		}
		for i, c := range []struct {
			f, g           []int64
			whole, inFloat string
		}{
			{span(1<<40, 1<<29), span(-1<<45, 1<<29-2), "int32", "int32"},
			{span(1<<40, 1<<29), span(-1<<45, 1<<29-1), "float64", "float64"},
			{span(0, 1<<52), span(-7, 1<<52), "float64", "float64"},
			{span(0, 1<<52), span(-7, 1<<52+1), "int64", "float64"},
			{span(-MaxWhole, 2*MaxWhole), span(-MaxWhole, 2*MaxWhole), "int64", "float64"},
			{span(MaxWhole-1000, 1000), span(MaxWhole-1000, 1000), "int32", "float64"},
			{line(300, 1e12, 1e6), line(200, 1e12, 1e6), "int32", "int32"},
			{append(line(300, -1e12, 1e6), Inf), line(200, -1e12, 1e6), "int32", "int32"},
			{line(300, 3e15, 1e12), line(200, 3e15, 1e12), "float64", "float64"},
			{line(2*chunk+5, 1e9, 1e3), line(70, 1e9, 1e3), "int32", "int32"},
		} {
			for want, got := range map[string]string{c.whole: expectPlain(t, dev, c.f, c.g), c.inFloat + " ": expectPlain(t, dev, scaled(c.f, 0x1p-9), scaled(c.g, 0x1p-9))} {
				if !strings.HasSuffix(got, strings.TrimSpace(want)) {
					t.Errorf("case %d ran %q, want %s", i, got, want)
				}
			}
		}
		late := scaled(noise(r, chunk+300, 100), 1)
		late[chunk+299] = 0.1
		expectPlain(t, dev, late, []float64{0, 1, 3})
	})
}

// slowDevice claims a second for each job.
type slowDevice struct{ kernels.Device }

func (slowDevice) Cost(kernels.Op, raster.Format) float64 { return 1.05 }

func TestProgressAndCancelling(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		r := testkit.Rand(4)
		f, g := Curve[int64]{Values: noise(r, 900, 1000)}, Curve[int64]{Values: noise(r, 700, 1000)}
		var reports []float64
		got, err := Convolve(t.Context(), slowDevice{dev}, f, g, Options{true, func(done float64) { reports = append(reports, done) }})
		testkit.OK(t, err)
		expectBits(t, "in pieces", got.Values, plainConvolution(f.Values, g.Values))
		if len(reports) != 10 || reports[9] != 1 || math.Abs(reports[2]-0.3) > 0.01 {
			t.Errorf("reported %v, want tenths", reports)
		}
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		if _, err := Convolve(ctx, slowDevice{dev}, f, g, Options{true, func(float64) { cancel() }}); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v after cancelling", err)
		}
	})
}

func refusal[T Number](f, g Curve[T]) error {
	_, err := Deconvolve(context.Background(), cpu.New(cpu.Options{}), f, g, Options{})
	return err
}

func TestRefusals(t *testing.T) {
	one := Curve[int64]{[]int64{0}, Held}
	falling := generate(chunk+1, func(i int) int64 { return int64(i % chunk) })
	_, noDevice := Convolve(t.Context(), nil, one, one, Options{})
	_, steep := RateLatency[int64](1e17, 0).Sample(12)
	_, negative := RateLatency(math.NaN(), 0).Sample(1)
	for want, c := range map[string]struct{ got, kind error }{
		"no samples":                 {refusal(one, Curve[int64]{}), fault.ErrParameter},
		"f(1) is NaN":                {refusal(Curve[float64]{Values: []float64{0, math.NaN()}}, Curve[float64]{}), fault.ErrParameter},
		"overflow":                   {refusal(one, Curve[int64]{Values: []int64{NegInf + 1}}), ErrOverflow},
		"may have":                   {refusal(one, Curve[int64]{Values: make([]int64, MaxLength+1)}), fault.ErrTooLarge},
		"Tail(3)":                    {refusal(one, Curve[int64]{one.Values, 3}), fault.ErrParameter},
		fmt.Sprint("at t = ", chunk): {refusal(one, Curve[int64]{Values: falling}), ErrNoExactRange},
		"tail is open":               {refusal(Curve[int64]{one.Values, Open}, one), ErrNoExactRange},
		"tail is window":             {refusal(Curve[int64]{one.Values, Window}, one), ErrNoExactRange},
		"nil":                        {noDevice, fault.ErrParameter},
		"passes":                     {steep, ErrOverflow},
		"finite":                     {negative, fault.ErrParameter},
	} {
		if !errors.Is(c.got, c.kind) || !strings.Contains(c.got.Error(), want) {
			t.Errorf("got %v, want %v with %q", c.got, c.kind, want)
		}
	}
}

func TestAgainstNumPy(t *testing.T) {
	const setUp = `
def diagonals(m, reduce): return [[reduce(m.diagonal(k)) for k in range(1 - m.shape[0], m.shape[1])]]
def conv(f, g): return diagonals(np.add.outer(g[::-1], f), np.min)
def deconv(f, g): return diagonals(-np.subtract.outer(g, f), np.max)`
	r := testkit.Rand(5)
	f := generate(500, func(int) float64 { return r.NormFloat64() })
	both := raster.RowOf(f)
	answers := testkit.AskPython(t, setUp, []testkit.Question{
		{Image: both, Expression: "conv(a.ravel()[:300], a.ravel()[300:])"},
		{Image: both, Expression: "deconv(a.ravel()[:300], a.ravel()[300:])"},
	})
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for i, operation := range []operation[float64]{Convolve[float64], Deconvolve[float64]} {
			got, err := operation(t.Context(), dev, Curve[float64]{Values: f[:300]}, Curve[float64]{Values: f[300:]}, Options{Full: true})
			testkit.OK(t, err)
			expectBits(t, "beside NumPy", got.Values, raster.Samples[float64](answers[i], 0))
		}
	})
}

type operation[T Number] func(context.Context, kernels.Device, Curve[T], Curve[T], Options) (Result[T], error)

// idleDevice computes nothing, which leaves the host's work.
type idleDevice struct {
	kernels.Device
	kernels.Program
}

func (idleDevice) Cost(kernels.Op, raster.Format) float64                { return 0 }
func (d idleDevice) Compile(*kernels.Graph) (kernels.Program, error)     { return d, nil }
func (idleDevice) Run(context.Context, kernels.Band, kernels.Band) error { return nil }
func (idleDevice) Close() error                                          { return nil }

func benchmarkHost[T Number](b *testing.B, name string, f, g []T) {
	for kind, operation := range map[string]operation[T]{"conv": Convolve[T], "deconv": Deconvolve[T]} {
		b.Run(name+"/"+kind, func(b *testing.B) {
			for b.Loop() {
				_, err := operation(b.Context(), idleDevice{}, Curve[T]{f, Held}, Curve[T]{g, Open}, Options{})
				testkit.OK(b, err)
			}
		})
	}
}

// BenchmarkHost times all but the kernel.
func BenchmarkHost(b *testing.B) {
	const n = 500_000
	r := testkit.Rand(6)
	f, g := rising(r, n, 1000), rising(r, n, 1000)
	benchmarkHost(b, "int32", f, g)
	benchmarkHost(b, "int32 after a slope", rising(r, n, 100_000), rising(r, n, 100_000))
	benchmarkHost(b, "int32 from floats", scaled(f, 1), scaled(g, 1))
	benchmarkHost(b, "float64", scaled(f, math.Pi), scaled(g, math.Pi))
	benchmarkHost(b, "pieces", f, generate(n, func(i int) int64 { return 500 * int64(max(0, i-9)) }))
	benchmarkHost(b, "convex", f, totals(generate(n, func(i int) int64 { return int64(i / 100) })))
	benchmarkHost(b, "concave", f, totals(generate(n, func(i int) int64 { return int64((n - i) / 500) })))
}
