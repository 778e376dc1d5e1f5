package filter

import (
	"context"
	"sync"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/pages"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// parcel is rows span of an image, kept in a store whose first row is image row top.
type parcel struct {
	store *raster.Image
	top   int
	span  kernels.Span
}

func (p parcel) rows(s kernels.Span) *raster.Image {
	rows := p.store.Rows(s.Lo-p.top, s.Hi-p.top)
	return &rows
}

func (p parcel) band() kernels.Band { return kernels.Band{Buffer: p.rows(p.span), Top: p.span.Lo} }

// relay passes parcels from one goroutine to the next through a few stores, used
// in turn. Where those would outgrow the image, one store holds every row in place.
type relay struct {
	format  raster.Format // of a store
	inPlace bool
	stores  []raster.Image
	taken   int
	// inUse has a token for each parcel that is taken and not yet released.
	inUse chan struct{}
	sent  chan parcel
}

func newRelay(whole raster.Format, rows, depth int) *relay {
	r := &relay{format: whole.WithHeight(rows), stores: make([]raster.Image, depth), inUse: make(chan struct{}, depth), sent: make(chan parcel, depth)}
	if rows*depth >= whole.Height {
		r.format, r.inPlace, r.stores = whole, true, r.stores[:1]
	}
	return r
}

func (r *relay) bytes() int64 { return int64(len(r.stores)) * r.format.Bytes() }

// spare holds the memory of finished relays, so that a batch does not map it anew for each file.
var spare sync.Pool

// allocate makes the stores of both relays in one piece, which can lie in huge pages where each
// alone is too small. free follows the last use of any parcel.
func allocate(first, second *relay) (free func()) {
	const cacheLine = 64
	split := ceil.To(int(first.bytes()), cacheLine)
	bytes := split + int(second.bytes())
	memory, _ := spare.Get().(*[]byte)
	if memory == nil || len(*memory) < bytes {
		memory = new(pages.Grow(nil, bytes)[:bytes])
	}
	first.storeIn(*memory)
	second.storeIn((*memory)[split:])
	return func() { spare.Put(memory) }
}

func (r *relay) storeIn(memory []byte) {
	rows := r.format.Height
	all := raster.Image{Format: r.format.WithHeight(rows * len(r.stores)), Pix: memory, Stride: r.format.RowBytes()}
	for i := range r.stores {
		r.stores[i] = all.Rows(i*rows, (i+1)*rows)
	}
}

// take waits for a free store, and returns it as a parcel to fill.
func (r *relay) take(ctx context.Context, span kernels.Span) (parcel, error) {
	select {
	case r.inUse <- struct{}{}:
	case <-ctx.Done():
		return parcel{}, ctx.Err()
	}
	store := &r.stores[r.taken%len(r.stores)]
	r.taken++
	if r.inPlace {
		return parcel{store: store, span: span}, nil
	}
	return parcel{store: store, top: span.Lo, span: span}, nil
}

func (r *relay) send(p parcel) { r.sent <- p }

func (r *relay) receive(ctx context.Context) (parcel, error) {
	select {
	case p := <-r.sent:
		return p, nil
	case <-ctx.Done():
		return parcel{}, ctx.Err()
	}
}

// release frees the store of the oldest parcel.
func (r *relay) release() { <-r.inUse }
