package codec

import (
	"encoding/binary"
	"io"

	"github.com/gpuimg/gpuimg/codec/internal/scanline"
	"github.com/gpuimg/gpuimg/raster"
)

// pngWriter writes strips as parts of one zlib stream.
type pngWriter struct {
	*stripper
	out   io.Writer
	adler uint32
}

func encodePNG(out *sink, f raster.Format, o Options) (encoder, error) {
	w := &pngWriter{stripper: newStripper(f, o, nil), out: out, adler: 1}
	w.compress, w.write = (*compressor).compress, w.writeStrip
	if f.Sample == raster.Uint16 {
		w.fill = scanline.Swap
	}
	_, err := out.Write(append(pngPreamble(f, o.Metadata), newChunk("IDAT", []byte(zlibHeader))...))
	return w, err
}

func (w *pngWriter) writeStrip(s *strip) error {
	w.adler = scanline.JoinAdler(w.adler, s.adler, s.rows()*(1+s.rowBytes))
	_, err := w.out.Write(s.chunk)
	return err
}

func (w *pngWriter) finish() error {
	if err := w.drain(); err != nil {
		return err
	}
	end := newChunk("IDAT", binary.BigEndian.AppendUint32([]byte(emptyFinalBlock), w.adler))
	_, err := w.out.Write(append(end, newChunk("IEND", nil)...))
	return err
}
