package cpu

import (
	"slices"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu/simd"
	"github.com/gpuimg/gpuimg/raster"
)

// box runs [kernels.Window]. A row comes from exact sums if those fit in 32 bits
// and need no weighting by alpha, and otherwise from float32 sums that never subtract.
type box struct {
	frame
	exact    bool
	blocking blocking
	combs    []comb
	// weights are 1 and a pixel's share of the window.
	weights []float32
}

func newBox(routines *simd.Set, op kernels.Window, in raster.Format) primitive {
	p := &box{frame: newFrame(newSource(routines, op.Ends, in, op.Border), op.RadiusX, op.RadiusY)}
	p.exact = !in.Sample.IsFloat() && p.fits(1) && (!op.Weigh || op.Unweigh && in.Sample == raster.Uint8)
	if op.RadiusX+op.RadiusY <= p.directReach() {
		return newSeparable(routines, kernels.Separable{X: equalTaps(op.RadiusX), Y: equalTaps(op.RadiusY), Border: op.Border, Ends: op.Ends}, in)
	}
	p.blocking, p.combs, p.weights = newBlocking(p.y.side()), combsFor(p.x.side()), []float32{1, float32(1 / float64(p.area))}
	return p
}

// directReach returns the sum of the radii up to which a [separable] is quicker.
func (p *box) directReach() int {
	return 4
}

func equalTaps(radius int) kernels.Taps {
	return slices.Repeat(kernels.Taps{1 / float64(2*radius+1)}, 2*radius+1)
}

func (p *box) shape() shape {
	if p.exact {
		return p.shaped(4096, 10)
	}
	return p.shaped(2048, 24)
}

func (p *box) scratchBytes(out rect) int64 {
	if p.exact && p.weigh.Channels == 0 {
		return p.tileBytes(out, exactLines)
	}
	columns := min(out.x.Len()+2*p.x.radius, 2*p.format.Width)
	if p.border != kernels.Wrap {
		columns = min(columns, p.format.Width)
	}
	return p.tileBytes(out, 2*exactLines) + floatBytes(p.blocking.lines()+1, columns*p.format.Channels)
}

func (p *box) run(s *scratch, dst view, src []view) error {
	t, row := p.newTile(s, &dst, &src[0]), s.table(1)
	var (
		rolled  rolling[uint32]
		opacity opacity
		down    blockSums
		along   rowSums
	)
	for i := range dst.y.Len() {
		out := dst.row(dst.y.Lo+i, dst.x)
		if p.exact && (p.weigh.Channels == 0 || opacity.covers(&p.source, &t.line, t.rows, span{Lo: i, Hi: i + p.y.side()})) {
			if rolled.sums == nil {
				rolled = newRolling[uint32](&t, 1)
			}
			if err := rolled.moveTo(&t, i); err != nil {
				return err
			}
			row[0] = rolled.glide(&t, (*simd.Set).GlideFloats, p.format.Channels)
			p.Store(out, row, p.weights[1:], p.out, simd.Alpha{})
			continue
		}
		if along.line == nil {
			down, along = newBlockSums(&t, &p.blocking, p.weights, dst.y.Lo), newRowSums(&t, p.combs)
			if err := down.sumRepeats(&t); err != nil {
				return err
			}
		}
		if err := down.sumInto(&t, along.line, i); err != nil {
			return err
		}
		along.store(&t, out)
	}
	return nil
}
