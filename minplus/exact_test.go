package minplus

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels/cpu"
)

// horizon is the times that are compared. It passes F+G, and the continuations are twice as long.
const horizon = 9

// smallCurves returns all curves from 1 with that many steps of 0, 1 or 3.
func smallCurves(steps int) (all [][]int64) {
	if steps == 0 {
		return [][]int64{{1}}
	}
	for _, c := range smallCurves(steps - 1) {
		for _, step := range []int64{0, 1, 3} {
			all = append(all, append(slices.Clone(c), c[steps-1]+step))
		}
	}
	return all
}

// continuations returns curves that c could be. Those of an open one include the lowest and a very high one,
// which bracket all others, since both operations are monotone in each operand.
func continuations(c Curve[int64]) (all [][]int64) {
	end := c.Values[c.last()]
	for _, rest := range map[Tail][]int64{Open: {end, end + 2, end + 1000}, Held: {end}, Window: {Inf}}[c.Tail] {
		all = append(all, slices.Concat(c.Values, slices.Repeat([]int64{rest}, 2*horizon-len(c.Values))))
	}
	return all
}

func (r Result[T]) at(t int) T {
	if _, above := infinities[T](); t-r.First > r.last() && r.Tail == Window {
		return above
	}
	return r.Values[min(t-r.First, r.last())]
}

// The ranges are written as the documentation's table has them.
func TestExactRangesAreRightAndMaximal(t *testing.T) {
	for F := range 4 {
		for G := range 4 {
			every := Range{0, Forever}
			for _, row := range []struct {
				f, g         Tail
				conv, deconv Range
			}{
				{Open, Open, Range{0, min(F, G)}, nowhere},
				{Held, Open, Range{0, G}, Range{max(0, F-G), Forever}},
				{Open, Held, Range{0, F}, nowhere},
				{Open, Window, Range{0, F}, Range{0, F - G}},
				{Held, Held, every, every},
				{Held, Window, every, every},
				{Window, Open, Range{0, G}, nowhere},
				{Window, Held, every, nowhere},
				{Window, Window, every, nowhere},
			} {
				t.Run(fmt.Sprint(row.f, F, row.g, G), func(t *testing.T) {
					checkRange(t, Convolve, plainConvolution, F, G, row.f, row.g, row.conv)
					if row.f != Window {
						checkRange(t, Deconvolve, func(f, g []int64) []int64 { return plainDeconvolution(f, g)[len(g)-1:] }, F, G, row.f, row.g, row.deconv)
					}
				})
			}
		}
	}
}

func checkRange(t *testing.T, compute operation[int64], define func(f, g []int64) []int64, lastF, lastG int, fTail, gTail Tail, want Range) {
	dev := cpu.New(cpu.Options{})
	var inDoubt [horizon]bool
	for _, fValues := range smallCurves(lastF) {
		for _, gValues := range smallCurves(lastG) {
			f, g := Curve[int64]{fValues, fTail}, Curve[int64]{gValues, gTail}
			got, err := compute(t.Context(), dev, f, g, Options{})
			if want.Empty() != errors.Is(err, ErrNoExactRange) || !want.Empty() && (got.Exact != want || got.First != want.First || got.First+got.last() > want.Last) {
				t.Fatalf("got %+v and %v, want %v", got, err, want)
			}
			full, err := compute(t.Context(), dev, f, g, Options{Full: true})
			testkit.OK(t, err)
			var first []int64
			for _, longF := range continuations(f) {
				for _, longG := range continuations(g) {
					truth := define(longF, longG)
					if first == nil {
						first = truth
					}
					for at := range horizon {
						inDoubt[at] = inDoubt[at] || truth[at] != first[at]
						if want.holds(at) && got.at(at) != truth[at] || full.Exact.holds(at) && full.at(at) != truth[at] {
							t.Fatalf("%v and %v: got %+v and in full %+v, but at t = %d it can be %d", f, g, got, full, at, truth[at])
						}
					}
				}
			}
		}
	}
	// A held curve of one sample is constant, and so is its convolution with anything.
	constant := lastF == 0 && fTail == Held || lastG == 0 && gTail == Held
	for at, doubt := range inDoubt {
		if doubt == want.holds(at) && !constant {
			t.Errorf("t = %d is in doubt: %v, but the range is %v", at, doubt, want)
		}
	}
}

func (r Range) holds(t int) bool { return r.First <= t && t <= r.Last }
