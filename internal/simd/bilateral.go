package simd

import (
	"math"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

const (
	// faintestWeight is the power of two near which a weight becomes 0. No product with it is then denormal, and slow.
	faintestWeight = -80
)

type bilateralFunc func(dst, lines [][]byte, neighbours [][3]int32, n int, gain, floor float32)

// portableBilaterals is indexed by coarseness, colours - 1, and whether there is alpha.
func portableBilaterals() (all [2][4][2]bilateralFunc) {
	for i := range all {
		for c := range all[i] {
			all[i][c] = [...]bilateralFunc{bilateralGo(false), bilateralGo(true)}
		}
	}
	return all
}

// Likeness is the weights of a bilateral mean. A neighbour whose colours differ from the
// pixel's by magnitudes that sum to c weighs 2^(nearness - (Gain*c)²), to within 3e-6 of that.
type Likeness struct {
	Gain float32
	// Alpha multiplies a weight by the channel after the colours, raised to [kernels.AlphaFloor].
	Alpha bool
	// Coarse allows weights to be off by 2e-3 of themselves. It needs a Gain from 1e-16 to 1e16.
	Coarse bool
	// neighbours each hold a line, an offset, and the bits of a nearness.
	neighbours           [][3]int32
	lastLine, lastOffset int
}

// Add appends a neighbour whose channels lie in consecutive lines, from the given one on, at
// that offset. The first is the pixel itself. None has a negative line or offset, or a positive nearness.
func (l *Likeness) Add(line, offset int, nearness float64) {
	need(line >= 0 && offset >= 0)
	if nearness > faintestWeight {
		l.neighbours = append(l.neighbours, [3]int32{int32(line), int32(offset), floatBits(float32(nearness))})
		l.lastLine, l.lastOffset = max(l.lastLine, line), max(l.lastOffset, offset)
	}
}

// Len returns the number of neighbours that are near enough to count.
func (l *Likeness) Len() int { return len(l.neighbours) }

// Bilateral sets each row of dst to the weighted means of one colour. All rows and lines hold finite float32.
func (s *Set) Bilateral(dst, lines [][]byte, l *Likeness) {
	n, alpha := len(dst[0])/4, either[uint8](l.Alpha, 1, 0)
	channels := len(dst) + int(alpha)
	need(l.Len() > 0 && channels <= raster.MaxChannels && l.lastLine+channels <= len(lines))
	needAll(dst, 0, 4*n)
	needAll(lines, 0, 4*(n+l.lastOffset))
	s.fit(4 * n).bilateral[either[uint8](l.Coarse, 1, 0)][len(dst)-1][alpha](dst, lines, l.neighbours, n, l.Gain, kernels.AlphaFloor)
}

func bilateralGo(alpha bool) bilateralFunc {
	return func(dst, lines [][]byte, neighbours [][3]int32, n int, gain, floor float32) {
		const piece = 64
		for at := 0; at < n; at += piece {
			samples := func(of [3]int32, c int) []float32 {
				return raster.Cast[float32](lines[int(of[0])+c])[int(of[1])+at:][:min(piece, n-at)]
			}
			var sums [raster.MaxChannels][piece]float64
			var totals [piece]float64
			for _, other := range neighbours {
				var differences [raster.MaxChannels][piece]float32
				var distances, weights [piece]float32
				for c := range dst {
					own := samples(neighbours[0], c)
					for i, v := range samples(other, c) {
						differences[c][i] = v - own[i]
						distances[i] += abs(v - own[i])
					}
				}
				for i, distance := range distances {
					weights[i] = fade(math.Float32frombits(uint32(other[2])) - (gain*distance)*(gain*distance))
				}
				if alpha {
					for i, opacity := range samples(other, len(dst)) {
						weights[i] *= max(opacity, floor)
					}
				}
				for i, w := range weights {
					totals[i] += float64(w)
					for c := range dst {
						sums[c][i] += float64(w * differences[c][i])
					}
				}
			}
			for c, row := range dst {
				for i, own := range samples(neighbours[0], c) {
					raster.Cast[float32](row)[at+i] = own + float32(sums[c][i]/totals[i])
				}
			}
		}
	}
}

// fade returns 2^y for y up to 0, or 0 if that is too faint.
func fade(y float32) float32 {
	if !(y > faintestWeight) {
		return 0
	}
	whole := int32(y - 0.5)
	x := y - float32(whole)
	power := (((0.009570104*x+0.055917904)*x+0.24024745)*x+0.6931218)*x + 0.99999926
	return math.Float32frombits(uint32(floatBits(power) + whole<<23))
}
