package filter

// KeepsBilevel reports whether f is sure to turn an image of only black and white into
// another, which a file can then store in one bit a pixel. It is false for a filter that it does not know.
func KeepsBilevel(f Filter) bool { return makesBilevel(f, true) }

// makesBilevel reports whether the result is black and white, given whether the input is.
func makesBilevel(f Filter, in bool) bool {
	switch f := f.(type) {
	case Chain:
		for _, step := range f {
			in = makesBilevel(step, in)
		}
		return in
	case Threshold, Otsu, Sauvola, Niblack, Bradley, thresholdChoice:
		return true
	case Edges:
		return f.Method == Canny
	case Median, Gray, Invert, Normalize:
		return in
	case interface{ element() Element }:
		return in && f.element().isFlat()
	}
	return false
}
