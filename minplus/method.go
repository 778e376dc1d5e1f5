package minplus

import (
	"slices"

	"github.com/gpuimg/gpuimg/kernels"
)

// convolve returns terms of the convolution of two finite vectors, and the name of its method.
func convolve[T Number](j job, f, g sequence[T], terms kernels.Span) ([]T, string, error) {
	f.values, g.values = f.values[:min(len(f.values), terms.Hi)], g.values[:min(len(g.values), terms.Hi)]
	if f.hasNegInf || g.hasNegInf {
		return convolveWithNegInf(j, f, g, terms)
	}
	unit, exact := commonUnit(f, g)
	if !exact {
		return allPairsAsGiven(j, f.values, g.values, terms)
	}
	if fill, method := shortcut(f.values, g.values); fill != nil {
		_, above := infinities[T]()
		out := output[T]{slices.Repeat([]T{above}, terms.Len()), terms}
		if err := fill(j.ctx, out); err != nil {
			return nil, "", err
		}
		j.report(1)
		return out.values, method, nil
	}
	return allPairsNarrowed(j, f, g, unit, terms)
}

// convolveWithNegInf leaves the samples of -Inf out, and then finds where one meets
// a sample that is not +Inf: there, a convolution of their classes is at most 1.
func convolveWithNegInf[T Number](j job, f, g sequence[T], terms kernels.Span) ([]T, string, error) {
	restF, classesF := splitNegInf(f.values)
	restG, classesG := splitNegInf(g.values)
	out, method, err := convolve(j.part(0), restF, restG, terms)
	if err != nil {
		return nil, "", err
	}
	classes, _, err := convolve(j.part(1), classesF, classesG, terms)
	below, _ := infinities[T]()
	for i, class := range classes {
		if class <= 1 {
			out[i] = below
		}
	}
	return out, method, err
}

func splitNegInf[T Number](values []T) (sequence[T], sequence[int64]) {
	below, above := infinities[T]()
	rest, classes := slices.Clone(values), make([]int64, len(values))
	for i, v := range values {
		switch v {
		case below:
			rest[i] = above
		case above:
			classes[i] = Inf
		default:
			classes[i] = 1
		}
	}
	return survey(rest), survey(classes)
}
