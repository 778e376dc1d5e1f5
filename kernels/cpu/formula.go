package cpu

import (
	"slices"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// formulaSamples is the length of the pieces that go through all steps in the first-level cache.
const formulaSamples = 1536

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
	// direct lets the result's own memory be its register.
	direct bool
}

// formulaStep sets register to, for a piece of so many values a pixel.
type formulaStep struct {
	kernels.Instruction
	to, a, b, width int
	weights         [3]float32
}

// These extend [kernels.Code].
const (
	// repeatValue gives all channels the one value that a pixel has in a.
	repeatValue = kernels.Atan2 + 1 + iota
	// joinAlpha takes colour from a and alpha from b.
	joinAlpha
	// pairAlpha makes two channels from one value a pixel in each of a and b.
	pairAlpha
	// mixColours is a weighted sum of the first three channels of an input.
	mixColours
)

func newFormula(routines *simd.Set, op kernels.Formula, inputs []raster.Format) primitive {
	if s, ok := newShortcut(routines, op, inputs); ok {
		return s
	}
	op.Alpha = slices.Clone(op.Alpha)
	for i, in := range op.Alpha {
		if in.Code == kernels.PushChannel && inputs[in.Input].Channels == op.Channels && int(in.Channel) == op.Channels-1 {
			op.Alpha[i] = kernels.Sample(int(in.Input))[0]
		}
	}
	if s, ok := newSplice(routines, op, inputs); ok {
		return s
	}
	p := &formula{Set: routines, op: op, inputs: inputs, loaded: map[uint8]int{}}
	colour, colours := p.compile(op.Color)
	if op.Alpha == nil {
		p.result = p.widen(colour, colours, op.Channels)
	} else if alpha, alphas := p.compile(op.Alpha); op.Channels == 2 && colours == 1 && alphas == 1 {
		p.result = p.apply(pairAlpha, op.Channels, colour, alpha)
	} else {
		p.result = p.apply(joinAlpha, op.Channels, p.widen(colour, colours, op.Channels), p.widen(alpha, alphas, op.Channels))
	}
	p.direct = op.Out == raster.Float32 && p.computes(p.result)
	return p
}

// compile adds the steps of e. It returns the register of its result, and the
// values that this has for a pixel: one, if e is the same in every channel.
func (p *formula) compile(e kernels.Expr) (register, width int) {
	width = 1
	if readsSamples(e) {
		width = p.op.Channels
	}
	var stack []int
	for len(e) > 0 {
		mix, length := asMix(e)
		if in, n := e[0], len(stack); length > 0 && !p.isScalar(in.Input) {
			stack, e = append(stack, p.widen(p.add(mix), 1, width)), e[length:]
		} else if in.Code >= kernels.Plus {
			stack, e = append(stack[:n-2], p.apply(in.Code, width, stack[n-2], stack[n-1])), e[1:]
		} else {
			stack, e = append(stack, p.push(in, width)), e[1:]
		}
	}
	return stack[0], width
}

// readsSamples reports whether e can differ from channel to channel.
func readsSamples(e kernels.Expr) bool {
	return slices.ContainsFunc(e, func(in kernels.Instruction) bool { return in.Code == kernels.PushSample })
}

// asMix returns the step that does the work of the first instructions of e, and their number, which may be 0.
func asMix(e kernels.Expr) (step formulaStep, length int) {
	var sum kernels.Expr
	for c, at := range [...]int{1, 4, 8} {
		step.weights[c] = numberAt(e, at)
		if term := kernels.Channel(int(e[0].Input), c).With(kernels.Times, number(step.weights[c])); c == 0 {
			sum = term
		} else {
			sum = sum.With(kernels.Plus, term)
		}
	}
	if !slices.Equal(sum, e[:min(len(sum), len(e))]) {
		return step, 0
	}
	step.Code, step.Input, step.width = mixColours, e[0].Input, 1
	return step, len(sum)
}

func (p *formula) isScalar(input uint8) bool { return p.inputs[input].Pixels() < p.inputs[0].Pixels() }

func (p *formula) push(in kernels.Instruction, width int) int {
	if in.Code == kernels.PushNumber || p.isScalar(in.Input) {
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
	to := p.add(formulaStep{Instruction: kernels.Instruction{Code: code}, a: a, b: b, width: width})
	for _, operand := range slices.Compact([]int{a, b}) {
		if p.computes(operand) {
			p.free = append(p.free, operand)
		}
	}
	return to
}

// computes reports whether a register holds neither a constant nor the samples of an input.
func (p *formula) computes(register int) bool {
	return slices.ContainsFunc(p.steps, func(s formulaStep) bool { return s.to == register && s.Code != kernels.PushSample })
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
		for i := range ceil.Div(dst.x.Len(), pixels) {
			x := part(dst.x, i, pixels)
			if p.direct {
				registers[p.result] = dst.row(y, x)
			}
			for k := range p.steps {
				step := &p.steps[k]
				if step.Code < kernels.Plus || step.Code == mixColours {
					row[0] = src[step.Input].row(y, x)
				}
				p.do(step, registers, row, x.Len())
			}
			if !p.direct {
				p.Store(dst.row(y, x), registers[p.result:], identity, p.op.Out, simd.Alpha{})
			}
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
	tileWith(dst, dst[:step.width])
}

// do runs a step on that many pixels. One that reads an input finds them in the one row of a table.
func (p *formula) do(step *formulaStep, registers, row [][]byte, pixels int) {
	if step.Code == kernels.PushSample && p.inputs[step.Input].Sample == raster.Float32 {
		// No other step writes to this register.
		registers[step.to] = row[0]
		return
	}
	to := raster.Cast[float32](registers[step.to])[:pixels*step.width]
	a, b := raster.Cast[float32](registers[step.a]), raster.Cast[float32](registers[step.b])
	switch in := &p.inputs[step.Input]; step.Code {
	case kernels.PushSample:
		p.Load(to, row, identity, 0, in.Sample, simd.Alpha{})
	case mixColours:
		p.Mix(to, row[0], &step.weights, in.Channels, in.Sample)
	case pairAlpha:
		p.Interleave(to, a, b)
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
