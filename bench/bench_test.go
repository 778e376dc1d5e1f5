package main

import (
	"context"
	"errors"
	"image"
	"io/fs"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gpuimg/gpuimg/raster"
)

func TestDifferenceIsInLevelsOutsideTheMargin(t *testing.T) {
	ours := float().sized(10, 10).draw()
	theirs := ours.Clone()
	raster.Samples[float32](theirs, 0)[0]++
	raster.Samples[float32](theirs, 8)[8] += 0.25

	d, err := tolerance{worst: 64, mean: 1, margin: 1}.check(ours, theirs)
	if err != nil || math.Abs(d.worst-255.0/4) > 1e-3 || math.Abs(d.mean-255.0/4/64) > 1e-3 {
		t.Errorf("got %+v, %v; want a quarter of white in one of 64 samples", d, err)
	}
	for _, limit := range []tolerance{
		{worst: 63, mean: 1, margin: 1}, {worst: 64, mean: 0.9, margin: 1}, {worst: 64, mean: 255}, {worst: 255, mean: 255, margin: 5},
	} {
		if _, err := limit.check(ours, theirs); err == nil {
			t.Errorf("%+v passed", limit)
		}
	}
	raster.Samples[float32](theirs, 5)[5] = float32(math.NaN())
	if _, err := (tolerance{worst: 1e9, mean: 1e9}).check(ours, theirs); err == nil {
		t.Error("a NaN passed")
	}
}

func TestNumbersAreComparedOnTheScaleOfTheInput(t *testing.T) {
	ours, theirs := raster.New(rgba8().sized(1, 1).WithSample(raster.Float32)), raster.New(rgba8().sized(1, 1).WithSample(raster.Int16))
	ours.Store([]float64{-1020, 7, 0, 255}, 0, 0)
	theirs.Store([]float64{-1020, 9, 0, 0}, 0, 0)
	if d, err := (tolerance{worst: 1, mean: 1, white: 255}).check(ours, theirs); err == nil || math.Abs(d.worst-2) > 1e-9 {
		t.Errorf("got %v, %v; want 2 levels, whatever the alpha", d, err)
	}
}

func TestEdgeMapsAreComparedByTheirEdges(t *testing.T) {
	ours, theirs := raster.New(gray8().sized(100, 100).Format), raster.New(gray8().sized(100, 100).Format)
	if _, err := (tolerance{shared: 0.1}).check(ours, theirs); err == nil {
		t.Error("maps with no edges passed")
	}
	copy(ours.Pix, []byte{255, 255, 255, 0})
	copy(theirs.Pix, []byte{0, 255, 255, 255})
	if d, err := (tolerance{shared: 0.51}).check(ours, theirs); err == nil || d.shared != 0.5 {
		t.Errorf("got %v, %v; want two of four shared", d, err)
	}
	for share, passes := range map[float64]bool{0.66: true, 0.67: false} {
		if _, err := (tolerance{shared: share, keepsMore: true}).check(ours, theirs); (err == nil) != passes {
			t.Errorf("two of gpuimg's three against %g: got %v", share, err)
		}
	}
}

func TestCountedSamplesMustBeEqual(t *testing.T) {
	ours, theirs := raster.New(rgba8().sized(1, 1).WithSample(raster.Uint64)), raster.New(rgba8().sized(1, 1).WithSample(raster.Float64))
	ours.Store([]float64{0, 1, 2, 1 << 40}, 0, 0)
	for _, c := range []struct {
		limit  tolerance
		last   float64
		passes bool
	}{
		{exact(), 1 << 40, true}, {exact(), 1<<40 + 1, false},
		{tolerance{counted: true, slack: 1e-12}, 1<<40 + 1, true}, {tolerance{counted: true, slack: 1e-12}, 1<<40 + 2, false},
		{tolerance{counted: true, unequal: 0.25, worst: 1}, 1<<40 + 1, true}, {tolerance{counted: true, unequal: 0.24, worst: 1}, 1<<40 + 1, false},
		{tolerance{counted: true, unequal: 1, worst: 1}, 1<<40 + 2, false}, {tolerance{counted: true, unequal: 1, worst: 1}, math.NaN(), false},
	} {
		theirs.Store([]float64{0, 1, 2, c.last}, 0, 0)
		if d, err := c.limit.check(ours, theirs); (err == nil) != c.passes {
			t.Errorf("%+v: got %v, %v", c, d, err)
		}
	}
}

