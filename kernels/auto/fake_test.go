package auto

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/raster"
)

// Sources are flat at level, which the CPU's filters keep. The fake GPU writes its mark, or rubbish if it fails.
const level, mark, rubbish = 7, 8, 99

type fakeGPU struct {
	// gate, if there is one, holds up the start until it is closed.
	gate                chan struct{}
	openErr, compileErr error
	// during is called in each run, with its number from 1, and gives its result.
	during    func(run int64) error
	hostBytes int64
	// copies makes it write its source in place of its mark.
	copies bool

	opened, runs, programs atomic.Int64
	closed                 chan struct{}
}

func (f *fakeGPU) opener() func() (gpuDevice, error) {
	f.closed = make(chan struct{})
	return func() (gpuDevice, error) {
		if f.opened.Add(1); f.gate != nil {
			<-f.gate
		}
		return f, f.openErr
	}
}

func (f *fakeGPU) Name() string { return "gpu" }

func (f *fakeGPU) Close() error {
	close(f.closed)
	return nil
}

func (f *fakeGPU) Compile(*kernels.Graph) (kernels.Program, error) {
	if f.compileErr == nil {
		f.programs.Add(1)
	}
	return fakeProgram{f}, f.compileErr
}

type fakeProgram struct{ *fakeGPU }

func (p fakeProgram) Run(_ context.Context, dst, src kernels.Band) error {
	m := dst.Buffer.(*raster.Image)
	if run := p.runs.Add(1); p.during != nil {
		if err := p.during(run); err != nil {
			fill(m.Row(m.Height/2), rubbish)
			return err
		}
	}
	if p.copies {
		m.CopyFrom(src.Buffer.(*raster.Image))
		return nil
	}
	for y := range m.Height {
		fill(m.Row(y), mark)
	}
	return nil
}

func (p fakeProgram) HostBytes(int) int64 { return p.hostBytes }

func (p fakeProgram) Close() error {
	p.programs.Add(-1)
	return nil
}

func fill(pix []byte, v byte) {
	for i := range pix {
		pix[i] = v
	}
}

func failsFrom(first int64, err error) func(int64) error {
	return func(run int64) error {
		if run < first {
			return nil
		}
		return err
	}
}

var oneThread = cpu.Options{Threads: 1}

// costly is far quicker on a GPU at any size but a thumbnail's.
var costly = filter.Median{Radius: 6}

func started(t *testing.T, gpu *fakeGPU) *Device {
	dev := newDevice(oneThread, gpu.opener())
	_ = dev.Wait(t.Context()) // some are meant to fail
	t.Cleanup(func() { testkit.OK(t, dev.Close()) })
	return dev
}

func flat(width, height int) *raster.Image {
	m := raster.New(raster.Format{Width: width, Height: height, Channels: 1, Sample: raster.Uint8})
	fill(m.Pix, level)
	return m
}

func compile(t *testing.T, dev kernels.Device, src *raster.Image, f filter.Filter) *filter.Program {
	prog, err := filter.Compile(dev, src.Format, f)
	testkit.OK(t, err)
	t.Cleanup(func() { testkit.OK(t, prog.Close()) })
	return prog
}

// sides names the makers of m's samples from top to bottom, as in "gpu cpu".
func sides(m *raster.Image) (names string) {
	for i, v := range m.Pix {
		if i == 0 || v != m.Pix[i-1] {
			name, known := map[byte]string{level: " cpu", mark: " gpu"}[v]
			if names += name; !known {
				return "rubbish"
			}
		}
	}
	return names[1:]
}

func wantRun(t *testing.T, prog *filter.Program, src *raster.Image, want string) {
	t.Helper()
	dst := raster.New(prog.Output())
	if err := prog.Run(t.Context(), dst, src); err != nil || sides(dst) != want {
		t.Errorf("got %s and %v, want %s", sides(dst), err, want)
	}
}

// hookedWriter calls first when the first rows arrive.
type hookedWriter struct {
	raster.RowWriter
	once  sync.Once
	first func()
}

func (w *hookedWriter) WriteRows(m *raster.Image) error {
	w.once.Do(w.first)
	return w.RowWriter.WriteRows(m)
}

func wantStream(t *testing.T, prog *filter.Program, src *raster.Image, afterFirstBand func(), want string) {
	t.Helper()
	dst := raster.New(prog.Output())
	err := prog.Stream(t.Context(), &hookedWriter{RowWriter: raster.NewCursor(dst), first: afterFirstBand}, raster.NewCursor(src))
	if err != nil || sides(dst) != want {
		t.Errorf("streamed %s and %v, want %s", sides(dst), err, want)
	}
}
