package cuda_test

import (
	"bytes"
	"errors"
	"image"
	"runtime"
	"testing"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cuda"
	"github.com/gpuimg/gpuimg/raster"
)

func pinned(tb testing.TB, dev *cuda.Device, m *raster.Image) *cuda.Pinned {
	tb.Helper()
	p, err := dev.AllocPinned(m.Format)
	testkit.OK(tb, err)
	tb.Cleanup(func() { testkit.OK(tb, p.Close()) })
	p.Image.CopyFrom(m)
	return p
}

// pin returns a copy of m in pinned memory.
func pin(tb testing.TB, dev *cuda.Device, m *raster.Image) *raster.Image {
	tb.Helper()
	return pinned(tb, dev, m).Image
}

func usage(t *testing.T, dev *cuda.Device) cuda.Usage {
	t.Helper()
	u, err := dev.Usage()
	testkit.OK(t, err)
	return u
}

func TestPinnedImagesAndTheirCropsNeedNoStaging(t *testing.T) {
	dev, plain := open(t), open(t)
	for _, f := range []raster.Format{rgba(64, 50), rgba(61, 50), rgba(256, 1), rgba(512, 900), rgba(2048, 1500), rgba(1501, 2003)} {
		// The second has the device's pitch as its stride, but what follows each row is not padding.
		for _, part := range []image.Rectangle{image.Rect(0, 0, f.Width, f.Height), image.Rect(0, 0, f.Width-1, f.Height), image.Rect(3, f.Height/3, f.Width-9, f.Height)} {
			whole := noise(f)
			from, to := pin(t, dev, whole).Crop(part), pin(t, dev, whole)
			cast, blur := newBuilder(t, from.Format), newBuilder(t, from.Format)
			cast.add(kernels.Convert{From: kernels.Range{High: 255}, To: kernels.Range{High: 100}, Out: raster.Uint8}, kernels.Source)
			blur.shift(kernels.Source, 2, -5)
			var before int
			for _, b := range []builder{cast, blur} {
				want := whole.Clone()
				testkit.OK(t, b.compile(plain).Run(t.Context(), kernels.Band{Buffer: want.Crop(part)}, kernels.Band{Buffer: whole.Crop(part)}))
				prog := b.compile(dev)
				before = usage(t, dev).Pinned
				testkit.OK(t, prog.Run(t.Context(), kernels.Band{Buffer: to.Crop(part)}, kernels.Band{Buffer: from}))
				testkit.OK(t, testkit.Same(to, want))
			}
			testkit.OK(t, upload(t, dev, from).Download(t.Context(), to.Crop(part)))
			testkit.OK(t, testkit.Same(to, whole))
			if grown := usage(t, dev).Pinned - before; grown != 0 {
				t.Fatalf("%v of %v took %d bytes of staging", part, f, grown)
			}
		}
	}
}

func TestPinnedPixelsOutliveClosing(t *testing.T) {
	dev, src := open(t), noise(rgba(300, 200))
	first, second := pinned(t, dev, src), pinned(t, dev, src)
	if !dev.IsPinned(first.Image.Pix) {
		t.Fatal("the driver has not locked the image")
	}
	testkit.OK(t, errors.Join(first.Close(), first.Close()))
	if fresh, err := dev.AllocPinned(src.Format); err != nil || dev.IsPinned(first.Image.Pix) || !bytes.Equal(fresh.Image.Pix, raster.New(src.Format).Pix) {
		t.Fatalf("a closed image is still locked, or a new one is not blank (error: %v)", err)
	}
	testkit.OK(t, testkit.Same(download(t, upload(t, dev, first.Image)), src))
	other := open(t)
	testkit.OK(t, testkit.Same(download(t, upload(t, other, second.Image)), src))
	testkit.OK(t, dev.Close())
	runtime.GC()
	testkit.OK(t, errors.Join(testkit.Same(second.Image, src), second.Close()))
	if other.IsPinned(second.Image.Pix) {
		t.Error("closing the device left an image locked")
	}
	_, err := dev.AllocPinned(src.Format)
	wantKind(t, "AllocPinned", err, fault.ErrNoDevice)
}

func TestClosingPinnedImagesDuringRuns(t *testing.T) {
	dev, src := open(t), noise(rgba(1500, 1500))
	prog, from, want := compile(t, dev, src.Format, filter.Gaussian{Sigma: 3}), pinned(t, dev, src), raster.New(src.Format)
	testkit.OK(t, prog.Run(t.Context(), want, src))
	run := func() error {
		to, err := dev.AllocPinned(src.Format)
		if err == nil {
			err = errors.Join(prog.Run(t.Context(), to.Image, from.Image), to.Close())
		}
		if err == nil {
			err = testkit.Same(to.Image, want)
		}
		return err
	}
	stop := func() { testkit.OK(t, errors.Join(from.Close(), run(), dev.Close())) }
	for _, err := range repeatUntilError(run, stop) {
		wantKind(t, "Run", err, fault.ErrNoDevice)
	}
}

func TestPinnedMemoryIsBounded(t *testing.T) {
	dev, f := open(t, cuda.MaxPinned(3<<20)), ofSize(2<<20)
	first := pinned(t, dev, raster.New(f))
	_, err := dev.AllocPinned(f)
	wantKind(t, "a second image", err, fault.ErrTooLarge)
	_, err = dev.AllocPinned(rgba(0, 1))
	wantKind(t, "no pixels", err, fault.ErrParameter)
	testkit.OK(t, first.Close())
	pinned(t, dev, raster.New(f))
}
