//go:build cuda

// Package gorgonia runs filters inside a program that uses gorgonia.org/cu: in that program's
// context and stream, on its device memory. Like that module, it needs cgo and CUDA's headers,
// so it is built only with the tag cuda.
package gorgonia

import (
	"fmt"
	"strconv"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/kernels/cuda"
	"github.com/gpuimg/gpuimg/raster"
)

// Attach returns a device that works in ctx and queues its kernels on stream, which may be
// [cu.NoStream]. For a [cu.Context], pass its CUDAContext. The rules are those of [cuda.Attach]:
// each call follows the stream's earlier work and waits for its own, and the device must be closed
// before the stream or the context is destroyed.
func Attach(ctx cu.CUContext, stream cu.Stream, options ...cuda.Option) (*cuda.Device, error) {
	// A CUContext shows its handle only as text.
	handle, err := strconv.ParseUint(ctx.String(), 0, 64)
	if err != nil {
		return nil, fmt.Errorf("%w: cannot read a context of this version of gorgonia.org/cu; use v0.9.6: %w", fault.ErrUnsupported, err)
	}
	return cuda.Attach(uintptr(handle), uintptr(unsafe.Pointer(stream.C())), options...)
}

// View describes an image whose first pixel is at ptr and whose rows are pitch bytes apart, such as
// a tensor or a part of a larger image. A run changes no byte but its pixels. [cuda.View] says
// what each run checks, and which layouts need no copy.
func View(ptr cu.DevicePtr, pitch int64, format raster.Format) *cuda.View {
	return &cuda.View{Format: format, Address: ptr.Uintptr(), Pitch: int(pitch)}
}

// Pitched is like [View], for a whole image from [cu.MemAllocPitch]. A run may overwrite
// the padding after its rows, and so needs no copy at any width.
func Pitched(ptr cu.DevicePtr, pitch int64, format raster.Format) *cuda.View {
	view := View(ptr, pitch, format)
	view.Padded = true
	return view
}
