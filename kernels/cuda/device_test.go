package cuda_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cuda"
	"github.com/gpuimg/gpuimg/raster"
)

// open returns a device that only this test uses.
func open(tb testing.TB, options ...cuda.Option) *cuda.Device {
	tb.Helper()
	dev, err := cuda.Open(0, options...)
	testkit.NeedGPU(tb, err)
	tb.Cleanup(func() { testkit.OK(tb, dev.Close()) })
	// The shared device keeps the context alive, which makes the next Open quick.
	testkit.GPU(tb)
	return dev
}

func rgba(width, height int) raster.Format {
	return raster.Format{Width: width, Height: height, Channels: 4, Sample: raster.Uint8, Alpha: raster.Straight}
}

func compile(tb testing.TB, dev *cuda.Device, f raster.Format, work filter.Filter) *filter.Program {
	tb.Helper()
	prog, err := filter.Compile(dev, f, work)
	testkit.OK(tb, err)
	tb.Cleanup(func() { testkit.OK(tb, prog.Close()) })
	return prog
}

func alloc(tb testing.TB, dev *cuda.Device, f raster.Format) kernels.Resident {
	tb.Helper()
	b, err := dev.Alloc(f)
	testkit.OK(tb, err)
	tb.Cleanup(func() { testkit.OK(tb, b.Close()) })
	return b
}

func upload(tb testing.TB, dev *cuda.Device, m *raster.Image) kernels.Resident {
	tb.Helper()
	b := alloc(tb, dev, m.Format)
	testkit.OK(tb, b.Upload(tb.Context(), m))
	return b
}

func wantKind(t *testing.T, what string, err, kind error) {
	t.Helper()
	if !errors.Is(err, kind) || strings.Contains(err.Error(), "\n") {
		t.Errorf("%s: got %q, want one line of kind %q", what, err, kind)
	}
}

func TestOldCardsAndDriversAreRefused(t *testing.T) {
	cards := []cuda.Info{{Name: "T4", Major: 7, Minor: 5}, {Ordinal: 1, Name: "A100", Major: 8}}
	for _, c := range []struct {
		ordinal, version int
		reason           string
	}{{0, 12040, "T4 has compute capability 7.5"}, {1, 11080, "CUDA 11.8"}, {2, 12040, "no GPU 2"}, {-1, 12040, "no GPU -1"}} {
		if _, err := cuda.Choose(cards, c.ordinal, c.version); !errors.Is(err, fault.ErrNoDevice) || !strings.Contains(err.Error(), c.reason) {
			t.Errorf("got %v, want %q", err, c.reason)
		}
	}
	if card, err := cuda.Choose(cards, 1, 12000); card != cards[1] || err != nil {
		t.Errorf("got %v, %v; want the A100", card, err)
	}
}

func TestListAgreesWithOpen(t *testing.T) {
	cards, err := cuda.List()
	if err != nil {
		wantKind(t, "List", err, fault.ErrNoDevice)
	}
	_, err = cuda.Open(len(cards))
	wantKind(t, "Open past the last card", err, fault.ErrNoDevice)
	if name := testkit.GPU(t).Name(); cards[0].Name == "" || !strings.Contains(name, cards[0].Name) || cards[0].Memory < 1<<30 {
		t.Errorf("listed %+v, but opened %s", cards[0], name)
	}
}

func TestUseAfterCloseIsAnError(t *testing.T) {
	dev, f := open(t), rgba(40, 30)
	prog, buffer, host := compile(t, dev, f, filter.Gaussian{Sigma: 30}), alloc(t, dev, f), raster.New(f)
	closedProg, closedBuffer := compile(t, dev, f, filter.Gaussian{Sigma: 1}), alloc(t, dev, f)
	testkit.OK(t, errors.Join(closedProg.Close(), closedBuffer.Close()))
	wantKind(t, "closed program", closedProg.Run(t.Context(), host, buffer), fault.ErrParameter)
	wantKind(t, "closed source", prog.Run(t.Context(), host, closedBuffer), fault.ErrParameter)
	wantKind(t, "closed destination", prog.Run(t.Context(), closedBuffer, host), fault.ErrParameter)
	wantKind(t, "upload to a closed buffer", closedBuffer.Upload(t.Context(), host), fault.ErrParameter)

	testkit.OK(t, dev.Close())
	_, err := dev.Alloc(f)
	wantKind(t, "Alloc", err, fault.ErrNoDevice)
	_, err = filter.Compile(dev, f, filter.Gaussian{Sigma: 1})
	wantKind(t, "Compile", err, fault.ErrNoDevice)
	wantKind(t, "Run", prog.Run(t.Context(), host, buffer), fault.ErrNoDevice)
	wantKind(t, "Download", buffer.Download(t.Context(), host), fault.ErrNoDevice)
}

