package kernels

// BandAlign is the multiple of rows at which every band of output starts, so
// that a device can lay one grid of tiles over the whole image.
const BandAlign = 64

// Band is a buffer that holds consecutive rows of a possibly taller image.
// Borders apply at the edges of the image, not those of the band.
type Band struct {
	Buffer Buffer
	// Top is the image row that the buffer's first row holds.
	Top int
}

// Span returns the image rows that b holds.
func (b Band) Span() Span { return Span{b.Top, b.Top + b.Buffer.Layout().Height} }

// Span is the indices Lo to Hi-1.
type Span struct{ Lo, Hi int }

// Len returns the number of indices.
func (s Span) Len() int { return s.Hi - s.Lo }

// Contains reports whether every index of other is in s.
func (s Span) Contains(other Span) bool { return s.Lo <= other.Lo && other.Hi <= s.Hi }

// Union returns the least span that holds both. An empty span adds nothing.
func (s Span) Union(other Span) Span {
	switch {
	case s.Len() == 0:
		return other
	case other.Len() == 0:
		return s
	}
	return Span{min(s.Lo, other.Lo), max(s.Hi, other.Hi)}
}
