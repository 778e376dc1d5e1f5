// Package fax decodes the CCITT codes in TIFF. Unlike x/image/ccitt, it takes
// fill bits, two-dimensional Group 3 and rows with no end-of-line code.
package fax

import (
	"errors"
	"io"
)

// Scheme is a way to code rows.
type Scheme uint8

// The schemes.
const (
	// RunLength rows are runs, and start on a byte.
	RunLength Scheme = iota
	// Group3 rows are runs after an end-of-line code.
	Group3
	// Group3Mixed rows have a bit after that code, which is 0 if they refer to the row above.
	Group3Mixed
	// Group4 rows all refer to the row above.
	Group4
)

var errDamaged = errors.New("bad fax code")

// Reader yields rows at one bit a pixel, with 1 for black.
type Reader struct {
	in     io.ByteReader
	scheme Scheme
	width  int
	tables [3]*table
	// bits has count unread bits at its top. count is negative once the input has been overrun.
	bits  uint64
	count int
	// changes and above list where the colour changes in this row and the last, starting from white.
	changes, above []int32
}

// NewReader returns a reader of rows of that many pixels.
func NewReader(in io.ByteReader, s Scheme, width int) *Reader {
	return &Reader{in: in, scheme: s, width: width, tables: tables()}
}

// Read decodes one row, for which row must have exactly the room.
func (r *Reader) Read(row []byte) (int, error) {
	end := int32(r.width)
	r.changes, r.above = r.above[:0], r.changes
	r.above = append(r.above, end, end, end)
	if !r.decodeRow() || r.count < 0 {
		return 0, errDamaged
	}
	clear(row)
	for i := 1; i < len(r.changes); i += 2 {
		blacken(row, r.changes[i-1], r.changes[i])
	}
	return len(row), nil
}

func (r *Reader) decodeRow() bool {
	switch r.scheme {
	case RunLength:
		r.skip(r.count & 7)
	case Group4:
		return r.decodeModes()
	default:
		if !r.skipEndOfLine() {
			return false
		}
		if r.scheme == Group3Mixed && r.bit() == 0 {
			return r.decodeModes()
		}
	}
	x, ok := 0, true
	for ok && x < r.width {
		x, ok = r.run(x)
	}
	return ok
}

// skipEndOfLine passes eleven or more zeros and a one.
func (r *Reader) skipEndOfLine() bool {
	zeros := 0
	for r.bit() == 0 && r.count >= 0 {
		zeros++
	}
	return zeros >= 11
}

// decodeModes reads a row that refers to the one above.
func (r *Reader) decodeModes() bool {
	for x, i := -1, 0; x < r.width; {
		// above[i] becomes the first change right of x that leaves the current colour.
		for i = max(i-2, 0)&^1 | len(r.changes)&1; int(r.above[i]) <= x; {
			i += 2
		}
		mode, ok := r.symbol(r.tables[2])
		switch {
		case !ok:
		case mode == modePass:
			if x = int(r.above[i+1]); x == r.width {
				ok = r.change(x)
			}
		case mode == modeHorizontal:
			if x, ok = r.run(max(x, 0)); ok {
				x, ok = r.run(x)
			}
		default:
			next := int(r.above[i]) + mode - modeBelow
			x, ok = next, next >= max(x, 0) && r.change(next)
		}
		if !ok {
			return false
		}
	}
	return true
}

// run reads a run of the current colour from x, and returns its end.
func (r *Reader) run(x int) (end int, ok bool) {
	for x <= r.width {
		symbol, ok := r.symbol(r.tables[len(r.changes)&1])
		if symbol < shortRuns {
			return x + symbol, ok && r.change(x+symbol)
		}
		x += (symbol - shortRuns + 1) * shortRuns
	}
	return x, false
}

// change records one at x, unless the row has no room for it.
func (r *Reader) change(x int) bool {
	r.changes = append(r.changes, int32(x))
	return x <= r.width && len(r.changes) <= 2*r.width+2
}

func (r *Reader) symbol(t *table) (int, bool) {
	if r.count < maxCodeBits {
		r.fill()
	}
	code := t[r.bits>>(64-maxCodeBits)]
	r.skip(int(code.length))
	return int(code.symbol), code.length > 0
}

func (r *Reader) bit() uint64 {
	r.fill()
	bit := r.bits >> 63
	r.skip(1)
	return bit
}

func (r *Reader) skip(n int) { r.bits, r.count = r.bits<<n, r.count-n }

func (r *Reader) fill() {
	for ; r.count >= 0 && r.count <= 56; r.count += 8 {
		b, err := r.in.ReadByte()
		if err != nil {
			return // it is a failure only if the bits turn out to be needed
		}
		r.bits |= uint64(b) << (56 - r.count)
	}
}

// blacken sets the bits from lo to hi-1.
func blacken(row []byte, lo, hi int32) {
	for ; lo < hi; lo = lo&^7 + 8 {
		row[lo>>3] |= 0xff >> (lo & 7) &^ (0xff >> min(hi-lo&^7, 8))
	}
}
