package minplus

import "fmt"

var nowhere = Range{0, -1}

// convolutionRange returns where the convolution is fixed, or, if plain, where the stored samples alone give it.
// At t it reads both curves from 0 to t.
func convolutionRange[T Number](f, g Curve[T], plain bool) Range {
	r := Range{0, Forever}
	for _, c := range []Curve[T]{f, g} {
		if c.Tail == Open || plain && c.Tail == Held {
			r.Last = min(r.Last, c.last())
		}
	}
	return r
}

// deconvolutionRange is the same for deconvolution. That reads f as far ahead as g is
// finite, but a held f makes every term past u = F-t no greater than that one.
func deconvolutionRange[T Number](f, g Curve[T], plain bool) Range {
	if f.Tail == Open && g.Tail == Window {
		return Range{0, f.last() - g.last()}
	}
	if f.Tail != Held {
		return nowhere
	}
	r := Range{0, Forever}
	if g.Tail == Open || plain && g.Tail == Held {
		r.First = max(0, f.last()-g.last())
	}
	if plain {
		r.Last = f.last()
	}
	return r
}

func whyNoRange[T Number](f, g Curve[T]) string {
	switch {
	case f.Tail == Window:
		return "f's tail is window, so a deconvolution would read +Inf past its end"
	case g.Tail == Window:
		return fmt.Sprintf("the window g, of %d samples, is longer than the open curve f, of %d, so no t is exact", len(g.Values), len(f.Values))
	}
	return "f's tail is open and a deconvolution reads it without end, so no t is exact"
}
