package minplus

import (
	"errors"
	"sort"

	"github.com/gpuimg/gpuimg/internal/single"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// kernelNumber is a type that [kernels.MinPlus] takes.
type kernelNumber interface{ int32 | int64 | float64 }

// pieceSeconds is the least work between two reports of progress.
const pieceSeconds = 0.1

// chooser is a device that stands for several, and picks one for all pieces of a job.
type chooser interface {
	Choose(whole *kernels.Graph) kernels.Device
}

// allPairs runs the kernel on both[:split] and both[split:], in pieces of equal work.
func allPairs[K kernelNumber](j job, both []K, split int, terms kernels.Span) ([]K, string, error) {
	src, whole := raster.RowOf(both), kernels.MinPlus{Split: split, Terms: terms}
	dev, err := deviceFor(j.dev, whole, src.Format)
	if err != nil {
		return nil, "", err
	}
	pairsBefore := func(t int) float64 {
		return kernels.MinPlus{Split: split, Terms: kernels.Span{Lo: terms.Lo, Hi: t}}.Pairs(len(both))
	}
	out, total := make([]K, terms.Len()), pairsBefore(terms.Hi)
	for lo, left := terms.Lo, max(1, int(dev.Cost(whole, src.Format)/pieceSeconds)); lo < terms.Hi; left-- {
		goal := total - (total-pairsBefore(lo))*float64(left-1)/float64(left)
		hi := lo + 1 + sort.Search(terms.Hi-lo-1, func(n int) bool { return pairsBefore(lo+1+n) >= goal })
		prog, err := single.Compile(dev, src.Format, kernels.MinPlus{Split: split, Terms: kernels.Span{Lo: lo, Hi: hi}})
		if err != nil {
			return nil, "", err
		}
		if err := errors.Join(prog.Run(j.ctx, raster.RowOf(out[lo-terms.Lo:hi-terms.Lo]), src), prog.Close()); err != nil {
			return nil, "", err
		}
		j.report(pairsBefore(hi) / total)
		lo = hi
	}
	return out, "all pairs in " + src.Sample.String(), nil
}

func deviceFor(dev kernels.Device, whole kernels.MinPlus, in raster.Format) (kernels.Device, error) {
	several, ok := dev.(chooser)
	if !ok {
		return dev, nil
	}
	g, err := kernels.NewGraph(in)
	if err != nil {
		return nil, err
	}
	if _, err := g.Add(whole, kernels.Source); err != nil {
		return nil, err
	}
	return several.Choose(g), nil
}
