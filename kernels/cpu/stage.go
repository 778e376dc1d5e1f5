package cpu

import (
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// primitive computes any rectangle of a node's result.
type primitive interface {
	// reads returns the part of the input that a part of the result depends on.
	reads(out rect) rect
	// run fills dst from the inputs, which hold at least what that reads. A row's
	// bytes may depend on which columns they hold, but not on which rows.
	run(s *scratch, dst view, src []view) error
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
	// alone asks for a pass with no other primitive, so that input and result are held for the whole band.
	alone bool
	// cell, if it is not zero, is the size of every tile, on a grid that starts at
	// the image's corner. It needs alone, and takes the place of samples and rows.
	cell image.Point
}

// serial is the shape of a primitive that makes all of its result in one call.
var serial = shape{samples: math.MaxInt32, rows: raster.MaxSide, fewestRows: raster.MaxSide, alone: true}

// stage is a primitive in its place in a program. The first of a program is its source, and has none.
type stage struct {
	primitive
	// in is the format of the first input, or of the result if there is none.
	in, out raster.Format
	inputs  []*stage
	// index is the stage's place in the program.
	index int
	// rereads makes the node's inputs come before the stage before this one, and
	// readWhole makes all of the result wanted, whichever part a user reads.
	rereads, readWhole bool
	// single says that the result is one pixel.
	pointwise, single bool
}

// lower returns the stages that compute a node. The first reads the node's
// inputs, and each of the others the stage before it.
func lower(routines *simd.Set, op kernels.Op, inputs []raster.Format, out raster.Format) ([]stage, error) {
	switch op := op.(type) {
	case kernels.Given:
		return []stage{{primitive: given{op.Image}, out: out}}, nil
	case *paint:
		return []stage{{primitive: op, out: out}}, nil
	}
	in := inputs[0]
	var p primitive
	switch op := op.(type) {
	case kernels.Convert:
		p = newConvert(routines, op, in)
	case kernels.Formula:
		p = newFormula(routines, op, inputs)
	case *linear:
		p = op
	case kernels.Separable:
		p = newRimmed(routines, op, in)
	case separableSum:
		p = newSeparablePair(routines, op, in)
	case sharpening:
		p = newSharpening(routines, op, in)
	case kernels.Window:
		p = newBox(routines, op, in)
	case kernels.Moments:
		p = newMoments(routines, op, in)
	case kernels.Histogram:
		return histogramStages(op, in, out), nil
	case kernels.Banded:
		p = newBanded(routines, op, in)
	case kernels.Affine:
		p = newAffine(routines, op, in)
	case kernels.Stencil:
		p = newStencil(routines, op, in)
	case colourStencil:
		p = newColourStencil(routines, op.Stencil, in)
	case kernels.Tiled:
		p = newTiled(routines, op, in)
	case kernels.Gradient:
		p = newGradient(routines, op, in, 0)
	case colourGradient:
		p = newGradient(routines, op.Gradient, in, in.Channels)
	case kernels.Rank:
		p = newRank(routines, op, in)
	case kernels.Ridges:
		p = newRidges(routines, op, in)
	case kernels.Fourier:
		return fourierStages(routines, op, in, out), nil
	case unfolding:
		p = op
	case kernels.SpMV:
		return spmvStages(routines, op, in, out)
	case kernels.Scan:
		return scanStages(routines, op, in, out), nil
	case kernels.Table:
		return tableStages(routines, op, in, out), nil
	case kernels.Score:
		p = newTableScore(routines, op, inputs[1])
	case imageScore:
		p = newRunningScore(routines, op.Score, inputs[1])
	case squareCarries:
		return carryStages(routines, in), nil
	case kernels.Distance:
		return distanceStages(routines, op, in, out), nil
	case kernels.MinPlus:
		return minPlusStages(routines, op, in, out), nil
	case kernels.Relief:
		p = newRelief(routines, op, in)
	case kernels.Paraboloid:
		return paraboloidStages(routines, op, in, out), nil
	case kernels.Flood:
		return floodStages(routines, in), nil
	case kernels.Flat:
		return flatStages(routines, op, in, keptBy(in, false)), nil
	case flatKeepingNaN:
		return flatStages(routines, op.Flat, in, keptBy(in, true)), nil
	case kernels.Bilateral:
		p = newBilateral(routines, op, in)
	case meanless:
		return extremeStages(routines, in, out), nil
	case kernels.Summary:
		return summaryStages(routines, in, out), nil
	default:
		return nil, fmt.Errorf("%w: the CPU cannot run %v", fault.ErrUnsupported, op)
	}
	return []stage{{primitive: p, out: out}}, nil
}

// stagesOf returns the source, and then the stages of every node that the output depends on.
func stagesOf(routines *simd.Set, g *kernels.Graph) ([]*stage, error) {
	results := make([]*stage, len(g.Nodes))
	results[kernels.Source] = &stage{out: g.Format(kernels.Source), single: g.Format(kernels.Source).Pixels() == 1}
	stages := append(make([]*stage, 0, len(g.Nodes)), results[kernels.Source])
	needed := g.Trace(nil, upTo(1))
	for v := kernels.Source + 1; v <= g.Output(); v++ {
		if needed[v].Len() == 0 {
			continue
		}
		inputs, formats := make([]*stage, len(g.Nodes[v].Inputs)), make([]raster.Format, len(g.Nodes[v].Inputs))
		for i, in := range g.Nodes[v].Inputs {
			inputs[i], formats[i] = results[in], g.Format(in)
		}
		chain, err := lower(routines, g.Nodes[v].Op, formats, g.Format(v))
		if err != nil {
			return nil, err
		}
		own := inputs
		for i := range chain {
			s := &chain[i]
			s.pointwise, s.single = isPointwise(g.Nodes[v].Op), s.out.Pixels() == 1
			if s.rereads {
				inputs = slices.Concat(own, inputs)
			}
			if s.in, s.inputs, s.index = s.out, inputs, len(stages); len(inputs) > 0 {
				s.in = inputs[0].out
			}
			stages, inputs, results[v] = append(stages, s), []*stage{s}, s
		}
	}
	shareKernels(stages)
	return stages, nil
}

// trace finds what a part of the last stage's result depends on, in the others
// and in all their inputs. It writes each at its stage's index.
func trace(parts []rect, stages []*stage, out rect) {
	for _, s := range stages {
		for _, in := range s.inputs {
			parts[in.index] = rect{}
		}
	}
	parts[stages[len(stages)-1].index] = out
	for _, s := range slices.Backward(stages) {
		read := s.reads(parts[s.index])
		for _, in := range s.inputs {
			if in.single || in.readWhole {
				parts[in.index] = whole(in.out)
			} else {
				parts[in.index] = parts[in.index].union(read.within(in.out))
			}
		}
	}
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
