package kernels

import "slices"

// Code is the kind of an [Instruction].
type Code uint8

// The first three push a value. The others replace the top two values, a and then b, with one.
const (
	// PushNumber pushes Value.
	PushNumber Code = iota
	// PushSample pushes the channel of Input that is being computed.
	PushSample
	// PushChannel pushes that Channel of Input.
	PushChannel
	// Plus is a + b.
	Plus
	// Minus is a - b.
	Minus
	// Times is a * b.
	Times
	// Over is a / b.
	Over
	// Min is b if that is below a, and otherwise a.
	Min
	// Max is b if that is above a, and otherwise a.
	Max
	// Gate is 0 if |a| is below b, and otherwise a.
	Gate
	// Above is 1 if a is above b, and otherwise 0.
	Above
	// Weight is a * b, but 0 where b is 0, even if a is NaN or infinite.
	Weight
	// Hypot is sqrt(a² + b²), within 1e-6 of its value where that is from 1e-18 to 1e18.
	Hypot
	// Log is ln(a + b), within 1e-6 of its value plus 1e-6. Sums from 0 to 1e-37 give any number below -85.
	Log
	// Atan2 is the angle of the point (b, a), above -π and up to π, within 1e-5. It is 0 at the origin.
	Atan2
)

// Instruction is one step of a stack machine that computes in float32.
type Instruction struct {
	Code           Code
	Input, Channel uint8
	Value          float32
}

// Expr is an expression in postfix order. Its methods build larger ones:
//
//	Sample(0).With(Minus, Sample(1)).With(Times, Number(2))
type Expr []Instruction

// Number returns a constant.
func Number(v float64) Expr { return Expr{{Code: PushNumber, Value: float32(v)}} }

// Sample returns, of the given input, the channel that is being computed.
func Sample(input int) Expr { return Expr{{Code: PushSample, Input: uint8(input)}} }

// Channel returns one channel of the given input.
func Channel(input, channel int) Expr {
	return Expr{{Code: PushChannel, Input: uint8(input), Channel: uint8(channel)}}
}

// With returns the result of a code from Plus on, with e as a and the other expression as b.
func (e Expr) With(code Code, b Expr) Expr { return slices.Concat(e, b, Expr{{Code: code}}) }
