package main

import (
	"bytes"
	"context"
	"encoding/json"
	"image"
	"image/color"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/slow"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cuda"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/gpuimg/gpuimg/sparse"
)

type result struct {
	status         int
	stdout, stderr string
}

func gpuimg(ctx context.Context, stdin io.Reader, args ...string) result {
	var stdout, stderr bytes.Buffer
	status := execute(ctx, args, stdin, &stdout, &stderr)
	return result{status, stdout.String(), stderr.String()}
}

// succeed runs a command line whose arguments hold no spaces, after any given apart.
func succeed(t *testing.T, line string, more ...string) result {
	t.Helper()
	r := gpuimg(t.Context(), nil, append(strings.Fields(line), more...)...)
	if r.status != 0 {
		t.Fatalf("%s %q: status %d: %s", line, more, r.status, r.stderr)
	}
	return r
}

// refuse checks for the status, a one-line error that holds want, and no change to the folder.
func refuse(t *testing.T, status int, want string, args ...string) {
	t.Helper()
	before := snapshot(t)
	r := gpuimg(t.Context(), nil, args...)
	if r.status != status || r.stdout != "" || strings.Count(r.stderr, "\n") != 1 || !strings.Contains(r.stderr, want) {
		t.Errorf("%q: got %+v, want status %d and one line with %q", args, r, status, want)
	}
	if snapshot(t) != before {
		t.Errorf("%q changed the folder", args)
	}
}

// snapshot returns the names and contents of the files in the working folder.
func snapshot(t *testing.T) string {
	t.Helper()
	entries, err := os.ReadDir(".")
	testkit.OK(t, err)
	all := ""
	for _, e := range entries {
		all += e.Name() + string(read(t, e.Name()))
	}
	return all
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	testkit.OK(t, err)
	return content
}

func write(t *testing.T, path, content string) {
	t.Helper()
	testkit.OK(t, os.WriteFile(path, []byte(content), 0o666))
}

// inFolder moves the test to a new folder that holds in.png, and returns that picture.
func inFolder(t *testing.T) *raster.Image {
	t.Helper()
	t.Chdir(t.TempDir())
	m := testkit.Scene(testkit.Rand(1), raster.Format{Width: 90, Height: 150, Channels: 3, Sample: raster.Uint8})
	testkit.WriteFile(t, "in.png", m)
	return m
}

func filtered(t *testing.T, m *raster.Image, f ...filter.Filter) *raster.Image {
	t.Helper()
	out, err := filter.Apply(t.Context(), m, filter.Chain(f))
	testkit.OK(t, err)
	return out.(*raster.Image)
}

func expectFile(t *testing.T, path string, want *raster.Image) {
	t.Helper()
	if err := testkit.Same(testkit.ReadFile(t, path), want); err != nil {
		t.Errorf("%s: %v", path, err)
	}
}

func TestCommandsMatchTheLibrary(t *testing.T) {
	m := inFolder(t)
	if r := succeed(t, "blur in.png default.png"); r.stdout+r.stderr != "" {
		t.Errorf("printed %+v", r)
	}
	expectFile(t, "default.png", filtered(t, m, filter.Gaussian{Sigma: 2}))
	succeed(t, "blur --sigma 9,1 --border wrap --linear --threads 1 --device cpu in.png flags.PNG")
	expectFile(t, "flags.PNG", filtered(t, m, filter.Gaussian{SigmaX: 9, SigmaY: 1, Border: kernels.Wrap, Linear: true}))
	succeed(t, "run --border nearest", "blur sigma=1 | blur border=mirror", "in.png", "chain.png")
	expectFile(t, "chain.png", filtered(t, m, filter.Gaussian{Sigma: 1, Border: kernels.Nearest}, filter.Gaussian{Sigma: 2, Border: kernels.Mirror}))
	succeed(t, "blur in.png in.png")
	expectFile(t, "in.png", filtered(t, m, filter.Gaussian{Sigma: 2}))
}

func TestBritishSpellings(t *testing.T) {
	m := inFolder(t)
	row := sparse.NewKernel([]float64{1, 2, 1})
	for line, want := range map[string]filter.Filter{
		"grey":               filter.Gray{},
		"run normalise":      filter.Normalize{},
		"fill --colour grey": filter.Fill{Color: color.Gray{Y: 128}},
		"convolve --kernel 1,2,1 --normalise --anchor centre --border renormalise": filter.Convolve{Kernel: row, Normalize: true, Border: kernels.Renormalize},
	} {
		succeed(t, line+" in.png out.png")
		expectFile(t, "out.png", filtered(t, m, want))
	}
}

