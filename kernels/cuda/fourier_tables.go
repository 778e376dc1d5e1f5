package cuda

import (
	"cmp"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/kernels"
)

const (
	// maxRadix is the most points that a thread transforms in its registers.
	maxRadix = 16
	// banks is how many complex values shared memory serves at once.
	banks = 16
	// pointBytes is the size of a complex value.
	pointBytes = 8
)

// butterfly and fourierStage are the twins of Butterfly and Stage in src/fourier.cu.
type (
	butterfly    struct{ place, factor uint16 }
	fourierStage struct {
		butterflies, powers, spectrum uintptr
		radix, count, placeStep       int32
	}
)

// factorize returns the fewest factors of n up to limit, as even as can be and largest first.
// n must have no prime factor above limit.
func factorize(n, limit int) []int {
	for count := 0; ; count++ {
		if factors, ok := factorizeInto(n, count, limit); ok {
			return factors
		}
	}
}

func factorizeInto(n, count, limit int) ([]int, bool) {
	if count == 0 {
		return nil, n == 1
	}
	for first := int(math.Pow(float64(n), 1/float64(count))); first <= limit; first++ {
		if n%first != 0 {
			continue
		}
		if rest, ok := factorizeInto(n/first, count-1, first); ok {
			return append([]int{first}, rest...), true
		}
	}
	return nil, false
}

// paddedLength returns n if it is a product of radices, and otherwise the cheapest length for Bluestein's convolution.
func paddedLength(n int) int {
	rest := n
	for radix := 2; radix <= maxRadix; radix++ {
		for rest%radix == 0 {
			rest /= radix
		}
	}
	if rest == 1 {
		return n
	}
	unit, cost := 1<<log2(2*n)/maxRadix, func(m int) int { return m * (1 + len(factorize(m, maxRadix))) }
	best := ceil.To(2*n, unit)
	for m := best; m <= maxRadix*unit; m += unit {
		if cost(m) < cost(best) {
			best = m
		}
	}
	return best
}

// digit is one digit of a point's index, and the distance in shared memory that a unit of it stands for.
type digit struct{ radix, step int }

// digitsOf lays out a lane of n points, most significant digit first, and returns the room that it takes.
func digitsOf(n int) (digits []digit, room int) {
	radices := factorize(n, maxRadix)
	digits, room = make([]digit, len(radices)), 1
	for i, radix := range slices.Backward(radices) {
		if i == 0 {
			// Later stages run along this digit, and an odd step takes them through every bank.
			room |= 1
		}
		digits[i] = digit{radix, room}
		room *= radix
	}
	return digits, room
}

// placesOf returns where each index lies, given its digits from the least significant.
func placesOf(digits []digit) []uint16 {
	places := []uint16{0}
	for _, d := range digits {
		for i := range (d.radix - 1) * len(places) {
			places = append(places, places[i]+uint16(d.step))
		}
	}
	return places
}

func reversed(digits []digit) []digit {
	r := slices.Clone(digits)
	slices.Reverse(r)
	return r
}

// spreadOverBanks orders butterflies so that neighbours seldom share a bank.
func spreadOverBanks(all []butterfly) {
	var seen [banks]int
	turn := make([]int, 1+slices.MaxFunc(all, func(a, b butterfly) int { return cmp.Compare(a.place, b.place) }).place)
	for _, b := range all {
		bank := int(b.place % banks)
		turn[b.place] = seen[bank]*banks + bank
		seen[bank]++
	}
	slices.SortFunc(all, func(a, b butterfly) int { return cmp.Compare(turn[a.place], turn[b.place]) })
}

// fourierTables makes the tables of a program's transforms, each only once.
type fourierTables struct {
	program *program
	lane    *lane
}

// tableOf returns the device's copy of the table with that name, which build makes if it is new.
func tableOf[T complex64 | uint16 | butterfly](t fourierTables, name string, build func() []T) uintptr {
	return remember(&t.program.named, name, func() uintptr { return t.program.table(t.lane, bytesOf(build())) })
}

