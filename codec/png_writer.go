package codec

import (
	"encoding/binary"
	"io"

	"github.com/gpuimg/gpuimg/codec/internal/scanline"
	"github.com/gpuimg/gpuimg/internal/pixels"
	"github.com/gpuimg/gpuimg/raster"
)

// pngWriter writes each frame's strips as parts of one zlib stream.
type pngWriter struct {
	*stripper
	out     io.Writer
	format  raster.Format
	bilevel bool
	adler   uint32
	// sequence numbers an animation's next fcTL or fdAT chunk.
	sequence uint32
}

func encodePNG(out *sink, f raster.Format, o Options) (encoder, error) {
	w, head := &pngWriter{out: out, format: f, bilevel: o.Bilevel}, pngPreamble(f, o.Metadata)
	if o.Bilevel {
		const depthAt, checksumAt = 24, 29
		head[depthAt] = 1
		closeChunk(head[len(pngMagic):checksumAt])
	}
	if o.Frames > 1 {
		head = append(head, w.animationChunks(o)...)
	}
	if _, err := out.Write(head); err != nil {
		return nil, err
	}
	return w, w.startPixels(o)
}

func (w *pngWriter) startPixels(o Options) error {
	w.stripper, w.adler = newStripper(w.format, o, w.stripper), 1
	w.compress, w.write = (*compressor).compress, w.writeStrip
	if w.format.Sample == raster.Uint16 {
		w.fill = pixels.Swap.Apply
	}
	return w.writeData(newChunk("IDAT", []byte(zlibHeader)))
}

func (w *pngWriter) writeStrip(s *strip) error {
	w.adler = scanline.JoinAdler(w.adler, s.adler, s.rows()*(1+s.rowBytes))
	return w.writeData(s.chunk)
}

func (w *pngWriter) endPixels() error {
	if err := w.drain(); err != nil {
		return err
	}
	return w.writeData(newChunk("IDAT", binary.BigEndian.AppendUint32([]byte(emptyFinalBlock), w.adler)))
}

func (w *pngWriter) finish() error {
	if err := w.endPixels(); err != nil {
		return err
	}
	_, err := w.out.Write(newChunk("IEND", nil))
	return err
}
