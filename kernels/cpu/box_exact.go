package cpu

import (
	"unsafe"

	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/raster"
)

// exactLines is about the lines of counters that a [rolling] takes.
const exactLines = 3

type glideFunc func(s *simd.Set, dst, enter, leave []byte, n, kind int, ahead simd.Ahead)

// rolling is exact sums over windows of integers: each step adds what enters and takes away what leaves.
type rolling[C simd.Counter] struct {
	kind simd.Sums
	// columns is a line of sums down the columns. In leaving, a window's width of zeros comes before it.
	leaving, columns []C
	// sums is the line's running sum, which lags by that width.
	sums  []C
	zeros []byte
	ahead [][]byte
	// next is the row that columns is one step from.
	next int
}

func newRolling[C simd.Counter](t *frameTile, power int) rolling[C] {
	size, lead := int(unsafe.Sizeof(C(0))), t.x.side()*t.format.Channels
	r := rolling[C]{kind: simd.Sums{Size: size, In: t.in, Power: power}, ahead: t.scratch.table(simd.GlideAhead), next: -1}
	// The sums that are written for each row start on a cache line.
	skip := -(lead + t.line.pieces[0].to) & (cacheLine/size - 1)
	r.leaving = raster.Cast[C](zeroed(t.scratch, (skip+lead+t.line.size)*size+simd.Slack))[skip:]
	r.columns, r.sums = r.leaving[lead:], take[C](t.scratch, t.line.size+simd.Slack/size)
	r.zeros = zeroed(t.scratch, t.line.size*t.in.Size())
	return r
}

// roll moves a line of sums on by one source row. Either row may be nil.
func (r *rolling[C]) roll(t *frameTile, sums []C, enter, leave []byte) {
	for _, p := range t.line.parts() {
		t.Roll(raster.Cast[byte](sums[p.to:]), r.terms(t, enter, p), r.terms(t, leave, p), r.kind)
	}
}

func (r *rolling[C]) terms(t *frameTile, row []byte, p piece) []byte {
	if row == nil {
		row, p.from = r.zeros, 0
	}
	return t.piece(row, p)
}

// start sums the columns of row i afresh.
func (r *rolling[C]) start(t *frameTile, i int) error {
	clear(r.columns)
	for _, row := range t.y.repeats {
		clear(r.sums)
		r.roll(t, r.sums, t.src.row(row.index, t.src.x), nil)
		for _, p := range t.line.parts() {
			for k, term := range r.sums[p.to:][:p.n] {
				r.columns[p.to+k] += C(row.times) * term
			}
		}
		if err := t.scratch.ctx.Err(); err != nil {
			return err
		}
	}
	for _, row := range t.rows[i:][:t.y.side()] {
		r.roll(t, r.columns, row, nil)
		if err := t.scratch.ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

// moveTo makes the pieces of columns those of row i. It catches up, or starts afresh if that is less work.
func (r *rolling[C]) moveTo(t *frameTile, i int) error {
	if r.next >= 0 && i-r.next < t.y.side() {
		for k := r.next; k <= i; k++ {
			r.roll(t, r.columns, t.rows[k-1+t.y.side()], t.rows[k-1])
		}
	} else if err := r.start(t, i); err != nil {
		return err
	}
	r.next = i + 1
	return t.scratch.ctx.Err()
}

// glide runs a routine such as [simd.Set.Glide] along the line, and returns the sums of whole windows.
// Meanwhile the cache fetches the next source rows, and the row that the sums are for.
func (r *rolling[C]) glide(t *frameTile, routine glideFunc, kind int, result []byte) []byte {
	t.extend(raster.Cast[float32](r.columns), t.format.Channels*r.kind.Size/4)
	// What all windows hold enters as the negative of the first pixel to leave.
	first := r.leaving[:t.format.Channels]
	clear(first)
	for _, column := range t.x.repeats {
		for c := range first {
			first[c] -= C(column.times) * r.columns[t.line.at(column.index)+c]
		}
	}
	r.ahead[0], r.ahead[1], r.ahead[2] = t.ahead(r.next-1+t.y.side(), result), t.ahead(r.next-1, result), result
	sums, pixel := raster.Cast[byte](r.sums), t.format.Channels*r.kind.Size
	routine(t.Set, sums, raster.Cast[byte](r.columns), raster.Cast[byte](r.leaving), t.line.columns.Len()*pixel, kind, simd.Ahead{Rows: r.ahead, Sample: t.in})
	return sums[2*t.x.radius*pixel:]
}
