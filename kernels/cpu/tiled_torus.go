package cpu

import (
	"image"

	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
)

// blockBytes is the size of the rows that go through all their steps in the second-level cache.
const blockBytes = 288 << 10

// torus convolves tiles that wrap round. A tile is [simd.Lines] whose points are
// rows and whose lanes are samples. As the kernel is real, its two parts are two separate pictures.
type torus struct{ across, down fft }

func newTorus(routines *simd.Set, size image.Point) torus {
	return torus{newFFT(routines, size.X), newFFT(routines, size.Y)}
}

// spectrumFloats returns the length of a kernel's spectrum, which is a strip for each vector's worth of rows.
func (t *torus) spectrumFloats() int { return 2 * t.across.n * t.down.n }

// turnedPad keeps the two parts of turned rows in different sets of the cache.
const turnedPad = 80

// takeTurned returns room for a vector's worth of rows, transposed.
func (t *torus) takeTurned(s *scratch, channels int) simd.Lines {
	lanes := channels * t.across.Width()
	values := take[float32](s, 2*t.across.n*lanes+turnedPad)
	return simd.Lines{Re: values, Im: values[t.across.n*lanes+turnedPad:], Stride: lanes, Lanes: lanes}
}

func (t *torus) turnedBytes(channels int) int64 {
	return floatBytes(1, 2*t.across.n*channels*t.across.Width()+turnedPad)
}

// transformTaps fills spectrum so that a tile's result starts at its corner. The
// taps lie within bounds, and weight gives what each stands for.
func (t *torus) transformTaps(s *scratch, spectrum []float32, taps []kernels.Tap, bounds image.Rectangle, weight func(float32) float64) {
	defer s.release(s.mark())
	nx, ny, width := t.across.n, t.down.n, t.across.Width()
	// Each strip takes the place of the rows that it is made from.
	tile, strip := simd.Lines{Re: spectrum, Im: spectrum[nx:], Stride: 2 * nx, Lanes: nx}, take[float32](s, 2*nx*width)
	clear(spectrum)
	for _, tap := range taps {
		x, y := kernels.Wrap.Index(bounds.Min.X-int(tap.DX), nx), kernels.Wrap.Index(bounds.Min.Y-int(tap.DY), ny)
		spectrum[y*tile.Stride+x] = float32(weight(tap.Weight) / float64(nx*ny))
	}
	t.down.forward(tile)
	for y := 0; y < ny; y += width {
		rows := tile.From(y)
		t.across.Transpose(strip, rows.Re, 2*width, rows.Stride, width, nx)
		t.across.Transpose(strip[width:], rows.Im, 2*width, rows.Stride, width, nx)
		t.across.forward(t.across.Strip(strip))
		copy(rows.Re, strip)
	}
}

// convolution is a tile on its way through a [torus].
type convolution struct {
	*torus
	tile, turned simd.Lines
	// filled is the lanes that hold input, and wanted those whose result matters. The others are not read.
	filled, wanted int
}

func (c *convolution) from(y, lanes int) simd.Lines {
	l := c.tile.From(y)
	l.Lanes = lanes
	return l
}

// run convolves the block of rows from y on that down transforms.
func (c *convolution) run(s *scratch, down fft, y int, spectrum []float32) {
	if s.ctx.Err() != nil {
		return
	}
	width := down.Width()
	if inner := down.inner(); 8*down.n*c.filled > blockBytes && inner.n%width == 0 {
		down.Butterflies(c.from(y, c.filled), &down.passes[0], 1, false)
		for i := 0; i < down.n; i += inner.n {
			c.run(s, inner, y+i, spectrum)
		}
		down.Butterflies(c.from(y, c.wanted), &down.passes[0], 1, true)
		return
	}
	down.forward(c.from(y, c.filled))
	for i := y; i < y+down.n; i += width {
		c.alongRows(c.tile.From(i), spectrum[2*i*c.across.n:][:2*width*c.across.n])
	}
	down.inverse(c.from(y, c.wanted))
}

func (c *convolution) alongRows(rows simd.Lines, spectrum []float32) {
	f, width := &c.across, c.across.Width()
	f.Transpose(c.turned.Re, rows.Re, width, rows.Stride, width, c.filled)
	f.Transpose(c.turned.Im, rows.Im, width, rows.Stride, width, c.filled)
	clear(c.turned.Re[c.filled*width : rows.Lanes*width])
	clear(c.turned.Im[c.filled*width : rows.Lanes*width])
	f.filter(c.turned, spectrum)
	f.Transpose(rows.Re, c.turned.Re, rows.Stride, width, c.wanted, width)
	f.Transpose(rows.Im, c.turned.Im, rows.Stride, width, c.wanted, width)
}

// filter multiplies the transform of l by a strip, and undoes the transform.
func (f *fft) filter(l simd.Lines, spectrum []float32) {
	if f.near(l) {
		f.forward(l)
		f.Multiply(l, spectrum[:2*f.Width()*f.n])
		f.inverse(l)
		return
	}
	f.Butterflies(l, &f.passes[0], 1, false)
	inner := f.inner()
	for i := 0; i < f.n; i += inner.n {
		inner.filter(l.From(i), spectrum[2*f.Width()*i:])
	}
	f.Butterflies(l, &f.passes[0], 1, true)
}
