package filter

import (
	"cmp"
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/sparse"
)

// Shape is the form of an [Element]. d is the distance from its centre and r its radius.
type Shape uint8

const (
	// Square is flat, and 2r+1 on a side.
	Square Shape = iota
	// Disk is flat, and holds the offsets with d² ≤ r².
	Disk
	// Line is flat, one pixel thick, and reaches r to each side at an Angle.
	Line
	// Ball covers a Disk, with heights Height * (sqrt(1 - d²/r²) - 1).
	Ball
	// Paraboloid covers the whole image, with heights -Height * d²/2r². It is as curved as the ball's top.
	Paraboloid
)

// Element is the structuring element of [Erode] and the other morphological filters.
// They leave out what lies outside the image, and NaN, which stays NaN. They work on each colour channel, and copy alpha.
type Element struct {
	Shape Shape
	// Radius is in pixels, up to 10,000, or 1,024 for a ball.
	Radius int
	// RadiusX and RadiusY make a square a rectangle, and a disk or ball elliptic, instead.
	RadiusX, RadiusY int
	// Angle turns a line anticlockwise from horizontal, in degrees.
	Angle float64
	// Height is how far the ball's top lies above its rim, in sample values. 0 means the radius.
	Height float64
	// Mask, if set, replaces the shape. With zeros and one positive value, it is flat
	// and holds the cells that are not zero. Other numbers are heights.
	Mask sparse.Kernel
	// Heights, if set, replaces the shape too: each cell is a height in sample values.
	// With a Mask of the same size, only that one's non-zero cells count.
	Heights sparse.Kernel
}

func (e *Element) params() []Param {
	return []Param{
		choice("shape", &e.Shape, []string{"square", "disk", "line", "ball", "paraboloid"}, "the structuring element"),
		perAxis("radius", &e.Radius, &e.RadiusX, &e.RadiusY, interval{0, kernels.MaxRadius}, "radius of the shape in pixels"),
		angleParam(&e.Angle, "direction of a line"),
		number("height", &e.Height, interval{0, sparse.MaxWeight}, "height of a ball or paraboloid in sample values, or 0 for the radius"),
		kernelParam("element", &e.Mask, mayBeAbsent, lightHalf, "a shape of your own, as zeros and ones: "+kernelHelp),
		kernelParam("heights", &e.Heights, mayBeAbsent, asLevels, "a shape of your own that is not flat: "+kernelHelp),
	}
}

// lightHalf reads a picture as the cells that are more than half as light as its lightest.
func lightHalf(k sparse.Kernel) sparse.Kernel {
	half := slices.Max(k.Weights) / 2
	for i, w := range k.Weights {
		if k.Weights[i] = 0; w > half {
			k.Weights[i] = 1
		}
	}
	return k
}

func asLevels(k sparse.Kernel) sparse.Kernel { return k }

func (e Element) radii() image.Point { return image.Pt(e.Radius+e.RadiusX, e.Radius+e.RadiusY) }

func (e Element) isCustom() bool { return e.Mask.Weights != nil || e.Heights.Weights != nil }

func (e Element) isFlat() bool {
	return e.Shape < Ball && e.Heights.Weights == nil && !e.maskHoldsHeights()
}

func (e Element) maskHoldsHeights() bool {
	level := 0.0
	return slices.ContainsFunc(e.Mask.Weights, func(w float64) bool {
		level = cmp.Or(level, w)
		return w < 0 || w != 0 && w != level
	})
}

func (e Element) validate() error {
	refuse := func(reason string) error { return fmt.Errorf("%w: %s", fault.ErrParameter, reason) }
	switch r, err := e.radii(), validate(e.params()); {
	case err != nil:
		return err
	case e.isCustom() && e.Shape != Square:
		return refuse("give a shape or an element of your own, not both")
	case e.Angle != 0 && e.Shape != Line:
		return refuse("angle applies only to shape line")
	case e.Height != 0 && e.Shape < Ball:
		return refuse("height applies only to shapes ball and paraboloid")
	case r.X != r.Y && (e.Shape == Line || e.Shape == Paraboloid):
		return refuse("a line or a paraboloid has one radius, not x,y")
	case e.Shape == Ball && max(r.X, r.Y) > maxRadius:
		return refuse(fmt.Sprintf("a ball's radius is at most %d; use shape paraboloid", maxRadius))
	}
	return nil
}

