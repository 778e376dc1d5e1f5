package filter_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/slow"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/gpuimg/gpuimg/sparse"
)

func compile(t *testing.T, dev kernels.Device, in raster.Format, f filter.Filter, options ...filter.Option) *filter.Program {
	t.Helper()
	prog, err := filter.Compile(dev, in, f, options...)
	testkit.OK(t, err)
	t.Cleanup(func() { testkit.OK(t, prog.Close()) })
	return prog
}

func TestStreamGivesTheBytesOfRun(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(1)
		// Rows this long make bands short, so that the stores are reused.
		src := testkit.Scene(rng, withAlpha(format(4100, 700, 4, raster.Uint8)))
		for _, g := range []filter.Gaussian{{Sigma: 2}, {Sigma: 9, Border: kernels.Mirror}, {Sigma: 1, Border: kernels.Wrap}, {Sigma: 400, Border: kernels.Nearest}} {
			got := raster.New(src.Format)
			testkit.OK(t, compile(t, dev, src.Format, g).Stream(t.Context(), raster.NewCursor(got), raster.NewCursor(src)))
			if err := testkit.Same(got, apply(t, dev, src, g)); err != nil {
				t.Errorf("%+v: %v", g, err)
			}
		}
	})
}

// failing reads and writes until it has handled so many rows, then calls fail.
type failing struct {
	raster.Format
	rows int
	fail func() error
}

func (f *failing) ReadRows(m *raster.Image) error {
	if f.rows -= m.Height; f.rows < 0 {
		return f.fail()
	}
	return nil
}

func (f *failing) WriteRows(m *raster.Image) error { return f.ReadRows(m) }

func TestStreamStopsAtTheFirstFailure(t *testing.T) {
	f := format(20_000, 2000, 1, raster.Uint8)
	prog, broken := compile(t, cpu.New(cpu.Options{}), f, filter.Gaussian{Sigma: 1}), errors.New("broken")
	sound := func() *failing { return &failing{Format: f, rows: f.Height} }
	for _, rows := range []int{0, 300, f.Height - 1} {
		breaking := func() *failing { return &failing{f, rows, func() error { return broken }} }
		if err := prog.Stream(t.Context(), sound(), breaking()); !errors.Is(err, broken) {
			t.Errorf("reader failing after %d rows: got %v", rows, err)
		}
		if err := prog.Stream(t.Context(), breaking(), sound()); !errors.Is(err, broken) {
			t.Errorf("writer failing after %d rows: got %v", rows, err)
		}
	}
	for _, other := range []raster.Format{f.WithHeight(100), f.WithSample(raster.Float32)} {
		if err := prog.Stream(t.Context(), raster.NewCursor(raster.New(other)), sound()); !errors.Is(err, fault.ErrParameter) {
			t.Errorf("writing to %v: got %v", other, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if err := prog.Stream(ctx, sound(), &failing{f, 300, func() error { cancel(); return nil }}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: got %v", err)
	}
}

func TestRunInPlace(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		m, g := testkit.Scene(testkit.Rand(2), format(200, 300, 3, raster.Uint8)), filter.Gaussian{Sigma: 3}
		want := apply(t, dev, m, g)
		testkit.OK(t, compile(t, dev, m.Format, g).Run(t.Context(), m, m))
		testkit.OK(t, testkit.Same(m, want))
	})
}

func TestRunRefusesOtherFormats(t *testing.T) {
	f := format(10, 100, 1, raster.Uint8)
	prog := compile(t, cpu.New(cpu.Options{}), f, filter.Gaussian{Sigma: 1})
	for _, other := range []kernels.Buffer{nil, raster.New(f.WithHeight(64)), raster.New(f.WithSample(raster.Uint16))} {
		if err := prog.Run(t.Context(), other, raster.New(f)); !errors.Is(err, fault.ErrParameter) {
			t.Errorf("destination: got %v", err)
		}
		if err := prog.Run(t.Context(), raster.New(f), other); !errors.Is(err, fault.ErrParameter) {
			t.Errorf("source: got %v", err)
		}
	}
}

func TestMemoryBudget(t *testing.T) {
	dev, g := cpu.New(cpu.Options{Threads: 1}), filter.Gaussian{Sigma: 20}
	src := testkit.Scene(testkit.Rand(3), format(300, 30_000, 1, raster.Float32))
	got := raster.New(src.Format)
	testkit.OK(t, compile(t, dev, src.Format, g, filter.MaxMemory(3<<20)).Run(t.Context(), got, src))
	testkit.OK(t, testkit.Same(got, apply(t, dev, src, g)))

	if _, err := filter.Compile(dev, src.Format, g, filter.MaxMemory(1000)); !errors.Is(err, fault.ErrTooLarge) {
		t.Errorf("Compile: got %v, want too large", err)
	}
	if _, err := filter.ApplyOn(t.Context(), dev, src, g, filter.MaxMemory(src.Bytes()-1)); !errors.Is(err, fault.ErrTooLarge) {
		t.Errorf("Apply: got %v, want too large", err)
	}
	g.Border = kernels.Wrap
	err := compile(t, dev, src.Format, g, filter.MaxMemory(src.Bytes())).Stream(t.Context(), raster.NewCursor(got), raster.NewCursor(src))
	if !errors.Is(err, fault.ErrTooLarge) {
		t.Errorf("Stream: got %v, want too large", err)
	}
}

func TestOtherSampleTypesComeBackAsTheyWere(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng, g := testkit.Rand(4), filter.Gaussian{Sigma: 2}
		for sample := raster.Int8; sample <= raster.Float64; sample++ {
			src := testkit.Draw(format(45, 130, 2, sample), func(int, int, int) float64 { return 60_000*rng.Float64() - 30_000 })
			checkBlur(t, dev, src, g)
		}
		for sample, value := range map[raster.Sample]float64{raster.Int32: 1<<24 + 1, raster.Int64: -(1 << 60), raster.Float64: 1e-50} {
			src := testkit.Draw(format(3, 3, 1, sample), func(int, int, int) float64 { return value })
			if _, err := filter.ApplyOn(t.Context(), dev, src, g); !errors.Is(err, fault.ErrUnsupported) {
				t.Errorf("%v %g: got %v, want unsupported", sample, value, err)
			}
		}
	})
}

