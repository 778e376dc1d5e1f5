package cuda

import (
	"context"
	"math"
	"os"
	"runtime"
	"slices"
	"sort"
	"sync"
	"unsafe"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/raster"
)

// Pinned is an image in host memory that the GPU reads and writes directly. So is any
// image whose Pix lies within it, such as a crop or a view in another format.
// Only the device that made it knows that; to others it is an ordinary image.
//
// The pixels are Go's own memory, which is never reused while a slice refers to it. After
// Close, or the device's, the image is an ordinary one with the same contents.
type Pinned struct {
	// Image starts zeroed, with no padding between rows.
	Image *raster.Image

	life   lifetime
	device *Device
	// pages is the memory that the driver has locked, and mapped its address for kernels.
	pages  []byte
	mapped uintptr
	pinner runtime.Pinner
}

// AllocPinned returns a pinned image. Pinning takes longer than a transfer, so it pays
// when the image is used again. Past [MaxPinned], the error wraps fault.ErrTooLarge.
func (d *Device) AllocPinned(f raster.Format) (*Pinned, error) {
	if err := f.Validate(); err != nil {
		return nil, err
	}
	p, size := &Pinned{device: d}, int(f.Bytes())
	if err := d.useOrWait(context.Background(), false, func(l *lane) { p.lock(&l.caller, size) }); err != nil {
		return nil, err
	}
	p.Image = &raster.Image{Format: f, Pix: p.pages[:size:size], Stride: f.RowBytes()}
	return p, nil
}

// lock allocates whole pages, since the driver lets no two ranges share one.
func (p *Pinned) lock(c *caller, size int) {
	page := os.Getpagesize()
	if size = ceil.To(size, page); !p.device.host.charge(c, size) {
		return
	}
	all := make([]byte, size+page)
	p.pages = all[-addressOf(all)%uintptr(page):][:size]
	p.pinner.Pin(&all[0])
	if c.call(cuMemHostRegister, addressOf(p.pages), uintptr(size), registerMapped); c.err != nil {
		p.forget(c)
		return
	}
	p.mapped = c.get(cuMemHostGetDevicePointer, addressOf(p.pages), 0)
	p.device.pins.add(p)
}

func (p *Pinned) unlock(c *caller) {
	p.device.pins.remove(p)
	c.always(cuMemHostUnregister, addressOf(p.pages))
	p.forget(c)
}

func (p *Pinned) forget(c *caller) {
	p.pinner.Unpin()
	p.device.host.charge(c, -len(p.pages))
	p.pages = nil
}

// Close waits for the calls that use the image, and unpins it. Closing again does nothing.
func (p *Pinned) Close() error {
	return p.life.end(func() error { return p.device.cleanUp(func(l *lane) { p.unlock(&l.caller) }) })
}

func addressOf(b []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(b))) }

// pins is a device's open pinned images, in the order of their addresses.
type pins struct {
	mu   sync.RWMutex
	open []*Pinned
}

// after returns the index of the first image that starts past address.
func (s *pins) after(address uintptr) int {
	return sort.Search(len(s.open), func(i int) bool { return addressOf(s.open[i].pages) > address })
}

func (s *pins) add(p *Pinned) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open = slices.Insert(s.open, s.after(addressOf(p.pages)), p)
}

func (s *pins) remove(p *Pinned) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := s.after(addressOf(p.pages))
	s.open = slices.Delete(s.open, i-1, i)
}

// hold returns the pinned memory that all of m lies in, held open, or nil.
func (s *pins) hold(m *raster.Image) *Pinned {
	s.mu.RLock()
	defer s.mu.RUnlock()
	i := s.after(addressOf(m.Pix)) - 1
	// The copy engine's strides have 31 bits.
	if i < 0 || m.Stride > math.MaxInt32 {
		return nil
	}
	p, last := s.open[i], m.Row(m.Height-1)
	if addressOf(last)+uintptr(len(last)) > addressOf(p.pages)+uintptr(len(p.pages)) || !p.life.tryHold() {
		return nil
	}
	return p
}

// destroy unpins all the images, once no call can use the device.
func (s *pins) destroy(c *caller) {
	for len(s.open) > 0 {
		s.open[len(s.open)-1].unlock(c)
	}
}
