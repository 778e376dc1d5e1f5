package cpu

import "github.com/gpuimg/gpuimg/raster"

// given runs [kernels.Given]. Other stages read the image where it is, so this copies it only to be the output.
type given struct{ image *raster.Image }

func (given) reads(rect) rect { return rect{} }

func (given) shape() shape {
	return shape{samples: widestTile, rows: 16, fewestRows: 1, cost: 2, alone: true}
}

func (given) scratchBytes(rect) int64 { return 0 }

func (p given) run(_ *scratch, dst view, _ []view) error {
	src := viewOf(p.image, 0)
	for y := dst.y.Lo; y < dst.y.Hi; y++ {
		copy(dst.row(y, dst.x), src.row(y, dst.x))
	}
	return nil
}

// inPlace returns the image that a pass need not compute, or nil.
func (p *program) inPlace(pass *pass) *raster.Image {
	if g, ok := pass.last().primitive.(given); ok && pass.last().index < len(p.stages) {
		return g.image
	}
	return nil
}
