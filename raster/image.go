// Package raster holds typed pixels: 1 to 4 interleaved channels of any
// numeric type, at any stride. It wraps the standard library's images without
// copying where their memory allows.
package raster

import (
	"fmt"
	"image"
	"math/bits"
	"unsafe"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/pages"
)

// Image is a rectangle of pixels in host memory.
type Image struct {
	Format
	// Pix holds the samples. Row y, counted from the top, starts at y*Stride.
	Pix []byte
	// Stride is the distance between rows in bytes, a multiple of the sample size.
	Stride int
	// Origin is the top left corner as Bounds and At see it. Nothing else uses it.
	Origin image.Point
}

// New returns a zeroed image with no padding between rows. The format must be valid.
func New(f Format) *Image {
	return &Image{Format: f, Pix: make([]byte, f.Bytes()), Stride: f.RowBytes()}
}

// dirty is [New] with undefined samples, for a caller that writes them all.
func dirty(f Format, origin image.Point) *Image {
	return &Image{Format: f, Pix: pages.Dirty(int(f.Bytes())), Stride: f.RowBytes(), Origin: origin}
}

// Row returns the bytes of row y, counted from the top.
func (m *Image) Row(y int) []byte {
	return m.Pix[y*m.Stride:][:m.RowBytes():m.RowBytes()]
}

// Samples returns row y of m as values of T, which must be m's sample type.
func Samples[T Number](m *Image, y int) []T { return Cast[T](m.Row(y)) }

// Cast views a slice's memory as another numeric type, to whose size it must be aligned.
func Cast[To, From Number](s []From) []To {
	n := uintptr(len(s)) * unsafe.Sizeof(From(0)) / unsafe.Sizeof(To(0))
	if n == 0 {
		// The pointer might leave no room for even one To.
		return nil
	}
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), n)
}

// Rows returns rows lo to hi-1, at least one, sharing m's pixels. It returns a
// value so that cutting an image into bands allocates nothing.
func (m *Image) Rows(lo, hi int) Image {
	return Image{
		Format: m.WithHeight(hi - lo),
		Pix:    m.Pix[lo*m.Stride : (hi-1)*m.Stride+m.RowBytes()],
		Stride: m.Stride,
		Origin: m.Origin.Add(image.Pt(0, lo)),
	}
}

// Crop returns the part of m that is r, sharing its pixels. r is not empty and lies within Bounds.
func (m *Image) Crop(r image.Rectangle) *Image {
	part := m.Rows(r.Min.Y-m.Origin.Y, r.Max.Y-m.Origin.Y)
	part.Pix, part.Width, part.Origin = part.Pix[(r.Min.X-m.Origin.X)*m.PixelBytes():], r.Dx(), r.Min
	return &part
}

// CopyFrom copies every row of src, which must have m's format.
func (m *Image) CopyFrom(src *Image) {
	for y := range m.Height {
		copy(m.Row(y), src.Row(y))
	}
}

// Clone returns a copy of m with no padding between rows.
func (m *Image) Clone() *Image {
	c := dirty(m.Format, m.Origin)
	c.CopyFrom(m)
	return c
}

// Overlaps reports whether the memory from m's first row to its last meets other's.
func (m *Image) Overlaps(other *Image) bool {
	return m.address() < other.address()+uintptr(other.extent()) && other.address() < m.address()+uintptr(m.extent())
}

// Validate returns an error unless the format is valid and Pix holds all its
// rows, aligned to the sample size.
func (m *Image) Validate() error {
	if m == nil {
		return fmt.Errorf("%w: the image is nil", fault.ErrParameter)
	}
	if err := m.Format.Validate(); err != nil {
		return err
	}
	// Every Run checks its images, so this avoids dividing. Sizes are powers of two.
	misfit, row := m.Sample.Size()-1, m.RowBytes()
	switch overflow, above := bits.Mul64(uint64(m.Stride), uint64(m.Height-1)); {
	case m.Stride < row || m.Stride&misfit != 0:
		return fmt.Errorf("%w: stride %d does not suit rows of %v", fault.ErrParameter, m.Stride, m.Format)
	case len(m.Pix) < row || overflow != 0 || above > uint64(len(m.Pix)-row):
		return fmt.Errorf("%w: %d bytes cannot hold %v at stride %d", fault.ErrParameter, len(m.Pix), m.Format, m.Stride)
	case m.address()&uintptr(misfit) != 0:
		return fmt.Errorf("%w: pixels are not aligned to %v", fault.ErrParameter, m.Sample)
	}
	return nil
}

func (m *Image) address() uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(m.Pix))) }

func (m *Image) extent() int { return (m.Height-1)*m.Stride + m.RowBytes() }
