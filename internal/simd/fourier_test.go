package simd

import (
	"math"
	"testing"
)

// bothWidths is a number of lines that fills the vectors of every tier.
const bothWidths = 16

func (a *trial) normals(n int) []float32 {
	return filled(a, n, func() float32 { return float32(a.NormFloat64()) })
}

// points returns n guarded points, with a gap after each but the last.
func (a *trial) points(n, lanes int) Lines {
	size := (n-1)*(lanes+3) + lanes
	return Lines{a.normals(size), a.normals(size), lanes + 3, lanes}
}

// strip returns a guarded strip of n points, whose first Square lines are the same in every tier.
func (a *trial) strip(s *Set, n int) []float32 {
	i := -1
	return filled(a, 2*s.Width()*n, func() float32 {
		if i++; i%s.Width() < Square {
			return float32(a.NormFloat64())
		}
		return 1
	})
}

// firstLines returns the first Square of every width values.
func firstLines(values []float32, width int) (kept []float32) {
	for i := 0; i < len(values); i += width {
		kept = append(kept, values[i:i+Square]...)
	}
	return kept
}

func (a *trial) someTerms(n, points int) Terms {
	return NewTerms(n, func(int) (int, complex128) { return a.IntN(points), complex(a.NormFloat64(), a.NormFloat64()) })
}

func TestButterflies(t *testing.T) {
	radices := []int{2, 3, 4, 5, 7, 8}
	twins(t, 2e-5, func(s *Set, a *trial) []float32 {
		p, blocks := Pass{Radix: radices[a.n%len(radices)], Count: 1 + a.IntN(3)}, 1+a.IntN(3)
		p.Twiddles = a.normals(2 * (p.Radix - 1) * p.Count)
		l := a.points(blocks*p.Radix*p.Count, bothWidths*(1+a.IntN(3)))
		s.Butterflies(l, &p, blocks, a.IntN(2) == 0)
		return append(l.Re, l.Im...)
	})
}

func TestMultiplyReorderAndUntangle(t *testing.T) {
	twins(t, 2e-5, func(s *Set, a *trial) []float32 {
		n := 1 + a.n%40
		x, y := a.strip(s, n), a.strip(s, n)
		s.Multiply(s.Strip(x), y)
		s.Reorder(y, x, a.someTerms(n, n))
		s.Untangle(x, y, a.someTerms(2*n, n))
		return firstLines(x, s.Width())
	})
}

func TestSplitAndUnsplit(t *testing.T) {
	twins(t, 2e-6, func(s *Set, a *trial) []float32 {
		const stride = 2*bothWidths + 1
		n, count := 1+a.n%40, bothWidths-a.IntN(2)*a.IntN(bothWidths)
		size, terms := (n-1)*stride+2*count, a.someTerms(n, n)
		src, dst, l := a.normals(size), a.normals(size), a.points(n, bothWidths)
		for x := 0; x < count; x += s.Width() {
			part, columns := Lines{l.Re[x:], l.Im[x:], l.Stride, s.Width()}, min(s.Width(), count-x)
			s.Split(part, Columns{src[2*x:], stride, columns}, n)
			s.Unsplit(Columns{dst[2*x:], stride, columns}, part, terms)
		}
		return append(append(dst, l.Re...), l.Im...)
	})
}

func TestHighest(t *testing.T) {
	masks := [][4]int32{{math.MaxInt32, math.MaxInt32, math.MaxInt32, math.MaxInt32}, {0, -1, 0, -1}, {0, 0, 0, -1}}
	twins(t, 0, func(s *Set, a *trial) []float32 {
		return []float32{s.Highest(a.floats(bothWidths*(1+a.n%11), 1000), &masks[a.n%len(masks)], new([16]int32))}
	})
}

func TestCentreAndUncentre(t *testing.T) {
	twins(t, 1e-6, func(s *Set, a *trial) []float32 {
		alpha, reference := Alpha{Channels: 4, Floor: 0.25}, [4]float32{1, 2, 3, 0}
		if a.n%2 == 0 {
			alpha.Channels, reference = 2, [4]float32{5, 0, 5, 0}
		}
		centred, uncentred := a.normals(bothWidths*(1+a.n%11)), a.floats(bothWidths*(1+a.n%11), 20)
		s.Center(centred, &reference, alpha)
		s.Uncentre(uncentred, &reference, alpha, 4)
		return append(centred, uncentred...)
	})
}

func TestScale(t *testing.T) {
	twins(t, 0, func(s *Set, a *trial) []float32 {
		n := 1 + a.n%40
		x, factors := a.strip(s, n), a.strip(s, n)
		s.Scale(s.Strip(x), factors[s.Width():], 2*s.Width(), n)
		return firstLines(x, s.Width())
	})
}
