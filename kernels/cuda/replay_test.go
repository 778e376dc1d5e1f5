package cuda_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/kernels/cuda"
	"github.com/gpuimg/gpuimg/raster"
)

// onCPU returns what f makes of src there.
func onCPU(t *testing.T, f filter.Filter, src *raster.Image) *raster.Image {
	t.Helper()
	prog, err := filter.Compile(cpu.New(cpu.Options{}), src.Format, f)
	testkit.OK(t, err)
	dst := raster.New(prog.Output())
	testkit.OK(t, prog.Run(t.Context(), dst, src))
	return dst
}

// streamFrames runs a filter with an intermediate on changing frames, which take turns in so many pairs of buffers.
func streamFrames(t *testing.T, dev *cuda.Device, pairs, rounds int) {
	f, format := filter.TopHat{Radius: 2}, rgba(130, 70)
	prog, rng := compile(t, dev, format, f), testkit.Rand(uint64(pairs))
	var buffers []kernels.Resident
	for range 2 * pairs {
		buffers = append(buffers, alloc(t, dev, format))
	}
	for i := range pairs * rounds {
		dst, src, frame := buffers[i%pairs], buffers[pairs+i%pairs], testkit.Scene(rng, format)
		testkit.OK(t, errors.Join(src.Upload(t.Context(), frame), prog.Run(t.Context(), dst, src)))
		testkit.OK(t, testkit.Same(download(t, dst), onCPU(t, f, frame)))
	}
}

func TestRunsThatComeAgainAreReplayedOnNewPixels(t *testing.T) {
	const pairs, rounds = 3, 6
	dev := open(t)
	replays := dev.CountReplays()
	streamFrames(t, dev, pairs, rounds)
	if got, want := replays.Load(), int64(pairs*(rounds-2)); got != want {
		t.Errorf("%d runs were replayed, want %d", got, want)
	}
}

func TestRunsOnViewsAreReplayedInTheirStream(t *testing.T) {
	const runs = 5
	image, o := noise(rgba(304, 70)), newOwner(t)
	dev := o.attach()
	replays, f := dev.CountReplays(), filter.TopHat{Radius: 2}
	prog, src, dst := compile(t, dev, image.Format, f), o.place(image, pitched), o.place(image, pitched)
	for range runs {
		o.call("cuMemsetD2D8Async", dst.Address, uintptr(dst.Pitch), 0, uintptr(image.RowBytes()), uintptr(image.Height), o.stream)
		testkit.OK(t, prog.Run(t.Context(), dst.View, src.View))
		testkit.OK(t, testkit.Same(dst.fetch(), onCPU(t, f, image)))
	}
	if replays.Load() != runs-2 {
		t.Errorf("%d of %d runs were replayed", replays.Load(), runs)
	}
}

func TestReplaysThatCompeteForMemory(t *testing.T) {
	dev := open(t)
	for _, pairs := range []int{1, 1, 2, 3, 5, 40} {
		t.Run(fmt.Sprint(pairs), func(t *testing.T) {
			t.Parallel()
			streamFrames(t, dev, pairs, testkit.Trials(120)/pairs+3)
		})
	}
}
