package filter

import (
	"context"
	"fmt"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
	"golang.org/x/sync/errgroup"
)

const (
	// A third source buffer lets the reader, usually the slowest part, run ahead.
	sourceBuffers = 3
	resultBuffers = 2
	// A band this large repays handing it from one goroutine to the next.
	leastBandBytes = 1 << 20
)

// Stream filters the rows of src into dst, a band at a time. Reading, filtering
// and writing overlap, and only the rows that a band depends on are in memory.
// The pixels are the same as those of [Program.Run]. Once ctx is done, it returns as
// soon as the reader and the writer have.
func (p *Program) Stream(ctx context.Context, dst raster.RowWriter, src raster.RowReader) error {
	if dst == nil || src == nil {
		return fmt.Errorf("%w: the reader or writer is nil", fault.ErrParameter)
	}
	if err := kernels.CheckWhole("source", src, p.in); err != nil {
		return err
	}
	var held int64
	if h, ok := src.(raster.Holder); ok {
		held += h.HeldBytes()
	}
	if h, ok := dst.(raster.Holder); ok {
		held += h.HeldBytes()
	}
	rows, err := p.budget.fit(p.streamRows(), func(rows int) int64 { return held + p.newStream(rows).bytes() })
	if err != nil {
		return err
	}
	s := p.newStream(rows)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.read(ctx, widen(src)) })
	group.Go(func() error { return s.filter(ctx) })
	group.Go(func() error { return s.write(ctx, narrow(dst, p.graph.Format(p.graph.Output()), p.out)) })
	return group.Wait()
}

// streamRows returns a band height at which re-reading the rows round each band
// at most doubles the first primitive's work.
func (p *Program) streamRows() int {
	middle := p.out.Height / 2
	halo := p.graph.Needs(kernels.Source, kernels.Span{Lo: middle, Hi: middle + 1}).Len() - 1
	grain := p.graph.Grain()
	return min((max(halo, leastBandBytes/p.out.RowBytes(), 1)+grain-1)/grain*grain, p.out.Height)
}

// stream is one pass of a program over a reader.
type stream struct {
	*Program
	// Band i of the result, bands[i], is made from source rows windows[i].
	bands, windows   []kernels.Span
	sources, results *relay
}

func (p *Program) newStream(rows int) *stream {
	s := &stream{Program: p}
	for top := 0; top < p.out.Height; top += rows {
		band := kernels.Span{Lo: top, Hi: min(top+rows, p.out.Height)}
		s.bands, s.windows = append(s.bands, band), append(s.windows, p.graph.Needs(kernels.Source, band))
	}
	// Rows arrive once and in order. So a window keeps those that later ones
	// need, and the last one reads to the end, where a file proves to be whole.
	last, tallest := len(s.windows)-1, 0
	s.windows[0].Lo, s.windows[last].Hi = 0, p.in.Height
	for i := last; i > 0; i-- {
		s.windows[i-1].Lo = min(s.windows[i-1].Lo, s.windows[i].Lo)
	}
	for i := range s.windows {
		if i > 0 {
			s.windows[i] = kernels.Span{Lo: min(s.windows[i].Lo, s.windows[i-1].Hi), Hi: max(s.windows[i].Hi, s.windows[i-1].Hi)}
		}
		tallest = max(tallest, s.windows[i].Len())
	}
	s.sources = newRelay(p.graph.Format(kernels.Source), tallest, sourceBuffers)
	s.results = newRelay(p.graph.Format(p.graph.Output()), rows, resultBuffers)
	return s
}

func (s *stream) bytes() int64 {
	return s.sources.bytes() + s.results.bytes() + s.device.HostBytes(s.bands[0].Len())
}

func (s *stream) read(ctx context.Context, src raster.RowReader) error {
	var previous parcel
	for _, window := range s.windows {
		next, err := s.sources.take(ctx, window)
		if err != nil {
			return err
		}
		if kept := (kernels.Span{Lo: window.Lo, Hi: previous.span.Hi}); kept.Len() > 0 && next.store != previous.store {
			next.rows(kept).CopyFrom(previous.rows(kept))
		}
		if fresh := (kernels.Span{Lo: previous.span.Hi, Hi: window.Hi}); fresh.Len() > 0 {
			if err := src.ReadRows(next.rows(fresh)); err != nil {
				return err
			}
		}
		s.sources.send(next)
		previous = next
	}
	return nil
}

func (s *stream) filter(ctx context.Context) error {
	for _, band := range s.bands {
		src, err := s.sources.receive(ctx)
		if err != nil {
			return err
		}
		dst, err := s.results.take(ctx, band)
		if err != nil {
			return err
		}
		if err := s.device.Run(ctx, dst.band(), src.band()); err != nil {
			return err
		}
		s.sources.release()
		s.results.send(dst)
	}
	return nil
}

func (s *stream) write(ctx context.Context, dst raster.RowWriter) error {
	for range s.bands {
		result, err := s.results.receive(ctx)
		if err != nil {
			return err
		}
		if err := dst.WriteRows(result.rows(result.span)); err != nil {
			return err
		}
		s.results.release()
	}
	return nil
}
