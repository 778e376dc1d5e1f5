package main

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cuda"
	"github.com/gpuimg/gpuimg/raster"
)

var rgb = raster.Format{Width: 321, Height: 50, Channels: 3, Sample: raster.Uint8}

// clip returns three frames, and what dev makes of each by itself.
func clip(t *testing.T, dev kernels.Device, f filter.Filter) (in, out []byte) {
	rng := testkit.Rand(1)
	for range 3 {
		frame := testkit.Scene(rng, rgb).Clone()
		result, err := filter.ApplyOn(t.Context(), dev, frame, f)
		testkit.OK(t, err)
		in, out = append(in, frame.Pix...), append(out, result.(*raster.Image).Pix...)
	}
	return in, out
}

func TestAClipOnTheGPU(t *testing.T) {
	const text = "gray | resize width=200 | edges"
	chain, err := filter.Parse(text)
	testkit.OK(t, err)
	in, want := clip(t, testkit.GPU(t), append(chain, filter.Depth{Sample: raster.Uint8}))
	var got bytes.Buffer
	if err := run(t.Context(), &got, bytes.NewReader(in), rgb, text); err != nil || !bytes.Equal(got.Bytes(), want) {
		t.Errorf("%d bytes that differ from the %d wanted, error %v", got.Len(), len(want), err)
	}
}

func TestACutFrameIsAnErrorAfterTheWholeOnes(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		in, want := clip(t, dev, filter.Gaussian{Sigma: 2})
		prog, err := filter.Compile(dev, rgb, filter.Gaussian{Sigma: 2})
		testkit.OK(t, err)
		defer prog.Close()
		var got bytes.Buffer
		err = pump(t.Context(), &got, bytes.NewReader(append(in, 0)), prog, raster.New(rgb), raster.New(rgb))
		if !errors.Is(err, io.ErrUnexpectedEOF) || !strings.Contains(err.Error(), "frame 4") || !bytes.Equal(got.Bytes(), want) {
			t.Errorf("%d of %d bytes, error %v", got.Len(), len(want), err)
		}
	})
}

func TestMoreFramesAllocateNoMore(t *testing.T) {
	testkit.GPU(t)
	allocations := func(frames int64) float64 {
		in := make([]byte, frames*rgb.Bytes())
		return testing.AllocsPerRun(1, func() { testkit.OK(t, run(t.Context(), io.Discard, bytes.NewReader(in), rgb, "median | sharpen")) })
	}
	// Opening the device starts goroutines, whose cost varies a little.
	if few, many := allocations(1), allocations(1000); many > few+100 {
		t.Errorf("%v allocations for one frame, and %v for 1000", few, many)
	}
}

func TestWithoutAGPU(t *testing.T) {
	if _, err := cuda.List(); err == nil {
		t.Skip("this machine has a GPU")
	}
	err := run(t.Context(), io.Discard, strings.NewReader(""), rgb, "blur")
	if !errors.Is(err, fault.ErrNoDevice) || !strings.Contains(err.Error(), "needs an NVIDIA GPU") {
		t.Errorf("got %v", err)
	}
}

func TestFlags(t *testing.T) {
	if got, err := formatOf("321x50", "rgb24"); got != rgb || err != nil {
		t.Errorf("got %v, error %v", got, err)
	}
	for _, bad := range [][2]string{{"321", "gray"}, {"321x50x3", "gray"}, {"0x50", "gray"}, {"321x50", "yuv420p"}} {
		if _, err := formatOf(bad[0], bad[1]); err == nil {
			t.Errorf("%v was accepted", bad)
		}
	}
}