// roots returns a table of count values exp(-2πi*power(i)/n), times scale.
func roots(count, n int, scale float64, power func(i int) int) []complex64 {
	values := make([]complex64, count)
	for i := range values {
		values[i] = complex64(cmplx.Rect(scale, -2*math.Pi*float64(power(i)%n)/float64(n)))
	}
	return values
}

// twiddles returns the factors between the two axes of a transform of rows by columns points.
func (t fourierTables) twiddles(rows, columns int) uintptr {
	return tableOf(t, fmt.Sprint("twiddles", rows, columns), func() []complex64 {
		return roots(rows*columns, rows*columns, 1, func(i int) int { return i / columns * (i % columns) })
	})
}

// powers returns the first, second, fourth and eighth powers of the first count of the nth roots of unity.
func (t fourierTables) powers(count, n int) uintptr {
	return tableOf(t, fmt.Sprint("powers", count, n), func() []complex64 {
		return roots(4*count, n, 1, func(i int) int { return i / 4 << (i % 4) })
	})
}

// tangle returns the factors between the transform of n pairs of samples and that of the samples.
func (t fourierTables) tangle(n int) uintptr {
	return tableOf(t, fmt.Sprint("tangle", n), func() []complex64 {
		return roots(n, 4*n, 1, func(k int) int { return n + 2*k })
	})
}

// chirp returns exp(πi*j²/n), for j up to the padded length. As 2jk = (j+k)² - j² - k², a
// transform is a correlation with the conjugate chirp, between two products with the chirp.
func (t fourierTables) chirp(n, padded int) uintptr {
	return tableOf(t, fmt.Sprint("chirp", n), func() []complex64 {
		return roots(padded, 2*n, 1, func(j int) int { return -j * j })
	})
}

// chirpSpectrum returns what that correlation multiplies by, between two forward transforms.
func (t fourierTables) chirpSpectrum(n, padded int) uintptr {
	return remember(&t.program.named, fmt.Sprint("spectrum", n), func() uintptr {
		values := roots(padded, 2*n, 1/float64(padded), func(j int) int { return (padded - j) % padded * (padded - j) })
		clear(values[1 : padded-2*n+2])
		table, l := value{format: kernels.Complex(padded, 1), address: t.program.table(t.lane, bytesOf(values))}, t.lane
		l.launch.dst = table.plane(kernels.Span{Hi: 1})
		l.launch.inputs[0] = l.launch.dst
		t.plan(lines{length: padded, count: 1, channels: 1, in: points(padded), out: points(padded)}).start(l, l.kernel(fourierKernel))
		return table.address
	})
}

func (t fourierTables) places(digits []digit) uintptr {
	return tableOf(t, fmt.Sprint("places", digits), func() []uint16 { return placesOf(digits) })
}

// stages returns a transform by decimation in frequency. It takes the digits in order, and
// leaves each as a digit of the result, least significant first.
func (t fourierTables) stages(digits []digit) []fourierStage {
	var stages []fourierStage
	for i, d := range digits {
		done, rest := placesOf(digits[:i]), placesOf(reversed(digits[i+1:]))
		s := fourierStage{radix: int32(d.radix), count: int32(len(done) * len(rest)), placeStep: int32(d.step)}
		if len(rest) > 1 {
			s.powers = t.powers(len(rest), d.radix*len(rest))
		}
		s.butterflies = tableOf(t, fmt.Sprint("butterflies", digits, i), func() []butterfly { return butterfliesOf(done, rest) })
		stages = append(stages, s)
	}
	return stages
}

// butterfliesOf lists a stage, given the places of the digits before and after its own.
// The first and last stages keep the order of their points, which may be in device memory.
func butterfliesOf(done, rest []uint16) []butterfly {
	var all []butterfly
	for low, from := range rest {
		for _, to := range done {
			all = append(all, butterfly{from + to, uint16(low)})
		}
	}
	if len(done) > 1 && len(rest) > 1 {
		spreadOverBanks(all)
	}
	return all
}
