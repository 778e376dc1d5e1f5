package cuda

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// resampleParams is the twin of Resample in src/resample.cu.
type resampleParams struct {
	down, across bandMatrix
	windows      uintptr
	ends         ends
}

// The shape of a block in src/resample.cu.
const resampleThreads, resampleWindow = 128, 4 * 128

// resamplePass returns one pass for both axes of op, if it has one and that beats two.
func resamplePass(op kernels.Banded, in, out raster.Format, table func([]byte) uintptr) (pass, bool) {
	// Below smallPixels, a launch takes longer than the work.
	const smallPixels, shortRun, rows, turnedBytes = 1 << 16, 6, 4, resampleWindow * 9 / 8 * 16
	larger, between := max(in.Pixels(), out.Pixels()), min(int64(out.Width)*int64(in.Height), int64(in.Width)*int64(out.Height))
	p, samples := pass{format: out, reads: op.Reads, threads: resampleThreads}, resampleThreads
	switch taps := max(longestRun(op.X), longestRun(op.Y)); {
	case wraps(op.X) || wraps(op.Y):
		return p, false
	case larger <= smallPixels && taps <= settleTerms:
		p.kernel, p.height, p.shared = "resample_small_"+in.Sample.String(), 1, resampleWindow*4
	case taps <= shortRun && larger <= 6*between:
		// A taller tile fetches the runs along it less often.
		p.kernel, p.height, p.maxHeight = fmt.Sprint("resample_", ceil.To(taps, 2)), rows, 2*rows
		if out.Height >= in.Height {
			p.maxHeight = 4 * rows
		}
		p.shared, samples = p.maxHeight/rows*turnedBytes, 2*resampleWindow
	default:
		return p, false
	}
	width, windows := resampleTiles(op.X, in.Channels, samples)
	if windows == nil {
		return p, false
	}
	p.width, p.params = width, unsafe.Pointer(&resampleParams{matrixOf(op.Y, table), matrixOf(op.X, table), table(bytesOf(windows)), ends{op.Weigh, op.Unweigh}})
	return p, true
}

func wraps(m *kernels.BandMatrix) bool {
	return slices.ContainsFunc(m.Rows, func(r kernels.BandRow) bool { return r.First < 0 || int(r.First+r.Count) > m.Cols })
}

// resampleTiles returns the width of tiles of up to that many samples, and the samples from
// x to y-1 that each column of them reads. If tiles would mostly be overlap, it returns none.
func resampleTiles(m *kernels.BandMatrix, channels, samples int) (width int, windows []offset) {
	widest := min(int(int64(resampleWindow/channels)*int64(len(m.Rows))/int64(m.Cols)), samples/channels) &^ 3
	for width = widest; width > 0 && 2*width >= widest; width -= ceil.To(ceil.Div(widest, 32), 4) {
		if windows = windowsOf(m, width, channels); windows != nil {
			break
		}
	}
	return width, windows
}

// windowsOf returns the samples that each so many rows of m read, or none if some do not fit a block's window.
func windowsOf(m *kernels.BandMatrix, width, channels int) (windows []offset) {
	for rows := range slices.Chunk(m.Rows, width) {
		var read kernels.Span
		for _, r := range rows {
			read = read.Union(kernels.Span{Lo: int(r.First) * channels &^ 3, Hi: int(r.First+r.Count) * channels})
		}
		if read.Len() > resampleWindow {
			return nil
		}
		windows = append(windows, offset{int32(read.Lo), int32(read.Hi)})
	}
	return windows
}
