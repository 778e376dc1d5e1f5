package simd

import (
	"math"
	"unsafe"

	"github.com/gpuimg/gpuimg/raster"
)

// CombBytes is what the stride of [Order.Comb] is a multiple of.
const CombBytes = 4 * Lanes

type orderRoutines struct {
	rows  func(dst []byte, rows [][]byte, ahead, own []byte, kept *Kept)
	block func(dst []byte, rows [][]byte, own []byte, kept *Kept, n, count, dstStride, srcStride, ownStride int)
	slide func(dst []byte, rows [][]byte, n, height, groups, stride int)
	// comb takes its stride in words of 4 bytes.
	comb func(dst, src []byte, stride, teeth, blocks int)
}

func portableOrders() [3][2]orderRoutines {
	infinity := float32(math.Inf(1))
	return [...][2]orderRoutines{ordersGo[uint8](0, math.MaxUint8), ordersGo[uint16](0, math.MaxUint16), ordersGo(-infinity, infinity)}
}

// Order finds the extreme of samples of one type: the least, or the greatest.
type Order struct {
	set          *Set
	sample, side int
}

// Order returns the routines for the least samples of a native type, or the greatest.
func (s *Set) Order(of raster.Sample, greatest bool) Order {
	return Order{s, int(of) - 1, int(either[uint8](greatest, 1, 0))}
}

// Rows sets each sample of dst to the extreme of those in its place in one or more
// rows, of which dst may be one. It leaves out NaN, giving an infinity if nothing is
// left, and makes -0 into 0. It asks the cache for as many bytes of ahead, unless that is nil.
func (o Order) Rows(dst []byte, rows [][]byte, ahead []byte) { o.RowsBut(dst, rows, ahead, nil, nil) }

// Kept is the whole samples of a row to keep: those of the first mask, and of NaN those of the second too.
type Kept = [2]Mask

// RowsBut is as [Order.Rows] for whole pixels, but takes from own the samples to be kept, unless kept is nil.
func (o Order) RowsBut(dst []byte, rows [][]byte, ahead, own []byte, kept *Kept) {
	need(len(rows) > 0 && (kept == nil || len(own) >= len(dst)))
	needAll(rows, 0, len(dst))
	if ahead == nil {
		ahead = dst
	}
	o.set.fit(len(dst)).orders[o.sample][o.side].rows(dst, rows, ahead, own, kept)
}

// Block is [Order.RowsBut] for n bytes in each of one or more rows of dst, which is not a source. Each of rows
// moves on by stride for the next. It asks the cache for later rows of dst.
func (o Order) Block(dst Rows, rows [][]byte, stride, n, count int, own Rows, kept *Kept) {
	need(len(rows) > 0 && count > 0 && stride >= 0 && dst.Stride >= 0 && dst.holds(count, n) && (kept == nil || own.Stride >= 0 && own.holds(count, n)))
	needAll(rows, 0, (count-1)*stride+n)
	if kept == nil {
		own = dst
	}
	o.set.fit(n).orders[o.sample][o.side].block(dst.row(0), rows, own.row(0), kept, n, count, dst.Stride, stride, own.Stride)
}

// Slide sets n bytes of row y of dst to the extreme of height rows from rows[y] on, for one or more groups of
// [SlideRows], which share their loads. The height is at least SlideRows-1. It treats NaN as [Order.Rows] does, but
// may leave -0. It asks the cache for SlideRows more rows.
func (o Order) Slide(dst Rows, rows [][]byte, n, height, groups int) {
	need(groups > 0 && height >= SlideRows-1 && dst.Stride >= 0 && dst.holds(groups*SlideRows, n))
	needAll(rows[:(groups+1)*SlideRows+height-1], 0, n)
	o.set.fit(n).orders[o.sample][o.side].slide(dst.row(0), rows, n, height, groups, dst.Stride)
}

