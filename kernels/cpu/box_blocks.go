package cpu

import (
	"math"
	"slices"

	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// longestSum is the most terms in a float32 running sum of a window, which keeps its drift below 2e-6.
const longestSum = 64

// blocking cuts a window of rows so that it can be summed without subtracting, which would
// never forget NaN or a huge value. The rows that enter are grouped into blocks, counted from the
// top of the image. A window is a prefix of its own block, the totals of those before it, and a
// suffix of older rows. With blocks near the root of its height, sums are short and lines are few.
type blocking struct {
	// rows is the height of a block. The suffix has at least odd rows.
	rows, totals, odd int
	ones              []float32
}

func newBlocking(side int) blocking {
	root := min(int(math.Sqrt(float64(side))), longestSum*3/4)
	cost := func(rows int) float64 { return float64(3*(side%rows)+side/rows) / float64(rows) }
	best := root
	for rows := root + 1; rows <= min(2*root, side, longestSum); rows++ {
		if cost(rows) < cost(best) {
			best = rows
		}
	}
	return blocking{best, side/best - 1, side % best, slices.Repeat(identity, max(side/best, 3))}
}

// lines returns how many a [blockSums] takes.
func (b *blocking) lines() int { return b.rows + b.totals + 5 }

// blockSums is float32 sums down the columns of a tile. Its lines hold the pieces of the tile's, end to end.
type blockSums struct {
	*blocking
	// weights scale a sum and the row that is added to it.
	weights []float32
	// suffixes has one for each row of the block. Of before, the oldest is first, and middle is their sum.
	suffixes, before, terms               [][]byte
	prefix, middle, spare, loaded, nought []byte
	// top is the image row of the tile's first, and next the row of the tile that is one step away.
	top, next int
}

func newBlockSums(t *frameTile, b *blocking, weights []float32, top int) blockSums {
	bytes := 0
	for _, p := range t.line.parts() {
		bytes += 4 * p.n
	}
	lines := t.scratch.table(b.lines())
	for i := range lines {
		lines[i] = take[byte](t.scratch, strideFor(bytes))[:bytes]
	}
	s := blockSums{blocking: b, weights: weights, terms: t.scratch.table(3), top: top, next: -1}
	// The first of before is what every window holds.
	s.suffixes, s.before, lines = lines[:b.rows], lines[b.rows:][:b.totals+1], lines[b.rows+b.totals+1:]
	s.prefix, s.middle, s.spare, s.loaded, s.nought = lines[0], lines[1], lines[2], lines[3], zeroed(t.scratch, bytes)
	return s
}

// add sets dst to sum plus a weighted source row, which may be nil.
func (s *blockSums) add(t *frameTile, dst, sum, row []byte, weights []float32) {
	if row == nil {
		copy(dst, sum)
		return
	}
	for _, p := range t.line.parts() {
		if s.terms[0], s.terms[1] = sum, t.piece(row, p); t.in != raster.Float32 || t.weigh.Channels != 0 {
			t.load(raster.Cast[float32](s.loaded)[:p.n], s.terms[1:], identity, 0)
			s.terms[1] = s.loaded
		}
		t.Load(raster.Cast[float32](dst)[:p.n], s.terms, weights, 0, raster.Float32, simd.Alpha{})
		dst, sum = dst[4*p.n:], sum[4*p.n:]
	}
}

// push adds rows to the prefix, which counts as empty if fresh.
func (s *blockSums) push(t *frameTile, rows [][]byte, fresh bool) {
	for k, row := range rows {
		sum := s.prefix
		if fresh && k == 0 {
			sum = s.nought
		}
		s.add(t, s.spare, sum, row, s.weights)
		s.prefix, s.spare = s.spare, s.prefix
	}
}

// retire makes the prefix the newest total, in place of the oldest.
func (s *blockSums) retire() {
	if totals := s.before[1:]; len(totals) > 0 {
		oldest := totals[0]
		copy(totals, totals[1:])
		totals[len(totals)-1], s.prefix = s.prefix, oldest
	}
}

// sumRepeats makes the first of before. A NaN in it belongs in every window.
func (s *blockSums) sumRepeats(t *frameTile) error {
	clear(s.before[0])
	weights := take[float32](t.scratch, 2)
	for block := range slices.Chunk(t.y.repeats, longestSum) {
		clear(s.prefix)
		for _, row := range block {
			weights[0], weights[1] = 1, s.weights[1]*float32(row.times)
			s.add(t, s.spare, s.prefix, t.src.row(row.index, t.src.x), weights)
			s.prefix, s.spare = s.spare, s.prefix
		}
		t.Combine(raster.Cast[float32](s.spare), raster.Cast[float32](s.before[0]), raster.Cast[float32](s.prefix), kernels.Plus)
		s.before[0], s.spare = s.spare, s.before[0]
		if err := t.scratch.ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

// start makes the totals afresh, for the block whose first row of the tile is first.
func (s *blockSums) start(t *frameTile, first int) error {
	for k := range s.totals {
		s.push(t, t.rows[first+t.y.side()-1-(s.totals-k)*s.rows:][:s.rows], true)
		s.retire()
		if err := t.scratch.ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

// sumSuffixes makes the middle of that block, and the suffixes from its row at on.
func (s *blockSums) sumSuffixes(t *frameTile, first, at int) {
	last, before := s.rows-1, s.before
	if t.y.repeats == nil && s.totals > 0 {
		before = before[1:]
	}
	t.Load(raster.Cast[float32](s.middle), before, s.ones[:len(before)], 0, raster.Float32, simd.Alpha{})
	clear(s.prefix)
	s.push(t, t.rows[first+last:][:s.odd], false)
	s.suffixes[last], s.prefix = s.prefix, s.suffixes[last]
	for k := last - 1; k >= at; k-- {
		s.add(t, s.suffixes[k], s.suffixes[k+1], t.rows[first+k], s.weights)
	}
}

// sumInto sets the pieces of a line to the sums of row i.
func (s *blockSums) sumInto(t *frameTile, line []float32, i int) error {
	at, entering := (s.top+i)%s.rows, i+t.y.side()-1
	if i != s.next {
		if err := s.start(t, i-at); err != nil {
			return err
		}
	} else if at == 0 {
		s.retire()
	}
	if i != s.next || at == 0 {
		s.sumSuffixes(t, i-at, at)
		s.push(t, t.rows[entering-at:entering+1], true)
	} else {
		s.push(t, t.rows[entering:entering+1], false)
	}
	s.next = i + 1
	s.terms[0], s.terms[1], s.terms[2] = s.prefix, s.suffixes[at], s.middle
	done := 0
	for _, p := range t.line.parts() {
		t.Load(line[p.to:][:p.n], s.terms, s.ones[:len(s.terms)], done, raster.Float32, simd.Alpha{})
		done += p.n
	}
	return t.scratch.ctx.Err()
}
