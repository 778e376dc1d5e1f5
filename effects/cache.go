package effects

import (
	"context"
	"image"
	"sync"

	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/raster"
)

// Up to smallSide pixels each way, compiling takes a good part of a call, so programs are kept.
// They hold no pixels, and at most about 50 kB each.
const smallSide, mostPrograms = 256, 64

type programKey struct {
	job
	format raster.Format
}

var programs = struct {
	sync.Mutex
	kept map[programKey]*filter.Program
}{kept: map[programKey]*filter.Program{}}

// cached is [job.once] for a small image.
func (j job) cached(img image.Image) (image.Image, error) {
	src, err := raster.From(img)
	if err != nil {
		return nil, err
	}
	prog, err := programFor(programKey{j, src.Format})
	if err != nil {
		return nil, err
	}
	dst := raster.New(prog.Output())
	if err := prog.Run(context.Background(), dst, src); err != nil {
		return nil, err
	}
	return dst.Std(), nil
}

func programFor(key programKey) (*filter.Program, error) {
	programs.Lock()
	prog := programs.kept[key]
	programs.Unlock()
	if prog != nil {
		return prog, nil
	}
	prog, err := filter.Compile(cpu.New(cpu.Options{}), key.format, key.job)
	if err != nil {
		return nil, err
	}
	programs.Lock()
	defer programs.Unlock()
	// A map's order is random, so no cycle of calls always misses. The CPU's programs need no closing.
	for other := range programs.kept {
		if len(programs.kept) < mostPrograms {
			break
		}
		delete(programs.kept, other)
	}
	programs.kept[key] = prog
	return prog, nil
}
