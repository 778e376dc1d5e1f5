package simd

import "math"

// Lines is lines of complex numbers, side by side. Point i of line k has its
// parts at index i*Stride+k of Re and of Im.
type Lines struct {
	Re, Im []float32
	// Lanes is the number of lines, a positive multiple of [Set.Width].
	Stride, Lanes int
}

// From returns the lines from point i on.
func (l Lines) From(i int) Lines {
	return Lines{l.Re[i*l.Stride:], l.Im[i*l.Stride:], l.Stride, l.Lanes}
}

// Swapped exchanges the two parts. On both sides of a transform, that makes its inverse.
func (l Lines) Swapped() Lines { return Lines{l.Im, l.Re, l.Stride, l.Lanes} }

// Width returns the number of lines that one vector holds.
func (s *Set) Width() int { return max(s.vector/4, Square) }

func (s *Set) needPoints(l *Lines, n int) {
	need(n > 0 && l.Lanes > 0 && l.Lanes&(s.Width()-1) == 0 && l.Stride >= l.Lanes && min(len(l.Re), len(l.Im)) >= (n-1)*l.Stride+l.Lanes)
}

// MaxRadix is the largest radix of a [Pass].
const MaxRadix = 8

// Pass is one step of a transform by decimation in frequency. It turns a block of
// Radix*Count points into Radix blocks of Count, each to be transformed by itself.
type Pass struct {
	// Radix is 2, 3, 4, 5, 7 or 8.
	Radix, Count int
	// Twiddles holds the two parts of exp(-2πi*j*k/(Radix*Count)), for each j below Count and k from 1 to Radix-1.
	Twiddles []float32
}

// These say where a butterfly multiplies by twiddles.
const (
	bare = iota
	twiddleAfter
	twiddleBefore
)

type butterflyFunc func(re, im, twiddles []float32, radix, blocks, count, stride, lanes int)

// Butterflies runs a pass in place on that many consecutive blocks. The inverse
// undoes it, but for a factor of the radix.
func (s *Set) Butterflies(l Lines, p *Pass, blocks int, inverse bool) {
	s.needPoints(&l, blocks*p.Radix*p.Count)
	need(blocks > 0 && len(p.Twiddles) >= 2*(p.Radix-1)*p.Count)
	when := twiddleAfter
	if inverse {
		l, when = l.Swapped(), twiddleBefore
	}
	if p.Count == 1 {
		when = bare
	}
	s.fourier.butterflies[p.Radix][when](l.Re, l.Im, p.Twiddles, p.Radix, blocks, p.Count, l.Stride, l.Lanes)
}

func butterfliesGo(radix, when int) butterflyFunc {
	transform := anyRadixGo(radix)
	return func(re, im, twiddles []float32, _, blocks, count, stride, lanes int) {
		leg := count * stride
		for i := range blocks * count {
			j := i % count
			start, factors := ((i-j)*radix+j)*stride, twiddles[2*(radix-1)*j:]
			if when == twiddleBefore {
				twiddleGo(re[start:], im[start:], factors[:2*(radix-1)], leg, lanes)
			}
			transform(re[start:], im[start:], leg, lanes)
			if when == twiddleAfter {
				twiddleGo(re[start:], im[start:], factors[:2*(radix-1)], leg, lanes)
			}
		}
	}
}

func twiddleGo(re, im, factors []float32, leg, lanes int) {
	for at := leg; len(factors) >= 2; at, factors = at+leg, factors[2:] {
		a, b, c, s := re[at:][:lanes], im[at:][:lanes], factors[0], factors[1]
		for k := range a {
			a[k], b[k] = rotate(a[k], b[k], c, s)
		}
	}
}

func rotate(re, im, c, s float32) (float32, float32) { return re*c - im*s, im*c + re*s }

// anyRadixGo returns the transform of points that are a leg apart.
func anyRadixGo(radix int) func(re, im []float32, leg, lanes int) {
	switch radix {
	case 2:
		return twoGo
	case 4:
		return fourGo
	}
	var roots [MaxRadix][MaxRadix][2]float32
	for i := range radix * radix {
		sin, cos := math.Sincos(-2 * math.Pi * float64(i/radix*(i%radix)) / float64(radix))
		roots[i/radix][i%radix] = [2]float32{float32(cos), float32(sin)}
	}
	return func(re, im []float32, leg, lanes int) {
		var x [MaxRadix][2]float32
		for lane := range lanes {
			for j := range radix {
				x[j] = [2]float32{re[j*leg+lane], im[j*leg+lane]}
			}
			// A term and its mirror image share their four products.
			for k := range radix/2 + 1 {
				a, b, c, d := x[0][0], x[0][1], float32(0), float32(0)
				for j := 1; j < radix; j++ {
					w := &roots[k][j]
					a, b, c, d = a+x[j][0]*w[0], b+x[j][1]*w[0], c+x[j][0]*w[1], d+x[j][1]*w[1]
				}
				if re[k*leg+lane], im[k*leg+lane] = a-d, b+c; k > 0 {
					re[(radix-k)*leg+lane], im[(radix-k)*leg+lane] = a+d, b-c
				}
			}
		}
	}
}

func twoGo(re, im []float32, leg, lanes int) {
	for _, part := range [...][]float32{re, im} {
		a, b := part[:lanes], part[leg:][:lanes]
		for k := range a {
			a[k], b[k] = a[k]+b[k], a[k]-b[k]
		}
	}
}

func fourGo(re, im []float32, leg, lanes int) {
	r0, r1, r2, r3 := re[:lanes], re[leg:][:lanes], re[2*leg:][:lanes], re[3*leg:][:lanes]
	i0, i1, i2, i3 := im[:lanes], im[leg:][:lanes], im[2*leg:][:lanes], im[3*leg:][:lanes]
	for k := range r0 {
		a, b, c, d := r0[k]+r2[k], r0[k]-r2[k], r1[k]+r3[k], r1[k]-r3[k]
		e, f, g, h := i0[k]+i2[k], i0[k]-i2[k], i1[k]+i3[k], i1[k]-i3[k]
		r0[k], r1[k], r2[k], r3[k] = a+c, b+h, a-c, b-h
		i0[k], i1[k], i2[k], i3[k] = e+g, f-d, e-g, f+d
	}
}
