package cuda

import (
	"context"
	"encoding/binary"
	"math"
	"slices"
	"unsafe"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// strand and reliefParams are the twins of Strand and Relief in src/relief.cu.
type (
	strand       struct{ dx, dy, otherDy, count, first int32 }
	reliefParams struct {
		strands, adds, carried uintptr
		sign                   float64
		count, firstBlock      int32
		resumes, finishes      bool
	}
)

// The shape of a block in src/relief.cu, and the most that one launch takes.
const (
	reliefRows, reliefWidth, longestStrand = 4, 32 * ownSums, 8 * ownSums
	reliefBlocks, reliefStrands            = 2048, 64
)

// signOf returns the factor that makes the wanted extreme the least.
func signOf(greatest bool) float64 {
	if greatest {
		return -1
	}
	return 1
}

// strandsOf cuts a relief into strands, and returns them with their float64 addends. Gaps add infinity.
func strandsOf(op kernels.Relief) (strands []strand, adds []byte) {
	type likeness struct {
		dx   int32
		adds string
	}
	single := map[likeness]int{}
	for steps := op.Steps; len(steps) > 0; {
		start, count := steps[0], 0
		row := slices.Repeat(binary.LittleEndian.AppendUint64(nil, math.Float64bits(math.Inf(1))), longestStrand)
		for ; len(steps) > 0 && steps[0].DY == start.DY && steps[0].DX-start.DX < longestStrand; steps = steps[1:] {
			at := int(steps[0].DX - start.DX)
			binary.LittleEndian.PutUint64(row[8*at:], math.Float64bits(signOf(op.Max)*steps[0].Add))
			count = ceil.To(at+1, ownSums)
		}
		key := likeness{start.DX, string(row[:8*count])}
		if i, ok := single[key]; ok {
			strands[i].otherDy = start.DY
			delete(single, key)
			continue
		}
		single[key] = len(strands)
		strands = append(strands, strand{start.DX, start.DY, start.DY, int32(count), int32(len(adds) / 8)})
		adds = append(adds, key.adds...)
	}
	return strands, adds
}

func reliefPass(op kernels.Relief, out raster.Format, table func([]byte) uintptr) pass {
	strands, adds := strandsOf(op)
	strandsAt, addsAt, total := table(bytesOf(strands)), table(adds), len(strands)
	return pass{format: out, reads: op.Reads, kernel: "relief_sum", enqueue: func(ctx context.Context, l *lane, p *pass, rows kernels.Span) {
		params, across := &l.launch.order.relief, ceil.Div(out.Width, reliefWidth)
		blocks := across * ceil.Div(rows.Len(), reliefRows) * out.Channels
		*params, l.launch.tiling = reliefParams{adds: addsAt, sign: signOf(op.Max)}, tiling{across: int32(across)}
		if total > reliefStrands {
			params.carried = l.scratch(min(blocks, reliefBlocks) * reliefRows * reliefWidth * 8)
		}
		for block := 0; block < blocks; block += reliefBlocks {
			for first := 0; first < total; first += reliefStrands {
				launched, count := min(reliefBlocks, blocks-block), min(reliefStrands, total-first)
				if !l.paces(ctx, launched*reliefRows*reliefWidth*count*longestStrand) {
					return
				}
				params.strands, params.count, params.firstBlock = strandsAt+uintptr(first)*unsafe.Sizeof(strand{}), int32(count), int32(block)
				params.resumes, params.finishes = first > 0, first+count == total
				l.start(p.function, launched, 32*reliefRows, 8*reliefRows*(reliefWidth+2*longestStrand), unsafe.Pointer(params))
			}
		}
	}}
}
