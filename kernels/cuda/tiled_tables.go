package cuda

import (
	"image"
	"math"
	"math/cmplx"
	"unsafe"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// tiledTables holds what a program's tiled convolutions share on the device.
type tiledTables struct {
	twiddles map[int]uintptr
	columns  map[columnsKey]uintptr
	spectra  map[spectrumKey]spectrum
}

type columnsKey struct {
	grid   tileGrid
	left   int
	border kernels.Border
}

// spectrumKey tells taps apart by their slice.
type spectrumKey struct {
	first   *kernels.Tap
	count   int
	size    image.Point
	tallies bool
}

// spectrum is taps as the tiles use them. Tiled in src/tiled.cuh describes the fields.
type spectrum struct {
	points, tallies uintptr
	gain            float32
}

// scatterParams is the twin of Scatter in src/mend.cu.
type scatterParams struct {
	taps, tallies    uintptr
	scale            float64
	count, left, top int32
}

// accumulateParams is the twin of Accumulate in src/mend.cu.
type accumulateParams struct {
	tallies                           uintptr
	lines, lineStride, length, stride int32
}

// remember returns the value of key in known, making it on first use.
func remember[K comparable, V uintptr | spectrum](known *map[K]V, key K, create func() V) V {
	if *known == nil {
		*known = map[K]V{}
	}
	if _, ok := (*known)[key]; !ok {
		(*known)[key] = create()
	}
	return (*known)[key]
}

// lineTwiddles returns the factors of each stage but the first of a Line of n points, as src/tiled.cu has them.
func (p *program) lineTwiddles(l *lane, n int) uintptr {
	return remember(&p.tiled.twiddles, n, func() uintptr {
		var table []float32
		for done := threadPoints; done < n; done *= threadPoints {
			points := min(done*threadPoints, n)
			for i := range points {
				w := cmplx.Rect(1, -2*math.Pi*float64(i/done*(i%done))/float64(points))
				table = append(table, float32(real(w)), float32(imag(w)))
			}
		}
		return p.table(l, raster.Cast[byte](table))
	})
}

// spectrumOf returns the spectrum of taps for tiles of that size, with their tallies if asked.
func (p *program) spectrumOf(l *lane, taps []kernels.Tap, size image.Point, tallies bool) spectrum {
	return remember(&p.tiled.spectra, spectrumKey{&taps[0], len(taps), size, tallies}, func() spectrum {
		box := kernels.Bounds(taps)
		s := spectrum{points: p.reserve(l, size.X*size.Y*complexBytes), gain: gainOf(taps)}
		if tallies {
			bytes := (box.Dx() + 1) * (box.Dy() + 1) * tallyBytes
			s.tallies = p.reserve(l, bytes)
			l.call(cuMemsetD32Async, s.tallies, 0, uintptr(bytes/4), l.work)
		}
		// The weights are an image of one tile, which goes half way through a convolution.
		weights := raster.Format{Width: box.Dx(), Height: box.Dy(), Channels: 1, Sample: raster.Float32}
		l.scatter(weights, &scatterParams{
			taps: p.table(l, bytesOf(taps)), tallies: s.tallies, scale: 1 / (float64(s.gain) * float64(size.X*size.Y)),
			count: int32(len(taps)), left: int32(box.Min.X), top: int32(box.Min.Y),
		})
		if tallies {
			l.accumulate(s.tallies, int32(box.Dx()+1), int32(box.Dy()+1))
		}
		grid := tileGrid{format: weights, kernel: box.Size(), size: size, step: image.Pt(box.Dx(), 1), stripRows: 1, tilesInStrip: 1, pairsAcross: 1}
		p.newConvolver(l, grid, image.Point{}, kernels.Constant).learn(l, s.points)
		return s
	})
}

// gainOf returns the sum of the weights' magnitudes, within the range of float32.
func gainOf(taps []kernels.Tap) float32 {
	sum := 0.0
	for _, t := range taps {
		sum += math.Abs(float64(t.Weight))
	}
	return float32(min(max(sum, 0x1p-126), math.MaxFloat32))
}

// scatter makes the lane's first input an image of the weights.
func (l *lane) scatter(weights raster.Format, params *scatterParams) {
	l.launch.dst = l.borrowPlane(weights)
	l.launch.inputs[0] = l.launch.dst
	l.call(cuMemsetD32Async, l.launch.dst.origin, 0, uintptr(pitch(weights)*weights.Height/4), l.work)
	l.start(l.kernel("mend_scatter"), ceil.Div(int(params.count), tiledThreads), tiledThreads, 0, unsafe.Pointer(params))
}

// accumulate turns a table of tallies into their summed-area table.
func (l *lane) accumulate(tallies uintptr, width, height int32) {
	for _, params := range []*accumulateParams{{tallies, height, width, width, 1}, {tallies, width, 1, height, width}} {
		l.start(l.kernel("mend_accumulate"), ceil.Div(int(params.lines), tiledThreads), tiledThreads, 0, unsafe.Pointer(params))
	}
}

// learn writes the transform of the lane's first input to points.
func (c *convolver) learn(l *lane, points uintptr) {
	params := c.claim(l, 1, 1)
	params.spectrum, params.count, params.learns = points, 1, true
	c.alongRows(l, c.forward, c.inputRows())
	c.alongColumns(l)
}
