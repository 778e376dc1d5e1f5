package kernels

import (
	"fmt"
	"math"
	"slices"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
)

// MaxReach is the largest radius of [Taps]. Longer ones go through [Banded].
const MaxReach = 64

// Taps is an odd number of weights, centred on the output sample.
type Taps []float64

// Reach returns the number of weights on each side of the centre.
func (t Taps) Reach() int { return len(t) / 2 }

// Smooths reports whether the weights are symmetric, not negative, and sum to one.
func (t Taps) Smooths() bool {
	sum := 0.0
	for k, w := range t {
		if w < 0 || w != t[len(t)-1-k] {
			return false
		}
		sum += w
	}
	return math.Abs(sum-1) < 1e-9
}

// Peaks reports whether the weights smooth, and none is above the centre.
func (t Taps) Peaks() bool { return t.Smooths() && slices.Max(t) == t[t.Reach()] }

// Renormalized returns the matrix that slides taps that peak along a line of n, under [Renormalize].
func (t Taps) Renormalized(n int) *BandMatrix {
	m := &BandMatrix{Cols: n, Rows: make([]BandRow, n)}
	var latest Span
	for i := range m.Rows {
		first := i - t.Reach()
		inside := Span{max(-first, 0), min(n-first, len(t))}
		if inside != latest {
			sum := 0.0
			for _, w := range t[inside.Lo:inside.Hi] {
				sum += w
			}
			for _, w := range t[inside.Lo:inside.Hi] {
				m.Weights = append(m.Weights, float32(w/sum))
			}
		}
		latest = inside
		m.Rows[i] = BandRow{First: int32(first + inside.Lo), Count: int32(inside.Len()), Offset: int32(len(m.Weights) - inside.Len())}
	}
	return m
}

// Separable correlates each channel with X along rows and Y along columns:
//
//	out(x, y) = sum over i, j of X[i] * Y[j] * in(x+i-X.Reach(), y+j-Y.Reach())
//
// Before rounding, a result is within 1e-5 * sum|X| * sum|Y| * max|in| of this.
// Where input and output are uint8 and both sets of taps smooth, a device may use
// narrower arithmetic: it is then within 0.3 without bias, and flat stays flat.
// So may one that joins it to the [Formula] of an unsharp mask from uint8 to uint8, if
// that formula's result stays within the same bound.
// With alpha weighting these bounds apply to the colour error times the result's
// opacity, and one flat colour stays that colour. NaN and infinities reach only
// the outputs whose window holds them. [Renormalize] needs taps that peak.
type Separable struct {
	X, Y   Taps
	Border Border
	Ends
}

// String describes the primitive in a few words.
func (s Separable) String() string {
	return fmt.Sprintf("separable stencil, %dx%d taps, border %v", len(s.X), len(s.Y), s.Border)
}

// Reads returns the input rows that rows out of the result depend on.
func (s Separable) Reads(out Span, height int) Span { return s.Border.reads(out, s.Y.Reach(), height) }

func (s Separable) output(in raster.Format, _ ...raster.Format) (raster.Format, error) {
	for _, taps := range []Taps{s.X, s.Y} {
		if len(taps)%2 == 0 || taps.Reach() > MaxReach {
			return in, fmt.Errorf("%w: %d taps; a stencil has an odd number up to %d", fault.ErrParameter, len(taps), 2*MaxReach+1)
		}
	}
	if s.Border == Renormalize && s.X.Peaks() && s.Y.Peaks() {
		return s.Ends.output(in)
	}
	if err := s.Border.Validate(); err != nil {
		return in, err
	}
	return s.Ends.output(in)
}

func (s Separable) work(in raster.Format) float64 {
	return samples(in) * float64(len(s.X)+len(s.Y))
}
