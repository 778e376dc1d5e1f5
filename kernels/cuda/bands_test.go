package cuda_test

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cuda"
	"github.com/gpuimg/gpuimg/raster"
)

// budget is less than any image that tall returns.
const budget = 4 << 20

func tall(sample raster.Sample) *raster.Image {
	return noise(raster.Format{Width: 1001 / sample.Size(), Height: 4500, Channels: 1, Sample: sample})
}

// runner makes an image from src on a device.
type runner func(dev *cuda.Device, src *raster.Image) (*raster.Image, error)

func chain(t *testing.T, text string) runner {
	t.Helper()
	f, err := filter.Parse(text)
	testkit.OK(t, err)
	return func(dev *cuda.Device, src *raster.Image) (*raster.Image, error) {
		prog, err := filter.Compile(dev, src.Format, f)
		if err != nil {
			return nil, err
		}
		dst := raster.New(prog.Output())
		return dst, errors.Join(prog.Run(t.Context(), dst, src), prog.Close())
	}
}

func (b builder) run(dev *cuda.Device, src *raster.Image) (*raster.Image, error) {
	prog, err := dev.Compile(b.Graph)
	if err != nil {
		return nil, err
	}
	dst := raster.New(b.Format(b.Output()))
	return dst, errors.Join(prog.Run(b.t.Context(), kernels.Band{Buffer: dst}, kernels.Band{Buffer: src}), prog.Close())
}

// expectSameWithin checks that run gives the same bytes on a device with those limits, and keeps to the budget.
func expectSameWithin(t *testing.T, what string, run runner, src *raster.Image, limits ...cuda.Option) {
	t.Helper()
	want, err := run(testkit.GPU(t), src)
	testkit.OK(t, err)
	dev := open(t, append([]cuda.Option{cuda.MaxMemory(budget)}, limits...)...)
	got, err := run(dev, src)
	if err == nil {
		err = testkit.Same(got, want)
	}
	if held := usage(t, dev).Device; err != nil || held > budget {
		t.Errorf("%s on %v: %d bytes held, error %v", what, src.Format, held, err)
	}
	testkit.OK(t, dev.Close())
}

func TestLocalFiltersRunInBandsWithinABudget(t *testing.T) {
	for _, src := range []*raster.Image{tall(raster.Uint8), tall(raster.Float32)} {
		for _, text := range []string{"blur sigma=2", "blur sigma=20", "box radius=40", "blur sigma=1 | sharpen | box radius=3"} {
			// With no host memory to fall back on, only bands can pass.
			expectSameWithin(t, text, chain(t, text), src, cuda.MaxPinned(0))
		}
		rows := newBuilder(t, src.Format)
		rows.add(kernels.Fourier{Real: true}, kernels.Source)
		expectSameWithin(t, "the FFT of rows", rows.run, src, cuda.MaxPinned(0))
	}
}

func TestFFTTilesRunInBandsWithinABudget(t *testing.T) {
	taps := []kernels.Tap{{DX: -20, DY: -31, Weight: 0.25}, {Weight: 0.25}, {DX: 9, DY: 31, Weight: 0.5}}
	for _, src := range []*raster.Image{tall(raster.Uint8), tall(raster.Float32)} {
		for _, border := range []kernels.Border{kernels.Reflect, kernels.Wrap} {
			b, rows := newBuilder(t, src.Format), testkit.GPU(t).TileRows(kernels.Bounds(taps).Size(), src.Format)
			b.add(kernels.Tiled{Stencil: kernels.NewStencil(taps, border, kernels.Ends{Out: src.Sample}), Rows: rows}, kernels.Source)
			expectSameWithin(t, "FFT tiles, border "+border.String(), b.run, src)
		}
	}
}

func TestWhatBandsCannotShrinkGoesToTheHost(t *testing.T) {
	src := tall(raster.Uint8)
	for _, text := range []string{"blur sigma=2 border=wrap", "blur sigma=30 border=wrap | box radius=9 border=wrap", "edges method=canny", "normalize", "threshold method=otsu"} {
		expectSameWithin(t, text, chain(t, text), src)
	}
	for _, op := range []kernels.Op{kernels.Distance{SpacingX: 1, SpacingY: 2}, kernels.Table{}, kernels.Table{Tilted: true}, kernels.Scan{Direction: kernels.Up}, kernels.Fourier{Real: true, Columns: true}} {
		b := newBuilder(t, src.Format)
		b.add(op, kernels.Source)
		expectSameWithin(t, op.String(), b.run, src)
	}
	expectSameWithin(t, "branches", branching(t, src.Format).run, src)
	expectSameWithin(t, "no device memory", branching(t, src.Format).run, src, cuda.MaxMemory(0))

	b := newBuilder(t, src.Format)
	given, err := b.AddImage(src)
	testkit.OK(t, err)
	expectSameWithin(t, "a given output", b.run, src)
	b.add(kernels.Formula{Color: kernels.Sample(0).With(kernels.Minus, kernels.Sample(1)), Channels: 1, Out: raster.Uint8}, b.shift(kernels.Source, 1, 9), given)
	expectSameWithin(t, "a given image", b.run, src)
}

