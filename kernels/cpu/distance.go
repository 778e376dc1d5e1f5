package cpu

import (
	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// siteBand is the height of the bands that know the nearest sites above and below them.
const siteBand = 64

// distanceStages runs [kernels.Distance]. Scans down and up the columns find the
// latest site's row, negated on the way up so that both take the highest. Only
// their carries are held, as a row for each band: those down, then those up.
func distanceStages(routines *simd.Set, op kernels.Distance, in, out raster.Format) []stage {
	s := sites{routines, in, op.ToNonZero}
	_, _, isDefault := op.Spacing()
	p := &distance{s, newRuler(op), isDefault && op.Measure != kernels.Index && routines.Tier() != Go && in.Width >= simd.SiteBlock}
	if in.Height <= siteBand {
		return []stage{{primitive: p, out: out}}
	}
	carries := raster.Format{Width: in.Width, Height: ceil.Div(in.Height, siteBand), Channels: 2, Sample: raster.Int32}
	return []stage{
		{primitive: &outermostSites{s}, out: carries},
		{primitive: &siteCarries{s, carries}, out: carries, readWhole: true},
		{primitive: p, out: out, rereads: true},
	}
}

// sites is the input of a distance map.
type sites struct {
	*simd.Set
	in      raster.Format
	nonZero bool
}

// down makes latest the last site in some rows, where there is one.
func (p *sites) down(latest []int32, src *view, rows span) {
	for y := rows.Lo; y < rows.Hi; y++ {
		p.Latest(latest, latest, src.row(y, src.x), y, p.nonZero)
	}
}

// up makes latest the first site in some rows, negated, where there is one.
func (p *sites) up(latest []int32, src *view, rows span) {
	for y := rows.Hi - 1; y >= rows.Lo; y-- {
		p.Latest(latest, latest, src.row(y, src.x), -y, p.nonZero)
	}
}

func (p *sites) halves(carries *view, band int) (down, up []int32) {
	row := raster.Cast[int32](carries.row(band, carries.x))
	return row[:p.in.Width], row[p.in.Width:]
}

// outermostSites finds the last and first site of each column in each band.
type outermostSites struct{ sites }

func (p *outermostSites) reads(out rect) rect {
	return rect{out.x, scaled(out.y, siteBand, p.in.Height)}
}

func (*outermostSites) shape() shape {
	return shape{samples: wholeRows, rows: 1, fewestRows: 1, cost: 1, alone: true}
}

func (*outermostSites) scratchBytes(rect) int64 { return 0 }

func (p *outermostSites) run(_ *scratch, dst view, src []view) error {
	for band := dst.y.Lo; band < dst.y.Hi; band++ {
		simd.Fill(raster.Cast[int32](dst.row(band, dst.x)), simd.NoSite)
		last, first := p.halves(&dst, band)
		rows := part(upTo(p.in.Height), band, siteBand)
		p.down(last, &src[0], rows)
		p.up(first, &src[0], rows)
	}
	return nil
}

// siteCarries extends what [outermostSites] finds to the bands before, in each direction.
type siteCarries struct {
	sites
	format raster.Format
}

func (p *siteCarries) reads(rect) rect { return whole(p.format) }

func (*siteCarries) shape() shape { return serial }

func (p *siteCarries) scratchBytes(rect) int64 { return floatBytes(1, p.in.Width) }

func (p *siteCarries) run(s *scratch, dst view, src []view) error {
	total := take[byte](s, 4*p.in.Width)
	c := columns{Set: p.Set, fold: simd.Fold{Combine: kernels.Highest, In: raster.Int32, Out: raster.Int32}}
	for half, up := range [...]bool{false, true} {
		to, from := dst, src[0]
		to.pix, from.pix, c.up = to.pix[half*len(total):], from.pix[half*len(total):], up
		simd.FillNeutral(total, c.fold.Combine, c.fold.Out)
		if err := c.advance(s, total, &to, &from, dst.rect, simd.Cached); err != nil {
			return err
		}
	}
	return nil
}

// distance finishes the column scans for some rows, and measures along each.
type distance struct {
	sites
	ruler
	// searches is whether a [search] can give the result, and is the faster way.
	searches bool
}

func (p *distance) reads(rect) rect { return whole(p.in) }

func (*distance) shape() shape {
	return shape{samples: wholeRows, rows: siteBand, fewestRows: 4, cost: 40, alone: true}
}

func (p *distance) scratchBytes(out rect) int64 {
	return floatBytes(min(out.y.Len(), siteBand)+2, p.in.Width) + envelopeBytes(p.in.Width) + searchBytes(p.in.Width)
}

func (p *distance) run(s *scratch, dst view, src []view) error {
	width := p.in.Width
	stride := strideFor(4*width) / 4
	above, belows := take[int32](s, width), take[int32](s, (min(dst.y.Len(), siteBand)+1)*stride)
	near, arcs := newSearch(s, p.Set, p.metric, width), newEnvelope(s, width)
	for band := dst.y.Lo / siteBand; band*siteBand < dst.y.Hi; band++ {
		all := part(upTo(p.in.Height), band, siteBand)
		rows := clip(all, dst.y)
		below := func(y int) []int32 { return belows[(y-rows.Lo)*stride:][:width] }
		p.start(above, below(rows.Hi), src, all)
		p.down(above, &src[0], span{Lo: all.Lo, Hi: rows.Lo})
		p.up(below(rows.Hi), &src[0], span{Lo: rows.Hi, Hi: all.Hi})
		for y := rows.Hi - 1; y >= rows.Lo; y-- {
			p.Latest(below(y), below(y+1), src[0].row(y, dst.x), -y, p.nonZero)
		}
		for y := rows.Lo; y < rows.Hi; y++ {
			p.down(above, &src[0], span{Lo: y, Hi: y + 1})
			p.measureRow(dst.row(y, dst.x), &siteRow{above, below(y), int32(y)}, &near, arcs)
			if err := s.ctx.Err(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *distance) measureRow(dst []byte, row *siteRow, near *search, arcs envelope) {
	switch {
	case !p.searches || !near.measure(row):
		arcs.of(row, &p.ruler).store(dst, row, &p.ruler)
	case p.out == raster.Float32:
		copy(raster.Cast[float32](dst), near.found)
	default:
		out := raster.Cast[int64](dst)
		for x, square := range near.found[:len(out)] {
			out[x] = int64(square)
		}
	}
	if p.metric == kernels.Euclidean && p.measure == kernels.Length {
		p.Roots(raster.Cast[float32](dst))
	}
}

// siteRow is row y after the column scans: the nearest sites in column x are in rows above[x] and -below[x].
type siteRow struct {
	above, below []int32
	y            int32
}

func (r *siteRow) gap(x int32) int32 { return min(r.y-r.above[x], -r.below[x]-r.y) }

// site returns the index of the nearest site in column x. The upper one wins a tie.
func (r *siteRow) site(x int32) int64 {
	y := r.above[x]
	if r.y-y > r.gap(x) {
		y = -r.below[x]
	}
	return int64(y)*int64(len(r.above)) + int64(x)
}

// start finds the nearest sites above and below a band.
func (p *distance) start(above, below []int32, src []view, rows span) {
	band := rows.Lo / siteBand
	if band == 0 {
		simd.Fill(above, simd.NoSite)
	} else {
		last, _ := p.halves(&src[1], band-1)
		copy(above, last)
	}
	if rows.Hi == p.in.Height {
		simd.Fill(below, simd.NoSite)
	} else {
		_, first := p.halves(&src[1], band+1)
		copy(below, first)
	}
}
