package cpu

import (
	"fmt"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu/simd"
	"github.com/gpuimg/gpuimg/raster"
)

// primitive computes any rectangle of a node's result.
type primitive interface {
	// reads returns the part of the input that a part of the result depends on.
	reads(out rect) rect
	// run fills dst from src, which holds at least what that reads. A row's bytes
	// may depend on which columns the two hold, but not on which rows.
	run(s *scratch, dst, src view)
	// shape says how the primitive likes its work to be cut.
	shape() shape
	// scratchBytes estimates what run takes from its scratch for a part of the result.
	scratchBytes(out rect) int64
}

// shape is what the planner knows of a primitive.
type shape struct {
	// samples is the best width of a tile, on the wider of its input and result.
	samples int
	// rows is the best height of a tile, and fewestRows the least that is worth
	// cutting it to so that more threads have work.
	rows, fewestRows int
	// halo is how much the input of neighbouring tiles overlaps, in pixels of the
	// result. One that wraps round has the whole image.
	halo int
	// cost is the rough time per sample of the larger of input and result, in
	// float32 multiply-adds.
	cost int
}

// stage is a primitive with the formats on both sides of it.
type stage struct {
	primitive
	in, out raster.Format
}

func newStage(routines *simd.Set, op kernels.Op, in, out raster.Format) (stage, error) {
	switch op := op.(type) {
	case kernels.Convert:
		return stage{newConvert(routines, op, in), in, out}, nil
	case kernels.Separable:
		return stage{newSeparable(routines, op, in), in, out}, nil
	case kernels.Banded:
		return stage{newBanded(routines, op, in), in, out}, nil
	}
	return stage{}, fmt.Errorf("%w: the CPU cannot run %v", fault.ErrUnsupported, op)
}

// ends is [kernels.Ends] as the row routines take it.
type ends struct {
	*simd.Set
	in, out        raster.Sample
	weigh, unweigh simd.Alpha
}

func newEnds(routines *simd.Set, e kernels.Ends, in raster.Format) ends {
	result := ends{Set: routines, in: in.Sample, out: e.Out}
	if e.Weigh {
		result.weigh = simd.Alpha{Channels: in.Channels, Floor: kernels.AlphaFloor}
	}
	if e.Unweigh {
		result.unweigh = simd.Alpha{Channels: in.Channels, Floor: 2 * kernels.AlphaFloor}
	}
	return result
}

// load sums weighted rows of the input, from sample at on.
func (e *ends) load(dst []float32, rows [][]byte, weights []float32, at int) {
	e.Load(dst, rows, weights, at, e.in, e.weigh)
}

// store sums weighted float32 rows into a row of the result.
func (e *ends) store(dst []byte, rows [][]byte, weights []float32) {
	e.Store(dst, rows, weights, e.out, e.unweigh)
}

// identity is the weights that make a sum of one row a conversion.
var identity = []float32{1}