func TestDepth(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for _, c := range []struct {
			from     raster.Sample
			f        filter.Filter
			in, want float64
		}{
			{raster.Uint8, filter.Depth{Sample: raster.Uint16}, 2, 514},
			{raster.Uint16, filter.Depth{Sample: raster.Uint8}, 65535, 255},
			{raster.Uint8, filter.Depth{Sample: raster.Float32}, 200, 200},
			{raster.Int16, filter.Depth{Sample: raster.Uint8, Range: kernels.Range{Low: -1000, High: 1550}}, -500, 50},
			{raster.Float32, filter.Depth{Sample: raster.Uint8, Range: kernels.Range{High: 255}}, 300, 255},
			{raster.Uint16, filter.Chain{filter.Depth{Sample: raster.Uint8}, filter.Depth{Sample: raster.Float32}}, 1000, 4},
		} {
			src := testkit.Draw(format(1, 1, 1, c.from), func(int, int, int) float64 { return c.in })
			if got := slow.Values(slow.Float64(apply(t, dev, src, c.f)))[0]; got != c.want {
				t.Errorf("%+v on %v %g: got %g, want %g", c.f, c.from, c.in, got, c.want)
			}
		}
		_, err := filter.Compile(dev, format(1, 1, 1, raster.Float32), filter.Depth{Sample: raster.Uint8})
		if !errors.Is(err, fault.ErrParameter) {
			t.Errorf("float to uint8 with no range: got %v", err)
		}
	})
}

func TestCancellingStopsTheBuildingOfAMatrix(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		const side = 300
		// The rows are read once to plan and once more to write; each case cancels in one of those.
		for _, after := range []int64{1000, side*side + 1000} {
			ctx, cancel := context.WithCancel(t.Context())
			var calls atomic.Int64
			// Every thread waits here until the cancelling is done, however they are scheduled.
			stop := sync.OnceFunc(cancel)
			taps := []kernels.Tap{{Weight: 1}}
			op := sparse.PerPixel{Taps: func(int, int) []kernels.Tap {
				if calls.Add(1) >= after {
					stop()
				}
				return taps
			}}
			_, err := filter.ApplyOn(ctx, dev, raster.New(format(side, side, 1, raster.Uint8)), filter.Multiply{Operator: op, Algo: sparse.CSR})
			if cancel(); !errors.Is(err, context.Canceled) || calls.Load() > after+side*side/2 {
				t.Errorf("cancelled at row %d: got %v after %d", after, err, calls.Load())
			}
		}
	})
}
