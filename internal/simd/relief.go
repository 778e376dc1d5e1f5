package simd

import (
	"math"
	"slices"
)

// Patches is the number of patches in the Block of [Set.Float64Sweeper].
const Patches = 4

// Patch returns how many float64 values share a bound in [Set.Face] and [Set.Graze].
func (s *Set) Patch() int { return s.Float64Sweeper().Block / Patches }

// Lesser sets dst[i] to the lesser of a[i] and b[i], which are not NaN.
func (s *Set) Lesser(dst, a, b []float64) {
	s.fit(8*len(dst)).sweeps.lesser(dst, a[:len(dst)], b[:len(dst)])
}

func lesserGo(dst, a, b []float64) {
	for i := range dst {
		dst[i] = min(a[i], b[i])
	}
}

// Face multiplies line by sign in place, and turns NaN into +Inf. It sets each of floors,
// of which there is at least one, to the least value in a patch of the line.
func (s *Set) Face(floors, line []float64, sign float64) {
	need(len(floors) > 0 && len(line) == len(floors)*s.Patch())
	s.sweeps.face(floors, line, sign)
}

func faceGo(floors, line []float64, sign float64) {
	patch := len(line) / len(floors)
	for k := range floors {
		floors[k] = math.Inf(1)
		for i, v := range line[k*patch:][:patch] {
			if v *= sign; math.IsNaN(v) {
				v = math.Inf(1)
			}
			line[k*patch+i] = v
			lowerTo(&floors[k], v)
		}
	}
}

// Rib is the weights of a sweep, cut into cells of two patches in the order that they meet a line.
type Rib struct {
	Weights []float64
	// Lows is the least weight in each cell. The first cell lacks its first Lead weights.
	Lows []float64
	Lead int
}

// Graze sweeps each block of totals, with src moving along, but may skip cells that lower nothing.
// It keeps worst as the greatest total of each patch, and returns the greatest of those.
// floors[j] is at most the values in three patches from src[j*Patch - r.Lead] on.
func (s *Set) Graze(totals, worst, src, floors []float64, r *Rib) float64 {
	need(len(worst) > 0 && len(worst)%Patches == 0 && len(totals) == len(worst)*s.Patch())
	need(len(r.Lows) > 0 && len(src) >= len(totals)+len(r.Weights)-1 && len(floors) >= len(worst)+2*len(r.Lows)-2)
	return s.sweeps.graze(totals, worst, src, floors, r.Weights, r.Lows, r.Lead)
}

func grazeGo(totals, worst, src, floors, weights, lows []float64, lead int) float64 {
	n, patch := len(weights), len(totals)/len(worst)
	for j := range worst {
		for k, low := range lows {
			if floors[j+2*k]+low < worst[j] {
				lo, hi := max(2*k*patch-lead, 0), min(2*(k+1)*patch-lead, n)
				worst[j] = sweepGo(totals[j*patch:][:patch], src[j*patch+lo:], weights[n-hi:n-lo])
			}
		}
	}
	return slices.Max(worst)
}
