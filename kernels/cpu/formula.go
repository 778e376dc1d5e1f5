package cpu

import (
	"slices"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu/simd"
	"github.com/gpuimg/gpuimg/raster"
)

// formulaSamples is the length of the pieces that go through all steps in the first-level cache.
const formulaSamples = 768

// formula runs [kernels.Formula] as a list of steps from registers to registers,
// each of which holds a piece of a float32 row.
type formula struct {
	*simd.Set
	op     kernels.Formula
	inputs []raster.Format
	// constants are filled once for a tile, and steps run for each piece.
	constants, steps []formulaStep
	// free is the registers whose value has been used.
	free      []int
	registers int
	// loaded is the register that holds the samples of each input.
	loaded map[uint8]int
	result int
}

// formulaStep sets register to, for a piece of so many values a pixel.
type formulaStep struct {
	kernels.Instruction
	to, a, b, width int
}

// These extend [kernels.Code].
const (
	// repeatValue gives all channels the one value that a pixel has in a.
	repeatValue = kernels.Atan2 + 1 + iota
	// joinAlpha takes colour from a and alpha from b.
	joinAlpha
)

func newFormula(routines *simd.Set, op kernels.Formula, inputs []raster.Format) *formula {
	p := &formula{Set: routines, op: op, inputs: inputs, loaded: map[uint8]int{}}
	p.result = p.compile(op.Colour)
	if op.Alpha != nil {
		alpha := slices.Clone(op.Alpha)
		for i, in := range alpha {
			if in.Code == kernels.PushChannel && inputs[in.Input].Channels == op.Channels && int(in.Channel) == op.Channels-1 {
				alpha[i].Code = kernels.PushSample
			}
		}
		p.result = p.apply(joinAlpha, op.Channels, p.result, p.compile(alpha))
	}
	return p
}

// compile adds the steps of e, and returns the register of its result. An
// expression that is the same in every channel is computed once for each pixel.
func (p *formula) compile(e kernels.Expr) int {
	width := 1
	if slices.ContainsFunc(e, func(in kernels.Instruction) bool { return in.Code == kernels.PushSample }) {
		width = p.op.Channels
	}
	var stack []int
	for _, in := range e {
		if n := len(stack); in.Code >= kernels.Plus {
			stack = append(stack[:n-2], p.apply(in.Code, width, stack[n-2], stack[n-1]))
		} else {
			stack = append(stack, p.push(in, width))
		}
	}
	return p.widen(stack[0], width, p.op.Channels)
}

func (p *formula) push(in kernels.Instruction, width int) int {
	if in.Code == kernels.PushNumber || p.inputs[in.Input].Pixels() < p.inputs[0].Pixels() {
		p.constants = append(p.constants, formulaStep{Instruction: in, to: p.newRegister(), width: width})
		return p.registers - 1
	}
	if in.Code == kernels.PushChannel && p.inputs[in.Input].Channels > 1 {
		return p.widen(p.add(formulaStep{Instruction: in, width: 1}), 1, width)
	}
	channels := p.inputs[in.Input].Channels
	if _, ok := p.loaded[in.Input]; !ok {
		in.Code, p.loaded[in.Input] = kernels.PushSample, p.newRegister()
		p.steps = append(p.steps, formulaStep{Instruction: in, to: p.loaded[in.Input], width: channels})
	}
	return p.widen(p.loaded[in.Input], channels, width)
}

func (p *formula) widen(register, from, to int) int {
	if from == to {
		return register
	}
	return p.apply(repeatValue, to, register, register)
}

func (p *formula) newRegister() int {
	p.registers++
	return p.registers - 1
}

// add appends a step whose result is used once, and returns its register.
func (p *formula) add(step formulaStep) int {
	if n := len(p.free); n > 0 {
		step.to, p.free = p.free[n-1], p.free[:n-1]
	} else {
		step.to = p.newRegister()
	}
	p.steps = append(p.steps, step)
	return step.to
}

func (p *formula) apply(code kernels.Code, width, a, b int) int {
	to := p.add(formulaStep{kernels.Instruction{Code: code}, 0, a, b, width})
	for _, operand := range slices.Compact([]int{a, b}) {
		if slices.ContainsFunc(p.steps, func(s formulaStep) bool { return s.to == operand && s.Code != kernels.PushSample }) {
			p.free = append(p.free, operand)
		}
	}
	return to
}

func (p *formula) reads(out rect) rect { return out }

func (p *formula) shape() shape {
	return shape{samples: widestTile, rows: 16, fewestRows: 1, cost: 4 + 3*len(p.steps)}
}

func (p *formula) scratchBytes(rect) int64 { return floatBytes(p.registers, formulaSamples) }

func (p *formula) run(s *scratch, dst view, src []view) error {
	registers, row := s.table(p.registers), s.table(1)
	pixels := min(formulaSamples/p.op.Channels, dst.x.Len())
	for i := range registers {
		registers[i] = take[byte](s, 4*pixels*p.op.Channels)
	}
	for _, step := range p.constants {
		fillConstant(raster.Cast[float32](registers[step.to]), step, src)
	}
	for y := dst.y.Lo; y < dst.y.Hi; y++ {
		for i := range ceilDiv(dst.x.Len(), pixels) {
			x := part(dst.x, i, pixels)
			for k := range p.steps {
				step := &p.steps[k]
				if step.Code < kernels.Plus {
					row[0] = src[step.Input].row(y, x)
				}
				p.do(step, registers, row, x.Len())
			}
			p.Store(dst.row(y, x), registers[p.result:], identity, p.op.Out, simd.Alpha{})
		}
	}
	return nil
}

func fillConstant(dst []float32, step formulaStep, src []view) {
	scalar := raster.Cast[float32](src[step.Input].pix)
	switch step.Code {
	case kernels.PushNumber:
		dst[0], step.width = step.Value, 1
	case kernels.PushChannel:
		dst[0], step.width = scalar[step.Channel], 1
	default:
		copy(dst, scalar[:step.width])
	}
	for n := step.width; n < len(dst); n *= 2 {
		copy(dst[n:], dst[:n])
	}
}

// do runs a step on that many pixels. One that reads an input finds them in the one row of a table.
func (p *formula) do(step *formulaStep, registers, row [][]byte, pixels int) {
	to := raster.Cast[float32](registers[step.to])[:pixels*step.width]
	a, b := raster.Cast[float32](registers[step.a]), raster.Cast[float32](registers[step.b])
	switch in := &p.inputs[step.Input]; step.Code {
	case kernels.PushSample:
		p.Load(to, row, identity, 0, in.Sample, simd.Alpha{})
	case kernels.PushChannel:
		p.Pick(to, row[0], int(step.Channel), in.Channels, in.Sample)
	case repeatValue:
		p.Repeat(to, a[:pixels], step.width)
	case joinAlpha:
		p.WithAlpha(to, a, b, step.width)
	default:
		p.Combine(to, a, b, step.Code)
	}
}
