package main

import (
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/raster"
)

func TestASampleStandsForItsBatch(t *testing.T) {
	for name, c := range map[string]struct {
		sizes []int64
		looks int
	}{
		"pipes":               {[]int64{0, 0}, 0},
		"thumbnails":          {slices.Repeat([]int64{5000}, 100), 1},
		"photographs":         {slices.Repeat([]int64{3e6}, 1000), 8},
		"one among the small": {append(slices.Repeat([]int64{0, 5000}, 50), 1e9), 1},
	} {
		var all []item
		var want, got float64
		for _, size := range c.sizes {
			all, want = append(all, item{bytes: size}), want+float64(size)
		}
		sample := sampleOf(all)
		for _, s := range sample {
			got += s.files * float64(s.bytes)
		}
		if len(sample) != c.looks || !(math.Abs(got-want) < 1) {
			t.Errorf("%s: %d files stand for %g bytes, want %d for %g", name, len(sample), got, c.looks, want)
		}
	}
}

func TestShardsAndRerunsKeepTheBatchsDevice(t *testing.T) {
	testkit.GPU(t)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	t.Chdir(t.TempDir())
	testkit.OK(t, os.Mkdir("in", 0o700))
	testkit.WriteFile(t, "0.ppm", testkit.Scene(testkit.Rand(1), raster.Format{Width: 800, Height: 600, Channels: 3, Sample: raster.Uint8}))
	const files, line = 40, "bilateral --radius 12 --json "
	for i := range files {
		testkit.OK(t, os.Link("0.ppm", fmt.Sprintf("in/%d.ppm", i)))
	}
	for _, c := range []struct {
		flags        string
		onCPU, onGPU int
	}{
		{"0.ppm alone.ppm", 1, 0},
		{"--out-dir out --shard 1/40 in", 0, 1},
		{"--out-dir out --skip-existing in", 0, files - 1},
		{"--out-dir out --skip-existing in", 0, 0},
	} {
		r := succeed(t, line+c.flags)
		if strings.Count(r.stdout, `"device":"cpu`) != c.onCPU || strings.Count(r.stdout, `"device":"gpu`) != c.onGPU {
			t.Errorf("%s: want %d on the CPU and %d on the GPU, got %s", c.flags, c.onCPU, c.onGPU, r.stdout)
		}
	}
	if !slices.Equal(read(t, "out/0.ppm"), read(t, "out/1.ppm")) {
		t.Error("one image gave other bytes in a shard than in the rest of the batch")
	}
}
