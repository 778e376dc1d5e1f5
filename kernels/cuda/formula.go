package cuda

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// The codes that src/code.cuh adds to those that combine two values.
const (
	load  kernels.Code = 0
	save  kernels.Code = 1
	merge              = kernels.Atan2 + 1
)

// operand is the twin of Operand in src/code.cuh.
type operand uint8

const (
	fromNumber operand = iota
	fromSample
	fromChannel
	fromScalarSample
	fromScalarChannel
	fromSaved
)

// step is the twin of Step in src/code.cuh.
type step struct {
	code           kernels.Code
	operand        operand
	input, place   uint8
	number, factor float32
}

// formulaParams is the twin of Formula in src/code.cuh.
type formulaParams struct {
	count, inputs int32
	steps         [5 * kernels.MaxInstructions]step
}

func formulaParamsOf(steps []step, inputs []raster.Format) *formulaParams {
	params := &formulaParams{count: int32(len(steps)), inputs: int32(len(inputs))}
	copy(params.steps[:], steps)
	return params
}

func formulaPass(op kernels.Formula, inputs []raster.Format, out raster.Format) pass {
	if tone, ok := tonePass(op, inputs, out); ok {
		return tone
	}
	const threads, rows = 128, 4
	steps := stepsOf(op, inputs, out)
	widest := slices.MaxFunc(inputs, func(a, b raster.Format) int { return cmp.Compare(a.RowBytes(), b.RowBytes()) })
	params, slots := formulaParamsOf(steps, inputs), 0
	for _, s := range steps {
		if s.code == save {
			slots = max(slots, int(s.place)+1)
		}
	}
	return pass{
		format: out, reads: op.Reads, kernel: "formula_run", params: unsafe.Pointer(params),
		threads: threads, shared: slots * rows * threads * 16, width: 4 * threads, height: rows, bySample: true,
		// Blocks prefetch their tiles, which must all fit in the cache.
		maxHeight: 16 / widest.Sample.Size(),
	}
}

// stepsOf turns a formula's stack code into steps on an accumulator.
func stepsOf(op kernels.Formula, inputs []raster.Format, out raster.Format) []step {
	e := op.Color
	if op.Alpha != nil {
		e = e.With(merge, op.Alpha)
	}
	// Each value on the stack is the steps that leave it in the accumulator.
	var values [][]step
	for i, next := range e {
		if n := len(values); next.Code > kernels.PushChannel {
			values = append(values[:n-2], combine(next.Code, values[n-2], values[n-1], uint8(n-2)))
		} else {
			values = append(values, []step{pushStep(next, inputs[next.Input], out, i >= len(op.Color))})
		}
	}
	return values[0]
}

// combine returns the steps of a and b joined by code. They may use slots from that one on.
func combine(code kernels.Code, a, b []step, slot uint8) []step {
	commutes := code == kernels.Plus || code == kernels.Times
	if commutes && len(a) == 1 && len(b) > 1 {
		a, b = b, a
	}
	saved := func(code kernels.Code, slot uint8) []step {
		return []step{{code: code, operand: fromSaved, place: slot, factor: 1}}
	}
	// A step takes a single operand directly, and Load and Plus also its factor.
	switch last := b[0]; {
	case len(a) == 1 && len(b) == 1 && code == kernels.Times && last.operand == fromNumber && a[0].factor == 1 && last.factor == 1:
		a[0].factor = last.number
		return a
	case len(b) == 1 && (last.factor == 1 || code == kernels.Plus):
		last.code = code
		return append(a, last)
	case commutes:
		return slices.Concat(a, saved(save, slot), b, saved(code, slot))
	}
	return slices.Concat(a, saved(save, slot), b, saved(save, slot+1), saved(load, slot), saved(code, slot+1))
}

// pushStep returns the step that loads what push does, for the alpha of out or for its colour.
func pushStep(push kernels.Instruction, in, out raster.Format, forAlpha bool) step {
	s := step{code: load, operand: fromChannel, input: push.Input, place: push.Channel, number: push.Value, factor: 1}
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
