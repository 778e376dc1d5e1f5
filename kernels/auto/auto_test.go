package auto

import (
	"context"
	"strings"
	"testing"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/raster"
)

// fakeGPU fails at the step that it is told to, and otherwise writes nothing.
type fakeGPU struct {
	kernels.Device
	openErr, compileErr, runErr error
	opened                      bool
}

func (f *fakeGPU) open() (gpuDevice, error) {
	f.opened = true
	return f, f.openErr
}
func (f *fakeGPU) Name() string                                          { return "gpu" }
func (f *fakeGPU) Compile(*kernels.Graph) (kernels.Program, error)       { return f, f.compileErr }
func (f *fakeGPU) Run(context.Context, kernels.Band, kernels.Band) error { return f.runErr }
func (f *fakeGPU) HostBytes(int) int64                                   { return 0 }
func (f *fakeGPU) Close() error                                          { return nil }

func TestChoice(t *testing.T) {
	const small, large = 1000, raster.MaxSide
	for name, c := range map[string]struct {
		gpu    fakeGPU
		height int
		want   string
	}{
		"small job":    {height: small, want: "cpu"},
		"large job":    {height: large, want: "gpu"},
		"no GPU":       {fakeGPU{openErr: fault.ErrNoDevice}, large, "cpu"},
		"full at once": {fakeGPU{compileErr: fault.ErrTooLarge}, large, "cpu"},
		"full later":   {fakeGPU{runErr: fault.ErrTooLarge}, large, "cpu"},
		"lost":         {fakeGPU{runErr: fault.ErrNoDevice}, large, "cpu"},
	} {
		t.Run(name, func(t *testing.T) {
			dev := newDevice(cpu.Options{Threads: 1}, c.gpu.open)
			wrote := runTopBand(t, dev, c.height)
			if !strings.HasPrefix(dev.Name(), c.want) || wrote != (c.want == "cpu") {
				t.Errorf("ran on %s (the CPU wrote: %v), want %s", dev.Name(), wrote, c.want)
			}
			testkit.OK(t, dev.Close())
			if c.gpu.opened != (c.height == large) {
				t.Errorf("started the GPU: %v", c.gpu.opened)
			}
		})
	}
}

// runTopBand smooths the top of a flat image, and reports whether the result arrived.
func runTopBand(t *testing.T, dev kernels.Device, height int) bool {
	f := raster.Format{Width: 100, Height: height, Channels: 1, Sample: raster.Uint8}
	g, err := kernels.NewGraph(f)
	testkit.OK(t, err)
	taps := make(kernels.Taps, 51)
	taps[25] = 1
	_, err = g.Add(kernels.Separable{X: taps, Y: taps, Ends: kernels.Ends{Out: f.Sample}}, kernels.Source)
	testkit.OK(t, err)
	prog, err := dev.Compile(g)
	testkit.OK(t, err)
	src, dst := testkit.Draw(f.WithHeight(100), func(int, int, int) float64 { return 7 }), raster.New(f.WithHeight(10))
	testkit.OK(t, prog.Run(t.Context(), kernels.Band{Buffer: dst}, kernels.Band{Buffer: src}))
	testkit.OK(t, prog.Close())
	return dst.Pix[0] == 7
}

func TestChoiceForAWholeJob(t *testing.T) {
	for length, want := range map[int]string{1000: "cpu", 1 << 22: "gpu"} {
		g, err := kernels.NewGraph(raster.Format{Width: length, Height: 1, Channels: 1, Sample: raster.Int32})
		testkit.OK(t, err)
		_, err = g.Add(kernels.MinPlus{Split: length / 2, Terms: kernels.Span{Hi: length - 1}}, kernels.Source)
		testkit.OK(t, err)
		dev := newDevice(cpu.Options{Threads: 1}, new(fakeGPU).open)
		if wrote := runTopBand(t, dev.Choose(g), 1000); !strings.HasPrefix(dev.Name(), want) || wrote != (want == "cpu") {
			t.Errorf("a small piece of %d samples ran on %s (the CPU wrote: %v), want %s", length, dev.Name(), wrote, want)
		}
	}
}
