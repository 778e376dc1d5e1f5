package filter_test

import (
	"testing"

	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/raster"
)

// A large host image reaches the GPU in chunks, and each pass runs as far as they allow.
func TestChunksGiveTheBytesOfAResidentImage(t *testing.T) {
	gpu := testkit.GPU(t)
	src := testkit.Scene(testkit.Rand(1), format(3001, 1700, 3, raster.Uint16))
	in, err := gpu.Alloc(src.Format)
	testkit.OK(t, err)
	defer in.Close()
	testkit.OK(t, in.Upload(t.Context(), src))
	for _, text := range []string{
		"blur sigma=30", "box radius=300", "lens radius=40 | blur", "motion length=301 angle=70 | lens radius=20", "guided", "edges sigma=2",
		"erode radius=3", "open radius=250", "close shape=disk radius=120", "dilate shape=line radius=300 angle=45 | erode shape=line radius=200 angle=70",
		"tophat shape=ball radius=9", "open shape=paraboloid radius=9", "median radius=2 | median radius=20", "bilateral", "threshold method=sauvola",
		"frequency", "deblur method=rl sigma=3 iterations=2",
		"rotate angle=90", "blur | rotate angle=180", "blur | rotate angle=-7 | blur", "blur | crop rect=5,700,2900,900", "resize scale=0.4", "resize scale=1.3",
	} {
		chain, err := filter.Parse(text)
		testkit.OK(t, err)
		prog := compile(t, gpu, src.Format, chain)
		out, err := gpu.Alloc(prog.Output())
		testkit.OK(t, err)
		got, want := raster.New(prog.Output()), raster.New(prog.Output())
		testkit.OK(t, prog.Run(t.Context(), got, src))
		testkit.OK(t, prog.Run(t.Context(), out, in))
		testkit.OK(t, out.Download(t.Context(), want))
		testkit.OK(t, out.Close())
		if err := testkit.Same(got, want); err != nil {
			t.Errorf("%s: %v", text, err)
		}
	}
}
