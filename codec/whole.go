package codec

import (
	"unsafe"

	"github.com/gpuimg/gpuimg/raster"
)

// turnedColumns is the width of the strips in which a picture is transposed. Each
// column is a stored row, and a cache line of each must stay in the L1 cache.
const turnedColumns = 128

// orientation is EXIF's: 1 to 8, or 0 when unstated.
type orientation uint8

func (o orientation) transposes() bool { return o >= 5 }

// walk returns the offset in m.Pix of the upright picture's first pixel, and
// the steps to the pixels right of it and below it.
func (o orientation) walk(m *raster.Image) (first, right, down int) {
	right, down = m.PixelBytes(), m.Stride
	if o == 2 || o == 3 || o == 7 || o == 8 {
		first, right = (m.Width-1)*right, -right
	}
	if o == 3 || o == 4 || o == 6 || o == 7 {
		first, down = first+(m.Height-1)*down, -down
	}
	if o.transposes() {
		return first, down, right
	}
	return first, right, down
}

// whole yields the rows of a picture that cannot be streamed. It loads it when
// they are first asked for, so that a caller can still refuse the file cheaply.
type whole struct {
	raster.Format // once upright
	load          func() (*raster.Image, error)
	orientation   orientation
	stored        *raster.Image
	next          int
}

// turnUpright makes p's rows and resolution those of the picture as it is shown.
func (p *picture) turnUpright() {
	if p.orientation <= 1 {
		return
	}
	stream := p.rows
	w, ok := stream.(*whole)
	if !ok {
		w = &whole{Format: stream.Layout(), load: func() (*raster.Image, error) { return raster.ReadAll(stream) }}
		p.rows, p.held = w, p.held+w.Bytes()
	}
	w.orientation = p.orientation
	if r := &p.metadata.Resolution; p.orientation.transposes() {
		w.Width, w.Height = w.Height, w.Width
		r.X, r.Y = r.Y, r.X
	}
}

func (w *whole) ReadRows(dst *raster.Image) (err error) {
	if w.stored == nil {
		if w.stored, err = w.load(); err != nil {
			return err
		}
		w.load = nil
	}
	first, right, down := w.orientation.walk(w.stored)
	size, width := w.PixelBytes(), w.Width
	if w.orientation.transposes() {
		width = turnedColumns
	}
	for x := 0; x < w.Width; x += width {
		for y := range dst.Height {
			copyStrided(dst.Row(y)[x*size:min(x+width, w.Width)*size], size, w.stored.Pix, first+(w.next+y)*down+x*right, right, size)
		}
	}
	w.next += dst.Height
	return nil
}

// copyStrided fills dst with items of size bytes, dstStep apart. They lie
// srcStep apart in src, the first at offset at.
func copyStrided(dst []byte, dstStep int, src []byte, at, srcStep, size int) {
	if dstStep == size && srcStep == size {
		copy(dst, src[at:])
		return
	}
	if dstStep == size && size <= wordBytes {
		dst, at = gatherWords(dst, src, at, srcStep, size)
	}
	for i := 0; i < len(dst); i, at = i+dstStep, at+srcStep {
		copy(dst[i:i+size], src[at:])
	}
}

const wordBytes = 4

// gatherWords moves a word for each item: the next item overwrites the excess. It returns
// the rest of dst, where there is no room for that, and the offset of its first item.
func gatherWords(dst, src []byte, at, srcStep, size int) ([]byte, int) {
	const unrolled = 4
	n := max(len(dst)-wordBytes+size, 0) / size &^ (unrolled - 1)
	// With both ends inside, no item needs a check of its own.
	if last := at + (n-1)*srcStep; n == 0 || min(at, last) < 0 || max(at, last)+wordBytes > len(src) {
		return dst, at
	}
	to, from := unsafe.Pointer(&dst[0]), unsafe.Pointer(&src[0])
	move := func(i, at int) { *(*[wordBytes]byte)(unsafe.Add(to, i)) = *(*[wordBytes]byte)(unsafe.Add(from, at)) }
	for i := 0; i < n*size; i, at = i+unrolled*size, at+unrolled*srcStep {
		move(i, at)
		move(i+size, at+srcStep)
		move(i+2*size, at+2*srcStep)
		move(i+3*size, at+3*srcStep)
	}
	return dst[n*size:], at
}
