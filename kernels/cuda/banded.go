package cuda

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// ends is the twin of Ends in src/pixel.cuh.
type ends struct{ weigh, unweigh bool }

// bandMatrix is the twin of BandMatrix in src/band.cuh.
type bandMatrix struct{ rows, weights uintptr }

func matrixOf(m *kernels.BandMatrix, table func([]byte) uintptr) bandMatrix {
	return bandMatrix{table(bytesOf(m.Rows)), table(raster.Cast[byte](m.Weights))}
}

// bandedParams is the twin of Banded in src/banded.cu.
type bandedParams struct {
	bandMatrix
	// team is the number of threads that share a sum along a row.
	team int32
	ends ends
}

// settleTerms is the twin of kSettleTerms in src/banded.cu.
const settleTerms = 128

func longestRun(m *kernels.BandMatrix) int {
	return int(slices.MaxFunc(m.Rows, func(a, b kernels.BandRow) int { return cmp.Compare(a.Count, b.Count) }).Count)
}

// settling returns p, or its variant for long sums if a team of threads would take too much of a row of m.
// A thread of p has that many sums.
func settling(m *kernels.BandMatrix, team, sums int, p pass) pass {
	if longestRun(m) > team*settleTerms {
		p.kernel, p.shared = p.kernel+"_long", p.threads*sums*4
	}
	return p
}

// bandedPasses multiplies along one axis and then the other, in one kernel or with the
// smaller of the two possible float32 images between them. table copies data to the device.
func bandedPasses(op kernels.Banded, in, out raster.Format, table func([]byte) uintptr) []pass {
	if both, ok := resamplePass(op, in, out, table); ok {
		return []pass{both}
	}
	params := func(m *kernels.BandMatrix, e ends) *bandedParams {
		return &bandedParams{bandMatrix: matrixOf(m, table), ends: e}
	}
	first, second := ends{weigh: op.Weigh}, ends{unweigh: op.Unweigh}
	middle := in.WithSample(raster.Float32)
	// On a tie the pass down, which moves wider words, gets the larger image.
	if across, down := out.Width*in.Height, in.Width*out.Height; across < down || across == down && out.Width > in.Width {
		middle.Width = out.Width
		return []pass{acrossPass(op.X, in, middle, params(op.X, first)), downPass(op, middle, out, params(op.Y, second))}
	}
	middle.Height = out.Height
	return []pass{downPass(op, in, middle, params(op.Y, first)), acrossPass(op.X, middle, out, params(op.X, second))}
}

func downPass(op kernels.Banded, in, out raster.Format, params *bandedParams) pass {
	const threads, quads, rows = 128, 2, 4
	return settling(op.Y, 1, quads*4*rows, pass{
		format: out, reads: op.Reads,
		kernel: "banded_down_" + in.Sample.String(), params: unsafe.Pointer(params),
		threads: threads, width: quadPixels(threads*quads, out), height: rows,
		// When growing, a taller tile finds its input rows in cache.
		maxHeight: min(rows*out.Height/in.Height, 32),
	})
}

func acrossPass(m *kernels.BandMatrix, in, out raster.Format, params *bandedParams) pass {
	const threads, rows = 128, 8
	// Where neighbouring outputs read far apart, a team reads neighbouring pixels instead.
	team := 1
	for team < 32 && 2*team*len(m.Rows) <= m.Cols {
		team *= 2
	}
	params.team = int32(team)
	return settling(m, team, rows*in.Channels, pass{
		format: out, reads: func(rows kernels.Span, _ int) kernels.Span { return rows },
		kernel: kernelName("banded_across", in), params: unsafe.Pointer(params),
		threads: threads, width: threads / team, height: rows,
	})
}