func TestWrongBuffersAreRefused(t *testing.T) {
	dev, f := open(t), rgba(40, 30)
	prog, buffer := compile(t, dev, f, filter.Gaussian{Sigma: 1}), alloc(t, dev, f)
	wantKind(t, "another device's", prog.Run(t.Context(), buffer, alloc(t, open(t), f)), fault.ErrParameter)
	wantKind(t, "another size", buffer.Upload(t.Context(), raster.New(rgba(40, 31))), fault.ErrParameter)
	wantKind(t, "nil", buffer.Download(t.Context(), nil), fault.ErrParameter)
	_, err := dev.Alloc(rgba(0, 1))
	wantKind(t, "no pixels", err, fault.ErrParameter)
}

// repeatUntilError calls run from several goroutines, and stop once each has succeeded. It returns their errors.
func repeatUntilError(run func() error, stop func()) []error {
	errs := make([]error, 6)
	var started, ended sync.WaitGroup
	started.Add(len(errs))
	for i := range errs {
		ended.Go(func() {
			errs[i] = run()
			for started.Done(); errs[i] == nil; {
				errs[i] = run()
			}
		})
	}
	started.Wait()
	stop()
	ended.Wait()
	return errs
}

func TestCloseDuringRuns(t *testing.T) {
	dev, src := open(t), raster.New(rgba(1500, 1500))
	prog := compile(t, dev, src.Format, filter.Gaussian{Sigma: 20})
	run := func() error { return prog.Run(t.Context(), raster.New(src.Format), src) }
	for _, err := range repeatUntilError(run, func() { testkit.OK(t, dev.Close()) }) {
		wantKind(t, "Run", err, fault.ErrNoDevice)
	}
}

// countdown is a context that is cancelled once it has been consulted enough times.
type countdown struct {
	context.Context
	left int
}

func (c *countdown) Err() error {
	if c.left--; c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestCancellingPartWayLeavesTheDeviceUsable(t *testing.T) {
	dev, src := open(t), noise(rgba(2048, 3*cuda.SlotBytes/2048/4))
	prog, want, got := compile(t, dev, src.Format, filter.Gaussian{Sigma: 20}), raster.New(src.Format), raster.New(src.Format)
	testkit.OK(t, prog.Run(t.Context(), want, src))
	owned, idle, _ := dev.Pooled()
	for left := range 9 {
		wantKind(t, "Run", prog.Run(&countdown{t.Context(), left}, got, src), context.Canceled)
	}
	testkit.OK(t, prog.Run(t.Context(), got, src))
	testkit.OK(t, testkit.Same(got, want))
	if nowOwned, nowIdle, _ := dev.Pooled(); nowOwned-nowIdle != owned-idle {
		t.Errorf("%d blocks are in use, not %d", nowOwned-nowIdle, owned-idle)
	}
}

func TestGoroutinesDoNotDisturbEachOther(t *testing.T) {
	dev, src := open(t), noise(rgba(1100, 1000))
	var group sync.WaitGroup
	jobs := make([]func(), 16)
	for i := range jobs {
		prog, want := compile(t, dev, src.Format, filter.Gaussian{Sigma: float64(1 + 2*i)}), raster.New(src.Format)
		testkit.OK(t, prog.Run(t.Context(), want, src))
		jobs[i] = func() {
			for range 3 {
				got := raster.New(src.Format)
				if err := errors.Join(prog.Run(t.Context(), got, src), testkit.Same(got, want)); err != nil {
					t.Errorf("goroutine %d: %v", i, err)
				}
			}
		}
	}
	for _, job := range jobs {
		group.Go(job)
	}
	group.Wait()
}
