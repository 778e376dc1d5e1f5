package simd

import "math"

// Affine sets dst[i] to (src[i]-from)*scale + to.
func (s *Set) Affine(dst, src []float32, from, scale, to float32) {
	s.fit(4*len(dst)).affine(dst, src[:len(dst)], from, scale, to)
}

func affineGo(dst, src []float32, from, scale, to float32) {
	for i, v := range src {
		dst[i] = (v-from)*scale + to
	}
}

// Curve is a transfer function made of a line and a power.
type Curve [7]float32

// NewCurve returns the function that is slope*t up to knee, and past it
// gain*(scale*t+offset)^power + lift. The base must be positive there, and power
// between 0.1 and 3.
func NewCurve(knee, slope, scale, offset, power, gain, lift float64) *Curve {
	// Taking one factor out of the power lets infinity and NaN through it.
	return &Curve{float32(knee), float32(slope), float32(scale), float32(offset), float32(power - 1), float32(gain), float32(lift)}
}

// Polynomials, highest power first, for log2(1+x)/x where 1+x is within a factor
// of sqrt(2) of 1, and for 2^x where x is within 1/2 of 0.
var (
	log2Terms = [8]float32{-0.14275974, 0.23265257, -0.24927182, 0.28728887, -0.36022517, 0.4809167, -0.72135293, 1.442695}
	exp2Terms = [6]float32{0.0013381302, 0.009666368, 0.05550381, 0.2402235, 0.6931472, 1.0}
)

// Curve sets dst[i] to c(src[i]), with a relative error in the power of about
// 1e-6. If channels is 2 or 4, the last of each pixel is copied; if 0, none is.
func (s *Set) Curve(dst, src []float32, c *Curve, channels int) {
	s.fit(4*len(dst)).curve(dst, src[:len(dst)], channels, (*[7]float32)(c), &log2Terms, &exp2Terms)
}

func curveGo(dst, src []float32, channels int, shape *[7]float32, log *[8]float32, exp *[6]float32) {
	knee, slope, scale, offset, power, gain, lift := shape[0], shape[1], shape[2], shape[3], shape[4], shape[5], shape[6]
	for i, t := range src {
		switch {
		case i|(channels-1) == i:
			dst[i] = t
		case t <= knee:
			dst[i] = slope * t
		default:
			base := scale*t + offset
			dst[i] = gain*(base*pow(base, power, log, exp)) + lift
		}
	}
}

func pow(base, power float32, log *[8]float32, exp *[6]float32) float32 {
	const fractionBits = 23
	bits := math.Float32bits(base)
	exponent := int32(bits-math.Float32bits(math.Sqrt2/2)) >> fractionBits
	x := math.Float32frombits(bits-uint32(exponent<<fractionBits)) - 1
	y := min(float64(power)*(float64(exponent)+float64(x*horner(log[:], x))), 127)
	whole := math.RoundToEven(y)
	return math.Float32frombits(math.Float32bits(horner(exp[:], float32(y-whole))) + uint32(int32(whole)<<fractionBits))
}

func horner(terms []float32, x float32) float32 {
	sum := terms[0]
	for _, term := range terms[1:] {
		sum = sum*x + term
	}
	return sum
}
