package filter

import (
	"fmt"
	"image"
	"math"
	"sync"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/gpuimg/gpuimg/sparse"
)

const (
	maxRadius = sparse.MaxKernelSide / 2
	// A depth map picks one of so many kernels for each pixel, and maxVaryingRadius bounds their memory.
	depthSteps       = 255
	maxVaryingRadius = 128
	maxSides         = 64
)

// Motion averages along a line centred on each pixel, weighting colour by alpha.
// A pixel a along the line and p across it weighs clamp(Length/2+0.5-|a|) * clamp(1-|p|),
// where clamp keeps 0 to 1.
//
//	filter.Motion{Length: 21, Angle: 30}
type Motion struct {
	// Length is in pixels, up to 2,047. At 1 or less nothing changes.
	Length float64
	// Angle is in degrees, anticlockwise from horizontal.
	Angle  float64
	Border kernels.Border
	// Linear is as in [Gaussian].
	Linear bool
	Algo   sparse.Algo
}

var motionEntry = declare(Motion{Length: 15}, Entry{
	Name:    "motion",
	Summary: "Blur along a line, as a moving camera does",
	Example: "--length 21 --angle 30",
})

func (m *Motion) params() []Param {
	return []Param{
		number("length", &m.Length, interval{0, 2*maxRadius - 1}, "length of the line in pixels"),
		angleParam(&m.Angle, "direction of the line"),
		borderParam(&m.Border), linearParam(&m.Linear), algoParam(&m.Algo),
	}
}

// Plan implements [Filter].
func (m Motion) Plan(in Stage) (Stage, error) {
	if err := validate(m.params()); err != nil || m.Length <= 1 {
		return in, err
	}
	sin, cos := sincos(m.Angle)
	half := m.Length/2 + 0.5
	reach := func(along, across float64) int {
		return min(int(math.Ceil(half*math.Abs(along)+math.Abs(across)))-1, maxRadius)
	}
	box := image.Pt(reach(cos, sin), reach(sin, cos))
	if err := in.shared.budget.checkKernel((2*box.X + 1) * (2*box.Y + 1)); err != nil {
		return in, err
	}
	k := sparse.DrawKernel(box, func(dx, dy int) float64 {
		x, y := float64(dx), -float64(dy)
		return unit(half-math.Abs(x*cos+y*sin)) * unit(1-math.Abs(y*cos-x*sin))
	})
	return average(in, sparse.Centered(k.Normalized(), m.Border), m.Algo, m.Linear), nil
}

// Lens spreads each point over an aperture, as a lens out of focus does,
// weighting colour by alpha. A pixel at distance d inside the aperture's edge
// weighs clamp(d+0.5), where clamp keeps 0 to 1.
//
//	filter.Lens{Radius: 8, Sides: 6, Linear: true}
//	filter.Lens{Radius: 12, DepthMap: depth, Focus: 0.3}
type Lens struct {
	// Radius is in pixels, to the rim or to a corner: up to 1,024, or 128 with a depth map.
	Radius float64
	// Sides is 0 for a disk, or from 3 to 64 for a regular polygon with a corner at the top.
	Sides int
	// Angle turns the polygon anticlockwise, in degrees.
	Angle float64
	// DepthMap, if set, is a gray image of the same size, whose depths go from 0
	// at black to 1 at white. Each output pixel then averages over a radius of
	// Radius * |depth - Focus|, with that difference rounded to 255ths.
	DepthMap image.Image
	// Focus is the depth that stays sharp, from 0 to 1.
	Focus  float64
	Border kernels.Border
	// Linear is as in [Gaussian].
	Linear bool
	Algo   sparse.Algo
}

var lensEntry = declare(Lens{Radius: 8}, Entry{
	Name:    "lens",
	Summary: "Blur as a lens out of focus does, evenly or by a depth map",
	Example: "--radius 10 --sides 6 --linear",
})

func (l *Lens) params() []Param {
	sides := number("sides", &l.Sides, interval{0, maxSides}, "sides of the aperture, or 0 for a disk")
	return []Param{
		number("radius", &l.Radius, interval{0, maxRadius}, "radius of the aperture in pixels"),
		sides.where(func() bool { return l.Sides == 0 || l.Sides >= 3 }, "but not 1 or 2"),
		angleParam(&l.Angle, "turn of the polygon"),
		imageParam("depth-map", &l.DepthMap, mayBeAbsent, "gray image of depths, which scales the radius at each pixel by |depth - focus|"),
		number("focus", &l.Focus, interval{0, 1}, "depth that stays sharp, where black is 0 and white 1"),
		borderParam(&l.Border), linearParam(&l.Linear), algoParam(&l.Algo),
	}
}

