package minplus

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// plainConvolution is the definition, for t = 0 to F+G.
func plainConvolution[T Number](f, g []T) []T {
	below, above := infinities[T]()
	out := slices.Repeat([]T{above}, len(f)+len(g)-1)
	for s, a := range f {
		for u, b := range g {
			switch {
			case a == above || b == above:
			case a == below || b == below:
				out[s+u] = below
			default:
				out[s+u] = min(out[s+u], a+b+0)
			}
		}
	}
	return out
}

// plainDeconvolution is the definition, for t = -G to F.
func plainDeconvolution[T Number](f, g []T) []T {
	below, above := infinities[T]()
	out := slices.Repeat([]T{below}, len(f)+len(g)-1)
	for s, a := range f {
		for u, b := range g {
			switch i := s - u + len(g) - 1; {
			case a == below || b == above:
			case a == above || b == below:
				out[i] = above
			default:
				out[i] = max(out[i], a-b+0)
			}
		}
	}
	return out
}

func expectBits[T Number](t *testing.T, what string, got, want []T) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: %d values, want %d", what, len(got), len(want))
	}
	for i, v := range got {
		if v != want[i] || math.Signbit(float64(v)) != math.Signbit(float64(want[i])) {
			t.Fatalf("%s: value %d of %d is %v, want %v", what, i, len(got), v, want[i])
		}
	}
}

func generate[T Number](n int, value func(i int) T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = value(i)
	}
	return values
}

func totals[T Number](steps []T) []T {
	var total T
	return generate(len(steps), func(i int) T { total += steps[i]; return total })
}

// rising returns a cumulative trace whose steps are below most.
func rising(r *rand.Rand, n int, most int64) []int64 {
	return totals(generate(n, func(int) int64 { return r.Int64N(most) }))
}

// scaled returns values times a factor, as floats.
func scaled(values []int64, factor float64) []float64 {
	return generate(len(values), func(i int) float64 {
		if v := values[i]; v == Inf || v == NegInf {
			return math.Copysign(math.Inf(1), float64(v))
		}
		return float64(values[i]) * factor
	})
}
