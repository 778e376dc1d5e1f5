package codec

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"math/bits"

	"github.com/gpuimg/gpuimg/raster"
)

// bmpReader fetches each row by its offset, so a file that starts at the bottom streams too.
type bmpReader struct {
	raster.Format
	header bmpHeader
	file   *io.SectionReader
	expand expander
	stored []byte
	next   int
}

func decodeBMP(file *io.SectionReader, l Limits) (picture, error) {
	h, err := readBMPHeader(file)
	if err != nil {
		return picture{}, err
	}
	r := &bmpReader{Format: byteFormat(int(h.Width), h.rows(), 3), header: h, file: file}
	if err := l.admit(r.Format); err != nil {
		return picture{}, err
	}
	const longestRun = 255
	left := file.Size() - int64(h.PixelsAt)
	if h.runs() && r.Pixels() > sparsePixels+left*longestRun || !h.runs() && left < h.stride()*int64(r.Height) {
		return picture{}, errTruncated
	}
	p := picture{rows: r, details: fmt.Sprintf("%d-bit", h.Depth)}
	if h.Depth <= 8 {
		p.bilevel, err = r.takePalette()
	} else {
		r.takeMasks()
	}
	if h.runs() {
		p.rows, p.held, p.details = &whole{Format: r.Format, load: r.readRuns}, r.Bytes()+r.Pixels(), p.details+", run-length"
	}
	return p, cmp.Or(err, r.takeMetadata(&p.metadata))
}

func (r *bmpReader) takeMetadata(m *Metadata) (err error) {
	h := &r.header
	if h.XPerMetre > 0 && h.YPerMetre > 0 {
		m.Resolution = Resolution{X: float64(h.XPerMetre) * metresPerInch, Y: float64(h.YPerMetre) * metresPerInch}
	}
	if h.Space == bmpEmbedded {
		if int64(h.ProfileBytes) > int64(maxProfileBytes) {
			return errProfileSize
		}
		m.ICC, err = readSpan(r.file, bmpFileBytes+int64(h.ProfileAt), int64(h.ProfileBytes))
	}
	return err
}

// takePalette makes the picture gray if every entry is. An index past the palette is black.
func (r *bmpReader) takePalette() (bilevel bool, err error) {
	h, entry := &r.header, 4
	if h.Bytes == bmpCoreBytes {
		entry = 3
	}
	at, most := bmpFileBytes+h.Bytes, uint32(1)<<h.Depth
	colours := int(min(cmp.Or(h.Colors, most), most, (h.PixelsAt-at)/uint32(entry)))
	if colours == 0 {
		return false, corrupt("the BMP's palette is missing")
	}
	b, err := readSpan(r.file, int64(at), int64(colours*entry))
	if err != nil {
		return false, err
	}
	var table [256][4]byte
	r.Channels, bilevel = 1, h.Depth == 1
	for i := range colours {
		blue, green, red := b[i*entry], b[i*entry+1], b[i*entry+2]
		if table[i] = [4]byte{red, green, blue}; red != green || green != blue {
			r.Channels = 3
		}
		bilevel = bilevel && r.Channels == 1 && red%255 == 0
	}
	depth := int(h.Depth)
	if h.runs() {
		depth = 8
	}
	r.expand = lookUp(&table, depth, r.Channels)
	return bilevel, nil
}

func (r *bmpReader) takeMasks() {
	masks, size := r.header.Masks, int(r.header.Depth/8)
	if masks[3] != 0 {
		r.Format = byteFormat(r.Width, r.Height, 4)
	}
	channels := r.Channels
	r.expand = func(dst, stored []byte) {
		for c, mask := range masks[:channels] {
			shift := bits.TrailingZeros32(mask)
			if mask>>shift == 255 && shift%8 == 0 && shift/8 < size {
				for i, at := c, shift/8; i < len(dst); i, at = i+channels, at+size {
					dst[i] = stored[at]
				}
				continue
			}
			white := max(uint64(mask>>shift), 1)
			for i, at := c, 0; i < len(dst); i, at = i+channels, at+size {
				v := binary.LittleEndian.Uint32(stored[at:]) & mask >> shift
				dst[i] = byte((uint64(v)*255 + white/2) / white)
			}
		}
	}
}

// place returns the position in the file of row y, and the reverse.
func (r *bmpReader) place(y int) int {
	if r.header.Height < 0 {
		return y
	}
	return r.Height - 1 - y
}

func (r *bmpReader) ReadRows(dst *raster.Image) error {
	stride := r.header.stride()
	if r.stored == nil {
		// The last pixel of 16 bits is loaded as 32 like the rest.
		r.stored = make([]byte, stride+2)
	}
	for y := range dst.Height {
		if n, err := r.file.ReadAt(r.stored[:stride], int64(r.header.PixelsAt)+int64(r.place(r.next))*stride); int64(n) < stride {
			return err
		}
		r.expand(dst.Row(y), r.stored)
		r.next++
	}
	return nil
}

func (r *bmpReader) readRuns() (*raster.Image, error) {
	at := int64(r.header.PixelsAt)
	runs := bmpRuns{in: bufio.NewReader(io.NewSectionReader(r.file, at, max(r.file.Size()-at, 0))), depth: int(r.header.Depth)}
	runs.indices = raster.New(byteFormat(r.Width, r.Height, 1))
	for !runs.ended {
		if err := runs.step(); err != nil {
			return nil, err
		}
	}
	m := raster.New(r.Format)
	for y := range r.Height {
		r.expand(m.Row(y), runs.indices.Row(r.place(y)))
	}
	return m, nil
}

// bmpRuns decodes RLE4 and RLE8. Pixels that they skip keep index 0.
type bmpRuns struct {
	in      io.Reader
	depth   int
	indices *raster.Image
	x, y    int
	ended   bool
	buffer  [256]byte
}

func (r *bmpRuns) step() error {
	const endOfRow, endOfPicture, move = 0, 1, 2
	b := r.buffer[:]
	_, err := io.ReadFull(r.in, b[:2])
	switch count, code := int(b[0]), int(b[1]); {
	case err != nil:
	case count > 0:
		err = r.put(count, b[1:2])
	case code == endOfRow:
		r.x, r.y = 0, r.y+1
	case code == endOfPicture:
		r.ended = true
	case code == move:
		_, err = io.ReadFull(r.in, b[:2])
		r.x, r.y = r.x+int(b[0]), r.y+int(b[1])
	default:
		if _, err = io.ReadFull(r.in, b[:(code*r.depth+15)/16*2]); err == nil {
			err = r.put(code, b)
		}
	}
	r.ended = r.ended || r.y >= r.indices.Height
	return err
}

// put stores count indices from packed, which repeats. Some writers include a row's padding.
func (r *bmpRuns) put(count int, packed []byte) error {
	const padding = 7
	row := r.indices.Row(r.y)
	if r.x+count > len(row)+padding {
		return corrupt("a run of the BMP passes the end of its row")
	}
	for i := range min(count, len(row)-r.x) {
		bit := i * r.depth
		row[r.x+i] = packed[bit/8%len(packed)] << (bit % 8) >> (8 - r.depth)
	}
	r.x += count
	return nil
}
