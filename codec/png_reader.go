package codec

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/flate"

	"github.com/gpuimg/gpuimg/codec/internal/scanline"
	"github.com/gpuimg/gpuimg/raster"
)

// pngReader streams the rows of a PNG file. It parses zlib's framing itself,
// because the library's Adler-32 takes a fifth as long as inflating.
type pngReader struct {
	raster.Format
	header   pngHeader
	data     pixelData
	packed   *bufio.Reader
	inflater io.Reader
	adler    uint32
	expand   expander
	next     int
	more     bool // says that another frame follows

	filtered, row, above []byte
}

func decodePNG(in io.Reader, l Limits) (picture, error) {
	if _, err := io.CopyN(io.Discard, in, int64(len(pngMagic))); err != nil {
		return picture{}, err
	}
	chunks, h := &chunkReader{in: in}, pngHeader{}
	h.metadata.colourChunks = map[string][]byte{}
	err := h.read(chunks)
	if err != nil {
		return picture{}, err
	}
	if err := l.admit(h.format()); err != nil {
		return picture{}, err
	}
	if chunks.in, err = lookAhead(in, int64(h.storedBytes(h.width))*int64(h.height)/maxInflation); err != nil {
		return picture{}, err
	}
	h.bilevel = h.depth == 1 && h.format().Channels == 1
	h.details = h.storage()
	if h.animation != nil {
		return decodeAPNG(h, chunks, l)
	}
	r, err := newPNGReader(h, pixelData{chunks: chunks, kind: "IDAT"})
	h.rows = r
	if h.interlaced {
		h.rows, h.held = &whole{Format: r.Format, load: r.readInterlaced}, r.Bytes()
	}
	return h.picture, err
}

func newPNGReader(h pngHeader, data pixelData) (*pngReader, error) {
	r := &pngReader{Format: h.format(), header: h, data: data, adler: 1, expand: h.expander()}
	return r, r.startInflating()
}

func (r *pngReader) startInflating() error {
	r.packed = bufio.NewReaderSize(&r.data, bufferBytes)
	var b [2]byte
	if _, err := io.ReadFull(r.packed, b[:]); err != nil {
		return inflateError(err)
	}
	const deflate, presetDictionary = 8, 0x20
	if b[0]&0x8f != deflate || b[1]&presetDictionary != 0 || binary.BigEndian.Uint16(b[:])%31 != 0 {
		return corrupt("the PNG's pixels are not a zlib stream")
	}
	r.inflater = flate.NewReader(r.packed)
	return nil
}

func (r *pngReader) ReadRows(dst *raster.Image) error {
	if r.next == 0 {
		r.startPass(r.Width)
	}
	for y := range dst.Height {
		if err := r.readRow(dst.Row(y)); err != nil {
			return err
		}
	}
	if r.next += dst.Height; r.next == r.Height {
		return r.finish()
	}
	return nil
}

// adam7 gives the first pixel and the spacing of each pass of an interlaced picture.
var adam7 = [...]struct{ x, y, dx, dy int }{
	{0, 0, 8, 8}, {4, 0, 8, 8}, {0, 4, 4, 8}, {2, 0, 4, 4}, {0, 2, 2, 4}, {1, 0, 2, 2}, {0, 1, 1, 2},
}

func (r *pngReader) readInterlaced() (*raster.Image, error) {
	m, size := raster.New(r.Format), r.PixelBytes()
	for _, pass := range adam7 {
		width := (r.Width - pass.x + pass.dx - 1) / pass.dx
		r.startPass(width)
		pixels := make([]byte, width*size)
		for y := pass.y; y < r.Height && width > 0; y += pass.dy {
			if err := r.readRow(pixels); err != nil {
				return nil, err
			}
			copyStrided(m.Row(y)[pass.x*size:], pass.dx*size, pixels, 0, size, size)
		}
	}
	return m, r.finish()
}

// startPass prepares for rows of that many pixels, with zeros above the first.
func (r *pngReader) startPass(width int) {
	n := r.header.storedBytes(width)
	r.filtered, r.row, r.above = make([]byte, 1+n), make([]byte, n), make([]byte, n)
}

func (r *pngReader) readRow(dst []byte) error {
	if _, err := io.ReadFull(r.inflater, r.filtered); err != nil {
		return inflateError(err)
	}
	r.adler = scanline.Adler(r.adler, r.filtered)
	filter := scanline.Filter(r.filtered[0])
	if filter > scanline.Paeth {
		return corrupt("a row of the PNG has an unknown filter")
	}
	filter.Undo(r.row, r.filtered[1:], r.above, r.header.storedBytes(1))
	r.expand(dst, r.row)
	r.row, r.above = r.above, r.row
	return nil
}

// finish verifies all that follows the last row.
func (r *pngReader) finish() error {
	var sum [4]byte
	if _, err := io.ReadFull(r.inflater, sum[:1]); err == nil {
		return corrupt("the PNG has more pixels than its header says")
	} else if !errors.Is(err, io.EOF) {
		return inflateError(err)
	}
	if _, err := io.ReadFull(r.packed, sum[:]); err != nil {
		return inflateError(err)
	}
	if binary.BigEndian.Uint32(sum[:]) != r.adler {
		return corrupt("the PNG's pixels fail their checksum")
	}
	if _, err := io.Copy(io.Discard, &r.data); err != nil || r.more {
		return err
	}
	return readPNGTrailer(r.data.chunks, r.header.animation != nil)
}

// readPNGTrailer verifies the chunks from the current one to IEND.
func readPNGTrailer(c *chunkReader, animated bool) error {
	for c.kind != "IEND" {
		if c.critical() && c.kind != "IDAT" || c.kind == "tRNS" || animated && c.kind == "fcTL" {
			return corrupt(fmt.Sprintf("the PNG's %q chunk is out of place", c.kind))
		}
		if err := c.next(); err != nil {
			return err
		}
	}
	return c.end()
}

// inflateError tells damage from a failure to read. The end of the file is
// never io.EOF here: chunkReader has already reported it as truncation.
func inflateError(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return corrupt("the PNG has fewer pixels than its header says")
	}
	if _, ok := errors.AsType[flate.CorruptInputError](err); ok {
		return corrupt("the PNG's compressed pixels are damaged")
	}
	return err
}
