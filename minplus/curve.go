package minplus

import (
	"fmt"
	"math"

	"github.com/gpuimg/gpuimg/fault"
)

// Number is the type of a curve's values.
type Number interface{ int64 | float64 }

// The infinities of int64 curves. Those of float64 curves are its own.
const (
	Inf    int64 = math.MaxInt64
	NegInf int64 = math.MinInt64
)

const (
	// MaxLength is the most samples that a curve may have.
	MaxLength = 1 << 24
	// MaxWhole is the largest magnitude of a finite int64 sample. Within it, no result overflows.
	MaxWhole int64 = 1e18
)

var (
	// ErrOverflow marks an int64 sample past [MaxWhole]. It is a [fault.ErrTooLarge].
	ErrOverflow = fmt.Errorf("%w", fault.ErrTooLarge)
	// ErrNoExactRange marks curves or tails for which only [Options.Full] gives a result. It is a [fault.ErrParameter].
	ErrNoExactRange = fmt.Errorf("%w", fault.ErrParameter)
)

// Tail says what a non-decreasing curve does after its last sample.
type Tail uint8

const (
	// Open goes on, with unknown values.
	Open Tail = iota
	// Held keeps its last value, as a complete trace does.
	Held
	// Window is +Inf, as a structuring element is.
	Window
)

// String returns "open", "held" or "window".
func (t Tail) String() string {
	if t > Window {
		return fmt.Sprintf("Tail(%d)", uint8(t))
	}
	return [...]string{"open", "held", "window"}[t]
}

// Curve is a function of t = 0, 1, 2 and so on: 1 to [MaxLength] samples, none of them NaN, and then a tail.
type Curve[T Number] struct {
	Values []T
	Tail   Tail
}

func (c Curve[T]) last() int { return len(c.Values) - 1 }

// Forever is the Last of a [Range] with no end.
const Forever = math.MaxInt

// Range is the times from First to Last, both included.
type Range struct{ First, Last int }

// Empty reports whether r holds no time.
func (r Range) Empty() bool { return r.Last < r.First }

// String describes r, as in "t = 0 to 9".
func (r Range) String() string {
	switch {
	case r.Empty():
		return "no t"
	case r.Last == Forever:
		return fmt.Sprintf("every t from %d on", r.First)
	}
	return fmt.Sprintf("t = %d to %d", r.First, r.Last)
}

func isFloat[T Number]() bool { return T(1)/2 != 0 }

// infinities returns T's -Inf and +Inf.
func infinities[T Number]() (below, above T) {
	if isFloat[T]() {
		return T(math.Inf(-1)), T(math.Inf(1))
	}
	return T(NegInf), T(Inf)
}

// add returns a+b, where +Inf absorbs -Inf and zero has no sign.
func add[T Number](a, b T) T {
	switch below, above := infinities[T](); {
	case a == above || b == above:
		return above
	case a == below || b == below:
		return below
	}
	return a + b + 0
}

// negate returns -v, where zero has no sign.
func negate[T Number](v T) T {
	if !isFloat[T]() && (v == T(Inf) || v == T(NegInf)) {
		return T(^int64(v))
	}
	return 0 - v
}

// subtract returns a term of a deconvolution, which is -Inf if a is -Inf or b is +Inf.
func subtract[T Number](a, b T) T { return negate(add(negate(a), b)) }