// probeFor returns the element, less any offsets that reach past the image from everywhere in it.
func (e Element) probeFor(in Stage) (probe, error) {
	if err := e.validate(); err != nil {
		return nil, err
	}
	if e.isCustom() {
		return e.custom(in.shared.budget)
	}
	r := e.radii()
	reach := image.Pt(min(r.X, in.format.Width-1), min(r.Y, in.format.Height-1))
	height := cmp.Or(e.Height, float64(max(r.X, r.Y)))
	switch {
	case e.Shape == Square || r == image.Point{}:
		return rowsOf(reach, func(int) int { return reach.X }), nil
	case e.Shape == Line:
		return lineOf(r.X, e.Angle), nil
	case e.Shape == Paraboloid:
		return paraboloid(min(max(2*square(float64(r.X))/height, 1e-12), 1e15)), nil
	}
	disk := rowsOf(reach, func(dy int) int { return min(chord(r, dy), reach.X) })
	if e.Shape == Disk {
		return disk, nil
	}
	if err := in.shared.budget.checkKernel((2*reach.X + 1) * (2*reach.Y + 1)); err != nil {
		return nil, err
	}
	rim := float64(max(r.X, r.Y))
	along := func(d, radius int) float64 { return square(float64(d) * (rim / float64(max(radius, 1)))) }
	return disk.raised(func(dx, dy int) float64 {
		return (math.Sqrt(max(rim*rim-along(dx, r.X)-along(dy, r.Y), 0)) - rim) * (height / rim)
	}), nil
}

// chord returns how far an ellipse reaches to each side, dy from its centre.
func chord(r image.Point, dy int) int {
	x, y, d := int64(r.X), int64(r.Y), int64(dy)
	half := x
	if y > 0 {
		half = int64(float64(x)*math.Sqrt(1-square(float64(d)/float64(y)))) + 1
	}
	for half*half*y*y+d*d*x*x > x*x*y*y {
		half--
	}
	return int(min(half, x))
}

// custom returns the probe of a mask, heights or both, anchored at their centre.
func (e Element) custom(b budget) (probe, error) {
	mask, heights := e.Mask, e.Heights
	for _, k := range []sparse.Kernel{mask, heights} {
		if k.Weights != nil {
			if err := cmp.Or(k.Validate(), b.checkKernel(len(k.Weights))); err != nil {
				return nil, fmt.Errorf("element: %w", err)
			}
		}
	}
	if heights.Weights == nil && e.maskHoldsHeights() {
		mask, heights = sparse.Kernel{}, mask
	}
	if mask.Weights == nil {
		mask = sparse.Kernel{Width: heights.Width, Height: heights.Height, Weights: slices.Repeat([]float64{1}, len(heights.Weights))}
	}
	var shape flat
	centre := mask.Center()
	for i, w := range mask.Weights {
		if w != 0 {
			shape = shape.with(i%mask.Width-centre.X, i/mask.Width-centre.Y)
		}
	}
	switch {
	case shape == nil:
		return nil, fmt.Errorf("%w: the element is all zeros; mark its cells with 1, or give it as heights", fault.ErrParameter)
	case heights.Weights == nil:
		return shape, nil
	case heights.Width != mask.Width || heights.Height != mask.Height:
		return nil, fmt.Errorf("%w: the element is %dx%d, but its heights are %dx%d", fault.ErrParameter, mask.Width, mask.Height, heights.Width, heights.Height)
	}
	return shape.raised(func(dx, dy int) float64 { return heights.Weights[(dy+centre.Y)*heights.Width+dx+centre.X] }), nil
}
