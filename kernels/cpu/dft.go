package cpu

import (
	"context"
	"math/cmplx"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
)

// dft transforms a strip of lines of any length. One that is not [smooth] becomes
// a convolution with a chirp, after Bluestein.
type dft struct {
	fft
	length, inputs int
	// chirp and response multiply the input and its transform. They are empty for a smooth length.
	chirp, response simd.Terms
}

// chirpAt returns exp(-πi*k²/n).
func chirpAt(k, n int) complex128 { return root(k*k, 2*n) }

// eachChirp calls set with the kernel that makes a transform of length n a convolution round a circle of that size.
func eachChirp(n, inputs, outputs, size int, set func(i int, re, im float32)) {
	for k := 1 - inputs; k < outputs; k++ {
		w := chirpAt(k, n) / complex(float64(size), 0)
		set(kernels.Wrap.Index(k, size), float32(real(w)), float32(-imag(w)))
	}
}

// newDFT plans the first outputs of a transform of length n, whose input is zero but for its first points.
func newDFT(routines *simd.Set, n, inputs, outputs int) dft {
	if smooth(n) {
		return dft{fft: newFFT(routines, n), length: n, inputs: inputs}
	}
	d := dft{fft: newFFT(routines, fastLength(inputs+outputs-1)), length: n, inputs: inputs}
	l := d.Strip(make([]float32, d.stripFloats()))
	eachChirp(n, inputs, outputs, d.n, func(i int, re, im float32) { l.Re[i*l.Stride], l.Im[i*l.Stride] = re, im })
	d.forward(l)
	d.chirp = simd.NewTerms(inputs, func(k int) (int, complex128) { return k, chirpAt(k, n) })
	d.response = simd.NewTerms(d.n, func(k int) (int, complex128) {
		return k, complex128(complex(l.Re[k*l.Stride], l.Im[k*l.Stride]))
	})
	return d
}

func (d *dft) heldBytes() int64 { return d.fft.heldBytes() + d.chirp.Bytes() + d.response.Bytes() }

// stripFloats returns the size of the strips that d takes, which have a spare
// point. Sizes that are powers of two would crowd some sets of the cache.
func (d *dft) stripFloats() int { return 2 * d.Width() * (d.n + 1) }

// run transforms the inputs of a strip, in place.
func (d *dft) run(strip []float32) {
	l := d.Strip(strip)
	clear(strip[d.inputs*l.Stride : d.n*l.Stride])
	if d.chirp.Len() == 0 {
		d.forward(l)
		return
	}
	d.Reorder(strip, strip, d.chirp)
	d.forward(l)
	d.Reorder(strip, strip, d.response)
	d.inverse(l)
}

// term returns the point at which run leaves term k, and what to multiply that by.
func (d *dft) term(k int) (point int, factor complex128) {
	if k = kernels.Wrap.Index(k, d.length); d.chirp.Len() == 0 {
		return d.place(k), 1
	}
	return k, chirpAt(k, d.length)
}

// terms returns the first n terms in order, times scale. Those of the inverse are the same ones, backwards.
func (d *dft) terms(n int, inverse bool, scale float64) simd.Terms {
	return simd.NewTerms(n, func(k int) (int, complex128) {
		if inverse {
			k = -k
		}
		point, factor := d.term(k)
		return point, factor * complex(scale, 0)
	})
}

// untangled returns the terms that make half the spectrum of a real line from the
// transform of its samples, taken in pairs as complex numbers.
func (d *dft) untangled() simd.Terms {
	return simd.NewTerms(2*(d.length+1), func(i int) (int, complex128) {
		k := i / 2
		turn := 1i * root(k, 2*d.length)
		if i%2 == 0 {
			point, factor := d.term(k)
			return point, factor * (1 - turn) / 2
		}
		point, factor := d.term(-k)
		return point, cmplx.Conj(factor) * (1 + turn) / 2
	})
}

// tangled returns the terms that undo those of untangled, but for a factor of 2.
func (d *dft) tangled() simd.Terms {
	return simd.NewTerms(2*d.length, func(i int) (int, complex128) {
		k := i / 2
		turn := 1i * cmplx.Conj(root(k, 2*d.length))
		if i%2 == 0 {
			return k, 1 + turn
		}
		return d.length - k, 1 - turn
	})
}

// fourStep transforms one line of [smooth] length as a matrix: down its columns,
// and after twiddles and a transpose, down the columns again.
type fourStep struct {
	first, second dft
	// twiddles is a strip for each vector's worth of the first columns.
	twiddles      []float32
	order, result simd.Terms
}

func newFourStep(routines *simd.Set, n int, scale float64) *fourStep {
	width, rows := routines.Width(), 1
	// Sides that fill their vectors come first, and then those that are most alike.
	cost := func(rows int) int { return ceil.To(rows, width)*ceil.To(n/rows, width) + 16*(rows+n/rows) }
	for r := 2; r*r <= n; r++ {
		if n%r == 0 && cost(r) < cost(rows) {
			rows = r
		}
	}
	columns := n / rows
	f := &fourStep{first: newDFT(routines, rows, rows, rows), second: newDFT(routines, columns, columns, columns)}
	f.order, f.result = f.first.terms(rows, false, 1), f.second.terms(columns, false, scale)
	f.twiddles = make([]float32, 2*rows*ceil.To(columns, width))
	for x := range columns {
		strip := routines.Strip(f.twiddles[x/width*2*width*rows+x%width:])
		for y := range rows {
			w := root(x*y, n)
			strip.Re[y*strip.Stride], strip.Im[y*strip.Stride] = float32(real(w)), float32(imag(w))
		}
	}
	return f
}

