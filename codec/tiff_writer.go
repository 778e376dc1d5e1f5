package codec

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/gpuimg/gpuimg/codec/internal/huffman"
	"github.com/gpuimg/gpuimg/codec/internal/ifd"
	"github.com/gpuimg/gpuimg/codec/internal/scanline"
	"github.com/gpuimg/gpuimg/codec/internal/tiff"
	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
)

// tiffWriter writes each page as a directory and then deflated strips. The directory states
// the strips' sizes, so a file gets it again afterwards, and a pipe waits for the whole page.
type tiffWriter struct {
	*stripper
	out    *sink
	layout ifd.Layout
	// fields are the page's, but for the offsets and counts of its strips.
	fields          []ifd.Field
	offsets, counts []int64
	// start is the offset of the page's directory, and end that of the next strip.
	start, end int64
	waiting    [][]byte
	pageBytes  int64
}

func encodeTIFF(out *sink, f raster.Format, o Options) (encoder, error) {
	w := &tiffWriter{out: out, layout: ifd.Layout{Big: needsBigTIFF(f, o)}}
	w.end = w.layout.HeaderBytes()
	_, _ = out.Write(w.layout.Header(w.end)) // the sink keeps its error
	return w, w.startPage(f, o)
}

// needsBigTIFF reports whether pages like the first could pass 4 GiB if they did not compress.
func needsBigTIFF(f raster.Format, o Options) bool {
	// Deflate's framing and the lists of strips take under a hundredth.
	const overhead, tagBytes = 1.01, 1 << 10
	page := overhead*float64(f.Height)*float64(storedRowBytes(f, o.Bilevel)) + tagBytes
	page += float64(len(ifd.Layout{Big: true}.Block(o.Metadata.directoryFields())))
	return page*float64(o.Frames) > math.MaxUint32
}

func (w *tiffWriter) startPage(f raster.Format, o Options) error {
	// tifffile cannot undo the predictor for floats without a further package.
	predictor := tiff.Horizontal
	if o.Bilevel || f.Sample.IsFloat() {
		predictor = tiff.NoPredictor
	}
	w.stripper = newStripper(f, o, w.stripper)
	w.compress = func(c *compressor, s *strip) { c.compressTIFF(s, predictor, f) }
	w.write = w.writeStrip
	w.fields, w.pageBytes = tiffFields(f, o, predictor, w.stripRows), int64(f.Height)*int64(w.rowBytes)
	w.offsets, w.counts = make([]int64, w.strips()), make([]int64, w.strips())
	placeholder := w.directory(0)
	w.offsets, w.counts = w.offsets[:0], w.counts[:0]
	w.start, w.end = w.end, w.end+int64(len(placeholder))
	if w.out.at == nil {
		return nil
	}
	_, err := w.out.Write(placeholder)
	return err
}

func tiffFields(f raster.Format, o Options, predictor tiff.Predictor, stripRows int) []ifd.Field {
	bits, photometric := 8*f.Sample.Size(), tiffMinIsBlack
	if o.Bilevel {
		bits = 1
	} else if f.Colors() >= 3 {
		photometric = tiffRGB
	}
	shorts := func(tag uint16, v, n int) ifd.Field {
		return ifd.Integers(tag, ifd.Short, slices.Repeat([]int{v}, n)...)
	}
	fields := append(o.Metadata.directoryFields(),
		ifd.Integers(tiffWidth, ifd.Long, f.Width), ifd.Integers(tiffHeight, ifd.Long, f.Height), ifd.Integers(tiffStripRows, ifd.Long, stripRows),
		shorts(tiffSamples, f.Channels, 1), shorts(tiffBits, bits, f.Channels), shorts(tiffSampleFormat, tiffSampleFormatOf(f.Sample), f.Channels),
		shorts(tiffPhotometric, photometric, 1), shorts(tiffPlanar, 1, 1),
		shorts(tiffCompression, int(tiff.Deflate), 1), shorts(tiffPredictor, int(predictor), 1))
	extra := slices.Repeat([]int{tiffData}, f.Channels-tiffModels[photometric].colours)
	if len(extra) == 0 {
		return fields
	}
	if f.Alpha != raster.NoAlpha {
		extra[len(extra)-1] = tiffUnassociated
	}
	return append(fields, ifd.Integers(tiffExtraSamples, ifd.Short, extra...))
}

func (w *tiffWriter) directory(next int64) []byte {
	kind := w.layout.OffsetType()
	strips := []ifd.Field{ifd.Integers(tiffStripOffsets, kind, w.offsets...), ifd.Integers(tiffStripCounts, kind, w.counts...)}
	return w.layout.Encode(slices.Concat(w.fields, strips), w.start, next)
}

func (w *tiffWriter) HeldBytes() int64 {
	if w.out.at == nil {
		return w.stripper.HeldBytes() + w.pageBytes
	}
	return w.stripper.HeldBytes()
}

func (w *tiffWriter) writeStrip(s *strip) error {
	w.offsets, w.counts = append(w.offsets, w.end), append(w.counts, int64(len(s.chunk)))
	return w.put(s.chunk)
}

// put adds bytes after the page's directory.
func (w *tiffWriter) put(data []byte) error {
	if w.end += int64(len(data)); !w.layout.Big && w.end > math.MaxUint32 {
		return fmt.Errorf("%w: pages larger than the first take the TIFF past 4 GiB; write them to separate files", fault.ErrTooLarge)
	}
	if w.out.at == nil {
		w.waiting = append(w.waiting, bytes.Clone(data))
		return nil
	}
	_, err := w.out.Write(data)
	return err
}

func (w *tiffWriter) endPage(last bool) error {
	if err := w.drain(); err != nil {
		return err
	}
	var next int64
	if !last {
		// Directories must start at even offsets.
		if err := w.put(make([]byte, w.end%2)); err != nil {
			return err
		}
		next = w.end
	}
	if w.out.at != nil {
		errFlush := w.out.Flush()
		_, err := w.out.at.WriteAt(w.directory(next), w.start)
		return cmp.Or(errFlush, err)
	}
	_, err := w.out.Write(w.directory(next))
	for _, chunk := range w.waiting {
		_, err = w.out.Write(chunk) // the sink repeats its first error
	}
	w.waiting = nil
	return err
}

func (w *tiffWriter) next(f raster.Format, o Options) error {
	if err := w.endPage(false); err != nil {
		return err
	}
	return w.startPage(f, o)
}

func (w *tiffWriter) finish() error { return w.endPage(true) }

// compressTIFF sets the strip's chunk to a whole zlib stream.
func (c *compressor) compressTIFF(s *strip, predictor tiff.Predictor, f raster.Format) {
	predicted := strip{pix: s.pix, rowBytes: s.rowBytes, step: s.step}
	if predictor == tiff.Horizontal {
		c.filtered = slices.Grow(c.filtered[:0], len(s.pix))[:len(s.pix)]
		predicted.pix = c.filtered
		for y := range s.rows() {
			tiff.Difference(predicted.row(y), s.row(y), f.Channels, f.Sample.Size())
		}
	}
	_, literal := c.best(&predicted, huffman.Estimate, scanline.None)
	s.chunk = c.appendMatched(s.chunk[:0], c.trial, quickLevel)
	match := s.small() || literal <= flatShare*float64(len(c.trial)) || float64(len(s.chunk)) <= matchShare*literal
	rows := predicted.pix[s.rowBytes:]
	s.chunk = c.appendDeflated(append(s.chunk[:0], zlibHeader...), rows, match)
	s.chunk = binary.BigEndian.AppendUint32(append(s.chunk, emptyFinalBlock...), scanline.Adler(1, rows))
}
