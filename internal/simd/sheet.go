package simd

import (
	"math"
	"slices"

	"github.com/gpuimg/gpuimg/raster"
)

type rollDownFunc func(dst []uint32, src []byte, n, rows, side int)

// sheetRoutines work on many short rows in one call.
type sheetRoutines struct {
	copyRows  func(dst, src []byte, to, from, dstStride, srcStride, rows, n int)
	rearrange func(pix []byte, to, from, stride, rows int, picks *Mask)
	// rollDown is indexed by raster.Sample - 1. A tier that lacks these two rolls row by row.
	rollDown        [2]rollDownFunc
	rollDownWeighed rollDownFunc
}

func portableSheets() sheetRoutines {
	return sheetRoutines{copyRows: copyRowsGo, rearrange: rearrangeGo}
}

// CopyRows copies n bytes of each of so many rows, which may be none.
func (s *Set) CopyRows(dst, src Rows, n, rows int) {
	if rows > 0 {
		need(dst.holds(rows, n) && src.holds(rows, n))
		s.fit(n).sheets.copyRows(dst.Pix, src.Pix, dst.First, src.First, dst.Stride, src.Stride, rows, n)
	}
}

func copyRowsGo(dst, src []byte, to, from, dstStride, srcStride, rows, n int) {
	for ; rows > 0; to, from, rows = to+dstStride, from+srcStride, rows-1 {
		copy(dst[to:to+n], src[from:from+n])
	}
}

// stays marks a byte that a [Move] leaves as it is.
const stays = math.MaxUint8

// Move copies a few bytes within a row: byte to+i becomes byte from+picks[i].
type Move struct {
	to, from int
	picks    Mask
}

// WithMove returns moves that also copy byte from to byte to, which lies after all that they write.
func WithMove(moves []Move, to, from int) []Move {
	if n := len(moves); n > 0 && moves[n-1].takes(to, from) {
		return moves
	}
	m := Move{to: to, from: from}
	Fill(m.picks[1:], stays)
	return append(moves, m)
}

// takes adds a byte to m, if it lies near enough to the others.
func (m *Move) takes(to, from int) bool {
	picks, start := m.picks, min(m.from, from)
	if to-m.to >= len(picks) || max(from, m.from)-start >= len(picks) {
		return false
	}
	for i, pick := range picks {
		if pick != stays {
			picks[i] += byte(m.from - start)
		}
	}
	picks[to-m.to] = byte(from - start)
	if slices.ContainsFunc(picks[:], func(pick byte) bool { return pick != stays && int(pick) >= len(picks) }) {
		return false
	}
	m.from, m.picks = start, picks
	return true
}

// Rearrange makes moves in each of one or more rows that lie end to end, and are followed by [Slack]
// bytes. No byte may be both read and written.
func (s *Set) Rearrange(pix []byte, stride, rows int, moves []Move) {
	need(rows > 0 && len(pix) >= rows*stride+Slack)
	for i := range moves {
		m := &moves[i]
		need(min(m.to, m.from) >= 0 && max(m.to, m.from) < stride)
		s.sheets.rearrange(pix, m.to, m.from, stride, rows, &m.picks)
	}
}

func rearrangeGo(pix []byte, to, from, stride, rows int, picks *Mask) {
	for i, pick := range picks {
		for at := 0; pick != stays && at < rows*stride; at += stride {
			pix[at+to+i] = pix[at+from+int(pick)]
		}
	}
}

// RollDown sets each row of dst to the sum of the terms of side rows of src, from its own on. Rows
// have n samples and lie end to end. The counters have 4 bytes, and the power is 1.
func (s *Set) RollDown(dst []uint32, src []byte, n, side int, kind Sums) {
	rows := len(dst) / n
	need(rows > 0 && side > 0 && len(src) >= (rows+side-1)*n*kind.In.Size())
	routines := &s.fit(4 * n).sheets
	routine := routines.rollDown[kind.In-1]
	if kind.Weighed {
		routine = routines.rollDownWeighed
	}
	if routine != nil {
		routine(dst, src, n, rows, side)
		return
	}
	size := kind.In.Size()
	row := func(y int) []byte { return src[y*n*size:][:n*size] }
	// The first window slides in over rows of zeros.
	clear(dst[:n])
	for y := range side {
		for at := 0; at < n*size; at += len(noTerms) {
			s.Roll(raster.Cast[byte](dst[at/size:]), row(y)[at:min(at+len(noTerms), n*size)], noTerms[:], kind)
		}
	}
	for y := 1; y < rows; y++ {
		copy(dst[y*n:][:n], dst[(y-1)*n:])
		s.Roll(raster.Cast[byte](dst[y*n:]), row(y+side-1), row(y-1), kind)
	}
}

var noTerms [512]byte
