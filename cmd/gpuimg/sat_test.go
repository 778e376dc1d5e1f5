package main

import (
	"encoding/json"
	"image"
	"math"
	"strings"
	"testing"

	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/slow"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/gpuimg/gpuimg/sat"
)

func TestSatPrintsFigures(t *testing.T) {
	inFolder(t)
	// Tall enough for several bands.
	m := testkit.Scene(testkit.Rand(2), raster.Format{Width: 300, Height: 2000, Channels: 2, Sample: raster.Uint16, Alpha: raster.Straight})
	testkit.WriteFile(t, "tall.png", m)
	table, err := sat.New(t.Context(), cpu.New(cpu.Options{}), m)
	testkit.OK(t, err)
	var got figures
	testkit.OK(t, json.Unmarshal([]byte(succeed(t, "sat --json --rect 5,400,100,1500 --rect 299,0,1,1 tall.png").stdout), &got))
	regions := []region{got.Rects[0], got.Rects[1], got.region}
	for i, r := range []image.Rectangle{image.Rect(5, 400, 105, 1900), image.Rect(299, 0, 300, 1), m.Bounds()} {
		for c, sum := range table.Sum(r) {
			if g := regions[i]; float64(g.Sum[c]) != sum || float64(g.Mean[c]) != table.Mean(r)[c] || math.Abs(float64(g.Deviation[c])-math.Sqrt(table.Variance(r)[c])) > 1e-8 {
				t.Errorf("%v: got %+v", r, g)
			}
		}
	}

	testkit.WriteFile(t, "data.npy", testkit.Draw(raster.Format{Width: 3, Height: 1, Channels: 1, Sample: raster.Float32}, func(x, _, _ int) float64 { return []float64{1, 2, math.NaN()}[x] }))
	if got := strings.Join(strings.Fields(succeed(t, "sat --rect 0,0,2,1 data.npy").stdout), " "); got != "rect channel sum mean deviation 0,0,2,1 0 3 1.5 0.5" {
		t.Errorf("printed %q", got)
	}
	if got := succeed(t, "sat --json data.npy").stdout; !strings.Contains(got, `"sum":[null]`) {
		t.Errorf("printed %q", got)
	}
}

func TestAnOutlierDoesNotSwayOtherRectangles(t *testing.T) {
	inFolder(t)
	for sample, outlier := range map[raster.Sample]float64{raster.Float32: 1e12, raster.Int64: 1 << 50} {
		m := testkit.Draw(raster.Format{Width: 40, Height: 40, Channels: 1, Sample: sample}, func(x, _, _ int) float64 { return float64(x % 2) })
		m.Store([]float64{outlier}, 0, 0)
		testkit.WriteFile(t, "data.npy", m)
		var got figures
		testkit.OK(t, json.Unmarshal([]byte(succeed(t, "sat --json --rect 30,30,4,4 data.npy").stdout), &got))
		if r := got.Rects[0]; r.Sum[0] != 8 || r.Deviation[0] != 0.5 || float64(got.Sum[0]) != slow.Values(slow.Float64(m))[0]+800 {
			t.Errorf("%v: got %+v", sample, got)
		}
	}
}

func TestSatWritesTables(t *testing.T) {
	m := inFolder(t)
	for flags, op := range map[string]sat.Sums{"": {}, "--squared": {Squared: true}, "--tilted": {Tilted: true}} {
		if r := succeed(t, "sat in.png table.npy "+flags); r.stdout != "" {
			t.Errorf("printed %q", r.stdout)
		}
		got := testkit.ReadFile(t, "table.npy")
		if err := testkit.Near(got, slow.Apply(op, m), testkit.Bound{}); err != nil || got.Sample != raster.Uint64 {
			t.Errorf("%q gave %v: %v", flags, got.Sample, err)
		}
	}
	succeed(t, "sat in.png table.png")
	if p := testkit.ReadFile(t, "table.png"); p.Width != m.Width+1 || p.Pix[0] != 0 || max(p.Pix[len(p.Pix)-1], p.Pix[len(p.Pix)-2], p.Pix[len(p.Pix)-3]) != 255 {
		t.Errorf("the picture is %v, and does not go from black to white", p.Format)
	}
	if r := succeed(t, "bench --json sat in.png"); !strings.Contains(r.stdout, "resident_ms") {
		t.Errorf("printed %q", r.stdout)
	}
}

func TestBenchTimesTheTableOfAnyInteger(t *testing.T) {
	inFolder(t)
	for _, sample := range []raster.Sample{raster.Int16, raster.Uint64} {
		m := testkit.Draw(raster.Format{Width: 9, Height: 7, Channels: 1, Sample: sample}, func(x, y, _ int) float64 { return float64(x * y) })
		testkit.WriteFile(t, "data.npy", m)
		var r benchResult
		testkit.OK(t, json.Unmarshal([]byte(succeed(t, "bench --json sat data.npy").stdout), &r))
		if r.Input != m.String() || r.ResidentMS <= 0 {
			t.Errorf("%v: got %+v", sample, r)
		}
	}
}

func TestSatRefusals(t *testing.T) {
	m := inFolder(t)
	testkit.WriteFile(t, "other.png", m)
	testkit.WriteFile(t, "other.npy", m)
	for _, out := range []string{"other.png", "other.npy", "in.png"} {
		refuse(t, exitFailed, "--force", "sat", "in.png", out)
	}
	for line, want := range map[string]string{
		"sat --rect 80,0,11,5 in.png new.npy": "90x150", "sat --rect 1,2,3 in.png": "x,y,w,h", "sat --rect 1,2,0,3 in.png": "at least 1",
		"sat --tilted in.png": "OUT", "sat": "needs IN", "sat in.png other.png other.npy": "not 3",
	} {
		refuse(t, exitBadUsage, want, strings.Fields(line)...)
	}
	refuse(t, exitFailed, "--max-memory", "sat", "--max-memory", "100kB", "in.png", "new.npy")
	succeed(t, "sat in.png table.npy")
	refuse(t, exitFailed, "--force", "sat", "table.npy", "table.npy")
	succeed(t, "sat --force in.png other.png")
}

func TestDistancesKeepTheirType(t *testing.T) {
	m := inFolder(t)
	for flags, d := range map[string]filter.Distance{"": {}, "--squared": {Squared: true}, "--nearest": {Nearest: true}, "--squared --spacing 1,2.5": {Squared: true, SpacingX: 1, SpacingY: 2.5}} {
		d.To = filter.ToNonZero
		succeed(t, "distance --to nonzero in.png d.npy "+flags)
		expectFile(t, "d.npy", filtered(t, m, d))
		if r := succeed(t, "distance --to nonzero in.png d.png "+flags); r.stderr != "" {
			t.Errorf("printed %q", r.stderr)
		}
		expectFile(t, "d.png", filtered(t, m, d, filter.Depth{Sample: raster.Uint8}))
	}
	for line, want := range map[string]string{
		"distance --squared --signed": "one of", "distance --nearest --metric manhattan": "euclidean", "distance --spacing 1,0": "spacing",
		"threshold --value 3": "fixed", "box --radius 1.5": "whole number", "sdf --from alpha": "alpha",
	} {
		refuse(t, exitBadUsage, want, strings.Fields(line+" in.png new.png")...)
	}
}
