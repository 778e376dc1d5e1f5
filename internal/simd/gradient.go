package simd

import (
	"github.com/gpuimg/gpuimg/kernels"
)

type gradientFunc func(dst []float32, lines [][]byte, step int, side, middle float32, channels int, ahead []byte, size int)

// Gradient sets dst[i] to a component, other than the angle, of the
// [kernels.Gradient] at sample i+step of the second of three float32 lines, whose
// pixels are step samples apart. If channels is 2 or 4, the last of each pixel is
// copied; if 0, none is. It looks ahead to one row.
func (s *Set) Gradient(dst []float32, lines [][]byte, step int, side, middle float32, c kernels.Component, channels int, ahead Ahead) {
	needAll(lines[:3], step, 4*(len(dst)+2*step))
	s.fit(4 * len(dst)).gradient[c](dst, lines, step, side, middle, channels, ahead.Rows[0], ahead.Sample.Size())
}

// neighbours returns the n samples at one of the nine places around those whose gradient is wanted.
func neighbours(lines [][]byte, step, dx, dy, n int) []float32 {
	return samples[float32](lines[dy+1], 4*step*(dx+1), n)
}

// derivative sets dst to the gradient along (dx, dy), which is one of the axes.
func derivative(dst []float32, lines [][]byte, step, dx, dy int, side, middle float32) {
	n := len(dst)
	a0, a1 := neighbours(lines, step, -dx-dy, -dy-dx, n)[:n], neighbours(lines, step, dx-dy, dy-dx, n)[:n]
	b0, b1 := neighbours(lines, step, -dx, -dy, n)[:n], neighbours(lines, step, dx, dy, n)[:n]
	c0, c1 := neighbours(lines, step, dy-dx, dx-dy, n)[:n], neighbours(lines, step, dx+dy, dy+dx, n)[:n]
	for i := range dst {
		dst[i] = side*((a1[i]-a0[i])+(c1[i]-c0[i])) + middle*(b1[i]-b0[i])
	}
}

func alongXGo(dst []float32, lines [][]byte, step int, side, middle float32, channels int, _ []byte, _ int) {
	derivative(dst, lines, step, 1, 0, side, middle)
	copyAlpha(dst, neighbours(lines, step, 0, 0, len(dst)), channels)
}

func alongYGo(dst []float32, lines [][]byte, step int, side, middle float32, channels int, _ []byte, _ int) {
	derivative(dst, lines, step, 0, 1, side, middle)
	copyAlpha(dst, neighbours(lines, step, 0, 0, len(dst)), channels)
}

// inPairs calls use with both components of the gradient, for a chunk of n samples at a time.
func inPairs(gx, gy *[chunk]float32, n int, lines [][]byte, step int, side, middle float32, use func(start, n int)) {
	for start := 0; start < n; start += chunk {
		from, count := [][]byte{lines[0][4*start:], lines[1][4*start:], lines[2][4*start:]}, min(chunk, n-start)
		derivative(gx[:count], from, step, 1, 0, side, middle)
		derivative(gy[:count], from, step, 0, 1, side, middle)
		use(start, count)
	}
}

func magnitudeGo(dst []float32, lines [][]byte, step int, side, middle float32, channels int, _ []byte, _ int) {
	var gx, gy [chunk]float32
	inPairs(&gx, &gy, len(dst), lines, step, side, middle, func(start, n int) { hypotGo(dst[start:][:n], gx[:], gy[:]) })
	copyAlpha(dst, neighbours(lines, step, 0, 0, len(dst)), channels)
}

// Slopes is a row of gradients, and their squared lengths.
type Slopes struct{ X, Y, M []float32 }

// Slice returns slopes lo to hi-1.
func (s Slopes) Slice(lo, hi int) Slopes { return Slopes{s.X[lo:hi], s.Y[lo:hi], s.M[lo:hi]} }

type slopesFunc func(gx, gy, m []float32, lines [][]byte, ahead []byte, size int)

// Slopes sets dst to the gradient with weights 1 2 1 of three float32 lines of one
// channel, as [Set.Gradient] has it, and an M that is NaN to 0. It looks ahead to one row.
func (s *Set) Slopes(dst Slopes, lines [][]byte, ahead Ahead) {
	n := len(dst.M)
	needAll(lines[:3], 0, 4*(n+2))
	s.fit(4*n).slopes(dst.X[:n], dst.Y[:n], dst.M, lines, ahead.Rows[0], ahead.Sample.Size())
}

// Steeper is [Set.Slopes], but changes dst only where that makes M larger.
func (s *Set) Steeper(dst Slopes, lines [][]byte, ahead Ahead) {
	n := len(dst.M)
	needAll(lines[:3], 0, 4*(n+2))
	s.fit(4*n).steeper(dst.X[:n], dst.Y[:n], dst.M, lines, ahead.Rows[0], ahead.Sample.Size())
}

func slopesGo(gx, gy, m []float32, lines [][]byte, _ []byte, _ int) {
	derivative(gx, lines, 1, 1, 0, 1, 2)
	derivative(gy, lines, 1, 0, 1, 1, 2)
	for i := range m {
		if m[i] = gx[i]*gx[i] + gy[i]*gy[i]; !(m[i] > 0) {
			m[i] = 0
		}
	}
}

func steeperGo(gx, gy, m []float32, lines [][]byte, _ []byte, _ int) {
	var x, y [chunk]float32
	inPairs(&x, &y, len(m), lines, 1, 1, 2, func(start, n int) {
		for i := range n {
			if squared := x[i]*x[i] + y[i]*y[i]; squared > m[start+i] {
				gx[start+i], gy[start+i], m[start+i] = x[i], y[i], squared
			}
		}
	})
}

// Peaks sets dst[i] as [kernels.Ridges] says for slope i+1 of a row, given the M
// of the rows above and below it, and the thresholds squared, low being the lesser.
func (s *Set) Peaks(dst []byte, row Slopes, above, below []float32, low, high float32) {
	n := len(dst) + 2
	s.fit(4*len(dst)).peaks(dst, row.X[:n], row.Y[:n], above[:n], row.M[:n], below[:n], low, high)
}

func peaksGo(dst []byte, gx, gy, above, m, below []float32, low, high float32) {
	clear(dst)
	for i := 1; i <= len(dst); i++ {
		own := m[i]
		if !(own > low) {
			continue
		}
		var peak bool
		switch ax, ay := abs(gx[i]), abs(gy[i]); {
		case ay < kernels.TanEighth*ax:
			peak = own > m[i-1] && own >= m[i+1]
		case ay-2*ax > kernels.TanEighth*ax:
			peak = own > above[i] && own >= below[i]
		case (gx[i] < 0) == (gy[i] < 0):
			peak = own > above[i-1] && own > below[i+1]
		default:
			peak = own > above[i+1] && own > below[i-1]
		}
		if peak && own > high {
			dst[i-1] = kernels.Strong
		} else if peak {
			dst[i-1] = kernels.Weak
		}
	}
}
