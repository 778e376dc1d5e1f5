package kernels_test

import (
	"context"
	"errors"
	"testing"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/raster"
)

func TestBordersContinueAsSciPyNamesThem(t *testing.T) {
	for border, want := range map[kernels.Border]string{
		kernels.Reflect:  "cbaabccba|abc|cbaabccba",
		kernels.Mirror:   "babcbabcb|abc|babcbabcb",
		kernels.Nearest:  "aaaaaaaaa|abc|ccccccccc",
		kernels.Wrap:     "abcabcabc|abc|abcabcabc",
		kernels.Constant: "000000000|abc|000000000",
	} {
		got := ""
		for i := -9; i < 12; i++ {
			if i == 0 || i == 3 {
				got += "|"
			}
			got += string("0abc"[border.Index(i, 3)+1])
		}
		if got != want {
			t.Errorf("%v: got %s, want %s", border, got, want)
		}
	}
}

func TestRunRefusesBadBandsAndHonoursItsContext(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		f := raster.Format{Width: 9, Height: 200, Channels: 1, Sample: raster.Uint8}
		prog, err := dev.Compile(graphOf(t, f, kernels.Separable{X: bell(2), Y: bell(2), Ends: kernels.Ends{Out: f.Sample}}))
		testkit.OK(t, err)
		defer func() { testkit.OK(t, prog.Close()) }()
		band := func(top, rows int) kernels.Band {
			return kernels.Band{Buffer: raster.New(f.WithHeight(rows)), Top: top}
		}
		for name, bands := range map[string][2]kernels.Band{
			"nil":          {{}, band(0, 200)},
			"nil image":    {band(0, 200), {Buffer: (*raster.Image)(nil)}},
			"short pixels": {band(0, 200), {Buffer: &raster.Image{Format: f, Stride: 9, Pix: make([]byte, 1799)}}},
			"other type":   {{Buffer: raster.New(f.WithSample(raster.Uint16))}, band(0, 200)},
			"no pixels":    {{Buffer: f}, band(0, 200)},
			"past the end": {band(192, 9), band(0, 200)},
			"not aligned":  {band(1, 64), band(0, 200)},
			"no halo":      {band(64, 64), band(63, 70)},
		} {
			if err := prog.Run(t.Context(), bands[0], bands[1]); !errors.Is(err, fault.ErrParameter) {
				t.Errorf("%s: got %v, want a bad parameter", name, err)
			}
		}
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if err := prog.Run(ctx, band(0, 200), band(0, 200)); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v from a cancelled run", err)
		}
	})
}

func TestThreadsDoNotChangeTheBytes(t *testing.T) {
	rng := testkit.Rand(31)
	for _, f := range testkit.Formats(700, 531)[:8] {
		src, ends := testkit.Scene(rng, f), averaging(f, f.Sample)
		for _, op := range []kernels.Op{kernels.Separable{X: bell(5), Y: bell(7), Ends: ends}, randomBanded(rng, f, ends)} {
			want := run(t, cpu.New(cpu.Options{Threads: 1}), src, op)
			for _, threads := range []int{3, 16} {
				testkit.OK(t, testkit.Same(run(t, cpu.New(cpu.Options{Threads: threads}), src, op), want))
			}
		}
	}
}