// Plan implements [Filter].
func (l Lens) Plan(in Stage) (Stage, error) {
	switch err := validate(l.params()); {
	case err != nil:
		return in, err
	case l.DepthMap == nil && l.Focus != 0:
		return in, fmt.Errorf("%w: focus needs a depth-map", fault.ErrParameter)
	case l.DepthMap != nil && l.Radius > maxVaryingRadius:
		return in, fmt.Errorf("%w: radius is %g; with a depth-map give at most %d", fault.ErrParameter, l.Radius, maxVaryingRadius)
	}
	weights := int((2*l.Radius + 1) * (2*l.Radius + 1))
	if l.DepthMap != nil {
		// The apertures average a third of the largest, and only their taps are kept.
		weights *= depthSteps / 3 / 4
	}
	if err := in.shared.budget.checkKernel(weights); err != nil {
		return in, err
	}
	if l.DepthMap == nil {
		return average(in, l.aperture(l.Radius), l.Algo, l.Linear), nil
	}
	op, err := l.varying(in.format)
	return average(in, op, l.Algo, l.Linear), err
}

// aperture returns the stencil that spreads a point over the aperture.
func (l Lens) aperture(radius float64) sparse.Stencil {
	inset := func(x, y float64) float64 { return radius - math.Hypot(x, y) }
	if l.Sides > 0 {
		normals := make([][2]float64, l.Sides)
		for i := range normals {
			normals[i][1], normals[i][0] = sincos(l.Angle + 90 + (float64(i)+0.5)*360/float64(l.Sides))
		}
		disk, apothem := inset, radius*math.Cos(math.Pi/float64(l.Sides))
		inset = func(x, y float64) float64 {
			// The disk keeps the soft edge from running on past a corner.
			d := disk(x, y)
			for _, n := range normals {
				d = min(d, apothem-x*n[0]-y*n[1])
			}
			return d
		}
	}
	reach := int(math.Ceil(radius - 0.5))
	k := sparse.DrawKernel(image.Pt(reach, reach), func(dx, dy int) float64 { return unit(inset(float64(dx), -float64(dy)) + 0.5) })
	return sparse.Centered(k.Normalized(), l.Border).Flipped()
}

// varying returns the operator whose aperture follows the depth map.
func (l Lens) varying(f raster.Format) (sparse.PerPixel, error) {
	steps, err := defocus(l.DepthMap, l.Focus, f)
	var apertures [depthSteps + 1]func() []kernels.Tap
	for step := range apertures {
		apertures[step] = sync.OnceValue(func() []kernels.Tap {
			s := l.aperture(l.Radius * float64(step) / depthSteps)
			return s.Kernel.Taps(s.Anchor)
		})
	}
	reach := int(math.Ceil(l.Radius))
	return sparse.PerPixel{
		Taps:  func(x, y int) []kernels.Tap { return apertures[steps[y*f.Width+x]]() },
		Reach: image.Pt(reach, reach), Border: l.Border, Averaging: true,
	}, err
}

// defocus returns each pixel's distance from the focus, in steps.
func defocus(depthMap image.Image, focus float64, f raster.Format) ([]uint8, error) {
	m, err := companion("depth-map", depthMap, f)
	if err != nil {
		return nil, err
	}
	steps, row, white := make([]uint8, 0, f.Pixels()), make([]float64, m.RowSamples()), inputScale(m.Sample).High
	for y := range m.Height {
		m.Load(row, 0, y)
		for x := range m.Width {
			p := row[x*m.Channels:][:m.Colors()]
			depth := p[0] / white
			switch {
			case !(0 <= depth && depth <= 1):
				return nil, fmt.Errorf("%w: the depth-map holds %g at %d,%d; scale it to lie from 0 to 1, as normalize does", fault.ErrParameter, p[0], x, y)
			case p[len(p)/2] != p[0] || p[len(p)-1] != p[0]:
				return nil, fmt.Errorf("%w: the depth-map has colour at %d,%d; give a gray image", fault.ErrParameter, x, y)
			}
			steps = append(steps, uint8(math.Abs(depth-focus)*depthSteps+0.5))
		}
	}
	return steps, nil
}

// sincos takes degrees, and is exact at right angles.
func sincos(degrees float64) (sin, cos float64) {
	sin, cos = math.Sincos(degrees * math.Pi / 180)
	if math.Mod(degrees, 90) == 0 {
		return math.Round(sin), math.Round(cos)
	}
	return sin, cos
}

func unit(v float64) float64 { return min(max(v, 0), 1) }
