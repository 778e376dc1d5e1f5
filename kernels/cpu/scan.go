package cpu

import (
	"math"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

const (
	// A column scan is cut into at most mostBands bands, of at least bandSamples.
	mostBands, bandSamples = 32, 512 << 10
	// stripBytes is the width of a column scan's tiles. With fewestStrips of them
	// threads have work enough without bands, whose carries cost a second reading.
	stripBytes, fewestStrips = 4 << 10, 2
	// streamedBytes is the size of a result that is too large to stay in cache.
	streamedBytes = 24 << 20
	// bytesPerLook is the work between looks at the context.
	bytesPerLook = 1 << 20
	wholeRows    = math.MaxInt32
)

func storeFor(out raster.Format) simd.Store {
	if out.Bytes() >= streamedBytes {
		return simd.Streamed
	}
	return simd.Cached
}

// scanStages runs [kernels.Scan].
func scanStages(routines *simd.Set, op kernels.Scan, in, out raster.Format) []stage {
	fold := simd.Fold{Combine: op.Combine, In: in.Sample, Out: out.Sample}
	if op.Direction >= kernels.Right {
		line := simd.Line{Fold: fold, Width: in.Width, Channels: in.Channels, Backwards: op.Direction == kernels.Left}
		return []stage{{primitive: &rowScan{routines, line, storeFor(out)}, out: out}}
	}
	c := columns{routines, fold, in, in.Height, op.Direction == kernels.Up}
	if out.RowBytes() < fewestStrips*stripBytes {
		c.band = bandFor(in)
	}
	return c.after(&columnScan{c, storeFor(out)}, out)
}

// bandFor returns the height of the bands that have carries. It depends on the
// format alone, so that float sums depend on neither threads nor a Run's band.
func bandFor(in raster.Format) int {
	return ceil.To(max(ceil.Div(in.Height, mostBands), ceil.Div(bandSamples, in.RowSamples())), kernels.BandAlign)
}

// columns is running totals down or up the columns of an image, cut into bands.
type columns struct {
	*simd.Set
	fold simd.Fold
	in   raster.Format
	band int
	up   bool
}

func (c *columns) bands() int { return ceil.Div(c.in.Height, c.band) }

// after returns the stages that find the carries, and then p, which reads the
// input and them.
func (c columns) after(p primitive, out raster.Format) []stage {
	if c.bands() == 1 {
		return []stage{{primitive: p, out: out}}
	}
	return append(c.carries(), stage{primitive: p, out: out, rereads: true})
}

// carries returns the stages that scan the totals of all bands but the last.
func (c columns) carries() []stage {
	first := c
	if c.fold.Combine == kernels.Sum && c.fold.In == raster.Uint8 {
		// No band is tall enough for this to wrap round, and it fits more in a vector.
		first.fold.Out = raster.Uint32
	}
	totals := raster.Format{Width: c.in.Width, Height: c.bands() - 1, Channels: c.in.Channels, Sample: first.fold.Out}
	carries := columns{c.Set, simd.Fold{Combine: c.fold.Combine, In: totals.Sample, Out: c.fold.Out}, totals, totals.Height, c.up}
	if c.fold.Combine == simd.SumOfSquares {
		carries.fold.Combine = kernels.Sum
	}
	return []stage{
		{primitive: &bandTotals{first}, out: totals},
		{primitive: &columnScan{carries, simd.Cached}, out: totals.WithSample(c.fold.Out), readWhole: true},
	}
}

func (c *columns) totalBytes(x span) int { return x.Len() * c.in.Channels * c.fold.Out.Size() }

func (c *columns) scratchBytes(out rect) int64 { return int64(c.totalBytes(out.x) + cacheLine) }

// start sets total to that of all bands before the given one.
func (c *columns) start(total []byte, src []view, x span, band int) {
	if !c.up {
		band--
	}
	if band < 0 || band == c.bands()-1 {
		simd.FillNeutral(total, c.fold.Combine, c.fold.Out)
	} else {
		copy(total, src[1].row(band, x))
	}
}

// advance joins a part of src to total, in the scan's direction.
func (c *columns) advance(s *scratch, total []byte, dst, src *view, r rect, store simd.Store) error {
	step := ceil.Div(bytesPerLook, len(total))
	for done := 0; done < r.y.Len(); done += step {
		var to simd.Rows
		if store != simd.Nowhere {
			to = c.rows(dst, r, done)
		}
		c.Accumulate(c.fold, total, to, c.rows(src, r, done), min(step, r.y.Len()-done), store)
		if err := s.ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

// rows returns a part of v in the scan's direction, but for its first rows.
func (c *columns) rows(v *view, r rect, skip int) simd.Rows {
	if !c.up {
		return v.downFrom(r.x.Lo, r.y.Lo+skip)
	}
	rows := v.downFrom(r.x.Lo, r.y.Hi-1-skip)
	rows.Stride = -rows.Stride
	return rows
}

// bandTotals makes a row of each band that another comes after.
type bandTotals struct{ columns }

func (p *bandTotals) reads(out rect) rect {
	if p.up {
		out.y = span{Lo: out.y.Lo + 1, Hi: out.y.Hi + 1}
	}
	return rect{out.x, scaled(out.y, p.band, p.in.Height)}
}

func (p *bandTotals) shape() shape {
	return shape{samples: 16 * stripBytes / p.fold.Out.Size(), rows: 1, fewestRows: 1, cost: 2, alone: true}
}

func (p *bandTotals) run(s *scratch, dst view, src []view) error {
	total := take[byte](s, p.totalBytes(dst.x))
	for y := dst.y.Lo; y < dst.y.Hi; y++ {
		simd.FillNeutral(total, p.fold.Combine, p.fold.Out)
		if err := p.advance(s, total, nil, &src[0], p.reads(rect{dst.x, span{Lo: y, Hi: y + 1}}), simd.Nowhere); err != nil {
			return err
		}
		copy(dst.row(y, dst.x), total)
	}
	return nil
}

// columnScan stores the running totals.
type columnScan struct {
	columns
	store simd.Store
}

func (p *columnScan) reads(out rect) rect { return rect{out.x, upTo(p.in.Height)} }

func (p *columnScan) shape() shape {
	// A short strip is made wider, or starting it would take as long as the scan.
	bytes := stripBytes * min(ceil.Div(32, p.in.Height), 4)
	return shape{samples: bytes / p.fold.Out.Size(), rows: p.band, fewestRows: p.band, cost: 4, alone: true}
}

func (p *columnScan) run(s *scratch, dst view, src []view) error {
	total := take[byte](s, p.totalBytes(dst.x))
	for band := dst.y.Lo / p.band; band*p.band < dst.y.Hi; band++ {
		all := part(upTo(p.in.Height), band, p.band)
		wanted := clip(all, dst.y)
		skipped := span{Lo: all.Lo, Hi: wanted.Lo}
		if p.up {
			skipped = span{Lo: wanted.Hi, Hi: all.Hi}
		}
		p.start(total, src, dst.x, band)
		if err := p.advance(s, total, nil, &src[0], rect{dst.x, skipped}, simd.Nowhere); err != nil {
			return err
		}
		if err := p.advance(s, total, &dst, &src[0], rect{dst.x, wanted}, p.store); err != nil {
			return err
		}
	}
	return nil
}

// rowScan scans whole rows.
type rowScan struct {
	*simd.Set
	line  simd.Line
	store simd.Store
}

func (p *rowScan) reads(out rect) rect { return out }

func (p *rowScan) shape() shape {
	return shape{samples: wholeRows, rows: 16, fewestRows: 1, cost: 4, alone: true}
}

func (*rowScan) scratchBytes(rect) int64 { return simd.PrefixScratch }

func (p *rowScan) run(s *scratch, dst view, src []view) error {
	p.Prefix(p.line, nil, dst.downFrom(0, dst.y.Lo), src[0].downFrom(0, dst.y.Lo), dst.y.Len(), p.store, take[byte](s, simd.PrefixScratch))
	return nil
}

// downFrom returns the rows of v from a pixel on.
func (v *view) downFrom(x, y int) simd.Rows {
	return simd.Rows{Pix: v.pix, First: (y-v.y.Lo)*v.stride + (x-v.x.Lo)*v.pixel, Stride: v.stride}
}
