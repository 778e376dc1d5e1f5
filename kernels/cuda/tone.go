package cuda

import (
	"math"
	"slices"
	"unsafe"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// fillParams is the twin of Fill in src/tone.cu.
type fillParams [3 * rowWord]byte

// wordPass returns the layout of a pass of src/tone.cu.
func wordPass(op kernels.Formula, out raster.Format, kernel string, params unsafe.Pointer, rows int) pass {
	const threads = 128
	return pass{
		format: out, reads: op.Reads, kernel: kernel, params: params,
		threads: threads, width: threads * rowWord / out.Sample.Size(), height: rows, bySample: true,
	}
}

// fillPass returns the pass of a formula that only copies numbers and given pixels, if op is one.
func fillPass(op kernels.Formula, g *kernels.Graph, node kernels.Node) (pass, bool) {
	params, out := new(fillParams), node.Format
	samples := make([]float64, len(params)/out.Sample.Size())
	for i := range samples {
		e, channel := op.Color, i%out.Channels
		if channel == out.Colors() {
			e = op.Alpha
		}
		given, isGiven := g.Nodes[node.Inputs[e[0].Input]].Op.(kernels.Given)
		switch {
		case len(e) > 1:
			return pass{}, false
		case e[0].Code == kernels.PushNumber:
			samples[i] = float64(e[0].Value)
		case !isGiven || given.Image.Pixels() > 1:
			return pass{}, false
		case e[0].Code == kernels.PushChannel:
			channel = int(e[0].Channel)
			fallthrough
		default:
			given.Image.Load(samples[i:i+1], channel, 0)
		}
		if !out.Sample.IsFloat() {
			samples[i] = math.RoundToEven(samples[i])
		}
	}
	words := raster.Image{Format: raster.Format{Width: len(samples), Height: 1, Channels: 1, Sample: out.Sample}, Pix: params[:], Stride: len(params)}
	words.Store(samples, 0, 0)
	p := wordPass(op, out, "tone_fill", unsafe.Pointer(params), 2)
	p.maxHeight = 16
	return p, true
}

// tonePass returns the pass of a formula that maps each colour of its first input by itself and keeps the format, if op is one.
func tonePass(op kernels.Formula, inputs []raster.Format, out raster.Format) (pass, bool) {
	colour := op
	colour.Alpha = nil
	steps := stepsOf(colour, inputs, out)
	unsuited := func(s step) bool {
		switch s.operand {
		case fromSample:
			return s.input != 0 || s.code > kernels.Minus
		case fromNumber, fromScalarChannel:
			return s.code > kernels.Above
		case fromScalarSample:
			return s.code > kernels.Above || out.Channels > 1
		default:
			return true
		}
	}
	if inputs[0] != out || !copiesAlpha(op) || slices.ContainsFunc(steps, unsuited) {
		return pass{}, false
	}
	return wordPass(op, out, "tone_map_"+out.Sample.String(), unsafe.Pointer(formulaParamsOf(steps, inputs)), min(2*out.Sample.Size(), 4)), true
}
