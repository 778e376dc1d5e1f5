package cuda

import (
	"cmp"
	"context"
	"image"
	"slices"
	"unsafe"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// flatRound and flatParams are the twins of Round and Flat in src/flat.cu, and offset that of an int2.
type (
	flatRound  struct{ near, far, pairs int32 }
	flatParams struct {
		rounds, pairs                 uintptr
		count, left, top, quads, rows int32
		inverse                       uint32
		height                        int32
		greatest                      bool
	}
	offset struct{ x, y int32 }
)

// The shape of a block in src/flat.cu.
const flatColumns, flatRows, flatThreads = 128, 32, 256

// growth lengthens the cells of a table, each the least of some pixels from its own on, by joining them
// with those near and far to their right. Then the cells at some offsets, in pairs, cover some runs.
type growth struct {
	near, far int32
	cells     []offset
}

// growthsOf returns the steps that cover runs, starting from cells of one pixel.
func growthsOf(runs []kernels.Run) []growth {
	runs = slices.SortedStableFunc(slices.Values(runs), func(a, b kernels.Run) int { return cmp.Compare(a.Hi-a.Lo, b.Hi-b.Lo) })
	steps, length := []growth{{}}, int32(1)
	for _, r := range runs {
		for r.Hi-r.Lo > 2*length {
			far := min(2*length, r.Hi-r.Lo-length)
			steps, length = append(steps, growth{near: far / 2, far: far}), length+far
		}
		last := &steps[len(steps)-1]
		last.cells = append(last.cells, offset{r.Lo, r.DY}, offset{r.Hi - length, r.DY})
	}
	return steps
}

// within returns op less the offsets that leave an image of format f from everywhere in it.
func within(op kernels.Flat, f raster.Format) kernels.Flat {
	var runs []kernels.Run
	width := int32(f.Width)
	for _, r := range op.Runs {
		if r.Lo, r.Hi = max(r.Lo, 1-width), min(r.Hi, width); r.Lo < r.Hi && int(max(r.DY, -r.DY)) < f.Height {
			runs = append(runs, r)
		}
	}
	if runs == nil {
		runs = []kernels.Run{{Lo: width, Hi: width + 1}}
	}
	return kernels.Flat{Runs: runs, Max: op.Max}
}

func flatPass(l *lane, whole kernels.Flat, f raster.Format, table func([]byte) uintptr) pass {
	// Past these, lines through device memory beat a window.
	const rectangleShared, longestDiagonal = 72 << 10, 32
	op := within(whole, f)
	box := op.Bounds()
	left := box.Min.X * f.Channels &^ 3
	quads := image.Rect(left, box.Min.Y, left+ceil.To(flatColumns+(box.Max.X-1)*f.Channels-left, 4), box.Max.Y+flatRows-1)
	shared := 4 * quads.Dx() * quads.Dy()
	slant, even := op.Slant()
	rectangle, diagonal := even && slant == 0, even && slant*slant == 1 && box.Dx() == box.Dy()
	p := pass{format: f, reads: whole.Reads, kernel: "flat_" + f.Sample.String()}
	switch {
	case rectangle && shared > rectangleShared, diagonal && box.Dy() > longestDiagonal:
		p.enqueue, p.strip = newLineSlider(l, op, f, slant).enqueue, ceil.To(box.Dy(), tileAlign)
	case shared > l.device.modules.maxShared:
		p.kernel, p.enqueue = "reach_gather_"+f.Sample.String(), newGatherer(op, f, table).enqueue
	default:
		p.params, p.shared, p.threads = unsafe.Pointer(tileParams(op, rectangle, quads, int32(f.Channels), table)), shared, flatThreads
		p.width, p.height, p.bySample = 2*flatColumns, flatRows, true
		if f.Sample.IsFloat() {
			p.width = flatColumns
		}
		steps := f.RowSamples() * 4 * (len(op.Runs) + 4)
		p.enqueue = func(ctx context.Context, l *lane, p *pass, rows kernels.Span) {
			slab := ceil.To(1<<36/steps+1, flatRows)
			for ; rows.Len() > 0 && l.paces(ctx, min(slab, rows.Len())*steps); rows.Lo = int(l.launch.dst.hi) {
				part := kernels.Span{Lo: rows.Lo, Hi: min(rows.Lo+slab, rows.Hi)}
				l.launch.dst.lo, l.launch.dst.hi = int32(part.Lo), int32(part.Hi)
				l.start(p.function, l.tile(p, part), p.threads, p.shared, p.params)
			}
		}
	}
	return p
}

// tileParams lays op out in a window of those samples round a tile's corner.
func tileParams(op kernels.Flat, rectangle bool, cells image.Rectangle, channels int32, table func([]byte) uintptr) *flatParams {
	params := &flatParams{
		left: int32(cells.Min.X), top: int32(cells.Min.Y), quads: int32(cells.Dx() / 4), rows: int32(cells.Dy()),
		inverse: uint32(ceil.Div(1<<32, cells.Dx()/4)), height: 1, greatest: op.Max,
	}
	if rectangle && len(op.Runs) > 3 {
		params.height, op.Runs = int32(len(op.Runs)), op.Runs[:1]
	}
	var rounds []flatRound
	var pairs []int32
	for _, g := range growthsOf(op.Runs) {
		rounds = append(rounds, flatRound{g.near * channels, g.far * channels, int32(len(g.cells) / 2)})
		for _, c := range g.cells {
			pairs = append(pairs, (c.y-params.top)*4*params.quads+c.x*channels-params.left)
		}
	}
	params.rounds, params.pairs, params.count = table(bytesOf(rounds)), table(bytesOf(pairs)), int32(len(rounds))
	return params
}
