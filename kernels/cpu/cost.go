package cpu

import (
	"runtime"
	"slices"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// Seconds for each sample of a 4096x4096 image, fitted on two cores of Zen 3 with AVX2.
const (
	// A stencil pays for each tap, each vertical run of them, each row that they span, and each byte read and written.
	stencilBase, stencilTap, stencilRun, stencilRow, stencilByte = 0.05e-9, 0.0095e-9, 0.016e-9, 0.008e-9, 0.006e-9
	// A separable stencil is bound by its taps or by its bytes.
	separableBase, separableTap, separableByte, separableWeigh = 0.04e-9, 0.0195e-9, 0.04e-9, 0.1e-9
	// These are for one in 16-bit lanes.
	fixedBase, fixedTap = 0.035e-9, 0.008e-9
	// Unlike a stencil, a banded product loads a sample for every weight.
	bandedBase, bandedWeight = 0.15e-9, 0.04e-9
	// unitWork is for each unit of [kernels.Work] in any other primitive.
	unitWork = 0.025e-9
)

// How threads share a pass, fitted at 2 and 16 threads on a Xeon with AVX-512.
const (
	// A thread takes at least streamByte to read or write a byte, and each other thread slows it by crowding.
	streamByte, crowding = 0.05e-9, 0.02
	// However many threads there are, a byte adds sharedByte.
	sharedByte = 0.005e-9
	// A pass takes passStart, and one with several threads also wakeFirst, and wakeEach for each.
	passStart, wakeFirst, wakeEach = 2e-6, 60e-6, 4e-6
)

// Cost estimates the seconds that a primitive takes on two cores with AVX2, whatever
// the device has: more threads or wider vectors change little of which is fastest.
func (d *Device) Cost(op kernels.Op, in raster.Format) float64 {
	samples := float64(in.Pixels()) * float64(in.Channels)
	switch op := op.(type) {
	case kernels.Stencil:
		return samples * stencilCost(op, in)
	case kernels.Separable:
		return samples * newSeparable(d.routines, op, in).cost()
	case kernels.Tiled:
		return tiledSeconds(op, in)
	case kernels.MinPlus:
		return minPlusCost(op, in)
	case kernels.Banded:
		return bandedCost(op, in)
	}
	return unitWork * kernels.Work(op, in)
}

// Seconds estimates a warm run of one of d's programs over the whole image, in bands of so many rows: how long it
// takes on idle cores, and for how long it keeps them busy in all. Unlike [Device.Cost], it counts d's tier and threads.
func (d *Device) Seconds(compiled kernels.Program, rows int) (elapsed, busy float64) {
	if h, ok := compiled.(hopeful); ok {
		compiled = h.opaque
	}
	p := compiled.(*program)
	out := p.graph.Format(p.graph.Output())
	rows = min(rows, out.Height)
	parts := make([]rect, len(p.stages)+1)
	trace(parts, p.stages, rect{upTo(out.Width), span{Lo: (out.Height - rows) / 2, Hi: (out.Height + rows) / 2}})
	// The passes' own measure of work is good only for sharing out the total.
	units := 0.0
	for _, pass := range p.passes {
		units += pass.rowCost * float64(pass.out().Height)
	}
	perUnit := d.threadSeconds(p) / max(units, 1)
	for _, pass := range p.passes {
		if made := parts[pass.last().index].y; made.Len() > 0 && p.inPlace(&pass) == nil {
			bytes := pass.traffic(parts)
			work := max(perUnit*pass.rowCost*float64(made.Len()), streamByte*bytes)
			elapsed, busy = elapsed+pass.grid(made, min(p.threads, runtime.GOMAXPROCS(0))).seconds(work, bytes), busy+work
		}
	}
	bands := float64(out.Height) / float64(rows)
	return bands * elapsed, bands * busy
}

// traffic returns the bytes that the pass reads from memory and writes there, given the wanted part of each value.
func (p *pass) traffic(parts []rect) float64 {
	size := func(s *stage) float64 { return float64(viewBytes(parts[s.index], s.out.PixelBytes())) }
	bytes := size(p.last())
	for _, s := range p.stages {
		for _, in := range s.inputs {
			if !slices.Contains(p.stages, in) {
				bytes += size(in)
			}
		}
	}
	return bytes
}

// threadSeconds estimates the time of p on one thread, leaving out what only its traffic bounds.
func (d *Device) threadSeconds(p *program) (seconds float64) {
	interprets := slices.ContainsFunc(p.stages, func(s *stage) bool {
		_, ok := s.primitive.(*formula)
		return ok
	})
	for _, node := range p.graph.Nodes[1:] {
		// A formula that has a routine of its own keeps up with memory.
		if _, isFormula := node.Op.(kernels.Formula); len(node.Inputs) > 0 && (interprets || !isFormula) {
			in := p.graph.Format(node.Inputs[0])
			seconds += costCores * inChains(node.Op, in) * d.Cost(node.Op, in)
		}
	}
	switch d.routines.Tier() {
	case AVX512:
		return seconds
	case AVX2:
		return 1.12 * seconds
	case Go:
		return 15 * seconds
	}
	return 2.5 * seconds // NEON, by the width of its vectors and not by measurement
}

// inChains corrects the costs that are fitted to a lone convolution, or that all devices share, for the uses that filters make of the primitive.
func inChains(op kernels.Op, in raster.Format) float64 {
	switch op := op.(type) {
	case kernels.Affine:
		if op.Copies() {
			return 0.06
		}
		return 0.3
	case kernels.Banded:
		if len(op.Y.Rows) <= in.Height && !op.Weigh {
			return 0.4
		}
		return 0.65
	case kernels.Flat:
		return 0.7
	case kernels.Rank:
		if max(op.RadiusX, op.RadiusY) <= 2 {
			return 0.5
		}
	case kernels.Summary:
		return 0.05
	case kernels.Formula:
		return 0.5 + 0.25*float64(in.Sample.Size())
	case kernels.Tiled:
		return 1.2
	}
	return 1
}

// seconds returns the time in which the grid's threads move those bytes, and do what would take one of them that long.
func (g grid) seconds(work, bytes float64) float64 {
	if g.threads == 1 {
		return passStart + work
	}
	longest := float64(ceil.Div(g.tiles, g.threads)) / float64(g.tiles)
	return passStart + wakeFirst + wakeEach*float64(g.threads) + work*longest*(1+crowding*float64(g.threads-2)) + sharedByte*bytes
}

func stencilCost(op kernels.Stencil, in raster.Format) float64 {
	runs, rows, above := 0, 0, 0
	for i, t := range op.Taps {
		for op.Taps[above].DY < t.DY-1 || op.Taps[above].DY == t.DY-1 && op.Taps[above].DX < t.DX {
			above++
		}
		if op.Taps[above].DY != t.DY-1 || op.Taps[above].DX != t.DX {
			runs++
		}
		if i == 0 || t.DY != op.Taps[i-1].DY {
			rows++
		}
	}
	return stencilBase + stencilTap*float64(len(op.Taps)) + stencilRun*float64(runs) + stencilRow*float64(rows) +
		stencilByte*float64(in.Sample.Size()+op.Out.Size())
}

func (p *separable) cost() float64 {
	taps := float64(len(p.x) + len(p.y))
	if p.fixedX != nil {
		return fixedBase + fixedTap*taps
	}
	seconds := separableBase + separableTap*taps
	if p.op.Weigh {
		seconds += separableWeigh
	}
	return max(seconds, separableByte*float64(p.in.Size()+p.out.Size()))
}

func bandedCost(op kernels.Banded, in raster.Format) float64 {
	// The horizontal product runs on the side of the vertical one that has fewer rows.
	rows, columns := len(op.Y.Rows), in.Width
	if rows > in.Height {
		rows, columns = in.Height, len(op.X.Rows)
	}
	weights := float64(op.X.NonZeros())*float64(rows) + float64(op.Y.NonZeros())*float64(columns)
	pixels := max(float64(in.Pixels()), float64(len(op.X.Rows))*float64(len(op.Y.Rows)))
	return float64(in.Channels) * (bandedBase*pixels + bandedWeight*weights)
}