// Comb is as [Set.Comb] for the extreme of samples that are not NaN, with a stride in bytes.
func (o Order) Comb(dst, src []byte, stride, teeth int) {
	need(stride%4 == 0)
	o.set.orders[o.sample][o.side].comb(dst, src, stride/4, teeth, combBlocks(len(dst)/4, len(src)/4, stride/4, teeth))
}

// orderGo is an [Order] in plain Go. Any sample replaces nothing.
type orderGo[T sample] struct {
	greatest        bool
	nothing, lowest T
}

func ordersGo[T sample](lowest, highest T) (routines [2]orderRoutines) {
	for i, o := range []orderGo[T]{{false, highest, lowest}, {true, lowest, lowest}} {
		routines[i] = orderRoutines{o.rows, o.block, o.slide, o.comb}
	}
	return routines
}

// join takes row into extremes. Go's min and max need no branch, but would keep NaN.
func (o orderGo[T]) join(extremes, row []T) {
	extremes = extremes[:len(row)]
	if o.greatest {
		for i, v := range row {
			if v >= o.lowest {
				extremes[i] = max(extremes[i], v)
			}
		}
		return
	}
	for i, v := range row {
		if v >= o.lowest {
			extremes[i] = min(extremes[i], v)
		}
	}
}

func (o orderGo[T]) rows(dst []byte, rows [][]byte, _, own []byte, kept *Kept) {
	o.rowsFrom(dst, rows, 0, own, kept)
}

func (o orderGo[T]) block(dst []byte, rows [][]byte, own []byte, kept *Kept, n, count, dstStride, srcStride, ownStride int) {
	for y := range count {
		o.rowsFrom(dst[y*dstStride:][:n], rows, y*srcStride, own[y*ownStride:], kept)
	}
}

func (o orderGo[T]) slide(dst []byte, rows [][]byte, n, height, groups, stride int) {
	for y := range groups * SlideRows {
		o.rowsFrom(dst[y*stride:][:n], rows[y:][:height], 0, nil, nil)
	}
}

// rowsFrom skips so many bytes of each of rows.
func (o orderGo[T]) rowsFrom(dst []byte, rows [][]byte, skip int, own []byte, kept *Kept) {
	var piece [256]T
	for out, at := raster.Cast[T](dst), 0; at < len(out); at += len(piece) {
		extremes := piece[:min(len(piece), len(out)-at)]
		for i := range extremes {
			extremes[i] = o.nothing
		}
		for _, row := range rows {
			o.join(extremes, raster.Cast[T](row[skip:])[at:][:len(extremes)])
		}
		for i, v := range extremes {
			out[at+i] = either(v == 0, 0, v)
		}
	}
	if kept == nil {
		return
	}
	size := int(unsafe.Sizeof(o.nothing))
	for i, v := range raster.Cast[T](own[:len(dst)]) {
		if k := i * size % len(kept[0]); kept[0][k] != 0 || kept[1][k] != 0 && math.IsNaN(float64(v)) {
			raster.Cast[T](dst)[i] = v
		}
	}
}

func (o orderGo[T]) comb(dst, src []byte, stride, teeth, blocks int) {
	piece := func(row []byte, tooth, column int) []T {
		return raster.Cast[T](row[4*(tooth*stride+column):][:CombBytes])
	}
	var room [CombBytes]T
	for first := 0; first < blocks*teeth; first += teeth {
		for column := 0; column < stride; column += Lanes {
			running := room[:copy(room[:], piece(src, first+teeth-1, column))]
			for k := first + teeth - 1; k >= first; k-- {
				o.join(running, piece(src, k, column))
				copy(piece(dst, k, column), running)
			}
			copy(running, piece(src, first+teeth-1, column))
			for k := first + 1; k < first+teeth; k++ {
				o.join(running, piece(src, k+teeth-1, column))
				o.join(piece(dst, k, column), running)
			}
		}
	}
}
