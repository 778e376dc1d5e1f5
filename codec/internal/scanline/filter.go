// Package scanline holds loops that codecs run over every byte. PNG's row filters and
// Adler-32 hand what they can to an AVX2 or NEON routine and do the rest in plain Go.
package scanline

// Filter is PNG's way to predict a byte from those of the pixels left of it,
// above it, and above and left (the corner).
type Filter byte

// The filters, by their numbers in a file.
const (
	None Filter = iota
	Sub
	Up
	Average
	Paeth
)

// Apply sets residual to row less its prediction. The three slices have one
// length, at least step, which is the bytes in a pixel: 1 to 8.
func (f Filter) Apply(residual, row, above []byte, step int) {
	if f == None {
		copy(residual, row)
		return
	}
	for i := range step {
		residual[i] = row[i] - f.predict(0, above[i], 0)
	}
	for i := step + applyVector(f, residual, row, above, step); i < len(row); i++ {
		residual[i] = row[i] - f.predict(row[i-step], above[i], above[i-step])
	}
}

// Undo is the inverse of Apply: it sets row, which must not overlap the others.
func (f Filter) Undo(row, residual, above []byte, step int) {
	if f == None {
		copy(row, residual)
		return
	}
	i := undoVector(f, row, residual, above, step)
	for ; i < step; i++ {
		row[i] = residual[i] + f.predict(0, above[i], 0)
	}
	for ; i < len(row); i++ {
		row[i] = residual[i] + f.predict(row[i-step], above[i], above[i-step])
	}
}

func (f Filter) predict(left, up, corner byte) byte {
	switch f {
	case Sub:
		return left
	case Up:
		return up
	case Average:
		return byte((int(left) + int(up)) >> 1)
	default:
		return paeth(int(left), int(up), int(corner))
	}
}

// paeth returns the neighbour nearest to left+up-corner. Ordering left and up
// turns the three distances into two comparisons, which need no branch.
func paeth(left, up, corner int) byte {
	low, high, pivot := min(left, up), max(left, up), 3*corner-left-up
	nearest := corner
	if high <= pivot {
		nearest = low
	}
	if pivot <= low {
		nearest = high
	}
	return byte(nearest)
}