func (f *fourStep) heldBytes() int64 {
	return 4*int64(len(f.twiddles)) + f.first.heldBytes() + f.second.heldBytes() + f.order.Bytes() + f.result.Bytes()
}

// padded returns the sides of the matrix, as whole vectors.
func (f *fourStep) padded() (rows, columns int) {
	return ceil.To(f.first.n, f.first.Width()), ceil.To(f.second.n, f.first.Width())
}

func (f *fourStep) scratchBytes() int64 {
	rows, columns := f.padded()
	return floatBytes(2, 2*f.first.Width()*rows) + linesBytes(columns, rows)
}

// run transforms a line of pairs of floats. It may do so in place.
func (f *fourStep) run(s *scratch, dst, src []float32, inverse bool) {
	defer s.release(s.mark())
	r, rows, columns := f.first.Set, f.first.n, f.second.n
	width := r.Width()
	paddedRows, paddedColumns := f.padded()
	ends := func(l simd.Lines) simd.Lines {
		if inverse {
			return l.Swapped()
		}
		return l
	}
	a, b, turned := take[float32](s, 2*width*paddedRows), take[float32](s, 2*width*paddedRows), takeLines(s, paddedColumns, paddedRows)
	clear(b[2*width*rows:])
	for x := 0; x < columns && s.ctx.Err() == nil; x += width {
		splitColumns(r, ends(r.Strip(a)), simd.Columns{Rows: src[2*x:], Stride: 2 * columns, Count: min(width, columns-x)}, rows)
		f.first.run(a)
		r.Reorder(b, a, f.order)
		r.Multiply(r.Strip(b), f.twiddles[2*x*rows:][:2*width*rows])
		r.Transpose(turned.From(x).Re, b, turned.Stride, 2*width, paddedRows, width)
		r.Transpose(turned.From(x).Im, b[width:], turned.Stride, 2*width, paddedRows, width)
	}
	if s.ctx.Err() != nil {
		return
	}
	f.second.forward(turned)
	for y := 0; y < rows; y += width {
		strip := simd.Lines{Re: turned.Re[y:], Im: turned.Im[y:], Stride: turned.Stride, Lanes: width}
		r.Unsplit(simd.Columns{Rows: dst[2*y:], Stride: 2 * rows, Count: min(width, rows-y)}, ends(strip), f.result)
	}
}

// splitColumns is [simd.Set.Split] that zeroes the other lines, since what was there could be denormal, which is slow.
func splitColumns(r *simd.Set, dst simd.Lines, src simd.Columns, n int) {
	for i := 0; src.Count < dst.Lanes && i < n; i++ {
		for _, part := range halves(&dst, i, dst.Lanes) {
			clear(part)
		}
	}
	r.Split(dst, src, n)
}

// longLine transforms one line of any length, with its vectors along the line.
type longLine struct {
	*fourStep
	// chirp and response are as in a [dft], as pairs of floats.
	chirp, response []float32
}

func newLongLine(routines *simd.Set, n int, scale float64) *longLine {
	if smooth(n) {
		return &longLine{fourStep: newFourStep(routines, n, scale)}
	}
	size := fastLength(2*n - 1)
	l := &longLine{newFourStep(routines, size, 1), make([]float32, 2*n), make([]float32, 2*size)}
	for k := range n {
		w := chirpAt(k, n)
		l.chirp[2*k], l.chirp[2*k+1] = float32(real(w)), float32(imag(w))
	}
	eachChirp(n, n, n, size, func(i int, re, im float32) { l.response[2*i], l.response[2*i+1] = re*float32(scale), im*float32(scale) })
	l.fourStep.run(&scratch{ctx: context.Background()}, l.response, l.response, false)
	return l
}

func (l *longLine) heldBytes() int64 {
	return l.fourStep.heldBytes() + 4*int64(len(l.chirp)+len(l.response))
}

func (l *longLine) scratchBytes() int64 {
	return l.fourStep.scratchBytes() + floatBytes(1, len(l.response))
}

func (l *longLine) run(s *scratch, dst, src []float32, inverse bool) {
	if l.chirp == nil {
		l.fourStep.run(s, dst, src, inverse)
		return
	}
	defer s.release(s.mark())
	// The chirp's kernel is even, so the conjugates of both tables give the inverse.
	line, sign := take[float32](s, len(l.response)), float32(1)
	if inverse {
		sign = -1
	}
	multiplyPairs(line, src, l.chirp, sign)
	clear(line[len(l.chirp):])
	l.fourStep.run(s, line, line, false)
	multiplyPairs(line, line, l.response, sign)
	l.fourStep.run(s, line, line, true)
	multiplyPairs(dst, line, l.chirp, sign)
}

// multiplyPairs multiplies complex numbers by others, whose imaginary parts it first multiplies by sign.
func multiplyPairs(dst, src, by []float32, sign float32) {
	dst, src = dst[:len(by)], src[:len(by)]
	for i := 0; i+1 < len(by); i += 2 {
		re, im, c, s := src[i], src[i+1], by[i], sign*by[i+1]
		dst[i], dst[i+1] = re*c-im*s, im*c+re*s
	}
}
