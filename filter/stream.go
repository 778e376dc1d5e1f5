package filter

import (
	"context"
	"fmt"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
	"golang.org/x/sync/errgroup"
)

const (
	// A third source buffer lets the reader, usually the slowest part, run ahead.
	sourceBuffers = 3
	resultBuffers = 2
	// A band this large repays handing it from one goroutine to the next.
	fullBandBytes = 1 << 20
	// Nothing overlaps the first band's reading or the last one's writing, and their memory is
	// new. So a small image is cut into more bands, unless they would be mostly halo.
	leastBandBytes, wantedBands, halosInBand = 1 << 18, 16, 8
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
	defer allocate(s.sources, s.results)()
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
	if halo == p.in.Height-1 && len(p.graph.Nodes) > 2 {
		// Each band would repeat all the work of the earlier primitives.
		return p.out.Height
	}
	grain := p.graph.Grain()
	// Where the image shrinks, a row of the result stands for several of the source.
	rowBytes := p.out.RowBytes() * max(p.in.Height/p.out.Height, 1)
	rows := min(fullBandBytes/rowBytes, max(leastBandBytes/rowBytes, p.out.Height/wantedBands, halosInBand*halo))
	return min(ceil.To(max(halo, rows, 1), grain), p.out.Height)
}

// stream is one pass of a program over a reader.
type stream struct {
	*Program
	// Band i of the result, bands[i], is made from source rows windows[i].
	bands, windows   []kernels.Span
	sources, results *relay
	// skipped is the format of a buffer for the rows that no window holds. It may have none.
	skipped raster.Format
}

func (p *Program) newStream(rows int) *stream {
	s := &stream{Program: p}
	for top := 0; top < p.out.Height; top += rows {
		band := kernels.Span{Lo: top, Hi: min(top+rows, p.out.Height)}
		window := p.graph.Needs(kernels.Source, band)
		window.Hi = max(window.Hi, 1) // a buffer cannot be empty
		s.bands, s.windows = append(s.bands, band), append(s.windows, window)
	}
	// Rows arrive once and in order. So a window keeps those that later ones need.
	for i := len(s.windows) - 1; i > 0; i-- {
		s.windows[i-1].Lo = min(s.windows[i-1].Lo, s.windows[i].Lo)
	}
	tallest, read, widestGap := 0, 0, 0
	for i, window := range s.windows {
		widestGap, read = max(widestGap, window.Lo-read), max(read, window.Hi)
		s.windows[i].Hi = read
		tallest = max(tallest, s.windows[i].Len())
	}
	s.skipped = p.graph.Format(kernels.Source).WithHeight(min(max(widestGap, p.in.Height-read), kernels.BandAlign))
	s.sources = newRelay(p.graph.Format(kernels.Source), tallest, sourceBuffers)
	s.results = newRelay(p.graph.Format(p.graph.Output()), rows, resultBuffers)
	return s
}

func (s *stream) bytes() int64 {
	return s.sources.bytes() + s.results.bytes() + s.skipped.Bytes() + s.device.HostBytes(s.bands[0].Len())
}

func (s *stream) read(ctx context.Context, src raster.RowReader) error {
	var previous parcel
	skip := s.skipper(ctx, src)
	for i, window := range s.windows {
		if err := skip(window.Lo - previous.span.Hi); err != nil {
			return err
		}
		next, err := s.sources.take(ctx, window)
		if err != nil {
			return err
		}
		if kept := (kernels.Span{Lo: window.Lo, Hi: previous.span.Hi}); kept.Len() > 0 && next.store != previous.store {
			next.rows(kept).CopyFrom(previous.rows(kept))
		}
		if fresh := (kernels.Span{Lo: max(previous.span.Hi, window.Lo), Hi: window.Hi}); fresh.Len() > 0 {
			if err := src.ReadRows(next.rows(fresh)); err != nil {
				return err
			}
		}
		// Only its end proves a file whole, and until then the result must not be.
		if i == len(s.windows)-1 {
			if err := skip(s.in.Height - window.Hi); err != nil {
				return err
			}
		}
		s.sources.send(next)
		previous = next
	}
	return nil
}

// skipper returns a function that reads and drops so many rows, if that is above zero.
func (s *stream) skipper(ctx context.Context, src raster.RowReader) func(rows int) error {
	var buffer *raster.Image
	return func(rows int) error {
		for ; rows > 0 && ctx.Err() == nil; rows -= buffer.Height {
			if buffer == nil {
				buffer = raster.New(s.skipped)
			}
			part := buffer.Rows(0, min(rows, buffer.Height))
			if err := src.ReadRows(&part); err != nil {
				return err
			}
		}
		return ctx.Err()
	}
}

func (s *stream) filter(ctx context.Context) error {
	device := s.forImage(s.bands[0].Len())
	for _, band := range s.bands {
		src, err := s.sources.receive(ctx)
		if err != nil {
			return err
		}
		dst, err := s.results.take(ctx, band)
		if err != nil {
			return err
		}
		if err := device.Run(ctx, dst.band(), src.band()); err != nil {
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
