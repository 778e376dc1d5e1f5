package cpu

import (
	"image"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/raster"
)

const (
	// mostRuns bounds the terms that are left of a window within reach of a sheet, once fours are summed.
	mostRuns = 2*(combSplit-1) + directTeeth
	// addedColumns is the most weighed sums that are quicker added one by one than by a running sum.
	addedColumns = 5
)

// boxSheets runs a [kernels.Window] on short rows. Its primitive takes tiles that lack some columns.
type boxSheets struct {
	primitive
	box   *box
	sheet sheet
	side  image.Point
	// fixedX and fixedY are set if 16-bit lanes will do for opaque pixels.
	fixedX, fixedY simd.Fixed
	// samples is those of a row of the sheet.
	samples int
}

func newBoxSheets(b *box, reach image.Point, others primitive) *boxSheets {
	p := &boxSheets{primitive: others, box: b, sheet: newSheet(b.format, reach, b.border), side: reach.Mul(2).Add(image.Pt(1, 1))}
	if b.direct != nil {
		p.fixedX, p.fixedY = b.direct.fixedX, b.direct.fixedY
	}
	p.samples = p.sheet.stride / b.in.Size()
	return p
}

func (p *boxSheets) scratchBytes(out rect) int64 {
	if out.x != upTo(p.box.format.Width) {
		return p.primitive.scratchBytes(out)
	}
	// Each of these takes 32 bits a sample: the image, the result, and the sums on the way.
	sheets := 9
	switch {
	case p.box.exact && p.box.weigh.Channels == 0:
		sheets = 4
	case p.box.weighsExactly:
		sheets = 7
	}
	return floatBytes(sheets, p.sheet.planeBytes(min(out.y.Len(), sheetRows), 1)/p.box.in.Size()) + 4*mostRuns*sliceBytes
}

func (p *boxSheets) run(s *scratch, dst view, src []view) error {
	b := p.box
	if dst.x != upTo(b.format.Width) {
		return p.primitive.run(s, dst, src)
	}
	return bySheets(s, dst.y, func(rows span) {
		pix, stride := p.sheet.lay(b.Set, s, &src[0], rows, 1), p.samples*b.out.Size()
		out := take[byte](s, p.length(rows.Len())*b.out.Size())
		switch {
		case !b.exact:
			p.floatMeans(s, out, pix)
		case b.weigh.Channels == 0 || b.Opaque(pix, b.format.Channels, b.in):
			p.plainMeans(s, out, pix)
		default:
			p.weighedMeans(s, out, pix)
			p.redoOpaque(s, out, pix)
		}
		b.CopyRows(dst.downFrom(0, rows.Lo), simd.Rows{Pix: out, Stride: stride}, dst.x.Len()*dst.pixel, rows.Len())
	})
}

// length returns the samples from the first of so many rows of the result to the last.
func (p *boxSheets) length(rows int) int { return (rows-1)*p.samples + p.box.format.RowSamples() }

// shifts returns so many runs of a line, each that many bytes after the last.
func shifts(s *scratch, line []byte, count, step int) [][]byte {
	runs := s.table(count)
	for k := range runs {
		runs[k] = line[k*step:]
	}
	return runs
}

// plainMeans pays no heed to alpha.
func (p *boxSheets) plainMeans(s *scratch, out, pix []byte) {
	defer s.release(s.mark())
	b := p.box
	if p.fixedX == nil {
		b.Store(out, shifts(s, p.windowSums(s, p.columnSums(s, pix, false)), 1, 0), b.weights[1:], b.out, simd.Alpha{})
		return
	}
	columns := take[int16](s, len(pix)-(p.side.Y-1)*p.samples)
	b.SmoothColumns(columns, shifts(s, pix, p.side.Y, p.samples), p.fixedY, pix)
	b.SmoothRow(out, columns, p.fixedX, b.format.Channels, out)
}

func (p *boxSheets) weighedMeans(s *scratch, out, pix []byte) {
	defer s.release(s.mark())
	b := p.box
	if !b.weighsExactly {
		p.floatMeans(s, out, pix)
		return
	}
	columns := p.columnSums(s, pix, true)
	if p.side.X <= addedColumns && !b.MeanOfColumns(out, raster.Cast[uint32](columns[p.lead():]), p.side.X, b.weights[1], b.unseenAlpha()) {
		return
	}
	if sums := p.windowSums(s, columns); b.meanColours(out, sums) {
		b.meanUnseen(s, out, sums, p.windowSums(s, p.columnSums(s, pix, false)))
	}
}