func TestPinnedAndResidentImagesWithinABudget(t *testing.T) {
	src := tall(raster.Uint8)
	for _, border := range []kernels.Border{kernels.Mirror, kernels.Wrap} {
		dev, want := open(t, cuda.MaxMemory(2*budget)), raster.New(src.Format)
		blur := filter.Gaussian{Sigma: 2, Border: border, Linear: true}
		testkit.OK(t, compile(t, open(t), src.Format, blur).Run(t.Context(), want, src))
		prog, resident, got := compile(t, dev, src.Format, blur), upload(t, dev, src), pin(t, dev, src)
		testkit.OK(t, prog.Run(t.Context(), got, resident))
		testkit.OK(t, prog.Run(t.Context(), resident, pin(t, dev, src)))
		testkit.OK(t, errors.Join(testkit.Same(got, want), testkit.Same(download(t, resident), want)))
		_, err := dev.Alloc(src.Format)
		wantKind(t, "a second buffer", err, fault.ErrTooLarge)
	}
}

func TestPastBothLimitsIsTooLargeButNotFatal(t *testing.T) {
	dev, src := open(t, cuda.MaxMemory(budget), cuda.MaxPinned(budget)), tall(raster.Uint8)
	_, err := chain(t, "normalize")(dev, src)
	wantKind(t, "Run", err, fault.ErrTooLarge)
	_, err = chain(t, "blur")(dev, src)
	testkit.OK(t, err)
}

// A chain of 900 values, with scratch and borrowed memory, fits where two dozen do.
func TestAVeryLongChainReusesMemory(t *testing.T) {
	src := noise(raster.Format{Width: 200, Height: 200, Channels: 1, Sample: raster.Float32})
	b := newBuilder(t, src.Format)
	for range 300 {
		mean := b.add(kernels.Window{RadiusX: 30, RadiusY: 30, Ends: kernels.Ends{Out: raster.Float32}}, b.Output())
		mask := b.add(kernels.Formula{Color: kernels.Sample(0).With(kernels.Above, kernels.Sample(1)), Channels: 1, Out: raster.Uint8}, mean, kernels.Source)
		b.add(kernels.Distance{SpacingX: 1, SpacingY: 2}, mask)
	}
	expectSameWithin(t, "a long chain", b.run, src, cuda.MaxPinned(0))
}

// expectSameAtOnce runs several filters on dev at the same time.
func expectSameAtOnce(t *testing.T, dev *cuda.Device, src *raster.Image, crowd func()) {
	t.Helper()
	var jobs []func()
	for i, border := range []string{"reflect", "wrap", "nearest", "reflect", "mirror", "constant"} {
		run := chain(t, fmt.Sprintf("blur sigma=%d border=%s", 1+5*i, border))
		want, err := run(dev, src)
		testkit.OK(t, err)
		jobs = append(jobs, func() {
			got, err := run(dev, src)
			if err == nil {
				err = testkit.Same(got, want)
			}
			if err != nil {
				t.Errorf("call %d: %v", i, err)
			}
		})
	}
	crowd()
	var group sync.WaitGroup
	for _, job := range jobs {
		group.Go(job)
	}
	group.Wait()
}

func TestConcurrentCallsShareABudget(t *testing.T) {
	for _, limit := range []int64{budget, 3 * budget} {
		expectSameAtOnce(t, open(t, cuda.MaxMemory(limit)), tall(raster.Uint8), func() {})
	}
}

func TestAFullCardTakesTheSamePath(t *testing.T) {
	needWholeCard(t)
	dev, other, src := open(t, cuda.PoolSize(0)), open(t), noise(rgba(4096, 6000))
	expectSameAtOnce(t, dev, src, func() {
		alloc(t, other, ofSize(usage(t, other).Free-int(src.Bytes())))
		_, err := dev.Alloc(ofSize(2 * int(src.Bytes())))
		wantKind(t, "Alloc", err, fault.ErrTooLarge)
	})
}

// needWholeCard skips a test that fills the card or reads its free memory, unless the card is meant for testing.
func needWholeCard(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("sanitizers take memory of their own, and report a failed allocation as an error")
	}
	if os.Getenv("GPUIMG_TEST_GPU") == "" {
		t.Skip("other programs may be using the card; make test-gpu runs this")
	}
}
