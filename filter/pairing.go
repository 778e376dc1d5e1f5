package filter

import (
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu"
)

// pairing is a device that chooses between a CPU and another, as package auto has.
// Its programs are built on the CPU's, so that they keep all of the CPU's shortcuts.
type pairing interface {
	CPU() *cpu.Device
	Pair(g *kernels.Graph, onCPU kernels.Program) kernels.Program
}

// forImage returns what runs all the bands of one image, if they have so many rows.
func (p *Program) forImage(rows int) kernels.Runner {
	if several, ok := p.device.(kernels.Chooser); ok {
		return several.ForImage(rows)
	}
	return p.device
}

// Streamed returns the device's own program, and the height of the bands in which
// [Program.Stream] runs it where memory allows. Estimates of its time need both.
func (p *Program) Streamed() (device kernels.Program, rows int) { return p.device, p.streamRows() }
