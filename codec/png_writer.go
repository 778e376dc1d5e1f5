package codec

import (
	"encoding/binary"
	"io"

	"github.com/gpuimg/gpuimg/codec/internal/scanline"
	"github.com/gpuimg/gpuimg/raster"
)

const (
	// stripBytes is about how many bytes of rows are compressed as one. It is
	// fixed, so that the output does not depend on the machine.
	stripBytes = 1 << 20
	// maxCompressors bounds memory on large machines; no source feeds more.
	maxCompressors = 8
)

// pngWriter cuts rows into strips, compresses each on a goroutine of its own,
// and writes them in order as parts of one zlib stream.
type pngWriter struct {
	out         io.Writer
	format      raster.Format
	taken       int    // rows
	filling     *strip // the last one sent, until another row arrives
	sent        []*strip
	compressors chan *compressor // those that are idle
	adler       uint32
}

// strip is some rows of a picture, then the chunk that holds them.
type strip struct {
	pix      []byte // in PNG's byte order, starting with the row above the strip
	rowBytes int
	step     int // bytes in a pixel
	chunk    []byte
	adler    uint32
	done     chan struct{}
}

func (s *strip) rows() int { return len(s.pix)/s.rowBytes - 1 }

// row returns row y, from -1.
func (s *strip) row(y int) []byte { return s.pix[(y+1)*s.rowBytes:][:s.rowBytes] }

func encodePNG(out *sink, f raster.Format, o Options) (encoder, error) {
	w := &pngWriter{out: out, format: f, compressors: make(chan *compressor, min(o.Threads, maxCompressors)), adler: 1}
	for range cap(w.compressors) {
		w.compressors <- new(compressor)
	}
	const zlibHeader = "\x78\x01"
	_, err := out.Write(append(pngPreamble(f, o.Metadata), newChunk("IDAT", []byte(zlibHeader))...))
	return w, err
}

func (w *pngWriter) stripRows() int { return min(stripBytes/w.format.RowBytes()+1, w.format.Height) }

// HeldBytes counts, for each strip in flight, its pixels, its chunk, its filtered rows and deflate's tables.
func (w *pngWriter) HeldBytes() int64 {
	strips := min(cap(w.compressors)+1, (w.format.Height-1)/w.stripRows()+1)
	return int64(strips) * (3*int64(w.stripRows()+1)*int64(w.format.RowBytes()) + 1<<20)
}

func (w *pngWriter) WriteRows(src *raster.Image) error {
	for y := range src.Height {
		if w.taken%w.stripRows() == 0 {
			if err := w.startStrip(); err != nil {
				return err
			}
		}
		s := w.filling
		s.pix = s.pix[:len(s.pix)+s.rowBytes]
		copySamples(s.row(s.rows()-1), src.Row(y), src.Sample.Size())
		if w.taken++; w.taken%w.stripRows() == 0 || w.taken == w.format.Height {
			w.send(s)
		}
	}
	return nil
}

// startStrip reuses the oldest strip once every compressor has work and one more waits.
func (w *pngWriter) startStrip() (err error) {
	var s *strip
	if n := w.format.RowBytes(); len(w.sent) <= cap(w.compressors) {
		s = &strip{pix: make([]byte, (1+w.stripRows())*n), rowBytes: n, step: w.format.PixelBytes(), done: make(chan struct{}, 1)}
	} else if s, err = w.writeOldest(); err != nil {
		return err
	}
	s.pix = s.pix[:s.rowBytes]
	if last := w.filling; last != nil {
		copy(s.pix, last.row(last.rows()-1))
	}
	w.filling = s
	return nil
}

func (w *pngWriter) send(s *strip) {
	w.sent = append(w.sent, s)
	go func() {
		c := <-w.compressors
		c.compress(s)
		w.compressors <- c
		s.done <- struct{}{}
	}()
}

func (w *pngWriter) writeOldest() (*strip, error) {
	s := w.sent[0]
	w.sent = w.sent[1:]
	<-s.done
	w.adler = scanline.JoinAdler(w.adler, s.adler, s.rows()*(1+s.rowBytes))
	_, err := w.out.Write(s.chunk)
	return s, err
}

func (w *pngWriter) finish() error {
	for len(w.sent) > 0 {
		if _, err := w.writeOldest(); err != nil {
			return err
		}
	}
	const emptyFinalBlock = "\x03\x00"
	end := newChunk("IDAT", binary.BigEndian.AppendUint32([]byte(emptyFinalBlock), w.adler))
	_, err := w.out.Write(append(end, newChunk("IEND", nil)...))
	return err
}

func (w *pngWriter) stop() {
	for _, s := range w.sent {
		<-s.done
	}
}
