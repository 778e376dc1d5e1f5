package cuda

import (
	"unsafe"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// The codes that src/formula.cu adds to those that combine two values.
const (
	load  = kernels.PushNumber
	merge = kernels.Atan2 + 1
)

// operand is the twin of Operand in src/formula.cu.
type operand uint8

const (
	fromNumber operand = iota
	fromSample
	fromChannel
	fromScalarSample
	fromScalarChannel
	fromSaved
)

// step is the twin of Step in src/formula.cu.
type step struct {
	code           kernels.Code
	operand        operand
	input, channel uint8
	slot           int32
	number         float32
}

// formulaParams is the twin of Formula in src/formula.cu.
type formulaParams struct {
	count int32
	steps [2*kernels.MaxInstructions + 1]step
}

func formulaPass(op kernels.Formula, inputs []raster.Format, out raster.Format) pass {
	const threads, rows = 128, 4
	e := op.Colour
	if op.Alpha != nil {
		e = e.With(merge, op.Alpha)
	}
	params, slots := new(formulaParams), int32(0)
	for i, depth := 0, int32(0); i < len(e); i++ {
		var s step
		if e[i].Code > kernels.PushChannel {
			depth--
			s = step{code: e[i].Code, operand: fromSaved, slot: depth - 1}
		} else if s = pushStep(e[i], inputs[e[i].Input], out, i >= len(op.Colour)); i+1 < len(e) && e[i+1].Code > kernels.PushChannel {
			// A value that is combined at once never waits on the stack.
			i++
			s.code = e[i].Code
		} else {
			s.slot, slots = depth-1, max(slots, depth)
			depth++
		}
		params.steps[params.count] = s
		params.count++
	}
	return pass{
		format: out, reads: op.Reads, kernel: "formula_run", params: unsafe.Pointer(params),
		threads: threads, shared: int(slots) * rows * threads * 16, width: 4 * threads, height: rows, bySample: true,
	}
}

// pushStep returns the step that loads what push does, for the alpha of out or for its colour.
func pushStep(push kernels.Instruction, in, out raster.Format, forAlpha bool) step {
	s := step{code: load, operand: fromChannel, input: push.Input, channel: push.Channel, number: push.Value}
	// The channel that is being computed moves in whole words.
	own := push.Code == kernels.PushSample || in.Channels == out.Channels && int(push.Channel) == out.Channels-1 && (forAlpha || out.Channels == 1)
	scalar := in.Pixels() < out.Pixels()
	switch {
	case push.Code == kernels.PushNumber:
		s.operand = fromNumber
	case scalar && own:
		s.operand = fromScalarSample
	case scalar:
		s.operand = fromScalarChannel
	case own:
		s.operand = fromSample
	}
	return s
}
