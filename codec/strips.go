package codec

import (
	"github.com/gpuimg/gpuimg/internal/pages"
	"github.com/gpuimg/gpuimg/raster"
)

const (
	// stripBytes is about how many bytes of rows are compressed as one. It is
	// fixed, so that the output does not depend on the machine.
	stripBytes = 1 << 20
	// maxCompressors bounds memory on large machines; no source feeds more.
	maxCompressors = 8

	zlibHeader, emptyFinalBlock = "\x78\x01", "\x03\x00"
)

// stripper cuts rows into strips, compresses each on a goroutine of its own, and writes them in order.
type stripper struct {
	// fill stores a row. It starts as a copy, or a packing to one bit. A format sets the other two.
	fill     func(dst, row []byte)
	compress func(*compressor, *strip)
	write    func(*strip) error

	height, stripRows, rowBytes, step int

	taken       int    // rows
	filling     *strip // the last one sent, until another row arrives
	sent        []*strip
	compressors chan *compressor // those that are idle
}

// strip is some rows of a picture, then the chunk that holds them.
type strip struct {
	pix      []byte // as the file stores them, starting with the row above the strip
	rowBytes int
	step     int // bytes in a pixel
	chunk    []byte
	adler    uint32
	done     chan struct{}
}

func (s *strip) rows() int { return len(s.pix)/s.rowBytes - 1 }

// row returns row y, from -1.
func (s *strip) row(y int) []byte { return s.pix[(y+1)*s.rowBytes:][:s.rowBytes] }

// newStripper takes over the compressors of drained, if that is not nil.
func newStripper(f raster.Format, o Options, drained *stripper) *stripper {
	w := &stripper{fill: func(dst, row []byte) { copy(dst, row) }, height: f.Height, rowBytes: storedRowBytes(f, o.Bilevel), step: f.PixelBytes()}
	if o.Bilevel {
		w.fill = packBilevel
	}
	w.stripRows = min(stripBytes/w.rowBytes+1, f.Height)
	if drained != nil {
		w.compressors = drained.compressors
		return w
	}
	w.compressors = make(chan *compressor, min(o.Threads, maxCompressors))
	for range cap(w.compressors) {
		w.compressors <- new(compressor)
	}
	return w
}

func storedRowBytes(f raster.Format, bilevel bool) int {
	if bilevel {
		return (f.Width + 7) / 8
	}
	return f.RowBytes()
}

// packBilevel sets a bit, from the highest, for each pixel of 128 or more.
func packBilevel(dst, row []byte) {
	clear(dst)
	for x, v := range row {
		dst[x>>3] |= v & 0x80 >> (x & 7)
	}
}

func (w *stripper) strips() int { return (w.height-1)/w.stripRows + 1 }

// HeldBytes counts, for each strip in flight, its pixels, its chunk, its filtered rows and deflate's tables.
func (w *stripper) HeldBytes() int64 {
	return int64(min(cap(w.compressors)+1, w.strips())) * (3*int64(w.stripRows+1)*int64(w.rowBytes) + 1<<20)
}

func (w *stripper) WriteRows(src *raster.Image) error {
	for y := range src.Height {
		if w.taken%w.stripRows == 0 {
			if err := w.startStrip(); err != nil {
				return err
			}
		}
		s := w.filling
		s.pix = s.pix[:len(s.pix)+s.rowBytes]
		w.fill(s.row(s.rows()-1), src.Row(y))
		if w.taken++; w.taken%w.stripRows == 0 || w.taken == w.height {
			w.send(s)
		}
	}
	return nil
}

// startStrip reuses the oldest strip if it is ready, or once every compressor has work and one more waits.
func (w *stripper) startStrip() (err error) {
	var s *strip
	if n := len(w.sent); n == 0 || n <= cap(w.compressors) && len(w.sent[0].done) == 0 {
		s = &strip{pix: pages.Grow(nil, (1+w.stripRows)*w.rowBytes), rowBytes: w.rowBytes, step: w.step, done: make(chan struct{}, 1)}
	} else if s, err = w.writeOldest(); err != nil {
		return err
	}
	s.pix = s.pix[:s.rowBytes]
	if last := w.filling; last != nil {
		copy(s.pix, last.row(last.rows()-1))
	} else {
		clear(s.pix)
	}
	w.filling = s
	return nil
}

func (w *stripper) send(s *strip) {
	w.sent = append(w.sent, s)
	go func() {
		c := <-w.compressors
		w.compress(c, s)
		w.compressors <- c
		s.done <- struct{}{}
	}()
}

func (w *stripper) writeOldest() (*strip, error) {
	s := w.sent[0]
	w.sent = w.sent[1:]
	<-s.done
	return s, w.write(s)
}

// drain writes the strips that remain after the last row.
func (w *stripper) drain() error {
	for len(w.sent) > 0 {
		if _, err := w.writeOldest(); err != nil {
			return err
		}
	}
	return nil
}

func (w *stripper) stop() {
	for _, s := range w.sent {
		<-s.done
	}
}
