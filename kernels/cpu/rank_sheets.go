package cpu

import (
	"image"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/simd"
)

// rankSheets runs a [networkRank] on short rows. The network makes a few rows at once, so
// the sheet has as many planes, and each of its lines is every so many rows of the image.
type rankSheets struct {
	*networkRank
	sheet sheet
}

func onSheetsIfQuicker(p *networkRank) primitive {
	// A larger network gains only if the margins fit where it would fill its last vectors with nothing.
	const smallWindow, vectorsBytes = 49, 2 * cacheLine
	reach, rowBytes := image.Pt(p.op.RadiusX, p.op.RadiusY), p.in.RowBytes()
	if !suitsSheet(p.in, reach, p.op.Border) || p.op.Count() > smallWindow && rowBytes+2*reach.X*p.in.PixelBytes() > ceil.To(rowBytes, vectorsBytes) {
		return p
	}
	return &rankSheets{p, newSheet(p.in, reach, p.op.Border)}
}

func (p *rankSheets) scratchBytes(out rect) int64 {
	if out.x != upTo(p.in.Width) {
		return p.networkRank.scratchBytes(out)
	}
	planes, lines := p.selector.Rows()
	sheet := planes * (p.sheet.planeBytes(min(out.y.Len(), sheetRows), planes) + 2*cacheLine)
	return int64(3*sheet + p.selector.Scratch() + (lines+planes)*sliceBytes)
}

func (p *rankSheets) run(s *scratch, dst view, src []view) error {
	if dst.x != upTo(p.in.Width) {
		return p.networkRank.run(s, dst, src)
	}
	planes, count := p.selector.Rows()
	return bySheets(s, dst.y, func(rows span) {
		pix, stride := p.sheet.lay(p.Set, s, &src[0], rows, planes), p.sheet.stride
		if p.in.Sample.IsFloat() {
			keys := take[byte](s, len(pix))
			p.ToKeys(keys, pix)
			pix = keys
		}
		n := (ceil.Div(rows.Len(), planes)-1)*stride + p.in.RowBytes()
		results, lines := s.lines(planes, n), s.table(count)
		for i := range lines {
			lines[i] = pix[i%planes*(len(pix)/planes)+i/planes*stride:]
		}
		keptAlpha := p.choose(results, lines, results, n, take[byte](s, p.selector.Scratch()))
		for k, result := range results {
			to := dst.downFrom(0, rows.Lo+k)
			to.Stride *= planes
			p.CopyRows(to, simd.Rows{Pix: result, Stride: stride}, p.in.RowBytes(), ceil.Div(rows.Len()-k, planes))
		}
		if !keptAlpha {
			p.keepAlpha(&dst, &src[0], rows)
		}
	})
}
