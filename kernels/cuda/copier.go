package cuda

import (
	"runtime"
	"sync"

	"github.com/gpuimg/gpuimg/raster"
)

// One core copies at a fraction of the speed of the bus, so staging is shared out in pieces.
const (
	maxCopiers = 14
	pieceBytes = 512 << 10
	// Up to inlineBytes are copied sooner than other goroutines wake, and up to helpedBytes hardly later.
	inlineBytes = 2 << 20
	helpedBytes = 16 << 20
)

// staging is a copy between a host image and pinned memory, which holds the
// image as the device lays it out, from offset on.
type staging struct {
	image   *raster.Image
	pinned  []byte
	offset  int
	toImage bool
	done    *sync.WaitGroup
}

func (s staging) run() {
	step := pitch(s.image.Format)
	y, x := s.offset/step, s.offset%step
	for at := 0; at < len(s.pinned); at, y, x = at+step-x, y+1, 0 {
		row := s.image.Row(y)
		row = row[min(x, len(row)):]
		if s.toImage {
			copy(row, s.pinned[at:])
		} else {
			copy(s.pinned[at:], row)
		}
	}
}

// copiers is the queue of a set of goroutines, which end when it is closed.
type copiers chan staging

func startCopiers() copiers {
	queue := make(copiers, 2*ringSlots*slotBytes/pieceBytes)
	// One core is left to the goroutine that feeds the copiers and the GPU.
	for range min(max(runtime.GOMAXPROCS(0)-1, 1), maxCopiers) {
		go func() {
			for s := range queue {
				s.run()
				s.done.Done()
			}
		}()
	}
	return queue
}

// help does queued pieces until there are none.
func (c copiers) help() {
	for {
		select {
		case s := <-c:
			s.run()
			s.done.Done()
		default:
			return
		}
	}
}

// start begins s. It is over when s.done is.
func (c copiers) start(s staging) {
	if len(s.pinned) <= inlineBytes {
		s.run()
		return
	}
	for at := 0; at < len(s.pinned); at += pieceBytes {
		piece := s
		piece.pinned, piece.offset = s.pinned[at:min(at+pieceBytes, len(s.pinned))], s.offset+at
		s.done.Add(1)
		c <- piece
	}
}
