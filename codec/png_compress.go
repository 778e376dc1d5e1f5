package codec

import (
	"bytes"
	"math"

	"github.com/klauspost/compress/flate"

	"github.com/gpuimg/gpuimg/codec/internal/huffman"
	"github.com/gpuimg/gpuimg/codec/internal/scanline"
	"github.com/gpuimg/gpuimg/internal/pages"
)

const (
	// quickLevel is a sixth smaller than deflate level 1 on filtered rows, for a quarter more time.
	quickLevel = 4
	// The quick levels find a long run a row away, where each match costs five
	// times the bits. So a strip that shrinks to runShare is redone at thoroughLevel.
	thoroughLevel, runShare = 7, 0.01
	// Methods are tried on so many patches of so many bytes, along a strip's diagonal.
	// A patch is several rows tall, so that repeats from row to row show.
	patches, patchBytes, patchWidth = 6, 4096, 1024
	// Matching takes several times as long, so it must shrink the trial to this share.
	matchShare = 0.92
	// A trial that shrinks to this share is nearly flat, and says little of the rest of the strip.
	flatShare = 0.04
)

// compressor holds the scratch memory for one strip at a time.
type compressor struct {
	filtered, trial []byte
	literals        *huffman.Encoder
	matchers        [thoroughLevel + 1]*flate.Writer
}

// compress sets the strip's chunk and checksum.
func (c *compressor) compress(s *strip) {
	filter, match := c.choose(s)
	c.filtered = s.appendFiltered(c.filtered[:0], filter, 0, s.rows(), 0, s.rowBytes)
	s.adler = scanline.Adler(1, c.filtered)
	s.chunk = closeChunk(c.appendDeflated(openChunk(s.chunk, "IDAT"), c.filtered, match))
}

// appendDeflated appends p as blocks that are not final and end on a byte boundary.
func (c *compressor) appendDeflated(dst, p []byte, match bool) []byte {
	start := len(dst)
	if !match {
		if c.literals == nil {
			c.literals = new(huffman.Encoder)
		}
		dst = c.literals.Append(dst, p)
	}
	// The matcher stores noise as it is, where a Huffman code would enlarge it.
	if match || len(dst) > len(p) {
		dst = c.appendMatched(dst[:start], p, quickLevel)
	}
	if float64(len(dst)) < runShare*float64(len(p)) {
		dst = c.appendMatched(dst[:start], p, thoroughLevel)
	}
	return dst
}

// choose returns the filter for a strip, and whether to search it for repeats.
// Photographs have few; flat art, text and masks have many.
func (c *compressor) choose(s *strip) (filter scanline.Filter, match bool) {
	matched := func(p []byte) int {
		s.chunk = c.appendMatched(s.chunk[:0], p, quickLevel)
		return len(s.chunk)
	}
	if !s.small() {
		filter, size := c.best(s, huffman.Estimate, scanline.Paeth, scanline.Up, scanline.Average)
		if size > flatShare*float64(len(c.trial)) {
			if _, other := c.best(s, matched, scanline.Up); other > matchShare*size {
				return filter, false
			}
		}
	}
	filter, _ = c.best(s, matched, scanline.Up, scanline.Paeth, scanline.Sub, scanline.None)
	return filter, true
}

// best returns the first of the filters under which the strip's patches cost least.
func (c *compressor) best(s *strip, cost func([]byte) int, filters ...scanline.Filter) (best scanline.Filter, least float64) {
	least = math.Inf(1)
	for _, f := range filters {
		c.trial = s.appendPatches(c.trial[:0], f)
		if size := float64(cost(c.trial)); size < least {
			best, least = f, size
		}
	}
	return best, least
}

func (c *compressor) appendMatched(dst, p []byte, level int) []byte {
	// The level is valid and the destination is memory, so nothing here can fail.
	if c.matchers[level] == nil {
		c.matchers[level], _ = flate.NewWriter(nil, level)
	}
	matcher, out := c.matchers[level], bytes.NewBuffer(dst)
	matcher.Reset(out)
	_, _ = matcher.Write(p)
	_ = matcher.Flush()
	return out.Bytes()
}

// small reports whether the strip is tried whole rather than in patches.
func (s *strip) small() bool { return len(s.pix) <= 2*patches*patchBytes }

func (s *strip) appendPatches(dst []byte, f scanline.Filter) []byte {
	if s.small() {
		return s.appendFiltered(dst, f, 0, s.rows(), 0, s.rowBytes)
	}
	width := min(s.rowBytes, patchWidth/s.step*s.step)
	rows := min(patchBytes/width, s.rows())
	for i := range patches {
		y := (s.rows() - rows) * (2*i + 1) / (2 * patches)
		x := (s.rowBytes - width) / s.step * i / (patches - 1) * s.step
		dst = s.appendFiltered(dst, f, y, rows, x, width)
	}
	return dst
}

// appendFiltered appends bytes x to x+width of so many rows from y, each after the filter's number.
func (s *strip) appendFiltered(dst []byte, f scanline.Filter, y, rows, x, width int) []byte {
	dst = pages.Grow(dst, rows*(1+width))
	for end := y + rows; y < end; y++ {
		dst = append(dst, byte(f))[:len(dst)+1+width]
		f.Apply(dst[len(dst)-width:], s.row(y)[x:x+width], s.row(y - 1)[x:x+width], s.step)
	}
	return dst
}
