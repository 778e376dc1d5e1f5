package cuda_test

import (
	"bytes"
	"runtime"
	"sync"
	"testing"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels/cuda"
	"github.com/gpuimg/gpuimg/raster"
)

var library = sync.OnceValues(cuda.OpenLibrary)

// owner is a program with a context and a stream of its own. The context is current on the test's thread.
type owner struct {
	t               *testing.T
	context, stream uintptr
}

func newOwner(t *testing.T) owner {
	const nonBlocking = 1
	testkit.GPU(t)
	runtime.LockOSThread()
	t.Cleanup(runtime.UnlockOSThread)
	o := owner{t: t}
	o.context = o.get("cuCtxCreate_v2", 0, 0)
	o.stream = o.get("cuStreamCreate", nonBlocking)
	t.Cleanup(func() {
		o.call("cuStreamDestroy_v2", o.stream)
		o.call("cuCtxDestroy_v2", o.context)
	})
	return o
}

//go:uintptrescapes
func (o owner) call(name string, args ...uintptr) {
	o.t.Helper()
	find, err := library()
	testkit.OK(o.t, err)
	function, err := find(name)
	testkit.OK(o.t, err)
	if status, _, _ := purego.SyscallN(function, args...); int32(status) != 0 {
		o.t.Fatalf("%s: CUDA error %d", name, int32(status))
	}
}

// get calls a function that writes its result through its first argument.
func (o owner) get(name string, args ...uintptr) uintptr {
	o.t.Helper()
	var pinner runtime.Pinner
	defer pinner.Unpin()
	result := new(uintptr)
	pinner.Pin(result)
	o.call(name, append([]uintptr{uintptr(unsafe.Pointer(result))}, args...)...)
	return *result
}

func (o owner) attach(options ...cuda.Option) *cuda.Device {
	o.t.Helper()
	dev, err := cuda.Attach(o.context, o.stream, options...)
	testkit.OK(o.t, err)
	o.t.Cleanup(func() { testkit.OK(o.t, dev.Close()) })
	return dev
}

// layout is a way to lay an image in an allocation.
type layout struct {
	name string
	// offset bytes come before the first row. Rows are rounded up to a multiple of align, and gap bytes apart.
	offset, align, gap int
	// cut ends the allocation at the last pixel.
	cut, padded bool
}

var (
	pitched = layout{name: "pitched", align: 16, padded: true}
	tight   = layout{name: "tight", align: 1}
	layouts = []layout{
		pitched, tight,
		{name: "padded at an offset", offset: 48, align: 16, gap: 80, padded: true},
		{name: "padded but for the last row", align: 16, cut: true, padded: true},
		{name: "part of a wider image", offset: 16, align: 16, gap: 16},
		{name: "odd", offset: 3, align: 1, gap: 5, cut: true},
	}
)

// poison fills the bytes round an image. As a float32 it is NaN, so reading them shows in a result.
const poison = 0xff

// placed is an image in an allocation of the owner's, which lasts as long as the context.
type placed struct {
	*cuda.View
	owner
	offset, size int
}

func (o owner) place(m *raster.Image, l layout) placed {
	row := (m.RowBytes() + l.align - 1) / l.align * l.align
	p := placed{&cuda.View{Format: m.Format, Pitch: row + l.gap, Padded: l.padded}, o, l.offset, 0}
	if l.cut {
		row = m.RowBytes()
	}
	p.size = l.offset + (m.Height-1)*p.Pitch + row
	p.Address = o.get("cuMemAlloc_v2", uintptr(p.size)) + uintptr(l.offset)
	all := bytes.Repeat([]byte{poison}, p.size)
	for y := range m.Height {
		copy(all[l.offset+y*p.Pitch:], m.Row(y))
	}
	o.call("cuMemcpyHtoDAsync_v2", p.base(), uintptr(unsafe.Pointer(&all[0])), uintptr(p.size), o.stream)
	return p
}

func (p placed) base() uintptr { return p.Address - uintptr(p.offset) }

// fetch returns the pixels, and fails if a byte that is not the view's has changed.
func (p placed) fetch() *raster.Image {
	p.t.Helper()
	all, m := make([]byte, p.size), raster.New(p.Format)
	p.call("cuMemcpyDtoHAsync_v2", uintptr(unsafe.Pointer(&all[0])), p.base(), uintptr(p.size), p.stream)
	p.call("cuStreamSynchronize", p.stream)
	own := bytes.Repeat([]byte{poison}, m.RowBytes())
	if p.Padded {
		own = bytes.Repeat([]byte{poison}, (len(own)+15)&^15)
	}
	for y := range m.Height {
		row := all[p.offset+y*p.Pitch:]
		copy(m.Row(y), row)
		copy(row, own)
	}
	if changed := len(all) - bytes.Count(all, []byte{poison}); changed > 0 {
		p.t.Errorf("%d bytes outside %+v changed", changed, *p.View)
	}
	return m
}
