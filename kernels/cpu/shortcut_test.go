package cpu_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/raster"
)

// watched keeps the primitives of the last program that it compiled.
type watched struct {
	kernels.Device
	primitives []string
}

func (w *watched) Compile(g *kernels.Graph) (kernels.Program, error) {
	p, err := w.Device.Compile(g)
	if err == nil {
		w.primitives = cpu.Primitives(p)
	}
	return p, err
}

// The folds match exact expressions, so a filter that rewords one would lose only speed, which no other test sees.
func TestFiltersTakeTheirShortcuts(t *testing.T) {
	if !simd.For(0).Fuses() {
		t.Skip("this tier has no fused routines")
	}
	for _, c := range []struct{ chain, has, lacks string }{
		{"fill", "paint", "formula"},
		{"normalize", "linear", "formula"},
		{"normalize", "extremes", "tallies"},
		{"threshold method=fixed", "shortcut", "formula"},
		{"sharpen", "separable", "shortcut"},
		{"sharpen", "separable", "formula"},
		{"spectrum", "unfolding", "banded"},
	} {
		chain, err := filter.Parse(c.chain)
		testkit.OK(t, err)
		for _, sample := range []raster.Sample{raster.Uint8, raster.Uint16, raster.Float32} {
			dev := &watched{Device: cpu.New(cpu.Options{})}
			_, err := filter.Compile(dev, raster.Format{Width: 256, Height: 128, Channels: 1, Sample: sample}, chain)
			testkit.OK(t, err)
			runs := func(name string) bool {
				return slices.ContainsFunc(dev.primitives, func(p string) bool { return strings.HasSuffix(p, "."+name) })
			}
			if !runs(c.has) || runs(c.lacks) {
				t.Errorf("%s of %v runs %v, want a %s and no %s", c.chain, sample, dev.primitives, c.has, c.lacks)
			}
		}
	}
}
