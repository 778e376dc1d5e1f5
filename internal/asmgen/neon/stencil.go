package main

import "fmt"

// slideRows is simd.SlideRows and simd.StencilRows.
const slideRows = 4

// slideSizes starts with a block whose 16 sums keep four multipliers busy.
var slideSizes = []int{16, 8}

func stencils() (all []routine) {
	const (
		slideSignature   = "func(dst, runs [][]byte, weights []float32, to, at, n int)"
		stencilSignature = "func(dst, lines [][]byte, strokes [][3]int32, weights []float32, n int, ahead [][]byte, size int)"
	)
	for i, t := range samples {
		all = append(all,
			routine{"slide" + t.String(), fmt.Sprintf("slide[%d]", i), slideSignature, t.slide},
			routine{"stencil" + t.String(), fmt.Sprintf("stencil[%d]", i), stencilSignature, t.stencil})
	}
	return all
}

// slider adds a vertical run of taps to the sums of slideRows results, and reads each run of samples once.
type slider struct {
	in     sample
	totals [slideRows][]vector
	// run points into a table of runs, which are read offset bytes in.
	run, weight, offset scalar
}

func newSlider(b block, in sample) slider {
	s := slider{in: in, weight: base("weights")}
	for r := range s.totals {
		s.totals[r] = emptySums(b.n / 4)
	}
	return s
}

// add gives run i, and so tap i, i-1 and so on, to the results from first to last.
func (s slider) add(i, first, last int) {
	from, count := s.run.row(i).indexed(s.offset, 1), last-first+1
	// One load takes as many weights as it can without passing the last.
	lanes := [...]int{1: 1, 2: 2, 3: 1, 4: 4}[count]
	weights := each(count/lanes, func(k int) vector { return fetch(s.weight.at(4*(i-last+k)), 4*lanes) })
	s.in.eachFloat(from.at(0), 4*len(s.totals[0]), func(k int, x vector) {
		for j := range count {
			fmlaLane(j%lanes).into(s.totals[last-j][k], x, weights[j/lanes])
		}
	})
}

// short adds a number of taps that is known now.
func (s slider) short(taps int) {
	for i := range taps + slideRows - 1 {
		s.add(i, max(i+1-taps, 0), min(i, slideRows-1))
	}
	s.weight.advance(4 * taps)
}

// long adds at least slideRows taps, and moves run on by taps+1-slideRows. The
// ends are peeled off rather than given zero weights, which would spread NaN.
func (s slider) long(taps scalar) {
	const ends = slideRows - 1
	for i := range ends {
		s.add(i, 0, i)
	}
	repeat(taps.plus(-ends), func() {
		s.add(ends, 0, ends)
		s.run.advance(sliceBytes)
		s.weight.advance(4)
	})
	for i := range ends {
		s.add(ends+i, i+1, ends)
	}
	s.weight.advance(4 * ends)
}

func (s sample) slide() {
	dst := base("dst")
	overRow(integer("n"), slideSizes, func(b block) {
		sums := newSlider(b, s)
		sums.run, sums.offset = base("runs"), integer("at").indexed(b.index, int(s))
		sums.long(length("weights"))
		to := integer("to").indexed(b.index, 4)
		for r, totals := range sums.totals {
			prefetch(sums.run.row(2*(slideRows-1)+r).indexed(sums.offset, 1).at(0), b.n*int(s))
			store(totals, dst.row(r).indexed(to, 1).at(0))
		}
	})
}

func (s sample) stencil() {
	dst, lines, ahead, spill := base("dst"), base("lines"), base("ahead"), reserve(slideRows*slideSizes[0]/4)
	overRow(integer("n"), slideSizes, func(b block) {
		sums, stroke, carried := newSlider(b, f32), base("strokes"), clone(immediate(0))
		var all []vector
		for r, totals := range sums.totals {
			b.lookAhead(ahead.row(r))
			all = append(all, totals...)
		}
		repeat(length("strokes"), func() {
			sums.run, sums.offset = lines.slice(stroke.field(0)), stroke.field(1).indexed(b.index, 4)
			sums.anyStroke(stroke.field(2), func() {
				unless(carried, "NE", immediate(0), func() { store(each(len(all), func(int) vector { return zero() }), spill.at(0)) })
				carried.advance(1)
				carry(all, spill)
			})
			stroke.advance(12)
		})
		unless(carried, "EQ", immediate(0), func() { addFrom(all, spill) })
		for r, totals := range sums.totals {
			s.narrow(totals, b.in(dst.row(r), int(s)))
		}
	})
}

// anyStroke adds count taps, or runs empty if there are none.
func (s slider) anyStroke(count scalar, empty func()) {
	done := newLabel("stroked")
	unless(count, "GE", immediate(slideRows), func() {
		for taps := slideRows - 1; taps > 0; taps-- {
			unless(count, "NE", immediate(taps), func() {
				s.short(taps)
				emit("B", done)
			})
		}
		empty()
		emit("B", done)
	})
	s.long(count)
	mark(done)
}
