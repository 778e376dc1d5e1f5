package filter

import (
	"cmp"
	"slices"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/gpuimg/gpuimg/sparse"
)

// Pixelate replaces each square block with its mean, weighting colour by alpha. Blocks
// start at the image's top left corner. Text can be recovered from them: hide it with [Fill].
//
//	filter.Pixelate{Size: 24}
type Pixelate struct {
	// Size is a block's side in pixels, from 1 to 10,000. 0 means 16.
	Size int
}

const defaultBlock = 16

var pixelateEntry = declare(Pixelate{Size: defaultBlock}, Entry{
	Name:    "pixelate",
	Summary: "Replace each square block with its mean",
	Example: "--size 24",
})

func (p *Pixelate) params() []Param {
	return []Param{number("size", &p.Size, interval{1, kernels.MaxRadius}, "side of a block in pixels").orDefault(defaultBlock)}
}

func (p Pixelate) side() int { return cmp.Or(p.Size, defaultBlock) }

// Plan implements [Filter].
func (p Pixelate) Plan(in Stage) (Stage, error) {
	if err := validate(p.params()); err != nil {
		return in, err
	}
	return in.Multiply(blockMeans(p.side()), sparse.Auto), nil
}

// blockMeans is the operator of [Pixelate], for blocks of that side.
type blockMeans int

func (blockMeans) Averages() bool { return true }

func (b blockMeans) Lower(g *kernels.Graph, in kernels.Value, t sparse.Target) (kernels.Value, error) {
	shrinkX, growX := b.along(g.Format(in).Width)
	shrinkY, growY := b.along(g.Format(in).Height)
	ends := t.Ends
	ends.Out = raster.Float32
	means, err := g.Add(kernels.Banded{X: shrinkX, Y: shrinkY, Ends: ends}, in)
	if err != nil {
		return 0, err
	}
	return g.Add(kernels.Banded{X: growX, Y: growY, Ends: kernels.Ends{Out: t.Out}}, means)
}

// along returns the matrices that take a line of n samples to the means of its blocks, and back.
func (b blockMeans) along(n int) (shrink, grow *kernels.BandMatrix) {
	shrink = &kernels.BandMatrix{Cols: n}
	blocks := make([]int, 0, n)
	for first := 0; first < n; first += int(b) {
		count := min(int(b), n-first)
		blocks = append(blocks, slices.Repeat([]int{len(shrink.Rows)}, count)...)
		shrink.Rows = append(shrink.Rows, kernels.BandRow{First: int32(first), Count: int32(count), Offset: int32(first)})
		shrink.Weights = append(shrink.Weights, slices.Repeat([]float32{1 / float32(count)}, count)...)
	}
	return shrink, picking(blocks, len(shrink.Rows))
}
