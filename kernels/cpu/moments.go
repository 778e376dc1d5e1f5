package cpu

import (
	"unsafe"

	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// moments runs [kernels.Moments] on exact sums of the samples and of their squares.
type moments[C simd.Counter] struct{ frame }

func newMoments(routines *simd.Set, op kernels.Moments, in raster.Format) primitive {
	f := newFrame(newSource(routines, kernels.Ends{}, in, op.Border), op.Radius, op.Radius)
	if f.fits(2) {
		return &moments[uint32]{f}
	}
	return &moments[uint64]{f}
}

func (p *moments[C]) shape() shape { return p.shaped(4096, 16) }

func (p *moments[C]) scratchBytes(out rect) int64 {
	return p.tileBytes(out, exactLines*int(unsafe.Sizeof(C(0)))/2)
}

func (p *moments[C]) run(s *scratch, dst view, src []view) error {
	t := p.newTile(s, &dst, &src[0])
	powers := [...]rolling[C]{newRolling[C](&t, 1), newRolling[C](&t, 2)}
	size := powers[0].kind.Size
	for i := range dst.y.Len() {
		out := dst.row(dst.y.Lo+i, dst.x)
		var sums [len(powers)][]byte
		for k := range powers {
			if err := powers[k].moveTo(&t, i); err != nil {
				return err
			}
			sums[k] = powers[k].glide(&t, (*simd.Set).Glide, size, out)
		}
		p.Deviate(raster.Cast[float32](out), sums[0], sums[1], p.area, size)
	}
	return nil
}
