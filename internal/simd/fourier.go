package simd

import (
	"math"
	"slices"
	"unsafe"
)

type (
	termsFunc  func(dst, src []float32, terms [][3]int32, width int)
	moveFunc   func(re, im, rows []float32, terms [][3]int32, n, stride, rowStride, lanes int)
	pixelsFunc func(row []float32, reference *[4]float32, channels int, floor, gain float32)
)

type fourierRoutines struct {
	// butterflies is indexed by the radix, and by where the twiddles are.
	butterflies        [MaxRadix + 1][3]butterflyFunc
	multiply           func(re, im, by []float32, n, stride, lanes, width int)
	reorder, untangle  termsFunc
	split, join, scale moveFunc
	highest            func(lanes *[16]int32, row []float32, mask *[4]int32)
	centre, uncentre   pixelsFunc
}

func portableFourier() fourierRoutines {
	f := fourierRoutines{
		multiply: multiplyGo, reorder: reorderGo, untangle: untangleGo, split: splitGo, join: joinGo, scale: scaleGo,
		highest: highestGo, centre: centreGo, uncentre: uncentreGo,
	}
	for radix := 2; radix <= MaxRadix; radix++ {
		for when := range f.butterflies[radix] {
			f.butterflies[radix][when] = butterfliesGo(radix, when)
		}
	}
	return f
}

// Strip returns the [Set.Width] lines that lie in values, where each point has a
// vector of real parts and then one of imaginary parts.
func (s *Set) Strip(values []float32) Lines {
	return Lines{values, values[s.Width():], 2 * s.Width(), s.Width()}
}

// Multiply multiplies each vector's worth of lines by the [Set.Strip] in by, for as many points as that has.
func (s *Set) Multiply(l Lines, by []float32) {
	n := len(by) / (2 * s.Width())
	s.needPoints(&l, n)
	s.fourier.multiply(l.Re, l.Im, by, n, l.Stride, l.Lanes, s.Width())
}

func multiplyGo(re, im, by []float32, n, stride, lanes, width int) {
	for i := range n {
		c, s := by[2*i*width:][:width], by[(2*i+1)*width:][:width]
		for at := i * stride; at < i*stride+lanes; at += width {
			a, b := re[at:][:width], im[at:][:width]
			for k := range a {
				a[k], b[k] = rotate(a[k], b[k], c[k], s[k])
			}
		}
	}
}

// Terms is a list of points of a line, each times a factor.
type Terms struct {
	// list holds a point, and the bits of the factor's parts.
	list [][3]int32
	// points is the length of line that they need.
	points int
}

// NewTerms returns the n terms that a function gives.
func NewTerms(n int, term func(i int) (point int, factor complex128)) Terms {
	t := Terms{list: make([][3]int32, n)}
	for i := range t.list {
		point, factor := term(i)
		need(point >= 0)
		t.list[i], t.points = [3]int32{int32(point), floatBits(float32(real(factor))), floatBits(float32(imag(factor)))}, max(t.points, point+1)
	}
	return t
}

// Slice returns terms lo to hi-1.
func (t Terms) Slice(lo, hi int) Terms { return Terms{t.list[lo:hi], t.points} }

// Len returns the number of terms.
func (t Terms) Len() int { return len(t.list) }

// Bytes returns the memory that t holds.
func (t Terms) Bytes() int64 { return int64(len(t.list)) * int64(unsafe.Sizeof(t.list[0])) }

func floatBits(v float32) int32 { return int32(math.Float32bits(v)) }

func partsOf(term [3]int32) (point int, c, s float32) {
	return int(term[0]), math.Float32frombits(uint32(term[1])), math.Float32frombits(uint32(term[2]))
}

// Reorder sets point i of the [Set.Strip] in dst to term i of that in src. They
// may be the same strip if each term names its own point.
func (s *Set) Reorder(dst, src []float32, t Terms) {
	need(t.Len() > 0)
	s.fourier.reorder(dst[:2*s.Width()*t.Len()], src[:2*s.Width()*t.points], t.list, s.Width())
}

func reorderGo(dst, src []float32, terms [][3]int32, width int) {
	for i, term := range terms {
		point, c, s := partsOf(term)
		to, from := dst[2*i*width:][:2*width], src[2*point*width:][:2*width]
		for k := range width {
			to[k], to[width+k] = rotate(from[k], from[width+k], c, s)
		}
	}
}

// Untangle is like [Set.Reorder], but adds terms 2*i and 2*i+1, and takes the conjugate of the latter's point.
func (s *Set) Untangle(dst, src []float32, t Terms) {
	need(t.Len() > 1)
	s.fourier.untangle(dst[:s.Width()*t.Len()], src[:2*s.Width()*t.points], t.list, s.Width())
}

func untangleGo(dst, src []float32, terms [][3]int32, width int) {
	for i := range len(terms) / 2 {
		point, c, s := partsOf(terms[2*i+1])
		to, from := dst[2*i*width:][:2*width], src[2*point*width:][:2*width]
		reorderGo(to, src, terms[2*i:][:1], width)
		for k := range width {
			re, im := rotate(from[k], -from[width+k], c, s)
			to[k], to[width+k] = to[k]+re, to[width+k]+im
		}
	}
}

