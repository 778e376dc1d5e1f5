package jpegenc

import (
	"slices"
	"sync"

	"github.com/gpuimg/gpuimg/codec/internal/scanline"
	"github.com/gpuimg/gpuimg/internal/pages"
)

// tileBlocks is how many blocks pass through each stage at once, so that they stay in
// the first-level cache. It is a whole number of units of every kind.
const tileBlocks = 48

// Strip gathers the rows between two restart markers, and codes them. It is for one goroutine at a time.
type Strip struct {
	// The samples come first, where they are aligned for vectors.
	samples    [tileBlocks]block
	components [3]component
	levels     [tileBlocks]levels
	of         [tileBlocks]*component
	at         cursor

	frame           *Frame
	top             int
	pix, bits, code []byte
}

// idle spares each file of a batch the cost of fresh memory.
var idle = sync.Pool{New: func() any { return new(Strip) }}

// NewStrip returns an empty strip that starts at row top: 0, or where another ended.
func (f *Frame) NewStrip(top int) *Strip {
	s := idle.Get().(*Strip)
	s.frame, s.top, s.components = f, top, f.components
	if n := f.stripRows() * f.stride(); cap(s.pix) < n {
		// A photograph's code fits in a quarter of its pixels.
		all := pages.Grow(nil, n+n/4*2)
		s.pix, s.bits, s.code = all[:0:n], all[n:n:n+n/4], all[n+n/4:n+n/4]
	}
	s.pix = s.pix[:0]
	for i := range s.of {
		s.of[i] = &s.components[f.unit[i%len(f.unit)]]
	}
	return s
}

// Release ends the use of s, and of what Encode returned.
func (s *Strip) Release() { idle.Put(s) }

// Add copies the next row, and reports whether it was the strip's last.
// Units that reach beyond the picture repeat its edge.
func (s *Strip) Add(row []byte) (full bool) {
	f := s.frame
	s.pix = append(s.pix, row...)
	s.repeat(f.format.Channels, f.padded(f.format.Width)-f.format.Width)
	rows := len(s.pix) / f.stride()
	if s.top+rows < f.format.Height {
		return rows == f.stripRows()
	}
	s.repeat(f.stride(), f.padded(rows)-rows)
	return true
}

// repeat appends the last n bytes so many times.
func (s *Strip) repeat(n, times int) {
	for range times {
		s.pix = append(s.pix, s.pix[len(s.pix)-n:]...)
	}
}

// Encode returns a full strip's part of the file, with the marker that follows it.
func (s *Strip) Encode() []byte {
	f := s.frame
	colours, width := f.format.Colors(), f.padded(f.format.Width)
	if colours < f.format.Channels {
		s.pix = scanline.OnWhite(s.pix, s.pix, colours)
	}
	s.at = cursor{}
	stride, tileWidth := width*colours, tileBlocks/len(f.unit)*f.side
	for rows := range slices.Chunk(s.pix, f.side*stride) {
		for x := 0; x < width; x += tileWidth {
			s.encodeTile(rows[x*colours:], stride, min(tileWidth, width-x)/f.side*len(f.unit))
		}
	}
	// Ones fill the last byte.
	s.at = s.at.put(s.room(1), word{0x7f, 7}, 0)
	s.code = append(appendStuffed(s.code[:0], s.bits[:s.at.bytes]), 0xff, s.marker())
	return s.code
}

func (s *Strip) marker() byte {
	const firstRestart, endOfImage = 0xd0, 0xd9
	rows := s.frame.stripRows()
	if s.top+rows >= s.frame.format.Height {
		return endOfImage
	}
	return firstRestart + byte(s.top/rows%8)
}

// encodeTile codes the units at the start of pix, which have n blocks.
func (s *Strip) encodeTile(pix []byte, stride, n int) {
	f, samples := s.frame, s.samples[:n]
	switch {
	case len(f.unit) == 1:
		f.widen(samples, pix, stride)
	case f.side == 8:
		f.separate(samples, pix, stride)
	default:
		f.subsample(samples, pix, stride)
	}
	f.transform(s.levels[:n], samples, s.of[:n])
	f.code(s.room(n), &s.at, s.levels[:n], s.of[:n], shared())
}

// room returns the bits so far, with space for so many more blocks.
func (s *Strip) room(blocks int) []byte {
	s.bits = slices.Grow(s.bits[:s.at.bytes], blocks*maxBlockBytes)
	return s.bits[:cap(s.bits)]
}
