package kernels

import (
	"fmt"
	"strings"

	"github.com/gpuimg/gpuimg/fault"
)

// Border says what lies outside an image. The first five have SciPy's names and meanings.
type Border uint8

// Each comment shows how the row a b c d continues.
const (
	Reflect  Border = iota // d c b a | a b c d | d c b a
	Mirror                 //   d c b | a b c d | c b a
	Nearest                //   a a a | a b c d | d d d
	Wrap                   // a b c d | a b c d | a b c d
	Constant               //   0 0 0 | a b c d | 0 0 0, which is transparent where there is alpha
	// Renormalize drops the taps that fall outside, and scales the rest to the sum of
	// all. Of the primitives only [Separable] takes it; package sparse builds the other cases.
	Renormalize
)

// BorderNames returns the name of each border, in order.
func BorderNames() []string {
	return []string{"reflect", "mirror", "nearest", "wrap", "constant", "renormalize"}
}

// String returns the border's name.
func (b Border) String() string {
	if b > Renormalize {
		return fmt.Sprintf("Border(%d)", uint8(b))
	}
	return BorderNames()[b]
}

// Validate returns an error unless b gives a value to what lies outside, as all but [Renormalize] do.
func (b Border) Validate() error {
	if b == Renormalize {
		return fmt.Errorf("%w: border is renormalize, which suits only blurs and kernels with a sum to keep; use nearest or reflect", fault.ErrParameter)
	}
	if b > Renormalize {
		return fmt.Errorf("%w: border is %v; choose from %s", fault.ErrParameter, b, strings.Join(BorderNames(), ", "))
	}
	return nil
}

// Period returns the distance at which a line of n samples repeats, or 0 if it does not.
func (b Border) Period(n int) int {
	switch b {
	case Reflect:
		return 2 * n
	case Mirror:
		return max(2*n-2, 1)
	case Wrap:
		return n
	default:
		return 0
	}
}

// Index returns the sample of a line of n that stands at position i, however
// far outside that is, or -1 where the border is [Constant] or [Renormalize] and i is outside.
func (b Border) Index(i, n int) int {
	switch {
	case 0 <= i && i < n:
		return i
	case b == Constant || b == Renormalize:
		return -1
	case b == Nearest:
		return min(max(i, 0), n-1)
	}
	period := b.Period(n)
	i = (i%period + period) % period
	switch {
	case i < n:
		return i
	case b == Reflect:
		return period - 1 - i
	default:
		return period - i
	}
}

// reads returns the samples of a line of n that lie within reach of out. A
// line of one sample stands for any length.
func (b Border) reads(out Span, reach, n int) Span {
	lo, hi := out.Lo-reach, out.Hi+reach
	if n == 1 || b == Wrap && (lo < 0 || hi > n) {
		return Span{0, n}
	}
	return Span{max(lo, 0), min(hi, n)}
}
