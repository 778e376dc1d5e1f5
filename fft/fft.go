// Package fft computes discrete Fourier transforms of any length, in float32, on
// any device. Its conventions are NumPy's: the forward transform is unscaled, and
// the inverse divides by the number of terms.
//
//	plan, err := fft.New[complex64](dev, fft.Line(32768))
//	err = plan.Forward(ctx, spectrum, signal)
//
// The root mean square of the error is within 1e-6 of the result's. To convolve
// through the FFT, give a filter or an operator the algorithm sparse.FFT.
package fft

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/single"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// Value is the type of a signal. A float32 signal n long has n/2+1 terms in each
// row of its spectrum, since the others are their conjugates.
type Value interface{ float32 | complex64 }

// Plan transforms signals of one shape, both ways. It is safe for concurrent use,
// and a warm call allocates nothing.
type Plan[T Value] struct {
	forward, inverse *single.Program
	calls            sync.Pool
}

// New prepares transforms of that shape on dev.
func New[T Value](dev kernels.Device, shape Shape) (*Plan[T], error) {
	if float64(shape.width)*float64(shape.height) > 1<<34 {
		return nil, fmt.Errorf("%w: %dx%d values; a plan takes at most 2^34", fault.ErrTooLarge, shape.width, shape.height)
	}
	isReal := unsafe.Sizeof(T(0)) == unsafe.Sizeof(float32(0))
	signal, op := kernels.Complex(shape.width, shape.height), kernels.Fourier{Real: isReal, Columns: shape.columns}
	if isReal {
		signal.Channels = 1
	}
	forward, err := single.Compile(dev, signal, op)
	if err != nil {
		return nil, err
	}
	if op.Inverse = true; isReal {
		op.Width = shape.width
	}
	inverse, err := single.Compile(dev, forward.Output(), op)
	if err != nil {
		return nil, errors.Join(err, forward.Close())
	}
	return &Plan[T]{forward: forward, inverse: inverse}, nil
}

// Signal returns the format of a signal: one or two channels of float32.
func (p *Plan[T]) Signal() raster.Format { return p.inverse.Output() }

// Spectrum returns the format of a spectrum: two channels of float32, real and imaginary.
func (p *Plan[T]) Spectrum() raster.Format { return p.forward.Output() }

// Forward sets spectrum to the transform of signal. Each holds its rows one after another, and they may overlap.
func (p *Plan[T]) Forward(ctx context.Context, spectrum []complex64, signal []T) error {
	return p.run(ctx, p.forward, wrap(spectrum, p.Spectrum()), wrap(signal, p.Signal()))
}

// Inverse undoes [Plan.Forward].
func (p *Plan[T]) Inverse(ctx context.Context, signal []T, spectrum []complex64) error {
	return p.run(ctx, p.inverse, wrap(signal, p.Signal()), wrap(spectrum, p.Spectrum()))
}

// ForwardOn is [Plan.Forward] on images, or on buffers in the device's own memory. They must not overlap.
func (p *Plan[T]) ForwardOn(ctx context.Context, spectrum, signal kernels.Buffer) error {
	return p.forward.Run(ctx, spectrum, signal)
}

// InverseOn undoes [Plan.ForwardOn].
func (p *Plan[T]) InverseOn(ctx context.Context, signal, spectrum kernels.Buffer) error {
	return p.inverse.Run(ctx, signal, spectrum)
}

// Close releases what the plan holds on its device.
func (p *Plan[T]) Close() error { return errors.Join(p.forward.Close(), p.inverse.Close()) }

// call holds what one transform of slices would otherwise allocate.
type call struct {
	dst, src raster.Image
	copied   []byte
}

func (p *Plan[T]) run(ctx context.Context, prog *single.Program, dst, src raster.Image) error {
	if err := errors.Join(checkLength("source", &src), checkLength("destination", &dst)); err != nil {
		return err
	}
	c, ok := p.calls.Get().(*call)
	if !ok {
		c = new(call)
	}
	if c.dst, c.src = dst, src; c.dst.Overlaps(&c.src) {
		c.copied = append(c.copied[:0], src.Pix...)
		c.src.Pix = c.copied
	}
	err := prog.Run(ctx, &c.dst, &c.src)
	c.dst.Pix, c.src.Pix = nil, nil
	p.calls.Put(c)
	return err
}

func wrap[T Value](values []T, f raster.Format) raster.Image {
	pix := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(T(0))))
	return raster.Image{Format: f, Pix: pix, Stride: f.RowBytes()}
}

func checkLength(role string, m *raster.Image) error {
	if int64(len(m.Pix)) != m.Bytes() {
		return fmt.Errorf("%w: the %s has %d values, but the plan needs %d", fault.ErrParameter, role, len(m.Pix)/m.PixelBytes(), m.Pixels())
	}
	return nil
}

// Values views an image of two float32 channels, with no padding between rows, as
// complex numbers. It returns nil for any other.
func Values(m *raster.Image) []complex64 {
	if m.Validate() != nil || m.Format != kernels.Complex(m.Width, m.Height) || m.Height > 1 && m.Stride != m.RowBytes() {
		return nil
	}
	return unsafe.Slice((*complex64)(unsafe.Pointer(unsafe.SliceData(m.Pix))), m.Pixels())
}
