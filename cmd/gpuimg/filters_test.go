package main

import (
	"image"
	"strings"
	"testing"

	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/gpuimg/gpuimg/sparse"
)

func TestKernelsFromEverySource(t *testing.T) {
	m, k := inFolder(t), sparse.NewKernel([]float64{1, 2, 0}, []float64{4, 0, 9})
	array := func(sample raster.Sample, channels int) *raster.Image {
		return testkit.Draw(raster.Format{Width: 3, Height: 2, Channels: channels, Sample: sample}, func(x, y, _ int) float64 { return k.Weights[3*y+x] })
	}
	write(t, "k.csv", "\ufeff1;2;0\r\n\r\n4;0;9\r\n")
	write(t, "my kernel", "# comment\n1 2 0\n4 0 9\n")
	testkit.WriteFile(t, "k.npy", array(raster.Int64, 1))
	testkit.WriteFile(t, "k.png", array(raster.Uint8, 3))
	want := filtered(t, m, filter.Convolve{Kernel: k, Normalize: true})
	for _, source := range []string{"1 2 0; 4 0 9", "k.csv", "my kernel", "k.npy", "k.png"} {
		succeed(t, "convolve in.png out.png --normalize --kernel", source)
		expectFile(t, "out.png", want)
	}
	succeed(t, "run", "convolve kernel=k.png", "in.png", "out.png")
	expectFile(t, "out.png", want)

	write(t, "ragged.txt", "1 2\n\n3\n")
	testkit.WriteFile(t, "deep.npy", array(raster.Float32, 3))
	testkit.WriteFile(t, "black.png", raster.New(m.Format))
	for source, want := range map[string]string{"ragged.txt": "ragged.txt: line 3", "missing.txt": "missing.txt: ", "deep.npy": "3 channels", "black.png": "all black"} {
		refuse(t, exitFailed, want, "convolve", "--kernel", source, "in.png", "new.png")
	}
	refuse(t, exitBadUsage, "row 2", "convolve", "--kernel", "1 2; 3 nan", "in.png", "new.png")
	refuse(t, exitBadUsage, "row 1", "convolve", "--kernel", "nan", "in.png", "new.png")
	refuse(t, exitBadUsage, "kernel is not set", "convolve", "in.png", "new.png")
}

func TestMatrixOfTheWrongSizeNamesItsLine(t *testing.T) {
	inFolder(t)
	write(t, "A.mtx", "%%MatrixMarket matrix coordinate real general\n% comment\n4 4 1\n1 2 0.5\n")
	refuse(t, exitBadUsage, "A.mtx: line 3", "spmv", "--matrix", "A.mtx", "in.png", "out.png")
	refuse(t, exitBadUsage, "A.mtx: line 3", "spmv", "--adjoint", "--matrix", "A.mtx", "in.png", "out.png")
}

func TestNumbersKeepTheirValuesOrBecomeAPicture(t *testing.T) {
	m, sobel := inFolder(t), filter.Edges{Output: kernels.AlongX}
	succeed(t, "edges --output x in.png x.npy")
	expectFile(t, "x.npy", filtered(t, m, sobel))
	if r := succeed(t, "edges --output x in.png x.png"); r.stderr != "" {
		t.Errorf("printed %q", r.stderr)
	}
	expectFile(t, "x.png", filtered(t, m, sobel, filter.Depth{Sample: raster.Uint8}))
	succeed(t, "edges --output x --range -100,100 in.png x.png")
	expectFile(t, "x.png", filtered(t, m, sobel, filter.Depth{Sample: raster.Uint8, Range: kernels.Range{Low: -100, High: 100}}))

	refuse(t, exitBadUsage, "--range", "edges", "x.npy", "new.png")
	succeed(t, "normalize x.npy any.png")
	succeed(t, "edges --method canny x.npy any.png")
}

func TestDepthMapFromAFile(t *testing.T) {
	m := inFolder(t)
	depth := testkit.Draw(raster.Format{Width: m.Width, Height: m.Height, Channels: 1, Sample: raster.Uint16}, func(_, y, _ int) float64 { return float64(400 * y) })
	testkit.WriteFile(t, "depth.png", depth)
	if r := succeed(t, "lens --radius 5 --depth-map depth.png --focus 0.5 --explain in.png out.png"); !strings.Contains(r.stderr, "adaptive CSR") {
		t.Errorf("explained as %q", r.stderr)
	}
	expectFile(t, "out.png", filtered(t, m, filter.Lens{Radius: 5, DepthMap: depth, Focus: 0.5}))
}

func TestAlgoAppliesToAWholeChain(t *testing.T) {
	inFolder(t)
	r := succeed(t, "run --explain --algo direct", "blur sigma=1 | edges method=laplacian", "in.png", "out.png")
	if strings.Count(r.stderr, "direct stencil") != 2 {
		t.Errorf("explained as %q", r.stderr)
	}
}

func TestMatchPrintsPositionsAndWritesScores(t *testing.T) {
	m := inFolder(t)
	patch := m.Crop(image.Rect(31, 70, 61, 110))
	testkit.WriteFile(t, "patch.png", patch)
	if r := succeed(t, "match --template patch.png --count 2 in.png"); !strings.HasPrefix(r.stdout, "31 70 1.0000\n") || strings.Count(r.stdout, "\n") != 2 {
		t.Errorf("printed %q", r.stdout)
	}
	if r := succeed(t, "match --template patch.png --min-score 0.9999 --json in.png scores.npy"); !strings.Contains(r.stdout, `"matches":[{"x":31,"y":70,`) || strings.Count(r.stdout, "score\":") != 1 {
		t.Errorf("printed %q", r.stdout)
	}
	expectFile(t, "scores.npy", filtered(t, m, filter.Match{Template: patch}))
	succeed(t, "match --template patch.png in.png scores.png")
	expectFile(t, "scores.png", filtered(t, m, filter.Match{Template: patch}, filter.Depth{Sample: raster.Uint8}))

	refuse(t, exitFailed, "--force", "match", "--template", "patch.png", "in.png", "scores.png")
	refuse(t, exitBadUsage, "template is not set", "match", "in.png")
	refuse(t, exitBadUsage, "does not fit", "match", "--template", "in.png", "patch.png")
}

func TestFourierCommandsMatchTheLibrary(t *testing.T) {
	m, bytes := inFolder(t), filter.Depth{Sample: raster.Uint8}
	for line, chain := range map[string]filter.Chain{
		"frequency":                                {filter.Frequency{Cutoff: 0.1}},
		"frequency --pass high --shape ideal":      {filter.Frequency{Pass: filter.HighPass, Falloff: filter.Ideal, Cutoff: 0.1}, bytes},
		"frequency --pass notch --at 0.1,0;0,-0.2": {filter.Frequency{Pass: filter.Notch, At: []filter.Wave{{X: 0.1}, {Y: -0.2}}, Width: 0.02}},
		"spectrum": {filter.Spectrum{}, bytes},
		"deblur":   {filter.Deblur{}},
		"deblur --method rl --psf 1,2,4 --iterations 3": {filter.Deblur{Method: filter.RichardsonLucy, PSF: sparse.NewKernel([]float64{1, 2, 4}), Iterations: 3}},
	} {
		succeed(t, line+" in.png out.png")
		expectFile(t, "out.png", filtered(t, m, chain...))
	}
	refuse(t, exitBadUsage, "--iterations", "deblur", "--method", "rl", "--iterations", "0", "in.png", "new.png")
}
