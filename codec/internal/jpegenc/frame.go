// Package jpegenc codes rows of pixels as baseline JPEG, in strips that do not depend on each other.
package jpegenc

import (
	"encoding/binary"
	"slices"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/zigzag"
	"github.com/gpuimg/gpuimg/raster"
)

// stripBytes is about how many bytes of pixels lie between restart markers. It
// is fixed, so that the output does not depend on the machine.
const stripBytes = 1 << 19

// Frame is how a picture is coded. It does not change, so goroutines may share it.
type Frame struct {
	format  raster.Format
	quality int
	// side is that of a unit, in pixels: the square whose blocks are coded together.
	side int
	// unit gives the component of each of those blocks.
	unit       []int
	components [3]component
	routines
}

// routines are the stages of coding. Each set gives the same bits.
type routines struct {
	widen, separate, subsample func(dst []block, pix []byte, stride int)
	transform                  func(dst []levels, src []block, of []*component)
	code                       func(dst []byte, at *cursor, src []levels, of []*component, l *lookups)
}

func plain() routines {
	return routines{widenPlain, separatePlain, subsamplePlain, transformPlain, codePlain}
}

// NewFrame is for uint8 pixels with sides up to 65535, and libjpeg's quality from 1 to 100.
// The last of 2 or 4 channels is straight alpha. halve stores colour at half size on both axes.
func NewFrame(format raster.Format, quality int, halve bool) *Frame {
	f := &Frame{format: format, quality: quality, side: 8, unit: []int{0, 1, 2}, routines: fastest()}
	summed := 1.0
	if format.Colors() == 1 {
		f.unit = []int{0}
	} else if halve {
		f.side, f.unit, summed = 16, []int{0, 0, 0, 0, 1, 2}, 4
	}
	f.components = [3]component{
		newComponent(luma, quality, 1),
		newComponent(chroma, quality, summed*2*(1-blueShare)),
		newComponent(chroma, quality, summed*2*(1-redShare)),
	}
	return f
}

// padded rounds a number of pixels up to whole units.
func (f *Frame) padded(n int) int { return ceil.To(n, f.side) }

// stride returns the bytes in a row of a strip.
func (f *Frame) stride() int { return f.padded(f.format.Width) * f.format.Channels }

// stripRows returns the height of every strip but the last.
func (f *Frame) stripRows() int { return f.padded(min(stripBytes/f.stride()+1, f.format.Height)) }

// HeldBytes estimates the most memory that so many strips hold at once: pixels, code and scratch.
func (f *Frame) HeldBytes(strips int) int64 {
	strips = min(strips, (f.format.Height-1)/f.stripRows()+1)
	return int64(strips) * (3*int64(f.stripRows()*f.stride()) + 1<<16)
}

// Segment is a marker and what follows its length.
type Segment struct {
	Marker byte
	Body   []byte
}

// codes returns the definitions of k's Huffman codes, as a DHT segment holds them.
func (k kind) codes() (body []byte) {
	for class, h := range []huffman{k.dc(), k.ac()} {
		body = slices.Concat(body, []byte{byte(class<<4) | byte(k)}, h.counts[:], h.symbols)
	}
	return body
}

// StandardCodes returns the body of a DHT segment with the four codes of the standard's annex K.
func StandardCodes() []byte { return append(luma.codes(), chroma.codes()...) }

// Segments returns what comes between a file's metadata and its first strip.
func (f *Frame) Segments() []Segment {
	const dqt, sof0, dht, dri, sos = 0xdb, 0xc0, 0xc4, 0xdd, 0xda
	pair := func(n int) []byte { return binary.BigEndian.AppendUint16(nil, uint16(n)) }
	colours := byte(f.format.Colors())
	var quantisers, codes []byte
	for k := range kind(min(colours, 2)) {
		quantisers = append(quantisers, byte(k))
		steps := k.steps(f.quality)
		for _, place := range zigzag.Order {
			quantisers = append(quantisers, steps[place])
		}
		codes = append(codes, k.codes()...)
	}
	sampling := []byte{1, 0x11 * byte(f.side/8), 0, 2, 0x11, 1, 3, 0x11, 1}[:3*colours]
	selectors := []byte{1, 0x00, 2, 0x11, 3, 0x11}[:2*colours]
	segments := []Segment{
		{dqt, quantisers},
		{sof0, slices.Concat([]byte{8}, pair(f.format.Height), pair(f.format.Width), []byte{colours}, sampling)},
		{dht, codes},
	}
	if f.stripRows() < f.format.Height {
		segments = append(segments, Segment{dri, pair(f.stripRows() / f.side * f.padded(f.format.Width) / f.side)})
	}
	return append(segments, Segment{sos, slices.Concat([]byte{colours}, selectors, []byte{0, 63, 0})})
}