func TestStandardStreams(t *testing.T) {
	inFolder(t)
	succeed(t, "blur in.png out.png")
	r := gpuimg(t.Context(), bytes.NewReader(read(t, "in.png")), "blur", "--json", "-", "-")
	if r.status != 0 || r.stdout != string(read(t, "out.png")) || !json.Valid([]byte(r.stderr)) {
		t.Errorf("status %d, %d bytes out, stderr %q", r.status, len(r.stdout), r.stderr)
	}
	if r := succeed(t, "blur --format jpg in.png -"); !strings.HasPrefix(r.stdout, "\xff\xd8") {
		t.Error("--format jpg wrote no JPEG")
	}
}

func TestDepthAndRange(t *testing.T) {
	m, g := inFolder(t), filter.Gaussian{Sigma: 2}
	succeed(t, "blur --depth float in.png float.npy")
	expectFile(t, "float.npy", filtered(t, m, g, filter.Depth{Sample: raster.Float32}))
	succeed(t, "blur --depth 16 in.png deep.png")
	expectFile(t, "deep.png", filtered(t, m, g, filter.Depth{Sample: raster.Uint16}))
	if r := succeed(t, "blur deep.png shallow.jpg"); !strings.Contains(r.stderr, "uint16 samples as uint8") {
		t.Errorf("no note on lost depth: %q", r.stderr)
	}
	if r := succeed(t, "blur --quiet deep.png shallow.jpg"); r.stderr != "" {
		t.Errorf("--quiet printed %q", r.stderr)
	}

	refuse(t, exitBadUsage, "--range LOW,HIGH", "blur", "float.npy", "out.png")
	succeed(t, "blur --sigma 0 --range 0,255 --depth 8 float.npy back.png")
	testkit.OK(t, testkit.Near(testkit.ReadFile(t, "back.png"), slow.Float64(testkit.ReadFile(t, "float.npy")), testkit.Bound{Error: 0.01}))
	succeed(t, "blur --sigma 0 --range 0,255 --depth float in.png unit.npy")
	succeed(t, "blur --sigma 0 unit.npy unit.png")
	expectFile(t, "unit.png", filtered(t, m, filter.Depth{Sample: raster.Uint16}))

	signed := testkit.Draw(m.WithSample(raster.Int16), func(x, y, _ int) float64 { return float64(x*y - 5000) })
	testkit.WriteFile(t, "signed.npy", signed)
	succeed(t, "blur signed.npy signed.npy")
	expectFile(t, "signed.npy", filtered(t, signed, g))
}

func TestBadUsage(t *testing.T) {
	inFolder(t)
	for line, want := range map[string]string{
		"blur --sigma nan in.png out.png":       "--sigma",
		"blur --sigma -1 in.png out.png":        "--sigma",
		"blur --sigma 1e18 in.png out.png":      "10000",
		"blur --border clamp in.png out.png":    "reflect",
		"blur --device tpu in.png out.png":      "gpu:N",
		"blur --depth 12 in.png out.png":        "--depth",
		"blur --depth 16 in.png out.jpg":        "--depth",
		"blur --range 1,1 in.png out.png":       "--range",
		"blur --quality 0 in.png out.jpg":       "--quality",
		"blur --threads -1 in.png out.png":      "--threads",
		"blur --max-memory lots in.png out.png": "--max-memory",
		"blur --radius 2 in.png out.png":        "--radius",
		"blur in.png out.xyz":                   "out.xyz",
		"blur in.png":                           "needs OUT",
		"blur in.png in.png out.png":            "not 3",
		"blurr in.png out.png":                  "blur",
		"run smudge in.png out.png":             "smudge",
		"help nope":                             "nope",
		"bench blur":                            "needs IN",
		"completion nosuchshell":                "nosuchshell",
	} {
		refuse(t, exitBadUsage, want, strings.Fields(line)...)
	}
}