func TestTargets(t *testing.T) {
	reference := result{row: row{input: rgba8().sized(10, 10)}, ours: score{time: 8 * time.Millisecond, footprint: footprint{peakBytes: 100e6}}}
	r := result{
		row:   row{input: gray8().sized(10, 10)},
		ours:  score{time: 4 * time.Millisecond, footprint: footprint{6, 50e6}},
		floor: score{time: 3 * time.Millisecond},
		peers: []score{
			{name: "(aside)", time: time.Millisecond, footprint: footprint{fileBytes: 9}},
			{name: "a slow", time: 40 * time.Millisecond, footprint: footprint{fileBytes: 9}},
			{name: "a fast", time: 10 * time.Millisecond, footprint: footprint{fileBytes: 9}},
			{name: "b", time: 6 * time.Millisecond, footprint: footprint{fileBytes: 5}},
		},
	}
	for _, c := range []struct {
		target target
		want   string
	}{
		{faster(2, "a"), "2x a: met (2.50x)"},
		{faster(2, "b"), "2x b: **missed** (1.50x)"},
		{twiceOrNearCopy("b"), "2x b or 1.5x a copy: met (1.50x, 1.33x)"},
		{faster(2, "c"), "2x c: **missed** (no peer)"},
		{fasterThanAll(2), "2x every peer: **missed** (1.50x)"},
		{nearBest(1.15), "1.15x the best: met (0.67x b)"},
		{nearBest(0.5), "0.5x the best: **missed** (0.67x b)"},
		{nearCopy(1.3), "1.3x a copy: **missed** (1.333x)"},
		{nearCopy(1.4), "1.4x a copy: met (1.333x)"},
		{inProportion(reference.row), "in proportion: **missed** (pixels 0.25x, time 0.50x, peak 0.50x)"},
		{atMost(5), "5 ms: met (4.00)"},
		{atMost(3), "3 ms: **missed** (4.00)"},
		{perByte(1.5, reference.row), "1.5x RGBA8's time per byte: **missed** (2.00x)"},
		{perByte(3, row{input: rgb8()}), "3x RGB8's time per byte: that row was not run"},
		{noLargerFile(), "file no larger: **missed** (1.20x)"},
		{memoryUnder(100), "under 100 MB: met (50)"},
	} {
		if got := c.target(r, []result{reference}); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestTurnsAlternateUntilPatienceRunsOut(t *testing.T) {
	var order string
	scripted := func(name string, times ...time.Duration) *runner {
		return &runner{median: func(time.Duration) (time.Duration, error) {
			order += name
			return times[strings.Count(order, name)-1], nil
		}}
	}
	got, err := suite{turn: 10, patience: 100}.takeTurns(t.Context(), []*runner{scripted("a", 5, 1, 9, 3, 2), scripted("b", 70, 60)})
	if err != nil || order != "ababaaa" || !slices.Equal(got, []time.Duration{3, 60}) {
		t.Errorf("got %v in order %s, %v", got, order, err)
	}
}

// runRows runs rows on the CPU with no repeats to speak of.
func runRows(ctx context.Context, python string, rows ...row) (string, error) {
	var table strings.Builder
	err := suite{open: openCPU, turn: 1, patience: 1, rows: rows}.run(ctx, &table, options{threads: 2, python: python, photo: "../samples/dusk.png"})
	return table.String(), err
}

func TestPeerWithAnotherSigmaFailsTheRun(t *testing.T) {
	in := rgba8().sized(128, 128)
	if _, err := runRows(t.Context(), "", hostRow(blur(3), in, []entrant{imagingBlur(3)})); err != nil {
		t.Error(err)
	}
	table, err := runRows(t.Context(), "", hostRow(blur(3), in, []entrant{imagingBlur(3.6)}))
	if err == nil || !strings.Contains(table, "disagrees") {
		t.Errorf("got %v and\n%s", err, table)
	}
}

func TestAutoIsToldFromItsPeersByItsGraph(t *testing.T) {
	r := families()[0].row(onHost, gray8().sized(64, 64), 3)
	if table, err := runRows(t.Context(), "", r); err != nil || !strings.Contains(table, "the same graph as direct") {
		t.Errorf("got %v and\n%s", err, table)
	}
	r.peers = []entrant{onHost("other", tolerance{worst: 255, mean: 255}, parsed("invert"))}
	if table, err := runRows(t.Context(), "", r); err != nil || strings.Contains(table, "the same graph") {
		t.Errorf("got %v and\n%s", err, table)
	}
}

func TestFailuresFailTheRunButStopNoOtherRow(t *testing.T) {
	in := rgba8().sized(64, 64)
	table, err := runRows(t.Context(), "no-such-python", hostRow("no-such-filter", in, nil), cpuBlur(in, 1, faster(2, "OpenCV")).against(imagingBlur(1)))
	if err == nil || !strings.Contains(err.Error(), "-python") || !strings.Contains(err.Error(), "no-such-filter") {
		t.Errorf("got %v", err)
	}
	for _, want := range []string{"64x64 | **failed**", "OpenCV GaussianBlur **failed**", "| imaging ", "no peer"} {
		if !strings.Contains(table, want) {
			t.Errorf("no %q in\n%s", want, table)
		}
	}
}

func TestMinPlusRowsAgreeAndTakeTheMethodsTheyAreFor(t *testing.T) {
	for name, want := range map[string]struct {
		allPairs int
		in       string
	}{
		"no shape, float64": {2, "float64"}, "29 bits": {2, "int32"}, "60 bits": {2, "int64"}, "two bursty": {1, ""}, "trace and": {0, ""},
	} {
		rows := selectRows(cpuMinPlusSuite().rows, options{rows: regexp.MustCompile(name)})
		for i := range rows {
			rows[i].input.Width = 3000
		}
		table, err := runRows(t.Context(), "", rows...)
		if err != nil || !strings.Contains(table, "equal") || strings.Count(table, "all pairs in "+want.in) != want.allPairs {
			t.Errorf("%s: got %v and\n%s", name, err, table)
		}
	}
}

func TestBatchChecksEveryOutputAndSkipsLibvips(t *testing.T) {
	python := os.Getenv("GPUIMG_PYTHON")
	if python == "" {
		t.Skip("GPUIMG_PYTHON is not set")
	}
	r := batchSuite().rows[0]
	r.input, r.ours, r.peers = r.input.sized(1600, 1000), r.peers[2], []entrant{r.peers[0], r.peers[3]}
	r.input.files = 8
	if table, err := runRows(t.Context(), python, r); err != nil || !strings.Contains(table, "vips xargs skipped") || !strings.Contains(table, "0.00 / 0.00") {
		t.Errorf("got %v and\n%s", err, table)
	}
	r.peers = []entrant{onFolder("idle", tolerance{}, timed(func(options, string, string) []string { return []string{"true"} }))}
	if _, err := runRows(t.Context(), python, r); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a peer that wrote nothing gave %v", err)
	}
}

func TestBitsTellApartIntegersThatRoundAlike(t *testing.T) {
	if _, err := exact().check(bitsOf([]int64{1 << 59}), bitsOf([]int64{1<<59 + 1})); err == nil {
		t.Error("they passed as equal")
	}
}

func TestCPUPeersAgree(t *testing.T) {
	python := os.Getenv("GPUIMG_PYTHON")
	if python == "" {
		t.Skip("GPUIMG_PYTHON is not set")
	}
	rows := selectRows(cpuRows(), options{rows: regexp.MustCompile("sigma=[23],|^(convolve|edges|sharpen|lens|motion|gray)"), size: image.Pt(331, 297)})
	sums := selectRows(cpuSumRows(), options{rows: regexp.MustCompile("^(table|column|box|distance|squared|threshold|guided)"), size: image.Pt(331, 297)})
	large := selectRows(cpuFourierSuite().rows, options{rows: regexp.MustCompile("63x|fft|frequency|deblur"), size: image.Pt(331, 297)})
	order := selectRows(cpuOrderSuite().rows, options{rows: regexp.MustCompile(""), size: image.Pt(131, 117)})
	table, err := runRows(t.Context(), python, slices.Concat(rows, sums, large, order)...)
	if err != nil || !strings.Contains(table, "OpenCV") {
		t.Errorf("got %v and\n%s", err, table)
	}
}