// Columns is at most [Set.Width] neighbouring columns of complex numbers, each a pair of floats.
type Columns struct {
	Rows []float32
	// Stride is the floats from one row to the next.
	Stride, Count int
}

// moves returns the routines that can move n rows of c.
func (s *Set) moves(c *Columns, n int) (split, join moveFunc) {
	need(n > 0 && c.Stride >= 0 && c.Count <= s.Width() && len(c.Rows) >= (n-1)*c.Stride+2*c.Count)
	if c.Count < s.Width() {
		return splitGo, joinGo
	}
	return s.fourier.split, s.fourier.join
}

// Split copies n rows of src to the first lines of dst.
func (s *Set) Split(dst Lines, src Columns, n int) {
	s.needPoints(&dst, n)
	split, _ := s.moves(&src, n)
	split(dst.Re, dst.Im, src.Rows, nil, n, dst.Stride, src.Stride, src.Count)
}

func splitGo(re, im, rows []float32, _ [][3]int32, n, stride, rowStride, lanes int) {
	for i := range n {
		a, b, row := re[i*stride:][:lanes], im[i*stride:][:lanes], rows[i*rowStride:][:2*lanes]
		for k := range a {
			a[k], b[k] = row[2*k], row[2*k+1]
		}
	}
}

// Scale multiplies n points of the first [Set.Width] lines by rows of as many real factors, which lie stride floats apart.
func (s *Set) Scale(l Lines, factors []float32, stride, n int) {
	s.needPoints(&l, n)
	need(n > 0 && stride >= 0 && len(factors) >= (n-1)*stride+s.Width())
	s.fourier.scale(l.Re, l.Im, factors, nil, n, l.Stride, stride, s.Width())
}

func scaleGo(re, im, rows []float32, _ [][3]int32, n, stride, rowStride, lanes int) {
	for i := range n {
		a, b := re[i*stride:][:lanes], im[i*stride:][:lanes]
		for k, factor := range rows[i*rowStride:][:lanes] {
			a[k], b[k] = a[k]*factor, b[k]*factor
		}
	}
}

// Unsplit sets row i of dst to term i of the first lines of src.
func (s *Set) Unsplit(dst Columns, src Lines, t Terms) {
	s.needPoints(&src, t.points)
	_, join := s.moves(&dst, t.Len())
	join(src.Re, src.Im, dst.Rows, t.list, t.Len(), src.Stride, dst.Stride, dst.Count)
}

func joinGo(re, im, rows []float32, terms [][3]int32, _, stride, rowStride, lanes int) {
	for i, term := range terms {
		point, c, s := partsOf(term)
		a, b, row := re[point*stride:][:lanes], im[point*stride:][:lanes], rows[i*rowStride:][:2*lanes]
		for k := range a {
			row[2*k], row[2*k+1] = rotate(a[k], b[k], c, s)
		}
	}
}

// Highest returns the greatest of 0 and the samples of a row, once the bits of
// each are masked. The mask repeats along the row, which is whole vectors. A NaN
// without its sign is above infinity. It overwrites lanes.
func (s *Set) Highest(row []float32, mask *[4]int32, lanes *[16]int32) float32 {
	s.needVectors(row)
	s.fourier.highest(lanes, row, mask)
	return math.Float32frombits(uint32(slices.Max(lanes[:s.Width()])))
}

func (s *Set) needVectors(row []float32) { need(len(row) > 0 && len(row)&(s.Width()-1) == 0) }

func highestGo(lanes *[16]int32, row []float32, mask *[4]int32) {
	var most int32
	for i, v := range row {
		most = max(most, floatBits(v)&mask[i&3])
	}
	*lanes = [16]int32{most}
}

// Center subtracts a reference from the finite pixels of a row, which is whole
// vectors, and then weighs them as [Set.Load] does. The reference repeats along the row, and its alpha is 0.
func (s *Set) Center(row []float32, reference *[4]float32, alpha Alpha) {
	s.needVectors(row)
	s.fourier.centre(row, reference, alpha.Channels, alpha.Floor, 1)
}

func centreGo(row []float32, reference *[4]float32, channels int, floor, _ float32) {
	for last := channels - 1; last < len(row); last += channels {
		row[last] = either(row[last] < floor, floor, row[last])
		for i := last - channels + 1; i < last; i++ {
			row[i] = (row[i] - reference[i&3]) * row[last]
		}
	}
}

// Uncentre undoes [Set.Center], and then multiplies alpha by gain. A pixel whose
// alpha was below the floor becomes the reference.
func (s *Set) Uncentre(row []float32, reference *[4]float32, alpha Alpha, gain float32) {
	s.needVectors(row)
	s.fourier.uncentre(row, reference, alpha.Channels, alpha.Floor, gain)
}

func uncentreGo(row []float32, reference *[4]float32, channels int, floor, gain float32) {
	for last := channels - 1; last < len(row); last += channels {
		alpha := row[last]
		for i := last - channels + 1; i < last; i++ {
			row[i] = either(alpha < floor, 0, row[i]/alpha) + reference[i&3]
		}
		row[last] = either(alpha < floor, 0, alpha*gain)
	}
}