func TestFailuresLeaveFilesAlone(t *testing.T) {
	inFolder(t)
	whole := read(t, "in.png")
	write(t, "old.png", "precious")
	for _, size := range []int{0, 5, 40, len(whole) / 2, len(whole) - 1} {
		write(t, "cut.png", string(whole[:size]))
		for _, out := range []string{"new.png", "old.png", "cut.png"} {
			refuse(t, exitFailed, "cut.png: ", "blur", "cut.png", out)
		}
	}
	refuse(t, exitFailed, "missing.png: ", "blur", "missing.png", "new.png")
	refuse(t, exitFailed, "nowhere/new.png: ", "blur", "in.png", "nowhere/new.png")
	refuse(t, exitFailed, "raise --max-pixels", "blur", "--max-pixels", "100", "in.png", "new.png")
	refuse(t, exitFailed, "--max-memory", "blur", "--max-memory", "10kB", "in.png", "new.png")
	testkit.WriteFile(t, "wide.png", raster.New(raster.Format{Width: 300, Height: 9000, Channels: 3, Sample: raster.Uint8}))
	succeed(t, "blur --threads 1 --max-memory 10MB wide.png new.npy")
	refuse(t, exitFailed, "wide.png: too large", "blur", "--threads", "1", "--max-memory", "10MB", "wide.png", "new.gif")
	refuse(t, exitFailed, "no usable GPU", "blur", "--device", "gpu:999", "in.png", "new.png")
}

func TestCorruptPngSuite(t *testing.T) {
	files := testkit.Corpus(t, "pngsuite/corrupt/*.png")
	for i := range files {
		var err error
		files[i], err = filepath.Abs(files[i])
		testkit.OK(t, err)
	}
	t.Chdir(t.TempDir())
	for _, file := range files {
		refuse(t, exitFailed, filepath.Base(file), "blur", file, "out.png")
	}
}

func TestInterruptLeavesNoFile(t *testing.T) {
	inFolder(t)
	whole, before := read(t, "in.png"), snapshot(t)
	ctx, cancel := context.WithCancel(t.Context())
	stalled, feed := io.Pipe()
	defer func() { testkit.OK(t, feed.Close()) }()
	go func() {
		defer cancel()
		for _, b := range whole[:len(whole)-20] {
			if _, err := feed.Write([]byte{b}); err != nil {
				return
			}
		}
	}()
	if r := gpuimg(ctx, stalled, "blur", "-", "out.png"); r.status != exitFailed || !strings.Contains(r.stderr, "interrupted") || snapshot(t) != before {
		t.Errorf("got %+v, or the folder changed", r)
	}
}

func TestReports(t *testing.T) {
	inFolder(t)
	for line, want := range map[string]string{
		"blur --explain in.png out.png": "separable stencil, 15x15 taps",
		"blur --timings in.png out.png": "total ",
		"devices":                       "cpu (",
		"version":                       "gpuimg version ",
		"completion bash":               "__start_gpuimg",
		"run --help":                    "blur sigma=2 border=reflect linear=false",
	} {
		if r := succeed(t, line); !strings.Contains(r.stdout+r.stderr, want) {
			t.Errorf("%s: got %+v, want %q", line, r, want)
		}
	}
}

func TestEveryExampleRuns(t *testing.T) {
	testkit.WriteFile(t, "icon.png", inFolder(t).Crop(image.Rect(0, 0, 9, 9)))
	write(t, "A.mtx", "%%MatrixMarket matrix coordinate real general\n13500 13500 1\n1 2 0.5\n")
	write(t, "trace.csv", "0\n4000\n4500\n")
	for _, cmd := range newRoot(io.Discard).Commands() {
		if args := shellWords(cmd.Example); len(args) > 0 && args[0] == "gpuimg" {
			succeed(t, "", args[1:]...)
		} else if cmd.GroupID == "filters" {
			t.Errorf("%s has no example", cmd.Name())
		}
	}
}

func TestForcedDevices(t *testing.T) {
	for _, device := range []string{"cpu", "gpu"} {
		t.Run(device, func(t *testing.T) {
			if device == "gpu" {
				_, err := cuda.List()
				testkit.NeedGPU(t, err)
			}
			m := inFolder(t)
			succeed(t, "blur in.png out.png --device", device)
			exact := filtered(t, m, filter.Gaussian{Sigma: 2}, filter.Depth{Sample: raster.Float32})
			testkit.OK(t, testkit.Near(testkit.ReadFile(t, "out.png"), slow.Float64(exact), testkit.Bound{Error: 0.5}))

			var r benchResult
			testkit.OK(t, json.Unmarshal([]byte(succeed(t, "bench --json blur in.png --device", device).stdout), &r))
			if !strings.HasPrefix(r.Device, device) || r.ResidentMS <= 0 || r.HostMS <= 0 {
				t.Errorf("got %+v", r)
			}
		})
	}
}
