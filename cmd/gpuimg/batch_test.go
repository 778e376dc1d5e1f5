package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/outfile"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/raster"
)

// album moves the test to a folder that holds in/, and returns its pictures by their names there.
func album(t *testing.T) map[string]*raster.Image {
	t.Helper()
	t.Chdir(t.TempDir())
	testkit.OK(t, os.MkdirAll("in/deep/er", 0o777))
	pictures := map[string]*raster.Image{}
	for i, name := range []string{"a.png", "b c.png", "d.npy", "deep/a.png", "deep/er/e.png"} {
		pictures[name] = testkit.Scene(testkit.Rand(uint64(i)), raster.Format{Width: 40 + i, Height: 30, Channels: 1 + i%2*2, Sample: raster.Uint8})
		testkit.WriteFile(t, "in/"+name, pictures[name])
	}
	write(t, "in/notes.txt", "BMX tracks")
	write(t, "in/._a.png", "a resource fork")
	return pictures
}

// tree returns the contents of every file under a folder.
func tree(t *testing.T, folder string) map[string]string {
	t.Helper()
	files := map[string]string{}
	testkit.OK(t, fs.WalkDir(os.DirFS(folder), ".", func(path string, e fs.DirEntry, err error) error {
		if err == nil && !e.IsDir() {
			files[path] = string(read(t, filepath.Join(folder, path)))
		}
		return err
	}))
	return files
}

func expectNames(t *testing.T, folder string, want ...string) {
	t.Helper()
	if got := slices.Sorted(maps.Keys(tree(t, folder))); !slices.Equal(got, want) {
		t.Errorf("%s holds %q, want %q", folder, got, want)
	}
}

func TestBatchesTakeFilesFoldersAndLists(t *testing.T) {
	pictures := album(t)
	succeed(t, "blur --recursive --jobs 3 --out-dir out in")
	expectNames(t, "out", slices.Sorted(maps.Keys(pictures))...)
	for name, m := range pictures {
		expectFile(t, "out/"+name, filtered(t, m, filter.Gaussian{Sigma: 2}))
	}
	succeed(t, "run invert --format jpeg --out-dir flat in/ in/a.png in/deep/er/e.png")
	expectNames(t, "flat", "a.jpg", "b c.jpg", "d.jpg", "e.jpg")

	for i, list := range []string{"\ufeffin/a.png\r\n\r\nin/b c.png", "in/a.png\x00in/b c.png\x00"} {
		if r := gpuimg(t.Context(), strings.NewReader(list), "gray", "--files-from", "-", "--out-dir", fmt.Sprint(i)); r.status != 0 {
			t.Fatal(r.stderr)
		}
		expectNames(t, fmt.Sprint(i), "a.png", "b c.png")
	}

	// A second run does not take the first one's results for inputs.
	for range 2 {
		succeed(t, "blur -r --skip-existing --out-dir in/deep/out in/deep")
		expectNames(t, "in/deep/out", "a.png", "er/e.png")
	}
}

func TestABadFileIsReportedAndTheRestGoOn(t *testing.T) {
	album(t)
	write(t, "in/broken.png", string(read(t, "in/a.png")[:60]))
	r := gpuimg(t.Context(), nil, "blur", "--json", "--out-dir", "out", "in", "gone.png")
	if r.status != exitFailed || !strings.Contains(r.stderr, "broken.png: ") || !strings.Contains(r.stderr, "gone.png: ") || !strings.HasSuffix(r.stderr, "2 of 5 files failed\n") {
		t.Errorf("got %+v", r)
	}
	expectNames(t, "out", "a.png", "b c.png", "d.npy")
	var done []string
	for line := range strings.Lines(r.stdout) {
		var one report
		testkit.OK(t, json.Unmarshal([]byte(line), &one))
		done = append(done, filepath.Base(one.File))
	}
	if slices.Sort(done); !slices.Equal(done, []string{"a.png", "b c.png", "d.npy"}) {
		t.Errorf("reported %q", done)
	}
}

func TestBatchesThatWouldLoseAFileAreRefused(t *testing.T) {
	album(t)
	testkit.OK(t, os.Symlink("in", "link"))
	testkit.OK(t, os.Mkdir("trap", 0o777))
	testkit.OK(t, os.Symlink("../in/d.npy", "trap/a.png"))
	testkit.WriteFile(t, "in/deep/a.npy", raster.New(raster.Format{Width: 2, Height: 2, Channels: 1, Sample: raster.Uint8}))
	before := tree(t, "in")
	for line, want := range map[string]string{
		"--out-dir out in/a.png in/deep/a.png":       "would both be written",
		"--out-dir out --format png in/deep":         "would both be written",
		"--out-dir in in":                            "overwrite its input",
		"--out-dir ./in/deep/.. in/a.png":            "overwrite its input",
		"--out-dir link in --shard 1/9":              "overwrite its input",
		"--out-dir trap in":                          "overwrite its input",
		"--out-dir in --mask in/a.png in/deep/a.png": "overwrite its input",
		"--out-dir in/deep -r in":                    "among the inputs",
		"--out-dir trap --depth 1 --format jpeg in":  "suit none",
		"--out-dir out -":                            "--files-from",
		"--out-dir out --shard 3/2 in":               "I/N",
		"--recursive in out":                         "--out-dir",
		"in/a.png in/d.npy x.png":                    "--out-dir",
	} {
		r := gpuimg(t.Context(), nil, append([]string{"blur"}, strings.Fields(line)...)...)
		if _, err := os.Stat("out"); r.status != exitBadUsage || !strings.Contains(r.stderr, want) || err == nil || !maps.Equal(tree(t, "in"), before) {
			t.Errorf("%s: got %+v, want %q and no change", line, r, want)
		}
	}
}

func TestShardsAndRerunsEndWithTheSameFiles(t *testing.T) {
	album(t)
	succeed(t, "blur -r --out-dir whole in")
	want := tree(t, "whole")
	for _, shards := range [][]int{{0, 1, 2}, {1, 2, 3}} {
		folder, done := fmt.Sprint("from", shards[0]), 0
		for _, i := range shards {
			done += strings.Count(succeed(t, fmt.Sprintf("blur -r --json --shard %d/3 --out-dir %s in", i, folder)).stdout, "\n")
		}
		if done != len(want) || !maps.Equal(tree(t, folder), want) {
			t.Errorf("shards %v did %d files, or gave other bytes", shards, done)
		}
	}

	// This is what a killed process leaves.
	testkit.OK(t, os.Remove("whole/deep/a.png"))
	unfinished, err := outfile.Create("whole/deep/a.png")
	testkit.OK(t, err)
	defer unfinished.Discard()
	if r := succeed(t, "blur -r --json --skip-existing --out-dir whole in"); strings.Count(r.stdout, "\n") != 1 || !maps.Equal(tree(t, "whole"), want) {
		t.Errorf("the rerun printed %q and left %q", r.stdout, slices.Sorted(maps.Keys(tree(t, "whole"))))
	}
}

func TestAFileThatNeedsAllTheMemoryWaitsForIt(t *testing.T) {
	album(t)
	testkit.WriteFile(t, "in/large.npy", raster.New(raster.Format{Width: 2000, Height: 1500, Channels: 1, Sample: raster.Float32}))
	succeed(t, "normalize --jobs 4 --max-memory 40MB --out-dir out in")
	expectNames(t, "out", "a.png", "b c.png", "d.npy", "large.npy")
}
