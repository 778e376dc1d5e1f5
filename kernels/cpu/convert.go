package cpu

import (
	"math"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/pixels"
	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// convertPixels is the length of the pieces that go through all steps in the first-level cache.
const convertPixels = 512

// convert runs [kernels.Convert] as a list of steps on float32 rows.
type convert struct {
	ends
	channels int
	// steps starts by making float32, unless the input is that or is only copied.
	steps []step
	// ifOpaque, if set, takes opaque pieces, whose values then stay exactly as they are.
	ifOpaque *convert
}

// step computes dst from src, a table of one row.
type step func(dst []float32, src [][]byte)

func newConvert(routines *simd.Set, op kernels.Convert, in raster.Format) *convert {
	c := &convert{ends: newEnds(routines, kernels.Ends{Out: op.Out}, in), channels: in.Channels}
	if op.Plain() && in.Sample == op.Out {
		return c
	}
	if in.Sample != raster.Float32 {
		c.steps = append(c.steps, func(dst []float32, src [][]byte) { c.load(dst, src, identity, 0) })
	}
	if op.Plain() {
		return c
	}
	if op.Curve == kernels.NoCurve && !op.Unpremultiply && !op.Premultiply {
		c.addMap(op.From, op.To)
		return c
	}
	if op.From == op.To && op.From == kernels.FullRange(in.Sample) && op.Curve == kernels.NoCurve && in.Sample.IsLevels() && in.Channels == 4 {
		c.ifOpaque = newConvert(routines, kernels.Cast(op.Out), in)
	}
	unit := kernels.FullRange(raster.Float32)
	anyAlpha := simd.Alpha{Channels: in.Channels, Floor: float32(math.Inf(-1))}
	c.addMap(op.From, unit)
	if op.Unpremultiply {
		c.steps = append(c.steps, func(dst []float32, src [][]byte) {
			c.Store(raster.Cast[byte](dst), src, identity, raster.Float32, anyAlpha)
		})
	}
	c.addCurve(op.Curve, in.Alpha)
	if in.Sample == raster.Uint8 && op.Curve != kernels.NoCurve && !op.Unpremultiply {
		c.tabulate(in.Alpha)
	}
	if op.Premultiply {
		c.steps = append(c.steps, func(dst []float32, src [][]byte) {
			c.Load(dst, src, identity, 0, raster.Float32, anyAlpha)
		})
	}
	c.addMap(unit, op.To)
	return c
}

func (c *convert) addMap(from, to kernels.Range) {
	if from == to {
		return
	}
	scale := (to.High - to.Low) / (from.High - from.Low)
	// Subtracting first keeps a narrow range far from zero exact. The offset
	// makes up for what rounding took from the low end.
	low := float32(from.Low)
	offset := float32(to.Low + (float64(low)-from.Low)*scale)
	c.steps = append(c.steps, func(dst []float32, src [][]byte) {
		c.Affine(dst, raster.Cast[float32](src[0]), low, float32(scale), offset)
	})
}

func (c *convert) addCurve(name kernels.Curve, alpha raster.Alpha) {
	var curve *simd.Curve
	switch name {
	case kernels.NoCurve:
		return
	case kernels.ToLinear:
		curve = simd.NewCurve(0.04045, 1/12.92, 1/1.055, 0.055/1.055, 2.4, 1, 0)
	case kernels.ToSRGB:
		curve = simd.NewCurve(0.0031308, 12.92, 1, 0, 1/2.4, 1.055, -0.055)
	}
	alphaEvery := c.channels
	if alpha == raster.NoAlpha {
		alphaEvery = 0
	}
	c.steps = append(c.steps, func(dst []float32, src [][]byte) {
		c.Curve(dst, raster.Cast[float32](src[0]), curve, alphaEvery)
	})
}

// tabulate replaces the steps so far, which treat each byte by itself, with a look-up.
func (c *convert) tabulate(alpha raster.Alpha) {
	const levels = math.MaxUint8 + 1
	n := levels * c.channels
	ramp, spare := make([]byte, n), make([]float32, 2*n)
	for i := range ramp {
		ramp[i] = byte(i / c.channels)
	}
	row := [][]byte{ramp}
	runSteps(c.steps, row, spare[:n], spare[n:])
	results := raster.Cast[float32](row[0])
	var colours, alphas [levels]float32
	for level := range levels {
		colours[level], alphas[level] = results[level*c.channels], results[(level+1)*c.channels-1]
	}
	c.steps = append(c.steps[:0], func(dst []float32, src [][]byte) {
		row, channels := src[0][:len(dst)], c.channels
		lookUp(dst, row, &colours)
		if alpha != raster.NoAlpha {
			for i := channels - 1; i < len(row); i += channels {
				dst[i] = alphas[row[i]]
			}
		}
	})
}

func lookUp(dst []float32, src []byte, table *[math.MaxUint8 + 1]float32) {
	for ; len(src) >= 8 && len(dst) >= 8; src, dst = src[8:], dst[8:] {
		dst[0], dst[1], dst[2], dst[3] = table[src[0]], table[src[1]], table[src[2]], table[src[3]]
		dst[4], dst[5], dst[6], dst[7] = table[src[4]], table[src[5]], table[src[6]], table[src[7]]
	}
	for i, level := range src {
		dst[i] = table[level]
	}
}

func (c *convert) scratchBytes(rect) int64 { return floatBytes(2, convertPixels*c.channels) }

func (c *convert) reads(out rect) rect { return out }

func (c *convert) shape() shape {
	return shape{samples: 16 << 10, rows: 16, fewestRows: 1, cost: 4 + 6*len(c.steps)}
}

func (c *convert) run(s *scratch, dst view, inputs []view) error {
	src := &inputs[0]
	if len(c.steps) == 0 && c.in == c.out {
		for y := dst.y.Lo; y < dst.y.Hi; y++ {
			copy(dst.row(y, dst.x), src.row(y, dst.x))
		}
		return nil
	}
	row, spare := s.table(1), take[float32](s, 2*convertPixels*c.channels)
	for y := dst.y.Lo; y < dst.y.Hi; y++ {
		for i := range ceil.Div(dst.x.Len(), convertPixels) {
			x := part(dst.x, i, convertPixels)
			row[0] = src.row(y, x)
			n := x.Len() * c.channels
			c.convert(dst.row(y, x), row, spare[:n], spare[len(spare)/2:][:n])
		}
	}
	return nil
}

// convert makes dst from the one row of a table.
func (c *convert) convert(dst []byte, row [][]byte, a, b []float32) {
	if c.ifOpaque != nil && pixels.Opaque(row[0], c.in.Size()) {
		c = c.ifOpaque
	}
	if len(c.steps) == 0 && c.in == c.out {
		copy(dst, row[0])
		return
	}
	if c.out != raster.Float32 {
		runSteps(c.steps, row, a, b)
		c.store(dst, row, identity)
		return
	}
	last := len(c.steps) - 1
	runSteps(c.steps[:last], row, a, b)
	c.steps[last](raster.Cast[float32](dst), row)
}

// runSteps replaces the one row of a table with its result, going back and forth between a and b.
func runSteps(steps []step, row [][]byte, a, b []float32) {
	for _, step := range steps {
		step(a, row)
		row[0], a, b = raster.Cast[byte](a), b, a
	}
}
