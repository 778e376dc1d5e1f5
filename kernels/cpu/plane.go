package cpu

import "github.com/gpuimg/gpuimg/raster"

// planes moves one channel at a time between images and lines of float64.
type planes struct {
	// packed is room for a line's samples, in any type.
	packed []byte
}

func newPlanes(s *scratch, width int) planes { return planes{take[byte](s, 8*width)} }

func planesBytes(width int) int64 { return floatBytes(1, 2*width) }

// load fills dst with channel c of a row of format f.
func (p planes) load(dst []float64, row []byte, f raster.Format, c int) {
	if f.Channels > 1 {
		copySpaced(p.packed, 1, row[c*f.Sample.Size():], f.Channels, len(dst), f.Sample)
		row = p.packed
	}
	m := imageOfRow(row, len(dst), f.Sample)
	m.Load(dst, 0, 0)
}

// store rounds src into channel c of a row of format f.
func (p planes) store(row []byte, src []float64, f raster.Format, c int) {
	m := imageOfRow(row, len(src), f.Sample)
	if f.Channels == 1 {
		m.Store(src, 0, 0)
		return
	}
	m.Pix = p.packed
	m.Store(src, 0, 0)
	copySpaced(row[c*f.Sample.Size():], f.Channels, p.packed, 1, len(src), f.Sample)
}

// copyAlpha keeps the values of alpha, if there is any. It needs a line as wide as dst.
func (p planes) copyAlpha(dst, src *view, out, in raster.Format, line []float64) {
	for c := in.Colors(); c < in.Channels; c++ {
		for y := dst.y.Lo; y < dst.y.Hi; y++ {
			p.load(line[:dst.x.Len()], src.row(y, dst.x), in, c)
			p.store(dst.row(y, dst.x), line[:dst.x.Len()], out, c)
		}
	}
}

func imageOfRow(row []byte, n int, t raster.Sample) raster.Image {
	return raster.Image{Format: raster.Format{Width: n, Height: 1, Channels: 1, Sample: t}, Pix: row}
}

// copySpaced copies n samples of type t, which lie the given numbers of samples apart.
func copySpaced(dst []byte, dstStep int, src []byte, srcStep, n int, t raster.Sample) {
	switch t.Size() {
	case 1:
		copyEvery(dst, dstStep, src, srcStep, n)
	case 2:
		copyEvery(raster.Cast[uint16](dst), dstStep, raster.Cast[uint16](src), srcStep, n)
	case 4:
		copyEvery(raster.Cast[uint32](dst), dstStep, raster.Cast[uint32](src), srcStep, n)
	default:
		copyEvery(raster.Cast[uint64](dst), dstStep, raster.Cast[uint64](src), srcStep, n)
	}
}

func copyEvery[T raster.Number](dst []T, dstStep int, src []T, srcStep, n int) {
	for i := range n {
		dst[i*dstStep] = src[i*srcStep]
	}
}

// facing returns the factor that makes the greatest value the least, if that is the one wanted.
// Rounding is symmetric, so negating what goes in and comes out changes nothing else.
func facing(greatest bool) float64 {
	if greatest {
		return -1
	}
	return 1
}
