package cuda

import (
	"cmp"
	"image"
	"slices"
	"unsafe"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

const (
	// patchRows is the height of a patch, which keeps a window under 50 KB.
	patchRows = 32
	// settleTaps is the most taps that one float32 sum takes, within the bound, whatever their weights.
	settleTaps = 64
)

// stack is the twin of Stack in src/stencil.cu.
type stack struct {
	offset, count, settles, _ int32
	weights                   [16]float32
}

// patch is the twin of Patch in src/stencil.cu.
type patch struct {
	window               window
	firstStack, endStack int32
}

// stencilParams is the twin of Stencil in src/stencil.cu.
type stencilParams struct {
	first              patch
	patches, stacks    uintptr
	patchCount, border int32
	ends               ends
	joins              joins
}

func stencilPass(op kernels.Stencil, in, out raster.Format, js joins, table func([]byte) uintptr) pass {
	height := tileRowsFor(in)
	patches, stacks := arrange(op.Taps, in.Channels, height)
	tallest := slices.MaxFunc(patches, func(a, b patch) int { return cmp.Compare(a.window.rows, b.window.rows) })
	p := windowPass(out, height, tallest.window.rows)
	p.reads, p.kernel = op.Reads, "stencil_long_"+in.Sample.String()
	if height == smallTileRows {
		p.kernel = "stencil_small_" + in.Sample.String()
	} else if len(patches) == 1 && len(op.Taps) <= settleTaps {
		p.kernel = "stencil_short_" + in.Sample.String()
	}
	p.params = unsafe.Pointer(&stencilParams{
		first: patches[0], patches: table(bytesOf(patches)), stacks: table(bytesOf(stacks)),
		patchCount: int32(len(patches)), border: int32(op.Border), ends: ends{op.Weigh, op.Unweigh}, joins: js,
	})
	return p
}

// arrange cuts taps along a grid into patches that fit the window of a tile of that height, and those into stacks.
func arrange(taps []kernels.Tap, channels, height int) (patches []patch, stacks []stack) {
	corner, size := kernels.Bounds(taps).Min, image.Pt(windowSamples/channels+1, patchRows)
	for len(taps) > 0 {
		bottom := corner.Y + ceil.To(int(taps[0].DY)-corner.Y+1, size.Y)
		cells := make([][]kernels.Tap, 2*kernels.MaxOffset/size.X+1)
		for ; len(taps) > 0 && int(taps[0].DY) < bottom; taps = taps[1:] {
			cell := &cells[(int(taps[0].DX)-corner.X)/size.X]
			*cell = append(*cell, taps[0])
		}
		for _, cell := range cells {
			if len(cell) > 0 {
				w, first := windowOver(kernels.Bounds(cell), channels, height), len(stacks)
				stacks = appendStacks(stacks, cell, w, channels)
				patches = append(patches, patch{w, int32(first), int32(len(stacks))})
			}
		}
	}
	markSettling(stacks)
	return patches, stacks
}

// appendStacks adds the stacks of one patch's taps, which it reorders.
func appendStacks(stacks []stack, taps []kernels.Tap, w window, channels int) []stack {
	slices.SortFunc(taps, func(a, b kernels.Tap) int { return cmp.Or(cmp.Compare(a.DX, b.DX), cmp.Compare(a.DY, b.DY)) })
	for len(taps) > 0 {
		top := taps[0]
		s := stack{offset: (top.DY-w.top)*windowPitch + top.DX*int32(channels) - w.left}
		for ; len(taps) > 0 && int(s.count) < len(s.weights) && taps[0].DX == top.DX && taps[0].DY == top.DY+s.count; taps = taps[1:] {
			s.weights[s.count] = taps[0].Weight
			s.count++
		}
		stacks = append(stacks, s)
	}
	return stacks
}

// markSettling chooses the stacks before which the running sums settle.
func markSettling(stacks []stack) {
	var taps int32
	for i := range stacks {
		if taps += stacks[i].count; taps > settleTaps {
			stacks[i].settles, taps = 1, stacks[i].count
		}
	}
}
