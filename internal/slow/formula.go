package slow

import (
	"math"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

func formula(op kernels.Formula, inputs []*raster.Image) *raster.Image {
	f := inputs[0].Format
	if f.Channels = op.Channels; op.Alpha == nil {
		f.Alpha = raster.NoAlpha
	}
	return generate(f, func(x, y, c int) float64 {
		e := op.Color
		if op.Alpha != nil && c == op.Channels-1 {
			e = op.Alpha
		}
		return evaluate(e, c, func(input uint8) []float64 {
			m := inputs[input]
			return Pixel(m, min(x, m.Width-1), min(y, m.Height-1))
		})
	})
}

func evaluate(e kernels.Expr, channel int, pixel func(input uint8) []float64) float64 {
	var stack []float64
	for _, step := range e {
		switch n := len(stack); step.Code {
		case kernels.PushNumber:
			stack = append(stack, float64(step.Value))
		case kernels.PushSample:
			stack = append(stack, pixel(step.Input)[channel])
		case kernels.PushChannel:
			stack = append(stack, pixel(step.Input)[step.Channel])
		default:
			stack = append(stack[:n-2], combine(step.Code, stack[n-2], stack[n-1]))
		}
	}
	return stack[0]
}

func combine(code kernels.Code, a, b float64) float64 {
	switch {
	case code == kernels.Plus:
		return a + b
	case code == kernels.Minus:
		return a - b
	case code == kernels.Times, code == kernels.Weight && b != 0:
		return a * b
	case code == kernels.Over:
		return a / b
	case code == kernels.Hypot:
		return math.Sqrt(a*a + b*b)
	case code == kernels.Log:
		return math.Log(a + b)
	case code == kernels.Atan2:
		return math.Atan2(a+0, b+0) // adding 0 clears the sign of a zero
	case code == kernels.Min && b < a, code == kernels.Max && b > a:
		return b
	case code == kernels.Above && a > b:
		return 1
	case code == kernels.Above, code == kernels.Weight, code == kernels.Gate && math.Abs(a) < b:
		return 0
	}
	return a
}

func summary(src *raster.Image) *raster.Image {
	least, greatest, sum, count := math.Inf(1), math.Inf(-1), 0.0, 0.0
	for i, v := range Values(src) {
		isAlpha := src.Alpha != raster.NoAlpha && i%src.Channels == src.Channels-1
		if !isAlpha && math.Abs(v) < kernels.NoData {
			least, greatest, sum, count = min(least, v), max(greatest, v), sum+v, count+1
		}
	}
	m := raster.New(raster.Format{Width: 1, Height: 1, Channels: 3, Sample: raster.Float64})
	if count > 0 {
		m.Store([]float64{least, greatest, sum / count}, 0, 0)
	}
	return m
}
