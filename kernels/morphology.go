package kernels

import (
	"fmt"
	"image"
	"math"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
)

// [Flat], [Relief] and [Paraboloid] take the least of some values round each pixel,
// or with Max the greatest. They share these rules. What lies outside the image is
// left out, and so is NaN. With nothing left, the least is +Inf and the greatest -Inf,
// which an integer result clamps. -0 counts as 0. An alpha channel is copied.

// Run is the offsets from Lo to Hi-1 to the right of the output pixel, in the row DY below it.
type Run struct{ DY, Lo, Hi int32 }

// Flat is the least or greatest sample of each channel under a shape, in the input's type.
//
// The cost for each pixel of the image and its margins grows with the number
// of runs, but not with the size of a rectangle or of a line at 45 degrees.
type Flat struct {
	// Runs holds at least one. They are in reading order, apart, and within [MaxRadius].
	Runs []Run
	Max  bool
}

// Bounds returns the least rectangle that holds the shape.
func (f Flat) Bounds() image.Rectangle {
	var all image.Rectangle
	for _, r := range f.Runs {
		all = all.Union(image.Rect(int(r.Lo), int(r.DY), int(r.Hi), int(r.DY)+1))
	}
	return all
}

// Slant returns how far each run lies to the right of the one above, if the shape is one run
// repeated in consecutive rows: 0 for a rectangle, and 1 or -1 for a line at 45 degrees.
func (f Flat) Slant() (slant int, ok bool) {
	first, step := f.Runs[0], int32(0)
	if len(f.Runs) > 1 {
		step = f.Runs[1].Lo - first.Lo
	}
	for i, r := range f.Runs {
		if i := int32(i); r != (Run{first.DY + i, first.Lo + i*step, first.Hi + i*step}) {
			return 0, false
		}
	}
	return int(step), true
}

// String describes the primitive in a few words.
func (f Flat) String() string {
	size := f.Bounds().Size()
	return fmt.Sprintf("%s under a flat %dx%d shape, %d runs", extremeName(f.Max), size.X, size.Y, len(f.Runs))
}

// Reads returns the input rows that rows out of the result depend on.
func (f Flat) Reads(out Span, height int) Span {
	return Constant.reads(out, int(max(-f.Runs[0].DY, f.Runs[len(f.Runs)-1].DY)), height)
}

func (f Flat) output(in raster.Format, _ ...raster.Format) (raster.Format, error) {
	ok := len(f.Runs) > 0
	for i, r := range f.Runs {
		ok = ok && r.Lo < r.Hi && max(r.DY, -r.DY, -r.Lo, r.Hi-1) <= MaxRadius
		ok = ok && (i == 0 || f.Runs[i-1].DY < r.DY || f.Runs[i-1].DY == r.DY && f.Runs[i-1].Hi < r.Lo)
	}
	if !ok {
		return in, fmt.Errorf("%w: a shape is runs in reading order, apart, and within %d pixels", fault.ErrParameter, MaxRadius)
	}
	return in, nil
}

func (f Flat) work(in raster.Format) float64 {
	steps := 0.65 * float64(len(f.Runs))
	if slant, ok := f.Slant(); ok && slant*slant <= 1 {
		steps = min(steps/3, 10)
	}
	return float64(in.Bytes()) * (2 + steps)
}

// Step is a [Relief]'s offset from the output pixel, and what it adds to the sample there.
type Step struct {
	DX, DY int32
	Add    float64
}

// Relief is min-plus or max-plus convolution in two dimensions:
//
//	out(x, y) = least or greatest over Steps of in(x+DX, y+DY) + Add
//
// The result is that of float64 arithmetic, then rounded to Out, with ties to even.
// Input and result may be float64, so that two in a row round once.
type Relief struct {
	// Steps holds at least one. They are finite, in reading order, and within [MaxOffset].
	Steps []Step
	Max   bool
	Out   raster.Sample
}

// String describes the primitive in a few words.
func (r Relief) String() string {
	return fmt.Sprintf("%s sum under a relief of %d steps", extremeName(r.Max), len(r.Steps))
}

// Reads returns the input rows that rows out of the result depend on.
func (r Relief) Reads(out Span, height int) Span {
	return Constant.reads(out, int(max(-r.Steps[0].DY, r.Steps[len(r.Steps)-1].DY)), height)
}

func (Relief) takes(s raster.Sample) bool { return s.IsNative() || s == raster.Float64 }

func (r Relief) output(in raster.Format, _ ...raster.Format) (raster.Format, error) {
	ok := len(r.Steps) > 0 && r.takes(r.Out)
	for i, s := range r.Steps {
		ok = ok && max(s.DX, -s.DX, s.DY, -s.DY) <= MaxOffset && math.Abs(s.Add) < NoData
		ok = ok && (i == 0 || r.Steps[i-1].DY < s.DY || r.Steps[i-1].DY == s.DY && r.Steps[i-1].DX < s.DX)
	}
	if !ok {
		return in, fmt.Errorf("%w: a relief is finite steps in reading order, within %d pixels", fault.ErrParameter, MaxOffset)
	}
	return in.WithSample(r.Out), nil
}

// work is for a ball on a photograph, where most steps are seen to lower nothing and are skipped.
func (r Relief) work(in raster.Format) float64 {
	return colourSamples(in) * 36 * math.Sqrt(float64(len(r.Steps)))
}

// Paraboloid is a [Relief] with a step to every pixel of the image, at a cost that does not grow with Width:
//
//	out(x, y) = least of in(i, j) + ((i-x)² + (j-y)²) / Width, or the greatest of in(i, j) less that
//
// It computes Width times this in float64, and a float64 input or result holds Width
// times its colours, so that whole numbers stay exact. Otherwise, a float64 result may be
// off by 1e-12 of the largest such product. Infinities, and float32 magnitudes of [NoData] or more, are left out as NaN is.
type Paraboloid struct {
	// Width is the square of the distance at which the surface has fallen by 1, from 1e-12 to 1e15.
	Width float64
	Max   bool
	Out   raster.Sample
}

// String describes the primitive in a few words.
func (p Paraboloid) String() string { return extremeName(p.Max) + " sum under a paraboloid" }

// Reads returns every row.
func (Paraboloid) Reads(_ Span, height int) Span { return Span{0, height} }

func (Paraboloid) takes(s raster.Sample) bool { return Relief{}.takes(s) }

func (p Paraboloid) output(in raster.Format, _ ...raster.Format) (raster.Format, error) {
	if !(1e-12 <= p.Width && p.Width <= 1e15) || !p.takes(p.Out) {
		return in, fmt.Errorf("%w: a paraboloid's width is %g; it must be from 1e-12 to 1e15", fault.ErrParameter, p.Width)
	}
	return in.WithSample(p.Out), nil
}

func (Paraboloid) work(in raster.Format) float64 { return 1300 * colourSamples(in) }

func extremeName(greatest bool) string {
	if greatest {
		return "greatest"
	}
	return "least"
}