// redoOpaque gives plain means to the rows whose windows are opaque, as a sheet of only those would.
func (p *boxSheets) redoOpaque(s *scratch, out, pix []byte) {
	b, stride := p.box, p.sheet.stride
	opaque := func(y int) bool {
		return y*stride < len(pix) && b.Opaque(pix[y*stride:][:stride], b.format.Channels, b.in)
	}
	for top := 0; (top+p.side.Y)*stride <= len(pix); top++ {
		end := top + p.side.Y - 1
		if opaque(end) {
			for end = top; opaque(end); {
				end++
			}
		}
		if rows := end - top - (p.side.Y - 1); rows > 0 {
			p.plainMeans(s, out[top*p.samples*b.out.Size():][:p.length(rows)*b.out.Size()], pix[top*stride:end*stride])
		}
		top = end
	}
}

// lead returns the bytes of exact sums in a window's width.
func (p *boxSheets) lead() int { return 4 * p.side.X * p.box.format.Channels }

// columnSums returns a lead of zeros, which leave while the first window enters, then exact sums down the columns, then [simd.Slack].
func (p *boxSheets) columnSums(s *scratch, pix []byte, weighed bool) []byte {
	n, lead := 4*(len(pix)/p.box.in.Size()-(p.side.Y-1)*p.samples), p.lead()
	sums := take[byte](s, ceil.To(lead, cacheLine)+n+simd.Slack)[-lead&(cacheLine-1):]
	clear(sums[:lead])
	p.box.RollDown(raster.Cast[uint32](sums[lead:][:n]), pix, p.samples, p.side.Y, simd.Sums{Size: 4, In: p.box.in, Power: 1, Weighed: weighed})
	return sums
}

// windowSums returns those of the windows, as float32.
func (p *boxSheets) windowSums(s *scratch, columns []byte) []byte {
	b, lead := p.box, p.lead()
	sums := take[byte](s, len(columns)-lead)
	n := len(sums) - simd.Slack
	b.GlideFloats(sums, columns[lead:], columns, n, b.format.Channels, simd.Ahead{Rows: shifts(s, columns, simd.GlideAhead, 0), Sample: b.in})
	return sums[lead-4*b.format.Channels : n]
}

// floatMeans never subtracts.
func (p *boxSheets) floatMeans(s *scratch, out, pix []byte) {
	b := p.box
	if b.in != raster.Float32 || b.weigh.Channels != 0 {
		floats := take[float32](s, len(pix)/b.in.Size())
		b.load(floats, shifts(s, pix, 1, 0), identity, 0)
		pix = raster.Cast[byte](floats)
	}
	columns := take[float32](s, len(pix)/4-(p.side.Y-1)*p.samples)
	before := s.mark()
	runs, weights := p.termsOf(s, pix, p.side.Y, 4*p.samples)
	b.Load(columns, runs, weights, 0, raster.Float32, simd.Alpha{})
	s.release(before)
	runs, weights = p.termsOf(s, raster.Cast[byte](columns), p.side.X, 4*b.format.Channels)
	b.store(out, runs, weights)
}

// termsOf returns a few runs whose weighted sum is the mean of count samples of a line, step bytes apart.
func (p *boxSheets) termsOf(s *scratch, line []byte, count, step int) (runs [][]byte, weights []float32) {
	runs, weights = s.table(mostRuns)[:0], take[float32](s, mostRuns)[:0]
	weight, quarters := 1/float32(count), take[float32](s, combSplit)
	simd.Fill(quarters, 1.0/combSplit)
	for count > 0 {
		if count > directTeeth && count%combSplit == 0 {
			fours := take[float32](s, (len(line)-(combSplit-1)*step)/4)
			p.box.Load(fours, shifts(s, line, combSplit, step), quarters, 0, raster.Float32, simd.Alpha{})
			line, count, step, weight = raster.Cast[byte](fours), count/combSplit, step*combSplit, weight*combSplit
			continue
		}
		runs, weights = append(runs, line), append(weights, weight)
		line, count = line[min(step, len(line)):], count-1
	}
	return runs, weights
}
