package cpu

import "github.com/gpuimg/gpuimg/internal/simd"

// summedStacks is how many go through both horizontal steps in the first-level cache.
const summedStacks = 128

// stackedRow is floatRow by stacks. It writes the rows just below too, which 16-bit lanes may then replace.
func (t *separableTile) stackedRow(i int) {
	if t.stacks == nil {
		t.prepareStacks()
	}
	if i >= t.floatsEnd {
		t.foldStacks(i)
		t.floatsEnd = i + simd.SlideRows
	}
}

func (t *separableTile) prepareStacks() {
	t.stacked = newLine(t.scratch, t.line.columns, t.src.x.Lo, t.format.Width, simd.Stack, t.border)
	t.stacks, t.sums = samplesFor[float32](t.scratch, &t.stacked, 0), take[float32](t.scratch, summedStacks*simd.Stack)
	t.results, t.waste = t.scratch.table(simd.SlideRows), take[byte](t.scratch, t.dst.x.Len()*t.dst.pixel)
	t.originals = t.scratch.table(simd.SlideRows)
	t.prepareWeighed()
}

func (t *separableTile) foldStacks(i int) {
	lines := t.weighedRows(i)
	for _, p := range t.line.parts() {
		t.FoldColumns(t.stacks[simd.SlideRows*p.to:][:simd.SlideRows*p.n], lines, t.halvesY, p.to, t.sourceAhead(t.weighed.end), t.in)
	}
	extend(&t.stacked, t.stacks)
	for r := range t.results {
		if t.results[r], t.ahead[r] = t.waste, t.result(i+simd.SlideRows+r); i+r < t.dst.y.Len() {
			t.results[r] = t.result(i + r)
		}
		t.originals[r] = t.src.row(min(t.dst.y.Lo+i+r, t.dst.y.Hi-1), t.dst.x)
	}
	for x := 0; x < t.dst.x.Len(); x += summedStacks {
		sums := t.sums[:simd.Stack*min(summedStacks, t.dst.x.Len()-x)]
		t.FoldRows(sums, t.stacks[t.firstTap(&t.stacked)+simd.Stack*x:], t.halvesX)
		if t.mask != nil {
			t.SharpenStacks(t.results, sums, x, t.in, t.ahead, t.originals, t.mask.Unsharp)
		} else {
			t.Unstack(t.results, sums, x, t.out, t.ahead)
		}
	}
}
